//! Where a state's contents come from: `source`, `contents` and their like, through `template`.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::host::quote_path;
use crate::problem::Problem;
use crate::state::chunk::Chunk;
use crate::state::plan::{Plan, Planned, WriteOptions, fail};
use crate::state::{Args, Blob, Checksum, Parameter, Site, Template};
use crate::template::TemplateInput;
use crate::value::{Data, Value};

pub const SOURCE: &[Parameter] = &[
    ("source", "A `salt://` path, an http or https URL, or a path on the host. Of a list, the first that exists."),
    ("source_hash", "The source's checksum, such as `sha256=HEX`, or the place of a file that lists it."),
    ("source_hash_name", "The name to look for in that list; by default the URL's last part."),
    ("skip_verify", "Whether a URL may go without `source_hash`. It is then fetched on every run."),
    ("keep_source", "Accepted; downloads are made by the controller and never kept."),
];
pub const TEMPLATE: &[Parameter] = &[
    ("template", "`jinja` or `tera`."),
    ("defaults", "Variables for the template."),
    ("context", "Variables that override `defaults`."),
];
pub const INLINE: &[Parameter] = &[
    ("contents", "The text, or a list of lines."),
    ("contents_pillar", "The pillar key that holds it, or a list of keys."),
    ("contents_grains", "The grain that holds it, or a list of grains."),
    ("contents_delimiter", "What separates the parts of such a key (`:`)."),
    ("contents_newline", "Whether that text ends in a line break (true)."),
    ("allow_empty", "Whether that text may be empty (true)."),
];

#[derive(Clone)]
enum Source {
    Salt(String),
    /// With its checksum, or where to find that.
    Url(String, Option<Hash>),
    Host(PathBuf),
}

#[derive(Clone)]
enum Hash {
    Given(Checksum),
    Listed(Box<Source>, String),
}

enum Origin {
    Sources(Vec<Source>),
    /// Under this argument.
    Inline(&'static str),
}

pub struct Content {
    origin: Origin,
    template: Option<&'static str>,
    /// The file that it is for, if that is not the state's name.
    name: Option<String>,
}

impl Hash {
    /// `place` is that of the file which it is for.
    fn read(args: &Args, hash: Option<String>, place: &str) -> Result<Option<Self>, Problem> {
        let Some(hash) = hash.filter(|_| !args.flag("skip_verify", false).unwrap_or(false)) else { return Ok(None) };
        if !hash.contains('/') {
            let checksum = Checksum::parse(&hash).ok_or_else(|| args.wrong("source_hash", "must be like `sha256=HEX`"));
            return checksum.map(|checksum| Some(Self::Given(checksum)));
        }
        let last_part = place.split('?').next().and_then(|path| path.rsplit('/').next()).unwrap_or_default();
        let name = args.nonempty("source_hash_name")?.unwrap_or(last_part.to_owned());
        Ok(Some(Self::Listed(Box::new(Source::read(args, "source_hash", &hash, None)?), name)))
    }

    fn checksum(&self, plan: &mut Plan) -> Planned<Checksum> {
        match self {
            Self::Given(checksum) => Ok(checksum.clone()),
            Self::Listed(list, name) => {
                let listing = list.load(plan)?.map(|blob| text_of(plan, &blob)).transpose()?.unwrap_or_default();
                Checksum::find(&listing, name)
                    .ok_or_else(|| format!("`source_hash` lists no checksum for {name}").into())
            }
        }
    }
}

fn has_checksum(plan: &mut Plan, blob: &Blob, checksum: &Checksum) -> Planned<bool> {
    match (checksum.of(blob), blob.host_path()) {
        (Ok(sum), _) => Ok(sum == checksum.hex),
        (Err(_), Some(path)) => {
            let answer = plan.probe(&format!("exec {}sum <{}", checksum.algorithm, quote_path(path)))?;
            Ok(answer.stdout.starts_with(checksum.hex.as_bytes()))
        }
        (Err(error), None) => fail(error.to_string()),
    }
}

impl Source {
    fn read(args: &Args, key: &str, text: &str, hash: Option<String>) -> Result<Self, Problem> {
        match text.split_once("://") {
            Some(("salt", path)) => {
                Ok(Self::Salt(path.split('?').next().unwrap_or(path).trim_start_matches('/').to_owned()))
            }
            Some(("http" | "https", _)) => Ok(Self::Url(text.to_owned(), Hash::read(args, hash, text)?)),
            Some(("file", path)) => args.absolute(key, path).map(Self::Host),
            Some((scheme, _)) => Err(args.wrong(key, &format!("uses {scheme}://, which kmodel does not implement"))),
            None => args.absolute(key, text).map(Self::Host),
        }
    }

    fn checksum(&self, plan: &mut Plan) -> Planned<Option<Checksum>> {
        if let Self::Url(_, Some(hash)) = self { hash.checksum(plan).map(Some) } else { Ok(None) }
    }

    fn load(&self, plan: &mut Plan) -> Planned<Option<Blob>> {
        let sources = &plan.site().sources;
        match self {
            Self::Salt(path) => Ok(sources.file(path).map_err(Problem::new)?),
            Self::Host(path) => plan.blob(path),
            Self::Url(url, _) => {
                let checksum = self.checksum(plan)?;
                plan.await_turn()?;
                Ok(Some(sources.download(url, checksum.as_ref()).map_err(Problem::new)?))
            }
        }
    }
}

fn bytes_of(plan: &mut Plan, blob: &Blob) -> Planned<Arc<[u8]>> {
    match (blob.host_path(), blob.bytes()) {
        (Some(path), _) => Ok(plan.read(path)?.unwrap_or_default()),
        (_, Some(bytes)) => Ok(bytes.clone()),
        _ => fail("the source is too large to be read whole"),
    }
}

fn text_of(plan: &mut Plan, blob: &Blob) -> Planned<String> {
    String::from_utf8(bytes_of(plan, blob)?.to_vec()).or_else(|_| fail("the source is not UTF-8 text"))
}

impl Content {
    /// `None` if the state names no contents.
    pub fn read(args: &Args) -> Result<Option<Self>, Problem> {
        let is_given = |key: &&str| args.value(key).is_some_and(|value| *key != "source" || value.is_truthy());
        let given: Vec<_> =
            ["source", "contents", "contents_pillar", "contents_grains"].into_iter().filter(is_given).collect();
        let origin = match given[..] {
            [] => return Ok(None),
            ["source"] => {
                let mut sources = Vec::new();
                for entry in args.value("source").map_or(&[][..], Value::one_or_many) {
                    sources.push(match entry.entries().next() {
                        Some((url, hash)) => {
                            Source::read(args, "source", url.as_str(), Some(args.scalar("source", hash)?))?
                        }
                        None => {
                            Source::read(args, "source", &args.scalar("source", entry)?, args.nonempty("source_hash")?)?
                        }
                    });
                }
                Origin::Sources(sources)
            }
            [key] => Origin::Inline(key),
            [first, second, ..] => return Err(args.wrong(second, &format!("cannot be used with `{first}`"))),
        };
        let content = Self { origin, template: args.choice("template", &["jinja", "tera"])?, name: None };
        let is_unverified = content.sources().iter().any(|source| matches!(source, Source::Url(_, None)));
        // Salt asks for no checksum where it runs or installs the file at once.
        if is_unverified && args.chunk.module != "cmd" && !args.flag("skip_verify", false)? {
            return Err(args.wrong("source", "is a URL, and needs `source_hash` or `skip_verify: True`"));
        }
        Ok(Some(content))
    }

    /// The file at one place, which came from the argument `key`.
    pub fn at(args: &Args, key: &str, place: &str) -> Result<Self, Problem> {
        let origin = Origin::Sources(vec![Source::read(args, key, place, args.nonempty("source_hash")?)?]);
        Ok(Self { origin, template: args.choice("template", &["jinja", "tera"])?, name: None })
    }

    /// The file at `salt://PATH`, for the file `name` on the host.
    pub fn of_salt_path(path: &str, template: Option<&'static str>, name: &Path) -> Self {
        Self {
            origin: Origin::Sources(vec![Source::Salt(path.to_owned())]),
            template,
            name: Some(name.display().to_string()),
        }
    }

    fn template_of<'a>(&'a self, engine: &'a str, input: TemplateInput<'a>) -> Template<'a> {
        Template { engine, input, name: self.name.as_deref() }
    }

    /// For the functions whose `template` is `jinja` unless it is given.
    pub fn jinja_by_default(self, args: &Args) -> Self {
        Self { template: self.template.or((!args.chunk.args.contains_key("template")).then_some("jinja")), ..self }
    }

    fn sources(&self) -> &[Source] {
        if let Origin::Sources(sources) = &self.origin { sources } else { &[] }
    }

    /// The contents, if they can be had without the host or the network.
    pub fn offline(&self, site: &Site, chunk: &Chunk) -> Result<Option<Blob>, Problem> {
        self.on_controller(site, chunk, |template| site.render(chunk, template, false).transpose())
    }

    fn on_controller<E: From<Problem>>(
        &self,
        site: &Site,
        chunk: &Chunk,
        render: impl FnOnce(Template) -> Result<Option<Blob>, E>,
    ) -> Result<Option<Blob>, E> {
        let args = Args { chunk };
        if let Origin::Inline(key) = self.origin {
            let bytes = inline(&args, key, site)?;
            return match (self.template, str::from_utf8(&bytes)) {
                (None, _) => Ok(Some(bytes.into())),
                (Some(engine), Ok(text)) => render(self.template_of(engine, TemplateInput::Text(text))),
                (Some(_), Err(_)) => Err(args.wrong(key, "is binary, and cannot be a template").into()),
            };
        }
        let mut tried = Vec::new();
        for source in self.sources() {
            let Source::Salt(path) = source else { return Ok(None) };
            match (
                site.sources.file(path).map_err(|error| args.wrong("source", &format!("is unusable: {error}")))?,
                self.template,
            ) {
                (Some(_), Some(engine)) => return render(self.template_of(engine, TemplateInput::File(path))),
                (Some(blob), None) => return Ok(Some(blob)),
                (None, _) => tried.push(format!("salt://{path}")),
            }
        }
        Err(args.wrong("source", &format!("names {}, which no states folder holds", tried.join(" or "))).into())
    }

    pub fn load(&self, plan: &mut Plan) -> Planned<Blob> {
        let blob = self.load_unchecked(plan)?;
        // A download has been checked already.
        let place = match (self.sources(), self.template) {
            ([Source::Salt(path)], None) => path.clone(),
            ([Source::Host(path)], None) => path.display().to_string(),
            _ => return Ok(blob),
        };
        let args = Args { chunk: plan.chunk() };
        let Some(hash) = Hash::read(&args, args.nonempty("source_hash")?, &place)? else { return Ok(blob) };
        let checksum = hash.checksum(plan)?;
        if has_checksum(plan, &blob, &checksum)? {
            Ok(blob)
        } else {
            fail(format!("{place} does not match `source_hash`"))
        }
    }

    fn load_unchecked(&self, plan: &mut Plan) -> Planned<Blob> {
        if let Some(blob) = self.on_controller(plan.site(), plan.chunk(), |template| plan.render(template).map(Some))? {
            return Ok(blob);
        }
        for source in self.sources() {
            match (source.load(plan)?, self.template) {
                (Some(blob), Some(engine)) => {
                    let text = text_of(plan, &blob)?;
                    return plan.render(self.template_of(engine, TemplateInput::Text(&text)));
                }
                (Some(blob), None) => return Ok(blob),
                (None, _) => {}
            }
        }
        fail("`source` does not exist")
    }

    /// The options with the mode of the first source that exists.
    pub fn with_own_mode(&self, plan: &mut Plan, options: &WriteOptions) -> Planned<WriteOptions> {
        for source in self.sources() {
            let mode = match source {
                Source::Salt(path) => plan.site().sources.mode(path),
                Source::Host(path) => plan.stat(path)?.map(|stat| stat.mode),
                Source::Url(..) => return fail("a URL has no mode to keep"),
            };
            if mode.is_some() {
                return Ok(WriteOptions { permissions: options.permissions.with_mode(mode), ..options.clone() });
            }
        }
        fail("`source` does not exist")
    }

    pub fn load_text(&self, plan: &mut Plan) -> Planned<String> {
        self.load(plan).and_then(|blob| text_of(plan, &blob))
    }

    pub fn load_bytes(&self, plan: &mut Plan) -> Planned<Arc<[u8]>> {
        self.load(plan).and_then(|blob| bytes_of(plan, &blob))
    }

    /// The `source_hash` of a URL, without fetching the URL.
    pub fn checksum(&self, plan: &mut Plan) -> Planned<Option<Checksum>> {
        self.sources().first().filter(|_| self.template.is_none()).map_or(Ok(None), |source| source.checksum(plan))
    }

    /// Whether the file at `path` has that checksum already, so that nothing need be fetched.
    pub fn is_at(&self, plan: &mut Plan, path: &Path) -> Planned<bool> {
        let Some(checksum) = self.checksum(plan)? else { return Ok(false) };
        let Some(current) = plan.blob(path)? else { return Ok(false) };
        has_checksum(plan, &current, &checksum)
    }
}

/// The bytes of `contents`, `contents_pillar` or `contents_grains`.
fn inline(args: &Args, key: &str, site: &Site) -> Result<Vec<u8>, Problem> {
    let mut values: Vec<Value> = args.value("contents").cloned().into_iter().collect();
    if key != "contents" {
        let delimiter = args.nonempty("contents_delimiter")?.unwrap_or(":".into());
        for path in args.list(key)? {
            let found = match key {
                "contents_pillar" if delimiter == ":" => site.renderer.pillar_value(&path),
                "contents_pillar" => {
                    path.split(&delimiter).try_fold(&site.renderer.subject().pillar, Value::get).cloned()
                }
                _ => path.split(&delimiter).try_fold(&site.grains, Value::get).cloned(),
            };
            values.push(found.ok_or_else(|| args.wrong(key, &format!("names `{path}`, which does not exist")))?);
        }
    }
    if let [value] = &values[..]
        && let Data::Bytes(bytes) = value.data()
    {
        return Ok(bytes.to_vec());
    }
    let mut text = String::new();
    for part in values.iter().flat_map(Value::one_or_many) {
        if part.is_container() {
            return Err(args
                .wrong(key, &format!("must be text or a list of lines, but holds {}", part.kind()))
                .help("file.serialize writes data"));
        }
        text.extend(part.to_text().lines().flat_map(|line| [line, "\n"]));
    }
    if text.is_empty() && !args.flag("allow_empty", true)? {
        return Err(args.wrong(key, "is empty, and `allow_empty` is off"));
    }
    if !args.flag("contents_newline", true)? {
        text.truncate(text.trim_end_matches('\n').len());
    }
    Ok(text.into_bytes())
}
