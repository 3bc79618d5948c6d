//! Intrinsics that move values between lanes, or that ask for lanes to be on.

use amdgpu::subtarget::Generation;

use super::prelude::*;

pub(super) fn any_lane(s: &mut Site) -> Option<()> {
    let [result, source] = s.regs();
    s.fitted(V_READFIRSTLANE_B32, result, ops![source]);
    Some(())
}

/// These are copies, around which a later pass turns lanes on.
pub(super) fn with_more_lanes(s: &mut Site) -> Option<()> {
    let opcode = match s.intrinsic(s.root)? {
        intrinsic::WQM => WQM,
        intrinsic::SOFTWQM => SOFT_WQM,
        intrinsic::STRICT_WQM => STRICT_WQM,
        _ => STRICT_WWM,
    };
    let ([result, _, source], [def, _, used]) = (s.regs(), s.operands());
    s.turn_into(opcode, [def, used]);
    need!(s.type_of(result) != Some(Llt::S1));
    let class = s.own_class(result).filter(|&class| s.own_class(source) == Some(class))?;
    s.narrow_all(&[result, source], class)
}

pub(super) fn note_whole_wave(s: &mut Site) -> Option<()> {
    s.info_mut().has_init_whole_wave = true;
    None
}

/// Where an instruction can read only one SGPR, one of the two becomes a constant, or the lane goes in M0.
pub(super) fn write_lane_through_m0(s: &mut Site) -> Option<()> {
    need!(s.st().constant_bus_limit(V_WRITELANE_B32) == 1);
    let [result, _, value, lane, others] = s.regs();
    let [value, lane] = match (s.number(value), s.number(lane)) {
        (_, Some(lane)) => ops![value, lane & i64::from(s.wave().size - 1)],
        (Some(value), _) if s.st().is_inline_32(value) => ops![value, lane],
        _ => {
            // A lane from a VGPR stays as it is.
            _ = s.narrow(lane, class::SReg_32_XM0);
            s.copy(reg::M0, lane);
            ops![value, reg::M0]
        }
    };
    s.fitted(V_WRITELANE_B32, result, ops![value, lane, others]);
    Some(())
}

/// Each lane takes the value of the lane that it names.
pub(super) fn shuffle(s: &mut Site) -> Option<()> {
    let ([result, _, value, lane], generation) = (s.regs(), s.st().generation());
    need!(s.type_of(result) == Some(Llt::S32) && generation >= Generation::Gfx8);
    let class = s.widest_class(result)?;
    if s.st().is_wave32() || !matches!(generation, Generation::Gfx10 | Generation::Gfx11) {
        let address = s.value(class, V_LSHLREV_B32_e64, ops![2, lane]);
        s.put(DS_BPERMUTE_B32, result, ops![address, value, 0]);
        return Some(());
    }
    // Here a permutation stays within each half of the wave.
    let [any, any_mask] = [class::SReg_32, class::SReg_64_XEXEC].map(|class| s.value(class, IMPLICIT_DEF, []));
    let value = s.value(class, V_SET_INACTIVE_B32, ops![0, value, 0, any, any_mask]);
    let address = s.value(class, V_LSHLREV_B32_e64, ops![2, lane]);
    let address = s.value(class, V_SET_INACTIVE_B32, ops![0, address, 0, any, any_mask]);
    let near = s.value(class, DS_BPERMUTE_B32, ops![address, value, 0]);
    let swapped = s.value(class, V_PERMLANE64_B32, ops![value]);
    let far = s.value(class, DS_BPERMUTE_B32, ops![address, swapped, 0]);
    let far = s.value(class, STRICT_WWM, ops![far]);
    let own = s.value(class, V_MBCNT_LO_U32_B32_e64, ops![-1, 0]);
    let difference = s.value(class, V_XOR_B32_e64, ops![own, address]);
    let crosses = s.value(class, V_AND_B32_e64, ops![difference, 32]);
    let stays = s.value(class::SReg_64_XEXEC, V_CMP_EQ_U32_e64, ops![crosses, 0]);
    s.put(V_CNDMASK_B32_e64, result, ops![0, far, 0, near, stays]);
    Some(())
}

/// With 16 banks of LDS an instruction can read only one of the two values that it needs. One write of M0 serves both.
pub(super) fn interpolate_in_two(s: &mut Site) -> Option<()> {
    const FIRST_VERTEX: i32 = 2;
    need!(s.st().has(Feature::Ldsbankcount16));
    let ([result], [weight, channel, attribute, is_high, place]) = (s.regs(), s.arguments()?);
    s.narrow(place.reg(), class::SReg_32)?;
    s.narrow_all(&[result, weight.reg()], class::VGPR_32)?;
    s.copy(reg::M0, place.reg());
    let base = s.value(class::VGPR_32, V_INTERP_MOV_F32, ops![FIRST_VERTEX, attribute, channel]);
    s.put(V_INTERP_P1LV_F16, result, ops![0, weight.reg(), attribute, channel, 0, base, is_high, 0, 0]);
    Some(())
}
