//! Answers to the questions of Debian's packages.

use super::{one_line, query};
use crate::host::{capture, print_bytes};
use crate::state::plan::{Effect, Plan, Planned};
use crate::state::{Args, Function, Parsed, State};

pub const FUNCTIONS: &[Function] =
    &[Function::new("debconf.set", "debconf has these answers for the package `name`.", read)
        .takes(&[&[("data", "For each question, its `type` and `value`.")]])
        .lenient()];

/// debconf's own tools either hide passwords or lock and rewrite the database.
const ANSWERS: &str = "cd /var/cache/debconf && exec sed -n '/^Name: /p; /^Value: /p' config.dat passwords.dat";

struct Answers {
    package: String,
    /// The question, its type and its answer.
    answers: Vec<[String; 3]>,
}

fn read(args: &Args) -> Parsed {
    let mut answers = Vec::new();
    for (question, answer) in args.pairs("data")? {
        let field = |name| match answer.get(name) {
            Some(value) => one_line(args, "data", &args.scalar("data", value)?),
            None => Err(args.wrong("data", &format!("needs a `{name}` for {question}"))),
        };
        let (kind, value) = (args.word("data", field("type")?)?, field("value")?);
        let value = if kind == "boolean" { value.to_lowercase() } else { value };
        answers.push([args.word("data", question)?, kind, value]);
    }
    Ok(Box::new(Answers { package: args.word("name", args.name())?, answers }))
}

impl State for Answers {
    fn plan(&self, plan: &mut Plan) -> Planned {
        let known = query(plan, ANSWERS)?;
        let lines: Vec<_> = known.lines().map(str::trim_end).collect();
        for [question, kind, value] in &self.answers {
            let wanted = [format!("Name: {question}"), format!("Value: {value}").trim_end().to_owned()];
            if !lines.windows(2).any(|pair| pair == wanted) {
                let selection = print_bytes(format!("{} {question} {kind} {value}\n", self.package).as_bytes());
                let script = capture(&format!("{selection} | debconf-set-selections"));
                plan.act(format!("answer {question}"), script, Effect::Incidental);
            }
        }
        Ok(())
    }
}
