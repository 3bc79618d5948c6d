//! The constraints of inline assembly must describe its call.

use support::{Error, Result};

use super::require;
use crate::{InlineAsm, Module, Op, Type, TypeId, ValueId};

/// In the order in which they must come, though labels and inputs may mix.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Role {
    Output,
    Input,
    Label,
    Clobber,
}

struct Constraint {
    role: Role,
    /// `*`: the operand is the address of the value.
    is_indirect: bool,
    /// For an output, the alternatives in which an input is tied to it.
    tied_in: Vec<usize>,
}

impl Constraint {
    fn takes_argument(&self) -> bool {
        self.role == Role::Input || (self.role == Role::Output && self.is_indirect)
    }
}

fn constraints(asm: &InlineAsm) -> Option<Vec<Constraint>> {
    let mut all: Vec<Constraint> = Vec::new();
    if asm.constraints.is_empty() {
        return Some(all);
    }
    for text in asm.constraints.split(',') {
        let (role, rest) = match text.split_at_checked(1) {
            Some(("~", rest)) if rest.starts_with('{') => (Role::Clobber, rest),
            Some(("~", _)) => return None,
            Some(("=", rest)) => (Role::Output, rest),
            Some(("!", rest)) => (Role::Label, rest),
            _ => (Role::Input, text),
        };
        let marked = rest.strip_prefix('*').unwrap_or(rest);
        let codes = marked.trim_start_matches(['&', '%']);
        let marks_fit = match &marked[..marked.len() - codes.len()] {
            "" | "%" => true,
            "&" | "&%" | "%&" => role == Role::Output,
            _ => false,
        };
        if !marks_fit || codes.is_empty() || codes.starts_with(['#', '*']) {
            return None;
        }
        for (alternative, output) in ties(codes)? {
            let output = all.get_mut(output)?;
            if role != Role::Input || output.role != Role::Output || output.tied_in.contains(&alternative) {
                return None;
            }
            output.tied_in.push(alternative);
        }
        all.push(Constraint { role, is_indirect: rest.starts_with('*'), tied_in: Vec::new() });
    }
    Some(all)
}

/// The outputs that these codes name by number, each with its alternative. `None` if a brace is left open.
fn ties(mut codes: &str) -> Option<Vec<(usize, usize)>> {
    let (mut ties, mut alternative) = (Vec::new(), 0);
    while let Some(first) = codes.chars().next() {
        let length = match first {
            '{' => codes.find('}')? + 1,
            '^' => 3,
            '@' => 2 + codes[1..].chars().next()?.to_digit(10)? as usize,
            '0'..='9' => {
                let length = codes.bytes().take_while(u8::is_ascii_digit).count();
                ties.push((alternative, codes[..length].parse().ok()?));
                length
            }
            _ => first.len_utf8(),
        };
        alternative += usize::from(first == '|');
        codes = codes.get(length..)?;
    }
    Some(ties)
}

pub(super) fn check_signature(ir: &Module, asm: &InlineAsm, signature: TypeId) -> Result<()> {
    let Type::Function { result, params, variadic: false } = ir.ty(signature) else {
        return Err(Error::input("inline asm cannot be variadic"));
    };
    let constraints = constraints(asm).ok_or_else(|| Error::input("failed to parse constraints"))?;
    let stage = |it: &Constraint| if it.role == Role::Label { Role::Input } else { it.role };
    require(constraints.iter().map(stage).is_sorted(), "constraints must be in the order outputs, inputs, clobbers")?;
    let outputs = constraints.iter().filter(|it| it.role == Role::Output && !it.is_indirect).count();
    match (outputs, ir.ty(*result)) {
        (0, ty) => require(*ty == Type::Void, "inline asm without outputs must return void")?,
        (1, ty) => require(!matches!(ty, Type::Struct { .. }), "inline asm with one output cannot return struct")?,
        (_, ty) => require(
            matches!(ty, Type::Struct { fields, .. } if fields.len() == outputs),
            "number of output constraints does not match number of return struct elements",
        )?,
    }
    let inputs = constraints.iter().filter(|it| it.takes_argument()).count();
    require(inputs == params.len(), "number of input constraints does not match number of parameters")
}

pub(super) fn check_call(ir: &Module, call: ValueId, asm: &InlineAsm) -> Result<()> {
    let constraints = constraints(asm).unwrap_or_default();
    for (index, constraint) in constraints.iter().filter(|it| it.takes_argument()).enumerate() {
        let has_type = ir.arg_has(call, index, "elementtype");
        require(
            has_type == constraint.is_indirect,
            "an operand has 'elementtype' exactly if its constraint has a '*'",
        )?;
    }
    let labels = constraints.iter().filter(|it| it.role == Role::Label).count();
    if ir[call].op != Op::CallBr {
        return require(labels == 0, "Label constraints can only be used with callbr");
    }
    require(!asm.keywords.contains(&"unwind"), "the inline asm of a callbr cannot unwind")?;
    require(labels + 1 == ir[call].blocks.len(), "callbr needs one label constraint for each indirect destination")
}
