//! A file of PEM blocks.

use std::path::PathBuf;

use super::certificate::stored;
use super::order::named_authority;
use super::{FILE, file, write_options};
use crate::pki::{NOT_MADE_YET, pem_blocks, pem_text};
use crate::problem::Problem;
use crate::state::chunk::Chunk;
use crate::state::plan::{Plan, Planned, WriteOptions};
use crate::state::{Args, Blob, Function, Site, State};

pub const MANAGED: Function =
    Function::new("x509.pem_managed", "A file holds this PEM text, or an authority's certificate.", |args| {
        if args.value("text").is_some() == args.value("authority").is_some() {
            return Err(args.wrong("text", "or `authority` is required, but not both"));
        }
        Ok(Box::new(Pem { path: args.name_path()?, options: write_options(args)? }))
    })
    .takes(&[
        &[
            ("text", "The PEM text, with or without line breaks."),
            ("authority", "An authority of `kmodel:pki:authorities`."),
            ("ca_server", "The node whose pillar declares it, if not this one."),
        ],
        file::OWNER,
        FILE,
    ]);

struct Pem {
    path: PathBuf,
    options: WriteOptions,
}

fn contents(site: &Site, args: &Args) -> Result<String, Problem> {
    if let Some(name) = args.text("authority")? {
        return Ok(
            stored(site, &named_authority(site, args, &name)?)?.map_or(NOT_MADE_YET.to_owned(), |stored| stored.pem)
        );
    }
    match pem_text(&pem_blocks(&args.required("text")?)) {
        text if text.is_empty() => Err(args.wrong("text", "is not PEM")),
        text if text == NOT_MADE_YET && site.sources.keyring.get().is_some() => Err(args
            .wrong("text", "is from an authority that has no file yet")
            .help("run `kmodel pki init` or `kmodel pki import`")),
        text => Ok(text),
    }
}

impl State for Pem {
    fn plan(&self, plan: &mut Plan) -> Planned {
        let (text, mut options) = (contents(plan.site(), &Args { chunk: plan.chunk() })?, self.options.clone());
        plan.expect_file(&self.path);
        if text.contains("PRIVATE KEY") && plan.stat(&self.path)?.is_none() {
            options.permissions.mode.get_or_insert(0o400);
        }
        plan.write(&self.path, text, &options).map(drop)
    }

    fn files(&self, site: &Site, chunk: &Chunk) -> Result<Vec<(PathBuf, Blob)>, Problem> {
        Ok(vec![(self.path.clone(), contents(site, &Args { chunk })?.into())])
    }
}
