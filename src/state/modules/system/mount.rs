//! Mounted file systems and swap space.

use std::path::{Path, PathBuf};

use super::fstab::{self, DEVICE, Entry, FIELDS, FOLDER, OPTIONS, escape};
use super::query;
use crate::host::{capture, quote, quote_path};
use crate::problem::Problem;
use crate::state::plan::{Effect, Permissions, Plan, Planned, fail};
use crate::state::{Args, Function, Parameter, Parsed, State};
use crate::template::{PythonRegex, RegexFlags};

const TABLE: &[Parameter] = &[
    ("persist", "Whether to change the file system table too (true, but not for `mount.unmounted`)."),
    ("config", "That table (`/etc/fstab`)."),
];

pub const FUNCTIONS: &[Function] = &[
    Function::new("mount.mounted", "A file system is mounted at `name`. A watched change remounts it.", read)
        .takes(&[
            &[
                ("device", "A path, `UUID=…`, `LABEL=…`, or whatever else the type takes."),
                ("fstype", "The file system's type."),
                ("opts", "The options, as a list or with commas (`defaults`)."),
                ("mkmnt", "Whether to create the folder."),
                ("mount", "Whether to mount it now (true)."),
                ("dump", "The table's fifth field (0)."),
                ("pass_num", "The table's sixth field (0)."),
                ("match_on", "The fields that tell which line of the table to replace; by default the folder."),
                ("device_name_regex", "Patterns for other devices that may stay mounted there."),
                ("hidden_opts", "Options that never cause a remount."),
                ("extra_mount_invisible_options", "Like `hidden_opts`."),
                ("extra_mount_invisible_keys", "Like `hidden_opts`."),
            ],
            TABLE,
        ])
        .lacks("user extra_mount_ignore_fs_keys extra_mount_translate_options bind_mount_copy_active_opts")
        .reacts(),
    Function::new("mount.unmounted", "Nothing is mounted at `name`.", |args| {
        Ok(Box::new(Unmounted {
            folder: args.name_path()?,
            device: args.nonempty("device")?,
            table: table(args, false)?,
        }))
    })
    .takes(&[&[("device", "With `persist`, the only device whose line is removed.")], TABLE])
    .lacks("user")
    .lenient(),
    Function::new("mount.swap", "The device or file `name` is used as swap space.", |args| {
        Ok(Box::new(Swap { device: args.word("name", args.name())?, table: table(args, true)? }))
    })
    .takes(&[TABLE]),
];

/// The flags that the kernel always shows when they are set, each with the option that clears it.
const FLAGS: [(&str, &str); 7] = [
    ("ro", "rw"),
    ("nosuid", "suid"),
    ("nodev", "dev"),
    ("noexec", "exec"),
    ("noatime", "atime"),
    ("nodiratime", "diratime"),
    ("sync", "async"),
];

fn table(args: &Args, default: bool) -> Result<Option<PathBuf>, Problem> {
    args.flag("persist", default)?.then(|| fstab::path(args)).transpose()
}

/// What is on top at a folder.
struct Active {
    device: String,
    options: Vec<String>,
}

/// The plan's note about a folder: its line of `/proc/mounts` as it will be, or nothing.
fn note(folder: &Path) -> String {
    format!("mount {}", folder.display())
}

fn active(plan: &mut Plan, real: &Path) -> Planned<Option<Active>> {
    let mounts = match plan.recall(&note(real)) {
        Some(line) => line.to_owned(),
        None => query(plan, "exec cat /proc/mounts")?,
    };
    let folder = escape(&real.to_string_lossy());
    Ok(mounts.lines().rev().find_map(|line| match line.split(' ').collect::<Vec<_>>()[..] {
        [device, at, _, options, ..] if at == folder => {
            Some(Active { device: device.to_owned(), options: options.split(',').map(str::to_owned).collect() })
        }
        _ => None,
    }))
}

/// What is mounted stays if the device that is to take its place is not there.
fn unmount(plan: &mut Plan, real: &Path, successor: Option<&str>) {
    let is_file = |device: &&str| is_tag(device) || (device.starts_with('/') && !device.starts_with("//"));
    let check = successor
        .filter(is_file)
        .map(|device| format!("[ -e {} ] || {{ echo there is no {}; exit 1; }}\n", device_file(device), quote(device)));
    let script = capture(&format!("{}umount -- {}", check.unwrap_or_default(), quote_path(real)));
    plan.act(format!("unmount {}", real.display()), script, Effect::Incidental);
    plan.remember(&note(real), "");
    plan.unsettle(real);
}

/// Whether a device is written like `UUID=…` or `LABEL=…`.
fn is_tag(device: &str) -> bool {
    device.split_once('=').is_some_and(|(tag, _)| tag.bytes().all(|letter| letter.is_ascii_uppercase()))
}

/// A shell word for the file behind a device.
fn device_file(device: &str) -> String {
    let word = quote(device);
    if is_tag(device) { format!("\"$(findfs {word})\"") } else { word }
}

/// The number in an option such as `size=2g` or `mode=0755`, which the kernel spells in its own way.
fn amount(value: &str) -> Option<u64> {
    let digits = value.trim_end_matches(char::is_alphabetic);
    let power = ["", "k", "m", "g", "t"].iter().position(|unit| value[digits.len()..].eq_ignore_ascii_case(unit))?;
    digits.parse::<u64>().ok()?.checked_mul(1 << (10 * power))
}

struct Mounted {
    folder: PathBuf,
    device: String,
    kind: String,
    options: Vec<String>,
    hidden: Vec<String>,
    other_devices: Vec<PythonRegex>,
    make_folder: bool,
    now: bool,
    entry: Entry,
    table: Option<PathBuf>,
    keys: Vec<usize>,
}

fn read(args: &Args) -> Parsed {
    let (folder, kind) = (args.name_path()?, args.word("fstype", args.required("fstype")?)?);
    let device = args.nonempty("device")?.ok_or_else(|| args.wrong("device", "is required"))?.replace(r"\ ", " ");
    let words = |key| Ok::<_, Problem>(args.list(key)?.join(",").split_terminator(',').map(str::to_owned).collect());
    let options: Vec<String> =
        Some(words("opts")?).filter(|given: &Vec<_>| !given.is_empty()).unwrap_or(vec!["defaults".into()]);
    let [dump, pass] =
        ["dump", "pass_num"].map(|key| args.number::<u8>(key).map(|number| number.unwrap_or(0).to_string()));
    let field = |name: String| match FIELDS.iter().position(|field| *field == name) {
        None if name == "auto" => Ok(FOLDER),
        found => found.ok_or_else(|| args.wrong("match_on", &format!("takes: {}", FIELDS.join(", ")))),
    };
    let keys = args.list("match_on")?.into_iter().map(field).collect::<Result<Vec<_>, _>>()?;
    let pattern = |text: &String| {
        PythonRegex::new(text, RegexFlags::default())
            .map_err(|error| args.wrong("device_name_regex", &format!("is unusable: {error}")))
    };
    let hidden: [Vec<String>; 3] =
        [words("hidden_opts")?, words("extra_mount_invisible_options")?, words("extra_mount_invisible_keys")?];
    Ok(Box::new(Mounted {
        entry: Entry::new([&device, &folder.to_string_lossy(), &kind, &options.join(","), &dump?, &pass?]),
        hidden: hidden.concat(),
        other_devices: args.list("device_name_regex")?.iter().map(pattern).collect::<Result<_, _>>()?,
        make_folder: args.flag("mkmnt", false)?,
        now: args.flag("mount", true)?,
        table: table(args, true)?,
        keys: if keys.is_empty() { vec![FOLDER] } else { keys },
        folder,
        device,
        kind,
        options,
    }))
}

impl Mounted {
    fn is_bind(&self) -> bool {
        self.options.iter().any(|option| option == "bind" || option == "rbind")
    }

    fn has_device(&self, plan: &mut Plan, real: &Path, active: &Active) -> Planned<bool> {
        let is_named = active.device.trim_end_matches('/') == escape(self.device.trim_end_matches('/'));
        let is_tolerated =
            self.other_devices.iter().any(|other| matches!(other.match_start(&active.device), Ok(Some(_))));
        // For a file system in memory or in user space, the device is only a label.
        if is_named || is_tolerated || !(self.is_bind() || self.device.contains(['/', '=', ':'])) {
            return Ok(true);
        }
        let (wanted, folder) = (device_file(&self.device), quote_path(real));
        let script = if self.is_bind() {
            format!("[ {wanted} -ef {folder} ]")
        } else {
            let current = quote(&active.device);
            format!(
                "file={wanted} current={current}; [ \"$file\" -ef \"$current\" ] ||
                [ \"$file\" -ef \"$(cat \"/sys/block/${{current##*/}}/loop/backing_file\")\" ] ||
                {{ [ -b \"$file\" ] && [ \"$(mountpoint -x \"$file\")\" = \"$(mountpoint -d {folder})\" ]; }}"
            )
        };
        Ok(plan.stable_probe(&script)?.succeeded())
    }

    /// Only what the kernel reports reliably counts, so that no run remounts in vain.
    fn lacks_option(&self, active: &Active) -> bool {
        let is_shown = |option: &str| active.options.iter().any(|shown| shown == option);
        let differs = |option: &&String| match option.split_once('=') {
            Some((key @ ("size" | "mode" | "nr_inodes"), value)) => {
                let shown = active.options.iter().find_map(|shown| amount(shown.strip_prefix(key)?.strip_prefix('=')?));
                shown.zip(amount(value)).is_some_and(|(shown, wanted)| match key {
                    "size" => shown != wanted.next_multiple_of(4096),
                    _ => shown != wanted,
                })
            }
            _ => {
                FLAGS.iter().any(|(set, clear)| (option == set && !is_shown(set)) || (option == clear && is_shown(set)))
            }
        };
        let is_hidden =
            |option: &String| self.hidden.iter().any(|hidden| option.split('=').next() == hidden.split('=').next());
        self.options.iter().filter(differs).any(|option| !is_hidden(option))
    }

    fn mount(&self, plan: &mut Plan, real: &Path, again: bool) {
        // The options can hold a password, so they stay out of the summary.
        let (verb, remount) = if again { ("remount", "remount,") } else { ("mount", "") };
        let options = quote(format!("{remount}{}", self.options.join(",")));
        let script =
            format!("mount -t {} -o {options} -- {} {}", quote(&self.kind), quote(&self.device), quote_path(real));
        plan.act(format!("{verb} {} at {}", self.device, self.folder.display()), capture(&script), Effect::Incidental);
        let line = [&escape(&self.device), &escape(&real.to_string_lossy()), &self.kind, &self.entry.0[OPTIONS]];
        plan.remember(&note(real), line.map(String::as_str).join(" "));
        if !again {
            plan.unsettle(real);
        }
    }

    fn activate(&self, plan: &mut Plan) -> Planned {
        let real = plan.resolve(&self.folder)?;
        let listed = self.table.as_ref().map(|table| self.entry.listed(plan, table, &self.keys)).transpose()?.flatten();
        let has_new_options = listed.is_some_and(|old| !self.entry.agrees_on(&old, [OPTIONS]));
        if let Some(active) = active(plan, &real)? {
            let is_same_device = self.has_device(plan, &real, &active)?;
            if is_same_device && !(has_new_options || self.lacks_option(&active) || plan.triggered()) {
                return Ok(());
            }
            if is_same_device && !self.kind.starts_with("nfs") && !self.kind.starts_with("fuse") {
                self.mount(plan, &real, true);
                return Ok(());
            }
            unmount(plan, &real, Some(self.device.as_str()).filter(|_| !is_same_device));
        }
        self.mount(plan, &real, false);
        Ok(())
    }
}

impl State for Mounted {
    fn plan(&self, plan: &mut Plan) -> Planned {
        match plan.stat(&self.folder)? {
            None if self.make_folder => {
                plan.make_directory(&self.folder, &Permissions::default(), Some(&Permissions::default()))?;
            }
            None if self.now => {
                return fail(format!("{} does not exist; `mkmnt: True` would create it", self.folder.display()));
            }
            _ => {}
        }
        // Mounting comes first, so that an entry that does not work never stops the next boot.
        if self.now {
            self.activate(plan)?;
        }
        self.table.as_ref().map_or(Ok(()), |table| self.entry.persist(plan, table, &self.keys))
    }
}

struct Unmounted {
    folder: PathBuf,
    device: Option<String>,
    table: Option<PathBuf>,
}

impl State for Unmounted {
    fn plan(&self, plan: &mut Plan) -> Planned {
        let real = plan.resolve(&self.folder)?;
        if active(plan, &real)?.is_some() {
            unmount(plan, &real, None);
        }
        let folder = self.folder.to_string_lossy();
        self.table.as_ref().map_or(Ok(()), |table| fstab::remove(plan, table, &folder, self.device.as_deref()))
    }
}

struct Swap {
    device: String,
    table: Option<PathBuf>,
}

impl State for Swap {
    fn plan(&self, plan: &mut Plan) -> Planned {
        let file = device_file(&self.device);
        let is_on = format!("while read -r used _; do [ ! \"$used\" -ef {file} ] || exit 0; done </proc/swaps; exit 1");
        if !plan.stable_probe(&is_on)?.succeeded() {
            plan.act(format!("swap to {}", self.device), capture(&format!("swapon {file}")), Effect::Incidental);
        }
        let entry = Entry::new([&self.device, "none", "swap", "defaults", "0", "0"]);
        match &self.table {
            // A line that is there keeps its own options, such as a priority.
            Some(table) if entry.listed(plan, table, &[DEVICE])?.is_none() => entry.persist(plan, table, &[DEVICE]),
            _ => Ok(()),
        }
    }
}
