//! The address of an image instruction. Parts of 16 bits share dwords, which lie in one run of registers or each in its own.
//!
//! ```text
//! f16 x, f16 y, f16 z   =>   (x, y), (z, _)
//! ```

use super::Call;
use crate::prelude::*;
use crate::shared::images::{Groups, Operation};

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
    pub fn of(call: &Call, operation: &Operation, parts: &[Value]) -> Option<Address> {
        let Call { d, at, st, .. } = *call;
        let Groups { extras, gradients: [horizontal, vertical], coordinates } = operation.groups(parts)?;
        let [has_short_gradients, has_short_coordinates] = [horizontal, coordinates]
            .map(|group| group.first().is_some_and(|&it| matches!(d.ty(it), Ty::F16 | Ty::I16)));
        need!(operation.takes_widths(st, has_short_gradients, has_short_coordinates));

        let alone = |part| match d.ty(part) {
            Ty::F16 if has_short_coordinates => at.build(Ty::F16.with_lanes(2), [part, at.poison(Ty::F16)]),
            _ => part,
        };
        let mut dwords: Values = extras.iter().copied().map(alone).collect();
        for (group, is_short) in
            [(horizontal, has_short_gradients), (vertical, has_short_gradients), (coordinates, has_short_coordinates)]
        {
            if is_short {
                dwords.extend(group.chunks(2).map(|pair| packed(at, pair)))
            } else {
                dwords.extend_from_slice(group)
            }
        }

        let count = dwords.len();
        let (is_scattered, first_of_run) = operation.scattering(&d.func(), count);
        if let Some(first) = first_of_run {
            let run = joined(at, &dwords[first..]);
            dwords.truncate(first);
            dwords.push(run);
        }
        let count = if is_scattered { count as u32 } else { d.ty(dwords[0]).width() / 32 };
        Some(Address { operands: dwords, dwords: count, is_scattered, has_short_coordinates, has_short_gradients })
    }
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
