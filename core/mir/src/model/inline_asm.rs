//! The operand layout of `INLINEASM`: the text, the effects, then groups that each open with a descriptor.

use crate::{InstData, RegClass};

pub const TEXT: usize = 0;
pub const EFFECTS: usize = 1;
pub const FIRST_GROUP: usize = 2;

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Effects: u32 {
        const SIDE_EFFECTS = 1;
        const ALIGN_STACK = 2;
        const INTEL_DIALECT = 4;
        const LOAD = 8;
        const STORE = 16;
        const CONVERGENT = 32;
        const UNWIND = 64;
    }
}

impl Effects {
    /// The words that llc prints for these effects, in its order.
    pub fn words(self) -> impl Iterator<Item = &'static str> {
        let named = [
            (Effects::SIDE_EFFECTS, "sideeffect"),
            (Effects::LOAD, "mayload"),
            (Effects::STORE, "maystore"),
            (Effects::CONVERGENT, "isconvergent"),
            (Effects::ALIGN_STACK, "alignstack"),
            (Effects::UNWIND, "unwind"),
        ];
        let dialect = if self.contains(Effects::INTEL_DIALECT) { "inteldialect" } else { "attdialect" };
        named.into_iter().filter(move |(effect, _)| self.contains(*effect)).map(|(_, word)| word).chain([dialect])
    }
}

/// The effects of an inline assembly instruction; none for any other.
pub fn effects(inst: &InstData) -> Effects {
    Effects::from_bits_retain(if inst.is_inline_asm() { inst.op(EFFECTS).imm() as u32 } else { 0 })
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Invalid,
    Use,
    Def,
    EarlyClobberDef,
    Clobber,
    Imm,
    Mem,
    Func,
}

/// The immediate that describes the operands after it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Group(pub u32);

impl Group {
    /// A group of `count` operands, of the kind that [`Group::kind_name`] spells as `name`.
    pub fn of_kind(name: &str, count: usize) -> Option<Group> {
        let kind = (1..8).find(|&kind| Group(kind).kind_name() == name)?;
        Some(Group(kind | (count as u32 & 0x1fff) << 3))
    }

    pub fn with_class(self, class: RegClass) -> Group {
        Group(self.0 | (u32::from(class.0) + 1) << 16)
    }

    pub fn with_memory_constraint(self, name: &str) -> Option<Group> {
        (0..30).map(|code| Group(self.0 | code << 16)).find(|group| group.memory_constraint() == name)
    }

    pub fn tied_to(self, group: u16) -> Group {
        Group(self.0 | 1 << 31 | u32::from(group) << 16)
    }

    pub fn foldable(self) -> Group {
        Group(self.0 | 1 << 30)
    }

    pub fn kind(self) -> Kind {
        use Kind::*;
        [Invalid, Use, Def, EarlyClobberDef, Clobber, Imm, Mem, Func][self.0 as usize & 7]
    }

    pub fn kind_name(self) -> &'static str {
        ["?", "reguse", "regdef", "regdef-ec", "clobber", "imm", "mem", "mem"][self.0 as usize & 7]
    }

    pub(crate) fn holds_registers(self) -> bool {
        matches!(self.kind(), Kind::Use | Kind::Def | Kind::EarlyClobberDef)
    }

    pub fn num_operands(self) -> usize {
        (self.0 >> 3 & 0x1fff) as usize
    }

    /// The number of the def group that this group must share its registers with.
    pub fn tied_group(self) -> Option<usize> {
        (self.0 >> 31 == 1).then_some((self.0 >> 16 & 0x7fff) as usize)
    }

    pub fn class(self) -> Option<RegClass> {
        let stored = (self.0 >> 16 & 0x3fff) as u16;
        (self.tied_group().is_none() && stored != 0).then(|| RegClass(stored - 1))
    }

    pub fn may_fold(self) -> bool {
        self.0 >> 30 & 1 == 1
    }

    pub(crate) fn memory_constraint(self) -> &'static str {
        const NAMES: [&str; 30] = [
            "?", "es", "i", "k", "m", "o", "v", "A", "Q", "R", "S", "T", "Um", "Un", "Uq", "Us", "Ut", "Uv", "Uy", "X",
            "Z", "ZB", "ZC", "Zy", "p", "ZQ", "ZR", "ZS", "ZT", "?",
        ];
        NAMES.get((self.0 >> 16 & 0x7fff) as usize).unwrap_or(&"?")
    }
}

/// Each group's descriptor with its operand index.
pub fn groups(inst: &InstData) -> impl Iterator<Item = (usize, Group)> {
    let at = |index: usize| Some((index, Group(inst.op(index).as_imm()? as u32)));
    std::iter::successors(at(FIRST_GROUP), move |&(index, group)| at(index + 1 + group.num_operands()))
}

/// The group that operand `index` belongs to, with the index of its descriptor.
pub(crate) fn group_of(inst: &InstData, index: usize) -> Option<(usize, Group)> {
    groups(inst).find(|&(first, group)| (first..=first + group.num_operands()).contains(&index))
}
