//! A tree of logic on at most three values, as one instruction with a truth table.

use dag::select::rules::Parts;
use smallvec::SmallVec;

use crate::prelude::*;

/// The table of each source by itself.
const COLUMNS: [u8; 3] = [0xf0, 0xcc, 0xaa];
const DEEPEST: usize = 64;

/// What a value is to a tree.
pub enum Logic<V> {
    /// `and`, `or` or `xor`.
    Of(Op, [V; 2]),
    Zeros,
    Ones,
    Other,
}

pub struct Table<V> {
    pub sources: SmallVec<[V; 3]>,
    pub operations: usize,
    pub truths: u8,
}

struct Tree<'r, V> {
    read: &'r dyn Fn(V) -> Logic<V>,
    sources: SmallVec<[V; 3]>,
    operations: usize,
}

impl<V: Copy + PartialEq> Table<V> {
    pub fn of(root: V, read: &dyn Fn(V) -> Logic<V>) -> Option<Table<V>> {
        let mut tree = Tree { read, sources: SmallVec::new(), operations: 0 };
        let truths = tree.open(root, 0)?;
        need!(!tree.sources.is_empty());
        Some(Table { sources: tree.sources, operations: tree.operations, truths })
    }
}

/// Whether two operations on dwords have an instruction that is easier to read.
pub fn has_own_instruction(outer: Op, inner: Op) -> bool {
    matches!((outer, inner), (Op::Xor, Op::Xor) | (Op::Or, Op::Or | Op::And))
}

pub(super) fn read(d: &Dag, root: Value) -> Option<Parts> {
    let mut table = Table::of(root, &|value| match d.op(value) {
        op if op.is_logic() => Logic::Of(op, d.first_args(value)),
        _ if d.is_zero(value) => Logic::Zeros,
        _ if d.is_all_ones(value) => Logic::Ones,
        _ => Logic::Other,
    })?;
    // A uniform value would have to go to a VGPR and back.
    need!(table.operations >= if d.is_divergent(root) { 2 } else { 4 });
    let is_plain = d.args(root).iter().any(|&inner| has_own_instruction(d.op(root), d.op(inner)));
    need!(table.operations > 2 || d.ty(root) != Ty::I32 || !is_plain);
    table.sources.resize(3, table.sources[0]);
    let parts = ["src0", "src1", "src2"].into_iter().zip(table.sources);
    Some(
        parts
            .fold(Parts::default(), |all, (name, it)| all.named(name, it))
            .named("bitop3", d.at(root).imm(table.truths)),
    )
}

impl<V: Copy + PartialEq> Tree<'_, V> {
    /// Takes in an operation, whose first new operand inherits its column. Declines if there would be too many sources.
    fn open(&mut self, value: V, depth: usize) -> Option<u8> {
        let Logic::Of(op, operands) = (self.read)(value) else { return None };
        need!(depth < DEEPEST);
        let before = self.sources.clone();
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

    fn column(&mut self, operand: V, user: V) -> Option<u8> {
        let logic = match (self.read)(operand) {
            Logic::Zeros => return Some(0),
            Logic::Ones => return Some(u8::MAX),
            logic => logic,
        };
        if let Some(place) = self.sources.iter().position(|&it| it == operand || it == user) {
            self.sources[place] = operand;
            return Some(COLUMNS[place]);
        }
        if self.sources.len() < COLUMNS.len() {
            self.sources.push(operand);
            return Some(COLUMNS[self.sources.len() - 1]);
        }
        let Logic::Of(Op::Xor, [inverse, ones]) = logic else { return None };
        need!(matches!((self.read)(ones), Logic::Ones));
        Some(!COLUMNS[self.sources.iter().position(|&it| it == inverse)?])
    }
}
