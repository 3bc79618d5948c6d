//! Takes a pointer apart into a base, a constant offset and scaled variable indices.
//!
//! Numbers are kept sign-extended from the width that they are computed in, which is at most 64 bits.

use ir::{Flags, GepStep, GlobalKind, MAX_POINTER_STEPS, Module, Op, ValueId, sign_extend};
use smallvec::SmallVec;

const MAX_DEPTH: u32 = 6;

/// The low `bits` bits of `value`.
pub fn unsigned(value: i128, bits: u32) -> u128 {
    value as u128 & u128::MAX.checked_shr(128u32.saturating_sub(bits)).unwrap_or(0)
}

/// An integer that is truncated, then sign-extended, then zero-extended, by these numbers of bits.
#[derive(Clone, Copy, Debug)]
pub struct Resized {
    pub value: ValueId,
    /// The width of `value` itself.
    pub bits: u32,
    pub dropped: u32,
    pub signs: u32,
    pub zeros: u32,
    /// Whether it is known not to be negative once truncated.
    pub is_non_negative: bool,
}

impl Resized {
    pub fn whole(ir: &Module, value: ValueId) -> Resized {
        let bits = ir.int_bits(ir.value_type(value)).unwrap_or(64);
        Resized { value, bits, dropped: 0, signs: 0, zeros: 0, is_non_negative: false }
    }

    pub fn width(self) -> u32 {
        self.bits - self.dropped + self.signs + self.zeros
    }

    fn apply(self, constant: i128) -> i128 {
        let extended = sign_extend(constant, self.bits - self.dropped);
        if self.zeros > 0 { unsigned(extended, self.width() - self.zeros) as i128 } else { extended }
    }

    pub fn is_resized_like(self, other: Resized) -> bool {
        let sign_is_zero = self.is_non_negative || other.is_non_negative;
        (self.bits, self.dropped, self.width()) == (other.bits, other.dropped, other.width())
            && (self.zeros == other.zeros || sign_is_zero)
    }

    /// The same number in terms of `source`, of which `value` is an extension.
    fn through_extension(self, source: Resized, op: Op, flags: Flags) -> Resized {
        let added = self.bits - source.bits;
        let base =
            Resized { value: source.value, bits: source.bits, dropped: self.dropped.saturating_sub(added), ..self };
        match (added.saturating_sub(self.dropped), op) {
            (0, _) => base,
            (more, Op::SExt) => Resized { signs: self.signs + more, ..base },
            (more, _) => Resized {
                signs: 0,
                zeros: self.zeros + self.signs + more,
                is_non_negative: flags.contains(Flags::NNEG),
                ..base
            },
        }
    }
}

/// `variable * scale + offset`. `exact` holds those of `NUW` and `NSW` that are true of all of it.
#[derive(Clone, Copy)]
pub struct Linear {
    pub variable: Resized,
    pub scale: i128,
    pub offset: i128,
    exact: Flags,
}

const NO_WRAP: Flags = Flags::NUW.union(Flags::NSW);

impl Linear {
    pub fn of(ir: &Module, variable: Resized, depth: u32) -> Linear {
        let itself = Linear { variable, scale: 1, offset: 0, exact: NO_WRAP };
        if depth == MAX_DEPTH {
            return itself;
        }
        if let Some(constant) = ir.as_signed(variable.value) {
            return Linear { scale: 0, offset: variable.apply(constant), ..itself };
        }
        let Some(inst) = ir.instruction(variable.value) else { return itself };
        let (left, constant) = match (inst.op, &inst.operands[..]) {
            (Op::ZExt | Op::SExt, &[source]) => {
                return Linear::of(
                    ir,
                    variable.through_extension(Resized::whole(ir, source), inst.op, inst.flags),
                    depth + 1,
                );
            }
            (Op::Add | Op::Sub | Op::Mul | Op::Shl | Op::Or, &[left, right]) => (left, ir.as_signed(right)),
            _ => return itself,
        };
        let exact = if inst.op == Op::Or { NO_WRAP } else { inst.flags & NO_WRAP };
        let survives_extension =
            (variable.zeros == 0 || exact.contains(Flags::NUW)) && (variable.signs == 0 || exact.contains(Flags::NSW));
        let Some(constant) = constant.filter(|_| survives_extension).map(|constant| variable.apply(constant)) else {
            return itself;
        };
        let exact = if variable.dropped > 0 { Flags::empty() } else { exact };
        let is_non_negative = variable.is_non_negative && inst.op == Op::Shl && exact.contains(Flags::NSW);
        let inner = || Linear::of(ir, Resized { value: left, is_non_negative, ..variable }, depth + 1);
        match inst.op {
            Op::Add => inner().map(1, constant, exact),
            Op::Or if inst.flags.contains(Flags::DISJOINT) => inner().map(1, constant, exact),
            Op::Sub => inner().map(1, -constant, exact - Flags::NUW),
            Op::Mul => inner().times(constant, exact),
            Op::Shl if (0..=variable.width().min(64).into()).contains(&constant) => {
                inner().map(1 << constant, 0, exact)
            }
            _ => itself,
        }
    }

    fn map(self, factor: i128, addend: i128, exact: Flags) -> Linear {
        let wrap = |value| sign_extend(value, self.variable.width());
        let (scale, offset) = (self.scale.wrapping_mul(factor), self.offset.wrapping_mul(factor).wrapping_add(addend));
        Linear { scale: wrap(scale), offset: wrap(offset), exact: self.exact & exact, ..self }
    }

    fn times(self, factor: i128, exact: Flags) -> Linear {
        // That a sum times a factor does not overflow says nothing of its terms times that factor.
        let exact = if self.offset == 0 { exact } else { exact - Flags::NSW };
        self.map(factor, 0, if factor == 1 { NO_WRAP } else { exact })
    }
}

#[derive(Clone, Copy)]
pub struct Term {
    pub variable: Resized,
    pub scale: i128,
    /// Whether the product is known not to overflow as a signed number.
    pub is_exact: bool,
    /// Whether it is subtracted.
    pub is_negated: bool,
    /// The pointer that it is part of. What holds there holds for the variable.
    pub user: ValueId,
}

pub struct Address {
    pub base: ValueId,
    /// The width in which offsets are computed.
    pub bits: u32,
    pub offset: i128,
    pub terms: SmallVec<[Term; 2]>,
    /// Those of `INBOUNDS` and `NUW` that hold at every step.
    pub flags: Flags,
}

impl Address {
    pub fn of(ir: &Module, pointer: ValueId) -> Address {
        let index_bits = |pointer| ir.layout().index_bits(ir.address_space(pointer).unwrap_or(0)).min(64);
        let bits = index_bits(pointer);
        let mut address =
            Address { base: pointer, bits, offset: 0, terms: SmallVec::new(), flags: Flags::INBOUNDS | Flags::NUW };
        for _ in 0..MAX_POINTER_STEPS {
            let global = ir.as_global(address.base).map(|global| ir.global(global));
            let inner = match (
                ir.operation(address.base).map(|operation| (operation, operation.op, operation.operands)),
                global,
            ) {
                (Some((gep, Op::GetElementPtr, &[base, ..])), _) => {
                    address.flags &= gep.flags;
                    ir.gep_steps(gep).for_each(|step| address.add(ir, step, gep.flags, pointer));
                    Some(base)
                }
                (Some((_, Op::BitCast | Op::AddrSpaceCast, &[source])), _) => {
                    Some(source).filter(|&source| index_bits(source) == bits)
                }
                (Some((_, Op::Phi, &[only])), _) => Some(only),
                (_, Some(global)) => match global.kind {
                    GlobalKind::Alias { aliasee } if !global.linkage.is_interposable() => Some(aliasee),
                    _ => None,
                },
                _ => ir.aliased_argument(address.base, false),
            };
            let Some(inner) = inner else { break };
            address.base = inner;
        }
        address
    }

    fn add(&mut self, ir: &Module, step: GepStep, flags: Flags, user: ValueId) {
        let (index, stride) = match step {
            GepStep::Field(offset) => return self.offset = sign_extend(self.offset + i128::from(offset), self.bits),
            GepStep::Scaled { index, stride } => (index, sign_extend(stride.into(), self.bits)),
        };
        let whole = Resized::whole(ir, index);
        let (dropped, signs) = (whole.bits.saturating_sub(self.bits), self.bits.saturating_sub(whole.bits));
        let variable = Resized { dropped, signs, is_non_negative: flags.contains(Flags::NUSW | Flags::NUW), ..whole };
        let signed = if flags.contains(Flags::NUSW) { Flags::NSW } else { Flags::empty() };
        let linear = Linear::of(ir, variable, 0).times(stride, signed | (flags & Flags::NUW));
        self.offset = sign_extend(self.offset + linear.offset, self.bits);
        self.flags &= linear.exact | Flags::INBOUNDS;
        let mut term = Term {
            variable: linear.variable,
            scale: linear.scale,
            is_exact: linear.exact.contains(Flags::NSW),
            is_negated: false,
            user,
        };
        if let Some(same) = self
            .terms
            .iter()
            .position(|old| old.variable.value == term.variable.value && old.variable.is_resized_like(term.variable))
        {
            (term.scale, term.is_exact) = (sign_extend(term.scale + self.terms.remove(same).scale, self.bits), false);
        }
        self.terms.extend((term.scale != 0).then_some(term));
    }

    /// Turns this into its distance from `other`. `is_same` tells whether a value is the same number in both.
    pub fn subtract(&mut self, other: &Address, is_same: impl Fn(ValueId) -> bool) {
        let bits = self.bits;
        let mut borrows = unsigned(self.offset, bits) < unsigned(other.offset, bits);
        self.offset = sign_extend(self.offset - other.offset, bits);
        for theirs in &other.terms {
            let matches = |ours: &Term| {
                ours.variable.value == theirs.variable.value
                    && ours.variable.is_resized_like(theirs.variable)
                    && is_same(ours.variable.value)
            };
            let Some(at) = self.terms.iter().position(matches) else {
                self.terms.push(Term { is_negated: true, ..*theirs });
                borrows = true;
                continue;
            };
            let ours = self.terms[at];
            let scale = if ours.is_negated { -ours.scale } else { ours.scale };
            borrows |= unsigned(scale, bits) < unsigned(theirs.scale, bits);
            match sign_extend(scale - theirs.scale, bits) {
                0 => _ = self.terms.remove(at),
                scale => self.terms[at] = Term { scale, is_exact: false, is_negated: false, ..ours },
            }
        }
        self.flags.set(Flags::NUW, self.flags.contains(Flags::NUW) && !borrows);
    }
}
