//! What operations cost, by the rate at which the vector unit issues them.

use amdgpu::address_space::*;
use amdgpu::info::Convention;
use amdgpu::subtarget::Generation;
use amdgpu_facts::{Feature, intrinsic as amdgcn};
use ir::FloatKind;
use ir_analysis::costs::{AddressMode, Cost, CostKind, Costs, FREE, Hooks, Shuffle};
use ir_analysis::legality::{Legality, ValueType};
use ir_analysis::values::Denormals;

use super::addresses;
use crate::prelude::*;

pub const CONTRACTION: Flag<&str> =
    Flag::choice("fp-contract", &["on", "fast", "off"], "With `fast`, any multiplication may fuse with an addition.");

const FULL_RATE: Cost = 1;
const HALF_RATE: Cost = 2;

fn quarter_rate(costs: &Costs) -> Cost {
    if costs.kind == CostKind::Size { 2 } else { 4 }
}

fn flushes(costs: &Costs, kind: FloatKind) -> bool {
    Denormals::of(costs.ir.func(costs.function), kind) == Denormals::FLUSHED
}

/// A type after legalisation.
struct Work {
    pieces: Cost,
    lanes: Cost,
    element: ValueType,
}

impl Work {
    fn new(costs: &Costs, ty: ValueType) -> Work {
        let (mut pieces, piece) = costs.pieces(ty);
        // Wide vectors are legal, but every operation on them is split.
        if ty.bits() > 256 {
            pieces += ty.bits().div_ceil(256);
        }
        Work { pieces, lanes: piece.lane_count().into(), element: piece.element() }
    }

    fn issues(&self, is_packed: bool) -> Cost {
        self.pieces * if is_packed { self.lanes.div_ceil(2) } else { self.lanes }
    }
}

impl Gcn {
    fn has_16_bit_insts(&self) -> bool {
        self.st.has(Feature::Has16BitInsts)
    }

    fn double_rate(&self, costs: &Costs) -> Cost {
        if self.st.has(Feature::FullRate64Ops) {
            FULL_RATE
        } else if self.st.has(Feature::HalfRate64Ops) {
            HALF_RATE
        } else {
            quarter_rate(costs)
        }
    }

    /// Whether a multiplication will become part of the one addition that uses it.
    fn fuses(&self, costs: &Costs, product: ValueId, element: ValueType) -> bool {
        let ir = costs.ir;
        let Some(sum) = ir.only_use(product).map(|at| &ir[at.user]) else { return false };
        let has_mad = match element {
            ValueType::F32 => self.st.has(Feature::MadMacF32Insts) && flushes(costs, FloatKind::Float),
            ValueType::F16 => self.has_16_bit_insts() && flushes(costs, FloatKind::Half),
            _ => false,
        };
        let may_contract =
            self.options.get(CONTRACTION) == "fast" || (sum.flags & ir[product].flags).contains(Flags::CONTRACT);
        matches!(sum.op, Op::FAdd | Op::FSub) && (has_mad || may_contract)
    }

    /// For one lane.
    fn division_cost(&self, costs: &Costs, element: ValueType, inst: Option<ValueId>) -> Option<Cost> {
        let (ir, reciprocal) = (costs.ir, quarter_rate(costs));
        let numerator = inst.and_then(|inst| ir.splat_float(ir[inst].operands[0]));
        let inverts = numerator.is_some_and(|it| it == Float::from_f64(it.kind, 1.0));
        let flushes = flushes(costs, FloatKind::Float);
        let mode_switches = if flushes { 2 } else { 0 };
        Some(match element {
            ValueType::F64 => {
                let scale_test = if self.st.generation() == Generation::Gfx6 { 3 } else { 0 };
                7 * self.double_rate(costs) + reciprocal + 3 * HALF_RATE + scale_test
            }
            ValueType::F16 if self.has_16_bit_insts() && inverts => reciprocal,
            ValueType::F16 if self.has_16_bit_insts() => 4 + 2 * reciprocal,
            ValueType::F16 => 14 + reciprocal + mode_switches,
            ValueType::F32 if inverts && flushes => reciprocal,
            ValueType::F32 if inst.is_some_and(|inst| ir[inst].flags.contains(Flags::AFN)) => reciprocal + 1,
            ValueType::F32 => 10 + reciprocal + mode_switches,
            _ => return None,
        })
    }

    fn quiets_nans(&self, costs: &Costs) -> bool {
        let asked = costs.ir.func(costs.function).attr("amdgpu-ieee");
        !self.st.has_ieee_mode() || asked.map_or(!self.convention.is_shader(), |text| text == "true")
    }
}

impl Hooks for Gcn {
    fn legality(&self) -> &'static Legality {
        crate::legality::legality_of(&self.st)
    }

    fn is_legal_address(&self, ir: &Module, mode: AddressMode, accessed: TypeId, space: u32) -> bool {
        addresses::is_legal(&self.st, mode, space, ir.is_sized(accessed) && ir.store_size(accessed) < 4)
    }

    fn address_argument(&self, intrinsic: Intrinsic) -> Option<usize> {
        addresses::address_argument(intrinsic)
    }

    fn misaligned_speed(&self, bits: u32, space: u32, align: u64) -> Option<u32> {
        addresses::misaligned_speed(&self.st, bits, space, align)
    }

    fn widest_access(&self, space: u32) -> u32 {
        match space {
            GLOBAL | CONSTANT | CONSTANT_32_BIT..=BUFFER_STRIDED_POINTER => 512,
            PRIVATE => 8 * self.st.max_private_element_size(false),
            _ => 128,
        }
    }

    fn is_free_truncation(&self, from_bits: u32, to_bits: u32) -> bool {
        match to_bits {
            16 if self.has_16_bit_insts() => from_bits >= 32,
            _ => to_bits < from_bits && to_bits.is_multiple_of(32),
        }
    }

    fn is_free_zero_extension(&self, from_bits: u32, to_bits: u32) -> bool {
        (from_bits, to_bits) == (32, 64) || from_bits == 16 && to_bits >= 32 && self.has_16_bit_insts()
    }

    fn is_free_node_truncation(&self, from: ValueType, to: ValueType) -> bool {
        to.bits() < from.bits() && to.bits().is_multiple_of(32)
    }

    fn is_free_node_zero_extension(&self, from: ValueType, to: ValueType) -> bool {
        matches!((from, to), (ValueType::I16, ValueType::I32) | (ValueType::I16 | ValueType::I32, ValueType::I64))
    }

    fn is_idle_space_cast(&self, from: u32, to: u32) -> bool {
        [from, to].iter().all(|&space| matches!(space, FLAT | GLOBAL | CONSTANT) || space > BUFFER_STRIDED_POINTER)
    }

    fn is_free_space_cast(&self, from: u32, to: u32) -> bool {
        match (from, to) {
            (FLAT, PRIVATE) => !self.st.has(Feature::GloballyAddressableScratch),
            (FLAT, _) => true,
            _ => self.is_idle_space_cast(from, to),
        }
    }

    fn arithmetic_cost(&self, costs: &Costs, op: Op, ty: ValueType, inst: Option<ValueId>) -> Option<Cost> {
        let work = Work::new(costs, ty);
        let element = work.element;
        let is_common_float = matches!(element, ValueType::F16 | ValueType::BF16 | ValueType::F32 | ValueType::F64);
        let rate = match (op, element) {
            (Op::FNeg, _) => return Some(if is_common_float { FREE } else { work.lanes }),
            (Op::FDiv | Op::FRem, _) => return Some(work.issues(false) * self.division_cost(costs, element, inst)?),
            _ if op.is_division() => return None,
            (Op::FMul, _) if inst.is_some_and(|inst| self.fuses(costs, inst, element)) => FREE,
            _ if op.is_float_arithmetic() && !is_common_float => return None,
            (_, ValueType::F64) | (Op::Shl | Op::LShr | Op::AShr, ValueType::I64) => self.double_rate(costs),
            (Op::Mul, ValueType::I64) => 4 * (quarter_rate(costs) + FULL_RATE),
            (Op::Mul, _) => quarter_rate(costs),
            (_, ValueType::I64) => 2 * FULL_RATE,
            _ => FULL_RATE,
        };
        let is_packed = match element {
            ValueType::I16 | ValueType::F16 => self.has_16_bit_insts(),
            ValueType::BF16 => self.st.has(Feature::Bf16PkInsts),
            ValueType::F32 => self.st.has(Feature::PackedFp32Ops),
            _ => false,
        };
        Some(rate * work.issues(is_packed))
    }

    fn intrinsic_cost(&self, costs: &Costs, id: Intrinsic, result: ValueType, is_real: bool) -> Option<Cost> {
        let work = Work::new(costs, result);
        let is_packed = match work.element {
            ValueType::I16 | ValueType::F16 => self.st.has(Feature::Vop3p),
            ValueType::BF16 => self.st.has(Feature::Vop3p) && self.st.has(Feature::Bf16PkInsts),
            ValueType::F32 => self.st.has(Feature::PackedFp32Ops),
            _ => false,
        };
        let float_rate = if work.element == ValueType::F64 { self.double_rate(costs) } else { FULL_RATE };
        let is_short_int = matches!(work.element, ValueType::I16 | ValueType::I32);
        let rate = match id {
            intrinsic::FABS | amdgcn::DISPATCH_ID | amdgcn::DISPATCH_PTR | amdgcn::IMPLICITARG_PTR => FREE,
            amdgcn::WORKITEM_ID_X | amdgcn::WORKITEM_ID_Y | amdgcn::WORKITEM_ID_Z | amdgcn::LDS_KERNEL_ID => FREE,
            amdgcn::WORKGROUP_ID_X | amdgcn::WORKGROUP_ID_Y | amdgcn::WORKGROUP_ID_Z | amdgcn::QUEUE_PTR => FREE,
            intrinsic::COPYSIGN => return Some(work.issues(is_packed) / work.pieces),
            intrinsic::CANONICALIZE => float_rate,
            intrinsic::MINIMUMNUM | intrinsic::MAXIMUMNUM if is_real && !self.quiets_nans(costs) => float_rate,
            intrinsic::MINIMUMNUM | intrinsic::MAXIMUMNUM => 3 * float_rate,
            intrinsic::FMA | intrinsic::FMULADD => match work.element {
                ValueType::F16 | ValueType::F64 => float_rate,
                _ if !self.st.has(Feature::FastFmaf) => quarter_rate(costs),
                ValueType::F32 => FULL_RATE,
                _ => HALF_RATE,
            },
            intrinsic::UADD_SAT | intrinsic::USUB_SAT | intrinsic::SADD_SAT | intrinsic::SSUB_SAT => match work.element
            {
                ValueType::I16 if matches!(work.lanes, 2 | 4) => return Some(work.pieces),
                _ if is_short_int => FULL_RATE,
                _ => quarter_rate(costs),
            },
            intrinsic::ABS if is_short_int => 2 * FULL_RATE,
            intrinsic::ABS | intrinsic::ROUND => quarter_rate(costs),
            _ => return None,
        };
        Some(rate * work.issues(is_packed))
    }

    fn lane_cost(&self, vector: ValueType, lane: Option<u32>) -> Option<Cost> {
        match (vector.scalar_bits(), lane) {
            (32.., None) => Some(2),
            (32.., Some(_)) => Some(FREE),
            (16, Some(0)) if self.has_16_bit_insts() => Some(FREE),
            _ => None,
        }
    }

    /// Small lanes move a register at a time, by `v_perm_b32`.
    fn shuffle_cost(&self, shape: Shuffle, source: ValueType, result_lanes: u32, mask: &[Option<u32>]) -> Option<Cost> {
        if self.st.generation() < Generation::Gfx8 || !matches!(source.scalar_bits(), 8 | 16) {
            return None;
        }
        let (per_register, width) = (32 / source.scalar_bits(), source.lane_count());
        let registers = |lanes: u32| lanes.div_ceil(per_register);
        let is_whole = |lanes: u32| lanes.is_multiple_of(per_register);
        let has_half_selects = self.st.has(Feature::Vop3p) && per_register == 2 && width == 2;
        let gathering = |picks: &[Option<u32>]| {
            let place_of = |lane: u32| (lane / width, lane % width / per_register, lane % width % per_register);
            let known = || picks.iter().zip(0..).filter_map(|(pick, place)| Some((place_of((*pick)?), place)));
            let sources: FxHashSet<_> = known().map(|((vector, register, _), _)| (vector, register)).collect();
            let is_in_place = known().all(|((_, _, from), to)| from == to);
            if sources.len() > 1 { sources.len() as u32 - 1 } else { u32::from(!is_in_place) }
        };
        let count = match shape {
            Shuffle::Broadcast | Shuffle::Reverse | Shuffle::Permute { has_one_source: true } if has_half_selects => 0,
            Shuffle::Broadcast => 1,
            Shuffle::Extract { first } if is_whole(first) => 0,
            Shuffle::Reverse | Shuffle::Extract { .. } => registers(result_lanes),
            Shuffle::Insert { first, count } => {
                let end = first + count;
                let shifted = if is_whole(first) { 0 } else { registers(end) - first / per_register };
                shifted + u32::from(end < result_lanes && first % per_register < end % per_register)
            }
            Shuffle::Splice { first } => match (is_whole(first), is_whole(result_lanes - first)) {
                (true, true) => 0,
                (true, false) => registers(result_lanes) - (result_lanes - first) / per_register,
                (false, true) => registers(result_lanes - first),
                (false, false) => registers(result_lanes),
            },
            Shuffle::Permute { .. } => mask.chunks(per_register as usize).map(gathering).sum(),
        };
        Some(count.into())
    }

    fn access_cost(&self, ty: ValueType, space: u32) -> Option<Cost> {
        let is_bytes = ty.is_vector() && ty.element() == ValueType::I8;
        is_bytes.then(|| (ty.bits() - 1).div_ceil(self.widest_access(space).into()))
    }

    fn flow_cost(&self, kind: CostKind, op: Op, successors: usize) -> Cost {
        let counts_size = matches!(kind, CostKind::Size | CostKind::SizeAndLatency);
        let (jump, fork, exit) = if counts_size { (1, 5, 1) } else { (4, 7, 10) };
        match (op, successors) {
            (Op::Switch, _) => successors as Cost * (fork + 1),
            (_, 0) => exit,
            (_, 1) => jump,
            _ => fork,
        }
    }
}
