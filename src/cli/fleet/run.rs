use indexmap::IndexMap;
use serde_json::json;

use super::Reach;
use super::page::{Page, Tone};
use crate::cli::format::TextOrJson;
use crate::cli::{Context, Outcome};
use crate::host::{Command, HostError, Output, quote_all};

/// How much of one host's output is kept.
const OUTPUT_LIMIT: usize = 4 << 20;

/// Run a command on many hosts, and group equal outputs
#[derive(clap::Args, Debug)]
#[command(after_help = "Examples:\n  kmodel run -t 'ctl*' -- uname -r\n  kmodel run -t '*' -- 'df -h / | tail -n 1'")]
pub struct Args {
    /// The nodes to run it on
    #[arg(short, long, value_name = "EXPR", add = crate::cli::node_names())]
    target: String,
    /// One word is a line for the shell; several are a program and its arguments
    #[arg(last = true, required = true)]
    command: Vec<String>,
    /// Kill the command after this long
    #[arg(long, value_name = "SECONDS", value_parser = clap::value_parser!(u64).range(1..))]
    timeout: Option<u64>,
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    output: TextOrJson,
    #[command(flatten)]
    reach: Reach,
}

pub fn run(context: &Context, args: &Args) -> Outcome {
    let text = if let [line] = &args.command[..] { line.clone() } else { quote_all(&args.command) };
    let command = Command { timeout: args.timeout, ..Command::new(text) };
    let visits = args.reach.visit(context, &args.target, |_, host| {
        host.link.shell().perform_keeping(&command.clone().or_shell(&host.facts.login.shell).captured(), OUTPUT_LIMIT)
    })?;
    if !visits.knows_secrets && !context.options.show_secrets {
        context.ui.say("warning: your keys do not open all secrets of these nodes, so these cannot be hidden");
    }
    let masked = |text: String| visits.mask.text(&text).into_owned();
    let answers = visits.results.iter().map(|(name, result)| match result {
        Ok(output) => (name.as_str(), Some(output.status), masked(output.text())),
        Err(error @ (HostError::Lost(_) | HostError::Silent)) => {
            (name.as_str(), None, masked(format!("{error}; the command may have run")))
        }
        Err(error) => (name.as_str(), None, masked(error.to_string())),
    });
    if args.output == TextOrJson::Json {
        let entry = |status: Option<i32>, text| json!({ "exit_status": status, if status.is_some() { "output" } else { "error" }: text });
        let nodes: serde_json::Map<_, _> =
            answers.map(|(name, status, text)| (name.to_owned(), entry(status, text))).collect();
        context.ui.print(&format!("{:#}\n", json!({ "nodes": nodes })))?;
    } else {
        let mut groups = IndexMap::<_, Vec<&str>>::new();
        answers.for_each(|(name, status, text)| groups.entry((status, text)).or_default().push(name));
        let mut page = Page::new(context.ui.colour);
        for ((status, text), names) in groups {
            match status {
                Some(0) => page.line(0, Tone::Heading, &format!("{}:", names.join(", "))),
                Some(status) => page.line(0, Tone::Bad, &format!("{} (exit status {status}):", names.join(", "))),
                None => page.line(0, Tone::Bad, &format!("{} (no result):", names.join(", "))),
            }
            page.lines(2, Tone::Plain, &text);
        }
        context.ui.print(&page.text)?;
    }
    Ok(visits.status(Output::succeeded))
}
