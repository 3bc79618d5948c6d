use super::*;

const FILE: &str = "\
# RUN: llc -mtriple=amdgcn -mcpu=gfx942 -run-pass=machine-cse -o - %s

---
name: f
body: |
  bb.0:
    %0:vgpr_32 = COPY $vgpr0

    S_ENDPGM 0, implicit %0
...
";

fn prefixed(prefix: &str) -> String {
    FILE.lines().map(|line| format!("{prefix}{line}\n")).collect()
}

fn read(input: &str) -> Paste {
    Paste::read(input).unwrap_or_else(|foreign| panic!("{foreign:?} for {input}"))
}

#[test]
fn a_clean_file_is_left_alone() {
    let paste = read(FILE);
    assert!(paste.is_verbatim());
    assert_eq!(paste.text, FILE);
}

#[test]
fn wrapped_files_come_out_clean_with_a_note() {
    let code = "diff --git a/x.cpp b/x.cpp\n--- a/x.cpp\n+++ b/x.cpp\n@@ -1 +1 @@\n-int a;\n+int b;\n";
    let header = "diff --git a/t.mir b/t.mir\nnew file mode 100644\n--- /dev/null\n+++ b/t.mir\n@@ -0,0 +1,10 @@\n";
    let cases = [
        (format!("\u{feff}{FILE}"), "byte-order mark"),
        (FILE.replace('\n', "\r\n"), "line endings"),
        (FILE.replace('\n', "\r"), "line endings"),
        (FILE.replace(' ', "\u{a0}"), "no-break"),
        (prefixed("      "), "indentation"),
        (prefixed("\t"), "indentation"),
        (format!("On Monday you wrote:\n{}\nLooks fine.\n", prefixed("> ")), "quoting"),
        (prefixed("> > "), "quoting"),
        (format!("# Title\nTry this:\n```mir\n{FILE}```\nand then\n```sh\nllc\n```\n"), "fence"),
        (format!("Subject: fix\n\n---\n{code}{header}{}-- \n2.47\n", prefixed("+")), "diff"),
        (format!("====\n@@ -0,0 +1,10 @@\n{}----------------\nDone\n", prefixed("+")), "diff"),
        (format!("A fix\n\nt.mir\n\n{}", prefixed("+")), "diff"),
        (format!("> ```diff\n{}> ```\n", prefixed("> +")), "diff"),
        (format!("Here is the test.\n{FILE}\nThanks\n"), "around"),
    ];
    for (input, note) in cases {
        let paste = read(&input);
        assert_eq!(paste.text, FILE, "for {input}");
        assert!(paste.notes.iter().any(|message| message.text.contains(note)), "{:?}", paste.notes);
    }
}

#[test]
fn a_diff_loses_its_old_lines() {
    let diff = format!("@@ -1,10 +1,10 @@\n{}", prefixed(" ").replace("     S_END", "-    S_NOP 0\n+    S_END"));
    assert_eq!(read(&diff).text, FILE);
}

#[test]
fn places_point_into_the_paste() {
    let paste = read(&format!("Hello\n\n{}", prefixed("> +")));
    let start = paste.text.find("COPY").unwrap();
    assert_eq!(paste.range(Span::new(start, start + 4)), Some(Range::within_line(9, 21, 4)));
}

#[test]
fn tabs_become_spaces() {
    assert!(read(&FILE.replace("    ", "\t")).text.contains("\n        %0:vgpr_32"));
}

#[test]
fn bare_instructions_get_a_function() {
    assert_eq!(
        read("What about\n$vgpr0 = V_MOV_B32_e32 %stack.1, implicit $exec\nS_ENDPGM 0").text,
        "---\nname: pasted\nstack:\n  - { id: 1, size: 4, alignment: 4 }\nbody: |\n  bb.0:\n    \
         $vgpr0 = V_MOV_B32_e32 %stack.1, implicit $exec\n    S_ENDPGM 0\n...\n"
    );
    assert_eq!(
        read("bb.0:\n liveins: $vgpr0\n S_NOP 0\n").text,
        "---\nname: pasted\ntracksRegLiveness: true\nbody: |\n  bb.0:\n    liveins: $vgpr0\n    S_NOP 0\n...\n"
    );
}

#[test]
fn the_last_dump_becomes_mir() {
    let dump = "\
*** IR Dump After A (first) on f ***
# Machine code for function f: IsSSA
bb.0:
  S_NOP 0
# End machine code for function f.
*** IR Dump After B (second) on f ***
# Machine code for function f: NoPHIs, TracksLiveness
Frame Objects:
  fi#-1: size=4, align=16, fixed, at location [SP]
  fi#0: size=8, align=4, at location [SP+4]
Function Live Ins: $sgpr0 in %2, $sgpr1 in %9

0B\tbb.0 (%ir-block.2):
\t  successors: %bb.1(0x80000000); %bb.1(100.00%)
16B\t  %2:vgpr_32 = SCRATCH_LOAD_DWORD_SADDR %stack.0.a, 0, 0 :: (load (s32) from %ir.a + 4, !tbaa !5, addrspace 5)
32B\tbb.1.exit (align 16):
\t; predecessors: %bb.0
48B\t  S_NOP 0, debug-location !7; k.cl:1:2
# End machine code for function f.
";
    let paste = read(dump);
    let expected = "\
liveins:
  - { reg: '$sgpr0', virtual-reg: '%2' }
  - { reg: '$sgpr1' }
fixedStack:
  - { id: 0, size: 4, offset: 0, alignment: 16 }
stack:
  - { id: 0, type: spill-slot, size: 8, offset: 4, alignment: 4 }
machineFunctionInfo:
  stackPtrOffsetReg: '$sgpr32'
  frameOffsetReg: '$sgpr33'
body: |
  bb.0:
    successors: %bb.1(0x80000000)
    %2:vgpr_32 = SCRATCH_LOAD_DWORD_SADDR %stack.0, 0, 0 :: (load (s32) from %ir.a + 4, addrspace 5)
  bb.1.exit (align 16):
    successors:
    S_NOP 0
...
";
    assert!(paste.text.ends_with(expected), "{}", paste.text);
    assert!(paste.notes.iter().any(|note| note.text.contains("after second")));
}

#[test]
fn other_languages_are_named() {
    assert!(Paste::read("BC\u{fffd}\u{fffd}5\u{14}").unwrap_err().message().help.unwrap().contains("llvm-dis"));
    assert!(matches!(Paste::read("f:\n\tv_mov_b32_e32 v0, 0\n\ts_endpgm\n"), Err(Foreign::Assembly)));
    assert!(matches!(Paste::read("Testing: 0..\nFAIL: a :: b (1 of 2)\n"), Err(Foreign::Log { .. })));
    assert!(matches!(Paste::read(" \n"), Err(Foreign::Empty)));
    assert!(matches!(Paste::read("LGTM with nits"), Err(Foreign::Unknown)));
}

#[test]
fn a_log_gives_the_check_and_its_nearest_match() {
    let log = "\
# executed command: /build/bin/llc -mtriple=amdgcn -mcpu=gfx1200 -verify-machineinstrs
# | /src/llvm/test/CodeGen/AMDGPU/a.ll:7:9: error: GCN: expected string not found in input
# | ; GCN: s_nop 1
# | <stdin>:3:2: note: scanning from here
# |  v_nop
# | <stdin>:5:2: note: possible intended match here
# |  s_nop 0
";
    let foreign = Paste::read(log).unwrap_err();
    let Foreign::Log { failures, .. } = &foreign else { panic!("not a log") };
    let nearest = failures[0].nearest.as_ref().unwrap();
    assert_eq!((failures[0].check.as_str(), nearest.number, nearest.text.as_str()), ("; GCN: s_nop 1", 5, "s_nop 0"));
    assert_eq!(
        foreign.message().help.unwrap(),
        "To run the test here, paste llvm/test/CodeGen/AMDGPU/a.ll. The RUN line that failed has -mtriple=amdgcn -mcpu=gfx1200."
    );
}
