//! Packs the facts for wasm.

#[path = "src/packing.rs"]
mod packing;

use std::path::Path;
use std::{env, fs, io};

const FACTS: &str = "src/generated/facts.bin";

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed={FACTS}");
    if env::var("CARGO_CFG_TARGET_ARCH").is_ok_and(|arch| arch == "wasm32") {
        let folder = env::var_os("OUT_DIR").ok_or(io::ErrorKind::NotFound)?;
        fs::write(Path::new(&folder).join("facts.packed"), packing::pack(&fs::read(FACTS)?))?;
    }
    Ok(())
}
