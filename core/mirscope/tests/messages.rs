//! What the playground says of a paste: its errors, its repairs and its remarks.

use mirscope::{Message, Options, Pane, Report, Request, Severity};

fn run_with(input: &str, change: impl FnOnce(&mut Options)) -> Report {
    let mut request = Request::new(input);
    change(&mut request.options);
    mirscope::run(&request)
}

fn run(input: &str) -> Report {
    run_with(input, |_| {})
}

fn run_on(input: &str, cpu: &str) -> Report {
    run_with(input, |options| options.cpu = Some(cpu.into()))
}

fn error_lines(report: &Report) -> Vec<u32> {
    let errors = report.messages.iter().filter(|message| message.severity == Severity::Error);
    errors.map(|error| error.range.map_or(0, |range| range.line)).collect()
}

#[track_caller]
fn message<'r>(report: &'r Report, words: &str) -> &'r Message {
    report.messages.iter().find(|it| it.text.contains(words)).unwrap_or_else(|| panic!("{:#?}", report.messages))
}

#[track_caller]
fn assembly(report: &Report) -> &Pane {
    report.assembly.as_ref().unwrap_or_else(|| panic!("{:#?}", report.messages))
}

/// The pass and text of the remarks beside each line that holds `words`.
fn remarks_at<'p>(pane: &'p Pane, words: &str) -> Vec<Vec<(&'p str, &'p str)>> {
    let remarks = |line: u32| {
        let marks = pane.marks.iter().filter(|mark| mark.line == line);
        marks.flat_map(|mark| &mark.remarks).map(|remark| (remark.pass.as_str(), remark.text.as_str())).collect()
    };
    pane.text.lines().zip(1..).filter(|(text, _)| text.contains(words)).map(|(_, line)| remarks(line)).collect()
}

fn function(keys: &str, body: &str) -> String {
    let body: String = body.lines().map(|line| format!("    {line}\n")).collect();
    format!("---\nname: f\n{keys}body: |\n  bb.0:\n{body}...\n")
}

#[test]
fn a_mistyped_line_at_either_end_is_an_error_on_its_line() {
    let typos = [
        "vgpr0 = V_MOV_B32_e32 1, implicit $exec",
        "0:vgpr_32 = COPY $vgpr0",
        "livein: $vgpr0",
        "liveins $vgpr0",
        "succesors: %bb.0",
        "bb0:",
        "SENDPGM 0",
        "sendpgm 0",
        "SIRETURN",
        "COPPY $vgpr0",
        "nofpexcept VADDF32 0, 1, implicit $exec",
    ];
    for typo in typos {
        assert_eq!(error_lines(&run(&format!("Look:\n{typo}\nS_NOP 0\nS_ENDPGM 0\n"))), [2], "{typo}");
        assert_eq!(error_lines(&run(&format!("S_NOP 0\nS_NOP 1\n\n{typo}\nThanks\n"))), [4], "{typo}");
    }
    let file = function("", "S_ENDPGM 0");
    assert_eq!(error_lines(&run(&file.replace("---\nname:", "Name:"))), [1]);
    assert_eq!(error_lines(&run(&file.replace("...", "SENDPGM 0"))), [6]);
}

#[test]
fn prose_is_left_out_and_marked() {
    for prose in ["Why is %0 copied to $vgpr0?", "LGTM", "Option 2", "Hi", "With x = 3 it fails:", "Example 1:"] {
        let report = run(&format!("{prose}\n\n{prose}\nS_NOP 0\nS_ENDPGM 0\n\n{prose}\n"));
        let runs: Vec<_> = report.left_out.iter().map(|range| (range.line, range.end_line)).collect();
        assert_eq!((error_lines(&report), runs), (vec![], vec![(1, 3), (7, 7)]), "{prose}");
    }
    assert!(run(&function("", "S_ENDPGM 0")).left_out.is_empty());
}

#[test]
fn errors_come_together_with_that_of_llc_first() {
    let first = function("", "liveins: $vgrp0\n%0:vgpr_32 = COPPY $vgpr0\nS_NOP 0, implicit %0\nS_NOP ?\nS_ENDPGM 0");
    let second = function("tracksRegLivenes: true\n", "S_ENDPGM 0").replace("name: f", "name: g");
    let third = function("", "S_NOPE 0").replace("name: f", "name: h");
    let report = run(&(first + &second + &third));
    assert_eq!(error_lines(&report), [8, 5, 6, 13, 22]);
    assert_eq!(message(&report, "COPPY").fixes[0].label, "COPY");
    assert_eq!(error_lines(&run(&function("", &"S_NOPE 0\n".repeat(50)))).len(), 20);
}

#[test]
fn the_likeliest_fix_comes_first() {
    let cases = [
        ("$vgpr0 = V_MOV_B32 1, implicit $exec", "V_MOV_B32_e32"),
        ("$vgpr0 = V_FMA_F32 1", "V_FMA_F32_e64"),
        ("$sgpr0 = S_LOAD_DWORD $sgpr0_sgpr1, 0, 0", "S_LOAD_DWORD_IMM"),
        ("vgpr0 = COPY $vgpr1", "$vgpr0"),
        ("livein: $vgpr0", "liveins"),
    ];
    for (line, fix) in cases {
        assert_eq!(run(&format!("{line}\nS_ENDPGM 0")).failure().unwrap().fixes[0].label, fix);
    }
}

#[test]
fn a_bare_body_may_name_its_ir() {
    let body = "bb.0 (%ir-block.0):\n$vgpr0 = GLOBAL_LOAD_DWORD $vgpr0_vgpr1, 0, 0, implicit $exec :: \
                (load (s32) from %ir.p + 4, addrspace 1)\nS_BRANCH %bb.1.exit\nbb.1.exit:\nS_ENDPGM 0";
    assert!(assembly(&run(body)).text.contains("global_load_dword"));
}

#[test]
fn a_missing_argument_is_named() {
    let info = "machineFunctionInfo:\n  isEntryFunction: true\n  scratchRSrcReg: '$sgpr20_sgpr21_sgpr22_sgpr23'\n  \
                stackPtrOffsetReg: '$sgpr32'\n";
    let body = "BUFFER_STORE_DWORD_OFFSET $vgpr0, $sgpr20_sgpr21_sgpr22_sgpr23, 0, 0, 0, 0, implicit $exec\nS_ENDPGM 0";
    let report = run_on(&function(info, body), "gfx1010");
    assert_eq!(message(&report, "has no privateSegmentWaveByteOffset").range.unwrap().line, 2);
    let mended = format!("{info}  argumentInfo: {{ privateSegmentWaveByteOffset: {{ reg: '$sgpr7' }} }}\n");
    assert!(assembly(&run_on(&function(&mended, body), "gfx1010")).text.contains("s_add_u32 s20, s20, s7"));
}

#[test]
fn a_key_of_a_newer_llc_is_left_out_and_a_mistyped_one_is_not() {
    let with = |info: &str| run(&function(&format!("machineFunctionInfo:{info}\n"), "S_ENDPGM 0"));
    let clean = with("\n  isEntryFunction: true");
    let infos = [
        "\n  minNumAGPRs: 4\n  isEntryFunction: true\n  somethingNew: { reg: '$sgpr0' }",
        " { minNumAGPRs: 4, isEntryFunction: true }",
        " { isEntryFunction: true, minNumAGPRs: 4 }",
    ];
    for info in infos {
        let report = with(info);
        assert_eq!(assembly(&report).text, assembly(&clean).text);
        message(&report, "Left out minNumAGPRs");
        assert!(report.after_command.unwrap().line.starts_with("sed "));
    }
    assert_eq!(with("\n  isEntryFunctoin: true").failure().unwrap().fixes[0].label, "isEntryFunction");
    for info in ["\n  tracksRegLiveness: true", "\n  somethingNew:\n    reg: 1"] {
        assert_eq!(error_lines(&with(info)), [4], "{info}");
    }
}

#[test]
fn a_named_wait_becomes_its_number() {
    let cases = [
        ("gfx942", "S_WAITCNT .Vmcnt_1\nS_NOP 0\nS_WAITCNT .Vmcnt_1_Lgkmcnt_0", "S_WAITCNT 3953"),
        ("gfx1010", "S_WAITCNT_soft .Vmcnt_1", "S_WAITCNT_soft 16241"),
        ("gfx1200", "S_WAIT_LOADCNT_DSCNT .Loadcnt_1_Dscnt_2", "S_WAIT_LOADCNT_DSCNT 258"),
    ];
    for (cpu, waits, number) in cases {
        let report = run_on(&function("", &format!("{waits}\nS_ENDPGM 0")), cpu);
        message(&report, "Wrote the waits");
        assert!(report.after.unwrap().text.contains(number), "{number}");
    }
    assert_eq!(error_lines(&run(&function("", "S_WAITCNT .Vmcnt_0\nS_WAITCNT .Vmcnt_64"))), [6]);

    let report = run_on(&function("", "; CHECK: S_WAIT_LOADCNT_DSCNT .Loadcnt_0_Dscnt_0\nSI_RETURN"), "gfx1200");
    let mended = message(&report, "llc 22 prints S_WAIT_LOADCNT_DSCNT 0").fixes[0].text.as_ref().unwrap();
    assert!(mended.contains("; CHECK: S_WAIT_LOADCNT_DSCNT 0\n"));
}

#[test]
fn a_remark_stays_with_its_instruction_while_it_is_true() {
    let body = "liveins: $vgpr0_vgpr1, $vgpr2\n%0:vreg_64_align2 = COPY $vgpr0_vgpr1\n%1:vgpr_32 = COPY $vgpr2\n\
                %2:vgpr_32 = GLOBAL_LOAD_DWORD %0, 0, 0, implicit $exec\n%3:sreg_32 = S_MOV_B32 7\n\
                %4:sreg_64 = V_CMP_EQ_U32_e64 %3, %2, implicit $exec\n\
                %5:sreg_64_xexec = COPY %4\n%6:vgpr_32 = V_CNDMASK_B32_e64 0, 0, 0, %1, %5, implicit $exec\n\
                GLOBAL_STORE_DWORD %0, %6, 0, 0, implicit $exec\nS_ENDPGM 0";
    let report = run_with(body, |options| options.pipeline = true);
    let [compare] = &remarks_at(assembly(&report), "v_cmp_eq_u32_e32")[..] else { panic!("{report:#?}") };
    let says = |words: &str| compare.iter().any(|(_, text)| text.contains(words));
    assert!(says("is folded into it") && says("fit the 32-bit") && !says("keeps the 64-bit"), "{compare:?}");
    let waits = remarks_at(assembly(&report), "s_waitcnt").concat();
    assert!(
        !waits.is_empty() && waits.iter().all(|(pass, _)| ["si-insert-waitcnts", "si-memory-legalizer"].contains(pass)),
        "{waits:?}"
    );

    let step = report.timeline.iter().position(|step| step.pass == "si-shrink-instructions").unwrap();
    let early = run_with(body, |options| (options.pipeline, options.step) = (true, Some(step as u32)));
    let then = remarks_at(early.after.as_ref().unwrap(), "V_CMP_EQ_U32_e64").concat();
    assert!(then.iter().any(|(_, text)| text.contains("keeps the 64-bit")), "{then:?}");
}

#[test]
fn each_spill_and_reload_says_why() {
    let each = |line: &dyn Fn(u32) -> String| (1..40).map(line).collect::<String>();
    let load = |n| format!("%{n}:vreg_256 = IMPLICIT_DEF\nS_NOP 0, implicit-def %{}:vreg_256\n", n + 100);
    let body = each(&load) + &each(&|n| format!("S_NOP 0, implicit %{}\n", n + 100)) + "SI_RETURN";
    let info = "tracksRegLiveness: true\nmachineFunctionInfo:\n  stackPtrOffsetReg: '$sgpr32'\n  \
                scratchRSrcReg: '$sgpr0_sgpr1_sgpr2_sgpr3'\n";
    for (cpu, pipeline) in [("gfx1010", false), ("gfx1010", true), ("gfx1200", false), ("gfx1200", true)] {
        let report =
            run_with(&function(info, &body), |options| (options.cpu, options.pipeline) = (Some(cpu.into()), pipeline));
        for (comment, reasons) in [
            ("_store_", ["spilled:", "stored because", "saved:"]),
            ("_load_", ["reloaded:", "loaded again", "restored:"]),
        ] {
            let lines = remarks_at(assembly(&report), comment);
            assert!(lines.len() > 20, "{cpu} {comment}");
            for remarks in lines {
                assert!(remarks.iter().any(|(_, text)| reasons.iter().any(|it| text.contains(it))), "{remarks:?}");
            }
        }
    }
}

#[test]
fn a_register_that_the_cpu_lacks_is_named() {
    let input = |reg: &str| {
        format!("name: f\nbody: |\n  bb.0:\n    S_NOP 0\n    $vgpr1 = COPY {reg}\n    S_ENDPGM 0, implicit $vgpr1\n")
    };
    let report = run_on(&input("$vgpr300"), "gfx1200");
    let warning = message(&report, "$vgpr300 does not exist on gfx1200, which has 256 VGPRs");
    assert_eq!((warning.range.unwrap().line, warning.fixes[0].label.as_str()), (5, "Switch to gfx1250"));
    message(&run_on(&input("$agpr0"), "gfx900"), "$agpr0 does not exist on gfx900");
    for (reg, cpu) in [("$vgpr300", "gfx1250"), ("$vgpr255", "gfx1200"), ("$agpr0", "gfx908")] {
        assert_eq!(run_on(&input(reg), cpu).messages, []);
    }
}

#[test]
fn asking_for_the_cpus_lists_them() {
    let report = run_on("S_ENDPGM 0", "help");
    let help = format!("{:?}", message(&report, "-mcpu=help").help);
    assert!(help.contains("gfx600") && help.contains("gfx1250"), "{help}");
}
