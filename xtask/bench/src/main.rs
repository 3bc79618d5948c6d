//! Runs mirscope and llc-22 in turn on one core, checks that they print the same, and compares time and memory.
//!
//! Usage: `mirscope-bench MIRSCOPE FOLDER [--native] [SMALL.mir] [LARGE.ll] [KERNEL@CPU]...`, from the root of the project. It writes its
//! inputs to the folder.

mod browser;
mod programs;

use std::error::Error;
use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use browser::Figures;
use programs::{SHAPES, Shape};
use wait4::Wait4;

type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

const USAGE: &str = "usage: cargo xtask bench [--native] [SMALL.mir] [LARGE.ll] [KERNEL@CPU]...";
const LLC: &str = "llc-22";
const SMALL_TEST: &str = "public/examples/readfirstlane.mir";
const LARGE_TARGET: &str = "-mtriple=amdgcn -mcpu=gfx1200 -mattr=+real-true16 -O2";
const SHORT_FUNCTION: usize = 1000;

/// Processor time in milliseconds, and peak resident memory in MiB.
#[derive(Clone, Copy)]
struct Cost {
    time: f64,
    memory: f64,
}

impl Cost {
    fn least(self, other: Cost) -> Cost {
        Cost { time: self.time.min(other.time), memory: self.memory.min(other.memory) }
    }

    fn over(self, other: Cost) -> String {
        format!("{:.1} in time, {:.1} in memory", self.time / other.time, self.memory / other.memory)
    }
}

/// An input with llc's flags for it.
struct Job {
    input: PathBuf,
    flags: String,
}

impl Job {
    /// A lit test, with the flags of its first RUN line.
    fn of_test(path: &str) -> Result<Job> {
        let text = fs::read_to_string(path).map_err(|error| format!("{path}: {error}"))?;
        let line = text.lines().find_map(|line| line.split_once("RUN: llc ")).ok_or("the test has no RUN line")?.1;
        let words = line.split_whitespace().take_while(|&word| word != "|");
        let flags: Vec<&str> = words.filter(|word| !["-o", "-", "%s"].contains(word)).collect();
        Ok(Job { input: path.into(), flags: flags.join(" ") })
    }
}

fn run(program: &[&str], Job { input, flags }: &Job) -> Result<(Cost, Vec<u8>)> {
    let mut command = Command::new(program[0]);
    command.args(&program[1..]).args(flags.split(' ')).args(["-o", "-"]).arg(input).stdout(Stdio::piped());
    let (mut child, mut output) = (command.spawn().map_err(|error| format!("{}: {error}", program[0]))?, Vec::new());
    child.stdout.take().ok_or("no pipe")?.read_to_end(&mut output)?;
    let ended = child.wait4()?;
    if !ended.status.success() {
        return Err(format!("{command:?} failed").into());
    }
    let time = (ended.rusage.utime + ended.rusage.stime).as_secs_f64() * 1e3;
    Ok((Cost { time, memory: ended.rusage.maxrss as f64 / f64::from(1 << 20) }, output))
}

/// Prints and returns the least costs of mirscope and of llc.
fn compare(title: &str, mirscope: &str, job: &Job, rounds: usize) -> Result<[Cost; 2]> {
    let (mut best, mut agree) = ([Cost { time: f64::MAX, memory: f64::MAX }; 2], true);
    for _ in 0..rounds {
        let (ours, theirs) = (run(&[mirscope, "llc"], job)?, run(&[LLC], job)?);
        best = [best[0].least(ours.0), best[1].least(theirs.0)];
        agree &= ours.1 == theirs.1;
    }
    let [ours, theirs] = best.map(|cost| format!("{:.1} ms, {:.1} MiB", cost.time, cost.memory));
    let caveat = if agree { "" } else { " (the outputs differ)" };
    println!("{title}: mirscope {ours}; llc {theirs}; llc over mirscope {}{caveat}", best[1].over(best[0]));
    Ok(best)
}

fn print_ratio(title: &str, ours: f64, llc: f64) {
    println!("  {title}: {ours:.0} ms; llc {llc:.0} ms; mirscope over llc {:.2}", ours / llc);
}

fn growth(mirscope: &str, folder: &Path) -> Result {
    for Shape { name, flags, file, text } in SHAPES {
        let job = Job { input: folder.join(file), flags: format!("-mtriple=amdgcn {flags}") };
        let measure = |length: usize, rounds| {
            fs::write(&job.input, text(length))?;
            compare(&format!("{length} instructions, {name}"), mirscope, &job, rounds)
        };
        let (short, long) = (measure(SHORT_FUNCTION, 3)?, measure(SHORT_FUNCTION * 10, 1)?);
        println!("  growth: mirscope {}; llc {}", long[0].over(short[0]), long[1].over(short[1]));
    }
    Ok(())
}

/// The work from MIR, for which llc takes `whole` through instruction selection.
fn select(whole: &Job, folder: &Path) -> Result<Job> {
    let Job { input, flags } = whole;
    let selection = Job { input: input.clone(), flags: format!("{flags} -stop-after=finalize-isel") };
    let rest = folder.join(input.with_extension("mir").file_name().ok_or("the input has no name")?);
    // llc cannot read its own wave32 operands.
    let mir = String::from_utf8(run(&[LLC], &selection)?.1)?;
    let readable = regex_lite::Regex::new(r"(implicit(-def)? ([a-z]+ )*\$vcc)_lo")?;
    fs::write(&rest, &*readable.replace_all(&mir, "$1"))?;
    Ok(Job { input: rest, flags: format!("{flags} -start-after=finalize-isel") })
}

/// `kernel` is `FILE@CPU`, for a file that clang compiles.
fn race_on_kernel(mirscope: &str, kernel: &str, folder: &Path) -> Result {
    let (source, cpu) = kernel.rsplit_once('@').ok_or(USAGE)?;
    let input = folder.join(Path::new(source).with_extension("ll").file_name().ok_or(USAGE)?);
    let flags = format!("-target amdgcn-amd-amdhsa -mcpu={cpu} -nogpulib -w -O2 -S -emit-llvm");
    fs::write(&input, run(&["clang-22"], &Job { input: source.into(), flags })?.1)?;
    let whole = Job { input, flags: format!("-mcpu={cpu} -O2") };
    compare(&format!("{kernel} from MIR"), mirscope, &select(&whole, folder)?, 15)?;
    compare(&format!("{kernel} from IR"), mirscope, &whole, 15)?;
    Ok(())
}

fn main() -> Result {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [mirscope, folder, rest @ ..] = &arguments[..] else { return Err(USAGE.into()) };
    let (kernels, rest): (Vec<&String>, Vec<&String>) = rest.iter().partition(|word| word.contains('@'));
    let [native, small, large] = ["--native", ".mir", ".ll"].map(|end| rest.iter().find(|word| word.ends_with(end)));
    if [native, small, large].iter().flatten().count() != rest.len() {
        return Err(USAGE.into());
    }
    // The children inherit this, and so do all of the browser's processes.
    let core = core_affinity::get_core_ids().and_then(|cores| cores.last().copied());
    core.filter(|&core| core_affinity::set_for_current(core)).ok_or("cannot pin to one core")?;
    let folder = Path::new(folder);
    fs::create_dir_all(folder)?;

    let small = Job::of_test(small.map_or(SMALL_TEST, |path| path.as_str()))?;
    let whole = large.map(|ir| Job { input: ir.into(), flags: LARGE_TARGET.to_owned() });
    let large = whole.map(|whole| Ok::<_, Box<dyn Error>>([select(&whole, folder)?, whole])).transpose()?;
    let page = native.is_none().then(|| Figures::measure(folder, &small, large.as_ref())).transpose()?;

    let [_, llc] = compare("A small test", mirscope, &small, 40)?;
    if let Some(page) = &page {
        print_ratio("a keystroke in Chromium, median", page.get("keystroke-median")?, llc.time);
        print_ratio("a keystroke in Chromium, 95th percentile", page.get("keystroke-95")?, llc.time);
    }
    for (job, language) in large.iter().flatten().zip(["MIR", "IR"]) {
        compare(&format!("The large module from {language}"), mirscope, job, 20)?;
        let Some(page) = &page else { continue };
        let figure = |name: &str| page.get(&format!("{language}-{name}"));
        print_ratio("in Chromium", figure("bare")?, figure("bare-llc")?);
        print_ratio("its first run", figure("bare-first")?, figure("bare-llc")?);
        for (name, title) in [("report", "with diffs, remarks and timeline"), ("edit", "that after an edit")] {
            println!(
                "  {title}: {:.0} ms; over the bare command {:.2}",
                figure(name)?,
                figure(name)? / figure("bare")?
            );
        }
    }
    for kernel in kernels {
        race_on_kernel(mirscope, kernel, folder)?;
    }
    growth(mirscope, folder)?;
    if let Some(page) = page {
        println!("The download, in bytes");
        for (part, title) in [("page", "the page"), ("worker", "the compiler for MIR"), ("selector", "the whole one")] {
            let (brotli, gzip) = (page.get(&format!("{part}-brotli"))?, page.get(&format!("{part}-gzip"))?);
            println!("  {title}: {brotli} with brotli, {gzip} with gzip");
        }
    }
    Ok(())
}
