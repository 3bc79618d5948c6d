//! Properties of random functions, and of a compiled kernel at several stages. `MIRSCOPE_SEEDS=FROM..TO` picks the
//! functions. With `MIRSCOPE_CHECK_LLC=1` the tests that need LLVM's own programs run too.

mod flags;
mod ir;
mod ir_program;
mod program;
mod reference;

use std::env;
use std::ops::Range;
use std::process::ExitCode;

use libtest_mimic::{Arguments, Failed, Trial};
use mirscope::Request;
use program::{CPUS, TRIPLE};
use reference::{difference, functions, llc, llvm, mirscope, readable};

const FUNCTIONS_PER_MODULE: u64 = 10;
const LEVELS: [&str; 2] = ["-O0", "-O2"];
const STOPS: [&str; 4] = [
    "-stop-after=finalize-isel",
    "-stop-after=phi-node-elimination",
    "-stop-before=prologepilog",
    "-stop-after=prologepilog",
];

fn main() -> ExitCode {
    let has_llvm = env::var_os("MIRSCOPE_CHECK_LLC").is_some_and(|value| value == "1");
    let range = env::var("MIRSCOPE_SEEDS").unwrap_or("0..10".into());
    let (from, to) = range.split_once("..").expect("MIRSCOPE_SEEDS is FROM..TO");
    let (from, to): (u64, u64) = (from.parse().unwrap(), to.parse().unwrap());
    let mut trials = flags::trials(has_llvm);
    trials.extend(ir::trials(from..to, has_llvm));
    for cpu in CPUS {
        for first in (from..to).step_by(FUNCTIONS_PER_MODULE as usize) {
            let seeds = move || first..to.min(first + FUNCTIONS_PER_MODULE);
            let name = |property| format!("{cpu} {:?} {property}", seeds());
            trials.push(Trial::test(name("read back as printed"), move || read_back(cpu, seeds())));
            for level in LEVELS {
                let trial = Trial::test(name(level), move || compile(cpu, level, seeds(), has_llvm));
                trials.push(if has_llvm { trial.with_kind("llvm") } else { trial });
            }
        }
        for stop in STOPS.into_iter().filter(|_| has_llvm) {
            trials.push(Trial::test(format!("{cpu} kernel {stop}"), move || kernel(cpu, stop)).with_kind("llvm"));
        }
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

fn same(expected: &str, actual: &str) -> Result<(), Failed> {
    assert!(!functions(expected).is_empty());
    difference(&functions(expected), &functions(actual)).map_or(Ok(()), |difference| Err(difference.into()))
}

/// Parsing numbers registers anew, so the second printing is the one that must stay as it is.
fn read_back(cpu: &str, seeds: Range<u64>) -> Result<(), Failed> {
    let (triple, cpu_flag, input) = (format!("-mtriple={TRIPLE}"), format!("-mcpu={cpu}"), program::module(cpu, seeds));
    let print = |mir: &str| mirscope(&[&triple, &cpu_flag, "-run-pass=none"], mir);
    for stop in STOPS {
        let stopped = mirscope(&[&triple, &cpu_flag, "-O0", "-start-before=si-fix-sgpr-copies", stop], &input)?;
        let printed = print(&print(&readable(&stopped))?)?;
        same(&printed, &print(&printed)?)?;
    }
    Ok(())
}

/// The verifier accepts the result of every pass, the checker accepts the allocation, and the assembly is llc's.
fn compile(cpu: &str, level: &str, seeds: Range<u64>, has_llvm: bool) -> Result<(), Failed> {
    let first = seeds.start;
    let (triple, cpu_flag, input) = (format!("-mtriple={TRIPLE}"), format!("-mcpu={cpu}"), program::module(cpu, seeds));
    let args = [&triple, &cpu_flag, level, "-start-before=si-fix-sgpr-copies", "-verify-machineinstrs"];
    let check = || {
        let assembly = mirscope(&args, &input)?;
        // With few registers the greedy allocator has to split and spill.
        let checked = [&args[..4], &["-verify-regalloc", "-stress-regalloc=6"]].concat();
        let stop = if level == "-O0" { "-stop-after=regallocfast,2" } else { "-stop-after=virtregrewriter,2" };
        mirscope(&[&checked[..], &[stop]].concat(), &input)?;
        if has_llvm { same(&llc(&args, &input)?, &assembly) } else { Ok(()) }
    };
    check().or_else(|failure: Failed| {
        let kept = format!("{}/{cpu}-{first}.mir", env!("CARGO_TARGET_TMPDIR"));
        std::fs::write(&kept, &input)?;
        Err(format!("llc {} -o - {kept}\n{}", args.join(" "), failure.message().unwrap_or_default()).into())
    })
}

/// Wherever compilation was stopped, the playground finds the right pass to go on from.
fn kernel(cpu: &str, stop: &str) -> Result<(), Failed> {
    let (target, cpu_flag) = (format!("--target={TRIPLE}"), format!("-mcpu={cpu}"));
    let flags = [&target, &cpu_flag, "-nogpulib", "-O2", "-S", "-emit-llvm", "-x", "c", "-"];
    let ir = llvm("clang", &flags, include_str!("kernel.c"))?;
    let mir = llvm("llc", &[stop], &ir)?;
    let report = mirscope::run(&Request::new(&mir));
    let (Some(assembly), Some(command)) = (&report.assembly, &report.assembly_command) else {
        return Err(format!("{:#?}", report.messages).into());
    };

    let folder = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("kernel-{cpu}{stop}"));
    std::fs::create_dir_all(&folder)?;
    std::fs::write(folder.join("input.mir"), &mir)?;
    let tools = env::var("LLVM_BIN").unwrap_or("/usr/lib/llvm-22/bin".into());
    let mut shell = std::process::Command::new("bash");
    shell.args(["-o", "pipefail", "-c", &command.script]).current_dir(&folder);
    let done = shell.env("PATH", format!("{tools}:{}", env::var("PATH")?)).output()?;
    assert!(done.status.success(), "{}", String::from_utf8_lossy(&done.stderr));
    same(&String::from_utf8_lossy(&done.stdout), &assembly.text)?;

    // A frame that is left out or built twice changes how often the stack pointer moves.
    let moves = |text: &str| text.lines().filter(|line| line.split_whitespace().nth(1) == Some("s32,")).count();
    let straight = moves(&llvm("llc", &["-O2"], &ir)?);
    assert!(straight >= 3);
    assert_eq!(moves(&assembly.text), straight);
    Ok(())
}
