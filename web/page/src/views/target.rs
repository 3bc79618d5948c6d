//! The controls for the CPU, the triple, the features and the function.

use api::{Options, Setup};
use leptos::prelude::*;

use super::controls::select;
use crate::session::Session;

pub fn cpu(session: Session) -> AnyView {
    let value = move || session.options.read().cpu.clone().unwrap_or_else(|| session.report.read().setup.cpu.clone());
    let choices = move || {
        let mut cpus = session.catalog.read().cpus.clone();
        if !cpus.contains(&value()) {
            cpus.push(value());
        }
        cpus.into_iter().map(|cpu| (cpu.clone(), cpu)).collect()
    };
    let pick = move |cpu| session.choose(|options| options.cpu = Some(cpu));
    select("cpu", "CPU", Signal::derive(choices), Signal::derive(value), Callback::new(pick))
}

pub fn triple(session: Session) -> AnyView {
    let choices = &["amdgcn-amd-amdhsa", "amdgcn-amd-amdpal", "amdgcn-mesa-mesa3d", "amdgcn"];
    text_field(
        session,
        "Triple",
        choices,
        |setup| &setup.triple,
        |options, text| {
            options.triple = (!text.is_empty()).then_some(text);
        },
    )
}

pub fn features(session: Session) -> AnyView {
    let choices = &[
        "+wavefrontsize32",
        "+wavefrontsize64",
        "+real-true16",
        "-real-true16",
        "+enable-flat-scratch",
        "+xnack",
        "-xnack",
        "+sramecc",
        "+cumode",
        "+tgsplit",
    ];
    text_field(session, "Features", choices, |setup| &setup.mattr, |options, text| options.mattr = Some(text))
}

fn text_field(
    session: Session,
    label: &'static str,
    choices: &'static [&'static str],
    read: fn(&Setup) -> &String,
    write: fn(&mut Options, String),
) -> AnyView {
    let value = Memo::new(move |_| read(&session.report.read().setup).clone());
    let list = format!("{label}-choices");
    let commit = move |event| session.choose(|options| write(options, event_target_value(&event).trim().to_owned()));
    view! {
        <span class="field">
            <label for=label>{label}</label>
            <input id=label type="text" list=list.clone() spellcheck="false" placeholder="default" prop:value=value on:change=commit />
            <datalist id=list>{choices.iter().map(|&choice| view! { <option value=choice></option> }).collect_view()}</datalist>
        </span>
    }
    .into_any()
}

pub fn function(session: Session) -> AnyView {
    let choices = move || {
        let names = session.shown.read().functions.clone();
        let all = (String::new(), format!("All ({})", names.len()));
        std::iter::once(all).chain(names.into_iter().map(|name| (name.clone(), name))).collect()
    };
    let value = move || session.shown.read().setup.function.clone().unwrap_or_default();
    let pick = move |name: String| session.choose(|options| options.function = (!name.is_empty()).then_some(name));
    select("function", "Function", Signal::derive(choices), Signal::derive(value), Callback::new(pick))
}
