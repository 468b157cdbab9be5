//! Groups and their members.

use std::collections::BTreeSet;

use super::user::{account_name, account_tool, membership};
use crate::host::{quote, quote_all};
use crate::state::plan::{Group, Plan, Planned, User, fail};
use crate::state::{Args, Function, Parsed, State};

pub const FUNCTIONS: &[Function] = &[
    Function::new("group.present", "A group exists with this id and these members.", read)
        .takes(&[&[
            ("gid", "The group's number."),
            ("system", "Whether a new group gets a system group's number."),
            ("non_unique", "Whether another group may have the same number."),
            ("members", "All of its members."),
            ("addusers", "Users who must be members."),
            ("delusers", "Users who must not be."),
        ]])
        .lacks("local"),
    Function::new("group.absent", "A group does not exist.", |args| {
        Ok(Box::new(Absent(account_name(args, "name", args.name())?)))
    })
    .lacks("local"),
];

struct Present {
    name: String,
    gid: Option<u32>,
    system: bool,
    non_unique: bool,
    members: Option<Vec<String>>,
    added: BTreeSet<String>,
    removed: BTreeSet<String>,
}

fn read(args: &Args) -> Parsed {
    let names =
        |key| args.list(key)?.into_iter().map(|name| account_name(args, key, name)).collect::<Result<BTreeSet<_>, _>>();
    let (members, added, removed) = (names("members")?, names("addusers")?, names("delusers")?);
    let lists_others = !added.is_empty() || !removed.is_empty();
    if (lists_others && !members.is_empty()) || !added.is_disjoint(&removed) {
        return Err(args.wrong("addusers", "and `delusers` must not overlap, nor be used with `members`"));
    }
    Ok(Box::new(Present {
        name: account_name(args, "name", args.name())?,
        gid: args.number("gid")?,
        system: args.flag("system", false)?,
        non_unique: args.flag("non_unique", false)?,
        members: (args.value("members").is_some() && !lists_others).then_some(args.list("members")?),
        added,
        removed,
    }))
}

impl State for Present {
    fn plan(&self, plan: &mut Plan) -> Planned {
        let (name, word) = (&self.name, quote(&self.name));
        let holder = self.gid.map(|gid| plan.group(&gid.to_string())).transpose();
        let (old, holder) = (plan.group(name)?, holder?.flatten());
        let gid = self.gid.or(old.as_ref().map(|old| old.gid)).unwrap_or_else(|| plan.placeholder_id());
        let had = old.as_ref().map(|old| old.members.clone()).unwrap_or_default();
        let members = self.members.clone().map_or_else(|| &(&had | &self.added) - &self.removed, BTreeSet::from_iter);

        if old.as_ref().is_none_or(|old| old.gid != gid) {
            if let Some(holder) = holder.filter(|_| !self.non_unique) {
                return fail(format!("the group {} has the number {gid}", holder.name));
            }
            let number = self
                .gid
                .map(|gid| format!("-g {gid}{} ", if self.non_unique { " -o" } else { "" }))
                .unwrap_or_default();
            match &old {
                Some(old) => {
                    let summary = format!("change the number of {name} from {} to {gid}", old.gid);
                    account_tool(plan, summary, &format!("groupmod {number}{word}"))?;
                    // groupmod gives the new number to these too.
                    for user in plan.users_with_gid(old.gid)? {
                        plan.foresee_user(Some(&user), Some(&User { gid, ..user.clone() }));
                    }
                }
                None => account_tool(
                    plan,
                    format!("add the group {name}"),
                    &format!("groupadd {number}{}{word}", if self.system { "-r " } else { "" }),
                )?,
            }
        }
        members.difference(&had).try_for_each(|user| plan.existing_user(user).map(drop))?;
        match &self.members {
            Some(listed) if members != had => {
                let listed = listed.join(",");
                let summary =
                    format!("change the members of {name} from {:?} to {listed:?}", Vec::from_iter(had).join(","));
                account_tool(plan, summary, &format!("gpasswd -M {}", quote_all([&listed, name])))?;
            }
            _ => members
                .symmetric_difference(&had)
                .try_for_each(|user| membership(plan, user, name, members.contains(user)))?,
        }
        if plan.has_changed() {
            plan.foresee_group(old.as_ref(), Some(&Group { name: name.clone(), gid, members }));
        }
        Ok(())
    }
}

struct Absent(String);

impl State for Absent {
    fn plan(&self, plan: &mut Plan) -> Planned {
        if let Some(group) = plan.group(&self.0)? {
            account_tool(plan, format!("remove the group {}", self.0), &format!("groupdel {}", quote(&self.0)))?;
            plan.foresee_group(Some(&group), None);
        }
        Ok(())
    }
}
