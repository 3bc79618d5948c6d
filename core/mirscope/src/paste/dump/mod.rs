//! Turns a log of llc's `-print-changed`, `-print-after` or `-print-before` into MIR, and says how to go on from it.
//!
//! The MIR is the last state of each function. A function that has been through every pass needs only the printer, so
//! its instructions are certain. For any other, [`gaps`] lists what the remaining passes would miss.

mod body;
mod gaps;
mod header;
mod info;
mod ir;
mod log;
mod operands;
mod progress;
mod stand_in;

use std::collections::BTreeMap;

use api::{Fix, Message, Range, make};

use self::body::{Body, Ties};
use self::gaps::Knowledge;
pub(crate) use self::gaps::{Gap, Remedy};
use self::ir::Ir;
use self::log::{Dump, Log};
pub(super) use self::log::{is_header, is_plain};
use self::progress::Progress;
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
#[derive(Debug)]
pub(crate) struct Origin {
    pub level: u8,
    /// `None` if the log names no place at which llc can start.
    pub resume: Option<Resume>,
    /// The CPU of a command line or of assembly in the log.
    pub cpu: Option<String>,
    pub gaps: Vec<Gap>,
    pub doubt: Option<Doubt>,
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

/// One function of the log.
struct History<'l, 'a> {
    first: &'l Dump<'a>,
    last: &'l Dump<'a>,
    progress: Progress,
    /// Its signature, if a `declare` line above the log gives one.
    declared: Option<&'l str>,
}

/// Functions on their way into one MIR file.
struct File<'a> {
    module: Vec<String>,
    documents: Vec<Document<'a>>,
}

struct Document<'a> {
    keys: Vec<String>,
    info: Vec<String>,
    body: Body<'a>,
    known: Knowledge,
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

/// In the order in which the log leaves them.
fn histories<'l, 'a>(log: &'l Log<'a>, paste: &'l [Line]) -> Vec<History<'l, 'a>> {
    let mut by_function: BTreeMap<&str, Vec<&Dump>> = BTreeMap::new();
    // Before instruction selection a function has no blocks.
    for dump in log.dumps.iter().filter(|dump| dump.code().any(super::shape::is_block_label)) {
        let dumps = by_function.entry(&dump.function).or_default();
        let is_selected = dump.banner.as_ref().is_some_and(|banner| banner.pass == progress::SELECTION);
        if dump.last_line.is_none() && !dumps.is_empty() {
            continue;
        }
        if is_selected {
            dumps.clear();
        }
        dumps.push(dump);
    }
    let declared = paste.iter().map_while(|line| line.text.strip_prefix("declare "));
    let declared: BTreeMap<&str, &str> = declared.filter_map(|line| Some((ir::function_name(line)?, line))).collect();
    let history = |dumps: &Vec<&'l Dump<'a>>| {
        let last = *dumps.last()?;
        let declared = declared.get(&*last.function).copied();
        Some(History { first: dumps[0], last, progress: Progress::of(dumps, log), declared })
    };
    let mut histories: Vec<History> = by_function.values().filter_map(history).collect();
    mir::Arrange::arrange_by_key(&mut histories[..], |history| history.last.first_line);

    // llc takes one function through all passes before it begins the next.
    for history in histories.iter_mut().rev().skip(1).filter(|history| history.shows_every_change()) {
        history.progress.finish();
    }
    // A function that is cut off in its first dump is of less use than those before it.
    if histories.len() > 1 {
        histories.pop_if(|history| history.last.last_line.is_none());
    }
    histories
}

impl History<'_, '_> {
    fn shows_every_change(&self) -> bool {
        let is_unfiltered = self.progress.next > Some(0) && self.last.has("NoVRegs");
        is_unfiltered && self.last.last_line.is_some() && self.last.banner.as_ref().is_some_and(|it| it.tracks_changes)
    }

    /// By the user's word, else by the IR, else by the code.
    fn role(&self, ir: &Ir) -> Role {
        let declared = self.declared.map(|signature| signature.split(' ').next().unwrap_or_default());
        declared.or_else(|| ir.convention(&self.last.function)).map_or_else(|| Role::of(self.last), Role::of_convention)
    }

    fn signature(&self, ir: &Ir) -> String {
        let convention = ir.convention(&self.last.function).unwrap_or_else(|| Role::of(self.last).convention());
        self.declared.map_or_else(|| stand_in::signature(self.last, convention), str::to_owned)
    }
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

impl<'a> File<'a> {
    fn of(functions: &[&History<'_, 'a>], ir: &Ir) -> File<'a> {
        let names: Vec<&str> = functions.iter().map(|history| &*history.last.function).collect();
        let mut with_ir = None;
        if names.iter().all(|name| ir.defines(name)) {
            with_ir = File::around(functions, ir, Some(ir.text(&names)));
        }
        with_ir.or_else(|| File::around(functions, ir, None)).expect("a stand-in is never refused")
    }

    /// `None` if llc cannot read `module`.
    fn around(functions: &[&History<'_, 'a>], ir: &Ir, module: Option<Vec<String>>) -> Option<File<'a>> {
        let scope_numbers = module.as_deref().map(ir::scope_numbers);
        let documents: Vec<Document> =
            functions.iter().map(|it| Document::of(it, ir, scope_numbers.as_ref())).collect();
        let is_stand_in = module.is_none();
        let module = module.unwrap_or_else(|| {
            let signatures: Vec<String> = functions.iter().map(|history| history.signature(ir)).collect();
            let names = documents.iter().map(|document| &document.body.names);
            stand_in::module(&signatures.iter().map(String::as_str).zip(names).collect::<Vec<_>>())
        });
        let mut file = File { module, documents };
        if file.documents.iter().all(|document| document.known == Knowledge::Nothing) {
            return Some(file);
        }
        let Some(parsed) = info::after("none", &file.text(true)) else {
            return is_stand_in.then_some(file);
        };
        let progress = &functions[0].progress;
        if progress.awaits("prologepilog") {
            file.add_info(functions, &parsed, |info, func| {
                info.retain(|entry| entry.starts_with("returnsVoid"));
                info.extend(info::from_ir(func, is_stand_in));
            });
            if progress.has_run("finalize-isel")
                && let Some(finalized) = info::after("finalize-isel", &file.text(true))
            {
                file.add_info(functions, &finalized, |info, func| info.extend(info::reserved(func)));
            }
        }
        Some(file)
    }

    /// llc lists the functions in the order of the call graph, so they are found by name.
    fn add_info(
        &mut self,
        functions: &[&History],
        parsed: &[mir::Function],
        add: impl Fn(&mut Vec<String>, &mir::Function),
    ) {
        let parsed: BTreeMap<&str, &mir::Function> = parsed.iter().map(|func| (&*func.name, func)).collect();
        for (history, document) in functions.iter().zip(&mut self.documents) {
            if let Some(func) = parsed.get(&*history.last.function) {
                add(&mut document.info, func);
            }
        }
    }

    /// If `is_hollow`, each function has an empty block in place of its code.
    fn lines(&self, is_hollow: bool) -> Vec<Line<'a>> {
        let mut lines = vec![Line::supplied("--- |")];
        lines.extend(self.module.iter().map(|line| Line::supplied(format!("  {line}"))));
        lines.push(Line::supplied("..."));
        for document in &self.documents {
            lines.push(Line::supplied("---"));
            let info = header::list("machineFunctionInfo", document.info.clone());
            lines.extend(document.keys.iter().cloned().chain(info).map(Line::supplied));
            lines.push(Line::supplied("body: |"));
            match is_hollow {
                true => lines.push(Line::supplied("  bb.0:")),
                false => lines.extend(document.body.lines.iter().cloned()),
            }
            lines.push(Line::supplied("..."));
        }
        lines
    }

    fn text(&self, is_hollow: bool) -> String {
        self.lines(is_hollow).iter().flat_map(|line| [&line.text, "\n"]).collect()
    }

    fn note(&self, log: &Log, last: &History) -> Message {
        let which =
            if log.dumps.len() > self.documents.len() { "the last dump of each function" } else { "llc's dump" };
        let banner = last.last.banner.as_ref();
        let banner = banner.map(|it| format!(" ({} {})", if it.is_before { "before" } else { "after" }, it.pass));
        let has = |test: fn(&Document) -> bool| self.documents.iter().any(test);
        let caveats = [
            (has(|it| matches!(it.known, Knowledge::Nothing | Knowledge::Declared)), "The IR above it is a stand-in."),
            (has(|it| it.body.losses.debug_info), "Debug instructions and locations are left out."),
            (has(|it| it.body.losses.call_masks), "csr_amdgpu stands for each call mask that the dump cuts short."),
            (true, "`llc -stop-after=PASS` prints MIR that lacks nothing."),
        ];
        let help: Vec<&str> = caveats.iter().filter(|caveat| caveat.0).map(|caveat| caveat.1).collect();
        Message::note(format!("Turned {which}{} into MIR.", banner.unwrap_or_default())).with_help(help.join(" "))
    }
}

impl<'a> Document<'a> {
    /// `scope_numbers` are those of the log's module, if that is used.
    fn of(history: &History<'_, 'a>, ir: &Ir, scope_numbers: Option<&BTreeMap<&str, u32>>) -> Document<'a> {
        let History { first, last, progress, declared } = history;
        let (known, ties) = match scope_numbers {
            Some(_) if progress.is_dense => (Knowledge::Log, Ties::Real(ir.metadata(&last.function))),
            Some(_) => (Knowledge::Attributes, Ties::Stale),
            None if declared.is_some() => (Knowledge::Declared, Ties::StandIn),
            None => (Knowledge::Nothing, Ties::StandIn),
        };
        let scopes = ir.scopes(first).unwrap_or_default().into_iter();
        let scopes = scopes.filter_map(|(old, name)| Some((old, *scope_numbers?.get(name)?))).collect();
        Document {
            keys: header::keys(last, first, progress),
            info: header::evident_info(last, history.role(ir)),
            body: body::of(last, &ties, &scopes),
            known,
        }
    }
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

fn named_cpu(log: &Log) -> Option<String> {
    let lines = log.rest.iter().filter(|line| line.text.contains("gfx"));
    let mut found =
        lines.filter_map(|line| pattern!(r"(?:-mcpu[= ]|\.amdgcn_target .*--)(gfx\w+(?:-\w+)*)").captures(&line.text));
    Some(found.next()?[1].to_owned())
}
