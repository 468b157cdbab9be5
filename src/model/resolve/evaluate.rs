//! Turns text with references and queries into a value.

use std::fmt::Write;

use super::{Id, Missing, PARAMETERS, Piece, Resolver, Stop};
use crate::model::file::Work;
use crate::model::query::{Operand, Query};
use crate::model::reference::{Part, Reference};
use crate::problem::Problem;
use crate::source::Span;
use crate::value::{Key, Text, Value};
use crate::yaml::{self, Dialect};

impl<'a> Resolver<'a> {
    /// Replaces a piece that refers to others by what it refers to.
    #[inline]
    pub(super) fn evaluate(&mut self, id: Id, piece: Piece<'a>) -> Result<Piece<'a>, Stop> {
        match piece {
            Piece::Slot(source) => Ok(Piece::Slot(self.settle(source)?)),
            Piece::Written { value, work: Some(Work::Text(parts)), .. } => match parts.as_slice() {
                [part] => self.part(part, value.span()),
                _ => self.text(parts, value.span()).map(|text| self.computed(text.into(), value.span())),
            },
            Piece::Written { value, work: Some(Work::Invalid(why)), .. } => {
                let problem = Problem::new(format!("`{}` has a malformed reference: {why}", self.path(id)));
                let (escape, open) = (&self.settings.syntax.escape, &self.settings.syntax.reference.0);
                let help = format!("to keep `{open}` as text, write `{escape}{open}`");
                Err(self.report(problem.at(value.span(), "here").help(help)).into())
            }
            Piece::Written { .. } => Ok(piece),
        }
    }

    fn computed(&self, value: Value, span: Span) -> Piece<'a> {
        Piece::plain(self.arena.alloc(value.at(span)))
    }

    fn part(&mut self, part: &Part, span: Span) -> Result<Piece<'a>, Stop> {
        match part {
            Part::Text(text) => Ok(self.computed(text.into(), span)),
            Part::Reference(reference) => self.follow(reference, span),
            Part::Query(query) => self.query(query, span).map(|value| self.computed(value, span)),
        }
    }

    /// Joins parts, with values as Python spells them. Every missing reference is noted.
    pub(in crate::model) fn text(&mut self, parts: &[Part], span: Span) -> Result<Text, Stop> {
        let mut text = String::with_capacity(128);
        let mut missing = Vec::new();
        for part in parts {
            let value = match part {
                Part::Text(plain) => {
                    text.push_str(plain);
                    continue;
                }
                _ => match self.part(part, span) {
                    Ok(Piece::Written { value, .. }) => value,
                    Ok(Piece::Slot(id)) => self.value(id)?,
                    Err(Stop::Missing(more)) => {
                        missing.extend(more);
                        continue;
                    }
                    Err(Stop::Failed) => return Err(Stop::Failed),
                },
            };
            if !value.fits(&mut self.budget, usize::MAX) {
                return Err(self.halt_growth(self.waiting.last().copied().unwrap_or(PARAMETERS)).into());
            }
            match value.as_str() {
                Some(plain) => text.push_str(plain),
                None => _ = write!(text, "{value}"),
            }
        }
        if missing.is_empty() { Ok(text.into()) } else { Err(Stop::Missing(missing)) }
    }

    fn follow(&mut self, reference: &Reference, span: Span) -> Result<Piece<'a>, Stop> {
        let found = match (reference.path.as_slice(), &reference.keys) {
            ([Part::Text(path)], Some(keys)) => self.find_keys(keys, path, span),
            (parts, _) => {
                let path = self.text(parts, span)?;
                self.find(&path, span)
            }
        };
        if let Err(Stop::Missing(missing)) = &found
            && let Some(default) =
                self.contract_default(&self.settings.syntax.keys(&missing[0].path).collect::<Vec<_>>())
        {
            return Ok(Piece::plain(default));
        }
        match (found, reference.default.as_deref()) {
            (Err(Stop::Missing(_)), Some([part @ Part::Reference(_)])) => self.part(part, span),
            (Err(Stop::Missing(_)), Some(parts)) => {
                let text = self.text(parts, span)?;
                match yaml::load_located(&text, Dialect::Model, &|_| span) {
                    Ok(default) => Ok(self.computed(default.value, span)),
                    Err(problem) => Err(self.report(problem.note("the default after `::` is read as YAML")).into()),
                }
            }
            (found, _) => Ok(Piece::Slot(self.settle(found?)?)),
        }
    }

    pub(super) fn contract_default(&self, keys: &[&str]) -> Option<&'a Value> {
        self.contracts.iter().rev().find_map(|contract| contract.default_at(keys))
    }

    /// The slot at a path of the parameters.
    pub(super) fn find(&mut self, path: &str, span: Span) -> Result<Id, Stop> {
        let keys: Vec<Key> = self.settings.syntax.keys(path).map(Key::from).collect();
        self.find_keys(&keys, path, span)
    }

    pub(super) fn find_keys(&mut self, keys: &[Key], path: &str, span: Span) -> Result<Id, Stop> {
        let mut id = PARAMETERS;
        for key in keys {
            let missing =
                || Stop::Missing(vec![Missing { path: path.into(), span, reached: id, key: key.text().clone() }]);
            id = self.child(id, key)?.ok_or_else(missing)?;
        }
        Ok(id)
    }

    fn query(&mut self, query: &Query, span: Span) -> Result<Value, Stop> {
        let asker = self.path(self.waiting.last().copied().unwrap_or(PARAMETERS));
        let Some(answer) = self.answer else {
            let message =
                format!("`{asker}` is a query, which neither a class name nor a queried export may depend on");
            return Err(self.report(Problem::new(message).at(span, "here")).into());
        };
        let mut operands = Vec::new();
        for test in &query.tests {
            operands.push(match &test.operand {
                Operand::Literal(value) => value,
                Operand::Own(path) => {
                    let id = self.find(path, span)?;
                    self.value(id)?
                }
            });
        }
        answer(query, span, &operands).map_err(|problems| {
            let asked = |problem: Problem| problem.at(span, format!("`{asker}` needs it for this query"));
            self.problems.extend(problems.into_iter().map(asked));
            Stop::Failed
        })
    }
}
