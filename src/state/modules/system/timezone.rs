//! The time zone.

use std::path::{Component, Path};

use super::{edit_lines, is_debian};
use crate::state::plan::{Permissions, Plan, Planned, WriteOptions, fail};
use crate::state::{Args, Function, Parsed, State};

pub const FUNCTIONS: &[Function] = &[Function::new("timezone.system", "The host's time zone is `name`.", read)
    .takes(&[&[("utc", "Whether to declare that the hardware clock keeps UTC (true). `False` leaves it alone.")]])];

const LINK: &str = "/etc/localtime";

struct Zone {
    name: String,
    utc: bool,
}

fn read(args: &Args) -> Parsed {
    let name = args.word("name", args.name())?;
    if !Path::new(&name).components().all(|part| matches!(part, Component::Normal(_))) {
        return Err(args.wrong("name", "must be like `Europe/Prague`"));
    }
    Ok(Box::new(Zone { name, utc: args.flag("utc", true)? }))
}

impl State for Zone {
    fn plan(&self, plan: &mut Plan) -> Planned {
        let zone = Path::new("/usr/share/zoneinfo").join(&self.name);
        let current = plan.lstat(LINK)?.and_then(|link| link.target);
        if !current.is_some_and(|target| target.ends_with(Path::new("zoneinfo").join(&self.name))) {
            if plan.stat(&zone)?.is_none() || plan.is_directory(&zone)? {
                return fail(format!("the host has no time zone {}; is tzdata installed?", self.name));
            }
            plan.symlink(Path::new(LINK), &zone, &Permissions::default(), None)?;
            if is_debian(plan) {
                plan.write("/etc/timezone", format!("{}\n", self.name), &WriteOptions::default())?;
            }
        }
        if self.utc {
            edit_lines(plan, "/etc/adjtime", &WriteOptions::default(), |lines| {
                lines.iter_mut().filter(|line| *line == "LOCAL").for_each(|line| *line = "UTC".into());
            })?;
        }
        Ok(())
    }
}
