//! Huge and deep inputs, run by the binary with 1 GiB of address space and 10 seconds of CPU time.
#![cfg(target_os = "linux")]

use std::fs;
use std::process::Command;

const DEEP: usize = 100_000;

fn function(keys: &str, body: &str) -> String {
    format!("---\nname: f\n{keys}\nbody: |\n  bb.0:\n    {body}\n    S_ENDPGM 0\n...\n")
}

fn with_ir(ir: &str) -> String {
    format!("--- |\n  {ir}\n  define void @f() {{ ret void }}\n...\n{}", function("", ""))
}

/// Whether it succeeded, and what it said.
fn run_capped(name: &str, command: &str, text: &str) -> (bool, String) {
    let path = format!("{}/{name}.mir", env!("CARGO_TARGET_TMPDIR"));
    fs::write(&path, text).unwrap();
    let script = format!("ulimit -v 1048576 && ulimit -t 10 && exec \"$0\" {command} \"$1\"");
    let output = Command::new("sh").args(["-c", &script, env!("CARGO_BIN_EXE_mirscope"), &path]).output().unwrap();
    fs::remove_file(path).unwrap();
    let said = String::from_utf8_lossy(&[output.stderr, output.stdout].concat()).into_owned();
    assert!(matches!(output.status.code(), Some(0..=3)), "{name}: {}\n{said}", output.status);
    (output.status.success(), said)
}

const LLC: &str = "llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1200 -O0 -start-after=finalize-isel -o -";

#[test]
fn what_is_past_a_limit_is_refused_in_few_words() {
    let nested = "nested more than 128 deep";
    for (name, text, reason) in [
        ("size", "#".repeat(33 << 20), "larger than 32 MiB"),
        ("lists", function(&format!("stack: {}", "[".repeat(DEEP)), ""), nested),
        ("maps", function(&format!("frameInfo: {}", "{a: ".repeat(DEEP)), ""), nested),
        ("dashes", function(&format!("stack:\n  {}1", "- ".repeat(DEEP)), ""), nested),
        ("types", with_ir(&format!("@g = external global {}", "[1 x ".repeat(DEEP))), nested),
        ("constants", with_ir(&format!("@g = global ptr {}", "getelementptr (i8, ptr ".repeat(DEEP))), nested),
        ("metadata", with_ir(&format!("!0 = {}", "!{".repeat(DEEP))), nested),
        ("alias", function("a: &a [x, x]\nb: &b [*a, *a]", ""), "YAML anchors, aliases and tags"),
        ("long-line", function("", &format!("S_NOP 0 {}", "x".repeat(DEEP))), "expected ','"),
    ] {
        let (succeeded, said) = run_capped(name, LLC, &text);
        assert!(!succeeded && said.contains(reason) && said.len() < 1000, "{name}: {said}");
    }
}

#[test]
fn long_ir_is_read_in_time() {
    const LONG: usize = 20_000;
    let each = |line: &dyn Fn(usize) -> String| (0..LONG).map(line).collect::<String>();
    let function = |body: String| format!("define void @f(i32 %x, ptr %p) {{\n{body}ret void\n}}\n");
    let cases = each(&|it| format!("i32 {it}, label %b "));
    for (name, text) in [
        ("blocks", function(each(&|it| format!("br label %b{it}\nb{it}: %v{it} = add i32 %x, 1\n")))),
        ("cases", function(format!("switch i32 %x, label %b [{cases}]\nb: "))),
        ("old-calls", function(each(&|_| "call i32 @llvm.amdgcn.atomic.inc.i32.p0(ptr %p, i32 %x)\n".into()))),
        (
            "structs",
            each(&|it| format!("%t{it} = type {{ %t{} }}\n", it + 1))
                + &format!("%t{LONG} = type {{}}\n@g = external global %t0"),
        ),
        ("aliases", each(&|it| format!("@a{it} = alias i8, ptr @a{}\n", it + 1)) + &format!("@a{LONG} = global i8 0")),
        ("old-names", each(&|it| format!("declare i{0} @llvm.ctpop.old{0}(i{0})\n", it + 1))),
    ] {
        let command = "llc -x ir -mtriple=amdgcn -stop-before=pre-isel-intrinsic-lowering -filetype=null -o -";
        let (succeeded, said) = run_capped(name, command, &text);
        assert!(succeeded, "{name}: {said:.2000}");
    }
}

#[test]
fn too_many_blocks_or_loops_are_refused_before_the_passes_on_loops() {
    for (depth, reason) in [(1000, "loops that nest more than 128 deep"), (6000, "more than 10,000 blocks")] {
        let headers: String = (0..depth).map(|it| format!("br label %h{it}\nh{it}: ")).collect();
        let latches: String =
            (0..depth).rev().map(|it| format!("br i1 %c, label %h{it}, label %e{it}\ne{it}: ")).collect();
        let text = format!("define void @f(i1 %c) {{\n{headers}{latches}ret void\n}}\n");
        let (succeeded, said) = run_capped("nest", "llc -x ir -mtriple=amdgcn -stop-before=amdgpu-isel -o -", &text);
        assert!(!succeeded && said.contains(reason), "{said:.2000}");
    }
}

#[test]
fn huge_values_are_refused_where_they_stand() {
    let functions = [
        ("define void @f(T %x) {\nret void\n}", ":1:"),
        ("define T @f() {\nunreachable\n}", ":1:"),
        ("define void @f(ptr %p) {\n%x = load volatile T, ptr %p\nret void\n}", ":2:"),
        ("define void @f(ptr %p) {\nstore T zeroinitializer, ptr %p\nret void\n}", ":2:"),
    ];
    for ty in ["<100000000 x i8>", "i8388607", "[60000 x <60000 x i32>]"] {
        for ((text, line), flag) in
            functions.into_iter().zip(["-O0", "-global-isel", "-start-before=amdgpu-isel", "-O2"])
        {
            let command = format!("llc -x ir -mtriple=amdgcn {flag} -o -");
            let (succeeded, said) = run_capped("value", &command, &text.replace('T', ty));
            assert!(!succeeded && said.contains("a value of more than 256 KiB") && said.contains(line), "{said:.2000}");
        }
    }
}

#[test]
fn deep_check_expressions_are_refused() {
    let run = "# RUN: llc -mtriple=amdgcn -mcpu=gfx942 -run-pass=none -o - %s | FileCheck %s";
    for (name, open, close) in [("regex", "{{", "}}"), ("number", "[[#", "]]")] {
        let text =
            format!("{run}\n# CHECK: {open}{}1{}{close}\n{}", "(".repeat(DEEP), ")".repeat(DEEP), function("", ""));
        let (succeeded, said) = run_capped(name, "test", &text);
        assert!(!succeeded && said.contains("nested") && said.len() < DEEP / 4, "{name}: {said:.2000}");
    }
}

#[test]
fn huge_numbers_allocate_nothing_huge() {
    let doubling: String = (0..50).map(|it| format!("%t{it} = type {{ %t{0}, %t{0} }}\n  ", it + 1)).collect();
    let chain: String = (0..20_000).map(|it| format!("!{it} = !{{!{}}}\n  ", it + 1)).collect();
    for (name, text) in [
        ("register", function("", "%4000000000:vgpr_32 = IMPLICIT_DEF")),
        ("declared", function("registers:\n  - { id: 2000000000, class: vgpr_32 }", "")),
        ("block", function("", "S_BRANCH %bb.4000000000\n  bb.4000000000:")),
        ("bundle", function("", &format!("BUNDLE {{\n{}    }}", "      S_NOP 0\n".repeat(20_000)))),
        ("node", with_ir("!4000000000 = !{}")),
        ("chain", with_ir(&format!("!n = !{{!0}}\n  {chain}!20000 = !{{}}"))),
        (
            "doubling",
            with_ir(&format!("{doubling}%t50 = type {{ i8 }}\n  @g = addrspace(1) global %t0 zeroinitializer")),
        ),
    ] {
        let (succeeded, said) = run_capped(name, LLC, &text);
        assert!(succeeded && said.contains("s_endpgm"), "{name}: {said}");
    }
}

#[test]
fn the_timeline_keeps_no_text_for_each_pass() {
    // Each run of the pass changes the function. A copy of its 4 MB for each would pass the cap.
    let long_line = format!("INLINEASM &\"; {}\", 1\n    ", "x".repeat(1 << 20));
    let load =
        "$vgpr0 = GLOBAL_LOAD_DWORD undef $vgpr0_vgpr1, 0, 0, implicit $exec :: (volatile load (s32), addrspace 1)";
    let command = format!("run --json --passes {}", ["si-memory-legalizer"; 300].join(","));
    let (succeeded, said) = run_capped("timeline", &command, &function("", &(long_line.repeat(4) + load)));
    let report: mirscope::Report = serde_json::from_str(&said[said.find('{').unwrap()..]).unwrap();
    assert!(succeeded && report.timeline.iter().filter(|step| step.ticked && step.changed).count() == 300);
}

#[test]
fn debug_information_is_not_copied_for_each_function() {
    // prologepilog adds an expression to the module for each function. A copy of the 4 MB for each would pass the cap.
    let mut ir = format!(
        "--- |\n  !llvm.dbg.cu = !{{!0}}\n  !llvm.module.flags = !{{!2}}\n  \
         !0 = distinct !DICompileUnit(language: DW_LANG_C99, file: !1, producer: \"{}\", emissionKind: FullDebug)\n  \
         !1 = !DIFile(filename: \"a.c\", directory: \"/\")\n  !2 = !{{i32 2, !\"Debug Info Version\", i32 3}}\n",
        "x".repeat(4 << 20)
    );
    let mut functions = String::new();
    for number in 1..=300 {
        ir += &format!(
            "  define void @f{number}() !dbg !{number}0 {{ ret void }}\n  \
             !{number}0 = distinct !DISubprogram(file: !1, unit: !0, retainedNodes: !{{!{number}1}}, spFlags: DISPFlagDefinition)\n  \
             !{number}1 = !DILocalVariable(name: \"v\", scope: !{number}0)\n"
        );
        let keys = "stack:\n  - { id: 0, size: 4 }\nmachineFunctionInfo:\n  stackPtrOffsetReg: $sgpr32\n  frameOffsetReg: $sgpr33";
        let value = format!(
            "DBG_VALUE %stack.0, 0, !{number}1, !DIExpression(), debug-location !DILocation(line: 1, scope: !{number}0)"
        );
        functions += &function(keys, &value).replace("name: f", &format!("name: f{number}"));
    }
    for command in [LLC, "run --cpu gfx1200 --show assembly"] {
        let (succeeded, said) = run_capped("debug", command, &format!("{ir}...\n{functions}"));
        assert!(succeeded && said.matches(";DEBUG_VALUE: v <- ").count() == 300, "{command}: {said:.2000}");
    }
}

#[test]
fn a_huge_after_is_left_out() {
    // Once the callee is compiled, each call lists the registers that it keeps.
    let calls = "$sgpr30_sgpr31 = SI_CALL undef $sgpr0_sgpr1, @g, csr_amdgpu\n    ".repeat(30);
    let keys = "tracksRegLiveness: true\nframeInfo:\n  hasCalls: true\nmachineFunctionInfo:\n  isEntryFunction: true\n  stackPtrOffsetReg: $sgpr32";
    let ir =
        "--- |\n  define void @g() { ret void }\n  define amdgpu_kernel void @f() { call void @g() ret void }\n...\n";
    let text = [ir, &function("", "").replace("name: f", "name: g"), &function(keys, &calls)].concat();
    let (succeeded, said) = run_capped("after", "run --cpu gfx1200 --pipeline --start si-fix-sgpr-copies", &text);
    assert!(succeeded && said.contains("After is left out") && said.contains("s_swappc_b64"), "{said:.2000}");
}

const COMBINER: &str = "llc -mtriple=amdgcn -mcpu=gfx900 -run-pass=amdgpu-prelegalizer-combiner -o -";

#[test]
fn a_combiner_follows_long_chains() {
    const LENGTH: usize = 10_000;
    for (name, step, end) in [
        ("copies", "COPY BEFORE", "implicit %0"),
        ("minima", "G_FMINNUM BEFORE, BEFORE", "G_SELECT"),
        ("masks", "G_AND BEFORE, %0", "implicit %0"),
    ] {
        let line =
            |number: usize| format!("%{number}:_(s32) = {}", step.replace("BEFORE", &format!("%{}", number - 1)));
        let chain: Vec<String> = (1..=LENGTH).map(line).collect();
        let body = format!(
            "%0:_(s32) = COPY $vgpr0\n    {}\n    %less:_(s1) = G_FCMP floatpred(olt), %{LENGTH}, %0\n    \
             %least:_(s32) = G_SELECT %less, %{LENGTH}, %0\n    S_NOP 0, implicit %least",
            chain.join("\n    ")
        );
        let (succeeded, said) = run_capped(name, COMBINER, &function("", &body));
        assert!(succeeded && said.contains(end), "{name}");
    }
}

#[test]
fn a_combiner_names_what_it_refuses() {
    let used = |body: &str| function("", &format!("%0:_(s32) = COPY $vgpr0\n    {body}\n    S_NOP 0, implicit %1"));
    let asserted = "%2:_(s32) = G_CONSTANT i32 6\n    %3:_(s32) = G_ASSERT_ZEXT %2, 8\n    %1:_(s32) = G_SUB %0, %3";
    let unlike = "--- |\n  define void @g() \"no-signed-zeros-fp-math\"=\"true\" { ret void }\n  define void @f() { ret void }\n...\n";
    for (text, what) in [
        (used("%1:_(<vscale x 2 x s32>) = G_IMPLICIT_DEF"), "scalable vectors"),
        (used("%1:_(s32) = G_VSCALE i32 2"), "G_VSCALE"),
        (used(asserted), "a constant past a copy"),
        (unlike.to_owned() + &used("%1:_(s32) = G_FNEG %0"), "a negation in MIR"),
    ] {
        let (succeeded, said) = run_capped("refused-combine", COMBINER, &text);
        assert!(!succeeded && said.contains(&format!("not supported yet: combining {what}")), "{said}");
    }
}

#[test]
fn generic_mir_that_only_the_verifier_accepts_is_refused() {
    let untyped = "%0:vgpr_32 = COPY $vgpr0\n    %1:_(s32) = G_INTRINSIC intrinsic(@llvm.amdgcn.rcp), %0";
    let physical = "%1:_(s32) = G_AMDGPU_FFBH_U32 $vgpr0";
    let circle = "%0:_(s32) = COPY %1\n    %1:_(s32) = G_FREEZE %0";
    for pass in ["amdgpu-prelegalizer-combiner", "legalizer", "regbankselect", "amdgpu-regbankselect"] {
        for (body, what) in [
            (untyped, "a register without a type"),
            (physical, "a register without a type"),
            (circle, "a value that is computed from itself"),
        ] {
            let sound = function("legalized: true", "").replace("name: f", "name: first");
            let text = sound + &function("legalized: true", &format!("{body}\n    S_NOP 0, implicit %1"));
            let command = format!("llc -mtriple=amdgcn -mcpu=gfx900 -run-pass={pass} -o -");
            let (succeeded, said) = run_capped("admission", &command, &text);
            assert!(!succeeded && said.contains(&format!("not supported yet: {what}")), "{pass}: {said}");
        }
    }
}

#[test]
fn a_sparse_product_without_its_index_is_an_error() {
    let call = "G_INTRINSIC_CONVERGENT intrinsic(@llvm.amdgcn.swmmac.f32.16x16x32.f16), %0, %0, %0, $noreg";
    let body = format!("%0:_(<8 x s32>) = G_IMPLICIT_DEF\n    %1:_(<8 x s32>) = {call}\n    S_NOP 0, implicit %1");
    let command = "llc -mtriple=amdgcn -mcpu=gfx1200 -run-pass=legalizer -o -";
    let (succeeded, said) = run_capped("sparse", command, &function("", &body));
    assert!(!succeeded && said.contains("sparse.mir:7:") && !said.contains("internal error"), "{said}");
}

#[test]
fn a_jump_to_a_block_that_is_no_successor_stops_the_passes_once_it_is_erased() {
    let body = "successors: %bb.1\n    $sgpr0_sgpr1 = S_MOV_B64 0\n    S_CBRANCH_VCCZ %bb.1, implicit undef $vcc\n    \
                S_CBRANCH_EXECZ %bb.1, implicit $exec\n    S_BRANCH %bb.2\n  bb.1:\n    S_ENDPGM 0\n  bb.2:";
    let run = |passes| {
        let command = format!("llc -mtriple=amdgcn -mcpu=gfx900 -run-pass=unreachable-mbb-elimination{passes} -o -");
        run_capped("erased", &command, &function("", body))
    };
    let (succeeded, said) = run("");
    assert!(succeeded && said.contains("S_BRANCH %bb.-1"), "{said}");
    for next in [",amdgpu-pre-ra-long-branch-reg", ",branch-relaxation"] {
        let (succeeded, said) = run(next);
        assert!(!succeeded && said.contains("erased.mir:10:") && said.contains("jumps to an erased block"), "{said}");
    }
}

#[test]
fn a_huge_load_to_lds_cannot_be_selected() {
    for (name, source, rest) in [("global", "ptr addrspace(1)", ""), ("raw.buffer", "<4 x i32>", ", i32 0, i32 0")] {
        let call =
            format!("@llvm.amdgcn.{name}.load.lds({source} %a, ptr addrspace(3) %b, i32 -1, i32 0, i32 0{rest})");
        let text = format!("define void @f({source} inreg %a, ptr addrspace(3) %b) {{\ncall void {call}\nret void\n}}");
        let (succeeded, said) = run_capped("to-lds", "llc -mtriple=amdgcn -mcpu=gfx942 -x ir -o -", &text);
        assert!(!succeeded && said.contains("to-lds.mir:2:1: Cannot select"), "{said}");
    }
}
