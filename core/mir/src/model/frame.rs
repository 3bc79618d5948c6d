//! The stack frame: its objects, and what is known about its layout.

use std::ops::{Index, IndexMut};

use crate::{Block, Reg, align_at_offset, ir};

/// A stack object. Fixed objects, whose offsets the calling convention sets, count down from -1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FrameIndex(pub i32);

impl FrameIndex {
    pub fn is_fixed(self) -> bool {
        self.0 < 0
    }
}

/// The kind of memory that an object lives in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum StackId {
    #[default]
    Default,
    /// A spill of scalar registers, which may end up in the lanes of a vector register.
    ScalarSpill,
    NoAlloc,
}

impl StackId {
    pub(crate) const WORDS: [(StackId, &str); 3] =
        [(StackId::Default, "default"), (StackId::ScalarSpill, "sgpr-spill"), (StackId::NoAlloc, "noalloc")];

    pub fn word(self) -> &'static str {
        Self::WORDS[self as usize].1
    }
}

#[derive(Clone, Debug, Default)]
pub struct StackObject {
    pub size: u64,
    pub align: u64,
    pub offset: i64,
    pub stack_id: StackId,
    pub is_spill_slot: bool,
    pub is_immutable: bool,
    pub is_aliased: bool,
    pub is_dead: bool,
    /// Its offset within the block of locals, if it was placed there ahead of frame layout.
    pub local_offset: Option<i64>,
    pub alloca: Option<ir::ValueId>,
}

impl StackObject {
    pub fn is_variable_sized(&self) -> bool {
        self.size == 0 && !self.is_dead
    }
}

/// Where a callee-saved register is kept during the function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SavePlace {
    Stack(FrameIndex),
    Reg(Reg),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CalleeSave {
    pub reg: Reg,
    pub place: SavePlace,
    pub is_restored: bool,
}

/// A source variable that lives in a stack object, or in a register on entry, for the whole function.
#[derive(Clone, Copy, Debug)]
pub struct FrameVariable {
    pub place: SavePlace,
    pub variable: Option<ir::MdId>,
    pub expression: Option<ir::MdId>,
    pub loc: Option<ir::MdId>,
}

#[derive(Clone, Debug, Default)]
pub struct Frame {
    fixed: Vec<StackObject>,
    objects: Vec<StackObject>,
    /// The alignment that the stack pointer has on entry.
    pub stack_align: u64,
    pub can_realign: bool,
    pub must_realign: bool,
    pub frame_address_taken: bool,
    pub return_address_taken: bool,
    pub has_stack_map: bool,
    pub has_patch_point: bool,
    pub stack_size: u64,
    pub offset_adjustment: i64,
    pub max_align: u64,
    pub adjusts_stack: bool,
    pub has_calls: bool,
    pub stack_protector: Option<FrameIndex>,
    pub function_context: Option<FrameIndex>,
    pub max_call_frame_size: Option<u64>,
    pub code_view_saved_bytes: u32,
    pub has_opaque_sp_adjustment: bool,
    pub has_va_start: bool,
    pub has_must_tail_in_vararg: bool,
    pub has_tail_call: bool,
    pub has_variable_sized_objects: bool,
    pub callee_saves: Vec<CalleeSave>,
    pub callee_saves_valid: bool,
    pub local_size: i64,
    pub local_max_align: u64,
    /// Whether frame layout must keep the block of locals together.
    pub uses_local_block: bool,
    pub save_points: Vec<(Block, Vec<Reg>)>,
    pub restore_points: Vec<(Block, Vec<Reg>)>,
    pub variables: Vec<FrameVariable>,
}

impl Frame {
    pub fn new(stack_align: u64, can_realign: bool, must_realign: bool) -> Frame {
        Frame { stack_align, can_realign, must_realign, max_align: 1, local_max_align: 1, ..Frame::default() }
    }

    pub(crate) fn num_fixed(&self) -> usize {
        self.fixed.len()
    }

    /// The number of objects that are not fixed, dead ones included.
    pub fn num_local(&self) -> usize {
        self.objects.len()
    }

    pub fn has_objects(&self) -> bool {
        !self.fixed.is_empty() || !self.objects.is_empty()
    }

    /// The fixed objects, most negative index first.
    pub fn fixed_indices(&self) -> impl DoubleEndedIterator<Item = FrameIndex> + use<> {
        (-(self.fixed.len() as i32)..0).map(FrameIndex)
    }

    pub fn local_indices(&self) -> impl DoubleEndedIterator<Item = FrameIndex> + use<> {
        (0..self.objects.len() as i32).map(FrameIndex)
    }

    pub fn indices(&self) -> impl DoubleEndedIterator<Item = FrameIndex> + use<> {
        self.fixed_indices().chain(self.local_indices())
    }

    pub fn contains(&self, index: FrameIndex) -> bool {
        (-(self.fixed.len() as i32)..self.objects.len() as i32).contains(&index.0)
    }

    /// The `N` of `%stack.N` or `%fixed-stack.N`.
    pub fn printed_number(&self, index: FrameIndex) -> i32 {
        if index.is_fixed() { index.0 + self.fixed.len() as i32 } else { index.0 }
    }

    /// A tail call overwrites the incoming arguments, so with one nothing is immutable.
    pub fn is_immutable(&self, index: FrameIndex) -> bool {
        !self.has_tail_call && self[index].is_immutable
    }

    pub fn require_align(&mut self, align: u64) {
        self.max_align = self.max_align.max(align);
    }

    fn reachable_align(&self, align: u64) -> u64 {
        if self.can_realign { align } else { align.min(self.stack_align) }
    }

    /// Adds an object whose offset frame layout will choose.
    pub fn add(&mut self, mut object: StackObject) -> FrameIndex {
        object.align = self.reachable_align(object.align);
        object.is_aliased = !object.is_spill_slot;
        if object.stack_id == StackId::Default {
            self.require_align(object.align);
        }
        self.objects.push(object);
        FrameIndex(self.objects.len() as i32 - 1)
    }

    pub fn add_object(&mut self, size: u64, align: u64) -> FrameIndex {
        self.add(StackObject { size, align, ..StackObject::default() })
    }

    pub fn add_spill_slot(&mut self, size: u64, align: u64) -> FrameIndex {
        self.add(StackObject { size, align, is_spill_slot: true, ..StackObject::default() })
    }

    /// Adds an object at a known offset, which also decides its alignment.
    pub fn add_fixed(&mut self, object: StackObject) -> FrameIndex {
        let align = align_at_offset(if self.must_realign { 1 } else { self.stack_align }, object.offset);
        self.fixed.push(StackObject { align: self.reachable_align(align), ..object });
        FrameIndex(-(self.fixed.len() as i32))
    }

    /// Marks an object as dead. Its index is not reused.
    pub fn remove(&mut self, index: FrameIndex) {
        self[index].is_dead = true;
    }
}

impl Index<FrameIndex> for Frame {
    type Output = StackObject;
    fn index(&self, index: FrameIndex) -> &StackObject {
        if index.is_fixed() { &self.fixed[!index.0 as usize] } else { &self.objects[index.0 as usize] }
    }
}

impl IndexMut<FrameIndex> for Frame {
    fn index_mut(&mut self, index: FrameIndex) -> &mut StackObject {
        if index.is_fixed() { &mut self.fixed[!index.0 as usize] } else { &mut self.objects[index.0 as usize] }
    }
}
