//! The values that differ between lanes by their nature, and those that never do.

use amdgpu::info::Convention;
use amdgpu::subtarget::Feature;
use amdgpu_facts::{intrinsic as amdgcn, is_always_uniform, is_source_of_divergence};
use ir_analysis::uniformity::{Hooks, Nature};
use ir_analysis::values::Query;

use crate::prelude::*;

fn divergent_if(condition: bool) -> Nature {
    if condition { Nature::Divergent } else { Nature::Inherited }
}

impl Hooks for Gcn {
    fn has_lanes(&self) -> bool {
        (0..3).any(|dimension| self.max_work_item_id(dimension) > 0)
    }

    fn nature(&self, ir: &Module, value: ValueId) -> Nature {
        if let Some(param) = ir.as_param(value) {
            let is_by_value = self.convention.is_graphics() && param.attrs.has("byval");
            return divergent_if(!(self.convention.is_kernel() || param.attrs.has("inreg") || is_by_value));
        }
        let inst = &ir[value];
        match inst.op {
            Op::Load => divergent_if(matches!(
                ir.address_space(inst.operands[0]),
                Some(address_space::PRIVATE | address_space::FLAT)
            )),
            Op::AtomicRmw | Op::CmpXchg | Op::Invoke => Nature::Divergent,
            Op::AddrSpaceCast => divergent_if(self.adds_lane_to_address(ir, value)),
            Op::Call => match ir.intrinsic(value) {
                Some(intrinsic) => self.nature_of_intrinsic(ir, value, intrinsic),
                None if writes_only_sgprs(ir, value, None) => Nature::Uniform,
                None => Nature::Divergent,
            },
            Op::ExtractValue if is_scalar_result(ir, inst.operands[0], inst.indices()) => Nature::Uniform,
            Op::LShr | Op::AShr | Op::And if self.drops_lane_number(ir, value) => Nature::Uniform,
            _ => Nature::Inherited,
        }
    }
}

impl Gcn {
    fn nature_of_intrinsic(&self, ir: &Module, call: ValueId, called: Intrinsic) -> Nature {
        let varies_along = |dimension: usize| {
            !self.has_whole_rows(self.st.wave_size()) && self.required_size.is_none_or(|size| size[dimension] != 1)
        };
        divergent_if(match called {
            _ if is_always_uniform(called) => return Nature::Uniform,
            intrinsic::READ_REGISTER => reads_vector_register(ir, call),
            amdgcn::ADDRSPACECAST_NONNULL => self.adds_lane_to_address(ir, call),
            amdgcn::WORKITEM_ID_Y => varies_along(1),
            amdgcn::WORKITEM_ID_Z => varies_along(2),
            _ => is_source_of_divergence(called),
        })
    }

    /// Whether the work-group is one row, or its rows are a power of two long and have at least `least` work-items.
    fn has_whole_rows(&self, least: u32) -> bool {
        self.required_size.is_some_and(|[x, y, z]| (y <= 1 && z <= 1) || (x.is_power_of_two() && x >= least))
    }

    /// Whether a cast makes a flat address that tells the lanes' private memories apart.
    fn adds_lane_to_address(&self, ir: &Module, cast: ValueId) -> bool {
        let spaces = [ir[cast].operands[0], cast].map(|pointer| ir.address_space(pointer));
        spaces == [Some(address_space::PRIVATE), Some(address_space::FLAT)]
            && self.st.has(Feature::GloballyAddressableScratch)
    }

    /// Whether a shift or a mask clears all bits of the work-item's x that differ within a wave.
    fn drops_lane_number(&self, ir: &Module, inst: ValueId) -> bool {
        let is_id = |value: ValueId| ir.intrinsic(value) == Some(amdgcn::WORKITEM_ID_X);
        let dropped = match (ir[inst].op, &ir[inst].operands[..]) {
            _ if !self.has_whole_rows(0) => None,
            (Op::And, &[id, mask] | &[mask, id]) if is_id(id) => {
                Some(Query::new(ir).known_bits(mask).trailing_zeros().into())
            }
            (_, &[id, amount]) if is_id(id) => ir.as_uint(amount),
            _ => None,
        };
        dropped.is_some_and(|bits| bits >= self.st.wave_size_log2().into())
    }
}

fn reads_vector_register(ir: &Module, call: ValueId) -> bool {
    let name = ir.as_metadata(ir[call].operands[0]).and_then(|node| ir.md_string(ir.md_operand(node, 0)?));
    ir[call].ty == TypeId::I1 || name.is_some_and(|name| name.starts_with(['v', 'a']) && !name.starts_with("vcc"))
}

/// Whether this member of what `call` returns is in a scalar register.
fn is_scalar_result(ir: &Module, call: ValueId, path: &[u32]) -> bool {
    match (ir.intrinsic(call), path) {
        (Some(amdgcn::IF | amdgcn::ELSE), [1]) => true,
        (None, &[output]) => writes_only_sgprs(ir, call, Some(output as usize)),
        _ => false,
    }
}

/// Whether `call` is inline assembly that puts all of its outputs, or the one given, in SGPRs.
fn writes_only_sgprs(ir: &Module, call: ValueId, only: Option<usize>) -> bool {
    let Some(asm) = ir.instruction(call).and_then(|inst| ir.as_inline_asm(inst.called()?)) else { return false };
    let outputs = asm.constraints.split(',').filter_map(|constraint| constraint.strip_prefix('='));
    let ty = ir[call].ty;
    outputs.enumerate().filter(|&(index, _)| only.is_none_or(|only| only == index)).all(|(index, code)| {
        let ty = if ir.is_aggregate(ty) { ir.member_type(ty, index as u64).unwrap_or(ty) } else { ty };
        names_sgprs(code.trim_start_matches('&'), ir.size_in_bits(ty))
    })
}

fn names_sgprs(code: &str, bits: u64) -> bool {
    match code.strip_prefix('{').and_then(|rest| rest.strip_suffix('}')).map(str::to_ascii_lowercase) {
        Some(name) => name.starts_with("vcc") || !name.starts_with(['v', 'a']),
        None => code.starts_with(['s', 'r']) && (bits == 16 || (bits > 0 && bits.is_multiple_of(32))),
    }
}
