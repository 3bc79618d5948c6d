//! Writes generic instructions at a place. It folds constants, and uses an equal instruction of the block if there is one.

use std::ops::{Deref, DerefMut};

use mir::ir::{Float, Int, Type};
use mir::{
    At, DebugLoc, Function, Inst, InstFlags, Llt, MemOperand, NewInst, Opcode, Operand, Pos, Predicate, Reg, RegBank,
    VirtReg, build, op,
};

use crate::fold::Folded;
use crate::shared::{Key, Kind, Shared};
use crate::stack::Stack;
use crate::{Generic, Types, fold};

/// Where a result goes: to a register that there is, or to a new one.
#[derive(Clone, Copy)]
pub enum Dest {
    Reg(Reg),
    New(Option<RegBank>, Llt),
}

impl From<Reg> for Dest {
    fn from(reg: Reg) -> Dest {
        Dest::Reg(reg)
    }
}

impl From<Llt> for Dest {
    fn from(ty: Llt) -> Dest {
        Dest::New(None, ty)
    }
}

impl From<(RegBank, Llt)> for Dest {
    fn from((bank, ty): (RegBank, Llt)) -> Dest {
        Dest::New(Some(bank), ty)
    }
}

/// One serves a whole run of a pass, and stands in for the function.
pub struct Builder<'f> {
    func: &'f mut Function,
    shared: Shared,
    pos: Option<Pos>,
    /// New instructions get this, wherever they go.
    pub loc: DebugLoc,
    /// What new instructions are made for.
    pub origin: Option<Inst>,
    /// While it is set, nothing is folded or used again.
    pub(crate) is_verbatim: bool,
    /// What has been made or changed, if the pass watches for that.
    touched: Option<Vec<Inst>>,
    /// What has been read by an instruction that was changed or erased, if the pass watches for that.
    lost_uses: Option<Stack<Reg>>,
}

impl Deref for Builder<'_> {
    type Target = Function;
    fn deref(&self) -> &Function {
        self.func
    }
}

impl DerefMut for Builder<'_> {
    fn deref_mut(&mut self) -> &mut Function {
        self.func
    }
}

impl<'f> Builder<'f> {
    pub fn new(func: &'f mut Function) -> Builder<'f> {
        Builder {
            shared: Shared::new(func),
            func,
            pos: None,
            loc: None,
            origin: None,
            is_verbatim: false,
            touched: None,
            lost_uses: None,
        }
    }

    /// This one lists what it makes and what it is told has [changed](Builder::changed), and may use all of that again.
    pub(crate) fn watching(func: &'f mut Function) -> Builder<'f> {
        Builder { touched: Some(Vec::new()), ..Builder::new(func) }
    }

    /// This one also lists the values that lose a use.
    pub(crate) fn combining(func: &'f mut Function, shares: bool) -> Builder<'f> {
        let builder = if shares { Builder::new(func) } else { Builder::verbatim(func) };
        Builder { touched: Some(Vec::new()), lost_uses: Some(Stack::default()), ..builder }
    }

    /// To be called before an instruction is changed in place.
    pub(crate) fn changing(&mut self, inst: Inst) {
        if let Some(lost) = &mut self.lost_uses {
            lost.extend(self.func[inst].explicit_inputs().iter().filter(|it| it.is_virt()).map(|it| it.reg()));
        }
    }

    pub(crate) fn discard(&mut self, inst: Inst) {
        self.changing(inst);
        self.erase(inst);
    }

    pub(crate) fn next_lost_use(&mut self) -> Option<Reg> {
        self.lost_uses.as_mut()?.pop()
    }

    pub fn changed(&mut self, inst: Inst) {
        if let Some(touched) = &mut self.touched {
            touched.push(inst);
            if self.shared.takes(self.func[inst].opcode()) {
                self.shared.postpone(inst);
            }
        }
    }

    pub(crate) fn take_touched(&mut self) -> Vec<Inst> {
        self.touched.as_mut().map(std::mem::take).unwrap_or_default()
    }

    /// Goes past the instruction that it stands before.
    pub fn step(&mut self) {
        if let Some(inst) = self.pos().inst {
            self.go_to(self.after(inst));
        }
    }

    /// It folds nothing, and shares nothing.
    pub fn verbatim(func: &'f mut Function) -> Builder<'f> {
        Builder {
            shared: Shared::default(),
            func,
            pos: None,
            loc: None,
            origin: None,
            is_verbatim: true,
            touched: None,
            lost_uses: None,
        }
    }

    pub fn go_to(&mut self, at: impl Into<At>) {
        self.pos = Some(self.func.position(at));
    }

    /// Goes to the first place after `inst` where any instruction may stand.
    pub fn go_past(&mut self, inst: Inst) {
        self.go_to(self.skip_prologue(self.after(inst)));
    }

    fn pos(&self) -> Pos {
        self.pos.expect("a builder is given a place before it writes")
    }

    pub fn register(&mut self, dest: impl Into<Dest>) -> Reg {
        match dest.into() {
            Dest::Reg(reg) => reg,
            Dest::New(bank, ty) => self.add_virt_reg(VirtReg { bank, ty: Some(ty), ..VirtReg::default() }),
        }
    }

    fn kind(&self, dest: Dest) -> Kind {
        match dest {
            Dest::Reg(reg) => Kind::of(self, reg),
            Dest::New(bank, ty) => Kind { ty: Some(ty), bank, class: None },
        }
    }

    pub(crate) fn type_for(&self, dest: Dest) -> Llt {
        self.kind(dest).ty.expect("a generic result has a type")
    }

    /// Writes an instruction as it is.
    pub fn add(&mut self, new: NewInst) -> Inst {
        let mut new = new.loc(self.loc);
        if let Some(origin) = self.origin {
            new = new.because_of(origin);
        }
        let inst = self.func.emit(self.pos(), new);
        // A constant serves many lines of the source.
        if matches!(self[inst].opcode(), op::G_CONSTANT | op::G_FCONSTANT) {
            self.func[inst].loc = None;
        }
        self.changed(inst);
        inst
    }

    /// An operation with one result, which it gives.
    pub fn op<const N: usize>(&mut self, opcode: Opcode, dest: impl Into<Dest>, inputs: [Reg; N]) -> Reg {
        self.op_with(opcode, dest, &inputs.map(Operand::from), InstFlags::empty())
    }

    pub fn op_with(&mut self, opcode: Opcode, dest: impl Into<Dest>, inputs: &[Operand], flags: InstFlags) -> Reg {
        let dest = dest.into();
        let folded =
            self.kind(dest).ty.filter(|_| !self.is_verbatim).and_then(|ty| fold::any(self, opcode, ty, inputs));
        match folded {
            Some(Folded::Int(number)) => self.wide_int(dest, number),
            Some(Folded::Float(number)) => self.float(dest, number),
            Some(Folded::Lanes(numbers)) => {
                let element = self.type_for(dest).element();
                let lanes: Vec<Reg> = numbers.into_iter().map(|number| self.wide_int(element.into(), number)).collect();
                self.join(dest, &lanes)
            }
            None => {
                let inst = self.make(opcode, &[dest], inputs, flags);
                self.reg(inst, 0)
            }
        }
    }

    pub fn op_to_several(&mut self, opcode: Opcode, dests: &[Dest], inputs: &[Operand], flags: InstFlags) -> Vec<Reg> {
        if let &[only] = dests {
            return vec![self.op_with(opcode, only, inputs, flags)];
        }
        let inst = self.make(opcode, dests, inputs, flags);
        (0..dests.len()).map(|index| self.reg(inst, index)).collect()
    }

    fn make(&mut self, opcode: Opcode, dests: &[Dest], inputs: &[Operand], flags: InstFlags) -> Inst {
        // llc shares an instruction with several results only before there are banks.
        let is_plain = |dest: &Dest| matches!(dest, Dest::New(None, _));
        let is_shared = self.shared.takes(opcode) && (dests.len() == 1 || dests.iter().all(is_plain));
        let kinds = dests.iter().map(|&dest| self.kind(dest));
        let key =
            (is_shared && !self.is_verbatim).then(|| Key::new(self, self.pos().block, opcode, kinds, inputs, flags));
        if key.is_some() {
            self.shared.catch_up(self.func);
        }
        if let Some(twin) = key.as_ref().and_then(|key| self.shared.find(self, key)) {
            return self.reuse(twin, dests[0]);
        }
        let results: Vec<Reg> = dests.iter().map(|&dest| self.register(dest)).collect();
        let inst =
            self.add(results.into_iter().fold(build(opcode), NewInst::def).ops(inputs.iter().copied()).flags(flags));
        if !self.is_verbatim {
            self.shared.withdraw(inst);
        }
        if let Some(key) = key {
            self.shared.note(key, inst);
        }
        inst
    }

    /// Brings `twin` ahead of the builder's place if it is not, and gives the instruction that writes `dest`.
    fn reuse(&mut self, twin: Inst, dest: Dest) -> Inst {
        let pos = self.pos();
        if pos.inst == Some(twin) {
            self.go_to(self.after(twin));
        } else if self.comes_after(twin, pos) {
            self.func[twin].loc = self.func.merge_locs(self.loc, self.func[twin].loc);
            self.move_to(pos, twin);
        }
        if let Dest::Reg(reg) = dest {
            return self.add(build(op::COPY).def(reg).reg(self.reg(twin, 0)));
        }
        if self.loc.is_some() {
            self.func[twin].loc = self.func.merge_locs(self.func[twin].loc, self.loc);
            self.changing(twin);
            self.changed(twin);
        }
        twin
    }

    /// It searches both ways, and so no further than the two are apart.
    fn comes_after(&self, inst: Inst, pos: Pos) -> bool {
        let mut sides = self.insts_from(pos).zip(self.insts_before(pos).rev());
        match sides.find(|&(later, earlier)| later == inst || earlier == inst) {
            Some((later, _)) => later == inst,
            None => self.insts_from(pos).any(|later| later == inst),
        }
    }

    /// A constant, which a vector has in each lane.
    pub fn int(&mut self, dest: impl Into<Dest>, number: impl Into<i128>) -> Reg {
        let dest = dest.into();
        self.wide_int(dest, Int::new(self.type_for(dest).element_bits, number.into()))
    }

    pub fn wide_int(&mut self, dest: Dest, number: Int) -> Reg {
        let value = self.int_operand(number);
        self.splat(op::G_CONSTANT, dest, value)
    }

    pub(crate) fn int_operand(&mut self, number: Int) -> Operand {
        let ty = self.ir_mut().int_type(number.bits());
        Operand::TypedImm(self.ir_mut().int_of(ty, number))
    }

    pub fn float(&mut self, dest: Dest, number: Float) -> Reg {
        let ty = self.ir_mut().intern_type(Type::Float(number.kind));
        let value = Operand::FloatImm(self.ir_mut().float_of(ty, number));
        self.splat(op::G_FCONSTANT, dest, value)
    }

    fn splat(&mut self, opcode: Opcode, dest: Dest, value: Operand) -> Reg {
        let ty = self.type_for(dest);
        if !ty.is_vector() {
            return self.op_with(opcode, dest, &[value], InstFlags::empty());
        }
        let lane = self.splat(opcode, ty.element().into(), value);
        self.join(dest, &vec![lane; ty.lanes() as usize])
    }

    pub fn copy(&mut self, dest: impl Into<Dest>, source: Reg) -> Reg {
        self.op(op::COPY, dest, [source])
    }

    /// `predicate` is as MIR spells it.
    pub fn compare(&mut self, dest: impl Into<Dest>, predicate: &str, a: Reg, b: Reg) -> Reg {
        let predicate = Predicate::named(predicate, true).expect("it is an integer predicate");
        self.op_with(op::G_ICMP, dest, &[Operand::Predicate(predicate), a.into(), b.into()], InstFlags::empty())
    }

    /// Makes bit `bits - 1` of `source` its sign.
    pub fn extend_within(&mut self, dest: impl Into<Dest>, source: Reg, bits: i64) -> Reg {
        self.op_with(op::G_SEXT_INREG, dest, &[source.into(), Operand::Imm(bits)], InstFlags::empty())
    }

    /// Cuts `whole` into new registers of one kind, the lowest first.
    pub fn split(&mut self, part: impl Into<Dest>, whole: Reg) -> Vec<Reg> {
        let part = part.into();
        let parts = vec![part; (self.ty(whole).bits() / self.type_for(part).bits()) as usize];
        let inst = self.make(op::G_UNMERGE_VALUES, &parts, &[whole.into()], InstFlags::empty());
        self.results(inst)
    }

    /// The other way round, with the opcode that the types ask for.
    pub fn join(&mut self, dest: impl Into<Dest>, parts: &[Reg]) -> Reg {
        let dest = dest.into();
        let opcode = match self.type_for(dest).is_vector() {
            true if self.ty(parts[0]).is_vector() => op::G_CONCAT_VECTORS,
            true => op::G_BUILD_VECTOR,
            false => op::G_MERGE_VALUES,
        };
        let parts: Vec<Operand> = parts.iter().map(|&part| part.into()).collect();
        self.op_with(opcode, dest, &parts, InstFlags::empty())
    }

    /// Loads the part of the access `whole` that starts `offset` bytes in and is as large as `ty`.
    pub fn load_part(&mut self, dest: impl Into<Dest>, address: Reg, whole: &MemOperand, offset: u32, ty: Llt) -> Reg {
        let result = self.register(dest);
        let mem = MemOperand { ty: Some(ty), ..whole.slice(offset.into(), ty.size_in_bytes()) };
        self.add(build(op::G_LOAD).def(result).reg(address).mem(mem));
        result
    }
}
