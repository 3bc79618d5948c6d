//! `Request -> Report`. With `MIRSCOPE_CHECK_LLC=1` each command of each report must also make LLVM's own llc, from the
//! folder that `LLVM_BIN` names, print the same as its pane.

mod from_ir;
mod global_isel;

use std::path::Path;
use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{env, fs};

use mirscope::{Change, Message, Options, Pane, Report, Request, Severity, Verdict, link};

const CPUS: [&str; 3] = ["gfx942", "gfx1010", "gfx1200"];

fn example(name: &str) -> String {
    fs::read_to_string(format!("{}/../../public/examples/{name}.mir", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn run_with(input: &str, change: impl FnOnce(&mut Options)) -> Report {
    let mut request = Request::new(input);
    request.extras.verdicts = true;
    request.extras.baseline = true;
    change(&mut request.options);
    let report = mirscope::run(&request);
    if env::var_os("MIRSCOPE_CHECK_LLC").is_some_and(|value| value == "1") {
        check_commands(input, &report);
    }
    report
}

fn run(input: &str) -> Report {
    run_with(input, |_| {})
}

fn run_on(input: &str, cpu: &str) -> Report {
    run_with(input, |options| options.cpu = Some(cpu.into()))
}

fn check_commands(input: &str, report: &Report) {
    static NEXT: AtomicUsize = AtomicUsize::new(0);
    let name = format!("playground-{}-{}", std::process::id(), NEXT.fetch_add(1, Ordering::Relaxed));
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    fs::create_dir_all(&folder).unwrap();
    fs::write(folder.join(report.setup.notation.file_name()), input).unwrap();
    let tools = env::var("LLVM_BIN").unwrap_or("/usr/lib/llvm-22/bin".into());
    assert!(Path::new(&tools).join("llc").exists(), "there is no llc in {tools}");
    for (pane, command) in [(&report.after, &report.after_command), (&report.assembly, &report.assembly_command)] {
        let Some(pane) = pane.as_ref().filter(|pane| pane.notation != mirscope::Notation::Dag) else { continue };
        let script = &command.as_ref().expect("every pane has a command").script;
        let done = Command::new("bash")
            .args(["-o", "pipefail", "-c", script])
            .current_dir(&folder)
            .env("PATH", format!("{tools}:{}", env::var("PATH").unwrap()))
            .output()
            .unwrap();
        assert!(done.status.success(), "{script}\n{:.600}", String::from_utf8_lossy(&done.stderr));
        let (ours, theirs) = (&pane.text, &String::from_utf8_lossy(&done.stdout).into_owned());
        assert!(ours == theirs, "{script}\n{:?}", ours.lines().zip(theirs.lines()).find(|pair| pair.0 != pair.1));
    }
    fs::remove_dir_all(folder).unwrap();
}

#[track_caller]
fn assembly(report: &Report) -> &str {
    &report.assembly.as_ref().unwrap_or_else(|| panic!("{:#?}", report.messages)).text
}

#[track_caller]
fn message<'r>(report: &'r Report, words: &str) -> &'r Message {
    report.messages.iter().find(|it| it.text.contains(words)).unwrap_or_else(|| panic!("{:#?}", report.messages))
}

fn lines_with(pane: &Option<Pane>, change: Change) -> Vec<&str> {
    let pane = pane.as_ref().unwrap();
    let marks = pane.marks.iter().filter(|mark| mark.change == change && mark.line >= pane.bodies[0].first_line);
    marks.map(|mark| pane.text.lines().nth(mark.line as usize - 1).unwrap().trim()).collect()
}

#[test]
fn every_example_reaches_assembly_on_the_cpus_of_its_run_lines() {
    for entry in fs::read_dir(format!("{}/../../public/examples", env!("CARGO_MANIFEST_DIR"))).unwrap() {
        let path = entry.unwrap().path();
        let text = fs::read_to_string(&path).unwrap();
        let verdict = if path.ends_with("stale-checks.mir") { Verdict::Fail } else { Verdict::Pass };
        for (line, at) in run(&text).run_lines.iter().zip(0..) {
            assert_eq!(line.verdict, Some(verdict), "{path:?}: {:?}", line.reason);
            let report = run_with(&text, |options| options.run_line = Some(at));
            assert!(report.assembly.is_some(), "{path:?}: {:#?}", report.messages);
            assert!(
                report.timeline.iter().any(|step| (step.ticked || report.setup.pipeline) && step.changed),
                "{path:?}"
            );
        }
    }
}

#[test]
fn every_step_has_a_command_that_prints_it() {
    let steps = run(&example("divergent-branch")).timeline;
    for (step, at) in steps.iter().zip(0..).filter(|(step, _)| step.changed) {
        let report = run_with(&example("divergent-branch"), |options| options.step = Some(at));
        assert_ne!(report.before.unwrap().text, report.after.unwrap().text, "{}", step.pass);
    }
}

#[test]
fn the_pipeline_leaves_out_what_is_unticked() {
    let pipeline = |input: &str, disable: Vec<String>, step| {
        run_with(input, |options| (options.pipeline, options.disable, options.step) = (true, disable, step))
    };
    let products = |report: &Report| assembly(report).matches("v_mul_lo_u32").count();
    let whole = pipeline(&example("commute"), vec![], None);
    assert_eq!(products(&whole), 1);
    let catalog = mirscope::catalog();
    let optional = catalog.passes.into_iter().filter(|pass| pass.optional).map(|pass| pass.name);
    let optional = optional.filter(|name| catalog.pipeline.contains(name));
    assert_eq!(products(&pipeline(&example("commute"), optional.collect(), None)), 2);
    for (step, at) in whole.timeline.iter().zip(0..).filter(|(step, _)| step.changed) {
        let report = pipeline(&example("commute"), vec![], Some(at));
        assert_ne!(report.before.unwrap().text, report.after.unwrap().text, "{}", step.pass);
    }
}

#[test]
fn the_diff_follows_identity() {
    let report = run(&example("commute"));
    assert_eq!(lines_with(&report.before, Change::Removed), ["%3:vgpr_32 = V_MUL_LO_U32_e64 %1, %0, implicit $exec"]);
    assert_eq!(lines_with(&report.after, Change::Edited), ["%5:vgpr_32 = V_SUB_U32_e64 %0, %2, 0, implicit $exec"]);
    assert!(report.counts.unwrap().instructions < report.baseline.unwrap().instructions);
}

#[test]
fn a_family_reaches_from_the_paste_to_the_assembly() {
    let input = format!("A patch\n\n{}", example("move-to-valu").replace('\n', "\n+").replacen('#', "+#", 1));
    let report = run(&input);
    let line = input.lines().position(|line| line.contains("= S_XOR_B32")).unwrap() as u32 + 1;
    let family = &report.source.iter().find(|mark| mark.line == line).unwrap().family;
    let pane = report.assembly.as_ref().unwrap();
    let mut related = pane.marks.iter().filter(|mark| mark.family.contains(&family[0]));
    assert!(related.any(|mark| pane.text.lines().nth(mark.line as usize - 1).unwrap().contains("v_xor_b32")));
}

#[test]
fn wrapped_pastes_give_the_same_assembly() {
    let clean = example("readfirstlane");
    let expected = run(&clean);
    let prefixed = |prefix: &str| clean.lines().map(|line| format!("{prefix}{line}\n")).collect::<String>();
    let forms = [
        prefixed("> "),
        prefixed("+"),
        clean.replace('\n', "\r\n"),
        clean.replace('\n', "   \n"),
        clean.replace("    ", "\t"),
        clean[..clean.find("\n...").unwrap() + 4].to_owned(),
        clean.replace("amdgcn-amd-amdhsa -mcpu=gfx942", "amdgpu9.42-amd-amdhsa"),
    ];
    for form in forms {
        assert_eq!(assembly(&run(&form)), assembly(&expected), "{form}");
    }
}

#[test]
fn a_picked_cpu_beats_the_attribute() {
    let output =
        run_with(&example("readfirstlane"), |options| options.mattr = Some("+xnack".into())).after.unwrap().text;
    assert_eq!(run(&output).setup.cpu, "gfx942");
    let report = run_on(&output, "gfx1200");
    assert!(assembly(&report).contains("s_wait_kmcnt"));
    message(&report, "from gfx942 to gfx1200, and dropped its target-features");
}

#[test]
fn an_unknown_cpu_is_refused_with_the_nearest_offered() {
    let report = run(&example("commute").replace("gfx1010", "gfx90aa"));
    let refusal = message(&report, "gfx90aa");
    assert_eq!((refusal.severity, refusal.fixes[0].label.as_str()), (Severity::Unsupported, "Switch to gfx90a"));
    assert_eq!(message(&run_on(&example("commute"), "cypress"), "cypress").severity, Severity::Unsupported);
}

/// A test with a RUN line for each of these sets of flags.
fn with_run_lines(flags: &[&str]) -> String {
    let line = |flags| format!("# RUN: llc -mtriple=amdgcn {flags} -run-pass=machine-cse -o - %s\n");
    flags.iter().map(line).collect::<String>() + "---\nname: f\nbody: |\n  bb.0:\n    S_ENDPGM 0\n...\n"
}

#[test]
fn no_mcpu_runs_as_in_llc() {
    let test = with_run_lines(&["", "-mcpu=tonga"]);
    let picked = run_with("S_ENDPGM 0", |options| options.cpu = Some(String::new()));
    for (report, cpu) in [(run(&test), "generic"), (picked, "generic-hsa")] {
        assert!(report.setup.is_llcs_default && report.setup.cpu == cpu, "{:?}", report.setup);
        assert!(!report.command().unwrap().line.contains("-mcpu"));
    }
    assert_eq!(run_on(&test, "tonga").setup.run_line, Some(1));
    assert_eq!(run("S_ENDPGM 0").setup.cpu, "gfx942");
}

#[test]
fn the_first_defaults_keep_their_cpu_and_run_line() {
    let old = |flags: &[&str]| {
        let setup = run_with(&with_run_lines(flags), |options| options.first_defaults = true).setup;
        (setup.run_line.unwrap(), setup.cpu)
    };
    assert_eq!(old(&["-mcpu=tonga", ""]), (1, "gfx942".into()));
    assert_eq!(old(&["", "-mcpu=gfx900", "-mcpu=gfx1010"]), (2, "gfx1010".into()));
    assert_eq!(old(&["-mcpu=gfx900"]), (0, "gfx900".into()));
}

#[test]
fn a_decoded_link_names_the_options_that_repeat_it() {
    let note = |input: String, first_defaults| {
        let mut state = link::State::default();
        state.input = input;
        state.options.first_defaults = first_defaults;
        let mut decode = Command::new(env!("CARGO_BIN_EXE_mirscope"));
        String::from_utf8(decode.args(["link", "--decode", &link::encode(&state)]).output().unwrap().stderr).unwrap()
    };
    assert_eq!(note(with_run_lines(&[""]), false), "");
    assert_eq!(note(with_run_lines(&[""]), true), "note: the link also has --cpu=gfx942\n");
    let fixture = concat!(env!("CARGO_MANIFEST_DIR"), "/../../web/tests/fixtures/v1-compiled-link.txt");
    let compiled = link::decode(&fs::read_to_string(fixture).unwrap()).unwrap().input;
    assert_eq!(note(compiled, true), "note: the link also has --passes=none\n");
}

#[test]
fn any_three_cpus_are_compared() {
    let compared = |cpus: &[&str]| {
        let mut request = Request::new(example("readfirstlane"));
        request.extras.comparison = true;
        request.extras.compared_cpus = cpus.iter().map(|&cpu| cpu.to_owned()).collect();
        mirscope::run(&request).comparison
    };
    assert_eq!(compared(&[]).iter().map(|result| &result.cpu).collect::<Vec<_>>(), CPUS);
    let results = compared(&["gfx900", "gfx90a", "gfx1100", "gfx1030"]);
    assert_eq!(results.len(), 3);
    for result in results {
        assert_eq!(result.assembly.unwrap().text, assembly(&run_on(&example("readfirstlane"), &result.cpu)));
    }
}

#[test]
fn the_catalog_has_each_cpu_once() {
    let catalog = mirscope::catalog();
    assert_eq!(catalog.cpus[..3], CPUS);
    let mut names = catalog.cpus.clone();
    names.sort();
    assert_eq!(names, amdgpu_facts::Cpu::ALL.map(amdgpu_facts::Cpu::name));
    let info = |name: &str| catalog.cpu_groups.iter().flat_map(|group| &group.cpus).find(|cpu| cpu.name == name);
    assert_eq!(info("fiji").unwrap().description, "another name for gfx803");
    assert_eq!(info("gfx942").unwrap().features, ["+xnack", "-xnack", "+sramecc", "-sramecc", "+tgsplit"]);
    assert!(info("").is_some());
}

#[test]
fn a_stack_pointer_is_supplied_only_on_the_way_to_assembly() {
    let function = |name: &str, operand: &str| {
        format!(
            "---\nname: {name}\nstack:\n  - {{ id: 0, size: 4, alignment: 4 }}\nbody: |\n  bb.0:\n    \
             %0:vgpr_32 = V_MOV_B32_e32 {operand}, implicit $exec\n    S_ENDPGM 0, implicit %0\n...\n"
        )
    };
    for cpu in CPUS {
        let report = run_on(&(function("plain", "1") + &function("framed", "%stack.0")), cpu);
        assert!(assembly(&report).contains("s32"));
        message(&report, "stackPtrOffsetReg: '$sgpr32' for framed");
        assert!(!report.after.unwrap().text.contains("$sgpr32"));
    }
}

#[test]
fn a_placeholder_that_a_ticked_pass_leaves_is_replaced() {
    let example = example("stack-slots");
    let info = example.find("machineFunctionInfo").unwrap()..example.find("body: |").unwrap();
    let report = run(&example.replace(&example[info], ""));
    assert!(assembly(&report).contains("s32") && report.after.unwrap().text.contains("5, $sp_reg"));
}

#[test]
fn a_missing_live_in_is_added() {
    let report = run(&example("commute").replace("liveins: $vgpr0, $vgpr1", "liveins: $vgpr0"));
    assert_eq!(assembly(&report), assembly(&run(&example("commute"))));
    message(&report, "Added $vgpr1 to the live-ins");
    assert!(report.after_command.unwrap().line.contains("liveins: $vgpr1/g;}' input.mir | llc "));
}

#[test]
fn output_with_an_unreadable_emergency_slot_reads_back() {
    let input = "name: f\nframeInfo:\n  stackSize: 8\nstack:\n  - { id: 3, size: 4, alignment: 4 }\n\
                 machineFunctionInfo:\n  scavengeFI: '%stack.3'\n  stackPtrOffsetReg: '$sgpr32'\n\
                 body: |\n  bb.0:\n    S_ENDPGM 0\n";
    let report = run(input);
    message(&report, "Left out scavengeFI");
    assert!(assembly(&report).contains("s_endpgm"));
}

#[test]
fn a_dump_with_a_call_runs() {
    let dump = "# Machine code for function f: IsSSA, TracksLiveness\n\nbb.0 (%ir-block.0):\n  \
                ADJCALLSTACKUP 0, 0, implicit-def dead $scc, implicit-def $sgpr32, implicit $sgpr32\n  \
                %0:sreg_64 = SI_PC_ADD_REL_OFFSET target-flags(amdgpu-rel32-lo) @g, target-flags(amdgpu-rel32-hi) @g, \
                implicit-def dead $scc\n  \
                dead $sgpr30_sgpr31 = SI_CALL %0:sreg_64, @g, <regmask $sgpr_null $sgpr30 and 9 more...>\n  \
                ADJCALLSTACKDOWN 0, 0, implicit-def dead $scc, implicit-def $sgpr32, implicit $sgpr32\n  \
                SI_RETURN\n\n# End machine code for function f.\n";
    assert!(assembly(&run(&format!("declare void @f() \"target-cpu\"=\"gfx942\"\n{dump}"))).contains("s_swappc_b64"));
}

#[test]
fn wave32_output_reads_back() {
    let input = "liveins: $vgpr0\nV_CMP_NE_U32_e32 4, $vgpr0, implicit-def $vcc, implicit $exec\nS_ENDPGM 0";
    let first = run_on(input, "gfx1010");
    assert!(first.assembly_command.as_ref().unwrap().line.contains("| sed "));
    assert_eq!(assembly(&run(&first.after.as_ref().unwrap().text)), assembly(&first));
}

#[test]
fn the_wave32_rewrite_spares_the_halves_of_vcc_lo() {
    let report = run_on("S_NOP 0, implicit-def $vcc_lo_lo16, implicit-def $vcc_lo\nS_ENDPGM 0", "gfx1010");
    assert!(report.assembly_command.as_ref().unwrap().line.contains(r"\$vcc)_lo([^_]|$)/\1\4/g"));
    assert!(assembly(&report).contains("s_nop 0"));
}

#[test]
fn fixes_follow_a_change_of_cpu() {
    let report = run_on(&example("divergent-branch"), "gfx1010");
    let fix = &report.failure().unwrap().fixes[0];
    assert_eq!(fix.label, "Add +wavefrontsize64");
    assert!(
        run_with(&example("divergent-branch"), |options| *options = fix.options.clone().unwrap()).assembly.is_some()
    );

    let report = run_on(&example("matrix-hazard"), "gfx1200");
    let failure = report.failure().unwrap();
    assert_eq!(failure.help.as_deref(), Some("it exists on gfx908, gfx90a, gfx942 and gfx950"));
    assert_eq!(failure.fixes.iter().map(|fix| &fix.label).collect::<Vec<_>>(), ["Switch to gfx942"]);
    assert!(
        example("matrix-hazard").lines().nth(failure.range.unwrap().line as usize - 1).unwrap().contains("= V_MFMA")
    );

    let report = run_on("S_SET_VGPR_MSB 0, implicit-def $mode\nS_ENDPGM 0", "gfx942");
    assert_eq!(report.failure().unwrap().fixes[0].label, "Switch to gfx1250");
}

#[test]
fn optnone_is_pointed_out_and_removable() {
    let module = "--- |\n  define void @commute() #0 { ret void }\n  attributes #0 = { noinline optnone }\n...\n---\n";
    let report = run(&example("commute").replacen("---\n", module, 1));
    let mended = message(&report, "machine-cse skipped commute").fixes[0].text.clone().unwrap();
    assert_eq!(lines_with(&run(&mended).before, Change::Removed).len(), 1);
}

#[test]
fn the_start_follows_the_stage() {
    let start = |input: &str| run(input).setup.start.unwrap();
    assert_eq!(start(&example("commute")), "si-fix-sgpr-copies");
    assert_eq!(start(&example("loop")), "twoaddressinstruction");
    assert_eq!(start(&example("wait-counts")), "prologepilog");
    assert_eq!(start(&example("frame-register")), "postrapseudos");
    assert_eq!(start(&example("atomics")), "si-insert-waitcnts");
    assert_eq!(start(&example("divergent-branch").replace(",si-lower-control-flow", "")), "phi-node-elimination");
    let leaf = |frame: &str| format!("name: f\nframeInfo: {{ {frame} }}\nbody: |\n  bb.0:\n    S_ENDPGM 0\n");
    assert_eq!(start(&leaf("isCalleeSavedInfoValid: true")), "prologepilog");
    assert_eq!(start(&leaf("isCalleeSavedInfoValid: true, maxCallFrameSize: 0")), "postrapseudos");

    let with_copy = example("atomics").replace("    S_ENDPGM", "    $vgpr1 = COPY $vgpr0\n    S_ENDPGM");
    message(&run(&with_copy), "si-memory-legalizer runs again");
    assert_eq!(assembly(&run(&example("high-vgprs"))).matches("s_set_vgpr_msb").count(), 3);
}

#[test]
fn known_bugs_of_llc_are_flagged_by_their_pattern() {
    let warns = |pass: &str, body: &str| {
        let report = run_with(body, |options| options.passes = Some(vec![pass.into()]));
        report.messages.iter().find_map(|message| Some(message.url.clone()?.rsplit('/').next()?.to_owned()))
    };
    let moves = |second: &str| {
        format!(
            "%0:vreg_64_align2 = COPY $vgpr0_vgpr1\n%1:vreg_64_align2 = COPY $vgpr2_vgpr3\n\
             %2:vreg_64_align2 = V_PK_MOV_B32 8, %0, 8, %1, 0, 0, 0, 0, 0, implicit $exec\n\
             %3:vreg_64_align2 = V_PK_MOV_B32 {second}, 0, 0, 0, 0, 0, implicit $exec\nS_ENDPGM 0, implicit %2, implicit %3"
        )
    };
    assert_eq!(warns("machine-cse", &moves("8, %1, 8, %0")).as_deref(), Some("217719"));
    assert_eq!(warns("machine-cse", &moves("8, %0, 8, %1")), None);
    let write_back = "S_NOP 0\nBUFFER_WBL2 17, implicit $exec\nS_WAITCNT_soft 112\nS_ENDPGM 0";
    assert_eq!(warns("si-insert-waitcnts", write_back).as_deref(), Some("178316"));
    let kernel = "name: k\nstack:\n  - { id: 0, size: 8, alignment: 4 }\nmachineFunctionInfo:\n  isEntryFunction: true\n  \
                  stackPtrOffsetReg: '$sgpr32'\nbody: |\n  bb.0:\n    \
                  $sgpr4 = S_ADD_I32 %stack.0, 4, implicit-def dead $scc, implicit-def $sgpr4_sgpr5\n    S_ENDPGM 0\n";
    assert_eq!(warns("prologepilog", kernel).as_deref(), Some("212440"));
}

#[test]
fn no_control_breaks_out_of_the_command() {
    let report = run_with(&example("commute"), |options| options.mattr = Some("+a'; exit 7; '".into()));
    assert!(report.after_command.unwrap().line.contains(r"-mattr='+a'\''; exit 7; '\''' "));
}

#[test]
fn a_link_to_a_small_test_is_short() {
    let mut state = link::State::default();
    state.input = mirscope::update_checks(&Request::new(example("readfirstlane"))).text.unwrap();
    assert!(state.input.len() > 1500 && link::encode(&state).len() < 900);
}
