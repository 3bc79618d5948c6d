//! The operands of memory, LDS and export instructions.

use amdgpu_facts::image::Dim;
use amdgpu_facts::{InstFlags, Name, assembly, facts, operand_index};
use mir::{DescFlags, Result};

use super::{Arg, Printer, print_reg};
use amdgpu::subtarget::Feature;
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
        let signed = self.st.is_gfx12_plus() && self.is(InstFlags::MUBUF | InstFlags::MTBUF);
        self.offset_of_width(value, signed.then_some(24));
    }

    pub(super) fn flat_offset(&mut self, value: i64) {
        let signed = self.st.is_gfx12_plus() || self.is(InstFlags::FLAT_GLOBAL | InstFlags::FLAT_SCRATCH);
        self.offset_of_width(value, signed.then_some(self.st.flat_offset_bits()));
    }

    pub(super) fn cache_policy(&mut self, bits: i64) {
        if self.st.is_gfx12_plus() {
            return self.hint_and_scope(bits);
        }
        let names = match self.st.has(Feature::Gfx940Insts) {
            true if self.is(InstFlags::SMRD) => [" glc", " nt", "", " sc1"],
            true => [" sc0", " nt", "", " sc1"],
            false => [" glc", " slc", " dlc", ""],
        };
        self.out.extend([1, 2, 4, 16].into_iter().zip(names).filter(|(bit, _)| bits & bit != 0).map(|flag| flag.1));
        if bits & !23 != 0 {
            self.out.push_str(" /* unexpected cache policy bit */");
        }
    }

    fn hint_and_scope(&mut self, bits: i64) {
        let (hint, scope) = (bits as usize & 7, bits as usize >> 3 & 3);
        if bits & 1 << 11 != 0 {
            self.out.push_str(" scale_offset");
        }
        let desc = facts().desc(self.opcode);
        let is_store = desc.has(DescFlags::MAY_STORE) && !desc.has(DescFlags::MAY_LOAD);
        let access = if is_store { "STORE" } else { "LOAD" };
        match hint {
            0 => {}
            _ if self.is(InstFlags::ATOMIC_RET | InstFlags::ATOMIC_NO_RET) => match hint {
                ..4 => put!(self.out, " th:TH_ATOMIC_{}", ["RETURN", "NT", "NT_RETURN"][hint - 1]),
                _ if scope < 2 => put!(self.out, " th:TH_ATOMIC_{hint:#x}"),
                _ => put!(self.out, " th:TH_ATOMIC_CASCADE_{}", if hint & 2 == 0 { "RT" } else { "NT" }),
            },
            3 if scope == 3 => put!(self.out, " th:TH_{access}_BYPASS"),
            3 if !is_store => self.out.push_str(" th:TH_LOAD_LU"),
            7 if !is_store => self.out.push_str(" th:0x7"),
            _ => put!(self.out, " th:TH_{access}_{}", ["NT", "HT", "WB", "NT_RT", "RT_NT", "NT_HT", "NT_WB"][hint - 1]),
        }
        self.out.push_str(["", " scope:SCOPE_SE", " scope:SCOPE_DEV", " scope:SCOPE_SYS"][scope]);
        if bits & 1 << 5 != 0 {
            self.out.push_str(" nv");
        }
    }

    pub(super) fn buffer_format(&mut self, format: u32) {
        const DEFAULT: u32 = 1;
        let cpu = self.st.cpu();
        let names = if self.st.is_gfx10_plus() {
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
        let (gfx10, gfx11) = (self.st.is_gfx10_plus(), self.st.is_gfx11_plus());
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
