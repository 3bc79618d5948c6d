//! Instruction simplification, with the target's intrinsics, against LLVM's own.

use ir::Module;
use ir_analysis::values::Scope;
use ir_passes::edit::dead::erase_if_dead;
use ir_passes::simplify::simplify;

#[test]
fn every_function_simplifies_as_in_llvm() {
    let parse = |text| Module::parse(text, Some(&amdgpu::Gcn)).unwrap();
    let (mut ir, expected) = (parse(include_str!("simplify.ll")), parse(include_str!("simplify.out")));
    let mut cx = mirscope_amdgpu_ir::new_context(support::Options::default());
    assert_eq!(ir.definitions().len(), expected.definitions().len());
    for (function, model) in ir.definitions().into_iter().zip(expected.definitions()) {
        cx.enter(&ir, function).unwrap();
        let body: Vec<_> = ir.body(function).collect();
        for &inst in &body {
            if let Some(value) = simplify(&mut ir, Scope::new(&cx), inst) {
                ir.replace_uses(inst, value);
            }
        }
        for inst in body {
            erase_if_dead(&mut ir, inst);
        }
        assert_eq!(ir.print_function(function), expected.print_function(model));
    }
}
