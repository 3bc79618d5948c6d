//! Rules for generic opcodes (`G_ADD` and the like), but for those that build and take apart vectors.

use mir::IntrinsicFlags;
use mir::{Atomicity, Inst, Llt, MemOperand, Opcode, Operand, Properties, Reg, RegBank, Symbol, op};

use super::Verifier;

/// Whether an opcode is a generic one that all targets share.
pub(crate) fn is_shared_generic(opcode: Opcode) -> bool {
    (op::G_ASSERT_SEXT..=op::G_UBFX).contains(&opcode)
}

/// The type of an operand. One that has none is no scalar, pointer or vector, and has no bits.
#[derive(Clone, Copy, PartialEq)]
pub struct Ty(pub Option<Llt>);

impl Ty {
    pub fn is_scalar(self) -> bool {
        self.0.is_some_and(Llt::is_scalar)
    }

    pub fn is_pointer(self) -> bool {
        self.0.is_some_and(Llt::is_pointer)
    }

    pub fn is_vector(self) -> bool {
        self.0.is_some_and(Llt::is_vector)
    }

    pub fn is_scalable(self) -> bool {
        self.0.is_some_and(|ty| ty.scalable)
    }

    pub fn element(self) -> Ty {
        Ty(self.0.map(Llt::element))
    }

    /// The number of elements of a vector, and whether it is scalable.
    pub fn shape(self) -> Option<(u64, bool)> {
        self.0.filter(|ty| ty.is_vector()).map(|ty| (ty.elements.into(), ty.scalable))
    }

    pub fn len(self) -> u64 {
        self.shape().map_or(0, |shape| shape.0)
    }

    pub fn bits(self) -> u64 {
        self.0.map_or(0, Llt::size_in_bits)
    }

    fn address_space(self) -> Option<u32> {
        self.0?.address_space
    }
}

fn is_flag(operand: Operand) -> bool {
    matches!(operand.as_imm(), Some(0 | 1))
}

fn names(operand: Operand, is_wanted: fn(Symbol) -> bool) -> bool {
    operand.as_symbol().is_some_and(|operand| is_wanted(operand.symbol))
}

impl Verifier<'_> {
    pub(super) fn ty(&self, inst: Inst, index: usize) -> Ty {
        Ty(self.func[self.func[inst].op(index).reg()].ty)
    }

    /// The width and value of a typed integer operand.
    pub(super) fn typed_int(&self, operand: Operand) -> Option<(u64, i128)> {
        let (ir, Operand::TypedImm(value)) = (&self.func.ir, operand) else { return None };
        Some((ir.size_in_bits(ir.value_type(value)), ir.as_signed(value).unwrap_or(i128::MAX)))
    }

    pub(super) fn generic(&mut self, inst: Inst) {
        let data = &self.func[inst];
        let lacks_target = data.is_branch()
            && !data.is_indirect_branch()
            && data.find(|operand| operand.as_block().is_some()).is_none();
        self.report_each(
            inst,
            [
                (self.has(Properties::SELECTED), "Unexpected generic instruction in a Selected function"),
                (lacks_target, "Branch instruction is missing a basic block operand or isIndirectBranch property"),
            ],
        );
        let mut types = [None; 6];
        for ((index, operand), info) in data.indexed().zip(data.desc().operands()) {
            let Some(first) = info.generic_type_index().and_then(|group| types.get_mut(group)) else { continue };
            match self.ty(inst, index).0 {
                _ if !operand.is_reg() => _ = self.at_inst(inst, "generic instruction must use register operands"),
                None => _ = self.at_operand(inst.op(index), "Generic instruction is missing a virtual register type"),
                Some(ty) if *first.get_or_insert(ty) != ty => {
                    _ = self.at_typed_operand(inst.op(index), "Type mismatch in generic instruction", Some(ty))
                }
                Some(_) => {}
            }
        }
        for (index, _) in data.indexed().filter(|(_, operand)| operand.is_phys()) {
            self.at_operand(inst.op(index), "Generic instruction cannot have physical register");
        }
        if data.num_operands() >= data.desc().num_operands() {
            self.target_rules(inst);
            // Each of these knows its own opcodes, and passes over the others.
            self.conversion(inst);
            self.arithmetic(inst);
            self.annotation(inst);
            self.address(inst);
            self.memory(inst);
            self.assembly_of_parts(inst);
            self.vector_access(inst);
            self.whole_vectors(inst);
        }
    }

    /// Returns whether both are scalars, or vectors of one length.
    fn same_shape(&mut self, inst: Inst, a: Ty, b: Ty) -> bool {
        self.report_first(
            inst,
            [
                (a.is_vector() != b.is_vector(), "operand types must be all-vector or all-scalar"),
                (a.shape() != b.shape(), "operand types must preserve number of vector elements"),
            ],
        )
    }

    fn conversion(&mut self, inst: Inst) {
        let (opcode, to, from) = (self.func[inst].opcode(), self.ty(inst, 0), self.ty(inst, 1));
        let (to_pointer, from_pointer) = (to.element().is_pointer(), from.element().is_pointer());
        let narrows = matches!(
            opcode,
            op::G_TRUNC | op::G_TRUNC_SSAT_S | op::G_TRUNC_SSAT_U | op::G_TRUNC_USAT_U | op::G_FPTRUNC
        );
        match opcode {
            _ if to.0.is_none() || from.0.is_none() => {}
            op::G_BITCAST => self.report_each(
                inst,
                [
                    (to.is_pointer() != from.is_pointer(), "bitcast cannot convert between pointers and other types"),
                    (to.bits() != from.bits() || to.is_scalable() != from.is_scalable(), "bitcast sizes must match"),
                    (to == from, "bitcast must change the type"),
                ],
            ),
            op::G_INTTOPTR => {
                self.same_shape(inst, to, from);
                self.report_each(
                    inst,
                    [
                        (!to_pointer, "inttoptr result type must be a pointer"),
                        (from_pointer, "inttoptr source type must not be a pointer"),
                    ],
                );
            }
            op::G_PTRTOINT => {
                self.same_shape(inst, to, from);
                self.report_each(
                    inst,
                    [
                        (!from_pointer, "ptrtoint source type must be a pointer"),
                        (to_pointer, "ptrtoint result type must not be a pointer"),
                    ],
                );
            }
            op::G_ADDRSPACE_CAST => {
                self.same_shape(inst, to, from);
                self.report_first(
                    inst,
                    [
                        (!to_pointer || !from_pointer, "addrspacecast types must be pointers"),
                        (
                            to.address_space() == from.address_space(),
                            "addrspacecast must convert different address spaces",
                        ),
                    ],
                );
            }
            _ if narrows || matches!(opcode, op::G_SEXT | op::G_ZEXT | op::G_ANYEXT | op::G_FPEXT) => {
                self.report_each(
                    inst,
                    [(to_pointer || from_pointer, "Generic extend/truncate can not operate on pointers")],
                );
                self.same_shape(inst, to, from);
                let (to, from) = (to.element().bits(), from.element().bits());
                self.report_each(
                    inst,
                    [
                        (!narrows && to <= from, "Generic extend has destination type no larger than source"),
                        (narrows && to >= from, "Generic truncate has destination type no smaller than source"),
                    ],
                );
            }
            op::G_LROUND | op::G_LLROUND => {
                let has_no_pointer = self.report_first(
                    inst,
                    [
                        (from.is_pointer(), "Source operand must not be a pointer type"),
                        (to.is_pointer(), "Destination operand must not be a pointer type"),
                        (from.is_scalar() && !to.is_scalar(), "All register operands must have scalar types"),
                    ],
                );
                if has_no_pointer {
                    self.same_shape(inst, from, to);
                }
            }
            _ => {}
        }
    }

    fn arithmetic(&mut self, inst: Inst) {
        let data = &self.func[inst];
        let [result, first, second] = [0, 1, 2].map(|index| self.ty(inst, index));
        let rule = match data.opcode() {
            op::G_CONSTANT | op::G_FCONSTANT => return self.constant(inst),
            op::G_PHI => (
                result.0.is_none()
                    || data.indexed().any(|(index, operand)| operand.is_reg() && self.ty(inst, index) != result),
                "Generic Instruction G_PHI has operands with incompatible/missing types",
            ),
            op::G_SELECT if result.0.is_some() && first.is_vector() => {
                self.same_shape(inst, result, first);
                return;
            }
            op::G_ICMP | op::G_FCMP => {
                (result.shape() != second.shape(), "Generic vector icmp/fcmp must preserve number of lanes")
            }
            op::G_SCMP | op::G_UCMP => {
                self.report_first(
                    inst,
                    [
                        (first.element().is_pointer(), "Generic scmp/ucmp does not support pointers as operands"),
                        (result.element().is_pointer(), "Generic scmp/ucmp does not support pointers as a result"),
                        (result.element().bits() < 2, "Result type must be at least 2 bits wide"),
                        (result.shape() != first.shape(), "Generic vector scmp/ucmp must preserve number of lanes"),
                    ],
                );
                return;
            }
            op::G_IS_FPCLASS => {
                let has_numbers = self.report_first(
                    inst,
                    [
                        (!result.element().is_scalar(), "Destination must be a scalar or vector of scalars"),
                        (!first.element().is_scalar(), "Source must be a scalar or vector of scalars"),
                    ],
                );
                match data.op(2).as_imm() {
                    _ if !has_numbers || !self.same_shape(inst, result, first) => return,
                    None => (true, "floating-point class set (operand 2) must be an immediate"),
                    Some(classes) => {
                        (!(0..=0x3ff).contains(&classes), "Incorrect floating-point class set (operand 2)")
                    }
                }
            }
            op::G_BSWAP => (!result.element().bits().is_multiple_of(16), "G_BSWAP size must be a multiple of 16 bits"),
            op::G_SBFX | op::G_UBFX => (result.is_vector(), "Bitfield extraction is not supported on vectors"),
            op::G_SHL | op::G_LSHR | op::G_ASHR | op::G_ROTR | op::G_ROTL => (
                first.is_vector() != second.is_vector(),
                "Shifts and rotates require operands to be either all scalars or all vectors",
            ),
            op::G_SMIN | op::G_SMAX | op::G_UMIN | op::G_UMAX => {
                (result.element().is_pointer(), "Generic smin/smax/umin/umax does not support pointer operands")
            }
            op::G_INTRINSIC
            | op::G_INTRINSIC_W_SIDE_EFFECTS
            | op::G_INTRINSIC_CONVERGENT
            | op::G_INTRINSIC_CONVERGENT_W_SIDE_EFFECTS => {
                return self.intrinsic(inst);
            }
            _ => return,
        };
        self.report_each(inst, [rule]);
    }

    fn constant(&mut self, inst: Inst) {
        let (ir, data, result) = (&self.func.ir, &self.func[inst], self.ty(inst, 0));
        self.report_each(inst, [(result.is_vector(), "Instruction cannot use a vector result type")]);
        let rule = match (data.opcode(), data.op(1)) {
            (op::G_CONSTANT, Operand::TypedImm(value)) | (op::G_FCONSTANT, Operand::FloatImm(value)) => {
                (ir.size_in_bits(ir.value_type(value)) != result.bits(), "inconsistent constant size")
            }
            (op::G_CONSTANT, _) => (true, "G_CONSTANT operand must be cimm"),
            _ => (true, "G_FCONSTANT operand must be fpimm"),
        };
        self.report_each(inst, [rule]);
    }

    fn intrinsic(&mut self, inst: Inst) {
        let data = &self.func[inst];
        let Operand::Intrinsic(intrinsic) = data.op(data.num_explicit_defs()) else {
            return self.report_each(inst, [(true, "G_INTRINSIC first src operand must be an intrinsic ID")]);
        };
        let flags = self.func.facts.intrinsic_flags(intrinsic);
        let (accesses_memory, is_convergent) =
            (flags.contains(IntrinsicFlags::ACCESSES_MEMORY), flags.contains(IntrinsicFlags::CONVERGENT));
        let what = if accesses_memory != data.name().ends_with("SIDE_EFFECTS") {
            if accesses_memory { "intrinsic that accesses memory" } else { "readnone intrinsic" }
        } else if is_convergent != data.name().contains("CONVERGENT") {
            if is_convergent { "a convergent intrinsic" } else { "a non-convergent intrinsic" }
        } else {
            return;
        };
        self.at_inst(inst, format!("{} used with {what}", data.name()));
    }

    fn bank(&self, reg: Reg) -> Option<RegBank> {
        let func = self.func;
        let class = if reg.is_phys() { func.facts.minimal_class(reg) } else { func.class_of(reg) };
        func[reg].bank.or_else(|| self.rules.bank_of_class(class?, func[reg].ty))
    }

    /// Opcodes that state something about the bits of a value.
    fn annotation(&mut self, inst: Inst) {
        let (func, data) = (self.func, &self.func[inst]);
        let (to, from, bits) = (data.op(0).reg(), data.op(1).reg(), data.op(2).as_imm());
        let fault = match (data.opcode(), bits) {
            (op::G_ASSERT_ALIGN, _) => {
                return self.report_each(inst, [(data.op(2).imm() < 1, "alignment immediate must be >= 1")]);
            }
            (opcode, _) if !matches!(opcode, op::G_ASSERT_SEXT | op::G_ASSERT_ZEXT | op::G_SEXT_INREG) => return,
            (_, None) => "expects an immediate operand #2",
            (_, Some(..=0)) => "size must be >= 1",
            (_, Some(bits)) if bits as u64 >= self.ty(inst, 1).element().bits() => {
                "size must be less than source bit width"
            }
            (op::G_SEXT_INREG, _) => return,
            _ if self.bank(to).is_some() && self.bank(to) != self.bank(from) => "cannot change register bank",
            _ if func.class_of(to).is_some() && func.class_of(to) != func.class_of(from) => {
                "source and destination register classes must match"
            }
            _ => return,
        };
        self.at_inst(inst, format!("{} {fault}", data.name()));
    }

    /// Opcodes that make or use an address without a memory operand.
    fn address(&mut self, inst: Inst) {
        let data = &self.func[inst];
        let [result, first, second] = [0, 1, 2].map(|index| self.ty(inst, index));
        let is_typed = [result, first, second].iter().all(|ty| ty.0.is_some());
        let names_table = names(data.op(1), |symbol| matches!(symbol, Symbol::JumpTable(_)));
        let is_below =
            |index: usize, limit: i64| data.op(index).as_imm().is_some_and(|value| (0..limit).contains(&value));
        match data.opcode() {
            op::G_PTR_ADD if is_typed => {
                let index_bits = first
                    .address_space()
                    .map(|space| u64::from(self.func.ir.layout().index_bits(space).next_multiple_of(8)));
                self.report_each(
                    inst,
                    [
                        (index_bits.is_none(), "gep first operand must be a pointer"),
                        (second.element().is_pointer(), "gep offset operand must not be a pointer"),
                        (
                            index_bits.is_some_and(|bits| bits != second.element().bits()),
                            "gep offset operand must match index size for address space",
                        ),
                    ],
                );
            }
            op::G_PTRMASK if is_typed => {
                self.report_each(
                    inst,
                    [
                        (!result.element().is_pointer(), "ptrmask result type must be a pointer"),
                        (!second.element().is_scalar(), "ptrmask mask type must be an integer"),
                    ],
                );
                self.same_shape(inst, result, second);
            }
            op::G_JUMP_TABLE => self.report_each(
                inst,
                [
                    (!names_table, "G_JUMP_TABLE source operand must be a jump table index"),
                    (!result.is_pointer(), "G_JUMP_TABLE dest operand must have a pointer type"),
                ],
            ),
            op::G_BRJT => self.report_each(
                inst,
                [
                    (!result.is_pointer(), "G_BRJT src operand 0 must be a pointer type"),
                    (!names_table, "G_BRJT src operand 1 must be a jump table index"),
                    (!data.op(2).is_reg() || second.is_pointer(), "G_BRJT src operand 2 must be a scalar reg type"),
                ],
            ),
            op::G_CONSTANT_POOL => self.report_each(
                inst,
                [
                    (
                        !names(data.op(1), |symbol| matches!(symbol, Symbol::ConstantPool(_))),
                        "Src operand 1 must be a constant pool index",
                    ),
                    (!result.is_pointer(), "Dst operand 0 must be a pointer"),
                ],
            ),
            op::G_DYN_STACKALLOC => {
                self.report_first(
                    inst,
                    [
                        (!result.is_pointer(), "dst operand 0 must be a pointer type"),
                        (!first.is_scalar(), "src operand 1 must be a scalar reg type"),
                        (!data.op(2).is_imm(), "src operand 2 must be an immediate type"),
                    ],
                );
            }
            op::G_PTRAUTH_GLOBAL_VALUE => {
                _ = self.first_at(inst.op(1), [(!first.is_pointer(), "addr operand must be a pointer")])
            }
            op::G_PREFETCH => {
                let rules = [
                    (!result.is_pointer(), "addr operand must be a pointer"),
                    (!is_below(1, 2), "rw operand must be an immediate 0-1"),
                    (!is_below(2, 4), "locality operand must be an immediate 0-3"),
                    (!is_below(3, 2), "cache type operand must be an immediate 0-1"),
                ];
                if let Some(index) = rules.iter().position(|rule| rule.0) {
                    self.at_operand(inst.op(index), rules[index].1);
                }
            }
            op::G_UBSANTRAP => {
                self.first_at(
                    inst.op(0),
                    [
                        (!data.op(0).is_imm(), "Crash kind must be an immediate"),
                        (i8::try_from(data.op(0).imm()).is_err(), "Crash kind must be 8 bit wide"),
                    ],
                );
            }
            _ => {}
        }
    }

    fn memory(&mut self, inst: Inst) {
        let data = &self.func[inst];
        match (data.opcode(), &data.mems[..]) {
            (op::G_LOAD | op::G_STORE | op::G_ZEXTLOAD | op::G_SEXTLOAD, accesses) => {
                self.report_each(
                    inst,
                    [(!self.ty(inst, 1).is_pointer(), "Generic memory instruction must access a pointer")],
                );
                match accesses {
                    [access] => self.load_or_store(inst, access),
                    _ => _ = self.at_inst(inst, "Generic instruction accessing memory must have one mem operand"),
                }
            }
            (op::G_MEMCPY | op::G_MEMCPY_INLINE | op::G_MEMMOVE, [store, load]) => self.block_copy(inst, store, load),
            (op::G_MEMCPY | op::G_MEMCPY_INLINE | op::G_MEMMOVE, _) => {
                _ = self.at_inst(inst, "memcpy/memmove must have 2 memory operands")
            }
            (op::G_MEMSET | op::G_BZERO, accesses) => {
                let (name, target) = (if data.opcode() == op::G_MEMSET { "memset" } else { "bzero" }, self.ty(inst, 0));
                let fault = match accesses {
                    [store] if !store.is_store() || store.is_load() => "memory operand must be a store",
                    [_] if !target.is_pointer() => "operand must be a pointer",
                    [store] => {
                        return self.report_each(
                            inst,
                            [
                                (
                                    target.address_space() != Some(store.address_space),
                                    &format!("inconsistent {name} address space"),
                                ),
                                (
                                    !is_flag(data.op(data.num_operands() - 1)),
                                    "'tail' flag (last operand) must be an immediate 0 or 1",
                                ),
                            ],
                        );
                    }
                    _ => "must have 1 memory operand",
                };
                self.at_inst(inst, format!("{name} {fault}"));
            }
            _ => {}
        }
    }

    fn load_or_store(&mut self, inst: Inst, access: &MemOperand) {
        let (ir, opcode, value, in_memory) = (&self.func.ir, self.func[inst].opcode(), self.ty(inst, 0), Ty(access.ty));
        let (is_load, is_store) = (opcode == op::G_LOAD, opcode == op::G_STORE);
        let is_too_wide = in_memory.bits().div_ceil(8) > value.bits().div_ceil(8);
        let bound = access.range.and_then(|range| ir.md_value(ir.md_operand(range, 0)?));
        let range_misfits = bound.is_some_and(|bound| {
            in_memory.element().0 != ir.int_bits(ir.value_type(bound)).map(Llt::scalar)
                || value.is_scalar() != in_memory.is_scalar()
                || (value.is_vector() && value.len() != in_memory.len())
        });
        let orders = |ordering| [ordering, Atomicity::AcquireRelease].contains(&access.ordering);
        self.report_each(
            inst,
            [
                (
                    !is_load && !is_store && in_memory.bits() >= value.bits(),
                    "Generic extload must have a narrower memory type",
                ),
                (is_load && is_too_wide, "load memory size cannot exceed result size"),
                (is_load && range_misfits, "range is incompatible with the result type"),
                (is_store && is_too_wide, "store memory size cannot exceed value size"),
                (is_store && orders(Atomicity::Acquire), "atomic store cannot use acquire ordering"),
                (!is_store && orders(Atomicity::Release), "atomic load cannot use release ordering"),
            ],
        );
    }

    fn block_copy(&mut self, inst: Inst, store: &MemOperand, load: &MemOperand) {
        let (data, to, from) = (&self.func[inst], self.ty(inst, 0), self.ty(inst, 1));
        if !store.is_store() || store.is_load() || load.is_store() || !load.is_load() {
            return self.report_each(inst, [(true, "wrong memory operand types")]);
        }
        let has_pointers = to.is_pointer() && from.is_pointer();
        self.report_each(
            inst,
            [
                (store.size() != load.size(), "inconsistent memory operand sizes"),
                (!has_pointers, "memory instruction operand must be a pointer"),
                (has_pointers && to.address_space() != Some(store.address_space), "inconsistent store address space"),
                (has_pointers && from.address_space() != Some(load.address_space), "inconsistent load address space"),
                (
                    has_pointers && data.opcode() != op::G_MEMCPY_INLINE && !is_flag(data.op(3)),
                    "'tail' flag (operand 3) must be an immediate 0 or 1",
                ),
            ],
        );
    }
}
