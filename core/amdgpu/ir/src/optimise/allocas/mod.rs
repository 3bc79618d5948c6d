//! Keeps private arrays out of scratch memory: a small one becomes a vector in registers, and in a kernel any other can
//! become each work-item's slice of an LDS array, as long as that costs no occupancy.
//!
//! ```text
//! %a = alloca [4 x i32], addrspace(5)
//! %p = getelementptr i32, ptr addrspace(5) %a, i32 %i     =>     %x = extractelement <4 x i32> %a, i32 %i
//! %x = load i32, ptr addrspace(5) %p
//! ```

mod into_lds;
mod into_vector;
mod lds_room;
mod vector_plan;

use amdgpu::info::{Convention, number_attr};
use amdgpu::subtarget::Feature;

use self::lds_room::Room;
use self::vector_plan::Plan;
use crate::prelude::*;

const NO_VECTORS: Flag<bool> =
    Flag::switch("disable-promote-alloca-to-vector", false, "Turns no private array into a vector.");
const NO_LDS: Flag<bool> = Flag::switch("disable-promote-alloca-to-lds", false, "Moves no private array to LDS.");
const BUDGET_BYTES: Flag<u32> = Flag::count(
    "amdgpu-promote-alloca-to-vector-limit",
    0,
    "The bytes of which private arrays get a share as vectors, in place of the function's VGPRs.",
);
const MAX_REGS: Flag<u32> =
    Flag::count("amdgpu-promote-alloca-to-vector-max-regs", 32, "The most VGPRs that one private array may take.");
const SHARE: Flag<u32> =
    Flag::count("amdgpu-promote-alloca-to-vector-vgpr-ratio", 4, "Private arrays may take one in so many VGPRs.");
const LOOP_WEIGHT: Flag<u32> = Flag::count(
    "promote-alloca-vector-loop-user-weight",
    4,
    "How much more an access counts for each loop around it, when private arrays compete.",
);

/// What a function that is called may count on.
const CALLEE_VGPRS: u32 = 32;

pub static PASS: Pass = Pass {
    name: "amdgpu-promote-alloca",
    title: "AMDGPU Promote Alloca",
    sentence: "Moves private arrays into vector registers or LDS.",
    optional: true,
    flags: &[NO_VECTORS.spec, NO_LDS.spec, BUDGET_BYTES.spec, MAX_REGS.spec, SHARE.spec, LOOP_WEIGHT.spec],
    run: Run::Function(run),
    ..Pass::BASE
};

/// Why an array cannot go somewhere.
type Reason = &'static str;

struct Array {
    alloca: ValueId,
    ty: TypeId,
    /// Those of the `alloca`, and of each pointer that is made from it.
    uses: Vec<Use>,
}

fn run(ir: &mut Module, function: GlobalId, cx: &mut Context) -> Result<()> {
    let gcn = Gcn::of(cx);
    let mut arrays = arrays(ir, function, cx);
    if arrays.is_empty() || !gcn.st.has(Feature::PromoteAlloca) {
        return Ok(());
    }
    // A flag that is given wins over the attribute of the same name.
    let setting = |flag: Flag<u32>| {
        number_attr(&ir[function], flag.name()).map(|own| cx.options.given(flag).or(own).unwrap_or(cx.get(flag)))
    };
    let (max_regs, share) = (setting(MAX_REGS)?, setting(SHARE)?);
    let mut room = Room::new(ir, function, &gcn)?;
    let mut spare_bits = vector_bits(ir, function, &gcn, &room, cx)?
        .checked_div(share)
        .ok_or_else(|| Error::crash(format!("{} is 0, and llc divides by it", SHARE.name())))?;

    let loops = Loops::of_function(&ir.cfg(function));
    let weight = |at: &Use| match ir[at.user].op {
        Op::GetElementPtr | Op::Select | Op::Phi => 0,
        _ => 1 + u64::from(cx.get(LOOP_WEIGHT)) * u64::from(loops.depth(ir[at.user].parent)),
    };
    arrays.arrange_by_key(|array| std::cmp::Reverse(array.uses.iter().map(weight).sum::<u64>()));
    let choices = |array: Array| {
        let as_vector = if cx.get(NO_VECTORS) { Err("that is turned off") } else { Plan::new(ir, &array, max_regs) };
        let in_lds = if cx.get(NO_LDS) { Err("that is turned off") } else { into_lds::check(ir, &array, &gcn) };
        (array, as_vector, in_lds)
    };
    let (mut replaced, mut copies) = (FxHashMap::default(), OrderedSet::default());
    for (array, as_vector, in_lds) in arrays.into_iter().map(choices).collect::<Vec<_>>() {
        let bits = ir.size_in_bits(array.ty) as u32;
        let no_vector = match as_vector {
            Ok(plan) if bits <= spare_bits => {
                spare_bits -= bits;
                cx.did(array.alloca, || format!("became a {}", ir.show_type(plan.ty)));
                into_vector::apply(ir, &array, &plan, &mut replaced);
                continue;
            }
            Ok(_) => "the VGPRs for arrays are used up",
            Err(reason) => reason,
        };
        match in_lds.and_then(|()| room.take(ir, &array, &gcn)) {
            Ok(()) => {
                cx.did(array.alloca, || format!("moved to LDS; it is no vector because {no_vector}"));
                into_lds::apply(ir, &array, &gcn, &mut copies);
            }
            Err(no_lds) => cx.declined(array.alloca, || {
                format!("stays in scratch: it is no vector because {no_vector}, and not in LDS because {no_lds}")
            }),
        }
    }
    // A copy between two arrays waits until both have moved.
    copies.into_iter().for_each(|copy| into_lds::call_anew(ir, copy));
    Ok(())
}

/// The bits of which the arrays get a share.
fn vector_bits(ir: &Module, function: GlobalId, gcn: &Gcn, room: &Room, cx: &Context) -> Result<u32> {
    let block = number_attr(&ir[function], "amdgpu-dynamic-vgpr-block-size")?.filter(|size| matches!(size, 16 | 32));
    let vgprs = gcn.st.max_vgprs_for_waves(room.least_waves, block.unwrap_or(0));
    let is_called = !gcn.convention.is_entry() && !ir.func(function).has_attr("alwaysinline");
    Ok(match cx.get(BUDGET_BYTES) {
        0 if is_called => 32 * vgprs.min(CALLEE_VGPRS),
        0 => 32 * vgprs,
        bytes => bytes.wrapping_mul(8),
    })
}

fn arrays(ir: &Module, function: GlobalId, cx: &Context) -> Vec<Array> {
    let array = |alloca: ValueId| {
        let ty = ir[alloca].allocated_type().filter(|_| ir.is_one(ir[alloca].operands[0]))?;
        let uses = all_uses(ir, alloca)
            .inspect_err(|reason| cx.declined(alloca, || format!("stays in scratch, because {reason}")));
        Some(Array { alloca, ty, uses: uses.ok()? })
    };
    ir.insts(ir.entry(function)).filter_map(array).collect()
}

fn all_uses(ir: &Module, alloca: ValueId) -> Result<Vec<Use>, Reason> {
    let (mut uses, mut seen, mut pending) = (Vec::new(), FxHashSet::default(), vec![alloca]);
    while let Some(pointer) = pending.pop() {
        if !seen.insert(pointer) {
            continue;
        }
        for at in ir.uses(pointer) {
            match (ir[at.user].op, &ir[at.user].operands[..]) {
                (Op::Store, _) if at.index == 0 => return Err("its address is stored"),
                (Op::GetElementPtr, _) | (Op::Phi, [_]) => pending.push(at.user),
                (Op::Select, &[_, a, b]) | (Op::Phi, &[a, b])
                    if is_kin(ir, alloca, if a == pointer { b } else { a }) =>
                {
                    pending.push(at.user)
                }
                (Op::Select | Op::Phi, _) => return Err("its address is merged with others"),
                _ => {}
            }
            uses.push(at);
        }
    }
    Ok(uses)
}

/// Whether `pointer` can change its address space together with `alloca`.
fn is_kin(ir: &Module, alloca: ValueId, pointer: ValueId) -> bool {
    ir.is_zero(pointer) || ir.underlying_object(pointer) == alloca
}
