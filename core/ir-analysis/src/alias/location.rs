//! The memory that an access or an argument of a call stands for.

use ir::{Module, Op, ValueId, intrinsic};

use super::Tags;
use super::objects::size_and_align;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Size {
    Exactly(u64),
    AtMost(u64),
    /// Any bytes from the pointer on.
    Onwards,
    /// Any bytes of its object.
    Anywhere,
}

impl Size {
    /// How far it reaches at the most.
    pub fn bytes(self) -> Option<u64> {
        if let Size::Exactly(bytes) | Size::AtMost(bytes) = self { Some(bytes) } else { None }
    }

    pub fn exact(self) -> Option<u64> {
        if let Size::Exactly(bytes) = self { Some(bytes) } else { None }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Location {
    pub pointer: ValueId,
    pub size: Size,
    pub tags: Tags,
}

impl Location {
    pub fn new(pointer: ValueId, size: Size) -> Location {
        Location { pointer, size, tags: Tags::default() }
    }

    pub fn anywhere(pointer: ValueId) -> Location {
        Location::new(pointer, Size::Anywhere)
    }

    /// What a load, a store, an atomic instruction or a `va_arg` touches.
    pub fn of(ir: &Module, inst: ValueId) -> Option<Location> {
        let (pointer, size) = match ir[inst].op {
            Op::VaArg => (ir[inst].operands[0], Size::Onwards),
            _ => (ir[inst].address()?, Size::Exactly(ir.store_size(ir.accessed_type(inst)?))),
        };
        Some(Location { pointer, size, tags: Tags::of(ir, inst) })
    }

    /// What a call may touch through one of its arguments.
    pub fn of_argument(ir: &Module, call: ValueId, index: usize) -> Location {
        use intrinsic::*;
        let args = &ir[call].operands;
        let counted = |at: usize, unit: u64| {
            ir.as_uint(args[at]).map_or(Size::Onwards, |count| match count.checked_mul(unit) {
                Some(bytes) if bytes < 1 << 62 => Size::Exactly(bytes),
                _ => Size::Onwards,
            })
        };
        let size = match ir.intrinsic(call) {
            Some(MEMSET | MEMCPY | MEMCPY_INLINE | MEMMOVE) => counted(2, 1),
            Some(MEMSET_ELEMENT_UNORDERED_ATOMIC | MEMCPY_ELEMENT_UNORDERED_ATOMIC) => counted(2, 1),
            Some(MEMMOVE_ELEMENT_UNORDERED_ATOMIC) => counted(2, 1),
            Some(EXPERIMENTAL_MEMSET_PATTERN) => counted(2, ir.alloc_size(ir.value_type(args[1]))),
            Some(LIFETIME_START | LIFETIME_END) if ir.op(args[index]) == Some(Op::Alloca) => {
                size_and_align(ir, args[index]).map_or(Size::Onwards, |(bytes, _)| Size::Exactly(bytes))
            }
            Some(INVARIANT_START) => counted(0, 1),
            Some(INVARIANT_END) if index == 0 => Size::Exactly(0),
            Some(INVARIANT_END) => counted(1, 1),
            Some(MASKED_LOAD) => Size::AtMost(ir.store_size(ir[call].ty)),
            Some(MASKED_STORE) => Size::AtMost(ir.store_size(ir.value_type(args[0]))),
            _ => Size::Anywhere,
        };
        Location { pointer: args[index], size, tags: Tags::of(ir, call) }
    }

    /// The same access through another pointer.
    pub fn at(self, pointer: ValueId) -> Location {
        Location { pointer, ..self }
    }
}
