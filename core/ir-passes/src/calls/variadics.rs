//! The further arguments of a variadic call go into a stack slot, and the callee gets a pointer to that.
//!
//! ```text
//! call void (i32, ...) @f(i32 1, double %x)   =>   store double %x, ptr %vararg_buffer
//!                                                  call void @f(i32 1, ptr %vararg_buffer)
//! ```

use intrinsic::{LIFETIME_END, LIFETIME_START, VA_COPY, VA_END, VA_START};
use ir::{CallingConv, TailKind};

use crate::edit::frame::{copy_bytes, first_after_allocas, mark_lifetime};
use crate::edit::globals::with_more_params;
use crate::prelude::*;

const MODE: Flag<&str> = Flag::choice(
    "expand-variadics-override",
    &["unspecified", "disable", "optimize", "lowering"],
    "With disable, leaves variadic functions and calls as they are.",
);

pub static PASS: Pass = Pass {
    name: "expand-variadics",
    is_unregistered: true,
    has_no_dump: true,
    title: "Expand variadic functions",
    sentence: "Passes the further arguments of variadic calls in a stack slot.",
    flags: &[MODE.spec],
    run: Run::Module(run),
    ..Pass::BASE
};

/// Of each argument in the slot, whatever its type.
const ARGUMENT_ALIGN: u64 = 4;

fn run(ir: &mut Module, cx: &mut Context) -> Result<()> {
    let mut functions = ir.function_ids();
    functions.retain(|&id| {
        let function = ir.func(id);
        let is_plain = function.calling_conv == CallingConv::C && !function.has_attr("naked");
        function.is_variadic && is_plain && !ir[id].is_intrinsic()
    });
    match cx.get(MODE) {
        "disable" => return Ok(()),
        "optimize" if functions.iter().any(|&id| !ir[id].is_declaration()) => {
            return Err(Error::unsupported("-expand-variadics-override=optimize on a variadic function"));
        }
        "optimize" => return lower_list_operations(ir),
        _ => {}
    }
    for function in functions {
        fix_arity(ir, function, cx)?;
    }
    lower_list_operations(ir)?;
    for call in ir.definitions().into_iter().flat_map(|function| ir.body(function)).collect::<Vec<_>>() {
        let (Some(data), Some(callee)) = (ir[call].as_call(), ir[call].called()) else { continue };
        if let Type::Function { result, params, variadic: true } = ir.ty(data.signature).clone()
            && !ir.is_constant(callee)
            && ir.as_inline_asm(callee).is_none()
        {
            let signature = ir.function_type(result, &[&params[..], &[TypeId::PTR]].concat());
            pack_arguments(ir, call, signature, params.len(), cx)?;
        }
    }
    Ok(())
}

fn fix_arity(ir: &mut Module, old: GlobalId, cx: &Context) -> Result<()> {
    let fixed = ir.func(old).params.len();
    // A recursive call names its slot's type after this passing name.
    let new = with_more_params(ir, old, &format!("{}.valist", ir[old].name()), &[TypeId::PTR], false);
    ir.global_mut(new).comdat = ir[old].comdat.clone();
    ir.set_name(ir.func(new).params[fixed].value, "varargs");
    // llc declares these for a wrapper that it then drops, so they are there even if nothing calls the function.
    let slot = ir.ptr_type(ir.layout().alloca_address_space);
    for marker in [LIFETIME_START, LIFETIME_END] {
        ir.declare_intrinsic(marker, &[slot]);
    }
    let address = ir[new].value;
    ir.replace_uses(ir[old].value, address);
    for user in ir.users(address).collect::<Vec<_>>() {
        if ir.instruction(user).is_some_and(|inst| inst.is_placed() && inst.called() == Some(address)) {
            pack_arguments(ir, user, ir[new].value_type, fixed, cx)?;
        }
    }
    ir.take_name(address, ir[old].value);
    ir.remove_dead_constant_users(address);
    ir.erase_global(old);
    Ok(())
}

/// The list is a pointer to the next argument.
fn lower_list_operations(ir: &mut Module) -> Result<()> {
    for space in [0, ir.layout().alloca_address_space] {
        let pointer = ir.ptr_type(space);
        for operation in [VA_START, VA_END, VA_COPY] {
            let is_wanted = |function: &ir::Function| {
                function.intrinsic == Some(operation) && function.params.first().is_some_and(|it| it.ty == pointer)
            };
            let Some((declaration, _)) = ir.functions().find(|(_, function)| is_wanted(function)) else { continue };
            for call in ir.users(ir[declaration].value).collect::<Vec<_>>() {
                if ir.intrinsic(call) == Some(operation) {
                    lower_list_operation(ir, call, operation)?;
                }
            }
            if !ir.is_used(ir[declaration].value) {
                ir.erase_global(declaration);
            }
        }
    }
    Ok(())
}

fn lower_list_operation(ir: &mut Module, call: ValueId, operation: Intrinsic) -> Result<()> {
    let (function, args) = (ir[ir[call].parent].function, ir[call].args().to_vec());
    if operation == VA_START {
        if ir.func(function).is_variadic {
            return Ok(());
        }
        let Some(passed) = ir.args(function).last() else {
            return Err(Error::crash("llvm.va_start stands in a function without parameters").at(ir[call].span));
        };
        Builder::before(ir, call).store(passed, args[0], None);
    } else if operation == VA_COPY {
        let size = ir.i32(ir.alloc_size(TypeId::PTR));
        copy_bytes(&mut Builder::before(ir, call), (args[0], None), (args[1], None), size);
    }
    ir.erase(call);
    Ok(())
}

/// Makes `call` one of this `signature`, which has a pointer after its `fixed` parameters.
fn pack_arguments(ir: &mut Module, call: ValueId, signature: TypeId, fixed: usize, cx: &Context) -> Result<()> {
    let can_change = |data: &&ir::Call| data.tail != Some(TailKind::MustTail) && data.calling_conv == CallingConv::C;
    let Some(old) = ir[call].as_call().filter(can_change).filter(|_| ir[call].op == Op::Call).cloned() else {
        return Err(Error::fatal("Cannot lower callbase instruction").at(ir[call].span));
    };
    let Some(mut args) = ir[call].args().get(..fixed).map(<[_]>::to_vec) else {
        return Err(Error::crash("the call has fewer arguments than its variadic callee names").at(ir[call].span));
    };
    let slot = fill_slot(ir, call, fixed);
    let bundles: Vec<_> = ir[call].bundles().map(|(tag, values)| (tag.into(), values.to_vec())).collect();
    let callee = ir[call].operands[ir[call].operands.len() - 1];
    let mut b = Builder::before(ir, call);
    args.push(b.addrspacecast(slot, TypeId::PTR));
    let new = b.call_value(signature, callee, &args, &bundles);
    mark_lifetime(&mut b, LIFETIME_END, slot);
    if let Some(data) = ir.call_mut(new) {
        data.attrs = old.attrs;
        data.result_attrs = old.result_attrs;
        data.arg_attrs[..fixed].clone_from_slice(&old.arg_attrs[..fixed]);
    }
    if ir.is_used(call) && ir[new].ty != ir[call].ty {
        return Err(Error::crash("the call expects another result than its variadic callee gives").at(ir[call].span));
    }
    ir.take_name(new, call);
    ir.copy_attachments(call, new, |kind| kind == "prof");
    ir.replace(call, new);
    cx.did(new, || "passes its further arguments in a stack slot");
    Ok(())
}

fn fill_slot(ir: &mut Module, call: ValueId, fixed: usize) -> ValueId {
    let (mut fields, mut contents, mut size) = (Vec::new(), Vec::new(), 0u64);
    for (index, argument) in ir[call].args().to_vec().into_iter().enumerate().skip(fixed) {
        let stated = |name| ir.arg_attrs(call, index).find_map(|attrs| attrs.ty(name));
        let copied = stated("byval");
        let ty = copied.or(stated("byref")).unwrap_or(ir.value_type(argument));
        let gap = size.wrapping_neg() % ARGUMENT_ALIGN;
        if gap != 0 {
            fields.push(ir.array_type(TypeId::I8, gap));
        }
        contents.push((fields.len() as u32, argument, copied));
        fields.push(ty);
        size = size.wrapping_add(gap).wrapping_add(ir.alloc_size(ty));
    }
    let needed_align = if fields.is_empty() { 1 } else { ARGUMENT_ALIGN };
    if fields.is_empty() {
        fields.push(ir.array_type(TypeId::I8, 1));
    }
    let caller = ir[ir[call].parent].function;
    let ty = ir.add_named_struct(&format!("{}.vararg", ir[caller].name()), &fields, true);
    let (start, align) = (first_after_allocas(ir, caller), needed_align.max(ir.layout().stack_align.unwrap_or(1)));
    let mut b = Builder::before(ir, call);
    b.pos = Pos::Before(start);
    let slot = b.named("vararg_buffer").alloca(ty, None);
    b.set_align(slot, align);
    b.pos = Pos::Before(call);
    mark_lifetime(&mut b, LIFETIME_START, slot);
    for (field, argument, copied) in contents {
        let path = [b.i32(0), b.i32(field)];
        let place = b.flagged(Flags::IN_BOUNDS | Flags::NUW).gep(ty, slot, &path);
        if let Some(copied) = copied {
            let bytes = b.ir.i64(b.ir.alloc_size(copied));
            copy_bytes(&mut b, (place, None), (argument, None), bytes);
        } else {
            b.store(argument, place, None);
        }
    }
    slot
}
