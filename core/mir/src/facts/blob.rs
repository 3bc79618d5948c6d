//! Tables that are read in place from a byte string.
//!
//! A blob is a row of sections: a byte with the name's length, the name, four bytes with the data's length, the data (under
//! 16 MiB). Numbers are little-endian. Tables are stored by column, since that compresses best. Sections are found by `const`
//! functions, so a `static` made from a blob costs nothing at start-up.

use std::marker::PhantomData;

#[derive(Clone, Copy)]
pub struct Blob(pub &'static [u8]);

impl Blob {
    /// The section whose name is `name` followed by `part`. A missing section is empty.
    const fn section(self, name: &str, part: &str) -> &'static [u8] {
        // Plain indexing, since every call costs the compiler's interpreter dearly.
        let (bytes, end, wanted) = (self.0, self.0.len(), name.len() + part.len());
        let mut at = 0;
        while at < end {
            let name_len = bytes[at] as usize;
            let data = at + name_len + 5;
            let len = bytes[data - 4] as usize | (bytes[data - 3] as usize) << 8 | (bytes[data - 2] as usize) << 16;
            if name_len == wanted && holds(bytes, at + 1, name) && holds(bytes, at + 1 + name.len(), part) {
                return bytes.split_at(data).1.split_at(len).0;
            }
            at = data + len;
        }
        &[]
    }

    const fn part<T, const N: usize>(self, name: &str, part: &str) -> Column<T, N> {
        Column(self.section(name, part).as_chunks().0, PhantomData)
    }

    pub const fn column<T, const N: usize>(self, name: &str) -> Column<T, N> {
        self.part(name, "")
    }

    pub const fn lists<T, const N: usize>(self, name: &str) -> Lists<T, N> {
        Lists { ids: self.part(name, ".ids"), starts: self.part(name, ".starts"), items: self.part(name, ".items") }
    }

    pub const fn names(self, name: &str) -> Names {
        let (stride_log2, length_first) = match self.section(name, ".form") {
            [stride_log2, length_first] => (*stride_log2, *length_first != 0),
            _ => (0, false),
        };
        Names {
            text: self.section(name, ".text"),
            starts: self.part(name, ".starts"),
            lengths: self.part(name, ".lengths"),
            sorted: self.part(name, ".sorted"),
            segments: self.part(name, ".segments"),
            stride_log2,
            length_first,
        }
    }
}

const fn holds(bytes: &[u8], at: usize, text: &str) -> bool {
    let (text, len, mut i) = (text.as_bytes(), text.len(), 0);
    while i < len && bytes[at + i] == text[i] {
        i += 1;
    }
    i == len
}

/// A number that takes `N` bytes in a blob.
pub trait Cell<const N: usize>: Copy + Default + 'static {
    fn read(bytes: [u8; N]) -> Self;
    fn write(self) -> [u8; N];
}

macro_rules! cells {
    ($($number:ty: $size:literal),*) => {$(
        impl Cell<$size> for $number {
            #[inline(always)]
            fn read(bytes: [u8; $size]) -> Self {
                Self::from_le_bytes(bytes)
            }
            fn write(self) -> [u8; $size] {
                self.to_le_bytes()
            }
        }
    )*};
}
cells!(u8: 1, u16: 2, i16: 2, u32: 4, u64: 8);

/// An array of numbers. Rows past the end read as zero, so trailing zeros need not be stored.
#[derive(Clone, Copy)]
pub struct Column<T, const N: usize>(&'static [[u8; N]], PhantomData<T>);

pub type U8s = Column<u8, 1>;
pub type U16s = Column<u16, 2>;
pub type U32s = Column<u32, 4>;
pub type U64s = Column<u64, 8>;

impl<T: Cell<N>, const N: usize> Column<T, N> {
    pub(super) fn new(cells: &'static [[u8; N]]) -> Self {
        Column(cells, PhantomData)
    }

    #[inline(always)]
    pub fn at(self, row: usize) -> T {
        if row < self.0.len() { T::read(self.0[row]) } else { T::default() }
    }

    #[inline(always)]
    pub fn len(self) -> usize {
        self.0.len()
    }

    pub fn is_empty(self) -> bool {
        self.0.is_empty()
    }

    #[inline]
    pub fn iter(self) -> impl ExactSizeIterator<Item = T> + DoubleEndedIterator + Clone + use<T, N> {
        self.0.iter().map(|bytes| T::read(*bytes))
    }

    #[inline(always)]
    pub fn slice(self, start: usize, end: usize) -> Self {
        Column(&self.0[start..end], PhantomData)
    }

    /// The first row that holds `value`, in a sorted column.
    pub fn search(self, value: T) -> Option<usize>
    where
        T: Ord,
    {
        let row = self.0.partition_point(|bytes| T::read(*bytes) < value);
        (row < self.len() && self.at(row) == value).then_some(row)
    }
}

impl U8s {
    pub fn bytes(self) -> &'static [u8] {
        self.0.as_flattened()
    }
}

impl U32s {
    /// Reads the column as a bit set.
    #[inline(always)]
    pub fn bit(self, index: usize) -> bool {
        self.at(index / 32) >> (index % 32) & 1 != 0
    }

    /// The members of the bit set, in rising order.
    pub fn ones(self) -> impl Iterator<Item = usize> + Clone {
        self.iter().enumerate().flat_map(|(index, mut word)| {
            std::iter::from_fn(move || {
                let bit = word.trailing_zeros() as usize;
                word &= word.wrapping_sub(1);
                (bit < 32).then_some(index * 32 + bit)
            })
        })
    }
}

/// A list of numbers for each row. Equal lists are stored once.
#[derive(Clone, Copy)]
pub struct Lists<T, const N: usize> {
    ids: U16s,
    starts: U32s,
    items: Column<T, N>,
}

pub type U8Lists = Lists<u8, 1>;
pub type U16Lists = Lists<u16, 2>;
pub type U32Lists = Lists<u32, 4>;
pub type U64Lists = Lists<u64, 8>;

impl<T: Cell<N>, const N: usize> Lists<T, N> {
    /// List 0 is the empty one, which rows past the end have too.
    #[inline(always)]
    pub fn at(&self, row: usize) -> Column<T, N> {
        let id = self.ids.at(row) as usize;
        self.items.slice(self.starts.at(id) as usize, self.starts.at(id + 1) as usize)
    }
}

/// A name for each row, searchable in both directions.
#[derive(Clone, Copy)]
pub struct Names {
    text: &'static [u8],
    /// The start of every `1 << stride_log2`th name. The names between follow one another.
    starts: U32s,
    lengths: U16s,
    /// For each place in sorted order, its row minus that place: long runs of one value.
    sorted: U16s,
    /// The ends of the ranges of places that are each sorted on their own.
    segments: U32s,
    stride_log2: u8,
    /// Shorter names sort first, which keeps `r9` before `r10`.
    length_first: bool,
}

impl Names {
    pub fn len(&self) -> usize {
        self.lengths.len()
    }

    pub fn is_empty(&self) -> bool {
        self.lengths.is_empty()
    }

    fn bytes(&self, row: usize) -> &'static [u8] {
        if row >= self.len() {
            return &[];
        }
        let group = row >> self.stride_log2;
        let earlier = self.lengths.slice(group << self.stride_log2, row);
        let start = self.starts.at(group) as usize + earlier.iter().map(usize::from).sum::<usize>();
        &self.text[start..start + self.lengths.at(row) as usize]
    }

    pub fn at(&self, row: usize) -> &'static str {
        std::str::from_utf8(self.bytes(row)).unwrap_or_default()
    }

    pub fn find(&self, name: &str) -> Option<usize> {
        let mut start = 0;
        for end in self.segments.iter() {
            let (mut low, mut high) = (start, end as usize);
            while low < high {
                let middle = (low + high) / 2;
                let row = self.sorted.at(middle).wrapping_add(middle as u16) as usize;
                let found = self.bytes(row);
                let by_length =
                    if self.length_first { found.len().cmp(&name.len()) } else { std::cmp::Ordering::Equal };
                match by_length.then_with(|| found.cmp(name.as_bytes())) {
                    std::cmp::Ordering::Less => low = middle + 1,
                    std::cmp::Ordering::Equal => return Some(row),
                    std::cmp::Ordering::Greater => high = middle,
                }
            }
            start = end as usize;
        }
        None
    }
}
