//! Counts, what limits occupancy, the level and flags, and how `mirscope run` prints them.

use std::io::Write;
use std::process::{Command, Stdio};

use mirscope::{Cause, Options, Report, Request, Severity};

const PLAIN: &str = "---\nname: f\nbody: |\n  bb.0:\n    S_ENDPGM 0\n...\n";

fn run(input: &str, change: impl FnOnce(&mut Options)) -> Report {
    let mut request = Request::new(input);
    change(&mut request.options);
    mirscope::run(&request)
}

/// The exit code, standard output and standard error.
fn command(args: &[&str], input: &str) -> (i32, String, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_mirscope"));
    let mut child =
        command.args(args).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    // A refused command exits without reading.
    let _ = child.stdin.take().unwrap().write_all(input.as_bytes());
    let done = child.wait_with_output().unwrap();
    (done.status.code().unwrap(), String::from_utf8(done.stdout).unwrap(), String::from_utf8(done.stderr).unwrap())
}

#[derive(Clone, Copy, Debug)]
struct Kernel {
    cpu: &'static str,
    vgprs: u32,
    agprs: u32,
    sgprs: u32,
    lds: u32,
    sizes: &'static str,
    most_waves: Option<u32>,
}

const SMALL: Kernel = Kernel { cpu: "", vgprs: 8, agprs: 0, sgprs: 20, lds: 0, sizes: "256,256", most_waves: None };

impl Kernel {
    fn compile(self) -> Report {
        let Kernel { lds, sizes, .. } = self;
        let waves = self.most_waves.map(|most| format!(r#""amdgpu-waves-per-eu"="1,{most}""#)).unwrap_or_default();
        let mut body = String::new();
        for (kind, count) in [("vgpr", self.vgprs), ("agpr", self.agprs), ("sgpr", self.sgprs)] {
            if let Some(last) = count.checked_sub(1) {
                body += &format!("    ${kind}{last} = IMPLICIT_DEF\n    S_NOP 0, implicit ${kind}{last}\n");
            }
        }
        let input = format!(
            "--- |\n  define amdgpu_kernel void @k() #0 {{ ret void }}\n  attributes #0 = {{ \
             \"amdgpu-flat-work-group-size\"=\"{sizes}\" \"amdgpu-lds-size\"=\"{lds}\" {waves} }}\n...\n---\nname: k\n\
             machineFunctionInfo:\n  isEntryFunction: true\n  ldsSize: {lds}\nbody: |\n  bb.0:\n{body}    S_ENDPGM 0\n...\n"
        );
        run(&input, |options| {
            options.cpu = Some(self.cpu.into());
            options.start = Some("branch-relaxation".into());
        })
    }

    fn printed_waves(self) -> u32 {
        let assembly = self.compile().assembly.unwrap().text;
        assembly.lines().find_map(|line| line.strip_prefix("; Occupancy: ")).unwrap().parse().unwrap()
    }

    fn without(self, cause: Cause, amount: u32) -> Kernel {
        match cause {
            Cause::Vgprs => Kernel { vgprs: self.vgprs - amount, ..self },
            Cause::Sgprs => Kernel { sgprs: self.sgprs - amount, ..self },
            _ => Kernel { lds: self.lds - amount, ..self },
        }
    }
}

/// The waves before and after are llc's.
#[test]
fn the_named_saving_gains_a_wave_and_one_less_does_not() {
    use Cause::*;
    let rows: [(Kernel, &[Cause], u32, u32); 10] = [
        (Kernel { cpu: "gfx700", sgprs: 96, lds: 15216, sizes: "704,704", ..SMALL }, &[Sgprs], 5, 6),
        (
            Kernel { cpu: "gfx802", vgprs: 135, lds: 20448, sizes: "64,64", most_waves: Some(2), ..SMALL },
            &[Vgprs, Lds],
            1,
            2,
        ),
        (Kernel { cpu: "gfx803", sgprs: 96, lds: 22535, sizes: "704,704", ..SMALL }, &[Lds], 6, 8),
        (Kernel { cpu: "gfx908", vgprs: 136, sgprs: 96, ..SMALL }, &[Vgprs], 1, 2),
        (Kernel { cpu: "gfx90a", vgprs: 240, agprs: 40, lds: 4690, most_waves: Some(5), ..SMALL }, &[Vgprs], 1, 2),
        (Kernel { cpu: "gfx942", vgprs: 70, sgprs: 61, sizes: "64,64", ..SMALL }, &[Vgprs], 7, 8),
        (Kernel { cpu: "gfx1010", vgprs: 100, sizes: "1,256", ..SMALL }, &[Vgprs], 9, 10),
        (Kernel { cpu: "gfx1100", vgprs: 228, sgprs: 96, lds: 17106, sizes: "1,256", ..SMALL }, &[Vgprs], 6, 7),
        (Kernel { cpu: "gfx1200", vgprs: 111, sgprs: 96, sizes: "1,1024", ..SMALL }, &[Vgprs], 12, 16),
        (Kernel { cpu: "gfx600", lds: 32469, sizes: "128,128", most_waves: Some(2), ..SMALL }, &[Lds], 1, 2),
    ];
    for (kernel, causes, waves, next) in rows {
        let occupancy = kernel.compile().occupancy.unwrap();
        assert_eq!(occupancy.limits.iter().map(|limit| limit.cause).collect::<Vec<_>>(), causes, "{kernel:?}");
        assert_eq!((occupancy.waves, occupancy.next_waves), (waves, Some(next)), "{kernel:?}");
        let saving = |short_of: Option<Cause>| {
            occupancy.limits.iter().fold(kernel, |kernel, limit| {
                let amount = limit.used - limit.allowed.unwrap() - u32::from(short_of == Some(limit.cause));
                kernel.without(limit.cause, amount)
            })
        };
        assert_eq!(saving(None).printed_waves(), next, "{kernel:?}");
        for &cause in causes {
            assert_eq!(saving(Some(cause)).printed_waves(), waves, "{kernel:?}");
        }
    }
}

#[test]
fn no_saving_is_promised_where_none_would_help() {
    let rows = [
        (Kernel { cpu: "gfx1030", sizes: "128,128", ..SMALL }, "16 of 16 waves per SIMD, limited by the hardware."),
        (
            Kernel { cpu: "gfx802", sizes: "704,704", ..SMALL },
            "limited by the hardware, since gfx802 always takes 96 SGPRs.",
        ),
        (
            Kernel { cpu: "gfx90a", sizes: "704,704", ..SMALL },
            "6 of 8 waves per SIMD, limited by its work-group size of 704.",
        ),
        (
            Kernel { cpu: "gfx950", vgprs: 170, sizes: "64,64", most_waves: Some(2), ..SMALL },
            "2 of 8 waves per SIMD, limited by its 170 VGPRs and by the maximum of 2 in \"amdgpu-waves-per-eu\".",
        ),
    ];
    for (kernel, ending) in rows {
        let occupancy = kernel.compile().occupancy.unwrap();
        assert!(occupancy.sentence.ends_with(ending) && occupancy.next_waves.is_none(), "{occupancy:?}");
    }
}

#[test]
fn a_count_that_does_not_apply_or_is_unknown_is_left_out() {
    let counts = Kernel { cpu: "gfx90a", agprs: 40, lds: 512, ..SMALL }.compile().counts.unwrap();
    assert_eq!((counts.agprs, counts.lds_bytes), (Some(40), Some(512)));
    assert_eq!((counts.vgpr_spills, counts.sgpr_spills), (None, None));
    assert_eq!(Kernel { cpu: "gfx1200", ..SMALL }.compile().counts.unwrap().agprs, None);
}

#[test]
fn spills_and_waits_are_those_of_the_assembly() {
    let input = "--- |\n  define amdgpu_kernel void @k() { ret void }\n...\n---\nname: k\ntracksRegLiveness: true\n\
                 machineFunctionInfo:\n  isEntryFunction: true\n  stackPtrOffsetReg: '$sgpr32'\nbody: |\n  bb.0:\n    \
                 %0:vgpr_32 = V_MOV_B32_e32 1, implicit $exec\n    %1:sreg_64 = S_MOV_B64 2\n    S_BRANCH %bb.1\n  \
                 bb.1:\n    S_ENDPGM 0, implicit %0, implicit %1\n...\n";
    let report = run(input, |options| options.cpu = Some("gfx1200".into()));
    let (counts, assembly) = (report.counts.unwrap(), report.assembly.unwrap().text);
    let noted = |key| assembly.lines().find_map(|line| line.trim().strip_prefix(key)?.trim().parse::<u32>().ok());
    assert!(counts.vgpr_spills > Some(0) && counts.sgpr_spills > Some(0) && counts.waits > 0, "{counts:?}");
    assert_eq!((counts.vgpr_spills, counts.sgpr_spills), (noted(".vgpr_spill_count:"), noted(".sgpr_spill_count:")));
    assert_eq!(counts.waits as usize, assembly.matches("\ts_wait_loadcnt ").count());
}

#[test]
fn plain_run_prints_remarks_verdicts_and_counts() {
    let input = "# RUN: llc -mtriple=amdgcn -mcpu=gfx942 -run-pass=machine-cse -o - %s | FileCheck %s\n# CHECK: S_SLEEP\n\
                 ---\nname: f\nbody: |\n  bb.0:\n    %0:sreg_32 = S_MOV_B32 7\n    %1:sreg_32 = S_MUL_I32 %0, 3\n    \
                 %2:sreg_32 = S_MUL_I32 3, %0\n    S_ENDPGM 0, implicit %1, implicit %2\n...\n";
    let (status, out, _) = command(&["run", "-"], input);
    assert_eq!(status, 0);
    for part in
        ["==> remarks <==\n", "\n  machine-cse: ", "==> verdicts <==\nFAIL: <stdin>:1: gfx942", "S_SLEEP", " (-1)\n"]
    {
        assert!(out.contains(part), "{part} in {out}");
    }
    assert!(out.ends_with("f runs 8 of 8 waves per SIMD, limited by the hardware.\n"), "{out}");
    assert!(!command(&["run", "-", "--show", "assembly"], input).1.contains("==>"));
}

#[test]
fn the_level_and_flags_reach_both_commands_and_overrule_the_run_line() {
    let input =
        format!("# RUN: llc -mtriple=amdgcn -mcpu=gfx942 -O1 -stress-regalloc=9 -run-pass=machine-cse %s\n{PLAIN}");
    let report = run(&input, |options| {
        options.level = Some(3);
        options.flags = Some("-stress-regalloc '20' -verify-machineinstrs".into());
    });
    assert_eq!(report.setup.level, Some(3));
    let line = report.assembly_command.unwrap().line;
    assert_eq!(
        [" -O3 ", " -stress-regalloc=20 ", " -verify-machineinstrs "].map(|flag| line.matches(flag).count()),
        [2; 3]
    );
    assert!(!line.contains("-O1") && !line.contains("=9"), "{line}");
}

#[test]
fn the_level_and_flags_shape_the_pipeline() {
    let has_pass = |name: &str, flags: &str| {
        let report = run("%0:sreg_32 = S_MOV_B32 7\nS_ENDPGM 0, implicit %0", |options| {
            options.pipeline = true;
            options.flags = Some(flags.into());
        });
        report.timeline.iter().any(|step| step.pass == name)
    };
    assert_eq!([has_pass("greedy", ""), has_pass("greedy", "-O0")], [true, false]);
    assert_eq!([has_pass("machine-sink", ""), has_pass("machine-sink", "-disable-machine-sink")], [true, false]);
}

#[test]
fn a_bad_flag_is_pointed_at() {
    let rows = [
        ("-O1 -amdgpu-enable-vop=0", 4, Severity::Unsupported, "did you mean -amdgpu-enable-vopd?"),
        ("-stress-regalloc=x", 0, Severity::Usage, "takes a whole number"),
        ("-O1 -mcpu gfx900", 4, Severity::Usage, "use --cpu"),
        ("-verify-machineinstrs 0", 22, Severity::Usage, "0 is no flag"),
        ("-print-after-all", 0, Severity::Usage, "use `mirscope llc`"),
    ];
    for (flags, column, severity, words) in rows {
        let report = run(PLAIN, |options| options.flags = Some(flags.into()));
        let failure = report.failure().unwrap();
        assert_eq!(failure.severity, severity, "{flags}");
        assert!(format!("{} {:?}", failure.text, failure.help).contains(words), "{failure:?}");
        assert_eq!(failure.detail, Some(format!("  flags: {flags}\n         {}^", " ".repeat(column))));
    }
    assert_eq!(run(PLAIN, |options| options.level = Some(4)).failure().unwrap().severity, Severity::Usage);
    assert_eq!(command(&["run", "-", "-O4"], PLAIN).0, 2);
}

#[test]
fn a_link_holds_the_level_the_flags_and_the_base() {
    let args = ["link", "-", "-O1", "--flags", "-enable-misched=0", "--against", "--cpu gfx1200", "--ignore-registers"];
    let link = command(&args, PLAIN).1;
    let state = mirscope::link::decode(&link).unwrap();
    let base = state.against.unwrap();
    assert_eq!((state.options.cpu.as_deref(), base.options.cpu, base.ignores_registers), (Some("gfx1200"), None, true));
    assert_eq!((base.options.level, base.options.flags.as_deref()), (Some(1), Some("-enable-misched=0")));
    let (_, input, notes) = command(&["link", "--decode", link.trim()], "");
    assert!(input == PLAIN && notes.contains("-O1") && notes.contains("its base is the same input"), "{notes}");
}

#[test]
fn the_level_decides_the_passes_between_a_run_lines_start_and_stop() {
    let input = format!(
        "# RUN: llc -mtriple=amdgcn -mcpu=gfx942 -start-after=finalize-isel -stop-before=phi-node-elimination %s\n{PLAIN}"
    );
    let has_cse = |level| run(&input, |options| options.level = level).setup.passes.contains(&"machine-cse".to_owned());
    assert_eq!([has_cse(None), has_cse(Some(0))], [true, false]);
}

#[test]
fn simplify_mir_shapes_after_in_pipeline_mode() {
    let report = run(TWICE, |options| {
        options.pipeline = true;
        options.flags = Some("-simplify-mir".into());
    });
    let line = report.after_command.unwrap().line;
    let args: Vec<&str> = line.split(' ').skip(1).take_while(|&word| word != "-o").collect();
    let after = report.after.unwrap().text;
    assert!(!after.contains("exposesReturnsTwice"), "{after}");
    assert_eq!(mirscope::llc::run(&args, TWICE, "input.mir").stdout, after, "{line}");
}

#[test]
fn what_is_live_at_the_peak_adds_up_to_it() {
    let input = "---\nname: f\ntracksRegLiveness: true\nbody: |\n  bb.0:\n    liveins: $vgpr0, $sgpr4_sgpr5\n    \
                 %0:vreg_128 = IMPLICIT_DEF\n    %1:vreg_64 = IMPLICIT_DEF\n    S_NOP 0, implicit %1\n    \
                 S_ENDPGM 0, implicit %0.sub1_sub2_sub3, implicit $vgpr0, implicit $sgpr4_sgpr5\n...\n";
    let chart = run(input, |options| options.cpu = Some("gfx1200".into())).pressure.unwrap();
    assert_eq!((&chart.vgprs.figures[..], chart.vgprs.peak, chart.vgprs.budget), (&[5, 6, 6, 4][..], 1, 192));
    let live = |curve: &mirscope::Curve| {
        let show =
            |value: &mirscope::LiveValue| format!("{} {} {}", value.name, value.size, value.definition.is_some());
        curve.live.iter().map(show).collect::<Vec<_>>()
    };
    assert_eq!(live(&chart.vgprs), ["%0 3 true", "%1 2 true", "$vgpr0 1 false"]);
    assert_eq!(live(&chart.sgprs), ["$sgpr4_sgpr5 2 false"]);
    assert!(command(&["run", "-", "--show", "pressure"], input).1.starts_with("f peaks at 6 VGPRs on after:"));
}

#[test]
fn many_remarks_are_cut_down_unless_they_are_asked_for() {
    let copies: String =
        (1..60).map(|at| format!("%{at}:sreg_32 = S_MUL_I32 %0, 3\nS_NOP 0, implicit %{at}\n")).collect();
    let input = format!("%0:sreg_32 = S_MOV_B32 7\n{copies}S_ENDPGM 0");
    let count = |args: &[&str]| {
        command(&[&["run", "-", "--passes", "machine-cse"], args].concat(), &input).1.matches("  machine-cse: ").count()
    };
    assert_eq!([count(&[]), count(&["--show", "remarks"])], [2, 58]);
}

const TWICE: &str = "---\nname: f\nbody: |\n  bb.0:\n    %0:sreg_32 = S_MOV_B32 7\n    %1:sreg_32 = S_MUL_I32 %0, 3\n    \
                     %2:sreg_32 = S_MUL_I32 3, %0\n    S_ENDPGM 0, implicit %1, implicit %2\n...\n";

#[test]
fn against_shows_what_other_options_change() {
    let (status, out, _) = command(&["run", "-", "--pipeline", "-O0", "--against", "--passes machine-cse"], TWICE);
    assert_eq!(status, 0);
    assert!(out.contains("==> assembly <==\n--- <stdin>\n+++ --passes machine-cse\n@@ "), "{out}");
    assert!(out.lines().any(|line| line.contains("Instructions") && line.ends_with("(-1)")), "{out}");

    let (_, out, _) = command(&["run", "-", "--cpu", "gfx900", "--against", "--passes machine-cse"], TWICE);
    assert!(out.contains("\n-    %2:sreg_32 = S_MUL_I32 3, %0\n") && !out.contains("gfx942"), "{out}");
    assert_eq!(command(&["run", "-", "--against", "-O0"], TWICE).1.matches("No difference.").count(), 2);
}

#[test]
fn against_names_the_side_that_fails() {
    let (status, out, error) = command(&["run", "-", "--against", "--flags -stress-regalloc=x"], TWICE);
    assert_eq!(status, 2);
    assert!(
        error.contains("with --flags -stress-regalloc=x: error: ") && out.contains("There is none with"),
        "{error}"
    );
    for wrong in [&["--against", "other.s"][..], &["--against", "-O1", "--json"], &["--ignore-registers"]] {
        assert_eq!(command(&[&["run", "-"], wrong].concat(), TWICE).0, 2, "{wrong:?}");
    }
}

#[test]
fn another_compilers_output_is_compared_with_the_pane_of_its_kind() {
    let path = concat!(env!("CARGO_TARGET_TMPDIR"), "/against-output.mir");
    std::fs::write(path, TWICE).unwrap();
    for (pane, old, new) in [("after", "%2", "%9"), ("assembly", " s0,", " s40,")] {
        let theirs = command(&["run", path, "--show", pane], "").1.replace(old, new);
        let out = command(&["run", path, "--against-output", "-"], &theirs).1;
        assert!(out.starts_with(&format!("==> {pane} <==\n--- LLVM 22")) && out.contains(new), "{out}");
        let out = command(&["run", path, "--against-output", "-", "--ignore-registers"], &theirs).1;
        assert!(out.ends_with("No difference, with register numbers ignored.\n"), "{out}");
    }
}
