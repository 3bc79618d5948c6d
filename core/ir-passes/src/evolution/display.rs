//! Expressions as text, in LLVM's notation, for remarks.

use super::{Evolution, Expr, Kind};

/// A larger expression is cut short.
const MAX_SHOWN: u16 = 40;

impl Evolution<'_> {
    pub fn show(&self, expr: Expr) -> String {
        let node = &self[expr];
        let joined = |sign| node.operands.iter().map(|&operand| self.show(operand)).collect::<Vec<_>>().join(sign);
        let cast = |name| format!("({name} {} to i{})", joined(""), node.bits);
        match node.kind {
            _ if node.size > MAX_SHOWN => "…".to_owned(),
            Kind::Constant(value) | Kind::Opaque(value) => self.ir.show_value(value).to_string(),
            Kind::Trunc => cast("trunc"),
            Kind::ZExt => cast("zext"),
            Kind::SExt => cast("sext"),
            Kind::PtrToInt => cast("ptrtoint"),
            Kind::Recurrence(_) => format!("{{{}}}", joined(",+,")),
            Kind::Sum => format!("({})", joined(" + ")),
            Kind::Product => format!("({})", joined(" * ")),
            Kind::Quotient => format!("({})", joined(" /u ")),
            Kind::UMax => format!("({})", joined(" umax ")),
            Kind::SMax => format!("({})", joined(" smax ")),
            Kind::UMin => format!("({})", joined(" umin ")),
            Kind::SMin => format!("({})", joined(" smin ")),
            Kind::LazyUMin => format!("({})", joined(" umin_seq ")),
        }
    }
}
