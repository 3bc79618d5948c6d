//! Merges a move that takes its value from another lane into the instructions that use it.
//!
//! ```text
//! %2 = V_MOV_B32_dpp %old, %0, 1, 15, 15, 1
//! %3 = V_ADD_U32_e32 %2, %1                   =>   %3 = V_ADD_U32_dpp undef %u, %0, %1, 1, 15, 15, 1
//! ```

use amdgpu_facts::op::*;
use codegen::ssa::CHAIN_LIMIT;

use super::values::lanes_may_change_before_uses;
use crate::expand::wide_moves::expand_dpp;
use crate::prelude::*;
use amdgpu::inst::dpp::{double_unit_takes, uses_double_unit};
use amdgpu::inst::modifier::{ABS, DST_OP_SEL, NEG, OP_SEL_0, OP_SEL_1};

type Outcome<T> = std::result::Result<T, &'static str>;

pub static PASS: Pass = Pass {
    name: "gcn-dpp-combine",
    title: "GCN DPP Combine",
    sentence: "Folds a cross-lane move into its users, as their DPP operand.",
    optional: true,
    needs: Properties::SSA,
    run: |func, _| {
        if !func.st().has(Feature::Dpp) {
            return Ok(());
        }
        let is_move =
            |&inst: &Inst| matches!(func[inst].opcode(), V_MOV_B32_dpp | V_MOV_B64_dpp | V_MOV_B64_DPP_PSEUDO);
        let moves: Vec<Inst> = func.blocks().flat_map(|block| func.insts(block).rev()).filter(is_move).collect();
        for mov in moves {
            if !func[mov].is_erased() && !combine(func, mov) && func[mov].opcode() != V_MOV_B32_dpp {
                for half in expand_dpp(func, mov) {
                    combine(func, half);
                }
            }
        }
        Ok(())
    },
    ..Pass::BASE
};

/// The instruction that computes `part`, seen through copies and tuples. `None` if the value is undefined.
fn true_def(func: &Function, mut part: RegPart) -> Option<Inst> {
    let mut def = func.def_of(part.reg).filter(|_| part.reg.is_virt())?;
    for _ in 0..CHAIN_LIMIT {
        let data = &func[def];
        let source = match data.opcode() {
            COPY | V_MOV_B32_e32 if data.op(1).is_virt() => data.op(1),
            REG_SEQUENCE if part.sub.is_some() => {
                data.after_defs().chunks(2).find(|pair| pair.last().is_some_and(|index| index.imm_sub() == part.sub))?
                    [0]
            }
            INSERT_SUBREG if part.sub.is_some() && data.op(3).imm_sub() == part.sub => data.op(2),
            INSERT_SUBREG if part.sub.is_some() && data.op(1).sub().is_none() => data.op(1).with_sub(part.sub),
            _ => break,
        };
        if source.is_undef() {
            return None;
        }
        part = source.part();
        let Some(next) = func.def_of(part.reg) else { break };
        def = next;
    }
    Some(def)
}

/// What the combined instructions do in the lanes that have no source lane or that the masks turn off.
#[derive(Clone, Copy)]
enum Fallback {
    /// All lanes are written, and one without a source reads 0. The register for the old value is not read.
    Zero(RegPart),
    /// The move gives this constant there. If that is the operation's identity, the result is the other source.
    Constant(i64),
}

struct Combination<'f> {
    func: &'f mut Function,
    mov: Inst,
    added: Vec<Inst>,
    replaced: Vec<Inst>,
    /// The operands of tuples that the value passed through.
    in_tuples: Vec<OpRef>,
}

/// Rewrites all users of `mov` or none. Returns which.
fn combine(func: &mut Function, mov: Inst) -> bool {
    let mut work = Combination { func, mov, added: Vec::new(), replaced: vec![mov], in_tuples: Vec::new() };
    let outcome = work.rewrite_users();
    let Combination { added, replaced, in_tuples, .. } = work;
    if let Err(reason) = outcome {
        func.declined(&[mov], || format!("is not combined with its users: {reason}"));
        for inst in added {
            func.erase(inst);
        }
        return false;
    }
    func.did(&replaced, || "the cross-lane move is now the DPP operand of its users".into());
    for inst in replaced {
        if !func[inst].is_erased() {
            func.erase(inst);
        }
    }
    for at in in_tuples {
        match func[at.inst].is_erased() {
            false if func.has_uses(func[at.inst].op(0).reg()) => func.set_undef(at, true),
            false => func.erase(at.inst),
            true => {}
        }
    }
    true
}

fn check(holds: bool, otherwise: &'static str) -> Outcome<()> {
    if holds { Ok(()) } else { Err(otherwise) }
}

impl Combination<'_> {
    fn rewrite_users(&mut self) -> Outcome<()> {
        const EXEC_CHANGES: &str = "EXEC may change before a use, or a use is too far away";
        let (func, data) = (&*self.func, &self.func[self.mov]);
        let result = data.op(0).reg();
        check([0, 1, 2].iter().all(|&index| data.op(index).is_virt()), "it has a physical register")?;
        check(!lanes_may_change_before_uses(func, self.mov, result), EXEC_CHANGES)?;
        let is_wide_control = double_unit_takes(&func.st(), data.named_imm(Name::DppCtrl));
        let has_wide_dpp = func.st().has(Feature::Dpp64bit);
        check(data.opcode() == V_MOV_B32_dpp || has_wide_dpp && is_wide_control, "there is no such DPP for 64 bits")?;

        let fallback = self.fallback()?;
        let mut uses: Vec<OpRef> = self.func.uses(result).collect();
        check(!uses.is_empty(), "it has none")?;
        while let Some(at) = uses.pop() {
            let (func, user) = (&*self.func, &self.func[at.inst]);
            if !user.is_reg_sequence() {
                let has_control = if has_wide_dpp {
                    is_wide_control || !uses_double_unit(func, user.opcode())
                } else {
                    !user.traits().contains(OpTraits::DP_ALU_32_BIT)
                };
                check(has_control, "a user runs on the 64-bit ALU, which lacks this control")?;
                self.rewrite(at, fallback)?;
                continue;
            }
            let tuple = user.op(0).reg();
            check(!lanes_may_change_before_uses(func, at.inst, tuple), EXEC_CHANGES)?;
            let index = user.find_exact_use(result).ok_or("it passes through two tuples")?;
            uses.extend(func.uses(tuple).filter(|&onward| func[onward].sub() == user.op(index + 1).imm_sub()));
            check(!uses.is_empty(), "it is used as a part of a whole tuple")?;
            self.in_tuples.push(at.inst.op(index));
        }
        Ok(())
    }

    fn fallback(&mut self) -> Outcome<Fallback> {
        let (func, data) = (&*self.func, &self.func[self.mov]);
        let (old, class) = (data.op(1).part(), func.class(data.op(0).reg()));
        let def = true_def(func, old).filter(|&def| !func[def].is_implicit_def());
        let is_move = |&def: &Inst| {
            matches!(func[def].opcode(), COPY | V_MOV_B32_e32 | V_MOV_B64_PSEUDO | V_MOV_B64_e32 | V_MOV_B64_e64)
        };
        let constant = def.filter(is_move).and_then(|def| func[def].op(1).as_imm());
        let writes_all = [Name::RowMask, Name::BankMask].iter().all(|&name| data.named_imm(name) == 15);
        let reads_zero = data.named_imm(Name::BoundCtrl) != 0;
        if !writes_all || !reads_zero && constant != Some(0) {
            let constant = constant.ok_or("some lanes keep the old value, which is not a constant")?;
            check(constant == 0 || !reads_zero, "some lanes read 0 and others keep the old value")?;
            return Ok(Fallback::Constant(constant));
        }
        if def.is_none() {
            return Ok(Fallback::Zero(old));
        }
        let unread = self.func.new_reg(class);
        self.added.push(self.func.emitter(self.mov).put(IMPLICIT_DEF, unread, []));
        Ok(Fallback::Zero(unread.into()))
    }

    fn rewrite(&mut self, at: OpRef, fallback: Fallback) -> Outcome<()> {
        let (func, user, data) = (&*self.func, at.inst, &self.func[at.inst]);
        let opcode = |func: &Function, inst: Inst| dpp_form(func, inst, fits_short_form(func, user));
        let has_long_dpp = func.st().has_vop3_dpp() && (data.is_vop3() || data.is_vop3p() || data.is_vopc());
        check(
            fits_short_form(func, user) || has_long_dpp || data.is_vop1() || data.is_vop2(),
            "a user's encoding has no DPP",
        )?;
        check(!data.modifies_reg(reg::EXEC), "a user writes EXEC")?;
        let is_first = data.index_of(Name::Src0) == Some(at.index);
        check(
            is_first || data.index_of(Name::Src1) == Some(at.index) && data.is_commutable(),
            "only the first source can be DPP",
        )?;
        let sources = [Name::Src0, Name::Src1, Name::Src2].map(|name| data.named(name));
        check(sources.iter().filter(|&&source| source == Some(func[at])).count() == 1, "a user reads it twice")?;

        let model = if is_first { user } else { self.func.emit_duplicate(user, user) };
        let is_ready = is_first || self.func.swap_sources(model);
        let new = check(is_ready, "a user cannot be commuted")
            .and_then(|()| self.dpp_inst(model, opcode(self.func, model)?, fallback));
        if !is_first {
            self.func.erase(model);
        }
        let new = self.func.emit_for(user, new?.because_of(self.mov));
        self.added.push(new);
        let sources = [Name::Src0, Name::Src1, Name::Src2].into_iter().map_while(|name| self.func.named(new, name));
        sources.filter_map(|source| self.func.objection_to(source, self.func[source])).next().map_or(Ok(()), Err)?;
        self.replaced.push(user);
        Ok(())
    }

    fn dpp_inst(&self, model: Inst, opcode: Opcode, fallback: Fallback) -> Outcome<NewInst> {
        use Name::*;
        let (func, data, mov) = (&*self.func, &self.func[model], &self.func[self.mov]);
        let old = match fallback {
            Fallback::Zero(old) => old,
            Fallback::Constant(constant) => {
                let other = data.named(Src1).filter(|other| other.is_virt() && is_identity(data.opcode(), constant));
                let other = other.ok_or("the old value is not the identity of a user's operation")?.part();
                let (own, wanted) = (func.class(other.reg), func.class(mov.op(0).reg()));
                let fits = if other.sub.is_some() {
                    facts().matching_super_class(own, wanted, other.sub) == Some(own)
                } else {
                    own == wanted
                };
                check(fits, "a user's other source is not a VGPR")?;
                other
            }
        };
        let compares = opcode.is_vopc() || forms::e32(data.opcode()).is_some_and(|short| short.is_vopc());
        check(opcode.has_operand(Old) || compares, "a user accumulates into its result")?;
        check(
            opcode.has_operand(Src2) || !data.has_operand(Src2),
            "a user's third source has no place in the DPP form",
        )?;
        let modifiers = [Src0Modifiers, Src1Modifiers, Src2Modifiers].map(|name| data.named_imm(name));
        if func.st().has_vop3_dpp() {
            let writes_high = !data.is_vop3p() && modifiers[0] & DST_OP_SEL != 0;
            let selects = data.has_operand(OpSel) && (writes_high || modifiers.iter().any(|bits| bits & OP_SEL_0 != 0))
                || data.has_operand(OpSelHi) && modifiers.iter().any(|bits| bits & OP_SEL_1 == 0);
            check(!selects, "a user selects halves with op_sel")?;
        }
        let operand = |index: usize| match amdgpu_facts::operand_name(opcode, index)? {
            Old => Some(Operand::from(old).with(RegFlags::UNDEF.when(true_def(func, old).is_none()))),
            Src0 => Some(mov.op(2).without(RegFlags::KILL)),
            name @ (DppCtrl | RowMask | BankMask) => mov.named(name),
            BoundCtrl => Some(Operand::Imm(matches!(fallback, Fallback::Zero(_)).into())),
            name @ (Src0Modifiers | Src1Modifiers) => Some(Operand::Imm(data.named_imm(name))),
            OpSel => Some(Operand::Imm(0)),
            OpSelHi => Some(Operand::Imm(7)),
            name => data.named(name),
        };
        Ok(build(opcode).ops((0..facts().desc(opcode).num_operands()).filter_map(operand)).flags(data.flags))
    }
}

/// Whether a VOP3 has nothing that the 32-bit DPP encoding lacks.
fn fits_short_form(func: &Function, inst: Inst) -> bool {
    use Name::*;
    let data = &func[inst];
    data.is_vop3()
        && func.e32_form(data.opcode()).is_some()
        && !data.traits().contains(OpTraits::TRUE16)
        && data.named(Sdst).is_none_or(|carry| !func.has_uses(carry.reg()))
        && [Src0Modifiers, Src1Modifiers].iter().all(|&name| data.named_imm(name) & !(ABS | NEG) == 0)
        && [Clamp, Omod, ByteSel].iter().all(|&name| data.named_imm(name) == 0)
}

fn dpp_form(func: &Function, inst: Inst, shortens: bool) -> Outcome<Opcode> {
    let (st, opcode) = (func.st(), func[inst].opcode());
    check(!(st.uses_real_true16() && opcode.traits().contains(OpTraits::TRUE16)), "a user is a true16 instruction")?;
    let short = if shortens { forms::e32(opcode) } else { Some(opcode) }.and_then(forms::dpp32);
    let long = if st.has_vop3_dpp() { forms::dpp64(opcode) } else { None };
    short.into_iter().chain(long).find(|&form| st.has_encoding(form)).ok_or("a user has no DPP form on this CPU")
}

fn is_identity(opcode: Opcode, value: i64) -> bool {
    match forms::e32(opcode).unwrap_or(opcode) {
        V_ADD_U32_e32 | V_ADD_CO_U32_e32 | V_SUBREV_U32_e32 | V_SUBREV_CO_U32_e32 => value == 0,
        V_OR_B32_e32 | V_XOR_B32_e32 | V_MAX_U32_e32 => value == 0,
        V_AND_B32_e32 | V_MIN_U32_e32 => value as i32 == -1,
        V_MIN_I32_e32 => value as i32 == i32::MAX,
        V_MAX_I32_e32 => value as i32 == i32::MIN,
        V_MUL_I32_I24_e32 | V_MUL_U32_U24_e32 => value == 1,
        _ => false,
    }
}
