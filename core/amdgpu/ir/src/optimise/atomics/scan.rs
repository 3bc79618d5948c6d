//! Combines the values of a wave's active lanes: all of them, and for each lane those below it.

use amdgpu::subtarget::Generation;
use amdgpu_facts::intrinsic::{PERMLANE64, PERMLANEX16, READLANE, SET_INACTIVE, STRICT_WWM, UPDATE_DPP, WRITELANE};
use ir_passes::edit::strict;
use ir_passes::expand::atomics::plain;

use super::active_lanes;
use crate::prelude::*;

// The controls of DPP, and the rows of 16 lanes that it writes.
const SAME_LANE: u32 = 0xe4;
const ROW_SHIFT_RIGHT: u32 = 0x110;
const WAVE_SHIFT_RIGHT_1: u32 = 0x138;
const BROADCAST_15: u32 = 0x142;
const BROADCAST_31: u32 = 0x143;
const ROW_XOR: u32 = 0x160;
const ALL_ROWS: u32 = 0b1111;
const ODD_ROWS: u32 = 0b1010;
const UPPER_ROWS: u32 = 0b1100;
const ALL_BANKS: u32 = 0b1111;

pub(super) fn identity(ir: &mut Module, op: RmwOp, ty: TypeId) -> ValueId {
    match plain::identity(op, ir.scalar_bits(ty)) {
        Some(int) => ir.int_of(ty, int),
        None => ir.float(ty, if op == RmwOp::FAdd { -0.0 } else { f64::NAN }),
    }
}

pub(super) fn combine(b: &mut Builder, op: RmwOp, x: ValueId, y: ValueId) -> ValueId {
    let prefers_first = match op {
        RmwOp::Add => return b.add(x, y),
        RmwOp::Sub => return b.sub(x, y),
        RmwOp::And => return b.and(x, y),
        RmwOp::Or => return b.or(x, y),
        RmwOp::Xor => return b.xor(x, y),
        RmwOp::FAdd => return strict::arithmetic(b, Op::FAdd, x, y),
        RmwOp::FSub => return strict::arithmetic(b, Op::FSub, x, y),
        RmwOp::FMax => return strict::extreme(b, intrinsic::MAXNUM, x, y),
        RmwOp::FMin => return strict::extreme(b, intrinsic::MINNUM, x, y),
        RmwOp::Max => Predicate::Sgt,
        RmwOp::Min => Predicate::Slt,
        RmwOp::UMax => Predicate::Ugt,
        _ => Predicate::Ult,
    };
    let is_first = b.compare(prefers_first, x, y);
    b.select(is_first, x, y)
}

pub(super) struct Scan<'a> {
    pub gcn: &'a Gcn,
    pub op: RmwOp,
    pub ty: TypeId,
    pub neutral: ValueId,
    /// Whether each lane needs the combination of those below it.
    pub wants_prefix: bool,
}

/// Both methods give the total, and the prefix if it is wanted.
impl Scan<'_> {
    /// Takes one active lane a turn, and leaves the builder in `exit`.
    pub fn with_loop(&self, b: &mut Builder, value: ValueId, [body, exit]: [BlockId; 2]) -> (ValueId, Option<ValueId>) {
        let (head, poison, yes) = (b.current_block(), b.poison(self.ty), b.boolean(true));
        let active = active_lanes(b, self.gcn);
        b.go_to_end(body);
        let mut carried = |name, first| {
            let ty = b.value_type(first);
            let phi = b.named(name).phi(ty, 2);
            b.add_incoming(phi, first, head);
            phi
        };
        let sum = carried("Accumulator", self.neutral);
        let prefixes = self.wants_prefix.then(|| carried("OldValuePhi", poison));
        let waiting = carried("ActiveBits", active);

        let bit = b.call_intrinsic(intrinsic::CTTZ, &[self.gcn.mask_type()], &[waiting, yes]);
        let lane = b.trunc(bit, TypeId::I32);
        let own = self.call(b, READLANE, &[value, lane]);
        let prefix = prefixes.map(|phi| {
            let written = self.call(b, WRITELANE, &[sum, lane, phi]);
            b.add_incoming(phi, written, body);
            written
        });
        let total = combine(b, self.op, sum, own);
        b.add_incoming(sum, total, body);
        let served = b.binary_from(Op::Shl, 1, bit);
        let others = b.not(served);
        let left = b.and(waiting, others);
        b.add_incoming(waiting, left, body);
        let is_done = b.compare(Predicate::Eq, left, 0);
        b.fork(is_done, exit, body);
        b.go_to_end(exit);
        (total, prefix)
    }

    /// Works on the whole wave, with the neutral value in its inactive lanes.
    pub fn with_dpp(&self, b: &mut Builder, value: ValueId) -> (ValueId, Option<ValueId>) {
        let value = self.call(b, SET_INACTIVE, &[value, self.neutral]);
        let (total, prefix) = if !self.wants_prefix && self.gcn.st.has_dpp_row_sharing() {
            (self.total_in_all_lanes(b, value), None)
        } else {
            let running = self.running_totals(b, value);
            let prefix = self.wants_prefix.then(|| self.moved_up(b, running));
            (self.read_lane(b, running, self.gcn.st.wave_size() - 1), prefix)
        };
        (self.call(b, STRICT_WWM, &[total]), prefix)
    }

    fn call(&self, b: &mut Builder, id: Intrinsic, args: &[ValueId]) -> ValueId {
        b.call_intrinsic(id, &[self.ty], args)
    }

    fn read_lane(&self, b: &mut Builder, value: ValueId, lane: u32) -> ValueId {
        let lane = b.i32(lane);
        self.call(b, READLANE, &[value, lane])
    }

    /// Lanes that get nothing have the neutral value.
    fn dpp(&self, b: &mut Builder, value: ValueId, control: u32, rows: u32) -> ValueId {
        let args = [self.neutral, value, b.i32(control), b.i32(rows), b.i32(ALL_BANKS), b.boolean(false)];
        self.call(b, UPDATE_DPP, &args)
    }

    /// Combines `value` with `source` as DPP moves it.
    fn step(&self, b: &mut Builder, value: ValueId, source: ValueId, control: u32, rows: u32) -> ValueId {
        let moved = self.dpp(b, source, control, rows);
        combine(b, self.op, value, moved)
    }

    fn within_rows(&self, b: &mut Builder, value: ValueId, control: u32) -> ValueId {
        [1, 2, 4, 8].into_iter().fold(value, |value, distance| self.step(b, value, value, control | distance, ALL_ROWS))
    }

    /// Each lane reads the other row of its pair, at the lane that each four bits of `selectors` name.
    fn across_rows(&self, b: &mut Builder, value: ValueId, selectors: i32) -> ValueId {
        let (selectors, no) = (b.i32(selectors), b.boolean(false));
        let args = [b.poison(self.ty), value, selectors, selectors, no, no];
        self.call(b, PERMLANEX16, &args)
    }

    fn total_in_all_lanes(&self, b: &mut Builder, value: ValueId) -> ValueId {
        let row = self.within_rows(b, value, ROW_XOR);
        let neighbour = self.across_rows(b, row, 0);
        let half = combine(b, self.op, row, neighbour);
        if self.gcn.st.is_wave32() {
            return half;
        }
        let [x, y] = if self.gcn.st.generation() >= Generation::Gfx11 {
            [half, self.call(b, PERMLANE64, &[half])]
        } else {
            [0, 32].map(|lane| self.read_lane(b, half, lane))
        };
        combine(b, self.op, x, y)
    }

    /// Each lane's value combined with all below it.
    fn running_totals(&self, b: &mut Builder, value: ValueId) -> ValueId {
        let row = self.within_rows(b, value, ROW_SHIFT_RIGHT);
        if !self.gcn.st.has_dpp_row_sharing() {
            let half = self.step(b, row, row, BROADCAST_15, ODD_ROWS);
            return self.step(b, half, half, BROADCAST_31, UPPER_ROWS);
        }
        let last_of_row = self.across_rows(b, row, -1);
        let half = self.step(b, row, last_of_row, SAME_LANE, ODD_ROWS);
        if self.gcn.st.is_wave32() {
            return half;
        }
        let last_of_half = self.read_lane(b, half, 31);
        self.step(b, half, last_of_half, SAME_LANE, UPPER_ROWS)
    }

    /// Each lane gets the value of the one below.
    fn moved_up(&self, b: &mut Builder, value: ValueId) -> ValueId {
        if !self.gcn.st.has_dpp_row_sharing() {
            return self.dpp(b, value, WAVE_SHIFT_RIGHT_1, ALL_ROWS);
        }
        let within_rows = self.dpp(b, value, ROW_SHIFT_RIGHT | 1, ALL_ROWS);
        (16..self.gcn.st.wave_size()).step_by(16).fold(within_rows, |moved, first| {
            let args = [self.read_lane(b, value, first - 1), b.i32(first), moved];
            self.call(b, WRITELANE, &args)
        })
    }
}
