//! The calling conventions: how arguments arrive, how calls are made, and how a function returns.

mod arguments;
mod calls;
mod handover;
pub mod inputs;
mod kernels;
pub mod rules;

use amdgpu::calls::{Assigner, Assignment, Location, Scheme};
use amdgpu::prelude::{Convention, FunctionRegs};
use amdgpu_facts::intrinsic::READFIRSTLANE;
pub use arguments::receive;
pub use calls::{call, frame_marker};
use dag::build::Piece;
pub use handover::Callees;
use ir::CallingConv;

use self::rules::part;
use crate::prelude::*;

/// `what` names the pieces in the error for one that finds no room.
fn assign<'a>(
    d: &Dag,
    assigner: &mut Assigner,
    scheme: Scheme,
    pieces: impl IntoIterator<Item = &'a Piece>,
    what: &str,
) -> Result<Vec<Assignment>> {
    let place = |(number, piece): (usize, &Piece)| {
        assigner
            .assign(scheme, part(piece.ty, piece.passing))
            .ok_or_else(|| Error::fatal(format!("unable to allocate {what} #{number}")))
    };
    let assignments = pieces.into_iter().enumerate().map(place).collect();
    d.func_mut().frame.require_align(assigner.stack_align);
    assignments
}

fn travelling_type(piece: &Piece, assignment: Assignment) -> Ty {
    if assignment.is_widened { Ty::I32 } else { piece.ty }
}

fn widened(at: At, value: Value, piece: &Piece, assignment: Assignment) -> Value {
    if assignment.is_widened { at.extend(piece.passing.extension, Ty::I32, value) } else { value }
}

fn narrowed(at: At, value: Value, piece: &Piece, assignment: Assignment) -> Value {
    match piece.passing.extension {
        _ if !assignment.is_widened => value,
        Extension::Any => at.truncate(piece.ty, value),
        extension => at.truncate(piece.ty, at.assert_extended(extension, value, piece.ty)),
    }
}

/// Copies to physical registers, glued to one another and to the node that reads them.
struct Copies<'d> {
    at: At<'d>,
    chain: Value,
    glue: Option<Value>,
    first_lane: Value,
}

impl<'d> Copies<'d> {
    fn new(at: At<'d>, chain: Value) -> Copies<'d> {
        Copies { at, chain, glue: None, first_lane: at.target_int(Ty::I32, READFIRSTLANE.0) }
    }

    /// Makes sure that a value can be in an SGPR.
    fn uniform(&self, value: Value, token_glue: Option<Value>) -> Value {
        let args: Values = [self.first_lane, value].into_iter().chain(token_glue).collect();
        self.at.node(Op::IntrinsicWoChain, self.at.d.ty(value), args)
    }

    fn add(&mut self, reg: mir::Reg, value: Value) {
        self.chain = self.at.glued_copy_to(self.chain, reg, value, self.glue);
        self.glue = Some(self.chain.result(1));
    }
}

pub fn returns_in_registers(d: &Dag, convention: CallingConv, pieces: &[Piece]) -> Result<bool> {
    if convention.is_entry() {
        return Ok(true);
    }
    let (scheme, mut assigner) = (Scheme::of_results(convention)?, Assigner::default());
    let fits = pieces.iter().all(|piece| assigner.assign(scheme, part(piece.ty, piece.passing)).is_some());
    Ok(fits && !assigner.has_vgprs_from(d.func().info().vector_budget))
}

pub fn leave(at: At, chain: Value, pieces: &[(Piece, Value)]) -> Result<Value> {
    let (d, cc) = (at.d, at.d.func().info().convention);
    if cc.is_kernel() {
        return Ok(at.node(node::ENDPGM, Ty::OTHER, [chain]));
    }
    d.func_mut().info_mut().returns_void = pieces.is_empty();
    let own = pieces.iter().map(|it| &it.0);
    let assignments = assign(d, &mut Assigner::default(), Scheme::of_results(cc)?, own, "function return")?;
    let (mut copies, mut args) = (Copies::new(at, chain), vec![chain]);
    for ((piece, value), assignment) in pieces.iter().zip(assignments) {
        let Location::Reg(reg) = assignment.location else { continue };
        let (value, is_scalar) = (widened(at, *value, piece, assignment), d.func().is_sgpr(reg));
        copies.add(reg, if is_scalar { copies.uniform(value, None) } else { value });
        args.push(at.register(d.ty(value), reg));
    }
    args[0] = copies.chain;
    args.extend(copies.glue);
    let op = match cc {
        CallingConv::AMDGPU_GFX_WHOLE_WAVE => node::WHOLE_WAVE_RETURN,
        _ if !cc.is_shader() => node::RET_GLUE,
        _ if pieces.is_empty() => node::ENDPGM,
        _ => node::RETURN_TO_EPILOG,
    };
    Ok(at.node(op, Ty::OTHER, args))
}
