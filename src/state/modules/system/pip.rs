//! Python packages.

use std::path::PathBuf;

use super::{defer, is_planned_user};
use crate::host::{Command, quote, quote_all, quote_path};
use crate::state::modules::file::content::Content;
use crate::state::plan::{Effect, Plan, Planned, Talked, fail};
use crate::state::{Args, Function, Parameter, Parsed, State};
use crate::template::{version_cmp, wildcard_match};

const PIP: &[Parameter] = &[
    ("pkgs", "Several packages instead of `name`."),
    ("bin_env", "A virtual environment, or the path of `pip` or `python`; by default `python3 -m pip`."),
    ("user", "The user that pip runs as."),
    ("cwd", "The folder that it runs in."),
    ("env_vars", "Its environment variables."),
];
/// Each is passed on as the pip option of the same name.
const SWITCHES: &[Parameter] = &[
    ("upgrade", "Whether to look for a newer version on every run."),
    ("force_reinstall", "Whether to install again on every run."),
    ("ignore_installed", "Whether to install over what is there, on every run."),
    ("no_deps", "Whether to leave out dependencies."),
    ("no_index", "Whether to use only `find_links`."),
    ("no_cache_dir", "Whether to go without pip's cache."),
];
/// Likewise, with a value or a list of values.
const OPTIONS: &[Parameter] = &[
    ("index_url", "The package index."),
    ("extra_index_url", "Further indexes."),
    ("find_links", "Folders or pages with package files."),
    ("trusted_host", "Hosts that need no valid certificate."),
    ("proxy", "The proxy."),
    ("timeout", "Seconds to wait for the network."),
    ("editable", "A project to install in place, instead of `name`."),
];

pub const FUNCTIONS: &[Function] = &[
    Function::new("pip.installed", "Python packages, such as `requests>=2.31`, are installed.", |args| {
        read(args, true)
    })
    .takes(&[
        PIP,
        &[
            ("requirements", "A requirements file to use instead of `name`."),
            ("extra_args", "Further options for pip."),
        ],
        SWITCHES,
        OPTIONS,
    ])
    .lacks(
        "pip_bin use_wheel no_use_wheel log exists_action build target download download_cache source no_install \
             no_download install_options global_options pre_releases cert cache_dir no_binary mirrors repo \
             allow_all_external allow_external allow_unverified process_dependency_links",
    ),
    Function::new("pip.removed", "Python packages are not installed.", |args| read(args, false)).takes(&[PIP]),
];

struct Packages {
    names: Vec<String>,
    requirements: Option<Content>,
    environment: Option<PathBuf>,
    command: Command,
    options: Vec<String>,
    /// Only pip itself can tell whether there is anything to do.
    asks_pip: bool,
    present: bool,
}

fn read(args: &Args, present: bool) -> Parsed {
    let option = |name: &str| format!("--{}", name.replace('_', "-"));
    let mut options = args.list("extra_args")?;
    for (name, _) in SWITCHES {
        options.extend(args.flag(name, false)?.then(|| option(name)));
    }
    for (name, _) in OPTIONS {
        options.extend(args.list(name)?.iter().map(|value| format!("{}={value}", option(name))));
    }
    let requirements =
        args.nonempty("requirements")?.map(|place| Content::at(args, "requirements", &place)).transpose()?;
    let has_no_name = requirements.is_some() || args.value("editable").is_some();
    let names = match args.value("pkgs") {
        Some(_) => args.list("pkgs")?,
        None => Vec::from_iter((!has_no_name).then(|| args.name())),
    };
    let env = args.pairs("env_vars")?.into_iter().map(|(name, value)| match Command::is_variable_name(&name) {
        true => Ok((name, args.scalar("env_vars", value)?)),
        false => Err(args.wrong("env_vars", &format!("holds `{name}`, which is no variable name"))),
    });
    let command = Command {
        env: env.collect::<Result<_, _>>()?,
        user: args.nonempty("user")?.map(|user| args.word("user", user)).transpose()?,
        cwd: args.path("cwd")?.map(|path| path.display().to_string()),
        ..Command::default()
    };
    let is_forced = options
        .iter()
        .any(|option| ["--upgrade", "--force-reinstall", "--ignore-installed"].contains(&option.as_str()));
    let asks_pip = has_no_name || is_forced || names.iter().any(|name| name.contains(['/', ';', '@', '~']));
    Ok(Box::new(Packages {
        names,
        requirements,
        environment: args.path("bin_env")?,
        command,
        options,
        asks_pip,
        present,
    }))
}

/// Whether a listing of `name==version` lines meets a requirement such as `a[b]>=1,<2`.
fn is_met(requirement: &str, listing: &str) -> bool {
    let canonical = |name: &str| name.trim().to_lowercase().replace(['_', '.'], "-");
    let (name, conditions) = requirement.split_at(requirement.find(['<', '>', '=', '!']).unwrap_or(requirement.len()));
    let name = canonical(name.split('[').next().unwrap_or(name));
    let Some((_, version)) =
        listing.lines().filter_map(|line| line.split_once("==")).find(|(known, _)| canonical(known) == name)
    else {
        return false;
    };
    // To Python, 1.0 is 1.0.0, and 1.0rc1 comes before it as 1.0~rc1 does to dpkg.
    let comparable = |version: &str| {
        let (release, rest) =
            version.split_at(version.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(version.len()));
        let is_early = !rest.is_empty() && !rest.starts_with(['p', '+']);
        format!("{}{}{rest}", release.trim_end_matches('.').trim_end_matches(".0"), if is_early { "~" } else { "" })
    };
    conditions.split_terminator(',').map(str::trim).all(|condition| {
        let wanted = condition.trim_start_matches(['<', '>', '=', '!', ' ']);
        let order = version_cmp(&comparable(version), &comparable(wanted));
        let is_equal = order.is_eq() || wildcard_match(wanted, version);
        let operator = &condition[..condition.len() - wanted.len()];
        let admits = |sign, holds: bool| operator.contains(sign) && holds;
        if operator.contains('!') {
            !is_equal
        } else {
            admits('=', is_equal) || admits('<', order.is_lt()) || admits('>', order.is_gt())
        }
    })
}

impl Packages {
    fn pip(&self, plan: &mut Plan, arguments: &str) -> Planned<Command> {
        let program = match &self.environment {
            None => "python3 -m pip".to_owned(),
            Some(folder) if plan.is_directory(folder)? => format!("{} -m pip", quote_path(folder.join("bin/python"))),
            Some(file) if file.file_name().is_some_and(|name| name.to_string_lossy().starts_with("python")) => {
                format!("{} -m pip", quote_path(file))
            }
            Some(file) => quote_path(file),
        };
        Ok(Command {
            text: format!("{program} --disable-pip-version-check --no-input {arguments}"),
            ..self.command.clone()
        })
    }

    fn leave_to_pip(&self, plan: &mut Plan) -> Planned {
        let file = self.requirements.as_ref().map(|file| file.load(plan)).transpose()?;
        let from_file = if file.is_some() { "-r \"$KMODEL_FILE\"" } else { "" };
        let arguments = format!("install {} {from_file} -- {}", quote_all(&self.options), quote_all(&self.names));
        let (summary, script) =
            (format!("install {} with pip", plan.chunk().name), self.pip(plan, &arguments)?.captured());
        match file {
            Some(file) => {
                let give = self.command.user.as_ref().map(|user| format!("chown {} \"$k_tmp\" && ", quote(user)));
                let script = format!("{}(export KMODEL_FILE=\"$k_tmp\"; {script})", give.unwrap_or_default());
                plan.act_with_file(summary, &file, script, Effect::Installs);
            }
            None => plan.act(summary, script, Effect::Installs),
        }
        plan.doubt("only pip can tell whether there is anything to install");
        plan.judge(|output| {
            if output.succeeded() && !output.text().contains("Successfully installed") {
                Talked::Unchanged
            } else {
                output.into()
            }
        });
        Ok(())
    }
}

impl State for Packages {
    fn plan(&self, plan: &mut Plan) -> Planned {
        if self.asks_pip && self.present {
            return self.leave_to_pip(plan);
        }
        if is_planned_user(plan, self.command.user.as_deref())? {
            return defer(plan, format!("run pip for {}", self.names.join(", ")));
        }
        let list = self.pip(plan, "list --format=freeze")?;
        let listing = plan.probe(&format!("export PYTHONDONTWRITEBYTECODE=1\n{}", list.script()))?;
        if !listing.succeeded() {
            return fail(listing.complaint());
        }
        let due: Vec<_> =
            self.names.iter().filter(|name| is_met(name, &listing.text()) != self.present).cloned().collect();
        if !due.is_empty() {
            let (verb, options) =
                if self.present { ("install", quote_all(&self.options)) } else { ("uninstall", "-y".into()) };
            let script = self.pip(plan, &format!("{verb} -q {options} -- {}", quote_all(&due)))?.captured();
            plan.act(format!("{verb} {} with pip", due.join(", ")), script, Effect::Installs);
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn requirements_are_read_as_pip_reads_them() {
        let listing = "Py_YAML==6.0\nnext==2.0rc1\n";
        for met in ["py-yaml", "py.yaml[fast] >= 5, < 10", "py-yaml==6.0.0", "py-yaml==6.*", "py-yaml!=5.*", "next<2"] {
            assert!(super::is_met(met, listing), "{met}");
        }
        for unmet in ["yaml", "py-yaml>6", "py-yaml<6.0", "py-yaml!=6", "py-yaml==6.0.1", "next>=2.0"] {
            assert!(!super::is_met(unmet, listing), "{unmet}");
        }
    }
}
