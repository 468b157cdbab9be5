//! Runs the user's own executables, which take one JSON request and print one JSON reply.

use super::Renderer;
use crate::record;
use crate::value::{Value, json};
use std::io::{Seek, Write};
use std::process::Command;

/// What the executable at `path` in the state folders prints for `request`, to which the node's data is added.
///
/// Without a host the model may be someone's unreviewed branch, so nothing is run and the answer is `None`.
pub fn run_extension(renderer: &Renderer, path: &str, request: Value) -> Result<Option<String>, String> {
    let program = renderer.templates().roots.disk_path(path).map_err(|problem| problem.message.clone())?;
    let Some(program) = program.filter(|_| renderer.host().is_some()) else { return Ok(None) };
    let subject = renderer.subject();
    let mut whole = record! {
        "version" => 1_i64,
        "node" => subject.name.as_str(),
        "pillar" => subject.pillar.clone(),
        "grains" => subject.grains.clone(),
    };
    whole.as_map_mut().expect("a map").extend(request.entries().map(|(key, value)| (key.clone(), value.clone())));
    let run = || {
        // A file without a name cannot fill up as a pipe would, and leaves nothing behind.
        let mut input = tempfile::tempfile()?;
        input.write_all(json::compact(&whole).as_bytes())?;
        input.rewind()?;
        Command::new(&program).stdin(input).output()
    };
    let output = run().map_err(|error: std::io::Error| match error.kind() {
        std::io::ErrorKind::NotFound => format!("cannot run {path}: its `#!` line names no program, or ends in CRLF"),
        _ => format!("cannot run {path}: {error}"),
    })?;
    if !output.status.success() {
        return Err(format!("{path} failed ({}): {}", output.status, String::from_utf8_lossy(&output.stderr).trim()));
    }
    Ok(Some(String::from_utf8_lossy(&output.stdout).into_owned()))
}
