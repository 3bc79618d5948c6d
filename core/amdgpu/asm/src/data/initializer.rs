//! The bytes of a variable's initial value.

use mir::ir::{self, Constant, GlobalId, Op, Type, TypeId, ValueId};
use mir::{Error, Result};

use super::floats;
use crate::text::{Offset, Symbols, Text, emit};

/// Longer vectors of one value are refused, since each lane takes a line.
const MAX_SPLAT: u32 = 1 << 16;

pub(super) struct Initializer<'a> {
    pub text: &'a mut Text,
    pub symbols: &'a Symbols<'a>,
    pub module: &'a ir::Module,
}

pub(super) fn global_behind_casts(module: &ir::Module, value: ValueId) -> Option<GlobalId> {
    match module.operation(value) {
        Some(cast) if cast.op.is_cast() => global_behind_casts(module, *cast.operands.first()?),
        _ => module.as_global(value),
    }
}

/// In region, local and private memory, address 0 is in use and a null pointer is all ones.
fn null_of(address_space: u32) -> i64 {
    if matches!(address_space, 2 | 3 | 5) { -1 } else { 0 }
}

fn is_flat_or_global(address_space: u32) -> bool {
    matches!(address_space, 0 | 1 | 4 | 10..)
}

impl Initializer<'_> {
    fn fill(&mut self, bytes: u64, byte: u8) {
        match (bytes, byte) {
            (0, _) => {}
            (_, 0) => emit!(self.text, "\t.zero\t{bytes}"),
            _ => emit!(self.text, "\t.zero\t{bytes},{byte}"),
        }
    }

    fn datum(&mut self, bytes: u64, value: impl std::fmt::Display) -> Result<()> {
        let directive = match bytes {
            1 => "byte",
            2 => "short",
            4 => "long",
            8 => "quad",
            _ => return Err(Error::unsupported(format_args!("an address of {bytes} bytes in an initializer"))),
        };
        emit!(self.text, "\t.{directive}\t{value}");
        Ok(())
    }

    /// An integer of an odd size goes out in pieces, the largest first.
    fn integer(&mut self, mut bytes: u64, mut value: u128) -> Result<()> {
        while bytes > 0 {
            let piece = 1 << bytes.min(8).ilog2();
            self.datum(piece, (value & (u128::MAX >> (128 - 8 * piece))) as i64)?;
            (bytes, value) = (bytes - piece, value >> (8 * piece));
        }
        Ok(())
    }

    fn string(&mut self, bytes: &[u8]) {
        match bytes {
            [first, _, ..] if bytes.iter().all(|byte| byte == first) => self.fill(bytes.len() as u64, *first),
            _ => self.text.bytes(bytes),
        }
    }

    /// The bits of an integer or float.
    fn bits(&self, value: ValueId) -> Option<u128> {
        match self.module.as_constant(value)? {
            Constant::Int(number) => number.to_u128(),
            Constant::Float(float) => Some(float.bits),
            _ => None,
        }
    }

    pub fn print(&mut self, value: ValueId) -> Result<()> {
        let (module, ty) = (self.module, self.module.value_type(value));
        let (size, stored) = (module.alloc_size(ty), module.store_size(ty));
        match (module.as_constant(value), module.ty(ty)) {
            _ if size == 0 => {}
            (Some(Constant::Zero | Constant::Undef | Constant::Poison), _) => self.fill(size, 0),
            (Some(Constant::Null), _) => self.integer(size, 0)?,
            (Some(Constant::Int(number)), _) if let Some(bits) = number.to_u128() => {
                if stored <= 8 {
                    self.text.comment(format_args!("{bits:#x}"));
                }
                self.integer(stored, bits)?;
                self.fill(size - stored, 0);
            }
            (Some(Constant::Float(float)), _) if float.kind.bits() <= 64 => {
                let (kind, bits) = (float.kind, float.bits as u64);
                self.text.comment(format_args!("{} {}", kind.name(), floats::decimal(kind, bits)));
                self.datum(size, format_args!("{bits:#0width$x}", width = 2 + 2 * size as usize))?;
            }
            (Some(Constant::Bytes(bytes)), _) => self.string(bytes),
            (Some(Constant::Aggregate(fields)), Type::Struct { .. }) => self.structure(ty, fields)?,
            (Some(Constant::Aggregate(items)), _) => self.sequence(ty, items)?,
            (Some(&Constant::Splat(item)), &Type::Vector { len: len @ ..=MAX_SPLAT, .. }) => {
                self.sequence(ty, &vec![item; len as usize])?
            }
            (Some(Constant::Int(_) | Constant::Float(_) | Constant::Splat(_)), _) => {
                return Err(Error::unsupported("so wide a constant in an initializer"));
            }
            (Some(Constant::Expr { op: Op::BitCast, operands, .. }), _) => {
                operands.iter().try_for_each(|&inner| self.print(inner))?
            }
            _ => self.datum(size, self.address(value)?)?,
        }
        Ok(())
    }

    fn structure(&mut self, ty: TypeId, fields: &[ValueId]) -> Result<()> {
        let module = self.module;
        let offsets = module.field_offsets(ty);
        let ends = offsets.iter().skip(1).copied().chain([module.alloc_size(ty)]);
        for ((&field, start), end) in fields.iter().zip(offsets).zip(ends) {
            self.print(field)?;
            self.fill((end - start).saturating_sub(module.alloc_size(module.value_type(field))), 0);
        }
        Ok(())
    }

    /// An array or a vector.
    fn sequence(&mut self, ty: TypeId, items: &[ValueId]) -> Result<()> {
        let (module, size) = (self.module, self.module.alloc_size(ty));
        let Some(element) = module.member_type(ty, 0) else { return Ok(()) };
        let (width, stride) = (module.size_in_bits(element), module.alloc_size(element));
        let is_array = matches!(module.ty(ty), Type::Array { .. });
        let numbers: Option<Vec<u128>> = items.iter().map(|&item| self.bits(item)).collect();
        let mut written = stride * items.len() as u64;
        match (numbers, self.repeated_byte(items)) {
            (_, Some(byte)) if size > 1 && (is_array || self.is_plain_data(items)) => {
                self.fill(size, byte);
                return Ok(());
            }
            (Some(numbers), _) if is_array && width == 8 => {
                self.string(&numbers.iter().map(|&byte| byte as u8).collect::<Vec<u8>>())
            }
            // The lanes of such a vector are packed.
            (numbers, _) if !is_array && width != stride * 8 => {
                let numbers = numbers.filter(|_| module.size_in_bits(ty) <= 128);
                let numbers =
                    numbers.ok_or_else(|| Error::unsupported("this vector of narrow elements in an initializer"))?;
                written = module.store_size(ty);
                self.integer(written, numbers.iter().rfold(0, |all, lane| all << width | lane))?;
            }
            _ => items.iter().try_for_each(|&item| self.print(item))?,
        }
        self.fill(size.saturating_sub(written), 0);
        Ok(())
    }

    /// Whether all are numbers of the machine's own sizes.
    fn is_plain_data(&self, items: &[ValueId]) -> bool {
        let width = |item| self.module.size_in_bits(self.module.value_type(item));
        items.iter().all(|&item| self.bits(item).is_some() && matches!(width(item), 8 | 16 | 32 | 64))
    }

    /// The byte that all of these equal items consist of.
    fn repeated_byte(&self, items: &[ValueId]) -> Option<u8> {
        let first = *items.first().filter(|&first| items.iter().all(|item| item == first))?;
        let ty = self.module.value_type(first);
        let same = |bytes: &[u8]| bytes.first().copied().filter(|first| bytes.iter().all(|byte| byte == first));
        match self.module.as_constant(first)? {
            Constant::Bytes(bytes) => same(bytes),
            Constant::Aggregate(_) if matches!(self.module.ty(ty), Type::Struct { .. }) => None,
            Constant::Aggregate(inner) => self.repeated_byte(inner),
            _ => same(self.bits(first)?.to_le_bytes().get(..self.module.alloc_size(ty) as usize)?),
        }
    }

    /// A constant that the linker works out, as text.
    pub fn address(&self, value: ValueId) -> Result<String> {
        let (module, symbols) = (self.module, self.symbols);
        if let Some(id) = module.as_global(value) {
            let range = module.global_attachment(id, "absolute_symbol").and_then(|node| module.md_ranges(node).next());
            let fixed = range.filter(|(start, end)| module.global(id).address_space == super::LDS && end - start == 1);
            return Ok(fixed.map_or_else(|| symbols.of(id).to_string(), |range| (range.0 as u32).to_string()));
        }
        let unsupported =
            || Error::input(format!("unsupported expression in static initializer: {}", module.show_typed(value)));
        let operation = match module.as_constant(value) {
            _ if module.is_zero(value) || module.is_undef(value) => return Ok("0".into()),
            Some(Constant::Int(_)) => return Ok((self.bits(value).unwrap_or(0) as i64).to_string()),
            Some(&Constant::BlockAddress { block, .. }) => return Ok(symbols.of_block(block).to_string()),
            Some(&(Constant::NoCfi(inner) | Constant::DsoLocalEquivalent(inner))) => return self.address(inner),
            _ => module.operation(value).ok_or_else(unsupported)?,
        };
        let (space, size) =
            (|value| module.address_space(value).unwrap_or(0), |value| module.alloc_size(module.value_type(value)));
        match (operation.op, operation.operands) {
            (Op::AddrSpaceCast, &[inner]) if module.is_zero(inner) && null_of(space(inner)) == 0 => {
                Ok(null_of(space(value)).to_string())
            }
            (Op::AddrSpaceCast, &[inner]) if is_flat_or_global(space(inner)) && is_flat_or_global(space(value)) => {
                self.address(inner)
            }
            (Op::Trunc | Op::BitCast | Op::IntToPtr, &[inner]) => self.address(inner),
            (Op::PtrToInt | Op::PtrToAddr, &[inner]) if size(value) <= size(inner) => self.address(inner),
            (Op::GetElementPtr, &[base, ..]) => Ok(format!(
                "{}{}",
                self.address(base)?,
                Offset(module.constant_gep_offset(operation).ok_or_else(unsupported)?)
            )),
            (Op::Add | Op::Sub, &[left, right]) => {
                let (left, right) = (self.address(left)?, self.address(right)?);
                Ok(match (operation.op, right.rfind(['+', '-'])) {
                    (Op::Add, Some(0)) => left + &right,
                    (op, sign) => {
                        let right = if sign.is_some_and(|at| at > 0) { format!("({right})") } else { right };
                        format!("{left}{}{right}", if op == Op::Add { '+' } else { '-' })
                    }
                })
            }
            _ => Err(unsupported()),
        }
    }
}
