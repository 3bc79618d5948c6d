//! One instruction: results, flags, opcode, operands, attachments and memory operands.

use smallvec::SmallVec;

use super::Reader;
use super::cursor::Cursor;
use super::lexer::Kind;
use super::register::starts_register;
use crate::{
    Desc, DescFlags, Error, Inst, InstExtras, InstFlags, Opcode, Operand, RegFlags, Result, Span, build, suggest,
};

/// The most operands that an instruction may have. Ties are stored in 16 bits.
const MAX_OPERANDS: usize = u16::MAX as usize - 1;

const ATTACHMENTS: [&str; 8] = [
    "pre-instr-symbol",
    "post-instr-symbol",
    "heap-alloc-marker",
    "pcsections",
    "cfi-type",
    "deactivation-symbol",
    "debug-instr-number",
    "debug-location",
];

fn ends_operands(cursor: &Cursor) -> bool {
    matches!(cursor.kind(), Kind::End | Kind::Newline | Kind::DoubleColon | Kind::Mark(b'{'))
}

impl Reader<'_, '_> {
    /// Reads an instruction, which is not yet put into a block.
    pub(super) fn instruction(&mut self, cursor: &mut Cursor) -> Result<Inst> {
        let first = cursor.at;
        let mut operands = SmallVec::<[Operand; 16]>::new();
        while starts_register(cursor) {
            operands.push(self.register_operand(cursor, RegFlags::DEF)?.0);
            if !cursor.eat(b',') {
                break;
            }
        }
        if !operands.is_empty() {
            cursor.expect(b'=')?;
        }
        let (flags, opcode) = self.flags_and_opcode(cursor)?;
        let mut ties = Vec::new();
        while !ends_operands(cursor) && !ATTACHMENTS.contains(&cursor.word()) {
            let start = cursor.at;
            if starts_register(cursor) {
                let (operand, tied_def) = self.register_operand(cursor, RegFlags::NONE)?;
                ties.extend(tied_def.map(|def| (def, operands.len(), cursor.span_from(start))));
                operands.push(operand);
            } else {
                operands.push(self.flagged_operand(cursor, opcode)?);
            }
            if operands.len() > MAX_OPERANDS {
                return Err(cursor.error("this instruction has too many operands"));
            } else if !ends_operands(cursor) && !cursor.eat(b',') {
                return Err(cursor.expected("',' between operands"));
            }
        }
        let operands_end = cursor.span_from(first).end as usize;
        let new = build(opcode).without_implicits().flags(flags).ops(operands.iter().copied());
        let inst = self.func.create(new);
        self.attachments(cursor, inst)?;
        if cursor.eat_kind(Kind::DoubleColon) && !cursor.at_line_end() {
            self.func[inst].mems = cursor.separated(|cursor| self.memory_operand(cursor))?;
        }
        if !cursor.at_line_end() && !cursor.is(b'{') {
            return Err(cursor.expected("the end of the instruction"));
        }
        self.func[inst].span = Some(cursor.span_from(first));
        self.check_implicits(self.func[inst].desc(), &operands, Span::new(operands_end, operands_end))?;
        self.apply_ties(inst, &operands, &ties).map(|()| inst)
    }

    fn flags_and_opcode(&mut self, cursor: &mut Cursor) -> Result<(InstFlags, Opcode)> {
        let facts = self.func.facts;
        let mut flags = InstFlags::empty();
        while let Some(bit) = InstFlags::WORDS.iter().position(|&word| word == cursor.word()) {
            flags |= cursor.consumed(InstFlags::from_bits_retain(1 << bit));
        }
        if cursor.kind() != Kind::Word {
            return Err(cursor.expected("an opcode"));
        }
        let opcode = self.opcodes.get(cursor.word()).copied().or_else(|| {
            facts
                .opcode_named(cursor.word())
                .inspect(|&opcode| _ = self.opcodes.insert(facts.opcode_name(opcode), opcode))
        });
        let opcode = opcode.ok_or_else(|| self.no_opcode(cursor).at(cursor.span()))?;
        Ok(cursor.consumed((flags, opcode)))
    }

    /// The error for a word that stands where an opcode should.
    fn no_opcode(&self, cursor: &Cursor) -> Error {
        const LISTS: [&str; 2] = ["liveins", "successors"];
        let (facts, word) = (self.func.facts, cursor.word());
        if LISTS.contains(&word) {
            return Error::input(format!("'{word}:' must come before the instructions of its block"));
        }
        if cursor.next_is(b':') && !suggest::nearest(word, LISTS.into_iter()).is_empty() {
            return suggest::unknown("list", word, LISTS.into_iter());
        }
        if cursor.next_is(b'=') {
            let sigil = if facts.reg_named(word).is_some() { '$' } else { '%' };
            let error = Error::input(format!("expected a register before '=', not '{}'", suggest::clip(word)));
            return error
                .with_help(format!("its name starts with {sigil}"))
                .with_suggestions(vec![format!("{sigil}{word}")]);
        }
        suggest::unknown(
            "opcode",
            word,
            (0..facts.num_opcodes()).map(|number| facts.opcode_name(Opcode(number as u16))),
        )
    }

    fn attachments(&mut self, cursor: &mut Cursor, inst: Inst) -> Result<()> {
        if cursor.kind() != Kind::Word {
            return Ok(());
        }
        let mut extras = InstExtras::default();
        for name in ATTACHMENTS {
            if !cursor.eat_word(name) {
                continue;
            }
            match name {
                "pre-instr-symbol" | "post-instr-symbol" if cursor.kind() != Kind::McSymbol => {
                    return Err(cursor.expected("a symbol"));
                }
                "pre-instr-symbol" => extras.label_before = Some(self.string(cursor)),
                "post-instr-symbol" => extras.label_after = Some(self.string(cursor)),
                "heap-alloc-marker" => extras.heap_alloc_marker = Some(self.metadata_node(cursor)?),
                "pcsections" => extras.pc_sections = Some(self.metadata_node(cursor)?),
                "cfi-type" => extras.cfi_type = cursor.number()?,
                "deactivation-symbol" => extras.deactivation_symbol = Some(self.global(cursor)?),
                "debug-instr-number" => extras.debug_number = cursor.number()?,
                _ => {
                    let (start, node) = (cursor.at, self.metadata_node(cursor)?);
                    if self.func.ir.location(node).is_none() {
                        return Err(Error::input("this node is not a DILocation").at(cursor.span_from(start)));
                    }
                    self.func[inst].loc = Some(node);
                }
            }
            cursor.eat(b',');
        }
        self.func[inst].extras = (extras != InstExtras::default()).then(|| Box::new(extras));
        Ok(())
    }

    /// The text must spell out the implicit operands of the descriptor.
    fn check_implicits(&self, desc: Desc, operands: &[Operand], end: Span) -> Result<()> {
        if desc.has(DescFlags::VARIADIC) || desc.has(DescFlags::CALL) {
            return Ok(());
        }
        let required = desc.implicit_defs().map(|reg| (reg, true)).chain(desc.implicit_uses().map(|reg| (reg, false)));
        let mut missing = Vec::new();
        for (reg, is_def) in required {
            let has = |reg| operands.contains(&Operand::new_reg(reg, RegFlags::DEF.when(is_def)));
            if has(reg) {
                continue;
            }
            if let Some(stand_in) = self.func.target.implicit_stand_in(self.func, reg).filter(|&other| has(other)) {
                if !self.func.options.is_lenient {
                    let [wanted, written] = [reg, stand_in].map(|reg| self.func.show_reg(reg));
                    let message = format!("llc needs the implicit operand {wanted} here, although it prints {written}");
                    return Err(Error::input(message).at(end).because(super::Fault::StandInForImplicit));
                }
            } else {
                missing.push(format!("implicit{} {}", if is_def { "-def" } else { "" }, self.func.show_reg(reg)));
            }
        }
        let Some(first) = missing.first() else { return Ok(()) };
        let has_inputs = operands.iter().any(|operand| !operand.is_def() || operand.is_implicit());
        let fix = format!("{} {}", if has_inputs { "," } else { "" }, missing.join(", "));
        let error = Error::input(format!("missing implicit register operand '{first}'"));
        Err(error.at(end).because(super::Fault::MissingImplicit).with_suggestions(vec![fix]))
    }

    fn apply_ties(&mut self, inst: Inst, operands: &[Operand], ties: &[(usize, usize, Span)]) -> Result<()> {
        for (seen, &(def, used, span)) in ties.iter().enumerate() {
            if !operands.get(def).is_some_and(|operand| operand.is_def()) {
                return Err(
                    Error::input(format!("operand {def} is not a register def, so nothing can be tied to it")).at(span)
                );
            } else if ties[..seen].iter().any(|earlier| earlier.0 == def) {
                return Err(Error::input(format!("operand {def} is tied to another operand already")).at(span));
            }
            self.func.tie(inst, def, used);
        }
        Ok(())
    }
}
