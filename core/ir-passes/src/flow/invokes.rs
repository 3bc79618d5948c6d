//! A GPU cannot unwind, so a call that could becomes a plain one.
//!
//! ```text
//! invoke void @f() to label %ok unwind label %pad   =>   call void @f()
//!                                                        br label %ok
//! ```

use crate::prelude::*;

pub static PASS: Pass = Pass {
    name: "lowerinvoke",
    title: "Lower invoke and unwind, for unwindless code generators",
    sentence: "Turns each invoke into a call and a jump.",
    run: Run::Function(run),
    ..Pass::BASE
};

fn run(ir: &mut Module, function: GlobalId, cx: &mut Context) -> Result<()> {
    for block in ir.blocks(function).to_vec() {
        let invoke = ir.end(block);
        let (Op::Invoke, &[normal, unwind]) = (ir[invoke].op, &ir[invoke].blocks[..]) else { continue };
        let draft = Draft { op: Op::Call, flags: Flags::empty(), blocks: Vec::new(), ..ir[invoke].draft() };
        let call = Builder::before(ir, invoke).force(draft);
        ir.take_name(call, invoke);
        ir.replace_uses(invoke, call);
        ir.insert(Pos::Before(invoke), Draft::jump(normal), "");
        ir.remove_predecessor(unwind, block, false);
        ir.erase(invoke);
        cx.did(call, || "dropped the way on which this call would unwind");
    }
    Ok(())
}
