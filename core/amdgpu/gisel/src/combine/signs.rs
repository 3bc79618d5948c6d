//! A negation costs nothing as the modifier of an input. One that cannot be that moves up, into what it negates.
//!
//! ```text
//! %2 = G_FMUL %0, %1          %4 = G_FNEG %1
//! %3 = G_FNEG %2         =>   %2 = G_FMUL %0, %4
//! G_STORE %3                  G_STORE %2
//! ```

use super::prelude::*;

fn ignores_zero_signs(function: &mir::ir::Function) -> bool {
    function.attr("no-signed-zeros-fp-math") == Some("true")
}

/// llc reads that attribute as it translates a function. Given MIR, it is left with some other function's.
pub(super) fn check_licence(func: &Function) -> Result<()> {
    let Some(negation) = func.body().find(|&inst| func[inst].opcode() == G_FNEG) else { return Ok(()) };
    let own = ignores_zero_signs(func.ir_function());
    let mut definitions = func.ir.definitions().into_iter().filter_map(|id| func.ir.function(id));
    if definitions.any(|other| ignores_zero_signs(other) != own) {
        let what = "combining a negation in MIR whose functions differ in \"no-signed-zeros-fp-math\"";
        return Err(Error::unsupported(what).on(negation));
    }
    Ok(())
}

/// How an operation gives the opposite of its result.
struct Turn {
    /// The operands of which one is negated.
    factors: Option<[usize; 2]>,
    /// The operands that all are.
    terms: &'static [usize],
    opcode: Opcode,
}

fn turn_of(def: Root) -> Option<Turn> {
    const EXTREMES: [[Opcode; 2]; 4] = [
        [G_FMINNUM, G_FMAXNUM],
        [G_FMINNUM_IEEE, G_FMAXNUM_IEEE],
        [G_FMINIMUM, G_FMAXIMUM],
        [G_AMDGPU_FMIN_LEGACY, G_AMDGPU_FMAX_LEGACY],
    ];
    let opcode = def.opcode();
    if let Some([_, opposite]) = EXTREMES.into_iter().flat_map(both_ways).find(|pair| pair[0] == opcode) {
        need!(!is_inline_only_as_it_is(def, def.reg(2)));
        return Some(Turn { factors: None, terms: &[1, 2], opcode: opposite });
    }
    let may_flip_zero = def.has(InstFlags::NO_SIGNED_ZEROS) || def.read(|func| ignores_zero_signs(func.ir_function()));
    let (factors, terms): (_, &[usize]) = match opcode {
        G_FADD | G_FSUB if may_flip_zero => (None, &[1, 2]),
        G_FMA | G_FMAD if may_flip_zero => (Some([1, 2]), &[3]),
        G_FMUL => (Some([1, 2]), &[]),
        G_FPEXT
        | G_FPTRUNC
        | G_FRINT
        | G_FNEARBYINT
        | G_INTRINSIC_TRUNC
        | G_INTRINSIC_ROUND
        | G_INTRINSIC_ROUNDEVEN
        | G_FSIN
        | G_FCANONICALIZE
        | G_AMDGPU_RCP_IFLAG => (None, &[1]),
        G_INTRINSIC => match def.read(|func| func.intrinsic(def.inst))? {
            intrinsic::RCP | intrinsic::RCP_LEGACY | intrinsic::SIN if def.has_shape(1, 1) => (None, &[2]),
            intrinsic::FMUL_LEGACY if def.has_shape(1, 2) => (Some([2, 3]), &[]),
            intrinsic::FMED3 if def.has_shape(1, 3) => (None, &[2, 3, 4]),
            intrinsic::FMA_LEGACY if may_flip_zero && def.has_shape(1, 3) => (Some([2, 3]), &[4]),
            _ => return None,
        },
        _ => return None,
    };
    Some(Turn { factors, terms, opcode })
}

/// 0 and 1/(2π) are inline constants, and their opposites are not.
fn is_inline_only_as_it_is(c: Root, reg: Reg) -> bool {
    let Some(bits) = c.float_or_splat(reg).map(|number| number.to_bits()) else { return false };
    let is_inverse_two_pi = matches!(
        (bits.bits(), bits.to_u64()),
        (16, Some(0x3118)) | (32, Some(0x3e22_f983)) | (64, Some(0x3fc4_5f30_6dc9_c882))
    );
    bits.is_zero() || is_inverse_two_pi && st(c).has(Feature::Inv2piInlineImm)
}

fn takes_modifiers(user: Root) -> bool {
    use intrinsic::{DIV_SCALE, INTERP_MOV, INTERP_P1, INTERP_P1_F16, INTERP_P2, INTERP_P2_F16};
    let called = user.read(|func| func.intrinsic(user.inst));
    user.mem(0).is_none()
        && !matches!(called, Some(INTERP_P1 | INTERP_P2 | INTERP_MOV | INTERP_P1_F16 | INTERP_P2_F16 | DIV_SCALE))
        && !matches!(user.opcode(), COPY | G_PHI | G_SELECT | G_FDIV | G_FREM | G_BITCAST | G_ANYEXT)
        && !matches!(user.opcode(), G_BUILD_VECTOR | G_BUILD_VECTOR_TRUNC | INLINEASM | INLINEASM_BR)
        && !matches!(user.opcode(), G_INTRINSIC_W_SIDE_EFFECTS | G_INTRINSIC_CONVERGENT_W_SIDE_EFFECTS)
}

/// Whether it has the long encoding anyway, so that a modifier costs no bytes.
fn is_long(user: Root) -> bool {
    user.read(|func| {
        let data = &func[user.inst];
        let first = data.op(0).as_reg().and_then(|reg| func.type_of(reg));
        data.num_operands() > 3 + usize::from(func.intrinsic(user.inst).is_some())
            || first.is_some_and(|ty| ty.element_bits == 64)
    })
}

/// Whether all users of `reg` can negate it, and no more than `most_grown` get longer for that.
fn is_free_to_negate(c: Root, reg: Reg, most_grown: usize) -> bool {
    let users = c.users(reg);
    users.iter().all(|&user| takes_modifiers(user)) && users.iter().filter(|&&it| !is_long(it)).count() <= most_grown
}

pub(super) fn negation_into_inputs(c: Root) -> Option<Done> {
    let (negated, value) = (c.result(), c.reg(1));
    let def = c.maker(value)?;
    let turn = turn_of(def)?;
    need!(match c.is_used_once(value) {
        true => !is_free_to_negate(c, negated, 0),
        false => !is_free_to_negate(c, negated, 4) && is_free_to_negate(c, value, 4),
    });

    c.go_to(def.inst);
    let positive = |index: usize| c.arg_of(def.reg(index), G_FNEG);
    let factor = turn.factors.map(|[first, second]| if positive(first).is_some() { first } else { second });
    for index in factor.into_iter().chain(turn.terms.iter().copied()) {
        def.change_reg(index, positive(index).unwrap_or_else(|| c.fneg(def.reg(index))));
    }
    if turn.opcode != def.opcode() {
        def.change_to(turn.opcode, &[]);
    }
    if c.is_used_once(value) {
        return c.is(value);
    }
    // The other users get the old value back by a negation, which they take as a modifier.
    let turned = c.fresh(c.own_type());
    def.change_reg(0, turned);
    c.forward(negated, turned);
    c.go_to(c.read(|func| func.next(def.inst))?);
    c.to(value).flagged().fneg(turned);
    Some(Replaced)
}
