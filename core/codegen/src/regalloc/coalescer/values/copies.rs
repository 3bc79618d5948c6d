//! Whether two values are equal because whole copies lead to both from one place.

use mir::Reg;

use super::ranges::{Id, Ranges};
use crate::liveness::{LiveRange, Slot};

/// A register and where its value is defined, or `None` for its being undefined.
type Source = (Reg, Option<Slot>);

pub(crate) fn have_one_source(ranges: &Ranges, copy: Id, other: Id) -> bool {
    let itself = |id: Id| (ranges.part(id).reg, ranges.def(id));
    // Code that no path reaches may copy in a circle.
    let first_source = |id: Id| {
        let chain = std::iter::successors(Some(itself(id)), |&(_, def)| copied_at(ranges, id, def?));
        chain.take(ranges.func.inst_capacity() + 1).last()
    };
    let source = first_source(copy);
    source == Some(itself(other)) || ranges.def(other).is_some() && source == first_source(other)
}

/// What a whole copy at `def` reads, in the lanes that `id` stands for. Several sub-ranges with a value are no one source.
fn copied_at(ranges: &Ranges, id: Id, def: Slot) -> Option<Source> {
    let func = ranges.func;
    let copy = def.inst().filter(|&inst| !def.is_base() && func[inst].is_full_copy())?;
    let source = Some(func[copy].op(1).reg()).filter(|source| source.is_virt())?;
    let (interval, read) = (&ranges.live[source], |range: &LiveRange| range.def(range.query(def).value_in?));
    let Some(lanes) = ranges.lanes.filter(|_| interval.has_subs()) else { return Some((source, read(interval))) };
    let subs =
        interval.subs.iter().filter(|it| func.facts.compose_lanes(ranges.part(id).sub, it.lanes).overlaps(lanes));
    let mut values = subs.filter_map(|sub| read(sub));
    let first = values.next();
    values.next().is_none().then_some((source, first))
}
