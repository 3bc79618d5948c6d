//! Turns a function's LLVM IR into generic instructions. The engine does that, but for the calling conventions.
//!
//! ```text
//! define float @f(float %x) {        %0:_(s32) = COPY $vgpr0
//!   ret float %x                =>   $vgpr0 = COPY %0
//! }                                  SI_RETURN implicit $vgpr0
//! ```

mod arguments;
mod calls;
mod handover;
mod passing;

use gisel::translate::{Failure, Target};
use ir_passes::llc_remarks::{MISSED, selects};

use self::prelude::*;
use crate::failure::{ABORT, Complaint, fail};

mod prelude {
    pub use amdgpu::calls::{Assigner, Scheme};
    pub use amdgpu_facts::op::*;
    pub use dag::build::Passing;
    pub use dag::prelude::{Extension, Ty};
    pub use gisel::translate::{Outcome, Stop, Translator};
    pub use mir::ir::{CallingConv, TypeId, ValueId};
    pub use mir::{MemBase, MemFlags, MemOperand};

    pub(crate) use crate::prelude::*;

    pub const S32: Llt = Llt::S32;
    pub const CONSTANT_POINTER: Llt = Llt::pointer(amdgpu::address_space::CONSTANT, 64);
}

const AUTHOR: &str = "gisel-irtranslator";

pub static PASS: Pass = Pass {
    name: "irtranslator",
    is_legacy_only: true,
    title: "IRTranslator",
    sentence: "Turns the function's LLVM IR into generic machine instructions.",
    group: Group::Selection,
    without_blocks: WithoutBlocks::Runs,
    flags: &[ABORT.spec],
    run: linked(run),
    ..Pass::BASE
};

/// In the context of a function that has come from IR.
pub(crate) struct Translated;

fn run(func: &mut Function, cx: &mut Context) -> Result<()> {
    if func.num_blocks() > 0 {
        return Err(Error::unsupported("irtranslator on a function that has code"));
    }
    cx.put(Translated);
    let mut ir_context = amdgpu_dag::prepare(func, cx);
    let (legal, mut failures) = (amdgpu_dag::enter(func, &mut ir_context)?, Vec::new());
    let outcome = gisel::translate::run(func, (&ir_context, legal), &Conventions, &mut failures);
    // The verifier needs these even if the pipeline stops here.
    func.freeze_reserved();
    failures.into_iter().try_for_each(|failure| report(func, failure)).and(outcome)
}

/// Unlike the later passes, llc's translator aborts.
fn report(func: &mut Function, failure: Failure) -> Result<()> {
    let ir = &func.ir;
    let (mut text, span, mut place) = (String::new(), func.span, ir.subprogram_of(func.id));
    let error = match failure {
        Failure::Arguments => {
            Error::crash(format!("unable to lower arguments: {}", ir.show_type(func.global().value_type))).at(span)
        }
        Failure::Constant(value) => {
            Error::crash(format!("unable to translate constant: {}", ir.show_type(ir.value_type(value)))).at(span)
        }
        Failure::Instruction(inst) => {
            place = ir[inst].loc();
            if selects(&func.options.flags, MISSED, AUTHOR)? {
                text = format!(": '{}'", quote(ir, inst));
            }
            let callee =
                ir.intrinsic(inst).and(ir.callee(inst)).map_or(String::new(), |it| format!(" {}", ir[it].name()));
            Error::crash(format!("unable to translate instruction: {}{callee}", ir[inst].op.name())).at(ir[inst].span)
        }
    };
    let complaint = Complaint { author: AUTHOR, text: format!("{}{text}", error.message), place };
    fail(func, error.with_help("-global-isel-abort=0 leaves such a function to the DAG"), complaint)
}

/// The instruction as it stands in its block, with its attachments.
fn quote(ir: &mir::ir::Module, inst: ValueId) -> String {
    let (text, earlier) = (ir.print_blocks(&[ir[inst].parent]), ir.insts(ir[inst].parent).take_while(|&it| it != inst));
    let lines = text.lines().filter(|line| line.starts_with("  ") && !line.starts_with("    #dbg_"));
    let count = if ir[inst].op.is_terminator() { usize::MAX } else { 1 };
    lines.skip(earlier.count()).take(count).collect::<Vec<_>>().join("\n")
}

struct Conventions;

impl Target for Conventions {
    fn receive(&self, t: &mut Translator, arguments: &[(usize, Vec<Reg>)]) -> Outcome {
        match t.b.info().convention {
            CallingConv::AMDGPU_KERNEL => arguments::load_from_segment(t, arguments),
            _ => arguments::receive(t, arguments),
        }
    }

    fn leave(&self, t: &mut Translator, result: &[Reg]) -> Outcome {
        arguments::leave(t, result)
    }

    fn call(&self, t: &mut Translator, call: ValueId, results: &[Reg], arguments: Vec<Vec<Reg>>) -> Outcome {
        calls::call(t, call, results, arguments)
    }

    fn forwards(&self, intrinsic: mir::Intrinsic) -> bool {
        matches!(intrinsic, intrinsic::CS_CHAIN | intrinsic::CALL_WHOLE_WAVE)
    }

    fn rounding_register(&self) -> Reg {
        reg::MODE
    }
}
