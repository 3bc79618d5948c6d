//! Every pass meets valid MIR of every stage. It may do its work or give a located error.

use std::panic::catch_unwind;

use crate::targets::compile;

const STOPS: [&str; 6] =
    ["finalize-isel", "phi-node-elimination", "si-wqm", "si-lower-sgpr-spills", "prologepilog", "si-post-ra-bundler"];

const GENERIC: &str = "---
name: generic
tracksRegLiveness: true
body: |
  bb.0:
    liveins: $vgpr0
    %0:_(s32) = COPY $vgpr0
  bb.1:
    %1:_(s32) = G_PHI %0, %bb.0, %2, %bb.1
    %2:_(s32) = G_ADD %1, %0
    %3:_(s1) = G_ICMP intpred(eq), %2, %0
    G_BRCOND %3, %bb.1
  bb.2:
    $vgpr0 = COPY %2
    S_ENDPGM 0, implicit $vgpr0
...
";

#[test]
fn no_pass_panics_at_the_wrong_stage() {
    let mut inputs = vec![GENERIC.to_string()];
    for name in ["divergent-branch", "loop", "stack-slots"] {
        let path = format!("{}/../../public/examples/{name}.mir", env!("CARGO_MANIFEST_DIR"));
        let text = std::fs::read_to_string(path).unwrap();
        let stages = STOPS.map(|stop| {
            compile(&text, &["-mcpu=gfx1010", "-start-before=finalize-isel", &format!("-stop-after={stop}")])
        });
        inputs.extend(stages.into_iter().filter(|output| output.status == 0).map(|output| output.stdout));
    }
    assert!(inputs.len() > 2 * STOPS.len());
    let mut names: Vec<&str> =
        llc::pipeline::passes().filter(|pass| !pass.is_unregistered).map(|pass| pass.name).collect();
    names.sort();
    names.dedup();
    let mut faults = Vec::new();
    for (name, (index, input)) in names.iter().flat_map(|name| inputs.iter().enumerate().map(move |it| (name, it))) {
        let said = catch_unwind(|| compile(input, &["-mcpu=gfx1010", &format!("-run-pass={name}")]));
        if !said.is_ok_and(|output| output.status == 0 || output.stderr.contains("error: input.mir:")) {
            faults.push(format!("{name} on input {index}"));
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
}
