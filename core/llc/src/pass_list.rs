//! The text of `-passes`, and what the new pass manager does differently from the one behind `-run-pass`.

use codegen::Pass;
use support::{Error, Result};

/// They change nothing for a list of machine passes.
const WRAPPERS: [&str; 3] = ["module(", "function(", "machine-function("];

const PROFILE: &str = "require<profile-summary>";

/// These do nothing that could show: the analyses follow from the function alone.
const IDLE: [&str; 7] = [
    PROFILE,
    "no-op-machine-function",
    "require<machine-block-freq>",
    "require<machine-branch-prob>",
    "require<machine-cycles>",
    "require<machine-dom-tree>",
    "require<machine-post-dom-tree>",
];

/// Parameters that only repeat a default.
const DEFAULTS: [(&str, &str); 4] = [
    ("greedy<all>", "greedy"),
    ("regallocfast<filter=all>", "regallocfast"),
    ("virt-reg-rewriter<clear-vregs>", "virt-reg-rewriter"),
    ("block-placement", "block-placement<tail-merge>"),
];

/// A pass that can merge the ends of blocks. llc refuses it unless [`PROFILE`] comes before it.
struct Merger {
    name: &'static str,
    merging: &'static str,
    not_merging: &'static str,
    refusal: &'static str,
}

const MERGERS: [Merger; 2] = [
    Merger {
        name: "branch-folder",
        merging: "branch-folder<enable-tail-merge>",
        not_merging: "branch-folder",
        refusal: "ProfileSummaryAnalysis is required for BranchFoldingPass",
    },
    Merger {
        name: "block-placement",
        merging: "block-placement<tail-merge>",
        not_merging: "block-placement<no-tail-merge>",
        refusal: "MachineBlockPlacement requires ProfileSummaryAnalysis",
    },
];

/// The passes that also run on an `optnone` function, by their names in `-run-pass`.
const REQUIRED: [&str; 19] = [
    "amdgpu-reserve-wwm-regs",
    "block-placement",
    "branch-relaxation",
    "detect-dead-lanes",
    "finalize-isel",
    "greedy",
    "init-undef",
    "localstackalloc",
    "machineverifier",
    "phi-node-elimination",
    "post-RA-hazard-rec",
    "prologepilog",
    "regallocfast",
    "si-insert-waitcnts",
    "si-late-branch-lowering",
    "si-memory-legalizer",
    "si-pre-emit-peephole",
    "stack-frame-layout",
    "virtregrewriter",
];

pub(crate) struct Parsed {
    pub names: Vec<String>,
    pub merges_tails: bool,
}

pub(crate) fn parse(list: &str) -> Result<Parsed> {
    let (mut names, mut has_profile, mut merges_tails) = (Vec::new(), false, None);
    for entry in list.split(',').map(unwrapped) {
        let entry = DEFAULTS.iter().find(|pair| pair.0 == entry).map_or(entry, |pair| pair.1);
        has_profile |= entry == PROFILE;
        if let Some(merger) = MERGERS.iter().find(|it| [it.merging, it.not_merging].contains(&entry)) {
            if !has_profile {
                let help = format!("write -passes='{}'", spell(&[merger.name.to_owned()]));
                let words = format!("LLVM ERROR: {}", merger.refusal);
                return Err(Error::input(merger.refusal).in_llc_words(words).with_help(help));
            }
            let merges = entry == merger.merging;
            if merges_tails.replace(merges) == Some(!merges) {
                return Err(Error::unsupported("-passes in which only some passes merge tails"));
            }
            names.push(merger.name.to_owned());
        } else if !IDLE.contains(&entry) {
            names.push(entry.to_owned());
        }
    }
    Ok(Parsed { names, merges_tails: merges_tails.unwrap_or(true) })
}

/// One entry, without the wrappers that open or close around it.
fn unwrapped(mut entry: &str) -> &str {
    while let Some(inner) = WRAPPERS.iter().find_map(|wrapper| entry.strip_prefix(wrapper)) {
        entry = inner;
    }
    entry.trim_end_matches(')')
}

pub(crate) fn spell(names: &[String]) -> String {
    let merger = |name: &str| MERGERS.iter().find(|merger| merger.name == name);
    let entries: Vec<&str> = names.iter().map(|name| merger(name).map_or(name.as_str(), |it| it.merging)).collect();
    if names.iter().any(|name| merger(name).is_some()) {
        return format!("{PROFILE},function(machine-function({}))", entries.join(","));
    }
    entries.join(",")
}

/// The new manager leaves out every other pass for an `optnone` function, and the analyses that it would call for.
pub(crate) fn runs_on_optnone(pass: &Pass) -> bool {
    REQUIRED.contains(&pass.name) || pass.key().starts_with("require<")
}
