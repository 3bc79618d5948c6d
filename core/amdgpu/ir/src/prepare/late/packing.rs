//! Selection gives each narrow lane of a vector a register of its own when it crosses between blocks. Cast to words, it
//! stays packed.
//!
//! ```text
//! a: %v = load <4 x i8>, …           a: %v.bc = bitcast <4 x i8> %v to i32
//! b: store <4 x i8> %v, …      =>    b: %v.bc.bc = bitcast i32 %v.bc to <4 x i8>
//! ```

use amdgpu_facts::Feature;
use amdgpu_facts::intrinsic::PERM;

use crate::prelude::*;

const WORD_BITS: u32 = 32;

pub(super) struct Packer<'a> {
    gcn: &'a Gcn,
    cx: &'a Context,
    packed: FxHashMap<ValueId, ValueId>,
    /// Each packed value as a vector again, by the block that uses it.
    unpacked: FxHashMap<(BlockId, ValueId), ValueId>,
}

/// The phis that a vector flows through, what flows into them, and what uses any of these in another block.
#[derive(Default)]
struct Web {
    phis: OrderedSet<ValueId>,
    sources: OrderedSet<ValueId>,
    users: OrderedSet<ValueId>,
}

fn is_phi(ir: &Module, value: ValueId) -> bool {
    ir.op(value) == Some(Op::Phi)
}

fn packed_type(ir: &mut Module, vector: TypeId) -> TypeId {
    match (ir.size_in_bits(vector) as u32).div_ceil(WORD_BITS) {
        1 => TypeId::I32,
        words => ir.vector_type(TypeId::I32, words),
    }
}

impl<'a> Packer<'a> {
    pub fn new(gcn: &'a Gcn, cx: &'a Context) -> Packer<'a> {
        Packer { gcn, cx, packed: FxHashMap::default(), unpacked: FxHashMap::default() }
    }

    /// Adds to `replaced` the phis that may now be dead.
    pub fn pack_web(&mut self, ir: &mut Module, start: ValueId, replaced: &mut Vec<ValueId>) -> Result<()> {
        let Some(web) = self.web_of(ir, start) else { return Ok(()) };
        for &source in &web.sources {
            if !self.packed.contains_key(&source) {
                self.cx.did(source, || "crosses between blocks packed into 32-bit words");
                self.packed.insert(source, pack(ir, source)?);
            }
        }
        for &phi in &web.phis {
            let (ty, name) = (packed_type(ir, ir[phi].ty), format!("{}.tc", ir.name(phi)));
            let twin = ir.insert_phi(Pos::Before(phi), ty, ir[phi].operands.len(), &name);
            ir.set_origin(twin, phi);
            self.packed.insert(phi, twin);
        }
        for &phi in &web.phis {
            self.fill_twin(ir, phi, &web, replaced);
        }
        for &user in &web.users {
            for index in 0..ir[user].operands.len() {
                let (vector, block) = (ir[user].operands[index], ir[user].parent);
                let Some(&words) = self.packed.get(&vector) else { continue };
                if is_phi(ir, vector) || ir[vector].parent != block {
                    let new =
                        *self.unpacked.entry((block, words)).or_insert_with(|| unpack(ir, words, ir[vector].ty, block));
                    ir.set_operand(user, index, new);
                } else {
                    ir.set_operand(user, index, vector);
                }
            }
        }
        Ok(())
    }

    /// `None` also if a phi takes an argument, or a constant other than zero.
    fn web_of(&self, ir: &Module, start: ValueId) -> Option<Web> {
        let lane_bits = ir.lanes(ir[start].ty).and(ir.int_bits(ir.scalar_type(ir[start].ty)))?;
        if lane_bits == 1 || lane_bits >= WORD_BITS || (lane_bits == 16 && self.gcn.st.has(Feature::Has16BitInsts)) {
            return None;
        }
        let (mut web, mut pending, mut seen) = (Web::default(), vec![start], FxHashSet::default());
        while let Some(at) = pending.pop() {
            if !seen.insert(at) || !self.is_used_packed(ir, at) {
                continue;
            }
            if is_phi(ir, at) {
                web.phis.insert(at);
                for &value in &ir[at].operands {
                    match ir.instruction(value) {
                        Some(inst) if inst.op == Op::Phi => pending.push(value),
                        Some(_) => _ = web.sources.insert(value),
                        None if ir.is_zero(value) => {}
                        None => return None,
                    }
                }
            }
            for user in ir.users(at) {
                if is_phi(ir, user) {
                    pending.push(user);
                } else if is_phi(ir, at) {
                    web.users.insert(user);
                } else if ir[user].parent != ir[at].parent {
                    web.users.insert(user);
                    web.sources.insert(at);
                }
            }
        }
        Some(web)
    }

    /// Whether the vector reaches, beyond its block and past instructions that only move lanes, one that takes it packed.
    fn is_used_packed(&self, ir: &Module, vector: ValueId) -> bool {
        let (mut pending, mut seen): (Vec<_>, _) = (ir.users(vector).collect(), FxHashSet::default());
        while let Some(user) = pending.pop() {
            let inst = &ir[user];
            let moves_lanes = inst.op.is_cast()
                || matches!(inst.op, Op::Phi | Op::ShuffleVector | Op::InsertElement | Op::ExtractElement);
            let has_lane_selects = self.gcn.st.has(Feature::Sdwa)
                && (inst.op.is_logic() || matches!(inst.op, Op::Add | Op::Sub))
                && ir.is_vector(inst.ty)
                && matches!(ir.scalar_bits(inst.ty), 8 | 16)
                && ir.size_in_bits(inst.ty) <= WORD_BITS.into();
            let counts = inst.parent != ir[vector].parent || is_phi(ir, vector) || ir.intrinsic(user) == Some(PERM);
            if moves_lanes && seen.insert(user) {
                pending.extend(ir.users(user));
            } else if counts && (inst.op == Op::Store || ir.intrinsic(user).is_some() || has_lane_selects) {
                return true;
            }
        }
        false
    }

    /// If a value has no packed form, the twin is given up, and so is every twin that takes it.
    fn fill_twin(&mut self, ir: &mut Module, phi: ValueId, web: &Web, replaced: &mut Vec<ValueId>) {
        let Some(&twin) = self.packed.get(&phi) else { return };
        for (value, from) in ir[phi].incoming().collect::<Vec<_>>() {
            if let Some(words) =
                if ir.is_zero(value) { Some(ir.zero(ir[twin].ty)) } else { self.packed.get(&value).copied() }
            {
                ir.add_incoming(twin, words, from);
            }
        }
        if ir[twin].operands.len() == ir[phi].operands.len() {
            return replaced.push(phi);
        }
        let (mut pending, mut lost) = (vec![twin], FxHashSet::default());
        while let Some(at) = pending.pop() {
            if lost.insert(at) {
                replaced.push(at);
                pending.extend(ir.users(at));
            }
        }
        self.packed.retain(|vector, words| !lost.contains(words) || !web.phis.contains(vector));
    }
}

fn pack(ir: &mut Module, vector: ValueId) -> Result<ValueId> {
    let (ty, name) = (ir[vector].ty, format!("{}.bc", ir.name(vector)));
    let (words, count) = (packed_type(ir, ty), ir.lanes(ty).unwrap_or(1));
    let (room, lane_bits) = (ir.size_in_bits(words) as u32, ir.scalar_bits(ty));
    let Some(next) = ir.next(vector).filter(|_| room.is_multiple_of(lane_bits)) else {
        return Err(Error::crash("this vector cannot be packed into 32-bit words").at(ir[vector].span));
    };
    let mut b = Builder::before(ir, next);
    b.origin = Some(vector);
    let padded = if room == count * lane_bits {
        vector
    } else {
        b.pick_lanes(vector, (0..room / lane_bits).map(|lane| lane.min(count)))
    };
    Ok(b.named(name).bitcast(padded, words))
}

fn unpack(ir: &mut Module, words: ValueId, ty: TypeId, block: BlockId) -> ValueId {
    let (room, bits, start) =
        (ir.size_in_bits(ir[words].ty) as u32, ir.size_in_bits(ty) as u32, ir.pos_after_phis(block));
    let (name, lane, lane_bits) = (format!("{}.bc", ir.name(words)), ir.scalar_type(ty), ir.scalar_bits(ty));
    let mut b = Builder::new(ir, start);
    if room == bits {
        b.named(name).bitcast(words, ty)
    } else if room == WORD_BITS {
        let narrow = b.int_type(bits);
        let cut = b.trunc(words, narrow);
        b.bitcast(cut, ty)
    } else {
        let padded_type = b.vector_type(lane, room / lane_bits);
        let padded = b.bitcast(words, padded_type);
        b.pick_lanes(padded, 0..bits / lane_bits)
    }
}
