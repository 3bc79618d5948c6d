//! Prints function bodies.

use std::fmt::{self, Display, Formatter, from_fn};

use super::{Printer, address_space, joined, optional};
use crate::{
    Access, BlockId, Call, Detail, Escaped, Function, Instruction, Op, RmwOp, SyncScope, TailKind, Type, TypeId,
    ValueId, ValueKind,
};

impl<'a> Printer<'a> {
    pub(super) fn body(&self, f: &mut Formatter<'_>, function: &Function) -> fmt::Result {
        f.write_str(" {")?;
        function.blocks.iter().try_for_each(|&block| self.block(f, block))?;
        f.write_str("}")
    }

    pub(super) fn block(&self, f: &mut Formatter<'_>, id: BlockId) -> fmt::Result {
        let module = self.module;
        let block = module.block(id);
        let label = format!("{}:", block.name);
        let preds = module.preds(id).map(|pred| &module[pred].name);
        match preds.clone().next() {
            _ if module.is_entry(id) => optional("\n", block.name.text().map(|_| &label), "").fmt(f)?,
            Some(_) => write!(f, "\n{label:<49} ; preds = %{}", joined(preds, ", %"))?,
            None => write!(f, "\n{label:<49} ; No predecessors!")?,
        }
        writeln!(f)?;
        for value in module.insts(id) {
            let inst = &module[value];
            for record in &inst.records {
                let operands = record.operands.iter().map(|&md| module.show_md(md, &self.slots));
                writeln!(f, "    #dbg_{}({})", record.kind.name(), joined(operands, ", "))?;
            }
            f.write_str("  ")?;
            self.named_instruction(f, value)?;
            self.attachments(f, &inst.attachments, ", ")?;
            writeln!(f)?;
        }
        Ok(())
    }

    pub(super) fn named_instruction(&self, f: &mut Formatter<'_>, value: ValueId) -> fmt::Result {
        let inst = &self.module[value];
        optional("%", (inst.ty != TypeId::VOID).then_some(&self.module.value(value).name), " = ").fmt(f)?;
        self.instruction(f, value, inst)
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
        let tail = inst.as_call().and_then(|call| call.tail).map(TailKind::name);
        let atomic = if matches!(inst.op, Op::Load | Op::Store) && inst.is_atomic() { " atomic" } else { "" };
        write!(f, "{}{}{atomic}{}", optional("", tail, " "), inst.op.name(), inst.flags)?;
        match (inst.op, &inst.detail, &inst.operands[..]) {
            (_, Detail::Call(call), _) => self.call(f, inst, call),
            (_, Detail::Access(access), _) => {
                optional(" ", access.operation.map(RmwOp::name), "").fmt(f)?;
                optional(" ", (inst.op == Op::Load).then_some(ty), ",").fmt(f)?;
                optional(" ", (inst.op != Op::Fence).then_some(operands), "").fmt(f)?;
                self.access(f, access)?;
                optional(", align ", inst.align(), "").fmt(f)
            }
            (_, Detail::Alloca { ty, align }, &[count]) => write!(
                f,
                " {}{}, align {}{}",
                module.show_type(*ty),
                optional(
                    ", ",
                    (module.value_type(count) != TypeId::I32 || !module.is_one(count)).then_some(operands),
                    ""
                ),
                align,
                address_space(", ", module.address_space(value).unwrap_or(0)),
            ),
            (_, Detail::Source(source), _) => write!(f, " {}, {operands}", module.show_type(*source)),
            (_, Detail::Mask(mask), _) => write!(f, " {operands}, <{} x i32> {}", mask.len(), show_mask(mask)),
            (_, Detail::Indices(indices), _) => write!(f, " {operands}, {}", joined(indices, ", ")),
            (_, Detail::Predicate(predicate), &[a, b]) => {
                write!(f, " {} {}, {}", predicate.name(), module.show_typed(a), module.show_value(b))
            }
            (_, Detail::LandingPad { cleanup }, clauses) => {
                write!(f, " {ty}{}", if *cleanup { "\n          cleanup" } else { "" })?;
                clauses.iter().try_for_each(|&clause| {
                    let is_filter = matches!(module.ty(module.value_type(clause)), Type::Array { .. });
                    write!(
                        f,
                        "\n          {} {}",
                        if is_filter { "filter" } else { "catch" },
                        module.show_typed(clause)
                    )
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
        let callee = inst.operands[inst.operands.len() - 1];
        let caller = inst.is_placed().then(|| module.func(module[inst.parent].function));
        let forwards_rest = call.tail == Some(TailKind::MustTail) && caller.is_some_and(|caller| caller.is_variadic);
        let arguments = inst.operands.iter().zip(&call.arg_attrs);
        let arguments = arguments.map(|(&value, attrs)| self.argument(value, self.spaced_attrs(attrs)));
        write!(
            f,
            "{}{}{} {} {}({}){}",
            self.calling_conv(call.calling_conv),
            self.spaced_attrs(&call.result_attrs),
            address_space(" ", module.address_space(callee).unwrap_or(0)),
            module.show_type(shown_type),
            module.show_value(callee),
            joined(arguments.chain(forwards_rest.then(|| "...".to_owned())), ", "),
            optional(" #", self.group(&call.attrs), ""),
        )?;
        let bundles = inst.bundles().map(|(tag, values)| {
            format!("\"{}\"({})", Escaped(tag), joined(values.iter().map(|&value| self.argument(value, "")), ", "))
        });
        optional(" [ ", (!call.bundles.is_empty()).then(|| joined(bundles, ", ")), " ]").fmt(f)?;
        match (inst.op, &inst.blocks[..]) {
            (Op::Invoke, &[normal, unwind]) => {
                write!(f, "\n          to {} unwind {}", self.label(normal), self.label(unwind))
            }
            (_, [normal, others @ ..]) => write!(f, "\n          to {} [{}]", self.label(*normal), self.labels(others)),
            _ => Ok(()),
        }
    }
}

fn show_mask(mask: &[Option<u32>]) -> impl Display {
    let lane = |lane: &Option<u32>| lane.map_or_else(|| "i32 poison".to_owned(), |index| format!("i32 {index}"));
    from_fn(move |f| match mask {
        _ if mask.iter().all(|&lane| lane == Some(0)) => f.write_str("zeroinitializer"),
        _ if mask.iter().all(Option::is_none) => f.write_str("poison"),
        _ => write!(f, "<{}>", joined(mask.iter().map(lane), ", ")),
    })
}
