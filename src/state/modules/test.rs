//! States that only give a result, for ordering others and for trying requisites out.

use crate::problem::Problem;
use crate::state::plan::{Effect, Plan, Planned};
use crate::state::{Args, Function, Parameter, Parsed, State};

const COMMENT: &[Parameter] = &[("comment", "What the report says.")];

const fn fixed(name: &'static str, about: &'static str, parse: fn(&Args) -> Parsed) -> Function {
    Function::new(name, about, parse).takes(&[COMMENT]).lenient().reacts()
}

pub const FUNCTIONS: &[Function] = &[
    fixed("test.nop", "Does nothing.", |args| read(args, true, false)),
    fixed("test.succeed_without_changes", "Succeeds.", |args| read(args, true, false)),
    fixed("test.succeed_with_changes", "Succeeds and counts as changed.", |args| read(args, true, true)),
    fixed("test.fail_without_changes", "Fails.", |args| read(args, false, false)),
    fixed("test.fail_with_changes", "Fails.", |args| read(args, false, true)),
    fixed("test.configurable_test_state", "Gives the result that it is told to.", |args| {
        read(args, args.flag("result", true)?, args.flag("changes", true)?)
    })
    .takes(&[
        COMMENT,
        &[("result", "Whether it succeeds (true)."), ("changes", "Whether it counts as changed (true).")],
    ]),
    fixed("test.show_notification", "Shows a text in the report.", |args| {
        Ok(Box::new(Test { succeeds: true, changes: false, comment: args.required("text")? }))
    })
    .takes(&[&[("text", "The text.")]]),
];

struct Test {
    succeeds: bool,
    changes: bool,
    comment: String,
}

fn read(args: &Args, succeeds: bool, changes: bool) -> Parsed {
    let comment = args.text("comment")?.unwrap_or(if succeeds { "" } else { "it fails on purpose" }.into());
    Ok(Box::new(Test { succeeds, changes, comment }))
}

impl State for Test {
    fn plan(&self, plan: &mut Plan) -> Planned {
        if !self.succeeds {
            return Err(Problem::new(&self.comment).into());
        }
        plan.comment(&self.comment);
        if self.changes || plan.triggered() {
            plan.act("count as changed", ":", Effect::Contained);
        }
        Ok(())
    }
}
