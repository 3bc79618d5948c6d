//! Errors, warnings, notes and failed checks.

use std::time::Duration;

use api::{CheckFailure, Fix, Message, OutputLine, Range, Severity, Verdict};
use leptos::prelude::*;

use super::controls::{action, button};
use crate::session::{Session, Side};

/// How long a run may take before the page says that it is running.
const QUIET_TIME: Duration = Duration::from_millis(250);

/// What the compiler is doing. A quick run shows nothing, which would flicker and cost a layout.
pub fn status(session: Session) -> AnyView {
    let is_downloading = Memo::new(move |_| session.download.read().is_some());
    let busy = Memo::new(move |_| session.busy.read().is_some() || is_downloading.get());
    let is_slow = RwSignal::new(false);
    Effect::new(move |timer: Option<Option<TimeoutHandle>>| {
        if let Some(timer) = timer.flatten() {
            timer.clear();
        }
        if !busy.get() {
            is_slow.set(false);
            return None;
        }
        set_timeout_with_handle(move || is_slow.set(true), QUIET_TIME).ok()
    });
    let content = move || {
        if !is_downloading.get() {
            return session.busy.get().into_any();
        }
        view! { <label>"Loading the IR compiler " <progress value=move || session.download.get()></progress></label> }
            .into_any()
    };
    view! { <span class="status" class:busy=busy>{move || is_slow.get().then(content)}</span> }.into_any()
}

/// The page's own, and then the compiler's.
pub fn all_messages(session: Session) -> Vec<Message> {
    let crash = session.crash.get().map(|text| Message::error(text).with_help("Your text is as you left it."));
    let own = crash.into_iter().chain(session.notices.get());
    own.chain(session.report.read().messages.iter().cloned()).collect()
}

pub fn messages(session: Session) -> AnyView {
    let all = Memo::new(move |_| all_messages(session));
    let items = move || all.get().into_iter().map(|each| message(session, each)).collect_view();
    view! { <ul class="messages" aria-label="Messages" aria-live="polite">{items}</ul> }.into_any()
}

pub fn severity_word(severity: Severity) -> &'static str {
    match severity {
        Severity::Note => "note",
        Severity::Warning => "warning",
        _ => "error",
    }
}

pub fn place(session: Session, range: Option<Range>) -> Option<AnyView> {
    range.map(|range| button("link", format!("line {}", range.line), move || session.go_to_input(range)))
}

fn message(session: Session, message: Message) -> impl IntoView {
    let word = severity_word(message.severity);
    // During a run, a fix is still that of the text before.
    let current = Signal::derive(move || session.busy.read().is_none());
    let fix = move |fix: Fix| action("fix", fix.label.clone(), current, Box::new(move || session.apply(&fix)));
    let fixes = message.fixes.into_iter().filter(|fix| session.editable || fix.text.is_none());
    view! {
        <li class=word>
            <p>
                <b>{word}</b>
                " "
                {message.text}
                " "
                {message.pass.map(|pass| view! { <span class="pass">{pass}</span>" " })}
                {place(session, message.range)}
                " "
                {message.url.map(|url| view! { <a href=url target="_blank" rel="noreferrer">"upstream"</a> })}
            </p>
            {message.help.map(|help| view! { <p class="help">{help}</p> })}
            {message.detail.map(|detail| view! { <pre tabindex="0">{detail}</pre> })}
            <div class="fixes">{fixes.map(fix).collect_view()}</div>
        </li>
    }
}

/// Why a pane is empty, for a failure that the notes do not show.
pub fn no_result(session: Session, failure: &Message) -> AnyView {
    let line =
        |range: Range| Some(session.input.read_untracked().lines().nth(range.line as usize - 1)?.trim().to_owned());
    view! {
        <div class="missing">
            <p><b>"No result: "</b> {failure.text.clone()} " " {place(session, failure.range)}</p>
            {failure.range.and_then(line).map(|line| view! { <p><code>{line}</code></p> })}
            {failure.help.clone().map(|help| view! { <p class="help">{help}</p> })}
        </div>
    }
    .into_any()
}

pub fn failed_checks(session: Session) -> AnyView {
    let failures = Memo::new(move |_| {
        let report = session.report.read();
        let mut failures: Vec<_> =
            report.logged_failures.iter().map(|check| ("CI log".to_owned(), check.clone())).collect();
        // An input that cannot be read fails every line, and its error says why.
        for line in report.run_lines.iter().filter(|line| line.verdict == Some(Verdict::Fail) && report.after.is_some())
        {
            let unexplained =
                api::make!(CheckFailure { message: line.reason.clone().unwrap_or_default(), range: line.range });
            let checks = if line.failures.is_empty() { &[unexplained][..] } else { &line.failures };
            failures.extend(checks.iter().map(|check| (line.summary.clone(), check.clone())));
        }
        failures
    });
    let items = move || failures.get().into_iter().map(|(run, check)| failed_check(session, run, check)).collect_view();
    view! { <ul class="messages" aria-label="Failed checks">{items}</ul> }.into_any()
}

fn failed_check(session: Session, run: String, check: CheckFailure) -> impl IntoView {
    let row = |label: &'static str, text: String, link: Option<AnyView>| {
        view! { <dt>{label}" "{link}</dt><dd><code>{text}</code></dd> }
    };
    let output = |label, line: OutputLine| {
        let place = line.after_line.map(|at| (Side::After, at)).or(line.assembly_line.map(|at| (Side::Assembly, at)));
        let link = match place {
            Some((side, at)) => button("link", format!("output {at}"), move || session.go_to_pane(side, at)),
            None => format!("output {}", line.number).into_any(),
        };
        row(label, line.text, Some(link))
    };
    view! {
        <li class="error">
            <p><b>"fail"</b>" "{check.message}" "<span class="pass">{run}</span></p>
            <dl class="check">
                {(!check.check.is_empty()).then(|| row("Check", check.check, place(session, check.range)))}
                {check.nearest.map(|line| output("Nearest", line))}
                {check.scanned_from.map(|line| output("Searched from", line))}
            </dl>
        </li>
    }
}
