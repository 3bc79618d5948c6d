//! A function's YAML document.

use super::{FunctionSpans, Printer};
use crate::yaml::Writer;
use crate::{Arrange, Block, FrameIndex, FrameVariable, Properties, Reg, SavePlace, Span, Traits};

#[derive(Clone, Copy)]
pub(crate) enum HeaderFlag {
    Property(Properties),
    Trait(Traits),
}

/// The booleans at the top of a document, in their order.
pub(crate) const HEADER_FLAGS: [(&str, HeaderFlag); 20] = {
    use HeaderFlag::{Property, Trait};
    [
        ("exposesReturnsTwice", Trait(Traits::RETURNS_TWICE)),
        ("legalized", Property(Properties::LEGALIZED)),
        ("regBankSelected", Property(Properties::BANKS_SELECTED)),
        ("selected", Property(Properties::SELECTED)),
        ("failedISel", Property(Properties::FAILED_ISEL)),
        ("tracksRegLiveness", Property(Properties::TRACKS_LIVENESS)),
        ("hasWinCFI", Trait(Traits::WIN_CFI)),
        ("noPhis", Property(Properties::NO_PHIS)),
        ("isSSA", Property(Properties::SSA)),
        ("noVRegs", Property(Properties::NO_VREGS)),
        ("hasFakeUses", Trait(Traits::FAKE_USES)),
        ("callsEHReturn", Trait(Traits::CALLS_EH_RETURN)),
        ("callsUnwindInit", Trait(Traits::CALLS_UNWIND_INIT)),
        ("hasEHContTarget", Trait(Traits::EH_CONT_TARGET)),
        ("hasEHScopes", Trait(Traits::EH_SCOPES)),
        ("hasEHFunclets", Trait(Traits::EH_FUNCLETS)),
        ("isOutlined", Trait(Traits::OUTLINED)),
        ("debugInstrRef", Trait(Traits::DEBUG_INST_REFS)),
        ("failsVerification", Property(Properties::FAILS_VERIFICATION)),
        ("tracksDebugUserValues", Property(Properties::TRACKS_DEBUG_VALUES)),
    ]
};

/// A reader works these out from the code when they are absent, so they are printed even when false.
const DERIVED_FLAGS: [&str; 4] = ["noPhis", "isSSA", "noVRegs", "hasFakeUses"];

impl Printer<'_> {
    pub(super) fn document(&self, text: &mut String, simplify: bool) -> FunctionSpans {
        let (func, start) = (self.func, text.len());
        text.push_str("---");
        let out = &mut Writer::new(text, simplify);
        self.header(out);
        self.registers(out);
        out.map("frameInfo", true, |out| self.frame_info(out));
        self.stack_objects(out);
        self.tables(out);
        out.map("machineFunctionInfo", true, |out| func.target.write_info(func, out));
        self.optional_tables(out);
        if func.num_blocks() > 0 || !simplify {
            out.always("body", " |");
        }
        text.push('\n');
        let mut spans = FunctionSpans { name: func.name.clone(), ..FunctionSpans::default() };
        self.body(text, simplify, &mut spans);
        text.push_str("...\n");
        FunctionSpans { whole: Span::new(start, text.len()), ..spans }
    }

    fn header(&self, out: &mut Writer) {
        out.text("name", &self.func.name, "\0");
        out.always("alignment", self.func.align);
        for (key, flag) in HEADER_FLAGS {
            let on = match flag {
                HeaderFlag::Property(property) => self.func.properties.contains(property),
                HeaderFlag::Trait(it) => self.func.traits.contains(it),
            };
            if DERIVED_FLAGS.contains(&key) { out.always(key, on) } else { out.flag(key, on) }
        }
    }

    fn registers(&self, out: &mut Writer) {
        let func = self.func;
        out.list("registers", func.virt_regs().filter(|&reg| func[reg].name.is_none()), |out, reg| {
            out.braces(|out| {
                out.always("id", reg.index());
                out.always("class", func.class_or_bank_name(reg));
                out.text("preferred-register", &func.reg_in_yaml(func[reg].simple_hint()), "");
                let flags =
                    func.target.virt_reg_flags().iter().enumerate().filter(|(bit, _)| func[reg].flags >> bit & 1 == 1);
                out.flow_list("flags", &flags.map(|(_, &name)| name.to_owned()).collect::<Vec<_>>(), false);
            });
        });
        out.list("liveins", &func.live_ins, |out, live| {
            out.braces(|out| {
                out.text("reg", &func.show_reg(live.phys).to_string(), "");
                out.text("virtual-reg", &func.reg_in_yaml(live.virt), "");
            });
        });
        if let Some(regs) = &func.own_callee_saved {
            out.flow_list(
                "calleeSavedRegisters",
                &regs.iter().map(|&reg| func.reg_in_yaml(reg)).collect::<Vec<_>>(),
                true,
            );
        }
    }

    fn frame_info(&self, out: &mut Writer) {
        let frame = &self.func.frame;
        let object = |index: Option<FrameIndex>| {
            index.map_or(String::new(), |index| self.func.show_frame_index(index).to_string())
        };
        out.flag("isFrameAddressTaken", frame.frame_address_taken);
        out.flag("isReturnAddressTaken", frame.return_address_taken);
        out.flag("hasStackMap", frame.has_stack_map);
        out.flag("hasPatchPoint", frame.has_patch_point);
        out.value("stackSize", frame.stack_size, 0);
        out.value("offsetAdjustment", frame.offset_adjustment as i32, 0);
        out.always("maxAlignment", frame.max_align as u32);
        out.flag("adjustsStack", frame.adjusts_stack);
        out.flag("hasCalls", frame.has_calls);
        out.text("stackProtector", &object(frame.stack_protector), "");
        out.text("functionContext", &object(frame.function_context), "");
        out.value("maxCallFrameSize", frame.max_call_frame_size.map_or(u32::MAX, |size| size as u32), u32::MAX);
        out.value("cvBytesOfCalleeSavedRegisters", frame.code_view_saved_bytes, 0);
        out.flag("hasOpaqueSPAdjustment", frame.has_opaque_sp_adjustment);
        out.flag("hasVAStart", frame.has_va_start);
        out.flag("hasMustTailInVarArgFunc", frame.has_must_tail_in_vararg);
        out.flag("hasTailCall", frame.has_tail_call);
        out.flag("isCalleeSavedInfoValid", frame.callee_saves_valid);
        out.value("localFrameSize", frame.local_size as u32, 0);
        self.points(out, "savePoint", &frame.save_points);
        self.points(out, "restorePoint", &frame.restore_points);
    }

    fn points(&self, out: &mut Writer, key: &str, points: &[(Block, Vec<Reg>)]) {
        if points.is_empty() {
            return;
        }
        let mut points: Vec<_> =
            points.iter().map(|(block, regs)| (self.func.show_block(*block).to_string(), regs)).collect();
        points.arrange();
        out.list(key, points, |out, (block, regs)| {
            let mut regs: Vec<String> = regs.iter().map(|&reg| self.func.reg_in_yaml(reg)).collect();
            regs.arrange();
            out.text("point", &block, "");
            out.list("registers", regs, |out, reg| out.item_text(&reg));
        });
    }

    fn stack_objects(&self, out: &mut Writer) {
        let frame = &self.func.frame;
        let is_live = |&index: &FrameIndex| !frame[index].is_dead;
        let object = |out: &mut Writer, index| out.braces(|out| self.stack_object(out, index));
        out.list("fixedStack", frame.fixed_indices().filter(is_live), object);
        out.list("stack", frame.local_indices().filter(is_live), object);
        let in_regs = frame
            .variables
            .iter()
            .filter_map(|it| if let SavePlace::Reg(reg) = it.place { Some((reg, it)) } else { None });
        out.list("entry_values", in_regs, |out, (reg, variable)| {
            out.braces(|out| {
                out.text("entry-value-register", &self.func.reg_in_yaml(reg), "");
                self.variable(out, Some(variable));
            });
        });
    }

    fn stack_object(&self, out: &mut Writer, index: FrameIndex) {
        let (func, frame) = (self.func, &self.func.frame);
        let (object, place) = (&frame[index], SavePlace::Stack(index));
        let is_variable = !index.is_fixed() && !object.is_spill_slot && object.is_variable_sized();
        out.always("id", frame.printed_number(index));
        if !index.is_fixed() {
            out.text("name", func.stack_object_name(index).unwrap_or(""), "");
        }
        out.value(
            "type",
            if object.is_spill_slot {
                "spill-slot"
            } else if is_variable {
                "variable-sized"
            } else {
                "default"
            },
            "default",
        );
        out.value("offset", object.offset, 0);
        if !is_variable {
            out.value("size", object.size, 0);
        }
        out.always("alignment", object.align);
        out.value("stack-id", object.stack_id.word(), "default");
        if index.is_fixed() && !object.is_spill_slot {
            out.flag("isImmutable", frame.is_immutable(index));
            out.flag("isAliased", object.is_aliased);
        }
        let save = frame.callee_saves.iter().rfind(|save| save.place == place);
        out.text("callee-saved-register", &func.reg_in_yaml(save.map_or(Reg::NONE, |save| save.reg)), "");
        out.value("callee-saved-restored", save.is_none_or(|save| save.is_restored), true);
        if let Some(offset) = object.local_offset {
            out.always("local-offset", offset);
        }
        self.variable(out, frame.variables.iter().find(|variable| variable.place == place));
    }

    fn variable(&self, out: &mut Writer, variable: Option<&FrameVariable>) {
        let nodes = variable.map_or([None; 3], |it| [it.variable, it.expression, it.loc]);
        for (key, node) in
            ["debug-info-variable", "debug-info-expression", "debug-info-location"].into_iter().zip(nodes)
        {
            out.text(key, &node.map_or(String::new(), |node| self.metadata(node).to_string()), "");
        }
    }

    fn tables(&self, out: &mut Writer) {
        out.value("callSites", "[]", "[]");
        out.list("debugValueSubstitutions", &self.func.debug_substitutions, |out, it| {
            let entries = [
                ("srcinst", it.from.0),
                ("srcop", it.from.1),
                ("dstinst", it.to.0),
                ("dstop", it.to.1),
                ("subreg", it.sub),
            ];
            out.braces(|out| entries.into_iter().for_each(|(key, number)| out.always(key, number)));
        });
        out.list("constants", self.func.constant_pool.iter().enumerate(), |out, (id, &(value, align))| {
            out.always("id", id);
            out.text("value", &self.func.ir.show_typed(value).to_string(), "");
            out.always("alignment", align);
            out.flag("isTargetSpecific", false);
        });
    }

    /// The tables that are left out when they are empty.
    fn optional_tables(&self, out: &mut Writer) {
        let func = self.func;
        if !func.jump_tables.is_empty() {
            out.map("jumpTable", true, |out| {
                out.always("kind", func.jump_table_kind);
                out.list("entries", func.jump_tables.iter().enumerate(), |out, (id, blocks)| {
                    out.always("id", id);
                    out.flow_list(
                        "blocks",
                        &blocks.iter().map(|&block| func.show_block(block).to_string()).collect::<Vec<_>>(),
                        false,
                    );
                });
            });
        }
        let nodes = self.slots().machine_nodes().map(|node| func.ir.show_md_definition(node, self.slots()).to_string());
        out.text_list("machineMetadataNodes", &nodes.collect::<Vec<_>>());
        let mut calls = Vec::new();
        for &(call, callee, flags) in func.called_globals.iter().filter(|(call, ..)| !func[*call].is_erased()) {
            let block = func.block_of(call);
            calls.push((func[block].number(), func.all_insts_between(func.start(block), call).count(), callee, flags));
        }
        calls.arrange();
        if !calls.is_empty() {
            out.list("calledGlobals", calls, |out, (block, offset, callee, flags)| {
                out.always("bb", block);
                out.always("offset", offset);
                out.text("callee", func.ir.global(callee).name(), "");
                out.always("flags", flags);
            });
        }
    }
}

impl crate::Function {
    /// A register as YAML fields hold it: empty for none, and a virtual one by its number.
    pub fn reg_in_yaml(&self, reg: Reg) -> String {
        match reg.some() {
            None => String::new(),
            Some(_) if reg.is_virt() => format!("%{}", reg.index()),
            Some(_) => self.show_reg(reg).to_string(),
        }
    }
}
