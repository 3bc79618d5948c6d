//! The loads and stores that can be merged, and whether two of them fit together.

use amdgpu_facts::forms::{BufferFormat, buffer_formats};
use amdgpu_facts::image::{Image, ImageFlags};
use amdgpu_facts::op::*;

use crate::prelude::*;
use amdgpu::inst::CachePolicy;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Kind {
    Lds,
    /// With the parts of the opcode's name before and after the width.
    Scalar(&'static str, &'static str),
    /// A flat or global access whose address is in VGPRs alone.
    Flat,
    FlatWithSgprs(&'static str),
    Buffer,
    Typed,
    Image,
}

#[derive(Clone, Copy)]
pub struct Access {
    pub inst: Inst,
    pub kind: Kind,
    pub is_store: bool,
    /// What else two accesses of a kind must share.
    form: u16,
    /// In bytes, or in dwords where a scalar load counts those. For an image, its mask of channels.
    pub offset: u32,
    /// In elements.
    pub width: u32,
    /// In the unit of the offset.
    pub element_bytes: u32,
    pub format: Option<BufferFormat>,
}

/// Splits a name such as `GLOBAL_LOAD_DWORDX2_SADDR` around its width.
pub fn split_name(name: &'static str) -> Option<(&'static str, u32, &'static str)> {
    let (stem, rest) = name.split_once("_DWORD")?;
    let (width, suffix) = rest.split_at(rest.find('_').unwrap_or(rest.len()));
    let width = if width.is_empty() { 1 } else { width.strip_prefix('X')?.parse().ok()? };
    Some((stem, width, suffix.trim_end_matches("_ec")))
}

fn is_plain_buffer_form(base: Opcode) -> bool {
    let name = facts().opcode_name(base).trim_end_matches("_exact");
    let Some((operation, addressing)) = name.rsplit_once('_') else { return false };
    match operation.trim_end_matches("_VBUFFER") {
        "BUFFER_LOAD_DWORD" | "BUFFER_STORE_DWORD" | "TBUFFER_LOAD_FORMAT_X" => {
            matches!(addressing, "OFFEN" | "OFFSET" | "IDXEN" | "BOTHEN")
        }
        "TBUFFER_STORE_FORMAT_X" => matches!(addressing, "OFFEN" | "OFFSET"),
        _ => false,
    }
}

impl Access {
    pub fn of(func: &Function, inst: Inst) -> Option<Access> {
        let (data, opcode) = (&func[inst], func[inst].opcode());
        let mut access = Access {
            inst,
            kind: Kind::Lds,
            is_store: !data.may_load(),
            form: 0,
            offset: data.named_imm(Name::Offset) as u32,
            width: 1,
            element_bytes: 4,
            format: None,
        };
        if data.is_ds() {
            access.width = match opcode {
                DS_READ_B32 | DS_READ_B32_gfx9 | DS_WRITE_B32 | DS_WRITE_B32_gfx9 => 1,
                DS_READ_B64 | DS_READ_B64_gfx9 | DS_WRITE_B64 | DS_WRITE_B64_gfx9 => 2,
                _ => return None,
            };
            return Some(Access {
                form: opcode.0,
                offset: access.offset & 0xffff,
                element_bytes: access.width * 4,
                ..access
            });
        }
        if data.is_buffer() {
            let base = forms::buffer_base(opcode)
                .filter(|&base| is_plain_buffer_form(base) && data.named_imm(Name::Swz) == 0)?;
            access = Access { kind: Kind::Buffer, form: base.0, width: forms::buffer_elements(opcode), ..access };
            if data.is_mtbuf() {
                let format = buffer_formats(func.st().cpu())
                    .find(|known| i64::from(known.format) == data.named_imm(Name::Format))?;
                access = Access {
                    kind: Kind::Typed,
                    format: Some(format),
                    element_bytes: u32::from(format.component_bits / 8),
                    ..access
                };
            }
            return Some(access);
        }
        if data.is_image() {
            let image =
                Image::of(opcode).filter(|image| !image.flags().intersects(ImageFlags::BVH | ImageFlags::GATHER4))?;
            let (mask, has_address) =
                (data.named_imm(Name::Dmask) as u32, data.has_operand(Name::Vaddr) || data.has_operand(Name::Vaddr0));
            let access =
                Access { kind: Kind::Image, form: image.operation, offset: mask, width: mask.count_ones(), ..access };
            return (has_address && data.may_load() && !data.may_store()).then_some(access);
        }
        let (stem, width, suffix) = split_name(data.name()).filter(|_| data.is_smem() || data.is_flat())?;
        let kind = match (stem, suffix) {
            ("S_LOAD" | "S_BUFFER_LOAD", "_IMM") | ("S_BUFFER_LOAD", "_SGPR_IMM") if width <= 8 => {
                Kind::Scalar(stem, suffix)
            }
            ("GLOBAL_LOAD" | "GLOBAL_STORE" | "FLAT_LOAD" | "FLAT_STORE", "") => Kind::Flat,
            ("GLOBAL_LOAD" | "GLOBAL_STORE" | "FLAT_LOAD" | "FLAT_STORE", "_SADDR") => Kind::FlatWithSgprs(stem),
            _ => return None,
        };
        let counts_dwords = data.is_smem() && !func.st().scalar_offsets_count_bytes();
        Some(Access { kind, width, element_bytes: if counts_dwords { 1 } else { 4 }, ..access })
    }

    pub fn is_scalar(&self) -> bool {
        matches!(self.kind, Kind::Scalar(..))
    }

    /// The operands that say where it goes, besides the offset. `None` if no other instruction can share them.
    pub fn address(&self, func: &Function) -> Option<Vec<Operand>> {
        use Name::*;
        let data = &func[self.inst];
        let is_address = |index: usize| {
            let name = amdgpu_facts::operand_name(data.opcode(), index);
            name.is_some_and(|name| {
                matches!(name, Addr | Sbase | Srsrc | Rsrc | Soffset | Saddr | Ssamp | Samp)
                    || name.as_str().starts_with("vaddr")
            })
        };
        let shared = |(_, operand): (usize, Operand)| match operand.as_reg() {
            Some(reg) => {
                ((reg.is_virt() || reg == reg::SGPR_NULL) && !func.has_one_use(reg)).then(|| operand.part().into())
            }
            None => operand.is_imm().then_some(operand),
        };
        data.indexed().filter(|operand| is_address(operand.0)).map(shared).collect()
    }

    /// The format of a typed access that has `other`'s elements too. Three small ones are rounded up to four.
    pub fn joined_format(&self, func: &Function, other: &Access) -> Option<BufferFormat> {
        let (own, count) = (self.format?, self.width + other.width);
        let count = if count == 3 && self.element_bytes <= 2 { 4 } else { count };
        let is_alike = |format: &BufferFormat| {
            (format.component_bits, format.number_format) == (own.component_bits, own.number_format)
        };
        buffer_formats(func.st().cpu())
            .find(|format| is_alike(format) && u32::from(format.components) == count)
            .filter(|_| other.format.as_ref().is_some_and(is_alike))
    }

    /// Why one instruction cannot do the work of both, if it cannot.
    pub fn objection(&self, func: &Function, other: &Access) -> Option<&'static str> {
        let (low, high) = if other.offset < self.offset { (other, self) } else { (self, other) };
        let (a, b, width) = (&func[self.inst], &func[other.inst], self.width + other.width);
        let differ = |names: &[Name]| {
            names.iter().any(|&name| a.index_of(name) != b.index_of(name) || a.named(name) != b.named(name))
        };
        let has_width = if self.is_scalar() {
            matches!(width, 2 | 4 | 8) || width == 3 && func.st().has(Feature::ScalarDwordx3Loads)
        } else {
            width <= 4 && (width != 3 || func.st().has_three_dword_accesses())
        };
        let unit = self.element_bytes.max(1);
        Some(match self.kind {
            _ if self.form != other.form => "they are different operations",
            Kind::Image if a.named_imm(Name::Tfe) != 0 || a.named_imm(Name::Lwe) != 0 => {
                "the first also returns a status"
            }
            Kind::Image if differ(&[Name::Cpol, Name::D16, Name::Unorm, Name::Da, Name::R128, Name::A16]) => {
                "their modifiers differ"
            }
            Kind::Image if high.offset == 0 || 1 << high.offset.trailing_zeros() <= low.offset => {
                "their channels interleave"
            }
            Kind::Image => return None,
            _ if !has_width => "no instruction has their joint width",
            _ if low.offset == high.offset => "they have the same offset",
            _ if low.offset % unit != 0 || high.offset % unit != 0 => "an offset is not a multiple of the element size",
            Kind::Lds => return LdsPair::of(self, other).is_none().then_some("their offsets are too far apart"),
            _ if low.offset / unit + low.width != high.offset / unit => "they are not adjacent",
            Kind::Typed => match self.joined_format(func, other) {
                Some(format) if low.offset % (unit * u32::from(format.components)).min(4) == 0 => return None,
                Some(_) => "the joint access would be misaligned",
                None => "no format has the elements of both",
            },
            _ if a.named(Name::Cpol) != b.named(Name::Cpol) => "their cache policies differ",
            _ if CachePolicy::decode(a.named_imm(Name::Cpol)).contains(CachePolicy::SCALE_OFFSET) => {
                "their addresses are scaled by their size"
            }
            Kind::Scalar(..) if low.width < high.width => "the wider part would be a misaligned SGPR tuple",
            _ => return None,
        })
    }
}

/// The two 8-bit offsets of a paired LDS access.
pub struct LdsPair {
    /// The bytes that must first be added to the address.
    pub base: u32,
    /// The lower first.
    pub offsets: [u32; 2],
    /// Whether they count 64 elements, and not one.
    pub is_strided: bool,
}

impl LdsPair {
    pub fn of(a: &Access, b: &Access) -> Option<LdsPair> {
        let (low, high) = (a.offset.min(b.offset) / a.element_bytes, a.offset.max(b.offset) / a.element_bytes);
        let from = |base: u32, stride: u32| {
            let offsets = [low, high].map(|offset| offset.wrapping_sub(base));
            let fits = offsets.iter().all(|offset| offset % stride == 0 && offset / stride < 256);
            fits.then(|| LdsPair {
                base: base * a.element_bytes,
                offsets: offsets.map(|offset| offset / stride),
                is_strided: stride > 1,
            })
        };
        // The roundest base that reaches both is the likeliest to serve other pairs too.
        let roundest = |stride: u32| {
            let shared_bits = (high.wrapping_sub(255 * stride + 1) ^ low).leading_zeros() + 1;
            low & !u32::MAX.checked_shr(shared_bits).unwrap_or(0) | (low % stride)
        };
        from(0, 64).or_else(|| from(0, 1)).or_else(|| from(roundest(64), 64)).or_else(|| from(roundest(1), 1))
    }
}
