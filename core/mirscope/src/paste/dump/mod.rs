//! Turns a log of llc's `-print-changed`, `-print-after` or `-print-before` into MIR, and says how to go on from it.
//!
//! The MIR is the last state of each function. A function that has been through every pass needs only the printer, so
//! its instructions are certain. For any other, [`gaps`] lists what the remaining passes would miss.

mod body;
mod comparable;
mod dumps;
mod file;
mod gaps;
mod header;
mod history;
mod info;
mod ir;
mod log;
mod operands;
mod progress;
mod stand_in;

use api::{Fix, Message, Range, make};

pub(crate) use self::dumps::Dumps;
use self::file::File;
pub(crate) use self::gaps::{Gap, Remedy};
use self::history::{History, histories};
use self::ir::Ir;
use self::log::Log;
pub(super) use self::log::{is_header, is_plain};
pub(crate) use self::progress::Resume;
use self::stand_in::Role;
use super::Line;

/// A regular expression of ours, compiled once.
macro_rules! pattern {
    ($text:expr) => {{
        static REGEX: std::sync::LazyLock<regex_lite::Regex> =
            std::sync::LazyLock::new(|| regex_lite::Regex::new($text).expect("the pattern is ours"));
        &*REGEX
    }};
}
use pattern;

/// What a log says about the compilation that it came from.
#[derive(Debug, Default)]
pub(crate) struct Origin {
    pub level: u8,
    /// `None` if the log names no place at which llc can start.
    pub resume: Option<Resume>,
    /// The CPU of a command line or of assembly in the log.
    pub cpu: Option<String>,
    pub gaps: Vec<Gap>,
    pub doubt: Option<Doubt>,
    /// The globals of which neither the log nor the user says whether they are private.
    pub unsure_globals: Vec<String>,
    /// For each finished function, the numbers of its blocks in order. llc counts them afresh when it reads MIR.
    pub block_numbers: Vec<Vec<u32>>,
    /// What the user may say that the functions are: a label, and the signature of each.
    pub declarations: Vec<(&'static str, Vec<String>)>,
    /// Cuts the log back to the dump after instruction selection.
    pub rewind: Option<Fix>,
    /// Cuts off the function that is not finished, if others are.
    pub keep_finished: Option<Fix>,
}

/// `-print-changed=quiet` does not mark its end. The last function is finished if the passes from `resume` on leave
/// `text` as it is; otherwise the log was cut short, and `gap` is what it lacks.
#[derive(Debug)]
pub(crate) struct Doubt {
    pub text: String,
    pub resume: Resume,
    pub gap: Gap,
}

/// `paste` is the text as it was before `lines` were unwrapped.
pub(super) fn to_mir<'a>(
    lines: Vec<Line<'a>>,
    paste: &[Line],
    notes: &mut Vec<Message>,
) -> Option<(Vec<Line<'a>>, Origin)> {
    let log = Log::read(lines);
    let ir = Ir::of(&log);
    let mut histories = histories(&log, paste);
    let doubt = histories.last_mut().and_then(|last| settle_quiet_end(last, &ir));
    let last = histories.last()?;
    let (carried, others): (Vec<&History>, Vec<&History>) =
        histories.iter().partition(|history| history.progress.is_level_with(&last.progress));
    let file = File::of(&carried, &ir);

    let mut gaps: Vec<Gap> = Vec::new();
    for (history, document) in carried.iter().zip(&file.documents) {
        let calls_own_module = document.body.names.callees.iter().any(|name| ir.defines(name.trim_matches('"')));
        for gap in gaps::of(history.last, &document.body, &history.progress, document.known, calls_own_module) {
            if !gaps.contains(&gap) {
                gaps.push(gap);
            }
        }
    }
    if !others.is_empty() {
        let names: Vec<&str> = others.iter().take(3).map(|history| &*history.last.function).collect();
        let more = if others.len() > names.len() { ", …" } else { "" };
        notes.push(Message::note(format!(
            "Left out the functions that the log leaves at another pass than {}: {}{more}.",
            last.last.function,
            names.join(", ")
        )));
    }
    notes.push(file.note(&log, last));

    let cut_at = |label: String, line: u32| {
        let (end_line, end_column) = (paste.len() as u32, paste.last()?.text.encode_utf16().count() as u32 + 1);
        (line <= end_line)
            .then(|| Fix::replace(label, make!(Range { line, column: 1, end_line, end_column }), String::new()))
    };
    let is_selected = last.first.banner.as_ref().is_some_and(|banner| banner.pass == progress::SELECTION);
    let has_finished = histories.iter().rev().skip(1).any(|history| history.progress.is_finished());
    let origin = Origin {
        level: last.progress.level,
        resume: last.progress.resume(),
        cpu: named_cpu(&log),
        gaps,
        unsure_globals: if last.private.is_some() { Vec::new() } else { file.unsure_globals(&log) },
        block_numbers: carried.iter().filter(|it| it.progress.is_finished()).map(|it| block_numbers(it.last)).collect(),
        declarations: declarations(if doubt.is_some() { &carried[carried.len() - 1..] } else { &carried }, &ir),
        doubt,
        rewind: match last.first.last_line {
            Some(line) if is_selected => cut_at("Go on from instruction selection".to_owned(), line + 1),
            _ => None,
        },
        keep_finished: match has_finished {
            true => cut_at("Keep the finished functions".to_owned(), last.first.first_line),
            false => None,
        },
    };
    Some((file.lines(false), origin))
}

/// Takes the last function of a quiet log to be finished, and says how to check that.
fn settle_quiet_end(last: &mut History, ir: &Ir) -> Option<Doubt> {
    if last.progress.is_dense || last.progress.is_finished() || last.declared.is_some() || !last.shows_every_change() {
        return None;
    }
    let doubt =
        Doubt { text: File::of(&[last], ir).text(false), resume: last.progress.resume()?, gap: gaps::convention_gap() };
    last.progress.finish();
    Some(doubt)
}

/// The readings of `functions` that their code allows. A function that returns to a caller is callable in each.
fn declarations(functions: &[&History], ir: &Ir) -> Vec<(&'static str, Vec<String>)> {
    let has = |role: Role| functions.iter().any(|history| history.role(ir) == role);
    let is_open = has(Role::Entry) || has(Role::Unknown);
    let has_arguments = functions.iter().any(|history| history.first.mentions("kernarg"));
    let readings = [
        ("This is a kernel", "amdgpu_kernel", is_open),
        ("This is a pixel shader", "amdgpu_ps", has(Role::Shader)),
        ("This is a vertex shader", "amdgpu_vs", has(Role::Shader)),
        ("This is a compute shader", "amdgpu_cs", has(Role::Shader) || is_open && !has_arguments),
        ("This is a callable function", "", !has(Role::Entry) && !has(Role::Shader)),
    ];
    let signatures = |chosen: &str| {
        let signature = |history: &&History| {
            let by_code = if history.role(ir) == Role::Callable { "" } else { chosen };
            stand_in::signature(history.last, ir.convention(&history.last.function).unwrap_or(by_code))
        };
        functions.iter().map(signature).collect()
    };
    readings.into_iter().filter(|reading| reading.2).map(|reading| (reading.0, signatures(reading.1))).collect()
}

fn block_numbers(dump: &log::Dump) -> Vec<u32> {
    let number = |line: &str| line.strip_prefix("bb.")?.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok();
    dump.code().filter_map(number).collect()
}

fn named_cpu(log: &Log) -> Option<String> {
    let lines = log.rest.iter().filter(|line| line.text.contains("gfx"));
    let mut found =
        lines.filter_map(|line| pattern!(r"(?:-mcpu[= ]|\.amdgcn_target .*--)(gfx\w+(?:-\w+)*)").captures(&line.text));
    Some(found.next()?[1].to_owned())
}
