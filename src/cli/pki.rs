use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use jiff::Timestamp;

use super::each_node::each_node;
use super::fleet::Reach;
use super::format::TextOrJson;
use super::{Context, Failure, Outcome, Status};
use crate::host::quote;
use crate::model::Model;
use crate::pki::{Authority, Certificate, Stored, pem_blocks, pem_text};
use crate::problem::{Problem, Problems};
use crate::record;
use crate::review::outline::printable;
use crate::secret::Recipients;
use crate::source::Source;
use crate::value::{Text, Value, json};

/// Make, import and renew certificate authorities
#[derive(clap::Subcommand, Debug)]
#[command(
    after_help = "Examples:\n  kmodel pki init\n  kmodel pki import kubernetes --cert ca.crt --key ca.key\n  kmodel pki status -t '*'"
)]
pub enum Command {
    /// Make each declared authority that has no file yet
    Init {
        /// Only these
        names: Vec<String>,
    },
    /// Store an existing authority under a declared name
    Import {
        name: String,
        /// Its certificate in PEM, followed by any above it
        #[arg(long, value_name = "FILE")]
        cert: PathBuf,
        /// Its private key in PEM, without a passphrase
        #[arg(long, value_name = "FILE")]
        key: PathBuf,
    },
    /// List when the authorities end, and the certificates on the hosts of a target
    #[command(mut_arg("shard", |shard| shard.requires("target")))]
    Status {
        #[arg(short, long, value_name = "EXPR", add = super::node_names())]
        target: Option<String>,
        #[arg(short, long, value_name = "FORMAT", default_value = "text")]
        output: TextOrJson,
        #[command(flatten)]
        reach: Reach,
    },
    /// Make the next apply issue an authority's certificates anew
    Renew {
        /// The authorities [default: all]
        names: Vec<String>,
        /// Instead give the authority itself a new lifetime; its key stays, and so its certificates stay valid
        #[arg(long)]
        authority: bool,
    },
}

pub fn run(context: &Context, command: &Command) -> Outcome {
    let workspace = context.workspace()?;
    let (model, ui) = (&workspace.model, &context.ui);
    let save = |authority: &Authority, stored: &Stored, what: &str| {
        stored
            .save(&workspace.location.folder.join(authority.path()))
            .inspect(|()| ui.say(format_args!("{}: {what}", authority.path())))
    };
    let stored = |authority: &Authority| authority.stored(&*model.tree);
    match command {
        Command::Init { names } => {
            for authority in declared(model, names)? {
                if stored(&authority)?.is_none() {
                    let (recipients, key) = (Recipients::of(&model.settings)?, authority.key.generate()?);
                    save(&authority, &Stored::new(&authority.self_signed(&key)?, &key, &recipients)?, "made")?;
                }
            }
        }
        Command::Import { name, cert, key } => {
            let authority = declared(model, std::slice::from_ref(name))?.swap_remove(0);
            if model.tree.kind(&authority.path()).is_some() {
                return Err(Problem::new(format!("{} exists", authority.path()))
                    .help("remove it to replace the authority")
                    .into());
            }
            let new = Stored::new(Source::read(cert)?.text, &read_key(key)?, &Recipients::of(&model.settings)?)?;
            save(&authority, &new, "imported")?;
        }
        Command::Renew { names, authority: itself } => {
            for authority in declared(model, names)? {
                let mut stored = stored(&authority)?.ok_or_else(|| authority.not_made())?;
                if *itself {
                    stored.pem = renewed(&authority, &stored, context)?;
                } else {
                    stored.reissue_before = Some(Timestamp::now());
                }
                save(
                    &authority,
                    &stored,
                    if *itself { "renewed" } else { "the next apply issues its certificates anew" },
                )?;
            }
            // Certificates count whole seconds, and one from the next apply must be later than the mark.
            std::thread::sleep(std::time::Duration::from_secs(1));
        }
        Command::Status { target, output, reach } => return status(context, target.as_deref(), *output, reach),
    }
    Ok(Status::Success)
}

/// The authorities that `names` give by their store or name, or with none all that any node declares.
fn declared(model: &Model, names: &[String]) -> Result<Vec<Authority>, Problems> {
    let of_node = |name: &Text| Ok(Authority::all(name, &model.render(name)?.parameters)?);
    let mut all: BTreeMap<String, Authority> = BTreeMap::new();
    for authority in each_node(model.node_names(), of_node)?.concat() {
        let first = all.entry(authority.store.clone()).or_insert_with(|| authority.clone());
        if (&first.profile, first.key, first.lifetime) != (&authority.profile, authority.key, authority.lifetime) {
            let problem = Problem::new(format!("nodes declare the authority `{}` in different ways", authority.store));
            return Err(problem.at(authority.name.span(), "here").help("give each authority its own `store`").into());
        }
    }
    let pick = |name: &String| match all
        .values()
        .filter(|it| it.store == *name || it.name.as_str() == name)
        .collect::<Vec<_>>()[..]
    {
        _ if all.contains_key(name) => Ok(all[name].clone()),
        [only] => Ok(only.clone()),
        [] => Err(Problem::new(format!("no node declares the authority `{name}`")).suggest(name, all.keys())),
        [first, ..] => Err(Problem::new(format!("several authorities are called `{name}`"))
            .help(format!("name one like `{}`", first.store))),
    };
    match names {
        [] if all.is_empty() => {
            Err(Problem::new("no node declares an authority under `kmodel:pki:authorities` or `salt:minion:ca`").into())
        }
        [] => Ok(all.into_values().collect()),
        _ => Ok(names.iter().map(pick).collect::<Result<_, _>>()?),
    }
}

fn read_key(path: &Path) -> Result<rcgen::KeyPair, Problem> {
    let mut blocks = pem_blocks(Source::read(path)?.text);
    blocks.retain(|block| block.tag().ends_with("PRIVATE KEY"));
    rcgen::KeyPair::from_pem(&pem_text(&blocks)).map_err(|_| {
        Problem::new(format!("{} is not an RSA, ECDSA or Ed25519 key in PEM without a passphrase", path.display()))
    })
}

fn renewed(authority: &Authority, stored: &Stored, context: &Context) -> Result<String, Problem> {
    let pem = authority.self_signed(&stored.open_key(&context.keyring)?)?;
    if Certificate::from_pem(&pem)
        .is_some_and(|new| stored.certificate.is_signed_by(&new) && new.has_key_id_of(&stored.certificate))
    {
        return Ok(pem);
    }
    Err(Problem::new(format!(
        "`{}` was made elsewhere or under another name, so its certificates would not stay valid",
        authority.store
    ))
    .help("renew it where it was made, remove its file and import it again"))
}

/// The node or authority, the file, and its certificate if there is one.
type Entry = (Text, String, Option<Certificate>);

fn status(context: &Context, target: Option<&str>, output: TextOrJson, reach: &Reach) -> Outcome {
    let model = &context.workspace()?.model;
    let (mut entries, mut status) = (Vec::<Entry>::new(), Status::Success);
    for authority in declared(model, &[])? {
        entries.push((
            "authority".into(),
            authority.path(),
            authority.stored(&*model.tree)?.map(|stored| stored.certificate),
        ));
    }
    if let Some(target) = target {
        status = on_hosts(context, target, reach, &mut entries)?;
    }
    entries.sort_by_key(|(.., certificate)| certificate.as_ref().map(|certificate| certificate.ends));
    let days_left =
        |certificate: &Certificate| certificate.ends.duration_since(Timestamp::now()).as_hours().div_euclid(24);
    let width = entries.iter().map(|(owner, ..)| owner.len()).max().unwrap_or(0);
    let line = |(owner, file, certificate): &Entry| {
        let end = certificate.as_ref().map(|it| format!("{} {:>5} days", it.ends.strftime("%F"), days_left(it)));
        printable(&format!("{:21}  {owner:width$}  {file}", end.as_deref().unwrap_or("missing"))) + "\n"
    };
    let entry = |(owner, file, certificate): &Entry| {
        let certificate = certificate.as_ref();
        record! {
            "owner" => owner, "file" => file.as_str(), "names" => certificate.map(|it| it.profile.names()),
            "ends" => certificate.map(|it| it.ends.to_string()), "days_left" => certificate.map(days_left),
        }
    };
    context.ui.print(&match output {
        TextOrJson::Text => entries.iter().map(line).collect(),
        TextOrJson::Json => json::pretty(&Value::list(entries.iter().map(entry))),
    })?;
    if target.is_none() {
        context.ui.say("`--target '*'` adds the certificates on the hosts");
    }
    Ok(status)
}

fn on_hosts(context: &Context, target: &str, reach: &Reach, entries: &mut Vec<Entry>) -> Result<Status, Failure> {
    let workspace = context.workspace()?;
    let offline = workspace.offline(None)?;
    let visits = reach.visit(context, target, |node, host| {
        let program = match offline.compile_with(node, &[], host.facts.grains.clone()) {
            Ok(compiled) => compiled.program,
            Err(problems) => return Ok(Err(problems)),
        };
        let mut found = Vec::new();
        for unit in program.units.iter().filter(|unit| unit.function.name == "x509.certificate_managed") {
            let output = host.link.shell().run(&format!("exec cat -- {}", quote(&unit.chunk.name)))?;
            found.push((node.name.clone(), unit.chunk.name.clone(), Certificate::from_pem(&output.text())));
        }
        Ok(Ok(found))
    })?;
    let status = visits.status(Result::is_ok);
    for (node, result) in visits.results {
        match result {
            Ok(Ok(found)) => entries.extend(found),
            Ok(Err(problems)) => context.ui.report(problems.iter()),
            Err(error) => context.ui.say(format_args!("{node}: {error}")),
        }
    }
    Ok(status)
}
