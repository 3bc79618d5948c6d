//! What the memory model asks of one instruction: its ordering, its scope and the address spaces involved.

use mir::{Atomicity, MemFlags, ir};

use crate::prelude::*;
use amdgpu::address_space;

/// The threads that must agree on an order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Scope {
    Thread,
    Wave,
    WorkGroup,
    Cluster,
    Agent,
    System,
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Spaces: u8 {
        const GLOBAL = 1;
        const LDS = 1 << 1;
        const SCRATCH = 1 << 2;
        const GDS = 1 << 3;
        const OTHER = 1 << 4;
    }
}

impl Spaces {
    const ATOMIC: Spaces = Spaces::all().difference(Spaces::OTHER);

    fn of(space: u32) -> Spaces {
        use address_space::*;
        match space {
            FLAT => Spaces::GLOBAL | Spaces::LDS | Spaces::SCRATCH,
            GLOBAL | BUFFER_FAT_POINTER | BUFFER_RESOURCE | BUFFER_STRIDED_POINTER => Spaces::GLOBAL,
            LOCAL => Spaces::LDS,
            PRIVATE => Spaces::SCRATCH,
            REGION => Spaces::GDS,
            _ => Spaces::OTHER,
        }
    }

    /// The most threads that can see this memory.
    fn reach(self) -> Scope {
        match self - Spaces::SCRATCH {
            rest if rest.is_empty() => Scope::Thread,
            Spaces::LDS => Scope::WorkGroup,
            rest if (Spaces::LDS | Spaces::GDS).contains(rest) => Scope::Agent,
            _ => Scope::System,
        }
    }
}

/// Each with whether it orders only the instruction's own address space. llc numbers those that a file does not mention
/// in this order, after those that it does.
const NAMED_SCOPES: [(&str, Scope, bool); 10] = [
    ("agent", Scope::Agent, false),
    ("workgroup", Scope::WorkGroup, false),
    ("wavefront", Scope::Wave, false),
    ("cluster", Scope::Cluster, false),
    ("one-as", Scope::System, true),
    ("agent-one-as", Scope::Agent, true),
    ("workgroup-one-as", Scope::WorkGroup, true),
    ("wavefront-one-as", Scope::Wave, true),
    ("singlethread-one-as", Scope::Thread, true),
    ("cluster-one-as", Scope::Cluster, true),
];

fn scope_numbered(module: &ir::Module, number: ir::SyncScope) -> Option<(Scope, bool)> {
    match number {
        ir::SyncScope::SINGLE_THREAD => Some((Scope::Thread, false)),
        ir::SyncScope::SYSTEM => Some((Scope::System, false)),
        ir::SyncScope(number) => {
            let mentioned = module.named_sync_scopes();
            let others = NAMED_SCOPES.iter().map(|row| row.0).filter(|name| !mentioned.clone().any(|it| it == *name));
            let name = mentioned.clone().chain(others).nth(number as usize - 2)?;
            NAMED_SCOPES.iter().find(|row| row.0 == name).map(|row| (row.1, row.2))
        }
    }
}

#[derive(Clone, Copy)]
pub struct Access {
    pub ordering: Atomicity,
    pub failure_ordering: Atomicity,
    pub scope: Scope,
    /// What the instruction itself may touch.
    pub touched: Spaces,
    /// Where it puts other accesses in order.
    pub ordered: Spaces,
    /// Whether accesses to different address spaces are ordered against each other.
    pub crosses_spaces: bool,
    pub is_volatile: bool,
    pub is_non_temporal: bool,
    pub is_last_use: bool,
    /// The lanes of a wave share one wide atomic access.
    pub is_cooperative: bool,
}

impl Access {
    /// What must be assumed of an instruction with no memory operand.
    pub const UNKNOWN: Access = Access {
        ordering: Atomicity::SequentiallyConsistent,
        failure_ordering: Atomicity::SequentiallyConsistent,
        scope: Scope::System,
        touched: Spaces::all(),
        ordered: Spaces::ATOMIC,
        crosses_spaces: true,
        is_volatile: false,
        is_non_temporal: false,
        is_last_use: false,
        is_cooperative: false,
    };

    pub fn of_fence(func: &Function, inst: Inst) -> Result<Access> {
        let data = &func[inst];
        let ordering = match data.op(0).imm() {
            4 => Atomicity::Acquire,
            5 => Atomicity::Release,
            6 => Atomicity::AcquireRelease,
            7 => Atomicity::SequentiallyConsistent,
            _ => Atomicity::Monotonic,
        };
        let number = ir::SyncScope((data.op(1).imm() as u8).into());
        let scope = scope_numbered(&func.ir, number).ok_or_else(|| unknown_scope(inst, ""))?;
        let fence =
            Access { ordering, failure_ordering: Atomicity::NotAtomic, touched: Spaces::ATOMIC, ..Access::UNKNOWN };
        let fence = fence.within(scope, &func.st());
        Ok(Access { ordered: named_spaces(func, inst).unwrap_or(fence.ordered), ..fence })
    }

    pub fn of_operands(func: &Function, inst: Inst) -> Result<Access> {
        let data = &func[inst];
        let any = |flag| data.mems.iter().any(|mem| mem.flags.contains(flag));
        let mut access = Access {
            ordering: Atomicity::NotAtomic,
            failure_ordering: Atomicity::NotAtomic,
            touched: data.mems.iter().map(|mem| Spaces::of(mem.address_space)).collect(),
            is_volatile: any(MemFlags::VOLATILE),
            is_non_temporal: data.mems.iter().all(|mem| mem.flags.contains(MemFlags::NON_TEMPORAL)),
            is_last_use: any(MemFlags::TARGET_2),
            is_cooperative: any(MemFlags::TARGET_3),
            ..Access::UNKNOWN
        };
        let mut widest = (Scope::Thread, false);
        for mem in data.mems.iter().filter(|mem| mem.ordering != Atomicity::NotAtomic) {
            let scope = scope_numbered(&func.ir, mem.scope).ok_or_else(|| unknown_scope(inst, "non-inclusive "))?;
            if scope.0 > widest.0 || (widest.1 && !scope.1) {
                widest = scope;
            }
            access.ordering = access.ordering.join(mem.ordering);
            access.failure_ordering = access.failure_ordering.join(mem.failure_ordering);
        }
        if func.st().buffer_atomics_are_monotonic() && data.is_buffer() && data.is_atomic() && !access.is_atomic() {
            access.ordering = Atomicity::Monotonic;
        }
        if access.is_atomic() && !access.touched.intersects(Spaces::ATOMIC) {
            let help = "atomics work on flat, global, region, local, private and buffer memory";
            return Err(Error::input("Unsupported atomic address space").on(inst).with_help(help));
        }
        Ok(access.within(widest, &func.st()))
    }

    fn within(self, (scope, is_one_space): (Scope, bool), st: &Subtarget) -> Access {
        let scope = match scope.min(self.touched.reach()) {
            Scope::Cluster if !st.has(Feature::Clusters) => Scope::Agent,
            scope => scope,
        };
        let ordered = if is_one_space { self.touched & Spaces::ATOMIC } else { Spaces::ATOMIC };
        Access { scope, ordered, crosses_spaces: !is_one_space, ..self }
    }

    pub fn is_atomic(&self) -> bool {
        self.ordering != Atomicity::NotAtomic
    }

    /// Such as "acquire at agent scope".
    pub fn describe(&self) -> String {
        let scope = match self.scope {
            Scope::Thread => "single-thread",
            Scope::Wave => "wavefront",
            Scope::WorkGroup => "workgroup",
            Scope::Cluster => "cluster",
            Scope::Agent => "agent",
            Scope::System => "system",
        };
        self.ordering.word().map_or("volatile".to_owned(), |ordering| format!("{ordering} at {scope} scope"))
    }
}

fn unknown_scope(inst: Inst, kind: &str) -> Error {
    Error::input(format!("Unsupported {kind}atomic synchronization scope")).on(inst).with_help(
        "the scopes are singlethread, wavefront, workgroup, cluster, agent and the system's, each also with -one-as",
    )
}

pub fn acquires(ordering: Atomicity) -> bool {
    matches!(ordering, Atomicity::Acquire | Atomicity::AcquireRelease | Atomicity::SequentiallyConsistent)
}

pub fn releases(ordering: Atomicity) -> bool {
    matches!(ordering, Atomicity::Release | Atomicity::AcquireRelease | Atomicity::SequentiallyConsistent)
}

/// The only address spaces that a fence orders, if its `!mmra` tags name any.
fn named_spaces(func: &Function, fence: Inst) -> Option<Spaces> {
    let (ir, node) = (&func.ir, func[fence].extras.as_ref()?.relaxations?);
    let word = |tag: ir::MdId, index: usize| ir.md_string(ir.md_operand(tag, index)?);
    let tags = if word(node, 0).is_some() { &[Some(node)] } else { ir.md_operands(node) };
    let mut spaces = Spaces::empty();
    for &tag in tags.iter().flatten().filter(|&&tag| word(tag, 0) == Some("amdgpu-synchronize-as")) {
        match word(tag, 1).unwrap_or_default() {
            "global" => spaces |= Spaces::GLOBAL,
            "local" => spaces |= Spaces::LDS,
            name => func.warn_at_definition(format_args!(
                "in function {} {}: unknown address space '{name}'; expected one of 'local', 'global'\n",
                func.name,
                ir.show_type(ir[func.id].value_type)
            )),
        }
    }
    Some(spaces).filter(|it| !it.is_empty())
}
