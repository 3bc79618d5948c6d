//! Whether a function lets a pointer to one of its own objects get to where it could be read back.

use std::cell::{OnceCell, RefCell};

use mir::ir::{Attrs, Captures, Flags, GlobalId, Instruction, Module, Op, Type, ValueId};
use rustc_hash::{FxHashMap, FxHashSet};

/// An object with more uses than this is taken to escape.
const MAX_USES: usize = 100;

#[derive(Default)]
pub struct Escapes {
    /// Each value's users, with the index of the operand.
    uses: OnceCell<FxHashMap<ValueId, Vec<(ValueId, usize)>>>,
    known: RefCell<FxHashMap<ValueId, bool>>,
}

/// What a use does with a pointer.
#[derive(PartialEq)]
enum Fate {
    Harmless,
    /// The user's result may be the pointer.
    PassedOn,
    Escapes,
}

impl Escapes {
    pub fn escapes(&self, ir: &Module, function: GlobalId, object: ValueId) -> bool {
        *self.known.borrow_mut().entry(object).or_insert_with(|| self.follow(ir, function, object))
    }

    fn follow(&self, ir: &Module, function: GlobalId, object: ValueId) -> bool {
        let uses = self.uses.get_or_init(|| {
            let mut uses = FxHashMap::<_, Vec<_>>::default();
            for (user, inst) in ir.instructions(function) {
                let pointers =
                    inst.operands.iter().enumerate().filter(|(_, operand)| ir.address_space(**operand).is_some());
                pointers.for_each(|(index, &operand)| uses.entry(operand).or_default().push((user, index)));
            }
            uses
        });
        let (mut pending, mut seen, mut count) = (vec![object], FxHashSet::default(), 0);
        while let Some(pointer) = pending.pop() {
            for &(user, index) in uses.get(&pointer).into_iter().flatten() {
                count += 1;
                match ir.instruction(user).map_or(Fate::Escapes, |inst| fate(ir, user, inst, index)) {
                    fate if fate == Fate::Escapes || count > MAX_USES => return true,
                    Fate::PassedOn if seen.insert(user) => pending.push(user),
                    _ => {}
                }
            }
        }
        false
    }
}

fn fate(ir: &Module, user: ValueId, inst: &Instruction, index: usize) -> Fate {
    match (inst.op, index) {
        (Op::Load | Op::AtomicRmw | Op::CmpXchg, 0) | (Op::Store, 1) if !inst.flags.contains(Flags::VOLATILE) => {
            Fate::Harmless
        }
        (Op::ICmp | Op::PtrToAddr | Op::VaArg | Op::Ret, _) => Fate::Harmless,
        (Op::GetElementPtr, _) if matches!(ir.ty(ir.value_type(user)), Type::Vector { .. }) => Fate::Escapes,
        (Op::GetElementPtr | Op::BitCast | Op::AddrSpaceCast | Op::Phi | Op::Select, _) => Fate::PassedOn,
        (Op::Call | Op::Invoke, _) => argument_fate(ir, user, inst, index),
        _ => Fate::Escapes,
    }
}

/// The attributes of one argument, at the call and on the callee.
fn argument_attrs(ir: &Module, call: ValueId, index: usize) -> impl Iterator<Item = &Attrs> + Clone {
    let at_call = ir.instruction(call).and_then(|inst| inst.as_call()?.arg_attrs.get(index));
    let declared = ir.callee(call).and_then(|callee| Some(&ir.function(callee)?.params.get(index)?.attrs));
    at_call.into_iter().chain(declared)
}

/// Whether `captures(...)` lets a pointer that can be used get into the result, and anywhere else.
fn capture_rights(ir: &Module, call: ValueId, index: usize) -> (bool, bool) {
    let allowed = |attrs: &Attrs| if attrs.has("byval") { Captures::NONE } else { attrs.captures() };
    let captures = argument_attrs(ir, call, index).fold(Captures::ALL, |captures, attrs| captures & allowed(attrs));
    (captures.returned.has_provenance(), captures.other.has_provenance())
}

fn passes_first_argument(ir: &Module, call: ValueId) -> bool {
    ir.callee(call).is_some_and(|callee| ir.global(callee).is_intrinsic()) && ir.aliased_argument(call, true).is_some()
}

/// Whether a call can return an argument that it does not let escape.
pub fn may_return_argument(ir: &Module, call: ValueId) -> bool {
    let count = ir.instruction(call).map_or(0, |inst| inst.args().len());
    passes_first_argument(ir, call) || (0..count).any(|index| capture_rights(ir, call, index) == (true, false))
}

fn argument_fate(ir: &Module, call: ValueId, inst: &Instruction, index: usize) -> Fate {
    let callee = ir.callee(call);
    let name = callee.map_or("", |callee| ir.global(callee).name());
    let only_reads = |attrs: &Attrs| attrs.memory().only_reads();
    let mut function_attrs = inst
        .as_call()
        .map(|call| &call.attrs)
        .into_iter()
        .chain(callee.and_then(|callee| Some(&ir.function(callee)?.attrs)));
    if passes_first_argument(ir, call) {
        Fate::PassedOn
    } else if ["llvm.memcpy", "llvm.memmove", "llvm.memset"].iter().any(|stem| name.starts_with(stem)) {
        if inst.args().last().is_some_and(|&is_volatile| ir.is_zero(is_volatile)) {
            Fate::Harmless
        } else {
            Fate::Escapes
        }
    } else if name.starts_with("llvm.lifetime.")
        || (*ir.ty(ir.value_type(call)) == Type::Void && function_attrs.any(only_reads))
    {
        Fate::Harmless
    } else {
        match capture_rights(ir, call, index) {
            (_, true) => Fate::Escapes,
            (true, _) => Fate::PassedOn,
            _ => Fate::Harmless,
        }
    }
}
