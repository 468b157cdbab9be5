//! Tests of the binary that need no host. They link into one program, which keeps the build short.

mod adapters;
mod contracts;
mod diff;
mod docs;
mod fuzzed;
mod generate;
mod import;
mod layers;
mod merging;
mod pki;
mod render;
mod review;
mod secrets;
mod slips;
mod states;
mod support;
mod targets;
mod templates;
mod yaml;
