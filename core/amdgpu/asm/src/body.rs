//! A function's blocks and instructions, with their labels and comments.

use codegen::analysis::{Loop, Loops};
use mir::print::FunctionSpans;
use mir::{CfiArgument, MemBase, MemFlags, RemarkKind, Span};

use super::debug::{self, Lines};
use super::inst::print_reg;
use super::lower::Operands;
use super::text::{Symbol, aside, emit};
use super::{Printer, inline_asm};
use amdgpu::inst::SGPR_SPILL_MARK;
use amdgpu::inst::hard_form;
use amdgpu::prelude::*;
use mir::put;

/// The code's size in bytes, and what it is at least: without inline assembly and padding.
pub(super) fn code_size(func: &Function) -> (u64, u64) {
    let (mut size, mut least) = (0u64, 0);
    for block in func.blocks() {
        size = size.checked_next_multiple_of(1 << func[block].log_align.min(32)).unwrap_or(size);
        for inst in func.insts(block).filter(|&inst| !func[inst].is_meta()) {
            let bytes = u64::from(func.code_size(inst));
            size += bytes;
            least += if func[inst].is_inline_asm() { 0 } else { bytes };
        }
    }
    (size, least)
}

/// Returns the place of each instruction in the text, and how many are machine instructions.
pub(super) fn print(
    printer: &mut Printer,
    func: &Function,
    number: usize,
    lines: Option<Lines>,
) -> Result<(FunctionSpans, u32)> {
    let loops = Loops::of_function(func);
    let mut body = Body {
        printer,
        func,
        number,
        loops,
        lines,
        spans: FunctionSpans { name: func.name.clone(), ..FunctionSpans::default() },
        count: 0,
    };
    for block in func.blocks() {
        let start = body.printer.text.out.len();
        body.open_block(block);
        body.spans.blocks.push((block, Span::new(start, body.printer.text.out.len() - 1)));
        for inst in func.insts(block) {
            body.statement(inst)
                .map_err(|error| if error.inst::<Inst>().is_some() { error } else { error.on(inst) })?;
        }
    }
    body.orphan_labels();
    Ok((body.spans, body.count))
}

struct Body<'a, 'm> {
    printer: &'a mut Printer<'m>,
    func: &'a Function,
    number: usize,
    loops: Loops,
    lines: Option<Lines>,
    spans: FunctionSpans,
    count: u32,
}

impl Body<'_, '_> {
    fn open_block(&mut self, block: Block) {
        let (func, data) = (self.func, &self.func[block]);
        let Printer { text, symbols, debug, .. } = &mut *self.printer;
        if data.log_align > 0 && self.lines.is_some() {
            debug.table.before_padding(text);
        }
        text.align(1 << data.log_align.min(63));
        if data.machine_address_taken || data.ir_address_taken.is_some() {
            text.comment("Block address taken");
        } else if data.is_asm_branch_target {
            text.comment("Inline asm indirect target");
        }
        data.ir_address_taken.inspect(|&taken| emit!(text, "{}:", symbols.of_block(taken)));
        if let Some(name) = data.ir_block.and_then(|block| func.ir.block(block).name.text()) {
            text.comment(format_args!("%{}", mir::ir::Quoted(name)));
        }
        self.loop_comments(block);
        let text = &mut self.printer.text;
        if data.preds().is_empty() || is_only_fallen_into(func, block) && !data.is_funclet_entry && !data.needs_label {
            return aside!(text, "; %bb.{}:", data.number());
        }
        if data.needs_label {
            text.comment("Label of block must be emitted");
        }
        emit!(text, ".LBB{}_{}:", self.number, data.number());
    }

    fn loop_comments(&mut self, block: Block) {
        let (loops, text) = (&self.loops, &mut self.printer.text);
        let Some(own) = loops.of(block) else { return };
        let header = |id: Loop| format!("BB{}_{}", self.number, self.func[loops[id].header].number());
        let indent = |id: Loop| "  ".repeat(loops[id].depth as usize);
        let depth = loops[own].depth;
        if loops[own].header != block {
            return text.comment(format_args!("  in Loop: Header={} Depth={depth}", header(own)));
        }
        for parent in loops.enclosing(block).skip(1).collect::<Vec<_>>().into_iter().rev() {
            text.comment(format_args!(
                "{}Parent Loop {} Depth={}",
                indent(parent),
                header(parent),
                loops[parent].depth
            ));
        }
        let inner = if loops[own].children.is_empty() { "Inner " } else { "" };
        text.comment(format_args!("=>{}This {inner}Loop Header: Depth={depth}", &indent(own)[2..]));
        let mut children: Vec<Loop> = loops[own].children.iter().rev().copied().collect();
        while let Some(child) = children.pop() {
            text.comment(format_args!("{}Child Loop {} Depth {}", indent(child), header(child), loops[child].depth));
            children.extend(loops[child].children.iter().rev());
        }
    }

    /// A block whose address is taken keeps a label even if it has no code any more.
    fn orphan_labels(&mut self) {
        let func = self.func;
        let Printer { text, symbols, .. } = &mut *self.printer;
        let is_orphan = |&block: &mir::ir::BlockId| !func.blocks().any(|own| func[own].ir_address_taken == Some(block));
        for block in
            func.ir_function().blocks.iter().copied().filter(|&block| symbols.is_address_taken(block)).filter(is_orphan)
        {
            text.comment("Address of block that was removed by CodeGen");
            emit!(text, "{}:", symbols.of_block(block));
        }
    }

    fn label(&mut self, name: Option<mir::Str>) -> Result<()> {
        let Some(name) = name else { return Ok(()) };
        let symbol = Symbol(self.func.text(name).into());
        let names_definition =
            self.func.ir.global_named(&symbol.0).is_some_and(|id| !self.func.ir.global(id).is_declaration());
        if names_definition || !self.printer.labels.insert(symbol.clone()) {
            return Err(Error::input(format!("symbol '{}' is already defined", symbol.0)));
        }
        emit!(self.printer.text, "{symbol}:");
        Ok(())
    }

    /// An instruction or bundle, with what goes before and after it.
    fn statement(&mut self, inst: Inst) -> Result<()> {
        let (func, extras) = (self.func, self.func[inst].extras.as_deref());
        self.label(extras.and_then(|extras| extras.label_before))?;
        let Printer { text, symbols, debug, pc_tables, .. } = &mut *self.printer;
        if let Some(node) = extras.and_then(|extras| extras.pc_sections) {
            pc_tables.mark(text, symbols, node);
        }
        if let Some(lines) = &mut self.lines {
            lines.before(&mut debug.table, text, symbols, func, inst);
        }
        spill_comment(func, inst).inspect(|comment| text.comment(comment));
        if func[inst].asm_flags & amdgpu::inst::RELOAD_REUSE_MARK != 0 {
            text.comment(" Reload Reuse");
        }
        if func[inst].is_bundle() {
            for member in func.bundle(inst).skip(1) {
                self.with_span(member, Self::instruction).map_err(|error| error.on(member))?;
            }
        } else {
            self.with_span(inst, Self::generic)?;
        }
        self.label(extras.and_then(|extras| extras.label_after))?;
        if let Some(lines) = &mut self.lines {
            lines.after(&mut self.printer.text, &self.printer.symbols, func, inst);
        }
        Ok(())
    }

    fn with_span(&mut self, inst: Inst, print: fn(&mut Self, Inst) -> Result<()>) -> Result<()> {
        let start = self.printer.text.out.len();
        let result = print(self, inst);
        let out = &mut self.printer.text.out;
        if result.is_err() {
            out.truncate(start);
        } else if out.len() > start {
            self.spans.insts.push((inst, Span::new(start, out.len() - 1)));
        }
        result
    }

    /// The target-independent opcodes, which are special only outside a bundle.
    fn generic(&mut self, inst: Inst) -> Result<()> {
        let (func, data) = (self.func, &self.func[inst]);
        let operands = Operands { func, number: self.number, symbols: &self.printer.symbols };
        let text = &mut self.printer.text;
        let regs = || data.operands().iter().filter(|operand| operand.is_reg());
        let name = |operand: &Operand| func.facts.reg_name(operand.reg());
        let mut comment = String::new();
        match data.opcode() {
            op::DBG_INSTR_REF | op::DBG_PHI | op::JUMP_TABLE_DEBUG_INFO | op::INIT_UNDEF | op::PSEUDO_PROBE => {}
            op::DBG_VALUE | op::DBG_VALUE_LIST | op::DBG_LABEL | op::ARITH_FENCE if !text.is_verbose => {}
            op::IMPLICIT_DEF | op::KILL | op::FAKE_USE if !text.is_verbose => {}
            op::DBG_VALUE if data.num_operands() != 4 => return self.instruction(inst),
            op::DBG_VALUE | op::DBG_VALUE_LIST | op::DBG_LABEL => emit!(text, "\t;{}", debug::comment(func, inst)?),
            op::ARITH_FENCE | op::MEMBARRIER => emit!(text, "\t;{}", data.name()),
            op::CFI_INSTRUCTION => self.frame_directive(inst),
            op::INLINEASM | op::INLINEASM_BR => {
                inline_asm::print(text, &operands, inst, &mut self.printer.next_unique_id)?
            }
            op::RELOC_NONE => {
                let label = operands.symbols.fresh("reloc_none");
                emit!(text, "{label}:\n\t.reloc {label}, BFD_RELOC_NONE, {}", operands.symbolic(data.op(0))?);
            }
            op::LOCAL_ESCAPE => emit!(text, ".set {}, {}", operands.symbolic(data.op(0))?, data.op(1).imm()),
            op::EH_LABEL if func.ir.module_flag("eh-asynch").is_some() => {
                return Err(Error::unsupported("asynchronous exceptions in assembly"));
            }
            op::EH_LABEL | op::GC_LABEL | op::ANNOTATION_LABEL => {
                if data.opcode() == op::EH_LABEL {
                    text.comment("EH_LABEL");
                }
                match data.op(0).as_symbol().map(|operand| operand.symbol) {
                    Some(mir::Symbol::Label(name)) => self.label(Some(name))?,
                    _ => return Err(Error::input(format!("{} must name an mcsymbol", data.name()))),
                }
            }
            op::IMPLICIT_DEF => {
                let reason = if data.asm_flags & SGPR_SPILL_MARK != 0 { " : SGPR spill to VGPR lane" } else { "" };
                put!(comment, "implicit-def: ${}{reason}", name(&data.op(0)));
            }
            op::KILL => {
                comment.push_str("kill:");
                regs().for_each(|reg| put!(comment, " {} ${}", if reg.is_def() { "def" } else { "killed" }, name(reg)));
            }
            op::FAKE_USE => {
                comment.push_str("fake_use:");
                regs().for_each(|reg| put!(comment, " ${}", name(reg)));
            }
            _ => return self.instruction(inst),
        }
        if !comment.is_empty() {
            if regs().any(|reg| reg.is_virt()) {
                return Err(Error::input("a virtual register is left when assembly is printed"));
            }
            self.printer.text.comment(comment);
            self.printer.text.end_line();
        }
        Ok(())
    }

    fn frame_directive(&mut self, inst: Inst) {
        let (func, block) = (self.func, self.func.block_of(inst));
        // A directive after the last instruction would describe no code.
        let is_last =
            func.blocks().last() == Some(block) && func.insts_from(inst).all(|later| func[later].is_transient());
        let Operand::Cfi(index) = func[inst].op(0) else { return };
        let Some(directive) =
            func.cfi.get(index as usize).filter(|_| !is_last && self.printer.debug.describes_frame(func))
        else {
            return;
        };
        let out = &mut self.printer.text.out;
        put!(out, "\t.cfi_{}", directive.name.replace("ra_sign_state", "ra_state"));
        for (place, argument) in directive.arguments.iter().enumerate() {
            out.push_str(if place == 0 { " " } else { ", " });
            match argument {
                CfiArgument::Reg(number) => put!(out, "{number}"),
                CfiArgument::Number(number) => put!(out, "{number}"),
                CfiArgument::Byte(byte) => put!(out, "{byte:#04x}"),
            }
        }
        self.printer.text.end_line();
    }

    fn instruction(&mut self, inst: Inst) -> Result<()> {
        let (func, data) = (self.func, &self.func[inst]);
        let text = &mut self.printer.text;
        if let Some(rule) = amdgpu::verify::broken_rule(func, inst) {
            return Err(Error::input(format!("Illegal instruction detected: {rule}")));
        }
        let mask = || format!("mask(0x{:08X})", data.op(0).imm());
        match data.opcode() {
            op::SI_RETURN_TO_EPILOG => aside!(text, "\t; return to shader part epilog"),
            op::WAVE_BARRIER => aside!(text, "\t; wave barrier"),
            op::SI_MASKED_UNREACHABLE => aside!(text, "\t; divergent unreachable"),
            op::SI_ILLEGAL_COPY => {
                text.out.push_str("\t ; illegal copy ");
                print_reg(data.op(1).reg(), &mut text.out)?;
                text.out.push_str(" to ");
                print_reg(data.op(0).reg(), &mut text.out)?;
                text.end_line();
                self.count += 1;
            }
            op::SCHED_BARRIER => aside!(text, "\t; sched_barrier {}", mask()),
            op::IGLP_OPT => aside!(text, "\t; iglp_opt {}", mask()),
            op::SCHED_GROUP_BARRIER => {
                aside!(
                    text,
                    "\t; sched_group_barrier {} size({}) SyncID({})",
                    mask(),
                    data.op(1).imm(),
                    data.op(2).imm()
                );
            }
            _ if data.is_meta() => aside!(text, "\t; meta instruction"),
            // si-insert-waitcnts does not visit unreachable blocks, so their soft waits get this far.
            opcode if hard_form(opcode) != opcode => {
                func.remark(RemarkKind::Warning, &[inst], || {
                    "llc prints an empty line for a soft wait that si-insert-waitcnts has not seen.".into()
                });
                emit!(text, "\t");
            }
            _ if is_skipped_after_trap(func, data) => {
                func.miscompiled(inst, 208912);
                let name = data.name();
                func.warn_at_definition(format_args!(
                    "llc 22 leaves {name} unexpanded after a trap, and prints an empty line for it: \
                     https://github.com/llvm/llvm-project/issues/208912"
                ));
                emit!(text, "\t");
            }
            _ => {
                if let Some(regs) = transferred_regs(func, data) {
                    aside!(text, "\t; transferring at most {regs}");
                }
                if data.opcode() == op::S_SET_VGPR_MSB {
                    let [src0, src1, src2, dst] = [0, 2, 4, 6].map(|shift| data.op(0).imm() >> shift & 3);
                    text.comment(format_args!(" msbs: dst={dst} src0={src0} src1={src1} src2={src2}"));
                }
                let encoded = Operands { func, number: self.number, symbols: &self.printer.symbols }.encode(inst)?;
                text.out.push('\t');
                encoded.print(&func.info().st, &mut text.out)?;
                text.end_line();
                self.count += 1;
            }
        }
        Ok(())
    }
}

/// `finalize-isel` passes over the blocks between a simulated trap and its halting loop.
fn is_skipped_after_trap(func: &Function, data: &InstData) -> bool {
    data.desc().has(mir::DescFlags::CUSTOM_INSERTER)
        && super::lower::has_no_assembly(func.info().st.encoded(data.opcode()).unwrap_or(data.opcode()))
        && func.body().any(|inst| func[inst].opcode() == op::S_SETHALT)
}

/// For a load or store of a block of VGPRs that the prologue has set up: those of them that it saves.
fn transferred_regs(func: &Function, data: &InstData) -> Option<String> {
    let name = match data.opcode() {
        op::SCRATCH_LOAD_BLOCK_SADDR | op::SCRATCH_LOAD_BLOCK_SVS => Name::Vdst,
        op::SCRATCH_STORE_BLOCK_SADDR | op::SCRATCH_STORE_BLOCK_SVS => Name::Vdata,
        _ => return None,
    };
    let block = data.op(data.index_of(name)?).reg();
    let &(_, mask) = func.info().spills.saved_blocks.iter().find(|saved| saved.0 == block)?;
    let members = (0..32).filter(|place| mask >> place & 1 != 0);
    Some(members.map(|place| format!(" v{}", block.hw_index() + place)).collect())
}

fn is_only_fallen_into(func: &Function, block: Block) -> bool {
    let &[pred] = func[block].preds() else { return false };
    let goes_elsewhere = |inst: Inst| {
        let names_block = func.bundle_operands(inst).any(|(_, operand)| operand.as_block() == Some(block));
        func[inst].is_branch() && !func[inst].is_indirect_branch() && !names_block
    };
    !func[block].is_landing_pad && func.next_block(pred) == Some(block) && func.terminators(pred).all(goes_elsewhere)
}

/// An instruction that both loads from the frame and stores to it counts as a load.
fn spill_comment(func: &Function, inst: Inst) -> Option<String> {
    let in_frame = |direction: MemFlags| {
        let mems = func[inst].mems.iter().filter(move |mem| mem.flags.contains(direction));
        mems.filter_map(|mem| if let MemBase::Frame(index) = mem.base { Some((index, mem.size())) } else { None })
    };
    let directions = [(MemFlags::LOAD, "Reload"), (MemFlags::STORE, "Spill")];
    let (direction, word) = directions.into_iter().find(|&(direction, _)| in_frame(direction).next().is_some())?;
    let is_spill_slot = |&(index, _): &(FrameIndex, _)| func.frame.contains(index) && func.frame[index].is_spill_slot;
    match in_frame(direction).filter(is_spill_slot).map(|access| access.1).sum::<Option<u64>>() {
        None => Some(format!("Unknown-size Folded {word}")),
        Some(0) => None,
        Some(bytes) => Some(format!("{bytes}-byte Folded {word}")),
    }
}
