//! The memory that the target's intrinsics touch.

use amdgpu::address_space::BUFFER_RESOURCE;
use amdgpu_facts::intrinsic::*;
use dag::build::Source;
use ir::ValueId;
use mir::{Atomicity, MemBase};

use crate::prelude::*;

const LOAD: MemFlags = MemFlags::LOAD;
const STORE: MemFlags = MemFlags::STORE;
const UPDATE: MemFlags = LOAD.union(STORE);
const COOPERATIVE: MemFlags = MemFlags::TARGET_3;

const STREAM_OUT_REGISTERS: u32 = 128;
const WAVE_SYNC: Pointee = Pointee { base: MemBase::Custom("GWSResource"), offset: 0, address_space: 0 };

struct Site<'d> {
    source: Source<'d>,
    call: ValueId,
    args: &'d [ValueId],
    /// Without `llvm.amdgcn.`.
    name: &'static str,
    /// What the call's metadata says.
    marks: MemFlags,
}

pub(super) fn describe(source: Source, call: ValueId, intrinsic: Intrinsic, mut marks: MemFlags) -> Option<Access> {
    marks.set(MemFlags::INVARIANT, source.ir.value_attachment(call, "invariant.load").is_some());
    marks.set(MemFlags::NON_TEMPORAL, source.ir.value_attachment(call, "nontemporal").is_some());
    let name = source.ir.intrinsic_name(intrinsic).strip_prefix("llvm.amdgcn.")?;
    let site = Site { source, call, args: source.ir[call].args(), name, marks };
    let is_buffer = name.starts_with("raw.") || name.starts_with("struct.") || intrinsic == S_BUFFER_PREFETCH_DATA;
    if is_buffer || name.starts_with("image.") && !name.contains(".bvh") {
        site.through_resource()
    } else {
        site.other(intrinsic)
    }
}

impl Site<'_> {
    fn number(&self, arg: usize) -> u64 {
        self.source.ir.as_uint(self.args[arg]).unwrap_or(0)
    }

    fn pointee(&self, arg: usize) -> Pointee {
        Pointee::of_value(self.source.ir, self.args[arg])
    }

    /// The type of a value, or of its first member.
    fn ty(&self, value: ValueId) -> Ty {
        let (ir, members) = (self.source.ir, self.source.members(self.source.ir.value_type(value)));
        members.unwrap_or_default().first().map_or(Ty::I32, |it| Ty::of(ir, it.0))
    }

    /// The width that the name ends with.
    fn named_type(&self) -> Ty {
        let size = self.name.rsplit(['.', 'x']).next().unwrap_or_default();
        let number: u32 = size.trim_matches(['b', 'B']).parse().unwrap_or(0);
        Ty::int(if size.ends_with('B') { 8 * number } else { number })
    }

    fn volatile_if(condition: bool) -> MemFlags {
        if condition { MemFlags::VOLATILE } else { MemFlags::empty() }
    }

    fn policy(&self) -> MemFlags {
        Site::volatile_if(self.number(self.args.len() - 1) & crate::policy::VOLATILE != 0)
    }

    fn aligned(&self, pointee: Pointee, ty: Ty, flags: MemFlags) -> Access {
        let (size, align) = (ty.store_size(), self.source.aligns(ty).0);
        let mem = MemOperand::new(flags | self.marks, pointee.base, pointee.address_space, size, align);
        Access { mem, ty, extension: None }
    }

    fn unaligned(&self, pointee: Pointee, ty: Ty, flags: MemFlags) -> Access {
        let mut access = self.aligned(pointee, ty, flags);
        access.mem.base_align = 1;
        access
    }

    fn unmarked(&self, mut access: Access) -> Access {
        access.mem.flags.remove(self.marks);
        access
    }

    fn through_resource(&self) -> Option<Access> {
        let (ir, name) = (self.source.ir, self.name);
        let effects = ir.func(ir.callee(self.call)?).attrs.memory();
        if effects.is_none() {
            return None;
        }
        let (is_image, is_prefetch) = (name.starts_with("image."), name.contains("prefetch"));
        let resource = self.args.iter().rposition(|&arg| ir.address_space(arg) == Some(BUFFER_RESOURCE));
        let mut pointee = resource.map_or(Pointee::somewhere_in(BUFFER_RESOURCE), |arg| self.pointee(arg));
        let channels = |ty: Ty, mask: usize| match ty.lane_count() {
            _ if !is_image || !ty.is_vector() => ty,
            lanes if name.contains("gather4") || name.contains("msaa.load.2d") => ty.with_lanes(lanes.min(4)),
            lanes => ty.with_lanes(lanes.min(self.number(mask).count_ones().max(1))),
        };
        let (ty, flags) = if effects.only_reads() {
            (channels(self.ty(self.call), 0), LOAD)
        } else if effects.only_writes() {
            (channels(self.ty(self.args[0]), 1), STORE)
        } else if is_prefetch {
            (Ty::I32, LOAD)
        } else if name.contains(".nortn") {
            (Ty::I32, UPDATE)
        } else if name.ends_with("load.lds") {
            pointee = self.pointee(1);
            (self.sent_to_lds(), UPDATE)
        } else if name.ends_with("atomic.buffer.load") {
            (self.ty(self.call), LOAD)
        } else {
            (self.ty(self.args[0]), UPDATE | MemFlags::VOLATILE)
        };
        let flags = flags | MemFlags::DEREFERENCEABLE | if is_prefetch { MemFlags::empty() } else { self.policy() };
        Some(if is_image { self.aligned(pointee, ty, flags) } else { self.unaligned(pointee, ty, flags) })
    }

    /// Any size passes the verifier. Selection refuses those that no instruction has.
    fn sent_to_lds(&self) -> Ty {
        Ty::int((self.number(2) as u32).wrapping_mul(8))
    }

    fn other(&self, intrinsic: Intrinsic) -> Option<Access> {
        let (name, result) = (self.name, || self.ty(self.call));
        let has_prefix = |prefixes: &[&str]| prefixes.iter().any(|prefix| name.starts_with(prefix));
        Some(match intrinsic {
            DS_ORDERED_ADD | DS_ORDERED_SWAP => {
                self.aligned(self.pointee(0), result(), UPDATE | Site::volatile_if(self.number(4) != 0))
            }
            DS_APPEND | DS_CONSUME => {
                self.aligned(self.pointee(0), result(), UPDATE | Site::volatile_if(self.number(1) != 0))
            }
            DS_ADD_GS_REG_RTN | DS_SUB_GS_REG_RTN => self.unmarked(self.unaligned(
                Pointee::somewhere_in(STREAM_OUT_REGISTERS),
                self.ty(self.args[0]),
                UPDATE,
            )),
            DS_ATOMIC_ASYNC_BARRIER_ARRIVE_B64 | DS_ATOMIC_BARRIER_ARRIVE_RTN_B64 => {
                self.aligned(self.pointee(0), Ty::I64, UPDATE)
            }
            DS_GWS_BARRIER => self.aligned(WAVE_SYNC, Ty::I32, LOAD),
            LOAD_TO_LDS | GLOBAL_LOAD_LDS => {
                self.unaligned(self.pointee(1), self.sent_to_lds(), UPDATE | self.policy())
            }
            S_PREFETCH_DATA | FLAT_PREFETCH | GLOBAL_PREFETCH => self.unaligned(self.pointee(0), Ty::I8, LOAD),
            _ if has_prefix(&["ds.gws."]) => self.aligned(WAVE_SYNC, Ty::I32, STORE),
            _ if has_prefix(&["ds.bvh.stack."]) => self.unmarked(self.aligned(WAVE_SYNC, Ty::I32, UPDATE)),
            _ if has_prefix(&["image.bvh"]) => {
                self.aligned(Pointee::somewhere_in(BUFFER_RESOURCE), result(), LOAD | MemFlags::DEREFERENCEABLE)
            }
            _ if has_prefix(&["global.atomic.", "flat.atomic."]) => {
                self.aligned(self.pointee(0), result(), UPDATE | MemFlags::DEREFERENCEABLE | MemFlags::VOLATILE)
            }
            _ if name.contains(".load.async.to.lds.") => self.unaligned(self.pointee(1), self.named_type(), UPDATE),
            _ if name.contains(".store.async.from.lds.") => self.unaligned(self.pointee(0), self.named_type(), UPDATE),
            _ if name.contains(".load.monitor.")
                || has_prefix(&["cluster.load.", "ds.load.tr", "ds.read.tr", "global.load.tr"]) =>
            {
                self.aligned(self.pointee(0), result(), LOAD)
            }
            _ if has_prefix(&["cooperative.atomic.load."]) => self.cooperative(LOAD),
            _ if has_prefix(&["cooperative.atomic.store."]) => self.cooperative(STORE),
            _ => return None,
        })
    }

    /// Its last arguments are an ordering as C numbers them, and a scope.
    fn cooperative(&self, flags: MemFlags) -> Access {
        let ir = self.source.ir;
        let mut access = self.unmarked(self.aligned(self.pointee(0), self.named_type(), flags | COOPERATIVE));
        access.mem.ordering = match self.number(self.args.len() - 2) {
            2 => Atomicity::Acquire,
            3 => Atomicity::Release,
            5 => Atomicity::SequentiallyConsistent,
            _ => Atomicity::Monotonic,
        };
        let node = ir.as_metadata(self.args[self.args.len() - 1]);
        let name = node.and_then(|it| ir.md_string(ir.md_operand(it, 0)?)).unwrap_or_default();
        let mut scopes = (0..ir.named_sync_scopes().count() as u32 + 2).map(ir::SyncScope);
        access.mem.scope = scopes.find(|&it| ir.sync_scope_name(it) == name).unwrap_or(access.mem.scope);
        access
    }
}
