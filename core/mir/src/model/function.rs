//! A machine function, and a module of them.

use std::any::Any;
use std::cell::RefCell;
use std::ops::{Index, IndexMut};
use std::sync::Arc;

use cranelift_entity::PrimaryMap;
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::use_list::UseLists;
use crate::target::Target;
use crate::{
    Block, BlockData, CfiDirective, Error, Facts, Frame, FunctionLiveIn, HwMode, Inst, InstData, OpRef, Operand,
    Options, Reg, RegMask, RegSet, Remarks, Span, VirtReg, ir,
};

bitflags::bitflags! {
    /// What holds of a function at its stage of compilation.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Properties: u16 {
        const SSA = 1;
        const NO_PHIS = 1 << 1;
        const TRACKS_LIVENESS = 1 << 2;
        const NO_VREGS = 1 << 3;
        const FAILED_ISEL = 1 << 4;
        const LEGALIZED = 1 << 5;
        const BANKS_SELECTED = 1 << 6;
        const SELECTED = 1 << 7;
        const TIES_REWRITTEN = 1 << 8;
        const FAILS_VERIFICATION = 1 << 9;
        const FAILED_ALLOCATION = 1 << 10;
        const TRACKS_DEBUG_VALUES = 1 << 11;
    }

    /// What a function contains.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Traits: u16 {
        const RETURNS_TWICE = 1;
        const WIN_CFI = 1 << 1;
        const FAKE_USES = 1 << 2;
        const CALLS_EH_RETURN = 1 << 3;
        const CALLS_UNWIND_INIT = 1 << 4;
        const EH_CONT_TARGET = 1 << 5;
        const EH_SCOPES = 1 << 6;
        const EH_FUNCLETS = 1 << 7;
        const OUTLINED = 1 << 8;
        const DEBUG_INST_REFS = 1 << 9;
        const INLINE_ASM = 1 << 10;
    }
}

impl Properties {
    /// llc's name for each property, by bit number.
    const NAMES: [&str; 12] = [
        "IsSSA",
        "NoPHIs",
        "TracksLiveness",
        "NoVRegs",
        "FailedISel",
        "Legalized",
        "RegBankSelected",
        "Selected",
        "TiedOpsRewritten",
        "FailsVerification",
        "FailedRegAlloc",
        "TracksDebugUserValues",
    ];

    pub fn names(self) -> Vec<&'static str> {
        self.iter().map(|property| Self::NAMES[property.bits().trailing_zeros() as usize]).collect()
    }
}

/// A string that a function holds: see [`Function::intern`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Str(u32);

/// The target's own data about a function.
pub trait TargetInfo: Any + Send {
    fn duplicate(&self) -> Box<dyn TargetInfo>;
}

impl<T: Any + Clone + Send> TargetInfo for T {
    fn duplicate(&self) -> Box<dyn TargetInfo> {
        Box::new(self.clone())
    }
}

struct InfoBox(Box<dyn TargetInfo>);

impl Clone for InfoBox {
    fn clone(&self) -> InfoBox {
        InfoBox((*self.0).duplicate())
    }
}

/// Says that the value of one numbered instruction's operand is now found in another's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DebugSubstitution {
    pub from: (u32, u32),
    pub to: (u32, u32),
    pub sub: u32,
}

#[derive(Clone)]
pub struct Function {
    pub name: String,
    /// The IR function that this is the code of.
    pub id: ir::GlobalId,
    /// Shared by the module's functions, but for one that was compiled apart from them.
    pub ir: Arc<ir::Module>,
    pub facts: &'static Facts,
    pub target: &'static dyn Target,
    pub options: Arc<Options>,
    pub hw_mode: HwMode,
    info: InfoBox,
    /// Where its name stands in the input.
    pub span: Span,
    pub align: u64,
    pub properties: Properties,
    pub traits: Traits,
    pub frame: Frame,
    pub remarks: Remarks,
    pub(crate) warnings: RefCell<String>,

    pub(crate) insts: PrimaryMap<Inst, InstData>,
    pub(crate) blocks: PrimaryMap<Block, BlockData>,
    pub(crate) first_block: Option<Block>,
    pub(crate) last_block: Option<Block>,
    pub(crate) numbered: Vec<Option<Block>>,
    pub(crate) num_placed: usize,

    pub(crate) use_lists: UseLists,
    pub(crate) virt_regs: Vec<VirtReg>,
    pub(crate) no_virt_reg: VirtReg,
    pub live_ins: Vec<FunctionLiveIn>,
    pub reserved: RegSet,
    /// Overrides the calling convention's list.
    pub own_callee_saved: Option<Vec<Reg>>,
    /// The register masks whose clobbers count as uses by this function.
    pub call_masks: Vec<RegMask>,

    strings: IndexSet<Box<[u8]>, FxBuildHasher>,
    /// The labels that passes have made.
    pub(crate) temporary_labels: FxHashSet<Str>,
    /// Each constant with its alignment.
    pub constant_pool: Vec<(ir::ValueId, u64)>,
    pub jump_table_kind: &'static str,
    pub jump_tables: Vec<Vec<Block>>,
    pub block_addresses: Vec<(ir::GlobalId, ir::BlockId)>,
    pub shuffle_masks: Vec<Vec<i32>>,
    pub cfi: Vec<CfiDirective>,
    /// Each call with its callee and target flags.
    pub called_globals: Vec<(Inst, ir::GlobalId, u32)>,
    pub debug_substitutions: Vec<DebugSubstitution>,
    /// The highest `debug-instr-number` given out.
    pub last_debug_number: u32,
}

impl Function {
    /// A function with no blocks.
    pub fn new(name: String, id: ir::GlobalId, ir: Arc<ir::Module>, target: &'static dyn Target) -> Function {
        Function {
            name,
            id,
            ir,
            facts: target.facts(),
            target,
            options: Arc::default(),
            hw_mode: HwMode::default(),
            info: InfoBox(Box::new(())),
            span: Span::default(),
            align: 1,
            properties: Properties::SSA | Properties::TRACKS_LIVENESS,
            traits: Traits::empty(),
            frame: Frame::new(1, true, false),
            remarks: Remarks::default(),
            warnings: RefCell::default(),
            insts: PrimaryMap::new(),
            blocks: PrimaryMap::new(),
            first_block: None,
            last_block: None,
            numbered: Vec::new(),
            num_placed: 0,
            use_lists: UseLists::new(),
            virt_regs: Vec::new(),
            no_virt_reg: VirtReg::default(),
            live_ins: Vec::new(),
            reserved: RegSet::new(),
            own_callee_saved: None,
            call_masks: Vec::new(),
            strings: IndexSet::default(),
            temporary_labels: FxHashSet::default(),
            constant_pool: Vec::new(),
            jump_table_kind: "custom32",
            jump_tables: Vec::new(),
            block_addresses: Vec::new(),
            shuffle_masks: Vec::new(),
            cfi: Vec::new(),
            called_globals: Vec::new(),
            debug_substitutions: Vec::new(),
            last_debug_number: 0,
        }
    }

    /// Makes it what it was before instruction selection. The handles of its instructions stay readable.
    pub fn drop_code(&mut self) -> crate::Result<()> {
        for inst in self.whole_body().collect::<Vec<_>>() {
            self.erase(inst);
        }
        let empty = Function::new(self.name.clone(), self.id, Arc::clone(&self.ir), self.target);
        let Function { span, options, remarks, warnings, insts, strings, .. } = std::mem::replace(self, empty);
        (self.span, self.options, self.remarks, self.warnings) = (span, options, remarks, warnings);
        (self.insts, self.strings) = (insts, strings);
        self.target.start_from_ir(self)
    }

    pub fn is_ssa(&self) -> bool {
        self.properties.contains(Properties::SSA)
    }

    pub fn tracks_liveness(&self) -> bool {
        self.properties.contains(Properties::TRACKS_LIVENESS)
    }

    /// One more than the largest index of any [`Inst`] handle, for sizing tables.
    pub fn inst_capacity(&self) -> usize {
        self.insts.len()
    }

    pub fn set_target_info<T: TargetInfo>(&mut self, info: T) {
        self.info = InfoBox(Box::new(info));
    }

    /// The target's data, if it has type `T`.
    pub fn target_info<T: TargetInfo>(&self) -> Option<&T> {
        (&*self.info.0 as &dyn Any).downcast_ref()
    }

    pub fn target_info_mut<T: TargetInfo>(&mut self) -> Option<&mut T> {
        (&mut *self.info.0 as &mut dyn Any).downcast_mut()
    }

    pub fn global(&self) -> &ir::Global {
        &self.ir[self.id]
    }

    pub fn ir_function(&self) -> &ir::Function {
        self.ir.function(self.id).expect("a machine function is made only for an IR function")
    }

    /// The value of a string attribute of the IR function.
    pub fn attr(&self, name: &str) -> Option<&str> {
        self.ir_function().attr(name)
    }

    pub fn has_attr(&self, name: &str) -> bool {
        self.ir_function().has_attr(name)
    }

    pub fn optimizes_for_size(&self) -> bool {
        self.has_attr("optsize") || self.has_attr("minsize")
    }

    pub fn intern(&mut self, text: impl AsRef<[u8]>) -> Str {
        let text = text.as_ref();
        Str(self.strings.get_index_of(text).unwrap_or_else(|| self.strings.insert_full(text.into()).0) as u32)
    }

    /// A label that has its name only on the way to assembly. In MIR, llc prints it without one.
    pub fn temporary_label(&mut self, name: String) -> Str {
        let label = self.intern(name);
        self.temporary_labels.insert(label);
        label
    }

    pub fn has_temporary_labels(&self) -> bool {
        !self.temporary_labels.is_empty()
    }

    /// Calls `visit` on each place in the input that its instructions, blocks and registers name.
    pub fn visit_spans(&mut self, visit: &mut dyn FnMut(&mut Option<Span>)) {
        self.insts.values_mut().for_each(|inst| visit(&mut inst.span));
        self.blocks.values_mut().for_each(|block| visit(&mut block.span));
        self.virt_regs.iter_mut().for_each(|reg| visit(&mut reg.span));
    }

    pub fn bytes(&self, string: Str) -> &[u8] {
        &self.strings[string.0 as usize]
    }

    /// The string as text. Bytes that are not UTF-8 are replaced.
    pub fn text(&self, string: Str) -> std::borrow::Cow<'_, str> {
        String::from_utf8_lossy(self.bytes(string))
    }

    /// Gives `error` a place in the input if it has none: its instruction's, or else the function's name.
    pub fn locate(&self, mut error: Error) -> Error {
        let of_inst = error.inst::<Inst>().and_then(|inst| self.insts.get(inst)?.span);
        error.span = error.span.or(of_inst).or(Some(self.span));
        error
    }
}

impl Index<Inst> for Function {
    type Output = InstData;
    fn index(&self, inst: Inst) -> &InstData {
        &self.insts[inst]
    }
}

impl IndexMut<Inst> for Function {
    fn index_mut(&mut self, inst: Inst) -> &mut InstData {
        &mut self.insts[inst]
    }
}

impl Index<Block> for Function {
    type Output = BlockData;
    fn index(&self, block: Block) -> &BlockData {
        &self.blocks[block]
    }
}

impl IndexMut<Block> for Function {
    fn index_mut(&mut self, block: Block) -> &mut BlockData {
        &mut self.blocks[block]
    }
}

impl Index<OpRef> for Function {
    type Output = Operand;
    fn index(&self, at: OpRef) -> &Operand {
        self.insts[at.inst].operands.get(at.index).unwrap_or(&Operand::NONE)
    }
}

/// An IR module with the machine code of its functions.
#[derive(Clone, Default)]
pub struct Module {
    pub ir: Arc<ir::Module>,
    /// In the order of the IR module, which is the order in which llc compiles and prints them.
    pub functions: Vec<Function>,
    /// Where the IR stands in the input, if the input has any.
    pub ir_span: Option<Span>,
}

impl Module {
    /// Gives each function that has a body an empty machine function, as it is before instruction selection.
    pub fn without_code(
        ir: ir::Module,
        target: &'static dyn Target,
        options: &crate::Options,
    ) -> crate::Result<Module> {
        let mut module = Module { ir: Arc::new(ir), ..Module::default() };
        module.add_empty_functions(target, &Arc::new(options.clone()))?;
        Ok(module)
    }

    /// Adds a function without blocks for each that the IR defines and that has no code, as llc does.
    pub(crate) fn add_empty_functions(
        &mut self,
        target: &'static dyn Target,
        options: &Arc<crate::Options>,
    ) -> crate::Result<()> {
        let ir = &self.ir;
        let with_code: rustc_hash::FxHashSet<ir::GlobalId> = self.functions.iter().map(|func| func.id).collect();
        let offset = self.ir_span.map_or(0, |span| span.start);
        for id in ir.definitions() {
            if with_code.contains(&id) || ir[id].linkage == ir::Linkage::AvailableExternally {
                continue;
            }
            let mut func = Function::new(ir[id].name().to_owned(), id, Arc::clone(ir), target);
            func.span = crate::Span { start: ir[id].span.start + offset, end: ir[id].span.end + offset };
            func.options = Arc::clone(options);
            target.start_from_ir(&mut func).map_err(|error| func.locate(error))?;
            self.functions.push(func);
        }
        Ok(())
    }

    pub fn function(&self, id: ir::GlobalId) -> Option<&Function> {
        self.functions.iter().find(|function| function.id == id)
    }
}
