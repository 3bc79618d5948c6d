//! The phases that take a block's graph from the builder to MIR.

use crate::prelude::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    Build,
    Combine,
    Types,
    CombineTypes,
    Vectors,
    TypesAgain,
    CombineVectors,
    Operations,
    CombineOperations,
    Select,
}

impl Phase {
    pub const ALL: [Phase; 10] = {
        use Phase::*;
        [
            Build,
            Combine,
            Types,
            CombineTypes,
            Vectors,
            TypesAgain,
            CombineVectors,
            Operations,
            CombineOperations,
            Select,
        ]
    };

    /// Its name in the timeline. llc has none for it.
    pub fn name(self) -> &'static str {
        match self {
            Phase::Build => "dag-build",
            Phase::Combine | Phase::CombineTypes | Phase::CombineVectors | Phase::CombineOperations => "dag-combine",
            Phase::Types | Phase::TypesAgain => "dag-legalize-types",
            Phase::Vectors => "dag-legalize-vectors",
            Phase::Operations => "dag-legalize",
            Phase::Select => "dag-select",
        }
    }

    fn activity(self) -> &'static str {
        match self {
            Phase::Build => "building",
            Phase::Combine | Phase::CombineTypes | Phase::CombineVectors | Phase::CombineOperations => "combining",
            Phase::Types | Phase::TypesAgain => "legalising types",
            Phase::Vectors => "legalising vectors",
            Phase::Operations => "legalising operations",
            Phase::Select => "selecting",
        }
    }
}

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
    phase(d, Phase::Select, true, crate::select::run)?;
    crate::emit::block(d, &crate::schedule::run(d)?);
    d.check()
}

fn legalise(d: &Dag) -> Result<()> {
    phase(d, Phase::Build, true, |_| Ok(()))?;
    phase(d, Phase::Combine, true, crate::combine::run)?;
    let had_illegal_types = phase(d, Phase::Types, true, crate::types::run)?;
    d.set_stage(Stage::LegalTypes);
    phase(d, Phase::CombineTypes, had_illegal_types, crate::combine::run)?;
    let had_illegal_vectors = phase(d, Phase::Vectors, true, crate::operations::vectors::run)?;
    phase(d, Phase::TypesAgain, had_illegal_vectors, crate::types::run)?;
    d.set_stage(Stage::LegalVectors);
    phase(d, Phase::CombineVectors, had_illegal_vectors, crate::combine::run)?;
    phase(d, Phase::Operations, true, crate::operations::run)?;
    d.set_stage(Stage::LegalOperations);
    phase(d, Phase::CombineOperations, true, crate::combine::run)
}

/// A film shows a phase that is not needed as one that changes nothing.
fn phase<T: Default>(d: &Dag, phase: Phase, is_needed: bool, work: impl FnOnce(&Dag) -> Result<T>) -> Result<T> {
    d.filmed(phase, || {
        if !is_needed {
            return Ok(T::default());
        }
        let result = work(d)?;
        d.check()?;
        d.trace_phase(phase.activity());
        Ok(result)
    })
}
