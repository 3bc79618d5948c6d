//! The phases that take a block's graph from the builder to MIR.

use crate::prelude::*;

/// `learn` sees the graph when it is legal.
pub(crate) fn run(d: &Dag, learn: impl FnOnce()) -> Result<()> {
    let result = match legalise(d) {
        Ok(()) => {
            learn();
            make_code(d).or_else(|error| d.trace_failure("has no code", error))
        }
        Err(error) => d.trace_failure("stopped", error),
    };
    d.set_stage(Stage::Built);
    d.trace_end_of_block();
    result
}

fn make_code(d: &Dag) -> Result<()> {
    phase(d, "selecting", crate::select::run)?;
    crate::emit::block(d, &crate::schedule::run(d)?);
    d.check()
}

fn legalise(d: &Dag) -> Result<()> {
    phase(d, "building", |_| Ok(()))?;
    phase(d, "combining", crate::combine::run)?;
    let has_changed = phase(d, "legalising types", crate::types::run)?;
    d.set_stage(Stage::LegalTypes);
    if has_changed {
        phase(d, "combining", crate::combine::run)?;
    }
    if phase(d, "legalising vectors", crate::operations::vectors::run)? {
        phase(d, "legalising types", crate::types::run)?;
        d.set_stage(Stage::LegalVectors);
        phase(d, "combining", crate::combine::run)?;
    }
    d.set_stage(Stage::LegalVectors);
    phase(d, "legalising operations", crate::operations::run)?;
    d.set_stage(Stage::LegalOperations);
    phase(d, "combining", crate::combine::run)
}

fn phase<T>(d: &Dag, name: &str, work: impl FnOnce(&Dag) -> Result<T>) -> Result<T> {
    let result = work(d)?;
    d.check()?;
    d.trace_phase(name);
    Ok(result)
}
