//! What a call calls, and the attributes that hold for it.

use crate::{Attrs, Function, GlobalId, Intrinsic, Module, TypeId, ValueId};

impl Module {
    /// The function that a direct call calls with its own signature.
    pub fn callee(&self, call: ValueId) -> Option<GlobalId> {
        let inst = self.instruction(call)?;
        let callee = self.as_global(inst.called()?)?;
        (self.function(callee).is_some() && self[callee].value_type == inst.as_call()?.signature).then_some(callee)
    }

    fn callee_data(&self, call: ValueId) -> Option<&Function> {
        self.function(self.callee(call)?)
    }

    /// The intrinsic that `value` calls.
    pub fn intrinsic(&self, value: ValueId) -> Option<Intrinsic> {
        self.callee_data(value)?.intrinsic
    }

    /// The arguments of `value`, if it calls this intrinsic with so many.
    pub fn as_intrinsic<const N: usize>(&self, value: ValueId, intrinsic: Intrinsic) -> Option<[ValueId; N]> {
        if self.intrinsic(value)? == intrinsic { self[value].args().try_into().ok() } else { None }
    }

    /// The call's own function attributes, then its callee's, even if it calls that with another signature.
    pub fn call_attrs(&self, call: ValueId) -> impl Iterator<Item = &Attrs> {
        let callee = self.instruction(call).and_then(|inst| self.function(self.as_global(inst.called()?)?));
        let own = self.instruction(call).and_then(|inst| inst.as_call());
        own.map(|own| &own.attrs).into_iter().chain(callee.map(|callee| &callee.attrs))
    }

    /// The same for the result.
    pub fn result_attrs(&self, call: ValueId) -> impl Iterator<Item = &Attrs> {
        let own = self.instruction(call).and_then(|inst| inst.as_call());
        own.map(|own| &own.result_attrs).into_iter().chain(self.callee_data(call).map(|callee| &callee.result_attrs))
    }

    /// The same for an argument.
    pub fn arg_attrs(&self, call: ValueId, index: usize) -> impl Iterator<Item = &Attrs> {
        let own = self.instruction(call).and_then(|inst| inst.as_call()?.arg_attrs.get(index));
        own.into_iter().chain(self.callee_data(call).and_then(|callee| callee.params.get(index)).map(|it| &it.attrs))
    }

    pub fn call_has(&self, call: ValueId, attr: &str) -> bool {
        self.call_attrs(call).any(|attrs| attrs.has(attr))
    }

    pub fn result_has(&self, call: ValueId, attr: &str) -> bool {
        self.result_attrs(call).any(|attrs| attrs.has(attr))
    }

    pub fn arg_has(&self, call: ValueId, index: usize, attr: &str) -> bool {
        self.arg_attrs(call, index).any(|attrs| attrs.has(attr))
    }

    /// The declaration of an intrinsic for these overloaded types, which is added at the end if it is new.
    pub fn declare_intrinsic(&mut self, intrinsic: Intrinsic, overloads: &[TypeId]) -> GlobalId {
        let name = self.mangled_name(intrinsic, overloads);
        let signature = self.intrinsic_signature(intrinsic, overloads);
        match self.global_named(&name) {
            Some(known) if self[known].value_type == signature && self.function(known).is_some() => return known,
            Some(impostor) => self.set_global_name(impostor, &format!("{name}.invalid")),
            None => {}
        }
        self.add_function(&name, signature)
    }

    /// Gives the declaration of an intrinsic its attributes, in place of any others, unless its types do not fit.
    pub(crate) fn give_intrinsic_attrs(&mut self, id: GlobalId) {
        let Some(intrinsic) = self.func(id).intrinsic else { return };
        if self.overloads_of(intrinsic, self[id].value_type).is_none() {
            return;
        }
        let (attrs, result_attrs, param_attrs) = self.intrinsic_attrs(intrinsic, self[id].value_type);
        let function = self.func_mut(id);
        function.attrs = attrs;
        function.result_attrs = result_attrs;
        for (param, attrs) in function.params.iter_mut().zip(param_attrs) {
            param.attrs = attrs;
        }
    }
}
