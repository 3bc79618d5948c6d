//! Where all lanes of a wave update one address, they combine their values and a single lane does the atomic operation.
//!
//! ```text
//! %old = atomicrmw add %uniform, 5     =>     the first lane:  %base = atomicrmw add %uniform, 5 * active lanes
//!                                             each lane:       %old = %base + 5 * active lanes below it
//! ```

mod scan;

use amdgpu::address_space::{GLOBAL, LOCAL};
use amdgpu_facts::Feature;
use amdgpu_facts::intrinsic::{BALLOT, MBCNT_HI, MBCNT_LO, PS_LIVE, READFIRSTLANE, STRICT_WWM};
use ir::CallingConv;
use ir_passes::edit::split::insert_if;
use ir_passes::edit::ssa::phi_of;
use ir_passes::edit::strict;
use ir_passes::expand::atomics::plain::is_in_strict_function;

use self::scan::{Scan, combine, identity};
use crate::prelude::*;

pub static PASS: Pass = Pass {
    name: "amdgpu-atomic-optimizer",
    title: "AMDGPU atomic optimizations",
    sentence: "Lets one lane do an atomic operation for the whole wave, where all lanes use one address.",
    optional: true,
    run: Run::Function(run),
    ..Pass::BASE
};

pub const STRATEGY: Flag<&str> = Flag::choice(
    "amdgpu-atomic-optimizer-strategy",
    &["Iterative", "DPP", "None"],
    "How the lanes of a wave combine their values before one of them does the atomic operation.",
);

/// How the values of the lanes become one.
#[derive(Clone, Copy, PartialEq)]
enum Method {
    /// They are all the same, so only their number counts.
    Count,
    Dpp,
    Loop,
}

#[derive(Clone, Copy)]
struct Atomic {
    inst: ValueId,
    op: RmwOp,
    /// Which operand is the value. The others say where it goes.
    value_index: usize,
}

fn run(ir: &mut Module, function: GlobalId, cx: &mut Context) -> Result<()> {
    let atomics: Vec<Atomic> = ir.body(function).filter_map(|inst| Atomic::of(ir, inst)).collect();
    if atomics.is_empty() {
        return Ok(());
    }
    let (gcn, uniformity) = (Gcn::of(cx), Uniformity::new(ir, function, cx));
    let mut chosen = Vec::new();
    for atomic in atomics {
        match atomic.method(ir, cx, &uniformity) {
            Ok(method) => chosen.push((atomic, method)),
            Err(reason) => cx.declined(atomic.inst, || format!("each lane does its own: {reason}")),
        }
    }
    for (atomic, method) in chosen {
        if !atomic.op.is_float() && !ir.is_int(ir[atomic.inst].ty) {
            let what = "an integer atomic operation on a value that is no integer";
            return Err(Error::unsupported(what).at(ir[atomic.inst].span));
        }
        cx.did(atomic.inst, || "one lane does it for the wave, since all use the same address");
        atomic.rewrite(ir, &gcn, method);
    }
    Ok(())
}

fn buffer_operation(name: &str) -> Option<RmwOp> {
    let (family, operation) = name.strip_prefix("llvm.amdgcn.")?.split_once(".buffer.atomic.")?;
    if !matches!(family, "raw" | "raw.ptr" | "struct" | "struct.ptr") {
        return None;
    }
    match operation {
        "smax" => Some(RmwOp::Max),
        "smin" => Some(RmwOp::Min),
        "add" | "sub" | "and" | "or" | "xor" | "umax" | "umin" => RmwOp::from_name(operation),
        _ => None,
    }
}

impl Atomic {
    fn of(ir: &Module, inst: ValueId) -> Option<Atomic> {
        if let Some(id) = ir.intrinsic(inst) {
            return Some(Atomic { inst, op: buffer_operation(ir.intrinsic_name(id))?, value_index: 0 });
        }
        let op = ir[inst].access()?.operation?;
        let combines = match op {
            RmwOp::Add | RmwOp::Sub | RmwOp::And | RmwOp::Or | RmwOp::Xor => true,
            RmwOp::Max | RmwOp::Min | RmwOp::UMax | RmwOp::UMin => true,
            RmwOp::FAdd | RmwOp::FSub | RmwOp::FMax | RmwOp::FMin => {
                matches!(ir[inst].ty, TypeId::FLOAT | TypeId::DOUBLE)
            }
            _ => false,
        };
        let is_shared = matches!(ir.address_space(ir[inst].operands[0]), Some(GLOBAL | LOCAL));
        (combines && is_shared).then_some(Atomic { inst, op, value_index: 1 })
    }

    fn method(self, ir: &Module, cx: &Context, uniformity: &Uniformity) -> Result<Method, &'static str> {
        let diverges = |index| uniformity.is_divergent_use(ir, Use { user: self.inst, index });
        if (0..ir[self.inst].operands.len()).any(|index| index != self.value_index && diverges(index)) {
            Err("the address differs between lanes")
        } else if !diverges(self.value_index) {
            Ok(Method::Count)
        } else if !matches!(ir[self.inst].ty, TypeId::I32 | TypeId::I64 | TypeId::FLOAT | TypeId::DOUBLE) {
            Err("a value of this type cannot move between lanes")
        } else if cx.get(STRATEGY) != "DPP" {
            Ok(Method::Loop)
        } else if Gcn::of(cx).st.has(Feature::Dpp) {
            Ok(Method::Dpp)
        } else {
            Err("this CPU has no DPP")
        }
    }

    fn rewrite(self, ir: &mut Module, gcn: &Gcn, method: Method) {
        let Atomic { inst, op, value_index } = self;
        let (ty, value, is_used) = (ir[inst].ty, ir[inst].operands[value_index], ir.is_used(inst));
        let poison = ir.poison(ty);
        let mut b = Builder::before(ir, inst);
        b.is_strict = op.is_float() && is_in_strict_function(&b, inst);
        let around_helpers = (gcn.convention == CallingConv::AMDGPU_PS).then(|| leave_out_helpers(&mut b, inst));
        let active = active_lanes(&mut b, gcn);
        let below = lanes_below(&mut b, gcn, active);

        // What is subtracted is summed.
        let joining = match op {
            RmwOp::Sub => RmwOp::Add,
            RmwOp::FSub => RmwOp::FAdd,
            _ => op,
        };
        let neutral = identity(&mut b, joining, ty);
        let scan = Scan { gcn, op: joining, ty, neutral, wants_prefix: is_used };
        let (head, mut first_of_loop) = (b.current_block(), None);
        let (total, prefix) = match method {
            Method::Count if accumulates(op) => {
                let count = b.call_intrinsic(intrinsic::CTPOP, &[gcn.mask_type()], &[active]);
                let count = b.zext_or_trunc(count, if op.is_float() { TypeId::I32 } else { ty });
                (repeated(&mut b, op, value, count), None)
            }
            Method::Count => (value, None),
            Method::Dpp => scan.with_dpp(&mut b, value),
            Method::Loop => {
                let function = b.ir[head].function;
                let blocks = ["ComputeLoop", "ComputeEnd"].map(|name| b.new_block(function, name, None));
                first_of_loop = Some(blocks[0]);
                scan.with_loop(&mut b, value, blocks)
            }
        };

        let is_first = b.compare(Predicate::Eq, below, 0);
        let deciding = b.current_block();
        let ([single, _], _) = insert_if(&mut b, is_first, inst, [true, false]);
        if let Some(body) = first_of_loop {
            b.ir.place(b.ir.end(head), Pos::End(deciding));
            b.go_to_end(head);
            b.jump(body);
        }
        b.pos = b.pos_before_end(single);
        let once = b.duplicate(inst);
        b.put(once);
        b.set_operand(once, value_index, total);

        if is_used {
            b.pos = Pos::Before(inst);
            let found = phi_of(&mut b, &[(poison, deciding), (once, single)]);
            let found = first_lane(&mut b, found);
            let earlier = match prefix {
                Some(prefix) if method == Method::Dpp => b.call_intrinsic(STRICT_WWM, &[ty], &[prefix]),
                Some(prefix) => prefix,
                None if accumulates(op) => {
                    let count = if op.is_float() { below } else { b.zext_or_trunc(below, ty) };
                    repeated(&mut b, op, value, count)
                }
                None => {
                    // llc converts the count even though nothing reads it.
                    if op.is_float() {
                        strict::from_unsigned(&mut b, below, ty)
                    } else {
                        b.zext_or_trunc(below, ty)
                    };
                    b.select(is_first, neutral, value)
                }
            };
            let mut result = combine(&mut b, op, found, earlier);
            if op.is_float() {
                // Adding a zero could change the sign of a zero or the bits of a NaN.
                result = b.select(is_first, found, result);
            }
            if let Some((before, after)) = around_helpers {
                let live = b.current_block();
                b.go_to(b.ir.pos_after_phis(after));
                result = phi_of(&mut b, &[(poison, before), (result, live)]);
            }
            b.replace_uses(inst, result);
        }
        ir.erase(inst);
    }
}

/// A pixel shader's helper lanes must not touch memory. Puts `inst` behind a branch, and gives the blocks around it.
fn leave_out_helpers(b: &mut Builder, inst: ValueId) -> (BlockId, BlockId) {
    let before = b.current_block();
    let is_live = b.call_intrinsic(PS_LIVE, &[], &[]);
    let ([live, _], after) = insert_if(b, is_live, inst, [true, false]);
    b.ir.place(inst, b.ir.pos_before_end(live));
    (before, after)
}

fn active_lanes(b: &mut Builder, gcn: &Gcn) -> ValueId {
    let yes = b.boolean(true);
    b.call_intrinsic(BALLOT, &[gcn.mask_type()], &[yes])
}

/// How many bits of `mask` belong to lower lanes than this one.
fn lanes_below(b: &mut Builder, gcn: &Gcn, mask: ValueId) -> ValueId {
    let zero = b.i32(0);
    if gcn.st.is_wave32() {
        return b.call_intrinsic(MBCNT_LO, &[], &[mask, zero]);
    }
    let low = b.trunc(mask, TypeId::I32);
    let high = b.lshr(mask, 32);
    let high = b.trunc(high, TypeId::I32);
    let count = b.call_intrinsic(MBCNT_LO, &[], &[low, zero]);
    b.call_intrinsic(MBCNT_HI, &[], &[high, count])
}

/// Whether doing it twice differs from doing it once.
fn accumulates(op: RmwOp) -> bool {
    matches!(op, RmwOp::Add | RmwOp::Sub | RmwOp::Xor | RmwOp::FAdd | RmwOp::FSub)
}

/// The operand that has the effect of `count` operations with `value`.
fn repeated(b: &mut Builder, op: RmwOp, value: ValueId, count: ValueId) -> ValueId {
    if op.is_float() {
        let count = strict::from_unsigned(b, count, b.value_type(value));
        return strict::arithmetic(b, Op::FMul, value, count);
    }
    let count = if op == RmwOp::Xor { b.and(count, 1) } else { count };
    if b.is_one(value) { count } else { b.mul(value, count) }
}

fn first_lane(b: &mut Builder, value: ValueId) -> ValueId {
    let ty = b.value_type(value);
    let carrier = if b.size_in_bits(ty) < 32 { TypeId::I32 } else { ty };
    let wide = b.zext(value, carrier);
    let first = b.call_intrinsic(READFIRSTLANE, &[carrier], &[wide]);
    b.trunc(first, ty)
}
