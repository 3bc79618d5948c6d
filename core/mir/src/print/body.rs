//! The blocks of a function, as they stand under `body: |`.

use super::{FunctionSpans, Printer, join};
use crate::{Block, Section, Span, put};

impl Printer<'_> {
    pub(super) fn body(&self, out: &mut String, simplify: bool, spans: &mut FunctionSpans) {
        let (func, start) = (self.func, out.len());
        for block in func.blocks() {
            out.push_str(if block == func.entry() { "  " } else { "  \n  " });
            let label = out.len();
            self.block_label(out, block);
            spans.blocks.push((block, Span::new(label, out.len())));
            out.push_str(":\n");
            let before = out.len();
            self.successors(out, block, simplify);
            if !func[block].live_ins.is_empty() {
                out.push_str("    ");
                self.live_ins(out, block);
                out.push('\n');
            }
            if out.len() > before && !func[block].is_empty() {
                out.push_str("  \n");
            }
            for inst in func.all_insts(block) {
                let data = &func[inst];
                out.push_str(if data.is_inside_bundle() { "      " } else { "    " });
                let start = out.len();
                self.instruction(out, inst);
                spans.insts.push((inst, Span::new(start, out.len())));
                out.push_str(match (data.is_inside_bundle(), data.is_bundled_with_next()) {
                    (false, true) => " {\n",
                    (true, false) => "\n    }\n",
                    _ => "\n",
                });
            }
        }
        spans.body = Span::new(start, out.len());
    }

    /// `bb.N.name (attributes)`.
    pub(super) fn block_label(&self, out: &mut String, block: Block) {
        let (func, data) = (self.func, &self.func[block]);
        put!(out, "bb.{}", data.number());
        let name = func.block_name(block);
        out.extend(name.into_iter().flat_map(|name| [".", name]));
        let ir_block = |block| match func.ir.block(block).name.text() {
            Some(name) => format!("%ir-block.{name}"),
            None => func.ir.show_block_in_mir(block).to_string(),
        };
        let word = |on: bool, word: &str| on.then(|| word.to_owned());
        let attributes = [
            data.ir_block.filter(|_| name.is_none()).map(ir_block),
            word(data.machine_address_taken, "machine-block-address-taken"),
            data.ir_address_taken.map(|block| format!("ir-block-address-taken {}", ir_block(block))),
            word(data.is_landing_pad, "landing-pad"),
            word(data.is_asm_branch_target, "inlineasm-br-indirect-target"),
            word(data.is_funclet_entry, "ehfunclet-entry"),
            word(data.is_eh_scope_entry, "ehscope-entry"),
            (data.log_align != 0).then(|| format!("align {}", 1_u64 << data.log_align)),
            data.section.map(|section| match section {
                Section::Numbered(number) => format!("bbsections {number}"),
                named => format!("bbsections {named:?}"),
            }),
            data.unique_id.map(
                |(base, clone)| if clone == 0 { format!("bb_id {base}") } else { format!("bb_id {base} {clone}") },
            ),
            (data.call_frame_size != 0).then(|| format!("call-frame-size {}", data.call_frame_size)),
        ];
        if attributes.iter().any(Option::is_some) {
            out.push_str(" (");
            join(out, ", ", attributes.iter().flatten(), |out, attribute| out.push_str(attribute));
            out.push(')');
        }
    }

    fn successors(&self, out: &mut String, block: Block, simplify: bool) {
        let data = &self.func[block];
        let with_figures = !simplify || !data.has_even_probabilities();
        if (with_figures && !data.succs().is_empty()) || self.func.implied_successors(block)[..] != *data.succs() {
            out.push_str(if data.succs().is_empty() { "    successors:" } else { "    successors: " });
            self.successor_list(out, block, with_figures);
            out.push('\n');
        }
    }

    pub(super) fn successor_list(&self, out: &mut String, block: Block, with_figures: bool) {
        join(out, ", ", self.func[block].succs().iter().enumerate(), |out, (index, &succ)| {
            put!(out, "{}", self.func.show_block(succ));
            if with_figures {
                put!(out, "({:#010x})", self.func[block].probability(index).0);
            }
        });
    }

    pub(super) fn live_ins(&self, out: &mut String, block: Block) {
        out.push_str("liveins: ");
        join(out, ", ", &self.func[block].live_ins, |out, live| {
            put!(out, "{}", self.func.show_reg(live.reg));
            if !live.lanes.is_all() {
                put!(out, ":0x{}", live.lanes);
            }
        });
    }
}
