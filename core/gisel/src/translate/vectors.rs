//! Lanes of vectors. A vector of one lane is a scalar in generic MIR.

use ir::intrinsic::{VECTOR_INSERT, VECTOR_REDUCE_FADD};

use super::prelude::*;

const INDEX_BITS: u32 = 32;

impl Translator<'_> {
    fn is_single(&self, vector: ValueId) -> bool {
        self.b.ir.lanes(self.b.ir.value_type(vector)) == Some(1)
    }

    fn lane_index(&mut self, index: ValueId) -> Outcome<Reg> {
        let reg = match self.b.ir.as_int(index) {
            Some(number) => self.shared_int(&number.zext(number.bits().max(INDEX_BITS)).trunc(INDEX_BITS))?,
            None => self.reg(index)?,
        };
        Ok(self.fit(INDEX_BITS, reg))
    }

    /// The result, the registers of all operands but the last, and the last, which is an index.
    fn indexed(&mut self, value: ValueId, count: usize) -> Outcome<(Reg, Vec<Operand>, ValueId)> {
        let operands = self.b.ir.operands(value).to_vec();
        Ok((self.reg(value)?, self.each_reg(&operands[..count])?, operands[count]))
    }

    pub(super) fn lane_operation(&mut self, value: ValueId) -> Outcome {
        let ([vector, lane], inserts) = (self.operands(value), self.b.ir[value].op == Op::InsertElement);
        if self.is_single(vector) {
            return self.alias(value, if inserts { lane } else { vector });
        }
        let (result, mut inputs, index) = self.indexed(value, 1 + usize::from(inserts))?;
        inputs.push(self.lane_index(index)?.into());
        let opcode = if inserts { G_INSERT_VECTOR_ELT } else { G_EXTRACT_VECTOR_ELT };
        self.b.op_with(opcode, result, &inputs, InstFlags::empty());
        Ok(())
    }

    pub(super) fn subvector_operation(&mut self, call: ValueId, intrinsic: Intrinsic) -> Outcome {
        let ([vector, part], inserts) = (self.operands(call), intrinsic == VECTOR_INSERT);
        let (result, mut inputs, index) = self.indexed(call, 1 + usize::from(inserts))?;
        // llc keeps the old lane even where it should insert one.
        if self.is_single(vector) {
            return self.alias(call, vector);
        }
        let opcode = if self.is_single(if inserts { part } else { call }) {
            inputs.push(self.lane_index(index)?.into());
            if inserts { G_INSERT_VECTOR_ELT } else { G_EXTRACT_VECTOR_ELT }
        } else {
            inputs.push((self.b.ir.as_uint(index).unwrap_or(0) as u32).into());
            if inserts { G_INSERT_SUBVECTOR } else { G_EXTRACT_SUBVECTOR }
        };
        self.b.op_with(opcode, result, &inputs, InstFlags::empty());
        Ok(())
    }

    pub(super) fn shuffle(&mut self, value: ValueId) -> Outcome {
        let Some(mask) = self.b.ir.instruction(value).map(|it| it.mask().to_vec()) else {
            return Err(Error::unsupported("`shufflevector` as a constant in GlobalISel").into());
        };
        let sources: [ValueId; 2] = self.operands(value);
        let ty = self.llt_of(sources[0])?;
        match mask[..] {
            [Some(only)] if !ty.is_vector() => return self.alias(value, sources[only as usize]),
            [None] => {
                let result = self.reg(value)?;
                self.b.op(G_IMPLICIT_DEF, result, []);
            }
            [Some(only)] => {
                let (result, source) = (self.reg(value)?, self.reg(sources[(only / ty.lanes()) as usize])?);
                let index = self.b.int(Llt::scalar(INDEX_BITS), only % ty.lanes());
                self.b.op(G_EXTRACT_VECTOR_ELT, result, [source, index]);
            }
            _ if !ty.is_vector() => {
                let (mut lanes, mut undefined) = (Vec::new(), None);
                for lane in mask {
                    lanes.push(match lane {
                        Some(number) => self.reg(sources[number as usize])?,
                        None => *undefined.get_or_insert_with(|| {
                            let reg = self.b.register(ty);
                            self.b.op(G_IMPLICIT_DEF, reg, [])
                        }),
                    });
                }
                let result = self.reg(value)?;
                self.b.join(result, &lanes);
            }
            _ => {
                let (result, sources) = (self.reg(value)?, [self.reg(sources[0])?, self.reg(sources[1])?]);
                self.pick(result, sources, mask.iter().map(|lane| lane.map_or(-1, |it| it as i32)));
            }
        }
        Ok(())
    }

    fn pick(&mut self, result: Reg, [a, b]: [Reg; 2], lanes: impl Iterator<Item = i32>) {
        let mask = Operand::ShuffleMask(self.b.shuffle_masks.len() as u32);
        self.b.shuffle_masks.push(lanes.collect());
        self.b.op_with(G_SHUFFLE_VECTOR, result, &ops![a, b, mask], InstFlags::empty());
    }

    pub(super) fn interleave(&mut self, call: ValueId) -> Outcome {
        let [a, b] = self.operands(call);
        let (sources, result) = ([self.reg(a)?, self.reg(b)?], self.reg(call)?);
        let lanes = self.b.ty(sources[0]).lanes() as i32;
        self.pick(result, sources, (0..lanes).flat_map(|lane| [lane, lane + lanes]));
        Ok(())
    }

    pub(super) fn deinterleave(&mut self, call: ValueId) -> Outcome {
        let [source] = self.operands(call);
        let source = self.reg(source)?;
        let ty = self.b.ty(source);
        if ty.lanes() == 2 {
            return Err(Error::crash("llc makes empty masks when it deinterleaves two lanes").into());
        }
        let undefined = self.b.op(G_IMPLICIT_DEF, ty, []);
        for (first, result) in (0..).zip(self.regs(call)?) {
            self.pick(result, [source, undefined], (first..ty.lanes() as i32).step_by(2));
        }
        Ok(())
    }

    /// A sum or a product of floats, with a value to start from.
    pub(super) fn reduce_floats(&mut self, call: ValueId, intrinsic: Intrinsic) -> Outcome {
        let (plain, in_order, in_any_order) = match intrinsic {
            VECTOR_REDUCE_FADD => (G_FADD, G_VECREDUCE_SEQ_FADD, G_VECREDUCE_FADD),
            _ => (G_FMUL, G_VECREDUCE_SEQ_FMUL, G_VECREDUCE_FMUL),
        };
        let ([start, vector], flags) = (self.operands(call), self.flags_of(call));
        let (result, start, mut rest) = (self.reg(call)?, self.reg(start)?, self.reg(vector)?);
        if flags.contains(InstFlags::REASSOCIATE) {
            let ty = self.b.ty(result);
            rest = self.b.op_with(in_any_order, ty, &ops![rest], flags);
        }
        let opcode = if self.b.ty(rest).is_vector() { in_order } else { plain };
        self.b.op_with(opcode, result, &ops![start, rest], flags);
        Ok(())
    }
}
