//! Gives each fat pointer the type of a pair, in signatures, constants and instructions. Loads, casts and the like are not
//! valid IR from then until they are split.

use ir::{AttrValue, Attrs};
use ir_passes::edit::globals::with_signature;
use ir_passes::edit::records;

use super::types::{Lowering, is_fat};
use crate::prelude::*;

pub(super) struct Retyper {
    types: Lowering,
    constants: FxHashMap<ValueId, ValueId>,
    /// llc gives these functions their own copy of every distinct node that they reach, even of the compile unit.
    nodes: FxHashMap<MdId, MdId>,
}

impl Retyper {
    pub fn new(types: Lowering) -> Retyper {
        Retyper { types, constants: FxHashMap::default(), nodes: FxHashMap::default() }
    }

    /// Gives the function that takes its place, which is itself unless the signature changes.
    pub fn function(&mut self, ir: &mut Module, old: GlobalId) -> Result<GlobalId> {
        let signature = self.types.of(ir, ir[old].value_type);
        let new = if signature == ir[old].value_type { old } else { redeclare(ir, old, signature) };
        for (kind, node) in std::mem::take(&mut ir.global_mut(new).attachments).iter() {
            let copy = ir.copy_distinct_md(node, &mut self.nodes);
            ir.global_mut(new).attachments.add(kind, copy);
        }
        for inst in ir.body(new).collect::<Vec<_>>() {
            self.operands(ir, inst).map_err(|error| error.at(ir[inst].span))?;
            self.own_types(ir, inst);
            self.metadata(ir, inst).map_err(|error| error.at(ir[inst].span))?;
        }
        if new != old {
            ir.replace_uses(ir[old].value, ir[new].value);
            ir.erase_global(old);
        }
        Ok(new)
    }

    /// Every operand is set anew, which puts all lists of uses, and so of predecessors, in the order of the text.
    fn operands(&mut self, ir: &mut Module, inst: ValueId) -> Result<()> {
        for index in 0..ir[inst].operands.len() {
            let new = self.value(ir, ir[inst].operands[index])?;
            ir.set_operand(inst, index, new);
        }
        if ir[inst].op.is_terminator() {
            let mut edges: Vec<(usize, BlockId)> = ir[inst].blocks.iter().copied().enumerate().collect();
            if ir[inst].op == Op::Br {
                edges.reverse();
            }
            edges.into_iter().for_each(|(index, target)| ir.set_successor(inst, index, target));
        }
        Ok(())
    }

    fn own_types(&mut self, ir: &mut Module, inst: ValueId) {
        let mut detail = std::mem::take(ir.detail_mut(inst));
        if let Detail::Call(call) = &mut detail {
            call.signature = self.types.of(ir, call.signature);
            for attrs in &mut call.arg_attrs {
                for attr in attrs.clone().as_slice() {
                    if let AttrValue::Type(ty) = attr.value {
                        attrs.insert(&attr.name, AttrValue::Type(self.types.of(ir, ty)));
                    }
                }
            }
        }
        *ir.detail_mut(inst) = detail;
        let ty = self.types.of(ir, ir[inst].ty);
        ir.set_type(inst, ty);
    }

    fn metadata(&mut self, ir: &mut Module, inst: ValueId) -> Result<()> {
        for (kind, node) in ir[inst].attachments.clone().iter() {
            let copy = ir.copy_distinct_md(node, &mut self.nodes);
            ir.attachments_mut(inst).set(kind, Some(copy));
        }
        let mut all = std::mem::take(ir.records_mut(inst));
        for record in &mut all {
            for operand in &mut record.operands {
                *operand = ir.copy_distinct_md(*operand, &mut self.nodes);
            }
            for old in records::located_values(ir, record).into_iter().chain(records::assigned_address(ir, record)) {
                let new = self.value(ir, old)?;
                records::relocate(ir, record, old, new);
            }
        }
        *ir.records_mut(inst) = all;
        Ok(())
    }

    fn value(&mut self, ir: &mut Module, value: ValueId) -> Result<ValueId> {
        if let Some(node) = ir.as_metadata(value) {
            let copy = ir.copy_distinct_md(node, &mut self.nodes);
            return Ok(ir.metadata_value(copy));
        }
        if !ir.is_constant(value) {
            return Ok(value);
        }
        if let Some(&known) = self.constants.get(&value) {
            return Ok(known);
        }
        let new = self.constant(ir, value)?;
        self.constants.insert(value, new);
        Ok(new)
    }

    fn constant(&mut self, ir: &mut Module, value: ValueId) -> Result<ValueId> {
        let old_type = ir.value_type(value);
        let ty = self.types.of(ir, old_type);
        let has_fat_part = ir.operands(value).iter().any(|&part| is_fat(ir, ir.value_type(part)));
        match ir.as_constant(value).cloned() {
            None if ty != old_type => Err(Error::fatal(
                "global values containing ptr addrspace(7) (buffer fat pointer) values are not supported",
            )),
            Some(Constant::Expr { .. }) if ty != old_type || has_fat_part => Err(Error::fatal(
                "constant exprs containing ptr addrspace(7) (buffer fat pointer) values should have been expanded earlier",
            )),
            _ if ty == old_type => Ok(value),
            Some(Constant::Undef) => Ok(ir.undef(ty)),
            Some(Constant::Poison) => Ok(ir.poison(ty)),
            Some(Constant::Null | Constant::Zero) => Ok(ir.zero(ty)),
            _ => {
                let members = ir.members(value).unwrap_or_default();
                let mut members: Vec<ValueId> =
                    members.into_iter().map(|it| self.value(ir, it)).collect::<Result<_>>()?;
                if ir.is_vector(old_type) {
                    let column = |part| {
                        let lanes: Vec<ValueId> = members.iter().filter_map(|&pair| ir.member(pair, part)).collect();
                        ir.vector(&lanes)
                    };
                    members = [0, 1].map(column).into();
                }
                Ok(ir.aggregate(ty, &members))
            }
        }
    }
}

fn redeclare(ir: &mut Module, old: GlobalId, signature: TypeId) -> GlobalId {
    let new = with_signature(ir, old, "", signature);
    ir.take_name(ir[new].value, ir[old].value);
    if !ir[new].name().starts_with("llvm.") {
        let fitting = |attrs: &Attrs, ty| {
            let mut attrs = attrs.clone();
            attrs.retain(|attr| ir.attr_suits(attr, ty));
            attrs
        };
        let function = ir.func(new);
        let result = fitting(&function.result_attrs, function.result_type);
        let params: Vec<Attrs> = function.params.iter().map(|param| fitting(&param.attrs, param.ty)).collect();
        let function = ir.func_mut(new);
        function.result_attrs = result;
        function.params.iter_mut().zip(params).for_each(|(param, attrs)| param.attrs = attrs);
    }
    new
}
