//! Threads, and the memory of earlier runs, change nothing but the work that is done.

use std::cell::Cell;

use llc::{Command, Progress, Shortcut, Source};
use mirscope::{Options, Request, Selector, Session, make};

const MODULE: &str = "\
define internal i32 @leaf(i32 %x) noinline {
  %y = mul i32 %x, 77
  ret i32 %y
}

define amdgpu_kernel void @caller(ptr addrspace(1) %out, i32 %x) {
  %y = call i32 @leaf(i32 %x)
  store i32 %y, ptr addrspace(1) %out
  ret void
}

define amdgpu_kernel void @alone(ptr addrspace(1) %out, i32 %x) {
  %y = xor i32 %x, 1234
  store i32 %y, ptr addrspace(1) %out, !noalias !0
  ret void
}

define float @last(float %x, float %y) {
  %z = fdiv float %x, %y
  ret float %z
}

!0 = !{!1}
!1 = distinct !{!1, !2}
!2 = distinct !{!2}
";

const TARGET: [&str; 2] = ["-mtriple=amdgcn-amd-amdhsa", "-mcpu=gfx942"];

/// The functions that take the last step in each run, which gives the same report as a fresh one.
fn compiled(inputs: &[String], options: &Options) -> Vec<usize> {
    let session = Session::default();
    let count = |input: &String| {
        let request = make!(Request { input: input.clone(), options: options.clone() });
        let count = Cell::new(0);
        let report = session.run(&request, &|pass| count.set(count.get() + usize::from(pass == "prologepilog")));
        assert!(report == mirscope::run(&request), "{input}");
        count.get()
    };
    inputs.iter().map(count).collect()
}

/// The text, again, with a comment on top, broken, with `alone` edited, with `caller` edited, and with `leaf` edited.
fn edits(text: &str, comment: &str, in_caller: [&str; 2]) -> Vec<String> {
    let mut texts =
        vec![text.to_owned(), text.to_owned(), format!("{comment} More.\n{text}"), text.replace("1234", "(")];
    let mut last = texts[2].clone();
    for [old, new] in [["1234", "123456"], in_caller, [" 77", " 7777"]] {
        assert!(last.contains(old));
        last = last.replace(old, new);
        texts.push(last.clone());
    }
    texts
}

#[test]
fn an_edit_to_ir_recompiles_its_function_and_the_callers() {
    let texts = edits(MODULE, ";", ["@leaf(i32 %x)\n", "@leaf(i32 5)\n"]);
    for selector in Selector::ALL {
        assert_eq!(compiled(&texts, &make!(Options { selector: Some(selector) })), [4, 0, 0, 0, 1, 1, 2]);
    }
}

#[test]
fn an_edit_to_mir_does_too_at_any_step() {
    let mir = mirscope::llc::run(&[&TARGET[..], &["-stop-after=finalize-isel"]].concat(), MODULE, "a.ll").stdout;
    let (ir, code) = mir.split_once("\n...\n").unwrap();
    let ir = ir.replace("1234", "1").replace(" 77", " 1");
    let texts = edits(&format!("{ir}\n...\n{code}"), "#", ["    ADJCALLSTACKUP", "    S_NOP 0\n    ADJCALLSTACKUP"]);
    for step in [None, Some(0), Some(9)] {
        assert_eq!(compiled(&texts, &make!(Options { pipeline: true, step })), [4, 0, 0, 0, 1, 1, 2]);
    }
}

#[test]
fn a_function_that_adds_a_global_is_compiled_each_time() {
    let adding = "define i32 @linked() {\n  %n = call i32 @llvm.amdgcn.reloc.constant(metadata !3)\n  ret i32 %n\n}\n!3 = !{!\"n\"}\n";
    let text = format!("{MODULE}{adding}");
    assert_eq!(compiled(&[text.clone(), text], &Options::default()), [5, 1]);
}

#[test]
fn threads_print_the_same_bytes() {
    let far = "define void @far#(i32 inreg %c) {\n  %z = icmp eq i32 %c, 0\n  br i1 %z, label %a, label %b\na:\n  \
               call void asm sideeffect \"s_nop 0\\0As_nop 0\\0As_nop 0\\0As_nop 0\\0As_nop 0\", \"\"()\n  br label %b\nb:\n  ret void\n}\n";
    let text = format!("{MODULE}{}{}", far.replace('#', "1"), far.replace('#', "2"));
    let bad = format!("{text}define void @bad() {{\n  call void @llvm.amdgcn.s.wait.loadcnt(i16 0)\n  ret void\n}}\n");
    for flag in ["-O2", "-global-isel", "-stop-after=greedy", "-print-after=machine-cse", "-amdgpu-s-branch-bits=4"] {
        let command = Command::from_args(&[TARGET[0], TARGET[1], flag]).unwrap();
        for text in [&text, &bad] {
            let [one, three] = [Shortcut::None, Shortcut::Threads(3)].map(|shortcut| {
                let steps = Cell::new(0);
                let progress = Progress { tell: &|_| steps.set(steps.get() + 1), shortcut };
                let done = command.compile_any(Source { text, name: "a.ll", is_lenient: true }, progress);
                ((done.output.text, done.log, done.failure.map(|it| it.function)), steps.get())
            });
            assert_eq!(one.0, three.0, "{flag}");
            assert!(three.1 < one.1 && one.0.2.is_some() == (*text == bad), "{flag}");
        }
    }
}
