//! Hover and completion for one line of MIR, from the generated facts.
//!
//! These read the line by itself, so they work while the rest of the file does not parse.

mod generic;
mod meaning;

use amdgpu::families::{self, FEATURED};
use amdgpu_facts::{Cpu, facts, forms, operand_name};
use api::{Completions, Cursor, Explanation, make};
use mir::facts::DescFlags;
use mir::{Arrange, HwMode, Opcode, Reg};

const MAX_COMPLETIONS: usize = 60;

type Stretch = std::ops::Range<usize>;
type Rows = Vec<(String, String)>;

/// What the word under the cursor is: an opcode, one of its operands, a register, a class, a bank or a type.
pub fn explain(cursor: &Cursor) -> Option<Explanation> {
    let (line, at) = (code_of(&cursor.line), offset_of(cursor));
    let cpu = Cpu::named(&cursor.cpu).unwrap_or(FEATURED[0]);
    let mut word = word_at(line, at).filter(|word| !word.is_empty())?;
    let text = &line[word.clone()];
    let (title, rows) = if let Some(opcode) = facts().opcode_named(text) {
        (text.to_owned(), opcode_rows(opcode, cpu))
    } else if let Some((stretch, title, rows)) = generic::explain(line, word.clone()) {
        word = stretch;
        (title, rows)
    } else if let Some(class) = facts().class_named(text).filter(|_| line[..word.start].ends_with(':')) {
        let members: Vec<_> = facts().class_regs(class).map(|reg| format!("${}", facts().reg_name(reg))).collect();
        let first = members.iter().take(3).cloned().collect::<Vec<_>>().join(", ");
        let rows = [
            ("size", format!("{} bits", facts().class_bits(class))),
            ("members", format!("{}: {first}, …", members.len())),
        ];
        (format!("register class {text}"), rows.map(|(label, value)| (label.to_owned(), value)).into())
    } else {
        let (opcode, index, operand) = operand_at(line, at)?;
        let name = operand_name(opcode, index)?.as_str();
        let mut rows = vec![("operand".to_owned(), format!("{index} of {}", facts().opcode_name(opcode)))];
        rows.push(("takes".to_owned(), operand_kind(opcode, index, cpu)));
        let meaning = operand.trim().parse().ok().and_then(|value| meaning::of(opcode, index, value, cpu));
        rows.extend(meaning.map(|meaning| ("means".to_owned(), meaning)));
        (name.to_owned(), rows)
    };
    let column = |offset: usize| line[..offset].chars().count() as u32 + 1;
    Some(make!(Explanation { column: column(word.start), end_column: column(word.end), title, rows }))
}

/// Opcodes, registers, classes or sub-register indices that could finish the word before the cursor.
pub fn complete(cursor: &Cursor) -> Option<Completions> {
    let line = code_of(&cursor.line).get(..offset_of(cursor))?;
    let cpu = Cpu::named(&cursor.cpu).unwrap_or(FEATURED[0]);
    let (before, typed) = line.split_at(line.trim_end_matches(is_word_character).len());
    let facts = facts();
    let mut words: Vec<(&str, Option<Opcode>)> = match before.chars().next_back() {
        Some('$') => (1..facts.num_regs()).map(|at| (facts.reg_name(Reg::phys(at as u16)), None)).collect(),
        Some(':') if before.contains('%') => facts.classes().map(|class| (facts.class_name(class), None)).collect(),
        Some('.') => (1..facts.num_sub_regs()).map(|at| (facts.sub_reg_name(mir::SubReg(at as u16)), None)).collect(),
        None | Some(' ' | '\t') if wants_opcode(before) => {
            let opcodes = (0..facts.num_opcodes()).map(|at| Opcode(at as u16));
            // MIR holds pseudos, and not the encodings that they stand for.
            let written = opcodes.filter(|&opcode| facts.desc(opcode).has(DescFlags::PSEUDO));
            written
                .filter(|&opcode| may_run_on(opcode, cpu))
                .map(|opcode| (facts.opcode_name(opcode), Some(opcode)))
                .collect()
        }
        _ => return None,
    };
    words.retain(|(word, _)| word.get(..typed.len()).is_some_and(|start| start.eq_ignore_ascii_case(typed)));
    words.arrange_by_key(|&(word, _)| (word.len(), word));
    let describe =
        |(word, opcode): (&str, Option<Opcode>)| (word.to_owned(), opcode.map(signature).unwrap_or_default());
    let words: Vec<_> = words.into_iter().take(MAX_COMPLETIONS).map(describe).collect();
    (!words.is_empty()).then(|| make!(Completions { column: before.chars().count() as u32 + 1, words }))
}

/// Whether an opcode can follow: the line has none yet, and is no YAML key or label.
fn wants_opcode(before: &str) -> bool {
    split_instruction(before).is_none() && !before.split_whitespace().any(|word| word.ends_with(':'))
}

/// A pseudo that is expanded has no list of CPUs, and is offered on all.
fn may_run_on(opcode: Opcode, cpu: Cpu) -> bool {
    let mut cpus = forms::cpus_with(opcode).peekable();
    if cpus.peek().is_none() { forms::encoded(opcode, cpu).is_some() } else { cpus.any(|other| other == cpu) }
}

fn code_of(line: &str) -> &str {
    line.split([';', '#']).next().unwrap_or_default()
}

fn offset_of(cursor: &Cursor) -> usize {
    let mut offsets = cursor.line.char_indices().map(|(offset, _)| offset);
    offsets.nth((cursor.column as usize).saturating_sub(1)).unwrap_or(cursor.line.len())
}

fn is_word_character(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

fn word_at(line: &str, at: usize) -> Option<Stretch> {
    let at = if line.get(at..)?.starts_with(['%', '$', '-']) { at + 1 } else { at };
    let (before, after) = line.split_at(at);
    let end = line.len() - after.trim_start_matches(is_word_character).len();
    Some(before.trim_end_matches(is_word_character).len()..end)
}

/// The opcode of a line, and where it stands.
pub(crate) fn split_instruction(line: &str) -> Option<(Opcode, Stretch)> {
    let mut start = 0;
    for word in line.split(' ') {
        if let Some(opcode) = facts().opcode_named(word) {
            return Some((opcode, start..start + word.len()));
        }
        start += word.len() + 1;
    }
    None
}

/// The opcode, and the index and text of the explicit operand at `at`.
fn operand_at(line: &str, at: usize) -> Option<(Opcode, usize, &str)> {
    let (opcode, name) = split_instruction(line)?;
    let defs = line[..name.start].find(" = ").map(|end| 0..end);
    let uses = name.end..line.find(" :: ").filter(|&end| end >= name.end).unwrap_or(line.len());
    let operands = defs.into_iter().chain([uses]).flat_map(|stretch| split_operands(line, stretch));
    let (index, operand) = operands.enumerate().find(|(_, operand)| operand.contains(&at))?;
    let text = &line[operand];
    (!text.trim_start().starts_with("implicit")).then_some((opcode, index, text))
}

fn split_operands(line: &str, within: Stretch) -> Vec<Stretch> {
    let (mut operands, mut start, mut depth) = (Vec::new(), within.start, 0_i32);
    for (byte, at) in line[within.clone()].bytes().zip(within.start..) {
        depth += i32::from(byte == b'(') - i32::from(byte == b')');
        if byte == b',' && depth == 0 {
            operands.push(start..at);
            start = at + 1;
        }
    }
    operands.push(start..within.end);
    operands
}

fn name_of(opcode: Opcode, index: usize) -> String {
    operand_name(opcode, index).map_or_else(|| format!("operand {index}"), |name| name.as_str().to_owned())
}

/// `vdst = src0, src1`
fn signature(opcode: Opcode) -> String {
    let desc = facts().desc(opcode);
    let list = |indices: Stretch| indices.map(|index| name_of(opcode, index)).collect::<Vec<_>>().join(", ");
    let uses = list(desc.num_defs()..desc.num_operands());
    if desc.num_defs() == 0 { uses } else { format!("{} = {uses}", list(0..desc.num_defs())) }
}

fn default_mode(cpu: Cpu) -> HwMode {
    cpu.hw_mode(!cpu.features().has(amdgpu_facts::Feature::Wavefrontsize64))
}

fn operand_kind(opcode: Opcode, index: usize, cpu: Cpu) -> String {
    let Some(info) = facts().desc(opcode).operand(index) else { return String::new() };
    let kind = amdgpu_facts::OperandType::of(info);
    let mut text = match info.class(default_mode(cpu)).map(|class| facts().class_name(class)) {
        Some(class) if kind.takes_literal() => format!("{class} or any constant"),
        Some(class) if kind.is_source() => format!("{class} or an inline constant"),
        Some(class) => class.to_owned(),
        None if info.generic_type_index().is_some() => "a generic register".to_owned(),
        None if operand_name(opcode, index).is_some() || info.kind() != 0 => "an immediate".to_owned(),
        None => "any operand".to_owned(),
    };
    if let Some(def) = info.tied_to() {
        text += &format!(", tied to {}", name_of(opcode, def));
    }
    if info.is_early_clobber() {
        text += ", early-clobber";
    }
    text
}

fn opcode_rows(opcode: Opcode, cpu: Cpu) -> Rows {
    let desc = facts().desc(opcode);
    let label = |index| name_of(opcode, index) + if index < desc.num_defs() { " (def)" } else { "" };
    let mut rows: Rows =
        (0..desc.num_operands()).map(|index| (label(index), operand_kind(opcode, index, cpu))).collect();
    let registers = |regs: Vec<Reg>| {
        regs.into_iter().map(|reg| format!("${}", facts().reg_name(reg))).collect::<Vec<_>>().join(", ")
    };
    let properties = [
        (DescFlags::COMMUTABLE, "commutable"),
        (DescFlags::MAY_LOAD, "may load"),
        (DescFlags::MAY_STORE, "may store"),
        (DescFlags::SIDE_EFFECTS, "side effects"),
        (DescFlags::CONVERGENT, "convergent"),
        (DescFlags::REMATERIALIZABLE, "rematerialisable"),
        (DescFlags::TERMINATOR, "terminator"),
        (DescFlags::VARIADIC, "variadic"),
    ];
    let properties: Vec<_> =
        properties.iter().filter(|property| desc.has(property.0)).map(|property| property.1).collect();
    let size = forms::encoded(opcode, cpu).map_or(desc.size(), |real| facts().desc(real).size());
    let further = [
        ("implicit defs", registers(desc.implicit_defs().collect())),
        ("implicit uses", registers(desc.implicit_uses().collect())),
        ("properties", properties.join(", ")),
        ("size", if size == 0 { String::new() } else { format!("{size} bytes, without a literal") }),
        ("CPUs", families::short_list(&families::chips_with(opcode))),
    ];
    rows.extend(further.into_iter().filter(|row| !row.1.is_empty()).map(|(label, value)| (label.to_owned(), value)));
    rows
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The cursor stands at the `|`.
    fn cursor(line: &str, cpu: &str) -> Cursor {
        make!(Cursor { line: line.replace('|', ""), column: line.find('|').unwrap() as u32 + 1, cpu: cpu.to_owned() })
    }

    fn explained(line: &str, cpu: &str) -> String {
        let found = explain(&cursor(line, cpu)).unwrap();
        found.rows.iter().fold(found.title.clone(), |text, (label, value)| format!("{text}; {label}: {value}"))
    }

    #[test]
    fn an_opcode_lists_its_operands_and_cpus() {
        let text = explained("  %1 = V_MFMA_F32_4X4X|1F32_e64 %0", "gfx942");
        assert!(
            text.contains("vdst (def): areg_128") && text.ends_with("CPUs: gfx908, gfx90a, gfx942 and gfx950"),
            "{text}"
        );
        assert!(!explained("  SI_SPILL_V32_SA|VE %0", "gfx942").contains("CPUs"));
    }

    #[test]
    fn generic_mir_has_types_and_banks() {
        let explained = |line| explained(line, "gfx942");
        assert_eq!(explained("  %1:vgpr(|p3) = COPY $vgpr0"), "type p3; is: a pointer to LDS; size: 32 bits");
        assert!(
            explained("  %1:v|cc(s1) = G_ICMP intpred(eq), %0(s32), %0")
                .starts_with("register bank vcc; holds: a boolean")
        );
        assert!(explained("  %1:|_(s1) = G_TRUNC %0").starts_with("no bank yet"));
        let vector = explained("  G_STORE %0(<3 x |s16>), %1(p1) :: (store (<3 x s16>))");
        assert!(
            vector.starts_with("type <3 x s16>; is: a vector of 3") && vector.ends_with("size: 48 bits"),
            "{vector}"
        );
        assert!(explained("  %1:sreg_|32(s32) = COPY %0").starts_with("register class sreg_32"));
    }

    #[test]
    fn an_immediate_has_a_name_and_a_meaning() {
        let text = explained("  %2:vgpr_32 = nofpexcept V_ADD_F32_e64 0, %0, |3, %1, 0, 0, implicit $mode", "gfx942");
        assert!(text.starts_with("src1_modifiers") && text.ends_with("neg, abs"), "{text}");
        let load = "  %1 = GLOBAL_LOAD_DWORD %0, 0, |17, implicit $exec";
        assert!(explained(load, "gfx942").ends_with("sc0, sc1"));
        assert!(explained(load, "gfx1200").ends_with("scope: device"));
        assert!(explained("  S_WAITCNT |3953", "gfx942").ends_with("vmcnt(1)"));
    }

    #[test]
    fn completion_knows_the_cpu() {
        let first = |line, cpu| complete(&cursor(line, cpu)).map(|found| found.words[0].0.clone());
        assert_eq!(first("    %0:vgpr_32 = V_READFIRSTL|", "gfx942").as_deref(), Some("V_READFIRSTLANE_B32"));
        assert_eq!(first("    %0:vgpr_32 = V_MFMA_F32_4X|", "gfx1200"), None);
        assert_eq!(first("    %0:vgpr_32 = V_MFMA_F32_4X|", "gfx900"), None);
        assert_eq!(first("    %0:vgpr_3|", "gfx942").as_deref(), Some("vgpr_32"));
        assert_eq!(first("    S_NOP 0, implicit $exec_l|", "gfx942").as_deref(), Some("exec_lo"));
    }

    #[test]
    fn completion_needs_no_indentation() {
        let first = |line| complete(&cursor(line, "gfx942")).map(|found| found.words[0].0.clone());
        for line in ["S_ENDP|", "\tS_ENDP|", "%0:sreg_32 = S_ENDP|"] {
            assert_eq!(first(line).as_deref(), Some("S_ENDPGM"), "{line}");
        }
        for line in ["name: S_ENDP|", "S_NOP S_ENDP|", "# S_ENDP|"] {
            assert_eq!(first(line), None, "{line}");
        }
    }
}
