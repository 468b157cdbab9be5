//! Users and groups as they will be when a state's turn comes.

use std::collections::BTreeSet;

use super::{Halt, Plan, Planned, fail};
use crate::host::quote;

/// Ids from here up stand for those that the host has yet to choose.
const FIRST_PLACEHOLDER: u32 = 0xF000_0000;
const ACCOUNT_FILES: [&str; 6] =
    ["/etc/passwd", "/etc/shadow", "/etc/group", "/etc/gshadow", "/etc/subuid", "/etc/subgid"];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct User {
    pub name: String,
    pub uid: u32,
    pub gid: u32,
    pub gecos: String,
    pub home: String,
    pub shell: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Group {
    pub name: String,
    pub gid: u32,
    pub members: BTreeSet<String>,
}

impl User {
    fn parse(line: &str) -> Option<Self> {
        let [name, _, uid, gid, gecos, home, shell] = line.split(':').collect::<Vec<_>>()[..] else { return None };
        let (uid, gid) = (uid.parse().ok()?, gid.parse().ok()?);
        Some(Self { name: name.into(), uid, gid, gecos: gecos.into(), home: home.into(), shell: shell.into() })
    }
}

impl Group {
    fn parse(line: &str) -> Option<Self> {
        let [name, _, gid, members] = line.split(':').collect::<Vec<_>>()[..] else { return None };
        Some(Self {
            name: name.into(),
            gid: gid.parse().ok()?,
            members: members.split_terminator(',').map(str::to_owned).collect(),
        })
    }
}

impl Plan<'_, '_> {
    /// The user with this name or number.
    pub fn user(&mut self, key: &str) -> Planned<Option<User>> {
        self.rely_on(|survey| _ = survey.users.insert(key.to_owned()));
        let host = || self.world.answers.users.get(key).map(|line| line.as_deref().and_then(User::parse));
        let known = self.world.shadow.user(key).cloned().or_else(host);
        known.ok_or_else(|| {
            self.world.missing.users.insert(key.to_owned());
            Halt::Wait
        })
    }

    /// The group with this name or number.
    pub fn group(&mut self, key: &str) -> Planned<Option<Group>> {
        self.rely_on(|survey| _ = survey.groups.insert(key.to_owned()));
        let host = || self.world.answers.groups.get(key).map(|line| line.as_deref().and_then(Group::parse));
        let known = self.world.shadow.group(key).cloned().or_else(host);
        known.ok_or_else(|| {
            self.world.missing.groups.insert(key.to_owned());
            Halt::Wait
        })
    }

    /// The host's own groups, without those of a directory service.
    pub fn local_groups(&mut self) -> Planned<Vec<Group>> {
        let listed = self.stable_probe("exec cat /etc/group")?.text();
        let shadow = &self.world.shadow;
        let mut groups: Vec<_> =
            listed.lines().filter_map(Group::parse).filter(|group| shadow.group(&group.name).is_none()).collect();
        groups.extend(
            shadow.group_keys().filter_map(|key| shadow.group(key)?.clone().filter(|group| group.name == *key)),
        );
        groups.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(groups)
    }

    /// The host's own users whose primary group this is.
    pub fn users_with_gid(&mut self, gid: u32) -> Planned<Vec<User>> {
        let listed = self.stable_probe("exec cat /etc/passwd")?.text();
        let planned = |user: User| self.world.shadow.user(&user.name).cloned().unwrap_or(Some(user));
        Ok(listed.lines().filter_map(User::parse).filter_map(planned).filter(|user| user.gid == gid).collect())
    }

    /// The id for a user's name or number. In a dry run, a package may be about to add the user.
    pub fn uid(&mut self, key: &str) -> Planned<u32> {
        match key.parse() {
            Ok(number) => Ok(number),
            Err(_) => Ok(self.existing_user(key)?.uid),
        }
    }

    pub fn existing_user(&mut self, name: &str) -> Planned<User> {
        if let Some(user) = self.user(name)? {
            return Ok(user);
        }
        self.expect_account("user", name)?;
        let (uid, home) = (self.placeholder_id(), format!("/home/{name}"));
        let user = User { name: name.into(), uid, gid: uid, gecos: String::new(), home, shell: String::new() };
        self.world.shadow.set_user(uid.to_string(), Some(user.clone()));
        Ok(user)
    }

    /// The id for a group's name or number.
    pub fn gid(&mut self, key: &str) -> Planned<u32> {
        if let Ok(number) = key.parse() {
            return Ok(number);
        }
        if let Some(group) = self.group(key)? {
            return Ok(group.gid);
        }
        self.expect_account("group", key)?;
        let gid = self.placeholder_id();
        self.world.shadow.set_group(gid.to_string(), Some(Group { name: key.into(), gid, members: BTreeSet::new() }));
        Ok(gid)
    }

    fn expect_account(&mut self, kind: &str, name: &str) -> Planned {
        if !self.may_yet_appear() {
            return fail(format!("the {kind} {name} does not exist"));
        }
        self.doubt(format!("the {kind} {name} does not exist yet; an earlier package or command may add it"));
        Ok(())
    }

    /// An id for an account whose real one the host will choose.
    pub fn placeholder_id(&self) -> u32 {
        FIRST_PLACEHOLDER + self.world.shadow.now() as u32
    }

    /// A user's name for a message, or the number if it has none.
    pub fn user_name(&mut self, uid: u32) -> Planned<String> {
        Ok(self.user(&uid.to_string())?.map_or(uid.to_string(), |user| user.name))
    }

    pub fn group_name(&mut self, gid: u32) -> Planned<String> {
        Ok(self.group(&gid.to_string())?.map_or(gid.to_string(), |group| group.name))
    }

    /// A shell word for a group: its number, or its name if it has yet to get one.
    pub fn group_word(&mut self, gid: u32) -> Planned<String> {
        Ok(if gid < FIRST_PLACEHOLDER { gid.to_string() } else { quote(self.group_name(gid)?) })
    }

    /// A shell word for `chown`.
    pub fn owner_word(&mut self, uid: u32, gid: u32) -> Planned<String> {
        let user = if uid < FIRST_PLACEHOLDER { uid.to_string() } else { quote(self.user_name(uid)?) };
        Ok(format!("{user}:{}", self.group_word(gid)?))
    }

    /// Says that a planned action turns the user `old` into `new`.
    pub fn foresee_user(&mut self, old: Option<&User>, new: Option<&User>) {
        for (user, becomes) in [(old, None), (new, new)] {
            for key in user.iter().flat_map(|user| [user.name.clone(), user.uid.to_string()]) {
                self.world.shadow.set_user(key, becomes.cloned());
            }
        }
        ACCOUNT_FILES.iter().for_each(|file| self.unsettle(file));
    }

    /// Says that a planned action turns the group `old` into `new`.
    pub fn foresee_group(&mut self, old: Option<&Group>, new: Option<&Group>) {
        for (group, becomes) in [(old, None), (new, new)] {
            for key in group.iter().flat_map(|group| [group.name.clone(), group.gid.to_string()]) {
                self.world.shadow.set_group(key, becomes.cloned());
            }
        }
        ACCOUNT_FILES.iter().for_each(|file| self.unsettle(file));
    }
}
