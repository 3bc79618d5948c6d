//! Turns an experiment into the panes, timeline and commands of a report.

use amdgpu::prelude::GcnFunction;
use api::{
    Body, Change, Graph, GraphBlock, MAX_INPUT, Mark, Message, Notation, Pane, Remark, RemarkKind, Report, Selector,
    Step, make,
};
use mir::print::FunctionSpans;
use mir::{Arrange, Inst, Span};
use rustc_hash::FxHashMap;

use super::diff::{self, Listing, Row, What};
use super::experiment::Experiment;
use super::from_ir::{self, Front, Sides};
use super::lineage::{Family, Lineage};
use super::remarks::{Noted, Standing};
use super::snapshot::Snapshot;
use super::stage::Stage;
use super::{chart, generic};
use crate::lines::LineIndex;

/// A pane in the making.
struct Sheet<'a> {
    snapshot: &'a Snapshot,
    stage: &'a Stage,
    lineage: &'a Lineage,
    index: LineIndex,
    /// By line. A line that has no mark has one with the number 0.
    marks: Vec<Mark>,
    /// The first line of each instruction, by function.
    lines: FxHashMap<(usize, Inst), u32>,
}

pub(super) fn report(experiment: &Experiment) -> Report {
    let Experiment { passes, lowering, job, .. } = experiment;
    let mut report = make!(Report { setup: experiment.choice.setup() });
    if !passes.loaded {
        return report;
    }
    report.functions = passes.module.functions.iter().map(|func| func.name.clone()).collect();
    report.setup.function = experiment.function.map(|at| report.functions[at].clone());
    report.setup.cpu = experiment.focus().map_or(report.setup.cpu, |func| func.st().cpu().name().to_owned());
    report.setup.is_llcs_default &= report.setup.cpu == experiment.choice.cpu;
    if let Some(stage) = lowering {
        let first = stage.rows().and_then(|(pipeline, rows)| pipeline.rows.get(rows.start).copied());
        report.setup.start = stage.front().map(Front::first_pass).or(first.map(|row| row.pass.name)).map(str::to_owned);
        report.setup.level = stage.command.level;
        if first.is_some_and(|row| generic::is_global_pass(row.pass.name)) {
            report.setup.selector = Some(Selector::GlobalIsel);
            report.global_pipeline = generic::pipeline_names(&stage.command);
        }
        report.assembly_command =
            Some(stage.input.shell_command(&stage.command, job.program, &stage.output.printed.text));
    }
    if experiment.choice.is_ir() {
        report.ir_passes = from_ir::passes(&passes.command);
    }
    report.timeline = timeline(experiment);
    report.counts = experiment.counts();
    report.occupancy = experiment.occupancy();

    // The lower numbers are those of IR instructions.
    let mut next_family = if experiment.choice.is_ir() { MAX_INPUT as u32 } else { 0 };
    let early = Lineage::trace(passes, &mut next_family, |_, _| None);
    report.source = source_marks(experiment, &early);
    let handed_on = |function: usize, position: usize| {
        let inst = match experiment.choice.pipeline {
            true => passes.originals.get(function)?.get(position)?.0,
            false => passes.output.printed.functions.get(function)?.insts.get(position)?.0,
        };
        Some(Family::from_slice(early.of(function, inst)))
    };
    let late = lowering.as_ref().map(|stage| (stage, Lineage::trace(stage, &mut next_family, handed_on)));
    let late = late.as_ref().map(|(stage, lineage)| (*stage, lineage));

    if let Some((stage, lineage)) = late.filter(|late| late.0.succeeded()) {
        let mut sheet = Sheet::new(&stage.output, stage, lineage);
        place_remarks(&stage.remarks, None, None, Some(&mut sheet));
        report.assembly = Some(sheet.finish());
    }

    let step = job.options.step.map(|step| step as usize).filter(|&step| step < report.timeline.len());
    report.setup.step = step.map(|step| step as u32);
    let other_before = match from_ir::sides(experiment, step) {
        Some(Sides::Both { before, after, command, graph, note }) => {
            report.before = Some(before);
            report.after = after;
            report.after_command = command;
            report.graph = graph;
            report.messages.extend(note);
            return report;
        }
        Some(Sides::Before(before)) => Some(before),
        None => None,
    };
    let earlier_steps = lowering.as_ref().and_then(Stage::front).map_or(passes.steps.len(), Front::length);
    let lowered;
    let (stage, lineage, step, before, after) = match (step, late) {
        (Some(step), Some((stage, lineage))) if step >= earlier_steps => {
            (stage, lineage, Some(step - earlier_steps), &stage.around[0], Some(&stage.around[1]))
        }
        (Some(step), _) => (passes, &early, Some(step), &passes.around[0], Some(&passes.around[1])),
        (None, Some((stage, lineage))) if experiment.choice.pipeline && experiment.choice.stop().is_none() => {
            lowered = if stage.succeeded() { stage.last_mir() } else { None };
            if stage.succeeded() && lowered.is_none() {
                let note =
                    Message::note("After is left out: at the end of the pipeline the MIR is larger than 32 MiB.");
                report.messages.push(note.with_help("Pick an earlier step, or run its command."));
            }
            (stage, lineage, None, &passes.parsed, lowered.as_ref())
        }
        (None, _) => {
            (passes, &early, None, &passes.parsed, Some(&passes.output).filter(|it| !it.printed.text.is_empty()))
        }
    };
    report.after_command = after_command(experiment, stage, step, after.map_or("", |after| &after.printed.text));

    let mut before = Sheet::new(before, stage, lineage);
    let is_whole = |after: &&Snapshot| match other_before {
        Some(_) => after.shapes.len() == stage.module.functions.len(),
        None => after.shapes.len() == before.snapshot.shapes.len(),
    };
    let after = after.filter(is_whole);
    let mut after = after.map(|after| Sheet::new(after, stage, lineage));
    if let Some(after) = &mut after {
        if other_before.is_none() {
            compare(&mut before, after);
        }
        let picked = report.setup.function.as_deref();
        report.graph = after.graph(picked);
        report.pressure = chart::of(after.snapshot, &after.index, picked, report.occupancy.as_ref());
    }
    place_remarks(&stage.remarks, step, Some(&mut before), after.as_mut());
    mark_failure(experiment, &mut before, after.as_mut());
    report.before = Some(other_before.unwrap_or_else(|| before.finish()));
    report.after = after.map(Sheet::finish);
    report
}

fn timeline(experiment: &Experiment) -> Vec<Step> {
    let mut steps = Vec::new();
    let passes = (!experiment.choice.is_ir()).then_some(&experiment.passes);
    for (stage, ticked) in [(passes, true), (experiment.lowering.as_ref(), false)] {
        let Some(stage) = stage else { continue };
        steps.extend(stage.front().into_iter().flat_map(Front::timeline));
        let first = steps.len();
        steps.extend(
            stage.steps.iter().map(|step| make!(Step { pass: step.name.to_owned(), changed: step.changed, ticked })),
        );
        let Some(pass) = stage.failure.as_ref().and_then(|failure| failure.pass) else { continue };
        match stage.steps.iter().rposition(|step| step.key == pass.key()) {
            Some(at) => steps[first + at].failed = true,
            None => steps.push(make!(Step { pass: pass.name.to_owned(), ticked, failed: true })),
        }
    }
    steps
}

/// The command that prints After, when After is all of `stage` or one `step` of it.
fn after_command(experiment: &Experiment, stage: &Stage, step: Option<usize>, after: &str) -> Option<api::Command> {
    let command = match step {
        Some(step) => stage.command_until(step)?,
        None if stage.command.prints_mir() => stage.command.clone(),
        None => {
            let (pipeline, rows) = stage.rows()?;
            let mut command = stage.command.clone();
            command.stop = Some(pipeline.stop_after(rows.start, rows.end.checked_sub(1)?));
            command
        }
    };
    Some(stage.input.shell_command(&command, experiment.job.program, after))
}

fn source_marks(experiment: &Experiment, lineage: &Lineage) -> Vec<Mark> {
    let stage = &experiment.passes;
    let mut marks = Vec::new();
    for (function, originals) in stage.originals.iter().enumerate() {
        for &(inst, span) in originals {
            let range = span.and_then(|span| experiment.job.paste.range(stage.input.original(span)));
            marks.extend(
                range.map(|range| make!(Mark { line: range.line, family: lineage.of(function, inst).to_vec() })),
            );
        }
    }
    for span in stage.front().into_iter().flat_map(Front::parsed_spans) {
        let (range, family) = (experiment.locate(stage, span), from_ir::family_of(&stage.input, span));
        marks.extend(range.zip(family).map(|(range, family)| make!(Mark { line: range.line, family: vec![family] })));
    }
    marks.arrange_by_key(|mark| mark.line);
    marks
}

impl<'a> Sheet<'a> {
    fn new(snapshot: &'a Snapshot, stage: &'a Stage, lineage: &'a Lineage) -> Sheet<'a> {
        let index = LineIndex::new(&snapshot.printed.text);
        let mut marks = vec![Mark::default(); index.line(u32::MAX) as usize + 1];
        let instructions = snapshot.printed.functions.iter().map(|spans| spans.insts.len()).sum();
        let mut lines = FxHashMap::with_capacity_and_hasher(instructions, Default::default());
        let positions: FxHashMap<&str, usize> =
            stage.module.functions.iter().map(|func| &*func.name).zip(0..).collect();
        for (at, spans) in snapshot.printed.functions.iter().enumerate() {
            let function = positions.get(&*spans.name).copied().unwrap_or(at);
            for (position, &(inst, span)) in spans.insts.iter().enumerate() {
                let pressure = snapshot.shapes.get(at).and_then(|shape| shape.pressure.figures.get(position)).copied();
                let (first, last) = lines_of(&index, span);
                lines.insert((function, inst), first);
                for line in first..=last {
                    marks[line as usize] = make!(Mark { line, family: lineage.of(function, inst).to_vec(), pressure });
                }
            }
        }
        Sheet { snapshot, stage, lineage, index, marks, lines }
    }

    fn mark(&mut self, line: u32) -> &mut Mark {
        let mark = &mut self.marks[line as usize];
        mark.line = line;
        mark
    }

    fn add_remark(&mut self, line: u32, remark: &mir::Remark) {
        let kind = match remark.kind {
            mir::RemarkKind::Did => RemarkKind::Done,
            mir::RemarkKind::Declined => RemarkKind::Declined,
            mir::RemarkKind::Warning => RemarkKind::Warning,
        };
        let remark = make!(Remark { pass: remark.pass.to_owned(), text: remark.text.clone(), kind });
        let known = &mut self.mark(line).remarks;
        if !known.contains(&remark) {
            known.push(remark);
        }
    }

    /// The lines of one function's document, and the number of the first.
    fn listing(&self, function: usize) -> (Listing<'a>, u32) {
        let (printed, shape) = (&self.snapshot.printed, &self.snapshot.shapes[function]);
        let spans = &printed.functions[function];
        let first = self.index.line(spans.whole.start);
        let mut rows: Vec<Row> =
            printed.text[spans.whole.range()].lines().map(|text| Row { text, what: What::Other }).collect();
        let labels = spans.blocks.iter().map(|&(block, span)| (span, What::Label { block: block.as_u32() }));
        let insts = spans.insts.iter().map(|&(inst, span)| {
            (span, What::Instruction { id: inst.as_u32(), family: self.lineage.of(function, inst) })
        });
        for (span, what) in labels.chain(insts) {
            if let Some(row) = rows.get_mut((self.index.line(span.start) - first) as usize) {
                row.what = what;
            }
        }
        (
            Listing { rows, blocks: shape.blocks.iter().map(|block| (block.number, block.block.as_u32())).collect() },
            first,
        )
    }

    fn graph(&self, picked: Option<&str>) -> Option<Graph> {
        let function =
            self.snapshot.printed.functions.iter().position(|it| picked.is_none_or(|name| name == it.name))?;
        let (spans, shape) = (self.snapshot.printed.functions.get(function)?, self.snapshot.shapes.get(function)?);
        let positions: FxHashMap<_, u32> = shape.blocks.iter().map(|block| block.block).zip(0..).collect();
        let blocks = shape.blocks.iter().zip(&spans.blocks).map(|(block, (_, label))| {
            let successors = block.successors.iter().filter_map(|next| positions.get(next).copied()).collect();
            let (name, line) = (format!("bb.{}", block.number), self.index.line(label.start));
            make!(GraphBlock { name, line, instructions: block.instructions, successors })
        });
        Some(make!(Graph { function: spans.name.clone(), blocks: blocks.collect() }))
    }

    fn finish(mut self) -> Pane {
        self.marks.retain(|mark| mark.line > 0);
        let text = &self.snapshot.printed.text;
        let body = |spans: &FunctionSpans| {
            // A kernel's descriptor stands between its last instruction and its end.
            let descriptor = text[spans.body.range()].find("\t.section\t.rodata");
            let end = descriptor.map_or(spans.body.end, |at| spans.body.start + at as u32);
            let (first_line, last_line) = lines_of(&self.index, Span { end, ..spans.body });
            let title = text[spans.whole.range()].find("\nname:").filter(|_| !self.snapshot.shapes.is_empty());
            let title_line = title.map_or(first_line, |at| self.index.line(spans.whole.start + at as u32 + 1));
            make!(Body { function: spans.name.clone(), title_line, first_line, last_line })
        };
        let bodies = self.snapshot.printed.functions.iter().map(body).collect();
        let is_assembly = std::ptr::eq(self.snapshot, &self.stage.output) && !self.stage.command.prints_mir();
        let notation = if is_assembly { Notation::Assembly } else { Notation::Mir };
        make!(Pane { text: text.clone(), notation, bodies, marks: self.marks })
    }
}

/// The first and last line of a span that may end with a newline.
fn lines_of(index: &LineIndex, span: Span) -> (u32, u32) {
    (index.line(span.start), index.line(span.end.saturating_sub(1).max(span.start)))
}

fn compare<'s>(before: &mut Sheet<'s>, after: &mut Sheet<'s>) {
    for function in 0..before.snapshot.shapes.len() {
        let ((old, old_first), (new, new_first)) = (before.listing(function), after.listing(function));
        let (old, new) = diff::compare(&old, &new);
        for (sheet, outcomes, first) in [(&mut *before, old, old_first), (&mut *after, new, new_first)] {
            for ((change, edits), line) in outcomes.into_iter().zip(first..).filter(|row| row.0.0 != Change::Same) {
                let mark = sheet.mark(line);
                (mark.change, mark.edits) = (change, edits);
            }
        }
    }
}

/// A remark that is still true goes beside its instruction, else where that was removed, else beside what took its place.
/// With a `step`, only that step's remarks are placed.
fn place_remarks<'s>(
    remarks: &[Noted],
    step: Option<usize>,
    mut before: Option<&mut Sheet<'s>>,
    mut after: Option<&mut Sheet<'s>>,
) {
    for noted in remarks.iter().filter(|noted| step.is_none_or(|step| step == noted.step)) {
        let Standing::At(holders) = (if step.is_some() { &noted.at_first } else { &noted.at_last }) else { continue };
        let line_of = |sheet: &Sheet, inst: Inst| sheet.lines.get(&(noted.function, inst)).copied();
        let lines: Vec<u32> =
            after.iter().flat_map(|sheet| holders.iter().filter_map(|&inst| line_of(sheet, inst))).collect();
        if let Some(sheet) = &mut before
            && let Some(line) = line_of(sheet, noted.subject())
            && (lines.is_empty()
                || (sheet.marks[line as usize].change == Change::Removed && holders[0] != noted.subject()))
        {
            sheet.add_remark(line, &noted.remark);
        } else if let Some(sheet) = &mut after {
            lines.into_iter().for_each(|line| sheet.add_remark(line, &noted.remark));
        }
    }
}

/// Shows the error that stopped a stage beside the last instruction on show that it can be traced to.
fn mark_failure<'s>(experiment: &Experiment, before: &mut Sheet<'s>, after: Option<&mut Sheet<'s>>) -> Option<()> {
    let stage = experiment.failed()?;
    let (failure, function) = (stage.failure.as_ref()?, stage.failed_function()?);
    let sheet = after.unwrap_or(before);
    let inst = match std::ptr::eq(stage, sheet.stage) {
        true => failure.error.inst()?,
        false => experiment.before_lowering(function, failure.error.span?)?,
    };
    let line = *sheet.lines.get(&(function, inst))?;
    let pass = failure.pass.map_or("", |pass| pass.name).to_owned();
    sheet.mark(line).remarks.push(make!(Remark { pass, text: failure.error.message.clone(), kind: RemarkKind::Error }));
    Some(())
}
