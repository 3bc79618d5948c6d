use api::Range;
use llc::Language;
use mir::Span;

use crate::paste::{Foreign, Paste};

const FILE: &str = "\
; RUN: llc -mtriple=amdgcn -mcpu=gfx942 -stop-after=finalize-isel < %s | FileCheck %s

@g = addrspace(1) global i32 0

; CHECK-LABEL: name: f
; CHECK: body: |
; CHECK: %0:vgpr_32 = COPY $vgpr0
define i32 @f(i32 %a) #0 {
bb.0:
\t%b = add i32 %a, 1
  br label %body
body:
  br label %name
name: ; preds = %body
  ret i32 %b
}

attributes #0 = { nounwind }
";

fn prefixed(prefix: &str) -> String {
    FILE.lines().map(|line| format!("{prefix}{line}\n")).collect()
}

fn read(input: &str) -> Paste {
    let paste = Paste::read(input).unwrap_or_else(|foreign| panic!("{foreign:?} for {input}"));
    assert_eq!(paste.language, Language::Ir, "for {input}");
    paste
}

fn left_out(input: &str) -> Vec<(u32, u32)> {
    read(input).left_out(input).iter().map(|range| (range.line, range.end_line)).collect()
}

#[test]
fn clean_files_are_left_alone() {
    for file in [
        FILE,
        "declare void @f()",
        "@g = global [2 x i32] [\n  i32 1,\n  i32 2\n]\n",
        "target triple = \"amdgcn--\"\n",
        "; RUN: llc -mtriple=amdgcn < %s\n",
        "/* Two\n   lines. */\ndefine void @f() { ret void }\n",
        "define amdgpu_kernel void\n@f(i32 %a,\n   i32 %b)\n{\nentry:\n\nexit:\n  ret void\n}\n",
        "; a.ll:1:2: error: CHECK: expected string not found in input\n%pair = type { i32, i32 }\n",
        "; *** IR Dump After SROAPass on f ***\ndefine void @f() {\n  ret void\n}\n",
    ] {
        let paste = read(file);
        assert!(paste.is_verbatim() && paste.text == file, "{:?} for {file}", paste.notes);
    }
}

#[test]
fn wrapped_files_come_out_clean_with_a_note() {
    let code = "diff --git a/x.h b/x.h\n--- a/x.h\n+++ b/x.h\n@@ -1 +1,2 @@\n+LLVM_ABI\n int b();\n";
    let header = "diff --git a/t.ll b/t.ll\nnew file mode 100644\n--- /dev/null\n+++ b/t.ll\n@@ -0,0 +1,18 @@\n";
    let cases = [
        (format!("\u{feff}{FILE}"), "byte-order mark"),
        (FILE.replace('\n', "\r\n"), "line endings"),
        (FILE.replace(' ', "\u{a0}"), "no-break"),
        (prefixed("    "), "indentation"),
        (prefixed("\t"), "indentation"),
        (format!("On Monday you wrote:\n{}\nLooks fine.\n", prefixed("> ")), "quoting"),
        (prefixed("> > "), "quoting"),
        (format!("# Title\n```c\nint f() {{\n}}\n```\n```llvm\n{FILE}```\ngives\n```\nv_nop\n```\n"), "the IR out of"),
        (format!("Subject: fix\n\n---\n{code}{header}{}-- \n2.47\n", prefixed("+")), "diff"),
        (format!("A fix\n\nt.ll\n\n{}", prefixed("+")), "diff"),
        (format!("> ```diff\n{}> ```\n", prefixed("> +")), "diff"),
        (format!("@kim, I would\ndefine it like this (see below):\n{FILE}Thanks\n; -)\n"), "around the IR"),
    ];
    for (input, note) in cases {
        let paste = read(&input);
        assert_eq!(paste.text, FILE, "for {input}");
        assert!(paste.notes.iter().any(|message| message.text.contains(note)), "{:?}", paste.notes);
        assert!(paste.notes.iter().all(|message| !message.text.contains("MIR") && message.help.is_none()));
    }
}

#[test]
fn places_point_into_the_paste() {
    let input = format!("Hello\n\n{}\nBye\n", prefixed("> +"));
    let paste = read(&input);
    let start = paste.text.find("add i32").unwrap();
    assert_eq!(paste.range(Span::new(start, start + 3)), Some(Range::within_line(12, 10, 3)));
    assert_eq!(left_out(&input), [(1, 1), (22, 22)]);
}

#[test]
fn a_mail_loses_the_sentences_between_its_functions() {
    let input = "Take\ndefine void @f() {\n  ret void\n}\nand then\nthis:\ndeclare void @g()\nBye\n";
    assert_eq!(read(input).text, "define void @f() {\n  ret void\n}\ndeclare void @g()\n");
    assert_eq!(left_out(input), [(1, 1), (5, 6), (8, 8)]);
    assert_eq!(left_out(&format!("{FILE}\nThanks\n")), [(20, 20)]);
}

#[test]
fn a_mistyped_line_is_kept_for_the_parser() {
    let slips = [
        ("define i32", "defin i32"),
        ("define i32", "i32"),
        ("@f(", "f("),
        ("#0 {", "#0"),
        ("}\n\n", "\n"),
        ("@g =", "g ="),
        ("@g =", "@g"),
        ("; RUN", "RUN"),
        ("; RUN", "# RUN"),
        ("attributes #0", "atributes #0"),
        ("attributes #0 =", "attributes 0"),
        ("add i32 %a, 1", "COPY %a"),
        ("  br label %body", "go on below"),
    ];
    for (right, wrong) in slips {
        let file = FILE.replace(right, wrong);
        assert!(read(&file).is_verbatim(), "for {wrong}");
        assert_eq!(read(&format!("Look:\n{file}Thanks\n")).text, file, "for {wrong}");
    }
    for file in
        [FILE.replace("; CHECK: body", "GCN: body"), format!("{FILE}oops\n"), FILE.replace("\n\n@g", "\nTests\n@g")]
    {
        assert!(read(&file).is_verbatim(), "for {file}");
    }
}

#[test]
fn a_partial_hunk_keeps_its_whole_functions() {
    let diff = "\
@@ -7,9 +7,12 @@ define void @first() {
   ret void
 }

+define void @second() {
-  unreachable
+  ret void
+}
 define void @third() {
   fence seq_cst
@@ -40,3 +43,3 @@ entry:
-; CHECK: s_nop 0
+; CHECK: s_nop 1
   ret void
 }
";
    let paste = read(diff);
    assert_eq!(paste.text, "\ndefine void @second() {\n  ret void\n}\n");
    assert_eq!(paste.notes[1].text, "Left out the IR that the diff shows only in part (@first, @third).");
    assert_eq!(left_out(diff), [(1, 3), (6, 6), (9, 15)]);
    assert!(matches!(
        Paste::read(&diff.replace("+}\n", "").replace("+define void @second() {\n", "")),
        Err(Foreign::IrHunk)
    ));
}

#[test]
fn a_new_file_is_whole_unless_the_mail_cuts_it_short() {
    let lines = "+define void @f() {\n+  ret void\n+}\n+define void @g() {\n+  ret void\n";
    assert!(read(&format!("@@ -0,0 +1,5 @@\n{lines}")).text.contains("@g"));
    assert!(!read(&format!("@@ -0,0 +1,50 @@\n{lines}[truncated]\n")).text.contains("@g"));
}

#[test]
fn pieces_and_logs_are_named() {
    for bare in ["%b = add i32 %a, 1", "entry:\n  store i32 0, ptr %p", "declare void @f()\ncall void @f()"] {
        assert!(matches!(Paste::read(bare), Err(Foreign::IrInstructions)), "for {bare}");
    }
    for banner in ["*** IR Dump After Flatten (flattencfg) ***", "; *** IR Dump After SROAPass on f ***"] {
        let log = format!("{banner}\ndefine void @f() {{\n  ret void\n}}\n").repeat(2);
        assert!(matches!(Paste::read(&log), Err(Foreign::IrDumps)));
        let empty_frame = "# Machine code for function f: IsSSA\n\n# End machine code for function f.\n";
        assert!(matches!(Paste::read(&(log + empty_frame)), Err(Foreign::IrDumps)));
    }
}

#[test]
fn with_mir_beside_it_the_mir_is_taken() {
    let function = "define void @f() {\n  ret void\n}\n";
    for input in [
        format!("{function}becomes\n  S_ENDPGM 0\n"),
        format!("```llvm\n{function}```\n```\nname: f\nbody: |\n  bb.0:\n```\n"),
        "define void @f() {\nand so on, gives\n$vgpr0 = COPY $vgpr1\n".to_owned(),
        "> --- |\n>   define void @f() { ret void }\n> ...\n> ---\n> name: f\n> body: |\n".to_owned(),
    ] {
        assert_eq!(Paste::read(&input).unwrap().language, Language::Mir, "for {input}");
    }
}
