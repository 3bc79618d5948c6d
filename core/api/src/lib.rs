//! What goes into mirscope and what comes out, without the compiler.
//!
//! The `mirscope` crate re-exports all of this. It stands apart so that the page can hold a [`Request`], draw a
//! [`Report`] and read a [`link`] before the compiler has been downloaded.
//!
//! Every type can grow: start from `Default` and set the fields that you need. Lines and columns count from 1, and
//! columns count characters.

mod changes;
mod contrast;
mod embed;
pub mod link;
mod log;
mod markdown;
mod message;
mod pane;
mod pressure;
mod reduce;
mod report;
mod request;
mod text;

pub use changes::Hunk;
pub use contrast::*;
pub use log::*;
pub use markdown::{Comment, MAX_COMMENT};
pub use message::*;
pub use pane::*;
pub use pressure::*;
pub use reduce::*;
pub use report::*;
pub use request::*;
pub use text::decode_text;

/// The release of LLVM whose llc mirscope matches.
pub const LLVM_VERSION: &str = "22.1.8";

/// The largest input, in bytes.
pub const MAX_INPUT: usize = 32 << 20;

/// How many CPUs can be compared at once.
pub const MAX_COMPARED: usize = 3;

/// Declares structs that can gain fields without breaking programs or saved JSON.
macro_rules! growing {
    ($($item:item)*) => {$(
        #[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
        #[serde(default, rename_all = "camelCase")]
        #[non_exhaustive]
        $item
    )*};
}

/// Declares plain enums that can gain variants.
macro_rules! choices {
    ($($item:item)*) => {$(
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
        #[serde(rename_all = "camelCase")]
        #[non_exhaustive]
        $item
    )*};
}

use {choices, growing};

/// A struct literal for the types of this crate, which other crates cannot write directly. Fields that are left out
/// take their defaults.
///
/// ```
/// let options = mirscope_api::make!(mirscope_api::Options { pipeline: true });
/// assert!(options.pipeline && options.cpu.is_none());
/// ```
#[macro_export]
macro_rules! make {
    ($($name:ident)::+ { $($field:ident $(: $value:expr)?),* $(,)? }) => {{
        let mut made = $($name)::+::default();
        $(made.$field = $crate::make!(@value $field $($value)?);)*
        made
    }};
    (@value $field:ident) => { $field };
    (@value $field:ident $value:expr) => { $value };
}
