//! Finding a constant among the terms of an index, and computing the index without it.

use crate::prelude::*;
use crate::simplify::constants;

/// How many sums and casts may lie between an index and its terms.
const MAX_DEPTH: usize = 1000;

/// The first constant term of an index.
pub(super) struct Addend {
    /// What it adds to the index. Never zero.
    pub amount: Int,
    /// The instructions from the constant up to the index, each with the operand through which the way leads.
    way: Vec<(ValueId, usize)>,
}

/// What is done to a term on its way to the index, and what is known of it.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
struct Setting {
    is_sign_extended: bool,
    is_zero_extended: bool,
    is_non_negative: bool,
}

impl Setting {
    /// The setting of the operands of `inst`, if a constant among them can be taken out through it.
    fn within(self, ir: &Module, inst: ValueId) -> Option<Setting> {
        let flags = ir[inst].flags;
        let extends_by_term = (!self.is_sign_extended || flags.contains(Flags::NSW))
            && (!self.is_zero_extended || flags.contains(Flags::NUW));
        let is_open = match ir[inst].op {
            Op::Trunc => return Some(self),
            Op::SExt => return Some(Setting { is_sign_extended: true, ..self }),
            Op::ZExt => return Some(Setting { is_zero_extended: true, ..Setting::default() }),
            Op::Or => flags.contains(Flags::DISJOINT),
            Op::Sub => extends_by_term && (self.is_sign_extended || !self.is_zero_extended),
            // A sum that has risen and is not negative has not overflowed.
            Op::Add => {
                let is_rise = |&term: &ValueId| ir.as_int(term).is_some_and(|term| !term.is_negative());
                extends_by_term || self.is_non_negative && ir[inst].operands.iter().any(is_rise)
            }
            _ => false,
        };
        is_open.then_some(Setting { is_non_negative: false, ..self })
    }
}

struct Search<'m> {
    ir: &'m Module,
    visited: FxHashSet<(ValueId, Setting)>,
}

impl Search<'_> {
    fn look(&mut self, value: ValueId, setting: Setting, depth: usize) -> Result<Option<Addend>> {
        let ir = self.ir;
        if let Some(amount) = ir.as_int(value) {
            return Ok((!amount.is_zero()).then(|| Addend { amount: amount.clone(), way: Vec::new() }));
        }
        let Some(inst) = ir.instruction(value) else { return Ok(None) };
        let Some(inner) = setting.within(ir, value) else { return Ok(None) };
        if depth > MAX_DEPTH {
            return Err(Error::unsupported(format_args!("an index whose sums nest more than {MAX_DEPTH} deep")));
        }
        if !self.visited.insert((value, setting)) {
            return Ok(None);
        }
        for (side, &operand) in inst.operands.iter().enumerate() {
            let Some(Addend { amount, mut way }) = self.look(operand, inner, depth + 1)? else { continue };
            let amount = match inst.op {
                Op::Trunc => amount.trunc(ir.scalar_bits(inst.ty)),
                Op::SExt => amount.sext(ir.scalar_bits(inst.ty)),
                Op::ZExt => amount.zext(ir.scalar_bits(inst.ty)),
                Op::Sub if side == 1 => -amount,
                _ => amount,
            };
            if !amount.is_zero() {
                // A truncation further up may lose it, and another way may lead here again.
                self.visited.remove(&(value, setting));
                way.push((value, side));
                return Ok(Some(Addend { amount, way }));
            }
        }
        Ok(None)
    }
}

impl Addend {
    pub fn find(ir: &Module, gep: ValueId, position: usize) -> Result<Option<Addend>> {
        let setting = Setting { is_non_negative: ir[gep].flags.contains(Flags::INBOUNDS), ..Setting::default() };
        Search { ir, visited: FxHashSet::default() }.look(ir[gep].operands[position], setting, 0)
    }

    /// Whether the index without it may be greater, without a sign, than with it.
    pub fn may_wrap(&self, ir: &Module) -> bool {
        self.way.iter().any(|&(inst, _)| match ir[inst].op {
            Op::Add | Op::Trunc => !ir[inst].flags.contains(Flags::NUW),
            op => op == Op::Sub,
        })
    }

    /// Computes the rest of the index before `gep`. The casts move down to the single terms.
    pub fn remainder(&self, ir: &mut Module, gep: ValueId) -> Result<ValueId> {
        let (mut casts, mut terms) = (Vec::new(), Vec::new());
        for &(inst, side) in self.way.iter().rev() {
            if ir[inst].op.is_cast() {
                casts.push(inst);
            } else {
                let term = ir[inst].operands[1 - side];
                let term = casts.iter().rev().try_fold(term, |term, &cast| cast_like(ir, cast, term, gep))?;
                terms.push((inst, side, term));
            }
        }
        let ty = ir.index_type(ir[gep].ty);
        let (mut rest, mut needless) = (ir.zero(ty), Vec::new());
        for (inst, side, term) in terms.into_iter().rev() {
            let op = if ir[inst].op == Op::Sub { Op::Sub } else { Op::Add };
            let operands = if side == 0 { [rest, term] } else { [term, rest] };
            let name = ir.name(inst).to_owned();
            let sum = ir.insert(Pos::Before(gep), Draft::new(op, ty, &operands), &name);
            ir.set_origin(sum, inst);
            if ir.is_zero(rest) && (op, side) != (Op::Sub, 0) {
                // It is made all the same, since its name uses up a number in llc.
                needless.push(sum);
                rest = term;
            } else {
                rest = sum;
            }
        }
        needless.into_iter().for_each(|sum| ir.erase(sum));
        Ok(rest)
    }
}

fn cast_like(ir: &mut Module, model: ValueId, value: ValueId, place: ValueId) -> Result<ValueId> {
    if ir.is_constant(value) {
        let folded = constants::fold(ir, &Draft::new(ir[model].op, ir[model].ty, &[value]));
        return folded.ok_or_else(|| Error::fatal("llc cannot extend the constant expression in this index"));
    }
    let cast = ir.duplicate(model);
    ir.set_operand(cast, 0, value);
    if ir[cast].op == Op::Trunc {
        ir.flags_mut(cast).remove(Flags::NO_WRAP);
    }
    ir.place(cast, Pos::Before(place));
    Ok(cast)
}
