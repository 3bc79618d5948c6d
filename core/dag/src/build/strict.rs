//! Constrained operations on floats. Each has a chain, which keeps it between the changes of mode around it.

use ir::{Predicate, ValueId};

use super::Builder;
use crate::prelude::*;

#[rustfmt::skip]
const OPERATIONS: [(&str, Op); 47] = [
    ("fadd", Op::StrictFadd), ("fsub", Op::StrictFsub), ("fmul", Op::StrictFmul), ("fdiv", Op::StrictFdiv),
    ("frem", Op::StrictFrem), ("fma", Op::StrictFma), ("fmuladd", Op::StrictFma), ("sqrt", Op::StrictFsqrt),
    ("pow", Op::StrictFpow), ("powi", Op::StrictFpowi), ("ldexp", Op::StrictFldexp), ("sin", Op::StrictFsin),
    ("cos", Op::StrictFcos), ("tan", Op::StrictFtan), ("asin", Op::StrictFasin), ("acos", Op::StrictFacos),
    ("atan", Op::StrictFatan), ("atan2", Op::StrictFatan2), ("sinh", Op::StrictFsinh), ("cosh", Op::StrictFcosh),
    ("tanh", Op::StrictFtanh), ("exp", Op::StrictFexp), ("exp2", Op::StrictFexp2), ("log", Op::StrictFlog),
    ("log10", Op::StrictFlog10), ("log2", Op::StrictFlog2), ("rint", Op::StrictFrint),
    ("nearbyint", Op::StrictFnearbyint), ("maxnum", Op::StrictFmaxnum), ("minnum", Op::StrictFminnum),
    ("maximum", Op::StrictFmaximum), ("minimum", Op::StrictFminimum), ("ceil", Op::StrictFceil),
    ("floor", Op::StrictFfloor), ("round", Op::StrictFround), ("roundeven", Op::StrictFroundeven),
    ("trunc", Op::StrictFtrunc), ("lround", Op::StrictLround), ("llround", Op::StrictLlround),
    ("lrint", Op::StrictLrint), ("llrint", Op::StrictLlrint), ("fptosi", Op::StrictFpToSint),
    ("fptoui", Op::StrictFpToUint), ("sitofp", Op::StrictSintToFp), ("uitofp", Op::StrictUintToFp),
    ("fptrunc", Op::StrictFpRound), ("fpext", Op::StrictFpExtend),
];

impl Builder<'_> {
    /// `name` is the last word of the intrinsic's.
    pub(super) fn constrained(&self, call: ValueId, name: &str) -> Result<Value> {
        let (at, args, ty) = (self.at(), self.ir[call].args(), self.type_of(call));
        let source = self.d.source();
        let comparisons = [("fcmp", Op::StrictFsetcc), ("fcmps", Op::StrictFsetccs)];
        let row = OPERATIONS.into_iter().chain(comparisons).find(|row| row.0 == name);
        let (_, op) = row.ok_or_else(|| Error::unsupported(format_args!("a constrained `{name}`")))?;

        let exceptions = args.last().map_or("", |&it| source.word(it));
        let (strict, relaxed) = (&self.pending.strict_floats, &self.pending.relaxed_floats);
        let (own, others) = if exceptions == "fpexcept.strict" { (strict, relaxed) } else { (relaxed, strict) };
        let mut flags = self.flags_of(call);
        flags.set(Flags::NO_FP_EXCEPTION, exceptions == "fpexcept.ignore");
        let make = |op: Op, operands: &[Value]| {
            let node = at.flagged(flags).multi(op, [ty, Ty::OTHER], operands);
            own.borrow_mut().push(node.result(1));
            node
        };

        let mut operands = vec![self.settle(others)];
        operands.extend(args.iter().filter(|&&it| self.ir.as_metadata(it).is_none()).map(|&it| self.value(it)));
        match op {
            Op::StrictFma if name == "fmuladd" && !self.fuses(ty) => {
                let product = make(Op::StrictFmul, &operands[..3]);
                return Ok(make(Op::StrictFadd, &[product.result(1), product, operands[3]]));
            }
            Op::StrictFpRound => operands.push(at.target_int(self.d.pointer_type(0), 0)),
            Op::StrictFsetcc | Op::StrictFsetccs => {
                let predicate = Predicate::from_name(source.word(args[2]), true).unwrap_or(Predicate::FFalse);
                operands.push(at.cond(self.condition(predicate, Flags::empty())));
            }
            _ => {}
        }
        Ok(make(op, &operands))
    }
}
