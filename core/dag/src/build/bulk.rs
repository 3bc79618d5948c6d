//! `memcpy`, `memmove` and `memset` of a known size, as loads and stores. There is no library to call.

use ir::intrinsic::{MEMMOVE, MEMSET, MEMSET_INLINE};
use ir::{Constant, Type, ValueId};
use ir_analysis::alias::{Location, Size, Tags};
use mir::AliasInfo;

use super::{Builder, Hooks};
use crate::prelude::*;

const MOST_BYTES: u64 = 1 << 18;

/// So many loads of a copy come before their stores.
const BATCH: usize = 16;

/// A run of memory that is to be filled.
#[derive(Clone, Copy)]
pub struct Bulk<'d> {
    at: At<'d>,
    chain: Value,
    address: Value,
    pointee: Pointee,
    size: u64,
    align: u64,
    flags: MemFlags,
    alias: AliasInfo,
}

/// The type and the offset of one access.
type Step = (Ty, u64);

impl Builder<'_> {
    pub(super) fn bulk_operation(&self, call: ValueId, intrinsic: Intrinsic) -> Result<()> {
        let (ir, args) = (self.ir, self.ir[call].args());
        let [address, source, size] = self.values_of(args);
        let size = self
            .d
            .u64(size)
            .ok_or_else(|| Error::unsupported("a memory intrinsic of unknown size in instruction selection"))?;
        let align = |arg: usize| ir[call].as_call().and_then(|it| it.arg_attrs.get(arg)?.int("align")).unwrap_or(1);
        let is_volatile = !ir.is_zero(args[3]);
        let chain = if is_volatile { self.chain() } else { self.chain_for_writing() };
        let mut bulk = Bulk::new(self.at(), chain, (address, Pointee::of_value(ir, args[0])), size, align(0))?;
        bulk.flags.set(MemFlags::VOLATILE, is_volatile);
        bulk.alias = AliasInfo { tbaa: None, ..self.d.source().alias_info(call) };
        if matches!(intrinsic, MEMSET | MEMSET_INLINE) {
            self.d.set_root(bulk.fill(source));
            return Ok(());
        }
        bulk.align = bulk.align.min(align(1));
        let pointee = Pointee::of_value(ir, args[1]);
        let location = Location { pointer: args[1], size: Size::Exactly(size), tags: Tags::of(ir, call) };
        self.d.set_root(match intrinsic {
            MEMMOVE => bulk.shift(source, pointee),
            _ => bulk.copy(source, pointee, self.d.source().is_constant_memory(location)),
        });
        Ok(())
    }
}

impl<'d> Bulk<'d> {
    pub fn new(
        at: At<'d>,
        chain: Value,
        (address, pointee): (Value, Pointee),
        size: u64,
        align: u64,
    ) -> Result<Bulk<'d>> {
        if size > MOST_BYTES {
            return Err(Error::unsupported(format_args!("filling more than {MOST_BYTES} bytes without a loop")));
        }
        Ok(Bulk { at, chain, address, pointee, size, align, flags: MemFlags::empty(), alias: AliasInfo::default() })
    }

    /// The stack object that is filled, if it can still be given a better alignment.
    fn free_slot(&self) -> Option<mir::FrameIndex> {
        self.at.d.frame_index(self.address).filter(|slot| !slot.is_fixed())
    }

    /// Of an access below its natural alignment, if there is one.
    fn speed(&self, ty: Ty, align: u64) -> Option<u32> {
        self.at.d.hooks::<dyn ir_analysis::costs::Hooks>().misaligned_speed(
            ty.width(),
            self.pointee.address_space,
            align,
        )
    }

    fn widest_type(&self) -> Ty {
        let is_free = self.free_slot().is_some();
        if self.size >= 8 && (is_free || self.align >= 4) {
            return Ty::I32.with_lanes(if self.size >= 16 { 4 } else { 2 });
        }
        let is_allowed = |&ty: &Ty| is_free || self.align >= ty.store_size() || self.speed(ty, self.align).is_some();
        let widest = [512, 256, 128, 64, 32, 16].map(Ty::int).into_iter().find(is_allowed).unwrap_or(Ty::I8);
        Ty::int(widest.width().min(64))
    }

    /// Chooses the accesses, widest first. The last may go back over bytes that are done, if that saves one.
    fn plan(&mut self, may_overlap: bool) -> Vec<Step> {
        let (d, mut ty, mut steps, mut offset) = (self.at.d, self.widest_type(), Vec::new(), 0);
        let sure_align = if self.free_slot().is_some() { 1 } else { self.align };
        let is_fast = |ty| self.speed(ty, sure_align) > Some(0);
        while offset < self.size {
            let (left, next) = (self.size - offset, if ty.is_vector() { Ty::I32 } else { Ty::int(ty.width() / 2) });
            if ty.store_size() <= left {
                steps.push((ty, offset));
                offset += ty.store_size();
            } else if may_overlap && offset > 0 && next.store_size() < left && is_fast(ty) {
                offset = self.size - ty.store_size();
            } else {
                ty = next;
            }
        }
        if let Some(slot) = self.free_slot() {
            let most = d.ir.layout().stack_align.filter(|_| !d.hooks::<dyn Hooks>().realigns_stack(d));
            let align = d.natural_align(steps[0].0).min(most.unwrap_or(u64::MAX));
            if align > self.align {
                let frame = &mut d.func_mut().frame;
                frame[slot].align = frame[slot].align.max(align);
                frame.require_align(align);
                self.align = align;
            }
        }
        steps
    }

    fn store(&self, chain: Value, value: Value, (ty, offset): Step) -> Value {
        let address = self.at.offset_within(self.address, offset);
        let mem = self.at.d.describe(address, self.pointee.plus(offset as i64), ty, self.align, self.flags);
        self.at.truncating_store(chain, value, address, ty, MemOperand { alias: self.alias, ..mem })
    }

    fn describe_source(&self, address: Value, pointee: Pointee, (ty, offset): Step, align: u64) -> MemOperand {
        let (d, pointee, mut flags) = (self.at.d, pointee.plus(offset as i64), self.flags);
        flags.set(MemFlags::DEREFERENCEABLE, pointee.is_readable(&d.ir, ty.store_size()));
        MemOperand { alias: self.alias, ..d.describe(address, pointee, ty, align, flags) }
    }

    fn source_align(&self, source: Value) -> u64 {
        self.at.d.pointer_align(source).unwrap_or(1).max(self.align)
    }

    /// `memcpy`. Gives the chain after it.
    pub fn copy(mut self, source: Value, pointee: Pointee, is_invariant: bool) -> Value {
        let (at, d, is_plain) = (self.at, self.at.d, self.flags.is_empty());
        if self.size == 0 || d.is_undef(source) {
            return self.chain;
        }
        let (source_align, known) = (self.source_align(source), constant_bytes(d, source).filter(|_| is_plain));
        let (mut chains, mut pairs) = (Vec::new(), Vec::new());
        for step @ (ty, offset) in self.plan(is_plain) {
            if let Some(bytes) = known.as_ref().filter(|bytes| bytes.is_empty() || !ty.is_vector()) {
                let own = bytes.iter().skip(offset as usize).take(ty.store_size() as usize);
                let number = own.rev().fold(0u64, |number, &byte| number << 8 | u64::from(byte));
                chains.push(self.store(self.chain, at.int(ty, number), step));
                continue;
            }
            let address = at.offset_within(source, offset);
            let mut mem =
                self.describe_source(address, pointee, step, mir::align_at_offset(source_align, offset as i64));
            mem.flags.set(MemFlags::INVARIANT, is_invariant);
            let load = at.extending_load(Extension::Any, d.next_type(ty), self.chain, address, ty, mem);
            // llc makes each store twice, and the first one counts as a use until it is deleted.
            self.store(self.chain, load, step);
            pairs.push((load, step));
        }
        for batch in pairs.rchunks(BATCH) {
            let loads: Vec<Value> = batch.iter().map(|(load, _)| load.result(1)).collect();
            let loaded = at.join(&loads);
            chains.extend(loads);
            chains.extend(batch.iter().map(|&(load, step)| self.store(loaded, load, step)));
        }
        at.join(chains)
    }

    /// `memmove`: all is loaded before anything is stored.
    fn shift(mut self, source: Value, pointee: Pointee) -> Value {
        let at = self.at;
        if self.size == 0 || at.d.is_undef(source) {
            return self.chain;
        }
        let (source_align, steps) = (self.source_align(source), self.plan(false));
        let load = |&step: &Step| {
            let address = at.offset_within(source, step.1);
            at.load(step.0, self.chain, address, self.describe_source(address, pointee, step, source_align))
        };
        let loads: Vec<Value> = steps.iter().map(load).collect();
        let loaded = at.join(loads.iter().map(|it| it.result(1)).collect::<Vec<_>>());
        at.join(loads.into_iter().zip(steps).map(|(load, step)| self.store(loaded, load, step)).collect::<Vec<_>>())
    }

    fn fill(mut self, byte: Value) -> Value {
        let at = self.at;
        if self.size == 0 || at.d.is_undef(byte) {
            return self.chain;
        }
        let steps = self.plan(self.flags.is_empty());
        let (widest, pattern) = (steps[0].0, repeated(at, byte, steps[0].0));
        let value = |ty: Ty| match (widest, ty) {
            _ if ty == widest => pattern,
            (Ty::I64, Ty::I32) => at.truncate(ty, pattern),
            _ => repeated(at, byte, ty),
        };
        at.join(steps.into_iter().map(|step| self.store(self.chain, value(step.0), step)).collect::<Vec<_>>())
    }
}

fn repeated(at: At, byte: Value, ty: Ty) -> Value {
    let times = |byte: u64| Int::new(ty.scalar_bits(), byte * 0x0101_0101_0101_0101);
    match at.d.u64(byte) {
        Some(0) if ty.bits() <= 64 => at.zero(ty),
        Some(byte) => at.opaque_constant(ty, &times(byte)),
        None => {
            let mut lane = at.extend(Extension::Zero, ty.element(), byte);
            if ty != Ty::I8 {
                lane = at.mul(lane, at.constant(ty.element(), &times(1)));
            }
            if ty.is_vector() { at.splat(ty, lane) } else { lane }
        }
    }
}

/// The bytes from an address in a constant global on. There are none if all are zero.
fn constant_bytes(d: &Dag, address: Value) -> Option<Vec<u8>> {
    let (base, offset) = match d.op(address) {
        Op::Add | Op::Ptradd => (d.arg(address, 0), d.u64(d.arg(address, 1))?),
        _ => (address, 0),
    };
    let (ir, (global, _)) = (&*d.ir, d.as_global_and_offset(base).filter(|_| d.op(base) == Op::GlobalAddress)?);
    let variable = ir[global].as_variable().filter(|it| it.is_constant && !it.externally_initialized)?;
    let initializer = variable.initializer.filter(|_| !ir[global].linkage.is_interposable())?;
    let (size, start) = (ir.alloc_size(ir[global].value_type), usize::try_from(offset).ok()?);
    match ir.as_constant(initializer) {
        _ if ir.is_zero(initializer) => return Some(Vec::new()),
        // One byte more keeps the end of a string apart from a global of zeros.
        Some(Constant::Bytes(bytes)) => return Some([bytes.get(start..)?, &[0]].concat()),
        _ if size.checked_sub(offset)? > u16::MAX.into() => return None,
        _ => {}
    }
    let mut bytes = vec![0; (size - offset) as usize];
    write_constant(ir, initializer, -i128::from(offset), &mut bytes)?;
    Some(if bytes.iter().all(|&byte| byte == 0) { Vec::new() } else { bytes })
}

/// Writes as much of a constant at `start` as lies within `bytes`. `None` if its bits are not known.
fn write_constant(ir: &ir::Module, constant: ValueId, start: i128, bytes: &mut [u8]) -> Option<()> {
    let ty = ir.value_type(constant);
    if start + i128::from(ir.alloc_size(ty)) <= 0 || ir.is_zero(constant) || ir.is_undef(constant) {
        return Some(());
    }
    let whole_bytes = |number: Int| {
        let byte = |index| number.extract(8 * index, 8).limited(255) as u8;
        number.bits().is_multiple_of(8).then(|| (0..number.bits() / 8).map(byte).collect::<Vec<u8>>())
    };
    let own = match ir.as_constant(constant)? {
        Constant::Int(number) => whole_bytes(number.clone())?,
        Constant::Float(number) => whole_bytes(number.to_bits())?,
        Constant::Bytes(own) => own.to_vec(),
        other => {
            let members = match *other {
                Constant::Aggregate(ref members) => members.to_vec(),
                Constant::Splat(lane) => vec![lane; ir.lanes(ty)? as usize],
                _ => return None,
            };
            for (index, member) in members.into_iter().enumerate() {
                let offset = match *ir.ty(ty) {
                    Type::Array { element, .. } => index as u64 * ir.alloc_size(element),
                    Type::Vector { element, .. } => index as u64 * ir.store_size(element),
                    _ => ir.field_offsets(ty)[index],
                };
                write_constant(ir, member, start + i128::from(offset), bytes)?;
            }
            return Some(());
        }
    };
    for (place, byte) in (start..).zip(own) {
        if let Some(slot) = usize::try_from(place).ok().and_then(|place| bytes.get_mut(place)) {
            *slot = byte;
        }
    }
    Some(())
}
