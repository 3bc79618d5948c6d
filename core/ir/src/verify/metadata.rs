//! The metadata whose form LLVM prescribes: attachments, module flags and a few named lists.

use rustc_hash::FxHashMap;
use support::{Error, Result};

use super::{Verifier, require, tbaa};
use crate::{CaptureParts, FloatKind, GlobalId, Int, MdId, MdKind, Metadata, Module, Op, TypeId, ValueId};

impl Verifier<'_> {
    pub(super) fn instruction_attachments(&mut self, inst: ValueId) -> Result<()> {
        let ir = self.ir;
        for (kind, node) in ir[inst].attachments.iter().filter(|&(kind, _)| kind != MdKind::DBG) {
            let name = ir.kind_name(kind);
            if !can_carry(ir, inst, name) {
                return Err(Error::input(format!("this instruction cannot have !{name}")));
            }
            match name {
                "range" => {
                    let bits = ir.int_bits(ir.scalar_type(ir[inst].ty)).unwrap_or(0);
                    check_intervals(ir, node, bits, Intervals::LeaveSomeOut)?;
                }
                "prof" => check_weights(ir, inst, node)?,
                _ if self.attachments.insert((kind, node)) => check_form(ir, name, node)?,
                _ => {}
            }
            self.global_node(node)?;
        }
        Ok(())
    }

    pub(super) fn function_attachments(&mut self, function: GlobalId) -> Result<()> {
        let ir = self.ir;
        for (kind, node) in ir[function].attachments.iter().filter(|&(kind, _)| kind != MdKind::DBG) {
            if ir.kind_name(kind) == "prof" {
                let counts =
                    matches!(text_at(ir, node, 0), Some("function_entry_count" | "synthetic_function_entry_count"));
                let holds = (counts && value_at(ir, node, 1).is_some()) || is_unknown_profile(ir, node);
                require(holds && !ir[function].is_declaration(), "a function's !prof is the entry count of its body")?;
            }
            self.global_node(node)?;
        }
        Ok(())
    }

    pub(super) fn metadata_argument(&mut self, call: ValueId, md: MdId) -> Result<()> {
        let ir = self.ir;
        let is_foreign = ir.md_value(md).and_then(|value| ir.owner(value)).is_some_and(|it| Some(it) != ir.owner(call));
        require(!is_foreign, "function-local metadata used in wrong function")?;
        self.global_node(md)
    }

    /// A node outlives any function, so it cannot hold a function's values.
    fn global_node(&mut self, root: MdId) -> Result<()> {
        let ir = self.ir;
        let mut pending = vec![root];
        while let Some(node) = pending.pop() {
            if self.nodes.insert(node) {
                for &operand in ir.md_operands(node).iter().flatten() {
                    let is_local = ir.md_value(operand).is_some_and(|value| !ir.is_constant(value));
                    require(!is_local, "a metadata node cannot hold an argument or an instruction")?;
                    pending.push(operand);
                }
            }
        }
        Ok(())
    }

    pub(super) fn named_metadata(&mut self) -> Result<()> {
        let ir = self.ir;
        for (name, nodes) in &ir.named_metadata {
            let is_one_string = |&node: &MdId| ir.md_operands(node).len() == 1 && text_at(ir, node, 0).is_some();
            let result = match &**name {
                "llvm.module.flags" => check_module_flags(ir, nodes),
                "llvm.ident" | "llvm.commandline" => {
                    require(nodes.iter().all(is_one_string), "each entry holds one string")
                }
                "llvm.errno.tbaa" => nodes.iter().try_for_each(|&tag| tbaa::check(ir, tag)),
                _ => Ok(()),
            };
            let span = ir.input.named_metadata.get(name).copied().unwrap_or_default();
            result.map_err(|error| error.at(span))?;
        }
        Ok(())
    }
}

fn text_at(ir: &Module, node: MdId, index: usize) -> Option<&str> {
    ir.md_string(ir.md_operand(node, index)?)
}

fn value_at(ir: &Module, node: MdId, index: usize) -> Option<ValueId> {
    ir.md_value(ir.md_operand(node, index)?)
}

pub(super) fn int_at(ir: &Module, node: MdId, index: usize) -> Option<&Int> {
    ir.as_int(value_at(ir, node, index)?)
}

pub(super) fn node_at(ir: &Module, node: MdId, index: usize) -> Option<MdId> {
    ir.md_operand(node, index).filter(|&operand| ir.md(operand).is_node())
}

fn can_carry(ir: &Module, inst: ValueId, kind: &str) -> bool {
    let (op, ty) = (ir[inst].op, ir[inst].ty);
    let is_access = ir[inst].address().is_some();
    match kind {
        "fpmath" => ir.is_float(ir.scalar_type(ty)),
        "range" => matches!(op, Op::Load | Op::Call | Op::Invoke),
        "noalias.addrspace" => is_access || op == Op::Call,
        "tbaa" => is_access || matches!(op, Op::Call | Op::VaArg),
        "invariant.group" => matches!(op, Op::Load | Op::Store),
        "nonnull" | "align" => op == Op::Load && ir.is_ptr(ty),
        "dereferenceable" | "dereferenceable_or_null" => matches!(op, Op::Load | Op::IntToPtr) && ir.is_ptr(ty),
        "nofree" => op == Op::IntToPtr && ir.is_ptr(ty),
        "captures" => op == Op::Store && ir.accessed_type(inst).is_some_and(|stored| ir.is_ptr(stored)),
        "mmra" if op.is_call() => {
            let effects = ir.call_attrs(inst).map(|attrs| attrs.memory()).reduce(|a, b| a & b);
            effects.is_none_or(|effects| !effects.is_none()) || ir[inst].bundles().next().is_some()
        }
        "mmra" => is_access || op == Op::Fence,
        "memprof" | "callsite" | "callee_type" | "alloc_token" => op.is_call(),
        _ => true,
    }
}

/// The rules of a kind of attachment that do not depend on its instruction.
fn check_form(ir: &Module, kind: &str, node: MdId) -> Result<()> {
    let operands = ir.md_operands(node);
    let sole_value = value_at(ir, node, 0).filter(|_| operands.len() == 1);
    let sole_number =
        sole_value.filter(|&value| ir.value_type(value) == TypeId::I64).and_then(|value| ir.as_uint(value));
    let all = |node: MdId, test: &dyn Fn(MdId) -> bool| matches!(ir.md(node), Metadata::Tuple(parts) if parts.iter().all(|part| part.is_some_and(test)));
    let is_text = |md: MdId| ir.md_string(md).is_some();
    let is_tag = |md: MdId| ir.md_operands(md).len() == 2 && all(md, &is_text);
    let is_group = |md: MdId| ir.is_distinct(md) && ir.md_operands(md).is_empty();
    let (holds, wanted) = match kind {
        "tbaa" => return tbaa::check(ir, node),
        "noalias" | "alias.scope" => return check_scope_list(ir, node),
        "noalias.addrspace" => return check_intervals(ir, node, 32, Intervals::LeaveSomeOut),
        "fpmath" => {
            let accuracy = sole_value.and_then(|value| ir.as_float(value)).filter(|it| it.kind == FloatKind::Float);
            (accuracy.is_some_and(|it| it.is_finite() && !it.is_zero() && !it.is_negative()), "one positive float")
        }
        "nonnull" | "nofree" => (operands.is_empty(), "nothing"),
        "dereferenceable" | "dereferenceable_or_null" => (sole_number.is_some(), "one i64"),
        "align" => {
            (sole_number.is_some_and(|it| it.is_power_of_two() && it <= 1 << 32), "one i64 that is an alignment")
        }
        "llvm.access.group" => (all(node, &is_group), "empty distinct nodes, or be one"),
        "mmra" => (is_tag(node) || all(node, &is_tag), "two strings, or such pairs"),
        "annotation" => (!operands.is_empty() && all(node, &|md| is_text(md) || all(md, &is_text)), "strings"),
        "captures" => {
            let is_part = |md: MdId| CaptureParts::WORDS.iter().any(|word| ir.md_string(md) == Some(word.0));
            (!operands.is_empty() && all(node, &is_part), "the words of the captures attribute")
        }
        _ => return Ok(()),
    };
    if holds { Ok(()) } else { Err(Error::input(format!("!{kind} must hold {wanted}"))) }
}

pub(super) fn check_scope_list(ir: &Module, list: MdId) -> Result<()> {
    // Itself or a string, then `more` operands, and perhaps a description.
    let is_named = |node: MdId, more: usize| {
        let count = ir.md_operands(node).len();
        (ir.md_operand(node, 0) == Some(node) || text_at(ir, node, 0).is_some())
            && (count == more + 1 || (count == more + 2 && text_at(ir, node, more + 1).is_some()))
    };
    let is_scope = |scope: MdId| is_named(scope, 1) && node_at(ir, scope, 1).is_some_and(|domain| is_named(domain, 0));
    if ir.md_operands(list).iter().all(|scope| scope.is_some_and(is_scope)) {
        return Ok(());
    }
    let help = "a scope is like !1 = !{!1, !2, !\"name\"}, and its domain like !2 = !{!2}";
    Err(Error::input("this is not a list of alias scopes").with_help(help))
}

#[derive(PartialEq)]
pub(super) enum Intervals {
    LeaveSomeOut,
    MayBeFull,
}

/// Pairs of bounds of this width, in rising order, that neither overlap nor touch.
pub(super) fn check_intervals(ir: &Module, node: MdId, bits: u32, kind: Intervals) -> Result<()> {
    let count = ir.md_operands(node).len();
    require(count >= 2 && count.is_multiple_of(2), "a range needs pairs of bounds")?;
    let bounds: Option<Vec<&Int>> =
        (0..count).map(|index| int_at(ir, node, index).filter(|it| it.bits() == bits)).collect();
    let bounds = bounds.ok_or_else(|| Error::input("Range types must match instruction type!"))?;
    let intervals = bounds.as_chunks::<2>().0;
    for [low, high] in intervals {
        require(low != high || (kind == Intervals::MayBeFull && low.is_all_ones()), "Range must not be empty!")?;
    }
    let reaches = |[low, high]: [&Int; 2], other: [&Int; 2]| {
        low == high || (other[0].clone() - low.clone()).ucmp(&(high.clone() - low.clone())).is_le()
    };
    let are_apart = |a, b| !reaches(a, b) && !reaches(b, a);
    for pair in intervals.windows(2) {
        require(are_apart(pair[0], pair[1]), "Intervals are overlapping or contiguous")?;
        require(pair[0][0].scmp(pair[1][0]).is_lt(), "Intervals are not in order")?;
    }
    match *intervals {
        [first, _, .., last] => require(are_apart(first, last), "Intervals are overlapping or contiguous"),
        _ => Ok(()),
    }
}

fn is_unknown_profile(ir: &Module, node: MdId) -> bool {
    let has_reason = text_at(ir, node, 1).is_some_and(|reason| !reason.is_empty());
    text_at(ir, node, 0) == Some("unknown") && has_reason && ir.md_operands(node).len() == 2
}

fn check_weights(ir: &Module, inst: ValueId, node: MdId) -> Result<()> {
    let outcomes = match ir[inst].op {
        Op::Select => 2,
        Op::Call => 1,
        _ => ir[inst].blocks.len() * usize::from(ir[inst].op.is_terminator()),
    };
    let count = ir.md_operands(node).len();
    match text_at(ir, node, 0) {
        Some("branch_weights") => {
            let first = 1 + usize::from(text_at(ir, node, 1).is_some());
            let weights = count - first;
            let has_all = weights > 0 && (weights == outcomes || (ir[inst].op == Op::Invoke && weights == 1));
            let are_numbers = (first..count).all(|index| int_at(ir, node, index).is_some());
            require(has_all && are_numbers, "branch_weights needs one integer for each way that this can go")
        }
        Some("VP") => require(count >= 5 && count % 2 == 1 && int_at(ir, node, 1).is_some(), "invalid value profile"),
        _ => require(is_unknown_profile(ir, node) && outcomes > 0, "!prof must hold branch_weights or VP"),
    }
}

/// The first operand of a module flag: what a linker does when two modules have it.
pub(crate) mod behaviour {
    pub const ERROR: u64 = 1;
    pub const WARNING: u64 = 2;
    pub const REQUIRE: u64 = 3;
    pub const OVERRIDE: u64 = 4;
    pub const APPEND: u64 = 5;
    pub const APPEND_UNIQUE: u64 = 6;
    pub const MAX: u64 = 7;
    pub const MIN: u64 = 8;
}

fn check_module_flags(ir: &Module, flags: &[MdId]) -> Result<()> {
    use behaviour::*;
    let (mut values, mut requirements) = (FxHashMap::default(), Vec::new());
    for &flag in flags {
        let (3, Some(how), Some(key)) = (ir.md_operands(flag).len(), int_at(ir, flag, 0), text_at(ir, flag, 1)) else {
            return Err(Error::input("a module flag holds a behaviour, a name and a value"));
        };
        let (number, node) = (int_at(ir, flag, 2), node_at(ir, flag, 2));
        let suits = match how.to_u64().unwrap_or(0) {
            REQUIRE => {
                let pair = node.filter(|&pair| ir.md_operands(pair).len() == 2);
                requirements.push(pair.ok_or_else(|| Error::input("a required module flag is a name and a value"))?);
                continue;
            }
            ERROR | WARNING | OVERRIDE => number.is_some() || !matches!(key, "wchar_size" | "SemanticInterposition"),
            APPEND | APPEND_UNIQUE => node.is_some(),
            MAX => number.is_some(),
            MIN => number.is_some_and(|number| !number.is_negative()),
            _ => return Err(Error::input("the behaviour of a module flag is a number from 1 to 8")),
        };
        require(suits, "the value of a module flag does not suit its behaviour")?;
        let is_new = values.insert(key, ir.md_operand(flag, 2)).is_none();
        require(is_new, "module flag identifiers must be unique (or of 'require' type)")?;
    }
    let is_met = |&pair: &MdId| text_at(ir, pair, 0).and_then(|key| values.get(key)) == Some(&ir.md_operand(pair, 1));
    require(requirements.iter().all(is_met), "a required module flag is missing, or has another value")
}
