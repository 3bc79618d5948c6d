//! The layout of a kernel's block on the heap, and the globals that describe it.

use ir::Linkage;

use crate::lds::usage::{KernelUse, Variables, by_name, is_dynamic, keep_allocated, set_address, size_of};
use crate::prelude::*;

/// The fields of a variable's record.
#[derive(Clone, Copy)]
pub enum Field {
    Offset,
    Size,
    /// With its red zone and padding.
    Span,
}

pub struct HeapBlock {
    /// The only LDS that is left. It holds the address of the block.
    pub anchor: GlobalId,
    /// A struct with a record for each member.
    records: GlobalId,
    /// The anchor, the variables of a fixed size, and the dynamic ones.
    pub members: Variables,
    /// The offset and size of each.
    pub red_zones: Vec<(u32, u32)>,
}

impl HeapBlock {
    pub fn new(ir: &mut Module, used: &KernelUse) -> HeapBlock {
        let kernel_name = ir[used.kernel].name().to_owned();
        let name = format!("llvm.amdgcn.sw.lds.{kernel_name}");
        let mut variables = [&used.direct, &used.indirect].map(|set| by_name(ir, set.iter().copied())).concat();
        variables.arrange_by_key(|&variable| is_dynamic(ir, variable));
        let align = variables.iter().map(|&variable| ir.known_global_align(variable)).max().unwrap_or(1);
        let has_dynamic = variables.iter().any(|&variable| is_dynamic(ir, variable));
        let lds_size = ir.alloc_size(TypeId::PTR).next_multiple_of(align);

        let blank = ir.poison(TypeId::PTR);
        let anchor = add_lds(ir, &name, TypeId::PTR, Some(blank), align, 0);
        ir.set_linkage(anchor, Linkage::Internal);
        if has_dynamic {
            let ty = ir.array_type(TypeId::I8, 0);
            let tail = add_lds(ir, &format!("llvm.amdgcn.{kernel_name}.dynlds"), ty, None, align, lds_size);
            keep_allocated(ir, used.kernel, tail);
        }
        let stated = if has_dynamic { format!("{lds_size},{lds_size}") } else { lds_size.to_string() };
        ir.func_mut(used.kernel).set_attr("amdgpu-lds-size", &stated);

        let members: Variables = [anchor].into_iter().chain(variables).collect();
        let record = ir.add_named_struct(&format!("{name}.md.item"), &[TypeId::I32; 3], false);
        let (mut rows, mut red_zones, mut offset) = (Vec::new(), Vec::new(), 0u32);
        for &member in &members {
            let size = size_of(ir, member) as u32;
            let red_zone = red_zone_after(size);
            let span = (u64::from(size) + u64::from(red_zone)).next_multiple_of(align) as u32;
            let fields = [offset, size, span].map(|number| ir.i32(number));
            rows.push(ir.aggregate(record, &fields));
            if size != 0 {
                red_zones.push((offset.wrapping_add(size), red_zone));
            }
            offset = offset.wrapping_add(span);
        }
        let ty = ir.add_named_struct(&format!("{name}.md.type"), &vec![record; rows.len()], false);
        let contents = ir.aggregate(ty, &rows);
        let records = ir.add_variable(&format!("{name}.md"), ty, address_space::GLOBAL, Some(contents));
        ir.set_linkage(records, Linkage::Internal);
        exempt(ir, records);
        HeapBlock { anchor, records, members, red_zones }
    }

    pub fn has_dynamic(&self, ir: &Module) -> bool {
        self.members.last().is_some_and(|&last| is_dynamic(ir, last))
    }

    /// The address of a field of the record of the member with this number.
    pub fn cell(&self, ir: &mut Module, member: usize, field: Field) -> ValueId {
        let path = [0, member as u64, field as u64].map(|index| ir.i32(index));
        ir.constant_gep(ir[self.records].value_type, ir[self.records].value, &path, Flags::IN_BOUNDS)
    }

    pub fn offset_cell(&self, ir: &mut Module, variable: GlobalId) -> Option<ValueId> {
        Some(self.cell(ir, self.members.get_index_of(&variable)?, Field::Offset))
    }
}

/// About a quarter of the size, such that the two end at a multiple of the smallest zone.
fn red_zone_after(size: u32) -> u32 {
    const SMALLEST: u32 = 32;
    const LARGEST: u32 = 1 << 18;
    if size <= SMALLEST / 2 {
        return SMALLEST - size;
    }
    (size / SMALLEST / 4 * SMALLEST).clamp(SMALLEST, LARGEST) + size.wrapping_neg() % SMALLEST
}

fn add_lds(ir: &mut Module, name: &str, ty: TypeId, contents: Option<ValueId>, align: u64, address: u64) -> GlobalId {
    let variable = ir.add_variable(name, ty, address_space::LOCAL, contents);
    ir.global_mut(variable).align = Some(align);
    set_address(ir, variable, address);
    exempt(ir, variable);
    variable
}

/// Tells the sanitizer to leave a variable alone.
pub fn exempt(ir: &mut Module, variable: GlobalId) {
    ir.global_mut(variable).other_properties.push("no_sanitize_address".into());
}
