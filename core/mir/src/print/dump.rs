//! The form in which llc shows a function in `-print-after`, `-print-changed` and verifier reports.

use super::{Printer, Style, join};
use crate::{Block, Function, Inst, Probability, StackId, put};

/// Slot indexes, which a dump shows in its margin while they are alive.
pub trait Numbering {
    fn of_block(&self, block: Block) -> String;
    /// Empty for an instruction that has none.
    fn of_inst(&self, inst: Inst) -> String;
}

pub fn dump_function(func: &Function, numbering: Option<&dyn Numbering>) -> String {
    let (printer, mut text) = (Printer::new(func, Style::Dump), String::new());
    let out = &mut text;
    put!(out, "# Machine code for function {}: {}\n", func.name, func.properties.names().join(", "));
    printer.dump_frame(out);
    printer.dump_tables(out);
    if !func.live_ins.is_empty() {
        out.push_str("Function Live Ins: ");
        join(out, ", ", &func.live_ins, |out, live| {
            put!(out, "{}", func.show_reg(live.phys));
            if live.virt.is_some() {
                put!(out, " in {}", func.reg_in_yaml(live.virt));
            }
        });
        out.push('\n');
    }
    for block in func.blocks() {
        out.push('\n');
        printer.dump_block(out, block, numbering);
    }
    put!(out, "\n# End machine code for function {}.\n\n", func.name);
    text
}

impl Printer<'_> {
    fn dump_frame(&self, out: &mut String) {
        let frame = &self.func.frame;
        out.push_str(if frame.has_objects() { "Frame Objects:\n" } else { "" });
        for index in frame.indices() {
            let object = &frame[index];
            put!(out, "  fi#{}: ", index.0);
            out.push_str(match object.stack_id {
                StackId::Default => "",
                StackId::ScalarSpill => "id=1 ",
                StackId::NoAlloc => "id=255 ",
            });
            match object.size {
                _ if object.is_dead => {
                    out.push_str("dead\n");
                    continue;
                }
                0 => out.push_str("variable sized"),
                size => put!(out, "size={size}"),
            }
            put!(out, ", align={}{}", object.align, if index.is_fixed() { ", fixed" } else { "" });
            match object.offset {
                -1 if !index.is_fixed() => out.push('\n'),
                0 => out.push_str(", at location [SP]\n"),
                offset => put!(out, ", at location [SP{offset:+}]\n"),
            }
        }
        if frame.has_objects() {
            out.push_str("save/restore points:\n");
            for (kind, blocks) in [("save", &frame.save_points), ("restore", &frame.restore_points)] {
                put!(out, "{kind} points{}\n", if blocks.is_empty() { " are empty" } else { ":" });
                blocks.iter().for_each(|&(block, _)| put!(out, "{}\n", self.func.show_block(block)));
            }
        }
    }

    fn dump_tables(&self, out: &mut String) {
        let func = self.func;
        if !func.jump_tables.is_empty() {
            out.push_str("Jump Tables:\n");
            for (index, blocks) in func.jump_tables.iter().enumerate() {
                put!(out, "%jump-table.{index}:");
                blocks.iter().for_each(|&block| put!(out, " {}", func.show_block(block)));
                out.push('\n');
            }
            out.push('\n');
        }
        out.push_str(if func.constant_pool.is_empty() { "" } else { "Constant Pool:\n" });
        for (index, &(value, align)) in func.constant_pool.iter().enumerate() {
            let (typed, ty) =
                (func.ir.show_typed(value).to_string(), func.ir.show_type(func.ir.value_type(value)).to_string());
            put!(out, "  cp#{index}: {}, align={align}\n", typed.strip_prefix(&ty).unwrap_or(&typed).trim_start());
        }
    }

    fn dump_block(&self, out: &mut String, block: Block, numbering: Option<&dyn Numbering>) {
        let (func, data) = (self.func, &self.func[block]);
        let margin = if numbering.is_some() { "\t" } else { "" };
        put!(out, "{}{margin}", numbering.map_or(String::new(), |it| it.of_block(block)));
        self.block_label(out, block);
        out.push_str(":\n");
        let before = out.len();
        if !data.preds().is_empty() {
            put!(out, "{margin}; predecessors: ");
            join(out, ", ", data.preds(), |out, &pred| put!(out, "{}", func.show_block(pred)));
            out.push('\n');
        }
        if !data.succs().is_empty() {
            put!(out, "{margin}  successors: ");
            self.successor_list(out, block, data.has_probabilities());
            if data.has_probabilities() {
                out.push_str("; ");
                join(out, ", ", data.succs().iter().enumerate(), |out, (index, &succ)| {
                    let share = f64::from(data.probability(index).0) / f64::from(Probability::ONE.0);
                    let hundredths = (share * 100.0 * 100.0).round_ties_even() as u32;
                    put!(out, "{}({}.{:02}%)", func.show_block(succ), hundredths / 100, hundredths % 100);
                });
            }
            out.push('\n');
        }
        if !data.live_ins.is_empty() && func.tracks_liveness() {
            put!(out, "{margin}  ");
            self.live_ins(out, block);
        }
        out.push_str(if out.len() > before { "\n" } else { "" });
        let mut in_bundle = false;
        for inst in func.all_insts(block) {
            put!(out, "{}{margin}", numbering.map_or(String::new(), |it| it.of_inst(inst)));
            out.push_str(if in_bundle && !func[inst].is_inside_bundle() { "  }\n" } else { "" });
            out.push_str(if func[inst].is_inside_bundle() { "    " } else { "  " });
            self.instruction(out, inst);
            in_bundle = func[inst].is_bundled();
            out.push_str(if in_bundle && !func[inst].is_inside_bundle() { " {\n" } else { "\n" });
        }
        out.push_str(if in_bundle { "  }\n" } else { "" });
    }
}
