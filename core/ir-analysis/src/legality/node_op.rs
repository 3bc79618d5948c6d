//! The operations of the selection DAG that every target has. Generated from LLVM (see NOTICE); do not edit.

use super::NodeOp;

#[allow(non_upper_case_globals)]
impl NodeOp {
    pub const EntryToken: NodeOp = NodeOp(0);
    pub const TokenFactor: NodeOp = NodeOp(1);
    pub const AssertSext: NodeOp = NodeOp(2);
    pub const AssertZext: NodeOp = NodeOp(3);
    pub const AssertAlign: NodeOp = NodeOp(4);
    pub const AssertNoFPClass: NodeOp = NodeOp(5);
    pub const BasicBlock: NodeOp = NodeOp(6);
    pub const ValueType: NodeOp = NodeOp(7);
    pub const Condcode: NodeOp = NodeOp(8);
    pub const Register: NodeOp = NodeOp(9);
    pub const RegisterMask: NodeOp = NodeOp(10);
    pub const Constant: NodeOp = NodeOp(11);
    pub const ConstantFP: NodeOp = NodeOp(12);
    pub const GlobalAddress: NodeOp = NodeOp(13);
    pub const GlobalTLSAddress: NodeOp = NodeOp(14);
    pub const FrameIndex: NodeOp = NodeOp(15);
    pub const JumpTable: NodeOp = NodeOp(16);
    pub const ConstantPool: NodeOp = NodeOp(17);
    pub const ExternalSymbol: NodeOp = NodeOp(18);
    pub const BlockAddress: NodeOp = NodeOp(19);
    pub const PtrAuthGlobalAddress: NodeOp = NodeOp(20);
    pub const GlobalOffsetTable: NodeOp = NodeOp(21);
    pub const Frameaddr: NodeOp = NodeOp(22);
    pub const Returnaddr: NodeOp = NodeOp(23);
    pub const Addrofreturnaddr: NodeOp = NodeOp(24);
    pub const Sponentry: NodeOp = NodeOp(25);
    pub const Stackaddress: NodeOp = NodeOp(26);
    pub const LocalRecover: NodeOp = NodeOp(27);
    pub const ReadRegister: NodeOp = NodeOp(28);
    pub const WriteRegister: NodeOp = NodeOp(29);
    pub const FrameToArgsOffset: NodeOp = NodeOp(30);
    pub const EhDwarfCfa: NodeOp = NodeOp(31);
    pub const EhReturn: NodeOp = NodeOp(32);
    pub const EhSjljSetjmp: NodeOp = NodeOp(33);
    pub const EhSjljLongjmp: NodeOp = NodeOp(34);
    pub const EhSjljSetupDispatch: NodeOp = NodeOp(35);
    pub const TargetConstant: NodeOp = NodeOp(36);
    pub const TargetConstantFP: NodeOp = NodeOp(37);
    pub const TargetGlobalAddress: NodeOp = NodeOp(38);
    pub const TargetGlobalTLSAddress: NodeOp = NodeOp(39);
    pub const TargetFrameIndex: NodeOp = NodeOp(40);
    pub const TargetJumpTable: NodeOp = NodeOp(41);
    pub const TargetConstantPool: NodeOp = NodeOp(42);
    pub const TargetExternalSymbol: NodeOp = NodeOp(43);
    pub const TargetBlockAddress: NodeOp = NodeOp(44);
    pub const MCSymbol: NodeOp = NodeOp(45);
    pub const TargetIndex: NodeOp = NodeOp(46);
    pub const IntrinsicWoChain: NodeOp = NodeOp(47);
    pub const IntrinsicWChain: NodeOp = NodeOp(48);
    pub const IntrinsicVoid: NodeOp = NodeOp(49);
    pub const CopyToReg: NodeOp = NodeOp(50);
    pub const CopyFromReg: NodeOp = NodeOp(51);
    pub const Undef: NodeOp = NodeOp(52);
    pub const Poison: NodeOp = NodeOp(53);
    pub const Freeze: NodeOp = NodeOp(54);
    pub const ExtractElement: NodeOp = NodeOp(55);
    pub const BuildPair: NodeOp = NodeOp(56);
    pub const MergeValues: NodeOp = NodeOp(57);
    pub const Add: NodeOp = NodeOp(58);
    pub const Sub: NodeOp = NodeOp(59);
    pub const Mul: NodeOp = NodeOp(60);
    pub const Sdiv: NodeOp = NodeOp(61);
    pub const Udiv: NodeOp = NodeOp(62);
    pub const Srem: NodeOp = NodeOp(63);
    pub const Urem: NodeOp = NodeOp(64);
    pub const SmulLohi: NodeOp = NodeOp(65);
    pub const UmulLohi: NodeOp = NodeOp(66);
    pub const Sdivrem: NodeOp = NodeOp(67);
    pub const Udivrem: NodeOp = NodeOp(68);
    pub const CarryFalse: NodeOp = NodeOp(69);
    pub const Addc: NodeOp = NodeOp(70);
    pub const Subc: NodeOp = NodeOp(71);
    pub const Adde: NodeOp = NodeOp(72);
    pub const Sube: NodeOp = NodeOp(73);
    pub const UaddoCarry: NodeOp = NodeOp(74);
    pub const UsuboCarry: NodeOp = NodeOp(75);
    pub const SaddoCarry: NodeOp = NodeOp(76);
    pub const SsuboCarry: NodeOp = NodeOp(77);
    pub const Saddo: NodeOp = NodeOp(78);
    pub const Uaddo: NodeOp = NodeOp(79);
    pub const Ssubo: NodeOp = NodeOp(80);
    pub const Usubo: NodeOp = NodeOp(81);
    pub const Smulo: NodeOp = NodeOp(82);
    pub const Umulo: NodeOp = NodeOp(83);
    pub const Saddsat: NodeOp = NodeOp(84);
    pub const Uaddsat: NodeOp = NodeOp(85);
    pub const Ssubsat: NodeOp = NodeOp(86);
    pub const Usubsat: NodeOp = NodeOp(87);
    pub const Sshlsat: NodeOp = NodeOp(88);
    pub const Ushlsat: NodeOp = NodeOp(89);
    pub const Smulfix: NodeOp = NodeOp(90);
    pub const Umulfix: NodeOp = NodeOp(91);
    pub const Smulfixsat: NodeOp = NodeOp(92);
    pub const Umulfixsat: NodeOp = NodeOp(93);
    pub const Sdivfix: NodeOp = NodeOp(94);
    pub const Udivfix: NodeOp = NodeOp(95);
    pub const Sdivfixsat: NodeOp = NodeOp(96);
    pub const Udivfixsat: NodeOp = NodeOp(97);
    pub const Fadd: NodeOp = NodeOp(98);
    pub const Fsub: NodeOp = NodeOp(99);
    pub const Fmul: NodeOp = NodeOp(100);
    pub const Fdiv: NodeOp = NodeOp(101);
    pub const Frem: NodeOp = NodeOp(102);
    pub const StrictFadd: NodeOp = NodeOp(103);
    pub const StrictFsub: NodeOp = NodeOp(104);
    pub const StrictFmul: NodeOp = NodeOp(105);
    pub const StrictFdiv: NodeOp = NodeOp(106);
    pub const StrictFrem: NodeOp = NodeOp(107);
    pub const StrictFma: NodeOp = NodeOp(108);
    pub const StrictFsqrt: NodeOp = NodeOp(109);
    pub const StrictFpow: NodeOp = NodeOp(110);
    pub const StrictFpowi: NodeOp = NodeOp(111);
    pub const StrictFldexp: NodeOp = NodeOp(112);
    pub const StrictFsin: NodeOp = NodeOp(113);
    pub const StrictFcos: NodeOp = NodeOp(114);
    pub const StrictFtan: NodeOp = NodeOp(115);
    pub const StrictFasin: NodeOp = NodeOp(116);
    pub const StrictFacos: NodeOp = NodeOp(117);
    pub const StrictFatan: NodeOp = NodeOp(118);
    pub const StrictFatan2: NodeOp = NodeOp(119);
    pub const StrictFsinh: NodeOp = NodeOp(120);
    pub const StrictFcosh: NodeOp = NodeOp(121);
    pub const StrictFtanh: NodeOp = NodeOp(122);
    pub const StrictFexp: NodeOp = NodeOp(123);
    pub const StrictFexp2: NodeOp = NodeOp(124);
    pub const StrictFlog: NodeOp = NodeOp(125);
    pub const StrictFlog10: NodeOp = NodeOp(126);
    pub const StrictFlog2: NodeOp = NodeOp(127);
    pub const StrictFrint: NodeOp = NodeOp(128);
    pub const StrictFnearbyint: NodeOp = NodeOp(129);
    pub const StrictFmaxnum: NodeOp = NodeOp(130);
    pub const StrictFminnum: NodeOp = NodeOp(131);
    pub const StrictFceil: NodeOp = NodeOp(132);
    pub const StrictFfloor: NodeOp = NodeOp(133);
    pub const StrictFround: NodeOp = NodeOp(134);
    pub const StrictFroundeven: NodeOp = NodeOp(135);
    pub const StrictFtrunc: NodeOp = NodeOp(136);
    pub const StrictLround: NodeOp = NodeOp(137);
    pub const StrictLlround: NodeOp = NodeOp(138);
    pub const StrictLrint: NodeOp = NodeOp(139);
    pub const StrictLlrint: NodeOp = NodeOp(140);
    pub const StrictFmaximum: NodeOp = NodeOp(141);
    pub const StrictFminimum: NodeOp = NodeOp(142);
    pub const StrictFpToSint: NodeOp = NodeOp(143);
    pub const StrictFpToUint: NodeOp = NodeOp(144);
    pub const StrictSintToFp: NodeOp = NodeOp(145);
    pub const StrictUintToFp: NodeOp = NodeOp(146);
    pub const StrictFpRound: NodeOp = NodeOp(147);
    pub const StrictFpExtend: NodeOp = NodeOp(148);
    pub const StrictFsetcc: NodeOp = NodeOp(149);
    pub const StrictFsetccs: NodeOp = NodeOp(150);
    pub const FptruncRound: NodeOp = NodeOp(151);
    pub const Fma: NodeOp = NodeOp(152);
    pub const Fmad: NodeOp = NodeOp(153);
    pub const Fmuladd: NodeOp = NodeOp(154);
    pub const Fcopysign: NodeOp = NodeOp(155);
    pub const Fgetsign: NodeOp = NodeOp(156);
    pub const Fcanonicalize: NodeOp = NodeOp(157);
    pub const IsFpclass: NodeOp = NodeOp(158);
    pub const BuildVector: NodeOp = NodeOp(159);
    pub const InsertVectorElt: NodeOp = NodeOp(160);
    pub const ExtractVectorElt: NodeOp = NodeOp(161);
    pub const ConcatVectors: NodeOp = NodeOp(162);
    pub const InsertSubvector: NodeOp = NodeOp(163);
    pub const ExtractSubvector: NodeOp = NodeOp(164);
    pub const VectorDeinterleave: NodeOp = NodeOp(165);
    pub const VectorInterleave: NodeOp = NodeOp(166);
    pub const VectorReverse: NodeOp = NodeOp(167);
    pub const VectorShuffle: NodeOp = NodeOp(168);
    pub const VectorSpliceLeft: NodeOp = NodeOp(169);
    pub const VectorSpliceRight: NodeOp = NodeOp(170);
    pub const ScalarToVector: NodeOp = NodeOp(171);
    pub const SplatVector: NodeOp = NodeOp(172);
    pub const SplatVectorParts: NodeOp = NodeOp(173);
    pub const StepVector: NodeOp = NodeOp(174);
    pub const VectorCompress: NodeOp = NodeOp(175);
    pub const Mulhu: NodeOp = NodeOp(176);
    pub const Mulhs: NodeOp = NodeOp(177);
    pub const Avgfloors: NodeOp = NodeOp(178);
    pub const Avgflooru: NodeOp = NodeOp(179);
    pub const Avgceils: NodeOp = NodeOp(180);
    pub const Avgceilu: NodeOp = NodeOp(181);
    pub const Abds: NodeOp = NodeOp(182);
    pub const Abdu: NodeOp = NodeOp(183);
    pub const Smin: NodeOp = NodeOp(184);
    pub const Smax: NodeOp = NodeOp(185);
    pub const Umin: NodeOp = NodeOp(186);
    pub const Umax: NodeOp = NodeOp(187);
    pub const Scmp: NodeOp = NodeOp(188);
    pub const Ucmp: NodeOp = NodeOp(189);
    pub const And: NodeOp = NodeOp(190);
    pub const Or: NodeOp = NodeOp(191);
    pub const Xor: NodeOp = NodeOp(192);
    pub const Abs: NodeOp = NodeOp(193);
    pub const Shl: NodeOp = NodeOp(194);
    pub const Sra: NodeOp = NodeOp(195);
    pub const Srl: NodeOp = NodeOp(196);
    pub const Rotl: NodeOp = NodeOp(197);
    pub const Rotr: NodeOp = NodeOp(198);
    pub const Fshl: NodeOp = NodeOp(199);
    pub const Fshr: NodeOp = NodeOp(200);
    pub const Clmul: NodeOp = NodeOp(201);
    pub const Clmulr: NodeOp = NodeOp(202);
    pub const Clmulh: NodeOp = NodeOp(203);
    pub const Bswap: NodeOp = NodeOp(204);
    pub const Cttz: NodeOp = NodeOp(205);
    pub const Ctlz: NodeOp = NodeOp(206);
    pub const Ctpop: NodeOp = NodeOp(207);
    pub const Bitreverse: NodeOp = NodeOp(208);
    pub const Parity: NodeOp = NodeOp(209);
    pub const CttzZeroUndef: NodeOp = NodeOp(210);
    pub const CtlzZeroUndef: NodeOp = NodeOp(211);
    pub const Ctls: NodeOp = NodeOp(212);
    pub const Select: NodeOp = NodeOp(213);
    pub const Vselect: NodeOp = NodeOp(214);
    pub const SelectCc: NodeOp = NodeOp(215);
    pub const Setcc: NodeOp = NodeOp(216);
    pub const Setcccarry: NodeOp = NodeOp(217);
    pub const ShlParts: NodeOp = NodeOp(218);
    pub const SraParts: NodeOp = NodeOp(219);
    pub const SrlParts: NodeOp = NodeOp(220);
    pub const SignExtend: NodeOp = NodeOp(221);
    pub const ZeroExtend: NodeOp = NodeOp(222);
    pub const AnyExtend: NodeOp = NodeOp(223);
    pub const Truncate: NodeOp = NodeOp(224);
    pub const TruncateSsatS: NodeOp = NodeOp(225);
    pub const TruncateSsatU: NodeOp = NodeOp(226);
    pub const TruncateUsatU: NodeOp = NodeOp(227);
    pub const SintToFp: NodeOp = NodeOp(228);
    pub const UintToFp: NodeOp = NodeOp(229);
    pub const SignExtendInreg: NodeOp = NodeOp(230);
    pub const AnyExtendVectorInreg: NodeOp = NodeOp(231);
    pub const SignExtendVectorInreg: NodeOp = NodeOp(232);
    pub const ZeroExtendVectorInreg: NodeOp = NodeOp(233);
    pub const FpToSint: NodeOp = NodeOp(234);
    pub const FpToUint: NodeOp = NodeOp(235);
    pub const FpToSintSat: NodeOp = NodeOp(236);
    pub const FpToUintSat: NodeOp = NodeOp(237);
    pub const FpRound: NodeOp = NodeOp(238);
    pub const GetRounding: NodeOp = NodeOp(239);
    pub const SetRounding: NodeOp = NodeOp(240);
    pub const FpExtend: NodeOp = NodeOp(241);
    pub const Bitcast: NodeOp = NodeOp(242);
    pub const Addrspacecast: NodeOp = NodeOp(243);
    pub const Fp16ToFp: NodeOp = NodeOp(244);
    pub const FpToFp16: NodeOp = NodeOp(245);
    pub const StrictFp16ToFp: NodeOp = NodeOp(246);
    pub const StrictFpToFp16: NodeOp = NodeOp(247);
    pub const Bf16ToFp: NodeOp = NodeOp(248);
    pub const FpToBf16: NodeOp = NodeOp(249);
    pub const StrictBf16ToFp: NodeOp = NodeOp(250);
    pub const StrictFpToBf16: NodeOp = NodeOp(251);
    pub const Fneg: NodeOp = NodeOp(252);
    pub const Fabs: NodeOp = NodeOp(253);
    pub const Fsqrt: NodeOp = NodeOp(254);
    pub const Fcbrt: NodeOp = NodeOp(255);
    pub const Fsin: NodeOp = NodeOp(256);
    pub const Fcos: NodeOp = NodeOp(257);
    pub const Ftan: NodeOp = NodeOp(258);
    pub const Fasin: NodeOp = NodeOp(259);
    pub const Facos: NodeOp = NodeOp(260);
    pub const Fatan: NodeOp = NodeOp(261);
    pub const Fsinh: NodeOp = NodeOp(262);
    pub const Fcosh: NodeOp = NodeOp(263);
    pub const Ftanh: NodeOp = NodeOp(264);
    pub const Fpow: NodeOp = NodeOp(265);
    pub const Fpowi: NodeOp = NodeOp(266);
    pub const Fldexp: NodeOp = NodeOp(267);
    pub const Fatan2: NodeOp = NodeOp(268);
    pub const Ffrexp: NodeOp = NodeOp(269);
    pub const Flog: NodeOp = NodeOp(270);
    pub const Flog2: NodeOp = NodeOp(271);
    pub const Flog10: NodeOp = NodeOp(272);
    pub const Fexp: NodeOp = NodeOp(273);
    pub const Fexp2: NodeOp = NodeOp(274);
    pub const Fexp10: NodeOp = NodeOp(275);
    pub const Fceil: NodeOp = NodeOp(276);
    pub const Ftrunc: NodeOp = NodeOp(277);
    pub const Frint: NodeOp = NodeOp(278);
    pub const Fnearbyint: NodeOp = NodeOp(279);
    pub const Fround: NodeOp = NodeOp(280);
    pub const Froundeven: NodeOp = NodeOp(281);
    pub const Ffloor: NodeOp = NodeOp(282);
    pub const Lround: NodeOp = NodeOp(283);
    pub const Llround: NodeOp = NodeOp(284);
    pub const Lrint: NodeOp = NodeOp(285);
    pub const Llrint: NodeOp = NodeOp(286);
    pub const Fminnum: NodeOp = NodeOp(287);
    pub const Fmaxnum: NodeOp = NodeOp(288);
    pub const FminnumIeee: NodeOp = NodeOp(289);
    pub const FmaxnumIeee: NodeOp = NodeOp(290);
    pub const Fminimum: NodeOp = NodeOp(291);
    pub const Fmaximum: NodeOp = NodeOp(292);
    pub const Fminimumnum: NodeOp = NodeOp(293);
    pub const Fmaximumnum: NodeOp = NodeOp(294);
    pub const Fsincos: NodeOp = NodeOp(295);
    pub const Fsincospi: NodeOp = NodeOp(296);
    pub const Fmodf: NodeOp = NodeOp(297);
    pub const GetFpenv: NodeOp = NodeOp(298);
    pub const SetFpenv: NodeOp = NodeOp(299);
    pub const ResetFpenv: NodeOp = NodeOp(300);
    pub const GetFpenvMem: NodeOp = NodeOp(301);
    pub const SetFpenvMem: NodeOp = NodeOp(302);
    pub const GetFpmode: NodeOp = NodeOp(303);
    pub const SetFpmode: NodeOp = NodeOp(304);
    pub const ResetFpmode: NodeOp = NodeOp(305);
    pub const Load: NodeOp = NodeOp(306);
    pub const Store: NodeOp = NodeOp(307);
    pub const DynamicStackalloc: NodeOp = NodeOp(308);
    pub const Br: NodeOp = NodeOp(309);
    pub const Brind: NodeOp = NodeOp(310);
    pub const BrJt: NodeOp = NodeOp(311);
    pub const JumpTableDebugInfo: NodeOp = NodeOp(312);
    pub const Brcond: NodeOp = NodeOp(313);
    pub const BrCc: NodeOp = NodeOp(314);
    pub const Inlineasm: NodeOp = NodeOp(315);
    pub const InlineasmBr: NodeOp = NodeOp(316);
    pub const EhLabel: NodeOp = NodeOp(317);
    pub const AnnotationLabel: NodeOp = NodeOp(318);
    pub const Catchret: NodeOp = NodeOp(319);
    pub const Cleanupret: NodeOp = NodeOp(320);
    pub const Stacksave: NodeOp = NodeOp(321);
    pub const Stackrestore: NodeOp = NodeOp(322);
    pub const CallseqStart: NodeOp = NodeOp(323);
    pub const CallseqEnd: NodeOp = NodeOp(324);
    pub const Vaarg: NodeOp = NodeOp(325);
    pub const Vacopy: NodeOp = NodeOp(326);
    pub const Vaend: NodeOp = NodeOp(327);
    pub const Vastart: NodeOp = NodeOp(328);
    pub const CallSetup: NodeOp = NodeOp(329);
    pub const CallAlloc: NodeOp = NodeOp(330);
    pub const SrcValue: NodeOp = NodeOp(331);
    pub const MDNode: NodeOp = NodeOp(332);
    pub const PCMarker: NodeOp = NodeOp(333);
    pub const ReadCycleCounter: NodeOp = NodeOp(334);
    pub const ReadSteadyCounter: NodeOp = NodeOp(335);
    pub const Handlenode: NodeOp = NodeOp(336);
    pub const InitTrampoline: NodeOp = NodeOp(337);
    pub const AdjustTrampoline: NodeOp = NodeOp(338);
    pub const Trap: NodeOp = NodeOp(339);
    pub const Debugtrap: NodeOp = NodeOp(340);
    pub const Ubsantrap: NodeOp = NodeOp(341);
    pub const Prefetch: NodeOp = NodeOp(342);
    pub const MemBarrier: NodeOp = NodeOp(343);
    pub const AtomicFence: NodeOp = NodeOp(344);
    pub const AtomicLoad: NodeOp = NodeOp(345);
    pub const AtomicStore: NodeOp = NodeOp(346);
    pub const AtomicCmpSwap: NodeOp = NodeOp(347);
    pub const AtomicCmpSwapWithSuccess: NodeOp = NodeOp(348);
    pub const AtomicSwap: NodeOp = NodeOp(349);
    pub const AtomicLoadAdd: NodeOp = NodeOp(350);
    pub const AtomicLoadSub: NodeOp = NodeOp(351);
    pub const AtomicLoadAnd: NodeOp = NodeOp(352);
    pub const AtomicLoadClr: NodeOp = NodeOp(353);
    pub const AtomicLoadOr: NodeOp = NodeOp(354);
    pub const AtomicLoadXor: NodeOp = NodeOp(355);
    pub const AtomicLoadNand: NodeOp = NodeOp(356);
    pub const AtomicLoadMin: NodeOp = NodeOp(357);
    pub const AtomicLoadMax: NodeOp = NodeOp(358);
    pub const AtomicLoadUMin: NodeOp = NodeOp(359);
    pub const AtomicLoadUMax: NodeOp = NodeOp(360);
    pub const AtomicLoadFAdd: NodeOp = NodeOp(361);
    pub const AtomicLoadFSub: NodeOp = NodeOp(362);
    pub const AtomicLoadFMax: NodeOp = NodeOp(363);
    pub const AtomicLoadFMin: NodeOp = NodeOp(364);
    pub const AtomicLoadFMaximum: NodeOp = NodeOp(365);
    pub const AtomicLoadFMinimum: NodeOp = NodeOp(366);
    pub const AtomicLoadUIncWrap: NodeOp = NodeOp(367);
    pub const AtomicLoadUDecWrap: NodeOp = NodeOp(368);
    pub const AtomicLoadUSubCond: NodeOp = NodeOp(369);
    pub const AtomicLoadUSubSat: NodeOp = NodeOp(370);
    pub const MaskedLoad: NodeOp = NodeOp(371);
    pub const MaskedStore: NodeOp = NodeOp(372);
    pub const MaskedGather: NodeOp = NodeOp(373);
    pub const MaskedScatter: NodeOp = NodeOp(374);
    pub const LifetimeStart: NodeOp = NodeOp(375);
    pub const LifetimeEnd: NodeOp = NodeOp(376);
    pub const FakeUse: NodeOp = NodeOp(377);
    pub const GcTransitionStart: NodeOp = NodeOp(378);
    pub const GcTransitionEnd: NodeOp = NodeOp(379);
    pub const GetDynamicAreaOffset: NodeOp = NodeOp(380);
    pub const Pseudoprobe: NodeOp = NodeOp(381);
    pub const Vscale: NodeOp = NodeOp(382);
    pub const VecreduceSeqFadd: NodeOp = NodeOp(383);
    pub const VecreduceSeqFmul: NodeOp = NodeOp(384);
    pub const VecreduceFadd: NodeOp = NodeOp(385);
    pub const VecreduceFmul: NodeOp = NodeOp(386);
    pub const VecreduceFmax: NodeOp = NodeOp(387);
    pub const VecreduceFmin: NodeOp = NodeOp(388);
    pub const VecreduceFmaximum: NodeOp = NodeOp(389);
    pub const VecreduceFminimum: NodeOp = NodeOp(390);
    pub const VecreduceAdd: NodeOp = NodeOp(391);
    pub const VecreduceMul: NodeOp = NodeOp(392);
    pub const VecreduceAnd: NodeOp = NodeOp(393);
    pub const VecreduceOr: NodeOp = NodeOp(394);
    pub const VecreduceXor: NodeOp = NodeOp(395);
    pub const VecreduceSmax: NodeOp = NodeOp(396);
    pub const VecreduceSmin: NodeOp = NodeOp(397);
    pub const VecreduceUmax: NodeOp = NodeOp(398);
    pub const VecreduceUmin: NodeOp = NodeOp(399);
    pub const PartialReduceSmla: NodeOp = NodeOp(400);
    pub const PartialReduceUmla: NodeOp = NodeOp(401);
    pub const PartialReduceSumla: NodeOp = NodeOp(402);
    pub const PartialReduceFmla: NodeOp = NodeOp(403);
    pub const Stackmap: NodeOp = NodeOp(404);
    pub const Patchpoint: NodeOp = NodeOp(405);
    pub const Ptradd: NodeOp = NodeOp(406);
    pub const RelocNone: NodeOp = NodeOp(407);
    pub const ConvergencectrlAnchor: NodeOp = NodeOp(408);
    pub const ConvergencectrlEntry: NodeOp = NodeOp(409);
    pub const ConvergencectrlLoop: NodeOp = NodeOp(410);
    pub const ConvergencectrlGlue: NodeOp = NodeOp(411);
    pub const Histogram: NodeOp = NodeOp(412);
    pub const FindLastActive: NodeOp = NodeOp(413);
    pub const GetActiveLaneMask: NodeOp = NodeOp(414);
    pub const LoopDepWar: NodeOp = NodeOp(415);
    pub const LoopDepRaw: NodeOp = NodeOp(416);
    pub const ClearCache: NodeOp = NodeOp(417);
}

/// As dumps of the DAG spell them.
pub(super) const NAMES: [&str; 418] = [
    "EntryToken",
    "TokenFactor",
    "AssertSext",
    "AssertZext",
    "AssertAlign",
    "AssertNoFPClass",
    "BasicBlock",
    "ValueType",
    "condcode",
    "Register",
    "RegisterMask",
    "Constant",
    "ConstantFP",
    "GlobalAddress",
    "GlobalTLSAddress",
    "FrameIndex",
    "JumpTable",
    "ConstantPool",
    "ExternalSymbol",
    "BlockAddress",
    "PtrAuthGlobalAddress",
    "GLOBAL_OFFSET_TABLE",
    "FRAMEADDR",
    "RETURNADDR",
    "ADDROFRETURNADDR",
    "SPONENTRY",
    "STACKADDRESS",
    "LOCAL_RECOVER",
    "READ_REGISTER",
    "WRITE_REGISTER",
    "FRAME_TO_ARGS_OFFSET",
    "EH_DWARF_CFA",
    "EH_RETURN",
    "EH_SJLJ_SETJMP",
    "EH_SJLJ_LONGJMP",
    "EH_SJLJ_SETUP_DISPATCH",
    "TargetConstant",
    "TargetConstantFP",
    "TargetGlobalAddress",
    "TargetGlobalTLSAddress",
    "TargetFrameIndex",
    "TargetJumpTable",
    "TargetConstantPool",
    "TargetExternalSymbol",
    "TargetBlockAddress",
    "MCSymbol",
    "TargetIndex",
    "intrinsic_wo_chain",
    "intrinsic_w_chain",
    "intrinsic_void",
    "CopyToReg",
    "CopyFromReg",
    "undef",
    "poison",
    "freeze",
    "extract_element",
    "build_pair",
    "merge_values",
    "add",
    "sub",
    "mul",
    "sdiv",
    "udiv",
    "srem",
    "urem",
    "smul_lohi",
    "umul_lohi",
    "sdivrem",
    "udivrem",
    "carry_false",
    "addc",
    "subc",
    "adde",
    "sube",
    "uaddo_carry",
    "usubo_carry",
    "saddo_carry",
    "ssubo_carry",
    "saddo",
    "uaddo",
    "ssubo",
    "usubo",
    "smulo",
    "umulo",
    "saddsat",
    "uaddsat",
    "ssubsat",
    "usubsat",
    "sshlsat",
    "ushlsat",
    "smulfix",
    "umulfix",
    "smulfixsat",
    "umulfixsat",
    "sdivfix",
    "udivfix",
    "sdivfixsat",
    "udivfixsat",
    "fadd",
    "fsub",
    "fmul",
    "fdiv",
    "frem",
    "strict_fadd",
    "strict_fsub",
    "strict_fmul",
    "strict_fdiv",
    "strict_frem",
    "strict_fma",
    "strict_fsqrt",
    "strict_fpow",
    "strict_fpowi",
    "strict_fldexp",
    "strict_fsin",
    "strict_fcos",
    "strict_ftan",
    "strict_fasin",
    "strict_facos",
    "strict_fatan",
    "strict_fatan2",
    "strict_fsinh",
    "strict_fcosh",
    "strict_ftanh",
    "strict_fexp",
    "strict_fexp2",
    "strict_flog",
    "strict_flog10",
    "strict_flog2",
    "strict_frint",
    "strict_fnearbyint",
    "strict_fmaxnum",
    "strict_fminnum",
    "strict_fceil",
    "strict_ffloor",
    "strict_fround",
    "strict_froundeven",
    "strict_ftrunc",
    "strict_lround",
    "strict_llround",
    "strict_lrint",
    "strict_llrint",
    "strict_fmaximum",
    "strict_fminimum",
    "strict_fp_to_sint",
    "strict_fp_to_uint",
    "strict_sint_to_fp",
    "strict_uint_to_fp",
    "strict_fp_round",
    "strict_fp_extend",
    "strict_fsetcc",
    "strict_fsetccs",
    "fptrunc_round",
    "fma",
    "fmad",
    "fmuladd",
    "fcopysign",
    "fgetsign",
    "fcanonicalize",
    "is_fpclass",
    "BUILD_VECTOR",
    "insert_vector_elt",
    "extract_vector_elt",
    "concat_vectors",
    "insert_subvector",
    "extract_subvector",
    "vector_deinterleave",
    "vector_interleave",
    "vector_reverse",
    "vector_shuffle",
    "vector_splice_left",
    "vector_splice_right",
    "scalar_to_vector",
    "splat_vector",
    "splat_vector_parts",
    "step_vector",
    "vector_compress",
    "mulhu",
    "mulhs",
    "avgfloors",
    "avgflooru",
    "avgceils",
    "avgceilu",
    "abds",
    "abdu",
    "smin",
    "smax",
    "umin",
    "umax",
    "scmp",
    "ucmp",
    "and",
    "or",
    "xor",
    "abs",
    "shl",
    "sra",
    "srl",
    "rotl",
    "rotr",
    "fshl",
    "fshr",
    "clmul",
    "clmulr",
    "clmulh",
    "bswap",
    "cttz",
    "ctlz",
    "ctpop",
    "bitreverse",
    "parity",
    "cttz_zero_undef",
    "ctlz_zero_undef",
    "ctls",
    "select",
    "vselect",
    "select_cc",
    "setcc",
    "setcccarry",
    "shl_parts",
    "sra_parts",
    "srl_parts",
    "sign_extend",
    "zero_extend",
    "any_extend",
    "truncate",
    "truncate_ssat_s",
    "truncate_ssat_u",
    "truncate_usat_u",
    "sint_to_fp",
    "uint_to_fp",
    "sign_extend_inreg",
    "any_extend_vector_inreg",
    "sign_extend_vector_inreg",
    "zero_extend_vector_inreg",
    "fp_to_sint",
    "fp_to_uint",
    "fp_to_sint_sat",
    "fp_to_uint_sat",
    "fp_round",
    "get_rounding",
    "set_rounding",
    "fp_extend",
    "bitcast",
    "addrspacecast",
    "fp16_to_fp",
    "fp_to_fp16",
    "strict_fp16_to_fp",
    "strict_fp_to_fp16",
    "bf16_to_fp",
    "fp_to_bf16",
    "strict_bf16_to_fp",
    "strict_fp_to_bf16",
    "fneg",
    "fabs",
    "fsqrt",
    "fcbrt",
    "fsin",
    "fcos",
    "ftan",
    "fasin",
    "facos",
    "fatan",
    "fsinh",
    "fcosh",
    "ftanh",
    "fpow",
    "fpowi",
    "fldexp",
    "fatan2",
    "ffrexp",
    "flog",
    "flog2",
    "flog10",
    "fexp",
    "fexp2",
    "fexp10",
    "fceil",
    "ftrunc",
    "frint",
    "fnearbyint",
    "fround",
    "froundeven",
    "ffloor",
    "lround",
    "llround",
    "lrint",
    "llrint",
    "fminnum",
    "fmaxnum",
    "fminnum_ieee",
    "fmaxnum_ieee",
    "fminimum",
    "fmaximum",
    "fminimumnum",
    "fmaximumnum",
    "fsincos",
    "fsincospi",
    "fmodf",
    "get_fpenv",
    "set_fpenv",
    "reset_fpenv",
    "get_fpenv_mem",
    "set_fpenv_mem",
    "get_fpmode",
    "set_fpmode",
    "reset_fpmode",
    "load",
    "store",
    "dynamic_stackalloc",
    "br",
    "brind",
    "br_jt",
    "JUMP_TABLE_DEBUG_INFO",
    "brcond",
    "br_cc",
    "inlineasm",
    "inlineasm_br",
    "eh_label",
    "annotation_label",
    "catchret",
    "cleanupret",
    "stacksave",
    "stackrestore",
    "callseq_start",
    "callseq_end",
    "vaarg",
    "vacopy",
    "vaend",
    "vastart",
    "call_setup",
    "call_alloc",
    "SrcValue",
    "MDNode",
    "PCMarker",
    "ReadCycleCounter",
    "ReadSteadyCounter",
    "handlenode",
    "init_trampoline",
    "adjust_trampoline",
    "trap",
    "debugtrap",
    "ubsantrap",
    "Prefetch",
    "MemBarrier",
    "AtomicFence",
    "AtomicLoad",
    "AtomicStore",
    "AtomicCmpSwap",
    "AtomicCmpSwapWithSuccess",
    "AtomicSwap",
    "AtomicLoadAdd",
    "AtomicLoadSub",
    "AtomicLoadAnd",
    "AtomicLoadClr",
    "AtomicLoadOr",
    "AtomicLoadXor",
    "AtomicLoadNand",
    "AtomicLoadMin",
    "AtomicLoadMax",
    "AtomicLoadUMin",
    "AtomicLoadUMax",
    "AtomicLoadFAdd",
    "AtomicLoadFSub",
    "AtomicLoadFMax",
    "AtomicLoadFMin",
    "AtomicLoadFMaximum",
    "AtomicLoadFMinimum",
    "AtomicLoadUIncWrap",
    "AtomicLoadUDecWrap",
    "AtomicLoadUSubCond",
    "AtomicLoadUSubSat",
    "masked_load",
    "masked_store",
    "masked_gather",
    "masked_scatter",
    "lifetime.start",
    "lifetime.end",
    "fake_use",
    "gc_transition.start",
    "gc_transition.end",
    "get.dynamic.area.offset",
    "pseudoprobe",
    "vscale",
    "vecreduce_seq_fadd",
    "vecreduce_seq_fmul",
    "vecreduce_fadd",
    "vecreduce_fmul",
    "vecreduce_fmax",
    "vecreduce_fmin",
    "vecreduce_fmaximum",
    "vecreduce_fminimum",
    "vecreduce_add",
    "vecreduce_mul",
    "vecreduce_and",
    "vecreduce_or",
    "vecreduce_xor",
    "vecreduce_smax",
    "vecreduce_smin",
    "vecreduce_umax",
    "vecreduce_umin",
    "partial_reduce_smla",
    "partial_reduce_umla",
    "partial_reduce_sumla",
    "partial_reduce_fmla",
    "stackmap",
    "patchpoint",
    "ptradd",
    "reloc_none",
    "convergencectrl_anchor",
    "convergencectrl_entry",
    "convergencectrl_loop",
    "convergencectrl_glue",
    "histogram",
    "find_last_active",
    "get_active_lane_mask",
    "loop_dep_war",
    "loop_dep_raw",
    "clear_cache",
];
