//! Functions of any length, for seeing how time and memory grow.

use std::iter::once;

/// Inputs that differ only in their length.
pub struct Shape {
    pub name: &'static str,
    pub flags: &'static str,
    pub file: &'static str,
    /// The text for about so many instructions.
    pub text: fn(usize) -> String,
}

const fn of_mir(name: &'static str, flags: &'static str, text: fn(usize) -> String) -> Shape {
    Shape { name, flags, file: "long.mir", text }
}

const fn of_ir(name: &'static str, flags: &'static str, text: fn(usize) -> String) -> Shape {
    Shape { name, flags, file: "long.ll", text }
}

const PLAIN: &str = "-mcpu=gfx1200 -O0 -start-after=finalize-isel";
const FROM_MIR: &str = "-mcpu=gfx1200 -O2 -start-after=finalize-isel";
const FROM_IR: &str = "-mcpu=gfx1200 -O2";

pub const SHAPES: &[Shape] = &[
    of_mir("loads, arithmetic and stores at -O0", PLAIN, |n| mir(accesses(n))),
    of_mir("loads, arithmetic and stores", FROM_MIR, |n| mir(accesses(n))),
    of_mir("values that are live at once", FROM_MIR, |n| mir(live(n))),
    of_mir("a run of stores", FROM_MIR, |n| mir((0..n).map(|at| store(2, at * 32, "")).collect())),
    of_mir("tied operands", FROM_MIR, |n| mir(chain(n, |at| float(format!("V_FMAC_F32_e64 0, %2, 0, %3, 0, %{at}"))))),
    of_mir("candidates for dual issue", FROM_MIR, |n| mir(chain(n, dual))),
    of_mir("the same with literals", FROM_MIR, |n| mir(chain(n, with_literal))),
    of_mir("vector arithmetic", FROM_MIR, |n| mir(chain(n, mixed))),
    of_mir("vector arithmetic in many blocks", FROM_MIR, |n| mir(in_blocks(chain(n, mixed)))),
    of_ir("IR: arithmetic", FROM_IR, |n| kernel(arithmetic(n))),
    of_ir("IR: loads and stores", FROM_IR, |n| kernel(copies(n))),
    of_ir("IR: many blocks", FROM_IR, |n| kernel(branches(n))),
    of_ir("IR: arithmetic with -g", FROM_IR, |n| described(arithmetic(n))),
    of_ir("IR: arithmetic with -global-isel", "-mcpu=gfx1200 -O2 -global-isel", |n| kernel(arithmetic(n))),
];

/// `%0` is an address, `%1` a scalar, and `%2` and `%3` are vectors.
fn mir(lines: Vec<String>) -> String {
    let head = "---\nname: long\ntracksRegLiveness: true\nmachineFunctionInfo:\n  isEntryFunction: true\n  \
                stackPtrOffsetReg: '$sgpr32'\n  sgprForEXECCopy: '$sgpr105'\nbody: |\n  bb.0:\n    \
                liveins: $vgpr0_vgpr1, $vgpr2, $vgpr3, $sgpr0\n    %0:vreg_64 = COPY $vgpr0_vgpr1\n    \
                %1:sreg_32 = COPY $sgpr0\n    %2:vgpr_32 = COPY $vgpr2\n    %3:vgpr_32 = COPY $vgpr3";
    format!("{head}\n    {}\n    S_ENDPGM 0\n...\n", lines.join("\n    "))
}

fn load(value: usize, offset: usize, kind: &str) -> String {
    format!("%{value}:vgpr_32 = GLOBAL_LOAD_DWORD %0, {offset}, 0, implicit $exec :: ({kind}load (s32), addrspace 1)")
}

fn store(value: usize, offset: usize, kind: &str) -> String {
    format!("GLOBAL_STORE_DWORD %0, %{value}, {offset}, 0, implicit $exec :: ({kind}store (s32), addrspace 1)")
}

fn accesses(length: usize) -> Vec<String> {
    let step = |step: usize| {
        let ([a, b, c, d], offset) = ([4, 5, 6, 7].map(|number| step * 4 + number), step % 200 * 16);
        [
            load(a, offset, ""),
            format!("%{b}:vgpr_32 = V_XOR_B32_e32 {step}, %{a}, implicit $exec"),
            format!("%{c}:vgpr_32 = V_MUL_LO_U32_e64 %{b}, %1, implicit $exec"),
            format!("%{d}:vgpr_32 = V_ADD_U32_e64 %{c}, %{a}, 0, implicit $exec"),
            store(d, offset + 8, ""),
        ]
    };
    (0..length / 5).flat_map(step).collect()
}

fn live(length: usize) -> Vec<String> {
    let each = |access: fn(usize, usize, &str) -> String| {
        (4..length / 2).map(move |value| access(value, value % 500 * 4, "volatile "))
    };
    each(load).chain(each(store)).collect()
}

/// `operation` gives the next value from the number of the last one.
fn chain(length: usize, operation: fn(usize) -> String) -> Vec<String> {
    let step = |last: usize| format!("%{}:vgpr_32 = {}, implicit $exec", last + 1, operation(last));
    (3..length).map(step).chain([store(length, 0, "")]).collect()
}

fn float(operation: String) -> String {
    format!("nofpexcept {operation}, 0, 0, implicit $mode")
}

fn dual(last: usize) -> String {
    float(format!("V_{}_F32_e64 0, %{last}, 0, %{}", ["ADD", "MUL"][last % 2], 2 + last % 2))
}

/// Two chains that take turns.
fn with_literal(last: usize) -> String {
    format!("nofpexcept V_MUL_F32_e32 {}, %{}, implicit $mode", 1000 + last, last - 1)
}

fn mixed(last: usize) -> String {
    let (name, clamp) = [("XOR_B32", ""), ("ADD_U32", ", 0"), ("MUL_LO_U32", ""), ("AND_B32", "")][last % 4];
    format!("V_{name}_e64 %{last}, %{}{clamp}", last - 1)
}

/// A chain in blocks of 20, with a store between them that a uniform branch may skip.
fn in_blocks(chain: Vec<String>) -> Vec<String> {
    let block = |(at, lines): (usize, &[String])| {
        let (skipped, next) = (at * 2 + 1, at * 2 + 2);
        let test = format!("S_CMP_EQ_U32 %1, {at}, implicit-def $scc");
        let branch = format!("S_CBRANCH_SCC1 %bb.{next}, implicit $scc");
        [&[test, branch, format!("bb.{skipped}:"), store(at * 20 + 3, 0, ""), format!("bb.{next}:")], lines].concat()
    };
    chain.chunks(20).enumerate().flat_map(block).collect()
}

const KERNEL: &str = "define amdgpu_kernel void @long(ptr addrspace(1) %in, ptr addrspace(1) %out, i32 %s)";
const START: &str = "%id = call i32 @llvm.amdgcn.workitem.id.x()\n%v0 = add i32 %id, %s";

fn kernel(lines: Vec<String>) -> String {
    format!("{KERNEL} {{\n{START}\n{}\nret void\n}}\n", lines.join("\n"))
}

/// Each instruction has a line, and each value a variable.
fn described(lines: Vec<String>) -> String {
    let describe = |(line, number): (&String, usize)| {
        let place = format!("!DILocation(line: {number}, scope: !3)");
        let record = |(value, _)| format!("\n#dbg_value(i32 {value}, !6, !DIExpression(), {place})");
        format!("{line}, !dbg {place}{}", line.split_once(" = ").map(record).unwrap_or_default())
    };
    let nodes = r#"!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "long.c", directory: "/")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "long", file: !1, type: !4, unit: !0, spFlags: DISPFlagDefinition)
!4 = !DISubroutineType(types: !{null})
!5 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!6 = !DILocalVariable(name: "v", scope: !3, type: !5)
"#;
    kernel(lines.iter().zip(1..).map(describe).collect()).replacen(") {", ") !dbg !3 {", 1) + nodes
}

fn result(value: usize) -> String {
    format!("store i32 %v{value}, ptr addrspace(1) %out")
}

fn arithmetic(length: usize) -> Vec<String> {
    let step = |at: usize| match at % 3 {
        0 => format!("%v{} = xor i32 %v{at}, %s", at + 1),
        1 => format!("%v{} = mul i32 %v{at}, %id", at + 1),
        _ => format!("%v{} = add i32 %v{at}, {at}", at + 1),
    };
    (0..length).map(step).chain([result(length)]).collect()
}

fn copies(length: usize) -> Vec<String> {
    let step = |at: usize| {
        format!(
            "%p{at} = getelementptr i32, ptr addrspace(1) %from, i32 {}\n%a{at} = load i32, ptr addrspace(1) %p{at}\n\
             %b{at} = xor i32 %a{at}, %s\n%q{at} = getelementptr i32, ptr addrspace(1) %to, i32 {}\n\
             store i32 %b{at}, ptr addrspace(1) %q{at}",
            at * 3,
            at * 5
        )
    };
    let bases = "%from = getelementptr i32, ptr addrspace(1) %in, i32 %id\n%to = getelementptr i32, ptr addrspace(1) %out, i32 %id";
    once(bases.to_owned()).chain((0..length / 5).map(step)).collect()
}

/// Every other branch is divergent.
fn branches(length: usize) -> Vec<String> {
    let step = |at: usize| {
        let (next, tested) = (at + 1, if at % 2 == 1 { format!("%v{at}") } else { "%s".to_owned() });
        format!(
            "%c{at} = icmp ult i32 {tested}, {}\nbr i1 %c{at}, label %t{at}, label %b{next}\nt{at}:\n\
             %x{at} = load volatile i32, ptr addrspace(1) %in\n%y{at} = xor i32 %x{at}, %v{at}\nbr label %b{next}\n\
             b{next}:\n%v{next} = phi i32 [ %v{at}, %b{at} ], [ %y{at}, %t{at} ]",
            at + 9
        )
    };
    once("br label %b0\nb0:".to_owned()).chain((0..length / 6).map(step)).chain([result(length / 6)]).collect()
}
