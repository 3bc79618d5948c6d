//! What the name of an image intrinsic says, and how its address, or a ray, is laid out in registers.

use std::sync::OnceLock;

use amdgpu::info::number_attr;
use amdgpu::inst::CachePolicy;
use amdgpu::prelude::{Feature, Function, GcnFunction, Subtarget, facts};
use amdgpu::subtarget::Generation;
use amdgpu_facts::image::{Dim, Encoding, Image, ImageFlags as Kind};
use mir::Opcode;
use rustc_hash::FxHashMap;
use support::flags::Flag;

use crate::policy;

pub(crate) const SCATTER_FROM: Flag<u32> =
    Flag::count("amdgpu-nsa-threshold", 2, "The fewest dwords of an image's address that get registers of their own.");

/// As names spell them, in the order of their encodings.
const DIMS: [&str; 8] = ["1d", "2d", "3d", "cube", "1darray", "2darray", "2dmsaa", "2darraymsaa"];

pub struct Operation {
    /// As opcodes spell it, without `IMAGE_`.
    name: String,
    /// The part of the name that says that there is no result.
    ending: &'static str,
    pub form: Image,
    /// As it is encoded.
    pub dim: u8,
}

/// The arguments of a call, by what they mean.
pub struct Arguments<'a, T> {
    pub data: &'a [T],
    /// The channels that it touches, unless it is atomic.
    pub mask: Option<T>,
    pub address: &'a [T],
    /// That of the image, and that of any sampler.
    pub descriptors: &'a [T],
    pub unnormalised: Option<T>,
    /// A bit for each kind of failure that one more dword of the result is to report.
    pub reports: T,
    pub policy: T,
}

/// What an instruction is told besides its registers.
pub struct Controls {
    pub mask: u64,
    pub is_unnormalised: bool,
    pub policy: u64,
    pub has_short_coordinates: bool,
    pub reports: u64,
    pub has_halves: bool,
}

/// The DAG writes -1 for either kind of switch. GlobalISel writes 1 for the first.
pub enum Control {
    Number(u64),
    Unnormalised(bool),
    Flag(bool),
}

/// The parts of an address. Those of 16 bits share dwords, but only within a group.
pub struct Groups<'a, T> {
    /// An offset, a bias, and a value to compare with.
    pub extras: &'a [T],
    /// The horizontal and the vertical ones.
    pub gradients: [&'a [T]; 2],
    pub coordinates: &'a [T],
}

/// One of the forms of the operation with this name.
fn form_named(name: &str) -> Option<Image> {
    static BY_NAME: OnceLock<FxHashMap<&str, Image>> = OnceLock::new();
    let entry = |opcode| {
        let form = Image::of(opcode)?;
        Some((facts().opcode_name(opcode).strip_prefix("IMAGE_")?.split_once("_V")?.0, form))
    };
    BY_NAME.get_or_init(|| (0..facts().num_opcodes() as u16).map(Opcode).filter_map(entry).collect()).get(name).copied()
}

impl Operation {
    /// `whole` is without `llvm.amdgcn.image.`.
    pub fn named(whole: &str, is_result_used: bool) -> Option<Operation> {
        let (name, dim) = whole.trim_end_matches(".nortn").rsplit_once('.')?;
        let dim = DIMS.iter().position(|&it| it == dim)? as u8;
        let name = name.replace("get", "get_").replace('.', "_").to_uppercase();
        let ending = if whole.ends_with(".nortn") {
            "_nortn"
        } else if name.starts_with("ATOMIC") && !is_result_used {
            "_NORTN"
        } else {
            ""
        };
        Some(Operation { form: form_named(&format!("{name}{ending}"))?, name, ending, dim })
    }

    /// Whether it is any of these.
    pub fn is(&self, kinds: Kind) -> bool {
        self.form.flags().intersects(kinds)
    }

    /// For so many dwords of data and of address.
    pub fn opcode(
        &self,
        st: &Subtarget,
        data: u32,
        address: u32,
        is_scattered: bool,
        has_short_gradients: bool,
    ) -> Option<Opcode> {
        let has_own_opcode = has_short_gradients && st.has(Feature::G16);
        let form = if has_own_opcode { form_named(&format!("{}_G16{}", self.name, self.ending))? } else { self.form };
        let encodings: &[Encoding] = match (st.generation(), is_scattered) {
            (Generation::Gfx12, _) => &[Encoding::Gfx12],
            (Generation::Gfx11, true) => &[Encoding::Gfx11Nsa],
            (Generation::Gfx11, false) => &[Encoding::Gfx11],
            (Generation::Gfx10, true) => &[Encoding::Gfx10Nsa],
            (Generation::Gfx10, false) => &[Encoding::Gfx10],
            _ if st.has(Feature::Gfx90aInsts) => &[Encoding::Gfx90a],
            (Generation::Gfx8 | Generation::Gfx9, _) => &[Encoding::Gfx8, Encoding::Gfx6],
            (Generation::Gfx6 | Generation::Gfx7, _) => &[Encoding::Gfx6],
        };
        let sized = Image { data_dwords: data, address_dwords: address, ..form };
        encodings.iter().find_map(|&encoding| Image { encoding, ..sized }.opcode())
    }

    /// The immediates that follow the registers. `None` if a bit is set that means nothing.
    pub fn controls(&self, st: &Subtarget, asked: Controls) -> Option<Vec<Control>> {
        use Control::{Flag, Number};
        let returns = self.is(Kind::ATOMIC) && !self.is(Kind::NO_RETURN);
        let policy = asked.policy | if returns { CachePolicy::GLC.bits() as u64 } else { 0 };
        if asked.reports > 3 || policy & !(policy::known_bits(st) | policy::VOLATILE) != 0 {
            return None;
        }
        let names_dim = st.generation() >= Generation::Gfx10;
        let has_sampler_fields = st.generation() < Generation::Gfx12 || self.is(Kind::SAMPLER | Kind::MSAA);
        let all = [
            (true, Number(asked.mask)),
            (names_dim, Number(self.dim.into())),
            (has_sampler_fields, Control::Unnormalised(asked.is_unnormalised)),
            (true, Number(policy)),
            (true, Flag(asked.has_short_coordinates && st.has(Feature::R128A16))),
            (names_dim, Flag(asked.has_short_coordinates)),
            (!st.has(Feature::Gfx90aInsts), Number(asked.reports & 1)),
            (has_sampler_fields, Number(asked.reports >> 1)),
            (!names_dim, Flag(Dim::encoded_as(self.dim)?.array)),
            (self.is(Kind::HAS_D16), Flag(asked.has_halves)),
        ];
        Some(all.into_iter().filter(|it| it.0).map(|it| it.1).collect())
    }

    pub fn channels(&self, mask: u64) -> u32 {
        if self.is(Kind::GATHER4) { 4 } else { mask.count_ones() }
    }

    /// `None` if there are too few.
    pub fn arguments<'a, T: Copy>(&self, all: &'a [T]) -> Option<Arguments<'a, T>> {
        let has = |kinds| usize::from(self.is(kinds));
        let (data, rest) = all.split_at_checked(has(Kind::STORE | Kind::ATOMIC) + has(Kind::ATOMIC_X2))?;
        let (mask, rest) = rest.split_at_checked(1 - has(Kind::ATOMIC))?;
        let (rest, &[reports, policy]) = rest.split_last_chunk()?;
        let (rest, unnormalised) = rest.split_at(rest.len().checked_sub(has(Kind::SAMPLER))?);
        let (address, descriptors) = rest.split_at(rest.len().checked_sub(1 + has(Kind::SAMPLER))?);
        let [mask, unnormalised] = [mask, unnormalised].map(|list| list.first().copied());
        Some(Arguments { data, mask, address, descriptors, unnormalised, reports, policy })
    }

    pub fn groups<'a, T>(&self, address: &'a [T]) -> Option<Groups<'a, T>> {
        let (extras, rest) = address.split_at_checked(self.form.extra_args() as usize)?;
        let slopes = if self.is(Kind::GRADIENTS) { Dim::encoded_as(self.dim)?.gradients as usize } else { 0 };
        let (gradients, coordinates) = rest.split_at_checked(slopes)?;
        Some(Groups { extras, gradients: gradients.split_at(slopes / 2).into(), coordinates })
    }

    pub fn takes_widths(&self, st: &Subtarget, has_short_gradients: bool, has_short_coordinates: bool) -> bool {
        let may_differ = !self.is(Kind::GRADIENTS) || st.has(Feature::G16);
        (may_differ || has_short_gradients == has_short_coordinates) && (!has_short_coordinates || st.has(Feature::A16))
    }

    /// Whether an address of so many dwords has registers of its own for them, and from which dword on they lie in one run.
    pub fn scattering(&self, func: &Function, dwords: usize) -> (bool, Option<usize>) {
        let (st, most) = (func.st(), func.st().max_nsa_size(self.is(Kind::SAMPLER)) as usize);
        let is_scattered = st.has(Feature::NsaEncoding)
            && dwords >= fewest_scattered(func) as usize
            && (dwords <= most || st.has(Feature::PartialNsaEncoding));
        (is_scattered, if is_scattered { (dwords > most).then(|| most.saturating_sub(1)) } else { Some(0) })
    }
}

fn fewest_scattered(func: &Function) -> u32 {
    if func.st().generation() >= Generation::Gfx12 {
        return 0;
    }
    let attribute = number_attr(func.global(), "amdgpu-nsa-threshold").ok().flatten().filter(|&it| it as i32 > 0);
    func.options.flags.given(SCATTER_FROM).or(attribute).unwrap_or(func.options.get(SCATTER_FROM)).max(2)
}

/// How a ray that is tested against one node is passed.
pub struct RayForm {
    pub opcode: Opcode,
    /// The node, the extent and the vectors are an operand each. Else they are a list of dwords.
    pub takes_vectors: bool,
    pub is_scattered: bool,
}

impl RayForm {
    /// A far node has an address of 64 bits, and a short ray a direction of halves. `None` if the CPU has no such test.
    pub fn of(st: &Subtarget, is_far: bool, is_short: bool) -> Option<RayForm> {
        if !st.has(Feature::Gfx10AEncoding) {
            return None;
        }
        let can_scatter = |count| st.has(Feature::NsaEncoding) && count <= st.max_nsa_size(false);
        let generation = st.generation();
        let takes_vectors = generation >= Generation::Gfx12 || generation == Generation::Gfx11 && can_scatter(5);
        let is_scattered = takes_vectors || can_scatter(u32::from(is_far) + if is_short { 8 } else { 11 });
        let form = match generation {
            Generation::Gfx12 => "",
            _ if is_scattered => "_nsa",
            _ => "_sa",
        };
        let (bits, short) = (if is_far { "64" } else { "" }, if is_short { "_a16" } else { "" });
        let name = format!("IMAGE_BVH{bits}_INTERSECT_RAY{short}{form}_gfx{}", (generation as u8).max(10));
        Some(RayForm { opcode: facts().opcode_named(&name)?, takes_vectors, is_scattered })
    }
}

/// The test of a ray against two nodes or eight. `kind` follows `llvm.amdgcn.image.bvh`.
pub fn wide_ray_opcode(st: &Subtarget, kind: &str) -> Option<Opcode> {
    if !st.has(Feature::BvhDualBvh8Insts) {
        return None;
    }
    facts().opcode_named(&format!("IMAGE_BVH{}_gfx12", kind.replace('.', "_").to_uppercase()))
}
