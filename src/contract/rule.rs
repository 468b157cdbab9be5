//! A schema, read far enough for the keywords that the library does not know.

use std::sync::OnceLock;

use super::check::Check;
use super::{BLANK_IS_UNSET, UNKNOWN_KEYS_WARN};
use crate::problem::{Problem, refuse_unknown_keys};
use crate::value::{Key, Value};

/// How many rules `$ref`s may expand to.
const MAX_RULES: usize = 100_000;

const OWN: [&str; 8] =
    ["immutable", "replacement", "secret", "checks", "identity", "message", BLANK_IS_UNSET, UNKNOWN_KEYS_WARN];
/// Standard keywords whose value is no schema.
const PLAIN: &str = "$schema $comment $ref type enum const required dependentRequired default examples title description deprecated \
    readOnly writeOnly format pattern minLength maxLength minimum maximum exclusiveMinimum exclusiveMaximum multipleOf minItems \
    maxItems uniqueItems minContains maxContains minProperties maxProperties";
/// Keywords that hold schemas which only the library reads.
const OPAQUE: &str = "anyOf oneOf not contains propertyNames prefixItems unevaluatedItems unevaluatedProperties if";
const OPAQUE_MAPS: &str = "patternProperties dependentSchemas";
const FOLLOWED: &str = "properties additionalProperties items allOf then else $defs";

#[derive(Debug, Default)]
pub struct Rule {
    pub written: Value,
    pub default: Option<Value>,
    pub secret: bool,
    pub checks: Vec<Check>,
    pub properties: Vec<(Key, Rule)>,
    pub additional: Option<Box<Rule>>,
    pub items: Option<Box<Rule>>,
    /// Those of `allOf` and `$ref`.
    pub also: Vec<Rule>,
    pub condition: Option<Box<Condition>>,
    /// Whether this rule or one below has a default.
    pub has_defaults: bool,
    /// Whether this rule or one below has a keyword of kmodel's, or is deprecated.
    pub has_own: bool,
}

#[derive(Debug)]
pub struct Condition {
    /// With the contract's `$defs`.
    pub test: Value,
    pub blank_is_unset: bool,
    pub validator: OnceLock<Option<jsonschema::Validator>>,
    pub branches: [Option<Rule>; 2],
}

struct Reader<'s> {
    root: &'s Value,
    /// The `$ref`s being expanded.
    open: Vec<&'s str>,
    rules_left: usize,
}

impl Rule {
    pub fn read(schema: &Value) -> Result<Rule, Problem> {
        let mut reader = Reader { root: schema, open: Vec::new(), rules_left: MAX_RULES };
        schema
            .get("$defs")
            .into_iter()
            .flat_map(Value::entries)
            .try_for_each(|(_, unused)| reader.rule(unused).map(drop))?;
        reader.rule(schema)
    }

    /// A keyword's value, unless it is switched off.
    pub fn keyword(&self, name: &str) -> Option<&Value> {
        self.written.get(name).filter(|value| value.is_truthy())
    }

    pub fn below(&self) -> impl Iterator<Item = &Rule> {
        let single = self.additional.iter().chain(&self.items).map(AsRef::as_ref);
        let branches = self.condition.iter().flat_map(|condition| condition.branches.iter().flatten());
        self.properties.iter().map(|(_, rule)| rule).chain(single).chain(&self.also).chain(branches)
    }
}

fn is_in(list: &str, word: &str) -> bool {
    list.split_whitespace().any(|known| known == word)
}

fn check_immutable(value: &Value) -> Result<(), Problem> {
    for change in value.one_or_many().iter().filter(|_| value.as_bool().is_none()) {
        change.as_map().ok_or_else(|| {
            change.expected("`immutable`", "true, or an allowed change such as `{from: false, to: true}`")
        })?;
        refuse_unknown_keys(change, &["from", "to", "items"])?;
        if let Some(items) = change.get("items").filter(|items| !matches!(items.as_str(), Some("added" | "removed"))) {
            return Err(items.expected("`items`", "`added` or `removed`"));
        }
    }
    Ok(())
}

impl<'s> Reader<'s> {
    fn rule(&mut self, written: &'s Value) -> Result<Rule, Problem> {
        let mut rule = Rule { written: written.clone(), ..Rule::default() };
        if written.as_map().is_none() && written.as_bool().is_none() {
            return Err(written.expected("a schema", "a map"));
        }
        let too_many =
            || Problem::new(format!("`$ref`s expand past the limit of {MAX_RULES} rules")).at(written.span(), "here");
        self.rules_left = self.rules_left.checked_sub(1).ok_or_else(too_many)?;
        for (key, value) in written.entries() {
            match key.as_str() {
                "default" => rule.default = Some(value.clone()),
                "secret" => rule.secret = value.as_bool().ok_or_else(|| value.expected("`secret`", "true or false"))?,
                "immutable" => check_immutable(value)?,
                "checks" => rule.checks = Check::read_all(value)?,
                "properties" => {
                    let property = |(key, value): (&Key, &'s Value)| Ok((key.clone(), self.rule(value)?));
                    rule.properties = value.entries().map(property).collect::<Result<_, Problem>>()?;
                }
                "additionalProperties" => rule.additional = Some(Box::new(self.rule(value)?)),
                "items" => rule.items = Some(Box::new(self.rule(value)?)),
                "allOf" => {
                    value.one_or_many().iter().try_for_each(|part| self.rule(part).map(|part| rule.also.push(part)))?
                }
                "$ref" => rule.also.extend(self.referred(value)?),
                name if is_in(OPAQUE, name) => self.opaque(key, value.one_or_many())?,
                name if is_in(OPAQUE_MAPS, name) => self.opaque(key, value.entries().map(|(_, schema)| schema))?,
                name if OWN.contains(&name)
                    || is_in(PLAIN, name)
                    || is_in(FOLLOWED, name)
                    || name.starts_with("x-") => {}
                name => {
                    let known =
                        [PLAIN, OPAQUE, OPAQUE_MAPS, FOLLOWED].into_iter().flat_map(str::split_whitespace).chain(OWN);
                    let problem = Problem::new(format!("`{name}` is not a keyword of a schema")).at(key.span(), "here");
                    return Err(problem.help("parameters are listed under `properties`").suggest(name, known));
                }
            }
        }
        if let Some(test) = written.get("if") {
            let mut test = test.clone();
            test.as_map_mut()
                .into_iter()
                .for_each(|test| test.extend(self.root.get("$defs").map(|defs| ("$defs".into(), defs.clone()))));
            let [then, otherwise] =
                ["then", "else"].map(|name| written.get(name).map(|branch| self.rule(branch)).transpose());
            let blank_is_unset = self.root.get(BLANK_IS_UNSET).is_some_and(Value::is_truthy);
            rule.condition = Some(Box::new(Condition {
                test,
                blank_is_unset,
                validator: OnceLock::new(),
                branches: [then?, otherwise?],
            }));
        }
        rule.checks.iter().try_for_each(|check| {
            check.refuse_slips(&rule.properties.iter().map(|(name, _)| name.as_str()).collect::<Vec<_>>())
        })?;
        rule.has_defaults = rule.default.is_some() || rule.below().any(|below| below.has_defaults);
        let own = ["immutable", "secret", "checks", "deprecated", "replacement"];
        rule.has_own = own.iter().any(|name| rule.keyword(name).is_some()) || rule.below().any(|below| below.has_own);
        Ok(rule)
    }

    /// None where a schema refers back to itself.
    fn referred(&mut self, reference: &'s Value) -> Result<Option<Rule>, Problem> {
        let name = reference.as_str().and_then(|text| text.strip_prefix("#/$defs/"));
        let found = name.and_then(|name| Some((name, self.root.get("$defs")?.get(name)?)));
        let (name, schema) = found
            .ok_or_else(|| reference.expected("`$ref`", "`#/$defs/NAME`, with that name in this schema's `$defs`"))?;
        if self.open.contains(&name) {
            return Ok(None);
        }
        self.open.push(name);
        let rule = stacker::maybe_grow(256 << 10, 4 << 20, || self.rule(schema));
        self.open.pop();
        rule.map(Some)
    }

    fn opaque(&mut self, key: &Key, schemas: impl IntoIterator<Item = &'s Value>) -> Result<(), Problem> {
        for schema in schemas {
            if self.rule(schema)?.has_own {
                let message = format!("`immutable`, `secret`, `deprecated` and `checks` have no effect under `{key}`");
                return Err(Problem::new(message)
                    .at(key.span(), "here")
                    .help("put them under `properties`, `items`, `allOf` or `then`"));
            }
        }
        Ok(())
    }
}
