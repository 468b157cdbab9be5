//! One call of a state function: what Salt calls a low-state chunk.

use crate::source::Span;
use crate::value::{Key, Map, Value};

#[derive(Debug, Clone)]
pub struct Chunk {
    pub id: String,
    pub sls: String,
    pub module: String,
    pub function: String,
    pub name: String,
    /// The arguments as written, requisites too, but without `name`, `names`, `order` and `use`.
    pub args: Map,
    /// Salt's order number, with `first`, `last` and the place in `names` worked in.
    pub order: f64,
    /// The state files whose `include` led to this one, the nearest first.
    pub included_from: Vec<String>,
    /// Where the id is written.
    pub span: Span,
}

impl Chunk {
    /// The arguments that hold a file's contents, or what its template makes them from.
    pub const CONTENTS: [&str; 7] = ["contents", "content", "dataset", "text", "repl", "context", "defaults"];

    /// Whether a run would show no diff of the state's files.
    pub fn is_private(&self) -> bool {
        let args = super::Args { chunk: self };
        let is = |key, wanted| args.maybe_flag(key).is_ok_and(|given| given == Some(wanted));
        let is_closed = |key| args.mode(key).is_ok_and(|mode| mode.is_some_and(|mode| mode & 0o004 == 0));
        is_closed("mode")
            || is_closed("file_mode")
            || is("show_changes", false)
            || is("show_diff", false)
            || is("no_log", true)
    }

    /// Such as `file.managed`.
    pub fn full_function(&self) -> String {
        format!("{}.{}", self.module, self.function)
    }

    /// The chunk under Salt's low-state keys.
    pub fn to_value(&self) -> Value {
        let head = [
            ("__id__", &self.id),
            ("__sls__", &self.sls),
            ("state", &self.module),
            ("fun", &self.function),
            ("name", &self.name),
        ];
        let mut map: Map = head.into_iter().map(|(key, text)| (Key::from(key), Value::from(text.as_str()))).collect();
        map.extend(self.args.clone());
        map.insert(
            "order".into(),
            if self.order.fract() == 0.0 { Value::from(self.order as i64) } else { self.order.into() },
        );
        map.into()
    }
}
