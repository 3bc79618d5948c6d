//! The IR module. Expected texts and numbers are those of LLVM 22.

use mirscope_ir::{CallingConv, FloatKind, MachineMetadata, Module};

/// The output of `opt -S`, without its first line.
const PRINTED: &str = include_str!("ir/printed-by-llvm.ll");

#[test]
fn prints_what_llvm_printed() {
    assert_eq!(Module::parse(PRINTED, None).unwrap().print(), PRINTED);
}

#[test]
fn looks_up_what_mir_names() {
    let module = Module::parse(PRINTED, None).unwrap();
    let kernel = module.function(module.global_named("kernel").unwrap()).unwrap();
    assert_eq!(kernel.calling_conv(), CallingConv::AMDGPU_KERNEL);
    assert_eq!((kernel.attr("target-cpu"), kernel.attr("amdgpu-no-queue-ptr")), (Some("gfx942"), Some("")));
    assert!(kernel.has_attr("nounwind"));
    assert_eq!(module.show_in_mir(kernel.value_named("odd name").unwrap()).to_string(), "%ir.\"odd name\"");
    assert_eq!(module.show_block_in_mir(kernel.block_numbered(1).unwrap()).to_string(), "%ir-block.1");

    let second = kernel.value_named("second").unwrap();
    assert_eq!(module.underlying_object(second), kernel.params[0].value);

    let pair = kernel.params[1].attrs.ty("byref").unwrap();
    assert_eq!(
        (module.field_offsets(pair), module.alloc_size(pair), module.abi_align(pair)),
        (&[0, 1, 16][..], 32, 16)
    );
    assert_eq!(module.module_flag_uint("amdhsa_code_object_version"), Some(500));
}

#[test]
fn folds_and_prints_constants() {
    let mut module = Module::parse(PRINTED, None).unwrap();
    for (written, printed) in [
        ("i8 255", "i8 -1"),
        ("i1 1", "i1 true"),
        ("i32 u0x10", "i32 16"),
        ("float 1.0", "float 1.000000e+00"),
        ("float -0.0", "float -0.000000e+00"),
        ("float 0x3FB99999A0000000", "float 0x3FB99999A0000000"),
        ("double 1.0e100", "double 1.000000e+100"),
        ("double 1.234567", "double 0x3FF3C0C9539B8887"),
        ("half 1.5", "half 0xH3E00"),
        ("<2 x i16> <i16 3, i16 3>", "<2 x i16> splat (i16 3)"),
        ("[2 x i8] [i8 65, i8 0]", "[2 x i8] c\"A\\00\""),
        ("{ i32, ptr } { i32 0, ptr null }", "{ i32, ptr } zeroinitializer"),
        ("i32 addrspace(1)* undef", "ptr addrspace(1) undef"),
        ("ptr inttoptr (i64 0 to ptr)", "ptr null"),
        ("ptr addrspace(3) getelementptr (i8, ptr addrspace(3) @0, i32 0)", "ptr addrspace(3) @0"),
    ] {
        let value = module.parse_constant(written).unwrap();
        assert_eq!(module.show_typed(value).to_string(), printed);
    }
    for refused in ["float 0.1", "i32 1.0", "float 1", "ptr @missing", "i32 1 2", "[2 x i8] [i8 1]"] {
        assert!(module.parse_constant(refused).is_err(), "{refused}");
    }
}

#[test]
fn every_half_survives_a_trip_through_double() {
    for kind in [FloatKind::Half, FloatKind::BFloat] {
        assert!((0..=0xffff).all(|bits| kind.narrow_exactly(kind.to_double_bits(bits)) == Some(bits)));
    }
    assert_eq!(FloatKind::Half.to_double_bits(1), 2f64.powi(-24).to_bits());
}

#[test]
fn merges_and_renumbers_metadata() {
    let mut module =
        Module::parse("!a = !{!9, !5, !2}\n!2 = !{!2}\n!5 = !{!7}\n!9 = !{!8}\n!7 = !{}\n!8 = !{}", None).unwrap();
    assert_eq!(module.print(), "\n!a = !{!0, !0, !2}\n\n!0 = !{!1}\n!1 = !{}\n!2 = distinct !{!2}\n");

    let machine = module.parse_machine_metadata(&["!20 = !{!21}", "!21 = distinct !{!21, !2, !\"s\"}"]).unwrap();
    let (list, len) = module.parse_md("!20, align 4", &machine).unwrap();
    assert_eq!(len, 3);
    let mut slots = module.md_slots();
    slots.set_machine_nodes(&module, [list]);
    let printed: Vec<_> =
        slots.machine_nodes().map(|node| module.show_md_definition(node, &slots).to_string()).collect();
    assert_eq!(printed, ["!3 = !{!4}", "!4 = distinct !{!4, !2, !\"s\"}"]);
    assert!(module.parse_md("!20", &MachineMetadata::default()).is_err());
    assert_eq!(module.parse_machine_metadata(&["!20 = !{}", "!21 = !{!22}"]).unwrap_err().0, 1);
}

#[test]
fn drops_debug_info_without_a_version() {
    let module = Module::parse(&PRINTED.replace("Debug Info Version", "other"), None).unwrap();
    assert!(!module.print().contains("dbg"));
}

#[test]
fn errors_point_at_their_line() {
    let deep = format!("\n@g = external global {}i8", "[1 x ".repeat(200));
    for text in [
        "define void @f() {\n  store i32 %x, ptr null\n  ret void\n}",
        "define void @f() {\n  br label %gone\n}",
        "define i32 @f() {\n  ret void\n}",
        "declare void @f()\ndeclare void @f()",
        "\n!a = !{!3}",
        "\n@g = external global %missing",
        &deep,
    ] {
        assert_eq!(Module::parse(text, None).unwrap_err().span.unwrap().line_and_column(text).0, 2, "{text}");
    }
}

#[test]
fn no_cut_of_a_module_panics() {
    let accepted = (0..PRINTED.len()).step_by(3).filter_map(|len| Module::parse(&PRINTED[..len], None).ok());
    assert!(accepted.map(|module| module.print()).all(|text| Module::parse(&text, None).is_ok()));
}
