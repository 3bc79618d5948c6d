//! Drops instructions, and gives their users something else: poison, zero, an operand or a new argument.

use std::collections::BTreeMap;

use super::function::{Function, Statement, edit};
use super::names::POISON;
use super::types::{Types, zero};
use crate::reduce::outline::{Outline, Piece};

fn pieces(outline: &Outline, is_wanted: fn(&Statement) -> bool) -> Vec<Piece> {
    let functions = Function::all(outline);
    let statements = functions.iter().flat_map(Function::statements);
    statements.filter(|statement| is_wanted(statement)).map(|statement| statement.piece.clone()).collect()
}

pub(super) fn instructions(outline: &Outline) -> Vec<Piece> {
    pieces(outline, |statement| !statement.is_idle() && !statement.is_terminator())
}

pub(super) fn results(outline: &Outline) -> Vec<Piece> {
    pieces(outline, |statement| statement.result().is_some() && !statement.is_terminator())
}

/// The instructions whose results nothing uses but other such instructions below them.
pub(super) fn unused(outline: &Outline) -> Vec<Piece> {
    let mut pieces = Vec::new();
    for function in Function::all(outline).iter().rev() {
        let mut uses: BTreeMap<&str, usize> = BTreeMap::new();
        for name in function.statements().flat_map(Statement::operands) {
            *uses.entry(name).or_default() += 1;
        }
        for statement in function.statements().rev() {
            if statement.result().is_some_and(|name| uses.get(name).is_none_or(|&count| count == 0)) {
                for name in statement.operands() {
                    uses.entry(name).and_modify(|count| *count -= 1);
                }
                pieces.push(statement.piece.clone());
            }
        }
    }
    pieces.reverse();
    pieces
}

pub(super) fn make_poison(outline: &Outline, pieces: &[Piece]) -> String {
    edit(outline, pieces, |function, chosen| {
        function.drop_statements(|statement| chosen.has(&statement.piece).then(|| POISON.to_owned()));
    })
}

pub(super) fn make_zero(outline: &Outline, pieces: &[Piece]) -> String {
    let types = Types::of(outline.text);
    edit(outline, pieces, |function, chosen| {
        let types = types.in_function(function);
        function.drop_statements(|statement| {
            let name = statement.result().filter(|_| chosen.has(&statement.piece))?;
            Some(zero(types.get(name).copied()).to_owned())
        });
    })
}

/// Users take an operand that has the result's type: the first, or with `skipped` a later one.
pub(super) fn forward(outline: &Outline, pieces: &[Piece], skipped: usize) -> String {
    let types = Types::of(outline.text);
    edit(outline, pieces, |function, chosen| {
        let types = types.in_function(function);
        function.drop_statements(|statement| {
            let ty = types.get(statement.result().filter(|_| chosen.has(&statement.piece))?)?;
            statement.operands().filter(|&name| types.get(name) == Some(ty)).nth(skipped).map(str::to_owned)
        });
    })
}

/// Unlike a constant, an argument keeps its users from being folded away.
pub(super) fn make_arguments(outline: &Outline, pieces: &[Piece]) -> String {
    let types = Types::of(outline.text);
    let used = super::globals::used_names(outline);
    edit(outline, pieces, |function, chosen| {
        // Its calls would lack the new arguments.
        if used.contains(function.name.as_str()) {
            return;
        }
        let types = types.in_function(function);
        let mut moved = Vec::new();
        for block in &mut function.blocks {
            block.statements.retain(|statement| {
                let name = statement.result().filter(|_| chosen.has(&statement.piece));
                let Some(typed) = name.and_then(|name| types.get_key_value(name)) else { return true };
                moved.push(typed);
                false
            });
        }
        let end = function.parameters().last().map_or(function.parameters_start, |last| last.end);
        let mut added = String::new();
        for (name, ty) in moved {
            let comma = if end > function.parameters_start || !added.is_empty() { ", " } else { "" };
            added += &format!("{comma}{ty} {}", function.movable_name(name));
        }
        function.header.insert_str(end, &added);
    })
}

/// The text without the statement at `offset`. The last of a block becomes `unreachable`.
pub(super) fn without_statement(outline: &Outline, offset: usize) -> String {
    edit(outline, std::slice::from_ref(&(offset..offset)), |function, _| {
        let mut ends = function.blocks.iter_mut().filter_map(|block| block.end_mut());
        match ends.find(|end| end.piece.contains(&offset)) {
            Some(end) => {
                function.replacements.extend(end.result().map(|name| (name.to_owned(), POISON.to_owned())));
                end.rewrite("unreachable");
                super::blocks::mend_phis(function, &[]);
            }
            None => function.drop_statements(|it| it.piece.contains(&offset).then(|| POISON.to_owned())),
        }
    })
}
