//! Tests against throw-away hosts with a real sshd. They need root and `tests/fleet image`; `tests/run` sees to that.

mod lab;

mod accounts;
mod commands;
mod dry_run;
mod files;
mod highstate;
mod packages;
mod services;
mod system;
