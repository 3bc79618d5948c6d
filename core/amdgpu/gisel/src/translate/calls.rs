//! Making a call: its arguments, the jump, and its results.

use amdgpu::address_space::PRIVATE;
use amdgpu::calls::Location;
use amdgpu_dag::shared::{callee_resource, keeps_as_much};
use ir_analysis::Effects;
use mir::Symbol;
use mir::ir::{GlobalId, GlobalKind, TailKind, Type};

use super::arguments::entry_lanes;
use super::handover;
use super::passing::{Member, Placed, Stack, fits_registers, members, passing, place, send_out, take_in};
use super::prelude::*;

#[derive(Clone, Copy)]
enum Callee {
    Global(GlobalId),
    Address(Reg),
}

struct Call {
    inst: ValueId,
    convention: CallingConv,
    callee: Callee,
    arguments: Vec<Member>,
    token: Option<Reg>,
}

pub(super) fn call(t: &mut Translator, inst: ValueId, results: &[Reg], regs: Vec<Vec<Reg>>) -> Outcome {
    let (data, token) = (t.b.ir[inst].draft(), t.token(inst)?);
    let Some(detail) = data.as_call() else { return Ok(()) };
    let own_passing = passing(&t.b.ir, [&detail.result_attrs]);
    let (mut arguments, mut result_slot) = (Vec::new(), None);
    if !fits_registers(t, detail.calling_conv, data.ty, own_passing)? {
        let (size, align) = (t.b.ir.alloc_size(data.ty), t.b.ir.preferred_align(data.ty));
        let slot = t.b.frame.add_object(size, align);
        let reg = t.slot_address(slot);
        result_slot = Some((slot, reg));
        arguments.push(vec![Member { reg, ty: Ty::I32, passing: own_passing, space: Some(PRIVATE), value: None }]);
    }
    for (number, (&value, regs)) in data.args().iter().zip(&regs).enumerate() {
        let own = members(t, t.b.ir.value_type(value), regs, passing(&t.b.ir, t.b.ir.arg_attrs(inst, number)))?;
        arguments.push(own.into_iter().map(|member| Member { value: Some(value), ..member }).collect());
    }
    let mut call =
        Call { inst, convention: detail.calling_conv, callee: callee(t, inst)?, arguments: Vec::new(), token };
    let mut returned = members(t, data.ty, results, passing(&t.b.ir, t.b.ir.result_attrs(inst)))?;
    let promised_align = t.b.ir.result_attrs(inst).find_map(|it| it.int("align")).filter(|&align| align > 1);
    if promised_align.is_some() {
        returned[0].reg = t.b.new_reg_like(results[0]);
    }

    match t.b.ir.intrinsic(inst) {
        Some(intrinsic::CS_CHAIN) => return chain(t, call, &arguments),
        Some(_) => {
            let global = t.b.ir.as_global(data.operands[0]).ok_or_else(|| Error::crash("the callee is no function"))?;
            call.convention = CallingConv::AMDGPU_GFX_WHOLE_WAVE;
            call.callee = Callee::Global(global);
            arguments.remove(0);
        }
        None if t.b.ir.callee(inst).is_some_and(|it| t.b.ir[it].name().starts_with("llvm.")) => {
            return Err(
                Error::crash("GlobalISel cannot call a function that is named like an intrinsic and is none").into()
            );
        }
        None if matches!(t.b.ir.ty(detail.signature), Type::Function { variadic: true, .. }) => {
            return Err(Stop::Untranslatable);
        }
        None => {}
    }
    call.arguments = arguments.concat();
    let may_jump =
        result_slot.is_none() && t.source().may_be_tail_call(inst) && t.b.attr("disable-tail-calls") != Some("true");
    if may_jump && can_jump(t, &call, &returned)? {
        return jump(t, &call, &[]);
    }
    if detail.tail == Some(TailKind::MustTail) {
        return Err(Stop::Untranslatable);
    }
    let made = call_and_come_back(t, &call, if result_slot.is_some() { &[] } else { &returned })?;
    if may_jump {
        t.b.declined(&[made], || "no tail call: the callee has no name, or cannot take this function's place".into());
    }
    if let Some((slot, address)) = result_slot {
        t.b.did(&[made], || "the result is too large for registers, and comes back through the stack".into());
        let mem = t.b.frame_access(MemFlags::LOAD, slot, 0);
        t.transfer_members((data.ty, results), address, mem, false)?;
    }
    if let Some(align) = promised_align {
        t.b.add(build(G_ASSERT_ALIGN).def(results[0]).reg(returned[0].reg).imm(align as i64));
    }
    Ok(())
}

fn callee(t: &mut Translator, call: ValueId) -> Outcome<Callee> {
    let (ir, called) = (&t.b.ir, t.b.ir[call].called().unwrap_or(call));
    Ok(match ir.as_global(ir.without_pointer_casts(called)) {
        Some(global) if ir.function(global).is_some_and(|it| it.has_attr("nonlazybind")) => {
            Callee::Address(t.global_address(t.llt(ir.value_type(ir[global].value))?, global))
        }
        Some(global) if !matches!(ir[global].kind, GlobalKind::Variable(_)) => Callee::Global(global),
        _ => Callee::Address(t.reg(called)?),
    })
}

/// The callee's address, and its name if it has one.
fn target_operands(t: &mut Translator, callee: Callee) -> [Operand; 2] {
    match callee {
        Callee::Address(reg) => ops![reg, 0],
        Callee::Global(global) => {
            let ty = Llt::pointer(t.b.ir.address_space(t.b.ir[global].value).unwrap_or(0), 64);
            ops![t.global_address(ty, global), Operand::new_symbol(Symbol::Global(global), 0, 0)]
        }
    }
}

/// Puts all in place that the callee reads. Gives the last operands of the call, and the bytes of stack that are taken.
fn pass_arguments(t: &mut Translator, call: &Call, stack: Stack) -> Outcome<(Vec<Operand>, u64)> {
    let (cc, st, mut assigner) = (call.convention, t.b.st(), Assigner::default());
    let scheme = Scheme::of_arguments(cc)?;
    let mask = cc.call_mask(&st).ok_or_else(|| Error::crash("a shader cannot be called"))?;
    let has_no_inputs = cc.is_shader_callable() || cc.is_chain() && matches!(stack, Stack::Own);
    let inputs = if has_no_inputs { Vec::new() } else { handover::inputs(t, call.inst, &mut assigner) };
    let placed = place(t, &mut assigner, (cc, scheme), &call.arguments)?;
    let mut read = send_out(t, &placed, stack);
    read.extend(call.token);
    if !st.has_flat_scratch() {
        let own = t.b.info().scratch_rsrc;
        let resource = t.b.copy(S32.with_lanes(4), own);
        read.push(t.b.copy(callee_resource(cc), resource));
    }
    read.extend(inputs.into_iter().map(|(phys, value)| t.b.copy(phys, value)));
    let operands = [Operand::RegMask(mask)].into_iter().chain(read.into_iter().map(|reg| reg.with(RegFlags::IMPLICIT)));
    Ok((operands.collect(), assigner.stack_size))
}

fn call_and_come_back(t: &mut Translator, call: &Call, results: &[Member]) -> Outcome<Inst> {
    let cc = call.convention;
    t.b.add(build(ADJCALLSTACKUP).imm(0).imm(0));
    let target = target_operands(t, call.callee);
    let (rest, bytes) = pass_arguments(t, call, Stack::Above(None))?;
    let flags = if t.b.ir.is_convergent(call.inst) { InstFlags::empty() } else { InstFlags::NO_CONVERGENT };
    let inst = t.b.add(build(G_SI_CALL).def(reg::SGPR30_SGPR31).ops(target).ops(rest).flags(flags));
    if !results.is_empty() {
        let placed = place(t, &mut Assigner::default(), (cc, Scheme::of_results(cc)?), results)?;
        for phys in take_in(t, &placed) {
            t.b.add_implicit_def(inst, phys);
        }
    }
    t.b.add(build(ADJCALLSTACKDOWN).imm(0).imm(bytes as i64));
    Ok(inst)
}

/// Whether the callee can take the caller's place. An address may differ between lanes, so it needs a name.
fn can_jump(t: &mut Translator, call: &Call, results: &[Member]) -> Outcome<bool> {
    let (own, cc, st) = (t.b.info().convention, call.convention, t.b.st());
    let (Some(kept), Some(kept_by_callee)) = (own.call_mask(&st), cc.call_mask(&st)) else { return Ok(false) };
    if matches!(call.callee, Callee::Address(_))
        || cc == CallingConv::COLD
        || cc.is_chain()
        || t.b.ir_function().params.iter().any(|it| it.attrs.has("byval"))
        || !keeps_as_much(kept_by_callee, kept)
    {
        return Ok(false);
    }
    let mut places = |cc, members: &[Member]| {
        let mut assigner = Assigner::default();
        let placed = place(t, &mut assigner, (cc, Scheme::of_arguments(cc)?), members).ok();
        Outcome::Ok(placed.map(|placed| (placed, assigner.stack_size)))
    };
    let locations =
        |all: &[Placed]| all.iter().flat_map(|it| &it.assignments).map(|it| it.location).collect::<Vec<_>>();
    // llc compares the results by the rules for arguments.
    if cc != own
        && places(cc, results)?.zip(places(own, results)?).is_none_or(|(a, b)| locations(&a.0) != locations(&b.0))
    {
        return Ok(false);
    }
    let Some((placed, bytes)) = places(cc, &call.arguments)? else { return Ok(false) };
    // llc takes the part that it asks about for the member with that number.
    let is_unchanged = |number: usize, phys: Reg| {
        let def = call.arguments.get(number).and_then(|member| t.b.source_of(member.reg));
        def.is_some_and(|def| t.b[def].is_copy() && t.b.reg(def, 1) == phys)
    };
    let can_pass = |(number, location)| match location {
        Location::Reg(phys) => kept.clobbers(phys) || is_unchanged(number, phys),
        Location::Stack(_) => true,
    };
    Ok(bytes <= t.b.info().stack_argument_bytes.into() && locations(&placed).into_iter().enumerate().all(can_pass))
}

/// The arguments of `llvm.amdgcn.cs.chain` are the callee, its lanes, its SGPRs, its VGPRs and flags. With flag 1 there follow
/// its count of VGPRs, and the lanes and the function to go on with if so many are not free.
fn chain(t: &mut Translator, mut call: Call, arguments: &[Vec<Member>]) -> Outcome {
    let (ir, st) = (&t.b.ir, t.b.st());
    let [callee, _, _, _, flags, ref rest @ ..] = *ir[call.inst].args() else { return Err(Stop::Untranslatable) };
    let function = ir.as_global(ir.without_pointer_casts(callee)).and_then(|it| Some((it, ir.function(it)?)));
    call.callee = function.map_or(Callee::Address(arguments[0][0].reg), |it| Callee::Global(it.0));
    call.convention = function.map_or(CallingConv::AMDGPU_CS_CHAIN, |it| it.1.calling_conv);
    call.arguments = arguments[2..4].concat();
    if !call.convention.is_chain() {
        return jump(t, &call, &[]);
    }
    let is_mask = |number: usize| arguments[number].first().is_some_and(|it| it.ty == Ty::int(st.wave_size()));
    let extra = match (ir.as_uint(flags), rest.len()) {
        (Some(1), 3) if !st.is_wave32() => {
            return Err(Error::input("dynamic VGPR mode is only supported for wave32").into());
        }
        (Some(1), 3) if is_mask(6) => &arguments[5..],
        (Some(0), 1..) | (Some(1), _) => return Err(Stop::Untranslatable),
        _ => &[],
    };
    if !is_mask(1) {
        // llc has made the callee's address by the time that it looks at the lanes.
        target_operands(t, call.callee);
        return Err(Stop::Untranslatable);
    }
    let operand = |member: &Member| match member.value.and_then(|it| ir.as_int(it)?.to_i64()) {
        Some(number) => Operand::Imm(number),
        None => member.reg.into(),
    };
    let operands: Vec<Operand> =
        [&arguments[1]].into_iter().chain(extra).flat_map(|it| it.first()).map(operand).collect();
    jump(t, &call, &operands)
}

fn jump(t: &mut Translator, call: &Call, chain_operands: &[Operand]) -> Outcome {
    let (lanes, mut target) = (entry_lanes(&t.b), target_operands(t, call.callee));
    let opcode = match chain_operands.len() {
        0 if lanes.is_some() => SI_TCRETURN_GFX_WholeWave,
        0 if call.convention.is_shader_callable() => SI_TCRETURN_GFX,
        0 => SI_TCRETURN,
        1 if t.b.st().is_wave32() => SI_CS_CHAIN_TC_W32,
        1 => SI_CS_CHAIN_TC_W64,
        _ => {
            target[1] = Operand::Imm(0);
            SI_CS_CHAIN_TC_W32_DVGPR
        }
    };
    let (rest, _) = pass_arguments(t, call, Stack::Own)?;
    let start = build(opcode).ops(lanes.map(Operand::from)).ops(target).imm(0);
    let inst = t.b.add(start.ops(chain_operands.iter().copied()).ops(rest));
    // The callee's address comes last, as in llc, where it may also be the function to fall back on.
    let callee = usize::from(lanes.is_some());
    for index in (callee + 3..callee + 3 + chain_operands.len()).chain(0..=callee) {
        give_class(&mut t.b, inst.op(index))?;
    }
    t.b.frame.has_tail_call = true;
    Ok(())
}

/// The jump is selected already, so its registers need the classes that it asks for.
fn give_class(b: &mut Builder, at: OpRef) -> Outcome {
    let (reg, wanted) = (b[at].reg(), b.required_class(at).and_then(|class| b.facts.allocatable_class(class)));
    let Some(class) = wanted.filter(|_| reg.is_virt()) else { return Ok(()) };
    if b[reg].class.is_none() {
        b.set_class(reg, class);
    } else if b.constrain(reg, class).is_none() {
        return Err(Error::unsupported("one value as two operands of a tail call").into());
    }
    for user in b.users(reg).collect::<Vec<_>>() {
        b.changed(user);
    }
    Ok(())
}
