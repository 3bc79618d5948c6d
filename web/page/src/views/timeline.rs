//! Every pass on the way to assembly, and where that way starts.

use api::{Notation, Step};
use leptos::prelude::*;

use super::controls::{action, select};
use super::editor;
use super::regions::one_tab_stop;
use crate::session::Session;

pub fn timeline(session: Session) -> AnyView {
    let steps = Memo::new(move |_| session.shown.read().timeline.clone());
    let buttons = move || {
        let steps = steps.get();
        let is_mixed = steps.first().is_some_and(|first| first.notation != Notation::Mir);
        let button = |(at, each): (usize, &Step)| {
            let opens_part = is_mixed && at.checked_sub(1).is_none_or(|last| steps[last].notation != each.notation);
            (opens_part.then(|| heading(each.notation)), step(session, each.clone(), at as u32))
        };
        steps.iter().enumerate().map(button).collect_view()
    };
    let is_ir = Memo::new(move |_| session.is_ir());
    let continuation = move || {
        let write = Box::new(move || editor::rewrite(session, "continue_as_mir", true));
        is_ir.get().then(|| action("", "Continue as MIR".to_owned(), Signal::stored(true), write))
    };
    view! {
        <div class="bar timeline">
            {start(session)}
            <div class="steps" role="group" aria-label="Timeline" tabindex="-1" node_ref=one_tab_stop()>{buttons}</div>
            {continuation}
        </div>
    }
    .into_any()
}

fn heading(notation: Notation) -> impl IntoView {
    let text = match notation {
        Notation::Ir => "IR",
        Notation::Dag => "DAG",
        _ => "MIR",
    };
    view! { <span class="notation">{text}</span> }
}

fn start(session: Session) -> AnyView {
    let choices = move || {
        let (catalog, options) = (session.catalog.get(), session.options.get());
        let chosen = session.shown.read().setup.start.clone().filter(|_| options.start.is_none());
        let mut choices =
            vec![(String::new(), chosen.map_or("automatic".into(), |name| format!("{name} (automatic)")))];
        let ir_passes = session.shown.read().ir_passes.iter().map(|pass| pass.name.clone()).collect();
        let passes = match session.pipeline() {
            true if session.is_ir() => &ir_passes,
            true => &catalog.pipeline_starts,
            false => &catalog.starts,
        };
        let report = session.shown.get();
        let is_on_generic_mir = |name: &&String| !session.is_ir() && !passes.contains(name);
        let earlier = report.global_pipeline.iter().take_while(is_on_generic_mir);
        let earlier = earlier.filter(|&name| catalog.passes.iter().any(|pass| pass.name == *name));
        for name in earlier.chain(passes).chain(&options.start) {
            if choices.iter().all(|choice| choice.0 != *name) {
                choices.push((name.clone(), name.clone()));
            }
        }
        choices
    };
    let value = move || session.options.read().start.clone().unwrap_or_default();
    let pick = move |name: String| session.choose_in_mode(|options| options.start = (!name.is_empty()).then_some(name));
    select("start", "Start", Signal::derive(choices), Signal::derive(value), Callback::new(pick))
}

/// A pass that changed nothing shrinks to a dot.
fn step(session: Session, step: Step, position: u32) -> impl IntoView {
    let picked = move || session.options.read().step == Some(position);
    let pick = move |_| {
        let step = (!untrack(picked)).then_some(position);
        session.choose(|options| options.step = step);
    };
    let (class, outcome) = match (step.failed, step.changed) {
        (true, _) => ("step failed", "failed"),
        (false, true) => ("step changed", "changed the code"),
        (false, false) => ("step", "changed nothing"),
    };
    let named = step.changed || step.ticked || step.failed;
    view! {
        <button
            type="button"
            class=class
            class:ticked=step.ticked
            class:dot=!named
            title=format!("{} {outcome}", step.pass)
            aria-pressed=move || picked().to_string()
            on:click=pick
        >
            <span class:unseen=!named>{step.pass.clone()}</span>
            <span class="unseen">" " {outcome}</span>
        </button>
    }
}
