//! A copy between ranges that may overlap runs backwards if the source is the lower, and forwards otherwise.

use super::Transfer;
use crate::edit::split::insert_if;
use crate::prelude::*;

/// A loop of one block, which copies one value a turn.
struct Sweep {
    body: BlockId,
    ty: TypeId,
    is_backward: bool,
    index_name: &'static str,
    /// The offsets at which it starts and stops.
    range: [ValueId; 2],
    entry: BlockId,
    exit: BlockId,
}

impl Transfer {
    /// Gives the block that copies backwards, the one that copies forwards, and the one where they meet.
    fn fork_on_direction(&self, ir: &mut Module) -> [BlockId; 3] {
        let mut b = Builder::before(ir, self.call);
        let to = b.addrspacecast(self.to, b.ir.value_type(self.from));
        let is_lower = b.named("compare_src_dst").compare(Predicate::Ult, self.from, to);
        let ([backward, forward], done) = insert_if(ir, is_lower, self.call, [true, true]);
        [backward, forward, done]
    }

    /// Fills the loop's block, in place of any jump that ends it.
    fn sweep(&self, b: &mut Builder, sweep: Sweep) {
        let (size, index_type) = (b.store_size(sweep.ty), b.value_type(self.length));
        reopen(b, sweep.body);
        let (phi, next);
        if sweep.is_backward {
            phi = b.phi(index_type, 0);
            next = b.named(sweep.index_name).sub(phi, size);
            self.piece(b, sweep.ty, next, size, "element");
        } else {
            phi = b.named(sweep.index_name).phi(index_type, 0);
            self.piece(b, sweep.ty, phi, size, "element");
            next = b.add(phi, size);
        }
        let is_done = b.compare(Predicate::Eq, next, sweep.range[1]);
        b.fork(is_done, sweep.exit, sweep.body);
        b.add_incoming(phi, next, sweep.body);
        b.add_incoming(phi, sweep.range[0], sweep.entry);
    }

    pub(super) fn move_known(&self, ir: &mut Module, bytes: u64) {
        let whole = bytes - bytes % ir.store_size(self.vector);
        let [zero, end] = [0, whole].map(|offset| self.count(ir, offset));
        let (head, has_rest, ty) = (ir[self.call].parent, whole < bytes, self.vector);
        let [backward, forward, done] = self.fork_on_direction(ir);
        ir.set_block_name(done, "memmove_done");
        let mut b = Builder::before(ir, self.call);

        b.set_block_name(backward, if has_rest { "memmove_bwd_residual" } else { "memmove_bwd_loop" });
        self.unrolled(&mut b, whole..bytes, |ir| ir.pos_at_start(backward));
        let mut last = forward;
        if whole > 0 {
            let (entry, body) = match has_rest {
                true => (backward, b.ir.split_block(b.ir.end(backward), "memmove_bwd_loop")),
                false => (head, backward),
            };
            let (range, index_name) = ([end, zero], "bwd_index");
            self.sweep(&mut b, Sweep { body, ty, is_backward: true, index_name, range, entry, exit: done });

            b.set_block_name(forward, "memmove_fwd_loop");
            last = if has_rest { b.ir.split_block(b.ir.end(forward), "memmove_fwd_residual") } else { done };
            let (body, range, index_name) = (forward, [zero, end], "fwd_index");
            self.sweep(&mut b, Sweep { body, ty, is_backward: false, index_name, range, entry: head, exit: last });
        }
        self.unrolled(&mut b, whole..bytes, |ir| ir.pos_before_end(last));
    }

    pub(super) fn move_unknown(&self, ir: &mut Module) {
        let (zero, function) = (self.count(ir, 0), ir[ir[self.call].parent].function);
        let mut b = Builder::before(ir, self.call);
        let (whole, rest) = self.divided_length(&mut b);
        let has_no_bytes = b.named("skip_residual").compare(Predicate::Eq, rest, zero);
        let has_no_vectors = b.named("skip_main").compare(Predicate::Eq, whole, zero);
        let [backward, forward, done] = self.fork_on_direction(&mut b);
        b.set_block_name(backward, "memmove_copy_backwards");
        b.set_block_name(forward, "memmove_copy_forward");
        b.set_block_name(done, "memmove_done");
        b.loc = None;
        let guard = |b: &mut Builder, entry, is_skipped, exit, body| {
            reopen(b, entry);
            b.fork(is_skipped, exit, body);
        };
        let guarded = |b: &mut Builder, is_skipped, sweep: Sweep| {
            let Sweep { entry, exit, body, .. } = sweep;
            self.sweep(b, sweep);
            guard(b, entry, is_skipped, exit, body);
        };

        // A middle block gets its name after the loop before it, which decides the numbers that make names unique.
        let vectors = b.new_block(function, "memmove_bwd_main_loop", Some(forward));
        let bytes = b.new_block(function, "memmove_bwd_residual_loop", Some(vectors));
        let middle = b.new_block(function, "", Some(vectors));
        let down = |body, ty, index_name, range, [entry, exit]: [BlockId; 2]| Sweep {
            body,
            ty,
            is_backward: true,
            index_name,
            range,
            entry,
            exit,
        };
        let sweep = down(bytes, TypeId::I8, "bwd_residual_index", [self.length, whole], [backward, middle]);
        guarded(&mut b, has_no_bytes, sweep);
        b.set_block_name(middle, "memmove_bwd_middle");
        guarded(&mut b, has_no_vectors, down(vectors, self.vector, "bwd_main_index", [whole, zero], [middle, done]));

        let up = |body, ty, name, range, ends| Sweep { is_backward: false, ..down(body, ty, name, range, ends) };
        let vectors = b.new_block(function, "memmove_fwd_main_loop", Some(done));
        let middle = b.new_block(function, "", Some(done));
        guarded(&mut b, has_no_vectors, up(vectors, self.vector, "fwd_main_index", [zero, whole], [forward, middle]));
        b.set_block_name(middle, "memmove_fwd_middle");
        let bytes = b.new_block(function, "memmove_fwd_residual_loop", Some(done));
        guard(&mut b, middle, has_no_bytes, done, bytes);
        self.sweep(&mut b, up(bytes, TypeId::I8, "fwd_residual_index", [whole, self.length], [middle, done]));
    }
}

fn reopen(b: &mut Builder, block: BlockId) {
    if let Some(end) = b.terminator_of(block) {
        b.erase(end);
    }
    b.go_to_end(block);
}
