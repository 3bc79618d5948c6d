//! The arguments of the function itself, and the pieces in which any value is passed.

use ir::{Attrs, CallingConv, Op as IrOp, TypeId, ValueId};
use rustc_hash::{FxHashMap, FxHashSet};

use super::parts::Cutter;
use super::{Builder, Passing, Piece};
use crate::prelude::*;

impl Passing {
    /// From the attributes at a call and those of the callee.
    pub fn of<'a>(ir: &ir::Module, sets: impl Iterator<Item = &'a Attrs>) -> Passing {
        let sets: Vec<&Attrs> = sets.collect();
        let has = |name| sets.iter().any(|it| it.has(name));
        let number = |name| sets.first().and_then(|it| it.int(name));
        let align = |ty| number("alignstack").or(number("align")).unwrap_or_else(|| ir.abi_align(ty));
        let copied =
            ["byval", "inalloca", "preallocated"].iter().find_map(|name| sets.iter().find_map(|it| it.ty(name)));
        let extensions = [("signext", Extension::Sign), ("zeroext", Extension::Zero)];
        Passing {
            extension: extensions.into_iter().find(|it| has(it.0)).map_or(Extension::Any, |it| it.1),
            is_in_reg: has("inreg"),
            holds_result: has("sret"),
            copied: copied.map(|ty| (ir.alloc_size(ty), align(ty))),
        }
    }
}

impl Builder<'_> {
    pub(super) fn pieces(
        &self,
        cc: CallingConv,
        types: &[Ty],
        passing: Passing,
        argument: Option<usize>,
    ) -> Vec<Piece> {
        let each = types.iter().map(|&ty| self.d.source().hooks().passed_registers(cc, ty));
        each.flat_map(|(count, ty)| (0..count).map(move |it| Piece { ty, passing, argument, is_first: it == 0 }))
            .collect()
    }

    /// Cuts a value into the pieces that one of type `ty` is passed in.
    pub(super) fn cut_for(
        &self,
        cc: CallingConv,
        value: Value,
        ty: Ty,
        passing: Passing,
        argument: Option<usize>,
    ) -> Vec<(Piece, Value)> {
        let (count, register) = self.d.source().hooks().passed_registers(cc, ty);
        let cutter = Cutter { at: self.at(), convention: Some(cc), extension: passing.extension };
        self.pieces(cc, &[ty], passing, argument).into_iter().zip(cutter.cut(value, count, register)).collect()
    }

    /// Takes the pieces of a value of type `ty` from the front of `parts`, and joins them.
    pub(super) fn join_for(
        &self,
        cc: CallingConv,
        parts: &mut &[Value],
        ty: Ty,
        passing: Passing,
        chain: Value,
    ) -> Value {
        let (count, register) = self.d.source().hooks().passed_registers(cc, ty);
        let (own, rest) = parts.split_at(count as usize);
        *parts = rest;
        Cutter { at: self.at(), convention: Some(cc), extension: passing.extension }.join(own, register, ty, chain)
    }

    pub(super) fn own_result_passing(&self) -> Passing {
        Passing::of(self.ir, [&self.ir.func(self.d.function).result_attrs].into_iter())
    }

    /// A function extends an integer that it returns to whole dwords.
    pub(super) fn result_types(&self, ty: TypeId, passing: Passing) -> Vec<Ty> {
        let is_extended = |ty: Ty| passing.extension != Extension::Any && ty.is_scalar_int();
        let widen = |ty: Ty| if is_extended(ty) { Ty::int(ty.width().next_multiple_of(32)) } else { ty };
        self.member_types(ty).into_iter().map(widen).collect()
    }

    pub(super) fn returns_in_registers(&self, cc: CallingConv, ty: TypeId, passing: Passing) -> Result<bool> {
        self.hooks.returns_in_registers(self.d, cc, &self.pieces(cc, &self.result_types(ty, passing), passing, None))
    }

    pub(super) fn stack_pointer_type(&self) -> Ty {
        self.d.pointer_type(self.ir.layout().alloca_address_space)
    }

    pub(super) fn receive_arguments(&mut self) -> Result<()> {
        let (d, ir, at) = (self.d, self.ir, self.at());
        let function = ir.func(d.function);
        let cc = function.calling_conv;
        let takes_address = !self.returns_in_registers(cc, function.result_type, self.own_result_passing())?;
        if function.has_attr("naked") {
            return Ok(());
        }
        let mut pieces = Vec::new();
        if takes_address {
            pieces =
                self.pieces(cc, &[self.stack_pointer_type()], Passing { holds_result: true, ..Passing::PLAIN }, None);
        }
        let mut ends = vec![pieces.len()];
        for (number, param) in function.params.iter().enumerate() {
            let passing = Passing::of(ir, [&param.attrs].into_iter());
            pieces.extend(self.pieces(cc, &self.member_types(param.ty), passing, Some(number)));
            ends.push(pieces.len());
        }
        d.check()?;
        let (mut chain, parts) = self.hooks.receive(at, &pieces)?;
        if takes_address {
            let class = self.hooks.register_class(d, d.ty(parts[0]), false);
            let address = d.func_mut().new_reg(class);
            self.result_address = Some(address);
            chain = at.copy_to(chain, address, parts[0]);
        }
        d.set_root(chain);

        let (homes, mut chains) = (self.argument_homes(), Vec::new());
        for (param, bounds) in function.params.iter().zip(ends.windows(2)).filter(|it| it.1[0] < it.1[1]) {
            let own = &parts[bounds[0]..bounds[1]];
            if let Some(&(alloca, store)) = homes.get(&param.value)
                && self.move_alloca(alloca, own[0])
            {
                chains.extend(own.iter().map(|load| load.result(1)));
                self.needless_stores.insert(store);
            }
            if ir.users(param.value).next().is_some() {
                self.receive_argument(param, own, pieces[bounds[0]].passing, chain);
            }
            self.note_arrival(param.value, own[0], self.values.borrow().get(&param.value).copied());
        }
        chains.push(chain);
        d.set_root(at.join(chains));
        d.check()
    }

    fn receive_argument(&self, param: &ir::Param, mut parts: &[Value], passing: Passing, chain: Value) {
        let (d, ir) = (self.d, self.ir);
        let join = |ty: Ty| {
            let joined = self.join_for(ir.func(d.function).calling_conv, &mut parts, ty, passing, chain);
            self.assert_classes(joined, param.attrs.no_fp_class())
        };
        let value = self.at().merge(self.member_types(param.ty).into_iter().map(join).collect::<Values>());
        self.values.borrow_mut().insert(param.value, value);

        // Without optimisation, llc allows for its fast selector, which may cut a block in two anywhere.
        let is_far = |user: ValueId| !d.optimises || !ir.is_entry(ir[user].parent) || ir[user].op == IrOp::Switch;
        let source = d.as_op(value, Op::AssertZext).map_or(value, |[source]| source);
        if let Some(reg) = d.as_op(source, Op::CopyFromReg).and_then(|[_, reg]| d.reg(reg)).filter(|it| it.is_virt()) {
            self.registers.borrow_mut().insert(param.value, reg);
        } else if ir.users(param.value).any(is_far) {
            self.give_registers(param.value);
            self.export(param.value);
        }
    }

    /// States that a value is in none of these classes.
    pub(super) fn assert_classes(&self, value: Value, excluded: ir::FpClass) -> Value {
        if excluded.is_empty() {
            return value;
        }
        self.at().binary(Op::AssertNoFPClass, value, self.at().target_int(Ty::I32, excluded.bits()))
    }

    /// For each argument that is the first thing to fill an alloca: that alloca, and the store.
    fn argument_homes(&self) -> FxHashMap<ValueId, (ValueId, ValueId)> {
        let ir = self.ir;
        let (mut homes, mut touched) = (FxHashMap::default(), FxHashSet::default());
        for inst in self.instructions_of(ir.entry(self.d.function)).into_iter().filter(|&it| !ir[it].op.is_cast()) {
            let operands: Vec<ValueId> = ir[inst].operands.iter().map(|&it| ir.without_pointer_casts(it)).collect();
            if let (IrOp::Store, &[value, alloca]) = (ir[inst].op, &operands[..])
                && self.slots.borrow().contains_key(&alloca)
                && !touched.contains(&alloca)
                && let Some(param) = ir.as_param(value)
                && Passing::of(ir, [&param.attrs].into_iter()).copied.is_none()
                && ir[alloca].allocated_type().is_some_and(|ty| 8 * ir.alloc_size(ty) == ir.size_in_bits(param.ty))
            {
                homes.entry(value).or_insert((alloca, inst));
            }
            touched.extend(operands);
        }
        homes
    }

    /// Lets an alloca be the place on the stack from which an argument is loaded, if that suits it.
    fn move_alloca(&self, alloca: ValueId, argument: Value) -> bool {
        let Some(fixed) = self.d.as_load(argument).and_then(|load| self.d.frame_index(load.address)) else {
            return false;
        };
        let (own, frame) = (self.slots.borrow()[&alloca], &mut self.d.func_mut().frame);
        if frame[fixed].size != frame[own].size || Some(frame[fixed].align) < self.ir[alloca].align() {
            return false;
        }
        frame.remove(own);
        frame[fixed].is_immutable = false;
        frame[fixed].is_aliased = true;
        self.slots.borrow_mut().insert(alloca, fixed);
        true
    }
}
