//! An instruction's data, and what kind of instruction it is.

use smallvec::SmallVec;

use crate::inline_asm::{self, Effects};
use crate::{Block, Desc, DescFlags, Facts, Inst, MemOperand, Opcode, Operand, RegFlags, Span, Str, ir, op};

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct InstFlags: u32 {
        const FRAME_SETUP = 1;
        const FRAME_DESTROY = 1 << 1;
        const NO_NANS = 1 << 2;
        const NO_INFS = 1 << 3;
        const NO_SIGNED_ZEROS = 1 << 4;
        const RECIPROCAL = 1 << 5;
        const CONTRACT = 1 << 6;
        const APPROXIMATE = 1 << 7;
        const REASSOCIATE = 1 << 8;
        const NO_UNSIGNED_WRAP = 1 << 9;
        const NO_SIGNED_WRAP = 1 << 10;
        const EXACT = 1 << 11;
        const NO_FP_EXCEPTION = 1 << 12;
        const NO_MERGE = 1 << 13;
        const UNPREDICTABLE = 1 << 14;
        const NO_CONVERGENT = 1 << 15;
        const NON_NEGATIVE = 1 << 16;
        const DISJOINT = 1 << 17;
        const NO_UNSIGNED_SIGNED_WRAP = 1 << 18;
        const SAME_SIGN = 1 << 19;
        const IN_BOUNDS = 1 << 20;
        /// A copy that splitting a live range made. It has no text.
        const RANGE_SPLIT = 1 << 21;
    }
}

impl InstFlags {
    /// The word for each flag, by bit number, which is also the order in which they print.
    pub const WORDS: [&str; 21] = [
        "frame-setup",
        "frame-destroy",
        "nnan",
        "ninf",
        "nsz",
        "arcp",
        "contract",
        "afn",
        "reassoc",
        "nuw",
        "nsw",
        "exact",
        "nofpexcept",
        "nomerge",
        "unpredictable",
        "noconvergent",
        "nneg",
        "disjoint",
        "nusw",
        "samesign",
        "inbounds",
    ];
}

/// A `DILocation` node, if the instruction has one.
pub type DebugLoc = Option<ir::MdId>;

/// The attachments that few instructions have.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct InstExtras {
    pub label_before: Option<Str>,
    pub label_after: Option<Str>,
    pub heap_alloc_marker: Option<ir::MdId>,
    pub pc_sections: Option<ir::MdId>,
    /// `!mmra`: tags that relax the memory model.
    pub relaxations: Option<ir::MdId>,
    pub cfi_type: u32,
    pub deactivation_symbol: Option<ir::GlobalId>,
    /// The number by which `DBG_INSTR_REF` names this instruction, or 0.
    pub debug_number: u32,
}

#[derive(Clone)]
pub struct InstData {
    pub(crate) facts: &'static Facts,
    pub(crate) desc: Desc,
    pub(crate) opcode: Opcode,
    /// The descriptor's flags. On the first instruction of a bundle, those of the whole bundle.
    pub(crate) properties: DescFlags,
    pub(crate) operands: Vec<Operand>,
    pub(crate) block: Option<Block>,
    pub(crate) prev: Option<Inst>,
    pub(crate) next: Option<Inst>,
    pub(crate) joins_prev: bool,
    pub(crate) joins_next: bool,
    pub flags: InstFlags,
    pub mems: Vec<MemOperand>,
    pub loc: DebugLoc,
    pub extras: Option<Box<InstExtras>>,
    /// Marks that only the assembly printer reads. The target names the bits.
    pub asm_flags: u8,
    /// Where this instruction, or the one that it came from, stands in the input.
    pub span: Option<Span>,
    /// The instructions that this one was made from.
    pub origins: SmallVec<[Inst; 2]>,
}

macro_rules! opcode_tests {
    ($($name:ident: $($opcode:ident)|+;)*) => {
        $(pub fn $name(&self) -> bool {
            matches!(self.opcode, $(op::$opcode)|+)
        })*
    };
}

macro_rules! property_tests {
    ($flags:ident: $($name:ident: $flag:ident;)*) => {
        $(pub fn $name(&self) -> bool {
            self.$flags().contains(DescFlags::$flag)
        })*
    };
}

impl InstData {
    pub(crate) fn new(facts: &'static Facts, opcode: Opcode) -> InstData {
        let desc = facts.desc(opcode);
        InstData {
            facts,
            desc,
            opcode,
            properties: desc.flags(),
            operands: Vec::new(),
            block: None,
            prev: None,
            next: None,
            joins_prev: false,
            joins_next: false,
            flags: InstFlags::empty(),
            mems: Vec::new(),
            loc: None,
            extras: None,
            asm_flags: 0,
            span: None,
            origins: SmallVec::new(),
        }
    }

    pub fn opcode(&self) -> Opcode {
        self.opcode
    }

    pub fn desc(&self) -> Desc {
        self.desc
    }

    pub fn name(&self) -> &'static str {
        self.desc.name()
    }

    /// The block that holds this instruction: `None` before it is inserted and after it is erased.
    pub fn parent(&self) -> Option<Block> {
        self.block
    }

    pub fn is_erased(&self) -> bool {
        self.block.is_none()
    }

    pub fn operands(&self) -> &[Operand] {
        &self.operands
    }

    /// The operands with their indices.
    pub fn indexed(&self) -> impl DoubleEndedIterator<Item = (usize, Operand)> + Clone {
        self.operands.iter().copied().enumerate()
    }

    pub fn num_operands(&self) -> usize {
        self.operands.len()
    }

    /// Operand `index`, or [`Operand::NONE`] past the last.
    pub fn op(&self, index: usize) -> Operand {
        self.operands.get(index).copied().unwrap_or(Operand::NONE)
    }

    pub fn num_explicit(&self) -> usize {
        let fixed = self.desc.num_operands().min(self.operands.len());
        let more = self.operands[fixed..].iter().take_while(|operand| !operand.is_implicit());
        if self.is_variadic() { fixed + more.count() } else { fixed }
    }

    pub fn num_explicit_defs(&self) -> usize {
        let fixed = self.desc.num_defs().min(self.operands.len());
        let more = self.operands[fixed..].iter().take_while(|operand| operand.is_def() && !operand.is_implicit());
        if self.is_variadic() { fixed + more.count() } else { fixed }
    }

    pub fn explicit(&self) -> &[Operand] {
        &self.operands[..self.num_explicit()]
    }

    /// Everything after the explicit operands, register masks included.
    pub fn implicit(&self) -> &[Operand] {
        &self.operands[self.num_explicit()..]
    }

    pub fn explicit_defs(&self) -> &[Operand] {
        &self.operands[..self.num_explicit_defs()]
    }

    /// The explicit operands after the defs, of any kind.
    pub fn explicit_inputs(&self) -> &[Operand] {
        self.explicit().get(self.num_explicit_defs()..).unwrap_or(&[])
    }

    /// Everything after the explicit defs: immediates and implicit defs too.
    pub fn after_defs(&self) -> &[Operand] {
        &self.operands[self.num_explicit_defs()..]
    }

    /// The register operands that are defs, explicit and implicit.
    pub fn defs(&self) -> impl DoubleEndedIterator<Item = Operand> + Clone {
        self.operands.iter().copied().filter(|operand| operand.is_def())
    }

    /// The register operands that are uses, explicit and implicit.
    pub fn uses(&self) -> impl DoubleEndedIterator<Item = Operand> + Clone {
        self.operands.iter().copied().filter(|operand| operand.is_use())
    }

    /// For a PHI: the index of each incoming value's operand, that operand, and its block.
    pub fn phi_inputs(&self) -> impl DoubleEndedIterator<Item = (usize, Operand, Block)> + Clone {
        (1..self.operands.len()).step_by(2).filter_map(|at| Some((at, self.op(at), self.op(at + 1).as_block()?)))
    }

    /// Whether an allocator may give operand `index` another register.
    pub fn is_renamable(&self, index: usize) -> bool {
        let operand = self.op(index);
        let pinned = if operand.is_def() { DescFlags::EXTRA_DEF_ALLOC_REQ } else { DescFlags::EXTRA_SRC_ALLOC_REQ };
        operand.flags().contains(RegFlags::RENAMABLE) && !self.desc.has(pinned)
    }

    /// The def that operand `index` is tied to, if it is a tied use.
    pub fn tied_def(&self, index: usize) -> Option<usize> {
        self.op(index).tied_to().filter(|_| self.op(index).is_use())
    }

    /// The use that operand `index` is tied to, if it is a tied def.
    pub fn tied_use(&self, index: usize) -> Option<usize> {
        self.op(index).tied_to().filter(|_| self.op(index).is_def())
    }

    /// Whether operand `index` is an immediate that holds a sub-register index.
    pub(crate) fn holds_sub_reg_index(&self, index: usize) -> bool {
        match self.opcode {
            op::EXTRACT_SUBREG => index == 2,
            op::INSERT_SUBREG | op::SUBREG_TO_REG => index == 3,
            op::REG_SEQUENCE => index > 1 && index.is_multiple_of(2),
            _ => false,
        }
    }

    pub fn extras_mut(&mut self) -> &mut InstExtras {
        self.extras.get_or_insert_default()
    }

    pub fn debug_number(&self) -> u32 {
        self.extras.as_ref().map_or(0, |extras| extras.debug_number)
    }

    /// Whether this instruction is in a bundle and not its first.
    pub fn is_inside_bundle(&self) -> bool {
        self.joins_prev
    }

    pub fn is_bundled_with_next(&self) -> bool {
        self.joins_next
    }

    pub fn is_bundled(&self) -> bool {
        self.joins_prev || self.joins_next
    }

    opcode_tests! {
        is_phi: PHI | G_PHI;
        is_copy: COPY;
        is_copy_like: COPY | SUBREG_TO_REG;
        is_kill: KILL;
        is_implicit_def: IMPLICIT_DEF;
        is_reg_sequence: REG_SEQUENCE;
        is_insert_subreg: INSERT_SUBREG;
        is_extract_subreg: EXTRACT_SUBREG;
        is_subreg_to_reg: SUBREG_TO_REG;
        is_bundle: BUNDLE;
        is_inline_asm: INLINEASM | INLINEASM_BR;
        is_label: EH_LABEL | GC_LABEL | ANNOTATION_LABEL;
        is_cfi: CFI_INSTRUCTION;
        is_position: EH_LABEL | GC_LABEL | ANNOTATION_LABEL | CFI_INSTRUCTION;
        is_debug_value: DBG_VALUE | DBG_VALUE_LIST;
        is_debug: DBG_VALUE | DBG_VALUE_LIST | DBG_LABEL | DBG_INSTR_REF | DBG_PHI;
        is_debug_or_probe: DBG_VALUE | DBG_VALUE_LIST | DBG_LABEL | DBG_INSTR_REF | DBG_PHI | PSEUDO_PROBE;
        is_lifetime_marker: LIFETIME_START | LIFETIME_END;
        is_fake_use: FAKE_USE;
    }

    fn bundle_properties(&self) -> DescFlags {
        self.properties
    }

    fn own_properties(&self) -> DescFlags {
        self.desc.flags()
    }

    // These hold for the first instruction of a bundle if they hold for any of its members.
    property_tests! { bundle_properties:
        is_return: RETURN;
        is_call: CALL;
        is_barrier: BARRIER;
        is_terminator: TERMINATOR;
        is_branch: BRANCH;
        is_indirect_branch: INDIRECT_BRANCH;
        is_not_duplicable: NOT_DUPLICABLE;
    }

    property_tests! { own_properties:
        is_variadic: VARIADIC;
        is_pseudo: PSEUDO;
        is_meta: META;
        is_generic: PRE_ISEL;
        is_compare: COMPARE;
        is_move_imm: MOVE_IMM;
        is_move_reg: MOVE_REG;
        is_bitcast: BITCAST;
        is_commutable: COMMUTABLE;
        is_rematerializable: REMATERIALIZABLE;
        is_cheap_as_move: CHEAP_AS_MOVE;
    }

    pub fn is_conditional_branch(&self) -> bool {
        self.is_branch() && !self.is_barrier() && !self.is_indirect_branch()
    }

    pub fn is_unconditional_branch(&self) -> bool {
        self.is_branch() && self.is_barrier() && !self.is_indirect_branch()
    }

    /// A copy of a whole register to a whole register.
    pub fn is_full_copy(&self) -> bool {
        self.is_copy() && self.op(0).sub().is_none() && self.op(1).sub().is_none()
    }

    pub fn is_identity_copy(&self) -> bool {
        self.is_copy() && self.op(0).part() == self.op(1).part()
    }

    /// Whether this instruction is likely to leave no code behind.
    pub fn is_transient(&self) -> bool {
        self.is_meta()
            || self.is_phi()
            || self.is_copy_like()
            || self.is_insert_subreg()
            || self.is_reg_sequence()
            || self.opcode == op::COPY_LANEMASK
    }

    fn has_effect(&self, property: DescFlags, in_asm: Effects) -> bool {
        self.properties.contains(property) || inline_asm::effects(self).contains(in_asm)
    }

    pub fn may_load(&self) -> bool {
        self.has_effect(DescFlags::MAY_LOAD, Effects::LOAD)
    }

    pub fn may_store(&self) -> bool {
        self.has_effect(DescFlags::MAY_STORE, Effects::STORE)
    }

    pub fn may_load_or_store(&self) -> bool {
        self.may_load() || self.may_store()
    }

    /// Effects that neither the operands nor the load and store properties describe.
    pub fn has_side_effects(&self) -> bool {
        self.has_effect(DescFlags::SIDE_EFFECTS, Effects::SIDE_EFFECTS)
    }

    pub fn is_convergent(&self) -> bool {
        inline_asm::effects(self).contains(Effects::CONVERGENT)
            || (self.properties.contains(DescFlags::CONVERGENT) && !self.flags.contains(InstFlags::NO_CONVERGENT))
    }

    pub fn may_raise_fp_exception(&self) -> bool {
        self.properties.contains(DescFlags::MAY_RAISE_FP_EXCEPTION) && !self.flags.contains(InstFlags::NO_FP_EXCEPTION)
    }

    /// Whether this may be a volatile or atomic access. Without memory operands it may.
    pub fn has_ordered_access(&self) -> bool {
        (self.may_load_or_store() || self.is_call() || self.has_side_effects())
            && (self.mems.is_empty() || !self.mems.iter().all(MemOperand::is_unordered))
    }

    pub fn is_load_fold_barrier(&self) -> bool {
        self.may_store() || self.is_call() || (self.has_side_effects() && self.opcode != op::PSEUDO_PROBE)
    }
}
