//! Services, on systemd.

use crate::host::facts::Login;
use crate::host::{capture, quote};
use crate::problem::Problem;
use crate::state::plan::{Effect, Plan, Planned, fail};
use crate::state::{Args, Function, Parameter, Parsed, State};

const ENABLE: &[Parameter] = &[
    ("enable", "Whether the service starts at boot."),
    ("init_delay", "Seconds to wait after starting or stopping it."),
    ("no_block", "Whether to go on without waiting for systemd."),
    ("sig", "Accepted; as in Salt, systemd knows the process."),
];
const UNMASK: &[Parameter] = &[
    ("unmask", "Whether to unmask it if it is masked."),
    ("unmask_runtime", "Whether to undo a mask that lasts until the next boot."),
];
const WATCH: &[Parameter] = &[
    ("reload", "Whether to answer a watched change with a reload instead of a restart."),
    ("force", "With `reload`, whether to restart a service that cannot reload."),
    ("full_restart", "Accepted; a restart is always a full one."),
];

pub const FUNCTIONS: &[Function] = &[
    Function::new(
        "service.running",
        "A service runs. A watched change restarts it, after `systemctl daemon-reload`, unless it has just been started.",
        |args| read(args, Some(true), args.maybe_flag("enable")?),
    )
    .takes(&[ENABLE, WATCH, UNMASK])
    .lenient()
    .reacts(),
    Function::new("service.dead", "A service is stopped, or does not exist.", |args| read(args, Some(false), args.maybe_flag("enable")?))
        .takes(&[ENABLE])
        .lenient()
        .reacts(),
    Function::new("service.enabled", "A service starts at boot.", |args| read(args, None, Some(true))).takes(&[UNMASK]).lenient(),
    Function::new("service.disabled", "A service does not start at boot.", |args| read(args, None, Some(false))).lenient(),
    Function::new("service.masked", "A service cannot be started.", |args| read_masking(args, true)).lacks("runtime"),
    Function::new("service.unmasked", "A service is not masked.", |args| read_masking(args, false)).lacks("runtime"),
];

const UNIT_FOLDERS: [&str; 4] =
    ["/etc/systemd/system", "/run/systemd/system", "/lib/systemd/system", "/usr/lib/systemd/system"];
const UNIT_TYPES: [&str; 10] =
    ["service", "socket", "timer", "path", "mount", "automount", "swap", "target", "slice", "device"];

struct Service {
    name: String,
    /// With its type, such as `.service`.
    unit: String,
    running: Option<bool>,
    enabled: Option<bool>,
    masked: Option<bool>,
    /// The verb that answers a watched change.
    reaction: &'static str,
    unmask: Option<&'static str>,
    delay: Option<f64>,
    blocks: bool,
}

fn read(args: &Args, running: Option<bool>, enabled: Option<bool>) -> Parsed {
    Ok(Box::new(Service { running, enabled, ..service(args)? }))
}

fn read_masking(args: &Args, masked: bool) -> Parsed {
    Ok(Box::new(Service { masked: Some(masked), ..service(args)? }))
}

fn service(args: &Args) -> Result<Service, Problem> {
    let name = args.word("name", args.name())?;
    if name.contains(['*', '?', '[', '/']) {
        return Err(args.wrong("name", "must name one unit"));
    }
    let has_type = name.rsplit_once('.').is_some_and(|(_, ending)| UNIT_TYPES.contains(&ending));
    let reaction = match (args.flag("reload", false)?, args.flag("force", false)?) {
        (true, true) => "reload-or-restart",
        (true, false) => "reload",
        (false, _) => "restart",
    };
    Ok(Service {
        unit: if has_type { name.clone() } else { format!("{name}.service") },
        name,
        running: None,
        enabled: None,
        masked: None,
        reaction,
        unmask: args
            .flag("unmask", false)?
            .then_some("unmask")
            .or(args.flag("unmask_runtime", false)?.then_some("unmask --runtime")),
        delay: args.number::<f64>("init_delay")?.filter(|seconds| *seconds > 0.0),
        blocks: !args.flag("no_block", false)?,
    })
}

/// What systemd says of a unit, as `NAME=value` lines. The first of a name counts.
struct Unit(String);

impl Unit {
    fn is(&self, name: &str, values: &[&str]) -> bool {
        self.0
            .lines()
            .find_map(|line| line.strip_prefix(name)?.strip_prefix('='))
            .is_some_and(|value| values.contains(&value))
    }
}

impl Service {
    fn look(&self, plan: &mut Plan) -> Planned<Unit> {
        let word = quote(&self.unit);
        // Only `is-enabled` knows about a service that comes from an init script.
        let script = format!(
            "unit=$(systemctl show -p LoadState,ActiveState,UnitFileState,NeedDaemonReload -- {word}) || exit\n\
             case $unit in *State=generated*) echo \"UnitFileState=$(systemctl is-enabled -- {word})\" ;; esac\n\
             echo \"$unit\""
        );
        let answer = plan.probe(&script)?;
        if !answer.succeeded() {
            return fail(answer.complaint());
        }
        Ok(Unit(format!("{}{}", plan.recall(&self.unit).unwrap_or_default(), answer.text())))
    }

    /// Whether a file for the unit is there, or is planned, though systemd has not seen it.
    fn has_unit_file(&self, plan: &mut Plan) -> Planned<bool> {
        let template = self
            .unit
            .split_once('@')
            .and_then(|(prefix, rest)| Some(format!("{prefix}@.{}", rest.rsplit_once('.')?.1)));
        let names: Vec<_> = [&self.unit].into_iter().chain(&template).collect();
        let paths = UNIT_FOLDERS.iter().flat_map(|folder| names.iter().map(move |name| format!("{folder}/{name}")));
        let found: Vec<_> = paths.chain([format!("/etc/init.d/{}", self.name)]).map(|path| plan.stat(path)).collect();
        Ok(found.into_iter().collect::<Planned<Vec<_>>>()?.iter().any(Option::is_some))
    }

    /// Plans `systemctl VERB`, and notes what systemd will say after it.
    fn systemctl(&self, plan: &mut Plan, verb: &str, reloads: bool, foreseen: &str) {
        let word = quote(&self.unit);
        let mut script = format!(
            "{}systemctl -q {verb} {}-- {word}",
            if reloads { "systemctl daemon-reload && " } else { "" },
            if self.blocks { "" } else { "--no-block " }
        );
        if foreseen.starts_with("ActiveState") {
            script.extend(self.delay.map(|seconds| format!(" && sleep {seconds}")));
        }
        if foreseen == "ActiveState=active" && self.blocks {
            script += &format!(
                " && systemctl -q is-active -- {word} || {{ systemctl status --no-pager -n 10 -- {word}; exit 1; }}"
            );
        }
        plan.act(format!("{verb} {}", self.name), capture(&script), Effect::Incidental);
        plan.remember(
            &self.unit,
            format!(
                "{foreseen}\nLoadState=loaded\nNeedDaemonReload=no\n{}",
                plan.recall(&self.unit).unwrap_or_default()
            ),
        );
    }
}

impl State for Service {
    fn unsupported(&self, login: &Login) -> Option<&'static str> {
        (!login.systemd).then_some("the host does not run systemd, the only service manager that kmodel knows")
    }

    fn plan(&self, plan: &mut Plan) -> Planned {
        let unit = self.look(plan)?;
        match (self.masked, unit.is("LoadState", &["masked"])) {
            (Some(true), false) => self.systemctl(plan, "mask", false, "LoadState=masked\nUnitFileState=masked"),
            (Some(false), true) => self.systemctl(plan, "unmask", false, ""),
            _ => {}
        }
        let is_wanted = self.running == Some(true) || self.enabled == Some(true);
        let is_unknown = unit.is("LoadState", &["not-found"]);
        if is_unknown && self.masked.is_none() && !self.has_unit_file(plan)? {
            if plan.may_yet_appear() {
                plan.doubt(format!(
                    "there is no service {} yet; an earlier package may bring it, and start it",
                    self.name
                ));
            } else if is_wanted {
                return fail(format!("there is no service {}", self.name));
            }
        }
        if is_wanted && unit.is("LoadState", &["masked"]) {
            let Some(unmask) = self.unmask else {
                return fail(format!("{} is masked; `unmask: True` would undo that", self.name));
            };
            self.systemctl(plan, unmask, false, "");
        }
        // systemd does not notice a new drop-in folder, so a watched change always reloads it.
        let is_stale = is_unknown || unit.is("NeedDaemonReload", &["yes"]) || plan.triggered();
        match (self.running, unit.is("ActiveState", &["active", "reloading"])) {
            (Some(true), false) => self.systemctl(plan, "start", is_stale, "ActiveState=active"),
            (Some(true), true) if plan.triggered() => self.systemctl(plan, self.reaction, true, "ActiveState=active"),
            (Some(false), _) if !unit.is("ActiveState", &["inactive", "failed"]) => {
                self.systemctl(plan, "stop", false, "ActiveState=inactive")
            }
            _ => {}
        }
        let has_no_switch = unit.is("UnitFileState", &["static", "indirect", "generated", "transient", "alias"]);
        match (self.enabled, unit.is("UnitFileState", &["enabled"])) {
            (Some(true), false) if !has_no_switch => self.systemctl(plan, "enable", false, "UnitFileState=enabled"),
            (Some(false), true) => self.systemctl(plan, "disable", false, "UnitFileState=disabled"),
            _ => {}
        }
        Ok(())
    }
}
