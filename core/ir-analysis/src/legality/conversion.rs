//! How a type that is not legal becomes legal ones, step by step, and how many registers it then takes.

use super::{Legality, Scalar, TypeCell, ValueType};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TypeAction {
    Legal,
    /// To a wider integer, or a vector of them.
    PromoteInteger,
    /// To two halves.
    ExpandInteger,
    /// To an integer of the same width.
    SoftenFloat,
    ExpandFloat,
    /// A vector of one lane becomes its element.
    Scalarize,
    Split,
    /// To more lanes.
    Widen,
    PromoteFloat,
    /// It is held as an integer, and widened for each operation.
    SoftPromoteHalf,
}

/// In the order of the generated numbers.
const ACTIONS: [TypeAction; 10] = {
    use TypeAction::*;
    [
        Legal,
        PromoteInteger,
        ExpandInteger,
        SoftenFloat,
        ExpandFloat,
        Scalarize,
        Split,
        Widen,
        PromoteFloat,
        SoftPromoteHalf,
    ]
};

/// How a vector travels between blocks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Breakdown {
    pub part: ValueType,
    pub part_count: u32,
    pub register: ValueType,
    pub register_count: u32,
}

impl Legality {
    /// The next step towards a legal type, and the type after it.
    pub fn conversion(&self, ty: ValueType) -> (TypeAction, ValueType) {
        if let (Some(action), Some(next)) = (self.type_cell(ty, TypeCell::Action), self.type_cell(ty, TypeCell::Next)) {
            return match ACTIONS[action] {
                TypeAction::Legal => (TypeAction::Legal, ty),
                TypeAction::Split => (TypeAction::Split, ty.halved()),
                TypeAction::Scalarize => (TypeAction::Scalarize, ty.element()),
                action => (action, self.types[next]),
            };
        }
        match (ty.lanes, ty.scalar) {
            (0, Scalar::Int(bits)) if bits == round_width(bits) => {
                (TypeAction::ExpandInteger, ValueType::int(bits / 2))
            }
            (0, Scalar::Int(bits)) => {
                let round = ValueType::int(round_width(bits));
                let (action, next) = self.conversion(round);
                (TypeAction::PromoteInteger, if action == TypeAction::PromoteInteger { next } else { round })
            }
            (0, _) => (TypeAction::Legal, ty),
            (1, _) => (TypeAction::Scalarize, ty.element()),
            _ => self.conversion_of_vector(ty),
        }
    }

    fn conversion_of_vector(&self, ty: ValueType) -> (TypeAction, ValueType) {
        let is_round = ty.lanes.is_power_of_two();
        let longer = |ty: &ValueType| Some(ty.with_lanes((ty.lanes + 1).checked_next_power_of_two()?));
        let last_resort = match longer(&ty) {
            Some(wide) if !is_round => (TypeAction::Widen, wide),
            _ => (TypeAction::Split, ty.halved()),
        };
        if ty.holds_ints() {
            if !is_round || self.type_action(ty.element()) == TypeAction::ExpandInteger {
                return last_resort;
            }
            let wider = |element: &ValueType| Some(ValueType::int(round_width(element.scalar_bits() + 1)));
            let elements = std::iter::successors(wider(&ty), wider).take_while(|&element| self.is_listed(element));
            if let Some(promoted) = elements.map(|element| ty.with_element(element)).find(|&it| self.is_legal(it)) {
                return (TypeAction::PromoteInteger, promoted);
            }
        }
        let mut widened = std::iter::successors(longer(&ty), longer).take_while(|&wide| self.is_listed(wide));
        widened.find(|&wide| self.is_legal(wide)).map_or(last_resort, |wide| (TypeAction::Widen, wide))
    }

    pub fn type_action(&self, ty: ValueType) -> TypeAction {
        self.conversion(ty).0
    }

    /// How many pieces of which type are left after all steps.
    pub fn pieces(&self, mut ty: ValueType) -> (u32, ValueType) {
        let mut count = 1u32;
        loop {
            let (action, next) = self.conversion(ty);
            if matches!(action, TypeAction::Split | TypeAction::ExpandInteger) {
                count = count.saturating_mul(2);
            }
            if next == ty {
                return (count, ty);
            }
            ty = next;
        }
    }

    /// How many registers of which type hold it.
    pub fn registers(&self, ty: ValueType) -> (u32, ValueType) {
        let listed = self.type_cell(ty, TypeCell::RegisterCount).zip(self.type_cell(ty, TypeCell::Register));
        if let Some((count, register)) = listed {
            return (count as u32, self.types[register]);
        }
        if ty.is_vector() {
            let breakdown = self.breakdown(ty);
            return (breakdown.register_count, breakdown.register);
        }
        if !ty.holds_ints() {
            return (1, ty);
        }
        let (_, register) = self.registers(self.conversion(ty).1);
        (ty.bits().div_ceil(register.bits()) as u32, register)
    }

    pub fn breakdown(&self, vector: ValueType) -> Breakdown {
        let (action, next) = self.conversion(vector);
        if vector.lanes > 1 && matches!(action, TypeAction::Widen | TypeAction::PromoteInteger) && self.is_legal(next) {
            return Breakdown { part: next, part_count: 1, register: next, register_count: 1 };
        }
        let longest = if vector.lanes.is_power_of_two() { vector } else { vector.with_lanes(1) };
        let mut parts =
            std::iter::successors(Some(longest), |part| Some(part.halved())).take_while(|it| it.is_vector());
        let part = parts.find(|&part| self.is_legal(part)).unwrap_or(vector.element());
        let part_count = vector.lanes / part.lane_count();
        let (_, register) = self.registers(part);
        let each = if register.bits() < part.bits() { part.bits().next_power_of_two() / register.bits() } else { 1 };
        Breakdown { part, part_count, register, register_count: part_count.saturating_mul(each as u32) }
    }
}

fn round_width(bits: u32) -> u32 {
    bits.next_power_of_two().max(8)
}
