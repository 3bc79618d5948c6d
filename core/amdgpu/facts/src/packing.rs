//! The form that the facts take in wasm, where they are downloaded: it compresses to half the size.
//!
//! It has the sections of a blob. Columns that count upwards hold the steps from row to row, and a long sorted list of
//! names holds only what each adds to the one before. `build.rs` packs, and the first use of a table unpacks.

/// Lists of names whose `.text` is shortened. Their `.starts` and `.lengths` follow from it.
const SORTED_NAMES: [&str; 2] = ["op.name", "intrinsic.name"];
/// A byte from this one up starts a name, and counts the letters to take off the end of the one before.
const NEXT_NAME: u8 = 0x80;
const NAMES_PER_START: usize = 16;

/// The width in bytes of a column's numbers, if it is stored as steps. Each was found to compress better so.
fn step_width(name: &str) -> Option<usize> {
    const COUNTING: [&str; 8] = [
        "op.shape",
        "image.form",
        "reg.encoding",
        "reg.first_unit",
        "unit.roots.items",
        "index.compose.items",
        "map.encoded.items",
        "dual.pairs.items",
    ];
    // These follow no order.
    const SCATTERED: [&str; 2] = ["op.cpus.ids", "shape.named.ids"];
    match name.rsplit('.').next() {
        Some("starts") => Some(4),
        Some("ids" | "lengths" | "sorted") if !SCATTERED.contains(&name) => Some(2),
        _ => COUNTING.contains(&name).then_some(2),
    }
}

fn sections(mut blob: &[u8]) -> impl Iterator<Item = (&str, &[u8])> {
    std::iter::from_fn(move || {
        let (&name_length, rest) = blob.split_first()?;
        let (name, rest) = rest.split_at(name_length.into());
        let (&length, rest) = rest.split_first_chunk()?;
        let data;
        (data, blob) = rest.split_at(u32::from_le_bytes(length) as usize);
        Some((std::str::from_utf8(name).ok()?, data))
    })
}

fn add_section(blob: &mut Vec<u8>, name: &str, part: &str, data: &[u8]) {
    let (name_length, length) = ([(name.len() + part.len()) as u8], (data.len() as u32).to_le_bytes());
    for bytes in [&name_length, name.as_bytes(), part.as_bytes(), &length, data] {
        blob.extend_from_slice(bytes);
    }
}

/// The list in [`SORTED_NAMES`] that a section belongs to, and which part of it the section is.
fn list_and_part(name: &str) -> Option<(&str, &str)> {
    SORTED_NAMES.into_iter().find_map(|list| Some((list, name.strip_prefix(list)?)))
}

#[allow(dead_code, reason = "the library only unpacks")]
pub fn pack(blob: &[u8]) -> Vec<u8> {
    let mut packed = Vec::new();
    for (name, data) in sections(blob) {
        match (list_and_part(name), step_width(name)) {
            (Some((_, ".starts" | ".lengths")), _) => {}
            (Some((list, ".text")), _) => {
                let lengths = sections(blob).find(|(name, _)| list_and_part(name) == Some((list, ".lengths")));
                add_section(&mut packed, name, "", &shorten_names(data, lengths.expect("names have lengths").1));
            }
            (_, Some(width)) => add_section(&mut packed, name, "", &to_steps(data, width)),
            (_, None) => add_section(&mut packed, name, "", data),
        }
    }
    packed
}

#[allow(dead_code, reason = "the build script only packs")]
pub fn unpack(packed: &[u8]) -> Vec<u8> {
    let mut blob = Vec::with_capacity(packed.len() * 2);
    for (name, data) in sections(packed) {
        match (list_and_part(name), step_width(name)) {
            (Some((list, ".text")), _) => add_names(&mut blob, list, data),
            (_, Some(width)) => add_section(&mut blob, name, "", &from_steps(data, width)),
            (_, None) => add_section(&mut blob, name, "", data),
        }
    }
    blob
}

/// A zero, which stands for "none", stays one. Any other number becomes its step from the last such, where 1, 2, 3, 4
/// stand for 0, -1, 1, -2. Both are written in LEB128.
fn to_steps(column: &[u8], width: usize) -> Vec<u8> {
    let (mut steps, mut last) = (Vec::new(), 0);
    for bytes in column.chunks(width) {
        let number = bytes.iter().rev().fold(0, |high, &byte| high << 8 | i64::from(byte));
        let mut code = 0;
        if number != 0 {
            let step = number - std::mem::replace(&mut last, number);
            code = if step < 0 { -2 * step } else { 2 * step + 1 };
        }
        while code >= 0x80 {
            steps.push(code as u8 | 0x80);
            code >>= 7;
        }
        steps.push(code as u8);
    }
    steps
}

fn from_steps(steps: &[u8], width: usize) -> Vec<u8> {
    let (mut column, mut last) = (Vec::with_capacity(steps.len() * width), 0);
    for digits in steps.split_inclusive(|&digit| digit < 0x80) {
        let code = digits.iter().rev().fold(0, |high, &digit| high << 7 | i64::from(digit & 0x7f));
        last += if code % 2 == 0 { -code / 2 } else { code / 2 };
        let number = if code == 0 { 0 } else { last };
        (0..width).for_each(|place| column.push((number >> (8 * place)) as u8));
    }
    column
}

fn shorten_names(mut text: &[u8], lengths: &[u8]) -> Vec<u8> {
    let (mut short, mut last) = (Vec::new(), &text[..0]);
    for &length in lengths.as_chunks().0 {
        let name;
        (name, text) = text.split_at(u16::from_le_bytes(length).into());
        let shared = name.iter().zip(last).take_while(|(a, b)| a == b).count();
        assert!(name.is_ascii() && name.len() < NEXT_NAME.into(), "a name cannot be packed");
        short.push(NEXT_NAME + (last.len() - shared) as u8);
        short.extend(&name[shared..]);
        last = name;
    }
    short
}

fn add_names(blob: &mut Vec<u8>, list: &str, short: &[u8]) {
    let [mut name, mut text, mut starts, mut lengths] = [const { Vec::new() }; 4];
    for (row, entry) in short.chunk_by(|_, &next| next < NEXT_NAME).enumerate() {
        name.truncate(name.len() - usize::from(entry[0] - NEXT_NAME));
        name.extend_from_slice(&entry[1..]);
        if row % NAMES_PER_START == 0 {
            starts.extend_from_slice(&(text.len() as u32).to_le_bytes());
        }
        lengths.extend_from_slice(&(name.len() as u16).to_le_bytes());
        text.extend_from_slice(&name);
    }
    for (part, data) in [(".text", text), (".starts", starts), (".lengths", lengths)] {
        add_section(blob, list, part, &data);
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn unpacking_gives_the_facts_back() {
        let facts = include_bytes!("generated/facts.bin");
        let packed = super::pack(facts);
        assert!(packed.len() < facts.len() && super::unpack(&packed) == facts);
    }
}
