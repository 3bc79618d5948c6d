//! The operand of `S_DELAY_ALU` in MIR: `.id0_VALU_DEP_1_skip_NEXT_id1_SALU_CYCLE_1`.

/// Each kind of dependency with the value below its first.
const KINDS: [(&str, i64); 3] = [("SALU_CYCLE_", 8), ("TRANS32_DEP_", 4), ("VALU_DEP_", 0)];

fn dependency(id: i64) -> String {
    let kind = KINDS.iter().find(|&&(_, base)| id > base || id == 8);
    kind.map_or("NONE".to_owned(), |(name, base)| format!("{name}{}", id - base))
}

pub fn format(value: i64) -> String {
    let (first, skip, second) = (dependency(value & 0xf), value >> 4 & 7, value >> 7 & 0xf);
    match skip {
        0 if second == 0 => format!(".id0_{first}"),
        0 => format!(".id0_{first}_skip_SAME_id1_{}", dependency(second)),
        1 => format!(".id0_{first}_skip_NEXT_id1_{}", dependency(second)),
        _ => format!(".id0_{first}_skip_SKIP_{}_id1_{}", skip - 1, dependency(second)),
    }
}

pub fn parse(text: &str) -> Option<i64> {
    let number = |digits: &str| digits.parse::<u16>().ok().map(i64::from);
    let id = |text: &str| match text {
        "NONE" => Some(0),
        _ => KINDS.iter().find_map(|(name, base)| Some(base + number(text.strip_prefix(name)?)?)),
    };
    let text = text.strip_prefix(".id0_")?;
    let Some((first, rest)) = text.split_once("_skip_") else { return id(text) };
    let (skip, second) = rest.split_once("_id1_")?;
    let skip = match skip {
        "SAME" => 0,
        "NEXT" => 1,
        _ => number(skip.strip_prefix("SKIP_")?)? + 1,
    };
    Some(id(first)? | skip << 4 | id(second)? << 7)
}
