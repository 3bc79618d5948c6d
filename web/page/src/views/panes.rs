//! The results: Before, After and Assembly, or several CPUs, or the control flow.

use api::{CpuResult, Graph, Message, Notation, Pane, Report, Selector};
use leptos::html::Div;
use leptos::prelude::*;
use wasm_bindgen::prelude::*;

use super::changes::{self, Changes};
use super::controls::{button, toggle};
use super::copy::result_button;
use super::regions::one_tab_stop;
use super::splitter::{Axis, splitter};
use super::{chart, counts, difference, log, notes, target};
use crate::glue::{self, Listing, to_js};
use crate::listing::{Content, Style};
use crate::session::{Outlook, Session, Side};

/// Which pane of a report a listing shows.
#[derive(Clone, Copy, PartialEq)]
enum Source {
    Side(Side),
    /// The assembly at this place in the comparison.
    Cpu(usize),
}

impl Source {
    fn pane(self, report: &Report) -> Option<&Pane> {
        match self {
            Source::Side(Side::Before) => report.before.as_ref(),
            Source::Side(Side::After) => report.after.as_ref(),
            Source::Side(Side::Assembly) => report.assembly.as_ref(),
            Source::Cpu(at) => report.comparison.get(at)?.assembly.as_ref(),
        }
    }

    fn failure(self, report: &Report) -> Option<&Message> {
        match self {
            Source::Side(_) => report.failure(),
            Source::Cpu(at) => report.comparison.get(at).map_or(report.failure(), |result| result.failure.as_ref()),
        }
    }
}

pub fn results(session: Session) -> AnyView {
    let outlook = move |label, outlook| {
        let pressed = Signal::derive(move || session.outlook.get() == outlook);
        toggle(label, pressed, Callback::new(move |()| session.look_at(outlook)))
    };
    let switch =
        |label, on: RwSignal<bool>| toggle(label, on.into(), Callback::new(move |()| on.update(|on| *on = !*on)));
    let current = Memo::new(move |_| session.outlook.get());
    let columns = Memo::new(move |_| if current.get() == Outlook::Cpus { session.compared_cpus().len() } else { 0 });
    let has_remarks = Memo::new(move |_| !matches!(current.get(), Outlook::Difference | Outlook::Log));
    let is_dag = Memo::new(move |_| shows_dag(&session.shown.read()));
    let has_log = Memo::new(move |_| session.report.read().is_log || current.get() == Outlook::Log);
    let has_selectors = Memo::new(move |_| session.is_ir() || current.get() == Outlook::Selectors);
    view! {
        <div class="bar views">
            <span class="segments" node_ref=one_tab_stop()>
                {outlook("Side by side", Outlook::Panes)} {outlook("Compare CPUs", Outlook::Cpus)}
                {move || has_selectors.get().then(|| outlook("Compare selectors", Outlook::Selectors))}
                {outlook("Difference", Outlook::Difference)} {move || outlook(graph_title(is_dag.get()), Outlook::Graph)}
                {outlook("Pressure chart", Outlook::Pressure)} {move || has_log.get().then(|| outlook("Log", Outlook::Log))}
            </span>
            {picked_step(session)}
            <span class="spacer"></span>
            <span class="switches" node_ref=one_tab_stop()>
                {switch("Whole output", session.whole_output)}
                {move || has_remarks.get().then(|| (switch("Remarks", session.remarks), switch("Pressure", session.pressure)))}
                {switch("Wrap", session.wrap)}
            </span>
        </div>
        // A list of views would be patched in place, and a listing cannot change its kind.
        <For each=move || [(current.get() as u8, columns.get())] key=|key| *key let(_)>
            {untrack(|| of_outlook(session, current.get(), columns.get()))}
        </For>
    }
    .into_any()
}

pub fn between() -> AnyView {
    splitter(Axis::Width, "Width of the pane on the left")
}

/// `columns` counts the CPUs of a comparison.
pub fn of_outlook(session: Session, outlook: Outlook, columns: usize) -> AnyView {
    let side = |side| pane(session, side);
    let panes = match outlook {
        Outlook::Panes => vec![side(Side::Before), between(), side(Side::After), between(), side(Side::Assembly)],
        Outlook::Graph => vec![graph(session), between(), side(Side::After)],
        Outlook::Pressure => vec![chart::pane(session), between(), side(Side::After)],
        Outlook::Cpus => (0..columns).flat_map(|at| [between(), cpu_pane(session, at)]).skip(1).collect(),
        Outlook::Selectors => vec![selector_pane(session, 0), between(), selector_pane(session, 1)],
        Outlook::Difference => return difference::view(session),
        Outlook::Log => return log::view(session),
    };
    view! { <div class="panes">{panes}</div> }.into_any()
}

pub fn picked_step(session: Session) -> AnyView {
    let sentence = move || {
        let report = session.shown.get();
        let pass = &report.timeline.get(report.setup.step? as usize)?.pass;
        Some(view! {
            <span class="picked">"Before and After show " <code>{pass.clone()}</code> " alone."</span>
            {button("link", "Show the whole run", move || session.choose(|_| {}))}
        })
    };
    sentence.into_any()
}

pub fn pane(session: Session, side: Side) -> AnyView {
    let source = Source::Side(side);
    let available = Signal::derive(move || source.pane(&session.shown.read()).is_some());
    let (title, text_label, copy) = match side {
        Side::Before => ("Before", "MIR going in", None),
        Side::After => {
            let text = |session: Session| Some(session.shown.get().after.as_ref()?.text.clone());
            ("After", "MIR coming out", Some(result_button("Copy after", available, text)))
        }
        Side::Assembly => {
            let text = |session: Session| Some(session.shown.get().assembly.as_ref()?.text.clone());
            ("Assembly", "Generated code", Some(result_button("Copy assembly", available, text)))
        }
    };
    let summary = move || match side {
        Side::Before => String::new(),
        Side::After => session.shown.read().after_summary(),
        Side::Assembly => session.shown.read().assembly_summary(),
    };
    let steps = (side != Side::Assembly).then(|| changes::buttons(side));
    let heading = view! { <span class="summary">{summary}</span> {steps} {copy} };
    frame(session, title, heading.into_any(), listing(session, source, text_label.into()))
}

/// The level of the way to assembly, as llc's flag.
fn level(report: &Report) -> String {
    report.setup.level.map(|level| format!("at -O{level}")).unwrap_or_default()
}

pub fn frame(session: Session, title: &'static str, heading: AnyView, content: AnyView) -> AnyView {
    named_frame(session, Signal::stored(title.to_owned()), view! { <h2>{title}</h2> }.into_any(), heading, content)
}

pub fn named_frame(
    session: Session,
    name: Signal<String>,
    title: AnyView,
    heading: AnyView,
    content: AnyView,
) -> AnyView {
    let is_outdated = Memo::new(move |_| session.stale.get() && session.shown.read().before.is_some());
    view! {
        <section class="pane" class:stale=is_outdated aria-label=name aria-busy=move || session.busy.read().is_some().to_string()>
            <div class="bar">
                {title}
                {move || is_outdated.get().then(|| view! { <span class="outdated">"last good result"</span> })}
                {heading}
            </div>
            {content}
        </section>
    }
    .into_any()
}

fn listing(session: Session, source: Source, label: String) -> AnyView {
    let host = NodeRef::<Div>::new();
    let listing = StoredValue::new_local(None::<Listing>);
    let changes = expect_context::<Changes>();
    Effect::new(move || {
        let Some(parent) = host.get() else { return };
        let create = || {
            let view = Listing::new(&parent, &label);
            if let Source::Side(side) = source {
                changes.join(side, &view);
            }
            view
        };
        let view = listing.write_value().get_or_insert_with(create).clone();
        let style = Style {
            whole_output: session.whole_output.get(),
            wrap: session.wrap.get(),
            remarks: session.remarks.get(),
            pressure: session.pressure.get(),
        };
        let report = session.shown.get();
        let content = |pane| Content::new(pane, report.setup.function.as_deref(), &report.setup.cpu, style);
        view.show(to_js(&source.pane(&report).map(content).unwrap_or_default()));
        changes.redrawn();
    });
    Effect::new(move || {
        if let (Some((side, line)), Some(view)) = (session.destination.get(), listing.get_value())
            && source == Source::Side(side)
        {
            view.go_to(line);
            changes.stay();
            session.destination.set(None);
        }
    });
    on_cleanup(move || {
        let Some(view) = listing.try_get_value().flatten() else { return };
        if let Source::Side(side) = source {
            changes.leave(side, &view);
        }
        view.destroy();
    });

    let missing = move || {
        // With no earlier result to keep, the panes say why there is none.
        let report = if session.shown.read().before.is_some() { session.shown.get() } else { session.report.get() };
        let failure = source.failure(&report).filter(|_| source.pane(&report).is_none())?;
        Some(match source {
            Source::Cpu(_) => notes::no_result(session, failure),
            Source::Side(_) => view! { <p class="missing"><b>"No result: "</b>{failure.text.clone()}</p> }.into_any(),
        })
    };
    view! { {missing} <div class="code" node_ref=host></div> }.into_any()
}

pub fn cpu_pane(session: Session, at: usize) -> AnyView {
    let cpu = Memo::new(move |_| session.compared_cpus().get(at).cloned().unwrap_or_default());
    // The select moves at once, and the code under it only when the compiler has answered.
    let name = Signal::derive(move || match session.shown.read().comparison.get(at) {
        Some(result) => result.cpu.clone(),
        None => cpu.get(),
    });
    column(session, at, name, target::compared_cpu(session, at, cpu.into()))
}

pub fn selector_pane(session: Session, at: usize) -> AnyView {
    let title = Selector::ALL[at].title();
    column(session, at, Signal::stored(title.to_owned()), view! { <h2>{title}</h2> }.into_any())
}

/// The assembly at this place in the comparison, under its counts.
fn column(session: Session, at: usize, name: Signal<String>, title: AnyView) -> AnyView {
    let counts = move || session.shown.read().comparison.get(at).and_then(|result: &CpuResult| result.counts);
    let content = view! {
        {move || counts().map(|counts| counts::table(counts, None))}
        {listing(session, Source::Cpu(at), format!("Code of column {}", at + 1))}
    };
    let summary = move || {
        let of_kernels = counts().is_some_and(|counts| counts.of_kernels);
        level(&session.shown.read()) + if of_kernels { ", counting only the kernels" } else { "" }
    };
    let summary = view! { <span class="summary">{summary}</span> }.into_any();
    named_frame(session, name, title, summary, content.into_any())
}

fn graph(session: Session) -> AnyView {
    let host = NodeRef::<Div>::new();
    let graph = Memo::new(move |_| session.shown.read().graph.clone());
    let on_pick = Closure::<dyn Fn(u32)>::new(move |line| session.go_to_pane(Side::After, line)).into_js_value();
    Effect::new(move || match (host.get(), graph.get()) {
        (Some(parent), Some(graph)) => glue::draw_graph(&parent, to_js(&graph), on_pick.clone()),
        (Some(parent), None) => parent.set_text_content(None),
        (None, _) => {}
    });
    let name = move || {
        let Graph { function, extent, .. } = graph.get()?;
        Some(extent.map_or(function.clone(), |extent| format!("{function}, {extent}. Dashed edges are chains.")))
    };
    let heading = view! { <span class="summary">{name}</span> }.into_any();
    let title = Signal::derive(move || graph_title(shows_dag(&session.shown.read())).to_owned());
    let picture = view! { <div class="graph scroll" node_ref=host></div> }.into_any();
    named_frame(session, title, view! { <h2>{title}</h2> }.into_any(), heading, picture)
}

fn shows_dag(report: &Report) -> bool {
    report.after.as_ref().is_some_and(|after| after.notation == Notation::Dag)
}

fn graph_title(is_dag: bool) -> &'static str {
    if is_dag { "DAG graph" } else { "Control flow" }
}
