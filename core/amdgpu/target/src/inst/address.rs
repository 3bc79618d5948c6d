//! The address of a memory instruction as base operands plus an offset, and what follows from two such addresses.

use smallvec::SmallVec;

use crate::prelude::*;

pub type Bases = SmallVec<[Operand; 3]>;

#[derive(Clone, Debug, PartialEq)]
pub struct Address {
    /// Registers or frame indexes. Empty for a scratch access at a constant address.
    pub bases: Bases,
    pub offset: i64,
    /// The size of the registers that are loaded or stored, in bytes.
    pub width: u32,
}

#[easy_ext::ext(AddressRules)]
pub impl Function {
    /// `None` for an instruction that accesses no memory, or not one run of it from or to registers.
    fn address_of(&self, inst: Inst) -> Option<Address> {
        let data = &self[inst];
        if !data.may_load_or_store() {
            return None;
        }
        let named =
            |names: &[Name]| names.iter().filter_map(|&name| data.named(name)).collect::<SmallVec<[Operand; 3]>>();
        let class_bytes = |name| Some(self.class_at(self.named(inst, name)?)?.bits() / 8);
        let bytes = |name| {
            let operand = data.named(name)?;
            if operand.sub().is_some() { Some(self.bits_of(operand.part()) / 8) } else { class_bytes(name) }
        };
        let (offset, vector_data) = (data.named_imm(Name::Offset), || bytes(Name::Vdst).or_else(|| bytes(Name::Vdata)));
        let (bases, offset, width) = if data.is_ds() && data.has_operand(Name::Offset) {
            data.named(Name::Addr)?;
            let width = match data.opcode() {
                // llc takes its bits for bytes.
                op::DS_ATOMIC_ASYNC_BARRIER_ARRIVE_B64 => 64,
                _ => bytes(Name::Vdst).or_else(|| bytes(Name::Data0)).unwrap_or(0),
            };
            (named(&[Name::Addr]), offset, width)
        } else if data.is_ds() {
            // Two elements count as one access if they are neighbours.
            let [first, second] = [Name::Offset0, Name::Offset1].map(|name| data.named_imm(name) & 0xff);
            let element =
                if data.may_load() { self.class_at(inst.op(0))?.bits() / 16 } else { class_bytes(Name::Data0)? };
            let is_wide = matches!(
                data.opcode(),
                op::DS_READ2ST64_B32 | op::DS_READ2ST64_B64 | op::DS_WRITE2ST64_B32 | op::DS_WRITE2ST64_B64
            );
            let width = bytes(Name::Vdst)
                .or_else(|| Some(bytes(Name::Data0)? + bytes(Name::Data1)?))
                .filter(|_| first + 1 == second)?;
            (named(&[Name::Addr]), first * i64::from(element) * if is_wide { 64 } else { 1 }, width)
        } else if data.is_buffer() {
            let mut bases: SmallVec<_> = smallvec::smallvec![data.named(Name::Srsrc)?];
            bases.extend(data.named(Name::Vaddr).filter(|address| !address.is_frame()));
            bases.extend(data.named(Name::Soffset).filter(|offset| offset.is_reg()));
            (bases, offset.wrapping_add(data.named_imm(Name::Soffset)), vector_data()?)
        } else if data.is_image() {
            let resource = data.index_of(if data.is_mimg() { Name::Srsrc } else { Name::Rsrc })?;
            let coordinates = data
                .index_of(Name::Vaddr0)
                .map(|first| first..resource)
                .or_else(|| data.index_of(Name::Vaddr).map(|only| only..only + 1));
            (
                std::iter::once(resource).chain(coordinates.unwrap_or_default()).map(|index| data.op(index)).collect(),
                0,
                bytes(Name::Vdata)?,
            )
        } else if data.is_smem() {
            data.named(Name::Sbase)?;
            (named(&[Name::Sbase]), offset, bytes(Name::Sdst)?)
        } else if data.is_flat() {
            (named(&[Name::Vaddr, Name::Saddr]), offset, vector_data()?)
        } else {
            return None;
        };
        Some(Address { bases, offset, width })
    }

    /// Whether two accesses belong together in a cluster that would then have `count` accesses and `bytes` in all.
    fn should_cluster(
        &self,
        (a, first): (Inst, &Address),
        (b, second): (Inst, &Address),
        count: u32,
        bytes: u32,
    ) -> bool {
        const DEFAULT_DWORDS: u32 = 8;
        let object = |inst: Inst| {
            let [access] = &self[inst].mems[..] else { return None };
            Some((access.address_space, self.ir.underlying_object(access.value()?)))
                .filter(|&(_, object)| !self.ir.is_undef(object))
        };
        let limit = match (first.bases.first(), second.bases.first()) {
            (None, None) => DEFAULT_DWORDS,
            (Some(x), Some(y)) if x == y || object(a).is_some_and(|found| Some(found) == object(b)) => {
                self.info().max_cluster_dwords
            }
            _ => return false,
        };
        (bytes / count.max(1)).div_ceil(4) * count <= limit
    }
}

/// What an instruction's kind and operands say of the memory that it touches. It is worked out once for an
/// instruction, since a scheduler compares each access with hundreds of others.
#[derive(Clone, Default)]
pub struct Footprint<Base> {
    /// `None` if it keeps its order with every access.
    route: Option<Route>,
    /// The base, the offset and the size in bytes.
    extent: Option<(Base, i64, Option<u64>)>,
}

#[derive(Clone, Copy, PartialEq)]
enum Route {
    Lds,
    Buffer,
    Scalar,
    Flat,
    Global,
    Scratch,
    Other,
}

impl<Base: Default + PartialEq> Footprint<Base> {
    /// `name` gives equal bases equal names.
    pub fn of(func: &Function, inst: Inst, name: impl FnOnce(Bases) -> Base) -> Self {
        let data = &func[inst];
        let is_ordered = data.has_side_effects() || data.has_ordered_access() || data.is_call();
        if is_ordered || data.is_lds_dma() || data.is_bundle() {
            return Footprint::default();
        }
        let route = match () {
            _ if data.is_ds() => Route::Lds,
            _ if data.is_buffer() => Route::Buffer,
            _ if data.is_smem() => Route::Scalar,
            _ if data.is_flat_global() => Route::Global,
            _ if data.is_flat_scratch() => Route::Scratch,
            _ if data.is_flat() => Route::Flat,
            _ => Route::Other,
        };
        let size = if let [access] = &data.mems[..] { Some(access.size()) } else { None };
        let extent = func.address_of(inst).zip(size).map(|(address, size)| (name(address.bases), address.offset, size));
        Footprint { route: Some(route), extent }
    }

    /// Whether the kinds of two instructions, or their offsets from one base, keep them apart. This is not symmetric, as
    /// llc's test is not.
    #[inline]
    pub fn is_apart_from(&self, other: &Self) -> bool {
        use Route::*;
        let Some(routes) = self.route.zip(other.route) else { return false };
        match routes {
            (Global, Scratch) | (Scratch, Global) => true,
            (Lds, Lds) | (Buffer, Buffer) | (Scalar, Scalar) | (Flat | Global | Scratch, Flat | Global | Scratch) => {
                self.offsets_differ(other)
            }
            (Lds, second) => second != Flat,
            (Buffer | Scalar, second) => matches!(second, Scratch | Lds | Other),
            _ => false,
        }
    }

    fn offsets_differ(&self, other: &Self) -> bool {
        let (Some((base, offset, size)), Some((other_base, other_offset, other_size))) = (&self.extent, &other.extent)
        else {
            return false;
        };
        let lower = if offset <= other_offset { size } else { other_size };
        lower.is_some_and(|size| size <= offset.abs_diff(*other_offset)) && base == other_base
    }
}
