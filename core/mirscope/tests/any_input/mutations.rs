//! Feeds damaged copies of the project's own files to each parser.
//!
//! `MIRSCOPE_MUTATIONS=FROM..TO` chooses other seeds. An input that fails, or hangs, is left in `target/tmp`.

use std::panic::catch_unwind;
use std::{env, fs};

use mirscope::link;

use crate::{targets, texts_under};

#[rustfmt::skip]
const ODD_WORDS: [&str; 20] = [
    "0", "1", "-1", "63", "256", "65536", "2147483648", "4294967295", "9223372036854775807", "-9223372036854775808",
    "18446744073709551615", "", "é", "$noreg", "undef ", "\"", "\n", "{{", "[[", "\\",
];

struct Random(u64);

impl Random {
    fn below(&mut self, limit: usize) -> usize {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 >> 33) as usize % limit.max(1)
    }

    fn pick<'a>(&mut self, list: &[&'a str]) -> &'a str {
        list.get(self.below(list.len())).copied().unwrap_or_default()
    }
}

fn words(text: &str) -> Vec<&str> {
    let is_word = |letter: char| letter.is_alphanumeric() || "_$%.".contains(letter);
    let cuts = text.char_indices().zip(text.chars().skip(1)).filter(|&((_, a), b)| !is_word(a) || !is_word(b));
    let ends = cuts.map(|((at, letter), _)| at + letter.len_utf8()).chain([text.len()]);
    ends.scan(0, |start, end| Some(&text[std::mem::replace(start, end)..end])).collect()
}

/// Most changes keep the text well formed, so that they reach what lies behind the parser.
fn mutate(text: &str, other: &str, random: &mut Random) -> String {
    let kind = random.below(8);
    let split = |text| if kind < 2 { str::split_inclusive(text, '\n').collect() } else { words(text) };
    let (mut parts, foreign): (Vec<&str>, Vec<&str>) = (split(text), split(other));
    let is_suited = |part: &str| match kind {
        2 | 3 => part.starts_with(|letter: char| letter.is_ascii_digit()),
        4 | 5 => part.starts_with(['$', '%']),
        _ => !part.trim().is_empty(),
    };
    let places: Vec<usize> = (0..parts.len()).filter(|&index| is_suited(parts[index])).collect();
    let Some(&at) = places.get(random.below(places.len())) else { return text.into() };
    let alike: Vec<&str> =
        parts.iter().copied().filter(|part| part.chars().next() == parts[at].chars().next()).collect();
    parts[at] = match kind {
        0 => "",
        1 | 6 => random.pick(&foreign),
        2 | 3 => random.pick(&ODD_WORDS[..11]),
        4 | 5 => random.pick(&alike),
        _ => random.pick(&ODD_WORDS),
    };
    parts.concat()
}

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
        let mut random = Random(seed.wrapping_mul(0x9e37_79b9_7f4a_7c15));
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
    survives("mir", targets::mir, |text| lines_where(text, |line| !is_comment(line)));
}

#[test]
fn ir() {
    survives("ir", targets::ir, |text| {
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
    survives("run-lines", targets::run_lines, |text| {
        lines_where(text, |line| !is_comment(line) || line.contains("RUN:"))
    });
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
