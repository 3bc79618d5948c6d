//! No input makes mirscope panic, hang or take memory without bound.

mod damage;
mod limits;
mod mutations;
mod stages;
mod targets;

use std::fs;
use std::path::Path;

/// The text of each file with this suffix under `folder`, which is relative to this crate.
fn texts_under(folder: impl AsRef<Path>, suffix: &str) -> Vec<String> {
    let entries = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(folder)).unwrap();
    let mut paths: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    let texts = paths.into_iter().flat_map(|path| match path.extension() {
        _ if path.is_dir() => texts_under(path, suffix),
        Some(extension) if extension == suffix => vec![fs::read_to_string(path).unwrap()],
        _ => Vec::new(),
    });
    texts.collect()
}
