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
const RUNTIME: &[Parameter] = &[("runtime", "Whether this is about the mask that lasts until the next boot.")];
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
    Function::new("service.masked", "A service cannot be started.", |args| read_masking(args, true)).takes(&[RUNTIME]),
    Function::new("service.unmasked", "A service's mask is taken off.", |args| read_masking(args, false)).takes(&[RUNTIME]),
];

const UNIT_FOLDERS: [&str; 4] =
    ["/etc/systemd/system", "/run/systemd/system", "/lib/systemd/system", "/usr/lib/systemd/system"];
const UNIT_TYPES: [&str; 10] =
    ["service", "socket", "timer", "path", "mount", "automount", "swap", "target", "slice", "device"];

/// One of the two places where an administrator can mask a unit.
#[derive(Clone, Copy, PartialEq)]
struct Mask {
    folder: &'static str,
    /// What selects it for `systemctl`.
    option: &'static str,
    /// The argument that lets a service be freed of it.
    permit: &'static str,
}

const MASKS: [Mask; 2] = [
    Mask { folder: UNIT_FOLDERS[0], option: "", permit: "unmask" },
    Mask { folder: UNIT_FOLDERS[1], option: " --runtime", permit: "unmask_runtime" },
];

struct Service {
    name: String,
    /// With its type, such as `.service`.
    unit: String,
    running: Option<bool>,
    enabled: Option<bool>,
    masked: Option<(Mask, bool)>,
    /// The verb that answers a watched change.
    reaction: &'static str,
    may_unmask: Vec<Mask>,
    delay: Option<f64>,
    blocks: bool,
}

fn read(args: &Args, running: Option<bool>, enabled: Option<bool>) -> Parsed {
    let service = service(args)?;
    if running.is_some() && service.is_template() {
        return Err(args.wrong("name", "is a template, and needs an instance after its `@`"));
    }
    Ok(Box::new(Service { running, enabled, ..service }))
}

fn read_masking(args: &Args, masked: bool) -> Parsed {
    let mask = MASKS[usize::from(args.flag("runtime", false)?)];
    Ok(Box::new(Service { masked: Some((mask, masked)), ..service(args)? }))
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
    let mut may_unmask = Vec::new();
    for mask in MASKS {
        may_unmask.extend(args.flag(mask.permit, false)?.then_some(mask));
    }
    Ok(Service {
        unit: if has_type { name.clone() } else { format!("{name}.service") },
        name,
        running: None,
        enabled: None,
        masked: None,
        reaction,
        may_unmask,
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

    fn has(&self, mask: Mask) -> bool {
        self.is(mask.folder, &["masked"])
    }
}

impl Service {
    fn is_template(&self) -> bool {
        self.unit.rsplit_once('.').is_some_and(|(stem, _)| stem.ends_with('@'))
    }

    fn look(&self, plan: &mut Plan) -> Planned<Unit> {
        // `show` refuses a template.
        let show =
            if self.is_template() { ":" } else { "systemctl show -p Id,LoadState,ActiveState,NeedDaemonReload --" };
        // Its own UnitFileState misses init scripts, and links that have changed since the last reload.
        let script = format!(
            r#"name={}; unit=$({show} "$name") || exit
            printf '%s\n' "$unit"; id=$name
            for line in $unit; do case $line in Id=*) id=${{line#Id=}} ;; esac; done
            echo "UnitFileState=$(systemctl is-enabled -- "$id")"
            for folder in {} {}; do [ ! -e "$folder/$name" ] || [ -s "$folder/$name" ] || echo "$folder=masked"; done"#,
            quote(&self.unit),
            MASKS[0].folder,
            MASKS[1].folder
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

    fn set_mask(&self, plan: &mut Plan, Mask { folder, option, .. }: Mask, masked: bool) {
        let (verb, state) = if masked { ("mask", "masked") } else { ("unmask", "disabled") };
        self.systemctl(plan, &format!("{verb}{option}"), false, &format!("{folder}={state}\nUnitFileState={state}"));
    }

    /// Takes off the masks that keep the service from being started or enabled.
    fn free(&self, plan: &mut Plan, unit: &Unit) -> Planned {
        let masks: Vec<_> = MASKS.into_iter().filter(|mask| unit.has(*mask)).collect();
        if let Some(mask) = masks.iter().find(|mask| !self.may_unmask.contains(mask)) {
            return fail(format!("{} is masked; `{}: True` would undo that", self.name, mask.permit));
        } else if masks.is_empty() && unit.is("UnitFileState", &["masked", "masked-runtime"]) {
            return fail(format!("{} is masked by its package, or under another name", self.name));
        }
        masks.into_iter().for_each(|mask| self.set_mask(plan, mask, false));
        Ok(())
    }
}

impl State for Service {
    fn unsupported(&self, login: &Login) -> Option<&'static str> {
        (!login.systemd).then_some("the host does not run systemd, the only service manager that kmodel knows")
    }

    fn plan(&self, plan: &mut Plan) -> Planned {
        let unit = self.look(plan)?;
        if let Some((mask, masked)) = self.masked.filter(|(mask, masked)| unit.has(*mask) != *masked) {
            self.set_mask(plan, mask, masked);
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
        if is_wanted {
            self.free(plan, &unit)?;
        }
        // systemd does not notice a new drop-in folder, so a watched change always reloads it.
        let is_stale = is_unknown
            || unit.is("LoadState", &["masked"])
            || unit.is("NeedDaemonReload", &["yes"])
            || plan.triggered();
        match (self.running, unit.is("ActiveState", &["active", "reloading", "refreshing"])) {
            // It has read its configuration already, and `start` would only wait for it.
            (Some(true), false) if plan.triggered() && unit.is("ActiveState", &["activating"]) => {
                self.systemctl(plan, "restart", true, "ActiveState=active")
            }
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
