//! Instruction selection as the first machine pass of a command that starts from LLVM IR.

use std::cell::RefCell;
use std::rc::Rc;

use amdgpu_passes::ssa::select_nothing;
use codegen::analysis::Aliasing;
use codegen::manager::WithoutBlocks;
use codegen::{Context, Pass};
use dag::film::Film;
use ir_analysis::alias::Rules;
use mir::{Error, Function, Result};
use support::flags::Flags;

use crate::flags_before_mir::UNREAD_BY_SELECTION;

pub(crate) static PASS: Pass = Pass {
    sentence: "Turns the function's LLVM IR into machine instructions.",
    without_blocks: WithoutBlocks::Runs,
    run,
    ..select_nothing::PASS
};

/// What selection takes over from the IR passes.
pub(crate) struct Prelude {
    /// Those that have run. Some of them add to what alias analysis knows, for selection and for the machine passes.
    pub passes: Vec<&'static ir_passes::manager::Pass>,
    pub film: Option<Rc<RefCell<Film>>>,
}

fn run(func: &mut Function, cx: &mut Context) -> Result<()> {
    let prelude = cx.require::<Prelude>()?;
    let (mut ir_context, film) = (amdgpu_dag::context_after(&prelude.passes, &func.options), prelude.film.clone());
    ir_context.provide(cx.get_or_default::<Rc<amdgpu_dag::Callees>>().clone());
    // At -O0 selection asks for no alias analysis, so the passes that take it if it is there find none.
    if func.options.level > 0 {
        cx.put(Aliasing::with(Rules::new(func.id, &ir_context)));
    }
    *func = amdgpu_dag::make_code(func.clone(), ir_context, film)?;
    Ok(())
}

pub(crate) fn check(flags: &Flags) -> Result<()> {
    let is_unread = |name: &str| UNREAD_BY_SELECTION.iter().any(|row| row.0 == name);
    match flags.iter().find(|setting| is_unread(setting.spec.name)) {
        Some(setting) => Err(Error::unsupported(format_args!("{setting} in instruction selection"))),
        None => Ok(()),
    }
}
