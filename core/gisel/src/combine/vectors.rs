//! Reading, writing and shuffling the lanes of vectors.

use super::prelude::*;

laws! {
    lane_just_written: (G_EXTRACT_VECTOR_ELT (G_INSERT_VECTOR_ELT v x i) i) => x;
    lane_written_back: (G_INSERT_VECTOR_ELT v (G_EXTRACT_VECTOR_ELT v i) i) => v;
    lane_of_undefined: (G_EXTRACT_VECTOR_ELT (G_IMPLICIT_DEF) i) => (G_IMPLICIT_DEF);
}

fn lane_count(c: Root) -> u32 {
    c.ty(c.reg(1)).lanes()
}

/// The root's index, if it is a constant within the vector.
fn lane_index(c: Root) -> Option<usize> {
    Some(c.constant(c.last_reg())?.limited(u32::MAX)).filter(|&index| index < lane_count(c)).map(|it| it as usize)
}

pub fn index_past_the_end(c: Root) -> Option<Done> {
    need!(c.constant(c.last_reg()).is_some() && lane_index(c).is_none());
    need!(c.plain_int(c.last_reg()).is_some() || c.allows(G_IMPLICIT_DEF, &[c.own_type()]));
    c.becomes_undef()
}

pub fn undefined_index(c: Root) -> Option<Done> {
    need!(c.is_undef(c.last_reg()));
    c.becomes_exactly(G_IMPLICIT_DEF, &[])
}

pub fn undefined_lane_written(c: Root) -> Option<Done> {
    need!(c.is_undef(c.reg(2)) && c.is_never_poison(c.reg(1)));
    c.is_just(c.reg(1))
}

/// The last of a run of writes to constant places builds the vector at once.
pub fn run_of_writes(c: Root) -> Option<Done> {
    let is_write = |it: &Root| it.opcode() == G_INSERT_VECTOR_ELT;
    need!(!(c.is_mentioned_once(c.result()) && c.users(c.result()).first().is_some_and(is_write)));
    let (mut lanes, mut start) = (vec![None; lane_count(c) as usize], c);
    for _ in 0..c.read(|func| func.num_virt_regs()) {
        if !is_write(&start) {
            break;
        }
        let [before, lane, index] = start.args();
        lanes.get_mut(usize::try_from(c.number(index)?).ok()?)?.get_or_insert(lane);
        start = c.maker(before)?;
    }
    let rest = match start.opcode() {
        G_BUILD_VECTOR => start.inputs(),
        _ if !lanes.contains(&None) => Vec::new(),
        G_IMPLICIT_DEF => vec![c.undef(c.own_type().element()); lanes.len()],
        _ => return None,
    };
    let lanes: Vec<Reg> = lanes.iter().enumerate().map(|(place, lane)| lane.unwrap_or_else(|| rest[place])).collect();
    c.becomes(G_BUILD_VECTOR, &lanes)
}

/// A lane of a vector that is built from lanes, and perhaps truncated.
pub fn lane_of_built_vector(c: Root) -> Option<Done> {
    let vector = c.maker(c.arg_of(c.reg(1), G_TRUNC).unwrap_or(c.reg(1)))?;
    need!(matches!(vector.opcode(), G_BUILD_VECTOR | G_BUILD_VECTOR_TRUNC));
    let lane = vector.reg(1 + lane_index(c)?);
    if c.ty(lane) == c.own_type() { c.is(lane) } else { c.becomes(G_TRUNC, &[lane]) }
}

/// The same beyond copies, if nothing else uses the vector.
pub fn lane_of_copied_vector(c: Root) -> Option<Done> {
    let vector = c.maker_behind(c.reg(1)).filter(|vector| c.is_used_once(vector.result()))?;
    let opcode = match vector.opcode() {
        G_BUILD_VECTOR if c.int_behind(c.reg(2)).is_some() => COPY,
        G_BUILD_VECTOR_TRUNC if lane_count(c) <= 8 && c.allows(G_TRUNC, &[c.own_type(), c.ty(vector.reg(1))]) => {
            G_TRUNC
        }
        _ => return None,
    };
    let (lane, read) = (vector.reg(1 + lane_index(c)?), if opcode == COPY { vec![c.reg(2)] } else { Vec::new() });
    c.unless_misread(&read, || c.becomes(opcode, &[lane]))
}

pub fn lane_beside_the_written(c: Root) -> Option<Done> {
    let [before, _, written] = c.args_behind(c.reg(1), G_INSERT_VECTOR_ELT)?;
    need!(c.constant(written)?.to_u128() != c.constant(c.reg(2))?.to_u128());
    c.becomes(G_EXTRACT_VECTOR_ELT, &[before, c.reg(2)])
}

pub fn lane_of_shuffle(c: Root) -> Option<Done> {
    let shuffle = c.op_behind(c.reg(1), G_SHUFFLE_VECTOR)?;
    c.int_behind(c.reg(2))?;
    c.unless_misread(&[c.reg(2)], || lane_at_source(c, shuffle))
}

fn lane_at_source(c: Root, shuffle: Root) -> Option<Done> {
    let (ty, index_type) = (c.own_type(), c.ty(c.reg(2)));
    let Ok(from) = u32::try_from(*shuffle.mask().get(lane_index(c)?)?) else {
        need!(c.allows(G_IMPLICIT_DEF, &[ty]));
        return c.becomes_undef();
    };
    let source = shuffle.reg(if from < lane_count(shuffle) { 1 } else { 2 });
    need!(c.allows(G_EXTRACT_VECTOR_ELT, &[ty, c.ty(source), index_type]) && c.allows_constant(index_type));
    c.becomes(G_EXTRACT_VECTOR_ELT, &[source, c.int(index_type, from % lane_count(shuffle))])
}

/// A vector is not built if all that happens to it is that each lane is read.
pub fn every_lane_read(c: Root) -> Option<Done> {
    let (lanes, readers) = (c.inputs(), c.users(c.result()));
    let index = |reader: &Root| {
        need!(reader.opcode() == G_EXTRACT_VECTOR_ELT && c.plain_int(reader.reg(2)).is_some());
        lane_index(*reader)
    };
    let indices: Vec<usize> = readers.iter().map(index).collect::<Option<_>>()?;
    need!(indices.iter().collect::<rustc_hash::FxHashSet<_>>().len() == lanes.len());
    for (reader, index) in readers.into_iter().zip(indices) {
        c.forward(reader.result(), lanes[index]);
        reader.erase();
    }
    Some(Replaced)
}

pub fn shuffle_of_nothing(c: Root) -> Option<Done> {
    need!(c.mask().iter().all(|&from| from < 0));
    c.becomes_undef()
}

/// A shuffle that takes whole parts of two concatenations is one itself.
pub fn shuffle_of_whole_parts(c: Root) -> Option<Done> {
    let (left, right) = (c.op_of(c.reg(1), G_CONCAT_VECTORS)?, c.op_of(c.reg(2), G_CONCAT_VECTORS)?);
    let (parts, ty) = ([left.inputs(), right.inputs()].concat(), c.ty(left.reg(1)));
    let size = ty.lanes() as usize;
    need!(ty == c.ty(right.reg(1)) && c.allows(G_CONCAT_VECTORS, &[c.own_type(), ty]));
    let part = |run: &[i32]| match usize::try_from(run[0]) {
        _ if run.len() < size => None,
        Ok(first) if first % size == 0 && run.iter().copied().eq(run[0]..run[0] + size as i32) => {
            Some(Some(*parts.get(first / size)?))
        }
        Err(_) if run.iter().all(|&from| from < 0) && c.allows(G_IMPLICIT_DEF, &[ty]) => Some(None),
        _ => None,
    };
    let taken: Vec<Option<Reg>> = c.mask().chunks(size).map(part).collect::<Option<_>>()?;
    let undef = taken.contains(&None).then(|| c.undef(ty));
    let taken: Vec<Reg> = taken.into_iter().filter_map(|part| part.or(undef)).collect();
    c.becomes(if taken.len() > 1 { G_CONCAT_VECTORS } else { COPY }, &taken)
}

fn becomes_shuffle(c: Root, [left, right]: [Reg; 2], mask: Vec<i32>) -> Option<Done> {
    let index = c.edit(|b| {
        b.shuffle_masks.push(mask);
        b.shuffle_masks.len() - 1
    });
    c.emit(build(G_SHUFFLE_VECTOR).def(c.result()).reg(left).reg(right).op(Operand::ShuffleMask(index as u32)));
    Some(Replaced)
}

/// A source from which no lane is taken becomes undefined, and the second.
pub fn shuffle_of_one_source(c: Root) -> Option<Done> {
    let (sources, mask, count) = ([c.reg(1), c.reg(2)], c.mask(), lane_count(c) as i32);
    let ty = c.ty(sources[0]);
    need!(!sources.iter().any(|&source| c.is_undef(source)) && c.allows(G_SHUFFLE_VECTOR, &[c.own_type(), ty]));
    let takes_second = mask.iter().any(|&from| from >= count);
    need!(takes_second != mask.iter().any(|from| (0..count).contains(from)));
    let mask = mask.into_iter().map(|from| if from >= count { from - count } else { from }).collect();
    becomes_shuffle(c, [sources[usize::from(takes_second)], c.undef(ty)], mask)
}

pub fn shuffle_from_undefined(c: Root) -> Option<Done> {
    let (mask, count) = (c.mask(), lane_count(c) as i32);
    need!(c.is_undef(c.reg(2)) && mask.iter().any(|&from| from >= count));
    becomes_shuffle(c, [c.reg(1), c.reg(2)], mask.into_iter().map(|it| if it >= count { -1 } else { it }).collect())
}

pub fn shuffle_lane_by_lane(c: Root) -> Option<Done> {
    let element = c.own_type().element();
    let all = [c.reg(1), c.reg(2)].map(|source| c.edit(|b| b.split(element, source))).concat();
    let lane = |from: i32| usize::try_from(from).ok().and_then(|from| all.get(from).copied());
    let lanes: Vec<Reg> = c.mask().into_iter().map(|from| lane(from).unwrap_or_else(|| c.undef(element))).collect();
    c.becomes(if lanes.len() > 1 { G_BUILD_VECTOR } else { COPY }, &lanes)
}
