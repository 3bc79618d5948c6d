//! The size and resource use of the assembly, and what the passes did to them.

use api::Counts;
use leptos::prelude::*;

use super::controls::button;
use crate::session::Session;

pub fn counts(session: Session) -> AnyView {
    let figures = Memo::new(move |_| {
        let report = session.report.read();
        let pinned = report.contrast.as_ref().and_then(|contrast| contrast.counts);
        let source = match (pinned, report.setup.pipeline) {
            (Some(_), _) => "the pinned base",
            (None, true) => "the whole pipeline",
            (None, false) => "the same input with no pass ticked",
        };
        let sentence = report.occupancy.as_ref().map(|occupancy| occupancy.sentence.clone());
        Some((report.counts?, pinned.or(report.baseline), source, report.setup.level, sentence))
    });
    let block = move || {
        figures.get().map(|(counts, baseline, source, level, sentence)| {
            let differs = baseline.is_some_and(|baseline| !counts.changes_from(baseline).is_empty());
            let subject = if counts.of_kernels { "Counts of the kernels" } else { "Counts" };
            let level = level.map(|level| format!(" at -O{level}"));
            view! {
                <div class="block" role="group" aria-label="Counts">
                    <div class="heading"><h3>{subject} {level}</h3> {button("link", "Pin and compare", move || session.pin())}</div>
                    {table(counts, baseline)}
                    {differs.then(|| view! { <p class="help">{format!("Differences are from {source}.")}</p> })}
                    {sentence.map(|sentence| view! { <p class="occupancy">{sentence}</p> })}
                </div>
            }
        })
    };
    block.into_any()
}

/// A figure that does not apply is left out.
pub fn table(counts: Counts, baseline: Option<Counts>) -> AnyView {
    type Figure = (&'static str, Option<u32>);
    let cell = |((label, now), (_, then)): (Figure, Figure)| {
        let now = now?;
        let difference = then.map(|then| i64::from(now) - i64::from(then)).filter(|&by| by != 0);
        Some(view! {
            <div>
                <dt>{label}</dt>
                <dd>{now} {difference.map(|by| view! { " " <span class="difference">{format!("({by:+})")}</span> })}</dd>
            </div>
        })
    };
    let cells = counts.figures().into_iter().zip(baseline.unwrap_or(counts).figures());
    view! { <dl class="counts">{cells.filter_map(cell).collect_view()}</dl> }.into_any()
}
