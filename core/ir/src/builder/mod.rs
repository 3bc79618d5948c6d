//! Writes runs of instructions, folding those whose operands are constants.
//!
//! ```
//! # use mirscope_ir::{Builder, Module, TypeId};
//! # let mut ir = Module::default();
//! # let function = ir.add_placeholder_function("f");
//! # let end = ir.end(ir.entry(function));
//! let mut b = Builder::before(&mut ir, end);
//! let slot = b.named("slot").alloca(TypeId::I32, None);
//! let old = b.named("old").load(TypeId::I32, slot, 4);
//! let new = b.named("old").add(old, 1);
//! assert_eq!(ir.name(new), "old1");
//! ```

mod casts;
mod flow;
mod memory;
mod numbers;
mod vectors;

use std::ops::{Deref, DerefMut};

use crate::{BlockId, Draft, Flags, Int, MdId, Module, Op, Pos, TypeId, ValueId};

/// Gives a value that makes the instruction needless, if it knows one.
pub type Folder = fn(&mut Module, &Draft) -> Option<ValueId>;

/// It dereferences to its module.
pub struct Builder<'m> {
    pub ir: &'m mut Module,
    pub pos: Pos,
    /// The debug location of what is made.
    pub loc: Option<MdId>,
    /// For each instruction that can carry such flags, phis and calls included.
    pub fast_math: Flags,
    /// The `!fpmath` of the same instructions.
    pub accuracy: Option<MdId>,
    /// Further attachments for every instruction, by kind.
    pub attachments: Vec<(&'static str, MdId)>,
    /// [`Module::fold`] at first.
    pub folder: Folder,
    /// Calls get `strictfp`.
    pub is_strict: bool,
    /// The instruction for whose sake these are made.
    pub origin: Option<ValueId>,
    /// All that it has made, in order.
    pub made: Vec<ValueId>,
    next_name: String,
    next_flags: Flags,
}

impl Deref for Builder<'_> {
    type Target = Module;
    fn deref(&self) -> &Module {
        self.ir
    }
}

impl DerefMut for Builder<'_> {
    fn deref_mut(&mut self) -> &mut Module {
        self.ir
    }
}

impl<'m> Builder<'m> {
    /// Starts with the debug location of the instruction that follows `pos`, if there is one.
    pub fn new(ir: &'m mut Module, pos: Pos) -> Builder<'m> {
        Builder {
            loc: pos.inst().and_then(|next| ir[next].loc()),
            origin: pos.inst(),
            ir,
            pos,
            fast_math: Flags::empty(),
            accuracy: None,
            attachments: Vec::new(),
            folder: Module::fold,
            is_strict: false,
            made: Vec::new(),
            next_name: String::new(),
            next_flags: Flags::empty(),
        }
    }

    pub fn before(ir: &'m mut Module, inst: ValueId) -> Builder<'m> {
        Builder::new(ir, Pos::Before(inst))
    }

    pub fn at_end(ir: &'m mut Module, block: BlockId) -> Builder<'m> {
        Builder::new(ir, Pos::End(block))
    }

    /// Makes every instruction, even one of constants.
    pub fn without_folding(self) -> Builder<'m> {
        Builder { folder: |_, _| None, ..self }
    }

    /// Moves on, and takes the debug location of the instruction that follows there. Set `pos` to keep the location.
    pub fn go_to(&mut self, pos: Pos) {
        self.pos = pos;
        if let Some(next) = pos.inst() {
            self.loc = self.ir[next].loc();
        }
    }

    pub fn go_to_end(&mut self, block: BlockId) {
        self.pos = Pos::End(block);
    }

    pub fn current_block(&self) -> BlockId {
        self.ir.block_at(self.pos)
    }

    /// Names the next instruction. If that folds away, so does the name.
    pub fn named(&mut self, name: impl Into<String>) -> &mut Self {
        self.next_name = name.into();
        self
    }

    /// Gives flags to the next instruction, such as `nsw`, `inbounds` or `volatile`.
    pub fn flagged(&mut self, flags: Flags) -> &mut Self {
        self.next_flags |= flags;
        self
    }

    /// Makes any instruction, unless the folder knows its value.
    pub fn make(&mut self, draft: Draft) -> ValueId {
        let draft = self.with_flags(draft);
        match (self.folder)(self.ir, &draft) {
            Some(known) => self.skip(known),
            None => self.force(draft),
        }
    }

    /// Makes an instruction without asking the folder.
    pub fn force(&mut self, draft: Draft) -> ValueId {
        let draft = self.with_flags(draft);
        let is_float = self.ir.possible_flags(draft.op, draft.ty) == Flags::FAST;
        let inst = self.ir.create(draft);
        if is_float && self.accuracy.is_some() {
            self.ir.set_attachment(inst, "fpmath", self.accuracy);
        }
        self.put(inst)
    }

    /// Places an instruction that stands nowhere yet, with the builder's name and attachments.
    pub fn put(&mut self, inst: ValueId) -> ValueId {
        if let Some(origin) = self.origin.filter(|_| self.ir[inst].origin.is_none()) {
            self.ir.set_origin(inst, origin);
        }
        self.ir.place(inst, self.pos);
        self.ir.set_name(inst, &std::mem::take(&mut self.next_name));
        if self.loc.is_some() {
            self.ir.set_loc(inst, self.loc);
        }
        for &(kind, node) in &self.attachments {
            self.ir.set_attachment(inst, kind, Some(node));
        }
        self.made.push(inst);
        inst
    }

    fn with_flags(&mut self, draft: Draft) -> Draft {
        let fast_math = self.fast_math & self.ir.possible_flags(draft.op, draft.ty);
        draft.flagged(fast_math | std::mem::take(&mut self.next_flags))
    }

    /// Answers with a value that exists already.
    fn skip(&mut self, value: ValueId) -> ValueId {
        self.next_name.clear();
        self.next_flags = Flags::empty();
        value
    }

    fn plain(&mut self, op: Op, ty: TypeId, operands: &[ValueId]) -> ValueId {
        self.make(Draft::new(op, ty, operands))
    }
}

/// A value, or a number that becomes a constant of the type that its place asks for.
pub trait Operand {
    fn of_type(self, ir: &mut Module, ty: TypeId) -> ValueId;
}

impl Operand for ValueId {
    fn of_type(self, _: &mut Module, _: TypeId) -> ValueId {
        self
    }
}

impl Operand for Int {
    fn of_type(self, ir: &mut Module, ty: TypeId) -> ValueId {
        ir.int_of(ty, self.sext(ir.scalar_bits(ty)))
    }
}

impl Operand for f64 {
    fn of_type(self, ir: &mut Module, ty: TypeId) -> ValueId {
        ir.float(ty, self)
    }
}

macro_rules! integer_operands {
    ($($type:ty)*) => {$(
        impl Operand for $type {
            fn of_type(self, ir: &mut Module, ty: TypeId) -> ValueId {
                ir.int(ty, self as i128)
            }
        }
    )*};
}

integer_operands!(i32 u32 i64 u64 usize);
