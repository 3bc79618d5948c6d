//! The banks that intrinsics want, as a letter for each register, results first. The last letter goes on to the end.
//!
//! | Letter | The register is wanted |
//! | --- | --- |
//! | `s`, `v`, `c` | in SGPRs, in VGPRs, as a lane mask |
//! | `a` | where the sums of matrix instructions are |
//! | `k` | where it is |
//! | `f` | where it is, and its first lane is then read |
//! | `w` | where it is, and the instruction then runs once for each of its values |
//! | `p` | where the register before it is, and its first lane is then read |
//!
//! For some, llc makes the copies that these ask for and then takes only those of capital letters. Their rows end in `!`.

use amdgpu_facts::bank::AGPR;

use super::wants::{Mapping, Operands, transcendental};
use crate::prelude::*;

/// Names without `llvm.amdgcn.`. One that ends in a dot stands for all that start so. The first row that fits counts.
#[rustfmt::skip]
const ROWS: &[(&str, &str)] = &[
    ("s", "kernarg.segment.ptr s.getpc groupstaticsize reloc.constant llvm.returnaddress s.getreg s.memtime s.memrealtime \
           s.get.waveid.in.workgroup s.sendmsg.rtn end.cf init.exec.from.input s.barrier.signal.isfirst pops.exiting.wave.id"),
    ("c", "wqm.vote ps.live init.whole.wave live.mask wqm.demote kill"),
    ("v", "ds.swizzle ds.permute ds.bpermute ds.bpermute.fi.b32 update.dpp mov.dpp mov.dpp8 strict.wwm wwm strict.wqm wqm \
           softwqm set.inactive set.inactive.chain.arg permlane64 permlane16.var permlanex16.var permlane16.swap \
           permlane32.swap bitop3 wave.shuffle interp.inreg. interp.p10.rtz.f16 interp.p2.rtz.f16 exp exp.compr \
           global.atomic.fmin.num global.atomic.fmax.num flat.atomic.fmin.num flat.atomic.fmax.num \
           global.atomic.ordered.add.b64 global.load.tr.b64 global.load.tr.b128 global.load.tr4.b64 global.load.tr6.b96 \
           ds.load. ds.read. flat.load.monitor. global.load.monitor. ds.atomic.async.barrier.arrive.b64 \
           ds.atomic.barrier.arrive.rtn.b64 ds.add.gs.reg.rtn ds.sub.gs.reg.rtn ds.bvh.stack. flat.prefetch global.prefetch"),
    ("vcv", "div.scale"),
    ("cv", "class"),
    ("sv", "icmp fcmp readfirstlane"),
    ("sc", "ballot"),
    ("scs", "if.break"),
    ("cs", "else"),
    ("sVf!", "readlane"),
    ("vffV!", "writelane"),
    ("vVVp!", "permlane16 permlanex16"),
    ("vvp!", "permlane.bcast permlane.up permlane.down permlane.xor permlane.idx.gen"),
    ("cf", "inverse.ballot"),
    ("sf", "s.quadmask s.wqm s.bitreplicate"),
    ("vfV!", "ds.ordered.add ds.ordered.swap"),
    ("Vf!", "ds.gws.init ds.gws.barrier ds.gws.sema.br"),
    ("vf", "ds.append ds.consume lds.param.load lds.direct.load load.to.lds global.load.lds"),
    ("vvf", "interp.p1 interp.p1.f16 cluster.load.b32 cluster.load.b64 cluster.load.b128"),
    ("vvvf", "interp.p2 interp.p2.f16"),
    ("vvvvf", "exp.row"),
    ("vkf", "cluster.load.async.to.lds."),
    ("vk", "global.store.async.from.lds. global.load.async.to.lds."),
    ("ffvf", "raw.buffer.load.lds raw.ptr.buffer.load.lds"),
    ("ffvvf", "struct.buffer.load.lds struct.ptr.buffer.load.lds"),
    ("kf", "s.get.barrier.state s.get.named.barrier.state"),
    ("f", "ds.gws.sema.v ds.gws.sema.p ds.gws.sema.release.all s.sendmsg s.sendmsghalt s.setreg s.ttracedata s.sleep.var \
           s.barrier.join s.wakeup.barrier s.barrier.init s.barrier.signal.var s.prefetch.data tensor."),
    ("avvav", "mfma. smfmac."),
    ("vkvk", "raw.buffer.load raw.ptr.buffer.load raw.atomic.buffer.load raw.ptr.atomic.buffer.load raw.tbuffer.load \
              raw.ptr.tbuffer.load raw.buffer.store raw.ptr.buffer.store raw.buffer.store.format raw.ptr.buffer.store.format \
              raw.tbuffer.store raw.ptr.tbuffer.store"),
    ("vkvvk", "struct.buffer.load struct.ptr.buffer.load struct.atomic.buffer.load struct.ptr.atomic.buffer.load \
               struct.tbuffer.load struct.ptr.tbuffer.load struct.buffer.store struct.ptr.buffer.store struct.tbuffer.store \
               struct.ptr.tbuffer.store"),
];

/// Plain operations of the vector unit.
const ARITHMETIC: &str = "div.fmas div.fixup trig.preop sin cos log.clamp rcp.legacy rsq.legacy rsq.clamp tanh fmul.legacy \
    fma.legacy frexp.mant frexp.exp fract cvt. sat.pk4. fmed3 cubeid cubema cubesc cubetc sffbh fmad.ftz mbcnt. mul.u24 mul.i24 \
    mulhi. lerp sad. msad. qsad. mqsad. alignbyte perm perm.pk16. prng.b32 fdot2 fdot2. fdot2c. sdot2 udot2 sdot4 udot4 sdot8 \
    udot8 sudot4 sudot8 dot4. ashr.pk. wmma. swmmac. add.max. add.min. pk.add.";

pub(super) fn name(func: &Function, inst: Inst) -> Option<&'static str> {
    let name = func.ir.intrinsic_name(func.intrinsic(inst)?);
    Some(name.strip_prefix("llvm.amdgcn.").unwrap_or(name))
}

fn is_among(name: &str, names: &str) -> bool {
    names.split(' ').any(|entry| name == entry || (entry.ends_with('.') && name.starts_with(entry)))
}

/// A letter for each register of an intrinsic or a buffer's operation, and whether llc takes all of its copies.
pub(super) fn letters(it: Operands) -> Option<(Vec<u8>, bool)> {
    let count = it.registers().count();
    // The descriptors come last.
    let ending_in_descriptors = |descriptors: usize| "v".repeat(count.saturating_sub(descriptors)) + "w";
    let opcode = it.func[it.inst].name();
    let row = match name(it.func, it.inst) {
        Some(name) if name.starts_with("image.") => {
            let has_sampler =
                ["image.sample", "image.gather4", "image.getlod"].iter().any(|start| name.starts_with(start));
            ending_in_descriptors(1 + usize::from(has_sampler))
        }
        // Its parameter may be an immediate.
        Some("interp.mov") => "v".repeat(count.saturating_sub(1)) + "f",
        Some(name) => ROWS.iter().find(|row| is_among(name, row.1))?.0.to_owned(),
        None if opcode.starts_with("G_AMDGPU_BUFFER_") || opcode.starts_with("G_AMDGPU_TBUFFER_") => {
            "v".repeat(count.saturating_sub(4)) + "wvvw"
        }
        None if opcode.starts_with("G_AMDGPU_BVH") => ending_in_descriptors(1),
        None if it.func[it.inst].opcode() == op::G_AMDGPU_S_BUFFER_PREFETCH => "f".to_owned(),
        None => return None,
    };
    let given = row.trim_end_matches('!').as_bytes();
    Some(((0..count).map(|place| given[place.min(given.len() - 1)]).collect(), !row.ends_with('!')))
}

pub(super) fn by_letters(it: Operands) -> Option<Mapping> {
    let (letters, _) = letters(it)?;
    Some(it.each(|place, index| match letters[place].to_ascii_lowercase() {
        b's' => SGPR,
        b'c' => VCC,
        b'a' if amdgpu_dag::shared::keeps_sum_in_agprs(it.func, it.bits(0).into()) => AGPR,
        b'v' | b'a' => VGPR,
        b'p' => it.bank(index - 1).unwrap_or(SGPR),
        _ => it.bank(index).unwrap_or(SGPR),
    }))
}

pub(super) fn usual(it: Operands) -> Option<Mapping> {
    Some(match name(it.func, it.inst)? {
        "log" | "exp2" | "rcp" | "rsq" | "sqrt" => transcendental(it),
        "sbfe" | "ubfe" => it.on_scalar_unit_if(true),
        "cvt.pkrtz" => it.on_scalar_unit_if(it.func.st().has(Feature::SaluFloat)),
        // llc 22 has overlooked this one.
        "mfma.f32.32x32x16.bf16" => return None,
        name if name.starts_with("wave.reduce.") => it.listed(&[SGPR, if it.are_scalar() { SGPR } else { VGPR }]),
        name if is_among(name, ARITHMETIC) => it.on_vector_unit(),
        _ => by_letters(it)?,
    })
}
