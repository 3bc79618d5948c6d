//! Marks runs of like memory instructions, so that the hardware issues them with no other wave in between.
//!
//! ```text
//!                                                 BUNDLE { S_CLAUSE 1
//! $vgpr0 = GLOBAL_LOAD_DWORD $vgpr2_vgpr3, 0  =>    $vgpr0 = GLOBAL_LOAD_DWORD $vgpr2_vgpr3, 0
//! $vgpr1 = GLOBAL_LOAD_DWORD $vgpr2_vgpr3, 4        $vgpr1 = GLOBAL_LOAD_DWORD $vgpr2_vgpr3, 4 }
//! ```

use amdgpu::subtarget::Series::*;
use amdgpu_facts::image::{Encoding, Image, ImageFlags};

use crate::prelude::*;
use amdgpu::info::number_attr;
use amdgpu::inst::address::{Address, AddressRules};

pub static PASS: Pass = Pass {
    name: "si-insert-hard-clauses",
    title: "SI Insert Hard Clauses",
    sentence: "Puts S_CLAUSE before runs of like memory instructions that share a base address.",
    group: Group::Late,
    optional: true,
    flags: &[LENGTH_LIMIT.spec],
    run,
    ..Pass::BASE
};

const LENGTH_LIMIT: Flag<u32> =
    Flag::count("amdgpu-hard-clause-length-limit", 255, "The most instructions in one S_CLAUSE.");

/// What the members of a clause have in common. On gfx11 and gfx12, whether they load and whether they store is part of it.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Scalar,
    Vector(Direction),
    Flat(Direction),
    Image(Direction),
    Sample,
    Bvh,
}

type Direction = Option<(bool, bool)>;

struct Clause {
    kind: Kind,
    first: Inst,
    last: Inst,
    address: Address,
    length: u32,
    /// `S_NOP`s after `last`. They count once another access follows.
    trailing_nops: u32,
}

fn run(func: &mut Function, _: &mut Context) -> Result<()> {
    let attribute = number_attr(func.global(), LENGTH_LIMIT.name())?;
    let asked = func.options.given(LENGTH_LIMIT).or(attribute);
    let limit = func.st().max_hard_clause_length().min(asked.unwrap_or(u32::MAX));
    if limit <= 1 {
        return Ok(());
    }
    for block in func.block_list() {
        for Clause { first, last, length, .. } in clauses(func, block, limit) {
            let marker = func.emit(first, build(op::S_CLAUSE).imm(i64::from(length) - 1).because_of(first));
            func.make_bundle(marker, func.just_after(last));
            func.did(&[marker], || format!("Issues the next {length} instructions with no other wave in between."));
        }
    }
    Ok(())
}

fn clauses(func: &Function, block: Block, limit: u32) -> Vec<Clause> {
    let (mut closed, mut open): (Vec<Clause>, Option<Clause>) = (Vec::new(), None);
    for inst in func.insts(block).filter(|&inst| !func[inst].is_meta()) {
        closed.extend(open.take_if(|clause| clause.length == limit));
        if func[inst].opcode() == op::S_NOP {
            open.iter_mut().for_each(|clause| clause.trailing_nops += 1);
            continue;
        }
        let access = kind(&func[inst], &func.st()).and_then(|kind| Some((kind, func.address_of(inst)?)));
        let mut next = access.map(|(kind, address)| Clause {
            kind,
            first: inst,
            last: inst,
            address,
            length: 1,
            trailing_nops: 0,
        });
        match (open.take(), &mut next) {
            // The size of the cluster no longer matters, since registers have been allocated.
            (Some(clause), Some(next))
                if clause.kind == next.kind
                    && func.should_cluster((clause.last, &clause.address), (inst, &next.address), 2, 2) =>
            {
                (next.first, next.length) = (clause.first, clause.length + clause.trailing_nops + 1);
            }
            (clause, _) => closed.extend(clause),
        }
        open = next;
    }
    closed.into_iter().chain(open).filter(|clause| clause.first != clause.last).collect()
}

fn kind(data: &InstData, st: &Subtarget) -> Option<Kind> {
    if !(data.may_load() || (data.may_store() && st.should_cluster_stores())) {
        return None;
    }
    let direction = match st.series() {
        Gfx10 | Gfx1250 => None,
        // Those before gfx10 have clauses only if -mattr gives them a length.
        Gfx6 | Gfx7 | Gfx8 | Gfx9 | Gfx90a | Gfx940 | Gfx11 | Gfx12 => Some((data.may_load(), data.may_store())),
    };
    match Image::of(data.opcode()) {
        Some(image) if image.encoding == Encoding::Gfx10Nsa && st.has(Feature::NsaClauseBug) => None,
        Some(image) if data.is_mimg() && direction.is_some() => Some(match image.flags() {
            flags if flags.contains(ImageFlags::BVH) => Kind::Bvh,
            flags if flags.intersects(ImageFlags::SAMPLER | ImageFlags::MSAA) => Kind::Sample,
            _ => Kind::Image(direction),
        }),
        _ if data.is_flat() && !data.is_segment_flat() => Some(Kind::Flat(direction)),
        _ if data.is_vmem() => Some(Kind::Vector(direction)),
        _ => data.is_smem().then_some(Kind::Scalar),
    }
}
