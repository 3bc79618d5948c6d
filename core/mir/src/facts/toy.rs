//! Builds the facts of a small made-up target, for tests.

use super::blob::{Blob, Cell};
use super::{DescFlags, Facts, OperandInfo, classes, op, regs};
use crate::{Arrange, Opcode, Reg, RegClass, SubReg};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ToyOperand {
    Reg(RegClass),
    EarlyClobber(RegClass),
    /// A use that is tied to the given def.
    Tied(RegClass, u8),
    Imm,
    /// A block, or anything else.
    Other,
}

#[derive(Default)]
struct ToyOpcode {
    name: String,
    flags: DescFlags,
    num_defs: u8,
    operands: Vec<ToyOperand>,
    implicit_defs: Vec<u16>,
    implicit_uses: Vec<u16>,
}

/// Its registers are 32 bits wide, or tuples of such with the parts `sub0` to `sub3`. The target-independent opcodes
/// are there from the start.
pub struct ToyTarget {
    opcodes: Vec<ToyOpcode>,
    regs: Vec<(String, Vec<Reg>)>,
    classes: Vec<(String, Vec<Reg>)>,
    masks: Vec<(String, Vec<Reg>)>,
}

const PARTS: [&str; 5] = ["", "sub0", "sub1", "sub2", "sub3"];

impl Default for ToyTarget {
    fn default() -> ToyTarget {
        let generic = |&(name, flags, num_defs, num_operands): &(&str, u64, u8, u8)| ToyOpcode {
            name: name.into(),
            flags: DescFlags::from_bits_retain(flags),
            num_defs,
            operands: vec![ToyOperand::Other; num_operands.into()],
            ..ToyOpcode::default()
        };
        let opcodes = op::OUTLINES.iter().map(generic).collect();
        ToyTarget { opcodes, regs: vec![("noreg".into(), vec![])], classes: vec![], masks: vec![] }
    }
}

impl ToyTarget {
    pub fn reg(&mut self, name: &str) -> Reg {
        self.tuple(name, &[])
    }

    /// `parts` are up to four plain registers, in rising order.
    pub fn tuple(&mut self, name: &str, parts: &[Reg]) -> Reg {
        self.regs.push((name.into(), parts.to_vec()));
        Reg::phys(self.regs.len() as u16 - 1)
    }

    /// Add a class before its subclasses.
    pub fn class(&mut self, name: &str, members: &[Reg]) -> RegClass {
        self.classes.push((name.into(), members.to_vec()));
        RegClass(self.classes.len() as u16 - 1)
    }

    pub fn reg_mask(&mut self, name: &str, preserved: &[Reg]) {
        self.masks.push((name.into(), preserved.to_vec()));
    }

    /// The first `num_defs` of `operands` are defs.
    pub fn opcode(&mut self, name: &str, flags: DescFlags, num_defs: u8, operands: &[ToyOperand]) -> Opcode {
        let (name, operands) = (name.into(), operands.to_vec());
        self.opcodes.push(ToyOpcode { name, flags, num_defs, operands, ..ToyOpcode::default() });
        Opcode(self.opcodes.len() as u16 - 1)
    }

    pub fn implicit(&mut self, opcode: Opcode, defs: &[Reg], uses: &[Reg]) {
        let opcode = &mut self.opcodes[opcode.0 as usize];
        (opcode.implicit_defs, opcode.implicit_uses) = (numbers(defs), numbers(uses));
    }

    /// Leaks the tables.
    pub fn build(&self) -> &'static Facts {
        let mut out = Writer::default();
        self.write_opcodes(&mut out);
        self.write_regs(&mut out);
        self.write_classes(&mut out);
        let masks = || self.masks.iter();
        out.names("mask.name", masks().map(|mask| mask.0.to_lowercase()));
        out.lists("mask.words", masks().map(|mask| bit_set(self.regs.len(), |n| mask.1.contains(&Reg::phys(n)))));
        out.lists("mask.saved", masks().map(|mask| steps(0, numbers(&mask.1))));
        Box::leak(Box::new(Facts::read(Blob(out.0.leak()))))
    }

    fn write_opcodes(&self, out: &mut Writer) {
        let all = || self.opcodes.iter();
        out.names("op.name", all().map(|opcode| opcode.name.clone()));
        out.column("op.shape", 0..self.opcodes.len() as u16);
        out.column("shape.flags", all().map(|opcode| opcode.flags.bits()));
        out.column("shape.num_defs", all().map(|opcode| opcode.num_defs));
        out.lists("shape.implicit_defs", all().map(|opcode| opcode.implicit_defs.clone()));
        out.lists("shape.implicit_uses", all().map(|opcode| opcode.implicit_uses.clone()));
        let mut rows = 0u16..;
        out.lists("shape.operands", all().map(|opcode| rows.by_ref().take(opcode.operands.len()).collect()));
        let operands = || {
            all().flat_map(|opcode| &opcode.operands).map(|operand| match *operand {
                ToyOperand::Reg(class) => (vec![class.0 + 1], OperandInfo::REGISTER, 0, 0),
                ToyOperand::EarlyClobber(class) => {
                    (vec![class.0 + 1], OperandInfo::REGISTER, OperandInfo::EARLY_CLOBBER, 0)
                }
                ToyOperand::Tied(class, def) => (vec![class.0 + 1], OperandInfo::REGISTER, 0, def + 1),
                ToyOperand::Imm => (vec![], OperandInfo::IMMEDIATE, 0, 0),
                ToyOperand::Other => (vec![], OperandInfo::UNKNOWN, 0, 0),
            })
        };
        out.lists("operand.classes", operands().map(|operand| operand.0));
        out.column("operand.kind", operands().map(|operand| operand.1));
        out.column("operand.flags", operands().map(|operand| operand.2));
        out.column("operand.tie", operands().map(|operand| operand.3));
    }

    fn parts(&self, reg: Reg) -> &[Reg] {
        &self.regs[reg.index()].1
    }

    fn write_regs(&self, out: &mut Writer) {
        let all = || (0..self.regs.len() as u16).map(Reg::phys);
        let leaves: Vec<Reg> = all().skip(1).filter(|&reg| self.parts(reg).is_empty()).collect();
        let units =
            |reg: Reg| (0..).zip(&leaves).filter(move |(_, leaf)| **leaf == reg || self.parts(reg).contains(leaf));
        let holders =
            |reg: Reg| (1u16..).zip(&self.classes).filter(move |class| class.1.1.contains(&reg)).map(|class| class.0);
        let number = |reg: Reg| reg.index() as u16;
        out.names("reg.name", self.regs.iter().map(|reg| reg.0.clone()));
        out.column("reg.flags", all().map(|reg| holders(reg).next().map_or(0, |_| regs::ALLOCATABLE)));
        out.column("reg.encoding", all().map(number));
        out.lists("reg.units", all().map(|reg| steps(0, units(reg).map(|unit| unit.0))));
        let lanes = |count: usize| if count == 0 { vec![u64::MAX] } else { (0..count).map(|part| 1 << part).collect() };
        out.lists("reg.unit_lanes", all().map(|reg| lanes(self.parts(reg).len())));
        out.lists("reg.subs", all().map(|reg| steps(number(reg), numbers(self.parts(reg)))));
        out.lists("reg.sub_indices", all().map(|reg| (1..=self.parts(reg).len() as u16).collect()));
        let supers = |reg: Reg| all().filter(move |&outer| self.parts(outer).contains(&reg)).map(number);
        out.lists("reg.supers", all().map(|reg| steps(number(reg), supers(reg))));
        out.column("reg.base_class", all().map(|reg| holders(reg).next().unwrap_or(0)));
        out.column("reg.minimal_class", all().map(|reg| holders(reg).last().unwrap_or(0)));
        out.lists("reg.classes", all().map(|reg| bit_set(self.classes.len(), |n| holders(reg).any(|id| id == n + 1))));
        out.lists("unit.roots", (0..).zip(&leaves).map(|(unit, &leaf)| steps(unit, [number(leaf)])));
        out.column("unit.weight", leaves.iter().map(|_| 1u8));
        out.lists("dwarf", [vec![1, 0, self.regs.len() as u32 - 1]]);
        out.names("index.name", PARTS.map(String::from));
        out.column("index.lanes", [u64::MAX, 1, 2, 4, 8]);
        out.column("index.bits", [0u16, 32, 32, 32, 32]);
        out.column("index.offset", [0u16, 0, 32, 64, 96]);
        out.lists("index.lane_masks", PARTS.map(|_| vec![1u64]));
        out.lists("index.lane_rotations", [0u8, 0, 1, 2, 3].map(|by| vec![by]));
        out.column("covering_lanes", [u64::MAX]);
    }

    fn write_classes(&self, out: &mut Writer) {
        let count = self.classes.len();
        let all = || 0..count as u16;
        let members = |class: u16| &self.classes[class as usize].1;
        let width = |class: u16| members(class).first().map_or(0, |&reg| self.parts(reg).len() as u16);
        let within = |inner: u16, outer: u16| members(inner).iter().all(|reg| members(outer).contains(reg));
        let holds = |outer: u16, index: SubReg, inner: u16| {
            (1..=width(outer)).contains(&index.0)
                && members(outer).iter().all(|&reg| members(inner).contains(&self.parts(reg)[index.0 as usize - 1]))
        };
        let indices = || (0..PARTS.len() as u16).map(SubReg);
        out.names("class.name", self.classes.iter().map(|class| class.0.to_lowercase()));
        out.names("class.llvm_name", self.classes.iter().map(|class| class.0.clone()));
        let tuple_flags = classes::DISJOINT_SUB_REGS | classes::COVERED_BY_SUB_REGS;
        out.column(
            "class.flags",
            all().map(|class| classes::ALLOCATABLE | if width(class) > 0 { tuple_flags } else { 0 }),
        );
        out.column("class.copy_cost", all().map(|_| 1u8));
        out.column("class.bits", all().map(|class| 32 * width(class).max(1)));
        out.column("class.spill_size", all().map(|class| 4 * width(class).max(1)));
        out.column("class.spill_align", all().map(|_| 4u16));
        out.column("class.lanes", all().map(|class| (1u64 << width(class).max(1)) - 1));
        out.lists("class.regs", all().map(|class| steps(0, numbers(members(class)))));
        out.lists("class.subs", all().map(|outer| bit_set(count, |inner| within(inner, outer))));
        out.lists("class.with_sub_reg", all().map(|class| vec![1u16; width(class) as usize + 1]));
        let part_class = |outer, index| all().rfind(|&inner| holds(outer, index, inner)).map_or(0, |inner| inner + 1);
        out.lists("class.of_sub_reg", all().map(|outer| indices().map(|index| part_class(outer, index)).collect()));
        let set_row = |outer: u16, index: SubReg| outer * PARTS.len() as u16 + index.0;
        out.lists("class.part_holders", all().map(|outer| indices().map(|index| set_row(outer, index)).collect()));
        let pairs = all().flat_map(|outer| indices().map(move |index| (outer, index)));
        out.lists("class_set", pairs.map(|(outer, index)| bit_set(count, |inner| holds(outer, index, inner))));
        let places = |inner| indices().filter(move |&index| all().any(|outer| holds(outer, index, inner)));
        out.lists("class.super_indices", all().map(|inner| steps(0, places(inner).map(|index| index.0))));
    }
}

fn numbers(regs: &[Reg]) -> Vec<u16> {
    regs.iter().map(|reg| reg.index() as u16).collect()
}

fn steps(mut at: u16, numbers: impl IntoIterator<Item = u16>) -> Vec<u16> {
    numbers.into_iter().map(|next| next.wrapping_sub(std::mem::replace(&mut at, next))).collect()
}

fn bit_set(len: usize, holds: impl Fn(u16) -> bool) -> Vec<u32> {
    let mut words = vec![0; len.div_ceil(32)];
    (0..len).filter(|&bit| holds(bit as u16)).for_each(|bit| words[bit / 32] |= 1 << (bit % 32));
    words
}

#[derive(Default)]
struct Writer(Vec<u8>);

impl Writer {
    fn column<T: Cell<N>, const N: usize>(&mut self, name: &str, rows: impl IntoIterator<Item = T>) {
        let data: Vec<u8> = rows.into_iter().flat_map(T::write).collect();
        self.0.push(name.len() as u8);
        self.0.extend(name.bytes().chain((data.len() as u32).to_le_bytes()).chain(data));
    }

    fn lists<T: Cell<N>, const N: usize>(&mut self, name: &str, rows: impl IntoIterator<Item = Vec<T>>) {
        let (mut starts, mut items) = (vec![0u32, 0], vec![]);
        for row in rows {
            items.extend(row);
            starts.push(items.len() as u32);
        }
        self.column(&format!("{name}.ids"), 1..starts.len() as u16 - 1);
        self.column(&format!("{name}.starts"), starts);
        self.column(&format!("{name}.items"), items);
    }

    fn names(&mut self, name: &str, rows: impl IntoIterator<Item = String>) {
        let rows: Vec<String> = rows.into_iter().collect();
        let mut sorted: Vec<u16> = (0..rows.len() as u16).collect();
        sorted.arrange_by_key(|&row| &rows[row as usize]);
        let starts = rows.iter().scan(0u32, |at, row| Some(std::mem::replace(at, *at + row.len() as u32)));
        self.column(&format!("{name}.text"), rows.concat().into_bytes());
        self.column(&format!("{name}.starts"), starts);
        self.column(&format!("{name}.lengths"), rows.iter().map(|row| row.len() as u16));
        self.column(
            &format!("{name}.sorted"),
            (0..).zip(sorted).map(|(place, row): (u16, u16)| row.wrapping_sub(place)),
        );
        self.column(&format!("{name}.segments"), [rows.len() as u32]);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::HwMode;

    #[test]
    fn a_toy_target_answers_as_a_real_one() {
        let mut toy = ToyTarget::default();
        let [r0, r1, r2] = ["r0", "r1", "r2"].map(|name| toy.reg(name));
        let (low, high) = (toy.tuple("r0_r1", &[r0, r1]), toy.tuple("r1_r2", &[r1, r2]));
        let (gpr, pair) = (toy.class("GPR", &[r0, r1, r2]), toy.class("Pair", &[low, high]));
        let (first, low_pair) = (toy.class("First", &[r0]), toy.class("LowPair", &[low]));
        let add = toy.opcode("ADD", DescFlags::COMMUTABLE, 1, &[ToyOperand::Reg(gpr), ToyOperand::Tied(gpr, 0)]);
        let facts = toy.build();

        assert_eq!(facts.opcode_named("ADD"), Some(add));
        assert_eq!(facts.opcode_named("COPY"), Some(op::COPY));
        let tied = facts.desc(add).operand(1).unwrap();
        assert_eq!((tied.tied_to(), tied.class(HwMode(0))), (Some(0), Some(gpr)));
        assert_eq!(facts.reg_named("r1_r2"), Some(high));
        assert!(facts.overlap(low, high) && !facts.overlap(r0, high) && !facts.overlap(Reg::virt(1), r0));
        assert_eq!(facts.aliases(low).collect::<Vec<_>>(), [r0, r1, high]);
        assert_eq!(facts.matching_super_reg(r1, SubReg(1), pair), Some(high));
        assert_eq!(facts.common_sub_class(gpr, first), Some(first));
        assert_eq!(facts.matching_super_class(pair, first, SubReg(1)), Some(low_pair));
    }
}
