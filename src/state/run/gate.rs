//! Decides from its requisites whether a state runs, by Salt's rules.

use crate::state::{Outcome, Program, Requisite, Status, Unit};

pub(super) enum Gate {
    /// It runs; `triggered` if something that it watches has changed.
    Open {
        triggered: bool,
    },
    Closed(Outcome),
}

/// `outcome` gives that of an earlier state, if it has one. `owed` says that an earlier run
/// changed something that this state was to answer. `prereq` is the caller's business.
pub(super) fn gate<'a>(
    program: &Program,
    unit: &Unit,
    owed: bool,
    outcome: impl Fn(usize) -> Option<&'a Outcome>,
) -> Gate {
    let known: Vec<_> = unit.requisites.iter().filter_map(|(kind, on)| Some((*kind, *on, outcome(*on)?))).collect();
    let of = |wanted: Requisite| known.iter().filter(move |(kind, ..)| *kind == wanted).map(|(.., outcome)| *outcome);
    let has = |test: fn(Requisite) -> bool| known.iter().any(|(kind, ..)| test(*kind));
    let asks = |test: fn(Requisite) -> bool| {
        let causes = || known.iter().filter(|(kind, ..)| test(*kind));
        // What is owed waits while a cause is failing, as that may have left half a change.
        let must_wait = causes().any(|(kind, _, cause)| cause.failed() && *kind != Requisite::WatchAny);
        causes().any(|(.., cause)| cause.changed && !cause.failed()) || (owed && has(test) && !must_wait)
    };
    let held = |why: &str| Gate::Closed(Outcome { held_back: true, ..Outcome::new(Status::Unchanged, why) });

    let blocks = |kind| match kind {
        Requisite::Require | Requisite::Watch => true,
        Requisite::RequireAny | Requisite::WatchAny => of(kind).all(|other| other.failed() || other.held_back),
        _ => false,
    };
    let mut failed: Vec<_> = known
        .iter()
        .filter(|(kind, _, outcome)| outcome.failed() && blocks(*kind))
        .map(|(_, on, _)| program.units[*on].id())
        .collect();
    failed.dedup();
    if !failed.is_empty() {
        let comment = format!("not run, because a requisite failed: {}", failed.join(", "));
        return Gate::Closed(Outcome { held_back: true, ..Outcome::new(Status::Failed, comment) });
    }
    let none_failed = |kind| of(kind).next().is_some() && !of(kind).any(Outcome::failed);
    let onfail_unmet = none_failed(Requisite::Onfail)
        || none_failed(Requisite::OnfailAny)
        || !of(Requisite::OnfailAll).all(Outcome::failed);
    let (onchanges, triggered) = (asks(Requisite::is_onchanges), asks(Requisite::is_watch) && unit.function.reacts);
    if onfail_unmet && !onchanges {
        held("not run, because nothing in `onfail` failed")
    } else if has(Requisite::is_onchanges) && !onchanges {
        held("not run, because nothing in `onchanges` changed")
    } else if unit.is_listener && !triggered {
        held("not run, because nothing in `listen` changed")
    } else {
        Gate::Open { triggered }
    }
}
