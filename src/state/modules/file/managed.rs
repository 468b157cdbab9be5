//! A whole file: its contents, owner and mode.

use std::path::PathBuf;

use super::content::{self, Content};
use super::{MAKEDIRS, OWNER, SHOW_CHANGES, hides_diff, parents, permissions_or_keep};
use crate::host::probe::Kind;
use crate::problem::Problem;
use crate::state::chunk::Chunk;
use crate::state::plan::{Plan, Planned, WriteOptions, fail};
use crate::state::{Args, Blob, Function, Parameter, Parsed, Site, State};
use crate::template::dump::{self, JsonLayout, YamlLayout};
use crate::value::Value;
use crate::yaml::{self, Dialect};

const WRITING: &[Parameter] = &[
    ("mode", "The mode in octal, or `keep` for that of `source`. An existing file keeps its own; a new one gets 644."),
    ("dir_mode", "The mode of the directories that `makedirs` creates; by default `mode` with search permission."),
    ("create", "Whether to create the file if it is missing (true)."),
    ("replace", "Whether to replace the contents of a file that exists (true)."),
    ("follow_symlinks", "Whether a link at `name` is followed (true) or replaced."),
    ("check_cmd", "A command that gets the path of the new file, and must accept it before it is put in place."),
    ("tmp_ext", "The ending of that path."),
    ("tmp_dir", "Accepted; the new file is always made beside the old one."),
    ("backup", "`minion` keeps the old file in kmodel's folder on the host."),
    ("encoding", "Only `utf-8`."),
    ("new_file_diff", "Accepted; a new file always has a diff."),
];

pub const MANAGED: Function = Function::new("file.managed", "A file has these contents, owner and mode.", |args| {
    read(args, Content::read(args)?.map(Wanted::Content))
})
.takes(&[content::SOURCE, content::INLINE, content::TEMPLATE, OWNER, WRITING, MAKEDIRS, SHOW_CHANGES])
.lacks(
    "attrs selinux encoding_errors verify_ssl use_etag signature source_hash_sig signed_by_any signed_by_all keyring \
     gnupghome sig_backend ignore_ordering ignore_whitespace ignore_comment_characters",
)
.ignores("content file_mode")
.lenient();

pub const SERIALIZE: Function =
    Function::new("file.serialize", "A file holds this data as YAML or JSON.", read_serialize)
        .takes(&[
            &[
                ("dataset", "The data."),
                ("dataset_pillar", "The pillar key that holds it."),
                ("serializer", "`yaml`, which is the default, or `json`."),
                ("formatter", "The older name of `serializer`."),
                ("merge_if_exists", "Whether to merge the data into what the file holds."),
            ],
            OWNER,
            WRITING,
            MAKEDIRS,
            SHOW_CHANGES,
        ])
        .lacks("serializer_opts deserializer_opts encoding_errors")
        .lenient();

enum Wanted {
    Content(Content),
    Data { json: bool, merge: bool },
}

struct Managed {
    path: PathBuf,
    wanted: Option<Wanted>,
    options: WriteOptions,
    create: bool,
    replace: bool,
    keeps_mode: bool,
}

fn read_serialize(args: &Args) -> Parsed {
    let format = args.choice("serializer", &["yaml", "json"])?.or(args.choice("formatter", &["yaml", "json"])?);
    if args.value("dataset").is_some() == args.value("dataset_pillar").is_some() {
        return Err(args.wrong("dataset", "or `dataset_pillar` is required, but not both"));
    }
    read(args, Some(Wanted::Data { json: format == Some("json"), merge: args.flag("merge_if_exists", false)? }))
}

fn read(args: &Args, wanted: Option<Wanted>) -> Parsed {
    args.choice("encoding", &["utf-8", "utf8"])?;
    let (permissions, keeps_mode) = permissions_or_keep(args, "mode")?;
    if keeps_mode && args.value("source").is_none() {
        return Err(args.wrong("mode", "is `keep`, which needs `source`"));
    }
    let options = WriteOptions {
        parents: parents(args, &permissions)?,
        permissions,
        replace_link: !args.flag("follow_symlinks", true)?,
        check: Some(args.list("check_cmd")?.join(" \"$KMODEL_FILE\" && ")).filter(|check| !check.is_empty()),
        check_suffix: args.text("tmp_ext")?.unwrap_or_default(),
        backup_suffix: None,
        archive: matches!(args.nonempty("backup")?.as_deref(), Some("minion" | "both")),
        hide_diff: hides_diff(args)?,
    };
    let (create, replace) = (args.flag("create", true)?, args.flag("replace", true)?);
    Ok(Box::new(Managed { path: args.name_path()?, wanted, options, create, replace, keeps_mode }))
}

fn dataset(site: &Site, args: &Args) -> Result<Value, Problem> {
    let Some(key) = args.text("dataset_pillar")? else { return Ok(args.value("dataset").cloned().unwrap_or_default()) };
    site.renderer
        .pillar_value(&key)
        .ok_or_else(|| args.wrong("dataset_pillar", &format!("names `{key}`, which does not exist")))
}

/// As in Salt, YAML escapes characters beyond ASCII unless the state names an `encoding`.
fn serialized(args: &Args, data: &Value, json: bool) -> Result<Blob, Problem> {
    let text = if json {
        let separators = Some((",".into(), ": ".into()));
        dump::json(data, &JsonLayout { sort_keys: true, indent: Some(2), ascii_only: false, separators })
            .map(|text| text + "\n")
    } else {
        dump::yaml(
            data,
            YamlLayout { flow: Some(false), unicode: args.value("encoding").is_some(), ..YamlLayout::default() },
        )
    };
    text.map(Blob::from).map_err(|error| Problem::new(error).at(data.span(), "in this data"))
}

fn parsed(text: &str, json: bool) -> Result<Value, String> {
    if json {
        serde_json::from_str::<serde_json::Value>(text)
            .map(|data| Value::from(&data))
            .map_err(|error| error.to_string())
    } else {
        yaml::load_text(text, Dialect::Salt).map_err(|problem| problem.message.clone())
    }
}

impl Managed {
    /// `None` if the file is to keep what it holds.
    fn contents(&self, plan: &mut Plan, exists: bool) -> Planned<Option<Blob>> {
        match &self.wanted {
            _ if exists && !self.replace => Ok(None),
            None => Ok((!exists).then(|| "".into())),
            Some(Wanted::Content(content)) if exists && content.is_at(plan, &self.path)? => Ok(None),
            Some(Wanted::Content(content)) => content.load(plan).map(Some),
            Some(Wanted::Data { json, merge }) => {
                let args = Args { chunk: plan.chunk() };
                let data = dataset(plan.site(), &args)?;
                let Some(text) = (if *merge { plan.read_text(&self.path)? } else { None }) else {
                    return Ok(Some(serialized(&args, &data, *json)?));
                };
                let old = parsed(&text, *json)
                    .map_err(|error| format!("cannot merge into {}: {error}", self.path.display()))?;
                let mut new = old.clone();
                new.merge(&data);
                Ok((new != old).then(|| serialized(&args, &new, *json)).transpose()?)
            }
        }
    }
}

impl State for Managed {
    fn plan(&self, plan: &mut Plan) -> Planned {
        plan.expect_owner(&self.options.permissions);
        // Asked along with the rest, unless the file is known to be large or is only to exist.
        let known = self.files(plan.site(), plan.chunk()).unwrap_or_default();
        if self.replace && known.iter().any(|(_, blob)| blob.bytes().is_some()) {
            plan.expect_file(&self.path);
        }
        let current = if self.options.replace_link { plan.lstat(&self.path)? } else { plan.stat(&self.path)? };
        let kind = current.map(|stat| stat.kind).filter(|kind| *kind != Kind::Symlink);
        if kind == Some(Kind::Directory) {
            return fail(format!("{} is a directory", self.path.display()));
        }
        if kind.is_none() && !self.create {
            return Ok(());
        }
        let options = match &self.wanted {
            Some(Wanted::Content(content)) if self.keeps_mode => &content.with_own_mode(plan, &self.options)?,
            _ => &self.options,
        };
        match self.contents(plan, kind.is_some())? {
            Some(contents) => plan.write(&self.path, contents, options).map(drop),
            None => {
                let real = plan.resolve(&self.path)?;
                plan.set_permissions(&[&real], &options.permissions)
            }
        }
    }

    fn files(&self, site: &Site, chunk: &Chunk) -> Result<Vec<(PathBuf, Blob)>, Problem> {
        let args = Args { chunk };
        let contents = match &self.wanted {
            Some(Wanted::Content(content)) => content.offline(site, chunk)?,
            Some(Wanted::Data { json, merge: false }) => Some(serialized(&args, &dataset(site, &args)?, *json)?),
            _ => None,
        };
        Ok(contents.map(|blob| (self.path.clone(), blob)).into_iter().collect())
    }
}
