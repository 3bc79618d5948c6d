//! Splits a log into its dumps of machine functions and of IR. It knows the forms of `-print-changed`,
//! `-print-after` and `-print-before`, and nothing about passes.

use std::borrow::Cow;
use std::collections::BTreeSet;

use crate::paste::Line;

const BANNER: &str = "*** IR Dump ";
const HEADER: &str = "# Machine code for function ";
const FOOTER: &str = "# End machine code";

/// The line above a dump.
#[derive(Clone, Debug)]
pub(super) struct Banner {
    /// As flags spell it, or its title if the banner has only that.
    pub pass: String,
    pub is_before: bool,
    /// Whether it is in the form of `-print-changed`, which leaves no change out.
    pub tracks_changes: bool,
}

/// A machine function at one moment.
pub(super) struct Dump<'a> {
    pub function: String,
    pub banner: Option<Banner>,
    /// The passes that the log says ran next and changed nothing.
    pub unchanged_by: Vec<String>,
    /// Such as `IsSSA`.
    pub properties: Vec<String>,
    /// What stands between the header and the footer, without diff signs and slot indexes.
    pub lines: Vec<Line<'a>>,
    /// The line of the paste where it begins, with its banner.
    pub first_line: u32,
    /// The line of its footer, unless the log was cut before that.
    pub last_line: Option<u32>,
}

impl Dump<'_> {
    pub fn has(&self, property: &str) -> bool {
        self.properties.iter().any(|own| own == property)
    }

    pub fn code(&self) -> impl Iterator<Item = &str> + Clone {
        self.lines.iter().map(|line| &*line.text)
    }

    pub fn mentions(&self, text: &str) -> bool {
        self.code().any(|line| line.contains(text))
    }
}

#[derive(Default)]
pub(super) struct Log<'a> {
    pub dumps: Vec<Dump<'a>>,
    /// The last dump of the whole IR module.
    pub module: Vec<Line<'a>>,
    /// What follows it, other than machine code. The later states of its functions are among this.
    pub rest: Vec<Line<'a>>,
    /// The passes that have a dump of `-print-after` or `-print-before`, on IR or on machine code.
    pub passes: BTreeSet<String>,
}

pub(in crate::paste) fn is_header(text: &str) -> bool {
    text.starts_with(HEADER)
}

/// Whether the lines are a log as llc wrote it, with nothing in front of each.
pub(in crate::paste) fn is_plain(lines: &[Line]) -> bool {
    lines.windows(2).any(|pair| {
        pair[0].text.trim_start_matches("# ").starts_with(BANNER)
            && is_header(without_colours(&pair[1].text).trim_start_matches([' ', '+', '-']))
    })
}

/// Where the next line belongs.
#[derive(Clone, Copy, PartialEq)]
enum Place {
    Outside,
    Module,
    Dump,
    Diff,
}

impl<'a> Log<'a> {
    pub fn read(lines: Vec<Line<'a>>) -> Log<'a> {
        let mut log = Log::default();
        let mut place = Place::Outside;
        let mut banner: Option<(Banner, u32)> = None;
        // `-filter-passes` hides changes, and after one the last dump is no longer the function's state.
        let mut is_current = false;
        for mut line in lines {
            if let Cow::Owned(plain) = without_colours(&line.text) {
                line.text = Cow::Owned(plain);
            }
            let number = line.source.map_or(0, |source| source.line);
            if let Some((_, title)) = line.text.split_once(BANNER) {
                let next = Banner::read(title);
                if let Some(last) = log.dumps.last_mut().filter(|_| is_current && next.tracks_changes) {
                    if title.contains(&format!(" on {} omitted because no change", last.function)) {
                        last.unchanged_by.push(next.pass.clone());
                    } else {
                        is_current = false;
                    }
                }
                if !next.tracks_changes {
                    log.passes.insert(next.pass.clone());
                }
                banner = Some((next, number));
                place = Place::Outside;
                continue;
            }

            let follows_banner = banner.take();
            if follows_banner.is_some() && line.text.strip_prefix([' ', '+', '-']).is_some_and(is_header) {
                place = Place::Diff;
            }
            if place == Place::Diff {
                if line.text.starts_with('-') {
                    banner = follows_banner;
                    continue;
                }
                line.replace_prefix(usize::from(line.text.starts_with([' ', '+'])), 0);
            }
            if let Some(header) = line.text.strip_prefix(HEADER) {
                log.dumps.push(Dump::open(header, follows_banner, number));
                place = if place == Place::Diff { place } else { Place::Dump };
                is_current = true;
                continue;
            }
            match (place, log.dumps.last_mut()) {
                (Place::Dump | Place::Diff, Some(dump)) if line.text.starts_with(FOOTER) => {
                    dump.last_line = Some(number);
                    place = Place::Outside;
                }
                (Place::Dump | Place::Diff, Some(dump)) => {
                    remove_margin(&mut line);
                    dump.lines.push(line);
                }
                _ if line.text.starts_with("; ModuleID = ") => {
                    log.module = vec![line];
                    log.rest.clear();
                    place = Place::Module;
                }
                (Place::Module, _) => log.module.push(line),
                _ => log.rest.push(line),
            }
        }
        log.name_the_unnamed();
        log
    }

    /// MIR needs a name even where the IR had none. These are the ones that assembly has.
    fn name_the_unnamed(&mut self) {
        let mut count = 0;
        let mut was_allocated = true;
        for dump in self.dumps.iter_mut().filter(|dump| dump.function.is_empty()) {
            count += usize::from(count == 0 || was_allocated && dump.has("IsSSA"));
            was_allocated = dump.has("NoVRegs");
            dump.function = format!("__unnamed_{count}");
        }
    }
}

impl Banner {
    /// `After Greedy Register Allocator (greedy) on f ***`
    fn read(title: &str) -> Banner {
        let title = title.split(" ***").next().unwrap_or(title);
        let (pass, function) = match title.split_once(" on ") {
            Some((pass, function)) => (pass, Some(function)),
            None => (title, None),
        };
        let name = pass.strip_suffix(')').and_then(|pass| pass.rsplit_once('('));
        let name = name.or_else(|| pass.split_once(' ')).map_or(pass, |(_, name)| name);
        Banner { pass: name.to_owned(), is_before: title.starts_with("Before"), tracks_changes: function.is_some() }
    }
}

impl<'a> Dump<'a> {
    /// `f: IsSSA, TracksLiveness`
    fn open(header: &str, banner: Option<(Banner, u32)>, line: u32) -> Dump<'a> {
        let (name, properties) = header.rsplit_once(':').unwrap_or((header, ""));
        let (banner, first_line) = banner.unzip();
        Dump {
            function: name.to_owned(),
            banner,
            unchanged_by: Vec::new(),
            properties: properties.split(',').map(|property| property.trim().to_owned()).collect(),
            lines: Vec::new(),
            first_line: first_line.unwrap_or(line),
            last_line: None,
        }
    }
}

/// `-print-changed=cdiff` colours whole lines.
fn without_colours(text: &str) -> Cow<'_, str> {
    if !text.contains('\x1b') {
        return Cow::Borrowed(text);
    }
    Cow::Owned(text.replace("\x1b[31m", "").replace("\x1b[32m", "").replace("\x1b[0m", ""))
}

/// Removes the indentation, and the slot index such as `16B` that may stand in it.
fn remove_margin(line: &mut Line) {
    let digits = line.text.bytes().take_while(u8::is_ascii_digit).count();
    let rest = line.text[digits..].strip_prefix('B').filter(|_| digits > 0).unwrap_or(&line.text);
    line.replace_prefix(line.text.len() - rest.trim_start_matches([' ', '\t']).len(), 0);
}
