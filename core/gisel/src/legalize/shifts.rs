//! Shifts of wide scalars: by halves, or word by word if there are many words.

use super::prelude::*;

const MANY_WORDS: u32 = 8;

pub(super) fn narrow(m: Site, word: Llt) -> Option<Done> {
    let [result, x, amount] = m.regs();
    let bits = m.bits(result);
    if !bits.is_multiple_of(2) {
        return None;
    }
    let has_many = bits.is_multiple_of(word.bits()) && bits / word.bits() >= MANY_WORDS;
    let half = Llt::scalar(bits / 2);
    let pieces = match m.constant(amount) {
        Some(by) if has_many => words_by_constant(m, &m.split_anew(word, x), by.limited(u32::MAX)),
        None if has_many => words(m, &m.split_anew(word, x)),
        Some(by) => halves_by_constant(m, &m.split_anew(half, x), by.limited(u32::MAX)).to_vec(),
        None => halves(m, half).to_vec(),
    };
    m.join(result, &pieces);
    Some(Replaced)
}

fn halves_by_constant(m: Site, halves: &[Reg], by: u32) -> [Reg; 2] {
    let (low, high, opcode) = (halves[0], halves[1], m.opcode());
    let (ty, bits) = (m.ty(low), m.bits(low));
    let shift = |opcode: Opcode, x: Reg, by: u32| m.op(opcode, &[x, m.int(m.ty(m.reg(2)), by)]);
    let filling = || if opcode == G_ASHR { shift(G_ASHR, high, bits - 1) } else { m.int(ty, 0) };
    let moved = |x: Reg| if by == bits { x } else { shift(opcode, x, by - bits) };
    match opcode {
        _ if by == 0 => [low, high],
        _ if by > 2 * bits => [filling(); 2],
        G_SHL if by >= bits => [filling(), moved(low)],
        G_SHL => [shift(G_SHL, low, by), m.or(shift(G_SHL, high, by), shift(G_LSHR, low, bits - by))],
        _ if by >= bits => [moved(high), filling()],
        _ => [m.or(shift(G_LSHR, low, by), shift(G_SHL, high, bits - by)), shift(opcode, high, by)],
    }
}

/// Both the short and the long shift are computed, and one is chosen.
fn halves(m: Site, half: Llt) -> [Reg; 2] {
    let ([_, x, amount], opcode) = (m.regs(), m.opcode());
    let size = m.int(m.ty(amount), half.bits());
    let halves = m.split_anew(half, x);
    let (low, high) = (halves[0], halves[1]);
    let (excess, lack) = (m.sub(amount, size), m.sub(size, amount));
    let zero = m.int(m.ty(amount), 0);
    let (is_short, is_none) = (m.icmp("ult", amount, size), m.icmp("eq", amount, zero));
    if opcode == G_SHL {
        let short = [m.shl(low, amount), m.or(m.lshr(low, lack), m.shl(high, amount))];
        let long = [m.int(half, 0), m.shl(low, excess)];
        return [m.select(is_short, short[0], long[0]), m.select(is_none, high, m.select(is_short, short[1], long[1]))];
    }
    let short_high = m.op(opcode, &[high, amount]);
    let short_low = m.or(m.lshr(low, amount), m.shl(high, lack));
    let long_high = if opcode == G_ASHR { m.ashr(high, m.int(m.ty(amount), half.bits() - 1)) } else { m.int(half, 0) };
    let long_low = m.op(opcode, &[high, excess]);
    [m.select(is_none, low, m.select(is_short, short_low, long_low)), m.select(is_short, short_high, long_high)]
}

/// The word that comes to `place` after a shift by `distance` words.
fn arriving(m: Site, words: &[Reg], place: usize, distance: usize) -> Option<Reg> {
    let from = if m.opcode() == G_SHL { place.checked_sub(distance)? } else { place + distance };
    words.get(from).copied()
}

/// The shift for a word's own bits, and the one for those that it takes from its neighbour.
fn directions(m: Site) -> [Opcode; 2] {
    if m.opcode() == G_SHL { [G_SHL, G_LSHR] } else { [G_LSHR, G_SHL] }
}

/// What comes in from outside, and whether it is the sign.
fn filling(m: Site, words: &[Reg]) -> (Reg, Option<Reg>) {
    let top = words[words.len() - 1];
    let zero = m.int(m.ty(top), 0);
    let sign = (m.opcode() == G_ASHR).then(|| m.ashr(top, m.int(m.ty(m.reg(2)), m.bits(top) - 1)));
    (sign.unwrap_or(zero), sign)
}

fn words_by_constant(m: Site, words: &[Reg], by: u32) -> Vec<Reg> {
    if by == 0 {
        return words.to_vec();
    }
    let (bits, [forth, back]) = (m.bits(words[0]), directions(m));
    let (distance, rest) = (by / bits, by % bits);
    let [_, amount, lack] = [distance, rest, bits - rest].map(|number| m.int(m.ty(m.reg(2)), number));
    let (filling, sign) = filling(m, words);
    let word = |place: usize| {
        let Some(own) = arriving(m, words, place, distance as usize) else { return filling };
        if rest == 0 {
            return own;
        }
        let neighbour = arriving(m, words, place, distance as usize + 1);
        let own = m.op(if neighbour.is_none() { m.opcode() } else { forth }, &[own, amount]);
        neighbour.or(sign).map_or(own, |neighbour| m.or(own, m.op(back, &[neighbour, lack])))
    };
    (0..words.len()).map(word).collect()
}

/// Each word of the result is chosen among those that every distance would give.
fn words(m: Site, words: &[Reg]) -> Vec<Reg> {
    let (amount, ty, [forth, back]) = (m.reg(2), m.ty(words[0]), directions(m));
    let number = |number: u32| m.int(m.ty(amount), number);
    let is_none = m.icmp("eq", amount, 0);
    let (log, mask) = (number(ty.bits().ilog2()), number(ty.bits() - 1));
    let (distance, rest) = (m.lshr(amount, log), m.and(amount, mask));
    let (filling, sign) = filling(m, words);
    let candidate = |place: usize, distance: usize| {
        let Some(own) = arriving(m, words, place, distance) else { return filling };
        let own = m.op(forth, &[own, rest]);
        let Some(neighbour) = arriving(m, words, place, distance + 1).or(sign) else { return own };
        let is_whole = m.icmp("eq", rest, 0);
        let taken = m.op(back, &[neighbour, m.sub(number(ty.bits()), rest)]);
        m.or(own, m.select(is_whole, m.int(ty, 0), taken))
    };
    let word = |place: usize| {
        let choose = |others, tried| m.select(m.icmp("eq", distance, tried as u32), candidate(place, tried), others);
        m.select(is_none, words[place], (0..words.len()).fold(filling, choose))
    };
    (0..words.len()).map(word).collect()
}
