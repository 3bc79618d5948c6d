//! How many bytes lie between a pointer and the end of its object.

use ir::{GepStep, GlobalKind, Linkage};

use crate::edit::offsets::byte_offset;
use crate::prelude::*;
use crate::simplify::constants;

/// The instructions that one search for a constant answer looks at.
const MAX_VISITS: usize = 100;
/// The selects and phis that may stand between a number and its constants, and one more.
const MAX_CHOICES: u32 = 4;
const MAX_DEPTH: u32 = 256;

/// The value of a call of `objectsize`.
pub(super) fn answer(ir: &mut Module, call: ValueId) -> Result<ValueId> {
    let (pointer, ty) = (ir[call].operands[0], ir[call].ty);
    let [wants_least, doubts_null, is_dynamic] = [1, 2, 3].map(|index| ir.is_one(ir[call].operands[index]));
    let known = if is_dynamic {
        computed(ir, call, doubts_null)?
    } else {
        let bound = if wants_least { Bound::Least } else { Bound::Most };
        let mask = (1 << ir.index_bits(ir.value_type(pointer)).min(126)) - 1;
        // The two sides may be those of different objects. llc takes their sum as unsigned even if it is negative.
        let left = |Extent { before, after }| (((before + after) & mask) - before).max(0);
        let bytes = Search::new(ir, bound, doubts_null).extent(pointer).map(left);
        bytes.filter(|&bytes| bytes >> ir.scalar_bits(ty).min(127) == 0).map(|bytes| ir.int(ty, bytes))
    };
    Ok(known.unwrap_or_else(|| ir.int(ty, if wants_least { 0 } else { -1 })))
}

/// What to make of several possible values.
#[derive(Clone, Copy, PartialEq)]
enum Bound {
    Least,
    Most,
    Exact,
}

impl Bound {
    fn of(self, a: i128, b: i128) -> Option<i128> {
        match self {
            Bound::Least => Some(a.min(b)),
            Bound::Most => Some(a.max(b)),
            Bound::Exact => (a == b).then_some(a),
        }
    }

    fn opposite(self) -> Bound {
        match self {
            Bound::Least => Bound::Most,
            Bound::Most => Bound::Least,
            Bound::Exact => Bound::Exact,
        }
    }

    /// Of an integer that selects and phis choose among constants.
    fn number(self, ir: &Module, value: ValueId, depth: u32) -> Option<i128> {
        if depth == MAX_CHOICES {
            return None;
        }
        if self == Bound::Exact || ir.is_constant(value) {
            return ir.as_signed(value);
        }
        let numbers = choices(ir, value)?.iter().map(|&choice| self.number(ir, choice, depth + 1));
        numbers.reduce(|a, b| self.of(a?, b?))?
    }
}

fn choices(ir: &Module, value: ValueId) -> Option<&[ValueId]> {
    match ir.instruction(value)? {
        inst if inst.op == Op::Select => Some(&inst.operands[1..]),
        inst if inst.op == Op::Phi => Some(&inst.operands),
        _ => None,
    }
}

/// The numbers whose product a call with `allocsize` allocates.
fn size_arguments(ir: &Module, call: ValueId) -> Option<Vec<ValueId>> {
    ir.instruction(call)?.as_call()?;
    let (first, second) = ir.call_attrs(call).find_map(|attrs| attrs.alloc_size())?;
    [first].into_iter().chain(second).map(|index| ir[call].args().get(index as usize).copied()).collect()
}

/// The bytes of an object on either side of a pointer.
#[derive(Clone, Copy)]
struct Extent {
    before: i128,
    after: i128,
}

/// Looks for a constant answer.
struct Search<'m> {
    ir: &'m Module,
    bound: Bound,
    doubts_null: bool,
    seen: FxHashMap<ValueId, Option<Extent>>,
}

impl<'m> Search<'m> {
    fn new(ir: &'m Module, bound: Bound, doubts_null: bool) -> Search<'m> {
        Search { ir, bound, doubts_null, seen: FxHashMap::default() }
    }

    fn extent(&mut self, mut pointer: ValueId) -> Option<Extent> {
        let bits = self.ir.index_bits(self.ir.value_type(pointer));
        let (mut offset, mut passed) = (0, FxHashSet::default());
        while let Some((base, step)) = self.step_back(pointer).filter(|_| passed.insert(pointer)) {
            offset = ir::sign_extend(step.wrapping_add(offset), bits);
            pointer = base;
        }
        let whole = self.extent_of_base(pointer)?;
        let (before, after) = (whole.before + offset, whole.after - offset);
        let fits = [before, after].iter().all(|&bytes| ir::sign_extend(bytes, bits) == bytes);
        (fits && (before >= 0 || self.bound == Bound::Exact)).then_some(Extent { before, after })
    }

    /// The pointer that this one is made from, and the bytes between them.
    fn step_back(&self, pointer: ValueId) -> Option<(ValueId, i128)> {
        let ir = self.ir;
        if let Some(global) = ir.as_global(pointer) {
            let GlobalKind::Alias { aliasee } = ir[global].kind else { return None };
            return (!ir[global].linkage.is_interposable()).then_some((aliasee, 0));
        }
        let operation = ir.operation(pointer)?;
        match operation.op {
            Op::BitCast | Op::AddrSpaceCast => Some((operation.operands[0], 0)),
            Op::GetElementPtr => {
                let offset = ir.gep_steps(operation).try_fold(0i128, |sum, step| match step {
                    GepStep::Field(offset) => sum.checked_add(offset.into()),
                    GepStep::Scaled { index, stride } => {
                        sum.checked_add(self.bound.opposite().number(ir, index, 0)?.checked_mul(stride.into())?)
                    }
                });
                Some((operation.operands[0], offset?))
            }
            Op::Call => match ir.intrinsic(pointer) {
                Some(intrinsic::LAUNDER_INVARIANT_GROUP | intrinsic::STRIP_INVARIANT_GROUP) => Some(0),
                _ => (0..ir[pointer].args().len()).find(|&index| ir.arg_has(pointer, index, "returned")),
            }
            .map(|index| (operation.operands[index], 0)),
            _ => None,
        }
    }

    fn extent_of_base(&mut self, base: ValueId) -> Option<Extent> {
        if let Some(&known) = self.seen.get(&base) {
            return known;
        }
        if self.ir.instruction(base).is_some() {
            self.seen.insert(base, None);
        }
        if self.seen.len() > MAX_VISITS {
            return None;
        }
        let Some(choices) = choices(self.ir, base) else {
            let extent = self.size(base).map(|after| Extent { before: 0, after });
            self.seen.entry(base).and_modify(|known| *known = extent);
            return extent;
        };
        let bound = self.bound;
        let extent = choices.iter().map(|&choice| self.extent(choice)).reduce(|a, b| {
            Some(Extent { before: bound.of(a?.before, b?.before)?, after: bound.of(a?.after, b?.after)? })
        })?;
        self.seen.insert(base, extent);
        extent
    }

    fn size(&self, object: ValueId) -> Option<i128> {
        let ir = self.ir;
        let size_of = |ty| ir.is_sized(ty).then(|| i128::from(ir.alloc_size(ty)));
        let count = |value| {
            let unsigned = (1i128 << ir.scalar_bits(ir.value_type(value)).min(126)) - 1;
            Some(self.bound.number(ir, value, 0)? & unsigned)
        };
        if let Some([elements]) = ir.as_op(object, Op::Alloca) {
            size_of(ir[object].allocated_type()?)?.checked_mul(count(elements)?)
        } else if let Some(factors) = size_arguments(ir, object) {
            factors.into_iter().try_fold(1i128, |product, factor| product.checked_mul(count(factor)?))
        } else if let Some(param) = ir.as_param(object) {
            size_of(param.attrs.in_memory_type()?)
        } else if let Some(global) = ir.as_global(object).map(|global| &ir[global]) {
            let may_grow = global.as_variable()?.initializer.is_none() || global.linkage.is_interposable();
            let is_open = global.linkage == Linkage::ExternWeak || (may_grow && self.bound != Bound::Least);
            if is_open { None } else { size_of(global.value_type) }
        } else {
            let is_null = ir.is_zero(object) && !self.doubts_null && ir.address_space(object) == Some(0);
            (is_null || ir.is_undef(object)).then_some(0)
        }
    }
}

/// The answer as instructions, if the object is known.
fn computed(ir: &mut Module, call: ValueId, doubts_null: bool) -> Result<Option<ValueId>> {
    let (pointer, ty) = (ir[call].operands[0], ir[call].ty);
    let index_type = ir.index_type(ir.value_type(pointer));
    let mut b = Builder::before(ir, call);
    b.folder = constants::fold;
    let mut tracer = Tracer {
        b,
        index_type,
        doubts_null,
        known: FxHashMap::default(),
        depth: 0,
        is_too_deep: false,
        mixes_widths: false,
    };
    let traced = tracer.trace(pointer);
    let mut b = tracer.b;
    if tracer.is_too_deep {
        let what = format!("the size of an object that is more than {MAX_DEPTH} instructions away");
        return Err(Error::unsupported(what).at(b.ir[call].span));
    }
    let Some([size, offset]) = traced else {
        for inst in std::mem::take(&mut b.made) {
            let poison = b.ir.poison(b.ir.value_type(inst));
            b.replace(inst, poison);
        }
        return Ok(None);
    };
    if tracer.mixes_widths {
        let fault = "llc writes invalid IR for the dynamic size of an alloca that is seen through a wider pointer";
        return Err(Error::crash(fault).at(b.ir[call].span));
    }
    let left = b.sub(size, offset);
    let is_past = b.compare(Predicate::Ult, size, offset);
    let left = b.zext_or_trunc(left, ty);
    let zero = b.zero(ty);
    let result = b.select(is_past, zero, left);
    if !b.is_constant(size) || !b.is_constant(offset) {
        let is_known = b.compare(Predicate::Ne, result, -1);
        b.call_intrinsic(intrinsic::ASSUME, &[], &[is_known]);
    }
    Ok(Some(result))
}

/// Computes, beside each step that leads to a pointer, the size of the object and the offset into it.
struct Tracer<'m> {
    b: Builder<'m>,
    index_type: TypeId,
    doubts_null: bool,
    known: FxHashMap<ValueId, Option<[ValueId; 2]>>,
    depth: u32,
    is_too_deep: bool,
    /// Whether an `alloca` has another index type than the pointer that was asked about.
    mixes_widths: bool,
}

impl Tracer<'_> {
    fn trace(&mut self, pointer: ValueId) -> Option<[ValueId; 2]> {
        if let Some(Extent { before, after }) = Search::new(&self.b, Bound::Exact, self.doubts_null).extent(pointer) {
            return Some([before + after, before].map(|bytes| self.b.int(self.index_type, bytes)));
        }
        let pointer = Module::without_pointer_casts(&self.b, pointer);
        if let Some(&known) = self.known.get(&pointer) {
            return known;
        }
        self.is_too_deep |= self.depth == MAX_DEPTH;
        if self.is_too_deep {
            return None;
        }
        let (pos, loc) = (self.b.pos, self.b.loc);
        if self.b.instruction(pointer).is_some() {
            self.b.go_to(Pos::Before(pointer));
        }
        self.known.insert(pointer, None);
        self.depth += 1;
        let traced = self.trace_step(pointer);
        self.depth -= 1;
        self.known.insert(pointer, traced);
        self.b.pos = pos;
        self.b.loc = loc;
        traced
    }

    fn trace_step(&mut self, pointer: ValueId) -> Option<[ValueId; 2]> {
        let (ty, operands) = (self.index_type, self.b.operation(pointer)?.operands.to_vec());
        let zero = self.b.zero(ty);
        match self.b.op(pointer)? {
            Op::GetElementPtr => {
                let [size, offset] = self.trace(operands[0])?;
                let step = byte_offset(&mut self.b, pointer, ty, false);
                Some([size, self.b.add(offset, step)])
            }
            Op::Alloca => {
                self.mixes_widths |= self.b.index_bits(self.b.value_type(pointer)) != self.b.scalar_bits(ty);
                let count = self.b.zext_or_trunc(operands[0], ty);
                let each = self.b.alloc_size(self.b.ir[pointer].allocated_type()?);
                Some([self.b.binary_from(Op::Mul, each, count), zero])
            }
            Op::Select => {
                let (yes, no) = (self.trace(operands[1]), self.trace(operands[2]));
                let (yes, no) = (yes?, no?);
                Some(if yes == no { yes } else { [0, 1].map(|part| self.b.select(operands[0], yes[part], no[part])) })
            }
            Op::Phi => self.trace_phi(pointer),
            _ => {
                let factors = size_arguments(&self.b, pointer)?;
                let factors: Vec<ValueId> = factors.into_iter().map(|it| self.b.zext_or_trunc(it, ty)).collect();
                Some([factors.into_iter().reduce(|x, y| self.b.mul(x, y))?, zero])
            }
        }
    }

    fn trace_phi(&mut self, pointer: ValueId) -> Option<[ValueId; 2]> {
        let incoming: Vec<_> = self.b.ir[pointer].incoming().collect();
        let phis = [(); 2].map(|()| self.b.phi(self.index_type, incoming.len()));
        self.known.insert(pointer, Some(phis));
        for (value, from) in incoming {
            self.b.go_to(self.b.ir.pos_after_phis(from));
            for (phi, part) in phis.into_iter().zip(self.trace(value)?) {
                self.b.add_incoming(phi, part, from);
            }
        }
        Some(phis.map(|phi| {
            let Some(sole) = self.b.sole_incoming(phi) else { return phi };
            self.b.replace(phi, sole);
            for part in self.known.values_mut().flatten().flatten().filter(|part| **part == phi) {
                *part = sole;
            }
            sole
        }))
    }
}
