//! Tests against throw-away hosts with a real sshd. They need root and `tests/fleet image`; `tests/run` sees to that.

mod lab;

mod highstate;
