//! The messages of an experiment: what failed and what would mend it, and what happened that the panes do not show.

use amdgpu::families::{self, FEATURED, Family};
use amdgpu::info::Input;
use amdgpu::prelude::{Feature, Function, FunctionRegs, GcnFunction, PhysReg, op};
use amdgpu::subtarget::Cpu;
use amdgpu::{Fault, Gcn};
use api::{Fix, Message, Options, Selector, Severity};
use codegen::verifier::Reports;
use llc::pipeline::{SELECTION, UnknownPass};
use llc::{Failure, flags};
use mir::{Arrange, Error, ErrorKind, parse};

use super::experiment::{Experiment, is_wave32};
use super::from_ir::Front;
use super::newer::named_wait_in_check;
use super::remarks::Noted;
use super::stage::{Interest, Stage};

/// More warnings of one run than this stand beside their instructions only.
const MAX_WARNINGS: usize = 10;
const MAX_ERRORS: usize = 20;
const MAX_DETAIL: usize = 8000;

pub(super) fn messages(experiment: &Experiment) -> Vec<Message> {
    let mut messages: Vec<Message> =
        failure(experiment).map(|message| with_target_fixes(experiment, message)).into_iter().collect();
    messages.extend(further_errors(experiment));
    if experiment.passes.succeeded() && experiment.focus().is_none() {
        messages.push(match experiment.choice.is_ir() {
            true => Message::note("The module defines no function.").with_help("Whole output shows what llc prints."),
            false => {
                Message::error("The input has no machine function.").with_help("Each needs a `name:` and a `body:`.")
            }
        });
    }
    messages.extend(experiment.notes.iter().cloned());
    for stage in [Some(&experiment.passes), experiment.lowering.as_ref()].into_iter().flatten() {
        messages.extend(warnings(experiment, stage));
        let reports: Vec<String> = messages.iter().filter_map(|message| message.url.clone()).collect();
        for line in stage.log.lines().filter(|line| !reports.iter().any(|url| line.ends_with(url))) {
            let warning =
                Message::new(Severity::Warning, line.trim_start_matches("warning: ").trim_start_matches("note: "));
            messages.extend((!messages.contains(&warning)).then_some(warning));
        }
    }
    let notes = [
        unknown_function,
        absent_register,
        overruled_cpu,
        skipped_pass,
        unticked_pass,
        missing_newline,
        named_wait_in_check,
    ];
    messages.extend(notes.iter().filter_map(|note| note(experiment)));
    if let Some(note) = messages.iter_mut().find(|message| experiment.job.paste.notes.last() == Some(message)) {
        let label = if experiment.choice.is_ir() { "Keep only the IR" } else { "Keep only the MIR" };
        note.fixes.push(Fix::input(label, experiment.job.paste.text.clone()));
    }
    messages
}

fn changed(experiment: &Experiment, change: impl FnOnce(&mut Options)) -> Options {
    let mut options = experiment.job.options.clone();
    change(&mut options);
    options
}

/// Why a pane is missing.
pub(super) fn failure(experiment: &Experiment) -> Option<Message> {
    let stage = experiment.failed()?;
    let Failure { error, pass, .. } = stage.failure.as_ref()?;
    let is_in_printer = stage.loaded && pass.is_none() && error.kind == ErrorKind::Crash;
    if is_in_printer && let Some(error) = stage.module.functions.iter().find_map(missing_argument) {
        return Some(describe(experiment, stage, &error, None));
    }
    Some(describe(experiment, stage, error, *pass))
}

/// The errors that llc would give one by one, once those before them were mended.
fn further_errors(experiment: &Experiment) -> Vec<Message> {
    let stage = &experiment.passes;
    let Some(Failure { error: first, .. }) = &stage.failure else { return Vec::new() };
    if stage.loaded || experiment.choice.is_ir() || !matches!(first.kind, ErrorKind::Input | ErrorKind::Verifier) {
        return Vec::new();
    }
    let mut errors = parse::errors(&stage.input.text, &Gcn, &stage.command.options(true), MAX_ERRORS);
    let has_repair =
        |error: &Error| matches!(error.cause(), Some(parse::Fault::ForeignInfoKey | parse::Fault::ForeignImmediate));
    errors.retain(|error| error.kind == ErrorKind::Input && error.span != first.span && !has_repair(error));
    errors.arrange_by_key(|error| error.span);
    errors.iter().map(|error| describe(experiment, stage, error, None)).collect()
}

/// A kernel's prologue adds `$noreg` to its scratch address when it is not told where the wave's offset arrives.
fn missing_argument(func: &Function) -> Option<Error> {
    const KEY: &str = "privateSegmentWaveByteOffset";
    let adds_nothing = |inst| {
        let data: &mir::InstData = &func[inst];
        data.opcode() == op::S_ADD_U32 && data.span.is_none() && data.op(2).is_reg() && data.op(2).reg().is_none()
    };
    if func.info().inputs.reg(Input::PrivateSegmentWaveByteOffset).is_some() || !func.whole_body().any(adds_nothing) {
        return None;
    }
    let error = Error::crash(format!("{} uses scratch memory, but its argumentInfo has no {KEY}", func.name));
    let help = format!(
        "llc crashes without it; under machineFunctionInfo, add `argumentInfo: {{ {KEY}: {{ reg: '$sgprN' }} }}` \
         with the SGPR after the other inputs"
    );
    Some(error.at(func.span).with_help(help))
}

fn describe(experiment: &Experiment, stage: &Stage, error: &Error, pass: Option<&codegen::Pass>) -> Message {
    let severity = match error.kind {
        ErrorKind::Input | ErrorKind::Crash | ErrorKind::Verifier | ErrorKind::Bug => Severity::Error,
        ErrorKind::Usage => Severity::Usage,
        ErrorKind::Unsupported => Severity::Unsupported,
    };
    let mut message =
        Message::new(severity, error.message.clone()).at(error.span.and_then(|span| experiment.locate(stage, span)));
    message.help = error.help.clone();
    message.detail = error.cause::<Reports>().map(quoted_reports).or_else(|| error.detail.clone());
    message.pass = stage.front().and_then(Front::culprit).or(pass.map(|pass| pass.name)).map(str::to_owned);

    let reads_paste = std::ptr::eq(stage, &experiment.passes) || experiment.choice.is_ir();
    if !reads_paste && !stage.loaded {
        message.text = format!("llc cannot read After back: {}", message.text);
        message.pass = culprit(experiment).map(str::to_owned);
    }
    if let Some(name) = message.pass.as_ref().filter(|_| error.kind == ErrorKind::Verifier) {
        message.pass = Some(format!("after {name}"));
    }
    let is_unknown_cpu = error.cause() == Some(&Fault::UnknownCpu);
    let fix = |text: &String| match (error.cause::<UnknownPass>(), message.range) {
        _ if is_unknown_cpu => Some(switch_to(experiment, text)),
        (Some(UnknownPass(unknown)), _) => {
            let mend = |name: &String| if name == unknown { text.clone() } else { name.clone() };
            let passes = experiment.choice.passes.iter().map(mend).collect();
            Some(Fix::options(text, changed(experiment, |options| options.passes = Some(passes))))
        }
        (_, Some(mut range)) if reads_paste && error.cause() == Some(&parse::Fault::MissingImplicit) => {
            (range.end_line, range.end_column) = (range.line, range.column);
            Some(Fix::replace(format!("Add {}", text.trim_start_matches([',', ' '])), range, text.clone()))
        }
        (_, Some(range)) if reads_paste => Some(Fix::replace(text, range, text.clone())),
        _ => None,
    };
    let fixes = error.suggestions.iter().filter_map(fix).collect();
    message.fixes = fixes;
    if is_unknown_cpu && experiment.job.options.cpu.is_none() {
        let run_line =
            experiment.choice.run_line.filter(|_| experiment.choice.wishes.is_some_and(|wishes| wishes.cpu.is_some()));
        message.range = run_line.and_then(|(_, line)| experiment.job.paste.line_range(line)).or(message.range);
    }
    message
}

/// The verifier's reports without the dump of the function above them, which the panes show better.
fn quoted_reports(reports: &Reports) -> String {
    let reports = reports.0.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n");
    let reports = reports.trim_end();
    match reports.len() > MAX_DETAIL {
        true => format!("{}…", &reports[..reports.floor_char_boundary(MAX_DETAIL)]),
        false => reports.to_owned(),
    }
}

/// The ticked pass after which the verifier first objects.
fn culprit(experiment: &Experiment) -> Option<&'static str> {
    let mut command = experiment.passes.command.clone();
    command.flags.turn_on(flags::VERIFY);
    let interest = Interest::in_outcome(experiment.job.progress);
    Some(Stage::run(experiment.passes.input.clone(), command, interest).failure?.pass?.name)
}

fn switch_to(experiment: &Experiment, cpu: &str) -> Fix {
    Fix::options(format!("Switch to {cpu}"), changed(experiment, |options| options.cpu = Some(cpu.to_owned())))
}

/// Offers another wave size or CPU, where the run then gets further.
fn with_target_fixes(experiment: &Experiment, mut message: Message) -> Message {
    let Some((stage, failure)) = experiment.failed().and_then(|stage| Some((stage, stage.failure.as_ref()?))) else {
        return message;
    };
    let depends_on_target = matches!(failure.error.cause(), Some(Fault::OpcodeNotOnCpu(_) | Fault::WaveSize))
        || failure.error.cause() == Some(&parse::Fault::MissingImplicit);
    // An intrinsic that another CPU has is the usual reason why IR cannot be selected.
    let is_selecting = |pass: &codegen::Pass| pass.name == SELECTION || pass.group == codegen::Group::Selection;
    let is_unselectable = stage.front().is_some() && failure.pass.is_some_and(is_selecting);
    if failure.error.kind != ErrorKind::Verifier && !depends_on_target && !is_unselectable {
        return message;
    }
    let helps = |fix: &Fix| {
        let options = fix.options.clone().unwrap_or_default();
        let gets_further = |other: &Experiment| {
            other.failed().is_none() || (other.passes.succeeded() && !experiment.passes.succeeded())
        };
        experiment.job.try_with(|old| *old = options, gets_further)
    };
    let is_wave_size = |feature: &&str| feature.contains("wavefrontsize");
    let others: Vec<&str> =
        experiment.choice.mattr.split(',').filter(|it| !it.is_empty() && !is_wave_size(it)).collect();
    let with_features = |label: &str, features: Vec<&str>| {
        Fix::options(label, changed(experiment, |options| options.mattr = Some(features.join(","))))
    };
    let wave = match is_wave32(stage) {
        true => Some(with_features("Add +wavefrontsize64", [&others[..], &["+wavefrontsize64"]].concat())),
        false => experiment
            .choice
            .mattr
            .contains("wavefrontsize")
            .then(|| with_features("Use the CPU's own wave size", others)),
    };
    if let Some(fix) = wave.filter(helps) {
        let advice = "this code is for the other wave size".to_owned();
        message.help = Some(message.help.map_or(advice.clone(), |help| format!("{help}; {advice}")));
        message.fixes.insert(0, fix);
    }
    if is_unselectable && stage.command.flags.get(flags::GLOBAL_ISEL) {
        let with_dag = changed(experiment, |options| options.selector = Some(Selector::Dag));
        message.fixes.extend(Some(Fix::options("Select with the DAG", with_dag)).filter(helps));
    }
    let cpus = cpus_to_try(&failure.error).into_iter().map(Cpu::name).filter(|&cpu| cpu != experiment.choice.cpu);
    message.fixes.extend(cpus.map(|cpu| switch_to(experiment, cpu)).filter(helps));
    message
}

/// Each costs a compilation on every keystroke, so there are no more than the featured ones.
fn cpus_to_try(error: &Error) -> Vec<Cpu> {
    let Some(&Fault::OpcodeNotOnCpu(opcode)) = error.cause() else { return FEATURED.into() };
    let mut chips = families::chips_with(opcode);
    if chips.iter().any(|cpu| FEATURED.contains(cpu)) {
        return FEATURED.into_iter().filter(|cpu| chips.contains(cpu)).collect();
    }
    chips.arrange_by_key(|&cpu| Family::of(cpu));
    chips.dedup_by_key(|cpu| Family::of(*cpu));
    chips.truncate(FEATURED.len());
    chips
}

fn warnings(experiment: &Experiment, stage: &Stage) -> Vec<Message> {
    let warnings = stage.remarks.iter().filter(|noted| noted.remark.kind == mir::RemarkKind::Warning);
    let message = |noted: &Noted| {
        let func = &stage.module.functions[noted.function];
        let span = noted.remark.insts.first().and_then(|&inst| func[inst].span).unwrap_or(func.span);
        let mut message = Message::new(Severity::Warning, noted.remark.text.clone()).at(experiment.locate(stage, span));
        (message.pass, message.url) = (Some(noted.remark.pass.to_owned()), noted.bug.map(|bug| bug.url()));
        message
    };
    warnings.take(MAX_WARNINGS).map(message).collect()
}

fn unknown_function(experiment: &Experiment) -> Option<Message> {
    let name = experiment
        .job
        .options
        .function
        .as_ref()
        .filter(|_| experiment.passes.loaded && experiment.function.is_none())?;
    Some(Message::new(
        Severity::Warning,
        format!("There is no function named {}, so all are shown.", mir::suggest::clip(name)),
    ))
}

/// llc takes the registers of any CPU without a word, and prints code that uses others or does not assemble.
fn absent_register(experiment: &Experiment) -> Option<Message> {
    const USUAL_VGPRS: u32 = 256;
    let stage = &experiment.passes;
    stage.module.functions.iter().filter(|_| stage.loaded && stage.front().is_none()).find_map(|func| {
        let st = func.st();
        let has_many_vgprs = st.has(Feature::Has1024AddressableVgprs);
        let lack = |reg: mir::Reg| {
            if func.is_agpr(reg) && !st.has_agprs() {
                Some(("no AGPRs", "gfx942"))
            } else if func.is_vgpr(reg)
                && !has_many_vgprs
                && reg.hw_index() + func.bits_of(reg).div_ceil(32) > USUAL_VGPRS
            {
                Some(("256 VGPRs", "gfx1250"))
            } else {
                None
            }
        };
        let (span, reg, (has, other)) = func.whole_body().find_map(|inst| {
            let mut regs =
                func[inst].operands().iter().filter(|it| it.is_phys() && !it.is_implicit()).map(|it| it.reg());
            regs.find_map(|reg| Some((func[inst].span?, reg, lack(reg)?)))
        })?;
        let text = format!("{} does not exist on {}, which has {has}.", func.show_reg(reg), st.cpu().name());
        let message = Message::new(Severity::Warning, text).with_help("llc does not check this.");
        let message = message.at(experiment.locate(stage, span));
        // An error offers the CPUs on which the run gets further.
        Some(if experiment.failed().is_some() { message } else { message.with_fix(switch_to(experiment, other)) })
    })
}

/// Says when the CPU is not the one that the RUN line names.
fn overruled_cpu(experiment: &Experiment) -> Option<Message> {
    let (actual, choice) = (experiment.focus()?.st().cpu().name(), &experiment.choice);
    if actual != choice.cpu && !choice.has_mcpu {
        return Some(Message::note(format!(
            "There is no -mcpu, and the attribute target-cpu makes this {actual} code."
        )));
    }
    if actual != choice.cpu {
        let text =
            format!("The attribute target-cpu makes this {actual} code, although the RUN line says {}.", choice.cpu);
        return Some(Message::note(text).with_fix(switch_to(experiment, &choice.cpu)));
    }
    let wished = choice.wishes?.cpu.as_ref().filter(|&cpu| cpu != actual)?;
    let picked = if choice.has_mcpu { actual } else { "no -mcpu" };
    Some(Message::note(format!("The RUN line is for {wished}, and you picked {picked}.")))
}

fn skipped_pass(experiment: &Experiment) -> Option<Message> {
    let stage = if experiment.choice.pipeline { experiment.lowering.as_ref()? } else { &experiment.passes };
    let (step, &function) = stage.steps.iter().find_map(|step| Some((step, step.skipped.first()?)))?;
    let text = format!("{} skipped {}, which is optnone.", step.name, stage.module.functions[function].name);
    let without = |line: &str| match line.trim_start().starts_with(['#', ';']) {
        true => line.to_owned(),
        false => line
            .split(' ')
            .filter(|word| word.trim_end() != "optnone" || word.ends_with('\n'))
            .collect::<Vec<_>>()
            .join(" ")
            .replace(" optnone\n", "\n"),
    };
    let mended = experiment.job.paste.text.split_inclusive('\n').map(without).collect();
    Some(Message::new(Severity::Warning, text).with_fix(Fix::input("Remove optnone", mended)))
}

/// Says when unticking a pass does not keep it out of the assembly.
fn unticked_pass(experiment: &Experiment) -> Option<Message> {
    let (choice, options) = (&experiment.choice, experiment.job.options);
    let steps = &experiment.lowering.as_ref().filter(|_| options.passes.is_some() && !choice.pipeline)?.steps;
    let has = |list: &[String], name: &str| list.iter().any(|other| other == name);
    let unticked = steps.iter().filter(|step| !has(&choice.passes, step.name));
    let mut names: Vec<&str> =
        unticked.clone().filter(|step| has(choice.wished_passes(), step.name)).map(|step| step.name).collect();
    if choice.wished_passes().is_empty() && choice.passes.is_empty() {
        names = unticked.filter(|step| step.changed).map(|step| step.name).collect();
    }
    let mut seen = Vec::new();
    names.retain(|name| {
        !seen.contains(name) && {
            seen.push(*name);
            true
        }
    });
    let them = if names.len() == 1 { "it" } else { "they" };
    (!names.is_empty())
        .then(|| Message::note(format!("Assembly needs {}, so {them} ran anyway on the way there.", names.join(", "))))
}

fn missing_newline(experiment: &Experiment) -> Option<Message> {
    let text = "llc needs a newline after the last `...`, so the command adds one.";
    experiment.job.paste.text.ends_with("\n...").then(|| Message::note(text))
}
