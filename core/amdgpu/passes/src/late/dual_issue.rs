//! Fuses two neighbouring, independent vector instructions into one that a wave of 32 issues at once.
//!
//! ```text
//! $vgpr0 = V_MUL_F32 $vgpr2, $vgpr3
//! $vgpr1 = V_ADD_F32 $vgpr4, $vgpr5    =>    $vgpr0, $vgpr1 = V_DUAL_MUL_F32_X_ADD_F32 $vgpr2, $vgpr3, $vgpr4, $vgpr5
//! ```

use amdgpu::inst::modifier;
use smallvec::SmallVec;

use super::vgpr_pages::page_of;
use crate::prelude::*;

pub const DUAL_ISSUE: Flag<bool> =
    Flag::switch("amdgpu-enable-vopd", true, "Pairs vector instructions for dual issue.");

pub static PASS: Pass = Pass {
    name: "gcn-create-vopd",
    title: "GCN Create VOPD Instructions",
    sentence: "Fuses pairs of independent vector instructions into dual-issue ones, in wave32 from gfx11 on.",
    group: Group::Late,
    optional: true,
    run,
    ..Pass::BASE
};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Form {
    /// VOPD, which has room for a literal.
    Short,
    /// VOPD3, which has room for negations and third sources.
    Long,
}

impl Form {
    /// In order of preference.
    fn all(st: &Subtarget) -> &'static [Form] {
        if st.has_long_dual_issue() { &[Form::Short, Form::Long] } else { &[Form::Short] }
    }

    fn pairs(self, st: &Subtarget) -> amdgpu_facts::forms::DualForms {
        st.dual_forms(self == Form::Long)
    }

    /// The number of register banks for each source. The two halves must use different ones.
    fn source_banks(self) -> [u32; 3] {
        match self {
            Form::Short => [4, 4, 2],
            Form::Long => [4, 4, 4],
        }
    }
}

struct Dual {
    opcode: Opcode,
    form: Form,
    /// X, then Y.
    halves: [Inst; 2],
}

const SOURCE_MODIFIERS: [Name; 3] = [Name::Src0Modifiers, Name::Src1Modifiers, Name::Src2Modifiers];
/// Their names in each half of a dual instruction.
const DUAL_MODIFIERS: [[Name; 3]; 2] = [
    [Name::Src0XModifiers, Name::Vsrc1XModifiers, Name::Vsrc2XModifiers],
    [Name::Src0YModifiers, Name::Vsrc1YModifiers, Name::Vsrc2YModifiers],
];

pub fn is_available(st: &Subtarget) -> bool {
    st.has(Feature::Vopd) && st.is_wave32()
}

pub fn can_be_half(st: &Subtarget, opcode: Opcode) -> bool {
    can_be_x(st, opcode) || Form::all(st).iter().any(|form| form.pairs(st).can_be_y(opcode))
}

pub fn can_be_x(st: &Subtarget, opcode: Opcode) -> bool {
    Form::all(st).iter().any(|form| form.pairs(st).can_be_x(opcode))
}

/// Whether `first` and `second` could be fused if they stood together in this order.
pub fn can_pair(func: &Function, first: Inst, second: Inst) -> bool {
    pair(func, first, second).is_ok()
}

/// The part of [`can_pair`] that depends on nothing but the opcodes and the registers.
pub fn registers_suit(func: &Function, first: Inst, second: Inst) -> bool {
    let (a, b) = (&func[first], &func[second]);
    let suits =
        |&form: &Form| as_halves(func, first, second, form).is_some() && bank_objection(func, a, b, form).is_none();
    !reads_result(b, a) && Form::all(&func.st()).iter().any(suits)
}

/// A number that a half needs the pair's one literal for.
pub fn literal_of(func: &Function, half: Inst) -> Option<i64> {
    let data = &func[half];
    let source = func.named(half, Name::Src0).filter(|&at| func[at].is_imm() && !func.is_inline_at(at));
    let literal = source.map(|at| func[at]).or_else(|| constant_of(data))?;
    literal.is_imm().then(|| literal.imm())
}

/// The constant of `V_FMAAK` and `V_FMAMK`.
fn constant_of(data: &InstData) -> Option<Operand> {
    (2..data.num_explicit()).find(|&index| data.operand_type(index).is_kimm()).map(|index| data.op(index))
}

fn reads_result(reader: &InstData, writer: &InstData) -> bool {
    reader.after_defs().iter().any(|input| input.is_reg() && writer.modifies_reg(input.reg()))
}

fn run(func: &mut Function, _: &mut Context) -> Result<()> {
    if !is_available(&func.st()) {
        return Ok(());
    }
    for block in func.block_list() {
        let mut previous = None;
        for second in func.insts(block).without_debug().collect::<Vec<_>>() {
            let Some(first) = previous.replace(second) else { continue };
            match pair(func, first, second) {
                Ok(dual) => {
                    fuse(func, dual);
                    previous = None;
                }
                Err(Some(reason)) => {
                    func.declined(&[second, first], || format!("Not fused with {}: {reason}.", func[first].name()));
                }
                Err(None) => {}
            }
        }
    }
    Ok(())
}

/// Fails with a reason if the opcodes would go together, and the operands do not.
fn pair(func: &Function, first: Inst, second: Inst) -> std::result::Result<Dual, Option<&'static str>> {
    let mut reason = None;
    for dual in Form::all(&func.st()).iter().filter_map(|&form| as_halves(func, first, second, form)) {
        reason = objection(func, first, second, dual.form);
        if reason.is_none() {
            return Ok(dual);
        }
    }
    Err(reason)
}

fn as_halves(func: &Function, first: Inst, second: Inst, form: Form) -> Option<Dual> {
    let pairs = form.pairs(&func.st());
    let fits = |&[x, y]: &[Inst; 2]| pairs.can_be_x(func[x].opcode()) && pairs.can_be_y(func[y].opcode());
    let halves = [[first, second], [second, first]].into_iter().find(fits)?;
    if halves.iter().any(|&half| func[half].is_dpp() || func[half].is_vop3() && form == Form::Short) {
        return None;
    }
    Some(Dual { opcode: pairs.pair(func[halves[0]].opcode(), func[halves[1]].opcode())?, form, halves })
}

/// The operands that a half keeps, but for its result. A constant or a truth table counts as one.
fn sources(data: &InstData) -> SmallVec<[Operand; 3]> {
    let third = if data.has_operand(Name::Bitop3) { Name::Bitop3 } else { Name::Src2 };
    match data.has_operand(Name::Imm) {
        true => (1..=3).map(|index| data.op(index)).collect(),
        false => [Name::Src0, Name::Src1, third].into_iter().filter_map(|name| data.named(name)).collect(),
    }
}

fn objection(func: &Function, first: Inst, second: Inst, form: Form) -> Option<&'static str> {
    let (a, b) = (&func[first], &func[second]);
    if reads_result(b, a) {
        Some("it reads that instruction's result")
    } else if form == Form::Long && !(fits_long_form(func, a) && fits_long_form(func, b)) {
        Some("a modifier or a source has no place in VOPD3")
    } else {
        scalar_objection(func, [first, second], form).or_else(|| bank_objection(func, a, b, form))
    }
}

fn fits_long_form(func: &Function, data: &InstData) -> bool {
    let is_vgpr = |name| data.named(name).is_none_or(|it| it.as_reg().is_some_and(|reg| func.is_vgpr(reg)));
    let third_fits = match data.has_operand(Name::Bitop3) {
        true => data.named(Name::Src2).is_some_and(|it| it.is_imm() && it.imm() == 0),
        false => data.opcode() == op::V_CNDMASK_B32_e64 || is_vgpr(Name::Src2),
    };
    is_vgpr(Name::Src1)
        && third_fits
        && [Name::Clamp, Name::Omod, Name::OpSel].into_iter().all(|name| data.named_imm(name) == 0)
        && SOURCE_MODIFIERS.into_iter().all(|name| data.named_imm(name) & !modifier::NEG == 0)
}

fn scalar_objection(func: &Function, halves: [Inst; 2], form: Form) -> Option<&'static str> {
    let (mut literals, mut scalars): (SmallVec<[Operand; 4]>, SmallVec<[Reg; 4]>) = Default::default();
    for half in halves {
        let data = &func[half];
        let source = func.named(half, Name::Src0)?;
        match func[source].as_reg() {
            Some(reg) if func.is_vector(reg) || scalars.contains(&reg) => {}
            Some(reg) => scalars.push(reg),
            None => literals.extend((!func.is_inline_at(source)).then_some(func[source])),
        }
        literals.extend(constant_of(data));
        // llc counts a condition even if that register is counted already.
        if data.desc().implicit_uses().any(|reg| reg == reg::VCC) {
            scalars.push(reg::VCC_LO);
        } else if data.opcode() == op::V_CNDMASK_B32_e64 {
            scalars.push(data.named_reg(Name::Src2));
        }
    }
    literals.dedup();
    if form == Form::Long && !literals.is_empty() {
        Some("they need VOPD3, which has no room for a literal")
    } else if literals.len() > 1 {
        Some("they need different literals")
    } else if literals.len() + scalars.len() > 2 {
        Some("together they read more than two SGPRs and literals")
    } else {
        None
    }
}

fn bank_objection(func: &Function, a: &InstData, b: &InstData, form: Form) -> Option<&'static str> {
    let st = func.st();
    let vectors = |x: Operand, y: Operand| {
        [x, y].iter().all(|it| it.is_phys() && func.is_vector(it.reg())).then(|| (x.reg(), y.reg()))
    };
    let banks_of = |reg: Reg, banks: u32| {
        let dwords = if func.bits_of(reg) > 32 { 0..2 } else { 0..1 };
        dwords.map(move |dword| (reg.hw_index() + dword) % banks)
    };
    let share_bank =
        |(x, y): (Reg, Reg), banks| banks_of(x, banks).any(|it| banks_of(y, banks).any(|other| it == other));
    let results = vectors(a.op(0), b.op(0));
    let inputs: SmallVec<[_; 3]> = sources(a).into_iter().zip(sources(b)).map(|(x, y)| vectors(x, y)).collect();
    let clashes = |(pair, banks): (&Option<(Reg, Reg)>, u32)| {
        pair.is_some_and(|(x, y)| share_bank((x, y), banks) && !(x == y && st.has_long_dual_issue()))
    };
    let are_free_moves = st.dual_moves_ignore_banks() && [a, b].iter().all(|it| it.opcode() == op::V_MOV_B32_e32);
    if inputs.iter().chain([&results]).flatten().any(|&(x, y)| page_of(x) != page_of(y)) {
        Some("operands in the same position are in different pages of 256 VGPRs")
    } else if form == Form::Short && results.is_some_and(|pair| share_bank(pair, 2)) {
        Some("one result must go to an even VGPR and one to an odd")
    } else if results.is_some_and(|(x, _)| b.modifies_reg(x)) {
        Some("they write the same VGPR")
    } else if !are_free_moves && inputs.iter().zip(form.source_banks()).any(clashes) {
        Some("sources in the same position are in the same VGPR bank")
    } else {
        None
    }
}

/// VOPD3 has one opcode for all bitwise operations.
fn truth_table(opcode: Opcode) -> Option<i64> {
    match opcode {
        op::V_AND_B32_e32 => Some(0x40),
        op::V_OR_B32_e32 => Some(0x54),
        op::V_XOR_B32_e32 => Some(0x14),
        op::V_XNOR_B32_e32 => Some(0x41),
        _ => None,
    }
}

fn fuse(func: &mut Function, Dual { opcode, form, halves: [x, y] }: Dual) {
    let mut new = build(opcode).ops([func[x].op(0), func[y].op(0)]);
    for (data, places) in [&func[x], &func[y]].into_iter().zip(DUAL_MODIFIERS) {
        for (index, source) in sources(data).into_iter().enumerate() {
            if opcode.has_operand(places[index]) {
                new = new.imm(data.named_imm(SOURCE_MODIFIERS[index]));
            }
            new = new.ops([source]);
        }
        if form == Form::Long && data.opcode() == op::V_CNDMASK_B32_e32 {
            new = new.reg(reg::VCC_LO);
        }
    }
    if form == Form::Long
        && let Some(table) = truth_table(func[y].opcode())
    {
        new = new.imm(table);
    }
    let dual = func.emit(x, new.flags(func[x].flags | func[y].flags).derived_from(x).because_of(y));
    func.fit_vcc_to_wave(dual);
    func.did(&[dual], || format!("Fused {} and {}, which now issue together.", func[x].name(), func[y].name()));
    for half in [x, y] {
        func.copy_implicit_operands(dual, half);
        func.erase(half);
    }
}
