//! The ways to make a MIR file smaller, the biggest first.

use super::outline::{Document, Line, Outline, Piece, entry, piece_of};
use super::{body, ir, pattern, values};

pub(super) struct Cut {
    /// What it drops, for the user.
    pub name: &'static str,
    pub pieces: fn(&Outline) -> Vec<Piece>,
    /// The text without some of them.
    pub apply: fn(&Outline, &[Piece]) -> String,
    /// Whether llc's passes can take the result, and not only its parser and verifier.
    pub suits_passes: bool,
}

pub(super) const fn mending(
    name: &'static str,
    pieces: fn(&Outline) -> Vec<Piece>,
    apply: fn(&Outline, &[Piece]) -> String,
) -> Cut {
    Cut { name, pieces, apply, suits_passes: true }
}

/// A cut that leaves nothing to mend.
pub(super) const fn plain(name: &'static str, pieces: fn(&Outline) -> Vec<Piece>) -> Cut {
    mending(name, pieces, |outline, pieces| outline.without(pieces))
}

pub(super) static CUTS: &[Cut] = &[
    mending("functions", |it| documents(&it.functions), ir::drop_functions),
    plain("comments", |it| it.lines.iter().filter(|line| line.is_idle()).map(Line::piece).collect()),
    mending("the IR module", |it| documents(it.ir.as_slice()), ir::drop_module),
    mending("IR function bodies", ir::bodies, ir::empty_bodies),
    plain("lists of registers", |it| keys(it, |line| line.text.starts_with("registers:"))),
    plain("debug instructions", |it| in_bodies(it, r"^(\s*DBG_.*\n)")),
    mending("instructions", body::instructions, body::drop_and_mend),
    mending("blocks", body::blocks, body::drop_and_mend),
    plain("YAML keys", |it| keys(it, |line| line.indent() == 0)),
    mending("computed values", values::computed, values::make_implicit_defs),
    mending("block labels", body::labels, body::drop_and_mend),
    Cut { suits_passes: false, ..mending("undefined values", values::undefined, values::make_undef) },
    mending("copies", values::copies, values::forward_copies),
    plain("memory operands", memory_operands),
    plain("debug locations", |it| in_bodies(it, ANNOTATION)),
    plain("successors and live-ins", |it| in_bodies(it, r"^(\s*(?:successors|liveins):.*\n)")),
    plain("stack objects and inner keys", |it| keys(it, |line| line.indent() > 0)),
    plain("IR metadata", |it| in_ir(it, r"(,? ![\w.]+ !\d+|^\s*#dbg_.*\n)")),
    plain("IR functions and globals", ir::declarations),
    plain("IR metadata", |it| in_named_metadata(it, r"(, !\d+)")),
    plain("IR metadata", |it| in_named_metadata(it, r"\{(!\d+, )")),
    plain("IR metadata", ir::unused_metadata),
    plain("IR metadata", |it| in_ir(it, DEBUG_LIST)),
    plain("IR metadata", ir::unused_metadata),
    plain("IR instructions", ir::instructions),
    plain("IR attributes", |it| outside_groups(it, IR_ATTRIBUTE)),
    plain("IR attributes", grouped_attributes),
    plain("IR arguments", |it| in_ir(it, r"^\s*de(?:fine|clare) [^@]*@[^(]*\((.+)\)[^)]*$")),
    plain("implicit operands", |it| in_bodies(it, r"(,? implicit(?:-def)?(?: [a-z-]+)* [%$][\w.:]+(?:\([^)]*\))?)")),
    plain("live-ins", |it| in_bodies(it, r"^\s*liveins: ([^,]+, )")),
    plain("live-ins", later_live_ins),
    plain("flags", |it| in_bodies(it, FLAG)),
    plain("block attributes", |it| in_bodies(it, r"^\s*bb\.\d+(\.[\w.$-]+| \(.*\))")),
    plain("branch probabilities", |it| in_bodies(it, r"%bb\.\d+(\((?:0x)?[0-9a-f]+\))")),
    plain("YAML fields", |it| ir::matches(it.key_lines(), &pattern(FIELD))),
    plain("comments", |it| in_bodies(it, r#"^\s*[^\s;][^;"]*?( *;.*| /\*.*?\*/)"#)),
];

const ANNOTATION: &str =
    r"(,? (?:debug-location|debug-instr-number|pcsections|mmra|heap-alloc-marker) (?:!\w+\([^)]*\)|!?\d+))";
/// `undef` is not among them: the verifier would not see its loss on a line that does not parse.
const FLAG: &str = concat!(
    r"\b((?:killed|dead|renamable|internal|early-clobber|frame-setup|frame-destroy|nnan|ninf|nsz|arcp|contract|afn",
    r"|reassoc|nuw|nsw|nusw|exact|nofpexcept|nomerge|unpredictable|noconvergent|nneg|disjoint|samesign|inbounds",
    r"|volatile|non-temporal|dereferenceable|invariant) )"
);
pub(super) const IR_ATTRIBUTE: &str = concat!(
    r"( #\d+\b|,? align \d+| (?:dereferenceable|captures|range)\([^)]*\)| (?:dso_local|protected|hidden|internal",
    r"|local_unnamed_addr|unnamed_addr|noundef|nonnull|noalias|nocapture|readonly|writeonly|readnone|inreg)\b)"
);
/// The lists that debug information can do without. llc refuses it without some of its other fields.
pub(super) const DEBUG_LIST: &str = r"(, (?:retainedNodes|retainedTypes|globals|imports|enums|macros): !\d+)";
/// A field of a mapping in braces, other than its first.
const FIELD: &str = r"(, [\w-]+: +(?:'[^']*'|\[[^\]]*\]|[^,{}\s]+))";

fn documents(documents: &[Document]) -> Vec<Piece> {
    documents.iter().map(|document| document.piece.clone()).collect()
}

fn in_bodies(outline: &Outline, source: &str) -> Vec<Piece> {
    ir::matches(outline.body_lines(), &pattern(source))
}

pub(super) fn in_ir(outline: &Outline, source: &str) -> Vec<Piece> {
    ir::matches(outline.ir_lines(), &pattern(source))
}

/// llc crashes on a spill that has none.
fn memory_operands(outline: &Outline) -> Vec<Piece> {
    ir::matches(outline.body_lines().filter(|line| !line.text.contains("SI_SPILL_")), &pattern(r"( :: \(.*\))"))
}

pub(super) fn in_named_metadata(outline: &Outline, source: &str) -> Vec<Piece> {
    let is_named =
        |line: &&Line| line.code().strip_prefix('!').is_some_and(|rest| rest.starts_with(char::is_alphabetic));
    ir::matches(outline.ir_lines().iter().filter(is_named), &pattern(source))
}

pub(super) fn outside_groups(outline: &Outline, source: &str) -> Vec<Piece> {
    ir::matches(outline.ir_lines().iter().filter(|line| !line.code().starts_with("attributes ")), &pattern(source))
}

pub(super) fn grouped_attributes(outline: &Outline) -> Vec<Piece> {
    let groups = outline.ir_lines().iter().filter(|line| line.code().starts_with("attributes "));
    ir::matches(groups, &pattern(r#"( "[^"]*"(?:="[^"]*")?| [a-z_]+(?:\([^)]*\)|=\d+)?)"#))
}

fn later_live_ins(outline: &Outline) -> Vec<Piece> {
    let lists = outline.body_lines().filter(|line| line.code().starts_with("liveins:"));
    ir::matches(lists, &pattern(r"(, *\$[\w:]+)"))
}

/// The keys and list items that `is_wanted`, each with what stands under it.
fn keys(outline: &Outline, is_wanted: fn(&Line) -> bool) -> Vec<Piece> {
    // Without liveness the verifier would let a cut take away the definition of a register that is read.
    let must_stay = |line: &Line| {
        line.text.starts_with("name:") || line.text.starts_with("tracksRegLiveness:") && line.text.contains("true")
    };
    let mut pieces = Vec::new();
    for lines in outline.functions.iter().flat_map(Document::keys) {
        for (at, line) in lines.iter().enumerate() {
            if is_wanted(line) && !line.is_idle() && !must_stay(line) {
                pieces.push(piece_of(entry(&lines[at..])));
            }
        }
    }
    pieces
}
