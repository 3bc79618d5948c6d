//! GlobalISel's side of the rule language. Rules name operations as the DAG does.

use dag::Cond;
use dag::select::rules::{self, Selector, Test};
use mir::{Atomicity, Facts, Function, Inst, Intrinsic, Opcode, Operand, Predicate, Reg, op};

use super::Site;
use crate::{Constants, Generic};

pub struct GlobalIsel;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Head {
    Op(Opcode),
    /// A load or a store that is atomic.
    Atomic(Opcode),
    Intrinsic(Intrinsic),
}

/// An operand of a result.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Piece {
    Given(Operand),
    /// Each instruction that reads it gets a copy of the first register, in a new one like the second.
    Copied(Reg, Reg),
}

impl<T: Into<Operand>> From<T> for Piece {
    fn from(operand: T) -> Piece {
        Piece::Given(operand.into())
    }
}

/// What a test looks at.
#[derive(Clone, Copy)]
pub struct Subject {
    /// [`Operand::NONE`] for a root that has no result.
    pub operand: Operand,
    /// The instruction that makes it.
    pub inst: Option<Inst>,
}

pub type Parts = rules::Parts<Piece>;
pub type Word = rules::Word<GlobalIsel>;
pub type Rules = rules::Rules<GlobalIsel>;
/// It hears which opcode the rule makes, besides the operand.
pub(super) type Form = fn(&mut Site, Opcode, Operand) -> Option<Parts>;

impl Selector for GlobalIsel {
    const NAME: &str = "gisel";
    const KNOWS_ALL: bool = false;
    type Head = Head;
    type Test = fn(&Site, Subject) -> bool;
    type Relation = fn(&Site, &[Reg]) -> bool;
    type Form = Form;
    type Maker = fn(&Site, &[Operand]) -> Operand;
    type Procedure = std::convert::Infallible;
}

pub const WORDS: &[(&str, Word)] = &[
    ("lone", Word::Test(|s, it| s.has_one_use(it.operand.reg()))),
    ("unused", Word::Test(|s, it| !s.has_uses(it.operand.reg()))),
    ("undef", Word::Test(|s, it| it.is(s, op::G_IMPLICIT_DEF))),
    ("sext", Word::Test(|s, it| it.is(s, op::G_SEXTLOAD))),
    ("whole", Word::Test(|s, it| it.inst.is_some_and(|inst| is_whole(s, inst)))),
];

/// The operations whose opcode is not `G_` with the DAG's name in capitals.
#[rustfmt::skip]
const RENAMED: &[(&str, Opcode)] = &[
    ("srl", op::G_LSHR), ("sra", op::G_ASHR), ("mulhu", op::G_UMULH), ("mulhs", op::G_SMULH), ("setcc", op::G_ICMP),
    ("truncate", op::G_TRUNC), ("zero_extend", op::G_ZEXT), ("sign_extend", op::G_SEXT), ("any_extend", op::G_ANYEXT),
    ("sign_extend_inreg", op::G_SEXT_INREG), ("fp_extend", op::G_FPEXT), ("fp_round", op::G_FPTRUNC),
    ("fp_to_sint", op::G_FPTOSI), ("fp_to_uint", op::G_FPTOUI), ("sint_to_fp", op::G_SITOFP), ("uint_to_fp", op::G_UITOFP),
    ("ftrunc", op::G_INTRINSIC_TRUNC), ("froundeven", op::G_INTRINSIC_ROUNDEVEN),
    ("fptrunc_round", op::G_INTRINSIC_FPTRUNC_ROUND), ("ConstantFP", op::G_FCONSTANT), ("FrameIndex", op::G_FRAME_INDEX),
    ("AtomicFence", op::G_FENCE), ("AtomicSwap", op::G_ATOMICRMW_XCHG), ("AtomicCmpSwap", op::G_ATOMIC_CMPXCHG),
    ("AtomicLoadUIncWrap", op::G_ATOMICRMW_UINC_WRAP), ("AtomicLoadUDecWrap", op::G_ATOMICRMW_UDEC_WRAP),
    ("AtomicLoadUSubCond", op::G_ATOMICRMW_USUB_COND), ("AtomicLoadUSubSat", op::G_ATOMICRMW_USUB_SAT),
];

impl Head {
    /// An operation of the DAG that knows no target, a generic opcode by its own name, or an intrinsic.
    pub fn named(facts: &Facts, name: &str) -> Option<Head> {
        let opcode = match name {
            "AtomicLoad" => return Some(Head::Atomic(op::G_LOAD)),
            "AtomicStore" => return Some(Head::Atomic(op::G_STORE)),
            _ if name.contains('.') => return facts.intrinsic_named(&format!("llvm.{name}")).map(Head::Intrinsic),
            _ if name.starts_with("G_") => facts.opcode_named(name),
            _ if let Some(row) = RENAMED.iter().find(|row| row.0 == name) => Some(row.1),
            _ => {
                dag::prelude::Op::named(name)?;
                facts.opcode_named(&format!("G_{}", name.replace("AtomicLoad", "atomicrmw_").to_uppercase()))
            }
        };
        opcode.map(Head::Op)
    }

    pub fn of(func: &Function, inst: Inst) -> Head {
        let opcode = match func[inst].opcode() {
            _ if let Some(called) = func.intrinsic(inst) => return Head::Intrinsic(called),
            op::G_FCMP => return Head::Op(op::G_ICMP),
            op::G_LOAD | op::G_SEXTLOAD | op::G_ZEXTLOAD => op::G_LOAD,
            op::G_STORE => op::G_STORE,
            opcode => return Head::Op(opcode),
        };
        let is_atomic = func[inst].mems.iter().any(|mem| mem.ordering != Atomicity::NotAtomic);
        if is_atomic { Head::Atomic(opcode) } else { Head::Op(opcode) }
    }
}

impl Subject {
    pub(super) fn of(func: &Function, operand: Operand) -> Subject {
        Subject { operand, inst: if operand.is_virt() { func.def_of(operand.reg()) } else { None } }
    }

    pub fn is(self, func: &Function, opcode: Opcode) -> bool {
        self.inst.is_some_and(|inst| func[inst].opcode() == opcode)
    }

    /// An immediate, or the number of a `G_CONSTANT` that is at most one copy away.
    pub fn number(self, func: &Function) -> Option<i64> {
        let Some(reg) = self.operand.as_reg() else { return self.operand.as_imm() };
        let reg = func.argument_of(reg, op::COPY).unwrap_or(reg);
        func.made_by(reg, op::G_CONSTANT).and(func.plain_bits(reg))?.to_i64()
    }
}

fn is_whole(s: &Site, access: Inst) -> bool {
    let size = s[access].mems.first().and_then(|mem| mem.size());
    size.is_some_and(|bytes| bytes * 8 == s.bits(s.reg(access, 0)).into())
}

pub(super) fn holds(s: &Site, test: &Test<GlobalIsel>, it: Subject) -> bool {
    let access = || s[it.inst?].mems.first();
    match test {
        Test::Word(test) => test(s, it),
        Test::Function(test) => test(s),
        Test::Access(test) => access().is_some_and(test),
        Test::Memory(types) => access().and_then(|mem| mem.size()).is_some_and(|bytes| types.has_size(bytes * 8)),
        Test::Range(low, high) => it.number(s).is_some_and(|number| (low..=high).contains(&&number)),
        Test::Names(types) => it.operand.as_imm().is_some_and(|bits| types.has_size(bits as u64)),
        Test::Condition(conds) => {
            matches!(it.operand, Operand::Predicate(own) if condition(own).is_some_and(|it| conds.contains(&it)))
        }
        Test::Not(opposite) => !holds(s, opposite, it),
        Test::Or(first, second) => holds(s, first, it) || holds(s, second, it),
    }
}

fn condition(predicate: Predicate) -> Option<Cond> {
    let name = predicate.name();
    match name {
        "ord" => Some(Cond::O),
        "uno" => Some(Cond::Uo),
        _ => Cond::named(&format!("set{}", name.trim_start_matches('s'))),
    }
}
