//! Faults that show in one class or node file by itself.

use crate::model::file::{ModelFile, ignored_key};
use crate::problem::Problem;
use crate::sealed;
use crate::value::{Data, Key, Value};
use crate::yaml::RepeatedKey;

pub fn faults(file: &ModelFile) -> Vec<Problem> {
    let mut problems: Vec<Problem> = file.repeated_keys.iter().filter_map(repeated).collect();
    problems.extend(file.ignored_keys().map(ignored_key));
    for section in [&file.parameters, &file.exports] {
        traps(None, &section.value, &mut problems);
    }
    problems
}

/// Names the keys that are lost, and no value, as one may be a secret.
fn repeated(key: &RepeatedKey) -> Option<Problem> {
    const NAMED: usize = 5;
    let mut lost = indexmap::IndexSet::new();
    key.dropped.each_scalar(&mut |keys, _| {
        let at = |value| keys.iter().try_fold(value, |value: &Value, key| value.get(key));
        if at(&key.dropped) != at(&key.kept) {
            lost.insert(
                [&key.first].into_iter().chain(keys.iter().copied()).map(Key::as_str).collect::<Vec<_>>().join(":"),
            );
        }
    });
    let named: Vec<String> = lost.iter().take(NAMED).map(|path| format!("`{path}`")).collect();
    let more = if lost.len() > NAMED { format!(" and {} more", lost.len() - NAMED) } else { String::new() };
    let mut problem = key.warning();
    if key.dropped.as_map().is_some() {
        problem.message =
            format!("`{}` is written twice in one map, which drops {}{more}", key.first, named.join(", "));
    }
    (!lost.is_empty()).then_some(problem)
}

fn traps(key: Option<&Key>, value: &Value, problems: &mut Vec<Problem>) {
    match value.data() {
        Data::List(items) => items.iter().for_each(|item| traps(key, item, problems)),
        Data::Map(map) => {
            for (key, item) in map.iter() {
                problems.extend((!key.is_text()).then(|| trap("", &key.to_value())).flatten());
                if key.contains('\u{a0}') {
                    let problem = Problem::warning(format!("the key `{}` holds a non-breaking space", key.trim()));
                    problems.push(problem.rule("odd-space").at(key.span(), "here"));
                }
                traps(Some(key), item, problems);
            }
        }
        Data::Text(text) => {
            let faults = sealed::find(text).filter_map(|(_, sealed)| sealed.fault());
            problems.extend(faults.map(|problem| problem.rule("damaged-secret").at(value.span(), "here")));
        }
        Data::Bool(_) | Data::Int(_) | Data::Float(_) => problems.extend(trap(key.map_or("", Key::as_str), value)),
        _ => {}
    }
}

fn trap(key: &str, value: &Value) -> Option<Problem> {
    const SWITCHES: &str = "enable enabled disable disabled use is has allow allowed force skip managed required";
    let (written, lower_key) = (value.span().text(), key.to_lowercase());
    let has_word =
        |words: &str| lower_key.split(|c: char| !c.is_alphabetic()).any(|word| words.split(' ').any(|it| it == word));
    let rule = match value.data() {
        Data::Bool(_) if written.len() <= 3 && !has_word(SWITCHES) => "yaml-boolean",
        Data::Int(_) | Data::Float(_) if written.contains(':') => "yaml-sexagesimal",
        Data::Int(_)
            if value.octal_digits().is_some()
                && !lower_key.ends_with("mode")
                && !has_word("umask perms permissions") =>
        {
            "yaml-octal"
        }
        Data::Float(_) if written.ends_with('0') && !written.contains(['e', 'E']) && written != value.to_text() => {
            "yaml-float"
        }
        _ => return None,
    };
    let is_secret = crate::secret::Mask::default().value(&[key], value) != *value;
    let message = match is_secret {
        true => format!("`{key}` is read as {}, not as it is written", value.kind()),
        false => format!("`{written}` is read as {}", crate::yaml::emit::inline(value)),
    };
    Some(Problem::warning(message).rule(rule).at(value.span(), "here").help("put it in quotes if it is meant as text"))
}
