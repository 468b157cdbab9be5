//! The findings that a user has chosen not to hear of.

use super::RULES;
use crate::glob::NameGlob;
use crate::problem::{Problem, refuse_unknown_keys};
use crate::source::Span;
use crate::value::Value;

const COMMENT: &str = "# kmodel: allow ";

/// Rules, each with the files in which it is off.
pub struct Silence(Vec<(&'static str, NameGlob)>);

impl Silence {
    /// Reads the `lint` setting, and the rules named on the command line.
    pub fn new(setting: &Value, allowed: &[String]) -> Result<Silence, Problem> {
        refuse_unknown_keys(setting, &["allow"])?;
        let typed: Vec<Value> = allowed.iter().map(|rule| rule.as_str().into()).collect();
        let (everywhere, mut silenced) = (Value::from("*"), Vec::new());
        for entry in setting.get("allow").map_or(&[][..], Value::one_or_many).iter().chain(&typed) {
            let by_file = entry.entries().map(|(rule, paths)| (rule.to_value(), paths));
            for (rule, paths) in by_file.chain(entry.as_map().is_none().then(|| (entry.clone(), &everywhere))) {
                for path in paths.one_or_many() {
                    let glob =
                        NameGlob::new(&path.to_text()).map_err(|why| Problem::new(why).at(path.span(), "here"))?;
                    silenced.push((Silence::rule(&rule.to_text(), rule.span())?, glob));
                }
            }
        }
        Ok(Silence(silenced))
    }

    /// The rule of this name.
    pub fn rule(name: &str, written: Span) -> Result<&'static str, Problem> {
        let names = || RULES.iter().map(|(name, _)| *name);
        let unknown =
            || Problem::new(format!("there is no lint rule `{name}`")).at(written, "here").suggest(name, names());
        names().find(|known| *known == name).ok_or_else(unknown)
    }

    pub fn covers(&self, problem: &Problem) -> bool {
        let (rule, span) = (problem.rule.unwrap_or_default(), problem.span());
        let allows = |line: &str| {
            line.split_once(COMMENT).is_some_and(|(_, rules)| rules.split([' ', ',']).any(|it| it == rule))
        };
        let is_commented = span.source().is_some_and(|source| {
            let above = source.line_span(span.line() - 1).text();
            allows(source.line_span(span.line()).text()) || (above.trim_start().starts_with('#') && allows(above))
        });
        is_commented || self.0.iter().any(|(silenced, files)| *silenced == rule && files.matches(span.file()))
    }
}
