//! Call frame directives, the operands of `CFI_INSTRUCTION`.

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CfiDirective {
    /// The directive's name in MIR, such as `def_cfa_offset`.
    pub name: &'static str,
    pub arguments: Vec<CfiArgument>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CfiArgument {
    /// A DWARF register number.
    Reg(u32),
    Number(i64),
    Byte(u8),
}

/// Each directive with its arguments: `r` a register, `n` a number, `b` one or more bytes.
pub(crate) const CFI_FORMS: [(&str, &str); 17] = [
    ("same_value", "r"),
    ("offset", "rn"),
    ("rel_offset", "rn"),
    ("def_cfa_register", "r"),
    ("def_cfa_offset", "n"),
    ("adjust_cfa_offset", "n"),
    ("escape", "b"),
    ("def_cfa", "rn"),
    ("llvm_def_aspace_cfa", "rnn"),
    ("remember_state", ""),
    ("restore", "r"),
    ("restore_state", ""),
    ("undefined", "r"),
    ("register", "rr"),
    ("window_save", ""),
    ("negate_ra_sign_state", ""),
    ("negate_ra_sign_state_with_pc", ""),
];
