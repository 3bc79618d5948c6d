//! Doing a vector operation one lane at a time.

use crate::prelude::*;

impl Dag {
    /// A vector built from the operation on each lane. Two results come merged.
    pub fn unroll(&self, node: impl Into<Node>) -> Value {
        let node = node.into();
        self.unroll_to(node, self.ty(node).lane_count())
    }

    /// The same with `count` lanes. Those that the operation lacks are undefined.
    pub(crate) fn unroll_to(&self, node: impl Into<Node>, count: u32) -> Value {
        let node = node.into();
        let (at, types) = (self.at(node), self.types(node));
        let elements: crate::Types = types.iter().map(|ty| ty.element()).collect();
        let mut results = vec![Vec::new(); types.len()];
        for lane in 0..count.min(types[0].lane_count()) {
            let take = |arg: Value| if self.ty(arg).is_vector() { at.lane(arg, lane) } else { arg };
            let args: Values = self.args(node).into_iter().map(take).collect();
            if let [element] = elements[..] {
                results[0].push(self.on_scalars(node, element, &args));
            } else {
                let scalar = at.multi(self.op(node), &elements, args);
                results.iter_mut().enumerate().for_each(|(index, lanes)| lanes.push(scalar.result(index)));
            }
        }
        at.merge(at.build_padded(&elements, results, count))
    }

    fn on_scalars(&self, node: Node, ty: Ty, args: &[Value]) -> Value {
        let (at, op) = (self.at(node), self.op(node));
        match (op, self.data(node), args) {
            (Op::Vselect, ..) => at.node(Op::Select, ty, args),
            (Op::Shl | Op::Sra | Op::Srl | Op::Rotl | Op::Rotr, _, &[value, amount]) => {
                at.binary(op, value, self.as_shift_amount(ty, amount))
            }
            (Op::SignExtendInreg, _, &[value, narrow]) => {
                at.sign_extend_in_place(value, self.named_type(narrow).map_or(ty, Ty::element))
            }
            (_, Data::Spaces { from, to }, &[pointer]) => at.address_space_cast(ty, pointer, from, to),
            _ => at.like(node).node(op, ty, args),
        }
    }

    /// The results and the overflow flags of an operation such as `uaddo`, each with `count` lanes.
    pub(crate) fn unroll_overflow(&self, node: impl Into<Node>, count: u32) -> [Value; 2] {
        let node = node.into();
        let at = self.at(node);
        let elements @ [element, flag] = [0, 1].map(|index| self.ty(node.result(index)).element());
        let take = |vector: Value| -> Vec<Value> {
            (0..count.min(self.ty(node).lane_count())).map(|lane| self.at(vector).lane(vector, lane)).collect()
        };
        let [left, right] = self.first_args(node).map(take);
        let mut results = vec![Vec::new(); 2];
        for (a, b) in left.into_iter().zip(right) {
            let scalar = at.multi(self.op(node), [element, Ty::I1], [a, b]);
            results[0].push(scalar);
            results[1].push(at.flagged(Flags::empty()).select(scalar.result(1), at.int(flag, 1), at.zero(flag)));
        }
        elements.iter().for_each(|&ty| _ = at.undef(ty));
        let vectors = at.build_padded(&elements, results, count);
        [vectors[0], vectors[1]]
    }

    /// An amount in the type that shifts of `shifted` take.
    pub(crate) fn as_shift_amount(&self, shifted: Ty, amount: Value) -> Value {
        if self.ty(amount).is_vector() {
            return amount;
        }
        self.at(amount).resize(Extension::Zero, self.shift_type(shifted), amount)
    }
}

impl At<'_> {
    fn build_padded(self, elements: &[Ty], mut vectors: Vec<Vec<Value>>, count: u32) -> Values {
        for (&element, lanes) in elements.iter().zip(&mut vectors) {
            lanes.resize_with(count as usize, || self.undef(element));
        }
        elements.iter().zip(vectors).map(|(element, lanes)| self.build(element.with_lanes(count), lanes)).collect()
    }
}
