//! An intrinsic that looks across lanes has nothing to do if all lanes hold the same.
//!
//! ```text
//! %r = call i32 @llvm.amdgcn.readlane(i32 %uniform, i32 3)     =>    %uniform
//! %b = call i64 @llvm.amdgcn.ballot(i1 %c);  icmp ne %b, 0     =>    %c
//! ```

use amdgpu_facts::intrinsic as amdgcn;

use crate::prelude::*;

pub static PASS: Pass = Pass {
    name: "amdgpu-uniform-intrinsic-combine",
    title: "AMDGPU Uniform Intrinsic Combine",
    sentence: "Removes readlane, permlane64 and tests of ballot where the operand is uniform.",
    optional: true,
    run: Run::Function(run),
    ..Pass::BASE
};

fn run(ir: &mut Module, function: GlobalId, cx: &mut Context) -> Result<()> {
    let crosses_lanes =
        |&inst: &ValueId| matches!(ir.intrinsic(inst), Some(amdgcn::READLANE | amdgcn::PERMLANE64 | amdgcn::BALLOT));
    let calls: Vec<ValueId> = ir.body(function).filter(crosses_lanes).collect();
    if calls.is_empty() {
        return Ok(());
    }
    let (uniformity, mut made) = (Uniformity::new(ir, function, cx), FxHashSet::default());
    for call in calls {
        let source = ir[call].operands[0];
        if !made.contains(&source) && uniformity.is_divergent_use(ir, Use { user: call, index: 0 }) {
            continue;
        }
        if ir.intrinsic(call) != Some(amdgcn::BALLOT) {
            cx.did(call, || "replaced by its operand, which is the same in all lanes");
            ir.replace(call, source);
            continue;
        }
        for test in ir.users(call).collect::<Vec<_>>() {
            let answer =
                match ir[test].predicate().filter(|_| ir[test].operands.iter().any(|&operand| ir.is_zero(operand))) {
                    Some(Predicate::Ne) => source,
                    Some(Predicate::Eq) => {
                        let operands = [source, ir.boolean(true)];
                        let negation = ir.insert(Pos::Before(test), Draft::new(Op::Xor, TypeId::I1, &operands), "");
                        ir.set_origin(negation, test);
                        made.insert(negation);
                        negation
                    }
                    _ => continue,
                };
            cx.did(test, || "asks the uniform condition itself, not its ballot");
            ir.replace_uses(test, answer);
        }
        if !ir.is_used(call) {
            ir.erase(call);
        }
    }
    Ok(())
}
