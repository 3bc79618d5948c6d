//! The bits of a register that are known, and how many of its top bits equal its sign.

use ir_analysis::values::{KnownBits, Range};
use mir::ir::{Flags, Int, Op, Predicate};
use mir::op::*;
use mir::{Function, Inst, Llt, Operand, Reg};

use crate::{Constants, Generic, Types};

/// For an intrinsic, a frame index or an opcode of the target. `input` gives the same answer for a register that `def` reads.
pub trait Hooks {
    fn known_bits(&self, func: &Function, def: Inst, bits: u32, input: &dyn Fn(Reg) -> KnownBits) -> Option<KnownBits>;

    fn sign_bits(&self, func: &Function, def: Inst, input: &dyn Fn(Reg) -> u32) -> u32;
}

pub struct Known<'a> {
    func: &'a Function,
    target: &'a dyn Hooks,
    most_depth: u32,
}

/// What is asked: the answer holds for each of these lanes.
#[derive(Clone)]
struct Probe {
    reg: Reg,
    lanes: Int,
    depth: u32,
}

impl Probe {
    fn on(&self, reg: Reg) -> Probe {
        self.on_lanes(reg, self.lanes.clone())
    }

    fn on_lanes(&self, reg: Reg, lanes: Int) -> Probe {
        Probe { reg, lanes, depth: self.depth + 1 }
    }
}

impl<'a> Known<'a> {
    pub fn new(func: &'a Function, target: &'a dyn Hooks) -> Known<'a> {
        Known { func, target, most_depth: if func.options.level == 0 { 2 } else { 6 } }
    }

    pub fn bits(&self, reg: Reg) -> KnownBits {
        self.bits_of(&self.whole(reg))
    }

    pub fn sign_bits(&self, reg: Reg) -> u32 {
        self.sign_bits_of(&self.whole(reg))
    }

    fn whole(&self, reg: Reg) -> Probe {
        Probe { reg, lanes: Int::all_ones(self.func.ty(reg).lanes()), depth: 0 }
    }

    /// Copies that keep the type cost no depth.
    fn past_copies(&self, reg: Reg) -> Option<(Reg, Inst)> {
        let (func, ty) = (self.func, self.func.type_of(reg));
        func.follow_back(reg, |def| func[def].opcode() == COPY && func.type_of(func.reg(def, 1)) == ty)
    }

    /// Where the lanes come from, if `def` only gathers them.
    fn sources(&self, def: Inst, probe: &Probe) -> Option<Vec<Probe>> {
        let (func, inputs) = (self.func, self.func.inputs(def));
        let size = func.type_of(*inputs.first()?)?.lanes();
        let probes: Vec<Probe> = match (func[def].opcode(), func[def].operands().last()?) {
            (G_BUILD_VECTOR | G_CONCAT_VECTORS, _) => (0..)
                .zip(inputs)
                .map(|(place, it)| probe.on_lanes(it, probe.lanes.extract(place * size, size)))
                .collect(),
            (G_SHUFFLE_VECTOR, &Operand::ShuffleMask(mask)) => {
                let mut all = Int::zero(2 * size);
                for (_, &from) in (0..).zip(&func.shuffle_masks[mask as usize]).filter(|it| probe.lanes.bit(it.0)) {
                    all = all | Int::one_bit(2 * size, from.try_into().ok()?);
                }
                (0..).zip(inputs).map(|(place, it)| probe.on_lanes(it, all.extract(place * size, size))).collect()
            }
            (G_SELECT, _) => inputs[1..].iter().map(|&choice| probe.on(choice)).collect(),
            _ => return None,
        };
        Some(probes.into_iter().filter(|probe| !probe.lanes.is_zero()).collect())
    }

    fn bits_of(&self, probe: &Probe) -> KnownBits {
        let ty = self.func.ty(probe.reg);
        let found = self.past_copies(probe.reg).filter(|_| probe.depth < self.most_depth);
        let known = found.and_then(|(reg, def)| self.bits_made_by(def, ty, &Probe { reg, ..probe.clone() }));
        known.unwrap_or_else(|| KnownBits::unknown(ty.element_bits))
    }

    fn bits_made_by(&self, def: Inst, ty: Llt, probe: &Probe) -> Option<KnownBits> {
        let (func, bits, opcode) = (self.func, ty.element_bits, self.func[def].opcode());
        if let Some(sources) = self.sources(def, probe) {
            return common_bits(sources.iter().map(|source| Some(self.bits_of(source))));
        }
        let input = |index: usize| self.bits_of(&probe.on(func.reg(def, index)));
        let binary = |op: Op| input(1).binary(op, &input(2), Flags::empty());
        let imm = || func[def].op(2).imm() as u32;
        let below = |count: u32| KnownBits::unknown(bits).with_leading(bits.saturating_sub(count), false);
        let at_most = |most: u32| below(u32::BITS - most.leading_zeros());
        let is_flag = func[def].num_explicit_defs() == 2 && func.reg(def, 1) == probe.reg;
        Some(match opcode {
            G_CONSTANT => func.plain_bits(probe.reg)?.into(),
            COPY | PHI | G_PHI => {
                let choice = |reg: Reg| {
                    let lanes = Int::all_ones(func.type_of(reg)?.lanes());
                    let lanes = if lanes.bits() == probe.lanes.bits() { probe.lanes.clone() } else { lanes };
                    let depth = probe.depth + u32::from(opcode != COPY || func.made_by(reg, COPY).is_some());
                    Some(self.bits_of(&Probe { reg, lanes, depth }).resize(bits))
                };
                common_bits(func.inputs(def).into_iter().map(choice))?
            }
            G_PTR_ADD if ty.is_vector() || func.ir.layout().is_non_integral(ty.address_space?) => return None,
            G_ADD | G_PTR_ADD => input(1).binary(Op::Add, &input(2).resize(bits), Flags::empty()),
            G_SUB => binary(Op::Sub),
            G_MUL => binary(Op::Mul),
            G_AND => binary(Op::And),
            G_OR => binary(Op::Or),
            G_XOR => binary(Op::Xor),
            G_SHL => binary(Op::Shl),
            G_LSHR => binary(Op::LShr),
            G_ASHR => binary(Op::AShr),
            G_UMULH | G_SMULH => {
                let wide =
                    |index| if opcode == G_UMULH { input(index).zext(2 * bits) } else { input(index).sext(2 * bits) };
                wide(1).binary(Op::Mul, &wide(2), Flags::empty()).extract(bits, bits)
            }
            G_SMIN => input(1).extremum(Predicate::Slt, &input(2)),
            G_SMAX => input(1).extremum(Predicate::Sgt, &input(2)),
            G_UMIN => input(1).extremum(Predicate::Ult, &input(2)),
            G_UMAX => input(1).extremum(Predicate::Ugt, &input(2)),
            G_ABS => input(1).abs(false).with_leading(self.sign_bits_of(&probe.on(func.reg(def, 1))) - 1, false),
            G_ICMP | G_FCMP if !ty.is_vector() => below(1),
            G_UADDO | G_UADDE | G_SADDO | G_SADDE | G_USUBO | G_USUBE | G_SSUBO | G_SSUBE | G_UMULO | G_SMULO
                if is_flag =>
            {
                below(1)
            }
            G_UADDO | G_SADDO => input(2).add_with_carry(&input(3), false),
            G_UADDE | G_SADDE => {
                let (x, y) = (input(2), input(3));
                match input(4).resize(1).constant() {
                    Some(carry) => x.add_with_carry(&y, carry.is_one()),
                    None => x.add_with_carry(&y, false).either(&x.add_with_carry(&y, true)),
                }
            }
            G_SEXT => input(1).sext(bits),
            G_ANYEXT | G_TRUNC => input(1).resize(bits),
            G_INTTOPTR | G_PTRTOINT if ty.is_vector() => return None,
            G_ZEXT | G_INTTOPTR | G_PTRTOINT => match input(1) {
                known if known.bits() < bits => known.zext(bits),
                known => known.resize(bits),
            },
            G_SEXT_INREG | G_ASSERT_SEXT => input(1).resize(imm()).sext(bits),
            G_ASSERT_ZEXT => input(1).resize(imm()).zext(bits),
            G_ASSERT_ALIGN => KnownBits::unknown(bits).with_trailing_zeros(imm().trailing_zeros().min(bits)),
            G_LOAD => self.loaded(def)?.resize(bits),
            G_SEXTLOAD if !ty.is_vector() => self.loaded(def)?.sext(bits),
            G_ZEXTLOAD if !ty.is_vector() => self.loaded(def)?.zext(bits),
            G_MERGE_VALUES => (1..func[def].num_explicit()).fold(KnownBits::unknown(bits), |all, index| {
                let part = input(index);
                all.inserted(&part, (index as u32 - 1) * part.bits())
            }),
            G_UNMERGE_VALUES => {
                let whole = *func.inputs(def).first()?;
                let place = func.results(def).iter().position(|&result| result == probe.reg)? as u32;
                match func.ty(whole) {
                    from if !from.is_vector() => {
                        self.bits_of(&probe.on_lanes(whole, Int::one(1))).extract(place * bits, bits)
                    }
                    from if from.element() != ty.element() => return None,
                    from => {
                        self.bits_of(&probe.on_lanes(whole, probe.lanes.zext(from.lanes()).shl(place * ty.lanes())))
                    }
                }
            }
            G_EXTRACT_VECTOR_ELT => {
                let (vector, index) = (func.reg(def, 1), func.reg(def, 2));
                let count = func.ty(vector).lanes();
                let lanes = match func.plain_bits(index).map(|place| place.limited(count)) {
                    Some(place) if place < count => Int::one_bit(count, place),
                    _ => Int::all_ones(count),
                };
                self.bits_of(&probe.on_lanes(vector, lanes)).resize(bits)
            }
            G_BSWAP if bits.is_multiple_of(8) => input(1).map(|mask| mask.reversed(8)),
            G_BITREVERSE => input(1).map(|mask| mask.reversed(1)),
            G_CTPOP => at_most(input(1).max_ones()),
            G_CTLZ | G_CTLZ_ZERO_UNDEF => at_most(input(1).max_leading_zeros()),
            G_UBFX | G_SBFX => {
                let width = input(3);
                let mask = KnownBits {
                    zero: !Int::low_ones(bits, width.max(false).limited(bits)),
                    one: Int::low_ones(bits, width.min(false).limited(bits)),
                };
                let field = binary(Op::LShr).binary(Op::And, &mask, Flags::empty());
                if opcode == G_UBFX {
                    return Some(field);
                }
                let gap = KnownBits::from(Int::new(width.bits(), bits)).binary(Op::Sub, &width, Flags::empty());
                field.binary(Op::Shl, &gap, Flags::empty()).binary(Op::AShr, &gap, Flags::empty())
            }
            _ => self.target.known_bits(func, def, bits, &|reg| self.bits_of(&probe.on(reg)))?,
        })
    }

    /// The top bits that all values in a load's `!range` share.
    fn loaded(&self, load: Inst) -> Option<KnownBits> {
        let mem = self.func[load].mems.first()?;
        let bits = mem.ty?.element_bits;
        let of_range = |(start, end): (i128, i128)| {
            let (least, most) = (Int::new(bits, start), Int::new(bits, end.wrapping_sub(1)));
            let shared = Int::high_ones(bits, if least.ule(&most) { (&least ^ &most).leading_zeros() } else { 0 });
            KnownBits { zero: &!&most & &shared, one: &most & &shared }
        };
        let known = mem.range.and_then(|range| self.func.ir.md_ranges(range).map(of_range).reduce(|a, b| a.either(&b)));
        Some(known.unwrap_or_else(|| KnownBits::unknown(bits)))
    }

    fn sign_bits_of(&self, probe: &Probe) -> u32 {
        let Some((reg, def)) = self.past_copies(probe.reg) else { return 1 };
        let func = self.func;
        if func[def].opcode() == G_CONSTANT && (probe.depth < self.most_depth || reg == probe.reg) {
            return func.plain_bits(reg).map_or(1, |number| number.sign_bits());
        }
        if probe.depth >= self.most_depth {
            return 1;
        }
        let probe = &Probe { reg, ..probe.clone() };
        let width = |reg: Reg| func.ty(reg).element_bits;
        let (bits, opcode) = (width(reg), func[def].opcode());
        let input = |index: usize| self.sign_bits_of(&probe.on(func.reg(def, index)));
        let known = |index: usize| self.bits_of(&Probe { reg: func.reg(def, index), ..probe.clone() });
        let stored = || func[def].mems.first().and_then(|mem| mem.ty).map_or(bits, |ty| ty.bits());
        let amounts = || self.shift_amounts(&probe.on(func.reg(def, 2)));
        let at_least = match opcode {
            G_LOAD if probe.lanes.is_one() => return self.signs_loaded(def, bits),
            G_SEXTLOAD | G_ZEXTLOAD if func.ty(reg).is_vector() => return 1,
            G_SEXTLOAD | G_ZEXTLOAD if self.signs_loaded(def, bits) > 1 => return self.signs_loaded(def, bits),
            G_SEXTLOAD => return bits.saturating_sub(stored()) + 1,
            G_ZEXTLOAD => return bits.saturating_sub(stored()).max(1),
            G_SEXT => return input(1) + bits - width(func.reg(def, 1)),
            G_SEXT_INREG | G_ASSERT_SEXT => return input(1).max(bits + 1 - func[def].op(2).imm() as u32),
            G_SELECT => return input(2).min(input(3)),
            G_SMIN | G_SMAX | G_UMIN | G_UMAX => return input(1).min(input(2)),
            G_ICMP | G_FCMP if bits > 1 => return bits - 1,
            G_TRUNC => match input(1).saturating_sub(width(func.reg(def, 1)) - bits) {
                0 => 1,
                left => return left,
            },
            G_AND | G_OR | G_XOR => input(1).min(input(2)),
            G_ASHR => (input(1) + amounts().map_or(0, |(least, _)| least)).min(bits),
            G_SHL => match amounts().map(|(least, most)| self.signs_to_shift(def, probe, least).saturating_sub(most)) {
                Some(left @ 1..) => return left,
                _ => 1,
            },
            // Negating 0 or 1, or taking 1 from it, gives 0 or -1.
            G_SUB if input(2) == 1 => return 1,
            G_SUB if known(1).is_zero() && known(2).max_active_bits() <= 1 => return bits,
            G_SUB if known(1).is_zero() && known(2).is_non_negative() => input(2),
            G_ADD if input(2) <= 2 => return 1,
            G_ADD | G_SUB if input(1) == 1 => return 1,
            G_ADD if known(2).one.is_all_ones() && known(1).max_active_bits() <= 1 => return bits,
            G_ADD if known(2).one.is_all_ones() && known(1).is_non_negative() => input(1),
            G_ADD | G_SUB => input(1).min(input(2)) - 1,
            _ => match self.sources(def, probe) {
                Some(sources) => sources.iter().map(|source| self.sign_bits_of(source)).min().unwrap_or(1),
                None => self.target.sign_bits(func, def, &|reg| self.sign_bits_of(&probe.on(reg))),
            },
        };
        at_least.max(self.bits_of(probe).sign_bits())
    }

    /// By a load's `!range`.
    fn signs_loaded(&self, load: Inst, bits: u32) -> u32 {
        let Some((ty, ranges)) = self.func[load].mems.first().and_then(|mem| mem.ty.zip(mem.range)) else { return 1 };
        let range = |(start, end)| Range::new(Int::new(ty.element_bits, start), Int::new(ty.element_bits, end));
        let Some(all) = self.func.ir.md_ranges(ranges).map(range).reduce(|a, b| a.union(&b)) else { return 1 };
        let all = match self.func[load].opcode() {
            G_SEXTLOAD if bits > all.bits() => all.sext(bits),
            G_ZEXTLOAD if bits > all.bits() => all.zext(bits),
            _ => all,
        };
        all.smin().sign_bits().min(all.smax().sign_bits())
    }

    /// The least and the most. As in llc, they must be below the width of the amount, and not of what is shifted.
    fn shift_amounts(&self, probe: &Probe) -> Option<(u32, u32)> {
        let (func, bits) = (self.func, self.func.ty(probe.reg).element_bits);
        let number = |reg: Reg| func.made_by(reg, G_CONSTANT).and(func.plain_bits(reg)).map(|it| it.limited(bits));
        let numbers: Option<Vec<u32>> = match func.made_by(probe.reg, G_BUILD_VECTOR) {
            Some(vector) => self.sources(vector, probe)?.iter().map(|lane| number(lane.reg)).collect(),
            None => number(probe.reg).map(|only| vec![only]),
        };
        let numbers = numbers.unwrap_or_else(|| {
            let known = self.bits_of(probe);
            vec![known.min(false).limited(bits), known.max(false).limited(bits)]
        });
        Some((*numbers.iter().min()?, *numbers.iter().max()?)).filter(|&(_, most)| most < bits)
    }

    /// What an extension adds does not matter if a shift by `least` drops it all.
    fn signs_to_shift(&self, shift: Inst, probe: &Probe, least: u32) -> u32 {
        let (func, x) = (self.func, self.func.reg(shift, 1));
        let plain = self.sign_bits_of(&probe.on(x));
        let Some(narrow) = [G_SEXT, G_ZEXT, G_ANYEXT].iter().find_map(|&it| func.argument_of(x, it)) else {
            return plain;
        };
        match func.ty(x).element_bits - func.ty(narrow).element_bits {
            added if added <= least => added + self.sign_bits_of(&probe.on(narrow)),
            _ => plain,
        }
    }
}

/// It asks no further once nothing is left.
fn common_bits(mut choices: impl Iterator<Item = Option<KnownBits>>) -> Option<KnownBits> {
    let mut common = choices.next()??;
    while !common.is_unknown()
        && let Some(choice) = choices.next()
    {
        common = common.either(&choice?);
    }
    Some(common)
}
