//! The written result: the controls, the messages and the panes, laid out as the live embed has them.

use std::fmt::Write;

use super::escape::{escape, escape_lines};
use super::listing::listing;
use crate::link::{self, State, View};
use crate::{Catalog, Contrast, CpuResult, Message, Notation, Pane, Report, Severity};

const STYLE: &str = include_str!("style.css");

pub(super) fn template(report: &Report, state: &State, catalog: &Catalog, base: &str) -> String {
    let mut out = format!("<template shadowrootmode=\"open\"><style>{}</style>\n", one_line(STYLE));
    let cpus = escape(&catalog.cpus.join(" "));
    let _ = writeln!(out, "<div class=\"written\" data-of=\"{}\" data-cpus=\"{cpus}\">", fingerprint(state));
    out += &controls(report, state, base);
    // An editor shows the empty line after the last line end.
    let last_line = if state.input.ends_with('\n') { "<br>" } else { "" };
    let class = if report.setup.notation == Notation::Ir { "code ir" } else { "code" };
    let _ = writeln!(
        out,
        "<div class=\"input\"><div class=\"{class}\" tabindex=\"0\"><slot></slot>{last_line}</div></div>"
    );
    out.extend(report.messages.iter().map(message));
    out += &caption(report, state);
    let panes = match (state.view, &state.against, &report.contrast) {
        (View::Cpus | View::Selectors, ..) => cpu_panes(report),
        (View::Difference, Some(against), Some(contrast)) => {
            out += &changed_counts(report, contrast);
            contrast_panes(report, contrast, against.titles(), state.diffs_after)
        }
        _ => side_panes(report),
    };
    out + &format!("<div class=\"panes\">\n{panes}</div></div></template>")
}

/// FNV-1a of the sorted settings and the input. By it the element sees that they were edited after the result was written.
fn fingerprint(state: &State) -> u32 {
    let mut lines: Vec<String> = state.settings().iter().map(|(key, value)| format!("{key}={value}\n")).collect();
    lines.sort_unstable();
    let bytes = lines.iter().chain([&state.input]).flat_map(|text| text.bytes());
    bytes.fold(0x811c_9dc5, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193))
}

fn one_line(style: &str) -> String {
    let rules: String = style.lines().map(str::trim).filter(|line| !line.starts_with("/*")).collect();
    rules.replace(": ", ":").replace(", ", ",").replace(" {", "{").replace(";}", "}")
}

/// They are disabled until the script is there to act on them.
fn controls(report: &Report, state: &State, base: &str) -> String {
    let setup = &report.setup;
    let mut out = "<div class=\"bar controls\">\n".to_owned();
    if state.view != View::Cpus {
        let (cpu, text) = if setup.is_llcs_default { ("", "no -mcpu") } else { (&*setup.cpu, &*setup.cpu) };
        let option = format!("<option value=\"{}\">{}</option>", escape(cpu), escape(text));
        let _ = writeln!(out, "<label>CPU <select name=\"cpu\" disabled>{option}</select></label>");
    }
    // While a step is picked, a check box would seem to name the pass that made the change.
    if setup.step.is_none() {
        let (names, checked) = if setup.pipeline { (&state.options.disable, "") } else { (&setup.passes, " checked") };
        for name in names.iter().map(|name| escape(name)) {
            let _ = writeln!(out, "<label class=\"name\"><input type=\"checkbox\" disabled{checked}>{name}</label>");
        }
    }
    let link = escape(&format!("{base}#{}", link::encode(state)));
    out + &format!("<a href=\"{link}\" target=\"_blank\" rel=\"noopener\">Open in mirscope</a></div>\n")
}

fn message(message: &Message) -> String {
    let word = match message.severity {
        Severity::Note => "note",
        Severity::Warning => "warning",
        _ => "error",
    };
    let mut out = format!("<div class=\"message {word}\"><b>{word}</b> {}", escape(&message.text));
    if let Some(pass) = &message.pass {
        let _ = write!(out, " <small>{}</small>", escape(pass));
    }
    if let Some(range) = message.range {
        let _ = write!(out, " <small>line {}</small>", range.line);
    }
    if let Some(url) = &message.url {
        let _ = write!(out, " <a href=\"{}\" target=\"_blank\" rel=\"noreferrer\">upstream</a>", escape(url));
    }
    if let Some(help) = &message.help {
        let _ = write!(out, "<br><span>{}</span>", escape(help));
    }
    if let Some(detail) = &message.detail {
        let _ = write!(out, "<samp>{}</samp>", escape_lines(detail));
    }
    out + "</div>\n"
}

fn caption(report: &Report, state: &State) -> String {
    let mut text = report.caption(&state.options);
    if let Some(step) = report.setup.step.and_then(|at| report.timeline.get(at as usize)) {
        let _ = write!(text, " Before and After show {} alone.", step.pass);
    }
    match text.trim() {
        "" => String::new(),
        text => format!("<div class=\"bar\" role=\"note\">{}</div>\n", escape(text)),
    }
}

fn side_panes(report: &Report) -> String {
    let (old_places, new_places): (Vec<u32>, Vec<u32>) =
        report.hunks().iter().map(|hunk| (hunk.before_line, hunk.after_line)).unzip();
    let code = |pane: &Option<Pane>, places| code(report, pane.as_ref(), places, report.failure());
    section("before", "Before", "", &code(&report.before, &old_places))
        + &section("after", "After", &report.after_summary(), &code(&report.after, &new_places))
        + &section("assembly", "Assembly", &report.assembly_summary(), &code(&report.assembly, &[]))
}

fn changed_counts(report: &Report, contrast: &Contrast) -> String {
    let changes = report.counts.zip(contrast.counts).map(|(now, base)| now.changes_from(base)).unwrap_or_default();
    if changes.is_empty() {
        String::new()
    } else {
        format!("<div class=\"bar\">{}</div>\n", escape(&changes.join(", ")))
    }
}

fn contrast_panes(report: &Report, contrast: &Contrast, titles: [&str; 2], prefers_after: bool) -> String {
    let Some((diff, is_after)) = contrast.diff(prefers_after) else {
        return section(
            "assembly",
            titles[0],
            "",
            &code(report, None, &[], contrast.failure.as_ref().or(report.failure())),
        );
    };
    let hunks = diff.hunks(report.setup.function.as_deref(), false);
    let (old_places, new_places): (Vec<u32>, Vec<u32>) = hunks.iter().map(|it| (it.before_line, it.after_line)).unzip();
    let class = if is_after { "after" } else { "assembly" };
    section(class, titles[0], &contrast.old_name, &code(report, Some(&diff.old), &old_places, None))
        + &section(class, titles[1], &contrast.new_name, &code(report, Some(&diff.new), &new_places, None))
}

fn cpu_panes(report: &Report) -> String {
    let level = report.setup.level.map(|level| format!("at -O{level}")).unwrap_or_default();
    let column = |result: &CpuResult| {
        let content = counts(result) + &code(report, result.assembly.as_ref(), &[], result.failure.as_ref());
        section("cpu", result.title(), &level, &content)
    };
    report.comparison.iter().map(column).collect()
}

fn counts(result: &CpuResult) -> String {
    let Some(counts) = result.counts else { return String::new() };
    let figures = counts.figures();
    let figures = figures.iter().filter_map(|(label, figure)| Some(format!("{label}&nbsp;{}", (*figure)?)));
    format!("<aside>{}</aside>\n", figures.collect::<Vec<_>>().join(", "))
}

fn code(report: &Report, pane: Option<&Pane>, places: &[u32], failure: Option<&Message>) -> String {
    match (pane, failure) {
        (Some(pane), _) => listing(pane, report.setup.function.as_deref(), places),
        (None, Some(failure)) => {
            let line = failure.range.map(|range| format!(" <small>line {}</small>", range.line)).unwrap_or_default();
            let help =
                failure.help.as_ref().map(|help| format!("<br><span>{}</span>", escape(help))).unwrap_or_default();
            format!("<div class=\"message error\"><b>No result:</b> {}{line}{help}</div>", escape(&failure.text))
        }
        (None, None) => String::new(),
    }
}

fn section(class: &str, title: &str, summary: &str, content: &str) -> String {
    let (title, summary) = (escape(title), escape(summary));
    let name = match class {
        "cpu" => format!("<select name=\"compare\" aria-label=\"CPU\" disabled><option>{title}</option></select>"),
        _ => format!("<b>{title}</b>"),
    };
    let heading = format!("<div class=\"bar\">{name} <span>{summary}</span></div>");
    format!("<section class=\"{class}\" aria-label=\"{title}\">{heading}\n{content}</section>\n")
}
