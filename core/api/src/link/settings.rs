//! A state as the keys of a link, which are also the attributes of an embed.

use super::{FIRST_LLVM_VERSION, LinkError, State, View};
use crate::{Against, LLVM_VERSION, MAX_COMPARED, Options, Selector};

const VIEWS: [(&str, View); 6] = [
    ("panes", View::Panes),
    ("compare", View::Cpus),
    ("difference", View::Difference),
    ("pressure", View::Pressure),
    ("log", View::Log),
    ("selectors", View::Selectors),
];

impl State {
    /// What a link or an embed with no settings means.
    pub fn without_settings() -> State {
        State { options: unset_options(), ..State::default() }
    }

    /// All but the input, as keys and values. Defaults are left out.
    pub fn settings(&self) -> Vec<(&'static str, String)> {
        let llvm = self.other_llvm.as_deref().unwrap_or(LLVM_VERSION);
        let view = VIEWS.iter().find(|&&(_, view)| view == self.view && view != View::Panes);
        let mut settings = vec![("llvm", (llvm != FIRST_LLVM_VERSION).then(|| llvm.to_owned()))];
        settings.extend(controls(&self.options).map(|(key, _, value)| (key, value)));
        settings.extend([
            ("lines", self.selection.map(|(first, last)| format!("{first}-{last}"))),
            ("view", view.map(|&(name, _)| name.to_owned())),
            ("compare", (!self.compared_cpus.is_empty()).then(|| self.compared_cpus.join(","))),
            ("dump", self.dump.map(|dump| dump.to_string())),
            ("diff", self.diffs_after.then(|| "after".to_owned())),
        ]);
        if let Some(against) = &self.against {
            settings.push(("ignore", against.ignores_registers.then(|| "registers".to_owned())));
            if against.output.is_some() {
                settings.push(("output", against.output.clone()));
            } else {
                settings.push(("base", Some("pinned".to_owned())));
                settings.extend(controls(&against.options).map(|(_, key, value)| (key, value)));
                settings.push(("base-input", against.input.clone()));
            }
        }
        settings.into_iter().filter_map(|(key, value)| Some((key, value?))).collect()
    }

    /// Takes one of [`settings`](State::settings). An unknown key is skipped, and a bad value changes nothing.
    pub fn set(&mut self, key: &str, value: String) -> Result<(), LinkError> {
        match key {
            "llvm" => self.other_llvm = (value != LLVM_VERSION).then_some(value),
            "lines" => {
                let (first, last) = value.split_once('-').ok_or(LinkError::Damaged)?;
                self.selection = Some((number(first)?, number(last)?));
            }
            "view" => self.view = VIEWS.iter().find(|(name, _)| *name == value).ok_or(LinkError::Damaged)?.1,
            "compare" if list(&value).len() > MAX_COMPARED => return Err(LinkError::Damaged),
            "compare" => self.compared_cpus = list(&value),
            "dump" => self.dump = Some(number(&value)?),
            "diff" if !["after", "assembly"].contains(&value.as_str()) => return Err(LinkError::Damaged),
            "diff" => self.diffs_after = value == "after",
            "ignore" if value != "registers" => return Err(LinkError::Damaged),
            "ignore" => self.against().ignores_registers = true,
            "output" => {
                let against = self.against();
                *against =
                    Against { output: Some(value), ignores_registers: against.ignores_registers, ..Against::default() };
            }
            "base" => _ = self.against(),
            "base-input" => self.against().input = Some(value),
            _ => match key.strip_prefix("base-") {
                Some(key) => set_control(&mut self.against().options, key, value)?,
                None => set_control(&mut self.options, key, value)?,
            },
        }
        Ok(())
    }

    fn against(&mut self) -> &mut Against {
        self.against.get_or_insert_with(|| Against { options: unset_options(), ..Against::default() })
    }
}

fn unset_options() -> Options {
    Options { first_defaults: true, ..Options::default() }
}

/// Each control's key, its key for a base, and its value unless that is the default.
fn controls(options: &Options) -> [(&'static str, &'static str, Option<String>); 14] {
    let mode = match (options.pipeline, options.auto_mode) {
        (true, _) => Some("pipeline"),
        (false, true) => Some("auto"),
        (false, false) => None,
    };
    [
        ("cpu", "base-cpu", options.cpu.clone()),
        ("triple", "base-triple", options.triple.clone()),
        ("mattr", "base-mattr", options.mattr.clone()),
        ("passes", "base-passes", options.passes.as_ref().map(|passes| passes.join(","))),
        ("start", "base-start", options.start.clone()),
        ("level", "base-level", options.level.map(|level| level.to_string())),
        ("selector", "base-selector", options.selector.map(|selector| selector.key().to_owned())),
        ("flags", "base-flags", options.flags.clone()),
        ("mode", "base-mode", mode.map(str::to_owned)),
        ("disable", "base-disable", (!options.disable.is_empty()).then(|| options.disable.join(","))),
        ("function", "base-function", options.function.clone()),
        ("run", "base-run", options.run_line.map(|index| index.to_string())),
        ("step", "base-step", options.step.map(|step| step.to_string())),
        ("defaults", "base-defaults", (!options.first_defaults).then(|| "2".to_owned())),
    ]
}

fn set_control(options: &mut Options, key: &str, value: String) -> Result<(), LinkError> {
    match key {
        "cpu" => options.cpu = Some(value),
        "triple" => options.triple = Some(value),
        "mattr" => options.mattr = Some(value),
        "passes" => options.passes = Some(list(&value)),
        "start" => options.start = Some(value),
        "level" => match number(&value)? {
            level @ 0..=3 => options.level = Some(level as u8),
            _ => return Err(LinkError::Damaged),
        },
        "selector" => options.selector = Some(Selector::with_key(&value).ok_or(LinkError::Damaged)?),
        "flags" => options.flags = Some(value),
        "mode" if !["passes", "pipeline", "auto"].contains(&value.as_str()) => return Err(LinkError::Damaged),
        "mode" => {
            options.pipeline = value == "pipeline";
            options.auto_mode = value == "auto";
        }
        "disable" => options.disable = list(&value),
        "function" => options.function = Some(value),
        "run" => options.run_line = Some(number(&value)?),
        "step" => options.step = Some(number(&value)?),
        "defaults" => match number(&value)? {
            0 => return Err(LinkError::Damaged),
            1 => options.first_defaults = true,
            2 => options.first_defaults = false,
            3.. => return Err(LinkError::Newer),
        },
        _ => {}
    }
    Ok(())
}

fn list(value: &str) -> Vec<String> {
    value.split([',', ' ']).filter(|name| !name.is_empty()).map(str::to_owned).collect()
}

fn number(value: &str) -> Result<u32, LinkError> {
    value.parse().map_err(|_| LinkError::Damaged)
}
