//! Calls that need nothing but their arguments.

use super::Call;
use crate::template::filters::data::merge_into;
use crate::template::filters::{base64_decode, base64_encode, digest, serialize};
use crate::template::frame::Frame;
use crate::template::python::{
    Arg, Args, Dict, List, Result, Value, convert, deep_copy, fault, items_of, str_of, text_of,
};
use crate::template::roots::normalize;
use crate::template::version_cmp;

pub const CALLS: &[(&str, Call)] = &[
    ("defaults.merge", defaults_merge),
    ("defaults.update", defaults_update),
    ("defaults.deepcopy", |_, args| Ok(deep_copy(args.bind(["source"])?[0].value()?))),
    ("slsutil.merge", |_, args| {
        let [first, second, strategy, _, merge_lists] =
            args.bind(["obj_a", "obj_b", "strategy", "renderer", "merge_lists"])?;
        merged(first.value()?, second.value()?, &strategy, &merge_lists)
    }),
    ("slsutil.merge_all", |_, args| {
        let [all, strategy, _, merge_lists] = args.bind(["lst", "strategy", "renderer", "merge_lists"])?;
        items_of(all.value()?)?
            .iter()
            .try_fold(Dict::empty(), |total, next| merged(&total, next, &strategy, &merge_lists))
    }),
    ("slsutil.update", |_, args| {
        let [target, source, recursive, merge_lists] = args.bind(["dest", "upd", "recursive_update", "merge_lists"])?;
        match recursive.flag(true)? {
            true => merge_into(target.value()?, source.value()?, merge_lists.flag(false)?)?,
            false => Dict::expect(source.value()?)?
                .pairs()
                .into_iter()
                .try_for_each(|(key, value)| Dict::expect(target.value()?)?.insert(key, value))?,
        }
        target.value().cloned()
    }),
    ("slsutil.serialize", |_, mut args| {
        let (own, options) =
            std::mem::take(&mut args.named).into_iter().partition(|(name, _)| name == "serializer" || name == "obj");
        let [format, value] = Args { named: own, ..args }.bind(["serializer", "obj"])?;
        serialize(format.text()?, value.value()?, Args { positional: Vec::new(), named: options })
    }),
    ("slsutil.deserialize", |_, args| {
        let [format, text] = args.bind(["serializer", "stream_or_string"])?;
        match format.text()? {
            "json" => convert::from_json(text.text()?),
            "yaml" => convert::from_yaml(text.text()?),
            other => Err(fault(format!("the serializer `{other}` is not supported"))),
        }
    }),
    ("slsutil.boolstr", |_, args| {
        let [value, yes, no] = args.bind(["value", "true", "false"])?;
        Ok(if value.value()?.is_true() { yes.or("true") } else { no.or("false") })
    }),
    ("file.dirname", |_, args| Ok(split_path(args.bind(["path"])?[0].text()?).0.into())),
    ("file.basename", |_, args| Ok(split_path(args.bind(["path"])?[0].text()?).1.into())),
    ("file.normpath", |_, args| Ok(normalize(args.bind(["path"])?[0].text()?).into())),
    ("file.join", |_, args| {
        let parts = args.rest()?;
        let path = parts.iter().map(text_of).collect::<Result<std::path::PathBuf>>()?;
        Ok(path.to_string_lossy().into())
    }),
    ("hashutil.base64_b64encode", |_, args| base64_encode(args.bind(["instr"])?[0].value()?)),
    ("hashutil.base64_b64decode", |_, args| base64_decode(args.bind(["instr"])?[0].value()?)),
    ("hashutil.base64_decodestring", |_, args| base64_decode(args.bind(["instr"])?[0].value()?)),
    ("hashutil.base64_encodestring", |_, args| {
        let digits = base64_encode(args.bind(["instr"])?[0].value()?)?;
        Ok(text_of(&digits)?
            .as_bytes()
            .chunks(76)
            .map(|line| String::from_utf8_lossy(line) + "\n")
            .collect::<String>()
            .into())
    }),
    ("hashutil.md5_digest", |_, args| digest(args.bind(["instr"])?[0].value()?, "md5")),
    ("hashutil.sha256_digest", |_, args| digest(args.bind(["instr"])?[0].value()?, "sha256")),
    ("hashutil.sha512_digest", |_, args| digest(args.bind(["instr"])?[0].value()?, "sha512")),
    ("hashutil.digest", |_, args| {
        let [text, algorithm] = args.bind(["instr", "checksum"])?;
        digest(text.value()?, algorithm.text_or("md5")?)
    }),
    ("pkg.version_cmp", |_, args| {
        let [left, right, ignore_epoch] = args.bind(["pkg1", "pkg2", "ignore_epoch"])?;
        let (left, right, ignore_epoch) = (str_of(left.value()?)?, str_of(right.value()?)?, ignore_epoch.flag(false)?);
        let [left, right] = [&*left, &*right]
            .map(|version| version.split_once(':').filter(|_| ignore_epoch).map_or(version, |(_, rest)| rest));
        Ok((version_cmp(left, right) as i8).into())
    }),
    ("test.ping", |_, _| Ok(true.into())),
    ("test.true", |_, _| Ok(true.into())),
    ("test.false", |_, _| Ok(false.into())),
    ("test.echo", |_, args| args.bind(["text"])?[0].value().cloned()),
    ("test.exception", |_, args| Err(fault(args.bind(["message"])?[0].text_or("Test Exception")?))),
    ("test.raise_exception", |_, args| {
        Err(fault(args.positional.iter().map(Value::to_string).collect::<Vec<_>>().join(": ")))
    }),
    // Formulas log whole maps of settings, secrets and all, so the messages are dropped.
    ("log.debug", log),
    ("log.info", log),
    ("log.warning", log),
    ("log.error", log),
    ("log.critical", log),
];

fn log(_: &Frame, _: Args) -> Result<Value> {
    Ok(true.into())
}

/// Python's `os.path.split`.
pub fn split_path(path: &str) -> (&str, &str) {
    let (folder, name) = path.split_at(path.rfind('/').map_or(0, |slash| slash + 1));
    (Some(folder.trim_end_matches('/')).filter(|trimmed| !trimmed.is_empty()).unwrap_or(folder), name)
}

fn merged(first: &Value, second: &Value, strategy: &Arg, merge_lists: &Arg) -> Result<Value> {
    let (ours, theirs) = (Dict::expect(first)?, Dict::expect(second)?);
    match strategy.text_or("smart")? {
        "smart" | "recurse" | "none" => {}
        "overwrite" => theirs
            .pairs()
            .into_iter()
            .filter(|(key, _)| ours.get(key).is_some())
            .try_for_each(|(key, value)| ours.insert(key, value))?,
        "list" => {
            let paired = |(key, value): (Value, Value)| {
                Ok((key.clone(), theirs.get(&key).map_or(Ok(value.clone()), |other| List::from_items([value, other]))?))
            };
            return Dict::from_pairs(ours.pairs().into_iter().map(paired).collect::<Result<Vec<_>>>()?);
        }
        other => return Err(fault(format!("the strategy `{other}` is not supported"))),
    }
    let copy = deep_copy(first);
    merge_into(&copy, second, merge_lists.flag(false)?)?;
    Ok(copy)
}

/// The dict to change: `target` itself, or a copy.
fn destination(target: &Arg, in_place: &Arg) -> Result<Value> {
    match in_place.flag(true)? {
        true => target.value().cloned(),
        false => Ok(target.given()?.map_or_else(Dict::empty, deep_copy)),
    }
}

fn defaults_merge(_: &Frame, args: Args) -> Result<Value> {
    let [target, source, merge_lists, in_place, _] =
        args.bind(["dest", "src", "merge_lists", "in_place", "convert_none"])?;
    let target = destination(&target, &in_place)?;
    merge_into(&target, source.given()?.unwrap_or(&Dict::empty()), merge_lists.flag(false)?)?;
    Ok(target)
}

fn defaults_update(_: &Frame, args: Args) -> Result<Value> {
    let [target, defaults, merge_lists, in_place, _] =
        args.bind(["dest", "defaults", "merge_lists", "in_place", "convert_none"])?;
    let target = destination(&target, &in_place)?;
    for (name, own) in Dict::expect(&target)?.pairs() {
        let filled = defaults.given()?.map_or_else(Dict::empty, deep_copy);
        if !own.is_none() {
            merge_into(&filled, &own, merge_lists.flag(true)?)?;
        }
        Dict::expect(&target)?.insert(name, filled)?;
    }
    Ok(target)
}
