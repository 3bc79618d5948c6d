//! The operands that a name stands for, and how they find their places in an instruction.

use mir::{Desc, Opcode};
use smallvec::SmallVec;

/// Where among an instruction's operands a value goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slot {
    /// In the place where the rule puts it.
    Main,
    /// In the operand whose name is that of the main one with this ending.
    Beside(&'static str),
    Named(&'static str),
}

/// The operands that one name of a rule stands for, such as all those of an address.
#[derive(Clone, Debug)]
pub struct Parts<V = crate::Value>(pub SmallVec<[(Slot, V); 4]>);

impl<V> Default for Parts<V> {
    fn default() -> Parts<V> {
        Parts(SmallVec::new())
    }
}

impl<V: Copy> From<V> for Parts<V> {
    fn from(value: V) -> Parts<V> {
        Parts::default().with(Slot::Main, value)
    }
}

impl<V: Copy> Parts<V> {
    pub fn with(mut self, slot: Slot, value: impl Into<V>) -> Parts<V> {
        self.0.push((slot, value.into()));
        self
    }

    pub fn named(self, name: &'static str, value: impl Into<V>) -> Parts<V> {
        self.with(Slot::Named(name), value)
    }

    pub fn get(&self, slot: Slot) -> Option<V> {
        self.0.iter().find(|part| part.0 == slot).map(|part| part.1)
    }

    /// What a rule means by `name.field`.
    pub fn field(&self, field: &str) -> Option<V> {
        let is_it = |slot: Slot| match slot {
            Slot::Main => field == "value",
            Slot::Beside(own) | Slot::Named(own) => own.trim_start_matches('_') == field,
        };
        self.0.iter().find(|part| is_it(part.0)).map(|part| part.1)
    }
}

/// The target's names for the operands of its instructions.
#[derive(Clone, Copy)]
pub struct Naming {
    pub name: fn(Opcode, usize) -> Option<&'static str>,
    /// Whether an operand only qualifies another, so that operands given in order pass it over.
    pub is_qualifier: fn(&str) -> bool,
}

impl Naming {
    /// The inputs of an instruction. Parts without a name fill the free places in order. `lacks` hears of each part for
    /// which the instruction has no operand, with the two halves of that name.
    pub fn arrange<V: Copy>(
        self,
        desc: Desc,
        given: &[(Option<&str>, Parts<V>)],
        lacks: impl Fn([&str; 2], V),
    ) -> Vec<Option<V>> {
        let names: Vec<&str> = (desc.num_defs()..desc.num_operands())
            .map(|index| (self.name)(desc.opcode(), index).unwrap_or(""))
            .collect();
        let mut inputs: Vec<Option<V>> = vec![None; names.len()];
        let put = |inputs: &mut Vec<Option<V>>, [stem, ending]: [&str; 2], value: V| match names
            .iter()
            .position(|name| name.strip_prefix(stem) == Some(ending))
        {
            Some(place) => inputs[place] = Some(value),
            None => lacks([stem, ending], value),
        };
        // Operands that the rule names come last, so that they overrule those of a form.
        let spread = given.iter().flat_map(|(_, parts)| &parts.0);
        for &(slot, value) in spread {
            if let Slot::Named(name) = slot {
                put(&mut inputs, [name, ""], value);
            }
        }
        for (name, parts) in given {
            if let Some((name, value)) = name.zip(parts.get(Slot::Main)) {
                put(&mut inputs, [name, ""], value);
            }
        }
        for (name, parts) in given {
            let Some(main) = parts.get(Slot::Main) else { continue };
            let is_free = |place: &usize| inputs[*place].is_none() && !(self.is_qualifier)(names[*place]);
            let stem = match (name, (0..names.len()).find(is_free)) {
                (Some(name), _) => name,
                (None, Some(place)) => {
                    inputs[place] = Some(main);
                    names[place]
                }
                (None, None) => {
                    inputs.push(Some(main));
                    ""
                }
            };
            for &(slot, value) in &parts.0 {
                if let Slot::Beside(ending) = slot
                    && !given.iter().any(|other| other.0.is_some_and(|it| it.strip_prefix(stem) == Some(ending)))
                {
                    put(&mut inputs, [stem, ending], value);
                }
            }
        }
        inputs
    }
}
