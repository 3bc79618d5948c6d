//! What the value of an immediate operand means.

use amdgpu_facts::{Cpu, Feature, InstFlags, Name, OperandType, facts, inst_flags, op, operand_name, operand_type};
use mir::Opcode;

pub(super) fn of(opcode: Opcode, index: usize, value: i64, cpu: Cpu) -> Option<String> {
    let pick = |words: &[&str]| words.get(usize::try_from(value).ok()?).map(|word| (*word).to_owned());
    let lanes = ["byte 0", "byte 1", "byte 2", "byte 3", "low word", "high word", "the whole dword"];
    match operand_name(opcode, index)? {
        Name::Src0Modifiers | Name::Src1Modifiers | Name::Src2Modifiers => Some(modifiers(opcode, value)),
        Name::Clamp => {
            pick(&["the result is not clamped", "the result is clamped: to [0, 1], or an integer saturates"])
        }
        Name::Omod => pick(&["the result is not scaled", "result × 2", "result × 4", "result ÷ 2"]),
        Name::Cpol => Some(cache_policy(value, cpu)),
        Name::Offset => Some(format!("{value} bytes are added to the address")),
        Name::Swz => pick(&["the buffer is not swizzled", "the buffer is swizzled"]),
        Name::Gds => pick(&["the local data share", "the global data share"]),
        Name::DstSel | Name::Src0Sel | Name::Src1Sel => pick(&lanes),
        Name::DstUnused => pick(&["other bits become 0", "upper bits take the sign", "other bits are kept"]),
        Name::Dmask | Name::En => Some(set_bits(value, &["x", "y", "z", "w"], "no component")),
        Name::RowMask => Some(set_bits(value, &["row 0", "row 1", "row 2", "row 3"], "no row")),
        Name::BankMask => Some(set_bits(value, &["bank 0", "bank 1", "bank 2", "bank 3"], "no bank")),
        Name::BoundCtrl => pick(&["a lane with no source is not written", "a lane with no source reads 0"]),
        Name::DppCtrl => lane_pattern(value),
        Name::Simm16 => control(opcode, value, cpu),
        _ => constant(operand_type(opcode, index), value),
    }
}

fn set_bits(value: i64, names: &[&str], none: &str) -> String {
    let set = names.iter().enumerate().filter(|&(bit, name)| value >> bit & 1 != 0 && !name.is_empty());
    let set: Vec<_> = set.map(|(_, name)| *name).collect();
    if set.is_empty() { none.to_owned() } else { set.join(", ") }
}

fn modifiers(opcode: Opcode, value: i64) -> String {
    let names: &[&str] = match inst_flags(opcode).contains(InstFlags::VOP3P) {
        true => &[
            "neg_lo",
            "neg_hi",
            "op_sel (the low half reads the high half)",
            "op_sel_hi (the high half reads the high half)",
        ],
        false => &["neg", "abs", "op_sel (reads the high half)", "op_sel of the result", "sext"],
    };
    set_bits(value, names, "no modifier")
}

fn cache_policy(value: i64, cpu: Cpu) -> String {
    if cpu.features().has(Feature::Gfx12Insts) {
        let scope = ["compute unit", "shader engine", "device", "system"][(value >> 3 & 3) as usize];
        return format!("temporal hint: {}, scope: {scope}", value & 7);
    }
    let names = match cpu.features().has(Feature::Gfx940Insts) {
        true => ["sc0", "nt", "", "swz", "sc1"],
        false => ["glc", "slc", "dlc", "swz", "scc"],
    };
    set_bits(value, &names, "the default cache policy")
}

fn lane_pattern(value: i64) -> Option<String> {
    let low = value & 15;
    Some(match value {
        0..=0xff => format!("quad_perm:[{},{},{},{}]", value & 3, value >> 2 & 3, value >> 4 & 3, value >> 6),
        0x101..=0x10f => format!("row_shl:{low}"),
        0x111..=0x11f => format!("row_shr:{low}"),
        0x121..=0x12f => format!("row_ror:{low}"),
        0x140 => "row_mirror".to_owned(),
        0x141 => "row_half_mirror".to_owned(),
        0x142 => "row_bcast:15".to_owned(),
        0x143 => "row_bcast:31".to_owned(),
        0x150..=0x15f => format!("each row reads its lane {low}"),
        0x160..=0x16f => format!("row_xmask:{low}"),
        _ => return None,
    })
}

/// The immediate of a wait or a no-op. A counter at its highest value is not waited for.
fn control(opcode: Opcode, value: i64, cpu: Cpu) -> Option<String> {
    let field = |shift: u32, bits: u32| value >> shift & ((1 << bits) - 1);
    let counters: Vec<(&str, i64, u32)> = match facts().opcode_name(opcode).trim_end_matches("_soft") {
        _ if opcode == op::S_NOP => return Some(format!("{} wait states", field(0, 16) + 1)),
        "S_WAITCNT" if cpu.features().has(Feature::Gfx11Insts) => {
            vec![("vmcnt", field(10, 6), 6), ("expcnt", field(0, 3), 3), ("lgkmcnt", field(4, 6), 6)]
        }
        "S_WAITCNT" => {
            let bits = if cpu.features().has(Feature::Gfx10Insts) { 6 } else { 4 };
            vec![
                ("vmcnt", field(0, 4) | field(14, 2) << 4, 6),
                ("expcnt", field(4, 3), 3),
                ("lgkmcnt", field(8, bits), bits),
            ]
        }
        "S_WAITCNT_DEPCTR" => {
            let fields = [
                ("sa_sdst", 0, 1),
                ("va_vcc", 1, 1),
                ("vm_vsrc", 2, 3),
                ("va_ssrc", 8, 1),
                ("va_sdst", 9, 3),
                ("va_vdst", 12, 4),
            ];
            fields.map(|(name, shift, bits)| (name, field(shift, bits), bits)).into()
        }
        name if name.starts_with("S_WAIT_") && name.matches("CNT").count() == 1 => {
            return Some(format!("waits until at most {value} are outstanding"));
        }
        _ => return None,
    };
    let waited = counters.iter().filter(|&&(_, count, bits)| count != (1 << bits) - 1);
    let waited: Vec<_> = waited.map(|(name, count, _)| format!("{name}({count})")).collect();
    Some(if waited.is_empty() { "waits for nothing".to_owned() } else { format!("waits for {}", waited.join(" ")) })
}

fn constant(kind: OperandType, value: i64) -> Option<String> {
    match kind {
        _ if !kind.is_source() => None,
        _ if (-16..=64).contains(&value) => Some(format!("the inline constant {value}")),
        OperandType::SrcFp32 | OperandType::InlineFp32 | OperandType::AccFp32 | OperandType::Kimm32 => {
            Some(format!("{:#x}, the float {:?}", value as u32, f32::from_bits(value as u32)))
        }
        OperandType::SrcFp64 | OperandType::InlineFp64 | OperandType::AccFp64 => {
            Some(format!("{value:#x}, the double {:?}", f64::from_bits(value as u64)))
        }
        _ => Some(i32::try_from(value).map_or_else(|_| format!("{value:#x}"), |value| format!("{value:#x}"))),
    }
}
