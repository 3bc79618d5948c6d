//! Splitting a shuffle. Each half of the result picks from the four halves of the operands.
//!
//! The inputs are first simplified, so that as few as possible are needed. Those that remain are merged two at a time.

use super::Step;
use crate::fold::splat_lane;
use crate::prelude::*;

#[derive(Clone, Copy)]
struct Pick {
    input: usize,
    lane: u32,
}

#[derive(Clone)]
struct Picks<'d> {
    at: At<'d>,
    /// That of each input.
    ty: Ty,
    inputs: [Value; 4],
    picks: Vec<Option<Pick>>,
}

pub(super) fn split(s: &Step) -> Option<[Value; 2]> {
    let ([a, b], [c, e], count) = (s.halves(s.arg(0)), s.halves(s.arg(1)), s.next.lane_count());
    let pick = |lane: &Option<u32>| lane.map(|lane| Pick { input: (lane / count) as usize, lane: lane % count });
    let picks = s.d.shuffle_mask(s.node)?.iter().map(pick).collect();
    let whole = Picks { at: s.at, ty: s.next, inputs: [a, b, c, e], picks }.simplified();
    let (low, high) = whole.picks.split_at(count as usize);
    Some([low, high].map(|picks| Picks { picks: picks.to_vec(), ..whole }.simplified().merged()))
}

/// Which operand of a shuffle, and which lane of that, a lane comes from.
fn origin(mask: &[Option<u32>], lane: u32) -> Option<(usize, u32)> {
    mask[lane as usize].map(|from| (from as usize / mask.len(), from % mask.len() as u32))
}

impl Picks<'_> {
    fn simplified(mut self) -> Self {
        self.share_operands();
        self.pair_quarters();
        while (0..4).fold(false, |has_changed, input| self.bypass(input) | has_changed) {}
        self.drop_repeats();
        self
    }

    fn change(&mut self, mut change: impl FnMut(Pick) -> Option<Pick>) {
        self.picks.iter_mut().for_each(|pick| *pick = pick.and_then(&mut change));
    }

    fn forget_undefined(&mut self) {
        let (d, inputs) = (self.at.d, self.inputs);
        self.change(|pick| (!d.is_undef(inputs[pick.input])).then_some(pick));
    }

    /// Two inputs that shuffle the same operands give way to those operands.
    fn share_operands(&mut self) {
        let d = self.at.d;
        let mut groups: Vec<([Value; 2], Vec<usize>)> = Vec::new();
        for (input, &value) in self.inputs.iter().enumerate() {
            let Some([a, b]) = d.as_op(value, Op::VectorShuffle) else { continue };
            match groups.iter_mut().find(|(operands, _)| *operands == [a, b] || *operands == [b, a]) {
                Some((_, members)) => members.push(input),
                None => groups.push(([a, b], vec![input])),
            }
        }
        for (operands, members) in groups.into_iter().filter(|(_, members)| members.len() > 1) {
            self.forget_undefined();
            let inputs = self.inputs;
            self.change(|pick| {
                let shuffle = inputs[pick.input];
                let Some(mask) = d.shuffle_mask(shuffle).filter(|_| members.contains(&pick.input)) else {
                    return Some(pick);
                };
                let (slot, lane) = origin(&mask, pick.lane)?;
                Some(Pick { input: members[usize::from(d.arg(shuffle, slot) != operands[0])], lane })
            });
            self.inputs[members[0]] = operands[0];
            self.inputs[members[1]] = operands[1];
        }
    }

    /// Two concatenations, of which one part each is needed, become one.
    fn pair_quarters(&mut self) {
        self.forget_undefined();
        let (d, quarter) = (self.at.d, self.ty.lane_count() / 2);
        if !matches!(d.legal.type_action(self.ty), TypeAction::Legal | TypeAction::Widen) {
            return;
        }
        let needed_part = |input: usize| {
            let value = self.inputs[input];
            let parts = d
                .as_op::<2>(value, Op::ConcatVectors)
                .filter(|parts| d.arg_count(value) == 2 && !d.is_undef(parts[1]))?;
            let mut sides =
                self.picks.iter().flatten().filter(|pick| pick.input == input).map(|pick| pick.lane / quarter);
            let side = sides.next()?;
            sides.all(|other| other == side).then_some((input, parts[side as usize]))
        };
        let needed: Vec<_> = (0..4).filter_map(needed_part).collect();
        // One that is left over pairs with itself.
        for pair in needed.chunks(2).filter(|_| needed.len() > 1) {
            let ((first, low), (second, high)) = (pair[0], pair[pair.len() - 1]);
            self.change(|pick| match pick.input {
                input if input == first => Some(Pick { input, lane: pick.lane % quarter }),
                input if input == second => Some(Pick { input: first, lane: pick.lane % quarter + quarter }),
                _ => Some(pick),
            });
            self.inputs[first] = self.at.concat(self.ty, [low, high]);
        }
    }

    /// An input that is a shuffle gives way to one of its operands, if the other is not needed or is an input already.
    fn bypass(&mut self, input: usize) -> bool {
        let (d, shuffle) = (self.at.d, self.inputs[input]);
        let Some(mask) = d.shuffle_mask(shuffle) else { return false };
        let operands: [Value; 2] = d.first_args(shuffle);
        let mut kept = if d.has_one_use(shuffle) {
            None
        } else if d.is_undef(operands[1]) {
            (splat_lane(&mask).is_none() && mask.iter().any(Option::is_some)).then_some(0)
        } else {
            self.sole_operand(input, &mask)
        };
        let elsewhere =
            |slot: usize| Some((slot, self.inputs.iter().position(|&it| it == operands[slot] && !d.is_undef(it))?));
        if kept.is_none()
            && let Some((slot, other)) = (0..2).find_map(elsewhere)
        {
            self.change(|pick| if pick.input == input { origin(&mask, pick.lane).and(Some(pick)) } else { Some(pick) });
            self.follow(input, &mask, slot, other);
            kept = Some(1 - slot);
        }
        let Some(kept) = kept else { return false };
        self.inputs[input] = operands[kept];
        self.follow(input, &mask, kept, input);
        true
    }

    /// The operand that all picks from a shuffle come from. Undefined lanes are forgotten as far as the search gets.
    fn sole_operand(&mut self, input: usize, mask: &[Option<u32>]) -> Option<usize> {
        let mut sole = None;
        for pick in &mut self.picks {
            match pick.filter(|it| it.input == input).map(|it| origin(mask, it.lane)) {
                Some(None) => *pick = None,
                Some(Some((slot, _))) if *sole.get_or_insert(slot) != slot => return None,
                _ => {}
            }
        }
        sole
    }

    /// Picks that a shuffle takes from its operand in `slot` are taken from input `to`.
    fn follow(&mut self, input: usize, mask: &[Option<u32>], slot: usize, to: usize) {
        self.change(|pick| match origin(mask, pick.lane) {
            Some((from, lane)) if pick.input == input && from == slot => Some(Pick { input: to, lane }),
            _ => Some(pick),
        });
    }

    /// Leaves each input once, with constants first.
    fn drop_repeats(&mut self) {
        let (d, old) = (self.at.d, self.inputs);
        let is_constant = |value: Value| d.splat_bits(value).is_some() || d.is_int_vector(value);
        let constants = old.into_iter().filter(|&it| is_constant(it));
        let mut distinct = Vec::new();
        for value in constants.chain(old.into_iter().filter(|&it| !d.is_undef(it))) {
            if !distinct.contains(&value) {
                distinct.push(value);
            }
        }
        self.forget_undefined();
        self.change(|pick| Some(Pick { input: distinct.iter().position(|&it| it == old[pick.input])?, ..pick }));
        self.inputs[..distinct.len()].copy_from_slice(&distinct);
    }

    /// Neighbouring inputs are merged in pairs, and then the results.
    fn merged(self) -> Value {
        let mask_of =
            |input| self.picks.iter().map(|pick| pick.filter(|it| it.input == input).map(|it| it.lane)).collect();
        let parts = (0..4).map(|input| (self.inputs[input], mask_of(input)));
        let mut parts: Vec<(Value, Vec<Option<u32>>)> =
            parts.filter(|(_, mask): &(_, Vec<_>)| mask.iter().any(Option::is_some)).collect();
        match &parts[..] {
            [] => return self.at.undef(self.ty),
            [(only, mask)] => return self.shuffle(*only, None, mask),
            _ => {}
        }
        while parts.len() > 1 {
            let merge = |pair: &[(Value, Vec<Option<u32>>)]| {
                let [(a, first), (b, second)] = pair else { return pair[0].clone() };
                let count = self.ty.lane_count();
                let mask: Vec<_> = first.iter().zip(second).map(|(a, b)| b.map(|lane| lane + count).or(*a)).collect();
                (self.shuffle(*a, Some(*b), &mask), (0..).zip(mask).map(|(lane, from)| from.and(Some(lane))).collect())
            };
            parts = parts.chunks(2).map(merge).collect();
        }
        parts[0].0
    }

    /// Vectors that are built from scalars are built anew.
    fn shuffle(&self, a: Value, b: Option<Value>, mask: &[Option<u32>]) -> Value {
        let (d, at, element) = (self.at.d, self.at, self.ty.element());
        let sources = [a, b.unwrap_or(a)];
        if sources.iter().any(|&it| d.op(it) != Op::BuildVector) {
            return at.shuffle(self.ty, a, b.unwrap_or_else(|| at.undef(self.ty)), mask);
        }
        let gap = at.poison(element);
        let scalar = |lane| {
            let Some((slot, lane)) = origin(mask, lane) else { return gap };
            let value = d.arg(sources[slot], lane as usize);
            if d.ty(value).bits() > element.bits() { at.truncate(element, value) } else { value }
        };
        at.build(self.ty, (0..self.ty.lane_count()).map(scalar).collect::<Values>())
    }
}
