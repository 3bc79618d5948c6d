//! The arguments of shaders and of callable functions, which arrive in registers and on the stack.

use amdgpu::calls::{Assigner, Assignment, Location, Scheme};
use amdgpu::prelude::{Convention, FunctionRegs, class};
use dag::build::Piece;
use ir::CallingConv;
use mir::StackObject;

use super::rules::{PIXEL_INPUTS, add_interpolation_mode, ask_for_pixel_input};
use super::{assign, inputs, kernels, narrowed, travelling_type};
use crate::prelude::*;

pub fn receive(at: At, pieces: &[Piece]) -> Result<(Value, Vec<Value>)> {
    let (d, cc, st) = (at.d, at.d.func().info().convention, at.d.func().st());
    if st.is_hsa() && cc.is_graphics() {
        return Err(Error::input("unsupported non-compute shaders with HSA"));
    }
    let mut assigner = Assigner::default();
    let mut arrives = vec![true; pieces.len()];
    if cc == CallingConv::AMDGPU_PS {
        arrives = choose_pixel_inputs(d, pieces, &mut assigner);
    }
    if cc.is_entry() {
        assigner.place_entry_inputs(&mut d.func_mut());
    } else if !cc.is_graphics() {
        assigner.place_passed_inputs(&mut d.func_mut());
    }
    let (chains, values) = match cc.is_kernel() {
        true => kernels::receive(at, pieces, &mut assigner)?,
        false => receive_passed(at, pieces, &arrives, &mut assigner)?,
    };
    if cc.is_entry() {
        assigner.place_system_inputs(&mut d.func_mut());
    }
    d.func_mut().info_mut().stack_argument_bytes = assigner.stack_size as u32;
    Ok((if chains.is_empty() { Value::ENTRY } else { at.join(chains) }, values))
}

/// Gives the chains to wait for, and the value of each piece.
fn receive_passed(
    at: At,
    pieces: &[Piece],
    arrives: &[bool],
    assigner: &mut Assigner,
) -> Result<(Vec<Value>, Vec<Value>)> {
    let (d, cc) = (at.d, at.d.func().info().convention);
    // The first argument of such a function says which lanes were on.
    let skipped = usize::from(cc == CallingConv::AMDGPU_GFX_WHOLE_WAVE).min(pieces.len());
    let passed = || pieces.iter().zip(arrives).skip(skipped);
    let present = passed().filter(|it| *it.1).map(|it| it.0);
    let mut assignments = assign(d, assigner, Scheme::of_arguments(cc)?, present, "function argument")?.into_iter();
    let [sgprs, vgprs] = assigner.first_free();
    d.func_mut().info_mut().wave_dispatch_sgprs = sgprs as u16;
    d.func_mut().info_mut().wave_dispatch_vgprs = vgprs as u16;

    let (mut chains, mut values) = (Vec::new(), Vec::new());
    if skipped == 1 {
        let lanes = at.multi(node::WHOLE_WAVE_SETUP, [Ty::I1, Ty::OTHER], [Value::ENTRY]);
        values.push(lanes);
        chains.push(lanes.result(1));
    }
    for (piece, &arrives) in passed() {
        values.push(match if arrives { assignments.next() } else { None } {
            Some(assignment) => receive_piece(at, piece, assignment, &mut chains),
            None => at.poison(piece.ty),
        });
    }
    Ok((chains, values))
}

fn receive_piece(at: At, piece: &Piece, assignment: Assignment, chains: &mut Vec<Value>) -> Value {
    let (d, st, ty) = (at.d, at.d.func().st(), travelling_type(piece, assignment));
    let offset = match assignment.location {
        Location::Stack(offset) => offset as i64,
        Location::Reg(reg) => {
            let class = if d.func().is_sgpr(reg) { class::SGPR_32 } else { class::VGPR_32 };
            let mut value = inputs::live_in(at, reg, class, ty);
            if piece.passing.holds_result {
                let address_bits = st.max_wave_scratch_size().ilog2() + 1 - st.wave_size_log2();
                value = at.assert_extended(Extension::Zero, value, Ty::int(address_bits));
            }
            return narrowed(at, value, piece, assignment);
        }
    };
    let copied = piece.passing.copied;
    let size = copied.map_or(piece.ty.store_size(), |it| it.0);
    let slot = d.func_mut().frame.add_fixed(StackObject {
        size,
        offset,
        is_immutable: copied.is_none(),
        ..Default::default()
    });
    let address = at.frame_index(Ty::I32, slot);
    if copied.is_some() {
        return address;
    }
    let mem = d.describe(address, d.frame_pointee(slot), piece.ty, d.natural_align(piece.ty), MemFlags::LOAD);
    let load = at.extending_load(piece.passing.extension, ty, Value::ENTRY, address, piece.ty, mem);
    let value =
        if assignment.is_widened { at.merge([narrowed(at, load, piece, assignment), load.result(1)]) } else { load };
    chains.push(value.result(1));
    value
}

/// Says which pieces arrive.
fn choose_pixel_inputs(d: &Dag, pieces: &[Piece], assigner: &mut Assigner) -> Vec<bool> {
    let params = &d.ir.func(d.function).params;
    let mut func = d.func_mut();
    let info = func.info_mut();
    let (mut arrives, mut inputs) = (Vec::new(), PIXEL_INPUTS);
    for group in pieces.chunk_by(|_, next| !next.is_first) {
        let mut is_made = true;
        if !group[0].passing.is_in_reg
            && let Some(input) = inputs.next()
        {
            let is_used = group[0].argument.is_none_or(|number| d.ir.is_used(params[number].value));
            is_made = ask_for_pixel_input(info, input, is_used);
        }
        arrives.extend(group.iter().map(|_| is_made));
    }
    add_interpolation_mode(info, assigner);
    arrives
}
