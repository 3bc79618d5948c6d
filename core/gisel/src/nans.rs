//! Which kinds of NaN a register of generic MIR can hold.

use std::collections::hash_map::Entry;

use mir::op::*;
use mir::{Function, Inst, InstFlags, Opcode, Reg};
use rustc_hash::FxHashMap;

use crate::constants::Constants;
use crate::read::Generic;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Nan {
    None,
    Quiet,
    Signaling,
}

/// These never give a signaling NaN.
#[rustfmt::skip]
const QUIETING: &[Opcode] = &[
    G_FADD, G_FSUB, G_FMUL, G_FDIV, G_FREM, G_FMA, G_FMAD, G_FMINNUM_IEEE, G_FMAXNUM_IEEE, G_FPEXT, G_FPTRUNC,
    G_FSIN, G_FCOS, G_FTAN, G_FACOS, G_FASIN, G_FATAN, G_FATAN2, G_FCOSH, G_FSINH, G_FTANH, G_FCANONICALIZE,
];

#[easy_ext::ext(Nans)]
pub impl Function {
    /// A chain of minima and maxima is followed to its end, however long it is.
    fn worst_nan(&self, reg: Reg) -> Nan {
        let (mut worst, mut pending) = (FxHashMap::default(), vec![(reg, false)]);
        while let Some((next, is_ready)) = pending.pop() {
            let Some(def) = self.def_of(next).filter(|_| next.is_virt()) else { continue };
            if is_ready {
                let found = made_by(self, def, |input| worst.get(&input).copied().unwrap_or(Nan::Signaling));
                worst.insert(next, found);
            } else if let Entry::Vacant(entry) = worst.entry(next) {
                entry.insert(Nan::Signaling);
                pending.push((next, true));
                if let G_BUILD_VECTOR | G_FMINNUM | G_FMAXNUM | G_FMINNUM_IEEE | G_FMAXNUM_IEEE = self[def].opcode() {
                    pending.extend(self.inputs(def).into_iter().map(|input| (input, false)));
                }
            }
        }
        worst.get(&reg).copied().unwrap_or(Nan::Signaling)
    }
}

/// The worst that `def` gives, from the worst `of` each input.
fn made_by(func: &Function, def: Inst, of: impl Fn(Reg) -> Nan) -> Nan {
    let input = |index: usize| of(func.reg(def, index));
    match (func[def].opcode(), func.plain_float(func.reg(def, 0))) {
        _ if func[def].flags.contains(InstFlags::NO_NANS) => Nan::None,
        (_, Some(number)) if !number.is_nan() => Nan::None,
        (_, Some(number)) if !number.is_signaling() => Nan::Quiet,
        (G_BUILD_VECTOR, _) => func.inputs(def).into_iter().map(&of).max().unwrap_or(Nan::None),
        (G_FMINNUM | G_FMAXNUM, _) => input(1).min(input(2)),
        (G_FMINNUM_IEEE | G_FMAXNUM_IEEE, _) => match [input(1), input(2)] {
            [Nan::None, Nan::None | Nan::Quiet] | [Nan::Quiet, Nan::None] => Nan::None,
            _ => Nan::Quiet,
        },
        (other, _) if QUIETING.contains(&other) => Nan::Quiet,
        _ => Nan::Signaling,
    }
}
