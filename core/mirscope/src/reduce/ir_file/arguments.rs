//! Drops the parameters of functions, and the arguments of their calls.

use std::collections::{BTreeMap, BTreeSet};

use super::function::{Function, edit};
use super::names::{POISON, keep_items, names};
use super::types::{Types, zero};
use crate::ir_text::{code, opens_function};
use crate::reduce::outline::{Outline, Piece};

fn pieces(function: &Function) -> Vec<Piece> {
    let start = function.piece.start;
    function.parameters().into_iter().map(|place| start + place.start..start + place.end).collect()
}

pub(super) fn all(outline: &Outline) -> Vec<Piece> {
    Function::all(outline).iter().flat_map(pieces).collect()
}

pub(super) fn make_poison(outline: &Outline, parameters: &[Piece]) -> String {
    drop(outline, parameters, &Types::default(), |_, _| Some(POISON))
}

pub(super) fn make_zero(outline: &Outline, parameters: &[Piece]) -> String {
    drop(outline, parameters, &Types::of(outline.text), |ty, _| Some(zero(ty)))
}

/// Users take an earlier parameter of the same type.
pub(super) fn share(outline: &Outline, parameters: &[Piece]) -> String {
    drop(outline, parameters, &Types::of(outline.text), |ty, earlier| earlier.get(ty?).map(String::as_str))
}

/// What the uses of a parameter become, given its type and an earlier parameter of each type. `None` keeps it.
type Substitute = for<'e> fn(Option<&str>, &'e BTreeMap<&str, String>) -> Option<&'e str>;

fn drop(outline: &Outline, parameters: &[Piece], types: &Types, substitute: Substitute) -> String {
    let mut dropped: BTreeMap<String, BTreeSet<usize>> = BTreeMap::new();
    let text = edit(outline, parameters, |function, chosen| {
        let pieces = pieces(function);
        function.name_parameters();
        let types = types.in_function(function);
        let mut earlier = BTreeMap::new();
        let mut places = BTreeSet::new();
        for (at, (place, piece)) in function.parameters().into_iter().zip(pieces).enumerate() {
            let name = function.parameter_name(place).map(str::to_owned);
            let ty = name.as_ref().and_then(|name| types.get(name).copied());
            if chosen.has(&piece)
                && let Some(value) = substitute(ty, &earlier)
            {
                function.replacements.extend(name.map(|name| (name, value.to_owned())));
                places.insert(at);
            } else if let Some((ty, name)) = ty.zip(name) {
                earlier.entry(ty).or_insert(name);
            }
        }
        function.header = keep_items(&function.header, function.parameters_start, |at| !places.contains(&at));
        dropped.insert(function.name.clone(), places);
    });
    text.split_inclusive('\n').map(|line| mend_call(line, &dropped).unwrap_or_else(|| line.to_owned())).collect()
}

fn mend_call(line: &str, dropped: &BTreeMap<String, BTreeSet<usize>>) -> Option<String> {
    let (at, callee) =
        names(line).find(|&(at, name)| name.starts_with('@') && line[at + name.len()..].starts_with('('))?;
    let places = dropped.get(callee).filter(|_| !opens_function(code(line)))?;
    Some(keep_items(line, at + callee.len() + 1, |place| !places.contains(&place)))
}
