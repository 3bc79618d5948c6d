//! Which kernel uses which LDS variable, in its own body or through the functions that it may call.

use amdgpu::info::Convention;
use ir_passes::calls::graph::{CallGraph, is_address_taken};
use ir_passes::edit::unfold::unfold_constants_of;

use crate::prelude::*;

pub type Variables = OrderedSet<GlobalId>;

pub struct KernelUse {
    pub kernel: GlobalId,
    pub direct: Variables,
    pub indirect: Variables,
}

pub struct Usage {
    /// In the order of the module. Empty if all variables have their addresses already.
    pub kernels: Vec<KernelUse>,
    pub graph: CallGraph,
}

impl Usage {
    /// Afterwards, instructions name the variables themselves, and no constants made from them.
    pub fn survey(ir: &mut Module) -> Result<Usage> {
        let (graph, variables) = (CallGraph::new(ir), variables_to_place(ir));
        if variables.is_empty() {
            return Ok(Usage { kernels: Vec::new(), graph });
        }
        unfold_constants_of(ir, &variables);
        let mut named: FxHashMap<GlobalId, Variables> = FxHashMap::default();
        for variable in variables {
            for function in ir.users(ir[variable].value).filter_map(|user| ir.owner(user)) {
                named.entry(function).or_default().insert(variable);
            }
        }
        let named_by = |functions: &OrderedSet<GlobalId>| -> Variables {
            functions
                .iter()
                .filter(|&&it| !is_kernel(ir, it))
                .filter_map(|it| named.get(it))
                .flatten()
                .copied()
                .collect()
        };
        let pointed_to = ir.definitions().into_iter().filter(|&it| !is_kernel(ir, it) && is_address_taken(ir, it));
        let behind_pointers = named_by(&graph.reach(pointed_to).functions);
        let mut kernels = Vec::new();
        for kernel in ir.definitions().into_iter().filter(|&it| is_kernel(ir, it)) {
            let reach = graph.reach([kernel]);
            let mut indirect = named_by(&reach.functions);
            if reach.calls_unknown {
                indirect.extend(&behind_pointers);
            }
            let mut direct = named.get(&kernel).cloned().unwrap_or_default();
            for set in [&mut direct, &mut indirect] {
                set.retain(|&variable| !(is_barrier(ir, variable) && has_address(ir, variable)));
            }
            kernels.push(KernelUse { kernel, direct, indirect });
        }
        if are_placed(ir, &kernels)? {
            kernels.clear();
        }
        Ok(Usage { kernels, graph })
    }

    /// For each variable that a function uses, the kernels that may get there.
    pub fn indirect_users(&self) -> OrderedMap<GlobalId, Vec<GlobalId>> {
        let mut users: OrderedMap<GlobalId, Vec<GlobalId>> = OrderedMap::default();
        for used in &self.kernels {
            for &variable in &used.indirect {
                users.entry(variable).or_default().push(used.kernel);
            }
        }
        users
    }

    /// Takes a promise such as `amdgpu-no-lds-kernel-id` from a kernel, and from all that it may call.
    pub fn withdraw(&self, ir: &mut Module, kernel: GlobalId, promise: &str) {
        let mut reach = self.graph.reach([kernel]);
        if reach.calls_unknown {
            reach.functions.extend(self.graph.exposed.iter().filter(|&&function| !is_kernel(ir, function)));
        }
        for function in reach.functions {
            ir.func_mut(function).attrs.remove(promise);
        }
    }
}

/// Whether the module has been through the lowering before.
fn are_placed(ir: &Module, kernels: &[KernelUse]) -> Result<bool> {
    let telling = kernels.iter().flat_map(|used| {
        let tells = |&&it: &&GlobalId| !is_barrier(ir, it) && (!is_dynamic(ir, it) || used.direct.is_empty());
        used.direct.iter().chain(&used.indirect).filter(tells)
    });
    let (placed, unplaced): (Vec<GlobalId>, Vec<GlobalId>) = telling.partition(|&&it| has_address(ir, it));
    match (placed.first(), unplaced.first()) {
        (Some(&placed), Some(_)) => {
            Err(Error::fatal("module cannot mix absolute and non-absolute LDS GVs").at(ir[placed].span))
        }
        (placed, _) => Ok(placed.is_some()),
    }
}

pub fn is_kernel(ir: &Module, function: GlobalId) -> bool {
    ir.func(function).calling_conv.is_kernel()
}

/// LDS cannot be initialised, so a variable with a value is left for a later error.
fn variables_to_place(ir: &Module) -> Vec<GlobalId> {
    let is_wanted = |&(id, variable): &(GlobalId, &ir::Variable)| {
        let is_blank = !variable.is_constant && variable.initializer.is_none_or(|value| ir.is_undef(value));
        ir[id].address_space == address_space::LOCAL && (is_blank || is_dynamic(ir, id))
    };
    ir.variables().filter(is_wanted).map(|(id, _)| id).collect()
}

pub fn erase_unused_variables(ir: &mut Module) {
    for variable in variables_to_place(ir) {
        ir.remove_dead_constant_users(ir[variable].value);
        if !ir.is_used(ir[variable].value) {
            ir.erase_global(variable);
        }
    }
}

/// Its size is chosen when the kernel is launched.
pub fn is_dynamic(ir: &Module, variable: GlobalId) -> bool {
    size_of(ir, variable) == 0
}

pub fn size_of(ir: &Module, variable: GlobalId) -> u64 {
    ir.alloc_size(ir[variable].value_type)
}

/// A named barrier, or an array of them.
pub fn is_barrier(ir: &Module, variable: GlobalId) -> bool {
    let mut ty = ir[variable].value_type;
    loop {
        ty = match ir.ty(ty) {
            Type::Target { name, .. } => return &**name == "amdgcn.named.barrier",
            Type::Struct { fields, .. } if fields.len() == 1 => fields[0],
            Type::Array { element, .. } => *element,
            _ => return false,
        };
    }
}

pub fn has_address(ir: &Module, variable: GlobalId) -> bool {
    ir.global_attachment(variable, "absolute_symbol").is_some()
}

pub fn set_address(ir: &mut Module, variable: GlobalId, address: u64) {
    set_numbers(ir, variable, "absolute_symbol", &[address, address.wrapping_add(1)]);
}

/// Attaches a tuple of `i32` to a global.
pub fn set_numbers(ir: &mut Module, global: GlobalId, kind: &str, numbers: &[u64]) {
    let values: Vec<ValueId> = numbers.iter().map(|&number| ir.i32(number)).collect();
    let (node, kind) = (ir.tuple_of_values(&values), ir.intern_kind(kind));
    ir.global_mut(global).attachments.set(kind, Some(node));
}

pub fn by_name(ir: &Module, globals: impl IntoIterator<Item = GlobalId>) -> Vec<GlobalId> {
    let mut globals = Vec::from_iter(globals);
    globals.arrange_by(|&a, &b| ir[a].name().cmp(ir[b].name()));
    globals
}

/// An empty call that names a variable, so that the kernel allocates it even if only its callees use it.
pub fn keep_allocated(ir: &mut Module, kernel: GlobalId, variable: GlobalId) {
    let nothing = ir.declare_intrinsic(intrinsic::DONOTHING, &[]);
    let (signature, callee) = (ir[nothing].value_type, ir[nothing].value);
    let bundle = ("ExplicitUse".into(), vec![ir[variable].value]);
    Builder::new(ir, ir.pos_at_start(ir.entry(kernel))).call_value(signature, callee, &[], &[bundle]);
}
