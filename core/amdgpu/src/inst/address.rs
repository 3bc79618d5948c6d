//! The address of a memory instruction as base operands plus an offset, and what follows from two such addresses.

use smallvec::SmallVec;

use crate::prelude::*;

#[derive(Clone, Debug, PartialEq)]
pub struct Address {
    /// Registers or frame indexes. Empty for a scratch access at a constant address.
    pub bases: SmallVec<[Operand; 3]>,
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
            (named(&[Name::Addr]), offset, bytes(Name::Vdst).or_else(|| bytes(Name::Data0)).unwrap_or(0))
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

/// Whether the kinds of two instructions, or their offsets from one base, keep them apart.
pub(crate) fn are_disjoint(func: &Function, a: Inst, b: Inst) -> bool {
    let (first, second) = (&func[a], &func[b]);
    if [first, second]
        .iter()
        .any(|data| data.has_side_effects() || data.has_ordered_access() || data.is_lds_dma() || data.is_bundle())
    {
        return false;
    }
    let kind = |data: &InstData| [data.is_ds(), data.is_buffer(), data.is_smem(), data.is_flat()];
    if kind(first) == kind(second) && kind(first).contains(&true) {
        let in_two_segments =
            first.is_segment_flat() && second.is_segment_flat() && first.is_flat_global() != second.is_flat_global();
        return in_two_segments || offsets_differ(func, a, b).unwrap_or(false);
    }
    // This is not symmetric, as llc's is not.
    if first.is_ds() {
        !second.is_flat() || second.is_segment_flat()
    } else if first.is_buffer() || first.is_smem() {
        if second.is_flat() { second.is_flat_scratch() } else { !second.is_buffer() && !second.is_smem() }
    } else {
        false
    }
}

fn offsets_differ(func: &Function, a: Inst, b: Inst) -> Option<bool> {
    let (first, second) = (func.address_of(a)?, func.address_of(b)?);
    let ([x], [y]) = (&func[a].mems[..], &func[b].mems[..]) else { return None };
    let lower = if first.offset <= second.offset { x } else { y };
    Some(first.bases == second.bases && lower.size()? <= first.offset.abs_diff(second.offset))
}
