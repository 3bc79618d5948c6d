//! The list of passes: tick and order them, or switch parts of the `-O2` pipeline off.

use api::PassInfo;
use leptos::prelude::*;

use super::controls::toggle;
use super::regions::one_tab_stop;
use crate::session::Session;

pub fn panel(session: Session) -> AnyView {
    let pipeline = Memo::new(move |_| session.pipeline());
    let passes = Memo::new(move |_| session.passes());
    let is_ir = Memo::new(move |_| session.is_ir());
    let ir_passes = Memo::new(move |_| if is_ir.get() { session.shown.read().ir_passes.clone() } else { Vec::new() });
    let global_pipeline = Memo::new(move |_| session.shown.read().global_pipeline.clone());
    let is_generic = Memo::new(move |_| {
        let catalog = session.catalog.get();
        let mut first_group = catalog.passes.iter().take_while(|pass| pass.group == catalog.passes[0].group);
        !global_pipeline.read().is_empty() || first_group.any(|pass| passes.read().contains(&pass.name))
    });
    let query = RwSignal::new(String::new());
    let mode = move |label, wanted: bool| {
        let pick = move |()| {
            session.choose_in_mode(|options| {
                options.pipeline = wanted;
                options.start = None;
            });
        };
        toggle(label, Signal::derive(move || pipeline.get() == wanted), Callback::new(pick))
    };
    let rows = move || {
        let catalog = session.catalog.get();
        let ir_passes = ir_passes.get();
        let query = query.read().to_ascii_lowercase();
        let mut listed: Vec<&PassInfo> = catalog.passes.iter().collect();
        if pipeline.get() {
            let global = global_pipeline.get();
            let names = if global.is_empty() { &catalog.pipeline } else { &global };
            let first_runs = names.iter().enumerate().filter(|&(at, name)| !names[..at].contains(name));
            let machine_passes =
                first_runs.filter_map(|(_, name)| catalog.passes.iter().find(|pass| pass.name == *name));
            listed = ir_passes.iter().chain(machine_passes).collect();
        } else {
            // llc's first group is for generic MIR, which most input is past.
            if !is_generic.get() {
                let first_group = listed.iter().take_while(|pass| pass.group == listed[0].group).count();
                listed.rotate_left(first_group);
            }
            listed.retain(|pass| pass.supported);
        }
        listed.retain(|pass| {
            [&pass.name, &pass.sentence].iter().any(|text| text.to_ascii_lowercase().contains(query.trim()))
        });
        let mut views = Vec::new();
        let mut group = "";
        for pass in listed {
            if pass.group != group && !pipeline.get() {
                group = &pass.group;
                views.push(view! { <h3>{pass.group.clone()}</h3> }.into_any());
            }
            views.push(row(session, pass.clone(), pipeline.get(), passes));
        }
        if views.is_empty() && !catalog.passes.is_empty() {
            views.push(view! { <p class="help">"No pass matches."</p> }.into_any());
        }
        views
    };
    view! {
        <section class="passes" aria-labelledby="passes-title">
            <div class="bar">
                <h2 id="passes-title" class="unseen">"Passes"</h2>
                <span class="segments" node_ref=one_tab_stop()>{move || (!is_ir.get()).then(|| mode("Passes", false))} {mode("Pipeline", true)}</span>
                <input type="search" aria-label="Search" placeholder="Search passes" on:input=move |event| query.set(event_target_value(&event)) />
            </div>
            {super::tuning::controls(session)}
            {move || (!pipeline.get()).then(|| order(session, passes))}
            {move || ir_passes.read().last().map(|selection| view! { <p class="help selection"><code>{selection.name.clone()}</code>": "{selection.sentence.clone()}</p> })}
            <div class="scroll" role="group" aria-label="Pass list" tabindex="-1" node_ref=one_tab_stop()>{rows}</div>
        </section>
    }
    .into_any()
}

fn row(session: Session, pass: PassInfo, pipeline: bool, passes: Memo<Vec<String>>) -> AnyView {
    let name = StoredValue::new(pass.name.clone());
    let ticked = move || match pipeline {
        true => !session.options.read().disable.contains(&name.read_value()),
        false => passes.read().contains(&name.read_value()),
    };
    let change = move |event| {
        let (name, on) = (name.get_value(), event_target_checked(&event));
        if pipeline {
            session.switch_pass(name, on);
        } else if on {
            session.change_passes(|passes| insert_in_order(session, passes, name));
        } else {
            session.change_passes(|passes| passes.retain(|other| *other != name));
        }
    };
    let described = format!("about-{}", pass.name);
    let check_box = (!pipeline || pass.optional).then(|| {
        view! { <input type="checkbox" aria-describedby=described.clone() prop:checked=ticked on:change=change /> }
    });
    let remark = match (pass.supported, check_box.is_some()) {
        (false, _) => Some(" Not supported yet."),
        (true, false) => Some(" Always runs."),
        (true, true) => None,
    };
    view! {
        <div class="pass-row">
            <label class="name">{check_box} {pass.name}</label>
            <p id=described.clone()>{pass.sentence} <i>{remark}</i></p>
        </div>
    }
    .into_any()
}

/// A newly ticked pass goes before the first ticked one that llc runs later.
fn insert_in_order(session: Session, passes: &mut Vec<String>, name: String) {
    let catalog = session.catalog.get_untracked();
    let rank = |name: &String| catalog.passes.iter().position(|pass| pass.name == *name);
    let at = passes.iter().position(|other| rank(other) > rank(&name)).unwrap_or(passes.len());
    passes.insert(at, name);
}

/// The ticked passes in the order that they run.
fn order(session: Session, passes: Memo<Vec<String>>) -> impl IntoView {
    let count = Memo::new(move |_| passes.read().len());
    // Rows are tied to places and not to passes, so that a button keeps the focus.
    let item = move |at: usize| {
        let name = move || passes.read().get(at).cloned().unwrap_or_default();
        let action =
            move |sign: &'static str, verb: &'static str, enabled: bool, change: fn(&mut Vec<String>, usize)| {
                let act = move |_| session.change_passes(|passes| change(passes, at));
                view! {
                    <button type="button" class="icon" title=verb disabled=!enabled on:click=act>
                        <span aria-hidden="true">{sign}</span>
                        <span class="unseen">{verb}" "{name}</span>
                    </button>
                }
            };
        view! {
            <li>
                <span class="name">{name}</span>
                {action("↑", "Move up", at > 0, |passes, at| passes.swap(at - 1, at))}
                {action("↓", "Move down", at + 1 < count.get(), |passes, at| passes.swap(at, at + 1))}
                {action("+", "Repeat", true, |passes, at| passes.insert(at, passes[at].clone()))}
                {action("×", "Remove", true, |passes, at| _ = passes.remove(at))}
            </li>
        }
    };
    view! { <ol class="order" aria-label="Order of the ticked passes" node_ref=one_tab_stop()>{move || (0..count.get()).map(item).collect_view()}</ol> }
}
