//! Tests of the binary that need no host. They link into one program, which keeps the build short.

mod merging;
mod render;
mod support;
mod yaml;
