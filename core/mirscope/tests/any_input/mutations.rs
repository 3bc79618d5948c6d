//! Feeds damaged copies of the project's own files to each parser.
//!
//! `MIRSCOPE_MUTATIONS=FROM..TO` chooses other seeds. An input that fails, or hangs, is left in `target/tmp`.

use std::panic::catch_unwind;
use std::{env, fs};

use mirscope::link;

use crate::damage::{Random, mutate};
use crate::{targets, texts_under};

fn survives(name: &str, target: fn(&str), sample: fn(&str) -> String) {
    let files = [texts_under("tests/files"), texts_under("../../public/examples")].concat();
    let samples: Vec<String> =
        files.iter().map(|text| sample(text)).filter(|it| (1..6000).contains(&it.len())).collect();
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
fn links() {
    survives("link", targets::link, |text| {
        let mut state = link::State::default();
        state.input = text.into();
        link::encode(&state)
    });
}
