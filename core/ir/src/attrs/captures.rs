//! What a callee may keep of a pointer: the `captures(...)` attribute.

use std::fmt;
use std::ops::{BitAnd, BitOr};

bitflags::bitflags! {
    /// The stronger of each pair includes the weaker.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub struct CaptureParts: u8 {
        const ADDRESS_IS_NULL = 1;
        const ADDRESS = 0b11;
        const READ_PROVENANCE = 1 << 2;
        const PROVENANCE = 0b1100;
    }
}

impl CaptureParts {
    pub(crate) const WORDS: [(&str, CaptureParts); 4] = [
        ("address_is_null", Self::ADDRESS_IS_NULL),
        ("address", Self::ADDRESS),
        ("read_provenance", Self::READ_PROVENANCE),
        ("provenance", Self::PROVENANCE),
    ];

    /// Whether memory can be reached through what is kept.
    pub fn has_provenance(self) -> bool {
        self.intersects(CaptureParts::PROVENANCE)
    }
}

impl fmt::Display for CaptureParts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let halves = [*self & Self::ADDRESS, *self & Self::PROVENANCE];
        let words: Vec<_> = Self::WORDS.iter().filter(|(_, part)| halves.contains(part)).map(|word| word.0).collect();
        if words.is_empty() { f.write_str("none") } else { f.write_str(&words.join(", ")) }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Captures {
    /// By any way but the result.
    pub other: CaptureParts,
    pub returned: CaptureParts,
}

impl Captures {
    pub const NONE: Captures = Captures { other: CaptureParts::empty(), returned: CaptureParts::empty() };
    pub const ALL: Captures = Captures { other: CaptureParts::all(), returned: CaptureParts::all() };

    /// What is kept by either way.
    pub fn overall(self) -> CaptureParts {
        self.other | self.returned
    }

    pub fn is_none(self) -> bool {
        self == Captures::NONE
    }
}

impl BitOr for Captures {
    type Output = Captures;

    fn bitor(self, with: Captures) -> Captures {
        Captures { other: self.other | with.other, returned: self.returned | with.returned }
    }
}

impl BitAnd for Captures {
    type Output = Captures;

    fn bitand(self, with: Captures) -> Captures {
        Captures { other: self.other & with.other, returned: self.returned & with.returned }
    }
}

/// What stands between the parentheses.
impl fmt::Display for Captures {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Captures { other, returned } = self;
        if other == returned {
            other.fmt(f)
        } else if other.is_empty() {
            write!(f, "ret: {returned}")
        } else {
            write!(f, "{other}, ret: {returned}")
        }
    }
}
