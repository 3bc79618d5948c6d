//! The input: its editor, its RUN lines, and the buttons that write checks.

use api::{Fix, Message, Options, Range, Report, RunLine, Severity, UpdatedTest, Verdict, make};
use leptos::prelude::*;
use leptos::task::spawn_local;
use serde::Serialize;
use wasm_bindgen::prelude::*;

use super::controls::action;
use super::reduce::Reducing;
use super::regions::one_tab_stop;
use crate::glue::{self, Editor, from_js, to_js};
use crate::session::Session;

const FEW_UNSUPPORTED: usize = 2;

#[derive(Serialize)]
struct Underline<'a> {
    range: Range,
    severity: &'static str,
    text: &'a str,
}

pub fn panel(session: Session) -> AnyView {
    let reducing = Reducing::new(session);
    let rewriter = |label: &str, method, reset_controls| {
        action("", label.to_owned(), Signal::stored(true), Box::new(move || rewrite(session, method, reset_controls)))
    };
    view! {
        <section class="input">
            <div class="bar">
                <h2>"Input"</h2>
                <div class="chips" role="group" aria-label="RUN lines" node_ref=one_tab_stop()>{chips(session)}</div>
                {rewriter("Update checks", "update_checks", false)}
                {rewriter("Export as test", "export_test", true)}
                {reducing.button()}
            </div>
            {reducing.bar()}
            {text(session)}
        </section>
    }
    .into_any()
}

pub fn text(session: Session) -> AnyView {
    let host = NodeRef::<leptos::html::Div>::new();
    host.on_load(move |parent| {
        let on_change = move |text, wholesale, controls| session.edited(text, wholesale, from_js(controls));
        let editor = Editor::new(
            &parent,
            !session.editable,
            Closure::<dyn Fn(String, bool, JsValue)>::new(on_change).into_js_value(),
            Closure::<dyn Fn()>::new(move || session.selected()).into_js_value(),
            Closure::<dyn Fn() -> JsValue>::new(move || to_js(&session.options.get_untracked())).into_js_value(),
        );
        editor.set_text(&session.input.read_untracked());
        if let Some((first, last)) = session.selection.get_untracked() {
            editor.select_lines(first, last);
        }
        session.editor.set_value(Some(editor));
    });
    Effect::new(move || {
        let report = session.report.get();
        if let Some(editor) = session.editor.get_value() {
            editor.annotate(
                &report.setup.cpu,
                to_js(&report.setup.notation),
                to_js(&report.source),
                to_js(&underlines(&report)),
                to_js(&report.left_out),
            );
        }
    });
    view! { <div class="code editor" node_ref=host></div> }.into_any()
}

fn underlines(report: &Report) -> Vec<Underline<'_>> {
    let messages = report.messages.iter().filter_map(|message| {
        let severity = match message.severity {
            Severity::Note => "info",
            Severity::Warning => "warning",
            _ => "error",
        };
        Some(Underline { range: message.range?, severity, text: &message.text })
    });
    let checks = report.run_lines.iter().flat_map(|line| &line.failures).chain(&report.logged_failures);
    let checks =
        checks.filter_map(|check| Some(Underline { range: check.range?, severity: "error", text: &check.message }));
    let parted = report.run_lines.iter().flat_map(|line| &line.partings).flat_map(|parting| &parting.checks);
    let parted = parted.filter_map(|check| {
        Some(Underline { range: check.range?, severity: "warning", text: "LLVM 22's output does not have this." })
    });
    let mut all: Vec<Underline> = messages.chain(checks).collect();
    let marked: Vec<u32> = all.iter().map(|underline| underline.range.line).collect();
    all.extend(parted.filter(|underline| !marked.contains(&underline.range.line)));
    all
}

/// Lines with a verdict come first. The others share one chip if they are many, which shows them.
fn chips(session: Session) -> impl IntoView {
    let run_lines = Memo::new(move |_| session.report.read().run_lines.clone());
    let current = Memo::new(move |_| session.report.read().setup.run_line);
    let shows_all = RwSignal::new(false);
    move || {
        let has_verdict = |(line, _): &(RunLine, u32)| matches!(line.verdict, Some(Verdict::Pass | Verdict::Fail));
        let (judged, mut unsupported): (Vec<_>, Vec<_>) = run_lines.get().into_iter().zip(0..).partition(has_verdict);
        let count = unsupported.len();
        let folder = (count > FEW_UNSUPPORTED).then(|| {
            view! {
                <button type="button" class="chip" aria-expanded=shows_all.get().to_string() on:click=move |_| shows_all.update(|all| *all = !*all)>
                    <b>{format!("{} {count} UNSUPPORTED", if shows_all.get() { "▾" } else { "▸" })}</b>
                </button>
            }
        });
        if folder.is_some() && !shows_all.get() {
            unsupported.retain(|(_, at)| current.get() == Some(*at));
        }
        let views =
            |lines: Vec<(RunLine, u32)>| lines.into_iter().map(|(line, at)| chip(session, line, at)).collect_view();
        (views(judged), folder, views(unsupported))
    }
}

fn chip(session: Session, line: RunLine, position: u32) -> impl IntoView {
    let (class, verdict) = match line.verdict {
        Some(Verdict::Pass) if line.inverted => ("chip pass", "✓ XFAIL"),
        Some(Verdict::Fail) if line.inverted => ("chip fail", "✗ XPASS"),
        Some(Verdict::Pass) => ("chip pass", "✓ PASS"),
        Some(Verdict::Fail) => ("chip fail", "✗ FAIL"),
        _ => ("chip unsupported", "– UNSUPPORTED"),
    };
    let title = [Some(line.command), line.reason.clone()].into_iter().flatten().collect::<Vec<_>>().join("\n\n");
    let current = move || (session.report.read().setup.run_line == Some(position)).to_string();
    let apply = move |_| {
        if line.applicable {
            session.choose(|options| {
                *options = make!(Options { run_line: Some(position), function: options.function.take() });
            });
        }
        if let Some(reason) = line.reason.as_ref().filter(|_| line.verdict == Some(Verdict::Unsupported)) {
            session.notify(Message::note(format!("This RUN line cannot run here: {reason}")).at(line.range));
        }
    };
    view! {
        <button type="button" class=class title=title aria-pressed=current on:click=apply>
            <b>{verdict}</b>
            " "
            {line.summary}
        </button>
    }
}

/// Has the compiler write the input again, as one edit. An exported test's RUN line takes over from the controls.
pub fn rewrite(session: Session, method: &'static str, reset_controls: bool) {
    spawn_local(async move {
        let request = untrack(|| session.request());
        match glue::call::<UpdatedTest>(method, to_js(&request)).await {
            Ok(Some(_)) if untrack(|| session.request()) != request => {
                session.notify(Message::note("The input or a control changed meanwhile, so the text was left alone."));
            }
            Ok(updated) => {
                let UpdatedTest { text, messages, .. } = updated.unwrap_or_default();
                if text.is_some() {
                    session.apply(&make!(Fix { text, options: reset_controls.then(Options::default) }));
                }
                messages.into_iter().for_each(|message| session.notify(message));
            }
            Err(reason) => session.notify(Message::error(reason)),
        }
    });
}
