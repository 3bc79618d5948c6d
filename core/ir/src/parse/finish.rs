//! What is left to do at the end of a module's text: all that was used must have been defined.

use support::{Arrange, Error, Result, Span, suggest};

use super::{Parser, fail, first_undefined, undefined};
use crate::{Intrinsic, Module, Name, TypeId, Use, ValueId};

impl Parser<'_> {
    pub(super) fn finish_module(&mut self) -> Result<()> {
        if let Some(((_, name), span)) = first_undefined(&self.pending_blocks) {
            return fail(span, format!("use of undefined block '%{name}'"));
        }
        if let Some((name, span)) = self.undefined_types.iter().min_by_key(|(_, span)| **span) {
            let defined = self.module.types.by_name.keys().filter(|name| !self.undefined_types.contains_key(*name));
            return Err(undefined("type", '%', name, defined).at(*span));
        }
        for (_, global) in self.module.globals() {
            if let Some(name) = global.comdat.as_ref().filter(|name| !self.module.comdats.contains_key(*name)) {
                return fail(global.span, format!("use of undefined comdat '${}'", suggest::clip(name)));
            }
        }
        let intrinsics = self.undeclared_intrinsics()?;
        if let Some((_, error)) = self.undefined_node() {
            return Err(error);
        }
        self.apply_groups();
        self.unique_module_nodes();
        self.module.lay_out_all_types();
        self.module.fill_in_alignments();
        for (name, stand_in, span) in intrinsics {
            for call in self.module.uses(stand_in).collect::<Vec<_>>() {
                self.module.declare_for(call, &name, span)?;
            }
        }
        Ok(())
    }

    /// An intrinsic can be called without a declaration, and no other global can. Each comes with its first use.
    fn undeclared_intrinsics(&self) -> Result<Vec<(String, ValueId, Span)>> {
        let module = &*self.module;
        let mut missing: Vec<_> =
            self.pending_globals.iter().filter_map(|(name, it)| Some((name, it.id, it.undefined_at?))).collect();
        missing.arrange_by(|a, b| a.0.cmp(b.0));
        let is_callee = |at: Use| {
            module.instruction(at.user).is_some_and(|inst| inst.op.is_call() && at.index + 1 == inst.operands.len())
        };
        let check = |(name, stand_in, span): (&Name, ValueId, Span)| match name.text() {
            Some(name) if name.starts_with("llvm.") => {
                if !module.uses(stand_in).all(is_callee) || !module.metadata_users(stand_in).is_empty() {
                    return fail(span, "intrinsic can only be used as callee");
                }
                Ok((name.to_owned(), stand_in, span))
            }
            _ => Err(undefined("value", '@', name, module.globals().map(|(_, global)| &global.name)).at(span)),
        };
        missing.into_iter().map(check).collect()
    }
}

impl Module {
    /// Declares the intrinsic that a call names, for the types of that call. Errors point at `span`.
    fn declare_for(&mut self, callee: Use, name: &str, span: Span) -> Result<()> {
        let signature = self[callee.user].as_call().map_or(TypeId::VOID, |call| call.signature);
        let intrinsic = self.intrinsic_named(name);
        if let Some((intrinsic, overloads)) = intrinsic.and_then(|it| Some((it, self.overloads_of(it, signature)?))) {
            let declared = self.declare_intrinsic(intrinsic, &overloads);
            self.set_use(callee, self[declared].value);
            return Ok(());
        }
        // It may be an old one.
        let declared = self.add_function(name, signature);
        self.global_mut(declared).span = span;
        self.set_use(callee, self[declared].value);
        if self.upgrade_intrinsic(declared)? || self.dialect().is_none() {
            return Ok(());
        }
        let error = match intrinsic {
            Some(known) => Error::input("invalid intrinsic signature").with_help(self.describe_signature(known)),
            None => self.unknown_intrinsic(name),
        };
        Err(error.at(span))
    }

    fn unknown_intrinsic(&self, name: &str) -> Error {
        let known = (0..).map_while(|number| Some(self.dialect()?.intrinsic(Intrinsic(number))?.name));
        let known: Vec<Name> = known.map(|name| Name::Text(name.into())).collect();
        let mut error = undefined("intrinsic", '@', &Name::Text(name.into()), known.iter());
        error.message = format!("unknown intrinsic '{}'", suggest::clip(name));
        error
    }
}
