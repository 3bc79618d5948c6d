//! The controls for the CPU, the triple, the features and the function.

use api::{Catalog, CpuInfo, Options, Setup};
use leptos::prelude::*;

use super::controls::{Choices, grouped_select, labelled, select};
use crate::session::Session;

/// In characters.
const SHORTEST_FIELD: usize = 9;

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
    let field = TextField {
        label: "Triple",
        read: |setup| &setup.triple,
        option: |options| &mut options.triple,
        may_be_empty: false,
    };
    text_field(session, field, choices)
}

pub fn features(session: Session) -> AnyView {
    let choices = Memo::new(move |_| {
        let catalog = session.catalog.read();
        find_cpu(&catalog, &session.report.read().setup.cpu).map(|cpu| cpu.features.clone()).unwrap_or_default()
    });
    let field = TextField {
        label: "Features",
        read: |setup| &setup.mattr,
        option: |options| &mut options.mattr,
        may_be_empty: true,
    };
    text_field(session, field, choices.into())
}

#[derive(Clone, Copy)]
struct TextField {
    label: &'static str,
    read: fn(&Setup) -> &String,
    option: fn(&mut Options) -> &mut Option<String>,
    /// Whether no text is a value too. If not, it leaves the choice to the input.
    may_be_empty: bool,
}

/// A value that does not come from the input outlasts a paste. So it stands out, and a button takes it back.
fn text_field(session: Session, field: TextField, choices: Signal<Vec<String>>) -> AnyView {
    let TextField { label, read, option, may_be_empty } = field;
    let value = Memo::new(move |_| {
        let ran = read(&session.report.read().setup).clone();
        option(&mut session.options.get()).take().unwrap_or(ran)
    });
    let overrides = Memo::new(move |_| option(&mut session.options.get()).is_some());
    let list = format!("{label}-choices");
    let commit = move |event| {
        let text = event_target_value(&event).trim().to_owned();
        session.choose(|options| *option(options) = (may_be_empty || !text.is_empty()).then_some(text));
    };
    let reset = move || {
        let title = format!("Take the {} from the input", label.to_lowercase());
        view! {
            <button type="button" class="icon" title=title.clone() on:click=move |_| session.choose(|options| *option(options) = None)>
                <span aria-hidden="true">"×"</span>
                <span class="unseen">{title.clone()}</span>
            </button>
        }
    };
    let length = move || value.read().chars().count().max(SHORTEST_FIELD).to_string();
    view! {
        <span class="field" class:overriding=overrides style=("--length", length)>
            <label for=label>{label}</label>
            <input id=label type="text" list=list.clone() spellcheck="false" autocapitalize="off" placeholder="default" prop:value=value on:change=commit />
            <datalist id=list>{move || choices.get().into_iter().map(|choice| view! { <option value=choice></option> }).collect_view()}</datalist>
            {move || overrides.get().then(reset)}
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
