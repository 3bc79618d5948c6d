//! The controls for the CPU, the triple, the features and the function.

use api::{Catalog, CpuInfo, Options, Setup};
use leptos::prelude::*;

use super::controls::{Choices, grouped_select, labelled, select};
use crate::session::Session;

pub fn cpu(session: Session) -> AnyView {
    let value = Memo::new(move |_| {
        let report = session.report.read();
        let ran = if report.setup.is_llcs_default { "" } else { &report.setup.cpu };
        session.options.read().cpu.clone().unwrap_or_else(|| ran.to_owned())
    });
    let groups = Signal::derive(move || cpu_groups(&session.catalog.read(), &value.read()));
    let pick = Callback::new(move |cpu| session.choose(|options| options.cpu = Some(cpu)));
    labelled("cpu", "CPU", grouped_select("cpu".into(), None, groups, value.into(), pick))
}

/// The select above a column of the comparison.
pub fn compared_cpu(session: Session, column: usize, cpu: Signal<String>) -> AnyView {
    let groups = Signal::derive(move || {
        let mut groups = cpu_groups(&session.catalog.read(), &cpu.read());
        // Without -mcpu, a function's attribute would decide what the column shows.
        for (_, choices) in &mut groups {
            choices.retain(|(name, _)| !name.is_empty());
        }
        groups
    });
    let pick = Callback::new(move |cpu| session.compare_with(column, cpu));
    grouped_select(format!("column-{column}"), Some(format!("Target of column {}", column + 1)), groups, cpu, pick)
}

/// The catalog's CPUs, and `current` if it is not one of them.
fn cpu_groups(catalog: &Catalog, current: &str) -> Vec<(String, Choices)> {
    let choice = |cpu: &CpuInfo| {
        let text = match (cpu.name.as_str(), cpu.description.as_str()) {
            ("", _) => "no -mcpu".to_owned(),
            (name, "") => name.to_owned(),
            (name, description) => format!("{name} · {description}"),
        };
        (cpu.name.clone(), text)
    };
    let mut groups: Vec<(String, Choices)> =
        catalog.cpu_groups.iter().map(|group| (group.title.clone(), group.cpus.iter().map(choice).collect())).collect();
    if find_cpu(catalog, current).is_none() {
        groups.push((String::new(), vec![(current.to_owned(), current.to_owned())]));
    }
    groups
}

fn find_cpu<'c>(catalog: &'c Catalog, name: &str) -> Option<&'c CpuInfo> {
    catalog.cpu_groups.iter().flat_map(|group| &group.cpus).find(|cpu| cpu.name == name)
}

pub fn triple(session: Session) -> AnyView {
    let triples = ["amdgcn-amd-amdhsa", "amdgcn-amd-amdpal", "amdgcn-mesa-mesa3d", "amdgcn"];
    let choices = Signal::stored(triples.map(str::to_owned).to_vec());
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
    let choices = Memo::new(move |_| {
        let catalog = session.catalog.read();
        find_cpu(&catalog, &session.report.read().setup.cpu).map(|cpu| cpu.features.clone()).unwrap_or_default()
    });
    let choices = choices.into();
    text_field(session, "Features", choices, |setup| &setup.mattr, |options, text| options.mattr = Some(text))
}

fn text_field(
    session: Session,
    label: &'static str,
    choices: Signal<Vec<String>>,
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
            <datalist id=list>{move || choices.get().into_iter().map(|choice| view! { <option value=choice></option> }).collect_view()}</datalist>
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
