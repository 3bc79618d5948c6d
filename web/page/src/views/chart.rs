//! Register pressure along a function, against its budget.

use std::fmt::Write;

use api::{Curve, LiveValue, PressureChart};
use leptos::prelude::*;

use super::controls::button;
use super::panes;
use super::regions::one_tab_stop;
use crate::session::{Session, Side};

/// The room above the highest line, for its label.
const HEADROOM: f64 = 1.2;
/// A budget of more than this many times the peak is named and not drawn, since it would flatten the curve.
const FAR_BUDGET: u32 = 10;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Vector,
    Scalar,
}

impl Kind {
    fn name(self) -> &'static str {
        if self == Kind::Vector { "VGPRs" } else { "SGPRs" }
    }

    fn counted(self, count: u32) -> String {
        let name = if count == 1 { self.name().trim_end_matches('s') } else { self.name() };
        format!("{count} {name}")
    }

    fn of(self, chart: &PressureChart) -> &Curve {
        if self == Kind::Vector { &chart.vgprs } else { &chart.sgprs }
    }
}

pub fn pane(session: Session) -> AnyView {
    let chart = Memo::new(move |_| session.shown.read().pressure.clone());
    let listed = RwSignal::new(None::<Kind>);
    let plots = move || {
        match &*chart.read() {
        Some(chart) => [Kind::Vector, Kind::Scalar].map(|kind| plot(session, chart, kind, listed)).into_any(),
        None => view! { <p class="help">"There is no chart without instructions in After, before registers have banks, or of a very large function."</p> }.into_any(),
    }
    };
    let list = move || Some(values(session, chart.read().as_ref()?, listed.get()?));
    let name = move || chart.read().as_ref().map(|chart| format!("{}, along After", chart.function));
    let heading = view! { <span class="summary">{name}</span> }.into_any();
    let content = view! { <div class="chart"><div class="plots">{plots}</div> {list}</div> };
    panes::frame(session, "Register pressure", heading, content.into_any())
}

fn plot(session: Session, chart: &PressureChart, kind: Kind, listed: RwSignal<Option<Kind>>) -> AnyView {
    let curve = kind.of(chart);
    let (count, highest) = (curve.figures.len(), curve.figures[curve.peak as usize]);
    let tallest = highest.max(curve.next_wave.unwrap_or(0)).max(1);
    let is_budget_far = curve.budget > FAR_BUDGET * tallest;
    let ceiling = if is_budget_far { 2 * tallest } else { tallest.max(curve.budget) };
    let top = f64::from(ceiling) * HEADROOM;
    let height_of = |figure: u32| format!("{:.2}%", 100.0 * f64::from(figure) / top);
    let level = |class: &'static str, figure: u32, text: String| {
        view! { <p class=class style:bottom=height_of(figure)><span>{text}</span></p> }
    };
    let budget = format!("{}: budget {}", kind.name(), curve.budget);
    let budget = if is_budget_far {
        level("level far", ceiling, format!("{budget}, far above"))
    } else {
        level("level", curve.budget, budget)
    };
    let next_wave = curve.next_wave.map(|figure| level("level wave", figure, format!("{figure} for another wave")));

    let lines = chart.lines.clone();
    let go = move |event: web_sys::MouseEvent| {
        let area = event_target::<web_sys::Element>(&event).get_bounding_client_rect();
        let share = (f64::from(event.client_x()) - area.left()) / area.width();
        if let Some(&line) = lines.get(((share * count as f64) as usize).min(count - 1)) {
            session.go_to_pane(Side::After, line);
        }
    };
    let peak_line = chart.lines.get(curve.peak as usize).copied().unwrap_or(1);
    let open_peak = move |_| {
        listed.set(Some(kind));
        session.go_to_pane(Side::After, peak_line);
    };
    let across = 100.0 * (f64::from(curve.peak) + 0.5) / count as f64;
    let description = format!("{} live along {count} instructions: at most {highest} of {}", kind.name(), curve.budget);
    view! {
        <div class="plot" class:scalar=kind == Kind::Scalar class:over={highest > curve.budget}>
            <svg viewBox=format!("0 {} {count} {top}", -top) preserveAspectRatio="none" role="img" aria-label=description on:click=go>
                <path d=outline(&curve.figures)></path>
            </svg>
            {budget}
            {next_wave}
            <button
                type="button"
                class="peak"
                aria-pressed=move || (listed.get() == Some(kind)).to_string()
                style:left=format!("{across:.2}%")
                style:bottom=height_of(highest)
                style:translate=format!("-{across:.2}% -3px")
                on:click=open_peak
            >
                {format!("Peak: {}", kind.counted(highest))}
            </button>
        </div>
    }
    .into_any()
}

/// The area under the figures, each one unit wide. Up is negative.
fn outline(figures: &[u32]) -> String {
    let mut path = "M0 0".to_owned();
    for run in figures.chunk_by(u32::eq) {
        let _ = write!(path, "V-{}h{}", run[0], run.len());
    }
    path + "V0"
}

fn values(session: Session, chart: &PressureChart, kind: Kind) -> AnyView {
    let row = |value: &LiveValue| {
        let origin = match value.definition.clone() {
            Some((line, opcode)) => button("link", opcode, move || session.go_to_pane(Side::After, line)),
            None => "live in".into_any(),
        };
        view! { <tr><td>{value.size}</td><td>{value.name.clone()}</td><td>{origin}</td></tr> }
    };
    view! {
        <div class="live" tabindex="-1" node_ref=one_tab_stop()>
            <table>
                <caption>"Live at the peak"</caption>
                <thead><tr><th>{kind.name()}</th><th>"Value"</th><th>"Written by"</th></tr></thead>
                <tbody>{kind.of(chart).live.iter().map(row).collect_view()}</tbody>
            </table>
        </div>
    }
    .into_any()
}
