//! Runs mirscope and llc-22 in turn on one core, checks that they print the same, and compares time and memory.
//!
//! Usage: `mirscope-bench MIRSCOPE FOLDER [LARGE.ll]`, from the root of the project. It writes its inputs to the folder.

mod programs;

use std::error::Error;
use std::fs;
use std::io::Read;
use std::path::Path;
use std::process::{Command, Stdio};

use programs::Shape;
use wait4::Wait4;

type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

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

fn run(program: &[&str], flags: &str, input: &Path) -> Result<(Cost, Vec<u8>)> {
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
fn compare(title: &str, mirscope: &str, flags: &str, input: &Path, rounds: usize) -> Result<[Cost; 2]> {
    let (mut best, mut agree) = ([Cost { time: f64::MAX, memory: f64::MAX }; 2], true);
    for _ in 0..rounds {
        let (ours, theirs) = (run(&[mirscope, "llc"], flags, input)?, run(&[LLC], flags, input)?);
        best = [best[0].least(ours.0), best[1].least(theirs.0)];
        agree &= ours.1 == theirs.1;
    }
    let [ours, theirs] = best.map(|cost| format!("{:.1} ms, {:.1} MiB", cost.time, cost.memory));
    let caveat = if agree { "" } else { " (the outputs differ)" };
    println!("{title}: mirscope {ours}; llc {theirs}; llc over mirscope {}{caveat}", best[1].over(best[0]));
    Ok(best)
}

fn main() -> Result {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [mirscope, folder, large @ ..] = &arguments[..] else { return Err("usage: MIRSCOPE FOLDER [LARGE.ll]".into()) };
    // The children inherit this.
    let core = core_affinity::get_core_ids().and_then(|cores| cores.last().copied());
    core.filter(|&core| core_affinity::set_for_current(core)).ok_or("cannot pin to one core")?;
    fs::create_dir_all(folder)?;
    let input = Path::new(folder).join("input.mir");

    let flags = "-mtriple=amdgcn -mcpu=gfx942 -run-pass=si-fix-sgpr-copies";
    compare("A small test", mirscope, flags, Path::new(SMALL_TEST), 40)?;
    if let [large] = large {
        fs::write(&input, run(&[LLC], &format!("{LARGE_TARGET} -stop-after=finalize-isel"), Path::new(large))?.1)?;
        compare("The large module", mirscope, &format!("{LARGE_TARGET} -start-after=finalize-isel"), &input, 5)?;
    }
    for (shape, name) in [(Shape::OneBlock, "one block"), (Shape::ManyBlocks, "many blocks")] {
        for level in ["-O0", "-O2"] {
            let flags = format!("-mtriple=amdgcn -mcpu=gfx942 {level} -start-after=finalize-isel");
            let measure = |length: usize, rounds: usize| {
                fs::write(&input, programs::function(shape, length))?;
                compare(&format!("{length} instructions in {name}, {level}"), mirscope, &flags, &input, rounds)
            };
            let (short, long) = (measure(SHORT_FUNCTION, 3)?, measure(SHORT_FUNCTION * 10, 1)?);
            println!("  growth: mirscope {}; llc {}", long[0].over(short[0]), long[1].over(short[1]));
        }
    }
    Ok(())
}
