//! PyYAML's `safe_dump`. The layout is libyaml's own, by way of its Rust port.

use crate::template::python::{
    Dict, Result, Value, allow_text, as_text, defined, expected, fault, identity, items_of, operators,
};
use crate::yaml::{emit, scalar};
use libyaml_safer::{Emitter, Encoding, Event, MappingStyle, ScalarStyle, SequenceStyle};
use minijinja::value::ValueKind;
use std::collections::{HashMap, HashSet};

#[derive(Debug, Clone, Copy)]
pub struct YamlLayout {
    /// PyYAML's `default_flow_style`. With none, only lists and maps of scalars take brackets.
    pub flow: Option<bool>,
    pub sort_keys: bool,
    pub unicode: bool,
    pub indent: i32,
    /// Where lines are folded; negative for never.
    pub width: i32,
    pub explicit_start: bool,
}

impl Default for YamlLayout {
    fn default() -> Self {
        YamlLayout { flow: None, sort_keys: true, unicode: true, indent: 2, width: 80, explicit_start: false }
    }
}

/// One document, with its final line break and without an end marker.
pub fn dump(value: &Value, layout: YamlLayout) -> Result<String> {
    let mut representer =
        Representer { layout, events: Vec::new(), anchors: HashMap::new(), written: HashSet::new(), bytes: 0 };
    representer.find_repeats(value, &mut HashSet::new());
    representer.represent(value)?;
    lay_out(representer.events, layout)
}

pub fn double_quoted(text: &str, unicode: bool) -> Result<String> {
    let event = Event::scalar(None, None, text, true, true, ScalarStyle::DoubleQuoted);
    let line = lay_out(vec![event], YamlLayout { unicode, width: -1, ..YamlLayout::default() })?;
    Ok(line.trim_end().to_owned())
}

/// How YAML spells a scalar that is not text.
pub fn plain(value: &Value) -> Result<String> {
    match (defined(value)?.kind(), operators::as_float(value)) {
        (ValueKind::None, _) => Ok("null".into()),
        (ValueKind::Bool, _) => Ok(value.is_true().to_string()),
        (_, Some(_)) if value.is_integer() => Ok(value.to_string()),
        (_, Some(number)) => Ok(emit::float(number)),
        _ => Err(expected("a string, number, boolean or None", value)),
    }
}

fn lay_out(events: Vec<Event>, layout: YamlLayout) -> Result<String> {
    let mut bytes = Vec::new();
    let mut emitter = Emitter::new();
    emitter.set_output(&mut bytes);
    emitter.set_unicode(layout.unicode);
    emitter.set_indent(layout.indent);
    emitter.set_width(layout.width);
    let start = [Event::stream_start(Encoding::Utf8), Event::document_start(None, &[], !layout.explicit_start)];
    for event in start.into_iter().chain(events).chain([Event::document_end(true), Event::stream_end()]) {
        emitter.emit(event).map_err(|error| fault(format!("cannot write YAML: {error}")))?;
    }
    drop(emitter);
    let text = String::from_utf8_lossy(&bytes);
    Ok(text.strip_suffix("\n...\n").map_or_else(|| text.to_string(), |document| format!("{document}\n")))
}

struct Representer {
    layout: YamlLayout,
    events: Vec<Event>,
    /// Names for the lists and dicts that occur more than once.
    anchors: HashMap<*const (), String>,
    written: HashSet<*const ()>,
    bytes: usize,
}

impl Representer {
    /// A list's items, or a dict's keys and values in turn.
    fn children(&self, value: &Value) -> Option<Vec<Value>> {
        let Some(dict) = Dict::of(value) else {
            return (value.kind() == ValueKind::Seq).then(|| items_of(value).ok()).flatten();
        };
        let sorts = self.layout.sort_keys && !dict.is_ordered();
        // Keys of mixed types have no order, and PyYAML then leaves them as they are.
        let sorted =
            sorts.then(|| operators::sorted_by(dict.pairs(), false, |(key, _)| Ok(key.clone())).ok()).flatten();
        Some(sorted.unwrap_or_else(|| dict.pairs()).into_iter().flat_map(<[Value; 2]>::from).collect())
    }

    fn find_repeats(&mut self, value: &Value, seen: &mut HashSet<*const ()>) {
        if let Some(repeated) = identity(value).filter(|address| !seen.insert(*address)) {
            let name = format!("id{:03}", self.anchors.len() + 1);
            self.anchors.entry(repeated).or_insert(name);
            return;
        }
        self.children(value).iter().flatten().for_each(|child| self.find_repeats(child, seen));
    }

    fn represent(&mut self, value: &Value) -> Result<()> {
        let Some(children) = self.children(value) else {
            let (text, stays) = match as_text(value) {
                Some(text) => (text.to_owned(), scalar::stays_text(text)),
                None => (plain(value)?, true),
            };
            self.bytes += text.len() + 1;
            self.events.push(Event::scalar(None, None, &text, stays, true, ScalarStyle::Any));
            return allow_text(self.bytes);
        };
        let address = identity(value);
        let anchor = address.and_then(|address| self.anchors.get(&address)).cloned();
        if let (Some(anchor), Some(address)) = (&anchor, address)
            && !self.written.insert(address)
        {
            self.events.push(Event::alias(anchor));
            return Ok(());
        }
        let is_scalar = |child: &Value| !matches!(child.kind(), ValueKind::Seq | ValueKind::Map);
        let flow = self.layout.flow.unwrap_or_else(|| children.iter().all(is_scalar));
        let (start, end) = if value.kind() == ValueKind::Map {
            let style = if flow { MappingStyle::Flow } else { MappingStyle::Block };
            (Event::mapping_start(anchor.as_deref(), None, true, style), Event::mapping_end())
        } else {
            let style = if flow { SequenceStyle::Flow } else { SequenceStyle::Block };
            (Event::sequence_start(anchor.as_deref(), None, true, style), Event::sequence_end())
        };
        self.events.push(start);
        children.iter().try_for_each(|child| self.represent(child))?;
        self.events.push(end);
        Ok(())
    }
}
