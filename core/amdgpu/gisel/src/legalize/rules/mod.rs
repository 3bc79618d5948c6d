//! What is legal, by family of opcodes. [`gisel::rule`] tells how to read a rule. An opcode without one cannot be legalized.

mod floats;
mod integers;
pub(super) mod memory;
mod shapes;

use gisel::legalize::{Action, Query, Slot, when};

use super::Cpu;
use super::prelude::*;

mod prelude {
    pub use amdgpu::subtarget::Generation::*;
    pub use gisel::legalize::{Action, Query, Slot, custom, legal, lower, when};
    pub use gisel::rule;

    pub(super) use super::super::Cpu;
    pub(super) use super::super::prelude::*;
    pub(super) use super::{LOWER, MOST_BITS, has_class, no_lone_element};
}

const LOWER: Option<Action> = Some(Action::Lower);

/// The size of the largest tuple of registers.
const MOST_BITS: u32 = 1024;

pub(super) fn decide(cpu: &Cpu, query: &Query) -> Option<Action> {
    [integers::decide, floats::decide, shapes::decide, memory::decide].iter().find_map(|family| family(cpu, query))
}

impl Cpu {
    fn has_16_bits(&self) -> bool {
        self.st.has(Feature::Has16BitInsts)
    }

    fn has_pairs(&self) -> bool {
        self.st.has(Feature::Vop3p)
    }

    /// The size of the smallest scalar that it computes with.
    fn least_bits(&self) -> u32 {
        if self.has_16_bits() { 16 } else { 32 }
    }

    /// Whether `ty` is 32 bits, or 16 where the CPU has such operations.
    fn is_word(&self, ty: Llt) -> bool {
        ty == S32 || (ty == S16 && self.has_16_bits())
    }

    fn is_pair(&self, ty: Llt) -> bool {
        ty == V2S16 && self.has_pairs()
    }

    fn is_register_size(&self, bits: u32) -> bool {
        (bits.is_multiple_of(32) && bits <= MOST_BITS) || (bits == 16 && self.st.uses_real_true16())
    }

    pub(super) fn fills_registers(&self, ty: Llt) -> bool {
        self.is_register_size(ty.bits()) && (!ty.is_vector() || matches!(ty.element_bits, 16 | 32 | 64 | 128 | 256))
    }

    /// Whether the selector has a class of registers for just this type.
    fn is_class_type(&self, ty: Llt) -> bool {
        match (ty.element_bits, ty.lanes()) {
            (16, 1) => self.st.uses_real_true16(),
            (bits, 1) => bits.is_multiple_of(32) && matches!(bits / 32, 1..=8 | 16 | 32),
            (16, 2 | 4 | 6 | 8 | 10 | 12 | 16) | (32, 2..=12 | 16 | 32) | (64, 2..=8 | 16) | (128, 2 | 4) => true,
            _ => false,
        }
    }

    /// Pads a vector that fills registers until there is a tuple of its size.
    fn as_large_as_a_class(&self, t: Slot) -> Option<Action> {
        let (bits, most) = (t.ty.element_bits, MOST_BITS / t.ty.element_bits.max(1));
        let lanes = (t.ty.lanes()..most).find(|lanes| has_class(lanes * bits)).unwrap_or(most);
        when(self.fills_registers(t.ty) && !has_class(t.bits()), t.pad(lanes))
    }
}

fn has_class(bits: u32) -> bool {
    bits == 16 || (bits.is_multiple_of(32) && matches!(bits / 32, 1..=12 | 16 | 32))
}

/// An odd number of small elements that leave a dword part empty gets one more.
fn no_lone_element(t: Slot) -> Option<Action> {
    let is_small = t.ty.is_vector() && (2..32).contains(&t.ty.element_bits);
    when(is_small && t.ty.lanes() % 2 == 1 && !t.bits().is_multiple_of(32), t.pad(t.ty.lanes() + 1))
}
