//! Scalar evolution: each integer and pointer as a closed expression, in which `{a,+,b}` is `a` plus `b` for each round of a loop.
//!
//! Equal expressions are one [`Expr`]. What is learnt about wrapping is stored on it and never taken back, and ranges are
//! remembered, so an answer can depend on the questions before it. A pass must ask what llc's asks, in the same order.

mod casts;
mod claims;
mod display;
pub mod expand;
mod extrema;
mod forgetting;
mod guards;
mod implication;
mod order;
mod phis;
mod places;
mod products;
mod quotients;
mod ranges;
mod reading;
mod recurrences;
mod sums;
mod trips;
mod widening;

use std::ops::Index;

use bitflags::bitflags;
pub use claims::Claim;
use cranelift_entity::{PrimaryMap, entity_impl};
use ir_analysis::values::{Query, Range, Scope};
pub use recurrences::Affine;
use smallvec::SmallVec;

use crate::edit::split::Shape;
use crate::prelude::*;

/// How deep expressions, and the phis that they are read through, may nest.
const MAX_HEIGHT: u16 = 1000;
/// An expression with so many parts is no longer simplified.
const HUGE: u16 = 4096;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Expr(u32);
entity_impl!(Expr);

pub type Terms = SmallVec<[Expr; 4]>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Constant(ValueId),
    Trunc,
    ZExt,
    SExt,
    /// At most one term is a pointer.
    Sum,
    Product,
    /// Without a sign.
    Quotient,
    /// The value in the first round, then what each round adds, then what each round adds to that.
    Recurrence(Loop),
    UMax,
    SMax,
    UMin,
    SMin,
    /// A minimum that stops at the first zero, so that poison after it does no harm.
    LazyUMin,
    PtrToInt,
    /// A value of which nothing more can be said.
    Opaque(ValueId),
}

bitflags! {
    /// The ways in which a sum, product or recurrence is known not to wrap.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Wrap: u8 {
        /// A recurrence never comes all the way round to its start.
        const NW = 1;
        const NUW = 2;
        const NSW = 4;
    }
}

impl Wrap {
    pub const ANY: Wrap = Wrap::empty();

    pub fn sign(is_signed: bool) -> Wrap {
        if is_signed { Wrap::NSW } else { Wrap::NUW }
    }

    fn of(flags: Flags) -> Wrap {
        let mut wrap = Wrap::ANY;
        wrap.set(Wrap::NUW, flags.contains(Flags::NUW));
        wrap.set(Wrap::NSW, flags.contains(Flags::NSW));
        wrap
    }

    pub fn flags(self) -> Flags {
        let mut flags = Flags::empty();
        flags.set(Flags::NUW, self.contains(Wrap::NUW));
        flags.set(Flags::NSW, self.contains(Wrap::NSW));
        flags
    }
}

pub struct Node {
    pub kind: Kind,
    pub ty: TypeId,
    /// For a pointer, those of its offsets.
    pub bits: u32,
    pub operands: Terms,
    pub wrap: Wrap,
    /// How many parts it has when written out.
    pub size: u16,
    height: u16,
    users: SmallVec<[Expr; 4]>,
    memo: Memo,
}

/// What has been worked out about an expression, until it is forgotten.
#[derive(Default)]
struct Memo {
    /// The values that it stands for, the oldest first.
    values: Vec<ValueId>,
    /// Without and with a sign, like the next.
    ranges: [Option<Range>; 2],
    has_tried_induction: [bool; 2],
    multiple: Option<Int>,
    variance: SmallVec<[(Option<Loop>, places::Variance); 2]>,
    presence: SmallVec<[(BlockId, places::Presence); 2]>,
    /// The extensions that it is the simpler form of.
    extensions: Vec<casts::Extension>,
    /// The entries of [`Memory::outside`] that name it.
    views: Vec<(Expr, Option<Loop>)>,
}

/// All that outlives a pass.
#[derive(Default)]
struct Memory {
    nodes: PrimaryMap<Expr, Node>,
    interned: FxHashMap<(Kind, u32, Terms), Expr>,
    /// A shorter way to some of those.
    constants: FxHashMap<Int, Expr>,
    of_value: FxHashMap<ValueId, Expr>,
    extended: FxHashMap<casts::Extension, Expr>,
    recurrences: FxHashMap<Loop, Vec<Expr>>,
    trips: OrderedMap<Loop, trips::Trips>,
    outside: FxHashMap<(Expr, Option<Loop>), Expr>,
    conduct: FxHashMap<Loop, places::Conduct>,
    assumptions: Vec<ValueId>,
}

/// Questions that are being answered, and must not be asked again meanwhile.
#[derive(Default)]
struct Pending {
    reading: u16,
    conditions: Vec<ValueId>,
    ranges: Vec<ValueId>,
    deep_ranges: FxHashSet<ValueId>,
    merges: Vec<ValueId>,
    is_splitting: bool,
    is_walking_loop: bool,
}

/// It holds the module, so that edits pass through it.
pub struct Evolution<'m> {
    pub ir: &'m mut Module,
    pub function: GlobalId,
    pub shape: Shape,
    scope: Scope<'static>,
    memory: Memory,
    pending: Pending,
    is_too_deep: bool,
}

impl Index<Expr> for Evolution<'_> {
    type Output = Node;
    fn index(&self, expr: Expr) -> &Node {
        &self.memory.nodes[expr]
    }
}

impl<'m> Evolution<'m> {
    /// Goes on with what the last pass has [handed on](Self::hand_on), if anything.
    pub fn new(ir: &'m mut Module, function: GlobalId, cx: &mut Context) -> Evolution<'m> {
        let memory = cx.inherit().unwrap_or_else(|| {
            let is_assumption = |&inst: &ValueId| ir.intrinsic(inst) == Some(intrinsic::ASSUME);
            Memory { assumptions: ir.body(function).filter(is_assumption).collect(), ..Memory::default() }
        });
        let (shape, scope) = (Shape::inherited(ir, function, cx), Scope::new(cx).assuming());
        Evolution { ir, function, shape, scope, memory, pending: Pending::default(), is_too_deep: false }
    }

    /// Ends a pass that keeps only the dominators and the loops.
    pub fn finish(self, cx: &mut Context) -> Result<()> {
        cx.keep(self.shape);
        if self.is_too_deep {
            let error = Error::unsupported(format_args!("integer arithmetic that nests more than {MAX_HEIGHT} deep"));
            return Err(error.at(self.ir[self.function].span));
        }
        Ok(())
    }

    /// Ends a pass after which llc keeps the expressions too.
    pub fn hand_on(mut self, cx: &mut Context) -> Result<()> {
        cx.keep(std::mem::take(&mut self.memory));
        self.finish(cx)
    }

    /// For questions about values, with the dominators and the assumptions.
    pub fn query(&self) -> Query<'_> {
        self.scope.dominated(&self.shape.dominators).on(self.ir)
    }

    /// Whether values of this type have expressions.
    pub fn covers(&self, ty: TypeId) -> bool {
        self.ir.is_int(ty) || self.ir.is_ptr(ty)
    }

    pub fn covers_value(&self, value: ValueId) -> bool {
        self.covers(self.ir.value_type(value))
    }

    pub fn type_bits(&self, ty: TypeId) -> u32 {
        self.ir.int_bits(ty).unwrap_or_else(|| self.ir.index_bits(ty))
    }

    pub fn is_pointer(&self, expr: Expr) -> bool {
        self.ir.is_ptr(self[expr].ty)
    }

    pub fn operands(&self, expr: Expr) -> Terms {
        Terms::from_slice(&self[expr].operands)
    }

    /// The operands, if it is of this kind and has so many.
    pub fn parts<const N: usize>(&self, expr: Expr, kind: Kind) -> Option<[Expr; N]> {
        if self[expr].kind == kind { self[expr].operands[..].try_into().ok() } else { None }
    }

    pub fn as_int(&self, expr: Expr) -> Option<&Int> {
        if let Kind::Constant(value) = self[expr].kind { self.ir.as_int(value) } else { None }
    }

    pub fn is_constant(&self, expr: Expr) -> bool {
        matches!(self[expr].kind, Kind::Constant(_))
    }

    pub fn is_zero(&self, expr: Expr) -> bool {
        self.as_int(expr).is_some_and(Int::is_zero)
    }

    pub fn is_one(&self, expr: Expr) -> bool {
        self.as_int(expr).is_some_and(Int::is_one)
    }

    pub fn is_minus_one(&self, expr: Expr) -> bool {
        self.as_int(expr).is_some_and(Int::is_all_ones)
    }

    pub fn as_opaque(&self, expr: Expr) -> Option<ValueId> {
        if let Kind::Opaque(value) = self[expr].kind { Some(value) } else { None }
    }

    /// The number and the other operand of a sum or product of just those two.
    pub fn with_number(&self, expr: Expr, kind: Kind) -> Option<(Int, Expr)> {
        let [number, other] = self.parts(expr, kind)?;
        Some((self.as_int(number)?.clone(), other))
    }

    /// Each distinct part once. `enters` says whose operands count.
    fn walk(&self, root: Expr, enters: impl Fn(Expr) -> bool) -> Vec<Expr> {
        let (mut seen, mut pending, mut all) = (FxHashSet::from_iter([root]), vec![root], Vec::new());
        while let Some(expr) = pending.pop() {
            all.push(expr);
            if enters(expr) {
                pending.extend(self[expr].operands.iter().filter(|&&operand| seen.insert(operand)));
            }
        }
        all
    }

    pub fn all_parts(&self, root: Expr) -> Vec<Expr> {
        self.walk(root, |_| true)
    }

    pub fn has_part(&self, root: Expr, test: impl Fn(Expr) -> bool) -> bool {
        test(root) || !self[root].operands.is_empty() && self.all_parts(root).into_iter().any(test)
    }

    pub fn constant(&mut self, value: Int) -> Expr {
        if let Some(&known) = self.memory.constants.get(&value) {
            return known;
        }
        let kind = Kind::Constant(self.ir.scalar_int(value.clone()));
        let expr = self.intern(kind, value.bits(), &[]);
        self.memory.constants.insert(value, expr);
        expr
    }

    /// A number as wide as `model`.
    pub fn number_like(&mut self, model: Expr, value: impl Into<i128>) -> Expr {
        self.constant(Int::new(self[model].bits, value))
    }

    /// The value as a whole, whatever it is made from.
    pub fn opaque(&mut self, value: ValueId) -> Expr {
        self.intern(Kind::Opaque(value), self.type_bits(self.ir.value_type(value)), &[])
    }

    fn existing(&self, kind: Kind, bits: u32, operands: &[Expr]) -> Option<Expr> {
        self.memory.interned.get(&(kind, bits, Terms::from_slice(operands))).copied()
    }

    /// The expression as it is given, unsimplified.
    fn intern(&mut self, kind: Kind, bits: u32, operands: &[Expr]) -> Expr {
        if let Some(known) = self.existing(kind, bits, operands) {
            return known;
        }
        let pointer = operands.iter().find(|&&operand| self.is_pointer(operand));
        let ty = match (kind, pointer) {
            (Kind::Opaque(value), _) => self.ir.value_type(value),
            (Kind::PtrToInt, _) | (_, None) => self.ir.int_type(bits),
            (_, Some(&pointer)) => self[pointer].ty,
        };
        let size = operands.iter().fold(1, |size: u16, &operand| size.saturating_add(self[operand].size));
        let height = operands.iter().map(|&operand| self[operand].height.saturating_add(1)).max().unwrap_or(0);
        let (users, memo) = Default::default();
        let node =
            Node { kind, ty, bits, operands: Terms::from_slice(operands), wrap: Wrap::ANY, size, height, users, memo };
        let expr = self.memory.nodes.push(node);
        self.memory.interned.insert((kind, bits, Terms::from_slice(operands)), expr);
        for &operand in operands {
            self.memory.nodes[operand].users.push(expr);
        }
        if let Kind::Recurrence(id) = kind {
            self.memory.recurrences.entry(id).or_default().push(expr);
        }
        expr
    }

    fn memo(&mut self, expr: Expr) -> &mut Memo {
        &mut self.memory.nodes[expr].memo
    }

    /// Only the range of a recurrence is worked out anew for this.
    fn learn(&mut self, expr: Expr, wrap: Wrap) {
        let node = &mut self.memory.nodes[expr];
        if matches!(node.kind, Kind::Recurrence(_)) && !node.wrap.contains(wrap) {
            node.wrap |= Wrap::NW;
            node.memo.ranges = [None, None];
            node.memo.multiple = None;
        }
        node.wrap |= wrap;
    }

    fn has_huge(&self, operands: &[Expr]) -> bool {
        operands.iter().any(|&operand| self[operand].size >= HUGE)
    }

    fn map(&mut self, operands: &[Expr], mut change: impl FnMut(&mut Self, Expr) -> Expr) -> Terms {
        operands.iter().map(|&operand| change(self, operand)).collect()
    }

    /// The same operation on other operands, of which `wrap` is known.
    fn rebuilt(&mut self, expr: Expr, operands: Terms, wrap: Wrap) -> Expr {
        let bits = self[expr].bits;
        match self[expr].kind {
            _ if operands == self[expr].operands => expr,
            Kind::Constant(_) | Kind::Opaque(_) => expr,
            Kind::Trunc | Kind::ZExt => self.resize(operands[0], bits, false),
            Kind::SExt => self.resize(operands[0], bits, true),
            Kind::PtrToInt => self.as_integer(operands[0]).unwrap_or(expr),
            Kind::Sum => self.sum_as(&operands, wrap, 0),
            Kind::Product => self.product_as(&operands, wrap, 0),
            Kind::Quotient => self.quotient(operands[0], operands[1]),
            Kind::Recurrence(id) => self.recurrence(&operands, id, wrap),
            kind => self.extremum(kind, &operands),
        }
    }

    /// Replaces the parts for which `rule` has an answer. It can [descend](Rewrite::descend) itself.
    fn rewrite(&mut self, root: Expr, rule: &dyn Fn(&mut Rewrite<'_, 'm>, Expr) -> Option<Expr>) -> Expr {
        Rewrite { se: self, rule, done: FxHashMap::default() }.visit(root)
    }
}

struct Rewrite<'a, 'm> {
    se: &'a mut Evolution<'m>,
    rule: &'a dyn Fn(&mut Rewrite<'_, 'm>, Expr) -> Option<Expr>,
    done: FxHashMap<Expr, Expr>,
}

impl Rewrite<'_, '_> {
    fn visit(&mut self, expr: Expr) -> Expr {
        if let Some(&known) = self.done.get(&expr) {
            return known;
        }
        let new = (self.rule)(self, expr).unwrap_or_else(|| {
            let is_recurrence = matches!(self.se[expr].kind, Kind::Recurrence(_));
            self.descend(expr, if is_recurrence { Wrap::all() } else { Wrap::ANY })
        });
        self.done.insert(expr, new);
        new
    }

    fn visit_operands(&mut self, expr: Expr) -> Terms {
        self.se.operands(expr).into_iter().map(|operand| self.visit(operand)).collect()
    }

    /// Rewrites the operands. What is `kept` of the expression's wrapping still holds.
    fn descend(&mut self, expr: Expr, kept: Wrap) -> Expr {
        let operands = self.visit_operands(expr);
        self.se.rebuilt(expr, operands, self.se[expr].wrap & kept)
    }
}

fn without(operands: &[Expr], index: usize) -> Terms {
    operands[..index].iter().chain(&operands[index + 1..]).copied().collect()
}
