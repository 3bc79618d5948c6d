//! What a target supplies, in small traits by subject. Hooks that only one pass needs live with that pass.

use smallvec::SmallVec;

use crate::yaml::{Fields, Writer};
use crate::{
    Block, DebugLoc, Facts, Function, Inst, MemBase, Opcode, Operand, Pos, Reg, RegClass, RegPart, RegSet, Result,
};

pub trait Target: Syntax + Registers + Instructions + Branches + Sync {}

impl<T: Syntax + Registers + Instructions + Branches + Sync> Target for T {}

/// Setting up a function, and the target's part of MIR text.
pub trait Syntax {
    fn facts(&self) -> &'static Facts;

    fn dialect(&self) -> &'static dyn ir::Dialect;

    /// The triple for input that names none.
    fn default_triple(&self) -> &'static str;

    /// Gives a new function its hardware mode, frame rules and target info, from its attributes and options.
    fn set_up(&self, func: &mut Function) -> Result<()>;

    /// [`set_up`](Self::set_up) for a function that has no text to say the rest.
    fn start_from_ir(&self, func: &mut Function) -> Result<()> {
        self.set_up(func)
    }

    /// Reads `machineFunctionInfo`, which is empty if the document has none. The body has been read by now.
    fn read_info(&self, _func: &mut Function, _fields: &mut Fields) -> Result<()> {
        Ok(())
    }

    fn write_info(&self, _func: &Function, _out: &mut Writer) {}

    /// Adjusts a function that has just been read.
    fn finish_loading(&self, _func: &mut Function) {}

    /// The text of an immediate that has a symbolic form, with its leading dot.
    fn format_imm(&self, _opcode: Opcode, _value: i64) -> Option<String> {
        None
    }

    fn parse_imm(&self, _opcode: Opcode, _text: &str) -> Option<i64> {
        None
    }

    /// A register that may stand for the implicit operand `required` in text, because llc prints it so.
    fn implicit_stand_in(&self, _func: &Function, _required: Reg) -> Option<Reg> {
        None
    }

    /// The names of a virtual register's flags, by bit number.
    fn virt_reg_flags(&self) -> &'static [&'static str] {
        &[]
    }

    /// The names that may follow `custom` in a memory operand.
    fn custom_memory(&self) -> &'static [&'static str] {
        &[]
    }

    /// The address space of memory that has no IR value.
    fn address_space_of(&self, _base: MemBase) -> u32 {
        0
    }
}

pub trait Registers {
    fn reserved_regs(&self, func: &Function) -> RegSet;

    /// The registers that the function's calling convention makes it preserve.
    fn callee_saved_regs(&self, func: &Function) -> Vec<Reg>;

    /// The largest class that a register of `class` may be widened to.
    fn largest_legal_super_class(&self, _func: &Function, class: RegClass) -> RegClass {
        class
    }

    /// Whether the function could still align its stack pointer beyond what it has on entry.
    fn can_realign_stack(&self, func: &Function) -> bool {
        func.frame.can_realign
    }
}

pub trait Instructions {
    /// Whether `inst` must stay at the top of its block, above any new def of `reg` (which may be `$noreg`).
    fn is_block_prologue(&self, _func: &Function, _inst: Inst, _reg: Reg) -> bool {
        false
    }

    /// The destination and source operands, if all that `inst` does is copy a register.
    fn copy_operands(&self, func: &Function, inst: Inst) -> Option<[usize; 2]> {
        func[inst].is_copy().then_some([0, 1])
    }

    /// The pair of operands that can be swapped, given those of them that the caller has chosen.
    fn commutable_pair(&self, _func: &Function, _inst: Inst, _chosen: [Option<usize>; 2]) -> Option<[usize; 2]> {
        None
    }

    /// Swaps a pair of operands in place, changing the opcode if need be. With `false` nothing has changed.
    fn commute(&self, _func: &mut Function, _inst: Inst, _pair: [usize; 2]) -> bool {
        false
    }

    /// Whether `inst` may be repeated wherever its inputs still hold the same values.
    fn is_rematerializable(&self, func: &Function, inst: Inst) -> bool {
        func.is_plainly_repeatable(inst)
    }

    /// Repeats `origin` at `pos`, with `result` as its result.
    fn rematerialize(&self, func: &mut Function, pos: Pos, origin: Inst, result: RegPart) -> Inst {
        func.repeat_as(pos, origin, result)
    }

    /// Whether two memory instructions are known from their opcodes and operands alone not to touch the same bytes.
    fn are_disjoint(&self, _func: &Function, _a: Inst, _b: Inst) -> bool {
        false
    }

    /// Whether this use of a physical register is no reason to keep `inst` in its place.
    fn is_ignorable_use(&self, _func: &Function, _inst: Inst, _operand: Operand) -> bool {
        false
    }
}

/// How a block ends. With no `taken` it falls through; with a `condition` and no `otherwise` it may.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Exit {
    pub taken: Option<Block>,
    pub otherwise: Option<Block>,
    /// Only the target can read it. Empty for an unconditional exit.
    pub condition: SmallVec<[Operand; 2]>,
}

impl Exit {
    pub fn jump(to: Block) -> Exit {
        Exit { taken: Some(to), ..Exit::default() }
    }

    pub fn is_conditional(&self) -> bool {
        !self.condition.is_empty()
    }
}

pub trait Branches {
    /// `None` if the block ends in something other than plain branches.
    fn analyze_exit(&self, func: &Function, block: Block) -> Option<Exit>;

    /// Erases the block's branches and returns how many there were.
    fn remove_branches(&self, func: &mut Function, block: Block) -> usize;

    /// Appends the branches for `exit`, which has a `taken`, and returns how many it took.
    fn insert_branches(&self, func: &mut Function, block: Block, exit: &Exit, loc: DebugLoc) -> usize;

    /// Makes the condition its opposite, and returns whether it could. The targets stay as they are.
    fn reverse_condition(&self, exit: &mut Exit) -> bool;
}
