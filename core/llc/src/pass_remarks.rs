//! `-pass-remarks` and its kin. Of llc's remarks, mirscope prints those on a kernel's resources, on atomic
//! operations, on removed functions and on failures of GlobalISel, and refuses a command that could bring any other.

use ir_passes::llc_remarks::{APPLIED, MISSED, selects};
use support::flags::{Flags, Spec, Text};
use support::{Error, Flag, Result};

const ANALYSIS: Flag<Text> =
    Flag::text("pass-remarks-analysis", "With kernel-resource-usage, prints what each kernel or shader needs.");

pub(crate) const FLAGS: &[Spec] = &[APPLIED.spec, MISSED.spec, ANALYSIS.spec];

enum Author {
    Pass(&'static str),
    AnyPass,
    Printer,
}

/// The remarks that llc can print and mirscope cannot: the flag, and the name that its pattern must match.
const LACKED: [(Flag<Text>, &str, Author); 15] = [
    (APPLIED, "inline", Author::Pass("always-inline")),
    (MISSED, "inline", Author::Pass("always-inline")),
    (APPLIED, "loop-data-prefetch", Author::Pass("loop-data-prefetch")),
    (APPLIED, "gvn", Author::Pass("gvn")),
    (MISSED, "gvn", Author::Pass("gvn")),
    (APPLIED, "licm", Author::Pass("licm")),
    (MISSED, "licm", Author::Pass("licm")),
    (APPLIED, "early-ifcvt", Author::Pass("early-ifcvt")),
    (MISSED, "early-ifcvt", Author::Pass("early-ifcvt")),
    (MISSED, "regalloc", Author::Pass("greedy")),
    (MISSED, "shrink-wrap", Author::Pass("shrink-wrap")),
    (ANALYSIS, "prologepilog", Author::Pass("prologepilog")),
    (ANALYSIS, "stack-frame-layout", Author::Pass("stack-frame-layout")),
    (ANALYSIS, "size-info", Author::AnyPass),
    (ANALYSIS, "asm-printer", Author::Printer),
];

pub(crate) fn check(flags: &Flags, runs_pass: &dyn Fn(&str) -> bool, prints_assembly: bool) -> Result<()> {
    for (flag, name, author) in LACKED {
        let runs = match author {
            Author::Pass(author) => runs_pass(author),
            Author::AnyPass => true,
            Author::Printer => prints_assembly,
        };
        if selects(flags, flag, name)? && runs {
            return Err(Error::unsupported(format_args!("the {name} remarks of -{}", flag.name())));
        }
    }
    Ok(())
}

pub(crate) fn wants_resource_usage(flags: &Flags) -> Result<bool> {
    selects(flags, ANALYSIS, "kernel-resource-usage")
}

#[cfg(test)]
mod tests {
    fn status(flags: &str) -> u8 {
        let args = format!("-mtriple=amdgcn -mcpu=gfx900 -o - {flags}");
        let args: Vec<&str> = args.split(' ').collect();
        crate::run(&args, "---\nname: f\nbody: |\n  bb.0:\n    S_ENDPGM 0\n...\n", "f.mir").status
    }

    #[test]
    fn a_remark_is_refused_only_where_llc_could_print_it() {
        assert_eq!(status("-run-pass=greedy -pass-remarks-missed=regalloc"), 3);
        assert_eq!(status("-run-pass=machine-cse -pass-remarks-missed=regalloc"), 0);
        assert_eq!(status("-start-after=branch-relaxation -pass-remarks-analysis=asm.*"), 3);
        assert_eq!(status("-start-after=branch-relaxation -pass-remarks=.*"), 0);
        assert_eq!(status("-run-pass=none -pass-remarks=("), 3);
    }
}
