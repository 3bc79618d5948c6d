//! Prints function bodies.

use std::fmt::{self, Display, Formatter, from_fn};

use rustc_hash::FxHashMap;

use super::{Printer, address_space, joined, optional};
use crate::{
    Access, BlockId, Call, Detail, Escaped, Function, Instruction, Name, Op, SyncScope, Type, ValueId, ValueKind,
};

impl<'a> Printer<'a> {
    pub(super) fn body(&self, f: &mut Formatter<'_>, function: &Function) -> fmt::Result {
        let module = self.module;
        f.write_str(" {")?;
        let predecessors = self.predecessors(function);
        for (index, &id) in function.blocks.iter().enumerate() {
            let block = module.block(id);
            let label = format!("{}:", block.name);
            match predecessors.get(&id) {
                _ if index == 0 => optional("\n", block.name.text().map(|_| &label), "").fmt(f)?,
                Some(names) => write!(f, "\n{label:<49} ; preds = %{}", joined(names, ", %"))?,
                None => write!(f, "\n{label:<49} ; No predecessors!")?,
            }
            writeln!(f)?;
            for &value in &block.instructions {
                let Some(inst) = module.instruction(value) else { continue };
                for record in &inst.records {
                    let operands = record.operands.iter().map(|&md| module.show_md(md, &self.slots));
                    writeln!(f, "    #dbg_{}({})", record.kind.name(), joined(operands, ", "))?;
                }
                let name = &module.value(value).name;
                write!(f, "  {}", optional("%", (*name != Name::None).then_some(name), " = "))?;
                self.instruction(f, value, inst)?;
                self.attachments(f, &inst.attachments, ", ")?;
                writeln!(f)?;
            }
        }
        f.write_str("}")
    }

    /// One for each edge, the last in the text first.
    fn predecessors(&self, function: &Function) -> FxHashMap<BlockId, Vec<&'a Name>> {
        let mut predecessors: FxHashMap<BlockId, Vec<&Name>> = FxHashMap::default();
        for block in function.blocks.iter().rev().map(|&block| self.module.block(block)) {
            let terminator = block.instructions.last().and_then(|&value| self.module.instruction(value));
            for &target in terminator.into_iter().flat_map(|inst| &inst.blocks) {
                predecessors.entry(target).or_default().push(&block.name);
            }
        }
        predecessors
    }

    /// The alignment of an access that states none.
    fn implied_align(&self, value: ValueId, inst: &Instruction) -> Option<u64> {
        let module = self.module;
        match (inst.op, &inst.operands[..]) {
            (Op::Load, _) => Some(module.abi_align(module.value_type(value))),
            (Op::Store, &[stored, _]) => Some(module.abi_align(module.value_type(stored))),
            (_, &[_, operand, ..]) => Some(module.store_size(module.value_type(operand))),
            _ => None,
        }
    }

    fn label(&self, block: BlockId) -> impl Display {
        from_fn(move |f| write!(f, "label %{}", self.module.block(block).name))
    }

    fn labels(&self, blocks: &[BlockId]) -> impl Display {
        joined(blocks.iter().map(|&block| self.label(block)), ", ")
    }

    fn instruction(&self, f: &mut Formatter<'_>, value: ValueId, inst: &'a Instruction) -> fmt::Result {
        let module = self.module;
        let ty = module.show_type(module.value_type(value));
        let operands = joined(inst.operands.iter().map(|&operand| module.show_typed(operand)), ", ");
        let tail = inst.as_call().and_then(|call| call.tail);
        write!(f, "{}{}{}", optional("", tail, " "), inst.op.name(), inst.flags)?;
        match (inst.op, &inst.detail, &inst.operands[..]) {
            (_, Detail::Call(call), _) => self.call(f, inst, call),
            (_, Detail::Access(access), _) => {
                optional(" ", access.operation, "").fmt(f)?;
                optional(" ", (inst.op == Op::Load).then_some(ty), ",").fmt(f)?;
                optional(" ", (inst.op != Op::Fence).then_some(operands), "").fmt(f)?;
                self.access(f, access)?;
                optional(", align ", access.align.or_else(|| self.implied_align(value, inst)), "").fmt(f)
            }
            (_, Detail::Alloca { ty, align }, count) => write!(
                f,
                " {}{}, align {}{}",
                module.show_type(*ty),
                optional(", ", (!count.is_empty()).then_some(operands), ""),
                align.unwrap_or_else(|| module.preferred_align(*ty)),
                address_space(", ", module.address_space(value).unwrap_or(0)),
            ),
            (_, Detail::Source(source), _) => write!(f, " {}, {operands}", module.show_type(*source)),
            (_, Detail::Indices(indices), _) => write!(f, " {operands}, {}", joined(indices, ", ")),
            (_, Detail::Predicate(predicate), &[a, b]) => {
                write!(f, " {} {}, {}", predicate.name(), module.show_typed(a), module.show_value(b))
            }
            (_, Detail::LandingPad { cleanup }, clauses) => {
                write!(f, " {ty}{}", if *cleanup { " cleanup" } else { "" })?;
                clauses.iter().try_for_each(|&clause| {
                    let is_filter = matches!(module.ty(module.value_type(clause)), Type::Array { .. });
                    write!(f, " {} {}", if is_filter { "filter" } else { "catch" }, module.show_typed(clause))
                })
            }
            (op, _, &[a, b]) if op.is_binary() => write!(f, " {}, {}", module.show_typed(a), module.show_value(b)),
            (op, ..) if op.is_cast() => write!(f, " {operands} to {ty}"),
            (Op::VaArg, ..) => write!(f, " {operands}, {ty}"),
            (Op::Phi, _, values) => {
                let pair =
                    |(&value, &block)| format!("[ {}, %{} ]", module.show_value(value), module.block(block).name);
                write!(f, " {ty} {}", joined(values.iter().zip(&inst.blocks).map(pair), ", "))
            }
            (Op::Unreachable, ..) => Ok(()),
            (Op::Ret, _, []) => f.write_str(" void"),
            (Op::Br, _, []) => write!(f, " {}", self.labels(&inst.blocks)),
            (Op::Br, ..) => write!(f, " {operands}, {}", self.labels(&inst.blocks)),
            (Op::IndirectBr, ..) => write!(f, " {operands}, [{}]", self.labels(&inst.blocks)),
            (Op::Switch, _, values) => {
                for (index, (&value, &block)) in values.iter().zip(&inst.blocks).enumerate() {
                    let (before, after) = if index == 0 { (" ", " [") } else { ("\n    ", "") };
                    write!(f, "{before}{}, {}{after}", module.show_typed(value), self.label(block))?;
                }
                f.write_str("\n  ]")
            }
            _ => write!(f, " {operands}"),
        }
    }

    fn access(&self, f: &mut Formatter<'_>, access: &Access) -> fmt::Result {
        if access.scope != SyncScope::SYSTEM {
            write!(f, " syncscope(\"{}\")", Escaped(self.module.sync_scope_name(access.scope)))?;
        }
        for ordering in [access.ordering, access.failure_ordering].into_iter().flatten() {
            write!(f, " {}", ordering.name())?;
        }
        Ok(())
    }

    /// A call's argument, with `attrs` between its type and its value.
    fn argument(&self, value: ValueId, attrs: impl Display) -> String {
        let module = self.module;
        match module.value(value).kind {
            ValueKind::Metadata(md) => format!("metadata {}", module.show_md(md, &self.slots)),
            _ => format!("{}{attrs} {}", module.show_type(module.value_type(value)), module.show_value(value)),
        }
    }

    fn call(&self, f: &mut Formatter<'_>, inst: &Instruction, call: &'a Call) -> fmt::Result {
        let module = self.module;
        let shown_type = match module.ty(call.signature) {
            Type::Function { result, variadic: false, .. } => *result,
            _ => call.signature,
        };
        let caller = module.function(module.block(inst.parent).function);
        let forwards_rest = call.tail == Some("musttail") && caller.is_some_and(|caller| caller.is_variadic);
        let arguments = inst.operands.iter().zip(&call.arg_attrs);
        let arguments = arguments.map(|(&value, attrs)| self.argument(value, self.spaced_attrs(attrs)));
        write!(
            f,
            "{}{}{} {} {}({}){}",
            self.calling_conv(call.calling_conv),
            self.spaced_attrs(&call.result_attrs),
            address_space(" ", module.address_space(call.callee).unwrap_or(0)),
            module.show_type(shown_type),
            module.show_value(call.callee),
            joined(arguments.chain(forwards_rest.then(|| "...".to_owned())), ", "),
            optional(" #", self.group(&call.attrs), ""),
        )?;
        let bundles = call.bundles.iter().map(|(tag, values)| {
            format!("\"{}\"({})", Escaped(tag), joined(values.iter().map(|&value| self.argument(value, "")), ", "))
        });
        optional(" [ ", (!call.bundles.is_empty()).then(|| joined(bundles, ", ")), " ]").fmt(f)?;
        match (inst.op, &inst.blocks[..]) {
            (Op::Invoke, &[normal, unwind]) => write!(f, " to {} unwind {}", self.label(normal), self.label(unwind)),
            (_, [normal, others @ ..]) => write!(f, " to {} [{}]", self.label(*normal), self.labels(others)),
            _ => Ok(()),
        }
    }
}
