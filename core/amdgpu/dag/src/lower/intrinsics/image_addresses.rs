//! The address of an image instruction. Parts of 16 bits share dwords, which lie in one run of registers or each in its own.
//!
//! ```text
//! f16 x, f16 y, f16 z   =>   (x, y), (z, _)
//! ```

use amdgpu::info::number_attr;
use amdgpu::subtarget::Generation;
use amdgpu_facts::image::{Dim, Image, ImageFlags};
use support::flags::Flag;

use super::Call;
use crate::prelude::*;

pub const SCATTER_FROM: Flag<u32> =
    Flag::count("amdgpu-nsa-threshold", 2, "The fewest dwords of an image's address that get registers of their own.");

/// Runs of registers come in every length up to this, and then in one more.
const LONGEST_EXACT_RUN: usize = 12;
const LONGEST_RUN: usize = 16;

pub(super) struct Address {
    pub operands: Values,
    pub dwords: u32,
    pub is_scattered: bool,
    pub has_short_coordinates: bool,
    pub has_short_gradients: bool,
}

impl Address {
    /// It is `None` if the CPU cannot take parts of such widths.
    pub fn of(call: &Call, form: Image, dim: Dim, parts: &[Value]) -> Option<Address> {
        let Call { d, at, st, .. } = *call;
        let (extras, rest) = parts.split_at(form.extra_args() as usize);
        let slopes = if form.flags().contains(ImageFlags::GRADIENTS) { dim.gradients as usize } else { 0 };
        let (gradients, coordinates) = rest.split_at(slopes);
        let [has_short_gradients, has_short_coordinates] = [gradients, coordinates]
            .map(|group| group.first().is_some_and(|&it| matches!(d.ty(it), Ty::F16 | Ty::I16)));
        need!(slopes == 0 || st.has(Feature::G16) || has_short_gradients == has_short_coordinates);
        need!(!has_short_coordinates || st.has(Feature::A16));

        let alone = |part| match d.ty(part) {
            Ty::F16 if has_short_coordinates => at.build(Ty::F16.with_lanes(2), [part, at.poison(Ty::F16)]),
            _ => part,
        };
        let mut dwords: Values = extras.iter().copied().map(alone).collect();
        let (horizontal, vertical) = gradients.split_at(slopes / 2);
        for (group, is_short) in
            [(horizontal, has_short_gradients), (vertical, has_short_gradients), (coordinates, has_short_coordinates)]
        {
            if is_short {
                dwords.extend(group.chunks(2).map(|pair| packed(at, pair)))
            } else {
                dwords.extend_from_slice(group)
            }
        }

        let (count, most) = (dwords.len(), st.max_nsa_size(form.flags().contains(ImageFlags::SAMPLER)) as usize);
        let is_scattered = st.has(Feature::NsaEncoding)
            && count >= fewest_scattered(call) as usize
            && (count <= most || st.has(Feature::PartialNsaEncoding));
        if !is_scattered || count > most {
            let first = if is_scattered { most.checked_sub(1)? } else { 0 };
            let run = joined(at, &dwords[first..]);
            dwords.truncate(first);
            dwords.push(run);
        }
        let count = if is_scattered { count as u32 } else { d.ty(dwords[0]).width() / 32 };
        Some(Address { operands: dwords, dwords: count, is_scattered, has_short_coordinates, has_short_gradients })
    }
}

fn fewest_scattered(call: &Call) -> u32 {
    let d = call.d;
    if call.st.generation() >= Generation::Gfx12 {
        return 0;
    }
    let attribute = number_attr(&d.ir[d.function], "amdgpu-nsa-threshold").ok().flatten().filter(|&it| it as i32 > 0);
    d.cx.options.flags.given(SCATTER_FROM).or(attribute).unwrap_or(d.get(SCATTER_FROM)).max(2)
}

fn packed(at: At, pair: &[Value]) -> Value {
    let dword = match *pair {
        [low] => at.extend(Extension::Any, Ty::I32, at.bitcast(Ty::I16, low)),
        _ => at.build(at.d.ty(pair[0]).with_lanes(2), pair),
    };
    at.bitcast(Ty::F32, dword)
}

fn joined(at: At, dwords: &[Value]) -> Value {
    let mut lanes: Vec<Value> = dwords.iter().map(|&it| at.bitcast(Ty::F32, it)).collect();
    if lanes.len() > LONGEST_EXACT_RUN {
        lanes.resize(LONGEST_RUN, at.poison(Ty::F32));
    }
    if let [only] = lanes[..] { only } else { at.build(Ty::F32.with_lanes(lanes.len() as u32), lanes) }
}
