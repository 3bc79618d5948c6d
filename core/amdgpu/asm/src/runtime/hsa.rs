//! HSA metadata: each kernel's arguments, attributes and needs.

use mir::ir::{self, FloatKind, MdId, Type, TypeId};
use mir::{Error, Function, Result};

use super::document::{Node, Pending};
use super::{Program, Setup};
use crate::text::{Symbols, Text, emit};
use amdgpu::info::{Input, code_object_version, triple_attr};
use amdgpu::subtarget::Feature;

const LDS: u32 = 3;
const ADDRESS_SPACES: [&str; 6] = ["generic", "global", "region", "local", "constant", "private"];
const IMAGE_TYPES: [&str; 12] = [
    "1d",
    "1d_array",
    "1d_buffer",
    "2d",
    "2d_array",
    "2d_array_depth",
    "2d_array_msaa",
    "2d_array_msaa_depth",
    "2d_depth",
    "2d_msaa",
    "2d_msaa_depth",
    "3d",
];

#[derive(Default)]
pub struct Metadata {
    kernels: Vec<(Node, Vec<Pending>)>,
}

impl Metadata {
    pub fn add_kernel(&mut self, func: &Function, symbols: &Symbols, setup: &Setup, program: &Program) {
        let (st, version) = (&setup.st, code_object_version(&func.ir, &func.options));
        let mut kernel = Node::Nil;
        kernel.set(".name", setup.name);
        kernel.set(".symbol", format!("{}.kd", setup.name));
        kernel.set(".kernarg_segment_size", setup.kernel_args.size);
        kernel.set(".kernarg_segment_align", setup.kernel_args.align.max(4));
        kernel.set(".group_segment_fixed_size", setup.lds_size);
        kernel.set(".wavefront_size", st.wave_size());
        kernel.set(".max_flat_workgroup_size", setup.work_group_sizes.1);
        kernel.set(".sgpr_spill_count", setup.spills.num_spilled_sgprs);
        kernel.set(".vgpr_spill_count", setup.spills.num_spilled_vgprs);
        if version >= 5 && st.supports_wgp() {
            kernel.set(".workgroup_processor_mode", u32::from(st.in_wgp_mode()));
        }
        add_attributes(&mut kernel, func, symbols, version);
        kernel.set(".args", Node::List(arguments(func, setup, version)));
        let mut pending = vec![
            Pending::number(".private_segment_fixed_size", &program.scratch),
            Pending::number(".sgpr_count", &program.sgprs),
            Pending::number(".vgpr_count", &program.total_vgprs),
        ];
        pending.extend(st.has_agprs().then(|| Pending::number(".agpr_count", &program.agprs)));
        pending.extend((version >= 5).then(|| Pending::flag(".uses_dynamic_stack", &program.has_dynamic_stack)));
        self.kernels.push((kernel, pending));
    }

    pub fn print(self, text: &mut Text, module: &ir::Module, target: &str, version: u32) -> Result<()> {
        let mut root = Node::Nil;
        root.set("amdhsa.target", target);
        root.set("amdhsa.version", Node::list([1, if version >= 5 { 2u32 } else { 1 }]));
        let formats = module.named_metadata("llvm.printf.fmts");
        if !formats.is_empty() {
            let format = |&tuple: &MdId| module.md_string(module.md_operand(tuple, 0)?);
            root.set("amdhsa.printf", Node::list(formats.iter().filter_map(format)));
        }
        let kernels = root.entry("amdhsa.kernels").items();
        for (mut kernel, pending) in self.kernels {
            if !pending.iter().all(|entry| entry.write_to(&mut kernel)) {
                return Err(Error::crash(
                    "a kernel calls a function that has IR but no machine code, so its needs are unknown",
                ));
            }
            kernels.push(kernel);
        }
        emit!(text, "\t.amdgpu_metadata\n{}\n\t.end_amdgpu_metadata", root.to_yaml(false));
        Ok(())
    }
}

fn add_attributes(kernel: &mut Node, func: &Function, symbols: &Symbols, version: u32) {
    let module = &*func.ir;
    let attached = |kind| module.global_attachment(func.id, kind);
    let numbers = |tuple: MdId| {
        module.md_operands(tuple).iter().map(|&item| item.and_then(|item| module.md_uint(item)).unwrap_or(0))
    };
    if let Some(&language) =
        module.named_metadata("opencl.ocl.version").first().filter(|&&tuple| numbers(tuple).len() > 1)
    {
        kernel.set(".language", "OpenCL C");
        kernel.set(".language_version", Node::list(numbers(language).take(2)));
    }
    for (kind, key) in
        [("reqd_work_group_size", ".reqd_workgroup_size"), ("work_group_size_hint", ".workgroup_size_hint")]
    {
        if let Some(sizes) = attached(kind).map(numbers).filter(|sizes| sizes.len() == 3) {
            kernel.set(key, Node::list(sizes));
        }
    }
    let first_value = |tuple: MdId| module.md_value(module.md_operand(tuple, 0)?);
    if let Some((hint, value)) = attached("vec_type_hint").and_then(|hint| Some((hint, first_value(hint)?))) {
        kernel.set(".vec_type_hint", opencl_type(module, module.value_type(value), numbers(hint).nth(1) != Some(0)));
    }
    if let Some(handle) =
        attached("associated").and_then(|tuple| module.as_global(module.underlying_object(first_value(tuple)?)))
        && module.global(handle).section.as_deref() == Some(".amdgpu.kernel.runtime.handle")
    {
        kernel.set(".device_enqueue_symbol", symbols.of(handle).0);
    }
    if let Some(kind) = ["init", "fini"].into_iter().find(|kind| func.has_attr(&format!("device-{kind}"))) {
        kernel.set(".kind", kind);
    }
    if version >= 5 && func.attr("uniform-work-group-size") == Some("true") {
        kernel.set(".uniform_work_group_size", 1u32);
    }
    let limits = triple_attr(func.global(), "amdgpu-max-num-workgroups").ok().flatten().unwrap_or_default();
    for (axis, limit) in ["x", "y", "z"].into_iter().zip(limits) {
        if limit != 0 && limit != u32::MAX {
            kernel.set(&format!(".max_num_workgroups_{axis}"), limit);
        }
    }
    // All zeros stands for no cluster, and all 1024 for one of any shape.
    if let Some(dims) = triple_attr(func.global(), "amdgpu-cluster-dims")
        .ok()
        .flatten()
        .filter(|dims| version >= 6 && *dims != [0; 3] && *dims != [1024; 3])
    {
        kernel.set(".cluster_dims", Node::list(dims));
    }
}

fn opencl_type(module: &ir::Module, ty: TypeId, is_signed: bool) -> String {
    let sign = if is_signed { "" } else { "u" };
    match *module.ty(ty) {
        Type::Int(bits @ (8 | 16 | 32 | 64)) => {
            format!("{sign}{}", ["char", "short", "int", "long"][bits.ilog2() as usize - 3])
        }
        Type::Int(bits) => format!("{sign}i{bits}"),
        Type::Float(kind @ (FloatKind::Half | FloatKind::Float | FloatKind::Double)) => kind.name().into(),
        Type::Vector { len, element, scalable: false } => format!("{}{len}", opencl_type(module, element, is_signed)),
        _ => "unknown".into(),
    }
}

fn argument(offset: u32, size: u32, kind: &str) -> Node {
    let mut node = Node::Nil;
    node.set(".offset", offset);
    node.set(".size", size);
    node.set(".value_kind", kind);
    node
}

fn arguments(func: &Function, setup: &Setup, version: u32) -> Vec<Node> {
    let (mut nodes, mut offset) = (Vec::new(), 0u32);
    for (index, param) in func.ir_function().params.iter().enumerate() {
        if let Some((ty, align)) = amdgpu::info::kernel_arg(&func.ir, param) {
            let (start, size) = (u64::from(offset).next_multiple_of(align) as u32, func.ir.alloc_size(ty) as u32);
            nodes.push(explicit_argument(func, index, ty, start, size));
            offset = start.wrapping_add(size);
        }
    }
    let (start, bytes) = (u64::from(offset).next_multiple_of(8) as u32, setup.kernel_args.implicit_size);
    let hidden = if version >= 5 { hidden_arguments(func, setup) } else { old_hidden_arguments(func, bytes) };
    for (offset, size, kind) in hidden.into_iter().filter(|_| bytes != 0) {
        nodes.push(argument(start.wrapping_add(offset), size, &format!("hidden_{kind}")));
    }
    nodes
}

fn explicit_argument(func: &Function, index: usize, ty: TypeId, offset: u32, size: u32) -> Node {
    let (module, param) = (&*func.ir, &func.ir_function().params[index]);
    let described = |kind| module.md_string(module.md_operand(module.global_attachment(func.id, kind)?, index)?);
    let qualifiers = described("kernel_arg_type_qual").unwrap_or_default();
    let space = if let Type::Ptr(space) = *module.ty(ty) { Some(space) } else { None };
    let base_type = described("kernel_arg_base_type").and_then(|name| name.strip_suffix("_t")).unwrap_or_default();
    let kind = match (base_type, space) {
        _ if qualifiers.contains("pipe") => "pipe",
        _ if base_type.strip_prefix("image").is_some_and(|shape| IMAGE_TYPES.contains(&shape)) => "image",
        ("sampler" | "queue", _) => base_type,
        (_, Some(LDS)) => "dynamic_shared_pointer",
        (_, Some(_)) => "global_buffer",
        (_, None) => "by_value",
    };
    let is_sole_pointer = matches!(module.ty(param.ty), Type::Ptr(_)) && param.attrs.has("noalias");
    let actual_access = match () {
        _ if param.attrs.has("readonly") || param.attrs.has("readnone") => Some("read_only"),
        _ => param.attrs.has("writeonly").then_some("write_only"),
    };
    let is_buffer = matches!(kind, "global_buffer" | "dynamic_shared_pointer");
    let texts = [
        (".name", described("kernel_arg_name").or(module.value_name(param.value))),
        (".type_name", described("kernel_arg_type")),
        (".address_space", space.filter(|_| is_buffer).and_then(|space| ADDRESS_SPACES.get(space as usize).copied())),
        (
            ".access",
            described("kernel_arg_access_qual").filter(|it| matches!(*it, "read_only" | "write_only" | "read_write")),
        ),
        (".actual_access", actual_access.filter(|_| is_sole_pointer)),
    ];
    let mut node = argument(offset, size, kind);
    for (key, text) in texts {
        if let Some(text) = text.filter(|text| !text.is_empty()) {
            node.set(key, text);
        }
    }
    if space == Some(LDS) {
        node.set(".pointee_align", param.attrs.int("align").unwrap_or(1));
    }
    for qualifier in qualifiers.split(' ').filter(|word| matches!(*word, "const" | "restrict" | "volatile" | "pipe")) {
        node.set(&format!(".is_{qualifier}"), true);
    }
    node
}

fn wants(func: &Function, input: &str) -> bool {
    !func.has_attr(&format!("amdgpu-no-{input}"))
}

fn prints(func: &Function) -> bool {
    !func.ir.named_metadata("llvm.printf.fmts").is_empty()
}

/// The offset, size and kind of each hidden argument that the kernel uses.
fn hidden_arguments(func: &Function, setup: &Setup) -> Vec<(u32, u32, &'static str)> {
    let reads_apertures = !setup.st.has(Feature::ApertureRegs);
    let rows = [
        (true, 0, 4, "block_count_x"),
        (true, 4, 4, "block_count_y"),
        (true, 8, 4, "block_count_z"),
        (true, 12, 2, "group_size_x"),
        (true, 14, 2, "group_size_y"),
        (true, 16, 2, "group_size_z"),
        (true, 18, 2, "remainder_x"),
        (true, 20, 2, "remainder_y"),
        (true, 22, 2, "remainder_z"),
        (true, 40, 8, "global_offset_x"),
        (true, 48, 8, "global_offset_y"),
        (true, 56, 8, "global_offset_z"),
        (true, 64, 2, "grid_dims"),
        (prints(func), 72, 8, "printf_buffer"),
        (wants(func, "hostcall-ptr"), 80, 8, "hostcall_buffer"),
        (wants(func, "multigrid-sync-arg"), 88, 8, "multigrid_sync_arg"),
        (wants(func, "heap-ptr"), 96, 8, "heap_v1"),
        (wants(func, "default-queue"), 104, 8, "default_queue"),
        (wants(func, "completion-action"), 112, 8, "completion_action"),
        (setup.uses_dynamic_lds, 120, 4, "dynamic_lds_size"),
        (reads_apertures, 192, 4, "private_base"),
        (reads_apertures, 196, 4, "shared_base"),
        (setup.inputs.wants(Input::QueuePtr), 200, 8, "queue_ptr"),
    ];
    rows.into_iter().filter(|row| row.0).map(|(_, offset, size, kind)| (offset, size, kind)).collect()
}

/// In code object 4 they are 8 bytes each, and an unused one is listed as such.
fn old_hidden_arguments(func: &Function, bytes: u32) -> Vec<(u32, u32, &'static str)> {
    let if_wanted = |input, kind| if wants(func, input) { kind } else { "none" };
    let kinds = [
        "global_offset_x",
        "global_offset_y",
        "global_offset_z",
        if prints(func) { "printf_buffer" } else { if_wanted("hostcall-ptr", "hostcall_buffer") },
        if_wanted("default-queue", "default_queue"),
        if_wanted("completion-action", "completion_action"),
        if_wanted("multigrid-sync-arg", "multigrid_sync_arg"),
    ];
    (0..bytes / 8).zip(kinds).map(|(place, kind)| (place * 8, 8, kind)).collect()
}
