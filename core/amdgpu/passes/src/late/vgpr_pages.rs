//! An instruction has eight bits for a VGPR, and gfx1250 has 1024 of them. The two bits that are missing come from a
//! mode, which holds a page of 256 VGPRs for each of three sources and for the result.
//!
//! ```text
//!                                       S_SET_VGPR_MSB 65
//! $vgpr256 = V_MOV_B32 $vgpr257    =>   $vgpr256 = V_MOV_B32 $vgpr257
//!                                       S_SET_VGPR_MSB 16640
//! ```

use amdgpu::inst::HwReg;
use amdgpu_facts::forms;

use crate::prelude::*;

pub static PASS: Pass = Pass {
    name: "amdgpu-lower-vgpr-encoding",
    title: "AMDGPU Lower VGPR Encoding",
    sentence: "Selects the page of VGPRs above v255, on CPUs that have them.",
    group: Group::Late,
    run,
    ..Pass::BASE
};

/// Where the mode register holds the pages.
const PAGES_IN_MODE: HwReg = HwReg::MODE.bits(12, 8);
const LONGEST_CLAUSE: i64 = 63;

pub(super) fn page_of(reg: Reg) -> u8 {
    (reg.hw_index() / 256) as u8
}

/// A page for each of the three sources and the result, or `None` where any will do. That is encoded as page 0.
#[derive(Clone, Copy, Default)]
struct Pages([Option<u8>; 4]);

impl Pages {
    /// What holds between blocks and between functions.
    const LOWEST: Pages = Pages([Some(0); 4]);

    fn encode(self) -> u8 {
        self.0.into_iter().rev().fold(0, |bits, page| bits << 2 | page.unwrap_or(0))
    }

    /// The mode register has the result's page first.
    fn in_mode_register(self) -> i64 {
        i64::from(self.encode().rotate_left(2)) << PAGES_IN_MODE.offset
    }

    /// Whether what is encoded for `self` gives all that `other` asks for.
    fn serves(self, other: Pages) -> bool {
        self.0.into_iter().zip(other.0).all(|(mine, theirs)| theirs.is_none_or(|page| page == mine.unwrap_or(0)))
    }

    fn or(self, other: Pages) -> Pages {
        Pages(std::array::from_fn(|slot| self.0[slot].or(other.0[slot])))
    }
}

/// An `S_CLAUSE` whose instructions have not all been passed.
struct Clause {
    marker: Inst,
    length: i64,
    remaining: i64,
    has_breaks: bool,
}

struct Paging<'f> {
    func: &'f mut Function,
    /// What instructions have relied on since the last switch.
    current: Pages,
    /// That switch, if it can still be changed.
    last_switch: Option<Inst>,
    clause: Option<Clause>,
}

fn run(func: &mut Function, _: &mut Context) -> Result<()> {
    if !func.st().has(Feature::Has1024AddressableVgprs) {
        return Ok(());
    }
    for block in func.block_list() {
        let insts: Vec<Inst> = func.all_insts(block).filter(|&inst| !func[inst].is_meta()).collect();
        // Nothing has relied on the pages yet as a function starts.
        let current = if block == func.entry() { Pages::default() } else { Pages::LOWEST };
        let mut paging = Paging { func, current, last_switch: None, clause: None };
        for inst in insts {
            paging.step(inst);
        }
        paging.require(Pages::LOWEST, paging.func.end(block));
    }
    Ok(())
}

impl Paging<'_> {
    fn step(&mut self, inst: Inst) {
        let (data, at) = (&self.func[inst], self.func.before(inst));
        match data.opcode() {
            op::S_ENDPGM | op::S_ENDPGM_SAVED => self.current = Pages::LOWEST,
            _ if data.is_terminator() || data.is_call() => self.require(Pages::LOWEST, at),
            _ if data.is_inline_asm() => {
                let mut explicit = data.operands().iter().take_while(|it| !(it.is_reg() && it.is_implicit()));
                if explicit.any(|it| it.is_phys() && self.func.is_vgpr(it.reg())) {
                    self.require(Pages::LOWEST, at);
                }
            }
            op::S_CLAUSE => {
                let (length, breaks) = ((data.op(0).imm() & LONGEST_CLAUSE) + 1, data.op(0).imm() >> 8 & 15);
                self.clause = Some(Clause { marker: inst, length, remaining: length, has_breaks: breaks != 0 });
            }
            op::S_SETREG_IMM32_B32 if self.func.st().has(Feature::SetregVgprMsbFixup) => self.survive_mode_write(inst),
            _ => {
                self.require(pages_needed(self.func, data), at);
                if let Some(clause) = &mut self.clause {
                    clause.remaining -= 1;
                }
                self.clause.take_if(|clause| clause.remaining == 0);
            }
        }
    }

    fn require(&mut self, needed: Pages, at: Pos) {
        if self.current.serves(needed) {
            self.current = self.current.or(needed);
        } else if let Some(switch) = self.last_switch
            && needed.serves(self.current)
        {
            self.current = self.current.or(needed);
            self.update(switch);
        } else {
            let user = at.inst;
            let at = self.place_in_clause(at);
            let at = self.before_barriers(at);
            // The upper byte repeats the pages that held before.
            let operand = i64::from(u16::from_le_bytes([needed.encode(), self.current.encode()]));
            let switch = self.func.emit(at, build(op::S_SET_VGPR_MSB).imm(operand));
            self.func.did(&[switch], || match user {
                Some(user) if needed.encode() != 0 => {
                    format!("Lets {} reach VGPRs above v255.", self.func[user].name())
                }
                _ => "Goes back to the first 256 VGPRs.".to_owned(),
            });
            self.last_switch = Some(switch);
            self.current = needed;
        }
    }

    /// Makes an earlier switch select the current pages.
    fn update(&mut self, switch: Inst) {
        let (name, mask, bits) = match self.func[switch].opcode() {
            op::S_SET_VGPR_MSB => (Name::Simm16, 0xff, self.current.encode().into()),
            _ => (Name::Imm, i64::from(PAGES_IN_MODE.mask()), self.current.in_mode_register()),
        };
        if let Some(at) = self.func.named(switch, name) {
            self.func.set_imm(at, self.func[at].imm() & !mask | bits);
        }
    }

    /// A constant written to the mode register also sets the pages, whichever bits it is meant for.
    fn survive_mode_write(&mut self, inst: Inst) {
        let data = &self.func[inst];
        let target = HwReg::decode(data.named_imm(Name::Simm16));
        if target.id != HwReg::MODE.id {
            return;
        }
        if target.width <= PAGES_IN_MODE.offset {
            self.last_switch = Some(inst);
            self.update(inst);
        } else if data.named_imm(Name::Imm) & i64::from(PAGES_IN_MODE.mask()) == self.current.in_mode_register() {
            self.last_switch = None;
        } else {
            let restore = build(op::S_SET_VGPR_MSB).imm(self.current.encode().into()).derived_from(inst);
            let switch = self.func.emit(self.func.just_after(inst), restore);
            self.func
                .did(&[switch, inst], || "Restores the pages of VGPRs, which the write to the mode changed.".into());
            self.last_switch = Some(switch);
        }
    }

    /// A switch cannot open a clause, and counts as a member anywhere else in it.
    fn place_in_clause(&mut self, at: Pos) -> Pos {
        let Some(clause) = &mut self.clause else { return at };
        if clause.remaining == clause.length {
            return self.func.before(self.func.prev_any(clause.marker).unwrap_or(clause.marker));
        }
        if clause.has_breaks {
            self.func.removed(&[clause.marker], || "Removed: a switch of VGPR pages would shift its breaks.".into());
            self.func.erase(clause.marker);
            self.clause = None;
            return at;
        }
        if clause.length < LONGEST_CLAUSE
            && let Some(field) = self.func.named(clause.marker, Name::Simm16)
        {
            self.func.set_imm(field, clause.length);
        }
        clause.length += 1;
        at
    }

    /// A switch issues together with what precedes it, unless that works on a barrier. llc then goes back past those
    /// instructions, and past one more.
    fn before_barriers(&self, at: Pos) -> Pos {
        let Some(inst) = at.inst else { return at };
        let earlier = std::iter::successors(self.func.prev_any(inst), |&it| self.func.prev_any(it));
        let Some(barrier) = earlier.take_while(|&it| self.func[it].is_wave_barrier_op()).last() else { return at };
        self.func.before(self.func.prev_any(barrier).unwrap_or(barrier))
    }
}

fn pages_needed(func: &Function, data: &InstData) -> Pages {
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
