//! Addresses of flat and global instructions: in VGPRs, or as a base in SGPRs with an offset in a VGPR.

use amdgpu_dag::select::offsets::{FarOffset, Segment, far_offset};

use super::{addends, base_and_offset, has_flag, narrow_offset, parts, scratch, unscaled, vector_constant};
use crate::select::prelude::*;

pub(super) fn vector(s: &Site, address: Reg, segment: Segment) -> Parts {
    let may_fold = || match segment {
        // The register alone says which memory a flat instruction goes to.
        Segment::Flat => has_flag(s, address, InstFlags::IN_BOUNDS),
        Segment::Global => true,
        Segment::Scratch => scratch::keeps_base_valid(s, address),
    };
    let folded = base_and_offset(s, address).filter(|it| segment.holds(&s.st(), it.1) && may_fold());
    let (base, offset) = folded.unwrap_or((address, 0));
    parts(offset, false).named("vaddr", base)
}

/// `has_offset` says whether the instruction has a field for a constant.
pub(super) fn scalar_base(s: &mut Site, mut address: Reg, has_offset: bool) -> Option<Parts> {
    let (is_signed, mut offset) = (s.st().has(Feature::Gfx1250Insts), 0);
    let found = |base: Reg, lanes: Reg, offset, is_scaled| {
        Some(parts(offset, is_scaled).named("saddr", base).named("vaddr", lanes))
    };
    match base_and_offset(s, address) {
        Some((base, bytes)) if has_offset && Segment::Global.holds(&s.st(), bytes) => (address, offset) = (base, bytes),
        Some((base, bytes)) if s.is_on(SGPR, s.beyond_copies(base)) => match far_offset(&s.st(), bytes, has_offset) {
            FarOffset::Split(held, rest) => return found(base, vector_constant(s, rest), held, false),
            FarOffset::VectorSum => return None,
            FarOffset::ScalarSum => {}
        },
        _ => {}
    }
    if let Some([base, lanes]) = addends(s, address).filter(|it| s.is_on(SGPR, s.beyond_copies(it[0]))) {
        let index = unscaled(s, lanes, is_signed);
        if let Some(lanes) = narrow_offset(s, index.unwrap_or(lanes), is_signed) {
            return found(s.beyond_copies(base), lanes, offset, index.is_some());
        }
    }
    let base = s.beyond_copies(address);
    need!(s.is_on(SGPR, base) && s.made_by(base, G_IMPLICIT_DEF).or(s.made_by(base, G_CONSTANT)).is_none());
    found(base, vector_constant(s, 0), offset, false)
}
