//! The render that is under way on this thread.
//!
//! Both engines are shared by all nodes and give their functions no way to carry a node along.
//! Rendering is synchronous, so the functions find it here.

use super::Renderer;
use super::jinja::Whitespace;
use super::python::{Result, Value, as_text, carrying, fault, items_of, none, text_of};
use super::roots::normalize;
use crate::problem::Problem;
use std::cell::{Cell, RefCell};
use std::collections::HashSet;
use std::rc::Rc;

/// How deep `slsutil.renderer` and the mine may start renders within renders.
const MAX_FRAMES: usize = 8;

thread_local! {
    static FRAMES: RefCell<Vec<Rc<Frame>>> = const { RefCell::new(Vec::new()) };
}

pub struct Frame {
    pub renderer: Renderer,
    /// The name of the outermost template, for messages.
    pub file: String,
    pub whitespace: Whitespace,
    /// How many numbers Tera's `range` has made.
    pub counted: Cell<usize>,
    /// What a filter or call has failed with. Tera passes on only the words of an error.
    pub carried: Cell<Option<Problem>>,
    /// Salt's `tplfile` and `tpldir`, which follow the file that was last loaded for the first time.
    place: RefCell<(String, String)>,
    loaded: RefCell<HashSet<String>>,
}

impl Frame {
    pub fn new(renderer: &Renderer, file: &str, path: &str, whitespace: Whitespace) -> Frame {
        let place = RefCell::new((path.to_owned(), folder_of(path).to_owned()));
        Frame {
            renderer: renderer.clone(),
            file: file.into(),
            whitespace,
            counted: Cell::new(0),
            carried: Cell::new(None),
            place,
            loaded: RefCell::default(),
        }
    }

    /// Runs `render` with this as the current frame.
    pub fn enter<T>(self, render: impl FnOnce() -> std::result::Result<T, Problem>) -> std::result::Result<T, Problem> {
        struct Leave;
        impl Drop for Leave {
            fn drop(&mut self) {
                FRAMES.with_borrow_mut(Vec::pop);
            }
        }
        if FRAMES.with_borrow(Vec::len) >= MAX_FRAMES {
            return Err(Problem::new(format!(
                "templates render other templates past the limit of {MAX_FRAMES} levels"
            )));
        }
        FRAMES.with_borrow_mut(|frames| frames.push(Rc::new(self)));
        let _leave = Leave;
        render()
    }

    pub fn current() -> Result<Rc<Frame>> {
        FRAMES.with_borrow(|frames| frames.last().cloned()).ok_or_else(|| fault("no template is being rendered"))
    }

    /// Prepares the file that an `include` or `import` names, or the first of a list that exists,
    /// and gives its name in the environment.
    pub fn locate(&self, names: &Value, may_be_missing: bool) -> Result<Value> {
        let templates = self.renderer.templates();
        let candidates = if as_text(names).is_some() { vec![names.clone()] } else { items_of(names)? };
        let mut path = String::new();
        for name in &candidates {
            let name = text_of(name)?;
            let is_relative = matches!(name.split('/').next(), Some("." | ".."));
            let folder = if is_relative { self.place.borrow().1.clone() } else { folder_of(name).to_owned() };
            path = if is_relative { normalize(&format!("{folder}/{name}")) } else { name.to_owned() };
            if self.loaded.borrow_mut().insert(name.to_owned()) {
                self.place.replace((name.to_owned(), folder));
            }
            if let Some(source) = templates.roots.source(&path).map_err(carrying)? {
                return Ok(templates
                    .jinja
                    .prepare(source, Some(self.whitespace))
                    .map_err(carrying)?
                    .key
                    .as_str()
                    .into());
            }
        }
        if may_be_missing { Ok(none()) } else { Err(carrying(templates.roots.missing(&path))) }
    }

    /// `tplfile`, `tpldir` and `tpldot` as a file imported without context sees them.
    pub fn place_variables(&self) -> Value {
        let (file, folder) = self.place.borrow().clone();
        let dotted = if folder == "." { String::new() } else { folder.replace('/', ".") };
        Value::from((file, folder, dotted))
    }
}

pub fn folder_of(path: &str) -> &str {
    path.rsplit_once('/').map_or(".", |(folder, _)| folder)
}
