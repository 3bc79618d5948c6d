//! The data layout, and the sizes and alignments that it gives to types.

use super::{GlobalId, Linkage, Module, Type, TypeId, Types};
use support::{Error, Result};

/// Alignments in bytes, for a type of `bits` bits.
#[derive(Clone, Copy, Debug)]
struct Rule {
    bits: u32,
    abi: u64,
    preferred: u64,
}

#[derive(Clone, Copy, Debug)]
struct PointerRule {
    space: u32,
    rule: Rule,
    index_bits: u32,
}

#[derive(Clone, Debug)]
pub struct DataLayout {
    text: String,
    /// Sorted by width.
    ints: Vec<Rule>,
    floats: Vec<Rule>,
    vectors: Vec<Rule>,
    aggregate: Rule,
    /// Address space 0 comes first.
    pointers: Vec<PointerRule>,
    non_integral: Vec<u32>,
    native_widths: Vec<u32>,
    pub stack_align: Option<u64>,
    pub alloca_address_space: u32,
    pub globals_address_space: u32,
    pub program_address_space: u32,
}

impl Default for DataLayout {
    fn default() -> DataLayout {
        let natural = |bits: u32| Rule { bits, abi: u64::from(bits / 8), preferred: u64::from(bits / 8) };
        DataLayout {
            text: String::new(),
            ints: vec![natural(8), natural(16), natural(32), Rule { bits: 64, abi: 4, preferred: 8 }],
            floats: [16, 32, 64, 128].map(natural).into(),
            vectors: [64, 128].map(natural).into(),
            aggregate: Rule { bits: 0, abi: 1, preferred: 8 },
            pointers: vec![PointerRule { space: 0, rule: natural(64), index_bits: 64 }],
            non_integral: Vec::new(),
            native_widths: Vec::new(),
            stack_align: None,
            alloca_address_space: 0,
            globals_address_space: 0,
            program_address_space: 0,
        }
    }
}

impl DataLayout {
    pub fn parse(text: &str) -> Result<DataLayout> {
        let mut layout = DataLayout { text: text.to_owned(), ..DataLayout::default() };
        for part in text.split('-').filter(|_| !text.is_empty()) {
            layout.apply(part).ok_or_else(|| Error::input(format!("malformed data layout specification '{part}'")))?;
        }
        Ok(layout)
    }

    fn apply(&mut self, part: &str) -> Option<()> {
        let (kind, rest) = part.split_at(part.find(|c: char| !c.is_ascii_alphabetic()).unwrap_or(part.len()));
        if matches!(kind, "e" | "E" | "m" | "Fi" | "Fn" | "s") {
            return Some(());
        }
        let number = |field: &str| if field.is_empty() { Some(0) } else { field.parse::<u32>().ok() };
        let numbers = rest.split(':').map(number).collect::<Option<Vec<u32>>>()?;
        let bytes = |bits: u32| Some(u64::from(bits / 8).max(1)).filter(|bytes| bytes.is_power_of_two());
        let rule = |fields: &[u32]| {
            let (&bits, &abi) = (fields.first()?, fields.get(1)?);
            Some(Rule { bits, abi: bytes(abi)?, preferred: bytes(*fields.get(2).unwrap_or(&abi))? })
        };
        match kind {
            "S" => self.stack_align = bytes(numbers[0]),
            "A" => self.alloca_address_space = numbers[0],
            "G" => self.globals_address_space = numbers[0],
            "P" => self.program_address_space = numbers[0],
            "n" => self.native_widths = numbers,
            "ni" => self.non_integral.extend(&numbers[1..]),
            "a" => self.aggregate = rule(&numbers)?,
            "i" | "f" | "v" => {
                let new = rule(&numbers)?;
                let rules = match kind {
                    "i" => &mut self.ints,
                    "f" => &mut self.floats,
                    _ => &mut self.vectors,
                };
                match rules.binary_search_by_key(&new.bits, |rule| rule.bits) {
                    Ok(at) => rules[at] = new,
                    Err(at) => rules.insert(at, new),
                }
            }
            _ if kind.starts_with('p') => {
                let rule = rule(&numbers[1..])?;
                let new = PointerRule { space: numbers[0], rule, index_bits: *numbers.get(4).unwrap_or(&rule.bits) };
                match self.pointers.iter_mut().find(|old| old.space == new.space) {
                    Some(old) => *old = new,
                    None => self.pointers.push(new),
                }
            }
            _ => return None,
        }
        Some(())
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    fn pointer(&self, space: u32) -> &PointerRule {
        self.pointers.iter().find(|rule| rule.space == space).unwrap_or(&self.pointers[0])
    }

    pub fn pointer_bits(&self, address_space: u32) -> u32 {
        self.pointer(address_space).rule.bits
    }

    /// The width in which offsets from a pointer are computed.
    pub fn index_bits(&self, address_space: u32) -> u32 {
        self.pointer(address_space).index_bits
    }

    /// Whether the bits of a pointer into this space are not simply an address.
    pub fn is_non_integral(&self, address_space: u32) -> bool {
        self.non_integral.contains(&address_space)
    }

    /// The widths of the integers that the machine has.
    pub fn native_widths(&self) -> &[u32] {
        &self.native_widths
    }

    /// The ABI and the preferred alignment of an integer: by the next wider rule, or else the widest.
    pub fn int_aligns(&self, bits: u64) -> (u64, u64) {
        let rule = self.ints.iter().find(|rule| u64::from(rule.bits) >= bits).or(self.ints.last());
        rule.map_or((1, 1), |rule| (rule.abi, rule.preferred))
    }

    pub fn float_aligns(&self, bits: u64) -> (u64, u64) {
        Self::exact_or_natural(&self.floats, bits)
    }

    pub fn vector_aligns(&self, bits: u64) -> (u64, u64) {
        Self::exact_or_natural(&self.vectors, bits)
    }

    /// The rule for exactly this width, or else alignment to the size.
    fn exact_or_natural(rules: &[Rule], bits: u64) -> (u64, u64) {
        let natural = bits.div_ceil(8).next_power_of_two();
        let exact = rules.iter().find(|rule| u64::from(rule.bits) == bits);
        exact.map_or((natural, natural), |rule| (rule.abi, rule.preferred))
    }
}

#[derive(Clone, Debug)]
pub(super) struct TypeLayout {
    bits: u64,
    abi: u64,
    preferred: u64,
    field_offsets: Box<[u64]>,
}

impl TypeLayout {
    fn alloc_size(&self) -> u64 {
        self.bits.div_ceil(8).next_multiple_of(self.abi)
    }
}

/// Sizes and alignments are in bytes unless named otherwise. A type without a size has size 0 and alignment 1.
impl Module {
    pub fn layout(&self) -> &DataLayout {
        &self.layout
    }

    pub fn is_sized(&self, ty: TypeId) -> bool {
        self.types.layouts[ty].is_some()
    }

    pub fn size_in_bits(&self, ty: TypeId) -> u64 {
        self.types.layouts[ty].as_ref().map_or(0, |layout| layout.bits)
    }

    /// How many bytes a store of this type writes.
    pub fn store_size(&self, ty: TypeId) -> u64 {
        self.size_in_bits(ty).div_ceil(8)
    }

    /// The distance between two elements of an array of this type.
    pub fn alloc_size(&self, ty: TypeId) -> u64 {
        self.types.layouts[ty].as_ref().map_or(0, TypeLayout::alloc_size)
    }

    pub fn abi_align(&self, ty: TypeId) -> u64 {
        self.types.layouts[ty].as_ref().map_or(1, |layout| layout.abi)
    }

    pub fn preferred_align(&self, ty: TypeId) -> u64 {
        self.types.layouts[ty].as_ref().map_or(1, |layout| layout.preferred)
    }

    /// Where each field of a struct starts. Empty for other types.
    pub fn field_offsets(&self, ty: TypeId) -> &[u64] {
        self.types.layouts[ty].as_ref().map_or(&[], |layout| &layout.field_offsets)
    }

    /// The alignment that a variable gets when it is emitted.
    pub fn preferred_global_align(&self, global: GlobalId) -> u64 {
        let global = self.global(global);
        let (ty, preferred) = (global.value_type, self.preferred_align(global.value_type));
        match global.align {
            Some(align) if global.section.is_some() || align >= preferred => align,
            Some(align) => align.max(self.abi_align(ty)),
            None if !global.is_declaration() && self.size_in_bits(ty) > 128 => preferred.max(16),
            None => preferred,
        }
    }

    /// The alignment that code can rely on, whichever definition the linker picks.
    pub fn known_global_align(&self, id: GlobalId) -> u64 {
        let global = self.global(id);
        let is_final = matches!(global.linkage, Linkage::External | Linkage::Appending) || global.linkage.is_local();
        match global.align {
            _ if global.as_variable().is_none() => 1,
            Some(align) => align,
            None if is_final && !global.is_declaration() => self.preferred_global_align(id),
            None => self.abi_align(global.value_type),
        }
    }

    /// Lays out members before their aggregates. Named structs can chain without limit, hence the explicit stack.
    pub(super) fn lay_out_all_types(&mut self) {
        self.types.layouts.clear();
        let mut seen = vec![false; self.types.table.len()];
        let mut stack: Vec<(TypeId, bool)> = self.types.table.keys().map(|ty| (ty, false)).collect();
        while let Some((ty, members_done)) = stack.pop() {
            if members_done {
                self.types.layouts[ty] = self.types.compute_layout(ty, &self.layout);
            } else if !std::mem::replace(&mut seen[ty.0 as usize], true) {
                stack.push((ty, true));
                match self.ty(ty) {
                    Type::Struct { fields, .. } => stack.extend(fields.iter().map(|&field| (field, false))),
                    Type::Array { element, .. } | Type::Vector { element, .. } => stack.push((*element, false)),
                    _ => {}
                }
            }
        }
    }
}

impl Types {
    /// The layout of `ty`, from those of its members.
    pub(super) fn compute_layout(&self, ty: TypeId, rules: &DataLayout) -> Option<TypeLayout> {
        let member = |ty: TypeId| self.layouts[ty].as_ref();
        let plain = |bits, (abi, preferred)| Some(TypeLayout { bits, abi, preferred, field_offsets: Box::default() });
        match &self.table[ty] {
            Type::Int(bits) => plain(u64::from(*bits), rules.int_aligns((*bits).into())),
            Type::Float(kind) => plain(kind.bits().into(), rules.float_aligns(kind.bits().into())),
            Type::Ptr(space) => {
                let rule = rules.pointer(*space).rule;
                plain(rule.bits.into(), (rule.abi, rule.preferred))
            }
            Type::Vector { len, element, .. } => {
                let bits = member(*element)?.bits.checked_mul(u64::from(*len))?;
                plain(bits, rules.vector_aligns(bits))
            }
            Type::Array { len, element } => {
                let element = member(*element)?;
                plain(element.alloc_size().wrapping_mul(*len).wrapping_mul(8), (element.abi, element.preferred))
            }
            Type::Struct { fields, packed } => {
                let (mut end, mut align, mut offsets) = (0u64, 1, Vec::with_capacity(fields.len()));
                for &field in fields {
                    let field = member(field)?;
                    let field_align = if *packed { 1 } else { field.abi };
                    align = align.max(field_align);
                    let start = end.checked_next_multiple_of(field_align)?;
                    offsets.push(start);
                    end = start.checked_add(field.alloc_size())?;
                }
                Some(TypeLayout {
                    bits: end.checked_next_multiple_of(align)?.wrapping_mul(8),
                    abi: if *packed { 1 } else { align.max(rules.aggregate.abi) },
                    preferred: align.max(rules.aggregate.preferred),
                    field_offsets: offsets.into(),
                })
            }
            // The one sized target type that an LDS variable can have: four 32-bit words.
            Type::Target { name, .. } if &**name == "amdgcn.named.barrier" => plain(128, rules.vector_aligns(128)),
            _ => None,
        }
    }
}
