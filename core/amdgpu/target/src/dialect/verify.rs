//! The IR verifier's rules for this target. The messages are llc's, since tests look for them.

use amdgpu_facts::intrinsic::*;
use mir::ir::{CallingConv, Module, Op, TypeId, ValueId, require};
use mir::{Error, Intrinsic, Result};

use crate::address_space::{BUFFER_STRIDED_POINTER, CONSTANT, FLAT, GLOBAL, PRIVATE};

pub(super) fn instruction(ir: &Module, inst: ValueId) -> Result<()> {
    let intrinsic = ir.intrinsic(inst);
    match ir[inst].op {
        // With only `-march`, the module has no triple, and llc's verifier knows no target.
        Op::Alloca if ir.triple.starts_with("amdgcn") && ir.address_space(inst) != Some(PRIVATE) => {
            Err(Error::input("alloca on amdgpu must be in addrspace(5)").with_help("add ', addrspace(5)'"))
        }
        Op::CallBr if ir.callee(inst).is_some() => check_kill(ir, inst, intrinsic),
        _ => intrinsic.map_or(Ok(()), |intrinsic| check_call(ir, inst, intrinsic)),
    }
}

fn is_unreachable(ir: &Module, inst: ValueId) -> bool {
    ir[inst].op == Op::Unreachable || ir.intrinsic(inst) == Some(UNREACHABLE)
}

fn check_kill(ir: &Module, call: ValueId, intrinsic: Option<Intrinsic>) -> Result<()> {
    require(intrinsic == Some(KILL), "Callbr currently only supports asm-goto and selected intrinsics")?;
    require(ir[call].bundles().next().is_none(), "Callbr for intrinsics currently doesn't support operand bundles")?;
    let [_, killed] = ir[call].blocks[..] else {
        return Err(Error::input("Callbr amdgcn_kill only supports one indirect dest"));
    };
    let ends = ir[killed].first.is_some_and(|first| is_unreachable(ir, first));
    require(ends, "Callbr amdgcn_kill indirect dest needs to be unreachable")
}

fn check_call(ir: &Module, call: ValueId, intrinsic: Intrinsic) -> Result<()> {
    use CallingConv as C;
    let args = ir[call].args();
    let convention = ir.func(ir[ir[call].parent].function).calling_conv;
    let is_chained = matches!(convention, C::AMDGPU_CS_CHAIN | C::AMDGPU_CS_CHAIN_PRESERVE);
    let is_inreg = |index| ir.arg_has(call, index, "inreg");
    let param_is_inreg = |index: usize| ir.as_param(args[index]).map(|param| param.attrs.has("inreg"));
    match intrinsic {
        CS_CHAIN => {
            let is_shader = matches!(
                convention,
                C::AMDGPU_CS | C::AMDGPU_ES | C::AMDGPU_GS | C::AMDGPU_HS | C::AMDGPU_LS | C::AMDGPU_VS
            );
            require(is_chained || is_shader, "Intrinsic cannot be called from functions with this calling convention")?;
            require(is_inreg(2), "SGPR arguments must have the `inreg` attribute")?;
            require(!is_inreg(3), "VGPR arguments must not have the `inreg` attribute")?;
            let ends = ir.next(call).is_some_and(|next| is_unreachable(ir, next));
            require(ends, "llvm.amdgcn.cs.chain must be followed by unreachable")
        }
        INIT_EXEC_FROM_INPUT => require(
            param_is_inreg(0) == Some(true),
            "only inreg arguments to the parent function are valid as inputs to this intrinsic",
        ),
        SET_INACTIVE_CHAIN_ARG => {
            require(
                is_chained,
                "Intrinsic can only be used from functions with the amdgpu_cs_chain or amdgpu_cs_chain_preserve calling \
                 conventions",
            )?;
            require(!is_inreg(1), "Value for inactive lanes must not have the `inreg` attribute")?;
            require(param_is_inreg(1).is_some(), "Value for inactive lanes must be a function argument")?;
            require(param_is_inreg(1) == Some(false), "Value for inactive lanes must be a VGPR function argument")
        }
        CALL_WHOLE_WAVE => check_whole_wave_call(ir, call),
        S_PREFETCH_DATA => require(
            ir.address_space(args[0])
                .is_some_and(|space| matches!(space, FLAT | GLOBAL | CONSTANT) || space > BUFFER_STRIDED_POINTER),
            "llvm.amdgcn.s.prefetch.data only supports global or constant memory",
        ),
        MFMA_SCALE_F32_16X16X128_F8F6F4 | MFMA_SCALE_F32_32X32X64_F8F6F4 => {
            check_matrix(ir, args, (0, 3), "cbsz", 1).and(check_matrix(ir, args, (1, 4), "blgp", 1))
        }
        WMMA_F32_16X16X128_F8F6F4 | WMMA_SCALE_F32_16X16X128_F8F6F4 | WMMA_SCALE16_F32_16X16X128_F8F6F4 => {
            check_matrix(ir, args, (1, 0), "matrix", 2).and(check_matrix(ir, args, (3, 2), "matrix", 2))
        }
        COOPERATIVE_ATOMIC_LOAD_32X4B
        | COOPERATIVE_ATOMIC_LOAD_16X8B
        | COOPERATIVE_ATOMIC_LOAD_8X16B
        | COOPERATIVE_ATOMIC_STORE_32X4B
        | COOPERATIVE_ATOMIC_STORE_16X8B
        | COOPERATIVE_ATOMIC_STORE_8X16B => {
            let is_global = matches!(ir.address_space(args[0]), Some(FLAT | GLOBAL));
            require(is_global, "cooperative atomic intrinsics require a generic or global pointer")?;
            let scope = args.last().and_then(|&last| ir.as_metadata(last)).map_or(&[][..], |node| ir.md_operands(node));
            require(
                matches!(*scope, [Some(name)] if ir.md_string(name).is_some()),
                "cooperative atomic intrinsics require that the last argument is a metadata string",
            )
        }
        _ => Ok(()),
    }
}

/// The callee stands in the place of its own first parameter, which tells the active lanes.
fn check_whole_wave_call(ir: &Module, call: ValueId) -> Result<()> {
    let args = ir[call].args();
    let Some(callee) = ir.as_global(args[0]).and_then(|callee| ir.function(callee)) else {
        return Err(Error::input("Indirect whole wave calls are not allowed"));
    };
    let is_whole_wave = callee.calling_conv == CallingConv::AMDGPU_GFX_WHOLE_WAVE;
    require(is_whole_wave, "Callee must have the amdgpu_gfx_whole_wave calling convention")?;
    require(!callee.is_variadic, "Variadic whole wave calls are not allowed")?;
    require(args.len() == callee.params.len(), "Call argument count must match callee argument count")?;
    for (index, param) in callee.params.iter().enumerate().skip(1) {
        require(ir.value_type(args[index]) == param.ty, "Argument types must match")?;
        require(ir.arg_has(call, index, "inreg") == param.attrs.has("inreg"), "Argument inreg attributes must match")?;
    }
    Ok(())
}

/// A matrix of 8, 6 or 4-bit floats fills `scale` registers for each of those bits. The pair gives the arguments that
/// hold the matrix and its format.
fn check_matrix(
    ir: &Module,
    args: &[ValueId],
    (matrix, format): (usize, usize),
    field: &str,
    scale: u32,
) -> Result<()> {
    let bits = match ir.as_uint(args[format]) {
        Some(0 | 1) => 8,
        Some(2 | 3) => 6,
        Some(4) => 4,
        _ => return Err(Error::input(format!("invalid value for {field} format"))),
    };
    let ty = ir.value_type(args[matrix]);
    let sizes = [4 * scale, 6 * scale, 8 * scale];
    let Some(registers) = ir.lanes(ty).filter(|lanes| sizes.contains(lanes) && ir.scalar_type(ty) == TypeId::I32)
    else {
        let [small, middle, large] = sizes;
        return Err(Error::input(format!("operand {matrix} must be {small}, {middle} or {large} element i32 vector")));
    };
    require(registers >= bits * scale, "invalid vector type for format")
}
