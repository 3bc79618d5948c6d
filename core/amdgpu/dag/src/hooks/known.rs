//! What is known of the results of the target's operations and intrinsics.

use amdgpu::address_space as space;
use amdgpu_facts::intrinsic as amdgcn;
use dag::known::{Hooks, Probe};

use crate::node::*;
use crate::prelude::*;

impl dag::fold::Hooks for Gcn {
    /// Only HSA's relocations have addends, and an address that is loaded from the GOT has none.
    fn folds_offset_into(&self, d: &Dag, global: ir::GlobalId) -> bool {
        let global = &d.ir[global];
        self.st.is_hsa()
            && global.dso_local
            && matches!(global.address_space, space::GLOBAL | space::CONSTANT | space::CONSTANT_32_BIT)
    }
}

impl Hooks for Gcn {
    fn known_bits(&self, probe: &Probe) -> KnownBits {
        self.bits(probe).unwrap_or_else(|| probe.unknown())
    }

    fn sign_bits(&self, probe: &Probe) -> u32 {
        match probe.op() {
            BFE_I32 => {
                let Some(width) = probe.arg(2).int() else { return 1 };
                let of_field = 33 - width.limited(32).max(1);
                if probe.d.is_zero(probe.arg(1).value) { of_field.max(probe.arg(0).sign_bits()) } else { of_field }
            }
            BUFFER_LOAD_BYTE => 25,
            BUFFER_LOAD_SHORT => 17,
            FP_TO_FP16 => 16,
            SMIN3 | SMAX3 | SMED3 | UMIN3 | UMAX3 | UMED3 => probe.least_sign_bits([2, 1, 0]),
            _ => 1,
        }
    }

    fn is_never_nan(&self, probe: &Probe, only_signaling: bool) -> bool {
        let d = probe.d;
        let passes_on =
            |slots: &[usize]| only_signaling || slots.iter().all(|&it| probe.whole_arg(it).is_never_nan(false));
        match probe.op() {
            CLAMP => d.func().info().mode.dx10_clamp || probe.whole_arg(0).is_never_nan(only_signaling),
            CVT_F32_UBYTE0 | CVT_F32_UBYTE1 | CVT_F32_UBYTE2 | CVT_F32_UBYTE3 => true,
            FRACT => passes_on(&[0]),
            FMUL_LEGACY | CVT_PKRTZ_F16_F32 => passes_on(&[0, 1]),
            FMED3 | FMIN3 | FMAX3 | FMINIMUM3 | FMAXIMUM3 | FMAD_FTZ => passes_on(&[0, 1, 2]),
            FMIN_LEGACY | FMAX_LEGACY | RCP | RSQ | RCP_LEGACY | RSQ_CLAMP => only_signaling,
            DIV_SCALE | DIV_FMAS | DIV_FIXUP | SIN_HW | COS_HW => only_signaling,
            _ => match d.intrinsic(probe.value) {
                Some(amdgcn::CUBEID | amdgcn::CVT_OFF_F32_I4) => true,
                Some(amdgcn::FREXP_MANT) => passes_on(&[1]),
                Some(amdgcn::CVT_PKRTZ) => passes_on(&[1, 2]),
                Some(amdgcn::FMA_LEGACY) => passes_on(&[1, 2, 3]),
                Some(amdgcn::RCP | amdgcn::RSQ | amdgcn::RCP_LEGACY | amdgcn::RSQ_LEGACY) => only_signaling,
                Some(amdgcn::RSQ_CLAMP | amdgcn::TANH | amdgcn::TRIG_PREOP | amdgcn::FDOT2) => only_signaling,
                _ => false,
            },
        }
    }

    fn is_total(&self, op: Op) -> bool {
        matches!(op, BFE_I32 | BFE_U32)
    }
}

impl Gcn {
    fn bits(&self, probe: &Probe) -> Option<KnownBits> {
        let d = probe.d;
        let below = |zeros: u32| probe.unknown().with_leading(zeros, false);
        Some(match probe.op() {
            Op::FrameIndex | Op::TargetFrameIndex => {
                below(self.st.max_wave_scratch_size().leading_zeros() + self.st.wave_size_log2())
            }
            CARRY | BORROW => probe.within(1),
            BFE_U32 => probe.within((d.u64(probe.arg(2).value)? % 32) as u32),
            FP_TO_FP16 => probe.within(16),
            BUFFER_LOAD_UBYTE => below(24),
            BUFFER_LOAD_USHORT => below(16),
            MUL_U24 | MUL_I24 => short_product(probe),
            PERM => permuted(probe)?,
            LDS => {
                let (global, _) = d.as_global_and_offset(probe.arg(0).value)?;
                below(16).with_trailing_zeros(d.ir.known_global_align(global).trailing_zeros())
            }
            SMIN3 | SMAX3 | SMED3 | UMIN3 | UMAX3 | UMED3 => probe.common_bits([2, 1, 0].map(|it| probe.whole_arg(it))),
            _ => {
                let id_along = |dimension| below(amdgpu_ir::Gcn::of(&d.cx).max_work_item_id(dimension).leading_zeros());
                let counted = |bits| probe.within(bits).add_with_carry(&probe.arg(2).bits(), false);
                match d.intrinsic(probe.value)? {
                    amdgcn::WORKITEM_ID_X => id_along(0),
                    amdgcn::WORKITEM_ID_Y => id_along(1),
                    amdgcn::WORKITEM_ID_Z => id_along(2),
                    amdgcn::MBCNT_LO => counted(self.st.wave_size_log2()),
                    amdgcn::MBCNT_HI => counted(5),
                    _ => return None,
                }
            }
        })
    }
}

/// A product of the low 24 bits of each operand.
fn short_product(probe: &Probe) -> KnownBits {
    let [a, b] = [0, 1].map(|slot| probe.whole_arg(slot).bits());
    let zeros = a.trailing_zeros() + b.trailing_zeros();
    let known = probe.unknown().with_trailing_zeros(zeros);
    let [a, b] = [a, b].map(|it| it.resize(24));
    if zeros >= 32 {
        return known;
    }
    if probe.op() == MUL_U24 {
        let bits = a.max_active_bits() + b.max_active_bits();
        return if bits < 32 { known.both(&probe.within(bits)) } else { known };
    }
    let signs = 33u32.saturating_sub([&a, &b].map(|it| 25 - it.sign_bits().max(1)).iter().sum());
    if a.is_non_negative() && b.is_non_negative() || a.is_negative() && b.is_negative() {
        known.with_leading(signs, false)
    } else if a.is_negative() && b.is_positive() || a.is_positive() && b.is_negative() {
        known.with_leading(signs, true)
    } else {
        known
    }
}

/// Each byte of the selector picks a byte of the two sources, or a constant.
fn permuted(probe: &Probe) -> Option<KnownBits> {
    let selectors = (probe.d.u64(probe.arg(2).value)? as u32).to_le_bytes();
    let sources = probe.arg(1).bits().resize(64).inserted(&probe.arg(0).bits(), 32);
    let byte = |selector: u8| match selector {
        // llc does not follow the top byte of the first source.
        0..7 => sources.extract(u32::from(selector) * 8, 8),
        7..12 => KnownBits::unknown(8),
        12 => Int::zero(8).into(),
        _ => Int::all_ones(8).into(),
    };
    Some((0..).zip(selectors).fold(probe.unknown(), |known, (place, it)| known.inserted(&byte(it), place * 8)))
}
