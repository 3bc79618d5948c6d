//! Comparisons that have a cheaper form: a carry, a test of bits, or a test of a float's class.

use ir::FpClass;
use ir_analysis::fits;
use ir_analysis::legality::NodeOp;
use ir_analysis::values::{Comparison, Scope, Shapes};

use super::Site;
use crate::edit::dead::erase_if_dead;
use crate::prelude::*;

/// How many users of an operand are searched for a subtraction.
const MAX_USERS: usize = 128;

/// An operation whose carry a comparison computes again.
#[derive(Clone, Copy)]
struct Carry {
    intrinsic: Intrinsic,
    /// An `add` or `sub`, or the complement in `~a < b`.
    math: ValueId,
    operands: [ValueId; 2],
    /// Whether anything but the comparison needs the result.
    is_result_used: bool,
}

fn carry_of_sum(ir: &Module, test: Comparison) -> Option<Carry> {
    let carry = |math, operands, own_uses| {
        let is_result_used = ir.uses(math).len() > own_uses;
        ir.instruction(math).map(|_| Carry { intrinsic: intrinsic::UADD_WITH_OVERFLOW, math, operands, is_result_used })
    };
    let Comparison { predicate, left, right, .. } =
        if test.predicate == Predicate::Ugt { test.swapped() } else { test };
    if predicate == Predicate::Ult {
        return match ir.as_op(left, Op::Add) {
            Some(operands) if operands.contains(&right) => carry(left, operands, 1),
            _ if ir.has_one_use(left) => carry(left, [ir.not_of(left)?, right], 1),
            _ => None,
        };
    }
    for (sum, zero) in [(left, right), (right, left)] {
        if predicate == Predicate::Eq && fits!(ir, [sum, zero], "add[_, 1], 0").is_some() {
            return carry(sum, ir.as_op(sum, Op::Add)?, 1);
        }
    }
    // `x + 1` carries if `x` is all ones, and `x + -1` unless it is zero.
    let step = match predicate {
        _ if ir.is_constant(left) => return None,
        Predicate::Eq if ir.all_ints(right, Int::is_all_ones) => Module::is_one,
        Predicate::Ne if ir.all_ints(right, Int::is_zero) => Module::is_all_ones,
        _ => return None,
    };
    ir.users(left).find_map(|user| match ir.as_op(user, Op::Add)? {
        [from, amount] if from == left && step(ir, amount) => carry(user, [from, amount], 0),
        _ => None,
    })
}

fn borrow_of_difference(ir: &mut Module, test: Comparison) -> Option<Carry> {
    let Comparison { left, right, .. } = test;
    let operands @ [a, b] = match test.predicate {
        _ if ir.is_constant(left) && ir.is_constant(right) => return None,
        Predicate::Ult => [left, right],
        Predicate::Ugt => [right, left],
        Predicate::Eq if ir.all_ints(right, Int::is_zero) => [left, ir.int(ir.value_type(left), 1)],
        Predicate::Ne if ir.all_ints(right, Int::is_zero) => [right, left],
        _ => return None,
    };
    let opposite = ir.splat_int(b).map(|amount| -&amount);
    let subtracts = |&user: &ValueId| match ir.as_op(user, Op::Add) {
        Some([from, amount]) => from == a && opposite.is_some() && ir.splat_int(amount) == opposite,
        None => ir.as_op(user, Op::Sub) == Some(operands),
    };
    let math = ir.users(if ir.is_constant(a) { b } else { a }).find(subtracts)?;
    Some(Carry { intrinsic: intrinsic::USUB_WITH_OVERFLOW, math, operands, is_result_used: ir.is_used(math) })
}

impl Site<'_> {
    pub(super) fn visit_comparison(&mut self, inst: ValueId) -> bool {
        let Some(test) = self.ir.comparison(inst) else { return false };
        if test.predicate.is_float() {
            return self.test_class(inst, test);
        }
        carry_of_sum(self.ir, test).is_some_and(|carry| self.use_carry(inst, carry))
            || borrow_of_difference(self.ir, test).is_some_and(|borrow| self.use_carry(inst, borrow))
            || self.test_single_bit(inst, test)
            || self.follow_subtractions(inst, test)
    }

    /// Whether the arithmetic can be done at the comparison. Only a loop's increment may come from another block.
    fn can_meet(&self, math: ValueId, comparison: ValueId) -> bool {
        let (ir, home, block) = (&*self.ir, self.ir[math].parent, self.ir[comparison].parent);
        if home == block || !ir.has_one_use(math) || !self.is_increment(math) {
            return home == block;
        }
        let (loops, dominators) = (&self.shape().loops, &self.shape().dominators);
        let latch = loops.of(home).and_then(|id| loops.latch(ir, id));
        loops.of(block) == loops.of(home)
            && (dominators.dominates(block, home) || latch.is_some_and(|latch| dominators.dominates(block, latch)))
    }

    fn use_carry(&mut self, comparison: ValueId, carry: Carry) -> bool {
        let (math, ty) = (carry.math, self.value_type(carry.math));
        let is_worth_it = match carry.intrinsic {
            intrinsic::USUB_WITH_OVERFLOW => self.legality.is_native(NodeOp::Usubo, ty),
            _ => {
                self.legality.is_native(NodeOp::Uaddo, ty)
                    || carry.is_result_used && !ty.is_vector() && self.legality.is_listed(ty)
            }
        };
        if !is_worth_it || !self.can_meet(math, comparison) {
            return false;
        }
        let ir = &mut *self.ir;
        let has_result = ir[math].op != Op::Xor;
        let is_earlier = has_result && ir[math].parent == ir[comparison].parent && ir.comes_before(math, comparison);
        let overload = ir[math].ty;
        let b = &mut Builder::before(ir, if is_earlier { math } else { comparison });
        let both = b.call_intrinsic(carry.intrinsic, &[overload], &carry.operands);
        if has_result {
            let result = b.named("math").extract_value(both, &[0]);
            b.replace_uses(math, result);
        }
        let flag = b.named("ov").extract_value(both, &[1]);
        b.replace(comparison, flag);
        b.erase(math);
        self.cx.did(both, || "its carry takes the place of a comparison");
        self.restarts = true;
        true
    }

    /// Tests of whether a count of ones is one, or at most one.
    fn test_single_bit(&mut self, inst: ValueId, test: Comparison) -> bool {
        use Predicate::{Eq, Ne, Ugt, Ule, Ult};
        let Some([value]) = self.ir.as_intrinsic(test.left, intrinsic::CTPOP) else { return false };
        let bound = self.ir.splat_int(self.ir.lenient_splat(test.right)).and_then(|bound| bound.to_u64());
        if !matches!((test.predicate, bound), (Eq | Ne | Ugt, Some(1)) | (Ult, Some(2))) {
            return false;
        }
        let (is_exact, asks_for_one) = (test.predicate.is_equality(), matches!(test.predicate, Eq | Ult));
        let must_exclude_zero = is_exact && !Scope::new(self.cx).on(self.ir).is_non_zero(test.left);
        if self.legality.is_native(NodeOp::Ctpop, self.value_type(value)) {
            if !is_exact || must_exclude_zero {
                return false;
            }
            if asks_for_one {
                let two = self.ir.int(self.ir.value_type(value), 2);
                self.ir.set_operand(inst, 1, two);
            }
            *self.ir.detail_mut(inst) = Detail::Predicate(if asks_for_one { Ult } else { Ugt });
            self.cx.did(inst, || "made a test of order, since the count cannot be zero");
            return true;
        }
        self.cx.did(inst, || "tests for a power of two without counting the ones");
        let b = &mut Builder::before(self.ir, inst);
        let below = b.add(value, -1);
        let new = if must_exclude_zero {
            let changed = b.xor(value, below);
            b.compare(if asks_for_one { Ugt } else { Ule }, changed, below)
        } else {
            let rest = b.and(value, below);
            b.compare(if asks_for_one { Eq } else { Ne }, rest, 0)
        };
        self.ir.replace_uses(inst, new);
        erase_if_dead(self.ir, inst);
        true
    }

    /// Puts the operands in the order in which most subtractions have them.
    fn follow_subtractions(&mut self, inst: ValueId, Comparison { predicate, left, right, .. }: Comparison) -> bool {
        let ir = &mut *self.ir;
        if ir.is_constant(left)
            || ir.is_constant(right)
            || !ir.is_int(ir.value_type(left))
            || ir.uses(left).len() > MAX_USERS
        {
            return false;
        }
        let count = |operands| ir.users(left).filter(|&user| ir.as_op(user, Op::Sub) == Some(operands)).count();
        if count([right, left]) <= count([left, right]) {
            return false;
        }
        ir.swap_operands(inst);
        *ir.detail_mut(inst) = Detail::Predicate(predicate.swapped());
        self.cx.did(inst, || "its operands were swapped, to match a subtraction of them");
        true
    }

    /// A comparison of a magnitude with infinity, where taking the magnitude would cost something.
    fn test_class(&mut self, inst: ValueId, test: Comparison) -> bool {
        let ir = &mut *self.ir;
        let Some([value]) = ir.as_intrinsic(test.left, intrinsic::FABS) else { return false };
        let classes = match test.predicate {
            Predicate::FOeq | Predicate::FOge => FpClass::INF,
            Predicate::FUeq | Predicate::FUge => FpClass::INF | FpClass::NAN,
            Predicate::FOne | Predicate::FOlt => FpClass::FINITE,
            Predicate::FUne | Predicate::FUlt => FpClass::FINITE | FpClass::NAN,
            _ => return false,
        };
        let is_infinity = ir.all_floats(test.right, |it| it == Float::from_f64(it.kind, f64::INFINITY));
        if !is_infinity || self.hooks.has_free_abs(self.value_type(value)) {
            return false;
        }
        let (ty, mask) = (self.ir.value_type(value), self.ir.i32(classes.bits()));
        let new = Builder::before(self.ir, inst).call_intrinsic(intrinsic::IS_FPCLASS, &[ty], &[value, mask]);
        self.cx.did(new, || "a test of the class, since fabs is not free on this type");
        self.ir.replace_uses(inst, new);
        erase_if_dead(self.ir, inst);
        true
    }

    /// `freeze (cmp x, c)` becomes `cmp (freeze x), c`, which a branch can use directly.
    pub(super) fn freeze_before_comparing(&mut self, freeze: ValueId) -> bool {
        let (ir, comparison) = (&*self.ir, self.ir[freeze].operands[0]);
        let Some(data) = ir.instruction(comparison).filter(|data| data.op.is_comparison()) else { return false };
        let is_number =
            |value| matches!(ir.as_constant(value), Some(Constant::Int(_) | Constant::Float(_) | Constant::Null));
        let variables: Vec<usize> = (0..2).filter(|&index| !is_number(data.operands[index])).collect();
        if variables.len() == 2 || data.flags.intersects(Flags::FAST) || !ir.has_one_use(comparison) {
            return false;
        }
        if let [index] = variables[..] {
            let value = data.operands[index];
            let draft = Draft::new(Op::Freeze, ir.value_type(value), &[value]);
            let frozen = self.insert(Pos::Before(comparison), draft, "", freeze);
            self.cx.did(frozen, || "moved from the result of the comparison to its operand");
            self.ir.take_name(frozen, freeze);
            self.ir.set_operand(comparison, index, frozen);
        }
        self.ir.replace(freeze, comparison);
        true
    }
}
