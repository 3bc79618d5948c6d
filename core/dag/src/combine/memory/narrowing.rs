//! Loads and stores of only those bytes that matter.

use support::Flag;

use crate::prelude::*;
use crate::{Load, Store};

pub(super) const OF_UPDATES: Flag<bool> =
    Flag::switch("combiner-reduce-load-op-store-width", true, "Narrows a load, a logical operation and a store.");
pub(super) const OF_INSERTIONS: Flag<bool> =
    Flag::switch("combiner-shrink-load-replace-store-with-store", true, "Stores only the bytes that were replaced.");

/// A field of a loaded value, and how a node takes it.
struct Field {
    start: u32,
    width: u32,
    extension: Option<Extension>,
    /// Where the node leaves the field, if a mask has kept it from the bottom.
    stays_at: u32,
}

fn ones(mask: &Int) -> Option<(u32, u32)> {
    mask.is_shifted_mask().then(|| (mask.trailing_zeros(), mask.count_ones()))
}

/// The load and the amount, for a shift of a load by a constant below its width.
fn shifted_load(d: &Dag, shift: Value) -> Option<(Load, u32)> {
    let (load, amount) = (d.as_load(d.arg(shift, 0))?, d.int(d.arg(shift, 1))?.limited(u32::MAX));
    (amount < load.memory_ty.width()).then_some((load, amount))
}

impl Field {
    /// What the node itself takes from its first operand.
    fn taken_by(d: &Dag, node: Node) -> Option<Field> {
        let low = |width, extension| Field { start: 0, width, extension, stays_at: 0 };
        Some(match d.op(node) {
            Op::SignExtendInreg => low(d.named_type(d.arg(node, 1))?.width(), Some(Extension::Sign)),
            op @ (Op::Srl | Op::Sra) => {
                let (load, start) = shifted_load(d, node.into())?;
                let extension = if op == Op::Srl { Extension::Zero } else { Extension::Sign };
                if load.extension.is_some_and(|own| own != Extension::Any && own != extension) {
                    return None;
                }
                Field { start, ..low(load.memory_ty.width() - start, Some(extension)) }
            }
            Op::And => {
                let (start, width) = ones(&d.int(d.arg(node, 1))?)?;
                Field { start, width, extension: Some(Extension::Zero), stays_at: start }
            }
            _ => low(d.ty(node).width(), None),
        })
    }

    /// Takes in a logical shift of the load, and the mask that follows it.
    fn through_shift(mut self, d: &Dag, shift: Value, result: Ty) -> Option<Field> {
        let (load, start) = shifted_load(d, shift)?;
        let left = load.memory_ty.width() - start;
        let runs_out = self.width > left;
        let is_signed = |extension| extension == Some(Extension::Sign);
        if !d.has_one_use(shift) || is_signed(load.extension) || runs_out && is_signed(self.extension) {
            return None;
        }
        self.start = start;
        if runs_out {
            self.extension = Some(Extension::Zero);
            self.width = left;
        }
        let mask = d.as_op(d.users(shift)[0], Op::And).and_then(|[_, mask]| ones(&d.int(mask)?));
        let loads = |width| d.loads_natively(self.extension, d.ty(shift), Ty::int(width));
        Some(match mask {
            Some((0, width)) if width < self.width && loads(width) => Field { width, ..self },
            Some((skip @ 1.., width))
                if self.extension == Some(Extension::Zero)
                    && skip + start < result.width()
                    && skip + width <= self.width
                    && loads(width) =>
            {
                Field { start: start + skip, width, stays_at: skip, ..self }
            }
            _ => self,
        })
    }
}

impl Combiner<'_> {
    /// Whether only `ty`, from bit `start` on, may be loaded in the place of `load`.
    pub(crate) fn can_narrow_load(&self, load: &Load, extension: Option<Extension>, ty: Ty, start: u32) -> bool {
        let (d, old) = (self.d, self.d.ty(load.node));
        let is_whole = start.is_multiple_of(8) && ty.width() >= 8 && ty.width().is_power_of_two();
        let needed = ty.width() + if load.extension.is_some() { start } else { 0 };
        let align = mir::align_at_offset(load.mem.align(), (start / 8).into());
        is_whole
            && load.mem.is_simple()
            && needed <= load.memory_ty.width()
            && (start == 0 || d.allows_access(ty, load.mem.address_space, align))
            && d.has_one_use(load.value())
            && (!self.has_legal_operations() || d.loads_natively(extension, old, ty))
            && self.gains_from_narrower_load(load, ty)
    }

    /// A load of less than a dword is no cheaper than one of a dword, and the scalar unit may lack it.
    pub(crate) fn gains_from_narrower_load(&self, load: &Load, ty: Ty) -> bool {
        (!ty.is_vector() || self.d.has_one_use(load.value()))
            && (ty.store_size() >= 4 || self.d.ty(load.node).store_size() < 4)
    }

    /// For a mask, a right shift, a truncation or a `sign_extend_inreg` of a load: loads only the bytes that it keeps.
    pub(crate) fn narrow_load(&self, node: Node) -> Option<Value> {
        let (d, ty) = (self.d, self.d.ty(node));
        if ty.is_vector() {
            return None;
        }
        let mut field = Field::taken_by(d, node)?;
        let mut source = d.arg(node, 0);
        if let Some(shift) = [node.into(), source].into_iter().find(|&value: &Value| d.op(value) == Op::Srl) {
            field = field.through_shift(d, shift, ty)?;
            source = d.arg(shift, 0);
        }
        let mut raised = 0;
        if let Some([inner, amount]) = d.as_op(source, Op::Shl)
            && let Some(amount) = d.int(amount)
            && (field.start, field.width) == (0, ty.width())
            && d.has_one_use(source)
            && d.should_narrow(node, d.ty(source), ty)
        {
            raised = amount.limited(u32::MAX);
            source = inner;
        }
        let (load, narrow) = (d.as_load(source)?, Ty::int(field.width));
        if !self.can_narrow_load(&load, field.extension, narrow, field.start) {
            return None;
        }
        let (at, offset) = (d.at(load.node), u64::from(field.start / 8));
        let address = at.flagged(Flags::NO_UNSIGNED_WRAP).offset(load.address, offset);
        self.revisit(address);
        let range = if field.extension.is_none() && offset == 0 { load.mem.range } else { None };
        let mem = MemOperand { range, ..d.describe_part(&load.mem, address, offset, narrow) };
        let mut value = at.extending_load(field.extension, ty, load.chain, address, narrow, mem);
        d.replace_value(load.done(), value.result(1));
        if raised != 0 {
            value = if raised >= ty.width() { at.zero(ty) } else { at.shift_by(Op::Shl, value, raised) };
        }
        if field.stays_at != 0 {
            value = at.shl(value, at.int(ty, field.stays_at));
            d.replace_value(node.into(), value);
        }
        Some(value)
    }
}

/// A simple store of a whole scalar that nothing else uses.
fn sole_store(d: &Dag, node: Node) -> Option<Store> {
    d.as_store(node)
        .filter(|it| it.mem.is_simple() && !it.truncates && !it.memory_ty.is_vector() && d.has_one_use(it.value))
}

/// store (or (and (load p), ~0xff00), x << 8), p => store x, p + 1
pub(super) fn store_inserted_bytes(c: &Combiner, node: Node) -> Option<Value> {
    let (d, store) = (c.d, sole_store(c.d, node)?);
    let [a, b] = d.as_op(store.value, Op::Or).filter(|_| d.get(OF_INSERTIONS))?;
    [(a, b), (b, a)].into_iter().find_map(|(kept, new)| {
        let (start, width) = cleared_field(d, &store, kept)?;
        let (ty, narrow, offset) = (d.ty(new), Ty::int(width), u64::from(start / 8));
        let outside = !Int::low_ones(ty.width(), width).shl(start);
        let is_stored_whole = c.allows_type(narrow);
        if !outside.is_subset_of(&d.known_bits(new).zero)
            || !is_stored_whole && !d.truncates_natively(ty, narrow)
            || !d.allows_access(narrow, store.mem.address_space, store.mem.align())
        {
            return None;
        }
        let new = if start == 0 { new } else { d.at(new).shift_by(Op::Srl, new, start) };
        let address = if start == 0 { store.address } else { d.at(new).offset(store.address, offset) };
        let new = if is_stored_whole { d.at(new).truncate(narrow, new) } else { new };
        let mem = d.describe(
            address,
            Pointee::of(&store.mem).plus(offset as i64),
            narrow,
            store.mem.base_align,
            MemFlags::empty(),
        );
        Some(d.at(node).truncating_store(store.chain, new, address, narrow, mem))
    })
}

/// The start and the width of the field that `value` clears in what the store's bytes hold.
fn cleared_field(d: &Dag, store: &Store, value: Value) -> Option<(u32, u32)> {
    let [old, mask] = d.as_op(value, Op::And)?;
    let (load, (start, width)) = (d.as_plain_load(old)?, ones(&!d.int(mask)?)?);
    let is_last = store.chain.node == load.node
        || d.op(store.chain) == Op::TokenFactor
            && d.has_one_use(load.done())
            && d.args(store.chain).contains(&load.done());
    let is_aligned = matches!(width, 8 | 16 | 32) && start.is_multiple_of(width);
    (is_last && is_aligned && load.address == store.address && matches!(d.ty(value), Ty::I16 | Ty::I32 | Ty::I64))
        .then_some((start, width))
}

/// store (xor (load p), 1 << 32), p => the same on the upper dword alone
pub(super) fn update_fewer_bytes(c: &Combiner, node: Node) -> Option<Value> {
    let (d, store) = (c.d, sole_store(c.d, node)?);
    let (op, ty) = (d.op(store.value), store.memory_ty);
    let [old, constant] = d.as_op(store.value, op).filter(|_| op.is_logic() && d.get(OF_UPDATES))?;
    let (load, number) = (d.as_plain_load(old)?, d.int(constant)?);
    let changed = if op == Op::And { !&number } else { number };
    let is_in_place =
        (load.done(), load.address, load.mem.address_space) == (store.chain, store.address, store.mem.address_space);
    if !is_in_place || !d.has_one_use(old) || changed.is_zero() || changed.is_all_ones() {
        return None;
    }
    let (lowest, highest) = (changed.trailing_zeros() & !7, (changed.active_bits() - 1) | 7);
    let widths = std::iter::successors(Some((highest - lowest + 1).next_power_of_two()), |width| Some(width * 2));
    let narrow = (widths.take_while(|&width| width < ty.width()).map(Ty::int))
        .find(|&narrow| d.legal.is_native_or_custom(op, narrow) && d.should_narrow(node, ty, narrow))?;
    let align_at = |start: u32| mir::align_at_offset(load.mem.align(), (start / 8).into());
    let start = (0..=lowest).step_by(8).find(|&start| {
        (highest..=ty.store_size() as u32 * 8).contains(&(start + narrow.width()))
            && d.is_fast_access(narrow, load.mem.address_space, align_at(start))
    })?;
    let part = changed.lshr(start).trunc(narrow.width());
    let address = d.at(old).offset(store.address, (start / 8).into());
    let describe =
        |mem, flags| d.describe(address, Pointee::of(mem).plus((start / 8).into()), narrow, align_at(start), flags);
    let mem = MemOperand { alias: load.mem.alias, ..describe(&load.mem, load.mem.flags) };
    let (at, loaded) = (d.at(store.value), d.at(old).load(narrow, load.chain, address, mem));
    let value = at.binary(op, loaded, at.constant(narrow, &if op == Op::And { !part } else { part }));
    let new = d.at(node).store(store.chain, value, address, describe(&store.mem, MemFlags::empty()));
    [address, loaded, value].into_iter().for_each(|made| c.revisit(made));
    d.replace_value(load.done(), loaded.result(1));
    Some(new)
}
