//! libFuzzer on the parser that `$PARSER` names; `tests/fuzz/run` builds and runs it.

#![no_main]

mod parsers;

use std::sync::LazyLock;

static PARSER: LazyLock<parsers::Parser> = LazyLock::new(|| {
    let name = std::env::var("PARSER").expect("PARSER names a parser");
    parsers::PARSERS.iter().find(|(known, _)| *known == name).expect("there is such a parser").1
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| PARSER(bytes));
