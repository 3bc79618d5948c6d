//! Properties of random modules of LLVM IR, on the way to instruction selection.

use std::collections::BTreeMap;
use std::ops::Range;

use libtest_mimic::{Failed, Trial};
use llc::{Audience, Command, IrEvent, Side, Source, compile_ir};
use mir::ir::Module;

use crate::program::{CPUS, TRIPLE};
use crate::{ir_program, reference};

pub fn trials(seeds: Range<u64>, has_llvm: bool) -> Vec<Trial> {
    let mut trials = Vec::new();
    for seed in seeds {
        for level in [0, 1 + (seed / 3 % 3) as u8] {
            let cpu = CPUS[seed as usize % CPUS.len()];
            let trial = Trial::test(format!("IR {seed} {cpu} -O{level}"), move || check(seed, cpu, level, has_llvm));
            trials.push(if has_llvm { trial.with_kind("llvm") } else { trial });
        }
    }
    trials
}

/// After every pass the module is valid and reads back as it is printed, and in the end it is llc's.
fn check(seed: u64, cpu: &str, level: u8, has_llvm: bool) -> Result<(), Failed> {
    let target = [format!("-mtriple={TRIPLE}"), format!("-mcpu={cpu}"), format!("-O{level}")];
    let (args, text) =
        ([&target[0], &target[1], &target[2], "-stop-before=amdgpu-isel", "-x=ir"], ir_program::module(seed));
    let (mut faults, mut last, mut changes) = (Vec::new(), String::new(), 0);
    let mut observe = |event: IrEvent| {
        let Some((Side::After, step)) = event.step else { return };
        let printed = event.ir.print();
        if printed != last {
            faults.extend(fault_in(event.ir, &printed).map(|fault| format!("after {}: {fault}", step.pass.name)));
            changes += 1;
            last = printed;
        }
    };
    let source = Source { text: &text, name: "<stdin>", is_lenient: false };
    let audience = Audience { wants_remarks: true, of_ir: &mut observe, of_selection: None, of_code: &mut () };
    let done = compile_ir(&Command::from_args(&args).unwrap(), source, audience);
    faults.extend(done.failure.map(|failure| format!("{:?}", failure.error)));
    if has_llvm && reference::llvm("llc", &args, &text)? != done.output.text {
        faults.push("the output is not llc's".into());
    }
    assert!(changes > 3);
    let Some(fault) = faults.first() else { return Ok(()) };
    let kept = format!("{}/{seed}.ll", env!("CARGO_TARGET_TMPDIR"));
    std::fs::write(&kept, &text)?;
    Err(format!("llc {} -o - {kept}\n{fault}", args.join(" ")).into())
}

fn fault_in(ir: &Module, printed: &str) -> Option<String> {
    let again = match ir.verify().and_then(|()| Module::parse(printed, Some(&amdgpu::Gcn))) {
        Ok(again) => comparable_lines(&again.print()),
        Err(error) => return Some(format!("{error:?}")),
    };
    let first = comparable_lines(printed);
    (first != again).then(|| format!("{:?} is read back differently", first.iter().zip(&again).find(|(a, b)| a != b)))
}

/// The lines without what reading does not keep, in llc either: the order of a block's predecessors, and the CPU of an
/// intrinsic. That can renumber the attribute groups, so each is written out where it is used.
fn comparable_lines(text: &str) -> Vec<String> {
    let groups: BTreeMap<&str, &str> =
        text.lines().filter_map(|line| line.strip_prefix("attributes ")?.split_once(" = ")).collect();
    let comparable = |line: &str| {
        let is_intrinsic = line.starts_with("declare ") && line.contains(" @llvm.");
        let words = line.split("; preds = ").next().unwrap().split([' ', ',']);
        let words = words.flat_map(|word| groups.get(word).unwrap_or(&word).split_whitespace());
        words.filter(|word| !(is_intrinsic && word.starts_with("\"target-cpu\""))).collect::<Vec<_>>().join(" ")
    };
    let lines = text.lines().skip_while(|line| !line.starts_with("target"));
    lines.filter(|line| !line.starts_with("attributes ")).map(comparable).collect()
}
