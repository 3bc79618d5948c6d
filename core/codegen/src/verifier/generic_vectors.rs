//! Rules for the generic opcodes that put values together from parts, take them apart, and work on vectors' elements.

use mir::{Inst, Operand, op};

use super::Verifier;
use super::generic::Ty;

impl Verifier<'_> {
    /// One report for each source whose type is not that of the first.
    fn same_sources(&mut self, inst: Inst, message: &str) {
        for index in 2..self.func[inst].num_operands() {
            self.report_each(inst, [(self.ty(inst, index) != self.ty(inst, 1), message)]);
        }
    }

    pub(super) fn assembly_of_parts(&mut self, inst: Inst) {
        let data = &self.func[inst];
        let (whole, part, count) = (self.ty(inst, 0), self.ty(inst, 1), data.num_operands().saturating_sub(1) as u64);
        let builds_vector = whole.is_vector() && !part.is_vector();
        match data.opcode() {
            op::G_MERGE_VALUES => {
                self.report_each(
                    inst,
                    [
                        (whole.is_vector() || part.is_vector(), "G_MERGE_VALUES cannot operate on vectors"),
                        (whole.bits() != part.bits() * count, "G_MERGE_VALUES result size is inconsistent"),
                    ],
                );
                self.same_sources(inst, "G_MERGE_VALUES source types do not match");
            }
            op::G_UNMERGE_VALUES => self.unmerge(inst, count as usize),
            op::G_BUILD_VECTOR if !builds_vector => {
                _ = self.at_inst(inst, "G_BUILD_VECTOR must produce a vector from scalar operands")
            }
            op::G_BUILD_VECTOR => {
                self.report_each(
                    inst,
                    [
                        (whole.element() != part, "G_BUILD_VECTOR result element type must match source type"),
                        (whole.len() != count, "G_BUILD_VECTOR must have an operand for each element"),
                    ],
                );
                self.same_sources(inst, "G_BUILD_VECTOR source operand types are not homogeneous");
            }
            op::G_BUILD_VECTOR_TRUNC => {
                self.report_each(
                    inst,
                    [(!builds_vector, "G_BUILD_VECTOR_TRUNC must produce a vector from scalar operands")],
                );
                self.same_sources(inst, "G_BUILD_VECTOR_TRUNC source operand types are not homogeneous");
                let is_narrow = part.bits() <= whole.element().bits();
                self.report_each(
                    inst,
                    [(is_narrow, "G_BUILD_VECTOR_TRUNC source operand types are not larger than dest elt type")],
                );
            }
            op::G_CONCAT_VECTORS => {
                self.report_each(
                    inst,
                    [
                        (
                            !whole.is_vector() || !part.is_vector(),
                            "G_CONCAT_VECTOR requires vector source and destination operands",
                        ),
                        (count < 2, "G_CONCAT_VECTOR requires at least 2 source operands"),
                    ],
                );
                self.same_sources(inst, "G_CONCAT_VECTOR source operand types are not homogeneous");
                let adds_up = whole.len() == part.len() * count && whole.is_scalable() == part.is_scalable();
                self.report_each(inst, [(!adds_up, "G_CONCAT_VECTOR num dest and source elements should match")]);
            }
            op::G_EXTRACT => {
                let (part, whole) = (whole.bits(), part.bits());
                let rules = [
                    (!data.op(1).is_reg(), "extract source must be a register"),
                    (!data.op(2).is_imm(), "extract offset must be a constant"),
                ];
                if self.report_first(inst, rules) {
                    let overruns = data.op(2).imm().saturating_add_unsigned(part) > whole as i64;
                    self.report_each(
                        inst,
                        [
                            (part == whole, "extract source must be larger than result"),
                            (overruns, "extract reads past end of register"),
                        ],
                    );
                }
            }
            op::G_INSERT => {
                let (whole, part) = (whole.bits(), self.ty(inst, 2).bits());
                let rules = [
                    (!data.op(2).is_reg(), "insert source must be a register"),
                    (!data.op(3).is_imm(), "insert offset must be a constant"),
                ];
                if self.report_first(inst, rules) {
                    let overruns = data.op(3).imm().saturating_add_unsigned(part) > whole as i64;
                    self.report_each(
                        inst,
                        [
                            (whole <= part, "inserted size must be smaller than total register"),
                            (overruns, "insert writes past end of register"),
                        ],
                    );
                }
            }
            _ => {}
        }
    }

    fn unmerge(&mut self, inst: Inst, count: usize) {
        let (part, whole) = (self.ty(inst, 0), self.ty(inst, count));
        let differs = (1..count).any(|index| self.ty(inst, index) != part);
        let misfits = whole.bits() != part.bits() * count as u64;
        let keeps_elements = whole.is_vector()
            && (whole.element() == part.element() || whole.element().is_pointer())
            && whole.is_scalable() == part.is_scalable();
        self.report_each(inst, [(differs, "G_UNMERGE_VALUES destination types do not match")]);
        self.report_first(
            inst,
            [
                (
                    part.is_vector() && (misfits || !keeps_elements),
                    "G_UNMERGE_VALUES source operand does not match vector destination operands",
                ),
                (
                    whole.is_vector() && misfits,
                    "G_UNMERGE_VALUES vector source operand does not match scalar destination operands",
                ),
                (misfits, "G_UNMERGE_VALUES scalar source operand does not match scalar destination operands"),
            ],
        );
    }

    pub(super) fn vector_access(&mut self, inst: Inst) {
        let data = &self.func[inst];
        let [result, first, second, third] = [0, 1, 2, 3].map(|index| self.ty(inst, index));
        let is_single = |ty: Ty| ty.is_scalar() || ty.is_pointer();
        let index_rule =
            |index: Ty| (index.bits() != self.rules.vector_index_bits(), "Index type must match VectorIdxTy");
        let constant = self.typed_int(data.op(1));
        match data.opcode() {
            op::G_EXTRACT_VECTOR_ELT => self.report_first(
                inst,
                [
                    (!is_single(result), "Destination type must be a scalar or pointer"),
                    (!first.is_vector(), "First source must be a vector"),
                    index_rule(second),
                ],
            ),
            op::G_INSERT_VECTOR_ELT => self.report_first(
                inst,
                [
                    (!result.is_vector(), "Destination type must be a vector"),
                    (first != result, "Destination type and vector type must match"),
                    (!is_single(second), "Inserted element must be a scalar or pointer"),
                    index_rule(third),
                ],
            ),
            op::G_INSERT_SUBVECTOR => {
                let at = data.op(3).imm() as u64;
                self.report_first(
                    inst,
                    [
                        (!data.op(1).is_reg(), "G_INSERT_SUBVECTOR first source must be a register"),
                        (!data.op(2).is_reg(), "G_INSERT_SUBVECTOR second source must be a register"),
                        (!data.op(3).is_imm(), "G_INSERT_SUBVECTOR index must be an immediate"),
                        (!result.is_vector(), "Destination type must be a vector"),
                        (!second.is_vector(), "Second source must be a vector"),
                        (result.element() != second.element(), "Element type of vectors must be the same"),
                        (
                            result.is_scalable() != second.is_scalable(),
                            "Vector types must both be fixed or both be scalable",
                        ),
                        (second.len() > result.len(), "Second source must be smaller than destination vector"),
                        (
                            !at.is_multiple_of(second.len()),
                            "Index must be a multiple of the second source vector's minimum vector length",
                        ),
                        (
                            at.saturating_add(second.len()) > result.len(),
                            "Subvector type and index must not cause insert to overrun the vector being inserted into",
                        ),
                    ],
                )
            }
            op::G_EXTRACT_SUBVECTOR => {
                let at = data.op(2).imm() as u64;
                self.report_first(
                    inst,
                    [
                        (!data.op(1).is_reg(), "G_EXTRACT_SUBVECTOR first source must be a register"),
                        (!data.op(2).is_imm(), "G_EXTRACT_SUBVECTOR index must be an immediate"),
                        (!result.is_vector(), "Destination type must be a vector"),
                        (!first.is_vector(), "Source must be a vector"),
                        (result.element() != first.element(), "Element type of vectors must be the same"),
                        (
                            result.is_scalable() != first.is_scalable(),
                            "Vector types must both be fixed or both be scalable",
                        ),
                        (result.len() > first.len(), "Destination vector must be smaller than source vector"),
                        (
                            !at.is_multiple_of(result.len()),
                            "Index must be a multiple of the destination vector's minimum vector length",
                        ),
                        (
                            at.saturating_add(result.len()) > first.len(),
                            "Destination type and index must not cause extract to overrun the source vector",
                        ),
                    ],
                )
            }
            op::G_SPLAT_VECTOR => self.report_first(
                inst,
                [
                    (!result.is_scalable(), "Destination type must be a scalable vector"),
                    (!is_single(first), "Source type must be a scalar or pointer"),
                    (
                        result.element().bits() > first.bits(),
                        "Element type of the destination must be the same size or smaller than the source type",
                    ),
                ],
            ),
            op::G_VSCALE => self.report_first(
                inst,
                [
                    (constant.is_none(), "G_VSCALE operand must be cimm"),
                    (matches!(constant, Some((_, 0))), "G_VSCALE immediate cannot be zero"),
                ],
            ),
            op::G_STEP_VECTOR => self.report_first(
                inst,
                [
                    (constant.is_none(), "operand must be cimm"),
                    (matches!(constant, Some((_, ..=0))), "step must be > 0"),
                    (!result.is_scalable(), "Destination type must be a scalable vector"),
                    (!result.element().is_scalar(), "Destination element type must be scalar"),
                    (
                        constant.is_some_and(|(bits, _)| bits != result.element().bits()),
                        "step bitwidth differs from result type element bitwidth",
                    ),
                ],
            ),
            _ => true,
        };
    }

    pub(super) fn whole_vectors(&mut self, inst: Inst) {
        let opcode = self.func[inst].opcode();
        let [result, first, second] = [0, 1, 2].map(|index| self.ty(inst, index));
        if opcode == op::G_SHUFFLE_VECTOR {
            self.shuffle(inst, result, first, second);
        } else if (op::G_VECREDUCE_SEQ_FADD..=op::G_VECREDUCE_UMIN).contains(&opcode) {
            let is_sequential = matches!(opcode, op::G_VECREDUCE_SEQ_FADD | op::G_VECREDUCE_SEQ_FMUL);
            self.report_each(
                inst,
                [
                    (!result.is_scalar(), "Vector reduction requires a scalar destination type"),
                    (
                        is_sequential && !first.is_scalar(),
                        "Sequential FADD/FMUL vector reduction requires a scalar 1st operand",
                    ),
                    (
                        is_sequential && !second.is_vector(),
                        "Sequential FADD/FMUL vector reduction must have a vector 2nd operand",
                    ),
                ],
            );
        }
    }

    fn shuffle(&mut self, inst: Inst, result: Ty, first: Ty, second: Ty) {
        let Operand::ShuffleMask(mask) = self.func[inst].op(3) else {
            return self.report_each(inst, [(true, "Incorrect mask operand type for G_SHUFFLE_VECTOR")]);
        };
        self.report_each(inst, [(first != second, "Source operands must be the same type")]);
        let has_vectors = self.report_first(
            inst,
            [
                (first.element() != result.element(), "G_SHUFFLE_VECTOR cannot change element type"),
                (!first.is_vector(), "G_SHUFFLE_VECTOR must have vector src"),
                (!result.is_vector(), "G_SHUFFLE_VECTOR must have vector dst"),
            ],
        );
        if has_vectors {
            let mask = &self.func.shuffle_masks[mask as usize];
            self.report_each(inst, [(mask.len() as u64 != result.len(), "Wrong result type for shufflemask")]);
            for &lane in mask {
                self.report_each(inst, [(i64::from(lane) >= 2 * first.len() as i64, "Out of bounds shuffle index")]);
            }
        }
    }
}
