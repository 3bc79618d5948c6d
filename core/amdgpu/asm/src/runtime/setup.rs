//! How a function is entered, in the terms that descriptors and metadata use.

use amdgpu::info::{Input, implicit_arg_bytes};
use amdgpu::prelude::*;

/// In the order of their bits in a kernel descriptor.
const USER_INPUTS: [Input; 7] = [
    Input::PrivateSegmentBuffer,
    Input::DispatchPtr,
    Input::QueuePtr,
    Input::KernargSegmentPtr,
    Input::DispatchId,
    Input::FlatScratchInit,
    Input::PrivateSegmentSize,
];

pub(crate) struct Setup<'f> {
    pub name: &'f str,
    info: &'f FunctionInfo,
    pub kernel_args: KernelArgs,
}

/// The segment that holds a kernel's arguments, in bytes.
#[derive(Default)]
pub(crate) struct KernelArgs {
    pub size: u32,
    pub align: u64,
    pub implicit_size: u32,
}

impl std::ops::Deref for Setup<'_> {
    type Target = FunctionInfo;
    fn deref(&self) -> &FunctionInfo {
        self.info
    }
}

impl<'f> Setup<'f> {
    pub fn of(func: &'f Function) -> Setup<'f> {
        let info = func.info();
        let kernel_args = if info.convention.is_kernel() { KernelArgs::of(func) } else { KernelArgs::default() };
        Setup { name: &func.name, info, kernel_args }
    }

    /// One bit for each kind of user SGPR that the function asks for.
    pub fn user_input_bits(&self) -> u32 {
        USER_INPUTS.into_iter().rfold(0, |bits, input| bits << 1 | u32::from(self.inputs.wants(input)))
    }

    pub fn work_group_ids(&self) -> [bool; 3] {
        [Input::WorkGroupIdX, Input::WorkGroupIdY, Input::WorkGroupIdZ].map(|input| self.inputs.wants(input))
    }

    /// The last dimension whose work-item id it gets.
    pub fn last_work_item_id(&self) -> u32 {
        if self.inputs.wants(Input::WorkItemIdZ) { 2 } else { self.inputs.wants(Input::WorkItemIdY).into() }
    }

    /// The low byte of the mode register: rounding to nearest, and which denormals are kept.
    pub fn float_mode(&self) -> u32 {
        let mode = &self.mode;
        let kept = [
            mode.fp32_input_denormals,
            mode.fp32_output_denormals,
            mode.fp64_fp16_input_denormals,
            mode.fp64_fp16_output_denormals,
        ];
        kept.into_iter().rfold(0, |bits, kept| bits << 1 | u32::from(kept)) << 4
    }
}

impl KernelArgs {
    fn of(func: &Function) -> KernelArgs {
        let st = func.st();
        let (mut size, mut align) = amdgpu::info::explicit_kernel_args(&func.ir, func.id);
        let implicit_size = implicit_arg_bytes(func, &func.info().st);
        if implicit_size == 0 {
            size += u64::from(st.explicit_kernel_arg_offset());
        } else {
            size = size.next_multiple_of(st.implicit_arg_align().into()) + u64::from(implicit_size);
            align = align.max(st.implicit_arg_align().into());
        }
        KernelArgs { size: size.next_multiple_of(4) as u32, align, implicit_size }
    }
}
