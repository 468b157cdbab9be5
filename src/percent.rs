//! Percent-encoding, as Python's `urllib.parse` does it.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

const IN_COMPONENT: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
const IN_PATH: &AsciiSet = &IN_COMPONENT.remove(b'/');

pub fn component(text: &str) -> String {
    utf8_percent_encode(text, IN_COMPONENT).to_string()
}

pub fn path(text: &str) -> String {
    utf8_percent_encode(text, IN_PATH).to_string()
}

pub fn form_field(text: &str) -> String {
    component(text).replace("%20", "+")
}
