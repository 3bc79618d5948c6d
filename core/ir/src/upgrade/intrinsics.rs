//! Brings the declarations of intrinsics, and their calls, up to date. New declarations go at the end of the module.

use support::{Error, Result};

use super::rules::{self, Arg, Kept, Reshape};
use crate::{AttrValue, Builder, GlobalId, Intrinsic, Module, Name, Op, Type, TypeId, ValueId};

/// Writes what a call of the intrinsic with this name does, and gives its result. The call is erased afterwards.
pub type Expansion = fn(&mut Builder, ValueId, &str) -> Result<Option<ValueId>>;

/// What becomes of an intrinsic that LLVM once had.
#[derive(Clone, Copy)]
pub enum Upgrade {
    /// Another takes the same arguments.
    Renamed(Intrinsic),
    Expanded(Expansion),
}

/// Each has intrinsics, named `llvm.TARGET.*`, that no dialect here describes.
const OTHER_TARGETS: &[&str] = &[
    "aarch64",
    "arm",
    "bpf",
    "dx",
    "hexagon",
    "loongarch",
    "mips",
    "nvvm",
    "ppc",
    "riscv",
    "s390",
    "spv",
    "ve",
    "wasm",
    "x86",
    "xcore",
];

impl Module {
    /// Tells whether the function was outdated, and so is gone.
    pub(crate) fn upgrade_intrinsic(&mut self, old: GlobalId) -> Result<bool> {
        let Some(dialect) = self.dialect() else { return self.upgrade_common_intrinsic(old) };
        if !self[old].is_intrinsic() || !self[old].is_declaration() {
            return Ok(false);
        }
        let name = self[old].name();
        if name.split('.').nth(1).is_some_and(|target| OTHER_TARGETS.contains(&target)) {
            return Err(Error::unsupported("the intrinsics of other targets").at(self[old].span));
        }
        let count = self.func(old).params.len();
        if let Some(reshape) = rules::reshape_of(name, count) {
            self.reshape(old, reshape)?;
        } else if let Some(upgrade) = dialect.upgrade_of(name, count).or_else(|| rules::upgrade_of(name)) {
            self.apply_upgrade(old, upgrade)?;
        } else {
            return self.upgrade_signature(old);
        }
        Ok(true)
    }

    /// Without a dialect no intrinsic can be declared, but debug intrinsics still become records.
    fn upgrade_common_intrinsic(&mut self, old: GlobalId) -> Result<bool> {
        let upgrade = rules::upgrade_of(self[old].name()).filter(|_| self[old].name().starts_with("llvm.dbg."));
        upgrade.map_or(Ok(false), |upgrade| self.apply_upgrade(old, upgrade).map(|()| true))
    }

    fn apply_upgrade(&mut self, old: GlobalId, upgrade: Upgrade) -> Result<()> {
        let name = self[old].name().to_owned();
        match upgrade {
            Upgrade::Renamed(intrinsic) => {
                let new = self.declare_successor(old, intrinsic, self[old].value_type)?;
                self.redirect_calls(old, new)
            }
            Upgrade::Expanded(expand) => {
                self.set_global_name(old, "");
                self.replace_calls(old, |b, call| expand(b, call, &name))
            }
        }
    }

    /// Mends the type suffixes of a name, and a named struct as a result. A sound declaration only gets its attributes.
    fn upgrade_signature(&mut self, old: GlobalId) -> Result<bool> {
        let Some(intrinsic) = self.func(old).intrinsic else { return Ok(false) };
        let signature = self[old].value_type;
        if let Some(overloads) = self.overloads_of(intrinsic, signature) {
            if overloads.iter().any(|&ty| matches!(self.type_name(ty), Name::Number(_))) {
                return Err(Error::unsupported("an intrinsic overloaded on a numbered struct").at(self[old].span));
            }
            if self.mangled_name(intrinsic, &overloads) == self[old].name() {
                self.give_intrinsic_attrs(old);
                return Ok(false);
            }
            let new = self.declare_successor(old, intrinsic, signature)?;
            self.func_mut(new).calling_conv = self.func(old).calling_conv;
            return self.redirect_calls(old, new).map(|()| true);
        }
        let Type::Function { result, params, variadic } = self.ty(signature).clone() else { return Ok(false) };
        let Type::Struct { fields, .. } = self.ty(result).clone() else { return Ok(false) };
        let literal = self.struct_type(&fields);
        let signature = self.intern_type(Type::Function { result: literal, params, variadic });
        if self.overloads_of(intrinsic, signature).is_none() {
            return Ok(false);
        }
        let new = self.declare_successor(old, intrinsic, signature)?;
        self.replace_calls(old, |b, call| {
            let args = b[call].args().to_vec();
            let parts = b.call(new, &args);
            copy_call_attrs(b, call, parts, Some);
            let mut whole = b.poison(result);
            for index in 0..fields.len() as u32 {
                let part = b.extract_value(parts, &[index]);
                whole = b.insert_value(whole, part, &[index]);
            }
            Ok(Some(whole))
        })?;
        Ok(true)
    }

    /// Declares the intrinsic with this function type, whose name `old` gives up.
    fn declare_successor(&mut self, old: GlobalId, intrinsic: Intrinsic, signature: TypeId) -> Result<GlobalId> {
        let Some(overloads) = self.overloads_of(intrinsic, signature) else {
            let error = Error::input("invalid intrinsic signature").with_help(self.describe_signature(intrinsic));
            return Err(error.at(self[old].span));
        };
        self.set_global_name(old, "");
        Ok(self.declare_intrinsic(intrinsic, &overloads))
    }

    /// Erases a declaration that has lost its name and its uses. All of them leave the list of globals at once, later.
    fn retire(&mut self, old: GlobalId) {
        if self.metadata_users(self[old].value).is_empty() {
            self.global_mut(old).is_erased = true;
        } else {
            self.erase_global(old);
        }
    }

    /// Fails if `old` is used in any other way.
    fn calls_of(&mut self, old: GlobalId) -> Result<Vec<ValueId>> {
        let address = self[old].value;
        self.remove_dead_constant_users(address);
        let call_of =
            |at: crate::Use| match self.instruction(at.user) {
                Some(inst) if inst.op.is_call() && at.index + 1 == inst.operands.len() => Ok(at.user),
                inst => Err(Error::input("Cannot take the address of an intrinsic!")
                    .at(inst.map_or(self[old].span, |it| it.span))),
            };
        self.uses(address).map(call_of).collect()
    }

    fn redirect_calls(&mut self, old: GlobalId, new: GlobalId) -> Result<()> {
        for call in self.calls_of(old)? {
            self.set_operand(call, self[call].operands.len() - 1, self[new].value);
        }
        self.retire(old);
        Ok(())
    }

    fn replace_calls(
        &mut self,
        old: GlobalId,
        mut write: impl FnMut(&mut Builder, ValueId) -> Result<Option<ValueId>>,
    ) -> Result<()> {
        for call in self.calls_of(old)? {
            let span = self[call].span;
            if self[call].op != Op::Call || self.callee(call).is_none() {
                return Err(Error::input("Intrinsic called with incompatible signature").at(span));
            }
            let mut builder = Builder::before(self, call);
            // What is written stands for the line itself, and no pass has made it.
            builder.origin = None;
            match write(&mut builder, call).map_err(|error| error.at(span))? {
                Some(new) if self.value_type(new) == self[call].ty => self.replace(call, new),
                None if self[call].ty == TypeId::VOID => self.erase(call),
                _ => return Err(Error::input("Intrinsic has incorrect return type!").at(span)),
            }
        }
        self.retire(old);
        Ok(())
    }

    fn reshape(&mut self, old: GlobalId, rule: &Reshape) -> Result<()> {
        let function = self.func(old);
        let type_of = |arg: &Arg| match *arg {
            Arg::Old(index) | Arg::Stripped(index) => function.params[index].ty,
            Arg::False => TypeId::I1,
            Arg::Null => TypeId::PTR,
        };
        let (result, params) = (function.result_type, rule.args.iter().map(type_of).collect::<Vec<_>>());
        let signature = self.function_type(result, &params);
        // llc declares a marker of lifetimes for the type of the size, which it then drops, and that declaration stays.
        if let [Arg::Stripped(_)] = rule.args {
            let size = self.func(old).params[0].ty;
            self.set_global_name(old, "");
            self.declare_intrinsic(rule.to, &[size]);
        } else {
            self.declare_successor(old, rule.to, signature)?;
        }
        self.replace_calls(old, |b, call| reshape_call(b, call, rule))
    }
}

fn reshape_call(b: &mut Builder, call: ValueId, rule: &Reshape) -> Result<Option<ValueId>> {
    let (old, result) = (b[call].args().to_vec(), b[call].ty);
    let mut args = Vec::new();
    for arg in rule.args {
        args.push(match *arg {
            Arg::Old(index) => old[index],
            Arg::False => b.boolean(false),
            Arg::Null => b.zero(TypeId::PTR),
            Arg::Stripped(index) => match b.without_pointer_casts(old[index]) {
                slot if b.op(slot) == Some(Op::Alloca) => slot,
                _ => return Ok(None),
            },
        });
    }
    let types: Vec<_> = args.iter().map(|&arg| b.value_type(arg)).collect();
    let overloads =
        b.intrinsic_overloads(rule.to, result, &types).ok_or_else(|| Error::input("invalid intrinsic signature"))?;
    let new = b.call_intrinsic(rule.to, &overloads, &args);
    match rule.kept {
        Kept::Nothing => {}
        Kept::Attrs => copy_call_attrs(b, call, new, |index| rule.args[index].old_index()),
        Kept::MetadataAndTail => {
            b.copy_attachments(call, new, |_| true);
            let tail = b[call].as_call().and_then(|old| old.tail);
            if let Some(new) = b.call_mut(new) {
                new.tail = tail;
            }
        }
    }
    if let Some((from, pointers)) = rule.alignment {
        let stated = b.as_uint(old[from]).filter(|&align| align == 0 || align.is_power_of_two());
        let stated = stated.ok_or_else(|| Error::input("Invalid alignment argument"))?;
        // The lanes of a gather or scatter are aligned as their type is, unless the call says otherwise.
        let data = if result == TypeId::VOID { types[0] } else { result };
        let align =
            if stated == 0 && b.is_vector(types[pointers[0]]) { b.abi_align(b.scalar_type(data)) } else { stated };
        for &index in pointers {
            let Some(attrs) = b.call_mut(new).map(|new| &mut new.arg_attrs[index]) else { continue };
            attrs.remove("align");
            if align != 0 {
                attrs.insert("align", AttrValue::Int(align));
            }
        }
    }
    b.take_name(new, call);
    Ok(Some(new))
}

/// `source` gives the old argument whose attributes a new one gets.
fn copy_call_attrs(ir: &mut Module, from: ValueId, to: ValueId, source: impl Fn(usize) -> Option<usize>) {
    let (Some(old), Some(new)) = (ir[from].as_call().cloned(), ir.call_mut(to)) else { return };
    for (index, attrs) in new.arg_attrs.iter_mut().enumerate() {
        *attrs = source(index).map(|index| old.arg_attrs[index].clone()).unwrap_or_default();
    }
    new.attrs = old.attrs;
    new.result_attrs = old.result_attrs;
}
