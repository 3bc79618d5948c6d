//! The order in which llc walks a hash table, where that shows in its output.

/// The hash of a number.
pub fn hash(number: u32) -> u32 {
    number.wrapping_mul(37)
}

pub fn hash_pair(first: u32, second: u32) -> u32 {
    let mixed = (u64::from(hash(first)) << 32 | u64::from(hash(second))).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    (mixed ^ mixed >> 31) as u32
}

/// `entries`, each with the hash of its key, as they lie in a table that they were put in one by one.
pub fn arranged<T>(entries: impl IntoIterator<Item = (u32, T)>) -> Vec<T> {
    arranged_from(0, entries)
}

/// The same for a table that starts with room for `size` entries.
pub fn arranged_from<T>(size: usize, entries: impl IntoIterator<Item = (u32, T)>) -> Vec<T> {
    let mut table: Vec<Option<(u32, T)>> = std::iter::repeat_with(|| None).take(size).collect();
    for (count, entry) in entries.into_iter().enumerate() {
        if (count + 1) * 4 >= table.len() * 3 {
            let larger = std::iter::repeat_with(|| None).take((table.len() * 2).max(64)).collect();
            std::mem::replace(&mut table, larger).into_iter().flatten().for_each(|old| insert(&mut table, old));
        }
        insert(&mut table, entry);
    }
    table.into_iter().flatten().map(|(_, value)| value).collect()
}

fn insert<T>(table: &mut [Option<(u32, T)>], entry: (u32, T)) {
    let mut place = entry.0 as usize % table.len();
    let mut stride = 0;
    while table[place].is_some() {
        stride += 1;
        place = (place + stride) % table.len();
    }
    table[place] = Some(entry);
}
