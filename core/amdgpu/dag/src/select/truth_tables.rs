//! A tree of logic on at most three values, as one instruction with a truth table.

use dag::select::rules::Parts;
use smallvec::SmallVec;

use crate::prelude::*;

/// The table of each source by itself.
const COLUMNS: [u8; 3] = [0xf0, 0xcc, 0xaa];
const DEEPEST: usize = 64;

struct Tree<'d> {
    d: &'d Dag,
    sources: SmallVec<[Value; 3]>,
    operations: usize,
}

pub(super) fn read(d: &Dag, root: Value) -> Option<Parts> {
    let mut tree = Tree { d, sources: SmallVec::new(), operations: 0 };
    let table = tree.open(root, 0)?;
    let first = *tree.sources.first()?;
    // A uniform value would have to go to a VGPR and back.
    need!(tree.operations >= if d.is_divergent(root) { 2 } else { 4 });
    let has_own_instruction = d
        .args(root)
        .iter()
        .any(|&inner| matches!((d.op(root), d.op(inner)), (Op::Xor, Op::Xor) | (Op::Or, Op::Or | Op::And)));
    need!(tree.operations > 2 || d.ty(root) != Ty::I32 || !has_own_instruction);
    tree.sources.resize(3, first);
    let parts = ["src0", "src1", "src2"].into_iter().zip(tree.sources);
    Some(parts.fold(Parts::default(), |all, (name, it)| all.named(name, it)).named("bitop3", d.at(root).imm(table)))
}

impl Tree<'_> {
    /// Takes in an operation, whose first new operand inherits its column. Declines if there would be too many sources.
    fn open(&mut self, value: Value, depth: usize) -> Option<u8> {
        let op = self.d.op(value);
        need!(op.is_logic() && depth < DEEPEST);
        let (operands, before) = (self.d.first_args::<2>(value), self.sources.clone());
        let Some(columns) = self.column(operands[0], value).and_then(|a| Some([a, self.column(operands[1], value)?]))
        else {
            self.sources = before;
            return None;
        };
        self.operations += 1;
        let [a, b] = [0, 1].map(|side| self.open(operands[side], depth + 1).unwrap_or(columns[side]));
        Some(match op {
            Op::And => a & b,
            Op::Or => a | b,
            _ => a ^ b,
        })
    }

    fn column(&mut self, operand: Value, user: Value) -> Option<u8> {
        let d = self.d;
        if d.is_zero(operand) || d.is_all_ones(operand) {
            return Some(if d.is_zero(operand) { 0 } else { u8::MAX });
        }
        if let Some(place) = self.sources.iter().position(|&it| it == operand || it == user) {
            self.sources[place] = operand;
            return Some(COLUMNS[place]);
        }
        if self.sources.len() < COLUMNS.len() {
            self.sources.push(operand);
            return Some(COLUMNS[self.sources.len() - 1]);
        }
        let [inverse, ones] = d.as_op(operand, Op::Xor)?;
        need!(d.is_all_ones(ones));
        Some(!COLUMNS[self.sources.iter().position(|&it| it == inverse)?])
    }
}
