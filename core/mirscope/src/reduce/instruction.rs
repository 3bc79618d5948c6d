//! Reads a line of a function's body without the parser, which may refuse it.

use super::outline::Piece;

/// The starts of the opcodes after which control does not fall through.
const BARRIERS: [&str; 6] = ["S_BRANCH", "S_ENDPGM", "S_SETPC_", "SI_RETURN", "SI_TCRETURN", "SI_CS_CHAIN"];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Idle,
    Label(u32),
    Successors,
    LiveIns,
    BundleEnd,
    Instruction,
}

pub(super) fn kind(line: &str) -> Kind {
    let code = line.trim();
    match code.strip_prefix("bb.").and_then(leading_number) {
        Some(number) => Kind::Label(number),
        None if code.is_empty() || code.starts_with([';', '#']) => Kind::Idle,
        None if code.starts_with("successors:") => Kind::Successors,
        None if code.starts_with("liveins:") => Kind::LiveIns,
        None if code.starts_with('}') => Kind::BundleEnd,
        None => Kind::Instruction,
    }
}

fn leading_number(text: &str) -> Option<u32> {
    text.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}

/// The line up to its comment. A quoted string may hold a semicolon.
pub(super) fn code(line: &str) -> &str {
    let mut quoted = false;
    let end = line.find(|c| {
        quoted ^= c == '"';
        c == ';' && !quoted
    });
    line[..end.unwrap_or(line.len())].trim_end()
}

pub(super) fn indentation(line: &str) -> &str {
    &line[..line.len() - line.trim_start().len()]
}

pub(super) fn named_blocks(line: &str) -> impl Iterator<Item = u32> {
    code(line).split("%bb.").skip(1).filter_map(leading_number)
}

/// A register, where a line names it.
pub(super) struct Mention<'a> {
    /// With its `%` or `$`.
    pub name: &'a str,
    /// Of the name and any subregister.
    pub place: Piece,
    pub class: Option<&'a str>,
    /// The type after the class, with its brackets. May be empty.
    pub ty: &'a str,
    pub is_result: bool,
    /// Whether it is written, as a result or by a flag.
    pub is_def: bool,
    pub is_undef: bool,
}

impl Mention<'_> {
    pub fn is_virtual(&self) -> bool {
        self.name.starts_with('%')
    }
}

pub(super) struct Instruction<'a> {
    code: &'a str,
    /// The text before ` = `, with the indentation.
    pub results: Option<&'a str>,
    pub opcode: &'a str,
    pub operands: &'a str,
}

impl<'a> Instruction<'a> {
    pub fn read(line: &'a str) -> Instruction<'a> {
        let code = code(line);
        let sides = code.split_once(" = ").filter(|(left, _)| !left.contains('"'));
        let rest = sides.map_or(code, |(_, right)| right);
        let rest = &rest[rest.find(|c: char| c.is_ascii_uppercase()).unwrap_or(rest.len())..];
        let (opcode, operands) = rest.split_once(' ').unwrap_or((rest, ""));
        Instruction { code, results: sides.map(|(left, _)| left), opcode, operands }
    }

    pub fn is_phi(&self) -> bool {
        matches!(self.opcode, "PHI" | "G_PHI")
    }

    pub fn is_implicit_def(&self) -> bool {
        matches!(self.opcode, "IMPLICIT_DEF" | "G_IMPLICIT_DEF")
    }

    pub fn is_barrier(&self) -> bool {
        self.opcode == "G_BR" || BARRIERS.iter().any(|start| self.opcode.starts_with(start))
    }

    pub fn opens_bundle(&self) -> bool {
        self.code.ends_with('{')
    }

    /// The lines that give its results no value in particular.
    pub fn as_implicit_def(&self) -> Option<String> {
        let results = self.results?;
        let is_generic = self.opcode.starts_with("G_") || results.contains(":_");
        let opcode = if is_generic { "G_IMPLICIT_DEF" } else { "IMPLICIT_DEF" };
        let line = |result: &str| format!("{}{} = {opcode}\n", indentation(results), result.trim());
        Some(results.split(',').map(line).collect())
    }

    pub fn mentions(&self) -> Vec<Mention<'a>> {
        let code = self.code.split(" :: ").next().unwrap_or_default();
        let word_end = |from: usize| {
            code[from..]
                .find(|c: char| !c.is_ascii_alphanumeric() && c != '_')
                .map_or(code.len(), |length| from + length)
        };
        let mut mentions = Vec::new();
        for (start, _) in code.match_indices(['%', '$']) {
            let name = &code[start..word_end(start + 1)];
            let is_quoted = code[..start].matches('"').count() % 2 == 1;
            if is_quoted || matches!(name, "%bb" | "%stack" | "%fixed" | "%subreg" | "%ir" | "%const" | "%jump") {
                continue;
            }
            let mut end = start + name.len();
            if code[end..].starts_with('.') {
                end = word_end(end + 1);
            }
            let class = code[end..].starts_with(':').then(|| &code[end + 1..word_end(end + 1)]);
            let rest = &code[class.map_or(end, |class| end + 1 + class.len())..];
            let ty = if rest.starts_with('(') { rest.split_inclusive(')').next().unwrap_or_default() } else { "" };
            let flags = code[..start].rsplit([',', '=']).next().unwrap_or_default();
            let has_flag = |flag: &str| flags.split(' ').any(|word| word == flag);
            let is_result = self.results.is_some_and(|results| start < results.len());
            let is_def = is_result || has_flag("def") || has_flag("implicit-def");
            mentions.push(Mention {
                name,
                place: start..end,
                class,
                ty,
                is_result,
                is_def,
                is_undef: has_flag("undef"),
            });
        }
        mentions
    }
}
