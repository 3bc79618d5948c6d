//! Debug information: locations, scopes, variables and files.

#[rustfmt::skip]
pub(crate) mod dwarf;
pub(crate) mod schema;
pub(crate) mod words;

use self::words::Words;
use super::names::keywords;
use super::{GlobalId, MdId, MdKind, Metadata, Module};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Location {
    pub line: u32,
    pub column: u16,
    pub scope: MdId,
    pub inlined_at: Option<MdId>,
    pub is_implicit_code: bool,
    pub atom_group: u64,
    pub atom_rank: u8,
}

impl Location {
    pub fn new(line: u32, column: u16, scope: MdId, inlined_at: Option<MdId>) -> Location {
        Location { line, column, scope, inlined_at, is_implicit_code: false, atom_group: 0, atom_rank: 0 }
    }
}

keywords! {
    DiKind {
        Generic = "GenericDINode", AssignId = "DIAssignID", Subrange = "DISubrange",
        GenericSubrange = "DIGenericSubrange", Enumerator = "DIEnumerator", BasicType = "DIBasicType",
        FixedPointType = "DIFixedPointType", StringType = "DIStringType", DerivedType = "DIDerivedType",
        SubrangeType = "DISubrangeType", CompositeType = "DICompositeType", SubroutineType = "DISubroutineType",
        File = "DIFile", CompileUnit = "DICompileUnit", Subprogram = "DISubprogram", LexicalBlock = "DILexicalBlock",
        LexicalBlockFile = "DILexicalBlockFile", Namespace = "DINamespace", CommonBlock = "DICommonBlock",
        Macro = "DIMacro", MacroFile = "DIMacroFile", Module = "DIModule",
        TemplateTypeParameter = "DITemplateTypeParameter", TemplateValueParameter = "DITemplateValueParameter",
        GlobalVariable = "DIGlobalVariable", LocalVariable = "DILocalVariable", Label = "DILabel",
        GlobalVariableExpression = "DIGlobalVariableExpression", ObjCProperty = "DIObjCProperty",
        ImportedEntity = "DIImportedEntity",
    }
}

impl DiKind {
    /// The fields that hold nodes, in the order in which LLVM numbers what they refer to.
    fn node_fields(self) -> &'static str {
        use DiKind::*;
        match self {
            Generic => "operands",
            AssignId | Enumerator | File | Macro => "",
            Subrange | GenericSubrange => "count lowerBound upperBound stride",
            BasicType | FixedPointType => "size",
            StringType => "size stringLength stringLengthExpression stringLocationExpression",
            DerivedType => "file scope size offset baseType extraData annotations",
            SubrangeType => "file scope size baseType lowerBound upperBound stride bias",
            CompositeType => {
                "file scope size offset baseType elements vtableHolder templateParams discriminator dataLocation \
                 associated allocated rank annotations specification bitStride"
            }
            SubroutineType => "types",
            CompileUnit => "file enums retainedTypes globals imports macros",
            Subprogram => {
                "file scope type unit declaration retainedNodes containingType templateParams thrownTypes annotations"
            }
            LexicalBlock | LexicalBlockFile | Namespace | Module => "file scope",
            CommonBlock => "scope declaration file",
            MacroFile => "file nodes",
            TemplateTypeParameter | TemplateValueParameter => "type value",
            GlobalVariable => "scope file type declaration templateParams annotations",
            LocalVariable | Label => "scope file type annotations",
            GlobalVariableExpression => "var expr",
            ObjCProperty => "file type",
            ImportedEntity => "scope entity file elements",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum DiField {
    Null,
    Int(i128),
    String(Box<str>),
    /// A keyword, or several joined by ` | `: `true`, `DW_TAG_member`, `DIFlagArtificial | DIFlagPrototyped`.
    Words(Box<str>),
    Node(MdId),
    List(Box<[Option<MdId>]>),
}

/// A specialised node, with its fields as LLVM prints them.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct DiNode {
    pub kind: DiKind,
    pub fields: Vec<(&'static str, DiField)>,
}

impl DiNode {
    pub fn field(&self, name: &str) -> Option<&DiField> {
        self.fields.iter().find(|(known, _)| *known == name).map(|(_, field)| field)
    }

    pub fn node(&self, name: &str) -> Option<MdId> {
        match self.field(name)? {
            DiField::Node(node) => Some(*node),
            _ => None,
        }
    }

    /// A string or keyword field. Empty if it is absent.
    pub fn text(&self, name: &str) -> &str {
        match self.field(name) {
            Some(DiField::String(text) | DiField::Words(text)) => text,
            _ => "",
        }
    }

    /// A number field. 0 if it is absent.
    pub fn uint(&self, name: &str) -> u64 {
        match self.field(name) {
            Some(DiField::Int(int)) => *int as u64,
            _ => 0,
        }
    }

    /// Whether the field `name` lists this flag.
    pub fn has_flag(&self, name: &str, flag: &str) -> bool {
        self.text(name).split(" | ").any(|word| word == flag)
    }

    /// Whether this is the subprogram of a function that has a body.
    pub fn is_definition(&self) -> bool {
        self.has_flag("spFlags", "DISPFlagDefinition")
    }

    pub(super) fn children(&self) -> Vec<MdId> {
        let mut children = Vec::new();
        for name in self.kind.node_fields().split(' ') {
            match self.field(name) {
                Some(DiField::Node(node)) => children.push(*node),
                Some(DiField::List(nodes)) => children.extend(nodes.iter().flatten()),
                _ => {}
            }
        }
        children
    }

    pub(super) fn children_mut(&mut self) -> impl Iterator<Item = &mut MdId> {
        self.fields.iter_mut().flat_map(|(_, field)| {
            let (one, many) = match field {
                DiField::Node(node) => (Some(node), &mut [][..]),
                DiField::List(nodes) => (None, &mut nodes[..]),
                _ => (None, &mut [][..]),
            };
            one.into_iter().chain(many.iter_mut().flatten())
        })
    }
}

/// A `DIFile`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SourceFile<'a> {
    pub name: &'a str,
    pub directory: &'a str,
    /// In hexadecimal.
    pub md5: Option<&'a str>,
    pub source: Option<&'a str>,
}

impl Module {
    pub fn location(&self, md: MdId) -> Option<&Location> {
        match self.md(md) {
            Metadata::Location(location) => Some(location),
            _ => None,
        }
    }

    /// A specialised node other than a location or an expression. Read its fields by their names in the text.
    pub fn di(&self, md: MdId) -> Option<&DiNode> {
        match self.md(md) {
            Metadata::Debug(node) => Some(node),
            _ => None,
        }
    }

    pub fn di_kind(&self, md: MdId) -> Option<DiKind> {
        self.di(md).map(|node| node.kind)
    }

    /// The name of a variable, label, subprogram or type. Empty if it has none.
    pub fn di_name(&self, md: MdId) -> &str {
        self.di(md).map_or("", |node| node.text("name"))
    }

    /// The size of a variable's type, if it has one.
    pub fn variable_bits(&self, variable: MdId) -> Option<u64> {
        /// Typedefs and qualifiers do not go deeper than this unless they form a cycle.
        const MAX_DEPTH: usize = 1000;
        let base = |ty: &&DiNode| self.di(ty.node("baseType").filter(|_| ty.kind == DiKind::DerivedType)?);
        let types = std::iter::successors(self.di(self.di(variable)?.node("type")?), base).take(MAX_DEPTH);
        types.map(|ty| ty.uint("size")).find(|&bits| bits != 0)
    }

    /// The scope that a location, variable, label or scope is in.
    pub(crate) fn di_scope(&self, md: MdId) -> Option<MdId> {
        self.location(md).map(|location| location.scope).or_else(|| self.di(md)?.node("scope"))
    }

    /// `md`, its scope, the scope of that, and so on.
    pub fn di_scopes(&self, md: MdId) -> impl Iterator<Item = MdId> {
        // Bad input can make scopes a cycle.
        std::iter::successors(Some(md), |&scope| self.di_scope(scope)).take(self.nodes.len())
    }

    /// The subprogram that a location, variable, label or local scope is in.
    pub fn di_subprogram(&self, md: MdId) -> Option<MdId> {
        self.di_scopes(md).find(|&scope| self.di_kind(scope) == Some(DiKind::Subprogram))
    }

    /// A location, the call that it was inlined at, and so on outwards.
    pub fn inlining_chain(&self, location: MdId) -> impl Iterator<Item = MdId> {
        std::iter::successors(Some(location), |&at| self.location(at)?.inlined_at).take(self.nodes.len())
    }

    /// The file of a location, scope or variable, or a file itself.
    pub fn di_file(&self, md: MdId) -> Option<SourceFile<'_>> {
        let owner = self.di(self.location(md).map_or(md, |location| location.scope))?;
        let file = if owner.kind == DiKind::File { owner } else { self.di(owner.node("file")?)? };
        Some(SourceFile {
            name: file.text("filename"),
            directory: file.text("directory"),
            md5: (file.text("checksumkind") == "CSK_MD5").then(|| file.text("checksum")),
            source: file.field("source").map(|_| file.text("source")),
        })
    }

    /// The `!dbg` of a function.
    pub fn subprogram_of(&self, function: GlobalId) -> Option<MdId> {
        self.global(function).attachments.get(MdKind::DBG).filter(|&md| self.di_kind(md) == Some(DiKind::Subprogram))
    }

    /// The compile units that ask for debug information to be emitted.
    pub fn compile_units(&self) -> impl Iterator<Item = MdId> {
        let emits = |unit: &DiNode| !matches!(unit.text("emissionKind"), "NoDebug" | "");
        self.named_metadata("llvm.dbg.cu").iter().copied().filter(move |&unit| self.di(unit).is_some_and(emits))
    }
}
