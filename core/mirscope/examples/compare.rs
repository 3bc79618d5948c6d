//! Compares passes with llc 22 on input that no test holds. `cargo xtask compare` runs it.

#[path = "../tests/generated/program.rs"]
mod program;
#[path = "../tests/generated/reference.rs"]
mod reference;

use std::path::PathBuf;
use std::process::ExitCode;
use std::{env, fs};

use program::{CPUS, TRIPLE};
use reference::{difference, functions, llc, llvm, mirscope, readable};

const USAGE: &str = "\
usage: cargo xtask compare [--seed N] [--count N] [--ir FOLDER] [--cpu CPU] [PASS...]

Has llc -O2 stop before each PASS, then runs that pass with llc and with mirscope. By default it takes every pass.

  --seed N      which sample to take (0)
  --count N     how many modules to take for each CPU (4)
  --ir FOLDER   sample the .ll files of this folder, instead of generating modules of ten functions
  --cpu CPU     only this CPU

The input of each pass's first difference is kept in target/compare/.";

const FUNCTIONS_PER_MODULE: u64 = 10;

struct Settings {
    seed: u64,
    count: u64,
    ir: Option<PathBuf>,
    cpus: Vec<String>,
    passes: Vec<String>,
}

struct Sample {
    name: String,
    cpu: String,
    text: String,
    is_ir: bool,
}

/// Functions that llc's pass changes or that mirscope prints differently, by outcome.
#[derive(Default)]
struct Tally {
    same: usize,
    wrong: usize,
    refused: usize,
    /// Modules that llc itself cannot take through this pass.
    unusable: usize,
}

fn main() -> ExitCode {
    let settings = settings().ok_or(USAGE.to_owned());
    let (settings, samples) = match settings.and_then(|settings| samples(&settings).map(|samples| (settings, samples)))
    {
        Ok(both) => both,
        Err(problem) => {
            eprintln!("{problem}");
            return ExitCode::from(2);
        }
    };
    let mut has_misses = false;
    println!("{:36}{:>8}{:>8}{:>8}{:>8}{:>18}", "pass", "changed", "same %", "wrong", "refused", "modules left out");
    for pass in &settings.passes {
        let mut tally = Tally::default();
        for sample in &samples {
            tally.unusable += usize::from(compare(sample, pass, &mut tally).is_none());
        }
        let Tally { same, wrong, refused, unusable } = tally;
        let all = same + wrong + refused;
        let share = if all == 0 { "-".into() } else { format!("{:.1}", 100.0 * same as f64 / all as f64) };
        println!("{pass:36}{all:8}{share:>8}{wrong:8}{refused:8}{unusable:18}");
        has_misses |= same < all;
    }
    ExitCode::from(u8::from(has_misses))
}

fn settings() -> Option<Settings> {
    let mut settings = Settings { seed: 0, count: 4, ir: None, cpus: CPUS.map(String::from).to_vec(), passes: vec![] };
    let mut args = env::args().skip(1);
    while let Some(arg) = args.next() {
        match arg.as_str() {
            "--seed" => settings.seed = args.next()?.parse::<u32>().ok()?.into(),
            "--count" => settings.count = args.next()?.parse::<u16>().ok()?.into(),
            "--ir" => settings.ir = Some(args.next()?.into()),
            "--cpu" => settings.cpus = vec![args.next().filter(|cpu| CPUS.contains(&cpu.as_str()))?],
            _ if arg.starts_with('-') => return None,
            _ => settings.passes.push(arg),
        }
    }
    if settings.passes.is_empty() {
        for name in llc::pipeline::Pipeline::of_level(2).passes().map(|pass| pass.name.to_owned()) {
            settings.passes.extend((!settings.passes.contains(&name)).then_some(name));
        }
    }
    Some(settings)
}

fn samples(settings: &Settings) -> Result<Vec<Sample>, String> {
    let mut files = vec![];
    if let Some(folder) = &settings.ir {
        let entries = fs::read_dir(folder).map_err(|error| format!("{}: {error}", folder.display()))?;
        files.extend(
            entries.flatten().map(|entry| entry.path()).filter(|path| path.extension().is_some_and(|it| it == "ll")),
        );
        files.sort();
    }
    let (mut random, mut samples) = (fastrand::Rng::with_seed(settings.seed), vec![]);
    for cpu in &settings.cpus {
        random.shuffle(&mut files);
        for path in files.iter().take(settings.count as usize) {
            let text = fs::read_to_string(path).map_err(|error| format!("{}: {error}", path.display()))?;
            samples.push(Sample { name: path.display().to_string(), cpu: cpu.clone(), text, is_ir: true });
        }
        for index in (0..settings.count).filter(|_| settings.ir.is_none()) {
            let first = (settings.seed * settings.count + index) * FUNCTIONS_PER_MODULE;
            let seeds = first..first + FUNCTIONS_PER_MODULE;
            let (name, text) = (format!("seeds {seeds:?}"), program::module(cpu, seeds));
            samples.push(Sample { name, cpu: cpu.clone(), text, is_ir: false });
        }
    }
    Ok(samples)
}

fn compare(sample: &Sample, pass: &str, tally: &mut Tally) -> Option<()> {
    let (triple, cpu) = (format!("-mtriple={TRIPLE}"), format!("-mcpu={}", sample.cpu));
    let (stop, run) = (format!("-stop-before={pass}"), format!("-run-pass={pass}"));
    let input = match sample.is_ir {
        true => llvm("llc", &[&triple, &cpu, &stop], &sample.text),
        false if pass == "si-fix-sgpr-copies" => Ok(sample.text.clone()),
        false => llc(&[&triple, &cpu, "-start-before=si-fix-sgpr-copies", &stop], &sample.text),
    };
    let input = readable(&input.ok()?);
    let expected = llc(&[&triple, &cpu, &run], &input).ok()?;
    let before = mirscope(&[&triple, &cpu, "-run-pass=none"], &input).unwrap_or_default();
    let outcome = mirscope(&[&triple, &cpu, &run], &input);
    let (expected, before) = (functions(&expected), functions(&before));
    let actual = outcome.as_deref().map(functions).unwrap_or_default();
    let was_clean = tally.wrong + tally.refused == 0;
    for (index, function) in expected.iter().enumerate() {
        let is_changed = before.get(index).is_none_or(|before| without_stage(before).ne(without_stage(function)));
        match actual.get(index) {
            _ if outcome.is_err() => tally.refused += usize::from(is_changed),
            Some(ours) if ours == function => tally.same += usize::from(is_changed),
            _ => tally.wrong += 1,
        }
    }
    if was_clean && tally.wrong + tally.refused > 0 {
        let kept = PathBuf::from(format!("target/compare/{pass}.mir"));
        let saved = fs::create_dir_all("target/compare").and_then(|()| fs::write(&kept, &input));
        let place = saved.map_or_else(|error| format!("(not kept: {error})"), |()| kept.display().to_string());
        let detail = outcome.as_ref().err().cloned().or_else(|| difference(&expected, &actual)).unwrap_or_default();
        eprintln!("== {}: llc {triple} {cpu} {run} -o - {place}\n{detail}", sample.name);
    }
    Some(())
}

/// A pass that only moves a function on to the next stage has not changed it.
fn without_stage(function: &str) -> impl Iterator<Item = &str> {
    const FLAGS: [&str; 4] = ["isSSA:", "noPhis:", "noVRegs:", "isCalleeSavedInfoValid:"];
    function.lines().filter(|line| !FLAGS.iter().any(|flag| line.trim_start().starts_with(flag)))
}
