//! Replaces each operation on a pair with operations on its resource and its offset. A pair remains only where it is passed,
//! returned or put in an aggregate.

mod accesses;
mod choices;
mod pointers;
mod records;

use super::builder;
use super::types::as_pair;
use crate::prelude::*;

/// How long a chain of pointers may be whose definitions come after their use in the text.
const MAX_DEPTH: u32 = 256;

/// The resource and the offset.
type Parts = [ValueId; 2];
const SUFFIXES: [&str; 2] = ["rsrc", "off"];

#[derive(Default)]
struct Splitter {
    parts: FxHashMap<ValueId, Parts>,
    /// What has taken the place of a value that may be in `parts`.
    heirs: FxHashMap<ValueId, ValueId>,
    /// The instructions whose work is done by others now.
    rewritten: FxHashSet<ValueId>,
    /// The phis and selects of pairs.
    choices: Vec<ValueId>,
    depth: u32,
}

pub(super) fn split(ir: &mut Module, cx: &Context, function: GlobalId) -> Result<()> {
    let originals: Vec<ValueId> = ir.body(function).collect();
    let mut splitter = Splitter::default();
    for &inst in &originals {
        if !splitter.rewritten.contains(&inst) {
            splitter.rewrite(ir, inst)?;
        }
    }
    splitter.settle_choices(ir)?;
    splitter.split_records(ir, function)?;
    for inst in originals.into_iter().filter(|inst| splitter.rewritten.contains(inst)) {
        cx.did(inst, || "works on the buffer's resource and the offset, which are all that the selector knows");
        splitter.retire(ir, inst);
    }
    Ok(())
}

fn is_pair(ir: &Module, value: ValueId) -> bool {
    as_pair(ir, ir.value_type(value)).is_some()
}

/// `new` may be a constant, or a value that was there before.
fn inherit_attachments(ir: &mut Module, new: ValueId, old: ValueId) {
    if ir.instruction(new).is_some() {
        ir.copy_attachments(old, new, |_| true);
    }
}

fn inherit(ir: &mut Module, new: ValueId, old: ValueId) {
    inherit_attachments(ir, new, old);
    ir.take_name(new, old);
}

fn after(ir: &Module, inst: ValueId) -> Pos {
    match ir[inst].op {
        Op::Phi => ir.pos_after_phis(ir[inst].parent),
        op if op.is_terminator() => ir.pos_after_phis(ir[inst].blocks[0]),
        _ => ir.pos_after(inst),
    }
}

/// Writes after `inst`, with its location.
fn builder_after(ir: &mut Module, inst: ValueId) -> Builder<'_> {
    let mut b = builder(ir, inst);
    b.pos = after(&b, inst);
    b
}

fn extract(b: &mut Builder, pair: ValueId) -> Parts {
    [0, 1].map(|part| {
        let name = format!("{}.{}", b.name(pair), SUFFIXES[part]);
        b.named(name).extract_value(pair, &[part as u32])
    })
}

impl Splitter {
    fn rewrite(&mut self, ir: &mut Module, inst: ValueId) -> Result<()> {
        if let Some(parts) = self.pointer(ir, inst)? {
            self.parts.insert(inst, parts);
            self.rewritten.insert(inst);
        } else if let Some(new) = self.reader(ir, inst)? {
            self.replace(ir, inst, new);
            self.rewritten.insert(inst);
        }
        Ok(())
    }

    fn replace(&mut self, ir: &mut Module, old: ValueId, new: ValueId) {
        let new = self.current(new);
        if old != new {
            ir.replace_uses(old, new);
            self.heirs.insert(old, new);
        }
    }

    fn current(&self, mut value: ValueId) -> ValueId {
        while let Some(&heir) = self.heirs.get(&value) {
            value = heir;
        }
        value
    }

    fn known_parts(&self, pair: ValueId) -> Option<Parts> {
        Some(self.parts.get(&pair)?.map(|part| self.current(part)))
    }

    fn operand_parts(&mut self, ir: &mut Module, inst: ValueId, index: usize) -> Result<Parts> {
        self.parts_of(ir, ir[inst].operands[index])
    }

    fn parts_of(&mut self, ir: &mut Module, pair: ValueId) -> Result<Parts> {
        if !self.parts.contains_key(&pair) && !self.rewritten.contains(&pair) && ir.instruction(pair).is_some() {
            if self.depth == MAX_DEPTH {
                let what = format!(
                    "a chain of more than {MAX_DEPTH} buffer fat pointers that are used above their definitions"
                );
                return Err(Error::unsupported(what).at(ir[pair].span));
            }
            self.depth += 1;
            self.rewrite(ir, pair)?;
            self.depth -= 1;
        }
        if let Some(parts) = self.known_parts(pair) {
            return Ok(parts);
        }
        let parts = match ir.owner(pair) {
            Some(function) if ir.is_argument(pair) => {
                let entry = ir.entry(function);
                let first = ir.insts(entry).find(|&inst| !ir.is_static_alloca(inst)).unwrap_or(ir.end(entry));
                let mut b = builder(ir, first);
                b.loc = None;
                extract(&mut b, pair)
            }
            Some(_) => extract(&mut builder_after(ir, pair), pair),
            None => [0, 1].map(|part| ir.member(pair, part).expect("a constant pair has two members")),
        };
        self.parts.insert(pair, parts);
        Ok(parts)
    }

    /// Erases an instruction that was rewritten. Users that want the whole pair get it put together.
    fn retire(&self, ir: &mut Module, inst: ValueId) {
        if let Some(parts) = self.known_parts(inst) {
            let mut pair = ir.poison(ir[inst].ty);
            ir.replace_uses_if(inst, pair, |_, at| self.rewritten.contains(&at.user));
            if ir.is_used(inst) {
                let mut b = builder_after(ir, inst);
                for (index, part) in (0..).zip(parts) {
                    pair = b.insert_value(pair, part, &[index]);
                }
                inherit(ir, pair, inst);
                ir.replace_uses(inst, pair);
            }
        }
        ir.erase(inst);
    }
}
