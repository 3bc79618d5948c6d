//! The names of DWARF's constants. Generated from LLVM (see NOTICE); do not edit.

use super::Words;

pub(crate) const TAGS: Words = Words { prefix: "DW_TAG_", runs: &[
    (0, "null array_type class_type entry_point enumeration_type formal_parameter"),
    (8, "imported_declaration"),
    (10, "label lexical_block"),
    (13, "member"),
    (15, "pointer_type reference_type compile_unit string_type structure_type"),
    (21, "subroutine_type typedef union_type unspecified_parameters variant common_block common_inclusion inheritance inlined_subroutine module ptr_to_member_type set_type subrange_type with_stmt access_declaration base_type catch_block const_type constant enumerator file_type friend namelist namelist_item packed_type subprogram template_type_parameter template_value_parameter thrown_type try_block variant_part variable volatile_type dwarf_procedure restrict_type interface_type namespace imported_module unspecified_type partial_unit imported_unit"),
    (63, "condition shared_type type_unit rvalue_reference_type template_alias coarray_type generic_subrange dynamic_type atomic_type call_site call_site_parameter skeleton_unit immutable_type"),
    (16513, "MIPS_loop"),
    (16641, "format_label function_template class_template GNU_BINCL GNU_EINCL GNU_template_template_param GNU_template_parameter_pack GNU_formal_parameter_pack GNU_call_site GNU_call_site_parameter"),
    (16896, "APPLE_property SUN_function_template SUN_class_template SUN_struct_template SUN_union_template SUN_indirect_inheritance SUN_codeflags SUN_memop_info SUN_omp_child_func SUN_rtti_descriptor SUN_dtor_info SUN_dtor SUN_f90_interface SUN_fortran_vax_structure"),
    (17151, "SUN_hi LLVM_ptrauth_type"),
    (20737, "ALTIUM_circ_type ALTIUM_mwa_circ_type ALTIUM_rev_carry_type"),
    (20753, "ALTIUM_rom"),
    (24576, "LLVM_annotation"),
    (32772, "GHS_namespace GHS_using_namespace GHS_using_declaration GHS_template_templ_param"),
    (34661, "UPC_shared_type UPC_strict_type UPC_relaxed"),
    (40960, "PGI_kanji_type"),
    (40992, "PGI_interface_block"),
    (45056, "BORLAND_property BORLAND_Delphi_string BORLAND_Delphi_dynamic_array BORLAND_Delphi_set BORLAND_Delphi_variant"),
] };

pub(crate) const ENCODINGS: Words = Words { prefix: "DW_ATE_", runs: &[
    (1, "address boolean complex_float float signed signed_char unsigned unsigned_char imaginary_float packed_decimal numeric_string edited signed_fixed unsigned_fixed decimal_float UTF UCS ASCII"),
    (129, "HP_complex_float HP_float128 HP_complex_float128 HP_floathpintel HP_imaginary_float90 HP_imaginary_float128"),
] };

pub(crate) const LANGUAGES: Words = Words { prefix: "DW_LANG_", runs: &[
    (1, "C89 C Ada83 C_plus_plus Cobol74 Cobol85 Fortran77 Fortran90 Pascal83 Modula2 Java C99 Ada95 Fortran95 PLI ObjC ObjC_plus_plus UPC D Python OpenCL Go Modula3 Haskell C_plus_plus_03 C_plus_plus_11 OCaml Rust C11 Swift Julia Dylan C_plus_plus_14 Fortran03 Fortran08 RenderScript BLISS Kotlin Zig Crystal"),
    (42, "C_plus_plus_17 C_plus_plus_20 C17 Fortran18 Ada2005 Ada2012 HIP Assembly C_sharp Mojo GLSL GLSL_ES HLSL OpenCL_CPP CPP_for_OpenCL SYCL"),
    (61, "Metal"),
    (64, "Ruby Move Hylo"),
    (32769, "Mips_Assembler"),
    (36439, "GOOGLE_RenderScript"),
    (45056, "BORLAND_Delphi"),
] };

pub(crate) const LANGUAGE_NAMES: Words = Words { prefix: "DW_LNAME_", runs: &[
    (1, "Ada BLISS C C_plus_plus Cobol Crystal D Dylan Fortran Go Haskell Java Julia Kotlin Modula2 Modula3 ObjC ObjC_plus_plus OCaml OpenCL_C Pascal PLI Python RenderScript Rust Swift UPC Zig Assembly C_sharp Mojo GLSL GLSL_ES HLSL OpenCL_CPP CPP_for_OpenCL SYCL Ruby Move Hylo"),
    (44, "Metal"),
] };

pub(crate) const CONVENTIONS: Words = Words { prefix: "DW_CC_", runs: &[
    (1, "normal program nocall pass_by_reference pass_by_value"),
    (64, "GNU_renesas_sh GNU_borland_fastcall_i386"),
    (176, "BORLAND_safecall BORLAND_stdcall BORLAND_pascal BORLAND_msfastcall BORLAND_msreturn BORLAND_thiscall BORLAND_fastcall"),
    (192, "LLVM_vectorcall LLVM_Win64 LLVM_X86_64SysV LLVM_AAPCS LLVM_AAPCS_VFP LLVM_IntelOclBicc LLVM_SpirFunction LLVM_DeviceKernel LLVM_Swift LLVM_PreserveMost LLVM_PreserveAll LLVM_X86RegCall LLVM_M68kRTD LLVM_PreserveNone LLVM_RISCVVectorCall LLVM_SwiftTail LLVM_RISCVVLSCall"),
    (255, "GDB_IBM_OpenCL"),
] };

pub(crate) const VIRTUALITIES: Words = Words { prefix: "DW_VIRTUALITY_", runs: &[
    (0, "none virtual pure_virtual"),
] };

pub(crate) const MACRO_KINDS: Words = Words { prefix: "DW_MACINFO_", runs: &[
    (1, "define undef start_file end_file"),
    (255, "vendor_ext"),
] };

pub(crate) const ENUM_KINDS: Words = Words { prefix: "DW_APPLE_ENUM_KIND_", runs: &[
    (0, "Closed Open"),
] };
