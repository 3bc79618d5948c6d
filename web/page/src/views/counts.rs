//! The size and resource use of the assembly, and what the passes did to them.

use api::Counts;
use leptos::prelude::*;

use crate::session::Session;

const LABELS: [&str; 6] = ["Instructions", "Code bytes", "VGPRs", "SGPRs", "Scratch", "Occupancy"];

fn values(counts: Counts) -> [Option<u32>; 6] {
    [Some(counts.instructions), counts.code_bytes, counts.vgprs, counts.sgprs, counts.scratch_bytes, counts.occupancy]
}

pub fn counts(session: Session) -> AnyView {
    let figures =
        Memo::new(move |_| session.report.with(|report| Some((report.counts?, report.baseline, report.setup.level))));
    let caption = move || match session.pipeline() {
        true => "Differences are from the whole pipeline.",
        false => "Differences are from the same input with no pass ticked.",
    };
    let block = move || {
        figures.get().map(|(counts, baseline, level)| {
            let differs = baseline.is_some_and(|baseline| baseline != counts);
            let subject = if counts.of_kernels { "Counts of the kernels" } else { "Counts" };
            let level = level.map(|level| format!(" at -O{level}"));
            view! {
                <div class="block" role="group" aria-label="Counts">
                    <h3>{subject} {level}</h3>
                    {table(counts, baseline)} {differs.then(|| view! { <p class="help">{caption}</p> })}
                </div>
            }
        })
    };
    block.into_any()
}

pub fn table(counts: Counts, baseline: Option<Counts>) -> AnyView {
    let cell = |((label, now), then): ((&'static str, Option<u32>), Option<u32>)| {
        let difference = now.zip(then).map(|(now, then)| i64::from(now) - i64::from(then)).filter(|&by| by != 0);
        view! {
            <div>
                <dt>{label}</dt>
                <dd>
                    {now.map_or("–".to_owned(), |now| now.to_string())}
                    {difference.map(|by| view! { " " <span class="difference">{format!("({by:+})")}</span> })}
                </dd>
            </div>
        }
    };
    let cells = LABELS.into_iter().zip(values(counts)).zip(baseline.map_or([None; 6], values));
    view! { <dl class="counts">{cells.map(cell).collect_view()}</dl> }.into_any()
}
