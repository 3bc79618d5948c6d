//! Reading a value as one shape or another.

use mir::{FrameIndex, Reg};

use crate::prelude::*;

impl Dag {
    /// `undef` or `poison`.
    pub fn is_undef(&self, node: impl Into<Node>) -> bool {
        matches!(self.op(node), Op::Undef | Op::Poison)
    }

    /// A scalar constant of any kind: plain, opaque or the target's.
    pub fn int(&self, node: impl Into<Node>) -> Option<Int> {
        self.with_data(node, |data| match data {
            Data::Int(number) | Data::OpaqueInt(number) => Some(number.clone()),
            _ => None,
        })
    }

    /// Such a constant without a sign, if it fits.
    pub fn u64(&self, node: impl Into<Node>) -> Option<u64> {
        self.int(node)?.to_u64()
    }

    pub fn i64(&self, node: impl Into<Node>) -> Option<i64> {
        self.int(node)?.to_i64()
    }

    pub fn is_zero(&self, node: impl Into<Node>) -> bool {
        self.int(node).is_some_and(|number| number.is_zero())
    }

    pub fn is_one(&self, node: impl Into<Node>) -> bool {
        self.int(node).is_some_and(|number| number.is_one())
    }

    pub fn is_all_ones(&self, node: impl Into<Node>) -> bool {
        self.int(node).is_some_and(|number| number.is_all_ones())
    }

    pub fn is_opaque(&self, node: impl Into<Node>) -> bool {
        self.with_data(node, |data| matches!(data, Data::OpaqueInt(_)))
    }

    pub fn float(&self, node: impl Into<Node>) -> Option<Float> {
        self.with_data(node, |data| if let Data::Float(number) = *data { Some(number) } else { None })
    }

    /// The condition that this operand names.
    pub fn cond(&self, node: impl Into<Node>) -> Option<Cond> {
        self.with_data(node, |data| if let Data::Cond(cond) = *data { Some(cond) } else { None })
    }

    /// The type that this operand names, as in `sign_extend_inreg`.
    pub fn named_type(&self, node: impl Into<Node>) -> Option<Ty> {
        self.with_data(node, |data| if let Data::Type(ty) = *data { Some(ty) } else { None })
    }

    pub fn reg(&self, node: impl Into<Node>) -> Option<Reg> {
        self.with_data(node, |data| if let Data::Reg(reg) = *data { Some(reg) } else { None })
    }

    pub fn frame_index(&self, node: impl Into<Node>) -> Option<FrameIndex> {
        let node = node.into();
        let index = self.with_data(node, |data| if let Data::Frame(index) = *data { Some(index) } else { None })?;
        (self.arg_count(node) == 0).then_some(index)
    }

    pub fn shuffle_mask(&self, node: impl Into<Node>) -> Option<Box<[Option<u32>]>> {
        self.with_data(node, |data| if let Data::Mask(mask) = data { Some(mask.clone()) } else { None })
    }

    pub fn as_setcc(&self, node: impl Into<Node>) -> Option<(Value, Value, Cond)> {
        let [a, b, cond] = self.as_op(node, Op::Setcc)?;
        Some((a, b, self.cond(cond)?))
    }

    pub fn intrinsic(&self, node: impl Into<Node>) -> Option<Intrinsic> {
        let node = node.into();
        let slot = match self.op(node) {
            Op::IntrinsicWoChain => 0,
            Op::IntrinsicWChain | Op::IntrinsicVoid => 1,
            _ => return None,
        };
        Some(Intrinsic(self.u64(self.arg(node, slot))?.try_into().ok()?))
    }

    #[inline]
    pub fn as_load(&self, node: impl Into<Node>) -> Option<Load> {
        let node = node.into();
        let [chain, address] = self.as_op(node, Op::Load)?;
        let Access { mem, ty, extension } = self.access(node)?;
        Some(Load { node, chain, address, mem, memory_ty: ty, extension })
    }

    #[inline]
    pub fn as_store(&self, node: impl Into<Node>) -> Option<Store> {
        let node = node.into();
        let [chain, value, address] = self.as_op(node, Op::Store)?;
        let Access { mem, ty, .. } = self.access(node)?;
        Some(Store { node, chain, value, address, mem, memory_ty: ty, truncates: ty != self.ty(value) })
    }

    pub fn without_bitcasts(&self, mut value: Value) -> Value {
        while let Some([source]) = self.as_op(value, Op::Bitcast) {
            value = source;
        }
        value
    }
}

#[derive(Clone, Copy)]
pub struct Load {
    pub node: Node,
    /// The chain that it waits for. Its own is its second result.
    pub chain: Value,
    pub address: Value,
    pub mem: MemOperand,
    pub memory_ty: Ty,
    pub extension: Option<Extension>,
}

#[derive(Clone, Copy)]
pub struct Store {
    pub node: Node,
    pub chain: Value,
    pub value: Value,
    pub address: Value,
    pub mem: MemOperand,
    pub memory_ty: Ty,
    pub truncates: bool,
}
