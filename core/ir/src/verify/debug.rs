//! The rules of debug information. Breaking one is no error: the module loses all of it, with a warning.

use rustc_hash::{FxHashMap, FxHashSet};
use support::Result;

use super::require;
use crate::debug::schema::{Form, Referent};
use crate::{DebugRecord, DiField, DiKind, DiNode, GlobalId, MdId, MdKind, Metadata, Module, Op, RecordKind, ValueId};

impl Module {
    pub(crate) fn check_debug_info(&self) -> Result<()> {
        let has_stranger =
            self.named_metadata.keys().any(|name| name.starts_with("llvm.dbg.") && &**name != "llvm.dbg.cu");
        require(!has_stranger, "unrecognized named metadata node in the llvm.dbg namespace")?;
        let units: FxHashSet<MdId> = self.named_metadata("llvm.dbg.cu").iter().copied().collect();
        let is_unit = |&unit: &MdId| self.di_kind(unit) == Some(DiKind::CompileUnit);
        require(self.named_metadata("llvm.dbg.cu").iter().all(is_unit), "invalid compile unit")?;
        for md in self.md_slots().module_nodes() {
            match self.md(md) {
                Metadata::Location(at) => {
                    require(refers_to(self, at.scope, Referent::LocalScope), "location requires a valid scope")?;
                    let is_call = at.inlined_at.is_none_or(|call| self.location(call).is_some());
                    require(is_call, "inlined-at should be a location")?;
                }
                Metadata::Debug(node) => {
                    check_references(self, node)?;
                    check_node(self, md, node)?;
                    let is_listed = node.kind != DiKind::CompileUnit || units.contains(&md);
                    require(is_listed, "DICompileUnit not listed in llvm.dbg.cu")?;
                }
                _ => {}
            }
        }
        let mut subprograms = FxHashSet::default();
        for (id, global) in self.globals() {
            for (_, md) in global.attachments.iter().filter(|&(kind, _)| kind == MdKind::DBG) {
                let fits = match global.as_function() {
                    None => self.di_kind(md) == Some(DiKind::GlobalVariableExpression),
                    Some(function) if function.is_declaration() => !self.is_distinct(md),
                    Some(_) => self.subprogram_of(id) == Some(md) && self.is_distinct(md) && subprograms.insert(md),
                };
                require(fits, "the !dbg of a global is of the wrong kind, or is shared")?;
            }
            check_body(self, id)?;
        }
        Ok(())
    }
}

fn refers_to(ir: &Module, md: MdId, referent: Referent) -> bool {
    use DiKind::*;
    let Some(node) = ir.di(md) else {
        let is_quantity = matches!(ir.md(md), Metadata::Value(_)) || ir.expression(md).is_some_and(|it| it.is_valid());
        return referent == Referent::Anything || (referent == Referent::Quantity && is_quantity);
    };
    let is_type = matches!(
        node.kind,
        BasicType | FixedPointType | StringType | DerivedType | SubrangeType | CompositeType | SubroutineType
    );
    let is_block = matches!(node.kind, LexicalBlock | LexicalBlockFile);
    match referent {
        Referent::Anything | Referent::Entity => true,
        Referent::Kind(kind) => node.kind == kind,
        Referent::Type => is_type,
        Referent::Scope => {
            is_type
                || is_block
                || matches!(node.kind, File | CompileUnit | Subprogram | Namespace | CommonBlock | Module)
        }
        Referent::LocalScope => is_block || node.is_definition(),
        Referent::Quantity => matches!(node.kind, LocalVariable | GlobalVariable),
        Referent::TemplateParameter => matches!(node.kind, TemplateTypeParameter | TemplateValueParameter),
        Referent::Macro => matches!(node.kind, Macro | MacroFile),
    }
}

fn check_references(ir: &Module, node: &DiNode) -> Result<()> {
    for field in node.kind.fields() {
        let Some(md) = node.node(field.name) else { continue };
        let fits = match (field.form, ir.md(md)) {
            (Form::Node(referent), _) => refers_to(ir, md, referent),
            (Form::SignedOrNode | Form::UnsignedOrNode, _) => refers_to(ir, md, Referent::Quantity),
            // Only a list of types has a use for `null`: it is `void`.
            (Form::Tuple(referent), Metadata::Tuple(members)) => {
                members.iter().all(|member| member.map_or(field.name == "types", |it| refers_to(ir, it, referent)))
            }
            _ => false,
        };
        if !fits {
            return require(false, &format!("invalid {} in a {}", field.name, node.kind.name()));
        }
    }
    Ok(())
}

/// The tags that a kind of node can have, without `DW_TAG_`. Empty if it is not restricted.
fn tags(kind: DiKind) -> &'static str {
    match kind {
        DiKind::BasicType => "unspecified_type string_type",
        DiKind::DerivedType => {
            "typedef pointer_type ptr_to_member_type reference_type rvalue_reference_type const_type immutable_type \
             volatile_type restrict_type atomic_type LLVM_ptrauth_type member variable inheritance friend set_type \
             template_alias"
        }
        DiKind::CompositeType => {
            "array_type structure_type union_type enumeration_type class_type variant_part variant namelist"
        }
        DiKind::TemplateValueParameter => "GNU_template_template_param GNU_template_parameter_pack",
        DiKind::ImportedEntity => "imported_module imported_declaration",
        _ => "",
    }
}

fn check_node(ir: &Module, md: MdId, node: &DiNode) -> Result<()> {
    let has = |name| node.field(name).is_some_and(|field| *field != DiField::Null);
    let has_flag = |flag| node.has_flag("flags", flag);
    let list = |name| node.node(name).map_or(&[][..], |list| ir.md_operands(list)).iter().flatten().copied();
    let tag = node.text("tag").trim_start_matches("DW_TAG_");
    let allowed = tags(node.kind);
    require(!has("tag") || allowed.is_empty() || allowed.split(' ').any(|known| known == tag), "invalid tag")?;
    let rivals =
        [["DIFlagLValueReference", "DIFlagRValueReference"], ["DIFlagTypePassByValue", "DIFlagTypePassByReference"]];
    require(!rivals.iter().any(|pair| pair.iter().all(|flag| has_flag(flag))), "invalid reference flags")?;
    match node.kind {
        DiKind::Subrange | DiKind::GenericSubrange => {
            require(!has("count") || !has("upperBound"), "Subrange can have any one of count or upperBound")
        }
        DiKind::DerivedType => {
            let is_pointer = matches!(tag, "pointer_type" | "reference_type" | "rvalue_reference_type");
            require(tag != "variable" || has_flag("DIFlagStaticMember"), "invalid tag")?;
            require(
                is_pointer || !has("dwarfAddressSpace"),
                "DWARF address space only applies to pointer or reference types",
            )
        }
        DiKind::CompositeType => {
            let is_array = tag == "array_type";
            require(!is_array || has("baseType"), "array types must have a base type")?;
            require(
                is_array || !["dataLocation", "associated", "allocated", "rank"].into_iter().any(has),
                "invalid tag",
            )?;
            require(!has_flag("DIFlagReservedBit4"), "DIBlockByRefStruct on DICompositeType is no longer supported")?;
            let has_one_range = list("elements").map(|it| ir.di_kind(it)).eq([Some(DiKind::Subrange)]);
            require(!has_flag("DIFlagVector") || has_one_range, "invalid vector, expected one element of type subrange")
        }
        DiKind::File => {
            let digits = match node.text("checksumkind") {
                "CSK_MD5" => 32,
                "CSK_SHA1" => 40,
                "CSK_SHA256" => 64,
                _ => 0,
            };
            let checksum = node.text("checksum");
            require(
                checksum.len() == digits && checksum.bytes().all(|byte| byte.is_ascii_hexdigit()),
                "invalid checksum",
            )
        }
        DiKind::CompileUnit => {
            require(ir.di_file(md).is_some_and(|file| !file.name.is_empty()), "invalid filename")?;
            require(!list("retainedTypes").any(|it| refers_to(ir, it, Referent::LocalScope)), "invalid retained type")
        }
        DiKind::Subprogram => {
            let is_definition = node.is_definition();
            require(has("file") || !has("line"), "line specified with no file")?;
            require(is_definition == has("unit"), "a subprogram has a compile unit exactly if it is a definition")?;
            let declares = node.node("declaration").and_then(|it| ir.di(it));
            require(declares.is_none_or(|it| is_definition && !it.is_definition()), "invalid subprogram declaration")?;
            require(
                is_definition || !has_flag("DIFlagAllCallsDescribed"),
                "DIFlagAllCallsDescribed must be attached to a definition",
            )?;
            let is_own = |retained: MdId| {
                matches!(ir.di_kind(retained), Some(DiKind::LocalVariable | DiKind::Label | DiKind::ImportedEntity))
                    && ir.di_subprogram(retained) == Some(md)
            };
            require(
                list("retainedNodes").all(is_own),
                "invalid retained nodes, retained node does not belong to subprogram",
            )
        }
        DiKind::LexicalBlock => require(has("line") || !has("column"), "cannot have column info without line info"),
        DiKind::Macro | DiKind::Module => require(has("name"), "a macro or module needs a name"),
        DiKind::GlobalVariable => {
            require(has("type") || node.text("isDefinition") == "false", "missing global variable type")
        }
        DiKind::LocalVariable => {
            require(node.node("type").and_then(|ty| ir.di_kind(ty)) != Some(DiKind::SubroutineType), "invalid type")
        }
        DiKind::GlobalVariableExpression => match (node.node("var"), node.node("expr")) {
            (Some(variable), Some(expression)) => check_expression(ir, variable, expression),
            (variable, _) => require(variable.is_some(), "missing variable"),
        },
        _ => Ok(()),
    }
}

fn check_expression(ir: &Module, variable: MdId, expression: MdId) -> Result<()> {
    let expression = ir.expression(expression).filter(|expression| expression.is_valid());
    require(expression.is_some(), "invalid expression")?;
    let (Some((offset, size)), Some(node)) = (expression.and_then(|it| it.fragment()), ir.di(variable)) else {
        return Ok(());
    };
    match ir.variable_bits(variable) {
        Some(whole) if !node.has_flag("flags", "DIFlagArtificial") => {
            require(offset.saturating_add(size) <= whole, "fragment is larger than or outside of variable")?;
            require(size != whole, "fragment covers entire variable")
        }
        _ => Ok(()),
    }
}

fn check_body(ir: &Module, function: GlobalId) -> Result<()> {
    let subprogram = ir.subprogram_of(function);
    let mut arguments = FxHashMap::default();
    for (inst, data) in ir.instructions(function) {
        check_location(ir, inst, subprogram)?;
        require(data.op != Op::Phi || data.records.is_empty(), "PHI Node must not have any attached DbgRecords")?;
        for record in &data.records {
            let (subject, location) = check_record(ir, record)?;
            let is_own = subprogram.is_some() && ir.location(location).is_some_and(|at| at.inlined_at.is_none());
            let number = ir.di(subject).map_or(0, |variable| variable.uint("arg"));
            if is_own && number != 0 {
                require(*arguments.entry(number).or_insert(subject) == subject, "conflicting debug info for argument")?;
            }
        }
    }
    Ok(())
}

fn check_location(ir: &Module, inst: ValueId, subprogram: Option<MdId>) -> Result<()> {
    let Some(location) = ir[inst].loc() else {
        let could_be_inlined = ir.callee(inst).is_some_and(|callee| {
            !ir[callee].is_declaration() && !ir[callee].linkage.is_interposable() && ir.subprogram_of(callee).is_some()
        });
        return require(
            subprogram.is_none() || !could_be_inlined,
            "inlinable function call in a function with debug info must have a !dbg location",
        );
    };
    let Some(at) = ir.location(location) else { return require(false, "invalid !dbg metadata attachment") };
    let has_atoms =
        || ir.di_subprogram(location).and_then(|it| ir.di(it)).is_some_and(|it| it.text("keyInstructions") == "true");
    require(at.atom_group == 0 || has_atoms(), "a location has an atomGroup, and its subprogram no keyInstructions")?;
    let outermost = || ir.inlining_chain(location).last().and_then(|call| ir.di_subprogram(call));
    require(
        subprogram.is_none() || outermost() == subprogram,
        "!dbg attachment points at wrong subprogram for function",
    )
}

/// Gives the record's variable or label, and its location.
fn check_record(ir: &Module, record: &DebugRecord) -> Result<(MdId, MdId)> {
    let is_value = |md: MdId| match ir.md(md) {
        Metadata::Value(_) | Metadata::ArgList(_) => true,
        content => *content == Metadata::Tuple(Box::default()),
    };
    require(record.operands.len() == record.kind.operand_count(), "invalid #dbg record DILocation")?;
    let location = record.operands[record.operands.len() - 1];
    let subject = record.operands[usize::from(record.kind != RecordKind::Label)];
    let kind = if record.kind == RecordKind::Label { DiKind::Label } else { DiKind::LocalVariable };
    require(ir.di_kind(subject) == Some(kind), "invalid #dbg record variable")?;
    if let [value, _, expression, ref assignment @ .., _] = record.operands[..] {
        require(is_value(value), "invalid #dbg record address/value")?;
        let ty = ir.md_value(value).map(|value| ir.value_type(value));
        let is_address = ty.is_none_or(|ty| ir.is_ptr(ty) || ir.is_int(ty));
        require(record.kind != RecordKind::Declare || is_address, "location of #dbg_declare must be a pointer or int")?;
        check_expression(ir, subject, expression)?;
        let is_gone = ir.md_value(value).is_some_and(|value| ir.is_undef(value));
        let is_entry_value = ir.expression(expression).is_some_and(|it| it.is_entry_value());
        require(is_gone || !is_entry_value, "Entry values are only allowed in MIR")?;
        if let [id, address, expression] = *assignment {
            let holds =
                ir.di_kind(id) == Some(DiKind::AssignId) && is_value(address) && ir.expression(expression).is_some();
            require(holds, "invalid #dbg_assign")?;
        }
    }
    require(ir.location(location).is_some(), "invalid #dbg record DILocation")?;
    let agree = ir.di_subprogram(subject) == ir.di_subprogram(location);
    require(agree, "mismatched subprogram between #dbg record variable and DILocation")?;
    Ok((subject, location))
}
