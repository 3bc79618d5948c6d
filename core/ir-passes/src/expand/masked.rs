//! Turns a masked access to memory into one access for each lane, behind a branch on its bit of the mask.
//!
//! ```text
//! masked.store(<2 x i32> %v, %p, %mask)     =>     if %mask[0]: store %v[0], %p
//!                                                  if %mask[1]: store %v[1], %p + 4
//! ```

use ir_analysis::uniformity;
use ir_analysis::values::MAX_DEPTH;

use crate::edit::memory_loops::{align_at, argument_align};
use crate::edit::split::{Shape, insert_if};
use crate::edit::ssa::phi_of;
use crate::prelude::*;

pub static PASS: Pass = Pass {
    name: "scalarize-masked-mem-intrin",
    title: "Scalarize Masked Memory Intrinsics",
    sentence: "Turns masked loads and stores into a branch and an access for each lane.",
    keeps_shape: true,
    run: Run::Function(run),
    ..Pass::BASE
};

#[derive(Clone, Copy, PartialEq)]
enum Action {
    Load,
    Store,
    /// Loads, joins with a number by an addition or by this intrinsic, and stores.
    Update(Option<Intrinsic>),
}

/// Where each lane is in memory.
#[derive(Clone, Copy, PartialEq)]
enum Layout {
    /// At its own index from one address.
    Row,
    /// After the last lane that is on.
    Packed,
    /// At an address of its own.
    Scattered,
}

struct Masked {
    call: ValueId,
    action: Action,
    layout: Layout,
    address: ValueId,
    mask: ValueId,
    /// What is stored or joined in, or what a load gives in the lanes that are off.
    data: ValueId,
    align: u64,
    lanes: u32,
}

fn run(ir: &mut Module, function: GlobalId, cx: &mut Context) -> Result<()> {
    let blocks = ir.blocks(function).len();
    for call in ir.body(function).collect::<Vec<_>>() {
        let Some(masked) = Masked::of(ir, call) else { continue };
        cx.did(call, || "became plain accesses, since the target has no masked ones");
        let mut b = Builder::before(ir, call);
        let is_row = masked.layout == Layout::Row;
        let result = if is_row && b.is_all_ones(masked.mask) {
            let access = masked.whole(&mut b);
            b.take_name(access, call);
            access
        } else if let Some(bits) = constant_bits(&mut b, masked.mask) {
            masked.known_lanes(&mut b, &bits)
        } else if is_row && is_splat(&mut b, masked.mask, 0) {
            masked.all_or_none(&mut b)
        } else {
            masked.lane_by_lane(&mut b, cx.hooks::<dyn uniformity::Hooks>().has_lanes())
        };
        if masked.action == Action::Load {
            ir.replace_uses(call, result);
        }
        ir.erase(call);
    }
    if ir.blocks(function).len() > blocks {
        cx.inherit::<Shape>();
    }
    Ok(())
}

fn constant_bits(ir: &mut Module, mask: ValueId) -> Option<Vec<bool>> {
    ir.members(mask)?.into_iter().map(|bit| ir.as_int(bit).map(Int::is_one)).collect()
}

/// Whether every lane is a copy of the first.
fn is_splat(ir: &mut Module, value: ValueId, depth: u32) -> bool {
    let Some(inst) = ir.instruction(value) else {
        return ir.is_vector(ir.value_type(value)) && (ir.is_undef(value) || ir.splat_lane(value).is_some());
    };
    match inst.op {
        Op::ShuffleVector => inst.mask().iter().all(|&lane| lane == Some(0)),
        op if depth < MAX_DEPTH && (op.is_binary() || op == Op::Select) => {
            inst.operands.clone().into_iter().all(|operand| is_splat(ir, operand, depth + 1))
        }
        _ => false,
    }
}

impl Masked {
    fn of(ir: &Module, call: ValueId) -> Option<Masked> {
        let update = |join| (Action::Update(join), Layout::Scattered);
        let (action, layout) = match ir.intrinsic(call)? {
            intrinsic::MASKED_LOAD => (Action::Load, Layout::Row),
            intrinsic::MASKED_STORE => (Action::Store, Layout::Row),
            intrinsic::MASKED_EXPANDLOAD => (Action::Load, Layout::Packed),
            intrinsic::MASKED_COMPRESSSTORE => (Action::Store, Layout::Packed),
            intrinsic::MASKED_GATHER => (Action::Load, Layout::Scattered),
            intrinsic::MASKED_SCATTER => (Action::Store, Layout::Scattered),
            intrinsic::EXPERIMENTAL_VECTOR_HISTOGRAM_ADD => update(None),
            intrinsic::EXPERIMENTAL_VECTOR_HISTOGRAM_UADD_SAT => update(Some(intrinsic::UADD_SAT)),
            intrinsic::EXPERIMENTAL_VECTOR_HISTOGRAM_UMAX => update(Some(intrinsic::UMAX)),
            intrinsic::EXPERIMENTAL_VECTOR_HISTOGRAM_UMIN => update(Some(intrinsic::UMIN)),
            _ => return None,
        };
        let places = match action {
            Action::Load => [0, 1, 2],
            Action::Store => [1, 2, 0],
            Action::Update(_) => [0, 2, 1],
        };
        let [address, mask, data] = places.map(|index| ir[call].operands[index]);
        let (align, lanes) = (argument_align(ir, call, places[0]), ir.lanes(ir.value_type(mask))?);
        Some(Masked { call, action, layout, address, mask, data, align, lanes })
    }

    fn lane_type(&self, ir: &Module) -> TypeId {
        ir.scalar_type(ir.value_type(self.data))
    }

    /// Ends the block with a branch on `condition`, and goes to the block that it guards. Gives that and the next one.
    fn guard(&self, b: &mut Builder, condition: ValueId) -> (BlockId, BlockId) {
        let ([guarded, _], next) = insert_if(b, condition, self.call, [true, false]);
        let name = match self.action {
            Action::Load => "cond.load",
            Action::Store => "cond.store",
            Action::Update(_) => "cond.histogram.update",
        };
        b.set_block_name(guarded, name);
        b.pos = b.pos_before_end(guarded);
        (guarded, next)
    }

    fn whole(&self, b: &mut Builder) -> ValueId {
        let access = match self.action {
            Action::Load => b.load(b.ir[self.call].ty, self.address, self.align),
            _ => b.store(self.data, self.address, self.align),
        };
        b.copy_attachments(self.call, access, |_| true);
        access
    }

    fn all_or_none(&self, b: &mut Builder) -> ValueId {
        let (head, name) = (b.current_block(), format!("{}.first", b.name(self.mask)));
        let is_on = b.named(name).extract_element(self.mask, 0);
        let (guarded, _) = self.guard(b, is_on);
        if self.action == Action::Store {
            return self.whole(b);
        }
        let name = format!("{}.cond.load", b.name(self.call));
        let loaded = self.whole(b.named(name));
        b.pos = Pos::Ahead(self.call);
        let result = phi_of(b, &[(loaded, guarded), (self.data, head)]);
        b.take_name(result, self.call);
        result
    }

    fn known_lanes(&self, b: &mut Builder, bits: &[bool]) -> ValueId {
        let ty = self.lane_type(b);
        let unpacks = self.action == Action::Load && self.layout == Layout::Packed;
        let mut result = if unpacks { b.ir.poison(b.ir[self.call].ty) } else { self.data };
        let is_named = self.layout != Layout::Row;
        let mut taken = 0;
        for (lane, &is_on) in (0..).zip(bits) {
            if is_on {
                let place = if self.layout == Layout::Packed { taken } else { lane };
                result = self.one_lane(b, lane, is_named, result, |b| self.address_of(b, self.address, place));
                taken += 1;
            } else if unpacks {
                let hole = b.poison(ty);
                result = b.named(format!("Res{lane}")).insert_element(result, hole, lane);
            }
        }
        if unpacks {
            let sources = (0..).zip(bits).map(|(lane, &is_on)| if is_on { lane } else { lane + self.lanes });
            result = b.shuffle(result, self.data, sources);
        }
        result
    }

    /// Where lanes cannot diverge, the mask is tested as an integer.
    fn lane_by_lane(&self, b: &mut Builder, can_diverge: bool) -> ValueId {
        let mut bits = None;
        if self.lanes > 1 && !can_diverge && !matches!(self.action, Action::Update(_)) {
            let ty = b.int_type(self.lanes);
            bits = Some(b.named("scalar_mask").bitcast(self.mask, ty));
        }
        let (mut result, mut address) = (self.data, self.address);
        for lane in 0..self.lanes {
            let is_on = match bits {
                Some(bits) => {
                    let bit = b.and(bits, Int::one_bit(self.lanes, lane));
                    b.compare(Predicate::Ne, bit, 0)
                }
                None if self.layout == Layout::Row => b.extract_element(self.mask, lane),
                None => b.named(format!("Mask{lane}")).extract_element(self.mask, lane),
            };
            let head = b.current_block();
            let (guarded, next) = self.guard(b, is_on);
            let is_packed = self.layout == Layout::Packed;
            let place = |b: &mut Builder| if is_packed { address } else { self.address_of(b, address, lane) };
            let filled = self.one_lane(b, lane, self.layout == Layout::Scattered, result, place);
            let advanced = (is_packed && lane + 1 < self.lanes).then(|| self.address_of(b, address, 1));
            b.set_block_name(next, "else");
            b.pos = Pos::Ahead(self.call);
            if self.action == Action::Load {
                result = phi_of(b.named("res.phi.else"), &[(filled, guarded), (result, head)]);
            }
            if let Some(advanced) = advanced {
                address = phi_of(b.named("ptr.phi.else"), &[(advanced, guarded), (address, head)]);
            }
        }
        result
    }

    fn address_of(&self, b: &mut Builder, base: ValueId, place: u32) -> ValueId {
        if self.layout == Layout::Scattered {
            return b.named(format!("Ptr{place}")).extract_element(base, place);
        }
        let (ty, index) = (self.lane_type(b), b.i32(place));
        b.flagged(Flags::IN_BOUNDS).gep(ty, base, &[index])
    }

    /// Accesses one lane. For a load, gives `vector` with that lane filled in.
    fn one_lane(
        &self,
        b: &mut Builder,
        lane: u32,
        is_named: bool,
        vector: ValueId,
        address: impl FnOnce(&mut Builder) -> ValueId,
    ) -> ValueId {
        let name = |stem| if is_named { format!("{stem}{lane}") } else { String::new() };
        let ty = self.lane_type(b);
        let keeps_align = self.layout == Layout::Scattered || b.is_ptr(ty);
        let align = if keeps_align { self.align } else { align_at(self.align, b.size_in_bits(ty) / 8) };
        match self.action {
            Action::Load => {
                let address = address(b);
                let value = b.named(name("Load")).load(ty, address, align);
                return b.named(name("Res")).insert_element(vector, value, lane);
            }
            Action::Store => {
                let value = b.named(name("Elt")).extract_element(self.data, lane);
                let address = address(b);
                b.store(value, address, align);
            }
            Action::Update(join) => {
                let address = address(b);
                let old = b.named(name("Load")).load(ty, address, None);
                let new = match join {
                    Some(id) => b.call_intrinsic(id, &[ty], &[old, self.data]),
                    None => b.add(old, self.data),
                };
                b.store(new, address, None);
            }
        }
        vector
    }
}
