//! The target's rules for floating-point numbers.

mod arithmetic;
mod canonical;
mod conversions;
mod extremes;
mod signs;

use amdgpu_facts::intrinsic as amdgcn;
pub(crate) use arithmetic::{fuses_freely, has_mad, is_fma_fast};

use crate::modifiers::opposite_extreme;
use crate::prelude::*;

pub(super) fn rules(op: Op) -> &'static [Rule] {
    match op {
        Op::Fadd | Op::Fsub => rules![arithmetic::fuse_doubling],
        Op::Fmul => rules![arithmetic::scale_by_choice],
        Op::Fma => rules![arithmetic::dot_of_pairs],
        Op::Fdiv => rules![arithmetic::reciprocal_root],
        node::FMAD_FTZ => rules![arithmetic::fold_flushing],
        node::RCP => rules![arithmetic::special_reciprocal, arithmetic::fold_reciprocal],
        node::RCP_IFLAG => rules![of_undef, arithmetic::fold_reciprocal],
        Op::Fldexp | node::FRACT | node::RSQ | node::RCP_LEGACY | node::RSQ_CLAMP => rules![of_undef],
        Op::IntrinsicWoChain => rules![intrinsic_of_undef, signs::exponent_without_sign],
        Op::Fneg => rules![signs::negate_operands],
        Op::Fabs => rules![signs::magnitude_of_half],
        Op::Fcopysign => rules![signs::copy_into_high_dwords, signs::copy_from_high_dwords],
        Op::Fcanonicalize => rules![canonical::of_constant, canonical::of_pair],
        node::FP_CLASS => rules![conversions::trivial_class],
        node::FMED3 => rules![extremes::median_as_clamp],
        node::CLAMP => rules![extremes::clamp_constant],
        Op::SintToFp | Op::UintToFp => rules![conversions::convert_byte],
        Op::FpRound => rules![extremes::median_of_halves],
        node::CVT_PKRTZ_F16_F32 => rules![conversions::pack_undefs],
        _ if conversions::BYTES.contains(&op) => rules![conversions::other_byte, conversions::demand_byte],
        _ if opposite_extreme(op).is_some() => {
            rules![extremes::of_three, extremes::between_constants, extremes::without_nans]
        }
        _ => &[],
    }
}

fn has(d: &Dag, feature: Feature) -> bool {
    d.hooks::<Gcn>().st.has(feature)
}

fn of_undef(c: &Combiner, node: Node) -> Option<Value> {
    Some(c.d.arg(node, 0)).filter(|&x| c.d.is_undef(x))
}

fn intrinsic_of_undef(c: &Combiner, node: Node) -> Option<Value> {
    #[rustfmt::skip]
    const ONTO: [Intrinsic; 7] = [
        amdgcn::FRACT, amdgcn::RSQ, amdgcn::RCP_LEGACY, amdgcn::RSQ_LEGACY,
        amdgcn::RSQ_CLAMP, amdgcn::TANH, amdgcn::PRNG_B32,
    ];
    ONTO.contains(&c.d.intrinsic(node)?).then(|| c.d.arg(node, 1)).filter(|&x| c.d.is_undef(x))
}
