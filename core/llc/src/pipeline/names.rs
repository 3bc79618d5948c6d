//! Passes by name. Some have one name in `-run-pass` and another in `-passes`.

use codegen::Pass;
use support::{Error, Manager, Result, suggest};

use super::table::ROWS;

/// The cause of an error about a name that no pass has.
pub struct UnknownPass(pub String);

/// Every pass that can be named, once, in the order of the pipeline.
pub fn passes() -> impl Iterator<Item = &'static Pass> {
    let has_name = |pass: &Pass| pass.name_in(Manager::Legacy).or(pass.name_in(Manager::New)).is_some();
    let is_first = |index: &usize| !ROWS[..*index].iter().any(|row| std::ptr::eq(row.pass, ROWS[*index].pass));
    (0..ROWS.len()).filter(is_first).map(|index| ROWS[index].pass).filter(move |pass| has_name(pass))
}

pub fn find(manager: Manager, name: &str) -> Option<&'static Pass> {
    ROWS.iter().map(|row| row.pass).find(|pass| pass.name_in(manager) == Some(name))
}

/// [`find`], with an error that helps.
pub fn lookup(manager: Manager, name: &str) -> Result<&'static Pass> {
    find(manager, name).ok_or_else(|| {
        let (flag, other) = match manager {
            Manager::Legacy => ("-run-pass", Manager::New),
            Manager::New => ("-passes", Manager::Legacy),
        };
        let shown = suggest::clip(name);
        let (error, close) = match find(other, name) {
            Some(pass) => (
                Error::usage(format!("{flag} does not know {shown}, which is the other pass manager's name")),
                pass.name_in(manager).map(str::to_owned).into_iter().collect(),
            ),
            None => (
                Error::unsupported(format_args!("the pass {shown}")),
                suggest::nearest(name, passes().filter_map(|pass| pass.name_in(manager))),
            ),
        };
        let error = error.because(UnknownPass(name.to_owned()));
        if close.is_empty() {
            return error;
        }
        error.with_help(format!("did you mean {}?", close.join(" or "))).with_suggestions(close)
    })
}
