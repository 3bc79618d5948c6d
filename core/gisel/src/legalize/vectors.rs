//! Does an operation on shorter vectors, or on a longer one.

use super::prelude::*;
use super::{elements, memory};

pub(super) fn fewer(m: Site, index: usize, part: Llt) -> Option<Done> {
    match m.opcode() {
        G_LOAD | G_STORE => return memory::in_pieces(m, part),
        G_EXTRACT_VECTOR_ELT | G_INSERT_VECTOR_ELT => return elements::in_piece(m, part),
        G_PHI => m.join_unevenly(m.reg(0), &m.split_phi(|value| m.split_lanes(value, part.lanes()))?),
        G_UNMERGE_VALUES if index == 1 => unmerge(m, part)?,
        G_BUILD_VECTOR => merge(m, &m.inputs(), part)?,
        G_CONCAT_VECTORS if index == 1 => {
            if !m.bits(m.reg(0)).is_multiple_of(part.bits()) {
                return None;
            }
            let elements: Vec<Reg> = m.inputs().into_iter().flat_map(|input| m.split(part.element(), input)).collect();
            merge(m, &elements, part)?
        }
        G_UNMERGE_VALUES | G_CONCAT_VECTORS | G_MERGE_VALUES | G_PTRMASK | G_SBFX | G_UBFX => return None,
        opcode => match reduction_step(opcode) {
            Some(step) => reduce(m, step, part)?,
            None => lane_by_lane(m, part.lanes()),
        },
    }
    Some(Replaced)
}

/// An operand that is no vector serves all the pieces.
fn lane_by_lane(m: Site, lanes: u32) {
    let results = m.results();
    let total = m.ty(results[0]).lanes();
    let count = total.div_ceil(lanes) as usize;
    let cut = |index: usize| match m.operand(index) {
        Operand::Reg(vector) if m.ty(vector.reg).is_vector() => {
            m.split_lanes(vector.reg, lanes).into_iter().map(Operand::from).collect()
        }
        Operand::Reg(scalar) => vec![scalar.reg.into(); count],
        other => vec![other; count],
    };
    let inputs: Vec<Vec<Operand>> = (results.len()..m.num_operands()).map(cut).collect();
    let piece = |place: usize| {
        let lanes = lanes.min(total - place as u32 * lanes);
        let dests: Vec<Dest> = results.iter().map(|&result| m.ty(result).with_lanes(lanes).into()).collect();
        m.flagged().several(m.opcode(), &dests, &inputs.iter().map(|input| input[place]).collect::<Vec<_>>())
    };
    let pieces: Vec<Vec<Reg>> = (0..count).map(piece).collect();
    for (index, &result) in results.iter().enumerate() {
        m.join_unevenly(result, &pieces.iter().map(|piece| piece[index]).collect::<Vec<_>>());
    }
}

fn unmerge(m: Site, middle: Llt) -> Option<()> {
    let (results, whole) = (m.results(), m.last_reg());
    let part = m.ty(results[0]);
    if middle == part || !m.bits(whole).is_multiple_of(middle.bits()) || !middle.bits().is_multiple_of(part.bits()) {
        return None;
    }
    for (group, piece) in results.chunks((middle.bits() / part.bits()) as usize).zip(m.split(middle, whole)) {
        m.split_openly(group, piece);
    }
    Some(())
}

fn merge(m: Site, elements: &[Reg], middle: Llt) -> Option<()> {
    if !middle.is_vector() || !m.bits(m.reg(0)).is_multiple_of(middle.bits()) {
        return None;
    }
    let pieces: Vec<Reg> = elements.chunks(middle.lanes() as usize).map(|group| m.join(middle, group)).collect();
    m.join(m.reg(0), &pieces);
    Some(())
}

pub(super) fn reduction_step(opcode: Opcode) -> Option<Opcode> {
    Some(match opcode {
        G_VECREDUCE_ADD => G_ADD,
        G_VECREDUCE_MUL => G_MUL,
        G_VECREDUCE_AND => G_AND,
        G_VECREDUCE_OR => G_OR,
        G_VECREDUCE_XOR => G_XOR,
        G_VECREDUCE_SMIN => G_SMIN,
        G_VECREDUCE_SMAX => G_SMAX,
        G_VECREDUCE_UMIN => G_UMIN,
        G_VECREDUCE_UMAX => G_UMAX,
        G_VECREDUCE_FMUL => G_FMUL,
        G_VECREDUCE_FMIN => G_FMINNUM,
        G_VECREDUCE_FMAX => G_FMAXNUM,
        G_VECREDUCE_FMINIMUM => G_FMINIMUM,
        G_VECREDUCE_FMAXIMUM => G_FMAXIMUM,
        _ => return None,
    })
}

/// As a tree if that comes out even, and else as a chain.
fn reduce(m: Site, step: Opcode, element: Llt) -> Option<()> {
    let mut values = m.split_anew(element, m.reg(1));
    if m.ty(m.reg(0)) != element {
        return None;
    }
    while values.len() > 1 && values.len().is_power_of_two() {
        values = values.chunks(2).map(|pair| m.op(step, pair)).collect();
    }
    m.copy(m.reg(0), values.into_iter().reduce(|x, y| m.op(step, &[x, y]))?);
    Some(())
}

pub(super) fn more(m: Site, index: usize, long: Llt) -> Option<Done> {
    let pad = |input: usize| m.set_reg(input, m.pad(long, m.reg(input)));
    match (m.opcode(), index) {
        (G_STORE, _) => pad(0),
        (G_EXTRACT_VECTOR_ELT | G_EXTRACT, 1) => pad(1),
        (G_PHI, _) => {
            m.for_incoming(pad);
            m.pad_result(long);
        }
        (G_BUILD_VECTOR, _) => {
            let mut elements = m.inputs();
            elements.resize_with(long.lanes() as usize, || m.undef(long.element()));
            m.shorten(m.reg(0), m.join(long, &elements));
            return Some(Replaced);
        }
        (G_MERGE_VALUES | G_UNMERGE_VALUES, _) => return None,
        (G_SELECT, _) if m.ty(m.reg(1)).is_vector() => return None,
        (opcode, _) => {
            match opcode {
                G_LOAD => {}
                G_INSERT | G_INSERT_VECTOR_ELT | G_SEXT_INREG => pad(1),
                G_SELECT => (2..4).for_each(pad),
                _ => (1..m.num_operands()).for_each(pad),
            }
            m.step();
            m.pad_result(long);
        }
    }
    Some(Changed)
}
