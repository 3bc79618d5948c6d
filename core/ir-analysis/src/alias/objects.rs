//! What kind of object a pointer is the start of, and how large it is.

use ir::{Detail, GlobalKind, MAX_POINTER_STEPS, Module, Op, ValueId, ValueKind};

fn op_of(ir: &Module, value: ValueId) -> Option<Op> {
    ir.instruction(value).map(|inst| inst.op)
}

/// An object that, when the function starts, nothing else points to.
pub fn is_local(ir: &Module, value: ValueId) -> bool {
    op_of(ir, value) == Some(Op::Alloca)
        || ir.as_param(value).is_some_and(|param| param.attrs.has("noalias") || param.attrs.has("byval"))
        || ir.result_has(value, "noalias")
}

/// An object that is apart from every other of which this holds.
pub fn is_identified(ir: &Module, value: ValueId) -> bool {
    is_local(ir, value)
        || ir.as_global(value).is_some_and(|global| !matches!(ir.global(global).kind, GlobalKind::Alias { .. }))
}

/// What `pointer` is an offset from, if that is an argument or a loaded or computed address of which nothing is known. No
/// offset or size tells accesses to two such objects apart.
pub fn unknown_origin(ir: &Module, mut pointer: ValueId) -> Option<ValueId> {
    for _ in 0..MAX_POINTER_STEPS {
        match ir.instruction(pointer) {
            Some(gep) if gep.op == Op::GetElementPtr && ir.is_ptr(gep.ty) => pointer = gep.operands[0],
            Some(inst) => return matches!(inst.op, Op::Load | Op::IntToPtr).then_some(pointer),
            None => return (ir.is_argument(pointer) && !is_local(ir, pointer)).then_some(pointer),
        }
    }
    None
}

/// A pointer that nothing in its object comes before.
pub fn is_start(ir: &Module, value: ValueId) -> bool {
    op_of(ir, value) == Some(Op::Alloca)
        || ir.as_global(value).is_some_and(|global| ir.global(global).as_variable().is_some())
}

/// An argument, or a member of one.
pub fn comes_from_caller(ir: &Module, value: ValueId) -> bool {
    let whole = ir.instruction(value).filter(|inst| inst.op == Op::ExtractValue).map_or(value, |inst| inst.operands[0]);
    ir.as_param(whole).is_some()
}

/// A pointer that can lead to a local object only if that has escaped.
pub fn comes_from_outside(ir: &Module, value: ValueId) -> bool {
    match ir.operation(value).map(|operation| operation.op) {
        Some(Op::Call | Op::Invoke | Op::CallBr) => !super::captures::may_return_argument(ir, value),
        Some(Op::IntToPtr) => true,
        _ => matches!(op_of(ir, value), Some(Op::Load | Op::ExtractValue | Op::ExtractElement)),
    }
}

/// The size of an object and the alignment that it states.
pub fn size_and_align(ir: &Module, value: ValueId) -> Option<(u64, u64)> {
    let (ty, count, align) = match &ir.value(value).kind {
        ValueKind::Global(global) => {
            let global = ir.global(*global);
            global.as_variable()?.initializer.filter(|_| !global.linkage.is_interposable())?;
            (global.value_type, 1, global.align)
        }
        ValueKind::Argument { .. } => {
            let attrs = &ir.as_param(value)?.attrs;
            (
                ["byval", "byref", "sret", "inalloca", "preallocated"].iter().find_map(|name| attrs.ty(name))?,
                1,
                attrs.int("align"),
            )
        }
        ValueKind::Instruction(inst) => {
            let Detail::Alloca { ty, align } = inst.detail else {
                let (size, count) = ir.call_attrs(value).find_map(|attrs| attrs.alloc_size())?;
                let argument = |index: u32| ir.as_uint(*inst.args().get(index as usize)?);
                return Some((argument(size)?.checked_mul(count.map_or(Some(1), argument)?)?, 1));
            };
            (ty, inst.operands.first().map_or(Some(1), |&count| ir.as_uint(count))?, Some(align))
        }
        _ => return None,
    };
    Some((ir.alloc_size(ty).checked_mul(count).filter(|_| ir.is_sized(ty))?, align.unwrap_or(1)))
}

/// The same pointer without the casts and offsets of zero around it.
pub fn without_casts(ir: &Module, mut pointer: ValueId) -> ValueId {
    // Only code that cannot be reached can make this go round in a circle.
    for _ in 0..1000 {
        let Some(operation) = ir.operation(pointer) else { break };
        let is_zero = |&index: &ValueId| ir.as_signed(index) == Some(0);
        let inner = match (operation.op, operation.operands) {
            (Op::GetElementPtr, [base, indices @ ..]) if indices.iter().all(is_zero) => Some(*base),
            (Op::BitCast | Op::AddrSpaceCast | Op::Phi, [only]) => Some(*only),
            // Other intrinsics that return their argument's object may return another place in it.
            (Op::Call, _) => {
                ir.aliased_argument(pointer, true).filter(|&inner| ir.value_type(inner) == ir.value_type(pointer))
            }
            _ => None,
        };
        let Some(inner) = inner else { break };
        pointer = inner;
    }
    pointer
}

/// All objects that `pointer` may point into, if each is apart from every other object.
pub fn identified_objects(ir: &Module, pointer: ValueId) -> Option<Vec<ValueId>> {
    let (mut work, mut seen, mut objects) = (vec![pointer], Vec::new(), Vec::new());
    while let Some(pointer) = work.pop() {
        let object = ir.underlying_object(pointer);
        if seen.contains(&object) {
            continue;
        }
        seen.push(object);
        match ir.operation(object).map(|operation| (operation.op, operation.operands)) {
            Some((Op::Select, [_, choices @ ..]) | (Op::Phi, choices)) => work.extend(choices),
            Some((Op::IntToPtr, [number])) => work.push(pointer_behind(ir, *number)?),
            _ => objects.push(Some(object).filter(|&object| is_identified(ir, object))?),
        }
    }
    Some(objects)
}

/// The pointer that a number was made from, by adding offsets.
fn pointer_behind(ir: &Module, mut number: ValueId) -> Option<ValueId> {
    let is_offset = |value| ir.as_uint(value).is_some() || matches!(op_of(ir, value), Some(Op::Mul | Op::Phi));
    for _ in 0..1000 {
        match ir.operation(number).map(|operation| (operation.op, operation.operands))? {
            (Op::PtrToInt, [pointer]) => return Some(*pointer),
            (Op::Add, [base, offset]) if is_offset(*offset) => number = *base,
            _ => break,
        }
    }
    None
}
