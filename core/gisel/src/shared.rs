//! The instructions that a builder may use again in place of making new ones.

use mir::{Block, Function, Inst, InstFlags, Llt, Opcode, Operand, Reg, RegBank, RegClass, op};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

const CONSTANTS: [Opcode; 3] = [op::G_CONSTANT, op::G_FCONSTANT, op::G_IMPLICIT_DEF];
#[rustfmt::skip]
const OPERATIONS: [Opcode; 33] = [
    op::G_ADD, op::G_SUB, op::G_MUL, op::G_UDIV, op::G_SDIV, op::G_UREM, op::G_SREM, op::G_PTR_ADD,
    op::G_AND, op::G_OR, op::G_XOR, op::G_SHL, op::G_LSHR, op::G_ASHR, op::G_SELECT,
    op::G_ZEXT, op::G_SEXT, op::G_ANYEXT, op::G_TRUNC, op::G_SEXT_INREG,
    op::G_UNMERGE_VALUES, op::G_EXTRACT, op::G_BUILD_VECTOR, op::G_BUILD_VECTOR_TRUNC,
    op::G_FADD, op::G_FSUB, op::G_FMUL, op::G_FDIV, op::G_FABS,
    op::G_FMINNUM, op::G_FMAXNUM, op::G_FMINNUM_IEEE, op::G_FMAXNUM_IEEE,
];

/// What kind of value a register holds.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) struct Kind {
    pub ty: Option<Llt>,
    pub bank: Option<RegBank>,
    pub class: Option<RegClass>,
}

impl Kind {
    pub fn of(func: &Function, reg: Reg) -> Kind {
        if !reg.is_virt() {
            return Kind::default();
        }
        let data = &func[reg];
        Kind { ty: data.ty, bank: if data.class.is_some() { None } else { data.bank }, class: data.class }
    }
}

/// All that makes two instructions the same.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Key {
    block: Block,
    opcode: Opcode,
    flags: u32,
    results: SmallVec<[Kind; 1]>,
    inputs: SmallVec<[Input; 3]>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Input {
    Reg(Reg, Kind),
    Other(Operand),
}

impl Key {
    pub fn new(
        func: &Function,
        block: Block,
        opcode: Opcode,
        results: impl Iterator<Item = Kind>,
        inputs: &[Operand],
        flags: InstFlags,
    ) -> Key {
        let input = |&it: &Operand| it.as_reg().map_or(Input::Other(it), |reg| Input::Reg(reg, Kind::of(func, reg)));
        Key {
            block,
            opcode,
            flags: flags.bits(),
            results: results.collect(),
            inputs: inputs.iter().map(input).collect(),
        }
    }

    fn of(func: &Function, inst: Inst) -> Option<Key> {
        let data = &func[inst];
        let results = data.explicit_defs().iter().map(|def| Kind::of(func, def.reg()));
        Some(Key::new(func, data.parent()?, data.opcode(), results, data.explicit_inputs(), data.flags))
    }
}

#[derive(Default)]
pub(crate) struct Shared {
    /// Without optimisation only constants are shared.
    has_operations: bool,
    table: FxHashMap<Key, Inst>,
    /// Made or changed since the last search. Of equal ones among them, the last counts.
    postponed: Vec<Inst>,
    is_postponed: FxHashSet<Inst>,
}

impl Shared {
    /// Of equal instructions, the first counts.
    pub fn new(func: &Function) -> Shared {
        let mut shared = Shared { has_operations: func.options.level > 0, ..Shared::default() };
        for inst in func.body() {
            if shared.takes(func[inst].opcode())
                && let Some(key) = Key::of(func, inst)
            {
                shared.table.entry(key).or_insert(inst);
            }
        }
        shared
    }

    pub fn takes(&self, opcode: Opcode) -> bool {
        CONSTANTS.contains(&opcode) || (self.has_operations && OPERATIONS.contains(&opcode))
    }

    /// As in llc, an instruction that has been changed or moved to another block since it was noted is not found.
    pub fn find(&self, func: &Function, key: &Key) -> Option<Inst> {
        let inst = *self.table.get(key)?;
        (!self.is_postponed.contains(&inst) && Key::of(func, inst).as_ref() == Some(key)).then_some(inst)
    }

    pub fn postpone(&mut self, inst: Inst) {
        self.postponed.push(inst);
        self.is_postponed.insert(inst);
    }

    pub fn withdraw(&mut self, inst: Inst) {
        self.is_postponed.remove(&inst);
    }

    pub fn catch_up(&mut self, func: &Function) {
        while let Some(inst) = self.postponed.pop() {
            if self.is_postponed.remove(&inst)
                && let Some(key) = Key::of(func, inst)
                && self.find(func, &key).is_none()
            {
                self.note(key, inst);
            }
        }
    }

    pub fn note(&mut self, key: Key, inst: Inst) {
        self.table.insert(key, inst);
    }
}
