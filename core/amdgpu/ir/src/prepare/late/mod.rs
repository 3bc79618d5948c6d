//! The last rewrites before selection: narrow constant loads become loads of their whole word, and vectors of narrow
//! integers cross between blocks packed into words.
//!
//! ```text
//! %p = getelementptr i8, ptr addrspace(4) %aligned, i64 6        %w = load i32, (%aligned + 4), align 4
//! %x = load i16, ptr addrspace(4) %p, align 2              =>    %x = trunc (lshr %w, 16) to i16
//! ```

mod packing;

use amdgpu::subtarget::Generation;
use ir_analysis::Uniformity;
use ir_analysis::values::{Scope, Shapes};
use ir_passes::edit::dead::erase_dead;

use crate::prelude::*;

const WIDENS_LOADS: Flag<bool> = Flag::switch(
    "amdgpu-late-codegenprepare-widen-constant-loads",
    true,
    "Widens uniform constant loads to their aligned word.",
);

pub static PASS: Pass = Pass {
    name: "amdgpu-late-codegenprepare",
    title: "AMDGPU IR late optimizations",
    sentence: "Widens narrow constant loads, and packs vectors of narrow integers that cross blocks.",
    optional: true,
    flags: &[WIDENS_LOADS.spec],
    run: Run::Function(run),
    ..Pass::BASE
};

const WORD: u64 = 4;

fn run(ir: &mut Module, function: GlobalId, cx: &mut Context) -> Result<()> {
    let gcn = Gcn::of(cx);
    let has_narrow_scalar_loads = gcn.st.generation() >= Generation::Gfx12;
    let widens =
        cx.get(WIDENS_LOADS) && !has_narrow_scalar_loads && ir.body(function).any(|inst| is_narrow_load(ir, inst));
    let uniformity = widens.then(|| Uniformity::new(ir, function, cx));
    let mut packer = packing::Packer::new(&gcn, cx);
    let mut replaced = Vec::new();
    super::visit_backwards(ir, function, |ir, inst| {
        let is_scalar = |uniformity| super::is_scalar_constant_load(ir, inst, uniformity);
        if is_narrow_load(ir, inst) && uniformity.as_ref().is_some_and(is_scalar) && widen(ir, inst, cx) {
            replaced.push(inst);
        }
        packer.pack_web(ir, inst, &mut replaced)
    })?;
    erase_dead(ir, replaced, |_, _| {});
    Ok(())
}

fn is_narrow_load(ir: &Module, inst: ValueId) -> bool {
    let inst = &ir[inst];
    inst.op == Op::Load
        && ir.store_size(inst.ty) < WORD
        && inst.align().is_some_and(|it| (ir.abi_align(inst.ty)..WORD).contains(&it))
}

/// Says whether another value has replaced the load.
fn widen(ir: &mut Module, load: ValueId, cx: &Context) -> bool {
    let (ty, address) = (ir[load].ty, ir[load].operands[0]);
    let (base, offset) = ir.without_offsets(address, false);
    if Scope::new(cx).assuming().on(ir).known_align(base) < WORD {
        cx.declined(
            load,
            || "stays narrow, so the vector unit loads it: its base is not known to be aligned to 4 bytes",
        );
        return false;
    }
    cx.did(load, || "reads its whole aligned word, which the scalar unit can load");
    let skipped = (&offset & (WORD as i64 - 1)).limited(u32::MAX);
    if skipped == 0 {
        ir.set_align(load, WORD);
        return false;
    }
    let mut b = Builder::before(ir, load);
    let address_type = b.value_type(address);
    let base = b.addrspacecast(base, address_type);
    let offset = b.scalar_int(offset.sext(64) - i64::from(skipped));
    let start = b.ptr_add(base, offset);
    let word = b.load(TypeId::I32, start, WORD);
    b.copy_attachments(load, word, |kind| kind != "range");
    let lowered = b.lshr(word, 8 * skipped);
    let bits = b.size_in_bits(ty) as u32;
    let narrow = b.int_type(bits);
    let value = b.trunc(lowered, narrow);
    let value = b.bitcast(value, ty);
    ir.replace_uses(load, value);
    true
}
