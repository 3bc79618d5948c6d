//! The keys of a function's document that a dump shows, or that follow from its code.

use std::collections::BTreeMap;

use mir::Gather;

use super::log::Dump;
use super::pattern;
use super::progress::Progress;
use super::stand_in::Role;
use crate::paste::shape;

/// Virtual registers keep their numbers up to this one.
const MAX_PADDED_REGISTER: u32 = 200_000;

/// All but `machineFunctionInfo` and the body. `first` is the function's first dump in the log.
pub(super) fn keys(dump: &Dump, first: &Dump, progress: &Progress) -> Vec<String> {
    let name = dump.function.replace('\'', "''");
    let mut keys = vec![format!("name: '{name}'")];
    let properties = [
        ("Legalized", "legalized"),
        ("RegBankSelected", "regBankSelected"),
        ("Selected", "selected"),
        ("TracksLiveness", "tracksRegLiveness"),
    ];
    keys.extend(properties.iter().filter(|(property, _)| dump.has(property)).map(|(_, key)| format!("{key}: true")));
    if !dump.has("IsSSA") && dump.has("NoPHIs") {
        keys.push("isSSA: false".to_owned());
    }
    if dump.has("IsSSA") && !dump.has("NoPHIs") {
        keys.push("noPhis: false".to_owned());
    }
    let classes = classes(dump);
    keys.extend(list("registers", registers(&classes)));
    keys.extend(list("liveins", live_ins(dump, &classes)));

    let has_calls = dump.mentions("SI_CALL") || dump.mentions("ADJCALLSTACK");
    let frame = [
        ("adjustsStack", has_calls),
        ("hasCalls", has_calls),
        ("hasTailCall", dump.mentions("SI_TCRETURN")),
        ("isCalleeSavedInfoValid", progress.has_run("si-lower-sgpr-spills")),
    ];
    keys.extend(list("frameInfo", frame.iter().filter(|key| key.1).map(|key| format!("{}: true", key.0)).collect()));
    keys.extend(frame_objects(dump, first));
    keys
}

/// `key` and its entries, if there are any.
pub(super) fn list(key: &str, entries: Vec<String>) -> Vec<String> {
    if entries.is_empty() {
        return entries;
    }
    std::iter::once(format!("{key}:")).chain(entries.iter().map(|entry| format!("  {entry}"))).collect()
}

/// The entries of `machineFunctionInfo` that need no IR. They are enough once the frame is laid out.
pub(super) fn evident_info(dump: &Dump, role: Role) -> Vec<String> {
    const RESOURCE: &str = "$sgpr0_sgpr1_sgpr2_sgpr3";
    let is_callable = !role.is_entry();
    let has_calls = dump.mentions("SI_CALL") || dump.mentions("SI_TCRETURN");
    let reads_resource = |line: &str| {
        line.contains(RESOURCE)
            && (line.contains("BUFFER_") && line.contains("addrspace 5") || line.contains("<regmask"))
    };
    let entries = [
        ("isEntryFunction: true", role.is_entry()),
        ("returnsVoid: false", dump.mentions("SI_RETURN_TO_EPILOG")),
        ("stackPtrOffsetReg: '$sgpr32'", is_callable || has_calls),
        ("frameOffsetReg: '$sgpr33'", is_callable),
        ("scratchRSrcReg: '$sgpr0_sgpr1_sgpr2_sgpr3'", is_callable && dump.code().any(reads_resource)),
    ];
    entries.iter().filter(|entry| entry.1).map(|entry| entry.0.to_owned()).collect()
}

/// The class of each virtual register, which a dump prints at every mention.
fn classes<'d>(dump: &'d Dump) -> BTreeMap<u32, &'d str> {
    let lines = dump.code().filter(|_| !dump.has("NoVRegs")).filter(|line| !line.starts_with("DBG_"));
    let mentions = lines.flat_map(|line| pattern!(r"%(\d+)(?:\.\w+)?:(\w+)").captures_iter(line));
    mentions.filter_map(|found| Some((found[1].parse().ok()?, found.get(2)?.as_str()))).gather()
}

/// llc numbers registers as it meets them, and allocation goes by number. So the unused numbers are listed too.
fn registers(classes: &BTreeMap<u32, &str>) -> Vec<String> {
    let entry = |id: u32| format!("- {{ id: {id}, class: {} }}", classes.get(&id).unwrap_or(&"sreg_32"));
    match classes.last_key_value() {
        Some((&last, _)) if last <= MAX_PADDED_REGISTER => (0..=last).map(entry).collect(),
        _ => classes.keys().copied().map(entry).collect(),
    }
}

/// `Function Live Ins: $sgpr0 in %1, $vgpr0`
fn live_ins(dump: &Dump, classes: &BTreeMap<u32, &str>) -> Vec<String> {
    let entry = |entry: &str| {
        let (physical, copy) = entry.trim().split_once(" in %").unwrap_or((entry.trim(), ""));
        // The list outlives the virtual registers in it.
        match copy.parse().is_ok_and(|copy| classes.contains_key(&copy)) {
            true => format!("- {{ reg: '{physical}', virtual-reg: '%{copy}' }}"),
            false => format!("- {{ reg: '{physical}' }}"),
        }
    };
    let list = dump.code().find_map(|line| line.strip_prefix("Function Live Ins:"));
    list.map_or(Vec::new(), |list| list.split(',').map(entry).collect())
}

/// `fi#0: id=1 size=4, align=4, at location [SP+4]`, as its index and the rest. Fixed objects have negative indexes.
pub(super) fn objects<'d>(dump: &'d Dump) -> impl Iterator<Item = (i32, &'d str)> {
    dump.code().take_while(|line| !shape::is_block_label(line)).filter_map(|line| {
        let (index, rest) = line.strip_prefix("fi#")?.split_once(':')?;
        Some((index.parse().ok()?, rest))
    })
}

fn frame_objects(dump: &Dump, first: &Dump) -> Vec<String> {
    let fixed_count = objects(dump).filter(|object| object.0 < 0).count() as i64;
    // What is made after SSA form is made for spills.
    let own_objects = first.has("IsSSA").then(|| objects(first).filter(|object| object.0 >= 0).count() as i32);
    let (mut fixed, mut plain) = (Vec::new(), Vec::new());
    for (index, text) in objects(dump).filter(|object| !object.1.ends_with(" dead")) {
        let number = |key: &str| {
            let rest = text.split_once(key)?.1.trim_start_matches('+');
            rest.split(|c: char| !c.is_ascii_digit() && c != '-').next()?.parse::<i64>().ok()
        };
        let kind = match (number("size="), number("id=")) {
            (None, _) => "type: variable-sized".to_owned(),
            (Some(size), Some(1)) => format!("type: spill-slot, stack-id: sgpr-spill, size: {size}"),
            (Some(size), _) if own_objects.is_some_and(|own| index >= own) => format!("type: spill-slot, size: {size}"),
            (Some(size), _) => format!("size: {size}"),
        };
        let offset = number("[SP").unwrap_or(0);
        let alignment = number("align=").unwrap_or(1);
        let (list, id) =
            if index < 0 { (&mut fixed, i64::from(index) + fixed_count) } else { (&mut plain, index.into()) };
        list.push(format!("- {{ id: {id}, {kind}, offset: {offset}, alignment: {alignment} }}"));
    }
    [list("fixedStack", fixed), list("stack", plain)].concat()
}
