//! Where a value comes from, and what uses it.

use super::outline::Outline;
use crate::model::file::Rule;
use crate::model::{Effect, Followed, Lineage, Model, Node, Trace, TracedLayer};
use crate::problem::Problem;
use crate::record;
use crate::secret::Mask;
use crate::source::Span;
use crate::value::{Text, Value};
use crate::yaml::emit;

/// A longer value is cut short wherever it is not the one that was asked for.
const WIDTH: usize = 100;

/// The history of a key as data: its `value`, its `layers`, and the keys `above` it that play a part.
pub fn history(model: &Model, lineage: &Lineage, key: &str, mask: &mut Mask) -> Result<Value, Problem> {
    let syntax = &model.settings.syntax;
    let keys: Vec<&str> = syntax.keys(key).collect();
    let (trace, missing) = model.inspect(lineage, |resolver| {
        mask.learn_pillar(&resolver.what_renders(), lineage);
        let (trace, found) = resolver.trace(false, &keys);
        match keys.split_first() {
            Some((&"exports", rest)) if found == 0 => {
                let (trace, found) = resolver.trace(true, rest);
                (trace, rest.get(found))
            }
            _ => (trace, keys.get(found)),
        }
    });
    match (missing, &trace.value) {
        (Some(missing), Some(holder)) => Err(Node::lacks(&lineage.node, key, missing, holder)),
        _ => Ok(Describer { model, lineage, mask }.trace(&trace)),
    }
}

struct Describer<'a> {
    model: &'a Model,
    lineage: &'a Lineage,
    mask: &'a Mask,
}

impl Describer<'_> {
    fn masked(&self, path: &str, value: &Value) -> Value {
        self.mask.value(&self.model.settings.syntax.keys(path).collect::<Vec<_>>(), value)
    }

    fn trace(&self, trace: &Trace) -> Value {
        let value = trace.value.as_ref().map(|value| ("value", self.masked(&trace.path, value)));
        let layers = Value::list(trace.layers.iter().map(|layer| self.layer(&trace.path, layer)));
        let above = Value::list(trace.above.iter().map(|above| self.trace(above)));
        Value::map(
            [("key", trace.path.as_str().into())]
                .into_iter()
                .chain(value)
                .chain([("layers", layers), ("above", above)]),
        )
    }

    fn layer(&self, path: &str, layer: &TracedLayer) -> Value {
        let is_only_reference = |value: &Value| {
            let (open, close) = &self.model.settings.syntax.reference;
            let inner = value.as_str().and_then(|text| text.strip_prefix(open.as_str())?.strip_suffix(close.as_str()));
            inner.is_some_and(|inner| {
                inner.chars().all(|c| c.is_alphanumeric() || "_-:".contains(c)) && !inner.contains("::")
            })
        };
        let written = layer
            .written
            .as_ref()
            .map(|value| if is_only_reference(value) { value.clone() } else { self.masked(path, value) });
        let followed = layer.followed.iter().map(|followed| match followed {
            Followed::Key(trace) => self.trace(trace),
            Followed::Missing(path) => record! { "missing" => path },
            Followed::Query(exports) => record! { "query" => Value::list(exports.iter().map(|path| path.join(":"))) },
        });
        let effect = match (layer.effect, layer.rule) {
            (Effect::Overridden, _) => "overridden",
            (Effect::Default, _) => "default",
            (_, Rule::Override) => "replaces",
            (_, Rule::Constant) => "constant",
            (Effect::Merged, _) => "merged",
            (Effect::Final, _) => "final",
        };
        let through = self.lineage.chain(layer.place).into_iter().map(|member| &member.class.name);
        let place =
            [("file", layer.place.file().into()), ("line", layer.place.line().into()), ("effect", effect.into())];
        let rest = [("through", Value::list(through)), ("references", Value::list(followed))];
        Value::map(place.into_iter().chain(written.map(|value| ("written", value))).chain(rest))
    }
}

/// Draws what [`history`] gives.
pub fn outline(history: &Value) -> Outline {
    let mut outline = key_outline(history);
    if let Some(value) = history.get("value").filter(|value| emit::inline(value).len() > WIDTH) {
        outline.lines = vec![format!("{}:", field(history, "key"))];
        outline.lines.extend(emit::document(value).lines().map(str::to_owned));
    }
    outline
}

fn field<'v>(record: &'v Value, name: &str) -> &'v Value {
    static ABSENT: Value = Value::NULL;
    record.get(name).unwrap_or(&ABSENT)
}

fn brief(value: &Value) -> String {
    let text = emit::inline(value);
    if text.len() > WIDTH { format!("{}…", &text[..text.floor_char_boundary(WIDTH)]) } else { text }
}

fn key_outline(trace: &Value) -> Outline {
    let (key, layers) = (field(trace, "key"), field(trace, "layers").one_or_many());
    let title = match (trace.get("value"), trace.get("missing"), trace.get("query")) {
        (Some(value), ..) => format!("{key} = {}{}", brief(value), if layers.is_empty() { " (see above)" } else { "" }),
        (_, Some(missing), _) => format!("{missing} is not set"),
        (.., Some(exports)) => format!("a query of all nodes' exports {}", brief(exports)),
        _ => key.to_string(),
    };
    let above = field(trace, "above").one_or_many().iter().map(|above| {
        let mut outline = key_outline(above);
        outline.lines[0].insert_str(0, "inside ");
        outline
    });
    Outline { children: layers.iter().map(layer_outline).chain(above).collect(), ..Outline::new(title) }
}

fn layer_outline(layer: &Value) -> Outline {
    let place = match field(layer, "file").as_str() {
        Some("") => Span::NONE.to_string(),
        _ => format!("{}:{}", field(layer, "file"), field(layer, "line")),
    };
    let written = layer.get("written").map_or("(part of a referenced value)".to_owned(), brief);
    let mut outline = Outline::new(format!("{place}  {written}  [{}]", field(layer, "effect")));
    let through: Vec<Text> = field(layer, "through").one_or_many().iter().map(Value::to_text).collect();
    outline.lines.extend((through.len() > 1).then(|| format!("through {}", through.join(" → "))));
    outline.children = field(layer, "references").one_or_many().iter().map(key_outline).collect();
    outline
}

/// A key whose value depends on another.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Use {
    pub key: String,
    /// The path in its reference, which is another user's key if the use is indirect.
    pub refers_to: Text,
    pub place: Span,
}

/// The keys of a node that refer to `key`, to a part of it or to a map that holds it, and those that refer to these.
pub fn uses(model: &Model, lineage: &Lineage, key: &str) -> Vec<Use> {
    let delimiter = model.settings.syntax.delimiter.as_str();
    let is_within = |inner: &str, outer: &str| {
        inner.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with(delimiter))
    };
    let mut references = model.inspect(lineage, |resolver| resolver.references());
    let (mut found, mut waiting) = (Vec::new(), std::collections::VecDeque::from([key.to_owned()]));
    while let Some(used) = waiting.pop_front() {
        for (key, refers_to, place) in
            references.extract_if(.., |(_, path, _)| is_within(path, &used) || is_within(&used, path))
        {
            waiting.push_back(format!("{key}{}", used.strip_prefix(refers_to.as_str()).unwrap_or_default()));
            found.push(Use { key, refers_to, place });
        }
    }
    found
}
