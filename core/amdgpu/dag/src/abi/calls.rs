//! Making a call: its arguments, the jump, and its results.

use amdgpu::address_space::PRIVATE;
use amdgpu::calls::{Assigner, Assignment, Location, Scheme};
use amdgpu::prelude::{Convention, FunctionRegs};
use dag::build::{Bulk, Call, Piece};
use ir::{CallingConv, TailKind};
use mir::{FrameIndex, MemBase, Reg, StackObject, Symbol};

use super::handover::inputs;
use super::rules::{callee_resource, keeps_as_much};
use super::{Copies, assign, narrowed, travelling_type, widened};
use crate::prelude::*;

/// The arguments of a chain call from this one on are for the jump, and not for the callee.
const CHAIN_EXEC: usize = 2;

pub fn call(at: At, call: &mut Call) -> Result<(Value, Vec<Value>)> {
    let (d, cc, st) = (at.d, call.convention, at.d.func().st());
    let jump_operands = if cc.is_chain() { take_chain_operands(at, call)? } else { Vec::new() };
    if d.is_undef(call.callee) || d.is_zero(call.callee) {
        let results = call.results.iter().filter(|_| !call.is_tail);
        return Ok((call.chain, results.map(|piece| at.poison(piece.ty)).collect()));
    }
    if call.is_variadic {
        return Err(cannot_call(d, call, "unsupported call to variadic function "));
    }
    let scheme = Scheme::of_arguments(cc)?;
    if call.is_tail && !cc.is_chain() && !can_jump(d, call)? {
        if d.ir[call.inst].as_call().is_some_and(|it| it.tail == Some(TailKind::MustTail)) {
            return Err(Error::fatal(
                "failed to perform tail call elimination on a call site marked musttail or on llvm.amdgcn.cs.chain",
            ));
        }
        call.is_tail = false;
    }

    let mut assigner = Assigner::default();
    let mut passed =
        if cc.is_shader_callable() || cc.is_chain() { Vec::new() } else { inputs(at, call, &mut assigner) };
    let assignments = assign(d, &mut assigner, scheme, call.pieces.iter().map(|it| &it.0), "call operand")?;
    let mut chain = if call.is_tail { call.chain } else { frame_marker(at, Op::CallseqStart, call.chain, 0, None) };
    if (!call.is_tail || cc.is_chain()) && !st.has_flat_scratch() {
        let own = d.func().info().scratch_rsrc;
        let resource = at.copy_from(chain, own, Ty::I32.with_lanes(4));
        passed.push((callee_resource(cc), resource));
        chain = resource.result(1);
    }
    let input_count = passed.len();
    let mut stores = Vec::new();
    for ((piece, value), assignment) in call.pieces.iter().zip(assignments) {
        let value = widened(at, *value, piece, assignment);
        match assignment.location {
            Location::Reg(reg) => passed.push((reg, value)),
            Location::Stack(offset) => stores.push(put_on_stack(at, &mut chain, (piece, value), offset, call.is_tail)?),
        }
    }

    let mut copies = Copies::new(at, if stores.is_empty() { chain } else { at.join(stores) });
    let token_glue = call.token.map(|token| at.node(Op::ConvergencectrlGlue, Ty::GLUE, [token]));
    for (number, &(reg, value)) in passed.iter().enumerate() {
        let is_read = number >= input_count && (cc.is_chain() || !d.is_divergent(value)) && d.func().is_sgpr(reg);
        copies.add(reg, if is_read { copies.uniform(value, token_glue) } else { value });
    }
    let mut args = match global_of(d, call.callee) {
        Some(global) => vec![copies.chain, call.callee, at.global(Op::TargetGlobalAddress, Ty::I64, global)],
        None if call.is_tail => vec![copies.chain, copies.uniform(call.callee, token_glue), at.target_int(Ty::I64, 0)],
        None => vec![copies.chain, call.callee, at.target_int(Ty::I64, 0)],
    };
    if call.is_tail {
        args.push(at.target_int(Ty::I32, 0));
    }
    args.extend(&jump_operands);
    args.extend(passed.iter().map(|&(reg, value)| at.register(d.ty(value), reg)));
    let mask = cc.call_mask(&st).ok_or_else(|| Error::crash("a shader cannot be called"))?;
    args.push(at.leaf(Op::RegisterMask, Ty::UNTYPED, Data::RegMask(mask)));
    args.extend(match call.token {
        Some(token) => {
            let glued: Values = [token].into_iter().chain(copies.glue).collect();
            Some(at.machine(mir::op::CONVERGENCECTRL_GLUE, [Ty::GLUE], glued))
        }
        None => copies.glue,
    });
    if call.is_tail {
        return Ok((jump(at, cc, jump_operands.len() > 1, &args), Vec::new()));
    }
    let made = at.multi(node::CALL, [Ty::OTHER, Ty::GLUE], args);
    results(at, call, frame_marker(at, Op::CallseqEnd, made, assigner.stack_size, Some(made.result(1))))
}

fn global_of(d: &Dag, callee: Value) -> Option<ir::GlobalId> {
    if let Data::Symbol(mir::SymbolOperand { symbol: Symbol::Global(global), .. }) = d.data(callee) {
        Some(global)
    } else {
        None
    }
}

fn cannot_call(d: &Dag, call: &Call, reason: &str) -> Error {
    Error::input(format!("{reason}{}", global_of(d, call.callee).map_or("<unknown>", |it| d.ir[it].name())))
}

pub fn frame_marker(at: At, op: Op, chain: Value, bytes: u64, glue: Option<Value>) -> Value {
    let args: Values =
        [chain, at.target_int(Ty::I64, 0), at.target_int(Ty::I64, bytes)].into_iter().chain(glue).collect();
    at.multi(op, [Ty::OTHER, Ty::GLUE], args)
}

fn jump(at: At, cc: CallingConv, resizes_vgprs: bool, args: &[Value]) -> Value {
    at.d.func_mut().frame.has_tail_call = true;
    let op = match cc {
        _ if at.d.func().info().is_whole_wave => node::TC_RETURN_GFX_WholeWave,
        CallingConv::AMDGPU_GFX => node::TC_RETURN_GFX,
        _ if resizes_vgprs => node::TC_RETURN_CHAIN_DVGPR,
        _ if cc.is_chain() => node::TC_RETURN_CHAIN,
        _ => node::TC_RETURN,
    };
    at.node(op, Ty::OTHER, args)
}

fn results(at: At, call: &Call, end: Value) -> Result<(Value, Vec<Value>)> {
    let assignments =
        assign(at.d, &mut Assigner::default(), Scheme::of_results(call.convention)?, &call.results, "call result")?;
    let (mut chain, mut glue, mut values) = (end, end.result(1), Vec::new());
    for (piece, assignment) in call.results.iter().zip(assignments) {
        let Location::Reg(reg) = assignment.location else { continue };
        let copy = at.glued_copy_from(chain, reg, travelling_type(piece, assignment), Some(glue));
        chain = copy.result(1);
        glue = copy.result(2);
        values.push(narrowed(at, copy, piece, assignment));
    }
    Ok((chain, values))
}

/// The lanes to go on with, and for a callee with its own count of VGPRs: that count, and where to go if they are not free.
fn take_chain_operands(at: At, call: &mut Call) -> Result<Vec<Value>> {
    let (d, st) = (at.d, at.d.func().st());
    call.pieces.retain(|it| it.0.argument < Some(CHAIN_EXEC));
    let Some([exec, flags, rest @ ..]) = call.arguments.get(CHAIN_EXEC..) else {
        return Err(Error::crash("a chain function cannot be called directly"));
    };
    let fault = match (d.u64(flags.value), rest.len()) {
        _ if d.ir.int_bits(exec.ty) != Some(st.wave_size()) => "Invalid value for EXEC",
        (Some(0), 1..) => "no additional args allowed if flags == 0",
        (Some(1), count) if count != 3 => "expected 3 additional args",
        (Some(1), _) if !st.is_wave32() => "dynamic VGPR mode is only supported for wave32",
        (flags, _) => {
            let immediate =
                |value: Value| d.int(value).map_or(value, |number| at.target_constant(d.ty(value), &number));
            let operands = [exec].into_iter().chain(if flags == Some(1) { rest } else { &[] });
            return Ok(operands.map(|it| immediate(it.value)).collect());
        }
    };
    Err(cannot_call(d, call, fault))
}

/// Whether the callee can take the caller's place.
fn can_jump(d: &Dag, call: &Call) -> Result<bool> {
    let (own, cc, st) = (d.func().info().convention, call.convention, d.func().st());
    let (Some(kept), Some(kept_by_callee)) = (own.call_mask(&st), cc.call_mask(&st)) else { return Ok(false) };
    if cc == CallingConv::COLD
        || d.is_divergent(call.callee)
        || d.ir.func(d.function).params.iter().any(|it| it.attrs.has("byval"))
    {
        return Ok(false);
    }
    // llc compares the results by the rules for arguments.
    let places = |cc| assign(d, &mut Assigner::default(), Scheme::of_arguments(cc)?, &call.results, "call result");
    let keeps = |mask, reg| !mir::Operand::RegMask(mask).clobbers(reg);
    if places(cc)? != places(own)? || own != cc && !keeps_as_much(kept_by_callee, kept) {
        return Ok(false);
    }
    let mut assigner = Assigner::default();
    let assignments =
        assign(d, &mut assigner, Scheme::of_arguments(cc)?, call.pieces.iter().map(|it| &it.0), "call operand")?;
    let func = d.func();
    let is_unchanged = |reg: Reg, value: Value| {
        let source = d.as_op(value, Op::AssertZext).map_or(value, |[source]| source);
        let virt = d.as_op(source, Op::CopyFromReg).and_then(|[_, reg]| d.reg(reg));
        func.live_ins.iter().any(|it| it.phys == reg && Some(it.virt) == virt)
    };
    let can_pass = |(&(_, value), assignment): (&(Piece, Value), Assignment)| match assignment.location {
        Location::Reg(reg) if func.is_sgpr(reg) && d.is_divergent(value) => false,
        Location::Reg(reg) => !keeps(kept, reg) || is_unchanged(reg, value),
        Location::Stack(_) => true,
    };
    Ok(assigner.stack_size <= func.info().stack_argument_bytes.into()
        && call.pieces.iter().zip(assignments).all(can_pass))
}

/// A tail call puts its arguments where the caller's own were.
fn put_on_stack(
    at: At,
    chain: &mut Value,
    (piece, value): (&Piece, Value),
    offset: u64,
    is_tail: bool,
) -> Result<Value> {
    let (d, distance) = (at.d, at.int(Ty::I32, offset));
    let (address, pointee) = if is_tail {
        let size = piece.passing.copied.map_or(piece.ty.store_size(), |it| it.0);
        let object = StackObject { size, offset: offset as i64, is_immutable: true, ..StackObject::default() };
        let slot = d.func_mut().frame.add_fixed(object);
        let address = at.frame_index(Ty::I32, slot);
        *chain = after_loads_of(d, *chain, slot);
        (address, d.frame_pointee(slot))
    } else {
        let stack_pointer = d.func().info().stack_pointer;
        let pointee = Pointee { base: MemBase::Stack, offset: offset as i64, address_space: PRIVATE };
        (at.add(at.copy_from(*chain, stack_pointer, Ty::I32), distance), pointee)
    };
    if let Some((size, align)) = piece.passing.copied {
        at.int(Ty::I32, size);
        return Ok(Bulk::new(at, *chain, (address, pointee), size, align)?.copy(
            value,
            Pointee::somewhere_in(PRIVATE),
            false,
        ));
    }
    let mem = d.describe(address, pointee, d.ty(value), mir::align_at_offset(16, offset as i64), MemFlags::STORE);
    Ok(at.store(*chain, value, address, mem))
}

/// A chain that also waits for the loads of the caller's arguments that `slot` overlaps.
fn after_loads_of(d: &Dag, chain: Value, slot: FrameIndex) -> Value {
    let overlaps = |other: FrameIndex| {
        let frame = &d.func().frame;
        let holds_start = |a: &StackObject, b: &StackObject| (a.offset..a.offset + a.size as i64).contains(&b.offset);
        other.is_fixed() && (holds_start(&frame[slot], &frame[other]) || holds_start(&frame[other], &frame[slot]))
    };
    let loads = d.users(Node::ENTRY).into_iter().filter_map(|user| d.as_load(user));
    let clobbered = loads.filter(|load| d.frame_index(load.address).is_some_and(overlaps));
    d.at(chain).join([chain].into_iter().chain(clobbered.map(|load| load.node.result(1))).collect::<Values>())
}
