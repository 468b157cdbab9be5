//! Tests against throw-away hosts with a real sshd. They need root and `tests/fleet image`; `tests/run` sees to that.

mod lab;

mod accounts;
mod commands;
mod dry_run;
mod faults;
mod files;
mod highstate;
mod logins;
mod long;
mod packages;
mod rollouts;
mod salt;
mod services;
mod system;
