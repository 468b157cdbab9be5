use std::collections::BTreeMap;
use std::path::PathBuf;

use super::{Context, Failure, Outcome, Status};
use crate::problem::Problem;
use crate::review::lint::{self, RULES, Silence};
use crate::review::outline::printable;
use crate::source::Span;
use crate::tree::git::Repository;
use crate::value::{Value, json};

/// So many warnings of one rule are shown unless it is asked for by name.
const SHOWN_PER_RULE: usize = 8;

/// Find faults in the model and its states
#[derive(clap::Args, Debug)]
#[command(
    after_help = "Examples:\n  kmodel lint\n  kmodel lint --rule repeated-key\n  kmodel lint --strict --allow unused-class -o sarif"
)]
#[command(after_long_help = rules_help())]
pub struct Args {
    /// The nodes to check [default: all, and the classes that none uses]
    #[arg(short, long, value_name = "EXPR", add = super::node_names())]
    target: Option<String>,
    /// Report only this rule, and all its findings in full; repeatable
    #[arg(long, value_name = "RULE")]
    rule: Vec<String>,
    /// Silence a rule; repeatable
    #[arg(long, value_name = "RULE")]
    allow: Vec<String>,
    /// Fail on warnings too
    #[arg(long)]
    strict: bool,
    /// Take every node's grains from this JSON or YAML file, not from the saved facts
    #[arg(long, value_name = "FILE")]
    facts: Option<PathBuf>,
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    output: Output,
}

#[derive(clap::ValueEnum, Clone, Copy, Debug)]
enum Output {
    Text,
    Json,
    Sarif,
}

fn rules_help() -> String {
    let rules: String = RULES.iter().map(|(name, about)| format!("  {name}: {about}\n")).collect();
    format!("Rules:\n{rules}\nExamples:\n  kmodel lint\n  kmodel lint --strict --allow unused-class -o sarif")
}

pub fn run(context: &Context, args: &Args) -> Outcome {
    let workspace = context.workspace()?;
    let model = &workspace.model;
    for rule in args.rule.iter().chain(&args.allow) {
        Silence::rule(rule, Span::NONE).map_err(Failure::Usage)?;
    }
    let silence = Silence::new(model.settings.own("lint"), &args.allow)?;
    let (mut names, undecided) = workspace.select(args.target.as_deref())?;
    names.extend(undecided.iter().flat_map(|problem| problem.nodes.clone()));
    names.sort();
    names.dedup();
    let offline = workspace.offline(args.facts.as_deref())?;
    if !offline.has_states()? {
        context.ui.say(
            "note: there are no states in states/, formulas/ or --states-dir, so only classes and nodes are checked",
        );
    }
    let (mut problems, mask) = lint::lint(model, &names, &offline)?;
    let is_asked = |problem: &Problem| args.rule.is_empty() || args.rule.iter().any(|rule| problem.rule == Some(rule));
    problems.retain(|problem| is_asked(problem) && !silence.covers(problem));
    context.ui.hide(mask);
    let problems: Vec<Problem> = problems.iter().map(|problem| context.ui.masked(problem)).collect();
    context.ui.print(&match args.output {
        Output::Text => text(context, &problems, !args.rule.is_empty()),
        Output::Json => json::pretty(&Value::list(problems.iter().map(Problem::to_value))),
        Output::Sarif => {
            let folder = workspace.location.folder.canonicalize()?;
            let top = Repository::around(&folder).map_or_else(|_| folder.clone(), |repository| repository.top.clone());
            let prefix = folder.strip_prefix(top).unwrap_or(&folder).to_string_lossy();
            json::pretty(&Value::from(&lint::sarif(&problems, &prefix)))
        }
    })?;
    Ok(Status::failed_if(problems.iter().any(|problem| args.strict || problem.is_error())))
}

fn text(context: &Context, problems: &[Problem], in_full: bool) -> String {
    let (errors, warnings): (Vec<&Problem>, Vec<&Problem>) = problems.iter().partition(|problem| problem.is_error());
    let mut by_rule: BTreeMap<usize, Vec<&Problem>> = BTreeMap::new();
    let rank = |problem: &Problem| RULES.iter().position(|(name, _)| problem.rule == Some(name)).unwrap_or(0);
    warnings.iter().for_each(|warning| by_rule.entry(rank(warning)).or_default().push(warning));
    let draw = |problem: &&Problem| context.ui.draw(problem, context.ui.colour) + "\n";
    let mut out = String::new();
    for (rank, found) in by_rule {
        let rule = RULES[rank].0;
        if in_full {
            out.extend(found.iter().map(draw));
            continue;
        }
        for warning in found.iter().take(SHOWN_PER_RULE) {
            let hint =
                warning.help.iter().find(|help| help.ends_with('?')).map_or(String::new(), |help| format!("; {help}"));
            out += &(printable(&format!("warning: {warning}{hint} [{rule}]")) + "\n");
        }
        if found.len() > SHOWN_PER_RULE {
            out += &format!("… and {} more; `--rule {rule}` shows them all\n", found.len() - SHOWN_PER_RULE);
        }
    }
    out.extend(errors.iter().map(draw));
    let count = |count: usize, noun: &str| format!("{count} {noun}{}", if count == 1 { "" } else { "s" });
    out + &format!("{}, {}\n", count(errors.len(), "error"), count(warnings.len(), "warning"))
}
