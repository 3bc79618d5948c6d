//! One function's YAML document.

use super::cursor::Cursor;
use super::frame::keyword;
use super::{Fault, Reader, relocate};
use crate::print::{HEADER_FLAGS, HeaderFlag};
use crate::yaml::{Fields, Node, Value};
use crate::{
    DebugSubstitution, Error, FrameIndex, Function, FunctionLiveIn, Inst, Properties, Reg, Result, Traits, suggest,
};

const JUMP_TABLE_KINDS: [&str; 7] = [
    "block-address",
    "gp-rel64-block-address",
    "gp-rel32-block-address",
    "label-difference32",
    "label-difference64",
    "inline",
    "custom32",
];

/// The keys that are read after the body, which must be known before it so that a mistyped key is reported first.
const LATER_KEYS: [&str; 18] = [
    "registers",
    "liveins",
    "calleeSavedRegisters",
    "frameInfo",
    "fixedStack",
    "stack",
    "entry_values",
    "callSites",
    "debugValueSubstitutions",
    "constants",
    "machineFunctionInfo",
    "jumpTable",
    "machineMetadataNodes",
    "calledGlobals",
    "body",
    "noPhis",
    "isSSA",
    "noVRegs",
];

impl Reader<'_, '_> {
    pub(super) fn read_function(&mut self, fields: &mut Fields) -> Result<()> {
        self.header(fields)?;
        let target = self.func.target;
        target.set_up(self.func)?;
        self.register_lists(fields)?;
        self.constants(fields.list("constants")?)?;
        self.machine_metadata(fields.list("machineMetadataNodes")?)?;
        let earlier_errors = self.errors.passed.len();
        let mut body = match fields.get("body") {
            Some(Node { span, value: Value::Block(..) }) => {
                Cursor::of_lines(&self.input[span.range()], span.start as usize, self.errors)?
            }
            Some(node) => Cursor::new(
                node.text().map_err(|_| node.error("expected '|' and the function's blocks"))?,
                node.span.start as usize,
            )?,
            None => Cursor::new("", 0)?,
        };
        let starts = self.define_blocks(&mut body)?;
        self.read_frame(fields)?;
        self.jump_tables(fields)?;
        for start in starts {
            self.fill_block(&mut body, start)?;
        }
        if self.errors.passed.len() > earlier_errors {
            // The checks below would blame other lines for those that were skipped.
            return Ok(());
        }
        self.check_registers()?;
        let mut info = fields.map("machineFunctionInfo")?;
        target.read_info(self.func, &mut info)?;
        info.finish().map_err(|error| self.mark_foreign_key(error))?;
        self.func.freeze_reserved();
        self.derive_properties(fields)?;
        self.call_and_debug_info(fields)?;
        target.finish_loading(self.func);
        Ok(())
    }

    /// A key that is mistyped, or is the document's own and indented too far, does not come from another LLVM.
    fn mark_foreign_key(&self, error: Error) -> Error {
        let key = error.span.and_then(|span| self.input.get(span.range())).unwrap_or_default();
        let is_misplaced = LATER_KEYS.contains(&key) || HEADER_FLAGS.iter().any(|flag| flag.0 == key);
        if is_misplaced || !error.suggestions.is_empty() { error } else { error.because(Fault::ForeignInfoKey) }
    }

    fn header(&mut self, fields: &mut Fields) -> Result<()> {
        self.func.align = fields.alignment("alignment")?.unwrap_or(1);
        for (key, flag) in HEADER_FLAGS {
            let on = fields.flag(key, false)?;
            match flag {
                HeaderFlag::Property(property) => self.func.properties.set(property, on),
                HeaderFlag::Trait(it) => self.func.traits.set(it, on),
            }
        }
        for key in LATER_KEYS {
            fields.get(key);
        }
        fields.finish()
    }

    fn register_lists(&mut self, fields: &mut Fields) -> Result<()> {
        for node in fields.list("registers")? {
            self.register_entry(node)?;
        }
        for node in fields.list("liveins")? {
            let mut entry = node.fields()?;
            let phys = self.func.read_phys_reg(entry.required("reg")?)?;
            let virt = match entry.filled("virtual-reg") {
                Some(node) => Some(Cursor::in_node(node, |cursor| self.register(cursor))?)
                    .filter(|reg| reg.is_virt())
                    .ok_or_else(|| node.error("expected a virtual register"))?,
                None => Reg::NONE,
            };
            self.func.live_ins.push(FunctionLiveIn { phys, virt });
            entry.finish()?;
        }
        if let Some(node) = fields.get("calleeSavedRegisters") {
            self.func.own_callee_saved =
                Some(node.list()?.iter().map(|node| self.func.read_phys_reg(node)).collect::<Result<_>>()?);
        }
        Ok(())
    }

    fn register_entry(&mut self, node: &Node) -> Result<()> {
        let mut entry = node.fields()?;
        let (id, class) = (entry.required("id")?, entry.required("class")?);
        let reg = self.numbered_reg(id.number()?, id.span);
        if self.declared.contains(reg) {
            return Err(id.error("a register with this id is listed already"));
        }
        self.declare(reg, class.text()?, class.span)?;
        if let Some(node) = entry.filled("preferred-register") {
            if self.func[reg].class.is_none() {
                return Err(class.error("a generic register cannot have a preferred register"));
            }
            if let Some(hint) = Cursor::in_node(node, |cursor| self.register(cursor))?.some() {
                self.func[reg].set_hint(0, hint);
            }
        }
        for flag in entry.list("flags")? {
            self.func[reg].flags |= 1 << keyword(flag, "register flag", self.func.target.virt_reg_flags())?;
        }
        entry.finish()
    }

    fn check_registers(&mut self) -> Result<()> {
        let func = &mut *self.func;
        for reg in func.virt_regs() {
            let problem = match func[reg].class {
                _ if !self.declared.contains(reg) => {
                    "this register has no class: write one after its def, as in %0:class".to_owned()
                }
                Some(class) if !func.facts.is_allocatable(class) => {
                    format!(
                        "a virtual register cannot have the class '{}', which is not allocatable",
                        func.facts.class_name(class)
                    )
                }
                _ => continue,
            };
            return Err(Error::input(problem).at(func[reg].span.unwrap_or(func.span)));
        }
        let mut masks = Vec::new();
        for mask in func.body().flat_map(|inst| func[inst].operands()).filter_map(|operand| operand.as_reg_mask()) {
            if !masks.contains(&mask) {
                masks.push(mask);
            }
        }
        func.call_masks = masks;
        Ok(())
    }

    fn constants(&mut self, nodes: &[Node]) -> Result<()> {
        for node in nodes {
            let mut entry = node.fields()?;
            let (id, text) = (entry.required("id")?, entry.required("value")?);
            if entry.flag("isTargetSpecific", false)? {
                return Err(text.error("a target-specific constant cannot be read from text"));
            }
            let value = self.constant(text.text()?, text.span.start as usize)?;
            let align =
                entry.alignment("alignment")?.unwrap_or(self.func.ir.preferred_align(self.func.ir.value_type(value)));
            let pool = &mut self.func.constant_pool;
            let index = pool.iter().position(|&(known, _)| known == value).unwrap_or(pool.len());
            match pool.get_mut(index) {
                Some((_, known)) => *known = align.max(*known),
                None => pool.push((value, align)),
            }
            if self.constants.insert(id.number()?, index as u32).is_some() {
                return Err(id.error("a constant with this id is defined already"));
            }
            entry.finish()?;
        }
        Ok(())
    }

    fn machine_metadata(&mut self, nodes: &[Node]) -> Result<()> {
        if !nodes.is_empty() {
            let texts = nodes.iter().map(Node::text).collect::<Result<Vec<_>>>()?;
            let parsed = self.func.ir_mut().parse_machine_metadata(&texts);
            self.metadata = parsed
                .map_err(|(at, error)| relocate(error, nodes.get(at).map_or(0, |node| node.span.start as usize + 1)))?;
        }
        Ok(())
    }

    fn jump_tables(&mut self, fields: &mut Fields) -> Result<()> {
        let Some(node) = fields.get("jumpTable") else { return Ok(()) };
        let mut fields = node.fields()?;
        self.func.jump_table_kind =
            JUMP_TABLE_KINDS[keyword(fields.required("kind")?, "kind of jump table", &JUMP_TABLE_KINDS)?];
        for node in fields.list("entries")? {
            let mut entry = node.fields()?;
            let id = entry.required("id")?;
            if self.jump_tables.insert(id.number()?, self.func.jump_tables.len() as u32).is_some() {
                return Err(id.error("a jump table with this id is defined already"));
            }
            let blocks =
                entry.list("blocks")?.iter().map(|node| Cursor::in_node(node, |cursor| self.block_reference(cursor)));
            let blocks = blocks.collect::<Result<_>>()?;
            self.func.jump_tables.push(blocks);
            entry.finish()?;
        }
        fields.finish()
    }

    /// Sets the properties that follow from the code. The header may deny one, but not claim one falsely.
    fn derive_properties(&mut self, fields: &mut Fields) -> Result<()> {
        let func = &mut *self.func;
        let is_ssa_reg = |reg| !func.has_defs(reg) || func.only_def(reg).is_some_and(|def| func[def].sub().is_none());
        let derived = [
            ("noPhis", Properties::NO_PHIS, !func.body().any(|inst| func[inst].is_phi()), "it has a PHI"),
            (
                "isSSA",
                Properties::SSA,
                func.virt_regs().all(is_ssa_reg),
                "a register has several defs or a partial one",
            ),
            ("noVRegs", Properties::NO_VREGS, func.num_virt_regs() == 0, "it has virtual registers"),
        ];
        for (key, property, holds, reason) in derived {
            match fields.get(key) {
                Some(node) if node.boolean()? && !holds => {
                    return Err(node.error(format!("the function says {key}, but {reason}")));
                }
                stated => func.properties.set(property, stated.map_or(Ok(holds), Node::boolean)?),
            }
        }
        if func.body().any(|inst| func[inst].is_fake_use()) {
            if let Some(node) = fields.get("hasFakeUses").filter(|node| node.boolean() == Ok(false)) {
                return Err(node.error("the function says that it has no fake uses, but it has one"));
            }
            func.traits |= Traits::FAKE_USES;
        }
        let has_asm = func.body().any(|inst| func[inst].is_inline_asm());
        func.traits.set(Traits::INLINE_ASM, has_asm);
        let rewritten = |inst: Inst| {
            let data = &func[inst];
            data.uses()
                .filter(|used| used.reg().is_some())
                .filter_map(|used| Some(used.reg() == data.op(used.tied_to()?).reg()))
        };
        let all_rewritten = func.body().flat_map(rewritten).reduce(|a, b| a && b) == Some(true);
        func.properties.set(Properties::TIES_REWRITTEN, all_rewritten);
        Ok(())
    }

    fn call_and_debug_info(&mut self, fields: &mut Fields) -> Result<()> {
        if let Some(node) = fields.list("callSites")?.first() {
            return Err(node.error("call site information is given, but nothing uses it"));
        }
        for node in fields.list("calledGlobals")? {
            let mut entry = node.fields()?;
            let (block, offset) = (entry.required("bb")?.number()?, entry.required("offset")?.number::<u32>()?);
            let call =
                self.func.block_numbered(block).and_then(|block| self.func.all_insts(block).nth(offset as usize));
            let call = call
                .filter(|&call| self.func[call].is_call())
                .ok_or_else(|| node.error("there is no call at this place"))?;
            let name = entry.required("callee")?;
            let missing = name.error(format!("the global '{}' is not defined", suggest::clip(name.text()?)));
            let callee = self.func.ir.global_named(name.text()?).ok_or(missing)?;
            self.func.called_globals.push((call, callee, entry.required("flags")?.number()?));
            entry.finish()?;
        }
        for node in fields.list("debugValueSubstitutions")? {
            let mut entry = node.fields()?;
            let mut number = |key| entry.required(key)?.number();
            let (from, to) = ((number("srcinst")?, number("srcop")?), (number("dstinst")?, number("dstop")?));
            self.func.debug_substitutions.push(DebugSubstitution { from, to, sub: number("subreg")? });
            entry.finish()?;
        }
        self.func.last_debug_number = self.func.body().map(|inst| self.func[inst].debug_number()).max().unwrap_or(0);
        Ok(())
    }
}

/// For the target's part of the document.
impl Function {
    pub fn read_phys_reg(&self, node: &Node) -> Result<Reg> {
        Cursor::in_node(node, |cursor| super::register::phys_reg(cursor, self.facts))
    }

    /// Here llc counts objects by position and not by their ids.
    pub fn read_frame_index(&self, node: &Node) -> Result<FrameIndex> {
        let text = node.text()?;
        let is_fixed = text.starts_with("%fixed-stack.");
        let number = text.strip_prefix(if is_fixed { "%fixed-stack." } else { "%stack." });
        let number = number.and_then(|rest| rest.split('.').next()?.parse::<u16>().ok());
        let first = if is_fixed { -(self.frame.num_fixed() as i32) } else { 0 };
        let index = number.map(|number| FrameIndex(first + i32::from(number)));
        index
            .filter(|&index| index.is_fixed() == is_fixed && self.frame.contains(index))
            .ok_or_else(|| node.error("this stack object is not defined"))
    }
}
