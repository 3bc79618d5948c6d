//! Drops functions and the other entities of a module, so that no name is left without its definition.

use std::collections::BTreeSet;

use mir::Gather;

use super::function::Chosen;
use super::names::{self, POISON, Replacements, names};
use crate::ir_text::{assignment, code, opens_function};
use crate::reduce::ir;
use crate::reduce::outline::{Line, Outline, Piece, edited, piece_of};

fn is_definition(entity: &[Line]) -> bool {
    opens_function(code(entity[0].text))
}

/// The global, type, comdat or group of attributes that `entity` defines or declares.
fn own_name<'a>(entity: &[Line<'a>]) -> Option<&'a str> {
    let code = code(entity[0].text);
    match assignment(code.trim_start_matches("attributes ")) {
        Some((name, _)) => Some(name),
        None => names(code).map(|(_, name)| name).find(|name| name.starts_with('@')),
    }
}

/// What `entity` names, other than itself.
fn uses<'a>(outline: &Outline<'a>, entity: &[Line<'a>]) -> impl Iterator<Item = &'a str> {
    let own = own_name(entity);
    names(&outline.text[piece_of(entity)]).map(|(_, name)| name).filter(move |&name| Some(name) != own)
}

pub(super) fn used_names<'a>(outline: &Outline<'a>) -> BTreeSet<&'a str> {
    ir::entities(outline).into_iter().flat_map(|entity| uses(outline, entity)).collect()
}

pub(super) fn definitions(outline: &Outline) -> Vec<Piece> {
    ir::entities(outline).into_iter().filter(|entity| is_definition(entity)).map(piece_of).collect()
}

/// A function that the rest still names becomes a declaration.
pub(super) fn drop_definitions(outline: &Outline, pieces: &[Piece]) -> String {
    let chosen = Chosen::of(pieces);
    let (dropped, kept): (Vec<_>, Vec<_>) =
        ir::entities(outline).into_iter().partition(|entity| chosen.has(&piece_of(entity)));
    let used: BTreeSet<&str> = kept.into_iter().flat_map(|entity| uses(outline, entity)).gather();
    let edit = |entity: &[Line]| {
        let piece = piece_of(entity);
        if !own_name(entity).is_some_and(|name| used.contains(name)) {
            return Some((piece, String::new()));
        }
        let (_, declaration) = ir::as_declaration(Line { start: piece.start, text: &outline.text[piece.clone()] })?;
        Some((piece, declaration))
    };
    edited(outline.text, dropped.into_iter().filter_map(edit).collect())
}

pub(super) fn others_used_or_not(outline: &Outline) -> Vec<Piece> {
    ir::entities(outline).into_iter().filter(|entity| !is_definition(entity)).map(piece_of).collect()
}

/// Variables, named metadata and the target's lines; and the declarations, types, comdats and groups that are unused.
pub(super) fn others(outline: &Outline) -> Vec<Piece> {
    let used = used_names(outline);
    let droppable = Chosen::of(&ir::declarations(outline));
    let may_go = |entity: &&[Line]| {
        let is_unused = own_name(entity).is_none_or(|name| !used.contains(name));
        !is_definition(entity) && droppable.has(&piece_of(entity)) && (is_unused || entity[0].code().starts_with('@'))
    };
    ir::entities(outline).into_iter().filter(may_go).map(piece_of).collect()
}

/// The uses of a global become poison.
pub(super) fn drop_others(outline: &Outline, pieces: &[Piece]) -> String {
    let chosen = Chosen::of(pieces);
    let dropped = ir::entities(outline).into_iter().filter(|entity| chosen.has(&piece_of(entity)));
    let globals = dropped.filter_map(own_name).filter(|name| name.starts_with('@'));
    let replacements: Replacements = globals.map(|name| (name.to_owned(), POISON.to_owned())).collect();
    names::replace(&outline.without(pieces), &replacements)
}
