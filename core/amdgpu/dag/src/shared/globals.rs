//! How the address of a global is found: a number for LDS and GDS, and a relocation for the rest.

use amdgpu::address_space::{LOCAL, PRIVATE, REGION};
use amdgpu::info::pair_attr;
use amdgpu::prelude::{Convention, Error, Function, GcnFunction, Operand, Result, Subtarget};
use amdgpu_ir::is_barrier;
use ir::{GlobalId, Linkage, Module};
use rustc_hash::FxHashMap;

/// The target flags of one kind of relocation.
#[derive(Clone, Copy)]
pub struct Relocation {
    pub halves: [u16; 2],
    pub whole: u16,
}

pub const THROUGH_GOT: Relocation = Relocation { halves: [2, 3], whole: 4 };
pub const RELATIVE: Relocation = Relocation { halves: [5, 6], whole: 7 };
pub const ABSOLUTE: Relocation = Relocation { halves: [9, 10], whole: 11 };

/// No kernel calls a function that gets this warning, or the variable would have an address.
pub const LDS_OUTSIDE_KERNEL: &str = "local memory global used by non-kernel function";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    /// LDS or GDS that the linker places, as there is no runtime.
    Linked,
    /// LDS that starts where the static variables end, which is known only after all blocks.
    Dynamic,
    /// LDS or GDS at an address that is known now.
    Placed,
    Absolute,
    Relative,
    ThroughGot,
}

impl Reach {
    /// `None` for scratch, which has no globals.
    pub fn of(st: &Subtarget, ir: &Module, id: GlobalId) -> Option<Reach> {
        let (global, is_external) = (&ir[id], ir[id].linkage == Linkage::External);
        Some(match global.address_space {
            LOCAL | REGION if is_external && !st.is_hsa() && !st.is_pal() => Reach::Linked,
            LOCAL if is_external && ir.alloc_size(global.value_type) == 0 => Reach::Dynamic,
            LOCAL | REGION => Reach::Placed,
            PRIVATE => return None,
            _ if st.is_pal() || st.is_mesa() => Reach::Absolute,
            _ if global.dso_local => Reach::Relative,
            _ => Reach::ThroughGot,
        })
    }
}

/// The low half of its address, which the linker fills in.
pub fn absolute_low(global: GlobalId) -> Operand {
    Operand::new_symbol(mir::Symbol::Global(global), 0, ABSOLUTE.halves[0])
}

/// The address that an earlier pass has given an LDS variable.
pub fn stated_address(ir: &Module, id: GlobalId) -> Option<u32> {
    let (start, end) = ir.md_ranges(ir.global_attachment(id, "absolute_symbol")?).next()?;
    let is_single = (start as u32).wrapping_add(1) == end as u32;
    (ir[id].address_space == LOCAL && is_single).then_some(start as u32)
}

/// Whether the function has a say in where this LDS or GDS variable lies.
pub fn may_place(func: &Function, id: GlobalId) -> bool {
    func.info().convention.is_module_entry()
        || func.ir[id].name() == "llvm.amdgcn.module.lds"
        || is_barrier(&func.ir, id)
}

fn alignment(ir: &Module, id: GlobalId) -> u64 {
    ir[id].align.unwrap_or_else(|| ir.abi_align(ir[id].value_type))
}

/// The LDS and GDS variables to which a function has given addresses.
pub struct Placed {
    addresses: FxHashMap<GlobalId, u32>,
    /// The size of LDS without the padding before its dynamic part.
    static_size: u32,
}

impl Placed {
    pub fn new(func: &Function) -> Placed {
        let stated = pair_attr(func.global(), "amdgpu-lds-size", Some(u32::MAX)).ok().flatten();
        Placed { addresses: FxHashMap::default(), static_size: stated.map_or(0, |(least, _)| least) }
    }

    /// For [`Reach::Dynamic`].
    pub fn align_dynamic_part(&self, func: &mut Function, id: GlobalId) -> Result<()> {
        let align = alignment(&func.ir, id);
        if align <= func.info().dynamic_lds_align {
            return Ok(());
        }
        let start = u64::from(self.static_size).next_multiple_of(align) as u32;
        func.info_mut().lds_size = start;
        func.info_mut().dynamic_lds_align = align;
        let marker = func.ir.global_named(&format!("llvm.amdgcn.{}.dynlds", func.name));
        if marker.is_some_and(|marker| stated_address(&func.ir, marker) != Some(start)) {
            return Err(Error::fatal("Inconsistent metadata on dynamic LDS variable"));
        }
        Ok(())
    }

    /// For [`Reach::Placed`], if the function [may place](may_place) it.
    pub fn address(&mut self, func: &mut Function, id: GlobalId) -> Result<u32> {
        let (size, align) = (func.ir.alloc_size(func.ir[id].value_type) as u32, alignment(&func.ir, id));
        let is_barrier = is_barrier(&func.ir, id);
        let Some(address) = stated_address(&func.ir, id) else {
            if is_barrier {
                return Err(Error::crash("named barrier should have an assigned address"));
            }
            return Ok(self.place(func, id, size, align));
        };
        let info = func.info_mut();
        if is_barrier {
            info.named_barriers = info.named_barriers.max(((address & 0x1ff) / 16 + size / 16).wrapping_sub(1));
        } else if !u64::from(address).is_multiple_of(align) {
            return Err(Error::fatal("Absolute address LDS variable inconsistent with variable alignment"));
        } else if info.convention.is_module_entry() && address.wrapping_add(size) > self.static_size {
            return Err(Error::fatal("Absolute address LDS variable outside of static frame"));
        }
        Ok(address)
    }

    /// A variable gets its address at its first use.
    fn place(&mut self, func: &mut Function, id: GlobalId, size: u32, align: u64) -> u32 {
        let Placed { addresses, static_size } = self;
        *addresses.entry(id).or_insert_with(|| {
            let is_lds = func.ir[id].address_space == LOCAL;
            let info = func.info_mut();
            let end = if is_lds { &mut *static_size } else { &mut info.gds_size };
            let start = u64::from(*end).next_multiple_of(align) as u32;
            *end = start.wrapping_add(size);
            if is_lds {
                info.lds_size = u64::from(*static_size).next_multiple_of(info.dynamic_lds_align) as u32;
            }
            start
        })
    }
}
