//! The callee's stack slots become the caller's, and live only while the copy runs.

use intrinsic::{LIFETIME_END, LIFETIME_START, STACKRESTORE, STACKSAVE};
use ir::{Linkage, Location, Metadata};
use ir_analysis::values::Scope;

use super::Site;
use crate::edit::frame::{copy_bytes, mark_lifetime};
use crate::prelude::*;

pub(super) struct Arguments {
    /// What stands for each parameter.
    pub values: Vec<ValueId>,
    /// The `byval` ones that have a slot of their own, by number.
    copied: Vec<(usize, TypeId)>,
}

pub(super) fn pass_arguments(ir: &mut Module, site: Site, cx: &Context) -> Arguments {
    let callee = ir.func(site.callee).clone();
    let mut arguments = Arguments { values: ir[site.call].args().to_vec(), copied: Vec::new() };
    for (index, param) in callee.params.iter().enumerate() {
        let Some(ty) = ir.arg_attrs(site.call, index).find_map(|attrs| attrs.ty("byval")) else { continue };
        let (source, align) = (arguments.values[index], param.attrs.int("align").unwrap_or(1));
        let known = Scope::new(cx).assuming().at(site.call).on(ir).known_align(source);
        if callee.attrs.memory().only_reads() && (known >= align || raise_align(ir, source, align)) {
            continue;
        }
        let (count, name) = (ir.i32(1), ir.name(source).to_owned());
        let detail = Detail::Alloca { ty, align: align.max(ir.preferred_align(ty)) };
        let draft = Draft::new(Op::Alloca, ir.value_type(source), &[count]).with(detail);
        arguments.values[index] = ir.insert(ir.pos_at_start(ir.entry(site.caller)), draft, &name);
        ir.set_origin(arguments.values[index], site.call);
        arguments.copied.push((index, ty));
    }
    arguments
}

/// Gives a slot or a variable at least this alignment, if that costs nothing.
fn raise_align(ir: &mut Module, pointer: ValueId, align: u64) -> bool {
    let object = ir.without_pointer_casts(pointer);
    if ir.op(object) == Some(Op::Alloca) && ir.layout().stack_align.is_none_or(|stack| align <= stack) {
        ir.set_align(object, align.max(ir[object].align().unwrap_or(1)));
        return true;
    }
    let Some(id) = ir.as_global(object).filter(|&id| ir[id].as_variable().is_some()) else { return false };
    let global = &ir[id];
    let is_final = !global.is_declaration() && (global.linkage == Linkage::External || global.linkage.is_local());
    let is_free = is_final && global.dso_local && (global.section.is_none() || global.align.is_none());
    if is_free && ir.known_global_align(id) < align {
        ir.global_mut(id).align = Some(align);
    }
    ir.known_global_align(id) >= align
}

impl Arguments {
    pub(super) fn slots(&self) -> Vec<ValueId> {
        self.copied.iter().map(|&(index, _)| self.values[index]).collect()
    }

    pub(super) fn fill_slots(&self, ir: &mut Module, site: Site) {
        for &(index, ty) in &self.copied {
            let stated = ir[site.call].as_call().and_then(|call| call.arg_attrs[index].int("align"));
            let (to, from) =
                ((self.values[index], ir[self.values[index]].align()), (ir[site.call].operands[index], stated));
            let size = ir.i64(ir.store_size(ty));
            let mut b = Builder::new(ir, site.start(ir));
            b.origin = Some(site.call);
            if b.loc.is_none() && b.subprogram_of(site.caller).is_some() {
                let scope = b.subprogram_of(site.callee);
                b.loc = scope.map(|scope| b.intern_md(Metadata::Location(Location::new(0, 0, scope, None))));
            }
            copy_bytes(&mut b, to, from, size);
        }
    }
}

/// An `alloca` that would be static in an entry block.
pub(super) fn has_fixed_size(ir: &Module, inst: ValueId) -> bool {
    ir[inst].op == Op::Alloca && ir.is_constant(ir[inst].operands[0]) && !ir[inst].flags.contains(Flags::INALLOCA)
}

pub(super) fn hoist_and_delimit(ir: &mut Module, site: Site, mut slots: Vec<ValueId>, grows_stack: bool) {
    slots.extend(hoist(ir, site));
    slots.retain(|&slot| {
        let is_empty =
            ir.is_zero(ir[slot].operands[0]) || ir[slot].allocated_type().is_some_and(|ty| ir.alloc_size(ty) == 0);
        !is_empty && !ir[slot].flags.contains(Flags::SWIFTERROR) && !ir.users(slot).any(|it| ir.is_lifetime_marker(it))
    });
    let (start, returns) = (site.start(ir), site.returns(ir));
    for slot in slots {
        mark_lifetime(&mut Builder::new(ir, start), LIFETIME_START, slot);
        for &ret in &returns {
            mark_lifetime(&mut Builder::before(ir, ret), LIFETIME_END, slot);
        }
    }
    if grows_stack {
        let pointer = ir.ptr_type(ir.layout().alloca_address_space);
        let saved = Builder::new(ir, site.start(ir)).named("savedstack").call_intrinsic(STACKSAVE, &[pointer], &[]);
        for ret in returns {
            Builder::before(ir, ret).call_intrinsic(STACKRESTORE, &[pointer], &[saved]);
        }
    }
}

/// Moves the slots of a fixed size from the copy's first block to the caller's.
fn hoist(ir: &mut Module, site: Site) -> Vec<ValueId> {
    let pos = ir.pos_at_start(ir.entry(site.caller));
    let moves = |ir: &Module, inst| has_fixed_size(ir, inst) && ir.is_used(inst);
    let (mut hoisted, mut next) = (Vec::new(), ir.insts(site.blocks(ir)[0]).next());
    while let Some(inst) = next {
        let run: Vec<ValueId> = ir.insts_from(inst).take_while(|&it| moves(ir, it)).collect();
        next = ir.next(run.last().copied().unwrap_or(inst));
        if let Some(next) = next.filter(|_| !run.is_empty()) {
            // The debug records between two slots go along, and those before the first stay.
            let staying = std::mem::take(ir.records_mut(inst));
            ir.records_mut(next).splice(0..0, staying);
            ir.splice(&run, pos);
            hoisted.extend(run);
        } else if ir[inst].op == Op::Alloca && !ir.is_used(inst) {
            ir.erase(inst);
        }
    }
    hoisted
}
