//! Alias analysis on IR pointers.

use mir::ir::{Module, Op};
use mirscope_codegen::analysis::Aliasing;

#[test]
fn tells_apart_what_llvm_does() {
    let ir = Module::parse(include_str!("alias.ll"), None).unwrap();
    let definitions: Vec<_> = ir.functions().filter(|(_, function)| !function.is_declaration()).collect();
    assert!(definitions.len() > 15);
    for (function, _) in definitions {
        let stores = ir.instructions(function).filter(|(_, inst)| inst.op == Op::Store);
        let places: Vec<_> = stores.map(|(_, store)| (store.operands[1], Some(4))).collect();
        let name = ir.global(function).name();
        for (a, b) in [(places[0], places[1]), (places[1], places[0])] {
            assert_eq!(Aliasing::new().are_apart(&ir, function, a, b), name.starts_with("apart"), "{name}");
        }
    }
}
