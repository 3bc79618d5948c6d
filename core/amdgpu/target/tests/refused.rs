//! The modules in `refused.ll`. With `MIRSCOPE_CHECK_LLC` set, llc must refuse each too, on the same line if it names one.

use std::io::Write;
use std::process::{Command, Stdio};

use mir::ir::Module;
use mir::{Error, ErrorKind};
use mirscope_amdgpu_target::Gcn;

const TRIPLE: &str = "amdgcn-amd-amdhsa";

fn error_of(text: &str) -> Error {
    let verified = Module::parse(text, Some(&Gcn)).and_then(|mut module| {
        module.triple = TRIPLE.into();
        module.verify()
    });
    verified.expect_err(text)
}

fn check_llc(text: &str, line: usize) {
    let folder = std::env::var("LLVM_BIN").unwrap_or_else(|_| "/usr/lib/llvm-22/bin".into());
    let mut llc = Command::new(format!("{folder}/llc"));
    llc.args(["-mtriple", TRIPLE, "-stop-before=pre-isel-intrinsic-lowering"]);
    let mut llc = llc.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    llc.stdin.take().unwrap().write_all(text.as_bytes()).unwrap();
    let said = String::from_utf8(llc.wait_with_output().unwrap().stderr).unwrap();
    assert!(said.contains("cannot be verified") || said.contains(&format!("<stdin>:{line}:")), "{text}\n{said}");
}

#[test]
fn each_is_refused_on_its_line() {
    for text in include_str!("refused.ll").split("\n\n").skip(1) {
        let marked = (1..).zip(text.lines()).find_map(|(number, line)| Some((number, line.split_once("; ERROR: ")?.1)));
        let (line, words) = marked.expect(text);
        let error = error_of(text);
        assert!(error.kind == ErrorKind::Input && error.message.contains(words), "{text}\n{error:?}");
        assert_eq!(error.span.unwrap().line_and_column(text).0, line, "{text}");
        if std::env::var("MIRSCOPE_CHECK_LLC").is_ok() {
            check_llc(text, line);
        }
    }
}

#[test]
fn slips_get_suggestions() {
    for (body, suggestion) in [
        ("%x = add i32 %cuont, 1", "%count"),
        ("%x = addd i32 %count, 1", "add"),
        ("call void @funtcion(i32 0)", "@function"),
        ("call void @llvm.amdgcn.s.barier()", "@llvm.amdgcn.s.barrier"),
    ] {
        let text = format!("define void @function(i32 %count) {{\n  {body}\n  ret void\n}}");
        assert_eq!(error_of(&text).suggestions[0], suggestion);
    }
}

#[test]
fn what_no_gpu_pipeline_reaches_is_refused_by_name() {
    for (text, what) in [
        ("declare void @f(<vscale x 2 x i32>)", "scalable vectors"),
        ("declare void @llvm.x86.sse2.pause()", "intrinsics of other targets"),
        ("declare x86_stdcallcc void @f()", "calling conventions of other targets"),
        ("define void @f() {\n  %p = cleanuppad within none []\n  unreachable\n}", "cleanuppad"),
    ] {
        let error = error_of(text);
        assert!(error.kind == ErrorKind::Unsupported && error.message.contains(what), "{error:?}");
    }
}
