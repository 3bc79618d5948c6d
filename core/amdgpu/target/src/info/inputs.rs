//! The values that the hardware or a caller hands to a function besides its arguments.

use crate::prelude::*;

/// In the order of `argumentInfo`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Input {
    PrivateSegmentBuffer,
    DispatchPtr,
    QueuePtr,
    KernargSegmentPtr,
    DispatchId,
    FlatScratchInit,
    PrivateSegmentSize,
    FirstPreloadedKernarg,
    WorkGroupIdX,
    WorkGroupIdY,
    WorkGroupIdZ,
    WorkGroupInfo,
    LdsKernelId,
    PrivateSegmentWaveByteOffset,
    ImplicitArgPtr,
    ImplicitBufferPtr,
    WorkItemIdX,
    WorkItemIdY,
    WorkItemIdZ,
}

/// An input's key in MIR, its class, and the user and system SGPRs that it takes.
pub(super) struct InputRow(pub Input, pub &'static str, pub RegClass, pub u32, pub u32);

pub(super) const INPUTS: [InputRow; 19] = [
    InputRow(Input::PrivateSegmentBuffer, "privateSegmentBuffer", class::SGPR_128, 4, 0),
    InputRow(Input::DispatchPtr, "dispatchPtr", class::SReg_64, 2, 0),
    InputRow(Input::QueuePtr, "queuePtr", class::SReg_64, 2, 0),
    InputRow(Input::KernargSegmentPtr, "kernargSegmentPtr", class::SReg_64, 2, 0),
    InputRow(Input::DispatchId, "dispatchID", class::SReg_64, 2, 0),
    InputRow(Input::FlatScratchInit, "flatScratchInit", class::SReg_64, 2, 0),
    InputRow(Input::PrivateSegmentSize, "privateSegmentSize", class::SGPR_32, 0, 0),
    InputRow(Input::FirstPreloadedKernarg, "firstKernArgPreloadReg", class::SGPR_32, 0, 0),
    InputRow(Input::WorkGroupIdX, "workGroupIDX", class::SGPR_32, 0, 1),
    InputRow(Input::WorkGroupIdY, "workGroupIDY", class::SGPR_32, 0, 1),
    InputRow(Input::WorkGroupIdZ, "workGroupIDZ", class::SGPR_32, 0, 1),
    InputRow(Input::WorkGroupInfo, "workGroupInfo", class::SGPR_32, 0, 1),
    InputRow(Input::LdsKernelId, "LDSKernelId", class::SGPR_32, 0, 1),
    InputRow(Input::PrivateSegmentWaveByteOffset, "privateSegmentWaveByteOffset", class::SGPR_32, 0, 1),
    InputRow(Input::ImplicitArgPtr, "implicitArgPtr", class::SReg_64, 0, 0),
    InputRow(Input::ImplicitBufferPtr, "implicitBufferPtr", class::SReg_64, 2, 0),
    InputRow(Input::WorkItemIdX, "workItemIDX", class::VGPR_32, 0, 0),
    InputRow(Input::WorkItemIdY, "workItemIDY", class::VGPR_32, 0, 0),
    InputRow(Input::WorkItemIdZ, "workItemIDZ", class::VGPR_32, 0, 0),
];

/// Where an input arrives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place {
    /// `$noreg` if it is on the stack.
    pub reg: Reg,
    pub stack_offset: u32,
    /// The bits that it takes.
    pub mask: u32,
}

impl Place {
    pub const fn in_reg(reg: Reg) -> Place {
        Place { reg, stack_offset: 0, mask: u32::MAX }
    }
}

/// Which inputs a function asks for follows from its attributes, and where they are from its MIR. The two need not agree.
#[derive(Clone, Debug, Default)]
pub struct Inputs {
    wanted: [bool; INPUTS.len()],
    places: [Option<Place>; INPUTS.len()],
    /// The user SGPRs that the places take.
    pub user_sgprs: u32,
    pub system_sgprs: u32,
    pub preloaded_kernarg_sgprs: u32,
}

impl Inputs {
    pub fn wants(&self, input: Input) -> bool {
        self.wanted[input as usize]
    }

    pub(super) fn want(&mut self, input: Input, wanted: bool) {
        self.wanted[input as usize] |= wanted;
    }

    pub fn place(&self, input: Input) -> Option<Place> {
        self.places[input as usize]
    }

    /// `$noreg` if the input is absent or on the stack.
    pub fn reg(&self, input: Input) -> Reg {
        self.place(input).map_or(Reg::NONE, |place| place.reg)
    }

    pub fn set(&mut self, input: Input, place: Place) {
        self.places[input as usize] = Some(place);
    }

    pub fn preloaded_sgprs(&self) -> u32 {
        self.user_sgprs + self.system_sgprs
    }

    /// The places that every callable compute function has them in.
    pub fn use_fixed_abi(&mut self) {
        let regs = [
            (Input::PrivateSegmentBuffer, reg::SGPR0_SGPR1_SGPR2_SGPR3),
            (Input::DispatchPtr, reg::SGPR4_SGPR5),
            (Input::QueuePtr, reg::SGPR6_SGPR7),
            (Input::ImplicitArgPtr, reg::SGPR8_SGPR9),
            (Input::DispatchId, reg::SGPR10_SGPR11),
            (Input::WorkGroupIdX, reg::SGPR12),
            (Input::WorkGroupIdY, reg::SGPR13),
            (Input::WorkGroupIdZ, reg::SGPR14),
            (Input::LdsKernelId, reg::SGPR15),
        ];
        for (input, reg) in regs {
            self.set(input, Place::in_reg(reg));
        }
        for (input, shift) in [(Input::WorkItemIdX, 0), (Input::WorkItemIdY, 10), (Input::WorkItemIdZ, 20)] {
            self.set(input, Place { mask: 0x3ff << shift, ..Place::in_reg(reg::VGPR31) });
        }
    }
}
