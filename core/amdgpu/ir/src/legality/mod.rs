//! What is legal on each subtarget. The facts crate's generator makes `rules.bin`, which lies here so that a page that
//! runs only machine passes does not download it.

mod inputs;

use std::sync::{Mutex, PoisonError};

use amdgpu::Subtarget;
use amdgpu::subtarget::Generation;
use amdgpu_facts::Feature;
use ir_analysis::legality::{Legality, Rules};

static RULES: &[u8] = include_bytes!("rules.bin");

enum Input {
    Has(Feature),
    Since(Generation),
}

pub fn legality_of(st: &Subtarget) -> &'static Legality {
    static KNOWN: Mutex<Vec<(Subtarget, &'static Legality)>> = Mutex::new(Vec::new());
    let mut known = KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(&(_, legality)) = known.iter().find(|entry| entry.0 == *st) {
        return legality;
    }
    let new = Rules(RULES).apply(|input| match inputs::INPUTS[input] {
        Input::Has(feature) => st.has(feature),
        Input::Since(generation) => st.generation() >= generation,
    });
    let equal = known.iter().map(|entry| entry.1).find(|&old| *old == new);
    let legality = equal.unwrap_or_else(|| Box::leak(Box::new(new)));
    known.push((*st, legality));
    legality
}
