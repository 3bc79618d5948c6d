//! Cuts what is loaded from or stored to a buffer into pieces that the buffer intrinsics take.
//!
//! A value goes through these forms: the members of its aggregates; an array of scalars as a vector; that as whole bytes in
//! lanes of a usable width; slices of up to 16 bytes; and each slice in the type that the intrinsics have for its size.

use std::ops::Range;

use amdgpu::address_space::BUFFER_FAT_POINTER;
use ir_passes::edit::memory_loops::align_at;

use super::{builder, check_size};
use crate::prelude::*;

pub(super) fn legalise(ir: &mut Module, function: GlobalId) -> Result<()> {
    for inst in ir.body(function).collect::<Vec<_>>() {
        let (op, space) = (ir[inst].op, ir[inst].address().and_then(|address| ir.address_space(address)));
        if !matches!(op, Op::Load | Op::Store) || space != Some(BUFFER_FAT_POINTER) {
            continue;
        }
        let value = if op == Op::Load { inst } else { ir[inst].operands[0] };
        let (ty, name) = (ir.value_type(value), ir.name(value).to_owned());
        check_size(ir, inst, ty)?;
        let mut leaves = Vec::new();
        find_leaves(ir, ty, Place { path: Vec::new(), offset: 0, name }, &mut leaves)
            .map_err(|it| it.at(ir[inst].span))?;
        let is_legal = match &leaves[..] {
            [only] => only.is_one_access() && carrier(ir, only.legal) == ty,
            _ => leaves.is_empty(),
        };
        if is_legal {
            continue;
        }
        if op == Op::Load { load(ir, inst, &leaves) } else { store(ir, inst, &leaves) }
    }
    Ok(())
}

/// Where a member is in the accessed value.
struct Place {
    path: Vec<u32>,
    offset: u64,
    name: String,
}

/// A member that is no aggregate, or that is an array of scalars.
struct Leaf {
    place: Place,
    ty: TypeId,
    /// The same, with a vector for an array.
    flat: TypeId,
    legal: TypeId,
    /// The lanes of `legal` that each access moves.
    slices: Vec<Range<u32>>,
}

fn fills_bytes(ir: &Module, ty: TypeId) -> bool {
    ir.size_in_bits(ty) == 8 * ir.store_size(ty)
}

fn find_leaves(ir: &mut Module, ty: TypeId, place: Place, leaves: &mut Vec<Leaf>) -> Result<()> {
    let member = |index: u32, offset: u64, dot: &str| Place {
        path: [&place.path[..], &[index]].concat(),
        offset: place.offset + offset,
        name: format!("{}{dot}{index}", place.name),
    };
    let flat = match ir.ty(ty).clone() {
        Type::Struct { fields, .. } => {
            let members = (0..).zip(fields).zip(ir.field_offsets(ty).to_vec());
            return members
                .into_iter()
                .try_for_each(|((index, ty), at)| find_leaves(ir, ty, member(index, at, "."), leaves));
        }
        Type::Array { len, element }
            if ir.is_aggregate(element) || ir.is_vector(element) || !fills_bytes(ir, element) =>
        {
            let size = ir.store_size(element);
            return (0..len).try_for_each(|at| find_leaves(ir, element, member(at as u32, at * size, ""), leaves));
        }
        Type::Array { len: 0, .. } => return Err(Error::unsupported("an empty array in a buffer")),
        Type::Array { len, element } => ir.vector_type(element, len as u32),
        _ => ty,
    };
    let legal = legal_type(ir, flat);
    leaves.push(Leaf { place, ty, flat, legal, slices: slices(ir, legal)? });
    Ok(())
}

/// A type of the same bytes whose lanes are pointers, or have a width that the hardware knows.
fn legal_type(ir: &mut Module, ty: TypeId) -> TypeId {
    let bits = 8 * ir.store_size(ty) as u32;
    let ty = if fills_bytes(ir, ty) { ty } else { ir.int_type(bits) };
    let lane = ir.scalar_type(ty);
    if ir.is_ptr(lane) || matches!(ir.size_in_bits(lane), 16 | 32 | 64 | 128) {
        return ty;
    }
    let width = 1 << bits.trailing_zeros().min(5);
    let lane = ir.int_type(width);
    run_of(ir, lane, bits / width)
}

fn run_of(ir: &mut Module, lane: TypeId, count: u32) -> TypeId {
    if count == 1 { lane } else { ir.vector_type(lane, count) }
}

fn slices(ir: &Module, ty: TypeId) -> Result<Vec<Range<u32>>> {
    let (lanes, width) = (ir.lanes(ty).unwrap_or(1), ir.size_in_bits(ir.scalar_type(ty)) as u32);
    if width > 128 && ir.is_vector(ty) {
        return Err(Error::crash("llc never ends on a vector in a buffer whose lanes have more than 128 bits"));
    }
    let word = 32 / width;
    let lengths = [(128 / width).max(1), 3 * word, 64 / width, word, 16 / width, 1];
    let (mut slices, mut start) = (Vec::new(), 0);
    while let Some(length) = lengths.into_iter().find(|&length| length > 0 && start + length <= lanes) {
        slices.push(start..start + length);
        start += length;
    }
    Ok(slices)
}

/// The type in which the intrinsics move a slice.
fn carrier(ir: &mut Module, ty: TypeId) -> TypeId {
    let Some(lanes) = ir.lanes(ty) else { return ty };
    let (lane, bits) = (ir.scalar_type(ty), ir.size_in_bits(ty) as u32);
    match bits {
        _ if lanes == 1 => lane,
        96 if bits / lanes < 32 => ir.vector_type(TypeId::I32, 3),
        16 if lane == TypeId::I8 => TypeId::I16,
        32 | 64 | 128 if lane == TypeId::I8 => run_of(ir, TypeId::I32, bits / 32),
        _ => ty,
    }
}

impl Leaf {
    /// The instruction can stay as it is, but for its type.
    fn is_one_access(&self) -> bool {
        self.place.path.is_empty() && self.slices.len() == 1
    }

    fn name(&self, suffix: impl std::fmt::Display) -> String {
        format!("{}.{suffix}", self.place.name)
    }

    fn slice_type(&self, ir: &mut Module, slice: &Range<u32>) -> TypeId {
        run_of(ir, ir.scalar_type(self.legal), slice.len() as u32)
    }

    fn offset_of(&self, ir: &Module, slice: &Range<u32>) -> u64 {
        self.place.offset + u64::from(slice.start) * ir.store_size(ir.scalar_type(self.legal))
    }

    /// The integers as wide as the flat and the legal type, if those differ in width.
    fn padding(&self, ir: &mut Module) -> Option<[TypeId; 2]> {
        let widths = [self.flat, self.legal].map(|ty| ir.size_in_bits(ty) as u32);
        (widths[0] != widths[1]).then(|| widths.map(|bits| ir.int_type(bits)))
    }

    fn legalised(&self, b: &mut Builder, mut value: ValueId) -> ValueId {
        if self.flat != self.ty {
            let array = std::mem::replace(&mut value, b.poison(self.flat));
            for index in 0..b.lanes(self.flat).unwrap_or(0) {
                let element = b.named(self.name(format_args!("elem.{index}"))).extract_value(array, &[index]);
                value = b.named(self.name(format_args!("as.vec.{index}"))).insert_element(value, element, index);
            }
        }
        if let Some([narrow, wide]) = self.padding(b) {
            let int = b.named(self.name("as.scalar")).bitcast(value, narrow);
            value = b.named(self.name("zext")).zext(int, wide);
        }
        b.named(self.name("legal")).bitcast(value, self.legal)
    }

    fn restored(&self, b: &mut Builder, legal: ValueId) -> ValueId {
        let flat = match self.padding(b) {
            Some([narrow, wide]) => {
                let bytes = b.named(self.name("bytes.cast")).bitcast(legal, wide);
                let int = b.named(self.name("trunc")).trunc(bytes, narrow);
                b.named(self.name("orig")).bitcast(int, self.flat)
            }
            None => b.named(self.name("real.ty")).bitcast(legal, self.flat),
        };
        if self.flat == self.ty {
            return flat;
        }
        (0..b.lanes(self.flat).unwrap_or(0)).fold(b.poison(self.ty), |array, index| {
            let element = b.named(self.name(format_args!("elem.{index}"))).extract_element(flat, index);
            b.named(self.name(format_args!("as.array.{index}"))).insert_value(array, element, &[index])
        })
    }

    fn cut(&self, b: &mut Builder, whole: ValueId, slice: &Range<u32>) -> ValueId {
        let name = self.name(format_args!("slice.{}", slice.start));
        match slice.len() {
            _ if self.slices.len() == 1 => whole,
            1 => b.named(name).extract_element(whole, slice.start),
            _ => b.named(name).pick_lanes(whole, slice.clone()),
        }
    }

    fn paste(&self, b: &mut Builder, whole: ValueId, part: ValueId, slice: &Range<u32>) -> ValueId {
        let (start, lanes) = (slice.start, b.lanes(self.legal).unwrap_or(1));
        if self.slices.len() == 1 {
            return part;
        }
        if slice.len() == 1 {
            return b.named(self.name(format_args!("slice.{start}"))).insert_element(whole, part, start);
        }
        let padded = (0..lanes).map(|lane| (start + lane < slice.end).then_some(lane));
        let wide = b.named(self.name(format_args!("ext.{start}"))).pick_lanes(part, padded);
        let sources = (0..lanes).map(|lane| if slice.contains(&lane) { lanes + lane - start } else { lane });
        b.named(self.name(format_args!("parts.{start}"))).shuffle(whole, wide, sources)
    }
}

fn address_at(b: &mut Builder, base: ValueId, offset: u64, suffix: String) -> ValueId {
    let (name, offset) = (format!("{}.{suffix}", b.name(base)), b.i32(offset));
    b.named(name).flagged(Flags::NUW).gep(TypeId::I8, base, &[offset])
}

fn load(ir: &mut Module, inst: ValueId, leaves: &[Leaf]) {
    let mut result = ir.poison(ir[inst].ty);
    let mut b = builder(ir, inst);
    for leaf in leaves {
        let mut legal = b.poison(leaf.legal);
        if leaf.is_one_access() {
            let (copy, ty) = (b.duplicate(inst), carrier(&mut b, leaf.legal));
            b.set_type(copy, ty);
            b.named(leaf.name("loadable")).put(copy);
            legal = b.named(leaf.name("from.loadable")).bitcast(copy, leaf.legal);
        } else {
            for slice in &leaf.slices {
                let part = load_slice(&mut b, inst, leaf, slice);
                legal = leaf.paste(&mut b, legal, part, slice);
            }
        }
        let member = leaf.restored(&mut b, legal);
        let Place { path, name, .. } = &leaf.place;
        result = if path.is_empty() { member } else { b.named(name).insert_value(result, member, path) };
    }
    ir.take_name(result, inst);
    ir.replace(inst, result);
}

fn load_slice(b: &mut Builder, inst: ValueId, leaf: &Leaf, slice: &Range<u32>) -> ValueId {
    let (offset, ty) = (leaf.offset_of(b, slice), leaf.slice_type(b, slice));
    let address = address_at(b, b.ir[inst].operands[0], offset, format!("off.ptr.{offset}"));
    let draft = Draft { ty: carrier(b, ty), operands: vec![address], ..b.ir[inst].draft() };
    let load = b.named(leaf.name(format_args!("off.{offset}"))).force(draft);
    copy_load_facts(b, inst, load);
    narrow_to(b, load, offset);
    let name = format!("{}.from.loadable", b.name(load));
    b.named(name).bitcast(load, ty)
}

fn store(ir: &mut Module, inst: ValueId, leaves: &[Leaf]) {
    let [value, base] = [0, 1].map(|index| ir[inst].operands[index]);
    let mut b = builder(ir, inst);
    for leaf in leaves {
        let Place { path, name, .. } = &leaf.place;
        let member = if path.is_empty() { value } else { b.named(name).extract_value(value, path) };
        let legal = leaf.legalised(&mut b, member);
        if leaf.is_one_access() {
            let ty = carrier(&mut b, leaf.legal);
            let carried = b.named(leaf.name("storable")).bitcast(legal, ty);
            return ir.set_operand(inst, 0, carried);
        }
        for slice in &leaf.slices {
            let (offset, ty) = (leaf.offset_of(&b, slice), leaf.slice_type(&mut b, slice));
            let address = address_at(&mut b, base, offset, format!("part.{}", slice.start));
            let part = leaf.cut(&mut b, legal, slice);
            let (name, ty) = (format!("{}.storable", b.name(part)), carrier(&mut b, ty));
            let carried = b.named(name).bitcast(part, ty);
            let copy = b.duplicate(inst);
            b.put(copy);
            b.set_operand(copy, 0, carried);
            b.set_operand(copy, 1, address);
            narrow_to(&mut b, copy, offset);
        }
    }
    ir.erase(inst);
}

/// Copies the attachments that hold for a load of a part, in another type.
fn copy_load_facts(ir: &mut Module, from: ValueId, to: ValueId) {
    let (ty, keeps_type) = (ir[to].ty, ir[to].ty == ir[from].ty);
    let is_pointer = ir.is_ptr(ty);
    ir.copy_attachments(from, to, |kind| match kind {
        "nonnull" | "align" | "dereferenceable" | "dereferenceable_or_null" => is_pointer,
        "range" => keeps_type,
        "prof" | "fpmath" | "invariant.load" | "nontemporal" | "noundef" => true,
        "llvm.mem.parallel_loop_access" | "llvm.access.group" => true,
        _ => ir_analysis::alias::Tags::KINDS.contains(&kind),
    });
    if ir.is_int(ty) && ir.value_attachment(from, "nonnull").is_some() {
        let bounds = [ir.int(ty, 1), ir.zero(ty)];
        let range = ir.tuple_of_values(&bounds);
        ir.set_attachment(to, "range", Some(range));
    }
}

/// Fits the alignment and the type tags of an access that is `offset` bytes into the one that it has them from.
fn narrow_to(ir: &mut Module, inst: ValueId, offset: u64) {
    ir.set_align(inst, align_at(ir[inst].align().unwrap_or(1), offset));
    let Some(fields) = ir.value_attachment(inst, "tbaa.struct") else { return };
    let size = ir.accessed_type(inst).map(|ty| ir.store_size(ty));
    let field = |row: &[Option<MdId>]| Some((ir.md_uint(row[0]?)?, ir.md_uint(row[1]?)?, row[2]));
    let mut fields = ir.md_operands(fields).chunks_exact(3).map_while(field);
    if let Some((start, length, tag)) =
        fields.find(|&(start, length, _)| offset == 0 || start.saturating_add(length) > offset)
        && start <= offset
        && Some(start.saturating_add(length) - offset) == size
        && ir.value_attachment(inst, "tbaa").is_none()
    {
        ir.set_attachment(inst, "tbaa", tag);
    }
    ir.set_attachment(inst, "tbaa.struct", None);
}
