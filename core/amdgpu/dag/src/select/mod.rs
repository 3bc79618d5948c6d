//! The target's selection rules, and the words that they use. A subject is a file of rules, with a module for its words.

mod addresses;
mod afterwards;
mod buffers;
mod canonical;
mod constants;
mod control;
mod effects;
mod floats;
mod images;
mod integer;
mod lanes;
pub mod language;
pub(crate) mod matrices;
mod memory;
pub mod offsets;
mod sources;
pub mod truth_tables;
mod vectors;
mod vocabulary;

use std::sync::OnceLock;

use amdgpu::prelude::{InstKind, Name, facts, reg};
use dag::select::rules::{Naming, Rules};
use dag::select::words::Head;
use dag::select::words::Word;
pub use effects::wave_sync_opcode;
pub use floats::is_far_power;
pub use integer::multiply_add_opcode;
use mir::{Opcode, Reg};

use crate::prelude::*;

type Words = &'static [(&'static str, Word)];

#[rustfmt::skip]
const WORDS: &[Words] = &[
    dag::select::words::WORDS,
    vocabulary::WORDS,
    sources::WORDS,
    constants::WORDS,
    control::WORDS,
    buffers::WORDS,
    effects::WORDS,
    integer::WORDS,
    floats::WORDS,
    vectors::WORDS,
    addresses::WORDS,
    memory::WORDS,
    lanes::WORDS,
    matrices::WORDS,
];

impl dag::select::Hooks for Gcn {
    fn rules(&self) -> Result<&'static Rules> {
        static RULES: OnceLock<Result<Rules, String>> = OnceLock::new();
        RULES.get_or_init(|| language::read(WORDS, head)).as_ref().map_err(Error::bug)
    }

    fn naming(&self) -> Naming {
        language::NAMING
    }

    fn before_selection(&self, d: &Dag) {
        if self.st.d16_preserves_unused_bits() {
            memory::load_into_halves(d);
        }
    }

    fn after_selection(&self, d: &Dag) {
        afterwards::run(d);
    }

    fn implicit_result(&self, opcode: Opcode) -> Option<Ty> {
        (facts().desc(opcode).implicit_defs().next() == Some(reg::SCC)).then_some(Ty::I1)
    }

    fn named_register(&self, _: &Dag, name: &str, ty: Ty) -> Result<Option<Reg>> {
        crate::shared::named_register(&self.st, name, ty.width())
    }
}

fn head(name: &str) -> Option<Head> {
    let op = if name.starts_with("amdgcn.") { None } else { Op::named(name).or_else(|| node::named(name)) };
    op.map(Head::Op).or_else(|| facts().intrinsic_named(&format!("llvm.{name}")).map(Head::Intrinsic))
}

/// The operand of an instruction's node that has this name.
pub(crate) fn input(d: &Dag, node: Node, name: Name) -> Option<Value> {
    let opcode = d.opcode(node)?;
    Some(d.arg(node, opcode.index_of(name)?.checked_sub(facts().desc(opcode).num_defs())?))
}

fn st(d: &Dag) -> Subtarget {
    d.func().st()
}

/// Makes a node wait for a write of M0 just before it.
fn glue_m0(d: &Dag, node: Node, value: Value) {
    let mut args = d.args(node);
    args[0] = d.at(node).machine(amdgpu::prelude::op::SI_INIT_M0, [Ty::OTHER, Ty::GLUE], [value, args[0]]);
    args.push(args[0].result(1));
    d.reshape(node, &d.types(node), &args);
}

#[cfg(test)]
mod tests {
    #[test]
    fn all_rules_compile() {
        let count = super::language::read(super::WORDS, super::head).unwrap().check_all().unwrap();
        assert!(count > 4000, "{count}");
    }
}
