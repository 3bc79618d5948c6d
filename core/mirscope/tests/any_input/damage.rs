//! Changes a text by a word or a line. Shared with `cargo fuzz`.

#[rustfmt::skip]
const ODD_WORDS: [&str; 20] = [
    "0", "1", "-1", "63", "256", "65536", "2147483648", "4294967295", "9223372036854775807", "-9223372036854775808",
    "18446744073709551615", "", "é", "$noreg", "undef ", "\"", "\n", "{{", "[[", "\\",
];

pub struct Random(u64);

impl Random {
    pub fn new(seed: u64) -> Random {
        Random(seed.wrapping_mul(0x9e37_79b9_7f4a_7c15))
    }

    pub fn below(&mut self, limit: usize) -> usize {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 >> 33) as usize % limit.max(1)
    }

    pub fn pick<'a>(&mut self, list: &[&'a str]) -> &'a str {
        list.get(self.below(list.len())).copied().unwrap_or_default()
    }
}

fn words(text: &str) -> Vec<&str> {
    let is_word = |letter: char| letter.is_alphanumeric() || "_$%.".contains(letter);
    let cuts = text.char_indices().zip(text.chars().skip(1)).filter(|&((_, a), b)| !is_word(a) || !is_word(b));
    let ends = cuts.map(|((at, letter), _)| at + letter.len_utf8()).chain([text.len()]);
    ends.scan(0, |start, end| Some(&text[std::mem::replace(start, end)..end])).collect()
}

/// Most changes keep the text well formed, so that they reach what lies behind the parser.
pub fn mutate(text: &str, other: &str, random: &mut Random) -> String {
    let kind = random.below(8);
    let split = |text| if kind < 2 { str::split_inclusive(text, '\n').collect() } else { words(text) };
    let (mut parts, foreign): (Vec<&str>, Vec<&str>) = (split(text), split(other));
    let is_suited = |part: &str| match kind {
        2 | 3 => part.starts_with(|letter: char| letter.is_ascii_digit()),
        4 | 5 => part.starts_with(['$', '%']),
        _ => !part.trim().is_empty(),
    };
    let places: Vec<usize> = (0..parts.len()).filter(|&index| is_suited(parts[index])).collect();
    let Some(&at) = places.get(random.below(places.len())) else { return text.into() };
    let alike: Vec<&str> =
        parts.iter().copied().filter(|part| part.chars().next() == parts[at].chars().next()).collect();
    parts[at] = match kind {
        0 => "",
        1 | 6 => random.pick(&foreign),
        2 | 3 => random.pick(&ODD_WORDS[..11]),
        4 | 5 => random.pick(&alike),
        _ => random.pick(&ODD_WORDS),
    };
    parts.concat()
}
