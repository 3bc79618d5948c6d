//! Data that goes with a function's code: constants before its label, and the tables of `!pcsections`.

use indexmap::IndexMap;
use mir::ir::{self, MdId, ValueId};
use rustc_hash::FxBuildHasher;

use super::data::print_constant;
use super::section::{Identity, Section};
use super::text::{Symbol, Symbols, Text, emit};
use amdgpu::prelude::*;

fn constants(module: &ir::Module, tuple: MdId) -> impl Iterator<Item = ValueId> {
    module.md_operands(tuple).iter().filter_map(|&operand| module.md_value(operand?))
}

/// Prefix data, then the type hashes that KCFI and the function sanitizer check before a call.
pub(super) fn print_prefix(text: &mut Text, symbols: &Symbols, func: &Function) -> Result<()> {
    let attached = |kind| func.ir.global_attachment(func.id, kind).into_iter().flat_map(|it| constants(&func.ir, it));
    let mut values =
        func.ir_function().prefix.into_iter().chain(attached("kcfi_type")).chain(attached("func_sanitize"));
    values.try_for_each(|value| print_constant(text, symbols, value))
}

/// Whether something other than debug information asks for a label at the function's start.
pub(super) fn need_start_label(func: &Function) -> bool {
    func.has_attr("function-instrument")
        || func.has_attr("xray-instruction-threshold")
        || func.traits.contains(mir::Traits::EH_FUNCLETS)
        || func.ir.global_attachment(func.id, "pcsections").is_some()
}

/// The labels of a function's instructions, by their `pcsections` node.
#[derive(Default)]
pub(super) struct PcTables(IndexMap<MdId, Vec<Symbol>, FxBuildHasher>);

impl PcTables {
    pub fn mark(&mut self, text: &mut Text, symbols: &Symbols, node: MdId) {
        let label = symbols.fresh("pcsection");
        emit!(text, "{label}:");
        self.0.entry(node).or_default().push(label);
    }

    /// `extent` is the labels at the function's start and end. The current section must be the function's.
    pub fn print(
        self,
        text: &mut Text,
        symbols: &Symbols,
        func: &Function,
        extent: Option<[&Symbol; 2]>,
    ) -> Result<()> {
        let code = text.section().clone();
        let mut table = Table { text, symbols, module: &func.ir, code: &code };
        if let Some((node, [start, end])) = func.ir.global_attachment(func.id, "pcsections").zip(extent) {
            table.print(node, std::slice::from_ref(start), Some(end))?;
        }
        for (node, labels) in self.0 {
            table.print(node, &labels, None)?;
        }
        text.switch_to(code);
        Ok(())
    }
}

struct Table<'a> {
    text: &'a mut Text,
    symbols: &'a Symbols<'a>,
    module: &'a ir::Module,
    code: &'a Section,
}

impl Table<'_> {
    /// `node` lists sections, each followed by tuples of constants. `!C` after a name asks for compressed numbers.
    fn print(&mut self, node: MdId, places: &[Symbol], end: Option<&Symbol>) -> Result<()> {
        let mut is_compressed = false;
        for &operand in self.module.md_operands(node).iter().flatten() {
            let Some(heading) = self.module.md_string(operand) else {
                constants(self.module, operand).try_for_each(|value| self.constant(value, is_compressed))?;
                continue;
            };
            let (name, options) = heading.split_once('!').unwrap_or((heading, ""));
            is_compressed = options.contains('C');
            let id = Identity { name: name.into(), linked_to: Some(self.code.id.name.clone()), ..self.code.id.clone() };
            self.text.switch_to(Section { id, is_comdat: true, ..Section::plain(name, "aw") });
            for place in places {
                let base = self.symbols.fresh("pcsection_base");
                emit!(self.text, "{base}:\n\t.long\t{place}-{base}");
                if let Some(end) = end {
                    emit!(self.text, "\t{}{end}-{place}", if is_compressed { ".uleb128 " } else { ".long\t" });
                }
            }
        }
        Ok(())
    }

    fn constant(&mut self, value: ValueId, is_compressed: bool) -> Result<()> {
        let can_shrink = (2..=8).contains(&self.module.store_size(self.module.value_type(value)));
        match self.module.as_uint(value) {
            Some(mut number) if is_compressed && can_shrink => {
                let mut bytes = Vec::new();
                while number >= 0x80 {
                    bytes.push(number as u8 | 0x80);
                    number >>= 7;
                }
                bytes.push(number as u8);
                self.text.bytes(&bytes);
                Ok(())
            }
            _ => print_constant(self.text, self.symbols, value),
        }
    }
}
