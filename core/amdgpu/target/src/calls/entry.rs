//! The registers in which a function finds its inputs. They are given out in the order in which the hardware fills them.

use mir::{FunctionLiveIn, Llt};

use super::Assigner;
use crate::address_space;
use crate::info::{Input, Place};
use crate::prelude::*;

const WORK_GROUP_IDS: [Input; 3] = [Input::WorkGroupIdX, Input::WorkGroupIdY, Input::WorkGroupIdZ];

/// The inputs that come in user SGPRs.
pub const USER_INPUTS: [(Input, RegClass); 7] = [
    (Input::ImplicitBufferPtr, class::SGPR_64),
    (Input::PrivateSegmentBuffer, class::SGPR_128),
    (Input::DispatchPtr, class::SGPR_64),
    (Input::QueuePtr, class::SGPR_64),
    (Input::KernargSegmentPtr, class::SGPR_64),
    (Input::DispatchId, class::SGPR_64),
    (Input::FlatScratchInit, class::SGPR_64),
];

/// The virtual register that holds what `phys` has on entry.
pub fn live_in(func: &mut Function, phys: Reg, class: RegClass) -> Reg {
    if let Some(known) = func.live_ins.iter().find(|it| it.phys == phys && it.virt.is_some()) {
        return known.virt;
    }
    let virt = func.new_reg(class);
    func.live_ins.push(FunctionLiveIn { phys, virt });
    virt
}

fn sgprs_from(number: u32, class: RegClass) -> Option<Reg> {
    let first = reg::SGPR0.offset(number as i32);
    if class.bits() == 32 { Some(first) } else { first.tuple_in(class) }
}

impl Assigner {
    fn receive(&mut self, func: &mut Function, reg: Reg, class: RegClass) -> Reg {
        self.take(reg, class);
        live_in(func, reg, class)
    }

    fn receive_user_sgprs(&mut self, func: &mut Function, class: RegClass) -> Option<Reg> {
        let reg = sgprs_from(func.info().inputs.user_sgprs, class)?;
        func.info_mut().inputs.user_sgprs += class.bits() / 32;
        self.receive(func, reg, class);
        Some(reg)
    }

    /// The inputs of a kernel or a shader that come before its arguments.
    pub fn place_entry_inputs(&mut self, func: &mut Function) {
        self.place_work_item_ids(func);
        for (input, class) in USER_INPUTS {
            let comes_from_table = input == Input::FlatScratchInit && func.st().is_pal();
            if !comes_from_table {
                self.place_user_input(func, input, class);
            }
        }
    }

    /// Gives the virtual register that receives it, if the function wants it.
    pub fn place_user_input(&mut self, func: &mut Function, input: Input, class: RegClass) -> Option<Reg> {
        if !func.info().inputs.wants(input) {
            return None;
        }
        let reg = self.receive_user_sgprs(func, class)?;
        func.info_mut().inputs.set(input, Place::in_reg(reg));
        let virt = live_in(func, reg, class);
        if input == Input::KernargSegmentPtr {
            func[virt].ty = Some(Llt::pointer(address_space::CONSTANT, 64));
        }
        Some(virt)
    }

    pub fn place_work_item_ids(&mut self, func: &mut Function) {
        let is_packed = func.st().has(Feature::PackedTid) && func.info().inputs.wants(Input::WorkItemIdY);
        for (axis, input) in (0..).zip([Input::WorkItemIdX, Input::WorkItemIdY, Input::WorkItemIdZ]) {
            if func.info().inputs.wants(input) {
                let place = match is_packed {
                    true => Place { mask: 0x3ff << (10 * axis), ..Place::in_reg(reg::VGPR0) },
                    false => Place::in_reg(reg::VGPR0.offset(axis)),
                };
                let virt = self.receive(func, place.reg, class::VGPR_32);
                func[virt].ty = Some(Llt::scalar(32));
                func.info_mut().inputs.set(input, place);
            }
        }
    }

    /// User SGPRs for a kernel argument that the hardware loads, after `padding` unused ones. `None` if too few are left.
    pub fn place_preloaded(&mut self, func: &mut Function, dwords: u32, padding: u32) -> Option<Vec<Reg>> {
        let most = func.st().max_user_sgprs();
        let inputs = &mut func.info_mut().inputs;
        if padding.saturating_add(dwords) > most.saturating_sub(inputs.user_sgprs) {
            return None;
        }
        inputs.user_sgprs += padding;
        inputs.preloaded_kernarg_sgprs += padding + dwords;
        if inputs.place(Input::FirstPreloadedKernarg).is_none() {
            inputs.set(Input::FirstPreloadedKernarg, Place::in_reg(reg::SGPR0.offset(inputs.user_sgprs as i32)));
        }
        let whole = match dwords {
            1 => self.receive_user_sgprs(func, class::SReg_32),
            2 => self.receive_user_sgprs(func, class::SReg_64),
            _ => None,
        };
        match whole {
            Some(reg) => Some(vec![reg]),
            None => (0..dwords).map(|_| self.receive_user_sgprs(func, class::SGPR_32)).collect(),
        }
    }

    /// The inputs of a kernel or a shader that come after its arguments.
    pub fn place_system_inputs(&mut self, func: &mut Function) {
        let (st, is_shader) = (func.st(), func.info().convention.is_graphics());
        let mut inputs: Vec<Input> = WORK_GROUP_IDS.into_iter().filter(|&it| func.info().inputs.wants(it)).collect();
        if st.has(Feature::UserSgprInit16Bug) && st.is_wave32() && !is_shader {
            for _ in func.info().inputs.user_sgprs + inputs.len() as u32..16 {
                self.receive_user_sgprs(func, class::SGPR_32);
            }
        }
        if st.has(Feature::ArchitectedSgprs) {
            inputs.clear();
        }
        let wave_offset = Input::PrivateSegmentWaveByteOffset;
        inputs.extend([wave_offset].into_iter().filter(|&it| func.info().inputs.wants(it)));
        for input in inputs {
            let known = &mut func.info_mut().inputs;
            let reg = if input == wave_offset && is_shader {
                known.reg(input).some().unwrap_or(reg::SGPR0.offset(self.first_free()[0] as i32))
            } else {
                known.system_sgprs += 1;
                reg::SGPR0.offset(known.preloaded_sgprs() as i32 - 1)
            };
            known.set(input, Place::in_reg(reg));
            self.receive(func, reg, class::SGPR_32);
        }
    }

    /// The inputs that a caller hands to a compute function. Their places are fixed.
    pub fn place_passed_inputs(&mut self, func: &mut Function) {
        self.take(reg::VGPR31, class::VGPR_32);
        if !func.st().has_flat_scratch() {
            self.take(func.info().scratch_rsrc, class::SGPR_128);
        }
        let pointers = [Input::DispatchPtr, Input::QueuePtr, Input::ImplicitArgPtr, Input::DispatchId];
        let numbers = WORK_GROUP_IDS.into_iter().chain([Input::LdsKernelId]).map(|input| (input, class::SGPR_32));
        for (input, class) in pointers.into_iter().map(|input| (input, class::SGPR_64)).chain(numbers) {
            if func.info().inputs.wants(input) {
                self.receive(func, func.info().inputs.reg(input), class);
            }
        }
    }
}
