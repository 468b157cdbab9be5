//! How an archive is listed and unpacked, and whether its members stay inside their folder.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::{Component, Path, PathBuf};

use crate::host::quote_all;
use crate::problem::Problem;
use crate::state::Args;

/// Options with which tar writes to other places than its listing says.
const REDIRECTING: [&str; 6] = ["--absolute", "--dir", "--transform", "--xform", "--one-top-level", "--to-"];

/// Without this option, GNU tar puts an empty folder in the place of a link such as `/bin`. busybox neither has nor needs it.
const KEEP_LINKS: &str = "$(tar --keep-directory-symlink --version >/dev/null 2>&1 && echo --keep-directory-symlink)";

pub struct Format {
    is_zip: bool,
    options: Vec<String>,
    /// How many leading folders `--strip-components` takes from each name.
    stripped: usize,
}

/// The paths that an archive unpacks to, and for each whether it is a folder.
pub type Members = BTreeMap<PathBuf, bool>;

impl Format {
    pub fn read(args: &Args) -> Result<Self, Problem> {
        let source = args.value("source").map(|source| source.to_text().to_lowercase()).unwrap_or_default();
        let is_named_zip = source.split('?').next().is_some_and(|path| path.ends_with(".zip"));
        let is_zip = args.choice("archive_format", &["tar", "zip"])?.map_or(is_named_zip, |format| format == "zip");
        let written = args.text("options")?.or(args.text("tar_options")?).unwrap_or_default();
        let mut options = shlex::split(&written).ok_or_else(|| args.wrong("options", "has an open quote"))?;
        if let Some(letters) = options.first_mut().filter(|first| !is_zip && !first.starts_with("--")) {
            *letters = format!("-x{}", letters.replace(['-', 'x', 'f', 'v'], ""));
        }
        let redirects = |option: &&String| match option.strip_prefix('-') {
            Some(letters) if !letters.starts_with('-') => {
                letters.contains(if is_zip { ['d', ':', 'j'] } else { ['C', 'P', 'O'] })
            }
            // tar takes any beginning of a long option for the whole.
            _ => {
                let name = option.split('=').next().filter(|name| name.len() > 2);
                name.is_some_and(|name| REDIRECTING.iter().any(|long| name.starts_with(long) || long.starts_with(name)))
            }
        };
        if let Some(option) = options.iter().find(redirects) {
            return Err(args.wrong("options", &format!("holds `{option}`, which changes where the members go")));
        }
        let stripped = match options.iter().position(|option| option.starts_with("--strip")) {
            Some(at) => {
                (options[at].split_once('=').map(|(_, count)| count).or(options.get(at + 1).map(String::as_str)))
                    .and_then(|count| count.parse().ok())
                    .ok_or_else(|| args.wrong("options", "needs a number after `--strip-components`"))?
            }
            None => 0,
        };
        Ok(Self { is_zip, options, stripped })
    }

    /// The options, if they make tar leave out some of the members that it lists.
    pub fn selection(&self) -> &[String] {
        let selects = |(at, word): (usize, &String)| {
            let is_name = !word.starts_with('-') && !self.options[..at].ends_with(&["--strip-components".into()]);
            is_name || ["--exclude", "--files-from"].iter().any(|option| word.starts_with(option))
        };
        if !self.is_zip && self.options.iter().enumerate().any(selects) { &self.options } else { &[] }
    }

    /// A command that prints the names in the file that the shell word `file` stands for.
    pub fn list(&self, file: &str) -> String {
        // Both take further options from the environment.
        let command = if self.is_zip { "ZIPINFO= ZIPINFOOPT= unzip -Z1" } else { "TAR_OPTIONS= LC_ALL=C tar -tf" };
        format!("{command} {file}")
    }

    /// A command that unpacks that file into the current folder.
    pub fn unpack(&self, file: &str) -> String {
        let options = quote_all(&self.options);
        if self.is_zip {
            format!("unzip -qo {options} {file}")
        } else {
            format!("tar -x {KEEP_LINKS} -f {file} {options}")
        }
    }

    /// Reads what [`Self::list`] printed.
    pub fn members(&self, listing: &str) -> Result<Members, String> {
        let (mut members, mut leaves) = (Members::new(), BTreeSet::new());
        for line in listing.lines() {
            let name = if self.is_zip { line.into() } else { unescaped(line) };
            if name.components().any(|part| matches!(part, Component::RootDir | Component::ParentDir)) {
                return Err(format!("the archive's member {line} leads outside its folder"));
            }
            let kept = name.components().skip(self.stripped).filter(|part| *part != Component::CurDir);
            let path: PathBuf = kept.collect();
            let named = path.ancestors().filter(|path| *path != Path::new(""));
            members.extend(named.map(|folder| (folder.to_owned(), true)));
            leaves.extend((!line.ends_with('/') && path != Path::new("")).then_some(path));
        }
        // What is no folder and yet has members under it is a link, which could lead anywhere.
        if let Some(path) = members.keys().find(|path| path.parent().is_some_and(|parent| leaves.contains(parent))) {
            return Err(format!("the archive's member {} is under a link in it", path.display()));
        }
        members.extend(leaves.into_iter().map(|leaf| (leaf, false)));
        Ok(members)
    }
}

/// tar lists awkward bytes with the escapes of C.
fn unescaped(line: &str) -> PathBuf {
    let (mut bytes, mut rest) = (Vec::new(), line);
    while let Some((plain, escape)) = rest.split_once('\\') {
        let octal = escape.get(..3).and_then(|digits| u8::from_str_radix(digits, 8).ok()).map(|byte| (byte, 3));
        let letter = || "abfnrtv\\".find(escape.chars().next()?).map(|index| (b"\x07\x08\x0c\n\r\t\x0b\\"[index], 1));
        let (byte, length) = octal.or_else(letter).unwrap_or((b'\\', 0));
        bytes.extend(plain.bytes().chain([byte]));
        rest = &escape[length..];
    }
    bytes.extend(rest.bytes());
    OsString::from_vec(bytes).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn members(listing: &str, stripped: usize) -> Result<Vec<(String, bool)>, String> {
        let members = Format { is_zip: false, options: Vec::new(), stripped }.members(listing)?;
        Ok(members.into_iter().map(|(path, is_folder)| (path.display().to_string(), is_folder)).collect())
    }

    #[test]
    fn names_are_unescaped_and_stripped() {
        let expected = [("bin".to_owned(), true), ("bin/café\n".to_owned(), false)];
        assert_eq!(members("app-1/\napp-1/bin/caf\\303\\251\\n\n", 1).unwrap(), expected);
        assert_eq!(members("./\n./bin/caf\\303\\251\\n\n", 0).unwrap(), expected);
    }

    #[test]
    fn members_cannot_leave_the_folder() {
        for listing in ["../x", "/etc/x", "a/../../x", "a/\\056\\056/x", "link\nlink/x", "link/deep/x\n./link"] {
            assert!(members(listing, 0).is_err(), "{listing}");
        }
        assert!(members("a/link\nb/link/x", 1).is_err());
    }
}
