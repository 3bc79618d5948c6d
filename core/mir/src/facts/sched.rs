//! Scheduling models: the latencies and resources of each class of instructions on each CPU.

use super::Facts;
use super::blob::{Blob, Lists, U16Lists, U16s};

/// Rows of the class tables run through all classes of model 0, then of model 1, and so on.
pub(super) struct Tables {
    /// The numbers that [`SchedModel`]'s methods give.
    models: U16Lists,
    /// For each resource of a model: its units and its buffer size.
    resources: Lists<i16, 2>,
    /// The micro-ops plus one, or 0 where the model lacks the class.
    micro_ops: U16s,
    writes: Lists<i16, 2>,
    uses: U16Lists,
    reads: Lists<i16, 2>,
    variants: U16Lists,
}

impl Tables {
    pub(super) const fn read(blob: Blob) -> Tables {
        Tables {
            models: blob.lists("sched.models"),
            resources: blob.lists("sched.resources"),
            micro_ops: blob.column("sched.micro_ops"),
            writes: blob.lists("sched.writes"),
            uses: blob.lists("sched.uses"),
            reads: blob.lists("sched.reads"),
            variants: blob.lists("sched.variants"),
        }
    }
}

impl Facts {
    /// The target numbers its models. One that it lacks has no valid class.
    pub fn sched_model(&'static self, index: usize) -> SchedModel {
        SchedModel { tables: &self.sched, index }
    }
}

#[derive(Clone, Copy)]
pub struct SchedModel {
    tables: &'static Tables,
    index: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ProcResource {
    pub units: u32,
    /// 0: reserved while in use. 1: issued in order. -1: shares the processor's buffer.
    pub buffer_size: i32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WriteLatency {
    /// Negative if unknown.
    pub cycles: i32,
    /// What a [`ReadAdvance`] refers to.
    pub write_id: u16,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ResourceUse {
    pub resource: usize,
    pub acquire_at: u32,
    pub release_at: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ReadAdvance {
    /// Counts only the operands that read a register.
    pub use_index: usize,
    /// 0 matches every write.
    pub write_id: u16,
    pub cycles: i32,
}

impl SchedModel {
    fn number(self, field: usize) -> u32 {
        self.tables.models.at(self.index).at(field).into()
    }

    pub fn num_classes(self) -> usize {
        self.number(0) as usize
    }

    pub fn issue_width(self) -> u32 {
        self.number(1)
    }

    pub fn micro_op_buffer_size(self) -> u32 {
        self.number(2)
    }

    pub fn load_latency(self) -> u32 {
        self.number(3)
    }

    pub fn mispredict_penalty(self) -> u32 {
        self.number(5)
    }

    /// Without classes, none is valid, and only the numbers above hold.
    pub fn has_classes(self) -> bool {
        self.number(6) != 0
    }

    /// Resource 0 is a placeholder with no units.
    pub fn num_resources(self) -> usize {
        self.tables.resources.at(self.index).len() / 2
    }

    pub fn resource(self, resource: usize) -> ProcResource {
        let field = |field| self.tables.resources.at(self.index).at(resource * 2 + field);
        ProcResource { units: field(0) as u32, buffer_size: field(1).into() }
    }

    /// Takes [`super::Desc::sched_class`].
    pub fn class(self, class: u16) -> SchedClass {
        SchedClass { tables: self.tables, row: self.index * self.num_classes() + class as usize }
    }
}

#[derive(Clone, Copy)]
pub struct SchedClass {
    tables: &'static Tables,
    row: usize,
}

impl SchedClass {
    pub fn is_valid(self) -> bool {
        self.tables.micro_ops.at(self.row) != 0
    }

    /// Whether the target must pick one of [`SchedClass::variants`] by looking at the instruction.
    #[inline]
    pub fn is_variant(self) -> bool {
        self.variants().len() != 0
    }

    pub fn variants(self) -> impl ExactSizeIterator<Item = u16> + Clone {
        self.tables.variants.at(self.row).iter()
    }

    pub fn micro_ops(self) -> u32 {
        self.tables.micro_ops.at(self.row).saturating_sub(1).into()
    }

    /// One for each def, in order.
    pub fn writes(self) -> impl ExactSizeIterator<Item = WriteLatency> + Clone {
        let list = self.tables.writes.at(self.row);
        (0..list.len() / 2)
            .map(move |i| WriteLatency { cycles: list.at(2 * i).into(), write_id: list.at(2 * i + 1) as u16 })
    }

    pub fn resources(self) -> impl ExactSizeIterator<Item = ResourceUse> + Clone {
        let list = self.tables.uses.at(self.row);
        (0..list.len() / 3).map(move |i| ResourceUse {
            resource: list.at(3 * i).into(),
            acquire_at: list.at(3 * i + 1).into(),
            release_at: list.at(3 * i + 2).into(),
        })
    }

    pub fn read_advances(self) -> impl ExactSizeIterator<Item = ReadAdvance> + Clone {
        let list = self.tables.reads.at(self.row);
        (0..list.len() / 3).map(move |i| ReadAdvance {
            use_index: list.at(3 * i) as usize,
            write_id: list.at(3 * i + 1) as u16,
            cycles: list.at(3 * i + 2).into(),
        })
    }
}
