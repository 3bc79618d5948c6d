//! A function finds a variable that lies elsewhere in each kernel through a table, by the number of the running kernel.

use amdgpu_facts::intrinsic::LDS_KERNEL_ID;
use ir::{GlobalKind, Linkage, Variable};
use ir_passes::edit::frame::first_after_allocas;

use super::usage::is_kernel;
use crate::prelude::*;

/// The address as an entry of a table, or `poison` for a kernel that does not have the variable.
pub fn entry(ir: &mut Module, address: Option<ValueId>) -> ValueId {
    match address {
        Some(address) => ir.constant_cast(Op::PtrToInt, address, TypeId::I32),
        None => ir.poison(TypeId::I32),
    }
}

/// An array of one or more constants.
pub fn array_of(ir: &mut Module, members: &[ValueId]) -> ValueId {
    let ty = ir.array_type(ir.value_type(members[0]), members.len() as u64);
    ir.aggregate(ty, members)
}

pub fn add_table(ir: &mut Module, name: &str, rows: &[ValueId], space: u32) -> GlobalId {
    let contents = array_of(ir, rows);
    let variable = Variable { initializer: Some(contents), is_constant: true, ..Variable::default() };
    let table = ir.add_global(name, ir.value_type(contents), space, GlobalKind::Variable(variable));
    ir.set_linkage(table, Linkage::Internal);
    table
}

/// Each function asks for the kernel's number once.
#[derive(Default)]
pub struct Lookups(FxHashMap<GlobalId, ValueId>);

impl Lookups {
    pub fn kernel_number(&mut self, ir: &mut Module, function: GlobalId) -> ValueId {
        *self.0.entry(function).or_insert_with(|| {
            Builder::before(ir, first_after_allocas(ir, function)).call_intrinsic(LDS_KERNEL_ID, &[], &[])
        })
    }

    /// Makes each use of `variable` outside kernels read its address from `table`, in `column` if that has several.
    pub fn replace(&mut self, ir: &mut Module, variable: GlobalId, table: GlobalId, column: Option<u32>) {
        let (value, name) = (ir[variable].value, ir[variable].name().to_owned());
        for at in ir.uses(value).collect::<Vec<_>>() {
            let Some(function) = ir.owner(at.user).filter(|&function| !is_kernel(ir, function)) else { continue };
            let mut path = vec![ir.i32(0), self.kernel_number(ir, function)];
            path.extend(column.map(|column| ir.i32(column)));
            let place = match ir[at.user].op {
                Op::Phi => ir.first_non_phi(ir[at.user].blocks[at.index]).unwrap_or(at.user),
                _ => at.user,
            };
            let (ty, base, pointer) = (ir[table].value_type, ir[table].value, ir.value_type(value));
            let mut b = Builder::before(ir, place);
            let cell = b.named(&name).flagged(Flags::IN_BOUNDS).gep(ty, base, &path);
            let number = b.load(TypeId::I32, cell, None);
            let address = b.named(&name).inttoptr(number, pointer);
            ir.set_use(at, address);
        }
    }
}
