//! The result beside a pinned base, or beside another compiler's output.

use std::sync::Arc;

use api::{Against, Contrast, Message};
use leptos::prelude::*;
use leptos::task::spawn_local;

use super::controls::{button, toggle};
use super::diff::{Pair, Shown};
use super::{notes, panes};
use crate::browser;
use crate::session::Session;

pub fn view(session: Session) -> AnyView {
    let contrast = Memo::new(move |_| {
        let is_wanted = session.compared_with.read().is_some();
        session.shown.read().contrast.clone().filter(|_| is_wanted)
    });
    let shown = Memo::new(move |_| {
        let contrast = contrast.read();
        let (diff, is_after) = contrast.as_ref()?.diff(session.diffs_after.get())?;
        let function = session.shown.read().setup.function.clone();
        Some(Shown { diff: Arc::new(diff.clone()), is_assembly: !is_after, function })
    });
    let pair = Pair::new(session, shown, ["Code compared from", "Code compared to"]);
    let is_set = Memo::new(move |_| session.compared_with.read().is_some());
    let ignores = Signal::derive(move || session.compared_with.read().as_ref().is_some_and(|it| it.ignores_registers));
    let choices = move || {
        is_set.get().then(|| {
            view! {
                {sides(session, contrast, shown)}
                {toggle("Ignore register numbers", ignores, Callback::new(move |()| session.toggle_ignoring_registers()))}
                <span class="summary">{move || pair.summary()}</span>
            }
        })
    };
    let sources = session.full_page.then(|| {
        view! {
            <span class="spacer"></span>
            {button("", "Pin as base", move || session.pin())}
            {output_field(session)}
            {move || is_set.get().then(|| button("", "Stop comparing", move || session.stop_comparing()))}
        }
    });
    view! {
        <div class="bar bench" role="group" aria-label="Comparison">{choices} {pair.buttons()} {sources}</div>
        {move || (!is_set.get()).then(introduction)}
        {changed_counts(session, contrast)}
        <div class="panes" class:gone=move || !is_set.get()>
            {side(session, contrast, pair, 0)} {panes::between()} {side(session, contrast, pair, 1)}
        </div>
    }
    .into_any()
}

fn introduction() -> impl IntoView {
    view! {
        <div class="introduction">
            <p><b>"Pin as base"</b>" keeps this result. Then change the CPU, the level, a flag, a pass or the text, and see here what that does."</p>
            <p>"Or paste what a patched compiler printed for this input, MIR or assembly, to see how it differs from LLVM 22."</p>
        </div>
    }
}

/// The choice between After and Assembly, where there are both.
fn sides(session: Session, contrast: Memo<Option<Contrast>>, shown: Memo<Option<Shown>>) -> impl IntoView {
    let has_both =
        Memo::new(move |_| contrast.read().as_ref().is_some_and(|it| it.after.is_some() && it.assembly.is_some()));
    let choice = move |label, is_after: bool| {
        let pressed = Signal::derive(move || shown.read().as_ref().is_some_and(|shown| shown.is_assembly != is_after));
        toggle(label, pressed, Callback::new(move |()| session.show_diff_of(is_after)))
    };
    move || {
        has_both
            .get()
            .then(|| view! { <span class="segments">{choice("In After", true)} {choice("In Assembly", false)}</span> })
    }
}

fn output_field(session: Session) -> impl IntoView {
    let value = move || session.compared_with.read().as_ref().and_then(|it| it.output.clone()).unwrap_or_default();
    // A paste then takes the place of the last one.
    let select_all = |event: web_sys::FocusEvent| event_target::<web_sys::HtmlTextAreaElement>(&event).select();
    // Anywhere else, a dropped file becomes the input.
    let dropped = move |event: web_sys::DragEvent| {
        let Some(file) = event.data_transfer().and_then(|data| data.files()?.get(0)) else { return };
        event.prevent_default();
        event.stop_propagation();
        spawn_local(async move {
            match browser::read(file).await {
                Ok(text) => session.compare_with_output(text),
                Err(reason) => session.notify(Message::error(reason)),
            }
        });
    };
    view! {
        <textarea
            class="output"
            rows="1"
            wrap="off"
            spellcheck="false"
            aria-label="Another compiler's output"
            placeholder="Paste another compiler's output"
            prop:value=value
            on:focus=select_all
            on:input=move |event| session.compare_with_output(event_target_value(&event))
            on:drop=dropped
        ></textarea>
    }
}

fn changed_counts(session: Session, contrast: Memo<Option<Contrast>>) -> impl IntoView {
    move || {
        let changes = session.shown.read().counts?.changes_from(contrast.read().as_ref()?.counts?);
        let items = match changes.is_empty() {
            true => view! { <li class="help">"The counts are the same."</li> }.into_any(),
            false => changes.into_iter().map(|change| view! { <li>{change}</li> }).collect_view().into_any(),
        };
        Some(view! { <ul class="changed-counts" aria-label="Change in counts">{items}</ul> })
    }
}

/// The old side is 0, and the new one 1.
fn side(session: Session, contrast: Memo<Option<Contrast>>, pair: Pair, side: usize) -> AnyView {
    let title = Signal::derive(move || {
        session.compared_with.read().as_ref().map_or("", |against: &Against| against.titles()[side]).to_owned()
    });
    let name = move || contrast.read().as_ref().map(|it| [&it.old_name, &it.new_name][side].clone());
    let is_base = move || session.compared_with.read().as_ref().is_some_and(|against| against.output.is_none());
    let occupancy = move || {
        let (contrast, report) = (contrast.read(), session.shown.read());
        let both = [contrast.as_ref()?.occupancy.as_ref()?, report.occupancy.as_ref()?];
        (both[0].waves != both[1].waves).then(|| view! { <p class="occupancy">{both[side].sentence.clone()}</p> })
    };
    let failure = move || {
        let failure = match side {
            0 => contrast.read().as_ref()?.failure.clone()?,
            _ => session.shown.read().failure().filter(|_| is_base())?.clone(),
        };
        Some(notes::no_result(session, &failure))
    };
    let command = move || contrast.read().as_ref().is_some_and(|it| it.command.is_some());
    let copy = (side == 0 && session.full_page).then(|| {
        let script = |session: Session| Some(session.shown.get().contrast.as_ref()?.command.as_ref()?.script.clone());
        move || is_base().then(|| super::copy::result_button("Copy its command", Signal::derive(command), script))
    });
    let heading = view! { <span class="summary" title=name>{name}</span> {copy} };
    let content = view! { {failure} {occupancy} {pair.code(side)} };
    panes::named_frame(session, title, view! { <h2>{title}</h2> }.into_any(), heading.into_any(), content.into_any())
}
