//! An IR module for a log that has none. It defines the names that the code uses, and what the code shows of itself.

use std::collections::BTreeSet;

use mir::Gather;

use super::body::Names;
use super::log::Dump;
use super::pattern;

/// The names that clang and LLVM give to private constants, whose symbols begin with `.L`.
const PRIVATE: [&str; 4] = [".str", "__const.", "switch.table.", "constinit"];

/// What a function is, by the way that it ends.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Role {
    Callable,
    /// A kernel, or a shader that does not show it.
    Entry,
    Shader,
    Unknown,
}

impl Role {
    pub fn of(dump: &Dump) -> Role {
        let returns = |line: &str| {
            ["S_SETPC_B64_return", "SI_TCRETURN", "SI_WHOLE_WAVE_FUNC_RETURN"].iter().any(|name| line.contains(name))
                || line.split([' ', ';']).next() == Some("SI_RETURN")
        };
        if dump.code().any(returns) {
            Role::Callable
        } else if dump.code().any(|line| line.starts_with("SI_RETURN_TO_EPILOG") || line.starts_with("EXP")) {
            Role::Shader
        } else if dump.mentions("S_ENDPGM") {
            Role::Entry
        } else {
            Role::Unknown
        }
    }

    pub fn of_convention(convention: &str) -> Role {
        match convention {
            "amdgpu_kernel" | "spir_kernel" => Role::Entry,
            "amdgpu_ps" | "amdgpu_vs" | "amdgpu_gs" | "amdgpu_hs" | "amdgpu_es" | "amdgpu_ls" | "amdgpu_cs" => {
                Role::Shader
            }
            _ => Role::Callable,
        }
    }

    pub fn is_entry(self) -> bool {
        matches!(self, Role::Entry | Role::Shader)
    }

    pub fn convention(self) -> &'static str {
        match self {
            Role::Entry => "amdgpu_kernel",
            Role::Shader => "amdgpu_ps",
            Role::Callable | Role::Unknown => "",
        }
    }
}

/// What follows `declare` or `define`.
pub(super) fn signature(dump: &Dump, convention: &str) -> String {
    let mut signature = format!("{convention} void @{}()", mir::ir::Quoted(&dump.function));
    // The default of 1024 lanes would forbid registers that the code may have been given.
    if !dump.has("IsSSA") && dump.code().any(|line| pattern!(r"[va]gpr(6[4-9]|[7-9]\d|\d\d\d)").is_match(line)) {
        signature += r#" "amdgpu-flat-work-group-size"="1,64""#;
    }
    if is_wave64(dump) {
        signature += r#" "target-features"="+wavefrontsize64""#;
    }
    signature.trim_start().to_owned()
}

/// Whether the code has lane masks of 64 bits.
fn is_wave64(dump: &Dump) -> bool {
    let wide = pattern!(
        r"^\$exec = |SAVEEXEC_B64|V_(CMP|\w+_CO)_\w+_e32 .*implicit-def (dead )?\$vcc\b|(\$vcc|_sgpr\d+|:sreg_64\w*) = ([a-z]+ )*V_(CMP|\w+_CO)_"
    );
    let narrow = pattern!(r"\bV_\w+_e32 .*implicit(-def)? ([a-z]+ )*\$vcc_lo|SAVEEXEC_B32");
    let telling =
        dump.code().filter(|line| ["V_CMP", "_CO_", "V_CND", "EXEC_B", "$exec ="].iter().any(|it| line.contains(it)));
    telling.clone().any(|line| wide.is_match(line)) && !telling.clone().any(|line| narrow.is_match(line))
}

pub(super) fn has_private_name(name: &str) -> bool {
    PRIVATE.iter().any(|start| name.starts_with(start))
}

/// `functions` has the signature of each, and the names that its code uses.
pub(super) fn module(functions: &[(&str, &Names)], private: &[&str]) -> Vec<String> {
    let defined: BTreeSet<&str> = functions.iter().filter_map(|function| super::ir::function_name(function.0)).gather();
    let callees: BTreeSet<&String> = functions.iter().flat_map(|function| &function.1.callees).gather();
    let globals: BTreeSet<&String> = functions.iter().flat_map(|function| &function.1.globals).gather();
    let is_intrinsic = |name: &str| amdgpu::prelude::facts().intrinsic_named(name).is_some();

    let mut module = Vec::new();
    for name in globals.into_iter().filter(|name| !defined.contains(name.trim_matches('"')) && !is_intrinsic(name)) {
        module.push(if callees.contains(name) {
            format!("declare void @{name}()")
        } else if has_private_name(name) || private.contains(&&**name) {
            format!("@{name} = private addrspace(4) constant i8 0")
        } else {
            format!("@{name} = external addrspace(1) global i8")
        });
    }
    for (signature, names) in functions {
        module.push(format!("define {signature} {{"));
        let values = names.values.iter().filter(|(name, _)| !names.blocks.contains(*name));
        module.extend(
            values.map(|(name, space)| format!("  %{name} = load ptr addrspace({space}), ptr poison, align 8")),
        );
        module.push("  unreachable".to_owned());
        module.extend(names.blocks.iter().flat_map(|name| [format!("\"{name}\":"), "  unreachable".to_owned()]));
        module.push("}".to_owned());
    }
    module
}
