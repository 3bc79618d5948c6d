//! Check lines for MIR. A virtual register becomes a variable that is named after the opcode that defines it.

use rustc_hash::FxHashMap;

use super::output::{Body, as_pattern};
use super::sites::{Site, function_name, starts_body};

#[rustfmt::skip]
const FLAGS: &[&str] = &[
    "frame-setup", "frame-destroy", "nnan", "ninf", "nsz", "arcp", "contract", "afn", "reassoc", "nuw", "nsw", "exact",
    "nofpexcept", "nomerge", "unpredictable", "noconvergent", "nneg", "disjoint", "nusw", "samesign", "inbounds",
];

pub fn functions(output: &str) -> Vec<(String, Body)> {
    let lines: Vec<&str> = output.lines().collect();
    let documents = lines.split(|line| *line == "---").skip(1);
    let functions = documents.filter_map(|document| {
        let name = function_name(document.first()?)?;
        let body = document.iter().skip_while(|line| !starts_body(line)).skip(1).take_while(|line| **line != "...");
        let fixed_stack = document
            .iter()
            .skip_while(|line| !line.starts_with("fixedStack:"))
            .skip(1)
            .take_while(|line| line.starts_with(' '));
        let mut names = Names::default();
        let body: Vec<String> = body.map(|line| any_address(&as_pattern(line))).collect();
        let mut lines: Vec<String> = body.iter().map(|line| names.generalize(line)).collect();
        lines.pop_if(|last| last.is_empty());
        let label = as_pattern(document[0].strip_prefix("name:")?.trim());
        Some((
            name.into_owned(),
            Body { label, lines, fixed_stack: fixed_stack.map(|line| as_pattern(line)).collect() },
        ))
    });
    functions.collect()
}

/// llc prints a metadata node that has no number as its address, which differs from run to run.
fn any_address(line: &str) -> String {
    let mut pieces = line.split("<0x");
    let mut result = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let rest = piece.trim_start_matches(|c: char| c.is_ascii_hexdigit());
        result.extend(if rest.starts_with('>') { ["<0x{{[0-9a-f]+}}", rest] } else { ["<0x", piece] });
    }
    result
}

/// The lines are indented as llc's output is, where the test's body, which is indented by `least_indent`, allows it.
pub fn checks(least_indent: usize, prefix: &str, site: &Site<'_>, body: &Body, with_fixed_stack: bool) -> Vec<String> {
    let lines = body.lines.get(usize::from(site.is_one_block)..).unwrap_or_default();
    let Some(first) = lines.first() else { return Vec::new() };
    let indent = first.len() - first.trim_start_matches(' ').len();
    // The first line of a block of YAML sets its indentation.
    let width = if site.is_ir || site.insert_at == site.body { least_indent } else { indent.max(least_indent) };
    let check = format!("{}; {prefix}", " ".repeat(width));
    let mut checks = vec![format!("{check}-LABEL: name: {}", body.label)];
    if with_fixed_stack {
        checks.push(format!("{check}: fixedStack:"));
        checks.extend(body.fixed_stack.iter().map(|line| format!("{check}-NEXT: {line}")));
    }
    let mut suffix = "";
    checks.extend(lines.iter().map(|line| match line.trim() {
        "" => format!("{check}-NEXT: {{{{{line}$}}}}"),
        _ => format!(
            "{check}{}: {}",
            std::mem::replace(&mut suffix, "-NEXT"),
            line.get(indent..).unwrap_or(line).trim_end()
        ),
    }));
    checks
}

#[derive(Default)]
struct Names<'a> {
    /// By the register's digits.
    of_register: FxHashMap<&'a str, String>,
    uses_of_stem: FxHashMap<String, usize>,
}

impl<'a> Names<'a> {
    fn generalize(&mut self, line: &'a str) -> String {
        let (defs_len, opcode) = definition(line).unwrap_or((0, ""));
        let mut pieces = line.split('%');
        let mut result = pieces.next().unwrap_or_default().to_owned();
        let mut at = result.len();
        for piece in pieces {
            let (digits, rest) = piece.split_at(piece.bytes().take_while(u8::is_ascii_digit).count());
            if at < defs_len {
                result.push_str(&format!("[[{}:%[0-9]+]]", self.name(digits, opcode)));
            } else if let Some(name) = self.of_register.get(digits).filter(|_| !rest.starts_with(is_word)) {
                result.push_str(&format!("[[{name}]]"));
            } else {
                result.extend(["%", digits]);
            }
            result.push_str(rest);
            at += 1 + piece.len();
        }
        result
    }

    fn name(&mut self, register: &'a str, opcode: &str) -> &str {
        self.of_register.entry(register).or_insert_with(|| {
            let stem = stem(opcode);
            let earlier = self.uses_of_stem.entry(stem.clone()).or_default();
            *earlier += 1;
            if *earlier == 1 { stem } else { format!("{stem}{}", *earlier - 1) }
        })
    }
}

fn is_word(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

/// The length of what stands before ` = `, and the opcode, if only virtual registers stand there.
fn definition(line: &str) -> Option<(usize, &str)> {
    let (defs, rest) = line.split_once(" = ")?;
    let is_plain = |def: &str| {
        let mut def = def.trim_start_matches(' ');
        while let Some(rest) = def.strip_prefix("dead ").or(def.strip_prefix("undef ")) {
            def = rest;
        }
        let (register, ty) = def.split_once('(').unwrap_or((def, ")"));
        register.strip_prefix('%').is_some_and(|rest| {
            rest.starts_with(|c: char| c.is_ascii_digit())
                && !rest.contains(|c: char| c.is_ascii_uppercase() || c == ' ')
        }) && ty.strip_suffix(')').is_some_and(|ty| !ty.contains(['(', ')', '-']))
    };
    let opcode = rest.split(' ').find(|word| !FLAGS.contains(word))?.split(|c| !is_word(c)).next()?;
    (defs.split(", ").all(is_plain) && opcode.starts_with(|c: char| c.is_ascii_uppercase() || c == 't'))
        .then_some((defs.len(), opcode))
}

fn stem(opcode: &str) -> String {
    let mut stem = opcode.strip_prefix("G_").unwrap_or(opcode);
    // LLVM's script means to drop this suffix, but keeps that many characters instead.
    if opcode.ends_with("_PSEUDO") {
        stem = &stem[..stem.len().min("_PSEUDO".len())];
    }
    let stem = match stem {
        "IMPLICIT_DEF" => "DEF",
        "GLOBAL_VALUE" => "GV",
        "CONSTANT" | "FCONSTANT" => "C",
        "MERGE_VALUES" => "MV",
        "UNMERGE_VALUES" => "UV",
        "INTRINSIC" | "INTRINSIC_W_SIDE_EFFECTS" => "INT",
        "INSERT_VECTOR_ELT" => "IVEC",
        "EXTRACT_VECTOR_ELT" => "EVEC",
        "SHUFFLE_VECTOR" => "SHUF",
        other => other,
    };
    [stem, if stem.ends_with(|c: char| c.is_ascii_digit()) { "_" } else { "" }].concat()
}
