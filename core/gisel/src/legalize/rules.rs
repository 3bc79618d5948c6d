//! The words in which a target says what is legal.
//!
//! A rule is a list of clauses, and the first that has something to say decides. Most clauses are demands on one type, such as
//! [`Slot::at_least`]: they are silent if the type meets the demand, and else give the action that brings it nearer.

use std::fmt;

use mir::{Error, Function, Inst, Llt, MemOperand, Opcode, Result, op};
use smallvec::SmallVec;

use crate::{Generic, Types};

/// The number is the place of the type to be changed among the opcode's types.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Action {
    Legal,
    Widen(usize, Llt),
    Narrow(usize, Llt),
    Fewer(usize, Llt),
    More(usize, Llt),
    Bitcast(Llt),
    Lower,
    Custom,
    Impossible,
}

impl fmt::Display for Action {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Action::Legal => write!(f, "legal"),
            Action::Widen(_, ty) => write!(f, "widened to {ty}"),
            Action::Narrow(_, ty) => write!(f, "narrowed to {ty}"),
            Action::Fewer(_, ty) => write!(f, "split into pieces of {ty}"),
            Action::More(_, ty) => write!(f, "padded to {ty}"),
            Action::Bitcast(ty) => write!(f, "done on the same bits as {ty}"),
            Action::Lower => write!(f, "lowered to simpler operations"),
            Action::Custom => write!(f, "lowered in the target's own way"),
            Action::Impossible => write!(f, "cannot be made legal"),
        }
    }
}

/// The first clause that gives an action decides.
#[macro_export]
macro_rules! rule {
    ($($clause:expr),+ $(,)?) => { None$(.or_else(|| $clause))+ };
}

pub fn when(condition: bool, clause: Option<Action>) -> Option<Action> {
    if condition { clause } else { None }
}

pub fn legal(condition: bool) -> Option<Action> {
    condition.then_some(Action::Legal)
}

pub fn lower(condition: bool) -> Option<Action> {
    condition.then_some(Action::Lower)
}

pub fn custom(condition: bool) -> Option<Action> {
    condition.then_some(Action::Custom)
}

pub struct Query {
    pub opcode: Opcode,
    pub types: SmallVec<[Llt; 3]>,
    pub mem: Option<MemOperand>,
}

impl Query {
    pub(super) fn of(func: &Function, inst: Inst) -> Result<Query> {
        let data = &func[inst];
        let mut types = SmallVec::new();
        let mut seen = 0_u32;
        for (place, info) in data.desc().operands().enumerate() {
            let Some(index) = info.generic_type_index().filter(|index| seen & 1 << index == 0) else { continue };
            seen |= 1 << index;
            let is_whole = data.opcode() == op::G_UNMERGE_VALUES && index == 1;
            let operand = if is_whole { data.operands().last() } else { data.operands().get(place) };
            match operand.and_then(|operand| func.type_of(operand.as_reg()?)) {
                Some(ty) if ty.scalable => return Err(Error::unsupported("legalizing scalable vectors").on(inst)),
                Some(ty) => types.push(ty),
                None => return Err(Error::crash(format!("an operand of {} has no type", data.name())).on(inst)),
            }
        }
        Ok(Query { opcode: data.opcode(), types, mem: data.mems.first().copied() })
    }

    /// A type that the opcode lacks is one of no bits, which no rule reads.
    pub fn slot(&self, index: usize) -> Slot {
        Slot { index, ty: self.types.get(index).copied().unwrap_or(Llt::scalar(0)) }
    }
}

/// One of the types of an instruction.
#[derive(Clone, Copy)]
pub struct Slot {
    index: usize,
    pub ty: Llt,
}

impl Slot {
    pub fn is(self, types: &[Llt]) -> bool {
        types.contains(&self.ty)
    }

    pub fn bits(self) -> u32 {
        self.ty.bits()
    }

    pub fn widen(self, bits: u32) -> Option<Action> {
        Some(Action::Widen(self.index, self.ty.with_bits(bits)))
    }

    pub fn narrow(self, bits: u32) -> Option<Action> {
        Some(Action::Narrow(self.index, self.ty.with_bits(bits)))
    }

    pub fn split(self, lanes: u32) -> Option<Action> {
        Some(Action::Fewer(self.index, self.ty.with_lanes(lanes)))
    }

    pub fn pad(self, lanes: u32) -> Option<Action> {
        Some(Action::More(self.index, self.ty.with_lanes(lanes)))
    }

    /// Like the next four, it asks nothing of vectors and pointers.
    pub fn at_least(self, bits: u32) -> Option<Action> {
        when(self.ty.is_scalar(), self.elements_at_least(bits))
    }

    pub fn at_most(self, bits: u32) -> Option<Action> {
        when(self.ty.is_scalar() && self.bits() > bits, self.narrow(bits))
    }

    pub fn within(self, least: u32, most: u32) -> Option<Action> {
        self.at_least(least).or(self.at_most(most))
    }

    /// A size that is no power of two becomes one, of `least` bits or more.
    pub fn power_of_two(self, least: u32) -> Option<Action> {
        let bits = self.bits();
        when(self.ty.is_scalar() && !bits.is_power_of_two(), self.widen(bits.next_power_of_two().max(least)))
    }

    pub fn multiple_of(self, bits: u32) -> Option<Action> {
        when(self.ty.is_scalar() && !self.bits().is_multiple_of(bits), self.widen(self.bits().next_multiple_of(bits)))
    }

    pub fn elements_at_least(self, bits: u32) -> Option<Action> {
        when(self.ty.element_bits < bits, self.widen(bits))
    }

    pub fn no_vector(self) -> Option<Action> {
        when(self.ty.is_vector(), self.split(1))
    }

    pub fn is_vector_of(self, element: Llt) -> bool {
        self.ty.is_vector() && self.ty.element() == element
    }

    pub fn lanes_at_most(self, element: Llt, most: u32) -> Option<Action> {
        when(self.is_vector_of(element) && self.ty.lanes() > most, self.split(most))
    }

    pub fn lanes_within(self, element: Llt, least: u32, most: u32) -> Option<Action> {
        when(self.is_vector_of(element) && self.ty.lanes() < least, self.pad(least))
            .or(self.lanes_at_most(element, most))
    }

    /// An odd vector is padded first, so that no element is left alone.
    pub fn in_pairs(self, element: Llt) -> Option<Action> {
        let lanes = self.ty.lanes();
        when(self.is_vector_of(element) && lanes % 2 == 1, self.pad(lanes + 1)).or(self.lanes_at_most(element, 2))
    }
}
