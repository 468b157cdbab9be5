//! Template calls that the user provides as executables which speak JSON.

use crate::record;
use crate::template::frame::{Frame, carrying};
use crate::template::python::{Args, Dict, Result, Value, convert, fault, none};
use crate::value::json;
use std::io::{Seek, Write};
use std::process::Command;

pub const FOLDER: &str = "_modules";

pub fn path_of(name: &str) -> String {
    format!("{FOLDER}/{name}")
}

pub fn call(frame: &Frame, name: &str, args: Args) -> Result<Value> {
    let program = frame.renderer.templates().roots.disk_path(&path_of(name)).map_err(carrying)?;
    // Without a host the model may be someone's unreviewed branch, whose programs must not run.
    let Some(program) = program.filter(|_| frame.renderer.host().is_some()) else {
        frame.renderer.note_unknown(name, &frame.file);
        return Ok(none());
    };
    let subject = frame.renderer.subject();
    let request = record! {
        "version" => 1_i64,
        "function" => name,
        "args" => args.positional.iter().map(convert::to_data).collect::<Result<Vec<_>>>()?,
        "kwargs" => convert::to_data(&Dict::from_pairs(args.named)?)?,
        "node" => subject.name.as_str(),
        "pillar" => subject.pillar.clone(),
        "grains" => subject.grains.clone(),
    };
    let run = || {
        // A file without a name cannot fill up as a pipe would, and leaves nothing behind.
        let mut input = tempfile::tempfile()?;
        input.write_all(json::compact(&request).as_bytes())?;
        input.rewind()?;
        Command::new(&program).stdin(input).output()
    };
    let output = run().map_err(|error| fault(format!("cannot run {}: {error}", path_of(name))))?;
    if !output.status.success() {
        return Err(fault(format!("{} ({})", String::from_utf8_lossy(&output.stderr).trim(), output.status)));
    }
    convert::from_json(&String::from_utf8_lossy(&output.stdout))
}
