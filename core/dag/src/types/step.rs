//! What a rule has to hand while it deals with one node.

use super::{Form, Ledger};
use crate::prelude::*;

pub(super) struct Step<'a> {
    pub ledger: &'a Ledger<'a>,
    pub d: &'a Dag,
    pub at: At<'a>,
    pub node: Node,
    pub op: Op,
    /// The illegal result, or else the first.
    pub value: Value,
    pub ty: Ty,
    /// What one step makes of `ty`.
    pub next: Ty,
}

impl<'a> Step<'a> {
    pub fn new(ledger: &'a Ledger<'a>, value: Value) -> Step<'a> {
        let (d, node) = (ledger.d, value.node);
        let ty = d.ty(value);
        Step { ledger, d, at: d.at(node), node, op: d.op(node), value, ty, next: d.next_type(ty) }
    }

    pub fn name(&self) -> &'static str {
        self.op.name().unwrap_or_else(|| self.d.target.op_name(self.op))
    }

    pub fn arg(&self, slot: usize) -> Value {
        self.d.arg(self.node, slot)
    }

    pub fn args<const N: usize>(&self) -> [Value; N] {
        self.d.first_args(self.node)
    }

    /// The first operand that is no chain.
    pub fn source(&self) -> Value {
        self.arg(self.op.is_strict().into())
    }

    pub fn action(&self, value: Value) -> TypeAction {
        self.d.legal.type_action(self.d.ty(value))
    }

    pub fn is_legal(&self, ty: Ty) -> bool {
        self.d.legal.is_legal(ty)
    }

    /// The one value that stands for an illegal operand.
    pub fn one(&self, value: Value) -> Value {
        if let Some(Form::One(one)) = self.ledger.form(value) { one } else { self.lacks_form(value) }
    }

    pub fn halves(&self, value: Value) -> [Value; 2] {
        if let Some(Form::Halves(halves)) = self.ledger.form(value) { halves } else { [self.lacks_form(value); 2] }
    }

    /// `what` is the value that has this type. Only the target can have a rule for an intrinsic or for a node of its own.
    pub fn lacks_rule(&self, what: &str, ty: Ty) {
        let name = self.d.intrinsic(self.node).map_or(self.name(), |it| self.d.ir.intrinsic_name(it));
        if self.op.is_intrinsic() || self.op.name().is_none() {
            self.d.fail(self.node, Error::crash(format!("{name} cannot have {what} of type {ty} on this CPU")));
        } else {
            self.d.refuse(self.node, format!("{name} with {what} of type {ty}"));
        }
    }

    fn lacks_form(&self, value: Value) -> Value {
        let ty = self.d.ty(value);
        self.d.refuse(self.node, format!("{} of type {} with an operand of type {ty}", self.name(), self.ty));
        self.at.undef(self.d.next_type(ty))
    }

    /// The value's form if its type takes this action, or else the value.
    pub fn one_if(&self, action: TypeAction, value: Value) -> Value {
        if self.action(value) == action { self.one(value) } else { value }
    }

    /// Replaces a result by a value of the same type.
    pub fn replace(&self, index: usize, new: Value) {
        self.ledger.replace(self.node.result(index), new);
    }

    pub fn replace_wholly(&self, new: Value) -> Form {
        self.ledger.replace(self.value, new);
        Form::Replaced
    }

    /// Lets the second result of a new node, such as its chain, take over from this node's.
    pub fn hand_over(&self, new: Value) -> Value {
        self.replace(1, new.result(1));
        new
    }

    /// The same node with other operands.
    pub fn update(&self, changes: impl IntoIterator<Item = (usize, Value)>) -> Value {
        let mut args = self.d.args(self.node);
        changes.into_iter().for_each(|(slot, arg)| args[slot] = arg);
        self.d.with_args(self.node, &args).into()
    }

    /// The same operation in another type. The node's second result, if it has one, is handed over.
    pub fn redo(&self, ty: Ty, args: impl AsRef<[Value]>) -> Value {
        match self.d.types(self.node)[..] {
            [_, second] => self.hand_over(self.at.multi(self.op, [ty, second], args)),
            _ => self.at.node(self.op, ty, args),
        }
    }

    /// The same in the type `ty`, with the form of each operand whose type takes this action.
    pub fn redo_on_forms(&self, action: TypeAction, ty: Ty) -> Value {
        self.redo(ty, self.d.args(self.node).into_iter().map(|arg| self.one_if(action, arg)).collect::<Values>())
    }

    /// Unlike [`At::bitcast`], it comes from here.
    pub fn cast(&self, ty: Ty, value: Value) -> Value {
        self.at.node(Op::Bitcast, ty, [value])
    }

    pub fn as_integer(&self, value: Value) -> Value {
        self.at.bitcast(self.d.ty(value).as_one_int(), value)
    }

    /// An integer as two of half its width.
    pub fn cut(&self, value: Value) -> [Value; 2] {
        let (at, half) = (self.d.at(value), Ty::int(self.d.ty(value).width() / 2));
        [at.truncate(half, value), at.truncate(half, at.shift_by(Op::Srl, value, half.width()))]
    }

    pub fn paste(&self, [low, high]: [Value; 2]) -> Value {
        let (at, bits) = (self.d.at(high), self.d.ty(low).width());
        let ty = Ty::int(bits + self.d.ty(high).width());
        let low = self.d.at(low).extend(Extension::Zero, ty, low);
        at.or(low, at.shift_by(Op::Shl, at.extend(Extension::Any, ty, high), bits))
    }

    /// Lets the target replace the node, if it has a rule for this operation and type.
    pub fn is_lowered(&self, action: TypeAction, ty: Ty) -> bool {
        let is_asked = !matches!(action, TypeAction::Scalarize | TypeAction::SoftenFloat);
        if !is_asked || self.d.legal.action(self.op, ty) != Action::Custom {
            return false;
        }
        let Some(new) = self.d.lower(self.node) else { return false };
        let results = self.d.results(self.node);
        let is_merged = self.d.op(new) == Op::MergeValues && self.action(self.value) != TypeAction::Legal;
        let news = match results.len() {
            1 => [new].into_iter().collect(),
            _ if is_merged => self.d.args(new),
            _ => self.d.results(new),
        };
        for (old, new) in results.into_iter().zip(news).filter(|(old, new)| old != new) {
            match self.d.ty(old) == self.d.ty(new) || action != TypeAction::Widen {
                true => self.ledger.replace(old, new),
                false => self.ledger.record(old, Form::One(new)),
            }
        }
        true
    }

    /// Each other result of `merge_values` becomes its operand, and the illegal one shares its operand's form.
    pub fn dissolve_merge(&self) -> Form {
        let own = self.value.index as usize;
        (0..self.d.arg_count(self.node))
            .filter(|&slot| slot != own)
            .for_each(|slot| self.replace(slot, self.arg(slot)));
        self.ledger.form(self.arg(own)).unwrap_or_else(|| Form::One(self.lacks_form(self.arg(own))))
    }
}
