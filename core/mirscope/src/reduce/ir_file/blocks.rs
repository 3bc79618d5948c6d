//! Drops blocks, edges and labels, and mends the branches and phis that named them.

use std::collections::{BTreeMap, BTreeSet};

use mir::Gather;

use super::function::{Block, Function, Statement, edit};
use super::names::{POISON, items, names};
use crate::ir_text::{code, nesting, unquoted};
use crate::reduce::outline::{Outline, Piece};

/// Which target a branch keeps.
#[derive(Clone, Copy)]
pub(super) enum Target {
    First,
    Last,
}

fn pieces(outline: &Outline, skipped: usize, piece: fn(&Block) -> Option<&Piece>) -> Vec<Piece> {
    let functions = Function::all(outline);
    functions.iter().flat_map(|function| &function.blocks[skipped..]).filter_map(piece).cloned().collect()
}

pub(super) fn all_but_entries(outline: &Outline) -> Vec<Piece> {
    pieces(outline, 1, |block| Some(&block.piece))
}

pub(super) fn labels(outline: &Outline) -> Vec<Piece> {
    pieces(outline, 0, |block| Some(&block.label.as_ref()?.piece))
}

fn ends(outline: &Outline, is_wanted: fn(&Statement) -> bool) -> Vec<Piece> {
    let functions = Function::all(outline);
    let ends = functions.iter().flat_map(|function| &function.blocks).filter_map(Block::end);
    ends.filter(|end| is_wanted(end)).map(|end| end.piece.clone()).collect()
}

pub(super) fn branches(outline: &Outline) -> Vec<Piece> {
    ends(outline, Statement::is_branch)
}

/// The branches that have a condition.
pub(super) fn choices(outline: &Outline) -> Vec<Piece> {
    ends(outline, |end| end.opcode() == "switch" || end.is_branch() && end.targets().count() > 1)
}

/// This is what ends a loop that has lost its exit.
pub(super) fn make_returns(outline: &Outline, branches: &[Piece]) -> String {
    edit(outline, branches, |function, chosen| {
        let exit = exit(function, &[]);
        for end in function.blocks.iter_mut().filter_map(Block::end_mut).filter(|end| chosen.has(&end.piece)) {
            end.rewrite(&exit);
        }
        mend_phis(function, &[]);
    })
}

pub(super) fn take_only(outline: &Outline, branches: &[Piece], target: Target) -> String {
    edit(outline, branches, |function, chosen| {
        for end in function.blocks.iter_mut().filter_map(Block::end_mut).filter(|end| chosen.has(&end.piece)) {
            let kept = match target {
                Target::First => end.targets().next(),
                Target::Last => end.targets().last(),
            };
            if let Some(jump) = kept.map(|kept| format!("br label {kept}")) {
                end.rewrite(&jump);
            }
        }
        mend_phis(function, &[]);
    })
}

/// A branch to a dropped block takes another of its targets, or else returns.
pub(super) fn drop(outline: &Outline, blocks: &[Piece]) -> String {
    edit(outline, blocks, |function, chosen| {
        let unmendable = function.blocks.iter().filter_map(Block::end).filter(|end| !end.is_branch());
        let needed: BTreeSet<String> = unmendable.flat_map(Statement::targets).map(str::to_owned).gather();
        let goes = |block: &mut Block| chosen.has(&block.piece) && !needed.contains(&block.name);
        let dropped: Vec<Block> = function.blocks.extract_if(1.., goes).collect();
        let results = dropped.iter().flat_map(|block| &block.statements).filter_map(Statement::result);
        function.replacements.extend(results.map(|name| (name.to_owned(), POISON.to_owned())));

        let gone: BTreeSet<&str> = dropped.iter().map(|block| block.name.as_str()).gather();
        let exit = exit(function, &dropped);
        for end in function.blocks.iter_mut().filter_map(Block::end_mut) {
            if end.targets().any(|target| gone.contains(target)) {
                let other = end.targets().find(|target| !gone.contains(target));
                end.rewrite(&other.map_or(exit.clone(), |other| format!("br label {other}")));
            }
        }
        mend_phis(function, &dropped);
    })
}

/// A return of the function's type, as its header or another return shows it.
fn exit(function: &Function, dropped: &[Block]) -> String {
    if function.header.split('@').next().is_some_and(|result| result.trim_end().ends_with(" void")) {
        return "ret void".into();
    }
    let mut ends = function.blocks.iter().chain(dropped).filter_map(Block::end);
    let Some(operand) = ends.find_map(|end| code(&end.text).strip_prefix("ret ")) else { return "unreachable".into() };
    let operand = items(operand).first().map_or("void", |item| &operand[item.clone()]);
    match names(operand).last() {
        Some((at, name)) if at + name.len() == operand.len() => format!("ret {}{POISON}", &operand[..at]),
        _ => format!("ret {operand}"),
    }
}

struct Phi<'t> {
    before: &'t str,
    /// Each as its value and its block. There is at least one.
    entries: Vec<(&'t str, &'t str)>,
    after: &'t str,
}

fn read_phi(statement: &Statement) -> Option<Phi<'_>> {
    if statement.opcode() != "phi" {
        return None;
    }
    let text = &statement.text;
    let mut groups = Vec::new();
    let mut depth = 0;
    for (at, c) in unquoted(text) {
        if depth == 0 && c == '[' {
            groups.push(at + 1);
        }
        depth += nesting(c);
    }
    // The brackets of an array's type hold one item.
    let mut entries = Vec::new();
    let mut span = None;
    for start in groups {
        let inside = &text[start..];
        if let [value, block] = &items(inside)[..] {
            entries.push((&inside[value.clone()], &inside[block.clone()]));
            let end = start + block.end + inside[block.end..].find(']')? + 1;
            span.get_or_insert(start - 1..end).end = end;
        }
    }
    let span = span?;
    Some(Phi { before: &text[..span.start], entries, after: &text[span.end..] })
}

/// Leaves each phi an entry for each edge that is left. One with none becomes poison.
pub(super) fn mend_phis(function: &mut Function, dropped: &[Block]) {
    let known: BTreeSet<String> = function.blocks.iter().chain(dropped).map(|block| block.name.clone()).gather();
    let mut sources: BTreeMap<String, Vec<String>> = BTreeMap::new();
    for block in &function.blocks {
        for successor in block.successors() {
            sources.entry(successor.to_owned()).or_default().push(block.name.clone());
        }
    }
    for block in &mut function.blocks {
        let sources = sources.remove(&block.name).unwrap_or_default();
        block.statements.retain_mut(|statement| {
            let Some(Phi { before, entries, after }) = read_phi(statement) else { return true };
            let mut edges: BTreeMap<&str, usize> = BTreeMap::new();
            for source in &sources {
                *edges.entry(source).or_default() += 1;
            }
            let mut kept = Vec::new();
            for &(value, from) in &entries {
                match edges.get_mut(from) {
                    Some(left) if *left > 0 => *left -= 1,
                    // A block with no label is beyond the look of lines.
                    _ if !known.contains(from) => {}
                    _ => continue,
                }
                kept.push(format!("[ {value}, {from} ]"));
            }
            if kept.is_empty() {
                function.replacements.extend(statement.result().map(|name| (name.to_owned(), POISON.to_owned())));
            } else if kept.len() < entries.len() {
                statement.text = [before, &kept.join(", "), after].concat();
            }
            !kept.is_empty()
        });
    }
}

/// Joins each block to the only one that leads to it, or if none does, to the one above.
pub(super) fn merge(outline: &Outline, labels: &[Piece]) -> String {
    edit(outline, labels, |function, chosen| {
        let is_chosen = |block: &Block| block.label.as_ref().is_some_and(|label| chosen.has(&label.piece));
        let mut at = 1;
        while let Some(block) = function.blocks.get(at) {
            match is_chosen(block).then(|| host(function, at)).flatten() {
                Some(host) => append(function, at, host),
                None => at += 1,
            }
        }
        let entry = &function.blocks[0];
        let is_named = |name: &str| name == entry.name || function.replacements.get(name) == Some(&entry.name);
        if is_chosen(entry) && !function.statements().flat_map(Statement::operands).any(is_named) {
            function.blocks[0].label = None;
            // The entry now takes a number, which a value may have had.
            let number = function.entry_name();
            if function.statements().any(|it| it.result() == Some(&number))
                && !function.replacements.contains_key(&number)
            {
                function.movable_name(&number);
            }
        }
    })
}

/// The block that can take in the one at `at`.
fn host(function: &Function, at: usize) -> Option<usize> {
    let name = &function.blocks[at].name;
    let leads_here = |(_, block): &(usize, &Block)| block.successors().any(|successor| successor == name);
    let mut sources = function.blocks.iter().enumerate().filter(leads_here).map(|(source, _)| source);
    let host = sources.next().unwrap_or(at - 1);
    let end = function.blocks[host].end()?;
    let is_plain = matches!(end.opcode(), "br" | "ret" | "unreachable") && end.targets().all(|target| target == name);
    (is_plain && host != at && sources.next().is_none()).then_some(host)
}

fn append(function: &mut Function, at: usize, host: usize) {
    let mut block = function.blocks.remove(at);
    block.statements.retain(|statement| {
        let Some((phi, name)) = read_phi(statement).zip(statement.result()) else { return true };
        function.replacements.insert(name.to_owned(), phi.entries[0].0.to_owned());
        false
    });
    if host + 1 != at {
        for name in block.statements.iter().filter_map(Statement::result) {
            function.movable_name(name);
        }
    }
    let host = &mut function.blocks[host - usize::from(host > at)];
    if let Some(end) = host.statements.iter().rposition(|statement| !statement.is_idle()) {
        host.statements.remove(end);
    }
    host.statements.append(&mut block.statements);
    function.replacements.insert(block.name, host.name.clone());
}
