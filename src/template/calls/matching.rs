//! Salt's `match` calls: whether a target covers the node.

use super::Call;
use super::mine::target_expression;
use crate::target::{Candidate, Target};
use crate::template::frame::Frame;
use crate::template::python::{Args, Dict, Result, Value, fault, none};
use crate::value as model;

pub const CALLS: &[(&str, Call)] = &[
    ("match.compound", |frame, args| call(frame, args, "compound")),
    ("match.glob", |frame, args| call(frame, args, "glob")),
    ("match.grain", |frame, args| call(frame, args, "grain")),
    ("match.grain_pcre", |frame, args| call(frame, args, "grain_pcre")),
    ("match.ipcidr", |frame, args| call(frame, args, "ipcidr")),
    ("match.list", |frame, args| call(frame, args, "list")),
    ("match.pcre", |frame, args| call(frame, args, "pcre")),
    ("match.pillar", |frame, args| call(frame, args, "pillar")),
    ("match.pillar_pcre", |frame, args| call(frame, args, "pillar_pcre")),
    ("match.filter_by", |frame, mut args| {
        let default = args.take("default").or("default");
        let [table, kind] = args.bind(["lookup", "tgt_type"])?;
        let table = Dict::expect(table.value()?)?;
        for (target, value) in table.pairs() {
            if covers(frame, &target, kind.text_or("compound")?)? {
                return Ok(value);
            }
        }
        Ok(table.get(&default).unwrap_or_else(none))
    }),
];

fn call(frame: &Frame, args: Args, kind: &str) -> Result<Value> {
    covers(frame, args.bind(["tgt"])?[0].value()?, kind).map(Value::from)
}

fn covers(frame: &Frame, target: &Value, kind: &str) -> Result<bool> {
    let subject = frame.renderer.subject();
    let target = Target::parse(&target_expression(target, kind)?, &model::Value::NULL)
        .map_err(|problem| fault(problem.message.clone()))?;
    let node =
        Candidate { name: &subject.name, lineage: None, pillar: Some(&subject.pillar), grains: Some(&subject.grains) };
    target.matches(&node).ok_or_else(|| fault("a template can test only the node's name, grains and pillar"))
}
