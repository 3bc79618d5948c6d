//! A node as a line of text, in the form of LLVM's dumps.

use mir::{Opcode, Symbol, put};

use crate::prelude::*;

#[rustfmt::skip]
const FLAG_WORDS: [(Flags, &str); 15] = [
    (Flags::NO_UNSIGNED_WRAP, "nuw"), (Flags::NO_SIGNED_WRAP, "nsw"), (Flags::EXACT, "exact"),
    (Flags::DISJOINT, "disjoint"), (Flags::SAME_SIGN, "samesign"), (Flags::IN_BOUNDS, "inbounds"),
    (Flags::NON_NEGATIVE, "nneg"), (Flags::NO_NANS, "nnan"), (Flags::NO_INFS, "ninf"), (Flags::NO_SIGNED_ZEROS, "nsz"),
    (Flags::RECIPROCAL, "arcp"), (Flags::CONTRACT, "contract"), (Flags::APPROXIMATE, "afn"),
    (Flags::REASSOCIATE, "reassoc"), (Flags::NO_FP_EXCEPTION, "nofpexcept"),
];

impl Dag {
    pub fn op_name(&self, node: impl Into<Node>) -> String {
        let node = node.into();
        let op = self.op(node);
        if let Some(intrinsic) = self.intrinsic(node) {
            return self.ir.intrinsic_name(intrinsic).to_owned();
        }
        if let Some(opcode) = op.machine_opcode() {
            return self.func().facts.opcode_name(Opcode(opcode)).to_owned();
        }
        let name = op.name().unwrap_or_else(|| self.target.op_name(op));
        match self.data(node) {
            Data::Cond(cond) => cond.name(),
            Data::OpaqueInt(_) => format!("Opaque{name}"),
            _ => name.to_owned(),
        }
    }

    /// `t9: i32 = add nsw t7 t8  divergent`, with the nodes numbered by `number`.
    pub fn show(&self, node: Node, number: &mut dyn FnMut(Node) -> usize) -> String {
        let mut line = self.show_head(node, number(node));
        for arg in self.args(node) {
            put!(line, " t{}", number(arg.node));
            if arg.index != 0 {
                put!(line, ":{}", arg.index);
            }
        }
        if self.is_divergent(node) {
            line.push_str("  divergent");
        }
        line
    }

    /// `t9: i32 = add nsw t7, Constant:i32<1>`, as a debug build of LLVM has it.
    pub(crate) fn show_with_leaves(&self, node: Node) -> String {
        let operand = |arg: Value| match arg.index {
            _ if self.is_leaf(arg.node) => {
                format!(" {}:{}{}", self.op_name(arg), self.show_types(arg.node), self.show_data(arg.node))
            }
            0 => format!(" {}", arg.node),
            index => format!(" {}:{index}", arg.node),
        };
        let operands: Vec<String> = self.args(node).into_iter().map(operand).collect();
        let note = if self.is_divergent(node) { "  ; divergent" } else { "" };
        self.show_head(node, node.as_u32() as usize) + &operands.join(",") + note
    }

    pub(crate) fn is_leaf(&self, node: Node) -> bool {
        self.arg_count(node) == 0 && node != Node::ENTRY
    }

    pub(crate) fn show_types(&self, node: Node) -> String {
        self.types(node).iter().map(Ty::to_string).collect::<Vec<_>>().join(",")
    }

    fn show_head(&self, node: Node, number: usize) -> String {
        let mut line = format!("t{number}: {} = {}", self.show_types(node), self.op_name(node));
        for (_, word) in FLAG_WORDS.iter().filter(|(flag, _)| self.flags(node).contains(*flag)) {
            put!(line, " {word}");
        }
        line + &self.show_data(node)
    }

    fn show_data(&self, node: Node) -> String {
        let func = self.func();
        match self.data(node) {
            Data::None | Data::Cond(_) | Data::RegMask(_) => String::new(),
            Data::Int(number) | Data::OpaqueInt(number) => format!("<{number}>"),
            Data::Float(number) if matches!(self.ty(node), Ty::F32 | Ty::F64) => format!("<{}>", scientific(number)),
            Data::Float(number) => format!("<APFloat({})>", number.to_bits().zext(self.ty(node).width() + 1)),
            Data::Type(ty) => format!(":{ty}"),
            Data::Reg(reg) => format!(" {}", func.show_reg(reg)),
            Data::Block(block) => format!("<{}>", func.block_name(block).unwrap_or_default()),
            Data::Frame(index) if self.arg_count(node) == 0 => format!("<{}>", index.0),
            Data::Frame(_) => String::new(),
            Data::Symbol(operand) => {
                let sign = if operand.offset > 0 { " +" } else { "" };
                let mut text = match operand.symbol {
                    Symbol::Global(global) => {
                        let space = self.ir[global].address_space;
                        let space = if space == 0 { String::new() } else { format!(" addrspace({space})") };
                        format!("<ptr{space} {}>{sign} {}", self.ir.show_global(global), operand.offset)
                    }
                    Symbol::External(name) => format!("'{}'", func.text(name)),
                    _ => String::new(),
                };
                if operand.target_flags != 0 {
                    put!(text, " [TF={}]", operand.target_flags);
                }
                text
            }
            Data::Metadata(node) => if node.is_some() { "<>" } else { "<null>" }.to_owned(),
            Data::Mask(mask) => {
                let lanes: Vec<String> = mask.iter().map(|lane| lane.map_or("u".into(), |it| it.to_string())).collect();
                format!("<{}>", lanes.join(","))
            }
            Data::Align(bytes) => format!("<{bytes}>"),
            Data::Spaces { from, to } => format!("[{from} -> {to}]"),
            Data::Access(access) => {
                let change = match access.extension {
                    Some(Extension::Any) => format!(", anyext from {}", access.ty),
                    Some(Extension::Sign) => format!(", sext from {}", access.ty),
                    Some(Extension::Zero) => format!(", zext from {}", access.ty),
                    None if self.as_store(node).is_some_and(|it| it.truncates) => format!(", trunc to {}", access.ty),
                    None => String::new(),
                };
                format!("<{}{change}>", func.dump_mem(&access.mem))
            }
            Data::Mems(mems) => {
                format!("<Mem:{}>", mems.iter().map(|mem| func.dump_mem(mem)).collect::<Vec<_>>().join(" "))
            }
        }
    }
}

/// As C's `%e` prints it.
fn scientific(number: Float) -> String {
    let text = format!("{:.6e}", number.to_f64());
    match text.split_once('e').and_then(|(digits, power)| Some((digits, power.parse::<i32>().ok()?))) {
        Some((digits, power)) => format!("{digits}e{power:+03}"),
        None if number.is_nan() => "nan".to_owned(),
        None => text.to_uppercase(),
    }
}
