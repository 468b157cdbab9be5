//! Turns data into shell text that stays data.

use std::fmt::Write;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

/// One shell word that stands for exactly `data`. A word cannot hold NUL; see [`print_bytes`].
pub fn quote(data: impl AsRef<[u8]>) -> String {
    let mut word = String::with_capacity(data.as_ref().len() + 2);
    word.push('\'');
    for chunk in data.as_ref().utf8_chunks() {
        word.push_str(&chunk.valid().replace('\'', r"'\''"));
        for byte in chunk.invalid() {
            let _ = write!(word, r#"'"$(printf '\{byte:03o}')"'"#);
        }
    }
    word.push('\'');
    word
}

pub fn quote_path(path: impl AsRef<Path>) -> String {
    quote(path.as_ref().as_os_str().as_bytes())
}

/// The items as words, with spaces between them.
pub fn quote_all<T: AsRef<[u8]>>(items: impl IntoIterator<Item = T>) -> String {
    items.into_iter().map(quote).collect::<Vec<_>>().join(" ")
}

/// A command that prints any bytes. `printf` is built into the shell, so they reach no process list.
pub fn print_bytes(data: &[u8]) -> String {
    let mut command = String::with_capacity(data.len() + 16);
    command.push_str("printf '");
    for (index, &byte) in data.iter().enumerate() {
        match byte {
            b'%' => command.push_str("%%"),
            b'\\' => command.push_str(r"\\"),
            b'\n' | b'\t' | b' '..=b'~' if byte != b'\'' && (index, byte) != (0, b'-') => {
                command.push(char::from(byte));
            }
            _ => {
                let _ = write!(command, "\\{byte:03o}");
            }
        }
    }
    command.push('\'');
    command
}

#[cfg(test)]
mod tests {
    use super::*;

    fn awkward_bytes(random: &mut fastrand::Rng, lowest: u8) -> Vec<u8> {
        let pieces = ["'", "\"", "$(x)", "`", "\\", "\n", "-", "%s", "é", "*", " ", "7"];
        let mut bytes = Vec::new();
        for _ in 0..random.usize(..12) {
            match random.choice(pieces).filter(|_| random.bool()) {
                Some(piece) => bytes.extend(piece.bytes()),
                None => bytes.push(random.u8(lowest..)),
            }
        }
        bytes
    }

    fn assert_shells_print(script: &str, expected: &[u8]) {
        for shell in ["sh", "bash"] {
            let output = std::process::Command::new(shell).args(["-c", script]).output().unwrap();
            assert_eq!(output.stdout, expected, "{shell}");
        }
    }

    #[test]
    fn a_shell_reads_back_any_word() {
        let mut random = fastrand::Rng::with_seed(1);
        let words: Vec<_> = (0..300).map(|_| awkward_bytes(&mut random, 1)).collect();
        let expected: Vec<u8> = words.iter().flat_map(|word| word.iter().copied().chain([0])).collect();
        assert_shells_print(&format!(r"printf '%s\0' {}", quote_all(&words)), &expected);
    }

    #[test]
    fn a_shell_prints_any_bytes() {
        let mut random = fastrand::Rng::with_seed(2);
        let blobs: Vec<_> = (0..500).map(|_| awkward_bytes(&mut random, 0)).collect();
        let script: Vec<_> = blobs.iter().map(|blob| print_bytes(blob)).collect();
        assert_shells_print(&script.join("\n"), &blobs.concat());
    }
}
