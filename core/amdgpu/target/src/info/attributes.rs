//! Numbers in the attributes and metadata of an IR function.

use mir::{Error, Result, ir, yaml};

use crate::subtarget::Bounds;

fn text_of<'a>(func: &'a ir::Global, name: &str) -> Option<&'a str> {
    func.as_function()?.attr(name)
}

pub(super) fn parse_number(text: &str) -> Option<u32> {
    u32::try_from(yaml::parse_integer(text.trim())?).ok()
}

fn malformed(func: &ir::Global, name: &str) -> Error {
    Error::input(format!("the attribute \"{name}\" of '{}' does not hold the numbers that it should", func.name()))
}

pub fn number_attr(func: &ir::Global, name: &str) -> Result<Option<u32>> {
    text_of(func, name).map(|text| parse_number(text).ok_or_else(|| malformed(func, name))).transpose()
}

/// An attribute `"a,b"`. With a `default_second`, `"a"` will do.
pub fn pair_attr(func: &ir::Global, name: &str, default_second: Option<u32>) -> Result<Option<Bounds>> {
    let parse = |text: &str| {
        let (first, second) = text.split_once(',').unwrap_or((text, ""));
        Some((parse_number(first)?, if second.trim().is_empty() { default_second? } else { parse_number(second)? }))
    };
    text_of(func, name).map(|text| parse(text).ok_or_else(|| malformed(func, name))).transpose()
}

/// An attribute `"x,y,z"`.
pub fn triple_attr(func: &ir::Global, name: &str) -> Result<Option<[u32; 3]>> {
    let parse = |text: &str| text.split_terminator(',').map(parse_number).collect::<Option<Vec<_>>>()?.try_into().ok();
    text_of(func, name).map(|text| parse(text).ok_or_else(|| malformed(func, name))).transpose()
}

/// One dimension of `!reqd_work_group_size`.
pub fn required_work_group_size(ir: &ir::Module, function: ir::GlobalId, dimension: usize) -> Option<u32> {
    let node =
        ir.global_attachment(function, "reqd_work_group_size").filter(|&node| ir.md_operands(node).len() == 3)?;
    ir.md_uint(ir.md_operand(node, dimension)?).map(|size| size as u32)
}
