//! Share links: a whole experiment after the `#` of the page's URL.
//!
//! Version 1 is `1.` and the base64url of a raw deflate stream, made with the preset dictionary in `link/v1.txt`,
//! followed by two bytes of the state's CRC-32. The state is `key=value` lines, an empty line, and the input. Defaults
//! are left out and unknown keys are skipped. The dictionary and the decoder of a version never change.

mod settings;

use std::fmt::{self, Write};

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use zlib_rs::{Deflate, DeflateFlush, Inflate, InflateFlush, Status};

use crate::{Against, MAX_COMMENT, MAX_INPUT, Options, choices, growing};

/// The longest address that browsers are trusted with. Chromium seems to take one over 2 MiB, and then reloads the one
/// before it.
pub const MAX_ADDRESS: usize = 1_000_000;

const DICTIONARY: &[u8] = include_bytes!("link/v1.txt");
/// The LLVM release of a version 1 link that names none.
const FIRST_LLVM_VERSION: &str = "22.1.8";
/// Room for the lines before the input, which can hold a second text with every byte escaped.
const MAX_HEADER: usize = 3 * MAX_INPUT + (64 << 10);
const CHUNK: usize = 64 << 10;
const WINDOW_BITS: u8 = 15;

growing! {
    /// What a link holds.
    pub struct State {
        pub input: String,
        pub options: Options,
        /// The first and last selected line of the input.
        pub selection: Option<(u32, u32)>,
        pub view: View,
        /// As [`Extras::compared_cpus`](crate::Extras::compared_cpus).
        pub compared_cpus: Vec<String>,
        /// What [`View::Difference`] compares with.
        pub against: Option<Against>,
        /// Whether it shows the difference in After, and not that in Assembly.
        pub diffs_after: bool,
        /// The dump that [`View::Log`] shows, counted from 0.
        pub dump: Option<u32>,
        /// The LLVM release that the link's maker matched, if it is not this one's.
        pub other_llvm: Option<String>,
    }
}

choices! {
    /// What the results show.
    pub enum View {
        #[default]
        Panes,
        /// The assembly for several CPUs.
        Cpus,
        Difference,
        Pressure,
        Log,
        /// The assembly from each selector.
        Selectors,
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum LinkError {
    NotALink,
    Cut,
    Damaged,
    Newer,
    TooLarge,
}

impl fmt::Display for LinkError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            LinkError::NotALink => "this is not a mirscope link, which has `#1.` after the page's address",
            LinkError::Cut => "this link is cut short; ask for the whole of it",
            LinkError::Damaged => "this link is damaged; ask for a fresh copy",
            LinkError::Newer => "this link was made by a newer mirscope",
            LinkError::TooLarge => "this link unpacks to more than the input limit of 32 MiB",
        })
    }
}

impl std::error::Error for LinkError {}

/// The part of a link after the `#`.
pub fn encode(state: &State) -> String {
    let text = header(state) + &state.input;
    format!("1.{}", URL_SAFE_NO_PAD.encode(pack(text.as_bytes())))
}

/// A sentence on where a whole link is too long to go.
pub fn length_warning(link: &str) -> Option<String> {
    let place = match link.len() {
        ..=MAX_COMMENT => return None,
        length if length <= MAX_ADDRESS => "a review comment, which on GitHub holds 65,536",
        _ => "a review comment, and for some browsers",
    };
    Some(format!("This link has {} characters, too many for {place}.", link.len()))
}

/// Reads a whole link, or the part after its `#`.
pub fn decode(link: &str) -> Result<State, LinkError> {
    let fragment = link.rsplit('#').next().unwrap_or(link);
    let (version, payload) = fragment.trim().split_once('.').ok_or(LinkError::NotALink)?;
    match version.parse::<u64>() {
        Ok(1) => {}
        Ok(2..) => return Err(LinkError::Newer),
        _ => return Err(LinkError::NotALink),
    }
    // Mail wraps long links, and prose puts punctuation after them.
    let payload: String = payload.trim_end_matches(['.', ',', ')', '>', '=']).split_whitespace().collect();
    let text = match URL_SAFE_NO_PAD.decode(&payload) {
        Ok(bytes) => unpack(&bytes)?,
        Err(_) => {
            let whole_groups = payload.get(..payload.len() / 4 * 4).and_then(|head| URL_SAFE_NO_PAD.decode(head).ok());
            return Err(whole_groups.and_then(|bytes| unpack(&bytes).err()).unwrap_or(LinkError::Damaged));
        }
    };
    parse(&String::from_utf8(text).map_err(|_| LinkError::Damaged)?)
}

fn checksum(text: &[u8]) -> [u8; 2] {
    (zlib_rs::crc32::crc32(0, text) as u16).to_le_bytes()
}

fn pack(text: &[u8]) -> Vec<u8> {
    // The best level is slow on megabytes, where a link is no longer shared but only kept as a draft.
    let mut deflate = Deflate::new(if text.len() < 256 << 10 { 9 } else { 2 }, false, WINDOW_BITS);
    deflate.set_dictionary(DICTIONARY).expect("a new stream takes a dictionary");
    let mut out = vec![0; zlib_rs::compress_bound(text.len())];
    deflate.compress(text, &mut out, DeflateFlush::Finish).expect("the buffer has room for any stream");
    out.truncate(deflate.total_out() as usize);
    out.extend(checksum(text));
    out
}

fn unpack(bytes: &[u8]) -> Result<Vec<u8>, LinkError> {
    let mut inflate = Inflate::new(false, WINDOW_BITS);
    inflate.set_dictionary(DICTIONARY).map_err(|_| LinkError::Damaged)?;
    let mut text = Vec::new();
    loop {
        let written = text.len();
        if written > MAX_INPUT + MAX_HEADER {
            return Err(LinkError::TooLarge);
        }
        text.resize(written + CHUNK, 0);
        let rest = &bytes[inflate.total_in() as usize..];
        let status = inflate.decompress(rest, &mut text[written..], InflateFlush::NoFlush);
        text.truncate(inflate.total_out() as usize);
        match status {
            Ok(Status::StreamEnd) => break,
            Ok(_) if text.len() == written => return Err(LinkError::Cut),
            Ok(_) => {}
            Err(_) => return Err(LinkError::Damaged),
        }
    }
    match &bytes[inflate.total_in() as usize..] {
        rest if rest == checksum(&text) => Ok(text),
        [] | [_] => Err(LinkError::Cut),
        _ => Err(LinkError::Damaged),
    }
}

fn header(state: &State) -> String {
    let mut out = String::new();
    for (key, value) in state.settings() {
        let _ = writeln!(out, "{key}={}", value.replace('%', "%25").replace('\n', "%0A"));
    }
    out + "\n"
}

fn parse(mut text: &str) -> Result<State, LinkError> {
    let mut state = State::without_settings();
    state.set("llvm", FIRST_LLVM_VERSION.to_owned())?;
    loop {
        let (line, rest) = text.split_once('\n').ok_or(LinkError::Damaged)?;
        text = rest;
        if line.is_empty() {
            break;
        }
        let (key, value) = line.split_once('=').ok_or(LinkError::Damaged)?;
        state.set(key, value.replace("%0A", "\n").replace("%25", "%"))?;
    }
    let others = state.against.iter().flat_map(|against| [&against.input, &against.output]).flatten();
    if text.len() > MAX_INPUT || others.map(String::len).sum::<usize>() > MAX_INPUT {
        return Err(LinkError::TooLarge);
    }
    state.input = text.to_owned();
    Ok(state)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::make;

    fn sample() -> State {
        let options = Options {
            cpu: Some("gfx1200".into()),
            mattr: Some(String::new()),
            passes: Some(vec![]),
            function: Some("odd\n%0A=name".into()),
            pipeline: true,
            disable: vec!["machine-cse".into(), "machine-sink".into()],
            step: Some(3),
            level: Some(1),
            flags: Some("-enable-misched=0 -stress-regalloc '9'".into()),
            ..Options::default()
        };
        State {
            input: "\n\nS_NOP 0 ; é\r\n".repeat(40),
            options,
            selection: Some((2, 5)),
            view: View::Cpus,
            dump: Some(7),
            compared_cpus: vec!["gfx900".into(), "tonga".into()],
            ..State::default()
        }
    }

    #[test]
    fn round_trips() {
        assert_eq!(decode(&format!("https://example.org/p/#{}", encode(&sample()))), Ok(sample()));
        assert_eq!(decode(&encode(&State::default())), Ok(State::default()));
    }

    #[test]
    fn a_comparison_round_trips() {
        let base = make!(Against { options: sample().options, input: Some("S_NOP 1\n%0A".into()) });
        let output = make!(Against { output: Some(String::new()), ignores_registers: true });
        for against in [Against::default(), base, output] {
            let state = State { against: Some(against), view: View::Difference, diffs_after: true, ..sample() };
            assert_eq!(decode(&encode(&state)), Ok(state));
        }
        assert_eq!(parse("level=4\n\n"), Err(LinkError::Damaged));
    }

    #[test]
    fn the_mode_is_automatic_only_where_the_link_says_so() {
        let mut state = parse("cpu=gfx942\n\nS_NOP 0").unwrap();
        assert!(!state.options.auto_mode && !state.options.pipeline);
        state.options.auto_mode = true;
        assert_eq!(header(&state), "cpu=gfx942\nmode=auto\n\n");
        assert_eq!(decode(&encode(&state)), Ok(state));
    }

    #[test]
    fn a_link_that_names_no_defaults_has_the_first() {
        let old = parse("\nS_NOP 0").unwrap();
        assert!(old.options.first_defaults);
        assert_eq!(decode(&encode(&old)), Ok(old));
        assert_eq!(header(&State::default()), "defaults=2\n\n");
    }

    #[test]
    fn every_cut_is_noticed() {
        let link = encode(&sample());
        for length in 2..link.len() {
            assert_eq!(decode(&link[..length]), Err(LinkError::Cut), "at {length}");
        }
    }

    #[test]
    fn damage_never_gives_another_state() {
        let link = encode(&sample());
        for at in 2..link.len() {
            let mut damaged = link.clone();
            damaged.replace_range(at..=at, if &link[at..=at] == "Q" { "g" } else { "Q" });
            assert!(decode(&damaged).ok().is_none_or(|state| state == sample()), "at {at}");
        }
    }

    #[test]
    fn names_what_it_cannot_read() {
        assert_eq!(decode("#2.abcd"), Err(LinkError::Newer));
        assert_eq!(decode("https://example.org/"), Err(LinkError::NotALink));
        assert_eq!(decode("#1.é!!!"), Err(LinkError::Damaged));
        let huge = State { input: " ".repeat(MAX_INPUT + 1), ..State::default() };
        assert_eq!(decode(&encode(&huge)), Err(LinkError::TooLarge));
    }

    #[test]
    fn the_first_dictionary_never_changes() {
        assert_eq!(zlib_rs::crc32::crc32(0, DICTIONARY), 0x9279_7850);
    }
}
