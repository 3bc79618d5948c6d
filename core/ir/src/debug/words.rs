//! Numbers and sets of bits that debug metadata writes as words.

/// Names for some numbers.
#[derive(Clone, Copy)]
pub(crate) struct Words {
    pub prefix: &'static str,
    /// Runs of consecutive numbers: the first, and the names without the prefix.
    pub runs: &'static [(u64, &'static str)],
}

impl Words {
    pub(crate) fn entries(self) -> impl Iterator<Item = (u64, &'static str)> {
        self.runs.iter().flat_map(|&(first, names)| (first..).zip(names.split(' ')))
    }

    pub(crate) fn number(self, word: &str) -> Option<u64> {
        let name = word.strip_prefix(self.prefix)?;
        self.entries().find(|entry| entry.1 == name).map(|entry| entry.0)
    }

    pub(crate) fn word(self, number: u64) -> Option<String> {
        self.entries().find(|entry| entry.0 == number).map(|entry| format!("{}{}", self.prefix, entry.1))
    }
}

pub(super) const CHECKSUMS: Words = Words { prefix: "CSK_", runs: &[(1, "MD5 SHA1 SHA256")] };
pub(super) const EMISSIONS: Words =
    Words { prefix: "", runs: &[(0, "NoDebug FullDebug LineTablesOnly DebugDirectivesOnly")] };
pub(super) const NAME_TABLES: Words = Words { prefix: "", runs: &[(0, "Default GNU None Apple")] };
pub(super) const FIXED_POINTS: Words = Words { prefix: "", runs: &[(0, "Binary Decimal Rational")] };

/// Names for bits.
#[derive(Clone, Copy)]
pub(crate) struct FlagWords {
    prefix: &'static str,
    /// Those that are printed first: the bits looked at, their value, and the name.
    groups: &'static [(u64, u64, &'static str)],
    /// From bit 0 on, with `-` for a bit that has no name of its own.
    bits: &'static str,
}

pub(super) const FLAGS: FlagWords = FlagWords {
    prefix: "DIFlag",
    groups: &[
        (3, 1, "Private"),
        (3, 2, "Protected"),
        (3, 3, "Public"),
        (3 << 16, 1 << 16, "SingleInheritance"),
        (3 << 16, 2 << 16, "MultipleInheritance"),
        (3 << 16, 3 << 16, "VirtualInheritance"),
        (0x24, 0x24, "IndirectVirtualBase"),
    ],
    bits: "- - FwdDecl AppleBlock ReservedBit4 Virtual Artificial Explicit Prototyped ObjcClassComplete ObjectPointer \
           Vector StaticMember LValueReference RValueReference ExportSymbols - - IntroducedVirtual BitField NoReturn - \
           TypePassByValue TypePassByReference EnumClass Thunk NonTrivial BigEndian LittleEndian AllCallsDescribed \
           NameIsSimplified",
};

pub(crate) const SUBPROGRAM_FLAGS: FlagWords = FlagWords {
    prefix: "DISPFlag",
    groups: &[],
    bits: "Virtual PureVirtual LocalToUnit Definition Optimized Pure Elemental Recursive MainSubprogram Deleted - \
           ObjCDirect",
};

impl FlagWords {
    fn entries(self) -> impl Iterator<Item = (u64, u64, &'static str)> {
        let single = self.bits.split(' ').enumerate().map(|(bit, name)| (1 << bit, 1 << bit, name));
        self.groups.iter().copied().chain(single.filter(|entry| entry.2 != "-"))
    }

    pub(crate) fn number(self, word: &str) -> Option<u64> {
        let name = word.strip_prefix(self.prefix)?;
        self.entries().find(|entry| entry.2 == name).map(|entry| entry.1)
    }

    /// `DIFlagPublic | DIFlagPrototyped`, or `0`.
    pub(crate) fn words(self, mut bits: u64) -> String {
        let mut words = Vec::new();
        for (mask, value, name) in self.entries() {
            if bits & mask == value {
                words.push(format!("{}{name}", self.prefix));
                bits &= !mask;
            }
        }
        if bits != 0 || words.is_empty() {
            words.push(bits.to_string());
        }
        words.join(" | ")
    }
}
