//! Which attributes go with which types, and with one another.

use support::{Error, Result, suggest};

use super::instructions::holds_target_type;
use super::require;
use crate::{AllocKind, Attr, AttrValue, Attrs, Keyword, MemoryKind, Module, Places, TypeId};

/// The attributes of a function or a call, with the types that they stand on.
pub(super) struct Signature<'m> {
    pub attrs: &'m Attrs,
    pub result: (TypeId, &'m Attrs),
    pub params: Vec<(TypeId, &'m Attrs)>,
}

/// No two of a row go together.
const RIVALS: &[&[&str]] = &[
    &["byval", "inalloca", "preallocated", "nest", "byref", "sret"],
    &["byval", "inalloca", "preallocated", "nest", "byref", "inreg"],
    &["inalloca", "readonly"],
    &["sret", "returned"],
    &["zeroext", "signext"],
    &["readnone", "readonly", "writeonly"],
    &["writable", "readnone", "readonly"],
    &["noinline", "alwaysinline"],
    &["optsize", "optnone", "optdebug"],
    &["minsize", "optnone", "optdebug"],
    &["sanitize_realtime", "sanitize_realtime_blocking"],
];

/// At most one parameter has each.
const UNIQUE: &[&str] = &["nest", "returned", "sret", "swiftself", "swiftasync", "swifterror"];

pub(super) fn check(ir: &Module, signature: &Signature) -> Result<()> {
    let Signature { attrs, result, params } = signature;
    check_value(ir, result.0, result.1, Places::RESULT)?;
    for (index, &(ty, own)) in params.iter().enumerate().filter(|(_, param)| !param.1.is_empty()) {
        check_value(ir, ty, own, Places::PARAM)?;
        let has = |name| own.keyword(name).is_some();
        if let Some(name) = UNIQUE.iter().find(|name| has(name) && params[..index].iter().any(|it| it.1.has(name))) {
            return Err(Error::input(format!("only one parameter can be '{name}'")));
        }
        let is_reinterpretable =
            ir.is_vector(ty) && ir.is_vector(result.0) && ir.size_in_bits(ty) == ir.size_in_bits(result.0);
        require(
            !has("returned") || ty == result.0 || is_reinterpretable,
            "a 'returned' parameter has the result's type",
        )?;
        require(!has("sret") || index < 2, "only the first or second parameter can be 'sret'")?;
        require(!has("inalloca") || index + 1 == params.len(), "only the last parameter can be 'inalloca'")?;
        let may_write = attrs.memory().on(MemoryKind::Argument).writes();
        require(!has("writable") || may_write, "'writable' needs a function that may write through its arguments")?;
    }
    check_set(attrs, Places::FUNCTION)?;
    require(attrs.keyword("optnone").is_none() || attrs.has("noinline"), "Attribute 'optnone' requires 'noinline'!")?;
    if let Some((size, count)) = attrs.alloc_size() {
        let is_int = |index: u32| params.get(index as usize).is_some_and(|param| ir.is_int(param.0));
        require(is_int(size) && count.is_none_or(is_int), "'allocsize' must name integer parameters")?;
    }
    Ok(())
}

fn check_value(ir: &Module, ty: TypeId, attrs: &Attrs, place: Places) -> Result<()> {
    if attrs.is_empty() {
        return Ok(());
    }
    check_set(attrs, place)?;
    if let Some(attr) = attrs.as_slice().iter().find(|attr| !ir.attr_suits(attr, ty)) {
        let error = Error::input(format!("Attribute '{}' applied to incompatible type!", ir.show_attr(attr, false)));
        return Err(error.with_help(format!("the type is {}", ir.list_types(&[ty]))));
    }
    let is_alone = attrs.as_slice().iter().all(|attr| matches!(&*attr.name, "immarg" | "range"));
    require(attrs.keyword("immarg").is_none() || is_alone, "'immarg' goes with no attribute but 'range'")?;
    for ty in ["byval", "byref", "inalloca", "preallocated"].iter().filter_map(|name| attrs.ty(name)) {
        require(ir.is_sized(ty), "an argument in memory needs a type that has a size")?;
        require(ir.alloc_size(ty) < 1 << 32, "an argument in memory must be smaller than 4 GiB")?;
    }
    let is_opaque = attrs.ty("byval").is_some_and(|ty| holds_target_type(ir, ty));
    require(!is_opaque, "'byval' argument has illegal target extension type")
}

fn check_set(attrs: &Attrs, place: Places) -> Result<()> {
    for attr in attrs.as_slice() {
        let name = suggest::clip(&attr.name);
        if let AttrValue::String(value) = &attr.value {
            if let Some(wanted) = wanted_text(&attr.name, value, place) {
                let message = format!("invalid value for '{name}' attribute: {}", suggest::clip(value));
                return Err(Error::input(message).with_help(format!("it takes {wanted}")));
            }
        } else if !Keyword::named(name).is_some_and(|keyword| keyword.places.contains(place)) {
            return Err(Error::input(format!("the attribute '{name}' cannot stand here")));
        } else if !is_sensible(attr) {
            return Err(Error::input(format!("the arguments of '{name}' contradict one another")));
        }
    }
    if attrs.as_slice().len() < 2 {
        return Ok(());
    }
    for row in RIVALS {
        let mut present = row.iter().filter(|name| attrs.keyword(name).is_some());
        if let (Some(first), Some(second)) = (present.next(), present.next()) {
            return Err(Error::input(format!("Attributes '{first} and {second}' are incompatible!")));
        }
    }
    Ok(())
}

fn is_sensible(attr: &Attr) -> bool {
    match attr.value {
        AttrValue::AllocKind(kind) => {
            let purpose = kind & (AllocKind::ALLOC | AllocKind::REALLOC | AllocKind::FREE);
            purpose.bits().is_power_of_two()
                && (purpose != AllocKind::FREE || kind == purpose)
                && !kind.contains(AllocKind::ZEROED | AllocKind::UNINITIALIZED)
        }
        AttrValue::Pair(least, Some(most)) if &*attr.name == "vscale_range" => {
            least.is_power_of_two() && (most == 0 || (most.is_power_of_two() && least <= most))
        }
        _ => true,
    }
}

/// What a string attribute takes, if LLVM knows it and `value` is not that.
fn wanted_text(name: &str, value: &str, place: Places) -> Option<&'static str> {
    let is_denormal_mode = |mode| matches!(mode, "" | "ieee" | "preserve-sign" | "positive-zero" | "dynamic");
    let (fits, wanted) = match name {
        "less-precise-fpmad"
        | "no-infs-fp-math"
        | "no-nans-fp-math"
        | "no-signed-zeros-fp-math"
        | "no-jump-tables"
        | "no-inline-line-tables"
        | "profile-sample-accurate"
        | "use-sample-profile"
        | "loader-replaceable" => (matches!(value, "" | "true" | "false"), "true or false"),
        _ if place != Places::FUNCTION => return None,
        "frame-pointer" => (
            matches!(value, "all" | "non-leaf" | "none" | "reserved" | "non-leaf-no-reserve"),
            "all, non-leaf, non-leaf-no-reserve, reserved or none",
        ),
        "patchable-function-prefix" | "patchable-function-entry" | "warn-stack-size" => {
            (value.parse::<u32>().is_ok(), "an unsigned integer")
        }
        "denormal-fp-math" | "denormal-fp-math-f32" => {
            (value.splitn(2, ',').all(is_denormal_mode), "one or two of ieee, preserve-sign, positive-zero and dynamic")
        }
        "target-features" => (
            value.is_empty() || value.split(',').all(|feature| feature.starts_with(['+', '-'])),
            "features that each start with + or -, with commas between them",
        ),
        _ => return None,
    };
    if fits { None } else { Some(wanted) }
}

impl Module {
    /// Whether a parameter or result of this type can have the attribute.
    pub fn attr_suits(&self, attr: &Attr, ty: TypeId) -> bool {
        let scalar = self.scalar_type(ty);
        match (&*attr.name, &attr.value) {
            (_, AttrValue::String(_)) => true,
            (_, AttrValue::Range(range)) => self.int_bits(scalar) == Some(range.bits),
            (_, AttrValue::FpClass(_)) => self.holds_only_floats(ty),
            (_, AttrValue::Type(_) | AttrValue::Captures(_) | AttrValue::Initializes(_)) => self.is_ptr(ty),
            ("allocalign" | "signext" | "zeroext", _) => self.is_int(ty),
            ("align", _) => self.is_ptr(scalar),
            ("noundef", _) => ty != TypeId::VOID,
            (
                "noalias"
                | "nonnull"
                | "readnone"
                | "readonly"
                | "dereferenceable"
                | "dereferenceable_or_null"
                | "writable"
                | "dead_on_unwind"
                | "dead_on_return"
                | "nest"
                | "swifterror"
                | "allocptr",
                _,
            ) => self.is_ptr(ty),
            _ => true,
        }
    }
}
