//! `frameInfo` and the lists of stack objects.

use super::Reader;
use super::cursor::Cursor;
use crate::yaml::{Fields, Node};
use crate::{Block, CalleeSave, FrameIndex, FrameVariable, Reg, Result, SavePlace, StackId, StackObject, ir, suggest};

impl Reader<'_, '_> {
    pub(super) fn read_frame(&mut self, document: &mut Fields) -> Result<()> {
        let mut fields = document.map("frameInfo")?;
        self.frame_info(&mut fields)?;
        for node in document.list("fixedStack")? {
            self.stack_object(node, true)?;
        }
        for node in document.list("entry_values")? {
            let mut fields = node.fields()?;
            let reg = self.func.read_phys_reg(fields.required("entry-value-register")?)?;
            self.frame_variable(&mut fields, SavePlace::Reg(reg))?;
            fields.finish()?;
        }
        for node in document.list("stack")? {
            self.stack_object(node, false)?;
        }
        self.func.frame.callee_saves_valid |= !self.func.frame.callee_saves.is_empty();
        let mut object =
            |key| fields.filled(key).map(|node| Cursor::in_node(node, |cursor| self.frame_index(cursor))).transpose();
        (self.func.frame.stack_protector, self.func.frame.function_context) =
            (object("stackProtector")?, object("functionContext")?);
        fields.finish()
    }

    fn frame_info(&mut self, fields: &mut Fields) -> Result<()> {
        self.func.frame.save_points = self.points(fields.list("savePoint")?)?;
        self.func.frame.restore_points = self.points(fields.list("restorePoint")?)?;
        let frame = &mut self.func.frame;
        frame.frame_address_taken = fields.flag("isFrameAddressTaken", false)?;
        frame.return_address_taken = fields.flag("isReturnAddressTaken", false)?;
        frame.has_stack_map = fields.flag("hasStackMap", false)?;
        frame.has_patch_point = fields.flag("hasPatchPoint", false)?;
        frame.stack_size = fields.number("stackSize", 0)?;
        frame.offset_adjustment = fields.number::<i32>("offsetAdjustment", 0)?.into();
        frame.require_align(1 << fields.number::<u32>("maxAlignment", 1)?.max(1).ilog2());
        frame.adjusts_stack = fields.flag("adjustsStack", false)?;
        frame.has_calls = fields.flag("hasCalls", false)?;
        frame.max_call_frame_size =
            fields.maybe_number::<u32>("maxCallFrameSize")?.filter(|&size| size != u32::MAX).map(u64::from);
        frame.code_view_saved_bytes = fields.number("cvBytesOfCalleeSavedRegisters", 0)?;
        frame.has_opaque_sp_adjustment = fields.flag("hasOpaqueSPAdjustment", false)?;
        frame.has_va_start = fields.flag("hasVAStart", false)?;
        frame.has_must_tail_in_vararg = fields.flag("hasMustTailInVarArgFunc", false)?;
        frame.has_tail_call = fields.flag("hasTailCall", false)?;
        frame.callee_saves_valid = fields.flag("isCalleeSavedInfoValid", false)?;
        frame.local_size = fields.number::<u32>("localFrameSize", 0)?.into();
        Ok(())
    }

    fn points(&self, nodes: &[Node]) -> Result<Vec<(Block, Vec<Reg>)>> {
        let point = |node: &Node| {
            let mut fields = node.fields()?;
            let block = Cursor::in_node(fields.required("point")?, |cursor| self.block_reference(cursor))?;
            let regs =
                fields.list("registers")?.iter().map(|node| self.func.read_phys_reg(node)).collect::<Result<_>>()?;
            fields.finish().map(|()| (block, regs))
        };
        nodes.iter().map(point).collect()
    }

    fn stack_object(&mut self, node: &Node, is_fixed: bool) -> Result<()> {
        let mut fields = node.fields()?;
        let id = fields.required("id")?;
        let kinds: &[&str] =
            if is_fixed { &["default", "spill-slot"] } else { &["default", "spill-slot", "variable-sized"] };
        let kind = fields.get("type").map_or(Ok("default"), |node| keyword(node, "type", kinds).map(|at| kinds[at]))?;
        let stack_ids = StackId::WORDS.map(|(_, word)| word);
        let stack_id = fields.get("stack-id").map_or(Ok(0), |node| keyword(node, "stack-id", &stack_ids))?;
        let object = StackObject {
            offset: fields.number("offset", 0)?,
            align: fields.alignment("alignment")?.unwrap_or(1),
            stack_id: StackId::WORDS[stack_id].0,
            is_spill_slot: kind == "spill-slot",
            ..StackObject::default()
        };
        let index = if is_fixed {
            self.fixed_object(&mut fields, object)?
        } else {
            self.local_object(&mut fields, object, kind)?
        };
        let table = if is_fixed { &mut self.fixed_stack } else { &mut self.stack };
        if table.insert(id.number()?, index).is_some() {
            return Err(id.error("a stack object with this id is defined already"));
        }
        let (place, is_restored) = (SavePlace::Stack(index), fields.flag("callee-saved-restored", true)?);
        if let Some(node) = fields.filled("callee-saved-register") {
            let reg = self.func.read_phys_reg(node)?;
            self.func.frame.callee_saves.push(CalleeSave { reg, place, is_restored });
        }
        self.frame_variable(&mut fields, place)?;
        fields.finish()
    }

    fn fixed_object(&mut self, fields: &mut Fields, mut object: StackObject) -> Result<FrameIndex> {
        object.size = fields.number("size", 0)?;
        if !object.is_spill_slot {
            (object.is_immutable, object.is_aliased) =
                (fields.flag("isImmutable", false)?, fields.flag("isAliased", false)?);
        }
        let (align, index) = (object.align, self.func.frame.add_fixed(object));
        self.func.frame[index].align = align;
        if self.func.frame[index].stack_id == StackId::Default {
            self.func.frame.require_align(align);
        }
        Ok(index)
    }

    fn local_object(&mut self, fields: &mut Fields, mut object: StackObject, kind: &str) -> Result<FrameIndex> {
        if let Some(node) = fields.filled("name") {
            let is_alloca =
                |&value: &ir::ValueId| self.func.ir.instruction(value).is_some_and(|it| it.op == ir::Op::Alloca);
            let alloca = self.func.ir_function().value_named(node.text()?).filter(is_alloca);
            let missing = || node.error("the IR function has no alloca of this name");
            object.alloca = Some(alloca.ok_or_else(missing)?);
        }
        if kind == "variable-sized" {
            (self.func.frame.has_variable_sized_objects, object.stack_id) = (true, StackId::Default);
        } else {
            object.size = fields.required("size")?.number()?;
        }
        object.local_offset = fields.maybe_number("local-offset")?;
        Ok(self.func.frame.add(object))
    }

    fn frame_variable(&mut self, fields: &mut Fields, place: SavePlace) -> Result<()> {
        let mut node =
            |key| fields.filled(key).map(|node| Cursor::in_node(node, |cursor| self.metadata_node(cursor))).transpose();
        let (variable, expression, loc) =
            (node("debug-info-variable")?, node("debug-info-expression")?, node("debug-info-location")?);
        if variable.or(expression).or(loc).is_some() {
            self.func.frame.variables.push(FrameVariable { place, variable, expression, loc });
        }
        Ok(())
    }
}

/// The index of the node's text among `known`.
pub(super) fn keyword(node: &Node, what: &str, known: &[&str]) -> Result<usize> {
    let text = node.text()?;
    known
        .iter()
        .position(|&word| word == text)
        .ok_or_else(|| suggest::unknown(what, text, known.iter().copied()).at(node.span))
}
