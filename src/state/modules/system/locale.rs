//! Locales.

use super::{edit_lines, is_debian, query, set_line};
use crate::host::{Output, capture, quote, quote_all};
use crate::state::plan::{Effect, Plan, Planned, WriteOptions, fail};
use crate::state::{Function, State};

pub const FUNCTIONS: &[Function] = &[
    Function::new("locale.present", "The locale `name`, such as `en_US.UTF-8`, is generated.", |args| {
        let name = args.name();
        let mut words = name.split_whitespace().map(|word| args.word("name", word.to_owned()));
        let name = words.next().unwrap_or_else(|| Err(args.wrong("name", "is empty")))?;
        Ok(Box::new(Present { name, charmap: words.next().transpose()? }))
    }),
    Function::new("locale.system", "`name` is the host's default locale.", |args| {
        Ok(Box::new(System(args.word("name", args.name())?)))
    }),
];

const LIST: &str = "exec locale -a";
const SELECTION: &str = "/etc/locale.gen";

/// `locale -a` says `en_US.utf8` for `en_US.UTF-8`.
fn canonical(name: &str) -> String {
    name.to_lowercase().replace('-', "")
}

struct Present {
    name: String,
    /// As in `en_US.UTF-8 UTF-8`.
    charmap: Option<String>,
}

impl State for Present {
    fn plan(&self, plan: &mut Plan) -> Planned {
        let (name, available) = (&self.name, query(plan, LIST)?);
        if available.lines().any(|line| canonical(line) == canonical(name)) {
            return Ok(());
        }
        let script = if let Some(supported) = plan.read_text("/usr/share/i18n/SUPPORTED")? {
            let is_own = |line: &&str| line.split(' ').next().is_some_and(|first| canonical(first) == canonical(name));
            let Some(entry) = supported.lines().find(is_own) else { return fail(format!("there is no locale {name}")) };
            edit_lines(plan, SELECTION, &WriteOptions::default(), |lines| {
                set_line(lines, entry.to_owned(), |line| line.trim_start_matches(['#', ' ']).trim_end() == entry);
            })?;
            "locale-gen --keep-existing".to_owned()
        } else if is_debian(plan) {
            return fail("the package `locales` is not installed");
        } else {
            let (language, codeset) = name.split_once('.').unwrap_or((name, "UTF-8"));
            let charmap = self.charmap.as_deref().unwrap_or(codeset);
            format!("localedef {} {}", quote_all(["-i", language, "-f", charmap]), quote(name))
        };
        plan.act(format!("generate the locale {name}"), capture(&script), Effect::Incidental);
        plan.assume(LIST, Output::printing(format!("{available}\n{name}")));
        Ok(())
    }
}

struct System(String);

impl State for System {
    fn plan(&self, plan: &mut Plan) -> Planned {
        let file = if is_debian(plan) { "/etc/default/locale" } else { "/etc/locale.conf" };
        let change = |lines: &mut Vec<String>| {
            let current = lines.iter().rev().find_map(|line| line.strip_prefix("LANG="));
            if current.map(|value| value.trim_matches(['"', '\''])) != Some(&self.0) {
                set_line(lines, format!("LANG={}", self.0), |line| line.starts_with("LANG="));
            }
        };
        edit_lines(plan, file, &WriteOptions::default(), change).map(drop)
    }
}
