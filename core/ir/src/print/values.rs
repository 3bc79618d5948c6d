//! Prints types, constants and references to values, exactly as LLVM does.

use std::fmt::{self, Display, Formatter, from_fn};

use super::{address_space, joined};
use crate::names::write_escaped;
use crate::{
    BlockId, Constant, Escaped, Flags, Float, FloatKind, GlobalId, MdSlots, Module, Name, Type, TypeId, ValueId,
    ValueKind,
};

/// Longer splats of addresses are not written out, as LLVM would, so that a short input cannot ask for a huge output.
const MAX_LISTED_SPLAT: u32 = 1024;

/// Shows each flag after a space.
impl Display for Flags {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let mut flags = *self;
        if flags.contains(Flags::FAST) {
            flags.remove(Flags::FAST);
            f.write_str(" fast")?;
        }
        flags.set(Flags::NUSW, flags.contains(Flags::NUSW) && !flags.contains(Flags::INBOUNDS));
        flags.iter_names().try_for_each(|(name, _)| write!(f, " {}", name.to_ascii_lowercase()))
    }
}

/// As a constant, without its type.
impl Display for Float {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self.kind {
            FloatKind::X86Fp80 => write!(f, "0xK{:020X}", self.bits),
            FloatKind::Fp128 => write!(f, "0xL{:032X}", self.bits.rotate_left(64)),
            FloatKind::PpcFp128 => write!(f, "0xM{:032X}", self.bits.rotate_left(64)),
            kind => show_float(kind, self.bits as u64).fmt(f),
        }
    }
}

/// Six digits if they give it back exactly, or else in hexadecimal.
fn show_float(kind: FloatKind, bits: u64) -> impl Display {
    from_fn(move |f| {
        let double = kind.to_double_bits(bits);
        let value = f64::from_bits(double);
        let short = format!("{value:.5e}");
        match (kind, short.split_once('e')) {
            (FloatKind::Half, _) => write!(f, "0xH{bits:04X}"),
            (FloatKind::BFloat, _) => write!(f, "0xR{bits:04X}"),
            (_, Some((digits, exponent))) if short.parse() == Ok(value) => {
                write!(f, "{digits}0e{:+03}", exponent.parse::<i32>().unwrap_or_default())
            }
            _ => write!(f, "0x{double:X}"),
        }
    })
}

impl Module {
    pub fn show_type(&self, ty: TypeId) -> impl Display {
        from_fn(move |f| self.write_type(f, ty))
    }

    fn write_type(&self, f: &mut Formatter<'_>, ty: TypeId) -> fmt::Result {
        match &self.types.names[ty] {
            Name::None => self.show_structure(self.ty(ty)).fmt(f),
            name => write!(f, "%{name}"),
        }
    }

    /// A type spelt out, even if it has a name.
    pub(super) fn show_structure(&self, ty: &Type) -> impl Display {
        let each = |ty: &TypeId| self.show_type(*ty);
        from_fn(move |f| match ty {
            Type::Void => f.write_str("void"),
            Type::Label => f.write_str("label"),
            Type::Metadata => f.write_str("metadata"),
            Type::Token => f.write_str("token"),
            Type::Opaque => f.write_str("opaque"),
            Type::Int(bits) => write!(f, "i{bits}"),
            Type::Float(kind) => f.write_str(kind.name()),
            Type::Ptr(space) => write!(f, "ptr{}", address_space(" ", *space)),
            Type::Vector { len, element, scalable } => {
                write!(f, "<{}{len} x {}>", if *scalable { "vscale x " } else { "" }, each(element))
            }
            Type::Array { len, element } => write!(f, "[{len} x {}]", each(element)),
            Type::Struct { fields, packed } => {
                braces(f, *packed, fields.is_empty(), joined(fields.iter().map(each), ", "))
            }
            Type::Function { result, params, variadic } => {
                let dots = if !variadic {
                    ""
                } else if params.is_empty() {
                    "..."
                } else {
                    ", ..."
                };
                write!(f, "{} ({}{dots})", each(result), joined(params.iter().map(each), ", "))
            }
            Type::Target { name, types, ints } => {
                write!(f, "target(\"{}\"", Escaped(name))?;
                types.iter().try_for_each(|ty| write!(f, ", {}", each(ty)))?;
                ints.iter().try_for_each(|int| write!(f, ", {int}"))?;
                f.write_str(")")
            }
        })
    }

    /// A value with its type: `i32 5`, `float 1.000000e+00`.
    pub fn show_typed(&self, value: ValueId) -> impl Display {
        from_fn(move |f| write!(f, "{} {}", self.show_type(self.value_type(value)), self.show_value(value)))
    }

    /// A value without its type: `5`, `%name`, `@name`.
    pub fn show_value(&self, value: ValueId) -> impl Display {
        from_fn(move |f| self.write_value(f, value))
    }

    /// A value as a memory operand names it: `@global`, `%ir.name`, `%ir.3` or `` `ptr undef` ``.
    pub fn show_in_mir(&self, value: ValueId) -> impl Display {
        from_fn(move |f| match self.value(value).kind {
            ValueKind::Global(_) => self.write_value(f, value),
            ValueKind::Constant(_) => write!(f, "`{}`", self.show_typed(value)),
            _ => write!(f, "%ir.{}", self.value(value).name),
        })
    }

    /// `@name`.
    pub fn show_global(&self, global: GlobalId) -> impl Display {
        from_fn(move |f| write!(f, "@{}", self.global(global).name))
    }

    /// `%ir-block.name` or `%ir-block.3`.
    pub fn show_block_in_mir(&self, block: BlockId) -> impl Display {
        from_fn(move |f| write!(f, "%ir-block.{}", self.block(block).name))
    }

    fn write_value(&self, f: &mut Formatter<'_>, id: ValueId) -> fmt::Result {
        let value = self.value(id);
        match &value.kind {
            ValueKind::Global(global) => self.show_global(*global).fmt(f),
            ValueKind::Argument { .. } | ValueKind::Instruction(_) => write!(f, "%{}", value.name),
            ValueKind::Constant(constant) => self.write_constant(f, value.ty, constant),
            ValueKind::InlineAsm(asm) => {
                f.write_str("asm ")?;
                asm.keywords.iter().try_for_each(|keyword| write!(f, "{keyword} "))?;
                write!(f, "\"{}\", \"{}\"", Escaped(&asm.text), Escaped(&asm.constraints))
            }
            ValueKind::Metadata(md) => self.show_md(*md, &MdSlots::default()).fmt(f),
        }
    }

    fn write_constant(&self, f: &mut Formatter<'_>, ty: TypeId, constant: &Constant) -> fmt::Result {
        let typed = |value: &ValueId| self.show_typed(*value);
        match (constant, self.ty(ty)) {
            (Constant::Int(value), Type::Int(1)) => value.is_one().fmt(f),
            (Constant::Int(value), _) => value.fmt(f),
            (Constant::Float(float), _) => float.fmt(f),
            (Constant::Null, _) => f.write_str("null"),
            (Constant::None, _) => f.write_str("none"),
            (Constant::Undef, _) => f.write_str("undef"),
            (Constant::Poison, _) => f.write_str("poison"),
            (Constant::Zero, _) => f.write_str("zeroinitializer"),
            (Constant::Aggregate(members), ty) => {
                let list = joined(members.iter().map(typed), ", ");
                match ty {
                    Type::Struct { packed, .. } => braces(f, *packed, false, list),
                    Type::Vector { .. } => write!(f, "<{list}>"),
                    _ => write!(f, "[{list}]"),
                }
            }
            (Constant::Splat(lane), &Type::Vector { len: len @ ..=MAX_LISTED_SPLAT, scalable: false, .. })
                if !matches!(self.as_constant(*lane), Some(Constant::Int(_) | Constant::Float(_))) =>
            {
                write!(f, "<{}>", joined((0..len).map(|_| typed(lane)), ", "))
            }
            (Constant::Splat(lane), _) => write!(f, "splat ({})", typed(lane)),
            (Constant::Bytes(bytes), _) => write!(f, "c\"{}\"", from_fn(|f| write_escaped(f, bytes.iter().copied()))),
            (Constant::BlockAddress { function, block }, _) => {
                write!(f, "blockaddress({}, %{})", self.show_value(*function), self.block(*block).name)
            }
            (Constant::DsoLocalEquivalent(global), _) => write!(f, "dso_local_equivalent {}", self.show_value(*global)),
            (Constant::NoCfi(global), _) => write!(f, "no_cfi {}", self.show_value(*global)),
            (Constant::Expr { op, flags, operands, source, bounds }, _) => write!(
                f,
                "{}{flags}{} ({}{}{})",
                op.name(),
                super::optional(" inrange(", bounds.map(|(start, end)| format!("{start}, {end}")), ")"),
                super::optional("", source.map(|ty| self.show_type(ty)), ", "),
                joined(operands.iter().map(typed), ", "),
                super::optional(" to ", op.is_cast().then(|| self.show_type(ty)), ""),
            ),
        }
    }
}

fn braces(f: &mut Formatter<'_>, packed: bool, is_empty: bool, members: impl Display) -> fmt::Result {
    let (open, close) = if packed { ("<{", "}>") } else { ("{", "}") };
    if is_empty { write!(f, "{open}{close}") } else { write!(f, "{open} {members} {close}") }
}
