//! How much LDS a function uses, and how much more it can have without losing a wave.

use amdgpu::info::pair_attr;
use ir::Linkage;

use super::{Array, Reason};
use crate::prelude::*;

pub(super) struct Room {
    used: u32,
    limit: Result<u32, Reason>,
    /// The least occupancy that the function must reach.
    pub least_waves: u32,
}

impl Room {
    pub fn new(ir: &Module, function: GlobalId, gcn: &Gcn) -> Result<Room> {
        let (st, known) = (&gcn.st, known_use(ir, function));
        let requested = pair_attr(&ir[function], "amdgpu-waves-per-eu", Some(st.max_waves()))?;
        let (least_waves, most_waves) = st.waves_per_eu(requested, gcn.work_group_sizes, known.unwrap_or(0));
        let groups = (most_waves * st.eus_per_cu() / st.waves_per_work_group(gcn.work_group_sizes.1)).max(1);
        let limit = known.map(|_| st.total_lds() / groups).ok_or("the function uses LDS of unknown size");
        Ok(Room { used: known.unwrap_or(0), limit, least_waves })
    }

    /// Claims a copy of the array for each work-item.
    pub fn take(&mut self, ir: &Module, array: &Array, gcn: &Gcn) -> Result<(), Reason> {
        let start = u64::from(self.used).next_multiple_of(ir[array.alloca].align().unwrap_or(1));
        let end = start.saturating_add(ir.alloc_size(array.ty).saturating_mul(gcn.work_group_sizes.1.into()));
        if end > self.limit?.into() {
            return Err("that would cost occupancy");
        }
        self.used = end as u32;
        Ok(())
    }
}

/// `None` if the size is chosen at launch.
fn known_use(ir: &Module, function: GlobalId) -> Option<u32> {
    if ir.args(function).any(|arg| *ir.ty(ir.value_type(arg)) == Type::Ptr(address_space::LOCAL)) {
        return None;
    }
    let mut sizes = Vec::new();
    for (id, _) in ir
        .variables()
        .filter(|&(id, _)| ir[id].address_space == address_space::LOCAL && is_used_in(ir, ir[id].value, function))
    {
        let (ty, size) = (ir[id].value_type, ir.alloc_size(ir[id].value_type));
        if size == 0 && ir[id].linkage == Linkage::External {
            return None;
        }
        sizes.push((ir[id].align.unwrap_or(ir.abi_align(ty)), size));
    }
    // Rising alignment is the order that wastes most.
    sizes.arrange_by_key(|&(align, _)| align);
    Some(
        sizes
            .into_iter()
            .fold(0u32, |used, (align, size)| u64::from(used).next_multiple_of(align).wrapping_add(size) as u32),
    )
}

fn is_used_in(ir: &Module, constant: ValueId, function: GlobalId) -> bool {
    let (mut seen, mut pending) = (FxHashSet::default(), vec![constant]);
    while let Some(value) = pending.pop() {
        if ir.users(value).any(|user| ir.owner(user) == Some(function)) {
            return true;
        }
        pending.extend(ir.users(value).filter(|&user| ir.is_constant(user) && seen.insert(user)));
    }
    false
}
