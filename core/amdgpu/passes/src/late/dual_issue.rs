//! Fuses two neighbouring, independent vector instructions into one that a wave of 32 issues at once.
//!
//! ```text
//! $vgpr0 = V_MUL_F32 $vgpr2, $vgpr3
//! $vgpr1 = V_ADD_F32 $vgpr4, $vgpr5    =>    $vgpr0, $vgpr1 = V_DUAL_MUL_F32_X_ADD_F32 $vgpr2, $vgpr3, $vgpr4, $vgpr5
//! ```

use smallvec::SmallVec;

use crate::prelude::*;

pub const DUAL_ISSUE: Flag<bool> =
    Flag::switch("amdgpu-enable-vopd", true, "Pairs vector instructions for dual issue.");

pub static PASS: Pass = Pass {
    name: "gcn-create-vopd",
    title: "GCN Create VOPD Instructions",
    sentence: "Fuses pairs of independent vector instructions into dual-issue ones, in wave32 on gfx12.",
    group: Group::Late,
    optional: true,
    run,
    ..Pass::BASE
};

/// The number of register banks for the result and for each source. The two halves must use different ones.
const BANKS: [u32; 4] = [2, 4, 4, 2];

pub fn is_available(st: &Subtarget) -> bool {
    st.has(Feature::Vopd) && st.is_wave32()
}

pub fn can_be_half(st: &Subtarget, opcode: Opcode) -> bool {
    let forms = st.dual_forms(false);
    forms.can_be_x(opcode) || forms.can_be_y(opcode)
}

/// Whether `first` and `second` could be fused if they stood together in this order.
pub fn can_pair(func: &Function, first: Inst, second: Inst) -> bool {
    as_halves(func, first, second).is_some() && objection(func, first, second).is_none()
}

fn run(func: &mut Function, _: &mut Context) -> Result<()> {
    if !is_available(&func.st()) {
        return Ok(());
    }
    for block in func.block_list() {
        let mut previous = None;
        for second in func.insts(block).without_debug().collect::<Vec<_>>() {
            let Some(first) = previous.replace(second) else { continue };
            let Some((opcode, halves)) = as_halves(func, first, second) else { continue };
            if let Some(reason) = objection(func, first, second) {
                func.declined(&[second, first], || format!("Not fused with {}: {reason}.", func[first].name()));
            } else {
                fuse(func, opcode, halves);
                previous = None;
            }
        }
    }
    Ok(())
}

fn as_halves(func: &Function, first: Inst, second: Inst) -> Option<(Opcode, [Inst; 2])> {
    let forms = func.st().dual_forms(false);
    let fits = |&[x, y]: &[Inst; 2]| forms.can_be_x(func[x].opcode()) && forms.can_be_y(func[y].opcode());
    let halves = [[first, second], [second, first]].into_iter().find(fits)?;
    let is_short = halves.iter().all(|&half| !func[half].is_vop3() && !func[half].is_dpp());
    Some((forms.pair(func[halves[0]].opcode(), func[halves[1]].opcode()).filter(|_| is_short)?, halves))
}

fn sources(data: &InstData) -> impl Iterator<Item = Operand> + use<'_> {
    let has_three = data.has_operand(Name::Src2) || data.has_operand(Name::Imm);
    (1..=if has_three { 3 } else { 1 + usize::from(data.has_operand(Name::Src1)) }).map(|index| data.op(index))
}

fn objection(func: &Function, first: Inst, second: Inst) -> Option<&'static str> {
    let (a, b) = (&func[first], &func[second]);
    if b.after_defs().iter().any(|input| input.is_reg() && a.modifies_reg(input.reg())) {
        return Some("it reads that instruction's result");
    }
    let (mut literals, mut scalars): (SmallVec<[Operand; 4]>, SmallVec<[Reg; 4]>) = Default::default();
    for half in [first, second] {
        let data = &func[half];
        let source = func.named(half, Name::Src0)?;
        match func[source].as_reg() {
            Some(reg) if func.is_vector(reg) || scalars.contains(&reg) => {}
            Some(reg) => scalars.push(reg),
            None => literals.extend((!func.is_inline_at(source)).then_some(func[source])),
        }
        literals.extend(
            (2..data.num_explicit()).find(|&index| data.operand_type(index).is_kimm()).map(|index| data.op(index)),
        );
        scalars.extend(data.desc().implicit_uses().any(|reg| reg == reg::VCC).then_some(reg::VCC_LO));
    }
    literals.dedup();
    if literals.len() > 1 {
        return Some("they need different literals");
    } else if literals.len() + scalars.len() > 2 {
        return Some("together they read more than two SGPRs and literals");
    }
    let shares_bank = |(x, y): (Operand, Operand), banks: u32| {
        [x, y].iter().all(|it| it.is_phys() && func.is_vector(it.reg()))
            && x.reg().hw_index() % banks == y.reg().hw_index() % banks
    };
    // The second of two moves reads through the port of the third source.
    let are_moves = func.st().is_gfx12_plus() && a.opcode() == op::V_MOV_B32_e32 && b.opcode() == op::V_MOV_B32_e32;
    if shares_bank((a.op(0), b.op(0)), BANKS[0]) {
        Some("one result must go to an even VGPR and one to an odd")
    } else if !are_moves && sources(a).zip(sources(b)).zip(&BANKS[1..]).any(|(pair, &banks)| shares_bank(pair, banks)) {
        Some("sources in the same position are in the same VGPR bank")
    } else {
        None
    }
}

fn fuse(func: &mut Function, opcode: Opcode, [x, y]: [Inst; 2]) {
    let operands = [func[x].op(0), func[y].op(0)].into_iter().chain(sources(&func[x])).chain(sources(&func[y]));
    let dual =
        func.emit(x, build(opcode).ops(operands).flags(func[x].flags | func[y].flags).derived_from(x).because_of(y));
    func.fit_vcc_to_wave(dual);
    func.did(&[dual], || format!("Fused {} and {}, which now issue together.", func[x].name(), func[y].name()));
    for half in [x, y] {
        func.copy_implicit_operands(dual, half);
        func.erase(half);
    }
}
