//! The known bits of an integer or a pointer.

use ir::{Flags, Float, FpClass, GepStep, GlobalKind, Int, Intrinsic, Op, Operation, Predicate, ValueId, intrinsic};

use super::*;
use crate::fits;

impl Query<'_> {
    pub fn known_bits(self, value: ValueId) -> KnownBits {
        self.placed_for(value).bits(value)
    }

    pub fn is_non_negative(self, value: ValueId) -> bool {
        self.bits(value).is_non_negative()
    }

    pub fn is_negative(self, value: ValueId) -> bool {
        self.bits(value).is_negative()
    }

    pub fn is_positive(self, value: ValueId) -> bool {
        let known = self.bits(value);
        known.is_non_negative() && (known.is_non_zero() || self.is_non_zero(value))
    }

    /// Whether the bits of `mask` are clear in it.
    pub fn is_masked_zero(self, value: ValueId, mask: &Int) -> bool {
        mask.is_subset_of(&self.bits(value).zero)
    }

    /// The alignment that a pointer's known bits show.
    pub fn known_align(self, pointer: ValueId) -> u64 {
        let known = self.known_bits(pointer);
        1 << known.trailing_zeros().min(32).min(known.bits() - 1)
    }

    pub fn have_no_common_bits(self, a: ValueId, b: ValueId) -> bool {
        let ir = self.ir;
        let are_complementary = |pair: [ValueId; 2]| {
            let masks = fits!(ir, pair, "and[not(X), _], and[X, _]")
                .or_else(|| fits!(ir, pair, "X, and[not(X), _]"))
                .or_else(|| fits!(ir, pair, "X, xor[and[X, Y], Y]"))
                .or_else(|| fits!(ir, pair, "zext/sext(X), zext/sext(not(X))"))
                .or_else(|| fits!(ir, pair, "and(X, Y), not(or[X, Y])"));
            let halves = fits!(ir, pair, "lshr(_, N), shl(_, sub(#W, N))")
                .or_else(|| fits!(ir, pair, "shl(_, N), lshr(_, sub(#W, N))"));
            masks.is_some_and(|it| [it.get('X'), it.get('Y')].into_iter().flatten().all(|x| self.is_never_undef(x)))
                || halves.is_some_and(|it| it.int(ir, 'W').limited(ir.width(a)) == ir.width(a))
        };
        are_complementary([a, b]) || are_complementary([b, a]) || (self.bits(a).zero | self.bits(b).zero).is_all_ones()
    }

    pub(super) fn bits(self, value: ValueId) -> KnownBits {
        let (ir, width) = (self.ir, self.ir.width(value));
        let unknown = KnownBits::unknown(width);
        if let Some(number) = ir.splat_int(value) {
            return number.into();
        }
        if ir.is_zero(value) {
            return Int::zero(width).into();
        }
        if let Some(lanes) = self.constant_lanes(value) {
            let lanes = lanes.filter(|&lane| !ir.is_poison(lane));
            let each = lanes.map(|lane| ir.as_int(lane).map_or(unknown.clone(), |it| it.clone().into()));
            return each.reduce(|a, b| a.either(&b)).unwrap_or(unknown);
        }
        let mut known = match ir.is_argument(value).then(|| ir.range_attr(value)) {
            Some(Some(range)) => range.known_bits(),
            _ => unknown,
        };
        if self.is_exhausted() || ir.is_undef(value) {
            return known;
        }
        if let Some(operation) = ir.operation(value) {
            known = self.bits_of_operation(value, operation).unwrap_or(known);
        } else if let Some(global) = ir.as_global(value) {
            if let GlobalKind::Alias { aliasee } = ir[global].kind {
                return if ir[global].linkage.is_interposable() { known } else { self.deeper().bits(aliasee) };
            }
            if let Some((lower, upper)) =
                ir.global_attachment(global, "absolute_symbol").and_then(|it| ir.md_ranges(it).next())
            {
                known = Range::new(Int::new(width, lower), Int::new(width, upper)).known_bits();
            }
        }
        if ir.is_ptr(ir.value_type(value)) {
            known = known.with_trailing_zeros(ir.promised_align(value).trailing_zeros());
        }
        self.with_assumed_bits(value, known)
    }

    fn bits_of_operation(self, value: ValueId, operation: Operation<'_>) -> Option<KnownBits> {
        let (ir, width, next) = (self.ir, self.ir.width(value), self.deeper());
        let (op, flags) = (operation.op, self.trusted(operation.flags));
        Some(match (op, operation.operands) {
            (Op::Load, _) => self.promised_bits(value),
            (Op::Call | Op::Invoke, _) => self.bits_of_call(value),
            (Op::And | Op::Or | Op::Xor, &[a, b]) => self.bits_of_logic(value, op, [a, b]),
            (Op::Add | Op::Sub, &[a, b]) => self.bits_of_sum(op, [a, b], flags),
            (Op::Mul, &[a, b]) => self.bits_of_product([a, b], flags),
            (_, &[a, b]) if op.is_division() => next.bits(a).binary(op, &next.bits(b), flags),
            (_, &[a, b]) if op.is_shift() => {
                let amount = next.bits(b);
                let is_moved =
                    amount.is_non_zero() || (amount.max(false).limited(width) < width && next.is_non_zero(b));
                next.bits(a).shift(op, &amount, flags, is_moved)
            }
            (Op::Select, &[condition, yes, no]) => {
                next.bits_of_arm(yes, condition, true).either(&next.bits_of_arm(no, condition, false))
            }
            (Op::ZExt | Op::Trunc | Op::PtrToInt | Op::PtrToAddr | Op::IntToPtr, &[source]) => {
                let known = next.bits(source);
                if flags.contains(Flags::NNEG) && !known.is_negative() { known.with_sign(false) } else { known }
                    .zext(width)
            }
            (Op::SExt, &[source]) => next.bits(source).sext(width),
            (Op::BitCast, &[source]) => next.bits_of_bitcast(value, source)?,
            (Op::GetElementPtr, _) => next.in_all_lanes().bits_of_address(value, operation),
            (Op::Phi, _) => match self.bits_of_recurrence(value) {
                Some(known) if !known.is_unknown() => known,
                _ => self.bits_of_phi(value)?,
            },
            (Op::ShuffleVector | Op::InsertElement | Op::ExtractElement, _) => {
                let mut known = KnownBits::impossible(width);
                for (query, source) in next.lane_origins(value)? {
                    if !known.is_unknown() {
                        known = known.either(&query.bits(source));
                    }
                }
                known
            }
            (Op::ExtractValue, _) => match ir.checked_part(value, 0)? {
                (Op::Mul, _, pair) => self.bits_of_product(pair, Flags::empty()),
                (op, _, pair) => self.bits_of_sum(op, pair, Flags::empty()),
            },
            (Op::Freeze, &[source]) if next.is_never_poison(source) => next.in_all_lanes().bits(source),
            _ => return None,
        })
    }

    fn promised_bits(self, inst: ValueId) -> KnownBits {
        if self.scope.ignores_promises {
            return KnownBits::unknown(self.ir.width(inst));
        }
        let pieces = self.ir.range_pieces(inst);
        pieces
            .iter()
            .map(Range::known_bits)
            .reduce(|a, b| a.either(&b))
            .unwrap_or(KnownBits::unknown(self.ir.width(inst)))
    }

    fn bits_of_logic(self, value: ValueId, op: Op, [a, b]: [ValueId; 2]) -> KnownBits {
        let (ir, width, next) = (self.ir, self.ir.width(value), self.deeper());
        let (left, right) = (next.bits(a), next.bits(b));
        let mut known = left.binary(op, &right, Flags::empty());
        let above_lowest_one = |x: &KnownBits| !Int::low_ones(width, x.max_trailing_zeros() + 1);
        if left.is_non_zero() || right.is_non_zero() {
            if fits!(ir, [value], "and[X, neg(X)]").is_some() {
                let x = if left.max_trailing_zeros() <= right.max_trailing_zeros() { &left } else { &right };
                known = KnownBits {
                    zero: &x.zero | above_lowest_one(x),
                    one: &x.one & Int::one_bit(width, x.trailing_zeros()),
                };
            } else if let Some(it) = fits!(ir, [value], "xor[X, add(X, -1)]") {
                let x = if it['X'] == a { &left } else { &right };
                known = KnownBits { zero: above_lowest_one(x), one: Int::low_ones(width, x.trailing_zeros() + 1) };
            }
        }
        // Adding an odd number flips the lowest bit.
        if !known.zero.bit(0)
            && !known.one.bit(0)
            && let Some(it) = fits!(ir, [value], "and/or/xor[X, add/sub[X, Y]]")
            && next.bits(it['Y']).one.bit(0)
        {
            known = known.with(Int::one(width), op != Op::And);
        }
        known
    }

    fn bits_of_sum(self, op: Op, [a, b]: [ValueId; 2], flags: Flags) -> KnownBits {
        let right = self.deeper().bits(b);
        if right.is_unknown() && !flags.intersects(Flags::NO_WRAP) {
            return right;
        }
        let known = self.deeper().bits(a).binary(op, &right, flags);
        if op == Op::Add {
            return known.with_leading(self.deeper().leading_zeros_of_blend(a, b).unwrap_or(0), false);
        }
        let is_ordered = || self.decided_on_entry(Comparison::new(Predicate::Sle, b, a)) == Some(true);
        if flags.contains(Flags::NSW) && is_ordered() { known.with_sign(false) } else { known }
    }

    /// `a * (whole - share) + d * share` is at most `max(a, d) * whole`.
    fn leading_zeros_of_blend(self, left: ValueId, right: ValueId) -> Option<u32> {
        let ir = self.ir;
        let blend = |pair: [ValueId; 2]| {
            fits!(ir, pair, "mul[A, R=sub+nuw(W, S) | R=xor(S, W)] | R=sub+nuw(W, S) | R=xor(S, W), mul[D, S] | S")
        };
        let it = blend([left, right]).or_else(|| blend([right, left])).filter(|_| ir.is_int(ir.value_type(left)))?;
        let known = |letter| it.get(letter).map_or(Int::one(ir.width(left)).into(), |value| self.bits(value));
        let [a, d, whole, share] = ['A', 'D', 'W', 'S'].map(known);
        let subtracts = ir.op(it['R']) == Some(Op::Sub) || share.max(false).is_subset_of(&whole.one);
        if !subtracts || ![&a, &d, &whole, &share].iter().all(|known| known.is_non_negative()) {
            return None;
        }
        Some(saturating(Op::Mul, &a.max(false).umax(&d.max(false)), &whole.max(false), false).leading_zeros())
    }

    fn bits_of_product(self, [a, b]: [ValueId; 2], flags: Flags) -> KnownBits {
        let (next, width) = (self.deeper(), self.ir.width(a));
        let (left, right) = (next.bits(a), next.bits(b));
        let known = if a == b && next.is_never_undef(a) {
            let needed = 2 * (width - next.count_sign_bits(a) + 1);
            left.squared().with_leading(if needed < width { width - needed + 1 } else { 0 }, false)
        } else {
            left.binary(Op::Mul, &right, Flags::empty())
        };
        if !flags.contains(Flags::NSW) || known.is_negative() || known.is_non_negative() {
            return known;
        }
        let exceeds_one = |x: &KnownBits| x.is_non_negative() && x.one.active_bits() > 1;
        let have_one_sign = a == b || left.either(&right).is_negative() || left.either(&right).is_non_negative();
        if have_one_sign || (flags.contains(Flags::NUW) && (exceeds_one(&left) || exceeds_one(&right))) {
            known.with_sign(false)
        } else if (left.is_negative() && right.is_positive()) || (right.is_negative() && left.is_positive()) {
            known.with_sign(true)
        } else {
            known
        }
    }

    fn bits_of_arm(self, arm: ValueId, condition: ValueId, holds: bool) -> KnownBits {
        let known = self.bits(arm);
        let refined = known.both(&self.bits_given(arm, condition, holds));
        if refined != known && !refined.has_conflict() && self.is_never_undef(arm) { refined } else { known }
    }

    fn bits_of_bitcast(self, value: ValueId, source: ValueId) -> Option<KnownBits> {
        let ir = self.ir;
        let (width, source_width, from) = (ir.width(value), ir.width(source), ir.value_type(source));
        if let Some(kind) = ir.float_kind(ir.lane_type(source)) {
            ir.recast_lanes_of(value)?;
            let float = self.float_classes(source, FpClass::all());
            let mut known = KnownBits::unknown(width);
            if float.classes.is_empty() {
                return None;
            }
            if float.always(FpClass::INF | FpClass::ZERO) {
                let cases = [(FpClass::INF, Float::infinity(kind)), (FpClass::ZERO, Float::zero(kind))];
                let possible = cases.iter().filter(|(class, _)| !float.never(*class));
                let shared =
                    possible.map(|(_, number)| KnownBits::from(number.to_bits())).reduce(|a, b| a.either(&b))?;
                known = shared.map(|mask| mask & Int::max_signed(width));
            }
            return Some(float.sign.map_or(known.clone(), |sign| known.with_sign(sign)));
        }
        if !ir.is_vector(from) {
            return (!ir.is_vector(ir.value_type(value))).then(|| self.bits(source));
        }
        if !ir.is_int(ir.lane_type(source)) || !ir.is_int(ir.lane_type(value)) {
            return None;
        }
        let asked = self.asked_lanes(value);
        if width % source_width == 0 {
            let parts = width / source_width;
            let of_part = |part| self.in_lanes(Lanes::of(asked.clone().map(|lane| lane * parts + part))).bits(source);
            Some(
                (0..parts)
                    .fold(KnownBits::unknown(width), |known, part| known.inserted(&of_part(part), part * source_width)),
            )
        } else if source_width % width == 0 {
            let parts = source_width / width;
            let wide = self.in_lanes(Lanes::of(asked.clone().map(|lane| lane / parts))).bits(source);
            asked.map(|lane| wide.extract(lane % parts * width, width)).reduce(|a, b| a.either(&b))
        } else {
            None
        }
    }

    fn bits_of_address(self, value: ValueId, gep: Operation<'_>) -> KnownBits {
        let (ir, width) = (self.ir, self.ir.index_bits(self.ir.lane_type(value)));
        let plus = |base: KnownBits, offset: &KnownBits| {
            base.inserted(&base.resize(width).binary(Op::Add, offset, Flags::empty()), 0)
        };
        let (mut known, mut fixed) = (self.bits(gep.operands[0]), Int::zero(width));
        for step in ir.gep_steps(gep) {
            match step {
                _ if known.is_unknown() => return known,
                GepStep::Field(offset) => fixed = fixed + Int::new(width, offset),
                GepStep::Scaled { index, stride } => match ir.as_int(index) {
                    Some(index) => fixed = fixed + index.sext(width) * Int::new(width, stride),
                    None => {
                        known = plus(
                            known,
                            &self.bits(index).sext(width).binary(
                                Op::Mul,
                                &Int::new(width, stride).into(),
                                Flags::empty(),
                            ),
                        )
                    }
                },
            }
        }
        plus(known, &fixed.into())
    }

    fn trusted(self, flags: Flags) -> Flags {
        if self.scope.ignores_promises { flags - (Flags::NO_WRAP | Flags::EXACT) } else { flags }
    }

    fn bits_of_recurrence(self, phi: ValueId) -> Option<KnownBits> {
        let (ir, cycle) = (self.ir, self.ir.recurrence(phi)?);
        let (op, leads) = (ir[cycle.next].op, ir[cycle.next].operands[0] == phi);
        let unknown = KnownBits::unknown(ir.width(phi));
        let start_here = || self.deeper().at(phi).bits(cycle.start);
        match op {
            Op::Shl if leads => Some(unknown.with_trailing_zeros(start_here().trailing_zeros())),
            Op::LShr | Op::UDiv | Op::URem if leads || op == Op::URem => {
                Some(unknown.with_leading(start_here().leading_zeros(), false))
            }
            Op::AShr if leads => {
                let start = start_here();
                Some(unknown.with_leading(start.leading_zeros(), false).with_leading(start.leading_ones(), true))
            }
            Op::Add | Op::Sub | Op::And | Op::Or | Op::Mul => {
                let start = self.deeper().at_end_of(cycle.entry).bits(cycle.start);
                let step = self.deeper().at_end_of(cycle.latch).bits(cycle.step);
                let known = unknown.with_trailing_zeros(start.trailing_zeros().min(step.trailing_zeros()));
                let shared = start.either(&if op == Op::Sub { !&step } else { step });
                let keeps_sign = self.trusted(ir[cycle.next].flags).contains(Flags::NSW) && (leads || op != Op::Sub);
                let has_sign = shared.is_non_negative() || (shared.is_negative() && op != Op::Mul);
                Some(if keeps_sign && has_sign { known.with_sign(shared.is_negative()) } else { known })
            }
            _ => None,
        }
    }

    /// The values that a phi takes other than its own, each with the edge by which it comes.
    pub(super) fn fresh_incoming(self, phi: ValueId) -> impl Iterator<Item = (ValueId, BlockId, BlockId)> {
        let ir = self.ir;
        let others = ir[phi].incoming().filter(move |&(value, _)| value != phi);
        let traced = others.map(move |(value, from)| {
            let value = match ir.as_op(value, Op::Select) {
                Some([_, kept, new] | [_, new, kept]) if kept == phi => new,
                _ => value,
            };
            match ir.as_op::<2>(value, Op::Phi).and_then(|pair| pair.iter().position(|&it| it == phi)) {
                Some(kept) => (ir[value].operands[1 - kept], ir[value].blocks[1 - kept], ir[value].parent),
                None => (value, from, ir[phi].parent),
            }
        });
        traced.filter(move |&(value, ..)| value != phi)
    }

    fn bits_of_phi(self, phi: ValueId) -> Option<KnownBits> {
        let ir = self.ir;
        if self.depth >= MAX_DEPTH - 1 {
            return None;
        }
        let mut known = KnownBits::impossible(ir.width(phi));
        for (value, from, to) in self.fresh_incoming(phi) {
            let mut incoming = self.on_last_step().at_end_of(from).bits(value);
            if incoming.constant().is_none()
                && let Some((condition, holds)) = ir.edge_condition(from, to)
                && let Some(test) = ir.int_comparison(condition).and_then(|it| it.given(holds).about(value))
                && let Some(bound) = ir.splat_int(test.right)
            {
                incoming = incoming.both(&Range::compared(test.predicate, &bound).known_bits()).unless_conflicting();
            }
            known = known.either(&incoming);
            if known.is_unknown() {
                break;
            }
        }
        Some(known.unless_conflicting())
    }

    fn bits_of_call(self, call: ValueId) -> KnownBits {
        let ir = self.ir;
        let mut known = self.promised_bits(call);
        if let Some(range) = ir.range_attr(call) {
            known = known.both(&range.known_bits());
        }
        if let Some(argument) = ir.returned_argument(call).filter(|&it| ir.value_type(it) == ir[call].ty) {
            known = known.both(&self.deeper().in_all_lanes().bits(argument)).unless_conflicting();
        }
        let Some(id) = ir.intrinsic(call) else { return known };
        self.deeper().bits_of_intrinsic(call, id, &known).unwrap_or(known)
    }

    /// Only the rules for one operand keep what the call has `promised`.
    fn bits_of_intrinsic(self, call: ValueId, id: Intrinsic, promised: &KnownBits) -> Option<KnownBits> {
        use intrinsic::*;
        let (ir, width, args) = (self.ir, self.ir.width(call), self.ir[call].args());
        let arg = |index: usize| self.bits(args[index]);
        let count_up_to =
            |most: u32| promised.clone().with(!Int::low_ones(width, u32::BITS - most.leading_zeros()), false);
        if let Some((op, is_signed)) = saturating_operation(id) {
            return Some(arg(0).saturating(op, &arg(1), is_signed));
        }
        if let Some(order) = extremum_order(id) {
            let known = arg(0).extremum(order, &arg(1));
            return Some(self.signed_clamp(call).map_or(known.clone(), |range| known.both(&range.known_bits())));
        }
        let whole = || (self.in_all_lanes().bits(args[0]), ir.lanes(ir.value_type(args[0])).unwrap_or(1));
        Some(match id {
            ABS => promised.both(&arg(0).abs(ir.is_one(args[1]))),
            BITREVERSE | BSWAP => promised.both(&arg(0).map(|mask| mask.reversed(if id == BSWAP { 8 } else { 1 }))),
            CTLZ => count_up_to(arg(0).max_leading_zeros().min(width - u32::from(ir.is_one(args[1])))),
            CTTZ => count_up_to(arg(0).max_trailing_zeros().min(width - u32::from(ir.is_one(args[1])))),
            CTPOP => count_up_to(arg(0).max_ones()),
            FSHL | FSHR => {
                let amount = ir.splat_int(args[2])?.zext(width + 32).urem(&Int::new(width + 32, width)).limited(width);
                let left = if id == FSHL { amount } else { width - amount };
                arg(0).map(|mask| mask.shl(left)).both(&arg(1).map(|mask| mask.lshr(width - left)))
            }
            PTRMASK => arg(0).binary(Op::And, &arg(1).resize(width), Flags::empty()),
            VECTOR_REVERSE => self.in_reversed_lanes(call).bits(args[0]),
            VECTOR_REDUCE_AND | VECTOR_REDUCE_OR | VECTOR_REDUCE_UMAX | VECTOR_REDUCE_UMIN | VECTOR_REDUCE_SMAX
            | VECTOR_REDUCE_SMIN => whole().0,
            VECTOR_REDUCE_XOR => match whole() {
                (lane, count) if count % 2 == 0 => lane.binary(Op::Xor, &lane, Flags::empty()),
                (lane, _) => lane,
            },
            VECTOR_REDUCE_ADD => {
                let (lane, count) = whole();
                let kept =
                    lane.leading_zeros().max(lane.leading_ones()).saturating_sub(count.next_power_of_two().ilog2());
                let bounded = KnownBits::unknown(width).with_leading(kept, lane.is_negative());
                lane.constant().map_or(bounded, |lane| (lane * i64::from(count)).into())
            }
            _ => return None,
        })
    }
}
