//! The target-independent opcodes. Generated from LLVM (see NOTICE); do not edit.

use crate::Opcode;

pub const PHI: Opcode = Opcode(0);
pub const INLINEASM: Opcode = Opcode(1);
pub const INLINEASM_BR: Opcode = Opcode(2);
pub const CFI_INSTRUCTION: Opcode = Opcode(3);
pub const EH_LABEL: Opcode = Opcode(4);
pub const GC_LABEL: Opcode = Opcode(5);
pub const ANNOTATION_LABEL: Opcode = Opcode(6);
pub const KILL: Opcode = Opcode(7);
pub const EXTRACT_SUBREG: Opcode = Opcode(8);
pub const INSERT_SUBREG: Opcode = Opcode(9);
pub const IMPLICIT_DEF: Opcode = Opcode(10);
pub const INIT_UNDEF: Opcode = Opcode(11);
pub const SUBREG_TO_REG: Opcode = Opcode(12);
pub const COPY_TO_REGCLASS: Opcode = Opcode(13);
pub const DBG_VALUE: Opcode = Opcode(14);
pub const DBG_VALUE_LIST: Opcode = Opcode(15);
pub const DBG_INSTR_REF: Opcode = Opcode(16);
pub const DBG_PHI: Opcode = Opcode(17);
pub const DBG_LABEL: Opcode = Opcode(18);
pub const REG_SEQUENCE: Opcode = Opcode(19);
pub const COPY: Opcode = Opcode(20);
pub const COPY_LANEMASK: Opcode = Opcode(21);
pub const BUNDLE: Opcode = Opcode(22);
pub const LIFETIME_START: Opcode = Opcode(23);
pub const LIFETIME_END: Opcode = Opcode(24);
pub const PSEUDO_PROBE: Opcode = Opcode(25);
pub const ARITH_FENCE: Opcode = Opcode(26);
pub const STACKMAP: Opcode = Opcode(27);
pub const FENTRY_CALL: Opcode = Opcode(28);
pub const PATCHPOINT: Opcode = Opcode(29);
pub const LOAD_STACK_GUARD: Opcode = Opcode(30);
pub const PREALLOCATED_SETUP: Opcode = Opcode(31);
pub const PREALLOCATED_ARG: Opcode = Opcode(32);
pub const STATEPOINT: Opcode = Opcode(33);
pub const LOCAL_ESCAPE: Opcode = Opcode(34);
pub const FAULTING_OP: Opcode = Opcode(35);
pub const PATCHABLE_OP: Opcode = Opcode(36);
pub const PATCHABLE_FUNCTION_ENTER: Opcode = Opcode(37);
pub const PATCHABLE_RET: Opcode = Opcode(38);
pub const PATCHABLE_FUNCTION_EXIT: Opcode = Opcode(39);
pub const PATCHABLE_TAIL_CALL: Opcode = Opcode(40);
pub const PATCHABLE_EVENT_CALL: Opcode = Opcode(41);
pub const PATCHABLE_TYPED_EVENT_CALL: Opcode = Opcode(42);
pub const ICALL_BRANCH_FUNNEL: Opcode = Opcode(43);
pub const FAKE_USE: Opcode = Opcode(44);
pub const MEMBARRIER: Opcode = Opcode(45);
pub const JUMP_TABLE_DEBUG_INFO: Opcode = Opcode(46);
pub const RELOC_NONE: Opcode = Opcode(47);
pub const CONVERGENCECTRL_ENTRY: Opcode = Opcode(48);
pub const CONVERGENCECTRL_ANCHOR: Opcode = Opcode(49);
pub const CONVERGENCECTRL_LOOP: Opcode = Opcode(50);
pub const CONVERGENCECTRL_GLUE: Opcode = Opcode(51);
pub const G_ASSERT_SEXT: Opcode = Opcode(52);
pub const G_ASSERT_ZEXT: Opcode = Opcode(53);
pub const G_ASSERT_ALIGN: Opcode = Opcode(54);
pub const G_ADD: Opcode = Opcode(55);
pub const G_SUB: Opcode = Opcode(56);
pub const G_MUL: Opcode = Opcode(57);
pub const G_SDIV: Opcode = Opcode(58);
pub const G_UDIV: Opcode = Opcode(59);
pub const G_SREM: Opcode = Opcode(60);
pub const G_UREM: Opcode = Opcode(61);
pub const G_SDIVREM: Opcode = Opcode(62);
pub const G_UDIVREM: Opcode = Opcode(63);
pub const G_AND: Opcode = Opcode(64);
pub const G_OR: Opcode = Opcode(65);
pub const G_XOR: Opcode = Opcode(66);
pub const G_ABDS: Opcode = Opcode(67);
pub const G_ABDU: Opcode = Opcode(68);
pub const G_UAVGFLOOR: Opcode = Opcode(69);
pub const G_UAVGCEIL: Opcode = Opcode(70);
pub const G_SAVGFLOOR: Opcode = Opcode(71);
pub const G_SAVGCEIL: Opcode = Opcode(72);
pub const G_IMPLICIT_DEF: Opcode = Opcode(73);
pub const G_PHI: Opcode = Opcode(74);
pub const G_FRAME_INDEX: Opcode = Opcode(75);
pub const G_GLOBAL_VALUE: Opcode = Opcode(76);
pub const G_PTRAUTH_GLOBAL_VALUE: Opcode = Opcode(77);
pub const G_CONSTANT_POOL: Opcode = Opcode(78);
pub const G_EXTRACT: Opcode = Opcode(79);
pub const G_UNMERGE_VALUES: Opcode = Opcode(80);
pub const G_INSERT: Opcode = Opcode(81);
pub const G_MERGE_VALUES: Opcode = Opcode(82);
pub const G_BUILD_VECTOR: Opcode = Opcode(83);
pub const G_BUILD_VECTOR_TRUNC: Opcode = Opcode(84);
pub const G_CONCAT_VECTORS: Opcode = Opcode(85);
pub const G_PTRTOINT: Opcode = Opcode(86);
pub const G_INTTOPTR: Opcode = Opcode(87);
pub const G_BITCAST: Opcode = Opcode(88);
pub const G_FREEZE: Opcode = Opcode(89);
pub const G_CONSTANT_FOLD_BARRIER: Opcode = Opcode(90);
pub const G_INTRINSIC_FPTRUNC_ROUND: Opcode = Opcode(91);
pub const G_INTRINSIC_TRUNC: Opcode = Opcode(92);
pub const G_INTRINSIC_ROUND: Opcode = Opcode(93);
pub const G_INTRINSIC_LRINT: Opcode = Opcode(94);
pub const G_INTRINSIC_LLRINT: Opcode = Opcode(95);
pub const G_INTRINSIC_ROUNDEVEN: Opcode = Opcode(96);
pub const G_READCYCLECOUNTER: Opcode = Opcode(97);
pub const G_READSTEADYCOUNTER: Opcode = Opcode(98);
pub const G_LOAD: Opcode = Opcode(99);
pub const G_SEXTLOAD: Opcode = Opcode(100);
pub const G_ZEXTLOAD: Opcode = Opcode(101);
pub const G_INDEXED_LOAD: Opcode = Opcode(102);
pub const G_INDEXED_SEXTLOAD: Opcode = Opcode(103);
pub const G_INDEXED_ZEXTLOAD: Opcode = Opcode(104);
pub const G_STORE: Opcode = Opcode(105);
pub const G_INDEXED_STORE: Opcode = Opcode(106);
pub const G_ATOMIC_CMPXCHG_WITH_SUCCESS: Opcode = Opcode(107);
pub const G_ATOMIC_CMPXCHG: Opcode = Opcode(108);
pub const G_ATOMICRMW_XCHG: Opcode = Opcode(109);
pub const G_ATOMICRMW_ADD: Opcode = Opcode(110);
pub const G_ATOMICRMW_SUB: Opcode = Opcode(111);
pub const G_ATOMICRMW_AND: Opcode = Opcode(112);
pub const G_ATOMICRMW_NAND: Opcode = Opcode(113);
pub const G_ATOMICRMW_OR: Opcode = Opcode(114);
pub const G_ATOMICRMW_XOR: Opcode = Opcode(115);
pub const G_ATOMICRMW_MAX: Opcode = Opcode(116);
pub const G_ATOMICRMW_MIN: Opcode = Opcode(117);
pub const G_ATOMICRMW_UMAX: Opcode = Opcode(118);
pub const G_ATOMICRMW_UMIN: Opcode = Opcode(119);
pub const G_ATOMICRMW_FADD: Opcode = Opcode(120);
pub const G_ATOMICRMW_FSUB: Opcode = Opcode(121);
pub const G_ATOMICRMW_FMAX: Opcode = Opcode(122);
pub const G_ATOMICRMW_FMIN: Opcode = Opcode(123);
pub const G_ATOMICRMW_FMAXIMUM: Opcode = Opcode(124);
pub const G_ATOMICRMW_FMINIMUM: Opcode = Opcode(125);
pub const G_ATOMICRMW_UINC_WRAP: Opcode = Opcode(126);
pub const G_ATOMICRMW_UDEC_WRAP: Opcode = Opcode(127);
pub const G_ATOMICRMW_USUB_COND: Opcode = Opcode(128);
pub const G_ATOMICRMW_USUB_SAT: Opcode = Opcode(129);
pub const G_FENCE: Opcode = Opcode(130);
pub const G_PREFETCH: Opcode = Opcode(131);
pub const G_BRCOND: Opcode = Opcode(132);
pub const G_BRINDIRECT: Opcode = Opcode(133);
pub const G_INVOKE_REGION_START: Opcode = Opcode(134);
pub const G_INTRINSIC: Opcode = Opcode(135);
pub const G_INTRINSIC_W_SIDE_EFFECTS: Opcode = Opcode(136);
pub const G_INTRINSIC_CONVERGENT: Opcode = Opcode(137);
pub const G_INTRINSIC_CONVERGENT_W_SIDE_EFFECTS: Opcode = Opcode(138);
pub const G_ANYEXT: Opcode = Opcode(139);
pub const G_TRUNC: Opcode = Opcode(140);
pub const G_TRUNC_SSAT_S: Opcode = Opcode(141);
pub const G_TRUNC_SSAT_U: Opcode = Opcode(142);
pub const G_TRUNC_USAT_U: Opcode = Opcode(143);
pub const G_CONSTANT: Opcode = Opcode(144);
pub const G_FCONSTANT: Opcode = Opcode(145);
pub const G_VASTART: Opcode = Opcode(146);
pub const G_VAARG: Opcode = Opcode(147);
pub const G_SEXT: Opcode = Opcode(148);
pub const G_SEXT_INREG: Opcode = Opcode(149);
pub const G_ZEXT: Opcode = Opcode(150);
pub const G_SHL: Opcode = Opcode(151);
pub const G_LSHR: Opcode = Opcode(152);
pub const G_ASHR: Opcode = Opcode(153);
pub const G_FSHL: Opcode = Opcode(154);
pub const G_FSHR: Opcode = Opcode(155);
pub const G_ROTR: Opcode = Opcode(156);
pub const G_ROTL: Opcode = Opcode(157);
pub const G_ICMP: Opcode = Opcode(158);
pub const G_FCMP: Opcode = Opcode(159);
pub const G_SCMP: Opcode = Opcode(160);
pub const G_UCMP: Opcode = Opcode(161);
pub const G_SELECT: Opcode = Opcode(162);
pub const G_UADDO: Opcode = Opcode(163);
pub const G_UADDE: Opcode = Opcode(164);
pub const G_USUBO: Opcode = Opcode(165);
pub const G_USUBE: Opcode = Opcode(166);
pub const G_SADDO: Opcode = Opcode(167);
pub const G_SADDE: Opcode = Opcode(168);
pub const G_SSUBO: Opcode = Opcode(169);
pub const G_SSUBE: Opcode = Opcode(170);
pub const G_UMULO: Opcode = Opcode(171);
pub const G_SMULO: Opcode = Opcode(172);
pub const G_UMULH: Opcode = Opcode(173);
pub const G_SMULH: Opcode = Opcode(174);
pub const G_UADDSAT: Opcode = Opcode(175);
pub const G_SADDSAT: Opcode = Opcode(176);
pub const G_USUBSAT: Opcode = Opcode(177);
pub const G_SSUBSAT: Opcode = Opcode(178);
pub const G_USHLSAT: Opcode = Opcode(179);
pub const G_SSHLSAT: Opcode = Opcode(180);
pub const G_SMULFIX: Opcode = Opcode(181);
pub const G_UMULFIX: Opcode = Opcode(182);
pub const G_SMULFIXSAT: Opcode = Opcode(183);
pub const G_UMULFIXSAT: Opcode = Opcode(184);
pub const G_SDIVFIX: Opcode = Opcode(185);
pub const G_UDIVFIX: Opcode = Opcode(186);
pub const G_SDIVFIXSAT: Opcode = Opcode(187);
pub const G_UDIVFIXSAT: Opcode = Opcode(188);
pub const G_FADD: Opcode = Opcode(189);
pub const G_FSUB: Opcode = Opcode(190);
pub const G_FMUL: Opcode = Opcode(191);
pub const G_FMA: Opcode = Opcode(192);
pub const G_FMAD: Opcode = Opcode(193);
pub const G_FDIV: Opcode = Opcode(194);
pub const G_FREM: Opcode = Opcode(195);
pub const G_FMODF: Opcode = Opcode(196);
pub const G_FPOW: Opcode = Opcode(197);
pub const G_FPOWI: Opcode = Opcode(198);
pub const G_FEXP: Opcode = Opcode(199);
pub const G_FEXP2: Opcode = Opcode(200);
pub const G_FEXP10: Opcode = Opcode(201);
pub const G_FLOG: Opcode = Opcode(202);
pub const G_FLOG2: Opcode = Opcode(203);
pub const G_FLOG10: Opcode = Opcode(204);
pub const G_FLDEXP: Opcode = Opcode(205);
pub const G_FFREXP: Opcode = Opcode(206);
pub const G_FNEG: Opcode = Opcode(207);
pub const G_FPEXT: Opcode = Opcode(208);
pub const G_FPTRUNC: Opcode = Opcode(209);
pub const G_FPTOSI: Opcode = Opcode(210);
pub const G_FPTOUI: Opcode = Opcode(211);
pub const G_SITOFP: Opcode = Opcode(212);
pub const G_UITOFP: Opcode = Opcode(213);
pub const G_FPTOSI_SAT: Opcode = Opcode(214);
pub const G_FPTOUI_SAT: Opcode = Opcode(215);
pub const G_FABS: Opcode = Opcode(216);
pub const G_FCOPYSIGN: Opcode = Opcode(217);
pub const G_IS_FPCLASS: Opcode = Opcode(218);
pub const G_FCANONICALIZE: Opcode = Opcode(219);
pub const G_FMINNUM: Opcode = Opcode(220);
pub const G_FMAXNUM: Opcode = Opcode(221);
pub const G_FMINNUM_IEEE: Opcode = Opcode(222);
pub const G_FMAXNUM_IEEE: Opcode = Opcode(223);
pub const G_FMINIMUM: Opcode = Opcode(224);
pub const G_FMAXIMUM: Opcode = Opcode(225);
pub const G_FMINIMUMNUM: Opcode = Opcode(226);
pub const G_FMAXIMUMNUM: Opcode = Opcode(227);
pub const G_GET_FPENV: Opcode = Opcode(228);
pub const G_SET_FPENV: Opcode = Opcode(229);
pub const G_RESET_FPENV: Opcode = Opcode(230);
pub const G_GET_FPMODE: Opcode = Opcode(231);
pub const G_SET_FPMODE: Opcode = Opcode(232);
pub const G_RESET_FPMODE: Opcode = Opcode(233);
pub const G_GET_ROUNDING: Opcode = Opcode(234);
pub const G_SET_ROUNDING: Opcode = Opcode(235);
pub const G_PTR_ADD: Opcode = Opcode(236);
pub const G_PTRMASK: Opcode = Opcode(237);
pub const G_SMIN: Opcode = Opcode(238);
pub const G_SMAX: Opcode = Opcode(239);
pub const G_UMIN: Opcode = Opcode(240);
pub const G_UMAX: Opcode = Opcode(241);
pub const G_ABS: Opcode = Opcode(242);
pub const G_LROUND: Opcode = Opcode(243);
pub const G_LLROUND: Opcode = Opcode(244);
pub const G_BR: Opcode = Opcode(245);
pub const G_BRJT: Opcode = Opcode(246);
pub const G_VSCALE: Opcode = Opcode(247);
pub const G_INSERT_SUBVECTOR: Opcode = Opcode(248);
pub const G_EXTRACT_SUBVECTOR: Opcode = Opcode(249);
pub const G_INSERT_VECTOR_ELT: Opcode = Opcode(250);
pub const G_EXTRACT_VECTOR_ELT: Opcode = Opcode(251);
pub const G_SHUFFLE_VECTOR: Opcode = Opcode(252);
pub const G_SPLAT_VECTOR: Opcode = Opcode(253);
pub const G_STEP_VECTOR: Opcode = Opcode(254);
pub const G_VECTOR_COMPRESS: Opcode = Opcode(255);
pub const G_CTTZ: Opcode = Opcode(256);
pub const G_CTTZ_ZERO_UNDEF: Opcode = Opcode(257);
pub const G_CTLZ: Opcode = Opcode(258);
pub const G_CTLZ_ZERO_UNDEF: Opcode = Opcode(259);
pub const G_CTPOP: Opcode = Opcode(260);
pub const G_BSWAP: Opcode = Opcode(261);
pub const G_BITREVERSE: Opcode = Opcode(262);
pub const G_FCEIL: Opcode = Opcode(263);
pub const G_FCOS: Opcode = Opcode(264);
pub const G_FSIN: Opcode = Opcode(265);
pub const G_FSINCOS: Opcode = Opcode(266);
pub const G_FTAN: Opcode = Opcode(267);
pub const G_FACOS: Opcode = Opcode(268);
pub const G_FASIN: Opcode = Opcode(269);
pub const G_FATAN: Opcode = Opcode(270);
pub const G_FATAN2: Opcode = Opcode(271);
pub const G_FCOSH: Opcode = Opcode(272);
pub const G_FSINH: Opcode = Opcode(273);
pub const G_FTANH: Opcode = Opcode(274);
pub const G_FSQRT: Opcode = Opcode(275);
pub const G_FFLOOR: Opcode = Opcode(276);
pub const G_FRINT: Opcode = Opcode(277);
pub const G_FNEARBYINT: Opcode = Opcode(278);
pub const G_ADDRSPACE_CAST: Opcode = Opcode(279);
pub const G_BLOCK_ADDR: Opcode = Opcode(280);
pub const G_JUMP_TABLE: Opcode = Opcode(281);
pub const G_DYN_STACKALLOC: Opcode = Opcode(282);
pub const G_STACKSAVE: Opcode = Opcode(283);
pub const G_STACKRESTORE: Opcode = Opcode(284);
pub const G_STRICT_FADD: Opcode = Opcode(285);
pub const G_STRICT_FSUB: Opcode = Opcode(286);
pub const G_STRICT_FMUL: Opcode = Opcode(287);
pub const G_STRICT_FDIV: Opcode = Opcode(288);
pub const G_STRICT_FREM: Opcode = Opcode(289);
pub const G_STRICT_FMA: Opcode = Opcode(290);
pub const G_STRICT_FSQRT: Opcode = Opcode(291);
pub const G_STRICT_FLDEXP: Opcode = Opcode(292);
pub const G_READ_REGISTER: Opcode = Opcode(293);
pub const G_WRITE_REGISTER: Opcode = Opcode(294);
pub const G_MEMCPY: Opcode = Opcode(295);
pub const G_MEMCPY_INLINE: Opcode = Opcode(296);
pub const G_MEMMOVE: Opcode = Opcode(297);
pub const G_MEMSET: Opcode = Opcode(298);
pub const G_BZERO: Opcode = Opcode(299);
pub const G_TRAP: Opcode = Opcode(300);
pub const G_DEBUGTRAP: Opcode = Opcode(301);
pub const G_UBSANTRAP: Opcode = Opcode(302);
pub const G_VECREDUCE_SEQ_FADD: Opcode = Opcode(303);
pub const G_VECREDUCE_SEQ_FMUL: Opcode = Opcode(304);
pub const G_VECREDUCE_FADD: Opcode = Opcode(305);
pub const G_VECREDUCE_FMUL: Opcode = Opcode(306);
pub const G_VECREDUCE_FMAX: Opcode = Opcode(307);
pub const G_VECREDUCE_FMIN: Opcode = Opcode(308);
pub const G_VECREDUCE_FMAXIMUM: Opcode = Opcode(309);
pub const G_VECREDUCE_FMINIMUM: Opcode = Opcode(310);
pub const G_VECREDUCE_ADD: Opcode = Opcode(311);
pub const G_VECREDUCE_MUL: Opcode = Opcode(312);
pub const G_VECREDUCE_AND: Opcode = Opcode(313);
pub const G_VECREDUCE_OR: Opcode = Opcode(314);
pub const G_VECREDUCE_XOR: Opcode = Opcode(315);
pub const G_VECREDUCE_SMAX: Opcode = Opcode(316);
pub const G_VECREDUCE_SMIN: Opcode = Opcode(317);
pub const G_VECREDUCE_UMAX: Opcode = Opcode(318);
pub const G_VECREDUCE_UMIN: Opcode = Opcode(319);
pub const G_SBFX: Opcode = Opcode(320);
pub const G_UBFX: Opcode = Opcode(321);

/// The opcodes below this are target-independent.
pub const COUNT: u16 = 322;

/// Name, flags, defs and operands, for toy targets.
pub(super) static OUTLINES: &[(&str, u64, u8, u8)] = &[
    ("PHI", 0xa, 1, 1),
    ("INLINEASM", 0xa, 0, 0),
    ("INLINEASM_BR", 0x100000a, 0, 0),
    ("CFI_INSTRUCTION", 0x800018, 0, 1),
    ("EH_LABEL", 0x800018, 0, 1),
    ("GC_LABEL", 0x800018, 0, 1),
    ("ANNOTATION_LABEL", 0x800008, 0, 1),
    ("KILL", 0x1a, 0, 0),
    ("EXTRACT_SUBREG", 0x8, 1, 3),
    ("INSERT_SUBREG", 0x8, 1, 4),
    ("IMPLICIT_DEF", 0x60000018, 1, 1),
    ("INIT_UNDEF", 0x8, 1, 1),
    ("SUBREG_TO_REG", 0x8, 1, 4),
    ("COPY_TO_REGCLASS", 0x40000008, 1, 3),
    ("DBG_VALUE", 0x1a, 0, 0),
    ("DBG_VALUE_LIST", 0x1a, 0, 0),
    ("DBG_INSTR_REF", 0x1a, 0, 0),
    ("DBG_PHI", 0x1a, 0, 0),
    ("DBG_LABEL", 0x18, 0, 1),
    ("REG_SEQUENCE", 0x4000000a, 1, 2),
    ("COPY", 0x40000008, 1, 2),
    ("COPY_LANEMASK", 0x40000008, 1, 3),
    ("BUNDLE", 0xa, 0, 0),
    ("LIFETIME_START", 0x18, 0, 1),
    ("LIFETIME_END", 0x18, 0, 1),
    ("PSEUDO_PROBE", 0x1000018, 0, 4),
    ("ARITH_FENCE", 0x18, 1, 2),
    ("STACKMAP", 0x908008a, 0, 2),
    ("FENTRY_CALL", 0x9180088, 0, 0),
    ("PATCHPOINT", 0x908008a, 1, 6),
    ("LOAD_STACK_GUARD", 0x20080008, 1, 1),
    ("PREALLOCATED_SETUP", 0x9000008, 0, 1),
    ("PREALLOCATED_ARG", 0x9000008, 1, 3),
    ("STATEPOINT", 0x918008a, 0, 0),
    ("LOCAL_ESCAPE", 0x8, 0, 2),
    ("FAULTING_OP", 0x918060a, 1, 1),
    ("PATCHABLE_OP", 0x918000a, 0, 0),
    ("PATCHABLE_FUNCTION_ENTER", 0x9000008, 0, 0),
    ("PATCHABLE_RET", 0x900022a, 0, 0),
    ("PATCHABLE_FUNCTION_EXIT", 0x9000008, 0, 0),
    ("PATCHABLE_TAIL_CALL", 0x900002a, 0, 0),
    ("PATCHABLE_EVENT_CALL", 0x9180088, 0, 2),
    ("PATCHABLE_TYPED_EVENT_CALL", 0x9180088, 0, 3),
    ("ICALL_BRANCH_FUNNEL", 0x100000a, 0, 0),
    ("FAKE_USE", 0x1a, 0, 0),
    ("MEMBARRIER", 0x1000018, 0, 0),
    ("JUMP_TABLE_DEBUG_INFO", 0x18, 0, 1),
    ("RELOC_NONE", 0x1000008, 0, 1),
    ("CONVERGENCECTRL_ENTRY", 0x1000000018, 1, 1),
    ("CONVERGENCECTRL_ANCHOR", 0x1000000018, 1, 1),
    ("CONVERGENCECTRL_LOOP", 0x1000000018, 1, 2),
    ("CONVERGENCECTRL_GLUE", 0x1000000018, 0, 1),
    ("G_ASSERT_SEXT", 0x9, 1, 3),
    ("G_ASSERT_ZEXT", 0x9, 1, 3),
    ("G_ASSERT_ALIGN", 0x9, 1, 3),
    ("G_ADD", 0x2000009, 1, 3),
    ("G_SUB", 0x9, 1, 3),
    ("G_MUL", 0x2000009, 1, 3),
    ("G_SDIV", 0x9, 1, 3),
    ("G_UDIV", 0x9, 1, 3),
    ("G_SREM", 0x9, 1, 3),
    ("G_UREM", 0x9, 1, 3),
    ("G_SDIVREM", 0x9, 2, 4),
    ("G_UDIVREM", 0x9, 2, 4),
    ("G_AND", 0x2000009, 1, 3),
    ("G_OR", 0x2000009, 1, 3),
    ("G_XOR", 0x2000009, 1, 3),
    ("G_ABDS", 0x2000009, 1, 3),
    ("G_ABDU", 0x2000009, 1, 3),
    ("G_UAVGFLOOR", 0x9, 1, 3),
    ("G_UAVGCEIL", 0x9, 1, 3),
    ("G_SAVGFLOOR", 0x9, 1, 3),
    ("G_SAVGCEIL", 0x9, 1, 3),
    ("G_IMPLICIT_DEF", 0x9, 1, 1),
    ("G_PHI", 0xb, 1, 1),
    ("G_FRAME_INDEX", 0x9, 1, 2),
    ("G_GLOBAL_VALUE", 0x9, 1, 2),
    ("G_PTRAUTH_GLOBAL_VALUE", 0x9, 1, 5),
    ("G_CONSTANT_POOL", 0x9, 1, 2),
    ("G_EXTRACT", 0x9, 1, 3),
    ("G_UNMERGE_VALUES", 0xb, 1, 2),
    ("G_INSERT", 0x9, 1, 4),
    ("G_MERGE_VALUES", 0xb, 1, 2),
    ("G_BUILD_VECTOR", 0xb, 1, 2),
    ("G_BUILD_VECTOR_TRUNC", 0xb, 1, 2),
    ("G_CONCAT_VECTORS", 0xb, 1, 2),
    ("G_PTRTOINT", 0x9, 1, 2),
    ("G_INTTOPTR", 0x9, 1, 2),
    ("G_BITCAST", 0x9, 1, 2),
    ("G_FREEZE", 0x9, 1, 2),
    ("G_CONSTANT_FOLD_BARRIER", 0x9, 1, 2),
    ("G_INTRINSIC_FPTRUNC_ROUND", 0x9, 1, 3),
    ("G_INTRINSIC_TRUNC", 0x9, 1, 2),
    ("G_INTRINSIC_ROUND", 0x9, 1, 2),
    ("G_INTRINSIC_LRINT", 0x9, 1, 2),
    ("G_INTRINSIC_LLRINT", 0x9, 1, 2),
    ("G_INTRINSIC_ROUNDEVEN", 0x9, 1, 2),
    ("G_READCYCLECOUNTER", 0x1000009, 1, 1),
    ("G_READSTEADYCOUNTER", 0x1000009, 1, 1),
    ("G_LOAD", 0x80009, 1, 2),
    ("G_SEXTLOAD", 0x80009, 1, 2),
    ("G_ZEXTLOAD", 0x80009, 1, 2),
    ("G_INDEXED_LOAD", 0x80009, 2, 5),
    ("G_INDEXED_SEXTLOAD", 0x80009, 2, 5),
    ("G_INDEXED_ZEXTLOAD", 0x80009, 2, 5),
    ("G_STORE", 0x100009, 0, 2),
    ("G_INDEXED_STORE", 0x100009, 1, 5),
    ("G_ATOMIC_CMPXCHG_WITH_SUCCESS", 0x180009, 2, 5),
    ("G_ATOMIC_CMPXCHG", 0x180009, 1, 4),
    ("G_ATOMICRMW_XCHG", 0x180009, 1, 3),
    ("G_ATOMICRMW_ADD", 0x180009, 1, 3),
    ("G_ATOMICRMW_SUB", 0x180009, 1, 3),
    ("G_ATOMICRMW_AND", 0x180009, 1, 3),
    ("G_ATOMICRMW_NAND", 0x180009, 1, 3),
    ("G_ATOMICRMW_OR", 0x180009, 1, 3),
    ("G_ATOMICRMW_XOR", 0x180009, 1, 3),
    ("G_ATOMICRMW_MAX", 0x180009, 1, 3),
    ("G_ATOMICRMW_MIN", 0x180009, 1, 3),
    ("G_ATOMICRMW_UMAX", 0x180009, 1, 3),
    ("G_ATOMICRMW_UMIN", 0x180009, 1, 3),
    ("G_ATOMICRMW_FADD", 0x180009, 1, 3),
    ("G_ATOMICRMW_FSUB", 0x180009, 1, 3),
    ("G_ATOMICRMW_FMAX", 0x180009, 1, 3),
    ("G_ATOMICRMW_FMIN", 0x180009, 1, 3),
    ("G_ATOMICRMW_FMAXIMUM", 0x180009, 1, 3),
    ("G_ATOMICRMW_FMINIMUM", 0x180009, 1, 3),
    ("G_ATOMICRMW_UINC_WRAP", 0x180009, 1, 3),
    ("G_ATOMICRMW_UDEC_WRAP", 0x180009, 1, 3),
    ("G_ATOMICRMW_USUB_COND", 0x180009, 1, 3),
    ("G_ATOMICRMW_USUB_SAT", 0x180009, 1, 3),
    ("G_FENCE", 0x1000009, 0, 2),
    ("G_PREFETCH", 0x1180009, 0, 4),
    ("G_BRCOND", 0x609, 0, 2),
    ("G_BRINDIRECT", 0xf09, 0, 1),
    ("G_INVOKE_REGION_START", 0x209, 0, 0),
    ("G_INTRINSIC", 0xb, 0, 1),
    ("G_INTRINSIC_W_SIDE_EFFECTS", 0x118000b, 0, 1),
    ("G_INTRINSIC_CONVERGENT", 0x100000000b, 0, 1),
    ("G_INTRINSIC_CONVERGENT_W_SIDE_EFFECTS", 0x100118000b, 0, 1),
    ("G_ANYEXT", 0x9, 1, 2),
    ("G_TRUNC", 0x9, 1, 2),
    ("G_TRUNC_SSAT_S", 0x9, 1, 2),
    ("G_TRUNC_SSAT_U", 0x9, 1, 2),
    ("G_TRUNC_USAT_U", 0x9, 1, 2),
    ("G_CONSTANT", 0x9, 1, 2),
    ("G_FCONSTANT", 0x9, 1, 2),
    ("G_VASTART", 0x100009, 0, 1),
    ("G_VAARG", 0x180009, 1, 3),
    ("G_SEXT", 0x9, 1, 2),
    ("G_SEXT_INREG", 0x9, 1, 3),
    ("G_ZEXT", 0x9, 1, 2),
    ("G_SHL", 0x9, 1, 3),
    ("G_LSHR", 0x9, 1, 3),
    ("G_ASHR", 0x9, 1, 3),
    ("G_FSHL", 0x9, 1, 4),
    ("G_FSHR", 0x9, 1, 4),
    ("G_ROTR", 0x9, 1, 3),
    ("G_ROTL", 0x9, 1, 3),
    ("G_ICMP", 0x9, 1, 4),
    ("G_FCMP", 0x9, 1, 4),
    ("G_SCMP", 0x9, 1, 3),
    ("G_UCMP", 0x9, 1, 3),
    ("G_SELECT", 0x9, 1, 4),
    ("G_UADDO", 0x2000009, 2, 4),
    ("G_UADDE", 0x9, 2, 5),
    ("G_USUBO", 0x9, 2, 4),
    ("G_USUBE", 0x9, 2, 5),
    ("G_SADDO", 0x2000009, 2, 4),
    ("G_SADDE", 0x9, 2, 5),
    ("G_SSUBO", 0x9, 2, 4),
    ("G_SSUBE", 0x9, 2, 5),
    ("G_UMULO", 0x2000009, 2, 4),
    ("G_SMULO", 0x2000009, 2, 4),
    ("G_UMULH", 0x2000009, 1, 3),
    ("G_SMULH", 0x2000009, 1, 3),
    ("G_UADDSAT", 0x2000009, 1, 3),
    ("G_SADDSAT", 0x2000009, 1, 3),
    ("G_USUBSAT", 0x9, 1, 3),
    ("G_SSUBSAT", 0x9, 1, 3),
    ("G_USHLSAT", 0x9, 1, 3),
    ("G_SSHLSAT", 0x9, 1, 3),
    ("G_SMULFIX", 0x2000009, 1, 4),
    ("G_UMULFIX", 0x2000009, 1, 4),
    ("G_SMULFIXSAT", 0x2000009, 1, 4),
    ("G_UMULFIXSAT", 0x2000009, 1, 4),
    ("G_SDIVFIX", 0x9, 1, 4),
    ("G_UDIVFIX", 0x9, 1, 4),
    ("G_SDIVFIXSAT", 0x9, 1, 4),
    ("G_UDIVFIXSAT", 0x9, 1, 4),
    ("G_FADD", 0x2000009, 1, 3),
    ("G_FSUB", 0x9, 1, 3),
    ("G_FMUL", 0x2000009, 1, 3),
    ("G_FMA", 0x9, 1, 4),
    ("G_FMAD", 0x9, 1, 4),
    ("G_FDIV", 0x9, 1, 3),
    ("G_FREM", 0x9, 1, 3),
    ("G_FMODF", 0x9, 2, 3),
    ("G_FPOW", 0x9, 1, 3),
    ("G_FPOWI", 0x9, 1, 3),
    ("G_FEXP", 0x9, 1, 2),
    ("G_FEXP2", 0x9, 1, 2),
    ("G_FEXP10", 0x9, 1, 2),
    ("G_FLOG", 0x9, 1, 2),
    ("G_FLOG2", 0x9, 1, 2),
    ("G_FLOG10", 0x9, 1, 2),
    ("G_FLDEXP", 0x9, 1, 3),
    ("G_FFREXP", 0x9, 2, 3),
    ("G_FNEG", 0x9, 1, 2),
    ("G_FPEXT", 0x9, 1, 2),
    ("G_FPTRUNC", 0x9, 1, 2),
    ("G_FPTOSI", 0x9, 1, 2),
    ("G_FPTOUI", 0x9, 1, 2),
    ("G_SITOFP", 0x9, 1, 2),
    ("G_UITOFP", 0x9, 1, 2),
    ("G_FPTOSI_SAT", 0x9, 1, 2),
    ("G_FPTOUI_SAT", 0x9, 1, 2),
    ("G_FABS", 0x9, 1, 2),
    ("G_FCOPYSIGN", 0x9, 1, 3),
    ("G_IS_FPCLASS", 0x9, 1, 3),
    ("G_FCANONICALIZE", 0x9, 1, 2),
    ("G_FMINNUM", 0x2000009, 1, 3),
    ("G_FMAXNUM", 0x2000009, 1, 3),
    ("G_FMINNUM_IEEE", 0x2000009, 1, 3),
    ("G_FMAXNUM_IEEE", 0x2000009, 1, 3),
    ("G_FMINIMUM", 0x2000009, 1, 3),
    ("G_FMAXIMUM", 0x2000009, 1, 3),
    ("G_FMINIMUMNUM", 0x2000009, 1, 3),
    ("G_FMAXIMUMNUM", 0x2000009, 1, 3),
    ("G_GET_FPENV", 0x1000009, 1, 1),
    ("G_SET_FPENV", 0x1000009, 0, 1),
    ("G_RESET_FPENV", 0x1000009, 0, 0),
    ("G_GET_FPMODE", 0x1000009, 1, 1),
    ("G_SET_FPMODE", 0x1000009, 0, 1),
    ("G_RESET_FPMODE", 0x1000009, 0, 0),
    ("G_GET_ROUNDING", 0x1000009, 1, 1),
    ("G_SET_ROUNDING", 0x1000009, 0, 1),
    ("G_PTR_ADD", 0x9, 1, 3),
    ("G_PTRMASK", 0x9, 1, 3),
    ("G_SMIN", 0x2000009, 1, 3),
    ("G_SMAX", 0x2000009, 1, 3),
    ("G_UMIN", 0x2000009, 1, 3),
    ("G_UMAX", 0x2000009, 1, 3),
    ("G_ABS", 0x9, 1, 2),
    ("G_LROUND", 0x9, 1, 2),
    ("G_LLROUND", 0x9, 1, 2),
    ("G_BR", 0x709, 0, 1),
    ("G_BRJT", 0xf09, 0, 3),
    ("G_VSCALE", 0x9, 1, 2),
    ("G_INSERT_SUBVECTOR", 0x9, 1, 4),
    ("G_EXTRACT_SUBVECTOR", 0x9, 1, 3),
    ("G_INSERT_VECTOR_ELT", 0x9, 1, 4),
    ("G_EXTRACT_VECTOR_ELT", 0x9, 1, 3),
    ("G_SHUFFLE_VECTOR", 0x9, 1, 4),
    ("G_SPLAT_VECTOR", 0x9, 1, 2),
    ("G_STEP_VECTOR", 0x9, 1, 2),
    ("G_VECTOR_COMPRESS", 0x9, 1, 4),
    ("G_CTTZ", 0x9, 1, 2),
    ("G_CTTZ_ZERO_UNDEF", 0x9, 1, 2),
    ("G_CTLZ", 0x9, 1, 2),
    ("G_CTLZ_ZERO_UNDEF", 0x9, 1, 2),
    ("G_CTPOP", 0x9, 1, 2),
    ("G_BSWAP", 0x9, 1, 2),
    ("G_BITREVERSE", 0x9, 1, 2),
    ("G_FCEIL", 0x9, 1, 2),
    ("G_FCOS", 0x9, 1, 2),
    ("G_FSIN", 0x9, 1, 2),
    ("G_FSINCOS", 0x9, 2, 3),
    ("G_FTAN", 0x9, 1, 2),
    ("G_FACOS", 0x9, 1, 2),
    ("G_FASIN", 0x9, 1, 2),
    ("G_FATAN", 0x9, 1, 2),
    ("G_FATAN2", 0x9, 1, 3),
    ("G_FCOSH", 0x9, 1, 2),
    ("G_FSINH", 0x9, 1, 2),
    ("G_FTANH", 0x9, 1, 2),
    ("G_FSQRT", 0x9, 1, 2),
    ("G_FFLOOR", 0x9, 1, 2),
    ("G_FRINT", 0x9, 1, 2),
    ("G_FNEARBYINT", 0x9, 1, 2),
    ("G_ADDRSPACE_CAST", 0x9, 1, 2),
    ("G_BLOCK_ADDR", 0x9, 1, 2),
    ("G_JUMP_TABLE", 0x9, 1, 2),
    ("G_DYN_STACKALLOC", 0x1000009, 1, 3),
    ("G_STACKSAVE", 0x1000009, 1, 1),
    ("G_STACKRESTORE", 0x1000009, 0, 1),
    ("G_STRICT_FADD", 0x3200009, 1, 3),
    ("G_STRICT_FSUB", 0x1200009, 1, 3),
    ("G_STRICT_FMUL", 0x3200009, 1, 3),
    ("G_STRICT_FDIV", 0x1200009, 1, 3),
    ("G_STRICT_FREM", 0x1200009, 1, 3),
    ("G_STRICT_FMA", 0x1200009, 1, 4),
    ("G_STRICT_FSQRT", 0x1200009, 1, 2),
    ("G_STRICT_FLDEXP", 0x1200009, 1, 3),
    ("G_READ_REGISTER", 0x1001000009, 1, 2),
    ("G_WRITE_REGISTER", 0x1001000009, 0, 2),
    ("G_MEMCPY", 0x180009, 0, 4),
    ("G_MEMCPY_INLINE", 0x180009, 0, 3),
    ("G_MEMMOVE", 0x180009, 0, 4),
    ("G_MEMSET", 0x100009, 0, 4),
    ("G_BZERO", 0x100009, 0, 3),
    ("G_TRAP", 0x1100009, 0, 0),
    ("G_DEBUGTRAP", 0x1000009, 0, 0),
    ("G_UBSANTRAP", 0x1000009, 0, 1),
    ("G_VECREDUCE_SEQ_FADD", 0x9, 1, 3),
    ("G_VECREDUCE_SEQ_FMUL", 0x9, 1, 3),
    ("G_VECREDUCE_FADD", 0x9, 1, 2),
    ("G_VECREDUCE_FMUL", 0x9, 1, 2),
    ("G_VECREDUCE_FMAX", 0x9, 1, 2),
    ("G_VECREDUCE_FMIN", 0x9, 1, 2),
    ("G_VECREDUCE_FMAXIMUM", 0x9, 1, 2),
    ("G_VECREDUCE_FMINIMUM", 0x9, 1, 2),
    ("G_VECREDUCE_ADD", 0x9, 1, 2),
    ("G_VECREDUCE_MUL", 0x9, 1, 2),
    ("G_VECREDUCE_AND", 0x9, 1, 2),
    ("G_VECREDUCE_OR", 0x9, 1, 2),
    ("G_VECREDUCE_XOR", 0x9, 1, 2),
    ("G_VECREDUCE_SMAX", 0x9, 1, 2),
    ("G_VECREDUCE_SMIN", 0x9, 1, 2),
    ("G_VECREDUCE_UMAX", 0x9, 1, 2),
    ("G_VECREDUCE_UMIN", 0x9, 1, 2),
    ("G_SBFX", 0x9, 1, 4),
    ("G_UBFX", 0x9, 1, 4),
];
