//! `Request -> Report`: the playground's work around the llc commands.

mod agreement;
mod catalog;
mod chart;
mod checks;
pub(crate) mod choice;
mod code_only;
mod contrast;
mod counts;
mod diff;
mod difference;
pub(crate) mod experiment;
mod explain;
mod from_ir;
mod generic;
pub(crate) mod input;
mod known_bugs;
mod lineage;
mod log_timeline;
mod logged;
mod newer;
mod occupancy;
mod panes;
mod pressure;
mod remarks;
mod repair;
mod replay;
mod rewrite;
mod search;
pub(crate) mod snapshot;
pub(crate) mod stage;
mod start;
mod text_diff;
mod traces;
mod trail;
mod tuning;
mod wishes;

use amdgpu::families::FEATURED;
use api::{MAX_COMPARED, MAX_INPUT, Message, Report, Request, Selector, Setup, Severity, make};
use llc::Memory;
use mir::Arrange;

pub use self::agreement::agreement;
pub use self::catalog::catalog;
pub use self::checks::{export_test, update_checks};
use self::choice::{Choice, Hints};
pub use self::difference::{difference, hunks};
use self::experiment::{Depth, Experiment, Job};
pub use self::from_ir::continue_as_mir;
pub use self::log_timeline::{log_timeline, open_dump};
use self::search::lines_with;
use crate::paste::{Foreign, Paste};

/// What the page shows for `request`.
pub fn run(request: &Request) -> Report {
    run_with_progress(request, &|_| {})
}

/// [`run`], telling `progress` the name of each pass as it ends on each function.
pub fn run_with_progress(request: &Request, progress: &dyn Fn(&str)) -> Report {
    answer(request, progress, None)
}

/// Answers one request after another, as the page does, and compiles a function again only if an edit bears on it.
#[derive(Default)]
pub struct Session(Memory);

impl Session {
    /// Gives what [`run_with_progress`] gives.
    pub fn run(&self, request: &Request, progress: &dyn Fn(&str)) -> Report {
        let report = answer(request, progress, Some(&self.0));
        // While the text is broken, the user is in the middle of an edit.
        if report.before.is_some() {
            self.0.end_round();
        }
        report
    }
}

fn answer(request: &Request, progress: &dyn Fn(&str), memory: Option<&Memory>) -> Report {
    let paste = match read(request) {
        Ok(paste) => paste,
        Err(refusal) => return *refusal,
    };
    let hints = Hints::of(&paste);
    let job = Job { memory, ..Job::new(request, &paste, &hints, progress) };
    let experiment = Experiment::run(job, Depth::Full);

    let mut report = panes::report(&experiment);
    report.is_log = paste.origin.is_some();
    report.left_out = paste.left_out(&request.input);
    report.messages.extend(explain::messages(&experiment));
    report.messages.arrange_by_key(|message| std::cmp::Reverse(message.severity as u8));
    checks::add_run_lines(&mut report, request, job);
    if request.extras.baseline {
        report.baseline = experiment.baseline();
    }
    if request.extras.compares_selectors && report.before.is_some() {
        report.comparison = Selector::ALL.map(|selector| contrast::by_selector(job, selector, &report)).into();
    } else if request.extras.comparison && report.before.is_some() {
        let cpus: Vec<&str> = match request.extras.compared_cpus.as_slice() {
            [] => FEATURED.map(|cpu| cpu.name()).into(),
            picked => picked.iter().take(MAX_COMPARED).map(String::as_str).collect(),
        };
        report.comparison = cpus.into_iter().map(|cpu| contrast::on_cpu(job, cpu, &report)).collect();
    }
    if let Some(against) = &request.extras.against
        && report.before.is_some()
    {
        report.contrast = Some(contrast::of(request, against, &report, job));
    }
    report
}

/// The target, the mode and the passes that `request` asks for, without running anything.
pub fn setup(request: &Request) -> Setup {
    match read(request) {
        Ok(paste) => Choice::new(&Hints::of(&paste), &request.options).setup(),
        Err(refusal) => refusal.setup,
    }
}

/// Whether `request` holds LLVM IR or generic MIR, or names a pass on that, which a build without the feature `ir` refuses.
pub fn needs_selector(request: &Request) -> bool {
    let against = request.extras.against.as_ref();
    let inputs = || {
        [&request.input].into_iter().chain(against.and_then(|it| it.input.as_ref())).filter(|it| it.len() <= MAX_INPUT)
    };
    // The first test spares most MIR a second reading.
    let is_ir = |input: &String| {
        !lines_with(input, "body:").any(|(_, line)| line.strip_prefix("body:").is_some_and(|rest| rest.trim() == "|"))
            && Paste::read(input).is_ok_and(|paste| paste.language == llc::Language::Ir)
    };

    let options = [&request.options].into_iter().chain(against.map(|it| &it.options));
    let ticked = options.flat_map(|options| options.passes.iter().flatten().chain(&options.start)).map(String::as_str);
    let run_lines = inputs().flat_map(|input| lines_with(input, "RUN:")).map(|(_, line)| line.trim_end());
    let mut names = ticked.chain(run_lines.flat_map(|line| line.split([' ', '=', ',', '"', '\''])));
    names.any(generic::is_global_pass) || inputs().any(|input| generic::looks_generic(input) || is_ir(input))
}

/// The paste's MIR, or a report on why there is none.
pub(crate) fn read(request: &Request) -> Result<Paste, Box<Report>> {
    let refusal = |message: Message, logged_failures| {
        let hints = Hints::read(&request.input[..request.input.floor_char_boundary(1 << 16)]);
        let choice = Choice::new(&hints, &request.options);
        Box::new(make!(Report { setup: choice.setup(), messages: vec![message], logged_failures }))
    };
    if request.input.len() > MAX_INPUT {
        return Err(refusal(Message::error("The input is larger than the limit of 32 MiB."), Vec::new()));
    }
    let paste = Paste::read(&request.input).map_err(|foreign| {
        let failures = if let Foreign::Log { failures, .. } = &foreign { failures.clone() } else { Vec::new() };
        refusal(foreign.message(), failures)
    })?;
    if paste.language == llc::Language::Ir && !cfg!(feature = "ir") {
        let text = "not supported yet: LLVM IR, in a build without the feature `ir`";
        return Err(refusal(Message::new(Severity::Unsupported, text), Vec::new()));
    }
    Ok(paste)
}
