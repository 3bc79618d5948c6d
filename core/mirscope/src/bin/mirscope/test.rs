//! `mirscope test`: runs the RUN lines of files and folders in parallel, and sums up as lit does.

use std::collections::BTreeMap;
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;
use std::time::Instant;
use std::{fs, panic, thread};

use filecheck::lit::{TestReport, Verdict, run_test};

use crate::llc_choice::LlcChoice;

const USAGE: &str = "\
usage: mirscope test [-q | -a] [--llc-binary PROGRAM] PATH...
  -q  show only which tests fail, not why
  -a  show the verdict of every RUN line";

/// As much as a main thread commonly has.
const STACK_BYTES: usize = 8 << 20;

/// Prints a line. A reader that has gone away, such as `head`, changes nothing about the verdict.
macro_rules! say {
    ($($format:tt)*) => {
        drop(writeln!(io::stdout(), $($format)*))
    };
}

pub fn main(args: &[String]) -> ExitCode {
    run(args).unwrap_or_else(|message| {
        _ = writeln!(io::stderr(), "{message}");
        ExitCode::from(2)
    })
}

fn run(args: &[String]) -> Result<ExitCode, String> {
    let (llc, args) = LlcChoice::from_args(args)?;
    let (flags, paths): (Vec<&str>, Vec<&str>) = args.iter().partition(|arg| arg.starts_with('-'));
    if paths.is_empty() || flags.iter().any(|flag| !matches!(*flag, "-q" | "-a")) {
        return Err(USAGE.to_owned());
    }
    let mut files = Vec::new();
    for path in &paths {
        collect(path.as_ref(), &mut files).map_err(|error| format!("error: {path}: {error}"))?;
    }
    if files.is_empty() {
        return Err(format!("error: there is no .mir or .ll file in {}", paths.join(", ")));
    }

    let (start, on_terminal) = (Instant::now(), io::stderr().is_terminal());
    let mut summary = Summary::default();
    say!("-- Testing: {} tests --", files.len());
    run_all(&files, &llc, |file, report| {
        if on_terminal {
            _ = write!(io::stderr(), "\r\x1b[K");
        }
        summary.add(file, &report);
        // On a terminal, the count stands for the tests that need no attention.
        if !on_terminal || report.verdict.is_failure() || flags.contains(&"-a") {
            say!("{}: {} ({} of {}){}", report.verdict, file.display(), summary.total(), files.len(), why(&report));
            show_lines(&report, flags.contains(&"-a"), !flags.contains(&"-q"));
        }
        if on_terminal && summary.total() < files.len() {
            _ = write!(io::stderr(), "{} of {}", summary.total(), files.len());
        }
    });
    summary.print(start);
    Ok(ExitCode::from(u8::from(summary.files.keys().any(|verdict| verdict.is_failure()))))
}

/// A file, or the `.mir` and `.ll` files under a folder in order of name. Links to folders are not followed.
fn collect(path: &Path, files: &mut Vec<PathBuf>) -> io::Result<()> {
    if !fs::metadata(path)?.is_dir() {
        files.push(path.to_owned());
        return Ok(());
    }
    let mut entries = fs::read_dir(path)?.collect::<io::Result<Vec<_>>>()?;
    entries.sort_by_key(fs::DirEntry::file_name);
    for entry in entries {
        let path = entry.path();
        if entry.file_type()?.is_dir()
            || (path.is_file() && path.extension().is_some_and(|extension| extension == "mir" || extension == "ll"))
        {
            collect(&path, files)?;
        }
    }
    Ok(())
}

/// Calls `finished` for each file, in order.
fn run_all<'a>(files: &'a [PathBuf], llc: &LlcChoice, mut finished: impl FnMut(&'a Path, TestReport)) {
    let (next, (sender, receiver)) = (AtomicUsize::new(0), mpsc::channel());
    thread::scope(|scope| {
        for _ in 0..thread::available_parallelism().map_or(1, usize::from).min(files.len()) {
            let (next, sender) = (&next, sender.clone());
            let work = move || {
                let indexes = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
                indexes
                    .take_while(|&index| index < files.len())
                    .try_for_each(|index| sender.send((index, run_file(&files[index], llc))))
            };
            thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work).expect("cannot start a thread");
        }
        drop(sender);
        let (mut waiting, mut shown) = (BTreeMap::new(), 0);
        for (index, report) in receiver {
            waiting.insert(index, report);
            while let Some(report) = waiting.remove(&shown) {
                finished(&files[shown], report);
                shown += 1;
            }
        }
    });
}

fn run_file(file: &Path, llc: &LlcChoice) -> TestReport {
    let failure = |reason: String| TestReport { verdict: Verdict::Unresolved, reason: Some(reason), lines: Vec::new() };
    let text = match fs::read(file) {
        Ok(bytes) => String::from_utf8_lossy(&bytes).into_owned(),
        Err(error) => return failure(error.to_string()),
    };
    panic::catch_unwind(|| run_test(&text, &lit_name(file), &mut |call| llc.run(call)))
        .unwrap_or_else(|_| failure("mirscope crashed; please report this".to_owned()))
}

/// What `%s` stands for. lit makes it absolute, and checks of error messages can tell.
pub fn lit_name(file: &Path) -> String {
    std::path::absolute(file).as_deref().unwrap_or(file).to_string_lossy().into_owned()
}

fn why(report: &TestReport) -> String {
    match (&report.reason, report.lines.iter().find_map(|line| line.reason.as_ref())) {
        (Some(reason), _) => format!(": {reason}"),
        (None, Some(reason)) if report.verdict == Verdict::Unsupported => {
            format!(": {} of {} lines passed; {reason}", report.count(Verdict::Pass), report.lines.len())
        }
        _ => String::new(),
    }
}

fn show_lines(report: &TestReport, shows_all: bool, shows_logs: bool) {
    for line in &report.lines {
        let is_cause = line.verdict == Verdict::Fail && report.verdict == Verdict::Fail;
        if shows_all || is_cause {
            say!("  line {}: {}: {}", line.line, line.verdict, line.text);
            line.reason.iter().for_each(|reason| say!("    {reason}"));
        }
        if is_cause && shows_logs {
            line.log.lines().for_each(|text| say!("    | {text}"));
        }
    }
}

#[derive(Default)]
struct Summary<'a> {
    files: BTreeMap<Verdict, Vec<&'a Path>>,
    lines: BTreeMap<Verdict, usize>,
}

impl<'a> Summary<'a> {
    fn add(&mut self, file: &'a Path, report: &TestReport) {
        self.files.entry(report.verdict).or_default().push(file);
        report.lines.iter().for_each(|line| *self.lines.entry(line.verdict).or_default() += 1);
    }

    fn total(&self) -> usize {
        self.files.values().map(Vec::len).sum()
    }

    fn print(&self, start: Instant) {
        let headings = [
            (Verdict::Unsupported, "Unsupported"),
            (Verdict::Pass, "Passed"),
            (Verdict::ExpectedFail, "Expectedly Failed"),
            (Verdict::Unresolved, "Unresolved"),
            (Verdict::Fail, "Failed"),
            (Verdict::UnexpectedPass, "Unexpectedly Passed"),
        ];
        let groups: Vec<_> = headings
            .iter()
            .filter_map(|(verdict, heading)| Some((verdict, heading, self.files.get(verdict)?)))
            .collect();
        for (_, heading, files) in groups.iter().filter(|(verdict, ..)| verdict.is_failure()) {
            say!("********************\n{heading} Tests ({}):", files.len());
            files.iter().for_each(|file| say!("  {}", file.display()));
        }
        say!("\nTesting Time: {:.2}s\n\nTotal Discovered Tests: {}", start.elapsed().as_secs_f64(), self.total());
        let width = groups.iter().map(|(_, heading, _)| heading.len()).max().unwrap_or(0);
        for (_, heading, files) in groups {
            say!("  {heading:width$}: {} ({:.2}%)", files.len(), 100.0 * files.len() as f64 / self.total() as f64);
        }
        let [passed, failed, unsupported] =
            [Verdict::Pass, Verdict::Fail, Verdict::Unsupported].map(|verdict| self.lines.get(&verdict).unwrap_or(&0));
        say!("RUN lines: {passed} passed, {failed} failed, {unsupported} unsupported");
    }
}
