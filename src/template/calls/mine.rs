//! `mine.get`: a call made as if on other nodes, from their pillars and facts.

use super::Call;
use crate::pki::{Authority, NOT_MADE_YET};
use crate::problem::Problem;
use crate::template::frame::Frame;
use crate::template::python::{Args, Dict, Result, Value, carrying, convert, fault, items_of, message_of, text_of};
use crate::template::{Peer, Renderer};
use crate::value as model;

pub const CALLS: &[(&str, Call)] = &[("mine.get", get)];

fn get(frame: &Frame, mut args: Args) -> Result<Value> {
    let old_name = args.take("expr_form");
    let [target, function, kind, exclude_self] = args.bind(["tgt", "fun", "tgt_type", "exclude_minion"])?;
    let target = target_expression(target.value()?, kind.text_or(old_name.text_or("glob")?)?)?;
    if function.text()? == "x509.get_pem_entries" {
        return authority_certificates(frame, &target);
    }
    let mut answers = Vec::new();
    for peer in frame.renderer.mine().peers(&target).map_err(fault)? {
        let name = peer.subject.name.clone();
        if peer.subject.grains.is_null() {
            frame.renderer.note_unknown(&format!("the facts of {name}"), &frame.file);
        } else if !(exclude_self.flag(false)? && name == frame.renderer.subject().name) {
            answers.push((name, answer(frame, peer, function.text()?)?));
        }
    }
    Dict::from_pairs(answers)
}

/// What Mirantis's CA servers put in the mine. Here the authorities are the controller's.
fn authority_certificates(frame: &Frame, target: &str) -> Result<Value> {
    let mut answers = Vec::new();
    for (node, pillar) in frame.renderer.mine().pillars(target).map_err(fault)? {
        let mut entries = model::Map::default();
        for authority in Authority::all(&node, &pillar).map_err(carrying)? {
            let stored = authority.stored(frame.renderer.templates().model()).map_err(carrying)?;
            let pem = stored.map_or(NOT_MADE_YET.to_owned(), |stored| stored.pem);
            entries.insert(format!("/etc/pki/all_cas/{}.crt", authority.name).into(), pem.into());
        }
        answers.extend((!entries.is_empty()).then(|| (node, convert::from_data(&entries.into()))));
    }
    Dict::from_pairs(answers)
}

/// Salt's kinds of target, as the compound expressions that `--target` takes.
pub fn target_expression(target: &Value, kind: &str) -> Result<String> {
    let text = match crate::template::python::is_list_or_tuple(target) {
        true => items_of(target)?.iter().map(text_of).collect::<Result<Vec<_>>>()?.join(","),
        false => text_of(target)?.to_owned(),
    };
    crate::template::compound_target(&text, kind).map_err(fault)
}

fn answer(frame: &Frame, peer: Peer, alias: &str) -> Result<Value> {
    let declarations = ["mine_functions", "salt:minion:mine:module"].map(|key| peer.subject.pillar.lookup(key));
    let (function, args) =
        declared_call(alias, declarations.into_iter().flatten().find_map(|functions| functions.get(alias)));
    let name = peer.subject.name.clone();
    let renderer = Renderer::new(frame.renderer.templates(), peer.subject, peer.host, frame.renderer.mine().clone());
    let answer = Frame::new(&renderer, &frame.file, "", frame.whitespace).enter(|| {
        super::call(&function, args)
            .map_err(|error| Problem::new(format!("mine.get cannot ask {name} for `{alias}`: {}", message_of(error))))
    });
    for unknown in renderer.unknowns() {
        frame.renderer.note_unknown(&format!("{} on {name}", unknown.what), &frame.file);
    }
    answer.map_err(carrying)
}

/// The function and arguments behind a name in `mine_functions`. An undeclared name is called as it is.
fn declared_call(alias: &str, declaration: Option<&model::Value>) -> (String, Args) {
    let (mut function, mut args) = (alias.to_owned(), Args::default());
    for item in declaration.map_or(&[][..], model::Value::one_or_many) {
        if item.as_map().is_none() {
            args.positional.push(convert::from_data(item));
        }
        for (name, value) in item.entries() {
            match name.as_str() {
                "mine_function" => function = value.to_string(),
                _ => args.named.push((name.to_string(), convert::from_data(value))),
            }
        }
    }
    (function, args)
}
