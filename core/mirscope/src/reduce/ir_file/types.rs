//! The types of a text's values, which only the parser can work out.

use std::collections::BTreeMap;

use amdgpu::Gcn;
use mir::ir::Module;
use mir::target::Syntax;

use super::function::Function;

/// Empty if the text does not parse.
#[derive(Default)]
pub(super) struct Types {
    /// By the offset of the instruction.
    results: BTreeMap<usize, String>,
    /// By the function's name, without its sigil and quotes.
    parameters: BTreeMap<String, Vec<String>>,
}

impl Types {
    pub fn of(text: &str) -> Types {
        let mut types = Types::default();
        let Ok(ir) = Module::parse(text, Some(Gcn.dialect())) else { return types };
        let type_of = |value| ir.show_type(ir.value_type(value)).to_string();
        for (id, global) in ir.globals() {
            if ir.function(id).is_some_and(|function| !function.is_declaration()) {
                types.parameters.insert(global.name().to_owned(), ir.args(id).map(type_of).collect());
                types.results.extend(ir.body(id).map(|inst| (ir[inst].span.start as usize, type_of(inst))));
            }
        }
        types
    }

    /// The type of each value of `function` that has a name.
    pub fn in_function(&self, function: &Function) -> BTreeMap<String, &str> {
        let mut types = BTreeMap::new();
        let parameters = self.parameters.get(function.name[1..].trim_matches('"')).into_iter().flatten();
        for (place, ty) in function.parameters().into_iter().zip(parameters) {
            types.extend(function.parameter_name(place).map(|name| (name.to_owned(), ty.as_str())));
        }
        for statement in function.statements() {
            if let Some(name) = statement.result()
                && let Some((_, ty)) = self.results.range(statement.piece.clone()).next()
            {
                types.insert(name.to_owned(), ty);
            }
        }
        types
    }
}

/// `zeroinitializer` suits every type, but is not what one would write for most.
pub(super) fn zero(ty: Option<&str>) -> &'static str {
    match ty.unwrap_or_default() {
        "i1" => "false",
        "half" | "bfloat" | "float" | "double" => "0.0",
        ty if ty.starts_with('i') => "0",
        ty if ty.starts_with("ptr") => "null",
        _ => "zeroinitializer",
    }
}
