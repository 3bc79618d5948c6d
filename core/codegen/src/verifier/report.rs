//! Reports, and the form in which llc prints them.

use std::fmt::{self, Display, Write};

use mir::{Block, Error, ErrorKind, Function, Inst, Llt, OpRef, Operand, RegFlags};

use super::Verifier;

/// One broken rule.
#[derive(Clone, Debug, PartialEq)]
pub struct Report {
    pub message: String,
    pub block: Option<Block>,
    /// The instruction at fault, or else one that shows the fault.
    pub inst: Option<Inst>,
    pub operand: Option<usize>,
    /// What is wrong in this case, in a line, if the message does not say it all.
    pub explanation: Option<String>,
    /// What llc prints under the heading.
    lines: String,
}

impl Report {
    /// Adds a line of its own, which also explains the report.
    pub(super) fn explain(&mut self, text: impl Display) -> &mut Report {
        self.explanation.get_or_insert_with(|| text.to_string());
        self.line(text)
    }

    pub(super) fn line(&mut self, text: impl Display) -> &mut Report {
        let _ = writeln!(self.lines, "{text}");
        self
    }

    /// Adds `- name:       value`.
    pub(super) fn field(&mut self, name: &str, value: impl Display) -> &mut Report {
        self.line(format_args!("- {:12} {value}", format!("{name}:")))
    }

    pub(super) fn shown_by(&mut self, inst: Option<Inst>) -> &mut Report {
        self.inst = self.inst.or(inst);
        self
    }
}

impl Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "*** Bad machine code: {} ***\n{}", self.message, self.lines)
    }
}

/// All reports on one function, in llc's order.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Reports(pub Vec<Report>);

impl Reports {
    pub(super) const UNDEFINED_PHYSICAL: &str = "Using an undefined physical register";

    /// Whether the first fault is the use of a physical register that nothing has written.
    pub fn lacks_live_in(&self) -> bool {
        self.0.first().is_some_and(|report| report.message == Self::UNDEFINED_PHYSICAL)
    }

    pub(super) fn to_error(&self) -> Option<Error> {
        let first = self.0.first()?;
        let mut detail: String = self.0.iter().map(|report| format!("\n{report}")).collect();
        detail.push_str(&format!("LLVM ERROR: Found {} machine code errors.", self.0.len()));
        let mut error = Error::new(ErrorKind::Verifier, &first.message).with_detail(detail);
        if let Some(inst) = first.inst {
            error = error.on(inst);
        }
        error.help.clone_from(&first.explanation);
        Some(error.because(self.clone()))
    }
}

impl Verifier<'_> {
    pub(super) fn in_function(&mut self, message: impl Into<String>) -> &mut Report {
        let report = Report {
            message: message.into(),
            block: None,
            inst: None,
            operand: None,
            explanation: None,
            lines: String::new(),
        };
        self.reports.push_mut(report).field("function", &self.func.name)
    }

    pub(super) fn in_block(&mut self, block: Block, message: impl Into<String>) -> &mut Report {
        let func = self.func;
        let range =
            self.slots.map(|slots| format!(" [{};{})", slots.start(block), slots.end(block))).unwrap_or_default();
        let report = self.in_function(message);
        report.block = Some(block);
        // Where llc has the block's address, this has its handle.
        let name = func.block_name(block).unwrap_or_default();
        report.field("basic block", format_args!("{} {name} ({:#x}){range}", func.show_block(block), block.as_u32()))
    }

    pub(super) fn at_inst(&mut self, inst: Inst, message: impl Into<String>) -> &mut Report {
        let func = self.func;
        let slot = self.slots.and_then(|slots| slots.get(inst)).map(|slot| format!("{slot}\t")).unwrap_or_default();
        let report = self.in_block(func.block_of(inst), message);
        report.inst = Some(inst);
        report.field("instruction", format_args!("{slot}{}", func.dump_inst(inst)))
    }

    pub(super) fn at_operand(&mut self, at: OpRef, message: impl Into<String>) -> &mut Report {
        self.at_typed_operand(at, message, None)
    }

    pub(super) fn at_typed_operand(&mut self, at: OpRef, message: impl Into<String>, ty: Option<Llt>) -> &mut Report {
        let ty = ty.map(|ty| format!("({ty})")).unwrap_or_default();
        let operand = show_operand(self.func, at);
        let report = self.at_inst(at.inst, message);
        report.operand = Some(at.index);
        report.line(format_args!("- operand {}:   {operand}{ty}", at.index))
    }

    /// Reports each rule that is broken.
    pub(super) fn report_each<const N: usize>(&mut self, inst: Inst, rules: [(bool, &str); N]) {
        for (_, message) in rules.into_iter().filter(|rule| rule.0) {
            self.at_inst(inst, message);
        }
    }

    /// Reports the first rule that is broken, and returns whether all hold.
    pub(super) fn report_first<const N: usize>(&mut self, inst: Inst, rules: [(bool, &str); N]) -> bool {
        rules.into_iter().find(|rule| rule.0).map(|(_, message)| self.at_inst(inst, message)).is_none()
    }
}

/// An operand on its own, with its flags and its class.
fn show_operand(func: &Function, at: OpRef) -> String {
    let inst = &func[at.inst];
    let operand = match inst.operands().get(at.index) {
        None => return "<missing>".to_owned(),
        Some(operand @ Operand::Reg(_)) => *operand,
        Some(Operand::Imm(value)) => return value.to_string(),
        Some(_) => return func.show_operand(at),
    };
    let words = [
        (operand.flags().contains(RegFlags::IMPLICIT_DEF), "implicit-def "),
        (operand.is_implicit() && operand.is_use(), "implicit "),
        (operand.is_internal(), "internal "),
        (operand.is_dead(), "dead "),
        (operand.is_kill(), "killed "),
        (operand.is_undef(), "undef "),
        (operand.is_early_clobber(), "early-clobber "),
        (operand.is_phys() && inst.is_renamable(at.index), "renamable "),
    ];
    let mut text: String = words.iter().filter(|word| word.0).map(|word| word.1).collect();
    text.push_str(&func.show_reg(operand.part()).to_string());
    if operand.is_virt() {
        text.extend([":", func.class_or_bank_name(operand.reg())]);
    }
    // llc does not look up the other end here.
    text.extend((operand.is_tied() && operand.is_use()).then_some("(tied-def 0)"));
    text
}
