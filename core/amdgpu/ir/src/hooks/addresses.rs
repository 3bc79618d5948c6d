//! Which addresses and alignments the memory instructions take.

use amdgpu::Subtarget;
use amdgpu::address_space::*;
use amdgpu::subtarget::Generation;
use amdgpu_facts::{Feature, intrinsic as amdgcn};
use ir::Intrinsic;
use ir_analysis::costs::{AddressMode, UNKNOWN_SPACE};
use ir_passes::loops::prefetch;

/// The family of instructions that an access is expected to use.
#[derive(Clone, Copy)]
enum Route {
    Flat,
    Global,
    Scratch,
    Buffer,
    Scalar,
    Lds,
}

fn route(st: &Subtarget, space: u32, offset: i64, is_under_a_dword: bool) -> Route {
    let to_global = if st.has(Feature::FlatGlobalInsts) {
        Route::Global
    } else if st.has_buffer_addr64() && !st.has(Feature::FlatForGlobal) {
        Route::Buffer
    } else {
        Route::Flat
    };
    match space {
        CONSTANT | CONSTANT_32_BIT..=BUFFER_STRIDED_POINTER if offset % 4 != 0 => Route::Buffer,
        CONSTANT | CONSTANT_32_BIT..=BUFFER_STRIDED_POINTER
            if !is_under_a_dword || st.generation() >= Generation::Gfx12 =>
        {
            Route::Scalar
        }
        PRIVATE if st.has_flat_scratch() => Route::Scratch,
        PRIVATE => Route::Buffer,
        LOCAL => Route::Lds,
        REGION if st.has(Feature::Gds) => Route::Lds,
        FLAT | UNKNOWN_SPACE => Route::Flat,
        _ => to_global,
    }
}

pub fn is_legal(st: &Subtarget, mode: AddressMode, space: u32, is_under_a_dword: bool) -> bool {
    let AddressMode { has_global, has_base, scale, offset } = mode;
    let is_plain_sum = scale == 0 || scale == 1 && has_base;
    let fits = match route(st, space, offset, is_under_a_dword) {
        Route::Flat | Route::Global | Route::Scratch if scale != 0 || offset == 0 => scale == 0,
        Route::Flat => st.fits_flat_offset(offset, false),
        Route::Global => st.fits_flat_offset(offset, true),
        Route::Scratch => st.fits_scratch_offset(offset) && (offset > 0 || !st.has(Feature::NegativeScratchOffsetBug)),
        // llc looks only at the low half of the offset here.
        Route::Buffer => offset as u32 <= st.max_buffer_offset() && (matches!(scale, 0 | 1) || scale == 2 && !has_base),
        Route::Lds => is_plain_sum && (0..1 << 16).contains(&offset),
        Route::Scalar => {
            let reach = match st.generation() {
                Generation::Gfx6 => 0..4 << 8,
                Generation::Gfx7 => 0..4 << 32,
                Generation::Gfx8 => 0..1 << 20,
                Generation::Gfx9 | Generation::Gfx10 | Generation::Gfx11 => -(1 << 20)..1 << 20,
                Generation::Gfx12 => -(1 << 23)..1 << 23,
            };
            is_plain_sum && reach.contains(&offset) && (offset >= 0 || space >= BUFFER_FAT_POINTER)
        }
    };
    fits && !has_global
}

pub(super) fn address_argument(intrinsic: Intrinsic) -> Option<usize> {
    use amdgcn::*;
    #[rustfmt::skip]
    const FIRST: &[Intrinsic] = &[
        CLUSTER_LOAD_B32, CLUSTER_LOAD_B64, CLUSTER_LOAD_B128, DS_APPEND, DS_ATOMIC_ASYNC_BARRIER_ARRIVE_B64,
        DS_ATOMIC_BARRIER_ARRIVE_RTN_B64, DS_CONSUME, DS_LOAD_TR4_B64, DS_LOAD_TR6_B96, DS_LOAD_TR8_B64,
        DS_LOAD_TR16_B128, DS_ORDERED_ADD, DS_ORDERED_SWAP, DS_READ_TR4_B64, DS_READ_TR6_B96, DS_READ_TR8_B64,
        DS_READ_TR16_B64, FLAT_ATOMIC_FMAX_NUM, FLAT_ATOMIC_FMIN_NUM, FLAT_LOAD_MONITOR_B32, FLAT_LOAD_MONITOR_B64,
        FLAT_LOAD_MONITOR_B128, GLOBAL_ATOMIC_FMAX_NUM, GLOBAL_ATOMIC_FMIN_NUM, GLOBAL_ATOMIC_ORDERED_ADD_B64,
        GLOBAL_LOAD_MONITOR_B32, GLOBAL_LOAD_MONITOR_B64, GLOBAL_LOAD_MONITOR_B128, GLOBAL_LOAD_TR_B64,
        GLOBAL_LOAD_TR_B128, GLOBAL_LOAD_TR4_B64, GLOBAL_LOAD_TR6_B96, GLOBAL_STORE_ASYNC_FROM_LDS_B8,
        GLOBAL_STORE_ASYNC_FROM_LDS_B32, GLOBAL_STORE_ASYNC_FROM_LDS_B64, GLOBAL_STORE_ASYNC_FROM_LDS_B128,
    ];
    #[rustfmt::skip]
    const SECOND: &[Intrinsic] = &[
        CLUSTER_LOAD_ASYNC_TO_LDS_B8, CLUSTER_LOAD_ASYNC_TO_LDS_B32, CLUSTER_LOAD_ASYNC_TO_LDS_B64,
        CLUSTER_LOAD_ASYNC_TO_LDS_B128, GLOBAL_LOAD_ASYNC_TO_LDS_B8, GLOBAL_LOAD_ASYNC_TO_LDS_B32,
        GLOBAL_LOAD_ASYNC_TO_LDS_B64, GLOBAL_LOAD_ASYNC_TO_LDS_B128, GLOBAL_LOAD_LDS, LOAD_TO_LDS,
    ];
    [FIRST, SECOND].iter().position(|list| list.contains(&intrinsic))
}

pub(super) fn allows_unaligned(st: &Subtarget, ability: Feature) -> bool {
    st.has(ability) && st.has(Feature::UnalignedAccessMode)
}

fn natural_align(bits: u32) -> u64 {
    bits.div_ceil(8).next_power_of_two().into()
}

/// How fast an access with less than its natural alignment is: 0 is slow, and `None` is not allowed.
pub fn misaligned_speed(st: &Subtarget, bits: u32, space: u32, align: u64) -> Option<u32> {
    let (is_allowed, speed) = match space {
        LOCAL | REGION => return lds_speed(st, bits, align),
        PRIVATE | FLAT if allows_unaligned(st, Feature::UnalignedScratchAccess) => {
            (true, if align >= 4 { bits } else { 1 })
        }
        PRIVATE | FLAT => (align >= 4, 1),
        BUFFER_FAT_POINTER..=BUFFER_STRIDED_POINTER => {
            let is_checked_whole = st.has(Feature::RelaxedBufferOobMode) || align >= natural_align(bits);
            (is_checked_whole && bits >= 32 && align >= 4, 1)
        }
        _ => (align >= 4 || allows_unaligned(st, Feature::UnalignedBufferAccess), bits),
    };
    is_allowed.then_some(speed)
}

fn lds_speed(st: &Subtarget, bits: u32, align: u64) -> Option<u32> {
    let takes_any = allows_unaligned(st, Feature::UnalignedDsAccess);
    let has_bug = st.has(Feature::LdsMisalignedBug) && !st.has(Feature::Cumode);
    if !takes_any && align < 4 || has_bug && bits > 32 && align < natural_align(bits) {
        return None;
    }
    // 64 and 128 bits can go as a pair of halves.
    let enough = match bits {
        ..=32 => natural_align(bits),
        64 if st.generation() >= Generation::Gfx7 || align >= 8 => 4,
        96 if st.has_three_dword_accesses() => 16,
        128 if st.has_three_dword_accesses() && st.has(Feature::EnableDs128) => 8,
        _ => return None,
    };
    match bits {
        _ if align >= enough => Some(bits),
        _ if !takes_any => None,
        ..=32 => Some(0),
        _ if align < 4 => Some(32),
        _ => Some(1),
    }
}

pub(super) fn prefetching(st: &Subtarget) -> prefetch::Hooks {
    let distance = if st.generation() >= Generation::Gfx12 { 128 } else { 0 };
    prefetch::Hooks {
        distance,
        line_bytes: 128,
        reaches: |space| matches!(space, FLAT | GLOBAL | CONSTANT) || space > BUFFER_STRIDED_POINTER,
    }
}
