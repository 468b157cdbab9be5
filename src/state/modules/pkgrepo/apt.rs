//! apt's sources, in lines and in deb822 paragraphs.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::deb822::{self, Field};
use super::{Repository, files_in, one_line};
use crate::problem::Problem;
use crate::state::plan::{Plan, Planned, WriteOptions, fail};
use crate::state::{Args, Parameter};

const MAIN_LIST: &str = "/etc/apt/sources.list";
const LIST_FOLDER: &str = "/etc/apt/sources.list.d";
pub const NO_LINE: &str = "for apt the name must be a line such as `deb https://example.org/debian stable main`";

pub const PARAMETERS: &[Parameter] = &[
    ("file", "apt: the `.list` or `.sources` file for a new repository (`/etc/apt/sources.list`)."),
    ("clean_file", "apt: whether that file holds nothing else."),
    ("dist", "apt: the suite, in place of the name's."),
    ("comps", "apt: the components, with commas between them."),
    ("architectures", "apt: the architectures, with commas between them."),
    ("signedby", "apt: the file that holds the repository's key, like `signed-by` in the name."),
    ("trusted", "apt: whether to use it without a signature."),
    ("comments", "apt: a comment at the end of its line."),
    ("consolidate", "Only `False`; repositories are never merged."),
];

pub struct Settings {
    file: Option<PathBuf>,
    clean_file: bool,
    suite: Option<String>,
    components: Option<String>,
    options: Vec<(&'static str, String)>,
    comment: String,
}

impl Settings {
    pub fn read(args: &Args) -> Result<Self, Problem> {
        let joined = |key, between| {
            Ok::<_, Problem>(Some(one_line(args, key, &args.list(key)?.join(between))?).filter(|text| !text.is_empty()))
        };
        let (file, clean_file) = (args.path("file")?, args.flag("clean_file", false)?);
        if clean_file && file.is_none() {
            return Err(args.wrong("clean_file", "needs `file`"));
        } else if file.as_deref().is_some_and(|file| !is_read(file)) {
            return Err(args.wrong(
                "file",
                "would be ignored by apt; use letters, digits and `_-.`, ending in `.list` or `.sources`",
            ));
        } else if args.flag("consolidate", false)? {
            return Err(args.wrong("consolidate", "is not implemented"));
        }
        let options = [
            ("arch", joined("architectures", ",")?.map(|names| names.replace(' ', ""))),
            ("signed-by", joined("signedby", ",")?),
            ("trusted", args.flag("trusted", false)?.then(|| "yes".to_owned())),
        ];
        Ok(Self {
            file,
            clean_file,
            suite: joined("dist", "")?,
            components: joined("comps", ",")?,
            options: options.into_iter().filter_map(|(name, value)| Some((name, value?))).collect(),
            comment: joined("comments", " ")?.map(|text| format!(" # {text}")).unwrap_or_default(),
        })
    }
}

#[derive(Clone, Debug)]
struct Source {
    enabled: bool,
    kind: String,
    options: BTreeMap<String, String>,
    uri: String,
    suite: String,
    components: Vec<String>,
}

/// An option's name in a line, and in a paragraph.
const FIELDS: [(&str, &str); 7] = [
    ("arch", "Architectures"),
    ("arch+", "Architectures-Add"),
    ("arch-", "Architectures-Remove"),
    ("lang", "Languages"),
    ("target", "Targets"),
    ("signed-by", "Signed-By"),
    ("trusted", "Trusted"),
];
/// What apt takes for false.
const NO: [&str; 6] = ["no", "false", "off", "0", "disable", "without"];

/// apt passes over the other files in its folder.
fn is_read(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let is_plain = name.chars().all(|letter| letter.is_ascii_alphanumeric() || "_-.:".contains(letter));
    let has_ending = name.ends_with(".list") || name.ends_with(".sources");
    !path.starts_with(LIST_FOLDER) || (is_plain && has_ending && !name.starts_with('.'))
}

impl Source {
    fn of_line(line: &str) -> Option<Self> {
        let text = line.trim().trim_start_matches('#').split('#').next()?.trim();
        let (kind, rest) =
            text.split_once(char::is_whitespace).filter(|(kind, _)| ["deb", "deb-src"].contains(kind))?;
        let (options, rest) =
            rest.trim_start().strip_prefix('[').map_or(Some(("", rest)), |rest| rest.split_once(']'))?;
        let options = options.split_whitespace().filter_map(|option| option.split_once('='));
        let mut words = rest.split_whitespace().map(str::to_owned);
        Some(Self {
            enabled: !line.trim().starts_with('#'),
            kind: kind.to_owned(),
            options: options.map(|(name, value)| (name.to_owned(), value.to_owned())).collect(),
            uri: words.next()?,
            suite: words.next()?,
            components: words.collect(),
        })
    }

    /// A paragraph stands for each combination of its types, URIs and suites.
    fn of_paragraph(paragraph: &str) -> Vec<Self> {
        let fields = deb822::fields(paragraph);
        let words = |name: &str| -> Vec<String> {
            let field = fields.iter().rfind(|field| field.is(name) && !field.is_key());
            field.into_iter().flat_map(Field::words).map(str::to_owned).collect()
        };
        let options = FIELDS.iter().map(|(option, field)| ((*option).to_owned(), words(field).join(",")));
        let options: BTreeMap<_, _> = options.filter(|(_, value)| !value.is_empty()).collect();
        let mut sources = Vec::new();
        for kind in words("Types") {
            for uri in words("URIs") {
                sources.extend(words("Suites").into_iter().map(|suite| Self {
                    enabled: !NO.contains(&words("Enabled").concat().to_lowercase().as_str()),
                    kind: kind.clone(),
                    options: options.clone(),
                    uri: uri.clone(),
                    suite,
                    components: words("Components"),
                }));
            }
        }
        sources
    }

    fn line(&self, comment: &str) -> String {
        let options: Vec<_> = self.options.iter().map(|(name, value)| format!("{name}={value}")).collect();
        let options = (!options.is_empty()).then(|| format!("[{}]", options.join(" ")));
        let words: Vec<_> = [&self.kind]
            .into_iter()
            .chain(&options)
            .chain([&self.uri, &self.suite])
            .chain(&self.components)
            .cloned()
            .collect();
        format!("{}{}{comment}\n", if self.enabled { "" } else { "# " }, words.join(" "))
    }

    /// Keeps what the paragraph `old` has beyond a line's words: comments, other fields, and a key in full.
    fn paragraph(&self, old: &str) -> String {
        let mut text = format!("Types: {}\nURIs: {}\nSuites: {}\n", self.kind, self.uri, self.suite);
        text.extend((!self.components.is_empty()).then(|| format!("Components: {}\n", self.components.join(" "))));
        for (option, value) in &self.options {
            let field = FIELDS.iter().find(|(known, _)| known == option).map_or(option.as_str(), |(_, field)| field);
            text += &format!("{field}: {}\n", value.replace(',', " "));
        }
        text += if self.enabled { "" } else { "Enabled: no\n" };
        let new = deb822::fields(&text);
        let known = || FIELDS.iter().map(|(_, field)| *field).chain(["Components", "Enabled"]);
        let stays = |field: &Field| {
            !new.iter().any(|new| new.is(field.name)) && (field.is_key() || !known().any(|name| field.is(name)))
        };
        deb822::fields(old).into_iter().filter(stays).map(|field| field.text).collect::<String>() + &text
    }

    /// Whether apt would take both for the same repository.
    fn overlaps(&self, other: &Self) -> bool {
        let place =
            |source: &Self| (source.kind.clone(), source.uri.trim_end_matches('/').to_owned(), source.suite.clone());
        let [own, others] = [self, other]
            .map(|source| source.options.get("arch").map(|names| names.split(',').collect::<BTreeSet<_>>()));
        place(self) == place(other)
            && (self.components.is_empty()
                || self.components.iter().any(|component| other.components.contains(component)))
            && own.zip(others).is_none_or(|(own, others)| !own.is_disjoint(&others))
    }

    fn is_as_good_as(&self, wanted: &Self) -> bool {
        let components = |source: &Self| source.components.iter().cloned().collect::<BTreeSet<_>>();
        self.overlaps(wanted)
            && (self.enabled, &self.options, components(self)) == (wanted.enabled, &wanted.options, components(wanted))
    }
}

struct List {
    path: PathBuf,
    /// Its lines or paragraphs, each with its ending.
    entries: Vec<String>,
    old: String,
}

impl List {
    fn new((path, old): (PathBuf, String)) -> Self {
        let mut list = Self { path, entries: Vec::new(), old };
        list.entries = list.old.split_inclusive(list.ending()).map(str::to_owned).collect();
        list
    }

    fn has_paragraphs(&self) -> bool {
        self.path.extension().is_some_and(|ending| ending == "sources")
    }

    fn ending(&self) -> &'static str {
        match self.has_paragraphs() {
            true if self.old.contains("\n\r\n") => "\n\r\n",
            true => "\n\n",
            false => "\n",
        }
    }

    fn sources(&self, index: usize) -> Vec<Source> {
        let entry = &self.entries[index];
        if self.has_paragraphs() { Source::of_paragraph(entry) } else { Source::of_line(entry).into_iter().collect() }
    }

    fn set(&mut self, index: usize, source: &Source, comment: &str) {
        let between = if index + 1 < self.entries.len() { &self.ending()[1..] } else { "" };
        self.entries[index] =
            if self.has_paragraphs() { source.paragraph(&self.entries[index]) + between } else { source.line(comment) };
    }

    fn push(&mut self, source: &Source, comment: &str) {
        let ending = self.ending();
        if let Some(last) = self.entries.last_mut().filter(|last| !last.ends_with(ending)) {
            *last = last.trim_end_matches('\n').to_owned() + ending;
        }
        self.entries.push(String::new());
        self.set(self.entries.len() - 1, source, comment);
    }

    /// Fails for a paragraph that stands for several repositories, of which only one is meant.
    fn only_source(&self, index: usize) -> Planned<Source> {
        let shared = || {
            format!("{} has this repository in one paragraph with others; manage that file whole", self.path.display())
        };
        <[_; 1]>::try_from(self.sources(index)).map(|[source]| source).or_else(|_| fail(shared()))
    }

    fn save(&self, plan: &mut Plan) -> Planned {
        match self.entries.concat() {
            new if new == self.old => Ok(()),
            new if new.trim().is_empty() && self.path.starts_with(LIST_FOLDER) => plan.remove(&self.path),
            new => plan.write(&self.path, new, &WriteOptions::default()).map(drop),
        }
    }
}

pub fn is_no_line(name: &str) -> bool {
    Source::of_line(name).is_none()
}

fn wanted(repository: &Repository) -> Planned<Source> {
    let settings = &repository.apt;
    let Some(mut source) = Source::of_line(&repository.name) else { return fail(NO_LINE) };
    source.enabled = repository.enabled;
    source.suite = settings.suite.clone().unwrap_or(source.suite);
    if let Some(components) = &settings.components {
        source.components = components.split(',').map(|component| component.trim().to_owned()).collect();
    }
    source.options.extend(settings.options.iter().map(|(name, value)| ((*name).to_owned(), value.clone())));
    Ok(source)
}

pub(super) fn plan(repository: &Repository, plan: &mut Plan) -> Planned {
    let (settings, wanted) = (&repository.apt, wanted(repository)?);
    let own_path = settings.file.clone().unwrap_or(MAIN_LIST.into());
    let named = [own_path.as_path(), Path::new(MAIN_LIST)]
        .map(|path| Ok((path.to_owned(), plan.read_text(path)?.unwrap_or_default())));
    let others = files_in(plan, LIST_FOLDER, &["list", "sources"]);
    let mut seen = BTreeSet::new();
    let files =
        named.into_iter().collect::<Planned<Vec<_>>>()?.into_iter().chain(others?).filter(|(path, _)| is_read(path));
    // The state's own file comes first.
    let mut lists: Vec<_> = files.filter(|(path, _)| seen.insert(path.clone())).map(List::new).collect();

    let places =
        lists.iter().enumerate().flat_map(|(number, list)| (0..list.entries.len()).map(move |index| (number, index)));
    let mut found: Vec<_> = places
        .filter(|(number, index)| lists[*number].sources(*index).iter().any(|source| source.overlaps(&wanted)))
        .collect();
    // A line that is commented out counts only if no other is there.
    found.sort_by_key(|(number, index)| !lists[*number].sources(*index)[0].enabled);
    let is_met = |(number, index): &(usize, usize)| {
        let has_comment =
            lists[*number].has_paragraphs() || lists[*number].entries[*index].trim_end().ends_with(&settings.comment);
        has_comment && lists[*number].sources(*index).iter().any(|source| source.is_as_good_as(&wanted))
    };
    match found.first().copied() {
        _ if !repository.present => {
            for (number, index) in found {
                let mut rest = lists[number].only_source(index)?;
                rest.components.retain(|component| !wanted.components.contains(component));
                if rest.components.is_empty() {
                    lists[number].entries[index].clear();
                } else {
                    lists[number].set(index, &rest, "");
                }
            }
        }
        _ if settings.clean_file => {
            lists[0].entries.clear();
            lists[0].push(&wanted, &settings.comment);
        }
        Some(place) if is_met(&place) => {}
        Some((number, index)) => {
            lists[number].only_source(index)?;
            lists[number].set(index, &wanted, &settings.comment);
        }
        None => lists[0].push(&wanted, &settings.comment),
    }
    let signed_by = wanted.options.get("signed-by").map(Path::new).filter(|path| path.is_absolute());
    super::key::plan(&repository.keys, signed_by, repository.present, plan)?;
    lists.iter().try_for_each(|list| list.save(plan))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_source_reads_back_from_its_line_and_its_paragraph() {
        for line in
            ["deb [ arch=amd64,i386 signed-by=/k.gpg ] http://a/ stable main b # why", "#deb-src\tfile:/mnt ./\r\n"]
        {
            let source = Source::of_line(line).unwrap();
            assert!(Source::of_line(&source.line(" # x")).unwrap().is_as_good_as(&source), "{line}");
            assert!(Source::of_paragraph(&source.paragraph(""))[0].is_as_good_as(&source), "{line}");
        }
        assert!(Source::of_line("# debian is fine").is_none());
    }
}
