//! Tests of the binary that need no host. They link into one program, which keeps the build short.

mod diff;
mod merging;
mod render;
mod review;
mod states;
mod support;
mod targets;
mod templates;
mod yaml;
