//! Git checkouts and settings.

use std::path::PathBuf;

use super::{defer, is_planned_user, owned_by, query};
use crate::host::{Command, Output, quote, quote_all, quote_path};
use crate::problem::Problem;
use crate::state::plan::{Effect, Permissions, Plan, Planned, fail};
use crate::state::{Args, Function, Parameter, Parsed, State};

const USER: &[Parameter] = &[("user", "The user that git runs as.")];
const SCOPE: &[Parameter] =
    &[("repo", "The repository whose setting it is."), ("global", "Whether it is the user's own setting instead.")];

pub const FUNCTIONS: &[Function] = &[
    Function::new(
        "git.latest",
        "A checkout of the repository `name` is at the newest commit of `rev`. Local work is kept unless forced.",
        read,
    )
    .takes(&[
        &[
            ("target", "The checkout's folder."),
            ("rev", "A branch, a tag or a commit (`HEAD`)."),
            ("branch", "The local branch; by default the current one."),
            ("remote", "The remote's name (`origin`)."),
            ("depth", "How many commits a new clone gets."),
            ("submodules", "Whether to update submodules too."),
            ("identity", "Private SSH keys on the host."),
            ("force_reset", "Whether to drop local changes and commits. `remote-changes` does so only for an update."),
            ("force_checkout", "Whether switching to `branch` may drop local changes."),
            ("force_clone", "Whether to replace a folder that is no checkout."),
            ("force_fetch", "Whether tags that have moved are followed."),
        ],
        USER,
    ])
    .lacks("mirror bare update_head fetch_tags sync_tags https_user https_pass password refspec_branch refspec_tag"),
    Function::new("git.config_set", "The git setting `name` has this value.", |args| {
        read_setting(args, Some(args.required("value")?))
    })
    .takes(&[&[("value", "The value.")], SCOPE, USER])
    .lacks("multivar password"),
    Function::new("git.config_unset", "The git setting `name` has no value.", |args| read_setting(args, None))
        .takes(&[&[("all", "Whether a setting with several values loses them all.")], SCOPE, USER])
        .lacks("value_regex password"),
];

/// Runs git as a user, without prompts, and without touching the index while it only looks.
struct Git(Command);

impl Git {
    fn read(args: &Args) -> Result<Self, Problem> {
        let keys = args
            .list("identity")?
            .into_iter()
            .map(|key| Ok(format!(" -i {}", quote_path(args.absolute("identity", &key)?))));
        let keys = keys.collect::<Result<String, Problem>>()?;
        let mut env = vec![("GIT_TERMINAL_PROMPT".into(), "0".into()), ("GIT_OPTIONAL_LOCKS".into(), "0".into())];
        env.extend((!keys.is_empty()).then(|| ("GIT_SSH_COMMAND".into(), format!("ssh -o BatchMode=yes{keys}"))));
        let user = args.nonempty("user")?.map(|user| args.word("user", user)).transpose()?;
        Ok(Self(Command { env, user, ..Command::default() }))
    }

    fn command(&self, text: impl Into<String>) -> Command {
        Command { text: text.into(), ..self.0.clone() }
    }

    fn ask(&self, plan: &mut Plan, text: &str) -> Planned<String> {
        let answer = plan.probe(&self.command(text).script())?;
        if answer.succeeded() { Ok(answer.text()) } else { fail(answer.complaint()) }
    }
}

struct Latest {
    git: Git,
    url: String,
    target: PathBuf,
    rev: String,
    branch: Option<String>,
    remote: String,
    depth: Option<u32>,
    submodules: bool,
    resets_for_update: bool,
    resets_always: bool,
    force_checkout: bool,
    force_clone: bool,
    force_fetch: bool,
}

fn read(args: &Args) -> Parsed {
    let word = |key| args.nonempty(key)?.map(|text| args.word(key, text)).transpose();
    let resets_for_update = args.text("force_reset")?.as_deref() == Some("remote-changes");
    let resets_always = !resets_for_update && args.flag("force_reset", false)?;
    Ok(Box::new(Latest {
        git: Git::read(args)?,
        url: args.name(),
        target: args.absolute("target", &args.required("target")?)?,
        rev: word("rev")?.unwrap_or("HEAD".into()),
        branch: word("branch")?,
        remote: word("remote")?.unwrap_or("origin".into()),
        depth: args.number("depth")?,
        submodules: args.flag("submodules", false)?,
        resets_for_update: resets_for_update || resets_always,
        resets_always,
        force_checkout: args.flag("force_checkout", false)?,
        force_clone: args.flag("force_clone", false)?,
        force_fetch: args.flag("force_fetch", false)?,
    }))
}

impl Latest {
    /// The commit that `rev` stands for, perhaps abbreviated, and whether `rev` is a branch.
    fn commit(&self, plan: &mut Plan) -> Planned<(String, bool)> {
        let rev = &self.rev;
        let is_hex = rev.len() >= 7 && rev.bytes().all(|digit| digit.is_ascii_hexdigit());
        if is_hex && rev.len() >= 40 {
            return Ok((rev.to_lowercase(), false));
        }
        let names =
            [format!("refs/heads/{rev}"), format!("refs/tags/{rev}^{{}}"), format!("refs/tags/{rev}"), rev.clone()];
        let listing = self.git.ask(plan, &format!("git ls-remote -- {} {}", quote(&self.url), quote_all(&names)))?;
        let find = |name: &String| listing.lines().find_map(|line| line.strip_suffix(name)?.strip_suffix('\t'));
        match names.iter().enumerate().find_map(|(index, name)| Some((find(name)?.to_owned(), index == 0))) {
            Some(found) => Ok(found),
            None if is_hex => Ok((rev.to_lowercase(), false)),
            None => fail(format!("the repository has no branch or tag {rev}")),
        }
    }

    /// Whether a submodule is missing or at another commit, as after an update that failed.
    fn submodules_lag(&self, plan: &mut Plan) -> Planned<bool> {
        let status = format!("cd {} && git submodule status --recursive", quote_path(&self.target));
        Ok(self.submodules && self.git.ask(plan, &status)?.lines().any(|line| line.starts_with(['-', '+'])))
    }

    /// The commands that follow once the checkout is at its commit.
    fn finish(&self, is_branch: bool) -> impl Iterator<Item = String> {
        let upstream = quote(format!("{}/{}", self.remote, self.rev));
        let track = format!("{{ ! git symbolic-ref -q HEAD >/dev/null || git branch -q -u {upstream}; }}");
        let update = "git submodule -q update --init --recursive".to_owned();
        is_branch.then_some(track).into_iter().chain(self.submodules.then_some(update))
    }

    fn clone_steps(&self, plan: &mut Plan, commit: &str) -> Planned<Vec<String>> {
        if plan.lstat(&self.target)?.is_some()
            && (!plan.is_directory(&self.target)? || !plan.descendants(&self.target)?.is_empty())
        {
            if !self.force_clone {
                return fail(format!("{} is no checkout; `force_clone: True` would replace it", self.target.display()));
            }
            plan.remove(&self.target)?;
        }
        if !plan.is_directory(&self.target)? {
            let user = self.git.0.user.as_ref().map(|name| plan.existing_user(name)).transpose()?;
            let owner = user.map(|user| owned_by(plan, &user)).transpose()?.unwrap_or_default();
            plan.make_directory(&self.target, &owner, Some(&Permissions::default()))?;
        }
        let mut options = format!("-o {}", quote(&self.remote));
        options.extend(self.depth.map(|depth| format!(" --depth {depth}")));
        if self.depth.is_some() && self.rev != "HEAD" && self.rev != commit {
            options += &format!(" -b {}", quote(&self.rev));
        }
        let mut steps = vec![format!("git clone -q {options} -- {} .", quote(&self.url))];
        steps.extend(self.branch.as_ref().map(|branch| format!("git checkout -q -B {}", quote(branch))));
        steps.push(format!("git reset -q --hard {commit}"));
        Ok(steps)
    }

    fn update_steps(&self, plan: &mut Plan, commit: &str, is_branch: bool) -> Planned<Vec<String>> {
        let (remote, url) = (quote(&self.remote), quote(&self.url));
        let script = format!(
            "cd {} && git rev-parse --git-dir >/dev/null && printf '%s\\n' \"$(git rev-parse -q --verify HEAD)\" \
             \"$(git symbolic-ref -q --short HEAD)\" \"$(git config remote.{remote}.url)\" && git status --porcelain -uno",
            quote_path(&self.target)
        );
        let local = self.git.ask(plan, &script)?;
        let mut lines = local.lines();
        let [head, branch, known_url, changes] = [(); 4].map(|()| lines.next().unwrap_or_default());
        let new_branch = self.branch.as_ref().filter(|wanted| *wanted != branch);
        let (moves, is_dirty) = (!head.starts_with(commit) || new_branch.is_some(), !changes.is_empty());
        if moves && is_dirty && !(self.resets_for_update || self.force_checkout && new_branch.is_some()) {
            return fail(format!("{} has local changes; `force_reset: True` would drop them", self.target.display()));
        }
        let mut steps = Vec::new();
        if known_url != self.url {
            steps
                .push(format!("git remote {} -- {remote} {url}", if known_url.is_empty() { "add" } else { "set-url" }));
        }
        if moves && is_branch && self.depth.is_some() {
            // A shallow clone fetches only the branch that it was made of.
            steps.push(format!("git remote set-branches -- {remote} {}", quote(&self.rev)));
        }
        if moves {
            steps.push(format!("git fetch -q --tags{} {remote}", if self.force_fetch { " --force" } else { "" }));
        }
        if let Some(branch) = new_branch.map(quote) {
            // Unforced, git refuses to overwrite a file that it does not track.
            let force = if self.force_checkout || self.resets_for_update { "f" } else { "" };
            steps.push(format!(
                "if git show-ref -q refs/heads/{branch}; then git checkout -q{force} {branch} --; else git checkout -q{force} -b {branch} {commit}; fi"
            ));
        }
        if moves && !self.resets_for_update {
            steps.push(format!(
                "{{ git merge-base --is-ancestor HEAD {commit} || ! echo 'not a fast-forward; force_reset: True would drop commits'; }}"
            ));
            steps.push(format!("git merge -q --ff-only {commit}"));
        } else if moves || (is_dirty && self.resets_always) {
            steps.push(format!("git reset -q --hard {commit}"));
        }
        Ok(steps)
    }
}

impl State for Latest {
    fn plan(&self, plan: &mut Plan) -> Planned {
        let is_new = plan.stat(self.target.join(".git"))?.is_none();
        if is_planned_user(plan, self.git.0.user.as_deref())? {
            return defer(plan, format!("check out {} in {}", self.rev, self.target.display()));
        }
        let (commit, is_branch) = self.commit(plan)?;
        if !commit.bytes().all(|digit| digit.is_ascii_hexdigit()) {
            return fail("the repository's answer is no commit");
        }
        let mut steps =
            if is_new { self.clone_steps(plan, &commit)? } else { self.update_steps(plan, &commit, is_branch)? };
        if !steps.is_empty() || self.submodules_lag(plan)? {
            steps.extend(self.finish(is_branch));
            let script =
                self.git.command(format!("cd {} && {}", quote_path(&self.target), steps.join(" && "))).captured();
            plan.act(
                format!("check out {} ({commit:.7}) in {}", self.rev, self.target.display()),
                script,
                Effect::Installs,
            );
            plan.unsettle(&self.target);
        }
        Ok(())
    }
}

struct Setting {
    git: Git,
    /// `git config` with its scope.
    tool: String,
    name: String,
    value: Option<String>,
    all: bool,
}

fn read_setting(args: &Args, value: Option<String>) -> Parsed {
    let tool = match args.path("repo")? {
        _ if args.flag("global", false)? => "git config --global".to_owned(),
        Some(folder) => format!("git -C {} config --local", quote_path(folder)),
        None => return Err(args.wrong("repo", "or `global: True` is required")),
    };
    let (git, name) = (Git::read(args)?, args.word("name", args.name())?);
    Ok(Box::new(Setting { git, tool, name, value, all: args.flag("all", false)? }))
}

impl State for Setting {
    fn plan(&self, plan: &mut Plan) -> Planned {
        let (tool, name) = (&self.tool, quote(&self.name));
        let script = self.git.command(format!("{tool} -z --get-all {name} || [ $? = 1 ]")).script();
        let is_new_user = is_planned_user(plan, self.git.0.user.as_deref())?;
        let current = if is_new_user { String::new() } else { query(plan, &script)? };
        let wanted = self.value.as_ref().map(|value| format!("{value}\0")).unwrap_or_default();
        if current != wanted {
            let (verb, change) = match &self.value {
                Some(value) => ("set", format!("--replace-all {name} {}", quote(value))),
                None => ("unset", format!("--unset{} {name}", if self.all { "-all" } else { "" })),
            };
            let command = self.git.command(format!("{tool} {change}")).captured();
            plan.act(format!("{verb} git's {}", self.name), command, Effect::Incidental);
            plan.assume(&script, Output::printing(wanted));
        }
        Ok(())
    }
}
