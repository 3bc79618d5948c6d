//! Every place where a test's checks and LLVM 22 part. For checks that a patch wrote, that is what the patch changes.

use api::{OutputLine, PartedCheck, Parting};
use leptos::prelude::*;

use super::controls::button;
use super::regions::one_tab_stop;
use crate::session::{Session, Side};

/// Of a longer run of lines, the rest is counted.
const MAX_LINES: usize = 12;

pub fn partings(session: Session) -> AnyView {
    let runs = Memo::new(move |_| {
        let report = session.report.read();
        let parted = report.run_lines.iter().filter(|line| !line.partings.is_empty());
        parted.map(|line| (line.summary.clone(), line.partings.clone())).collect::<Vec<_>>()
    });
    let block = move |((summary, partings), at): ((String, Vec<Parting>), usize)| {
        let places = if partings.len() == 1 { "1 place".to_owned() } else { format!("{} places", partings.len()) };
        view! {
            <details class="block partings" open=at == 0>
                <summary>{format!("The checks (+) and LLVM 22 (−) part in {places} ")} <span class="pass">{summary}</span></summary>
                <ol aria-label="Places where they part" node_ref=one_tab_stop()>
                    {partings.into_iter().map(|parting| place(session, parting)).collect_view()}
                </ol>
            </details>
        }
    };
    (move || runs.get().into_iter().zip(0..).map(block).collect_view()).into_any()
}

fn place(session: Session, Parting { checks, lines, .. }: Parting) -> impl IntoView {
    let row = |class: &'static str, sign: &'static str, text: String, link: Option<AnyView>| {
        view! { <p class=class><b>{sign}</b><code>{text}</code>{link}</p> }
    };
    let output = |line: OutputLine| {
        let place = line.after_line.map(|at| (Side::After, at)).or(line.assembly_line.map(|at| (Side::Assembly, at)));
        let link = place.map(|(side, at)| button("link", at.to_string(), move || session.go_to_pane(side, at)));
        row("removed", "−", line.text, link)
    };
    let check = |check: PartedCheck| {
        let link = check.range.map(|range| button("link", range.line.to_string(), move || session.go_to_input(range)));
        row("added", "+", check.text, link)
    };
    let more = |count: usize| {
        (count > MAX_LINES).then(|| view! { <p class="help">{format!("and {} more", count - MAX_LINES)}</p> })
    };
    let (more_lines, more_checks) = (more(lines.len()), more(checks.len()));
    view! {
        <li>
            {lines.into_iter().take(MAX_LINES).map(output).collect_view()} {more_lines}
            {checks.into_iter().take(MAX_LINES).map(check).collect_view()} {more_checks}
        </li>
    }
}
