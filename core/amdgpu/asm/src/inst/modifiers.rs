//! The modifiers of vector instructions: source signs and halves, DPP, SDWA and interpolation.

use amdgpu_facts::assembly::Field;
use amdgpu_facts::{InstFlags, Name, Traits, class, facts, has_operand, operand_index, reg, traits};
use mir::Result;
use smallvec::SmallVec;

use super::{Arg, Printer, print_reg};
use amdgpu::subtarget::Feature;
use mir::put;

const NEG: i64 = 1;
/// In a packed instruction this negates the high half.
const ABS: i64 = 1 << 1;
const SELECT_LOW: i64 = 1 << 2;
/// On the first source of an instruction that is not packed, this selects the half of the result.
const SELECT_HIGH: i64 = 1 << 3;
const SIGN_EXTEND: i64 = 1 << 4;

const SOURCES: [(Name, Name); 3] =
    [(Name::Src0, Name::Src0Modifiers), (Name::Src1, Name::Src1Modifiers), (Name::Src2, Name::Src2Modifiers)];
const SELECTIONS: [&str; 7] = ["BYTE_0", "BYTE_1", "BYTE_2", "BYTE_3", "WORD_0", "WORD_1", "DWORD"];

impl Printer<'_> {
    fn wrapped_operand(&mut self, before: &str, index: usize, after: &str) -> Result<()> {
        self.out.push_str(before);
        self.operand(index)?;
        self.out.push_str(after);
        Ok(())
    }

    /// The source comes right after its modifiers, which are at `index`.
    pub(super) fn float_source(&mut self, index: usize) -> Result<()> {
        let (before, after) = match self.imm(index)? & (NEG | ABS) {
            0 => ("", ""),
            // `-1` would be another constant.
            NEG if matches!(self.args.get(index + 1), Some(Arg::Imm(_))) => ("neg(", ")"),
            NEG => ("-", ""),
            ABS => ("|", "|"),
            _ => ("-|", "|"),
        };
        self.wrapped_operand(before, index + 1, after)
    }

    pub(super) fn int_source(&mut self, index: usize) -> Result<()> {
        let (before, after) = if self.imm(index)? & SIGN_EXTEND != 0 { ("sext(", ")") } else { ("", "") };
        self.wrapped_operand(before, index + 1, after)
    }

    pub(super) fn implied_vcc(&mut self) -> Result<()> {
        let follows_bars = !self.is(InstFlags::VOPC) && self.named(Name::Src1Modifiers)?.unwrap_or(0) & ABS != 0;
        if follows_bars && self.st.has(Feature::Gfx12Insts) {
            let index = operand_index(self.opcode, Name::Src1).unwrap_or_default();
            return Err(self.bad_operand(index, "takes its absolute value, and llc would print VCC between the bars"));
        }
        print_reg(if self.st.is_wave32() { reg::VCC_LO } else { reg::VCC }, self.out)
    }

    /// Lists such as `op_sel:[0,1]` show one bit of each source's modifiers. They are left out where all are usual.
    pub(super) fn source_bits(&mut self, field: Field) -> Result<()> {
        let (name, bit) = match field {
            Field::OpSel => ("op_sel", SELECT_LOW),
            Field::OpSelHi => ("op_sel_hi", SELECT_HIGH),
            Field::NegLo => ("neg_lo", NEG),
            _ => ("neg_hi", ABS),
        };
        let has = |name| has_operand(self.opcode, name);
        let test = |name, bit| Ok::<_, mir::Error>(self.named(name)?.unwrap_or(0) & bit != 0);
        let mut bits: SmallVec<[bool; 4]> = SmallVec::new();
        if field == Field::OpSel && traits(self.opcode).contains(Traits::ENCODED_CVT_FROM_FP8) {
            bits.extend([test(Name::Src0Modifiers, SELECT_LOW)?, test(Name::Src0Modifiers, SELECT_HIGH)?]);
        } else if field == Field::OpSel && traits(self.opcode).contains(Traits::ENCODED_PERMLANE16) {
            bits.extend([test(Name::Src0Modifiers, bit)?, test(Name::Src1Modifiers, bit)?]);
        } else {
            let shows_all = self.is(InstFlags::WMMA | InstFlags::SWMMAC) || has(Name::Src0) && has(Name::Src2);
            for (_, modifiers) in SOURCES.into_iter().take_while(|source| shows_all || has(source.0)) {
                bits.push(test(modifiers, bit)?);
            }
            let has_result = has(Name::Vdst) || has(Name::Sdst);
            if field == Field::OpSel && has_result && !bits.is_empty() && self.is(InstFlags::VOP3_OPSEL) {
                bits.push(test(Name::Src0Modifiers, SELECT_HIGH)?);
            }
        }
        let usual = field == Field::OpSelHi && self.is(InstFlags::PACKED);
        if bits.iter().any(|&bit| bit != usual) {
            put!(self.out, " {name}:[");
            self.list(",", bits.into_iter().map(u8::from));
            self.out.push(']');
        }
        Ok(())
    }

    /// `None` if the value means nothing on this CPU.
    pub(super) fn vector_modifier(&mut self, field: Field, value: u32) -> Option<()> {
        let choice = |names: &[&'static str]| names.get(value as usize).copied();
        match field {
            Field::OutputModifier => self.out.push_str(choice(&["", " mul:2", " mul:4", " div:2"]).unwrap_or("")),
            Field::DstSel => put!(self.out, "dst_sel:{}", choice(&SELECTIONS)?),
            Field::Src0Sel => put!(self.out, "src0_sel:{}", choice(&SELECTIONS)?),
            Field::Src1Sel => put!(self.out, "src1_sel:{}", choice(&SELECTIONS)?),
            Field::DstUnused => put!(self.out, "dst_unused:UNUSED_{}", choice(&["PAD", "SEXT", "PRESERVE"])?),
            Field::DppControl => return self.dpp_control(value),
            Field::Dpp8 => self.lanes("dpp8", value, 8, 3),
            Field::BoundControl if value != 0 => self.out.push_str(" bound_ctrl:1"),
            Field::FetchInactive if matches!(value, 1 | 0xea) => self.out.push_str(" fi:1"),
            Field::IndexKey if value & 7 != 0 => put!(self.out, " index_key:{}", value & 7),
            Field::InterpSlot => match choice(&["p10", "p20", "p0"]) {
                Some(slot) => self.out.push_str(slot),
                None => put!(self.out, "invalid_param_{value}"),
            },
            Field::InterpAttr => put!(self.out, "attr{value}"),
            Field::InterpChannel => self.out.push_str([".x", ".y", ".z", ".w"][value as usize & 3]),
            _ => {}
        }
        Some(())
    }

    fn lanes(&mut self, name: &str, bits: u32, count: u32, width: u32) {
        put!(self.out, "{name}:[");
        self.list(",", (0..count).map(|lane| bits >> (lane * width) & (count - 1)));
        self.out.push(']');
    }

    /// Such an instruction can only take one lane of each row.
    fn runs_on_double_unit(&self) -> bool {
        if traits(self.opcode).contains(Traits::DP_ALU_32_BIT) {
            return self.st.has(Feature::Gfx1250Insts);
        }
        let desc = facts().desc(self.opcode);
        let class_of = |name| desc.operand(operand_index(self.opcode, name)?)?.class(self.st.hw_mode());
        let mut classes = [Name::Vdst, Name::Src0, Name::Src1, Name::Src2].into_iter().filter_map(class_of);
        classes.any(|class| matches!(class, class::VReg_64 | class::VReg_64_Align2))
    }

    fn dpp_control(&mut self, control: u32) -> Option<()> {
        // gfx10 gave up the controls that cross rows.
        let (crosses_rows, amount) = (!self.st.has(Feature::Gfx10Insts), control & 15);
        match control {
            0x150..0x160 if self.st.has(Feature::Gfx90aInsts) => put!(self.out, "row_newbcast:{amount}"),
            0x150..0x160 if !crosses_rows => put!(self.out, "row_share:{amount}"),
            _ if self.st.has(Feature::Dpp64bit) && self.runs_on_double_unit() => return None,
            ..=0xff => self.lanes("quad_perm", control, 4, 2),
            0x101..=0x10f => put!(self.out, "row_shl:{amount}"),
            0x111..=0x11f => put!(self.out, "row_shr:{amount}"),
            0x121..=0x12f => put!(self.out, "row_ror:{amount}"),
            0x130 | 0x134 | 0x138 | 0x13c if crosses_rows => {
                put!(self.out, "wave_{}:1", ["shl", "rol", "shr", "ror"][amount as usize / 4])
            }
            0x140 => self.out.push_str("row_mirror"),
            0x141 => self.out.push_str("row_half_mirror"),
            0x142 if crosses_rows => self.out.push_str("row_bcast:15"),
            0x143 if crosses_rows => self.out.push_str("row_bcast:31"),
            0x160..0x170 if !crosses_rows => put!(self.out, "row_xmask:{amount}"),
            _ => return None,
        }
        Some(())
    }
}

#[cfg(test)]
mod tests {
    use amdgpu::prelude::*;

    use crate::inst::{Arg, Encoded};

    #[test]
    fn a_select_that_llc_prints_with_vcc_between_the_bars_is_refused() {
        let print = |cpu| {
            let st = Subtarget::new("amdgcn", cpu, "").unwrap();
            let vgpr = Arg::Reg(reg::VGPR0);
            let sources = [vgpr.clone(), vgpr.clone(), Arg::Imm(0), vgpr.clone(), Arg::Imm(super::ABS), vgpr];
            let select =
                Encoded { opcode: st.encoded(op::V_CNDMASK_B32_dpp).unwrap(), args: sources.into_iter().collect() };
            let mut out = String::new();
            select.print(&st, &mut out).map(|()| out)
        };
        assert!(print("gfx1100").unwrap().starts_with("v_cndmask_b32_dpp v0, v0, |v0|, vcc_lo "));
        assert!(print("gfx1200").is_err());
    }
}
