//! Alias analysis on IR pointers.

use ir::{Module, Op};
use mirscope_ir_analysis::alias::{Location, Rules, Size};
use mirscope_ir_analysis::values::Query;

#[test]
fn tells_apart_what_llvm_does() {
    let ir = Module::parse(include_str!("alias.ll"), None).unwrap();
    assert!(ir.definitions().len() > 15);
    for function in ir.definitions() {
        let stores = ir.instructions(function).filter(|(_, inst)| inst.op == Op::Store);
        let places: Vec<_> = stores.map(|(_, store)| Location::new(store.operands[1], Size::Exactly(4))).collect();
        let (alias, name) = (Rules::basic(function).on(&ir, None), ir[function].name());
        for (a, b) in [(places[0], places[1]), (places[1], places[0])] {
            assert_eq!(alias.are_apart(a, b), name.starts_with("apart"), "{name}");
        }
    }
}

#[test]
fn a_promise_of_bytes_holds_at_aligned_offsets() {
    let text =
        "define void @f(ptr align 8 dereferenceable(12) %p) {\n %q = getelementptr i8, ptr %p, i64 4\n ret void\n}";
    let ir = Module::parse(text, None).unwrap();
    let pointer = ir.func(ir.definitions()[0]).value_named("q").unwrap();
    let is_readable = |size, align| Query::new(&ir).is_readable(pointer, size, align);
    assert!(is_readable(8, 4) && !is_readable(9, 4) && !is_readable(8, 8));
}
