//! Long multiplication, counting zeros, and the elements of vectors.

use amdgpu::subtarget::Generation;

use super::prelude::*;

pub(super) fn count_zeros(m: Site) {
    let ([result, x], bits) = (m.regs(), m.bits(m.reg(1)));
    if m.opcode() == G_CTLZ_ZERO_UNDEF {
        let gap = m.int(S32, 32 - bits);
        m.trunc(result, m.op(G_AMDGPU_FFBH_U32, &[m.shl(m.anyext(S32, x), gap)]));
        return;
    }
    // They give -1 for 0.
    let search = if m.opcode() == G_CTLZ { G_AMDGPU_FFBH_U32 } else { G_AMDGPU_FFBL_B32 };
    m.to(result).umin(m.cast(search, m.ty(result), x), bits);
}

pub(super) fn pack(m: Site) {
    let half = |x: Reg| if m.opcode() == G_BUILD_VECTOR_TRUNC { m.trunc(S16, x) } else { x };
    m.bitcast(m.reg(0), m.join(S32, &[m.reg(1), m.reg(2)].map(half)));
}

/// With a known index, an element is just a register.
pub(super) fn element(m: Site) -> Done {
    let ([result, vector], index) = (m.regs(), m.last_reg());
    let (ty, inserts) = (m.ty(vector), m.opcode() == G_INSERT_VECTOR_ELT);
    if ty.address_space.is_some() && ty.element_bits > 64 {
        let as_ints = |x: Reg| m.ptrtoint(m.ty(x).with_bits(ty.element_bits), x);
        let vector = as_ints(vector);
        let made =
            if inserts { m.op(m.opcode(), &[vector, as_ints(m.reg(2)), index]) } else { m.element(vector, index) };
        m.inttoptr(result, made);
        return Replaced;
    }
    match m.constant(index).map(|place| place.limited(ty.lanes()) as usize) {
        None => return Kept,
        Some(place) if place == ty.lanes() as usize => m.undef(result),
        Some(place) if inserts => {
            let mut elements = m.split_anew(ty.element(), vector);
            elements[place] = m.reg(2);
            m.join(result, &elements)
        }
        Some(place) => m.copy(result, m.split(ty.element(), vector)[place]),
    };
    Replaced
}

pub(super) fn multiply(m: Site) -> Done {
    let [result, x, y] = m.regs();
    if m.bits(result) == 64 && st(m).has_vector_mul_64() {
        return Kept;
    }
    let (xs, ys): (Vec<Reg>, Vec<Reg>) = (0..m.bits(result) / 32).map(|_| (m.fresh(S32), m.fresh(S32))).unzip();
    m.split_into(&xs, x);
    m.split_into(&ys, y);
    let non_zero = |digits: &[Reg]| {
        m.known(|known| digits.iter().map(|&digit| Some(digit).filter(|_| !known.bits(digit).is_zero())).collect())
    };
    let (xs, ys) = (non_zero(&xs), non_zero(&ys));
    match (Product { m, xs, ys }).digits() {
        Some(digits) => m.join(result, &digits),
        None => return Refused("a column of only zeros"),
    };
    Replaced
}

/// A dword of the sum, once something has been added to it.
type Digit = Option<Reg>;

/// Long multiplication in dwords. One multiply-add sums into two neighbouring digits, so the even and the odd columns
/// form two chains, and each hands its carries to its next column.
struct Product<'a, 'f> {
    m: Site<'a, 'f>,
    /// The digits of the factors that may not be 0.
    xs: Vec<Option<Reg>>,
    ys: Vec<Option<Reg>>,
}

impl Product<'_, '_> {
    fn digits(&self) -> Option<Vec<Reg>> {
        let (m, count) = (self.m, self.xs.len());
        let mut sum: Vec<Digit> = vec![None; count];
        let mut even_carries = self.column(&mut sum[..2], 0, &mut Vec::new());
        let (mut odd_carries, mut side_carry) = (Vec::new(), None);
        for odd in (1..count).step_by(2) {
            let even = odd + 1;
            let (mut into_odd, mut into_even) = (std::mem::take(&mut odd_carries), std::mem::take(&mut even_carries));
            if even < count {
                even_carries = self.column(&mut sum[even..count.min(even + 2)], even, &mut into_even);
            }
            let window = &mut sum[odd..count.min(odd + 2)];
            // Where pairs of registers must be aligned, an odd column is summed apart, and added afterwards.
            if st(m).has(Feature::FullRate64Ops) {
                let mut apart = vec![None; window.len()];
                odd_carries = self.column(&mut apart, odd, &mut into_odd);
                for (digit, term) in window.iter_mut().zip(apart) {
                    let (x, y) = ((*digit)?, term?);
                    let [next, carry] = match side_carry {
                        Some(carry) => m.carrying(G_UADDE, &[x, y, carry]),
                        None if count == 2 => [m.add(x, y), Reg::NONE],
                        None => m.carrying(G_UADDO, &[x, y]),
                    };
                    *digit = Some(next);
                    side_carry = Some(carry);
                }
            } else {
                odd_carries = self.column(window, odd, &mut into_odd);
            }
            into_even.extend(self.absorb(&mut sum[odd], &into_odd));
            if even < count {
                odd_carries.extend(self.absorb(&mut sum[even], &into_even));
            }
        }
        sum.into_iter().collect()
    }

    /// Adds the products of one column to `window`, and gives the carries out of it. It may use up some of `carries`.
    fn column(&self, window: &mut [Digit], place: usize, carries: &mut Vec<Reg>) -> Vec<Reg> {
        let m = self.m;
        let factors = |row: usize| self.xs[row].zip(self.ys[place - row]);
        // The top column needs only low halves. Before GFX10 the multiply-add is as cheap, but it takes no carry.
        let prefers_wide = st(m).generation() < Generation::Gfx10;
        let mut row = 0;
        while window.len() == 1 && row <= place && (!prefers_wide || !carries.is_empty()) {
            if let Some((x, y)) = factors(row) {
                let low = m.mul(x, y);
                window[0] = Some(match window[0].filter(|&sum| !m.known(|known| known.bits(sum).is_zero())) {
                    None => low,
                    Some(sum) => match carries.pop() {
                        Some(carry) => m.carrying(G_UADDE, &[sum, low, carry])[0],
                        None => m.add(sum, low),
                    },
                });
            }
            row += 1;
        }
        if row > place {
            return Vec::new();
        }
        let (mut sum, mut can_overflow) = match *window {
            [Some(low)] => (m.anyext(S64, low), false),
            [Some(low), Some(high)] => (m.join(S64, &[low, high]), true),
            [Some(low), None] => (m.zext(S64, low), false),
            _ => (m.int(S64, 0), false),
        };
        let mut carries_out = Vec::new();
        for (x, y) in (row..=place).filter_map(factors) {
            let [next, carry] = m.to(S64).carrying(G_AMDGPU_MAD_U64_U32, &[x, y, sum]);
            carries_out.extend(can_overflow.then_some(carry));
            sum = next;
            can_overflow = true;
        }
        window.iter_mut().zip(m.halves(sum)).for_each(|(digit, half)| *digit = Some(half));
        carries_out
    }

    /// Adds `carries` to `digit`, and gives the carry out of it if there can be one.
    fn absorb(&self, digit: &mut Digit, carries: &[Reg]) -> Option<Reg> {
        let (m, (&last, others)) = (self.m, carries.split_last()?);
        let zero = || m.int(S32, 0);
        let count = match others.split_first() {
            None if digit.is_none() => {
                *digit = Some(m.zext(S32, last));
                return None;
            }
            None => zero(),
            Some((&first, rest)) => {
                rest.iter().fold(m.zext(S32, first), |count, &carry| m.carrying(G_UADDE, &[count, zero(), carry])[0])
            }
        };
        let [sum, carry] = m.carrying(G_UADDE, &[count, digit.unwrap_or_else(zero), last]);
        digit.replace(sum).and(Some(carry))
    }
}
