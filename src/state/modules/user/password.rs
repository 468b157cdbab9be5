//! A user's entry in `/etc/shadow`.

use super::account_tool;
use crate::host::{print_bytes, quote};
use crate::problem::Problem;
use crate::state::plan::{Plan, Planned, fail};
use crate::state::{Args, Parameter};

pub const PARAMETERS: &[Parameter] = &[
    ("password", "The password's hash."),
    ("hash_password", "Whether `password` is plain text, which the host hashes. Checking it needs perl there."),
    ("enforce_password", "Whether to reset a password that has been set to something else (true)."),
    ("empty_password", "Whether the user has no password."),
    ("password_lock", "Whether the password is locked."),
    ("date", "The day of the last change of password, counted from 1970."),
    ("mindays", "The fewest days between changes."),
    ("maxdays", "The most days between changes."),
    ("warndays", "The days of warning before it expires."),
    ("inactdays", "The days after that until the account is locked."),
    ("expire", "The day on which the account expires, counted from 1970."),
];

/// The arguments in the order of their fields, each with its option of `chage`.
const AGES: [(&str, &str); 6] =
    [("date", "-d"), ("mindays", "-m"), ("maxdays", "-M"), ("warndays", "-W"), ("inactdays", "-I"), ("expire", "-E")];

#[derive(Default, PartialEq)]
pub struct Password {
    text: Option<String>,
    is_plain: bool,
    only_if_unset: bool,
    empty: bool,
    locked: Option<bool>,
    ages: Vec<(usize, i64)>,
}

impl Password {
    pub fn read(args: &Args) -> Result<Self, Problem> {
        let empty = args.flag("empty_password", false)?;
        let text = args.nonempty("password")?.filter(|_| !empty);
        let is_plain = args.flag("hash_password", false)? && text.is_some();
        if text.as_ref().is_some_and(|text| text.contains('\n') || (text.contains(':') && !is_plain)) {
            return Err(args.wrong("password", "must not hold `:` or a line break"));
        }
        let mut ages = Vec::new();
        for (index, (key, _)) in AGES.iter().enumerate() {
            ages.extend(args.number(key)?.filter(|days| (*key, *days) != ("expire", 0)).map(|days| (index, days)));
        }
        let only_if_unset = !args.flag("enforce_password", true)? && text.is_some();
        Ok(Self { text, is_plain, only_if_unset, empty, locked: args.maybe_flag("password_lock")?, ages })
    }

    pub fn plan(&self, plan: &mut Plan, user: &str, is_new: bool) -> Planned {
        if *self == Self::default() {
            return Ok(());
        }
        let word = quote(user);
        let shadow = plan.probe("exec cat /etc/shadow")?;
        if !shadow.succeeded() {
            return fail(shadow.complaint());
        }
        let lines = shadow.text();
        let entry = lines.lines().find_map(|line| line.strip_prefix(user)?.strip_prefix(':')).filter(|_| !is_new);
        let fields: Vec<_> = entry.unwrap_or("!").split(':').collect();
        let (mut is_locked, hash) = (fields[0].starts_with('!'), fields[0]);
        let unlocked = if self.locked == Some(true) { hash.strip_prefix('!').unwrap_or(hash) } else { hash };

        if let Some(text) = self.text.as_ref().filter(|_| hash == "!" || !self.only_if_unset)
            && (hash != text || self.is_plain)
            && !self.matches(plan, text, unlocked)?
        {
            let script = format!(
                "{} | chpasswd{}",
                print_bytes(format!("{user}:{text}\n").as_bytes()),
                if self.is_plain { "" } else { " -e" }
            );
            account_tool(plan, format!("set the password of {user}"), &script)?;
            is_locked = text.starts_with('!') && !self.is_plain;
        } else if self.empty && !unlocked.is_empty() {
            account_tool(plan, format!("remove the password of {user}"), &format!("usermod -p '' {word}"))?;
            is_locked = false;
        }
        // Unlocking a lone `!` would leave the account without a password, which usermod refuses.
        if let Some(lock) = self.locked.filter(|lock| *lock != is_locked && (*lock || hash != "!")) {
            let (verb, option) = if lock { ("lock", "-L") } else { ("unlock", "-U") };
            account_tool(plan, format!("{verb} the password of {user}"), &format!("usermod {option} {word}"))?;
        }
        for &(index, days) in &self.ages {
            if entry.is_none() || fields.get(index + 1).and_then(|field| field.parse().ok()).unwrap_or(-1) != days {
                let (key, option) = AGES[index];
                account_tool(plan, format!("set {key} of {user} to {days}"), &format!("chage {option} {days} {word}"))?;
            }
        }
        if plan.has_changed() {
            plan.unsettle("/etc/shadow");
        }
        Ok(())
    }

    fn matches(&self, plan: &mut Plan, text: &str, hash: &str) -> Planned<bool> {
        if !self.is_plain || !hash.starts_with('$') {
            return Ok(!self.is_plain && text == hash);
        }
        // Only the host's own crypt(3) knows every scheme that the host may have used.
        let input = print_bytes(format!("{text}\n{hash}\n").as_bytes());
        let answer = plan.probe(&format!(
            "{input} | perl -e 'chomp(($text, $hash) = <STDIN>); exit(crypt($text, $hash) ne $hash)'"
        ))?;
        if answer.status > 1 {
            fail(format!("`hash_password` needs perl on the host: {}", answer.complaint()))
        } else {
            Ok(answer.succeeded())
        }
    }
}
