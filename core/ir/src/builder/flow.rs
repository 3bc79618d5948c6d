//! Calls, phis and terminators.

use super::Builder;
use crate::{
    AttrValue, Attrs, BlockId, Call, CallingConv, Detail, Draft, GlobalId, Intrinsic, Op, Type, TypeId, ValueId,
};

impl Builder<'_> {
    /// With the C convention, whatever that of `callee` is.
    pub fn call(&mut self, callee: GlobalId, args: &[ValueId]) -> ValueId {
        self.call_value(self.ir[callee].value_type, self.ir[callee].value, args, &[])
    }

    /// Calls any value, with operand bundles.
    pub fn call_value(
        &mut self,
        signature: TypeId,
        callee: ValueId,
        args: &[ValueId],
        bundles: &[(Box<str>, Vec<ValueId>)],
    ) -> ValueId {
        let Type::Function { result, .. } = *self.ty(signature) else { panic!("a call needs a signature") };
        let mut attrs = Attrs::default();
        if self.is_strict {
            attrs.insert("strictfp", AttrValue::Flag);
        }
        let call = Call {
            signature,
            calling_conv: CallingConv::C,
            tail: None,
            attrs,
            result_attrs: Attrs::default(),
            arg_attrs: vec![Attrs::default(); args.len()],
            bundles: bundles.iter().map(|(tag, values)| (tag.clone(), values.len())).collect(),
        };
        let bundled = bundles.iter().flat_map(|(_, values)| values);
        let operands: Vec<ValueId> = args.iter().chain(bundled).chain([&callee]).copied().collect();
        self.force(Draft::new(Op::Call, result, &operands).with(Detail::Call(Box::new(call))))
    }

    /// Calls an intrinsic with these overloaded types, and declares it if it is new.
    pub fn call_intrinsic(&mut self, intrinsic: Intrinsic, overloads: &[TypeId], args: &[ValueId]) -> ValueId {
        let callee = self.declare_intrinsic(intrinsic, overloads);
        self.call(callee, args)
    }

    /// The same, with the overloaded types worked out from the result and the arguments.
    pub fn call_intrinsic_for(&mut self, result: TypeId, intrinsic: Intrinsic, args: &[ValueId]) -> ValueId {
        let params: Vec<TypeId> = args.iter().map(|&arg| self.value_type(arg)).collect();
        let overloads = self.intrinsic_overloads(intrinsic, result, &params).expect("the types fit the intrinsic");
        self.call_intrinsic(intrinsic, &overloads, args)
    }

    /// See [`Module::insert_phi`](crate::Module::insert_phi) for `room`.
    pub fn phi(&mut self, ty: TypeId, room: usize) -> ValueId {
        let phi = self.force(Draft::new(Op::Phi, ty, &[]));
        self.inst_mut(phi).room = room;
        phi
    }

    pub fn jump(&mut self, target: BlockId) -> ValueId {
        self.force(Draft::jump(target))
    }

    pub fn fork(&mut self, condition: ValueId, yes: BlockId, no: BlockId) -> ValueId {
        self.force(Draft::fork(condition, yes, no))
    }

    /// [`Module::add_case`](crate::Module::add_case) gives it its cases.
    pub fn switch(&mut self, value: ValueId, default: BlockId) -> ValueId {
        self.force(Draft { blocks: vec![default], ..Draft::new(Op::Switch, TypeId::VOID, &[value]) })
    }

    pub fn ret(&mut self, value: Option<ValueId>) -> ValueId {
        self.force(Draft::new(Op::Ret, TypeId::VOID, value.as_slice()))
    }

    pub fn unreachable(&mut self) -> ValueId {
        self.force(Draft::new(Op::Unreachable, TypeId::VOID, &[]))
    }
}
