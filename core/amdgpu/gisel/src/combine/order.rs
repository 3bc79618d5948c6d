//! Which rules each combiner tries on an opcode. The order is llc's, and the first that acts ends the list.

use gisel::combine::constants::*;
use gisel::combine::selects::operation_on_choice;
use gisel::combine::{
    Rule, addresses, carries, casts, comparisons, division, fields, floats, flow, fusion, loads, logic, merges,
    selects, shifts, sums, vectors,
};
use gisel::combines;

use super::prelude::*;
use super::{bounds, integers, reals, signs};

/// The rules for both sides of the legalizer, and then those for this side.
pub(super) fn before_legalizer(opcode: Opcode) -> [&'static [Rule]; 2] {
    let own: &[Rule] = match opcode {
        G_TRUNC => combines![bounds::clamp_to_16_bits],
        G_SHUFFLE_VECTOR => combines![vectors::shuffle_lane_by_lane],
        _ => &[],
    };
    [around_legalizer(opcode), own]
}

/// A few of this side's rules stand among the shared ones, and test the stage themselves.
pub(super) fn after_legalizer(opcode: Opcode) -> [&'static [Rule]; 2] {
    let own: &[Rule] = match opcode {
        G_SHL | G_LSHR | G_ASHR => combines![shifts::one_half_shifted],
        G_INTRINSIC | G_FSQRT => combines![reals::reciprocal_of_root],
        G_FPTRUNC => combines![bounds::median_of_halves],
        G_AMDGPU_CVT_F32_UBYTE0 | G_AMDGPU_CVT_F32_UBYTE1 | G_AMDGPU_CVT_F32_UBYTE2 | G_AMDGPU_CVT_F32_UBYTE3 => {
            combines![reals::shifted_byte_to_float]
        }
        _ => &[],
    };
    [around_legalizer(opcode), own]
}

#[rustfmt::skip]
fn around_legalizer(opcode: Opcode) -> &'static [Rule] {
    match opcode {
        COPY => combines![flow::needless_copy],
        G_FREEZE => combines![flow::done_twice, flow::needless_freeze, flow::freeze_of_one_input],
        G_PHI => combines![flow::extended_phi],
        G_BR => combines![flow::branch_to_next_block],
        G_VSCALE => combines![scale_of_vectors],

        G_ADD => combines![
            addresses::sum_with_pointer, undefined_input, sums::sum_with_negation, two_integers, operation_on_choice,
            integer_to_the_right, sums::negation_plus_value, sums::constant_added_to_difference,
            sums::difference_plus_subtrahend, sums::differences_in_a_row, sums::differences_in_reverse,
            sums::value_plus_negation, sums::subtrahend_plus_difference, sums::first_term_added_back,
            sums::second_term_added_back, zero_on_the_right, sums::constant_term_last,
        ],
        G_SUB => combines![
            undefined_input, two_integers, operation_on_choice, sums::term_taken_away, sums::negated_extreme,
            sums::constant_taken_from_sum, sums::negated_low_bit, sums::sum_taken_from_constant, zero_on_the_right,
            sums::minus_constant,
        ],
        G_MUL => combines![
            undefined_input, two_integers, integer_to_the_right, integers::product_of_halves, sums::times_minus_one,
            sums::times_zero, sums::times_one, sums::times_power_of_two,
        ],
        G_UMULH => combines![sums::high_half_by_power_of_two, integer_to_the_right],
        G_SDIV | G_UDIV => combines![
            undefined_input, zero_on_the_left, division::quotient_with_remainder, two_integers, operation_on_choice,
            division::quotient_by_power_of_two, division::by_constant,
        ],
        G_SREM => combines![
            zero_on_the_left, division::quotient_with_remainder, two_integers, operation_on_choice, division::by_constant,
        ],
        G_UREM => combines![
            undefined_input, zero_on_the_left, division::remainder_by_power_of_two, division::quotient_with_remainder,
            two_integers, operation_on_choice, division::by_constant,
        ],
        G_SMIN | G_SMAX | G_UMIN | G_UMAX => combines![two_integers, operation_on_choice, integer_to_the_right],
        G_ABS | G_STORE => combines![undefined_input],
        G_SMULH | G_UADDSAT | G_SADDSAT | G_SMULFIX | G_UMULFIX | G_SMULFIXSAT | G_UMULFIXSAT => {
            combines![integer_to_the_right]
        }
        G_UADDO | G_SADDO => {
            combines![integer_to_the_right, carries::unused_carry, carries::constant_term, carries::carry_known]
        }
        G_USUBO | G_SSUBO => combines![carries::carry_known],
        G_UADDE | G_SADDE | G_USUBE | G_SSUBE => combines![carries::no_carry_in],
        G_UMULO | G_SMULO => combines![carries::times_two, carries::times_zero, integer_to_the_right],

        G_AND => combines![
            loads::masked_load, undefined_input, logic::shared_outer_operation, logic::masked_arithmetic,
            logic::idle_operand, logic::two_masks, two_integers, logic::bits_set_and_cleared, operation_on_choice,
            integer_to_the_right, comparisons::two_ranges, comparisons::two_orders, comparisons::two_tests_for_zero,
            fields::masked_shift, integers::mask_of_a_half, logic::same_operands,
        ],
        G_OR => combines![
            undefined_input, logic::shared_outer_operation, logic::idle_operand, loads::joined_loads,
            fields::two_halves_of_a_funnel, two_integers, operation_on_choice, integer_to_the_right,
            comparisons::two_ranges, comparisons::two_orders, fields::funnel_with_its_half,
            comparisons::two_tests_for_zero, integers::or_into_low_half, integers::mask_of_a_half, logic::same_operands,
            zero_on_the_right,
        ],
        G_XOR => combines![
            undefined_input, logic::shared_outer_operation, comparisons::negated_comparisons,
            logic::mask_flipped_by_itself, two_integers, operation_on_choice, integer_to_the_right, zero_on_the_right,
        ],

        G_SHL => combines![
            undefined_input, zero_on_the_left, shifts::two_shifts, shifts::shifts_around_logic,
            shifts::shifted_constant_term, two_integers, operation_on_choice, zero_on_the_right,
            shifts::everything_shifted_out, shifts::shift_before_extension,
        ],
        G_LSHR => combines![
            undefined_input, zero_on_the_left, shifts::two_shifts, shifts::shifts_around_logic,
            fields::shifted_up_and_down, fields::shifted_mask, two_integers, operation_on_choice,
            shifts::shifts_around_truncation, zero_on_the_right, shifts::everything_shifted_out,
        ],
        G_ASHR => combines![
            undefined_input, zero_on_the_left, fields::sign_shifted_down, shifts::two_shifts, shifts::shifts_around_logic,
            fields::shifted_up_and_down, fields::shifted_mask, two_integers, operation_on_choice, zero_on_the_right,
            shifts::everything_shifted_out,
        ],
        G_USHLSAT | G_SSHLSAT => combines![shifts::two_shifts, shifts::shifts_around_logic],
        G_FSHL | G_FSHR => combines![
            fields::funnel_of_one_value, fields::funnel_past_the_width, fields::funnel_left_by_zero,
            fields::funnel_right_by_zero,
        ],
        G_ROTL | G_ROTR => combines![zero_on_the_right],
        G_BITREVERSE => combines![shifts::shift_between_reversals],

        G_PTR_ADD => combines![
            addresses::two_offsets, addresses::constant_step_last, addresses::constant_out_of_offset,
            addresses::chain_of_offsets, addresses::constant_address, addresses::offset_from_null, two_integers,
            operation_on_choice, zero_on_the_right,
        ],
        G_LOAD | G_SEXTLOAD | G_ZEXTLOAD => combines![loads::extended_load],

        G_PTRTOINT => combines![addresses::integer_there_and_back, only_undefined_inputs],
        G_INTTOPTR => combines![addresses::pointer_there_and_back, only_undefined_inputs],
        G_BITCAST => combines![casts::there_and_back, only_undefined_inputs],
        G_ANYEXT => combines![
            casts::any_extension_of_truncation, extended_integer, casts::cast_of_select, casts::two_extensions,
            only_undefined_inputs,
        ],
        G_ZEXT => combines![
            casts::zeros_dropped_and_restored, extended_integer, casts::cast_of_select, casts::two_extensions,
            casts::zero_extension_of_truncation,
        ],
        G_SEXT => combines![extended_integer, casts::two_extensions, casts::sign_extension_of_truncation],
        G_TRUNC => combines![
            merges::half_of_pair, shifts::truncated_shift, casts::cast_of_select, casts::truncation_of_arithmetic,
            casts::truncation_of_extension, casts::truncation_of_lanes, only_undefined_inputs, truncated_integer,
        ],
        G_TRUNC_USAT_U => combines![casts::saturated_conversion],
        G_SEXT_INREG => combines![
            loads::sign_extended_load, casts::sign_already_extended, fields::extended_shift,
            integers::sign_extended_buffer_load, casts::two_sign_extensions, casts::sign_known_clear,
        ],

        G_ICMP => combines![
            comparisons::settled_by_known_bits, comparisons::test_of_a_truth, comparisons::equal_to_own_sum,
            comparisons::integer_on_the_left,
        ],
        G_FCMP => combines![comparisons::float_on_the_left],
        G_SELECT => combines![
            selects::equal_arms, selects::constant_condition, selects::choice_of_constants, selects::choice_of_conditions,
            selects::float_extreme, bounds::legacy_extreme, selects::integer_extreme, selects::undefined_condition,
        ],

        G_UNMERGE_VALUES => combines![
            merges::parts_of_extended_lanes, merges::parts_of_merge, merges::parts_of_constant,
            merges::parts_of_undefined, merges::only_the_lowest_part, merges::parts_of_zero_extension,
        ],
        G_MERGE_VALUES => combines![merges::merge_of_all_parts, merges::merge_with_empty_half],
        G_BUILD_VECTOR => combines![
            vectors::every_lane_read, only_undefined_inputs, merges::pair_of_own_halves,
            merges::vector_of_truncated_lanes, merges::vector_padded_to_double,
        ],
        G_BUILD_VECTOR_TRUNC => combines![merges::pair_of_own_halves],
        G_CONCAT_VECTORS => combines![merges::concatenation_of_lanes],
        G_INSERT_VECTOR_ELT => combines![
            vectors::index_past_the_end, vectors::run_of_writes, vectors::lane_written_back,
            vectors::undefined_lane_written, vectors::undefined_index,
        ],
        G_EXTRACT_VECTOR_ELT => combines![
            vectors::index_past_the_end, vectors::lane_of_built_vector, loads::lane_of_load, vectors::lane_just_written,
            vectors::lane_beside_the_written, vectors::lane_of_shuffle, vectors::lane_of_copied_vector,
            vectors::lane_of_undefined, vectors::undefined_index,
        ],
        G_SHUFFLE_VECTOR => combines![
            only_undefined_inputs, vectors::shuffle_of_nothing, vectors::shuffle_of_whole_parts,
            vectors::shuffle_of_one_source, vectors::shuffle_from_undefined,
        ],

        G_FADD => combines![
            two_floats, floats::negated_term, fusion::product_in_sum, fusion::product_under_fused,
            fusion::extended_product_under_fused, operation_on_choice, float_to_the_right, floats::plus_zero,
        ],
        G_FSUB => combines![
            two_floats, floats::negated_term, fusion::product_in_difference, operation_on_choice, floats::taken_from_zero,
        ],
        G_FMUL => combines![
            two_floats, floats::negated_factors, operation_on_choice, float_to_the_right, reals::times_chosen_power,
            floats::times_unit,
        ],
        G_FDIV => combines![
            two_floats, floats::negated_factors, operation_on_choice, reals::half_divided_by_root, floats::shared_divisor,
        ],
        G_FMA | G_FMAD => combines![three_floats, floats::negated_factors],
        G_FREM => combines![operation_on_choice],
        G_FPOWI => combines![floats::constant_power],
        G_FMINNUM | G_FMAXNUM | G_FMINIMUM | G_FMAXIMUM => {
            combines![floats::extreme_of_nan, operation_on_choice, float_to_the_right]
        }
        G_FMINNUM_IEEE | G_FMAXNUM_IEEE => combines![float_to_the_right],
        G_FNEG => combines![signs::negation_into_inputs, one_float, floats::two_negations],
        G_FABS => combines![flow::done_twice, one_float, floats::magnitude_of_negation],
        G_FCANONICALIZE => combines![reals::already_canonical, flow::done_twice],
        G_FSQRT | G_FLOG2 | G_FPEXT => combines![one_float],
        G_FPTRUNC => combines![one_float, casts::there_and_back],
        G_FPTOSI | G_FPTOUI => combines![only_undefined_inputs],
        G_SITOFP | G_UITOFP => combines![undefined_input, reals::byte_to_float, zero_to_float],
        _ => &[],
    }
}

#[rustfmt::skip]
pub(super) fn after_banks(opcode: Opcode) -> [&'static [Rule]; 2] {
    let rules: &[Rule] = match opcode {
        G_ADD => combines![sums::difference_plus_subtrahend, sums::subtrahend_plus_difference, zero_on_the_right],
        G_SUB | G_XOR | G_ROTL | G_ROTR => combines![zero_on_the_right],
        G_MUL => combines![sums::times_zero, sums::times_one],
        G_SDIV | G_UDIV | G_SREM | G_UREM => combines![zero_on_the_left],
        G_SMIN | G_SMAX | G_UMIN | G_UMAX => combines![bounds::integer_median],
        G_AND => combines![logic::idle_operand, logic::same_operands],
        G_OR => combines![logic::same_operands, zero_on_the_right],
        G_SHL | G_LSHR | G_ASHR => combines![zero_on_the_left, integers::extended_amount, zero_on_the_right],
        G_PTR_ADD => combines![addresses::chain_of_offsets, zero_on_the_right],
        G_SELECT => combines![selects::equal_arms],

        G_PTRTOINT => combines![addresses::integer_there_and_back],
        G_INTTOPTR => combines![addresses::pointer_there_and_back],
        G_BITCAST => combines![casts::there_and_back, integers::load_into_a_half],
        G_ANYEXT => combines![casts::any_extension_of_truncation, extended_integer, casts::two_extensions],
        G_ZEXT => combines![casts::zeros_dropped_and_restored, extended_integer, casts::two_extensions],
        G_SEXT => combines![extended_integer, casts::two_extensions, casts::sign_extension_of_truncation],
        G_TRUNC => combines![merges::half_of_pair, casts::truncation_of_extension],
        G_SEXT_INREG => combines![casts::two_sign_extensions],
        G_UNMERGE_VALUES => combines![merges::parts_of_merge, merges::parts_of_constant, merges::parts_of_undefined],
        G_BUILD_VECTOR | G_BUILD_VECTOR_TRUNC => combines![merges::pair_of_own_halves],

        G_FADD => combines![floats::plus_zero],
        G_FMUL => combines![floats::times_unit],
        G_FNEG => combines![floats::two_negations],
        G_FPTRUNC => combines![casts::there_and_back],
        G_FMINNUM | G_FMAXNUM | G_FMINNUM_IEEE | G_FMAXNUM_IEEE => combines![bounds::clamp, bounds::float_median],
        G_AMDGPU_FMED3 => combines![bounds::median_of_zero_and_one],
        _ => &[],
    };
    [rules, &[]]
}
