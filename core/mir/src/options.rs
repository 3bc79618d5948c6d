//! The settings of one compilation: the target, the optimisation level and llc's tuning flags.

use std::collections::BTreeMap;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Options {
    /// Empty to take the module's.
    pub triple: String,
    pub cpu: String,
    pub features: String,
    /// 0 to 3.
    pub level: u8,
    /// Flags by name, without dashes. One given without a value has the empty string. Only flags that a pass or the
    /// target declares get here.
    pub flags: BTreeMap<String, String>,
}

impl Default for Options {
    fn default() -> Options {
        Options { triple: String::new(), cpu: String::new(), features: String::new(), level: 2, flags: BTreeMap::new() }
    }
}

impl Options {
    pub fn text(&self, name: &str) -> Option<&str> {
        self.flags.get(name).map(String::as_str)
    }

    /// A boolean flag, if it was given.
    pub fn switch(&self, name: &str) -> Option<bool> {
        self.text(name).map(|value| !matches!(value, "0" | "false" | "False" | "FALSE"))
    }

    pub fn is_on(&self, name: &str, default: bool) -> bool {
        self.switch(name).unwrap_or(default)
    }

    pub fn number(&self, name: &str) -> Option<i64> {
        crate::yaml::parse_integer(self.text(name)?).and_then(|value| i64::try_from(value).ok())
    }
}
