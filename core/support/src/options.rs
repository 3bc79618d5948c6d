//! The settings of one compilation: the target, the optimisation level and llc's tuning flags.

use crate::flags::{Flag, FlagType, Flags, Text};

/// llc has two ways to run single passes, with other names for some and a few other defaults.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Manager {
    /// `-run-pass`, and the pipeline.
    #[default]
    Legacy,
    /// `-passes`.
    New,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Options {
    /// Replaces the module's triple, unless it is empty.
    pub triple: String,
    /// `-march` has chosen the target, so a module needs no triple and gets none.
    pub names_arch: bool,
    pub cpu: String,
    pub features: String,
    /// 0 to 3.
    pub level: u8,
    pub manager: Manager,
    pub flags: Flags,
    /// Attributes that the command gives to every function that lacks them.
    pub attributes: Vec<Attribute>,
    /// Whether the parser takes harmless text that llc refuses.
    pub is_lenient: bool,
}

/// A key and its value.
pub type Attribute = (&'static str, String);

impl Default for Options {
    fn default() -> Options {
        Options {
            triple: String::new(),
            names_arch: false,
            cpu: String::new(),
            features: String::new(),
            level: 2,
            manager: Manager::Legacy,
            flags: Flags::default(),
            attributes: Vec::new(),
            is_lenient: true,
        }
    }
}

impl Options {
    /// The flag's value, or else its default.
    pub fn get<T: FlagType>(&self, flag: Flag<T>) -> T {
        self.flags.get(flag)
    }

    /// For a flag whose default depends on the function.
    pub fn given<T: FlagType>(&self, flag: Flag<T>) -> Option<T> {
        self.flags.given(flag)
    }

    pub fn text(&self, flag: Flag<Text>) -> Option<&str> {
        self.flags.text(flag)
    }
}
