//! Tests of the binary that need no host. They link into one program, which keeps the build short.

mod adapters;
mod diff;
mod merging;
mod pki;
mod render;
mod review;
mod states;
mod secrets;
mod support;
mod targets;
mod templates;
mod yaml;
