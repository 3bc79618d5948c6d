use mir::Intrinsic;
use mir::ir::{Dialect, FloatKind, Module, Type, intrinsic};
use mirscope_amdgpu_target::Gcn;

#[test]
fn every_intrinsic_has_attributes_that_parse() {
    let mut module = Module::new(Some(&Gcn));
    let int = module.int_type(32);
    let signature = module.intern_type(Type::Function { result: int, params: [int; 40].into(), variadic: false });
    let all: Vec<_> = (0..).map(Intrinsic).take_while(|&id| Gcn.intrinsic(id).is_some()).collect();
    let with_nounwind = all.iter().filter(|&&id| module.intrinsic_attrs(id, signature).0.has("nounwind")).count();
    assert!(with_nounwind > 1500, "{with_nounwind}");
}

#[test]
fn overloads_are_found_and_named() {
    let mut module = Module::new(Some(&Gcn));
    let (bit, int, global) = (module.int_type(1), module.int_type(32), module.ptr_type(1));
    let half = module.intern_type(Type::Float(FloatKind::Half));
    let [bits, ints, pointers, halves] =
        [bit, int, global, half].map(|element| module.intern_type(Type::Vector { len: 2, element, scalable: false }));
    let pair = module.intern_type(Type::Struct { fields: [ints, bits].into(), packed: false });
    for (id, result, params, name) in [
        (intrinsic::UADD_WITH_OVERFLOW, pair, &[ints, ints][..], Some("llvm.uadd.with.overflow.v2i32")),
        (intrinsic::UADD_WITH_OVERFLOW, pair, &[ints, int], None),
        (intrinsic::IS_FPCLASS, bits, &[halves, int], Some("llvm.is.fpclass.v2f16")),
        (intrinsic::IS_FPCLASS, bit, &[halves, int], None),
        (intrinsic::MASKED_GATHER, halves, &[pointers, bits, halves], Some("llvm.masked.gather.v2f16.v2p1")),
        (intrinsic::VECTOR_REDUCE_ADD, int, &[ints], Some("llvm.vector.reduce.add.v2i32")),
        (intrinsic::FABS, int, &[int], None),
    ] {
        let overloads = module.intrinsic_overloads(id, result, params);
        assert_eq!(overloads.map(|types| module.mangled_name(id, &types)).as_deref(), name);
    }
}
