//! What the rest of a compilation depends on and a dump does not show.

use super::body::Body;
use super::log::Dump;
use super::progress::Progress;
use super::{header, pattern};

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Gap {
    pub what: String,
    pub remedy: Remedy,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Remedy {
    /// The user can say what the function is, and accept defaults for the rest.
    Declare,
    /// The dump after instruction selection needs no such thing.
    Rewind,
    None,
}

/// Where a function's IR comes from.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Knowledge {
    Log,
    /// The log has its attributes, but not the IR that was selected.
    Attributes,
    Declared,
    Nothing,
}

pub(super) fn convention_gap() -> Gap {
    Gap { what: "the calling convention, attributes and IR".to_owned(), remedy: Remedy::Declare }
}

/// `calls_own_module` is whether a callee is compiled together with the function.
pub(super) fn of(dump: &Dump, body: &Body, progress: &Progress, known: Knowledge, calls_own_module: bool) -> Vec<Gap> {
    let mut gaps = Vec::new();
    let mut lacks = |holds: bool, what: &str, remedy: Remedy| {
        if holds {
            gaps.push(Gap { what: what.to_owned(), remedy });
        }
    };
    let has_far_branch = dump.code().any(|line| line.contains("<mcsymbol") && line.contains("offset_lo"));
    lacks(has_far_branch, "the targets of its long branches", Remedy::None);
    if progress.is_finished() {
        return gaps;
    }

    let losses = &body.losses;
    let lost = |kind: &str| losses.metadata.contains(kind);
    let awaits_fences = progress.awaits("si-memory-legalizer");
    lacks(awaits_fences && losses.sync_scopes, "the sync scopes of its fences", Remedy::None);
    lacks(awaits_fences && lost("mmra"), "the address spaces that its fences order", Remedy::None);
    lacks(progress.holds_assignment(), "the registers that the allocator has assigned", Remedy::Rewind);
    let is_between_riders = progress.next.is_some() && progress.resume().is_none();
    lacks(is_between_riders, "a state from which llc can start", Remedy::Rewind);
    let is_frame_under_way = progress.has_run("localstackalloc") && progress.awaits("prologepilog");
    // With no more than the user's word, only what spills leave behind stands in the way.
    let matters =
        known != Knowledge::Declared && known != Knowledge::Nothing || progress.has_run("si-lower-sgpr-spills");
    let has_objects = header::objects(dump).next().is_some();
    lacks(is_frame_under_way && has_objects && matters, "the state of its frame", Remedy::Rewind);
    if known == Knowledge::Declared {
        return gaps;
    }

    let say_so = if known == Knowledge::Nothing { Remedy::Declare } else { Remedy::None };
    lacks(dump.last_line.is_none(), "the end of the function", say_so);
    if dump.mentions(" G_") && !dump.has("Selected") {
        lacks(true, "what GlobalISel knows of the function's arguments", say_so);
    } else {
        lacks(progress.next.is_none(), "the pass that it follows", say_so);
    }
    if let Some(pass) = progress.ambiguous {
        lacks(true, &format!("which run of {pass} this is"), say_so);
    }
    if known == Knowledge::Nothing {
        gaps.push(convention_gap());
        return gaps;
    }

    let awaits_schedule = progress.awaits("postmisched");
    lacks(awaits_schedule && known == Knowledge::Attributes, "the IR that was selected", Remedy::None);
    let lost_scopes = lost("alias.scope") || lost("noalias");
    let lost_aliases = awaits_schedule && (lost("tbaa") || lost("noalias.addrspace"))
        || progress.awaits("si-insert-waitcnts") && lost_scopes;
    lacks(lost_aliases, "the alias metadata of its memory accesses", Remedy::None);
    let needs_callees = losses.call_masks || calls_own_module && progress.awaits("reg-usage-propagation");
    lacks(awaits_fences && needs_callees, "the registers that its callees keep", Remedy::None);

    // Shrinking asks for `$vcc` for each lane mask that would then fit the short encoding.
    let has_hints = progress.has_run("si-shrink-instructions")
        && progress.awaits("greedy")
        && dump.code().any(|line| pattern!(r"V_(CMP|CNDMASK|ADDC|SUBB|\w+_CO)\w*_e64").is_match(line));
    lacks(has_hints, "the hints for the register allocator", Remedy::Rewind);
    let has_whole_wave_registers = progress.has_run("si-pre-allocate-wwm-regs") && dump.mentions("ENTER_STRICT_");
    lacks(is_frame_under_way && has_whole_wave_registers, "its whole-wave registers", Remedy::Rewind);
    gaps
}
