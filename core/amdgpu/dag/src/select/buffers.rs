//! The operands that all nodes for buffers end with.

use amdgpu::prelude::{class, reg, sub};
use dag::select::rules::Parts;
use dag::select::words::Word;

use super::{Words, st};
use crate::policy;
use crate::prelude::*;

pub(super) const WORDS: Words = &[
    ("indexed", Word::Test(|d, value| Address::of(d, value.node).is_some_and(|it| it.index.is_some()))),
    ("lane_offset", Word::Test(|d, value| Address::of(d, value.node).is_some_and(|it| it.lanes.is_some()))),
    ("in_buffer", Word::Form(|d, root, _| Some(Address::of(d, root)?.parts(d, root)))),
];

struct Address {
    descriptor: Value,
    index: Option<Value>,
    lanes: Option<Value>,
    scalar: Value,
    constant: Value,
    format: Option<Value>,
    policy: u64,
}

impl Address {
    fn of(d: &Dag, node: Node) -> Option<Address> {
        let args = d.args(node);
        let (args, &[policy, has_index]) = args.split_last_chunk()?;
        let has_format = (node::TBUFFER_LOAD_FORMAT..=node::TBUFFER_STORE_FORMAT_D16).contains(&d.op(node));
        let (args, format) = args.split_at(args.len() - usize::from(has_format));
        let &[descriptor, index, lanes, scalar, constant] = args.last_chunk()?;
        Some(Address {
            descriptor,
            index: (!d.is_zero(has_index)).then_some(index),
            lanes: (!d.is_zero(lanes)).then_some(lanes),
            scalar,
            constant,
            format: format.first().copied(),
            policy: d.u64(policy)?,
        })
    }

    fn parts(self, d: &Dag, node: Node) -> Parts {
        let at = d.at(node);
        let is_null = st(d).has(Feature::RestrictedSoffset) && d.is_zero(self.scalar);
        let [policy, swizzles] = policy::operands(at, &st(d), self.policy);
        let is_atomic = (node::BUFFER_ATOMIC_ADD..=node::BUFFER_ATOMIC_XOR).contains(&d.op(node));
        let vector = match (self.index, self.lanes) {
            (Some(index), Some(lanes)) => {
                Some(at.sequence(Ty::I64, class::VReg_64, [(index, sub::sub0), (lanes, sub::sub1)]))
            }
            (index, lanes) => index.or(lanes),
        };
        let operands = [
            ("vaddr", vector),
            ("srsrc", Some(self.descriptor)),
            ("soffset", Some(if is_null { at.register(Ty::I32, reg::SGPR_NULL) } else { self.scalar })),
            ("offset", Some(self.constant)),
            ("format", self.format.map(|it| at.target_int(Ty::I16, d.i64(it).unwrap_or(0)))),
            ("cpol", Some(policy)),
            ("swz", (!is_atomic).then_some(swizzles)),
        ];
        operands
            .into_iter()
            .filter_map(|(name, value)| Some((name, value?)))
            .fold(Parts::default(), |parts, it| parts.named(it.0, it.1))
    }
}
