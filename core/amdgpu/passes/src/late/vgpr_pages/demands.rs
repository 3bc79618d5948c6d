//! What each instruction asks of the pages, or does to them.

use amdgpu::inst::HwReg;
use amdgpu_facts::forms;

use crate::prelude::*;

/// Where the mode register holds the pages.
pub const PAGES_IN_MODE: HwReg = HwReg::MODE.bits(12, 8);

pub fn page_of(reg: Reg) -> u8 {
    (reg.hw_index() / 256) as u8
}

/// A page for each of the three sources and the result, or `None` where any will do. That is encoded as page 0.
#[derive(Clone, Copy, Default)]
pub struct Pages([Option<u8>; 4]);

impl Pages {
    /// What holds between blocks and between functions.
    pub const LOWEST: Pages = Pages([Some(0); 4]);

    pub fn encode(self) -> u8 {
        self.0.into_iter().rev().fold(0, |bits, page| bits << 2 | page.unwrap_or(0))
    }

    /// The mode register has the result's page first.
    pub fn in_mode_register(self) -> i64 {
        i64::from(self.encode().rotate_left(2)) << PAGES_IN_MODE.offset
    }

    /// Whether what is encoded for `self` gives all that `other` asks for.
    pub fn serves(self, other: Pages) -> bool {
        self.0.into_iter().zip(other.0).all(|(mine, theirs)| theirs.is_none_or(|page| page == mine.unwrap_or(0)))
    }

    pub fn or(self, other: Pages) -> Pages {
        Pages(std::array::from_fn(|slot| self.0[slot].or(other.0[slot])))
    }
}

#[derive(Clone, Copy)]
pub enum Demand {
    None,
    /// Those of the VGPRs that it names.
    Operands(Pages),
    /// Code that the pass does not see comes next, and counts on the lowest pages.
    Lowest,
    /// The program ends, in whatever pages.
    End,
    /// A constant written to the mode register sets the pages too, whichever bits it is meant for. This one has room for any.
    FreeWrite,
    /// This one has none, and holds these bits in their place.
    FixedWrite(i64),
}

pub fn of(func: &Function, data: &InstData) -> Demand {
    match data.opcode() {
        op::S_ENDPGM | op::S_ENDPGM_SAVED => Demand::End,
        _ if data.is_terminator() || data.is_call() => Demand::Lowest,
        _ if data.is_inline_asm() => {
            let mut explicit = data.operands().iter().take_while(|it| !(it.is_reg() && it.is_implicit()));
            if explicit.any(|it| it.is_phys() && func.is_vgpr(it.reg())) { Demand::Lowest } else { Demand::None }
        }
        op::S_CLAUSE => Demand::None,
        op::S_SETREG_IMM32_B32 if func.st().has(Feature::SetregVgprMsbFixup) => {
            match HwReg::decode(data.named_imm(Name::Simm16)) {
                field if field.id != HwReg::MODE.id => Demand::None,
                field if field.width <= PAGES_IN_MODE.offset => Demand::FreeWrite,
                _ => Demand::FixedWrite(data.named_imm(Name::Imm) & i64::from(PAGES_IN_MODE.mask())),
            }
        }
        _ => Demand::Operands(of_operands(func, data)),
    }
}

fn of_operands(func: &Function, data: &InstData) -> Pages {
    use Name::*;
    let pages = |names: [Option<Name>; 4]| {
        Pages(names.map(|name| {
            data.named(name?).filter(|it| it.is_phys() && func.is_vgpr(it.reg())).map(|it| page_of(it.reg()))
        }))
    };
    // A constant between the sources moves the second one to the third place.
    let arithmetic = |first, second, third, result| {
        let follows_constant = data.index_of(second).is_some_and(|index| data.operand_type(index - 1).is_kimm());
        match follows_constant {
            true => pages([Some(first), None, Some(second), Some(result)]),
            false => pages([Some(first), Some(second), third, Some(result)]),
        }
    };
    let vector = Family::VOP1 | Family::VOP2 | Family::VOP3 | Family::VOP3P | Family::VOPC | Family::DPP;
    match data.opcode() {
        op::V_WMMA_LD_SCALE_PAIRED_B32 | op::V_WMMA_LD_SCALE16_PAIRED_B64 => Pages::default(),
        opcode if data.family().intersects(vector) => {
            let has_short_form = forms::e32(opcode).is_some_and(|short| func.st().has_encoding(short));
            let is_accumulator = data.named(Src2).is_some_and(|it| it.is_reg() && it.is_tied())
                && (data.is_vop2() || data.is_vop3() && has_short_form);
            arithmetic(Src0, Src1, if is_accumulator { None } else { Some(Src2) }, Vdst)
        }
        _ if data.is_ds() => pages([Addr, Data0, Data1, Vdst].map(Some)),
        _ if data.is_flat() => pages([Some(Vaddr), Some(Vdata), None, Some(Vdst)]),
        _ if data.is_buffer() => pages([Some(Vaddr), None, None, Some(Vdata)]),
        _ if data.family().contains(Family::VIMAGE) => pages([Vaddr0, Vaddr1, Vaddr2, Vdata].map(Some)),
        _ if data.traits().contains(OpTraits::VOPD) => {
            arithmetic(Src0X, Vsrc1X, Some(Vsrc2X), VdstX).or(arithmetic(Src0Y, Vsrc1Y, Some(Vsrc2Y), VdstY))
        }
        _ => Pages::default(),
    }
}
