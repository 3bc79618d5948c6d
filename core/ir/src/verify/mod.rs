//! The verifier: LLVM's rules for a well-formed module. It stops at the first broken one.
//!
//! Where tests look for llc's message, the error has llc's words.

mod attrs;
mod calls;
mod convergence;
mod debug;
mod flow;
mod globals;
mod inline_asm;
mod instructions;
mod intrinsics;
mod metadata;
mod tbaa;
mod typing;

use rustc_hash::FxHashSet;
use support::{Error, Flag, Result, suggest};

pub(crate) use self::metadata::behaviour;
use crate::{GlobalId, MdId, MdKind, Module, ValueId};

pub const NO_VERIFIER: Flag<bool> = Flag::switch("disable-verify", false, "Leaves out the IR verifier.");

/// An error with this message, unless the rule holds. The verifier adds the place.
pub fn require(holds: bool, message: &str) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::input(message)) }
}

/// What has been found sound already, and is not looked at again.
struct Verifier<'m> {
    ir: &'m Module,
    intrinsics: FxHashSet<GlobalId>,
    nodes: FxHashSet<MdId>,
    attachments: FxHashSet<(MdKind, MdId)>,
}

impl Module {
    pub fn verify(&self) -> Result<()> {
        let mut verifier = Verifier::new(self);
        for (function, _) in self.functions() {
            verifier.function(function)?;
        }
        for (id, _) in self.globals().filter(|(_, global)| global.as_function().is_none()) {
            globals::check(self, id).map_err(|error| self.fault_in(id, error))?;
        }
        globals::check_alias_cycles(self)?;
        verifier.named_metadata()
    }

    pub fn verify_function(&self, function: GlobalId) -> Result<()> {
        Verifier::new(self).function(function)
    }

    fn fault_in(&self, global: GlobalId, error: Error) -> Error {
        let name = self.show_global(global).to_string();
        error.at(self[global].span).with_detail(format!("in {}", suggest::clip(&name)))
    }

    /// The line of an instruction that a pass has made or changed no longer shows it, so it is quoted.
    fn fault_at(&self, inst: ValueId, error: Error) -> Error {
        const MAX_QUOTED: usize = 400;
        let text = self.show_inst(inst).to_string();
        error.at(self[inst].span).with_detail(format!("in {}", &text[..text.floor_char_boundary(MAX_QUOTED)]))
    }
}

impl<'m> Verifier<'m> {
    fn new(ir: &'m Module) -> Verifier<'m> {
        Verifier {
            ir,
            intrinsics: FxHashSet::default(),
            nodes: FxHashSet::default(),
            attachments: FxHashSet::default(),
        }
    }

    fn function(&mut self, function: GlobalId) -> Result<()> {
        let ir = self.ir;
        globals::check(ir, function).map_err(|error| ir.fault_in(function, error))?;
        self.function_attachments(function).map_err(|error| ir.fault_in(function, error))?;
        if ir[function].is_declaration() {
            return Ok(());
        }
        let dominators = flow::check_blocks(ir, function)?;
        for inst in ir.body(function) {
            let result = flow::check_operands(ir, &dominators, inst).and_then(|()| self.instruction(inst));
            result.map_err(|error| ir.fault_at(inst, error))?;
        }
        convergence::check(ir, function, &dominators)
    }

    fn instruction(&mut self, inst: ValueId) -> Result<()> {
        let ir = self.ir;
        ir.check_types(&ir[inst])?;
        instructions::check(ir, inst)?;
        if ir[inst].op.is_call() {
            self.call(inst)?;
        }
        self.instruction_attachments(inst)?;
        ir.dialect().map_or(Ok(()), |dialect| dialect.verify_instruction(ir, inst))
    }
}
