//! Merges loads, or stores, of neighbouring addresses into one wider or paired instruction.
//!
//! ```text
//! %1 = GLOBAL_LOAD_DWORD %0, 0        %3 = GLOBAL_LOAD_DWORDX2 %0, 0
//! %2 = GLOBAL_LOAD_DWORD %0, 4   =>   %1 = COPY %3.sub0;  %2 = COPY %3.sub1
//! ```

mod access;
mod join;
mod shared_base;

use access::{Access, Kind};
use codegen::analysis::{Aliasing, may_alias};
use rustc_hash::FxHashMap;
use shared_base::SharedBases;

use crate::prelude::*;

pub static PASS: Pass = Pass {
    name: "si-load-store-opt",
    title: "SI Load Store Optimizer",
    sentence: "Merges neighbouring loads or stores into a wider one, and moves constants into their offsets.",
    optional: true,
    needs: Properties::SSA,
    run: |func, cx| {
        if func.st().has(Feature::LoadStoreOpt) {
            let aliasing = cx.get_or_default();
            for block in func.block_list() {
                merge_in_block(func, block, aliasing);
            }
        }
        Ok(())
    },
    ..Pass::BASE
};

/// An access, unless it has been merged into one that goes no further, and its position in the block.
type Entry = (Option<Access>, usize);

fn merge_in_block(func: &mut Function, block: Block, aliasing: &Aliasing) {
    let (mut bases, insts) = (SharedBases::new(func, block), func.insts(block).to_vec());
    let is_fence = |data: &InstData| data.has_ordered_access() || data.has_side_effects();
    let sections: Vec<&[Inst]> = insts.split_inclusive(|&inst| is_fence(&func[inst])).collect();
    for section in sections {
        let (mut groups, mut by_address) = (Vec::<Vec<Entry>>::new(), FxHashMap::default());
        for (position, &inst) in section.iter().enumerate() {
            bases.share(func, inst);
            let access =
                (func[inst].may_load_or_store() && !is_fence(&func[inst])).then(|| Access::of(func, inst)).flatten();
            let Some((access, address)) = access.and_then(|access| Some((access, access.address(func)?))) else {
                continue;
            };
            let group = *by_address.entry((access.kind, access.is_store, address)).or_insert(groups.len());
            groups.resize_with(groups.len().max(group + 1), Vec::new);
            groups[group].push((Some(access), position));
        }
        for mut group in groups {
            group.arrange_by_key(|entry| {
                entry.0.filter(|access| access.kind != Kind::Image).map(|access| access.offset)
            });
            while merge_neighbours(func, &mut group, aliasing) {}
        }
    }
}

/// One sweep over accesses in the order of their offsets. Returns whether it made one that could grow further.
fn merge_neighbours(func: &mut Function, group: &mut Vec<Entry>, aliasing: &Aliasing) -> bool {
    let (mut index, mut can_grow) = (0, false);
    while let Some(&[mut first, mut second]) = group.get(index..index + 2) {
        if second.1 < first.1 {
            (first, second) = (second, first);
        }
        let merged = first.0.zip(second.0).and_then(|(a, b)| Some((a, b, merge(func, &a, &b, aliasing)?)));
        let Some((a, b, new)) = merged else {
            index += 1;
            continue;
        };
        can_grow |= a.kind != Kind::Lds && a.width + b.width < if a.is_scalar() { 8 } else { 4 };
        group.remove(index);
        group[index] = (Access::of(func, new), if a.is_store { second.1 } else { first.1 });
    }
    can_grow
}

/// A load moves up to the first, and a store down to the second.
fn merge(func: &mut Function, first: &Access, second: &Access, aliasing: &Aliasing) -> Option<Inst> {
    let (moved, place) = if first.is_store { (first.inst, second.inst) } else { (second.inst, first.inst) };
    let mut between = func.insts_between(func.after(first.inst), second.inst);
    let objection =
        first.objection(func, second).or_else(|| between.find_map(|other| hindrance(func, moved, other, aliasing)));
    if let Some(reason) = objection {
        func.declined(&[second.inst, first.inst], || format!("is not merged with the access beside it: {reason}"));
        return None;
    }
    let new = join::join(func, first, second, place)?;
    func.did(&[new], || "does the work of two neighbouring accesses".into());
    Some(new)
}

fn hindrance(func: &Function, moved: Inst, other: Inst, aliasing: &Aliasing) -> Option<&'static str> {
    let (a, b) = (&func[moved], &func[other]);
    if b.may_load_or_store() && (a.may_store() || b.may_store()) && may_alias(func, moved, other, Some(aliasing)) {
        return Some("an access between them may touch the same memory");
    }
    let touches = |operand: &&Operand| operand.is_def() || operand.reads();
    let clash = |own: &Operand| {
        b.operands().iter().filter(touches).any(|its| its.reg() == own.reg() && (own.is_def() || its.is_def()))
    };
    a.operands()
        .iter()
        .filter(touches)
        .any(clash)
        .then_some("an instruction between them sets a register that it needs")
}
