//! Makes a copy, or the part of a tuple, read the earliest register that holds the same value and is of its kind.
//!
//! ```text
//! %1:vgpr_32 = COPY %0:sreg_32
//! %2:sreg_32 = COPY %1           =>   %2:sreg_32 = COPY %0
//! ```

use mir::{Function, Inst, Operand, RegClass, RegPart, SubReg, op};

use crate::ssa::CHAIN_LIMIT;

/// Which parts of which classes can share a register. Finding out is slow, and the same few pairs recur.
pub type Verdicts = rustc_hash::FxHashMap<[(RegClass, SubReg); 2], bool>;

/// `sees_tuples` turns on all but plain copies. Returns whether anything changed.
pub(crate) fn shorten_chains(func: &mut Function, inst: Inst, sees_tuples: bool, verdicts: &mut Verdicts) -> bool {
    let (data, result) = (&func[inst], func[inst].op(0));
    let Some(class) = func.class_of(result.reg()).filter(|_| result.is_virt()) else { return false };
    // Each source operand, what it reads, and which part of the result it gives.
    let sources: Vec<(usize, RegPart, SubReg)> = match data.opcode() {
        op::COPY => vec![(1, data.op(1).part(), result.sub())],
        _ if !sees_tuples => return false,
        op::INSERT_SUBREG if result.sub().is_none() => vec![(2, data.op(2).part(), data.op(3).imm_sub())],
        op::EXTRACT_SUBREG if data.op(1).sub().is_none() => {
            vec![(1, data.op(1).reg().part(data.op(2).imm_sub()), result.sub())]
        }
        op::REG_SEQUENCE => {
            (1..data.num_operands()).step_by(2).map(|at| (at, data.op(at).part(), data.op(at + 1).imm_sub())).collect()
        }
        _ => return false,
    };
    let mut changed = false;
    for (index, old, place) in sources {
        let class = func.class_of(result.reg()).unwrap_or(class);
        let earlier = std::iter::successors(Some(old), |&part| step(func, part, sees_tuples)).take(CHAIN_LIMIT).skip(1);
        let found = earlier.take_while(|part| part.reg.is_virt()).find(|part| {
            let pair = func.class_of(part.reg).map(|own| [(class, place), (own, part.sub)]);
            pair.is_some_and(|pair| *verdicts.entry(pair).or_insert_with(|| can_coalesce(func, pair[0], pair[1])))
        });
        let Some(new) = found.filter(|new| new.reg != old.reg) else { continue };
        if new.sub.is_some() {
            let with_part = func.facts.sub_class_with_sub_reg(func.class(new.reg), new.sub);
            if with_part.and_then(|class| func.constrain(new.reg, class)).is_none() {
                continue;
            }
        }
        if !func[inst].is_extract_subreg() {
            func.set_part(inst.op(index), new);
        } else if new.sub.is_some() {
            func.set_reg(inst.op(1), new.reg);
            func.set_operand(inst.op(2), new.sub);
        } else {
            func.set_reg(inst.op(1), new.reg);
            func.remove_operand(inst.op(2));
            func.set_opcode(inst, op::COPY);
        }
        func.clear_kills(new.reg);
        changed = true;
    }
    changed
}

/// Whether these parts of two registers could be the same physical register.
fn can_coalesce(func: &Function, a: (RegClass, SubReg), b: (RegClass, SubReg)) -> bool {
    match (a.1.is_some(), b.1.is_some()) {
        _ if a == b => true,
        (true, true) => func.facts.common_super_class(b.0, b.1, a.0, a.1).is_some(),
        (true, false) => func.facts.matching_super_class(a.0, b.0, a.1).is_some(),
        (false, true) => func.facts.matching_super_class(b.0, a.0, b.1).is_some(),
        (false, false) => func.facts.common_sub_class(a.0, b.0).is_some(),
    }
}

/// Where the definition of `part` takes its value from.
fn step(func: &Function, part: RegPart, sees_tuples: bool) -> Option<RegPart> {
    let (facts, data) = (func.facts, &func[func.definers(part.reg).next().filter(|_| part.reg.is_virt())?]);
    let defined = |operand: Operand| (!operand.is_undef()).then(|| operand.part());
    let within = |whole: RegPart, sub: SubReg| {
        let (class, sub) = (func.class_of(whole.reg), facts.compose(whole.sub, sub));
        (class.and_then(|class| facts.sub_class_with_sub_reg(class, sub)) == class).then(|| whole.reg.part(sub))
    };
    match data.opcode() {
        op::COPY if part.sub.is_none() => defined(data.op(1)),
        op::COPY => within(defined(data.op(1))?, part.sub),
        _ if !sees_tuples => None,
        op::REG_SEQUENCE => {
            let mut inputs =
                data.after_defs().chunks_exact(2).filter_map(|pair| Some((defined(pair[0])?, pair[1].imm_sub())));
            if let Some((input, _)) = inputs.clone().find(|input| input.1 == part.sub) {
                return Some(input);
            }
            let inner = |place: SubReg| {
                let covers = facts.lanes(place).covers(facts.lanes(part.sub));
                covers.then(|| facts.reverse_compose(place, part.sub)).filter(|sub| sub.is_some())
            };
            inputs.find_map(|(input, place)| Some((input, inner(place)?))).and_then(|(input, sub)| within(input, sub))
        }
        op::INSERT_SUBREG => {
            let (base, inserted, place) = (data.op(1), defined(data.op(2))?, data.op(3).imm_sub());
            let is_untouched = !facts.lanes(place).overlaps(facts.lanes(part.sub));
            let is_alike = base.sub().is_none() && func.class_of(base.reg()) == func.class_of(part.reg);
            if place == part.sub {
                Some(inserted)
            } else {
                (is_untouched && is_alike).then(|| base.reg().part(part.sub))
            }
        }
        op::EXTRACT_SUBREG => {
            let whole = defined(data.op(1)).filter(|whole| whole.sub.is_none() && part.sub.is_none())?;
            Some(whole.reg.part(data.op(2).imm_sub()))
        }
        op::SUBREG_TO_REG => {
            (data.op(3).imm_sub() == part.sub && data.op(2).sub().is_none()).then(|| data.op(2).reg().part(part.sub))
        }
        op::PHI if data.num_operands() == 3 => defined(data.op(1)),
        _ => None,
    }
}
