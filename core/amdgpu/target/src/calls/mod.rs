//! Where arguments and results travel. Each is cut into parts of at most a dword, which take registers and then stack.

mod entry;

use std::ops::Range;

pub use entry::{USER_INPUTS, live_in};
use mir::ir::CallingConv as Cc;

use crate::prelude::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PartKind {
    Bool,
    /// One integer of 16 bits.
    Short,
    Int,
    Float,
}

#[derive(Clone, Copy, Debug)]
pub struct Part {
    pub kind: PartKind,
    /// `inreg`.
    pub is_scalar: bool,
    /// `signext` or `zeroext`.
    pub is_extended: bool,
    /// The size and alignment of what a `byval` pointer stands for.
    pub copied: Option<(u64, u64)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Location {
    Reg(Reg),
    /// So many bytes above the stack pointer.
    Stack(u64),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Assignment {
    pub location: Location,
    /// It travels as an `i32`.
    pub is_widened: bool,
}

/// The rules for one direction of one family of calling conventions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scheme {
    FunctionArguments,
    FunctionResults,
    GraphicsArguments,
    GraphicsResults,
    ShaderArguments,
    ShaderResults,
    ChainArguments,
}

impl Scheme {
    pub fn of_arguments(cc: Cc) -> Result<Scheme> {
        match cc {
            Cc::C | Cc::FAST | Cc::COLD => Ok(Scheme::FunctionArguments),
            _ if cc.is_shader_callable() => Ok(Scheme::GraphicsArguments),
            _ if cc.is_chain() => Ok(Scheme::ChainArguments),
            _ if cc.is_shader() => Ok(Scheme::ShaderArguments),
            _ => Err(Error::fatal("unsupported calling convention for call")),
        }
    }

    pub fn of_results(cc: Cc) -> Result<Scheme> {
        match cc {
            Cc::C | Cc::FAST | Cc::COLD => Ok(Scheme::FunctionResults),
            _ if cc.is_shader_callable() => Ok(Scheme::GraphicsResults),
            _ if cc.is_shader() => Ok(Scheme::ShaderResults),
            _ => Err(Error::fatal("unsupported calling convention")),
        }
    }

    fn widens(self, part: Part) -> bool {
        let is_extended = part.is_extended && matches!(part.kind, PartKind::Bool | PartKind::Short);
        match self {
            Scheme::GraphicsArguments | Scheme::ChainArguments => false,
            Scheme::ShaderArguments => part.kind == PartKind::Bool,
            Scheme::ShaderResults => is_extended,
            _ => is_extended || part.kind == PartKind::Bool,
        }
    }

    /// The SGPRs and then the VGPRs that a part may take.
    fn registers(self, part: Part) -> [Range<usize>; 2] {
        const NONE: Range<usize> = 0..0;
        match (self, part.is_scalar) {
            _ if part.kind == PartKind::Bool && !self.widens(part) => [NONE, NONE],
            (Scheme::FunctionArguments, true) => [0..30, 0..32],
            (Scheme::FunctionArguments | Scheme::GraphicsArguments, false) => [NONE, 0..32],
            (Scheme::FunctionResults, _) => [NONE, 0..32],
            (Scheme::GraphicsArguments, true) => [4..30, NONE],
            (Scheme::GraphicsResults, true) => [NONE, NONE],
            (Scheme::GraphicsResults | Scheme::ShaderArguments, false) => [NONE, 0..136],
            (Scheme::ShaderResults, _) if part.kind == PartKind::Float => [NONE, 0..136],
            (Scheme::ShaderArguments | Scheme::ShaderResults, _) => [0..44, NONE],
            (Scheme::ChainArguments, true) => [0..105, NONE],
            (Scheme::ChainArguments, false) => [NONE, 8..255],
        }
    }
}

/// The registers and the stack that one list of arguments or results has taken so far.
pub struct Assigner {
    /// SGPRs, then VGPRs.
    taken: [[bool; 256]; 2],
    pub stack_size: u64,
    pub stack_align: u64,
}

const FIRST: [Reg; 2] = [reg::SGPR0, reg::VGPR0];

impl Default for Assigner {
    fn default() -> Assigner {
        Assigner { taken: [[false; 256]; 2], stack_size: 0, stack_align: 1 }
    }
}

impl Assigner {
    /// Keeps a register of this class from the parts.
    pub fn take(&mut self, reg: Reg, class: RegClass) {
        let bank = &mut self.taken[usize::from(!class.is_sgpr())];
        bank.iter_mut().skip(reg.hw_index() as usize).take(class.bits() as usize / 32).for_each(|it| *it = true);
    }

    /// The numbers of the first free SGPR and VGPR.
    pub fn first_free(&self) -> [usize; 2] {
        self.taken.each_ref().map(|bank| bank.iter().take_while(|&&it| it).count())
    }

    pub fn has_vgprs_from(&self, first: u32) -> bool {
        self.taken[1].iter().skip(first as usize).any(|&it| it)
    }

    /// `None` if there is no room.
    pub fn assign(&mut self, scheme: Scheme, part: Part) -> Option<Assignment> {
        if let (Some((size, align)), Scheme::FunctionArguments) = (part.copied, scheme) {
            let location = self.push(size.max(4).next_multiple_of(4), align.max(4));
            return Some(Assignment { location, is_widened: false });
        }
        let is_widened = scheme.widens(part);
        for (bank, mut numbers) in scheme.registers(part).into_iter().enumerate() {
            if let Some(number) = numbers.find(|&number| !self.taken[bank][number]) {
                self.taken[bank][number] = true;
                return Some(Assignment { location: Location::Reg(FIRST[bank].offset(number as i32)), is_widened });
            }
        }
        let has_stack = matches!(scheme, Scheme::FunctionArguments | Scheme::GraphicsArguments);
        has_stack.then(|| Assignment { location: self.push(4, 4), is_widened })
    }

    fn push(&mut self, size: u64, align: u64) -> Location {
        let offset = self.stack_size.next_multiple_of(align);
        self.stack_size = offset + size;
        self.stack_align = self.stack_align.max(align);
        Location::Stack(offset)
    }
}
