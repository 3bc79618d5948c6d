//! Each `phases/SUBJECT/NAME.ll` starts with `; CPU NAME -OLEVEL until PHASE`. `NAME.dag` holds LLVM's graph of each block after
//! that phase. A second line `; NO IR PASSES` hands the IR to selection as it is. The phase `the end` is the
//! last round of combining.

use std::fs;
use std::path::{Path, PathBuf};

use ir_passes::manager::{self, Step, Watcher};
use support::{Options, Result};

struct Unwatched;

impl Watcher for Unwatched {
    fn allows(&mut self, _: Step, _: &ir::Module) -> bool {
        true
    }

    fn before(&mut self, _: Step, _: &ir::Module) {}

    fn after(&mut self, _: Step, _: &ir::Module, _: &ir_analysis::Context) -> Result<()> {
        Ok(())
    }
}

fn trace(text: &str, cpu: &str, level: u8) -> String {
    let options = Options { triple: "amdgcn-amd-amdhsa".into(), cpu: cpu.into(), level, ..Options::default() };
    let mut ir = mir::parse::parse_ir(text, "test.ll", &amdgpu::Gcn, &options).unwrap();
    let mut passes = amdgpu_ir::pipeline::passes(level, &options.flags);
    if text.lines().nth(1) == Some("; NO IR PASSES") {
        passes.clear();
    }
    assert!(manager::run(&mut ir, &mut amdgpu_ir::new_context(options.clone()), &passes, &mut Unwatched).is_ok());
    ir.renumber_all();
    let module = mir::Module::without_code(ir, &amdgpu::Gcn, &options).unwrap();
    module.functions.into_iter().map(|func| mirscope_amdgpu_dag::trace(func, false)).collect()
}

/// Each block's first graph after `phase`.
fn graphs(trace: &str, phase: &str) -> Vec<String> {
    let mut found = Vec::new();
    let (start, phase) = if phase == "the end" { ("legalising operations", "combining") } else { ("building", phase) };
    let mut is_wanted = false;
    for part in trace.split("== ").skip(1) {
        let heading = part.lines().next().unwrap();
        is_wanted |= heading.ends_with(&format!("after {start}"));
        if is_wanted && heading.ends_with(&format!("after {phase}")) {
            found.push(comparable(part));
            is_wanted = false;
        }
    }
    found
}

fn comparable(graph: &str) -> String {
    let (heading, nodes) = graph.split_once('\n').unwrap();
    format!("{heading}\n{}", renumbered(nodes))
}

/// Names nodes by their place in the list, and leaves out LLVM's numbers of intrinsics and addresses of metadata. Virtual
/// registers lose their numbers too, since LLVM has emitted the earlier blocks.
fn renumbered(nodes: &str) -> String {
    let names: Vec<&str> = nodes.lines().map(|line| line.split(':').next().unwrap()).collect();
    let is_intrinsic_number = |name: &str| {
        nodes.lines().filter_map(|line| line.split_once(" = llvm.")).any(|(results, rest)| {
            let mut args = rest.split(' ').filter(|word| names.contains(&word.split(':').next().unwrap()));
            args.nth(usize::from(results.ends_with("ch"))) == Some(name)
        })
    };
    let word = |word: &str| {
        let (name, rest) = word.split_at(word.find(':').unwrap_or(word.len()));
        match names.iter().position(|known| *known == name) {
            Some(place) => format!("t{place}{rest}"),
            // LLVM has made a node of its own for a narrowed range.
            None if word.trim_end_matches(|it: char| it == ',' || it.is_numeric()) == "!" => "<>,".into(),
            None => word.replace("<0x0>", "<>"),
        }
    };
    let line = |(line, name): (&str, &&str)| {
        // A call or a return makes the number of `readfirstlane` whether it needs it or not.
        let is_spare = line.contains("i32 = TargetConstant") && !nodes.split([' ', '\n']).any(|word| word == *name);
        let line = if is_spare || is_intrinsic_number(name) { line.split('<').next().unwrap() } else { line };
        let line = if line.contains("= Register %") { line.split('%').next().unwrap() } else { line };
        line.split(' ').map(word).collect::<Vec<_>>().join(" ") + "\n"
    };
    nodes.lines().zip(&names).map(line).collect()
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect()
}

#[test]
fn graphs_are_llvms() {
    let subjects = entries(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/phases"));
    let files = subjects.iter().flat_map(|subject| entries(subject));
    let mut failed = Vec::new();
    for path in files.filter(|path| path.extension().is_some_and(|suffix| suffix == "ll")) {
        let text = fs::read_to_string(&path).unwrap();
        let (target, phase) = text.lines().next().unwrap().split_once(" until ").unwrap();
        let (cpu, level) = target.trim_start_matches("; CPU ").split_once(" -O").unwrap();
        let recorded = fs::read_to_string(path.with_extension("dag")).unwrap();
        let expected: Vec<_> = recorded.split("== ").skip(1).map(comparable).collect();
        assert!(!expected.is_empty(), "{} has no graph after {phase}", path.display());
        let ours = graphs(&trace(&text, cpu, level.parse().unwrap()), phase);
        for missed in expected.iter().filter(|graph| !ours.contains(graph)) {
            failed.push(format!("{}: {}", path.display(), missed.lines().next().unwrap()));
        }
    }
    assert!(failed.is_empty(), "other graphs than LLVM's in\n{}", failed.join("\n"));
}
