//! The symbolic operands of scalar control instructions: waits, delays, messages and hardware registers.

use amdgpu_facts::assembly;

use super::Printer;
use amdgpu::inst::{DepCounter, DepCtr, HwReg, Waitcnt};
use amdgpu::subtarget::Feature;
use mir::put;

const MSG_GS: u32 = 2;
const MSG_GS_DONE: u32 = 3;
const MSG_SYSMSG: u32 = 15;

const DELAYS: [&str; 11] = [
    "VALU_DEP_1",
    "VALU_DEP_2",
    "VALU_DEP_3",
    "VALU_DEP_4",
    "TRANS32_DEP_1",
    "TRANS32_DEP_2",
    "TRANS32_DEP_3",
    "FMA_ACCUM_CYCLE_1",
    "SALU_CYCLE_1",
    "SALU_CYCLE_2",
    "SALU_CYCLE_3",
];
const SKIPS: [&str; 5] = ["NEXT", "SKIP_1", "SKIP_2", "SKIP_3", "SKIP_4"];

impl Printer<'_> {
    /// Writes the counters that wait, or all of them if none does. Each is a name, a value and the largest value.
    fn counters(&mut self, prefix: &str, counters: impl Iterator<Item = (&'static str, u32, u32)> + Clone) {
        let none_waits = counters.clone().all(|(_, value, most)| value == most);
        let shown = counters.filter(|(_, value, most)| none_waits || value != most);
        for (place, (name, value, _)) in shown.enumerate() {
            put!(self.out, "{}{prefix}{name}({value})", if place == 0 { "" } else { " " });
        }
    }

    pub(super) fn wait_counts(&mut self, wait: Waitcnt) {
        let most = Waitcnt::none(self.st);
        let counters = [("vmcnt", wait.vm, most.vm), ("expcnt", wait.exp, most.exp), ("lgkmcnt", wait.lgkm, most.lgkm)];
        self.counters("", counters.into_iter());
    }

    pub(super) fn dependencies(&mut self, wait: DepCtr) {
        if wait.encode() & !DepCtr::none(self.st).encode() != 0 {
            return put!(self.out, "{:#x}", wait.encode());
        }
        let counters = DepCounter::all(self.st).iter();
        self.counters("depctr_", counters.map(|&counter| (counter.name(), wait.get(counter), counter.most())));
    }

    pub(super) fn alu_delay(&mut self, bits: usize) -> Option<()> {
        let parts = [
            ("instid0", bits & 15, &DELAYS[..]),
            ("instskip", bits >> 4 & 7, &SKIPS),
            ("instid1", bits >> 7 & 15, &DELAYS),
        ];
        let mut separator = "";
        for (part, value, names) in parts.into_iter().filter(|part| part.1 != 0) {
            put!(self.out, "{separator}{part}({})", names.get(value - 1)?);
            separator = " | ";
        }
        if separator.is_empty() {
            self.out.push('0');
        }
        Some(())
    }

    pub(super) fn hardware_reg(&mut self, HwReg { id, offset, width }: HwReg) {
        match assembly::hardware_reg(self.st.cpu(), id) {
            Some(name) => put!(self.out, "hwreg({name}"),
            None => put!(self.out, "hwreg({id}"),
        }
        if (offset, width) != (0, 32) {
            put!(self.out, ", {offset}, {width}");
        }
        self.out.push(')');
    }

    pub(super) fn message(&mut self, bits: u32) {
        let (id, operation, stream) = if self.st.has(Feature::Gfx11Insts) {
            (bits & 255, 0, 0)
        } else {
            (bits & 15, bits >> 4 & 7, bits >> 8 & 3)
        };
        match self.symbolic_message(id, operation, stream) {
            Some(text) => put!(self.out, "sendmsg({text})"),
            None if id | operation << 4 | stream << 8 == bits => put!(self.out, "sendmsg({id}, {operation}, {stream})"),
            None => put!(self.out, "{bits}"),
        }
    }

    fn symbolic_message(&self, id: u32, operation: u32, stream: u32) -> Option<String> {
        let cpu = self.st.cpu();
        let name = assembly::message(cpu, id)?;
        let has_streams = matches!(id, MSG_GS | MSG_GS_DONE) && self.st.has_legacy_geometry();
        match (id, operation, stream) {
            (MSG_SYSMSG, _, 0) => Some(format!("{name}, {}", assembly::system_operation(cpu, operation)?)),
            (_, 1.., _) if has_streams => {
                Some(format!("{name}, {}, {stream}", assembly::stream_operation(cpu, operation)?))
            }
            (MSG_GS_DONE, 0, 0) if has_streams => Some(format!("{name}, {}", assembly::stream_operation(cpu, 0)?)),
            (_, 0, 0) if !has_streams => Some(name.into()),
            _ => None,
        }
    }

    pub(super) fn index_mode(&mut self, bits: u32) {
        if bits > 15 {
            return put!(self.out, "{bits:#x}");
        }
        self.out.push_str("gpr_idx(");
        self.list(
            ",",
            (0..).zip(["SRC0", "SRC1", "SRC2", "DST"]).filter(|(bit, _)| bits >> bit & 1 != 0).map(|mode| mode.1),
        );
        self.out.push(')');
    }
}
