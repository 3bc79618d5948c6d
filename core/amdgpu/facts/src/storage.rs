//! Where the tables lie. Natively they are read in place, and in wasm from what `packing.rs` unpacks.

#[cfg(not(target_arch = "wasm32"))]
mod native {
    use mir::facts::blob::Blob;

    // An array and not a reference: rustc copies nameless data into each unit of code generation that points into it.
    static BYTES: [u8; include_bytes!("generated/facts.bin").len()] = *include_bytes!("generated/facts.bin");

    pub const fn blob() -> Blob {
        Blob(&BYTES)
    }

    pub struct Table<T>(pub T);

    impl<T> std::ops::Deref for Table<T> {
        type Target = T;

        #[inline(always)]
        fn deref(&self) -> &T {
            &self.0
        }
    }
}

#[cfg(target_arch = "wasm32")]
mod wasm {
    use std::sync::LazyLock;

    use mir::facts::blob::Blob;

    pub type Table<T> = LazyLock<T>;

    pub fn blob() -> Blob {
        static PACKED: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/facts.packed"));
        static BYTES: LazyLock<Vec<u8>> = LazyLock::new(|| crate::packing::unpack(PACKED));
        Blob(&BYTES)
    }
}

#[cfg(not(target_arch = "wasm32"))]
pub use native::{Table, blob};
#[cfg(target_arch = "wasm32")]
pub use wasm::{Table, blob};

/// The value of a `static` [`Table`], read from [`blob`]: while compiling where that is possible, else on first use.
macro_rules! table {
    ($read:expr) => {{
        #[cfg(not(target_arch = "wasm32"))]
        let table = $crate::storage::Table($read);
        #[cfg(target_arch = "wasm32")]
        let table = $crate::storage::Table::new((|| $read) as fn() -> _);
        table
    }};
}

pub(crate) use table;
