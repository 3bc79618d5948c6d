//! The operands of memory, LDS and export instructions.

use amdgpu_facts::image::Dim;
use amdgpu_facts::{InstFlags, Name, Traits, assembly, facts, operand_index, traits};
use mir::{DescFlags, Result};

use super::{Arg, Printer, print_reg};
use amdgpu::inst::{CacheHint, CachePolicy, CacheScope};
use amdgpu::subtarget::{Feature, Series};
use mir::put;

fn sign_extend(value: i64, bits: u32) -> i64 {
    value << (64 - bits) >> (64 - bits)
}

impl Printer<'_> {
    fn offset_of_width(&mut self, value: i64, signed_bits: Option<u32>) {
        if value as u32 != 0 {
            put!(self.out, " offset:{}", signed_bits.map_or(value & 0xffff, |bits| sign_extend(value, bits)));
        }
    }

    pub(super) fn offset(&mut self, value: i64) {
        let signed = self.st.has(Feature::Gfx12Insts) && self.is(InstFlags::MUBUF | InstFlags::MTBUF);
        self.offset_of_width(value, signed.then_some(24));
    }

    pub(super) fn flat_offset(&mut self, value: i64) {
        let signed = self.st.has(Feature::Gfx12Insts) || self.is(InstFlags::FLAT_GLOBAL | InstFlags::FLAT_SCRATCH);
        self.offset_of_width(value, signed.then_some(self.st.flat_offset_bits()));
    }

    pub(super) fn cache_policy(&mut self, policy: CachePolicy) {
        const FLAGS: [CachePolicy; 4] = [CachePolicy::GLC, CachePolicy::SLC, CachePolicy::DLC, CachePolicy::SCC];
        let names = match self.st.series() {
            Series::Gfx6 | Series::Gfx7 | Series::Gfx8 | Series::Gfx9 => [" glc", " slc", "", ""],
            Series::Gfx90a => [" glc", " slc", "", " scc"],
            Series::Gfx940 if self.is(InstFlags::SMRD) => [" glc", " nt", "", " sc1"],
            Series::Gfx940 => [" sc0", " nt", "", " sc1"],
            Series::Gfx10 | Series::Gfx11 => [" glc", " slc", " dlc", ""],
            Series::Gfx12 | Series::Gfx1250 => return self.hint_and_scope(policy),
        };
        self.out.extend(FLAGS.into_iter().zip(names).filter(|&(flag, _)| policy.contains(flag)).map(|(_, name)| name));
        if !CachePolicy::from_iter(FLAGS).contains(policy) {
            self.out.push_str(" /* unexpected cache policy bit */");
        }
    }

    fn hint_and_scope(&mut self, policy: CachePolicy) {
        if policy.contains(CachePolicy::SCALE_OFFSET) {
            self.out.push_str(" scale_offset");
        }
        if self.is(InstFlags::ATOMIC_RET | InstFlags::ATOMIC_NO_RET) {
            self.atomic_hint(policy);
        } else {
            self.access_hint(policy);
        }
        self.out.push_str(match policy.scope() {
            CacheScope::ComputeUnit => "",
            CacheScope::ShaderEngine => " scope:SCOPE_SE",
            CacheScope::Device => " scope:SCOPE_DEV",
            CacheScope::System => " scope:SCOPE_SYS",
        });
        if policy.contains(CachePolicy::NON_VOLATILE) {
            self.out.push_str(" nv");
        }
    }

    /// From the lowest, its flags say that it returns a value, is non-temporal, and cascades.
    fn atomic_hint(&mut self, policy: CachePolicy) {
        let flags = policy.hint() as usize;
        let name = match flags {
            0 => return,
            1..4 => ["RETURN", "NT", "NT_RETURN"][flags - 1],
            _ if policy.scope() < CacheScope::Device => return put!(self.out, " th:TH_ATOMIC_{flags:#x}"),
            4 | 5 => "CASCADE_RT",
            _ => "CASCADE_NT",
        };
        put!(self.out, " th:TH_ATOMIC_{name}");
    }

    fn access_hint(&mut self, policy: CachePolicy) {
        let desc = facts().desc(self.opcode);
        let stores_from_lds =
            traits(self.opcode).intersects(Traits::ENCODED_ASYNC_STORE | Traits::ENCODED_TENSOR_STORE);
        let is_store = desc.has(DescFlags::MAY_STORE) && (stores_from_lds || !desc.has(DescFlags::MAY_LOAD));
        let name = match policy.hint() {
            CacheHint::Regular => return,
            CacheHint::NonTemporal => "NT",
            CacheHint::HighTemporal => "HT",
            CacheHint::LastUse if policy.scope() == CacheScope::System => "BYPASS",
            CacheHint::LastUse if is_store => "WB",
            CacheHint::LastUse => "LU",
            CacheHint::NonTemporalRegular => "NT_RT",
            CacheHint::RegularNonTemporal => "RT_NT",
            CacheHint::NonTemporalHighTemporal => "NT_HT",
            CacheHint::NonTemporalWriteBack if is_store => "NT_WB",
            CacheHint::NonTemporalWriteBack => return self.out.push_str(" th:0x7"),
        };
        put!(self.out, " th:TH_{}_{name}", if is_store { "STORE" } else { "LOAD" });
    }

    pub(super) fn buffer_format(&mut self, format: u32) {
        const DEFAULT: u32 = 1;
        let cpu = self.st.cpu();
        let names = if self.st.has(Feature::Gfx10Insts) {
            assembly::unified_format(cpu, format).map(|name| [Some(name), None])
        } else {
            let (data, number) = (format & 15, format >> 4 & 7);
            let data_name = assembly::data_format(cpu, data).filter(|_| data != DEFAULT);
            assembly::number_format(cpu, number).map(|name| [data_name, (number != 0).then_some(name)])
        };
        match names {
            _ if format == DEFAULT => {}
            None => put!(self.out, " format:{format}"),
            Some(names) => {
                self.out.push_str(" format:[");
                self.list(",", names.into_iter().flatten());
                self.out.push(']');
            }
        }
    }

    pub(super) fn dim(&mut self, encoding: u32) {
        match Dim::encoded_as(encoding as u8) {
            Some(dim) => put!(self.out, " dim:SQ_RSRC_IMG_{}", dim.name),
            None => put!(self.out, " dim:SQ_RSRC_IMG_{encoding}"),
        }
    }

    pub(super) fn swizzle(&mut self, bits: u16) {
        match bits {
            0 => {}
            1..0x8000 => self.lane_mask_swizzle(bits & 31, bits >> 5 & 31, bits >> 10),
            0x8000..0x8100 => {
                let [a, b, c, d] = [0, 2, 4, 6].map(|shift| bits >> shift & 3);
                put!(self.out, " offset:swizzle(QUAD_PERM,{a},{b},{c},{d})");
            }
            0x8100..0xc000 => put!(self.out, " offset:{bits}"),
            0xc000.. if !self.st.has(Feature::Gfx9Insts) => put!(self.out, " offset:{bits}"),
            0xc000..0xe000 => put!(self.out, " offset:swizzle(ROTATE,{},{})", bits >> 10 & 1, bits >> 5 & 31),
            0xe000.. => put!(self.out, " offset:swizzle(FFT,{})", bits & 31),
        }
    }

    /// Lane `n` reads lane `(n & and | or) ^ xor`.
    fn lane_mask_swizzle(&mut self, and: u16, or: u16, xor: u16) {
        let (only_flips, group) = (and == 31 && or == 0 && xor != 0, 32 - and);
        self.out.push_str(" offset:swizzle(");
        if only_flips && xor.is_power_of_two() {
            put!(self.out, "SWAP,{xor})");
        } else if only_flips && (xor + 1).is_power_of_two() {
            put!(self.out, "REVERSE,{})", xor + 1);
        } else if group > 1 && group.is_power_of_two() && or < group && xor == 0 {
            put!(self.out, "BROADCAST,{group},{or})");
        } else {
            let (of_zeros, of_ones) = (or ^ xor, (and | or) ^ xor);
            let letter = |bit: u16| ['0', 'p', 'i', '1'][usize::from((of_zeros >> bit & 1) * 2 + (of_ones >> bit & 1))];
            put!(self.out, "BITMASK_PERM,\"{}\")", (0..5).rev().map(letter).collect::<String>());
        }
    }

    pub(super) fn export_target(&mut self, target: i64) {
        let (gfx10, gfx11) = (self.st.has(Feature::Gfx10Insts), self.st.has(Feature::Gfx11Insts));
        match target {
            0..8 => put!(self.out, " mrt{target}"),
            8 => self.out.push_str(" mrtz"),
            9 if !gfx11 => self.out.push_str(" null"),
            12..=16 if target < 16 || gfx10 => put!(self.out, " pos{}", target - 12),
            20 if gfx10 => self.out.push_str(" prim"),
            21 | 22 if gfx11 => put!(self.out, " dual_src_blend{}", target - 21),
            32.. if !gfx11 => put!(self.out, " param{}", target - 32),
            _ => put!(self.out, " invalid_target_{target}"),
        }
    }

    pub(super) fn export_source(&mut self, index: usize) -> Result<()> {
        let first = operand_index(self.opcode, Name::Src0).unwrap_or(index);
        let channel = index - first;
        if self.named(Name::En)?.unwrap_or(0) >> channel & 1 == 0 {
            self.out.push_str("off");
            return Ok(());
        }
        // A compressed export has two channels in each register.
        let index = if self.named(Name::Compr)?.unwrap_or(0) != 0 { first + channel / 2 } else { index };
        match self.args.get(index) {
            Some(&Arg::Reg(reg)) => print_reg(reg, self.out),
            _ => Err(self.bad_operand(index, "must be a register")),
        }
    }
}
