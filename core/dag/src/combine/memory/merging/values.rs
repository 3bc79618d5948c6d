//! Merges stores of constants, and stores of lanes.

use std::sync::Arc;

use ir_passes::edit::combine::common_node;
use mir::AliasInfo;

use super::{Merger, Step};
use crate::Store;
use crate::prelude::*;

fn is_zero(d: &Dag, value: Value) -> bool {
    d.constant_bits(value).is_some_and(|bits| bits.is_zero()) || d.is_zero_vector(value)
}

impl Merger<'_> {
    pub(super) fn merge_constants(&self, stores: &[Store]) -> Step {
        let (d, first) = (self.d, &stores[0]);
        let as_integer = self.most(stores.len(), |count| {
            let (ty, wide) = (self.integer_of(count), d.next_type(d.ty(stores[count - 1].value)));
            self.can_store(ty, first) || self.can_store_from(wide, ty, first)
        });
        let as_vector = self.most(stores.len(), |count| {
            self.allows_vectors && d.legal.is_legal(self.piece) && self.can_store(self.vector_of(count), first)
        });
        if as_vector > as_integer {
            return self.merge(&stores[..as_vector], |stores| self.gather(stores, |value| self.constant_piece(value)));
        }
        if as_integer > 1 {
            return self.merge(&stores[..as_integer], |stores| self.pack(stores));
        }
        let starts_zeros =
            |place: usize| is_zero(d, stores[place].value) && stores[..place].iter().any(|it| !is_zero(d, it.value));
        Step::skip_until(stores.len(), |place| starts_zeros(place) || stores[place].mem.align() > first.mem.align())
    }

    pub(super) fn merge_lanes(&self, stores: &[Store]) -> Step {
        match self.most(stores.len(), |count| self.can_store(self.vector_of(count), &stores[0])) {
            1 => Step::skip_until(stores.len(), |place| stores[place].mem.align() > stores[0].mem.align()),
            count => {
                self.merge(&stores[..count], |stores| self.gather(stores, |value| Some(self.lane_piece(stores, value))))
            }
        }
    }

    fn merge(&self, stores: &[Store], make_value: impl Fn(&[Store]) -> Option<Value>) -> Step {
        let (d, first) = (self.d, &stores[0]);
        let can_merge = self.are_independent(stores) && stores.iter().all(|store| store.mem.flags == first.mem.flags);
        let Some(mut value) = can_merge.then(|| make_value(stores)).flatten() else { return Step::skip(stores.len()) };
        let (at, ty, chain) = (d.at(first.node), d.ty(value), self.chain_for(stores));
        if let Some(number) = d.int(value).filter(|_| !d.legal.is_legal(ty)) {
            value = at.constant(d.next_type(ty), &number.zext(d.next_type(ty).width()));
        }
        let mem = MemOperand { alias: self.common_alias_info(stores), ..self.describe(stores, ty, first.mem.flags) };
        let new = at.truncating_store(chain, value, first.address, ty, mem);
        for store in stores {
            self.c.replace(store.node, [new]);
        }
        self.c.revisit(chain);
        Step { taken: stores.len(), has_merged: true }
    }

    /// New metadata goes into a copy of the module, which this function alone then has.
    fn common_alias_info(&self, stores: &[Store]) -> AliasInfo {
        let common = |kind, field: fn(&AliasInfo) -> Option<ir::MdId>| {
            let nodes = stores.iter().map(|store| field(&store.mem.alias)).collect::<Option<Vec<_>>>()?;
            nodes.iter().try_fold(nodes[0], |a, &b| match a == b {
                true => Some(a),
                false => common_node(Arc::make_mut(&mut self.d.func_mut().ir), kind, a, b),
            })
        };
        AliasInfo {
            tbaa: None,
            scope: common("alias.scope", |info| info.scope),
            no_alias: common("noalias", |info| info.no_alias),
            no_alias_address_space: common("noalias.addrspace", |info| info.no_alias_address_space),
        }
    }

    /// The constants as one integer.
    fn pack(&self, stores: &[Store]) -> Option<Value> {
        let (d, ty, width) = (self.d, self.integer_of(stores.len()), self.piece.width());
        let mut all = Int::zero(ty.width());
        for store in stores.iter().rev() {
            all = all.shl(width) | d.constant_bits(d.without_bitcasts(store.value))?.trunc(width).zext(ty.width());
        }
        Some(d.at(stores[0].node).constant(ty, &all))
    }

    /// The values as one vector.
    fn gather(&self, stores: &[Store], piece: impl Fn(Value) -> Option<Value>) -> Option<Value> {
        let pieces = stores.iter().map(|store| piece(store.value)).collect::<Option<Vec<_>>>()?;
        let op = if self.piece.is_vector() { Op::ConcatVectors } else { Op::BuildVector };
        Some(self.d.at(stores[0].node).node(op, self.vector_of(stores.len()), pieces))
    }

    fn constant_piece(&self, value: Value) -> Option<Value> {
        let (d, at) = (self.d, self.d.at(value));
        if d.ty(value) == self.piece {
            return Some(value);
        }
        let mut value = d.without_bitcasts(value);
        if d.ty(value).bits() != self.piece.bits() {
            value = at.constant(self.piece.as_one_int(), &d.int(value)?.trunc(self.piece.width()));
        }
        Some(at.bitcast(self.piece, value))
    }

    fn lane_piece(&self, stores: &[Store], value: Value) -> Value {
        let (d, piece, value) = (self.d, self.piece, self.d.without_bitcasts(value));
        let at = d.at(value);
        match d.op(value) {
            _ if d.ty(value).element() != piece.element() || d.ty(value) == piece => at.bitcast(piece, value),
            Op::ExtractVectorElt => d.at(stores[0].node).build(piece, [value]),
            _ => at.node(
                if piece.is_vector() { Op::ExtractSubvector } else { Op::ExtractVectorElt },
                piece,
                d.args(value),
            ),
        }
    }
}
