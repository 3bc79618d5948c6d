//! Feeds damaged copies of the project's own files to each parser.
//!
//! `MIRSCOPE_MUTATIONS=FROM..TO` chooses other seeds. An input that fails, or hangs, is left in `target/tmp`.

use std::panic::catch_unwind;
use std::{env, fs};

use mirscope::link;

use crate::damage::{Random, mutate};
use crate::{targets, texts_under};

fn own_files(suffix: &str) -> Vec<String> {
    [texts_under("tests/files", suffix), texts_under("../../public/examples", suffix)].concat()
}

/// `sample` gives the part of a MIR file that is to be damaged.
fn survives(name: &str, target: fn(&str), sample: fn(&str) -> String) {
    survives_on(name, target, own_files("mir").iter().map(|text| sample(text)));
}

fn survives_on(name: &str, target: fn(&str), samples: impl IntoIterator<Item = String>) {
    let samples: Vec<String> = samples.into_iter().filter(|it| (1..6000).contains(&it.len())).collect();
    let samples: Vec<&str> = samples.iter().map(String::as_str).collect();
    assert!(samples.len() >= 5);
    let seeds = env::var("MIRSCOPE_MUTATIONS").unwrap_or("0..100".into());
    let (from, to) = seeds.split_once("..").unwrap();
    let mut failed = Vec::new();
    for seed in from.parse::<u64>().unwrap()..to.parse().unwrap() {
        let mut random = Random::new(seed);
        let (first, other) = (random.pick(&samples), random.pick(&samples));
        let text = (0..=random.below(2)).fold(first.to_string(), |text, _| mutate(&text, other, &mut random));
        let path = format!("{}/{name}-{seed}.txt", env!("CARGO_TARGET_TMPDIR"));
        fs::write(&path, &text).unwrap();
        match catch_unwind(|| target(&text)) {
            Ok(()) => fs::remove_file(path).unwrap(),
            Err(_) => failed.push(path),
        }
    }
    assert!(failed.is_empty(), "{failed:#?}");
}

fn lines_where(text: &str, keep: impl Fn(&str) -> bool) -> String {
    text.split_inclusive('\n').filter(|line| keep(line)).collect()
}

fn is_comment(line: &str) -> bool {
    line.trim_start().starts_with(['#', ';'])
}

#[test]
fn mir() {
    let target = |text: &str| [targets::mir, targets::passes].iter().for_each(|target| target(text));
    survives("mir", target, |text| lines_where(text, |line| !is_comment(line)));
}

#[test]
fn ir() {
    let target = |text: &str| {
        targets::ir(text);
        targets::passes(&targets::as_module(text));
    };
    survives("ir", target, |text| {
        let module = text.split_once("--- |\n").and_then(|(_, rest)| rest.split_once("\n..."));
        module.map_or("", |(module, _)| module).into()
    });
}

fn ir_files() -> impl Iterator<Item = String> {
    own_files("ll").into_iter().map(|text| lines_where(&text, |line| !is_comment(line)))
}

#[test]
fn selectors() {
    survives_on("selectors", targets::selectors, ir_files());
}

#[test]
fn generic_mir() {
    // One function at a time, or the first that fails would hide the damage to the others.
    let files = own_files("mir").into_iter().map(|text| lines_where(&text, |line| !is_comment(line)));
    let functions = files.flat_map(|text| text.split("---\n").map(|it| format!("---\n{it}")).collect::<Vec<_>>());
    survives_on("generic", targets::generic, functions.filter(|text| text.contains("= G_")));
}

#[test]
fn flags() {
    let files = [own_files("mir"), own_files("ll")].concat();
    let commands = files.iter().flat_map(|text| text.lines()).filter_map(|line| line.split_once("RUN: llc "));
    let is_flag = |word: &&str| word.starts_with('-') && !["-", "-o"].contains(word);
    let flags =
        commands.map(|(_, rest)| rest.split(' ').take_while(|&it| it != "|").filter(is_flag).collect::<Vec<_>>());
    survives_on("flags", targets::flags, flags.map(|words| words.join("\n")));
}

#[test]
fn patterns() {
    survives("patterns", targets::patterns, |text| {
        let checks = text.lines().filter_map(|line| line.split_once("CHECK")).filter(|it| it.1.contains(['[', '{']));
        checks.take(3).map(|(_, check)| format!("{}\n", check.replace("-NEXT", ""))).collect()
    });
}

#[test]
fn run_lines() {
    let target = |text: &str| {
        targets::run_lines(text);
        mirscope::lit::run_test(text, "input.mir");
    };
    survives("run-lines", target, |text| lines_where(text, |line| !is_comment(line) || line.contains("RUN:")));
}

#[test]
fn paste() {
    survives("paste", targets::paste, |text| {
        let body = text.split_once("body:").map_or("", |(_, body)| body);
        lines_where(body, |line| line.starts_with("  ") && !is_comment(line))
    });
}

#[test]
fn pasted_ir() {
    let forms = |text: String| {
        let marked = |mark: &str| text.lines().map(|line| format!("{mark}{line}\n")).collect();
        [marked(""), marked("> "), marked("+"), lines_where(&text, |line| line.starts_with("  "))]
    };
    survives_on("pasted-ir", targets::paste, ir_files().filter(|text| text.len() < 1500).flat_map(forms));
}

#[test]
fn link_settings() {
    let samples = [
        "cpu=gfx1200\nselector=global-isel\nlevel=3\nflags=-global-isel-abort=2\n",
        "selector=dag\nview=selectors\nmode=pipeline\ndisable=machine-cse,machine-sink\nstep=12\n",
        "selector=global-isel\nbase=pinned\nbase-selector=dag\nbase-level=0\n",
        "triple=amdgcn--amdpal\nmattr=+wavefrontsize64\npasses=legalizer,regbankselect\nfunction=f\n",
        "start=si-wqm\nrun=1\ndefaults=2\nmode=auto\n",
    ];
    let samples = samples.map(|settings| format!("{settings}\nS_ENDPGM 0\n"));
    assert!(samples.iter().all(|text| targets::link_settings(text)));
    survives_on("link-settings", |text| _ = targets::link_settings(text), samples);
}

#[test]
fn links() {
    survives("link", targets::link, |text| {
        let mut state = link::State::default();
        state.input = text.into();
        link::encode(&state)
    });
}
