//! The fields of each kind of specialised node, in the order in which they are printed.

use super::dwarf::{CONVENTIONS, ENCODINGS, ENUM_KINDS, LANGUAGE_NAMES, LANGUAGES, MACRO_KINDS, TAGS, VIRTUALITIES};
use super::words::{self, CHECKSUMS, EMISSIONS, FIXED_POINTS, FlagWords, NAME_TABLES, SUBPROGRAM_FLAGS, Words};
use super::{DiField, DiKind};

/// What a field may refer to. The parser takes anything, but a module that breaks this loses its debug information.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Referent {
    Anything,
    Kind(DiKind),
    Type,
    Scope,
    /// A block, or a subprogram that is a definition.
    LocalScope,
    /// A constant, a variable or an expression.
    Quantity,
    TemplateParameter,
    Macro,
    /// Any specialised node.
    Entity,
}

#[derive(Clone, Copy)]
pub(crate) enum Form {
    Text,
    Bool,
    /// Up to this value.
    Unsigned(u64),
    Signed,
    /// A size or offset, or a node that gives it.
    UnsignedOrNode,
    /// A bound, or a node that gives it.
    SignedOrNode,
    Named(&'static Words),
    Flags(&'static FlagWords),
    Node(Referent),
    /// A tuple of such nodes.
    Tuple(Referent),
    /// `{...}`, written in place.
    List,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Shown {
    UnlessDefault,
    Always,
    IfGiven,
    /// It is only read, and goes into another field or is dropped.
    Never,
}

#[derive(Clone, Copy)]
pub(crate) struct Field {
    pub name: &'static str,
    pub form: Form,
    pub shown: Shown,
    pub is_required: bool,
    /// The number that stands for it when it is absent.
    default: u8,
}

impl Field {
    const fn required(self) -> Field {
        Field { is_required: true, ..self }
    }

    const fn shown(self, shown: Shown) -> Field {
        Field { shown, ..self }
    }

    const fn always(self) -> Field {
        self.shown(Shown::Always)
    }

    const fn or(self, default: u8) -> Field {
        Field { default, ..self }
    }

    /// How this field holds a number.
    pub(crate) fn with_number(self, number: u64) -> DiField {
        match self.form {
            Form::Bool => DiField::Words(if number == 0 { "false" } else { "true" }.into()),
            Form::Named(words) => words.word(number).map_or(DiField::Int(number.into()), |w| DiField::Words(w.into())),
            Form::Flags(flags) => DiField::Words(flags.words(number).into()),
            _ => DiField::Int(number.into()),
        }
    }

    pub(crate) fn default(self) -> DiField {
        match self.form {
            Form::Text => DiField::String(Box::default()),
            Form::Node(_) | Form::Tuple(_) | Form::SignedOrNode => DiField::Null,
            Form::List => DiField::List(Box::default()),
            _ => self.with_number(self.default.into()),
        }
    }
}

const fn field(name: &'static str, form: Form) -> Field {
    Field { name, form, shown: Shown::UnlessDefault, is_required: false, default: 0 }
}

const fn text(name: &'static str) -> Field {
    field(name, Form::Text)
}

const fn switch(name: &'static str) -> Field {
    field(name, Form::Bool)
}

const fn number(name: &'static str) -> Field {
    field(name, Form::Unsigned(u32::MAX as u64))
}

const fn named(name: &'static str, words: &'static Words) -> Field {
    field(name, Form::Named(words))
}

const fn node(name: &'static str, referent: Referent) -> Field {
    field(name, Form::Node(referent))
}

const fn any(name: &'static str) -> Field {
    node(name, Referent::Anything)
}

const fn tuple(name: &'static str, referent: Referent) -> Field {
    field(name, Form::Tuple(referent))
}

const fn bound(name: &'static str) -> Field {
    field(name, Form::SignedOrNode)
}

const ALIGN: Field = number("align");
const ANNOTATIONS: Field = any("annotations");
const BASE_TYPE: Field = node("baseType", Referent::Type);
const COLUMN: Field = field("column", Form::Unsigned(u16::MAX as u64));
const ENCODING: Field = named("encoding", &ENCODINGS);
const FILE: Field = node("file", Referent::Kind(DiKind::File));
const FLAGS: Field = field("flags", Form::Flags(&words::FLAGS));
const LINE: Field = number("line");
const LOCAL_SCOPE: Field = node("scope", Referent::LocalScope).required();
const NAME: Field = text("name");
const OFFSET: Field = field("offset", Form::UnsignedOrNode);
const SCOPE: Field = node("scope", Referent::Scope);
const SIZE: Field = field("size", Form::UnsignedOrNode);
const TAG: Field = named("tag", &TAGS).required().always();
const TEMPLATE_PARAMS: Field = tuple("templateParams", Referent::TemplateParameter);
const TYPE: Field = node("type", Referent::Type);

/// A tag that is left out when it is the usual one.
const fn tag_or(usual: u8) -> Field {
    named("tag", &TAGS).or(usual)
}

pub(crate) const LOCATION: &[Field] = &[
    LINE.shown(Shown::IfGiven),
    COLUMN,
    LOCAL_SCOPE,
    any("inlinedAt"),
    switch("isImplicitCode"),
    field("atomGroup", Form::Unsigned(u64::MAX)),
    field("atomRank", Form::Unsigned(u8::MAX as u64)),
];

impl DiKind {
    #[rustfmt::skip]
    pub(crate) fn fields(self) -> &'static [Field] {
        use DiKind::*;
        use Shown::{IfGiven, Never};
        match self {
            Generic => const { &[TAG, text("header"), field("operands", Form::List)] },
            AssignId => &[],
            Subrange | GenericSubrange => const {
                &[bound("count"), bound("lowerBound"), bound("upperBound"), bound("stride")]
            },
            Enumerator => const {
                &[NAME.required().always(), field("value", Form::Signed).required().always(), switch("isUnsigned")]
            },
            BasicType => const {
                &[tag_or(0x24), NAME, SIZE, ALIGN, number("dataSize"), ENCODING, number("num_extra_inhabitants"), FLAGS]
            },
            FixedPointType => const { &[
                tag_or(0x24), NAME, SIZE, ALIGN, ENCODING, FLAGS, named("kind", &FIXED_POINTS).always(),
                field("factor", Form::Signed), field("numerator", Form::Signed).shown(IfGiven),
                field("denominator", Form::Signed).shown(IfGiven),
            ] },
            StringType => const { &[
                tag_or(0x12), NAME, any("stringLength"), any("stringLengthExpression"),
                any("stringLocationExpression"), SIZE, ALIGN, ENCODING,
            ] },
            DerivedType => const { &[
                TAG, NAME, SCOPE, FILE, LINE, BASE_TYPE.required().always(), SIZE, ALIGN, OFFSET, FLAGS,
                any("extraData"), number("dwarfAddressSpace").shown(IfGiven), ANNOTATIONS,
                field("ptrAuthKey", Form::Unsigned(7)), switch("ptrAuthIsAddressDiscriminated").shown(IfGiven),
                field("ptrAuthExtraDiscriminator", Form::Unsigned(0xffff)), switch("ptrAuthIsaPointer").shown(IfGiven),
                switch("ptrAuthAuthenticatesNullValues").shown(IfGiven),
            ] },
            SubrangeType => const { &[
                NAME, SCOPE, FILE, LINE, SIZE, ALIGN, FLAGS, BASE_TYPE.always(), any("lowerBound"), any("upperBound"),
                node("stride", Referent::Quantity), node("bias", Referent::Quantity),
            ] },
            CompositeType => const { &[
                TAG, NAME, SCOPE, FILE, LINE, BASE_TYPE, SIZE, ALIGN, OFFSET, number("num_extra_inhabitants"), FLAGS,
                tuple("elements", Referent::Anything), named("runtimeLang", &LANGUAGES),
                node("vtableHolder", Referent::Type), TEMPLATE_PARAMS, text("identifier"),
                node("discriminator", Referent::Kind(DerivedType)), any("dataLocation"), any("associated"),
                any("allocated"), bound("rank"), ANNOTATIONS, any("specification"),
                named("enumKind", &ENUM_KINDS).shown(IfGiven), any("bitStride"),
            ] },
            SubroutineType => const {
                &[FLAGS, named("cc", &CONVENTIONS), tuple("types", Referent::Type).required().always()]
            },
            File => const { &[
                text("filename").required().always(), text("directory").required().always(),
                named("checksumkind", &CHECKSUMS).shown(IfGiven), text("checksum").shown(IfGiven),
                text("source").shown(IfGiven),
            ] },
            CompileUnit => const { &[
                named("language", &LANGUAGES).shown(IfGiven),
                named("sourceLanguageName", &LANGUAGE_NAMES).shown(IfGiven), number("sourceLanguageVersion"),
                FILE.required(), text("producer"), switch("isOptimized").always(), text("flags"),
                number("runtimeVersion").always(), text("splitDebugFilename"),
                named("emissionKind", &EMISSIONS).always(), tuple("enums", Referent::Kind(CompositeType)),
                tuple("retainedTypes", Referent::Scope), tuple("globals", Referent::Kind(GlobalVariableExpression)),
                tuple("imports", Referent::Kind(ImportedEntity)), tuple("macros", Referent::Macro),
                field("dwoId", Form::Unsigned(u64::MAX)), switch("splitDebugInlining").or(1),
                switch("debugInfoForProfiling"), named("nameTableKind", &NAME_TABLES), switch("rangesBaseAddress"),
                text("sysroot"), text("sdk"),
            ] },
            Subprogram => const { &[
                NAME, text("linkageName"), SCOPE.always(), FILE, LINE, node("type", Referent::Kind(SubroutineType)),
                number("scopeLine"), node("containingType", Referent::Type), number("virtualIndex").shown(IfGiven),
                field("thisAdjustment", Form::Signed), FLAGS, field("spFlags", Form::Flags(&SUBPROGRAM_FLAGS)).always(),
                node("unit", Referent::Kind(CompileUnit)), TEMPLATE_PARAMS,
                node("declaration", Referent::Kind(Subprogram)), tuple("retainedNodes", Referent::Entity),
                tuple("thrownTypes", Referent::Type), ANNOTATIONS, text("targetFuncName"), switch("keyInstructions"),
                switch("isLocal").shown(Never), switch("isDefinition").shown(Never), switch("isOptimized").shown(Never),
                named("virtuality", &VIRTUALITIES).shown(Never),
            ] },
            LexicalBlock => const { &[LOCAL_SCOPE, any("file"), LINE, COLUMN] },
            LexicalBlockFile => const { &[LOCAL_SCOPE, any("file"), number("discriminator").required().always()] },
            Namespace => const { &[NAME, SCOPE.required().always(), switch("exportSymbols")] },
            CommonBlock => const { &[
                SCOPE.required().always(), node("declaration", Referent::Kind(GlobalVariable)).always(), NAME,
                any("file"), LINE,
            ] },
            Macro => const { &[named("type", &MACRO_KINDS).required().always(), LINE, NAME.required(), text("value")] },
            MacroFile => const { &[
                named("type", &MACRO_KINDS).shown(Never), LINE, FILE.required().always(),
                tuple("nodes", Referent::Macro),
            ] },
            Module => const { &[
                any("scope").required().always(), NAME.required(), text("configMacros"), text("includePath"),
                text("apinotes"), any("file"), LINE, switch("isDecl"),
            ] },
            TemplateTypeParameter => const { &[NAME, TYPE.required().always(), switch("defaulted")] },
            TemplateValueParameter => const {
                &[tag_or(0x30), NAME, TYPE, switch("defaulted"), any("value").required().always()]
            },
            GlobalVariable => const { &[
                NAME, text("linkageName"), SCOPE.always(), FILE, LINE, TYPE, switch("isLocal").always(),
                switch("isDefinition").or(1).always(), node("declaration", Referent::Kind(DerivedType)),
                any("templateParams"), ALIGN, ANNOTATIONS,
            ] },
            LocalVariable => const { &[
                NAME, field("arg", Form::Unsigned(u16::MAX as u64)), LOCAL_SCOPE, FILE, LINE, TYPE, FLAGS, ALIGN,
                ANNOTATIONS,
            ] },
            Label => const { &[
                LOCAL_SCOPE, NAME.required(), FILE.required(), LINE.required(), COLUMN, switch("isArtificial"),
                number("coroSuspendIdx").shown(IfGiven),
            ] },
            GlobalVariableExpression => const {
                &[node("var", Referent::Kind(GlobalVariable)).required(), any("expr").required()]
            },
            ObjCProperty => const { &[NAME, FILE, LINE, text("setter"), text("getter"), number("attributes"), TYPE] },
            ImportedEntity => const { &[
                TAG, NAME, SCOPE.required().always(), node("entity", Referent::Entity), any("file"), LINE,
                any("elements"),
            ] },
        }
    }
}
