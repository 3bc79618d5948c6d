//! The types and banks of generic MIR.

use amdgpu::address_space::*;

use super::{Rows, Stretch};

/// The type or the bank at `word`: where it stands, its title and its rows.
pub(super) fn explain(line: &str, word: Stretch) -> Option<(Stretch, String, Rows)> {
    let row = |label: &str, text: String| (label.to_owned(), text);
    let (before, text) = (&line[..word.start], &line[word.clone()]);
    if before.ends_with(':')
        && before.contains('%')
        && let Some((title, holds)) = bank(text)
    {
        return Some((word, title, vec![row("holds", holds.to_owned())]));
    }
    let open = before.rfind('(').filter(|&open| !before[open..].contains(')'))? + 1;
    let stretch = open..open + line[open..].find(')')?;
    let ty = &line[stretch.clone()];
    let rows = match ty.strip_prefix('<').and_then(|it| it.strip_suffix('>')?.split_once(" x ")) {
        Some((lanes, element)) => {
            let (lanes, (bits, what)) = (lanes.parse::<u16>().ok()?, scalar(element)?);
            let size = format!("{} bits", u64::from(lanes) * u64::from(bits));
            vec![row("is", format!("a vector of {lanes}")), row("each", what), row("size", size)]
        }
        None => {
            let (bits, what) = scalar(ty)?;
            vec![row("is", what), row("size", format!("{bits} bit{}", if bits == 1 { "" } else { "s" }))]
        }
    };
    Some((stretch, format!("type {ty}"), rows))
}

fn bank(name: &str) -> Option<(String, &'static str)> {
    let holds = match name {
        "_" => return Some(("no bank yet".to_owned(), "a value whose bank regbankselect has still to choose")),
        "sgpr" => "one value for the whole wave, in scalar registers",
        "vgpr" => "a value for each lane, in vector registers",
        "agpr" => "a value for each lane, in the accumulation registers of matrix instructions",
        "vcc" => "a boolean for each lane, as one mask in scalar registers",
        _ => return None,
    };
    Some((format!("register bank {name}"), holds))
}

/// The size in bits, and what it is.
fn scalar(ty: &str) -> Option<(u32, String)> {
    if let Some(bits) = ty.strip_prefix('s') {
        return Some(match bits.parse().ok()? {
            1 => (1, "a boolean: one for the wave or one for each lane, as its bank says".to_owned()),
            bits => (bits, "a scalar: an integer or a float, as the operation reads it".to_owned()),
        });
    }
    let (bits, target) = match ty.strip_prefix('p')?.parse().ok()? {
        FLAT => (64, "a flat pointer, to global, LDS or scratch memory"),
        GLOBAL => (64, "a pointer to global memory"),
        REGION => (32, "a pointer to GDS"),
        LOCAL => (32, "a pointer to LDS"),
        CONSTANT => (64, "a pointer to constant memory"),
        PRIVATE => (32, "a pointer to scratch memory"),
        CONSTANT_32_BIT => (32, "the low half of a pointer to constant memory"),
        BUFFER_FAT_POINTER => (160, "a buffer descriptor with an offset"),
        BUFFER_RESOURCE => (128, "a buffer descriptor"),
        BUFFER_STRIDED_POINTER => (192, "a buffer descriptor with an index and an offset"),
        _ => (64, "a pointer to an address space that the target does not define"),
    };
    Some((bits, target.to_owned()))
}
