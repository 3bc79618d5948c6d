//! The HTML that puts an experiment, with its result, on another site.
//!
//! The element's text is the input. The result is a declarative shadow root beside it, which a browser shows with no
//! script, and which the host's styles do not reach. `web/glue/written.ts` brings its controls to life.

mod escape;
mod listing;
mod result;

use std::fmt::Write;

use self::escape::{escape, escape_lines};
use crate::link::{State, View};
use crate::{Catalog, Options, Report};

impl Report {
    /// A script tag and a `<mir-scope>` element that hold `state` and this, its report. `base` is the page's address.
    pub fn to_embed(&self, state: &State, catalog: &Catalog, base: &str) -> String {
        let mut attributes = String::new();
        for (name, value) in state.settings() {
            let _ = write!(attributes, " {name}=\"{}\"", escape(&value));
        }
        if !is_tidy(&state.input) {
            attributes.push_str(" verbatim");
        }
        // A compiler that has crashed gives neither, and the reader's browser is then left to try.
        let has_result = self.before.is_some() || self.failure().is_some();
        // A chart and a timeline are of use only when they answer to clicks.
        let is_static = !matches!(state.view, View::Pressure | View::Log);
        let result = if has_result && is_static { result::template(self, state, catalog, base) } else { String::new() };
        let script = format!("<script src=\"{}embed.js\" defer></script>", escape(base));
        let text = escape_lines(&state.input);
        format!("<div>\n{script}\n<mir-scope{attributes}><pre>\n{text}</pre>{result}</mir-scope>\n</div>\n")
    }

    /// Says what the panes show, since an embed has no timeline and few controls to tell it by.
    pub fn caption(&self, options: &Options) -> String {
        let setup = &self.setup;
        let mut parts = Vec::new();
        if setup.pipeline {
            let level = setup.level.unwrap_or(2);
            parts.push(match options.disable.as_slice() {
                [] => format!("The -O{level} pipeline."),
                names => format!("The -O{level} pipeline without {}.", names.join(", ")),
            });
        }
        if let (Some(_), Some(at)) = (options.run_line, setup.run_line) {
            parts.push(format!("RUN line {}.", at + 1));
        }
        let named = [
            ("Function", setup.function.as_deref()),
            ("Triple", options.triple.as_deref()),
            ("Features", Some(setup.mattr.as_str())),
            ("Flags", options.flags.as_deref()),
            ("Start at", options.start.as_deref()),
        ];
        for (label, value) in named {
            if let Some(value) = value.filter(|value| !value.is_empty()) {
                parts.push(format!("{label} {value}."));
            }
        }
        parts.join(" ")
    }
}

/// Whether the element would leave `text` as it is. It takes off indentation and empty lines at both ends, which moves
/// selected lines and can change a verdict.
fn is_tidy(text: &str) -> bool {
    let starts_at_once = text.lines().next().is_some_and(|first| !first.trim().is_empty());
    let touches_margin = text.lines().any(|line| line.starts_with(|c: char| !c.is_whitespace()));
    starts_at_once && touches_margin && text.strip_suffix('\n') == Some(text.trim_end())
}
