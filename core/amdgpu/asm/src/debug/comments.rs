//! The comments that stand for debug values and labels.

use amdgpu::prelude::*;
use mir::ir::{self, DiKind, MdId};
use mir::put;

use crate::data::scientific;

/// The text of the comment for a `DBG_VALUE` or `DBG_LABEL`.
pub(crate) fn comment(func: &Function, inst: Inst) -> Result<String> {
    let (module, data) = (&*func.ir, &func[inst]);
    let subject = if data.is_debug_value() { data.debug_variable() } else { data.op(0).as_metadata() };
    let subject = subject.ok_or_else(|| Error::crash(format!("{} names no variable or label", data.name())))?;
    let is_transparent =
        |&scope: &MdId| !data.is_debug_value() && module.di_kind(scope) == Some(DiKind::LexicalBlockFile);
    let scope = module.di_scopes(subject).skip(1).find(|scope| !is_transparent(scope));
    let function = scope
        .filter(|&scope| module.di_kind(scope) == Some(DiKind::Subprogram))
        .map_or("", |scope| module.di_name(scope));
    let name = format!("{function}{}{}", if function.is_empty() { "" } else { ":" }, module.di_name(subject));
    if !data.is_debug_value() {
        return Ok(format!("DEBUG_LABEL: {name}"));
    }
    let mut out = format!("DEBUG_VALUE: {name} <- ");
    let expression = data.debug_expression().and_then(|node| module.expression(node));
    if let Some(expression) =
        expression.map(|whole| whole.single_location().unwrap_or(whole)).filter(|it| !it.0.is_empty())
    {
        for (place, (code, arguments)) in expression.operations().enumerate() {
            put!(out, "{}DW_OP_{}", if place == 0 { "[" } else { ", " }, ir::dwarf_op_name(code).unwrap_or_default());
            arguments.iter().for_each(|argument| put!(out, " {argument}"));
        }
        out.push_str("] ");
    }
    for (place, index) in data.debug_locations().enumerate() {
        out.push_str(if place == 0 { "" } else { ", " });
        match data.op(index) {
            Operand::Imm(value) => put!(out, "{value}"),
            Operand::TypedImm(value) if let Some(value) = module.as_uint(value) => put!(out, "{value}"),
            Operand::FloatImm(value) if let Some(float) = module.as_float(value) => {
                out.push_str(&scientific(float.to_f64()));
            }
            Operand::Reg(operand) if operand.reg.is_none() => out.push_str("undef"),
            Operand::Reg(operand) if operand.reg.is_phys() => match func.facts.reg_name(operand.reg) {
                name if data.is_indirect_debug_value() => put!(out, "[${name}+{}]", data.op(1).imm()),
                name => put!(out, "${name}"),
            },
            _ => return Err(Error::unsupported("this kind of debug value in assembly")),
        }
    }
    Ok(out)
}
