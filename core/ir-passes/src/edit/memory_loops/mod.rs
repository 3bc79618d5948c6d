//! Replaces `memcpy`, `memmove` and `memset` with loops.
//!
//! ```text
//! memcpy(%to, %from, %n)     =>     a loop that copies whole vectors;  a loop that copies the last bytes
//! ```

mod overlapping;

use ir::Metadata;
use support::Options;

use super::split::split_open;
use crate::prelude::*;

pub struct Hooks {
    /// The most bytes that the selector copies or fills without a loop.
    pub longest_inline: u64,
    /// How many words of 32 bits a turn copies, given whether the length is a constant.
    pub words_per_turn: fn(&Options, bool) -> u32,
    /// Whether two address spaces share no byte.
    pub spaces_are_apart: fn(u32, u32) -> bool,
}

/// The alignment of an address that is `offset` bytes past one that has `align`.
pub fn align_at(align: u64, offset: u64) -> u64 {
    1 << (align | offset).trailing_zeros()
}

/// What the `align` attribute of an argument promises.
pub(crate) fn argument_align(ir: &Module, call: ValueId, index: usize) -> u64 {
    ir[call].as_call().and_then(|call| call.arg_attrs[index].int("align")).unwrap_or(1)
}

fn volatility(ir: &Module, call: ValueId) -> Flags {
    if ir.is_zero(ir[call].operands[3]) { Flags::empty() } else { Flags::VOLATILE }
}

/// Replaces a call that fills memory with a byte or with a pattern.
pub fn expand_fill(ir: &mut Module, call: ValueId) {
    let [to, value, count] = [0, 1, 2].map(|index| ir[call].operands[index]);
    let (ty, flags) = (ir.value_type(value), volatility(ir, call));
    let align = align_at(argument_align(ir, call, 0), ir.store_size(ty));
    let zero = ir.zero(ir.value_type(count));
    let (mut b, done) = split_open(ir, call, "split");
    let head = b.current_block();
    let body = b.ir.new_block(b.ir[head].function, "loadstoreloop", Some(done));
    let is_empty = b.compare(Predicate::Eq, zero, count);
    b.fork(is_empty, done, body);

    b.loc = None;
    b.go_to_end(body);
    let index = b.phi(b.ir.value_type(count), 0);
    b.add_incoming(index, zero, head);
    let address = b.flagged(Flags::IN_BOUNDS).gep(ty, to, &[index]);
    b.flagged(flags).store(value, address, align);
    let next = b.add(index, 1);
    b.add_incoming(index, next, body);
    let goes_on = b.compare(Predicate::Ult, next, count);
    b.fork(goes_on, body, done);
    ir.erase(call);
}

/// Replaces a `memcpy` or a `memmove`.
pub fn expand_copy(ir: &mut Module, cx: &Context, call: ValueId) {
    let hooks = cx.hooks::<Hooks>();
    let [to, from, length] = [0, 1, 2].map(|index| ir[call].operands[index]);
    let known = ir.as_uint(length);
    let vector = ir.vector_type(TypeId::I32, (hooks.words_per_turn)(&cx.options, known.is_some()));
    let (to_align, from_align) = (argument_align(ir, call, 0), argument_align(ir, call, 1));
    let flags = volatility(ir, call);
    let mut copy = Transfer { call, to, from, length, to_align, from_align, flags, vector, scopes: None };
    let mut may_overlap = ir.intrinsic(call) == Some(intrinsic::MEMMOVE);
    let [to_space, from_space] = [to, from].map(|pointer| ir.address_space(pointer).unwrap_or(0));
    if may_overlap && to_space != from_space && (hooks.spaces_are_apart)(to_space, from_space) {
        may_overlap = false;
        copy.scopes = Some(fresh_scopes(ir));
    }
    match known {
        Some(0) => {}
        Some(bytes) if may_overlap => copy.move_known(ir, bytes),
        None if may_overlap => copy.move_unknown(ir),
        Some(bytes) => copy.copy_known(ir, bytes),
        None => copy.copy_unknown(ir),
    }
    ir.erase(call);
}

/// A list of one alias scope, in a domain of its own.
fn fresh_scopes(ir: &mut Module) -> MdId {
    let names = ["MemCopyDomain", "MemCopyAliasScope"].map(|name| ir.intern_md(Metadata::String(name.into())));
    let domain = ir.self_naming_tuple(&[names[0]]);
    let scope = ir.self_naming_tuple(&[domain, names[1]]);
    ir.tuple_of(&[scope])
}

struct Transfer {
    call: ValueId,
    to: ValueId,
    from: ValueId,
    length: ValueId,
    to_align: u64,
    from_align: u64,
    flags: Flags,
    /// What a turn of the main loop copies.
    vector: TypeId,
    /// Says that no load sees a store.
    scopes: Option<MdId>,
}

impl Transfer {
    /// Copies one value at an offset that is a multiple of `multiple`.
    fn piece(&self, b: &mut Builder, ty: TypeId, offset: ValueId, multiple: u64, name: &str) {
        let source = b.flagged(Flags::IN_BOUNDS).gep(TypeId::I8, self.from, &[offset]);
        let value = b.named(name).flagged(self.flags).load(ty, source, align_at(self.from_align, multiple));
        b.set_attachment(value, "alias.scope", self.scopes);
        let target = b.flagged(Flags::IN_BOUNDS).gep(TypeId::I8, self.to, &[offset]);
        let store = b.flagged(self.flags).store(value, target, align_at(self.to_align, multiple));
        b.set_attachment(store, "noalias", self.scopes);
    }

    fn count(&self, ir: &mut Module, bytes: u64) -> ValueId {
        ir.int(ir.value_type(self.length), bytes)
    }

    /// Copies a range of bytes without a loop, in the largest pieces that fit. `place` says where each piece goes.
    fn unrolled(&self, b: &mut Builder, bytes: std::ops::Range<u64>, place: impl Fn(&Module) -> Pos) {
        let mut offset = bytes.start;
        for ty in [b.vector_type(TypeId::I32, 4), TypeId::I64, TypeId::I32, TypeId::I16, TypeId::I8] {
            while bytes.end - offset >= b.store_size(ty) {
                b.pos = place(b);
                let index = self.count(b, offset);
                self.piece(b, ty, index, offset, "");
                offset += b.store_size(ty);
            }
        }
    }

    /// The bytes that fill whole vectors, and the rest.
    fn divided_length(&self, b: &mut Builder) -> (ValueId, ValueId) {
        let rest = b.and(self.length, b.ir.store_size(self.vector) - 1);
        (b.sub(self.length, rest), rest)
    }

    /// Opens a loop in the current block, whose index starts at zero. Gives the index and its next value.
    fn counter(&self, b: &mut Builder, name: &str, entry: BlockId, step: u64) -> (ValueId, ValueId) {
        let (ty, zero, body) = (b.value_type(self.length), self.count(b, 0), b.current_block());
        let index = b.named(name).phi(ty, 2);
        b.add_incoming(index, zero, entry);
        let next = b.add(index, step);
        b.add_incoming(index, next, body);
        (index, next)
    }

    fn copy_known(&self, ir: &mut Module, bytes: u64) {
        let size = ir.store_size(self.vector);
        let whole = bytes - bytes % size;
        if whole > 0 {
            let (mut b, done) = split_open(ir, self.call, "static-memcpy-post-expansion");
            let head = b.current_block();
            let body = b.ir.new_block(b.ir[head].function, "static-memcpy-expansion-main-body", Some(done));
            b.jump(body);
            b.loc = None;
            b.go_to_end(body);
            let (index, next) = self.counter(&mut b, "loop-index", head, size);
            let goes_on = b.compare(Predicate::Ult, next, whole);
            b.fork(goes_on, body, done);
            b.pos = Pos::Before(next);
            self.piece(&mut b, self.vector, index, size, "");
        }
        self.unrolled(&mut Builder::before(ir, self.call), whole..bytes, |_| Pos::Before(self.call));
    }

    fn copy_unknown(&self, ir: &mut Module) {
        let size = ir.store_size(self.vector);
        let (mut b, done) = split_open(ir, self.call, "dynamic-memcpy-post-expansion");
        let (head, loc) = (b.current_block(), b.loc);
        let function = b.ir[head].function;
        let (whole, rest) = self.divided_length(&mut b);

        let body = b.new_block(function, "dynamic-memcpy-expansion-main-body", Some(done));
        b.loc = None;
        b.go_to_end(body);
        let (index, next) = self.counter(&mut b, "loop-index", head, size);
        let byte_body = b.new_block(function, "dynamic-memcpy-expansion-residual-body", Some(done));
        let middle = b.new_block(function, "dynamic-memcpy-expansion-residual-cond", Some(byte_body));
        let zero = self.count(&mut b, 0);
        for (block, loc, predicate, [x, y], [yes, no]) in [
            (head, loc, Predicate::Ne, [whole, zero], [body, middle]),
            (body, None, Predicate::Ult, [next, whole], [body, middle]),
            (middle, None, Predicate::Ne, [rest, zero], [byte_body, done]),
        ] {
            b.loc = loc;
            b.go_to_end(block);
            let condition = b.compare(predicate, x, y);
            b.fork(condition, yes, no);
        }

        b.go_to_end(byte_body);
        let ty = b.value_type(self.length);
        let byte_index = b.named("residual-loop-index").phi(ty, 2);
        b.add_incoming(byte_index, zero, middle);
        let offset = b.add(whole, byte_index);
        let next_byte = b.add(byte_index, 1);
        b.add_incoming(byte_index, next_byte, byte_body);
        let goes_on = b.compare(Predicate::Ult, next_byte, rest);
        b.fork(goes_on, byte_body, done);

        b.pos = Pos::Before(next);
        self.piece(&mut b, self.vector, index, size, "");
        b.pos = Pos::Before(next_byte);
        self.piece(&mut b, TypeId::I8, offset, 1, "");
    }
}
