//! Turns a MIR instruction into one of the CPU's encoding, with operands that the assembler can read.

use amdgpu_facts::{Cpu, assembly, has_operand, operand_index};
use mir::{Symbol as Base, SymbolOperand};

use super::inst::{Arg, Encoded};
use super::text::{Offset, Symbol, Symbols};
use amdgpu::families;
use amdgpu::info::DistancePart;
use amdgpu::prelude::*;

/// Each target flag that asks for a relocation, after `amdgpu-`, with the assembler's word for it.
const RELOCATIONS: [(&str, &str); 10] = [
    ("gotprel", "@gotpcrel"),
    ("gotprel32-lo", "@gotpcrel32@lo"),
    ("gotprel32-hi", "@gotpcrel32@hi"),
    ("gotprel64", "@gotpcrel"),
    ("rel32-lo", "@rel32@lo"),
    ("rel32-hi", "@rel32@hi"),
    ("rel64", "@rel64"),
    ("abs32-lo", "@abs32@lo"),
    ("abs32-hi", "@abs32@hi"),
    ("abs64", "@abs64"),
];

pub(super) struct Operands<'a> {
    pub func: &'a Function,
    /// The `N` of the function's `.LBBN_` labels.
    pub number: usize,
    pub symbols: &'a Symbols<'a>,
}

pub(super) fn has_no_assembly(opcode: Opcode) -> bool {
    facts().desc(opcode).has(mir::DescFlags::PSEUDO) && assembly::template(opcode).is_none()
}

impl Operands<'_> {
    pub fn encode(&self, inst: Inst) -> Result<Encoded> {
        let (data, st) = (&self.func[inst], &self.func.info().st);
        let mut args =
            data.explicit().iter().map(|&operand| self.arg(operand)).collect::<Result<smallvec::SmallVec<_>>>()?;
        let pseudo = match data.opcode() {
            op::S_SETPC_B64_return | op::SI_TCRETURN | op::SI_TCRETURN_GFX | op::SI_TCRETURN_CHAIN => op::S_SETPC_B64,
            op::SI_CALL => op::S_SWAPPC_B64,
            op::STATEPOINT | op::STACKMAP | op::PATCHPOINT => {
                return Err(Error::input("unhandled statepoint-like instruction"));
            }
            op::V_MOV_B32_indirect_read | op::V_MOV_B32_indirect_write => op::V_MOV_B32_e32,
            opcode => for_whole_vgpr(opcode, &mut args).unwrap_or(opcode),
        };
        let opcode = st.encoded(pseudo).ok_or_else(|| missing_on(data.name(), pseudo, st.cpu()))?;
        if has_no_assembly(opcode) {
            return Err(Error::crash(format!("{} is a pseudo-instruction that has no assembly", data.name()))
                .with_help("start at an earlier pass, so that the one which expands it runs"));
        }
        Ok(Encoded { opcode, args })
    }

    fn arg(&self, operand: Operand) -> Result<Arg> {
        match operand {
            Operand::Reg(operand) => Ok(Arg::Reg(operand.reg)),
            _ if operand.is_imm() => Ok(Arg::Imm(operand.imm())),
            // Only calls have one, and their templates stop before it.
            Operand::RegMask(_) => Ok(Arg::Imm(0)),
            _ => self.symbolic(operand).map(Arg::Text),
        }
    }

    pub fn block(&self, block: Block) -> String {
        format!(".LBB{}_{}", self.number, self.func[block].number())
    }

    /// A block, global or label.
    pub fn symbolic(&self, operand: Operand) -> Result<String> {
        let func = self.func;
        let SymbolOperand { symbol, offset, target_flags } = match operand {
            Operand::Block(block) => return Ok(self.block(block)),
            Operand::Symbol(symbol) => symbol,
            Operand::Frame(_) => {
                return Err(
                    Error::crash("a frame index is left when assembly is printed").with_help("run prologepilog first")
                );
            }
            _ => return Err(Error::crash("this kind of operand has no form in assembly")),
        };
        match symbol {
            Base::Global(global) => {
                let flag = facts()
                    .direct_operand_flags()
                    .name(target_flags.into())
                    .and_then(|name| name.strip_prefix("amdgpu-"));
                let relocation = RELOCATIONS.iter().find(|row| Some(row.0) == flag).map_or("", |row| row.1);
                Ok(format!("{}{relocation}{}", self.symbols.of(global), Offset(offset)))
            }
            Base::Label(name) if let Some(far) = func.info().far_branches.iter().find(|far| far.symbol == name) => {
                let distance = format!("{}-{}", self.block(far.target), func.text(far.base));
                Ok(match far.part {
                    DistancePart::Whole => distance,
                    DistancePart::Low => format!("({distance})&4294967295"),
                    DistancePart::High => format!("({distance})>>32"),
                })
            }
            Base::External(name) | Base::Label(name) => Ok(Symbol(func.text(name).into()).to_string()),
            _ => Err(Error::crash("this kind of operand has no form in assembly")),
        }
    }
}

/// A 16-bit load, store or mixed multiply-add names half of a VGPR. Its encoding names the whole, and says which half.
fn for_whole_vgpr(opcode: Opcode, args: &mut [Arg]) -> Option<Opcode> {
    let (low, high) = match opcode {
        op::V_FMA_MIX_F16_t16 => (op::V_FMA_MIXLO_F16, op::V_FMA_MIXHI_F16),
        op::V_FMA_MIX_BF16_t16 => (op::V_FMA_MIXLO_BF16, op::V_FMA_MIXHI_BF16),
        _ => (forms::d16_low(opcode)?, forms::d16_high(opcode)?),
    };
    let name = [Name::Vdata, Name::Vdst].into_iter().find(|&name| has_operand(opcode, name)).unwrap_or(Name::Data0);
    let Arg::Reg(half) = args.get_mut(operand_index(opcode, name)?)? else { return None };
    let whole = |index| facts().matching_super_reg(*half, index, class::AV_32);
    let (whole, opcode) = whole(sub::lo16).map(|reg| (reg, low)).or_else(|| Some((whole(sub::hi16)?, high)))?;
    *half = whole;
    Some(opcode)
}

fn missing_on(name: &str, pseudo: Opcode, cpu: Cpu) -> Error {
    let error = Error::crash(format!("{name} does not exist on {}", cpu.name())).because(Fault::OpcodeNotOnCpu(pseudo));
    let chips = families::chips_with(pseudo);
    if chips.is_empty() { error } else { error.with_help(format!("it exists on {}", families::short_list(&chips))) }
}
