//! Operands and memory operands.

use super::{Printer, Style, join};
use crate::{
    CfiArgument, InstData, MemBase, MemFlags, MemOperand, Operand, Reg, RegFlags, RegMask, Str, Symbol, SymbolOperand,
    ir, put,
};

/// How many of a mask's registers a dump lists.
const DUMPED_MASK_REGS: usize = 33;

const FLAG_WORDS: [(RegFlags, &str); 5] = [
    (RegFlags::INTERNAL, "internal "),
    (RegFlags::DEAD, "dead "),
    (RegFlags::KILL, "killed "),
    (RegFlags::UNDEF, "undef "),
    (RegFlags::EARLY_CLOBBER, "early-clobber "),
];

fn offset(out: &mut String, offset: i64) {
    if offset != 0 {
        put!(out, " {} {}", if offset < 0 { '-' } else { '+' }, offset.unsigned_abs());
    }
}

impl Printer<'_> {
    /// The flags, name and class of a register operand. A result stands before the `=`.
    pub(super) fn register(&self, out: &mut String, inst: &InstData, index: usize, is_result: bool) {
        let (func, operand) = (self.func, inst.op(index));
        out.push_str(match (operand.is_implicit(), operand.is_def()) {
            (true, true) => "implicit-def ",
            (true, false) => "implicit ",
            (false, true) if !is_result => "def ",
            _ => "",
        });
        out.extend(FLAG_WORDS.iter().filter(|(flag, _)| operand.flags().contains(*flag)).map(|(_, word)| *word));
        if operand.is_phys() && inst.is_renamable(index) {
            out.push_str("renamable ");
        }
        put!(out, "{}", func.show_reg(operand.part()));
        if operand.is_virt() && (is_result || self.style == Style::Dump || !func.has_defs(operand.reg())) {
            out.extend([":", func.class_or_bank_name(operand.reg())]);
        }
    }

    pub(super) fn value(&self, out: &mut String, inst: &InstData, index: usize) {
        let (func, facts) = (self.func, self.func.facts);
        match inst.op(index) {
            operand @ Operand::Reg(_) => put!(out, "{}", func.show_reg(operand.part())),
            Operand::Imm(value) if inst.holds_sub_reg_index(index) => {
                match (1..facts.num_sub_regs() as i64).contains(&value) {
                    true => out.extend(["%subreg.", facts.sub_reg_name(inst.op(index).imm_sub())]),
                    false => put!(out, "%subreg.{}", value as u64),
                }
            }
            Operand::Imm(value) => match func.target.format_imm(inst.opcode(), value) {
                Some(text) => out.push_str(&text),
                None => put!(out, "{value}"),
            },
            Operand::TypedImm(value) | Operand::FloatImm(value) => put!(out, "{}", func.ir.show_typed(value)),
            Operand::Block(block) => put!(out, "{}", func.show_block(block)),
            Operand::Frame(index) => put!(out, "{}", func.show_frame_index(index)),
            Operand::Symbol(operand) => self.symbol(out, operand),
            Operand::RegMask(mask) => self.reg_mask(out, mask),
            Operand::LiveOut(mask) => self.reg_list(out, "liveout(", ", ", mask),
            Operand::Metadata(node) => put!(out, "{}", self.metadata(node)),
            Operand::Cfi(index) => self.cfi(out, index),
            Operand::Intrinsic(intrinsic) => put!(out, "intrinsic(@{})", facts.intrinsic_name(intrinsic)),
            Operand::Predicate(it) => put!(out, "{}pred({})", if it.is_int() { "int" } else { "float" }, it.name()),
            Operand::ShuffleMask(index) => {
                out.push_str("shufflemask(");
                join(out, ", ", &func.shuffle_masks[index as usize], |out, &lane| match lane {
                    -1 => out.push_str("undef"),
                    _ => put!(out, "{lane}"),
                });
                out.push(')');
            }
            Operand::DebugInstRef { inst, operand } => put!(out, "dbg-instr-ref({inst}, {operand})"),
            Operand::Lanes(lanes) => put!(out, "lanemask(0x{lanes})"),
        }
    }

    fn reg_list(&self, out: &mut String, opening: &str, separator: &str, mask: RegMask) {
        out.push_str(opening);
        join(out, separator, mask.preserved(), |out, reg| put!(out, "{}", self.func.show_reg(reg)));
        out.push(')');
    }

    fn reg_mask(&self, out: &mut String, mask: RegMask) {
        if self.style == Style::Dump {
            out.push_str("<regmask");
            mask.preserved().take(DUMPED_MASK_REGS).for_each(|reg: Reg| put!(out, " {}", self.func.show_reg(reg)));
            if let more @ 1.. = mask.preserved().skip(DUMPED_MASK_REGS).count() {
                put!(out, " and {more} more...");
            }
            out.push('>');
        } else if mask.is_custom() {
            self.reg_list(out, "CustomRegMask(", ",", mask);
        } else {
            out.push_str(self.func.facts.reg_mask_name(mask));
        }
    }

    fn cfi(&self, out: &mut String, index: u32) {
        let directive = &self.func.cfi[index as usize];
        out.extend([directive.name, " "]);
        join(out, ", ", &directive.arguments, |out, argument| match *argument {
            CfiArgument::Reg(number) => match self.func.facts.reg_with_dwarf_number(number, self.func.hw_mode) {
                Some(reg) => put!(out, "{}", self.func.show_reg(reg)),
                None => out.push_str("<badreg>"),
            },
            CfiArgument::Number(value) => put!(out, "{value}"),
            CfiArgument::Byte(byte) => put!(out, "{byte:#04x}"),
        });
    }

    pub(super) fn label(&self, out: &mut String, name: Str) {
        if self.style == super::Style::Mir && self.func.temporary_labels.contains(&name) {
            return out.push_str("<mcsymbol >");
        }
        let name = self.func.text(name);
        if !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_$.@".contains(&byte)) {
            put!(out, "<mcsymbol {name}>");
        } else {
            put!(out, "<mcsymbol \"{}\">", name.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n"));
        }
    }

    fn external(&self, out: &mut String, name: Str) {
        let bytes = self.func.bytes(name);
        let is_bare = bytes.first().is_some_and(|first| !first.is_ascii_digit())
            && bytes.iter().all(|byte| byte.is_ascii_alphanumeric() || b"-._".contains(byte));
        let quote = if is_bare { "" } else { "\"" };
        out.extend(["&", quote]);
        for &byte in bytes {
            match byte {
                b'\\' => out.push_str("\\\\"),
                b' '..=b'~' if byte != b'"' => out.push(byte as char),
                _ => put!(out, "\\{byte:02X}"),
            }
        }
        out.push_str(quote);
    }

    fn symbol(&self, out: &mut String, operand: SymbolOperand) {
        let (func, ir) = (self.func, &self.func.ir);
        if operand.target_flags != 0 {
            let name = func.facts.direct_operand_flags().name(operand.target_flags.into());
            put!(out, "target-flags({}) ", name.unwrap_or("<unknown target flag>"));
        }
        match operand.symbol {
            Symbol::Global(global) => put!(out, "{}", ir.show_global(global)),
            Symbol::External(name) => self.external(out, name),
            Symbol::ConstantPool(index) => put!(out, "%const.{index}"),
            Symbol::TargetIndex(index) => {
                put!(out, "target-index({})", func.facts.target_indices().name(index as u32).unwrap_or("<unknown>"));
            }
            Symbol::BlockAddress(index) => {
                let (function, block) = func.block_addresses[index as usize];
                put!(out, "blockaddress({}, {})", ir.show_global(function), ir.show_block_in_mir(block));
            }
            Symbol::Label(name) => return self.label(out, name),
            Symbol::JumpTable(index) => return put!(out, "%jump-table.{index}"),
            Symbol::Absolute => return put!(out, "{}", operand.offset),
        }
        offset(out, operand.offset);
    }

    pub(super) fn memory_operand(&self, out: &mut String, mem: &MemOperand) {
        let ir = &self.func.ir;
        out.push('(');
        MemFlags::WORDS
            .iter()
            .filter(|(flag, _)| mem.flags.contains(*flag))
            .for_each(|(_, word)| out.extend([word, " "]));
        for flag in [MemFlags::TARGET_1, MemFlags::TARGET_2, MemFlags::TARGET_3, MemFlags::TARGET_4] {
            if mem.flags.contains(flag) {
                put!(
                    out,
                    "\"{}\" ",
                    self.func.facts.memory_operand_flags().name(flag.bits().into()).unwrap_or("<unknown>")
                );
            }
        }
        out.extend([if mem.is_load() { "load " } else { "" }, if mem.is_store() { "store " } else { "" }]);
        if mem.scope != ir::SyncScope::SYSTEM {
            put!(out, "syncscope(\"{}\") ", ir::Escaped(ir.sync_scope_name(mem.scope)));
        }
        [mem.ordering, mem.failure_ordering].iter().filter_map(|it| it.word()).for_each(|word| out.extend([word, " "]));
        match mem.ty {
            Some(ty) => put!(out, "({ty})"),
            None => out.push_str("unknown-size"),
        }
        if mem.base != MemBase::Unknown || mem.offset != 0 {
            out.extend([" ", mem.preposition(), " "]);
            self.memory_base(out, mem.base);
            offset(out, mem.offset);
        }
        if mem.size().is_none_or(|size| size != 0 && size != mem.align()) {
            put!(out, ", align {}", mem.align());
        }
        if mem.align() != mem.base_align {
            put!(out, ", basealign {}", mem.base_align);
        }
        let nodes = [mem.alias.tbaa, mem.alias.scope, mem.alias.no_alias, mem.alias.no_alias_address_space, mem.range];
        for (name, node) in ["tbaa", "alias.scope", "noalias", "noalias.addrspace", "range"].into_iter().zip(nodes) {
            if let Some(node) = node {
                put!(out, ", !{name} {}", self.metadata(node));
            }
        }
        if mem.address_space != 0 {
            put!(out, ", addrspace {}", mem.address_space);
        }
        out.push(')');
    }

    fn memory_base(&self, out: &mut String, base: MemBase) {
        match base {
            MemBase::Value(value) => put!(out, "{}", self.func.ir.show_in_mir(value)),
            MemBase::Frame(index) => put!(out, "{}", self.func.show_frame_index(index)),
            MemBase::GlobalCallEntry(global) => put!(out, "call-entry {}", self.func.ir.show_global(global)),
            MemBase::ExternalCallEntry(name) => {
                out.push_str("call-entry ");
                self.external(out, name);
            }
            MemBase::Custom(name) => put!(out, "custom \"{name}\""),
            _ => out.extend(MemBase::WORDS.iter().filter(|(known, _)| *known == base).map(|(_, word)| *word)),
        }
    }
}
