//! Template calls that the user provides as executables which speak JSON.

use crate::record;
use crate::template::frame::Frame;
use crate::template::python::{Args, Dict, Result, Value, convert, fault, none};
use crate::template::run_extension;

pub const FOLDER: &str = "_modules";

pub fn path_of(name: &str) -> String {
    format!("{FOLDER}/{name}")
}

pub fn call(frame: &Frame, name: &str, args: Args) -> Result<Value> {
    let request = record! {
        "function" => name,
        "args" => args.positional.iter().map(convert::to_data).collect::<Result<Vec<_>>>()?,
        "kwargs" => convert::to_data(&Dict::from_pairs(args.named)?)?,
    };
    let Some(printed) = run_extension(&frame.renderer, &path_of(name), request).map_err(fault)? else {
        frame.renderer.note_unknown(name, &frame.file);
        return Ok(none());
    };
    convert::from_json(&printed)
}
