//! User accounts, through the shadow tools.

mod password;

use std::collections::BTreeSet;
use std::path::Path;

use self::password::Password;
use crate::host::{quote, quote_all};
use crate::problem::Problem;
use crate::state::plan::{Effect, Group, Permissions, Plan, Planned, User, fail};
use crate::state::{Args, Function, Parsed, State};

pub const FUNCTIONS: &[Function] = &[
    Function::new("user.present", "A user exists with these settings.", read)
        .takes(&[
            &[
                ("uid", "The user's number."),
                ("gid", "The primary group, by name or number."),
                ("usergroup", "Whether the primary group is one with the user's name."),
                ("gid_from_name", "The older name of `usergroup`."),
                ("allow_uid_change", "Whether an existing user's number may change."),
                ("allow_gid_change", "Whether an existing user's primary group may change."),
                ("unique", "Whether the number must be no other user's (true)."),
                ("system", "Whether a new user gets a system account's number."),
                ("groups", "The other groups that the user is in."),
                ("optional_groups", "More groups, for those of them that exist."),
                ("remove_groups", "Whether the user leaves groups that are not listed, if any are (true)."),
                ("home", "The home directory."),
                ("createhome", "Whether to create it (true)."),
                ("persist_home", "Whether a change of `home` moves what the old one holds."),
                ("shell", "The login shell."),
                ("nologinit", "Whether to keep a new user out of lastlog and faillog."),
                ("fullname", "The first part of the comment field."),
                ("roomnumber", "Its second part."),
                ("workphone", "Its third part."),
                ("homephone", "Its fourth part."),
                ("other", "Its last part."),
            ],
            password::PARAMETERS,
        ])
        .lacks("loginclass local"),
    Function::new("user.absent", "A user does not exist.", |args| {
        let name = account_name(args, "name", args.name())?;
        Ok(Box::new(Absent { name, purge: args.flag("purge", false)?, force: args.flag("force", false)? }))
    })
    .takes(&[&[
        ("purge", "Whether to remove the home directory too."),
        ("force", "Whether to remove a user who is logged in."),
    ]])
    .lacks("local"),
];

pub(super) fn account_name(args: &Args, key: &str, name: String) -> Result<String, Problem> {
    if name.contains([':', ',']) { Err(args.wrong(key, "must not hold `:` or `,`")) } else { args.word(key, name) }
}

/// Plans a call of one of the shadow tools.
pub(super) fn account_tool(plan: &mut Plan, summary: String, script: &str) -> Planned {
    if !plan.login().has("useradd") && plan.probe("command -v useradd")?.status != 0 {
        return fail("the host has no useradd; install the shadow tools");
    }
    plan.act(summary, script, Effect::Contained);
    Ok(())
}

/// Plans that a user joins a group, or leaves it.
pub(super) fn membership(plan: &mut Plan, user: &str, group: &str, joins: bool) -> Planned {
    let (option, verb, to) = if joins { ("-a", "add", "to") } else { ("-d", "remove", "from") };
    let script = format!("gpasswd {option} {} >/dev/null", quote_all([user, group]));
    account_tool(plan, format!("{verb} {user} {to} the group {group}"), &script)
}

struct Present {
    name: String,
    uid: Option<u32>,
    gid: Option<String>,
    usergroup: Option<bool>,
    may_change: (bool, bool),
    groups: Option<Vec<String>>,
    optional_groups: Vec<String>,
    remove_groups: bool,
    home: Option<String>,
    create_home: bool,
    move_home: bool,
    shell: Option<String>,
    gecos: Vec<Option<String>>,
    unique: bool,
    /// More options for useradd.
    creation: Vec<&'static str>,
    password: Password,
}

fn read(args: &Args) -> Parsed {
    let field = |key| match args.text(key)? {
        Some(text) if text.contains([':', '\n']) || (text.contains(',') && key != "other") => {
            Err(args.wrong(key, "must not hold `:`, `,` or a line break"))
        }
        text => Ok(text),
    };
    let names =
        |key| args.list(key)?.into_iter().map(|name| account_name(args, key, name)).collect::<Result<Vec<_>, _>>();
    let creation = [args.flag("system", false)?.then_some("-r"), args.flag("nologinit", false)?.then_some("-l")];
    Ok(Box::new(Present {
        name: account_name(args, "name", args.name())?,
        uid: args.number("uid")?,
        gid: args.nonempty("gid")?.map(|gid| account_name(args, "gid", gid)).transpose()?,
        usergroup: args.maybe_flag("usergroup")?.or(args.flag("gid_from_name", false)?.then_some(true)),
        may_change: (args.flag("allow_uid_change", false)?, args.flag("allow_gid_change", false)?),
        groups: args.value("groups").map(|_| names("groups")).transpose()?,
        optional_groups: names("optional_groups")?,
        remove_groups: args.flag("remove_groups", true)?,
        home: args.path("home")?.map(|path| path.display().to_string()),
        create_home: args.flag("createhome", true)?,
        move_home: args.flag("persist_home", false)?,
        shell: field("shell")?.filter(|shell| !shell.is_empty()),
        gecos: ["fullname", "roomnumber", "workphone", "homephone", "other"]
            .into_iter()
            .map(field)
            .collect::<Result<_, _>>()?,
        unique: args.flag("unique", true)?,
        creation: creation.into_iter().flatten().collect(),
        password: Password::read(args)?,
    }))
}

/// What useradd takes from its own configuration.
struct Defaults(String);

impl Defaults {
    fn read(plan: &mut Plan) -> Planned<Self> {
        let texts = ["/etc/login.defs", "/etc/default/useradd"].map(|path| plan.read(path));
        let texts = texts.into_iter().collect::<Planned<Vec<_>>>()?;
        Ok(Self(texts.iter().flatten().map(|bytes| String::from_utf8_lossy(bytes) + "\n").collect()))
    }

    fn get(&self, name: &str) -> Option<&str> {
        let settings = self.0.lines().filter_map(|line| line.split_once(['=', ' ', '\t']));
        settings.filter(|(key, _)| *key == name).map(|(_, value)| value.trim().trim_matches('"')).next_back()
    }

    fn home_mode(&self) -> u32 {
        let octal = |name| u32::from_str_radix(self.get(name)?, 8).ok();
        octal("HOME_MODE").unwrap_or(0o777 & !octal("UMASK").unwrap_or(0o022))
    }
}

impl Present {
    fn gecos(&self, old: &str) -> String {
        let parts = old.splitn(5, ',').chain(std::iter::repeat(""));
        let pairs: Vec<_> =
            self.gecos.iter().zip(parts).map(|(new, old)| (old, new.as_deref().unwrap_or(old))).collect();
        if pairs.iter().all(|(old, new)| old == new) {
            return old.to_owned();
        }
        pairs.iter().map(|(_, new)| *new).collect::<Vec<_>>().join(",").trim_end_matches(',').to_owned()
    }

    /// The primary group that the state asks for, if it exists.
    fn primary_group(&self, plan: &mut Plan, is_new: bool) -> Planned<Option<u32>> {
        match &self.gid {
            Some(gid) if gid.parse::<u32>().is_ok() && plan.group(gid)?.is_none() && is_new => {
                fail(format!("the group {gid} does not exist"))
            }
            Some(gid) => plan.gid(gid).map(Some),
            None if self.usergroup.unwrap_or(is_new) => Ok(plan.group(&self.name)?.map(|group| group.gid)),
            None => Ok(None),
        }
    }

    fn create(&self, plan: &mut Plan) -> Planned<User> {
        let holder = self.uid.filter(|_| self.unique).map(|uid| plan.user(&uid.to_string())).transpose();
        let (defaults, group) = (Defaults::read(plan), self.primary_group(plan, true));
        let (holder, defaults, group) = (holder?.flatten(), defaults?, group?);
        if let Some(holder) = holder {
            return fail(format!("the user {} has the number {}", holder.name, holder.uid));
        }
        let has_own_group = group.is_none() && self.usergroup.unwrap_or(defaults.get("USERGROUPS_ENAB") == Some("yes"));
        let user = User {
            name: self.name.clone(),
            uid: self.uid.unwrap_or_else(|| plan.placeholder_id()),
            gid: match group {
                Some(gid) => gid,
                None if has_own_group => plan.placeholder_id(),
                None => plan.gid(defaults.get("GROUP").unwrap_or("100"))?,
            },
            gecos: self.gecos(""),
            home: self.home.clone().unwrap_or(format!("{}/{}", defaults.get("HOME").unwrap_or("/home"), self.name)),
            shell: self.shell.as_deref().or(defaults.get("SHELL")).unwrap_or_default().to_owned(),
        };
        let mut script =
            format!("useradd -d {} -c {} {}", quote(&user.home), quote(&user.gecos), self.creation.join(" "));
        script += &if has_own_group { " -U".to_owned() } else { format!(" -g {}", plan.group_word(user.gid)?) };
        script.extend(self.uid.map(|uid| format!(" -u {uid}{}", if self.unique { "" } else { " -o" })));
        script.extend(self.shell.as_ref().map(|shell| format!(" -s {}", quote(shell))));
        let home = Path::new(&user.home);
        let makes_home = self.create_home && plan.lstat(home)?.is_none();
        if let Some(parent) = home.parent().filter(|_| makes_home) {
            plan.make_directory(parent, &Permissions::default(), Some(&Permissions::default()))?;
        }
        account_tool(
            plan,
            format!("add the user {}", self.name),
            &format!("{script} {} {}", if makes_home { "-m" } else { "-M" }, quote(&self.name)),
        )?;
        if makes_home {
            plan.foresee_copy(
                Path::new(defaults.get("SKEL").unwrap_or("/etc/skel")),
                home,
                (user.uid, user.gid),
                defaults.home_mode(),
            )?;
        }
        if has_own_group {
            plan.foresee_group(None, Some(&Group { name: self.name.clone(), gid: user.gid, members: BTreeSet::new() }));
        }
        plan.foresee_user(None, Some(&user));
        Ok(user)
    }

    fn modify(&self, plan: &mut Plan, old: &User) -> Planned<User> {
        let new = User {
            name: old.name.clone(),
            uid: self.uid.unwrap_or(old.uid),
            gid: self.primary_group(plan, false)?.unwrap_or(old.gid),
            gecos: self.gecos(&old.gecos),
            home: self.home.clone().filter(|home| Path::new(home) != Path::new(&old.home)).unwrap_or(old.home.clone()),
            shell: self.shell.clone().unwrap_or(old.shell.clone()),
        };
        for (what, changes, allowed) in
            [("uid", new.uid != old.uid, self.may_change.0), ("gid", new.gid != old.gid, self.may_change.1)]
        {
            if changes && !allowed {
                return fail(format!(
                    "the {what} of {} would change, which needs `allow_{what}_change: True`",
                    old.name
                ));
            }
        }
        let (old_group, new_group) = if new.gid == old.gid {
            Default::default()
        } else {
            (plan.group_name(old.gid)?, plan.group_name(new.gid)?)
        };
        let changes = [
            ("uid", if self.unique { "-u" } else { "-o -u" }, &old.uid.to_string(), &new.uid.to_string()),
            ("group", "-g", &old_group, &new_group),
            ("comment", "-c", &old.gecos, &new.gecos),
            ("home", if self.move_home { "-m -d" } else { "-d" }, &old.home, &new.home),
            ("shell", "-s", &old.shell, &new.shell),
        ];
        for (what, option, from, to) in changes.into_iter().filter(|(.., from, to)| from != to) {
            let summary = format!("change the {what} of {} from {from:?} to {to:?}", old.name);
            account_tool(plan, summary, &format!("usermod {option} {}", quote_all([to, &old.name])))?;
        }
        let moves_home = self.move_home && new.home != old.home;
        if new != *old {
            plan.foresee_user(Some(old), Some(&new));
        }
        // usermod hands the home directory to the new ids.
        if moves_home || (new.uid, new.gid) != (old.uid, old.gid) {
            [&old.home, &new.home].into_iter().for_each(|home| plan.unsettle(home));
        }
        if self.create_home && !moves_home && plan.lstat(&new.home)?.is_none() {
            let owner = Permissions { user: Some(new.name.clone()), group: Some(new.gid.to_string()), mode: None };
            plan.make_directory(&new.home, &owner, Some(&Permissions::default()))?;
        }
        Ok(new)
    }

    fn join_groups(&self, plan: &mut Plan, user: &User, is_new: bool) -> Planned {
        if self.groups.is_none() && self.optional_groups.is_empty() {
            return Ok(());
        }
        let mut wanted = Vec::new();
        for name in self.groups.iter().flatten() {
            let gid = plan.gid(name)?;
            wanted.push(plan.group(name)?.unwrap_or(Group { name: name.clone(), gid, members: BTreeSet::new() }));
        }
        for name in &self.optional_groups {
            wanted.extend(plan.group(name)?);
        }
        let mut others = plan.local_groups()?;
        others.retain(|group| {
            self.remove_groups && group.name != user.name && !wanted.iter().any(|wanted| wanted.gid == group.gid)
        });
        for (old, joins) in wanted.iter().map(|group| (group, true)).chain(others.iter().map(|group| (group, false))) {
            let mut new = old.clone();
            let changes = if joins { new.members.insert(user.name.clone()) } else { new.members.remove(&user.name) };
            if changes && (old.gid != user.gid || is_new) {
                membership(plan, &user.name, &old.name, joins)?;
                plan.foresee_group(Some(old), Some(&new));
            }
        }
        Ok(())
    }
}

impl State for Present {
    fn plan(&self, plan: &mut Plan) -> Planned {
        // Asking for the groups first gathers all questions into one round trip.
        for group in self.groups.iter().flatten().chain(&self.optional_groups).chain(&self.gid).chain([&self.name]) {
            let _ = plan.group(group);
        }
        self.home.iter().for_each(|home| plan.expect(Path::new(home)));
        let old = plan.user(&self.name)?;
        let user = match &old {
            Some(old) => self.modify(plan, old)?,
            None => self.create(plan)?,
        };
        self.join_groups(plan, &user, old.is_none())?;
        self.password.plan(plan, &self.name, old.is_none())
    }
}

struct Absent {
    name: String,
    purge: bool,
    force: bool,
}

impl State for Absent {
    fn plan(&self, plan: &mut Plan) -> Planned {
        let Some(user) = plan.user(&self.name)? else { return Ok(()) };
        let groups = plan.local_groups()?;
        if self.purge && plan.resolve(&user.home)?.parent().is_none() {
            return fail(format!("refusing to purge {}, whose home is the root directory", self.name));
        }
        let options =
            [self.purge.then_some("-r "), self.force.then_some("-f ")].into_iter().flatten().collect::<String>();
        let summary = format!(
            "remove the user {}{}",
            self.name,
            if self.purge { format!(" and {}", user.home) } else { String::new() }
        );
        // Whether userdel also takes the user's own group depends on the host, so a real run looks.
        plan.act(summary, format!("userdel {options}{}", quote(&self.name)), Effect::Incidental);
        plan.foresee_user(Some(&user), None);
        for old in &groups {
            let mut new = old.clone();
            let was_member = new.members.remove(&self.name);
            if old.name == self.name && old.gid == user.gid && new.members.is_empty() {
                plan.foresee_group(Some(old), None);
            } else if was_member {
                plan.foresee_group(Some(old), Some(&new));
            }
        }
        if self.purge {
            plan.unsettle(&user.home);
        }
        Ok(())
    }
}
