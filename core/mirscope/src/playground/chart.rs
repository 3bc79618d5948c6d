//! The pressure along one function of After, as a chart needs it.

use api::{Cause, Curve, LiveValue, Occupancy, Pressure, PressureChart, make};

use super::pressure::{Peak, Value};
use super::snapshot::Snapshot;
use crate::lines::LineIndex;

/// `index` is that of the snapshot's text.
pub(super) fn of(
    snapshot: &Snapshot,
    index: &LineIndex,
    picked: Option<&str>,
    occupancy: Option<&Occupancy>,
) -> Option<PressureChart> {
    let name = picked.or(occupancy.map(|occupancy| occupancy.function.as_str()));
    let functions = &snapshot.printed.functions;
    let at = functions.iter().position(|spans| Some(spans.name.as_str()) == name).unwrap_or(0);
    let (spans, measured) = (functions.get(at)?, &snapshot.shapes.get(at)?.pressure);
    if measured.figures.is_empty() {
        return None;
    }
    let lines: Vec<u32> = spans.insts.iter().map(|(_, span)| index.line(span.start)).collect();
    let value = |value: &Value| {
        let definition = value.definition.and_then(|(at, opcode)| Some((*lines.get(at)?, opcode.to_owned())));
        make!(LiveValue { name: value.name.clone(), size: value.size, definition })
    };
    let curve = |peak: &Peak, cause: Cause, of_kind: fn(&Pressure) -> u32| {
        let mut limits = occupancy.iter().filter(|it| it.function == spans.name).flat_map(|it| &it.limits);
        make!(Curve {
            figures: measured.figures.iter().map(of_kind).collect(),
            budget: peak.budget,
            next_wave: limits.find(|limit| limit.cause == cause).and_then(|limit| limit.allowed),
            peak: peak.position as u32,
            live: peak.live.iter().map(value).collect(),
        })
    };
    let vgprs = curve(&measured.peaks[0], Cause::Vgprs, |pressure| pressure.vgprs);
    let sgprs = curve(&measured.peaks[1], Cause::Sgprs, |pressure| pressure.sgprs);
    Some(make!(PressureChart { function: spans.name.clone(), lines, vgprs, sgprs }))
}
