//! The shown commands, where llc needs care.

use mirscope::{Options, Report, Request, Severity};

const PLAIN: &str = "---\nname: f\nbody: |\n  bb.0:\n    S_ENDPGM 0\n...\n";

fn run(input: &str, change: impl FnOnce(&mut Options)) -> Report {
    let mut request = Request::new(input);
    change(&mut request.options);
    mirscope::run(&request)
}

#[test]
fn the_program_is_the_users() {
    let mut request = Request::new(PLAIN);
    request.llc_program = Some("llc-22".into());
    let line = mirscope::run(&request).assembly_command.unwrap().line;
    assert!(line.starts_with("llc-22 -mtriple") && line.contains("| llc-22 -mtriple"), "{line}");
}

#[test]
fn the_pane_names_the_input_as_the_command_does() {
    let own = run(PLAIN, |_| {});
    assert!(own.after.unwrap().text.contains("source_filename = \"input.mir\""));
    let carried = run("S_ENDPGM 0", |_| {});
    assert!(carried.after.unwrap().text.contains("source_filename = \"<stdin>\""));
    assert!(carried.after_command.unwrap().line.ends_with("< input.mir"));
}

#[test]
fn a_pass_has_the_name_of_the_manager_that_runs_it() {
    let line = |names: &[&str]| {
        let passes = names.iter().map(|name| name.to_string()).collect();
        run(PLAIN, |options| options.passes = Some(passes)).after_command.unwrap().line
    };
    assert!(line(&["two-address-instruction"]).contains(" -run-pass=twoaddressinstruction "));
    assert!(
        line(&["twoaddressinstruction", "greedy<sgpr>"]).contains(" -passes='two-address-instruction,greedy<sgpr>' ")
    );
}

#[test]
fn only_an_optional_pass_can_be_disabled() {
    for (name, words) in [("machine-cs", "did you mean machine-cse"), ("prologepilog", "cannot be turned off")] {
        let report = run(PLAIN, |options| {
            options.pipeline = true;
            options.disable = vec![name.into()];
        });
        let failure = report.failure().unwrap();
        assert_eq!(failure.severity, Severity::Usage);
        assert!(format!("{} {:?}", failure.text, failure.help).contains(words), "{failure:?}");
    }
}

#[test]
fn a_compilers_output_opens_in_pipeline_mode_only_when_asked() {
    let printed = run(PLAIN, |_| {}).after.unwrap().text;
    let mode = |input: &str, auto_mode| {
        let setup = run(input, |options| options.auto_mode = auto_mode).setup;
        (setup.pipeline, setup.level)
    };
    assert_eq!([mode(&printed, true), mode(&printed, false)], [(true, Some(2)), (false, Some(0))]);
    assert_eq!(mode(PLAIN, true), (false, Some(0)));
}

#[test]
fn counts_for_all_are_the_kernels() {
    let input = "--- |\n  define amdgpu_kernel void @k() { ret void }\n  define void @f() { ret void }\n...\n\
                 ---\nname: k\nmachineFunctionInfo:\n  isEntryFunction: true\nbody: |\n  bb.0:\n    S_ENDPGM 0\n...\n\
                 ---\nname: f\nbody: |\n  bb.0:\n    $vgpr200 = V_MOV_B32_e32 0, implicit $exec\n    S_ENDPGM 0\n...\n";
    let counts = run(input, |_| {}).counts.unwrap();
    assert_eq!((counts.of_kernels, counts.instructions, counts.vgprs), (true, 1, Some(0)));
}

#[test]
fn every_function_gets_its_missing_live_in() {
    let function = |number| {
        format!(
            "---\nname: f{number}\ntracksRegLiveness: true\nbody: |\n  bb.0:\n    S_ENDPGM 0, implicit $vgpr{number}\n...\n"
        )
    };
    let report = run(&(0..30).map(function).collect::<String>(), |_| {});
    assert!(report.after.unwrap().text.contains("liveins: $vgpr29"));
}

#[test]
fn an_address_that_llc_prints_is_filtered_out() {
    let input = "--- |\n  define void @f() { ret void }\n  !0 = !{i32 1}\n...\n---\nname: f\nbody: |\n  bb.0:\n    \
                 S_NOP 0, pcsections !0\n    S_ENDPGM 0\n...\n";
    let report = run(input, |_| {});
    assert!(report.after.unwrap().text.contains("pcsections <0x0>"));
    assert!(report.after_command.unwrap().line.ends_with("| sed -E 's/<0x[0-9a-f]+>/<0x0>/g'"));
}

#[test]
fn a_loop_on_which_llc_hangs_is_an_error() {
    let input = "bb.0:\n  successors: %bb.1\n  S_NOP 0\nbb.1:\n  successors: %bb.0\n  S_BRANCH %bb.0\n";
    let report = run(input, |_| {});
    assert_eq!(report.failure().unwrap().pass.as_deref(), Some("si-mode-register"));
}

#[test]
fn an_entry_function_that_must_save_is_an_error_as_llc_crashes() {
    let input = "name: f\nmachineFunctionInfo:\n  isEntryFunction: true\nbody: |\n  bb.0:\n    \
                 $vgpr40 = V_MOV_B32_e32 0, implicit $exec\n    S_ENDPGM 0\n";
    assert!(run(input, |_| {}).failure().unwrap().text.contains("callee-saved $vgpr40"));
}

#[test]
fn a_spill_comment_survives_the_filter_of_block_comments() {
    let input = "$vgpr40_vgpr41 = IMPLICIT_DEF\nSCRATCH_STORE_BLOCK_SADDR undef BLOCK, $sgpr32, 0, 0, implicit $exec, \
                 implicit $flat_scr, implicit $m0";
    let block: Vec<String> = (40..72).map(|number| format!("vgpr{number}")).collect();
    let report = run(&input.replace("undef BLOCK", &format!("undef ${}", block.join("_"))), |options| {
        options.cpu = Some("gfx1200".into());
    });
    let line = report.assembly_command.unwrap().line;
    let llcs = "\t; transferring at most  v40 ; 128-byte Folded Reload\n\tscratch_load_block v[72:103], off, s32\n\
                \t; transferring at most  v41\n\tscratch_store_block off, v[40:71], s32\n";
    let script = format!("printf %s \"$0\" | sed{}", line.rsplit_once("| sed").unwrap().1);
    let done = std::process::Command::new("sh").args(["-c", &script, llcs]).output().unwrap();
    let expected = "\tscratch_load_block v[72:103], off, s32  ; 128-byte Folded Reload\n\tscratch_store_block off, v[40:71], s32\n";
    assert_eq!(String::from_utf8_lossy(&done.stdout), expected);
}

#[test]
fn an_older_instruction_on_which_llc_crashes_is_an_error() {
    let load = "DS_WRITE_B32_gfx9 $vgpr0, $vgpr1, 0, 0, implicit $exec\n\
                $vgpr1 = LDS_PARAM_LOAD 0, 0, 0, implicit $m0, implicit $exec";
    let cases = [
        ("S_WAITCNT_VSCNT undef $sgpr_null, 0", "si-insert-waitcnts", "S_WAIT_STORECNT"),
        (load, "post-RA-hazard-rec", "DS_PARAM_LOAD"),
    ];
    for (input, pass, words) in cases {
        let report =
            run(input, |options| (options.cpu, options.passes) = (Some("gfx1200".into()), Some(vec![pass.into()])));
        assert!(report.after.is_none() && report.failure().unwrap().text.contains(words), "{:?}", report.messages);
    }
}

#[test]
fn a_stack_map_is_refused_in_llcs_words() {
    let input = PLAIN.replace("S_ENDPGM 0", "STACKMAP 0, 0");
    let output = mirscope::llc::run(&["-mtriple=amdgcn", "-start-before=amdgpu-asm-printer"], &input, "t.mir");
    assert!(output.status == 1 && output.stderr.contains("unhandled statepoint-like instruction"), "{}", output.stderr);
}

#[test]
fn a_pass_that_crashes_llc_on_a_function_without_mir_says_why() {
    let args = ["-mtriple=amdgcn-amd-amdhsa", "-mcpu=gfx942", "-run-pass=machine-cse"];
    let output = mirscope::llc::run(&args, include_str!("files/driver/no-mir.mir"), "no-mir.mir");
    assert_ne!(output.status, 0);
    assert!(output.stderr.contains("machine-cse cannot run on 'without_code': it has no blocks"), "{}", output.stderr);
}
