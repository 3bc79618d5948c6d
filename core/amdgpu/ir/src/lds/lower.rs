//! Gives each LDS variable an address in each kernel that may use it, and lets functions find that address.
//!
//! ```text
//! @a = addrspace(3) global i32 poison   =>   @llvm.amdgcn.kernel.k.lds = addrspace(3) global { i64, i32 } poison,
//! @b = addrspace(3) global i64 poison                                    !absolute_symbol !{i32 0, i32 1}
//! ```
//!
//! A kernel's LDS is the module's struct if it needs that, then its own struct, and then dynamic LDS.

use std::cmp::Reverse;

use ir_passes::edit::globals::add_to_list;

use super::packing::Pack;
use super::tables::{Lookups, add_table, array_of, entry};
use super::usage::*;
use crate::prelude::*;

const RAISES_ALIGNMENT: Flag<bool> = Flag::switch(
    "amdgpu-super-align-lds-globals",
    true,
    "Aligns each LDS variable for the widest access that fits it.",
);
const STRATEGY: Flag<&str> = Flag::choice(
    "amdgpu-lower-module-lds-strategy",
    &["hybrid", "table", "module", "kernel"],
    "How a function finds the LDS variables that it uses.",
);

pub static PASS: Pass = Pass {
    name: "amdgpu-lower-module-lds",
    title: "Lower uses of LDS variables from non-kernel functions",
    sentence: "Packs each kernel's LDS variables into a struct, and lets functions find them there.",
    flags: &[RAISES_ALIGNMENT.spec, STRATEGY.spec],
    run: Run::Module(run),
    ..Pass::BASE
};

/// How functions find a variable.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Route {
    /// It is in a struct that lies at address 0 in all the kernels that need it.
    Module,
    /// Only one kernel gets there, so they name that one's struct.
    Kernel,
    Table,
    /// It starts where a kernel's other LDS ends, which a table of its own says.
    Dynamic,
}

impl Route {
    fn remark(self) -> &'static str {
        match self {
            Route::Module => "goes into the struct that all kernels put at address 0",
            Route::Kernel => "only one kernel reaches it, so functions use that kernel's struct",
            Route::Table => "several kernels reach it, so functions look its address up in a table",
            Route::Dynamic => "it is dynamic, so functions look up where each kernel's other LDS ends",
        }
    }
}

struct Lowering {
    usage: Usage,
    routes: OrderedMap<GlobalId, Route>,
    shared: Option<Pack>,
    own: FxHashMap<GlobalId, Pack>,
    /// The variable that marks the start of a kernel's dynamic LDS.
    tails: FxHashMap<GlobalId, GlobalId>,
}

fn run(ir: &mut Module, cx: &mut Context) -> Result<()> {
    if cx.get(RAISES_ALIGNMENT) {
        raise_alignments(ir);
    }
    let usage = Usage::survey(ir)?;
    let routes = choose_routes(ir, &usage, cx)?;
    let mut lowering = Lowering { usage, routes, shared: None, own: FxHashMap::default(), tails: FxHashMap::default() };
    lowering.pack_shared(ir);
    lowering.pack_kernels(ir, cx)?;
    lowering.add_tables(ir)?;
    lowering.assign_addresses(ir);
    erase_unused_variables(ir);
    Ok(())
}

fn raise_alignments(ir: &mut Module) {
    const WIDEST_ACCESS: u64 = 16;
    for id in ir.variables().map(|(id, _)| id).collect::<Vec<_>>() {
        if ir[id].address_space == address_space::LOCAL && !ir[id].is_declaration() && !has_address(ir, id) {
            let wanted = size_of(ir, id).min(WIDEST_ACCESS).next_power_of_two();
            if wanted > ir.known_global_align(id) {
                ir.global_mut(id).align = Some(wanted);
            }
        }
    }
}

fn choose_routes(ir: &Module, usage: &Usage, cx: &Context) -> Result<OrderedMap<GlobalId, Route>> {
    let users = usage.indirect_users();
    // The module's struct wastes nothing if the same kernels need all of it. It serves those of the most wanted variable.
    let most_wanted =
        users.iter().max_by_key(|&(&it, kernels)| (kernels.len(), Reverse(size_of(ir, it)), ir[it].name()));
    let mut routes = OrderedMap::default();
    for (variable, _) in ir.variables() {
        let Some(kernels) = users.get(&variable) else { continue };
        let route = match cx.get(STRATEGY) {
            _ if is_dynamic(ir, variable) => Route::Dynamic,
            "module" => Route::Module,
            "table" => Route::Table,
            _ if kernels.len() == 1 => Route::Kernel,
            "kernel" => {
                let name = ir[variable].name();
                let message =
                    format!("cannot lower LDS '{name}' to kernel access as it is reachable from multiple kernels");
                return Err(Error::fatal(message).at(ir[variable].span));
            }
            _ if most_wanted.is_some_and(|(_, served)| served == kernels) => Route::Module,
            _ => Route::Table,
        };
        cx.did(ir[variable].value, || route.remark());
        routes.insert(variable, route);
    }
    Ok(routes)
}

fn name_of(ir: &Module, kernel: GlobalId) -> Result<&str> {
    let error = || Error::fatal("anonymous kernels cannot use LDS variables").at(ir[kernel].span);
    ir[kernel].name.text().ok_or_else(error)
}

impl Lowering {
    fn variables_by(&self, route: Route) -> Variables {
        self.routes.iter().filter(|&(_, &own)| own == route).map(|(&variable, _)| variable).collect()
    }

    fn needs(&self, used: &KernelUse, route: Route) -> bool {
        used.indirect.iter().any(|variable| self.routes[variable] == route)
    }

    fn pack_shared(&mut self, ir: &mut Module) {
        let variables = self.variables_by(Route::Module);
        if variables.is_empty() {
            return;
        }
        let pack = Pack::new(ir, "llvm.amdgcn.module.lds", &variables);
        add_to_list(ir, "llvm.compiler.used", pack.global);
        set_address(ir, pack.global, 0);
        pack.unlist_variables(ir);
        pack.redirect_all(ir, |ir, function| !is_kernel(ir, function));
        for used in self.usage.kernels.iter().filter(|used| self.needs(used, Route::Module)) {
            pack.redirect_all(ir, |_, function| function == used.kernel);
            keep_allocated(ir, used.kernel, pack.global);
        }
        self.shared = Some(pack);
    }

    fn pack_kernels(&mut self, ir: &mut Module, cx: &Context) -> Result<()> {
        for used in &self.usage.kernels {
            let has_shared = self.needs(used, Route::Module);
            let is_shared = |variable: &GlobalId| has_shared && self.routes.get(variable) == Some(&Route::Module);
            let variables: Variables = used
                .direct
                .union(&used.indirect)
                .copied()
                .filter(|it| !is_dynamic(ir, *it) && !is_shared(it))
                .collect();
            if variables.is_empty() {
                continue;
            }
            let pack = Pack::new(ir, &format!("llvm.amdgcn.kernel.{}.lds", name_of(ir, used.kernel)?), &variables);
            cx.did(ir[pack.global].value, || format!("holds the kernel's own {} bytes", size_of(ir, pack.global)));
            if !used.indirect.is_empty() {
                keep_allocated(ir, used.kernel, pack.global);
            }
            pack.unlist_variables(ir);
            pack.redirect_all(ir, |_, function| function == used.kernel);
            self.own.insert(used.kernel, pack);
        }
        for used in &self.usage.kernels {
            for &variable in used.indirect.iter().filter(|&variable| self.routes[variable] == Route::Kernel) {
                self.own[&used.kernel].redirect(ir, variable);
            }
        }
        Ok(())
    }

    fn add_tables(&mut self, ir: &mut Module) -> Result<()> {
        let mut listed: Vec<&KernelUse> = self.usage.kernels.iter().collect();
        listed.retain(|used| self.needs(used, Route::Table) || self.needs(used, Route::Dynamic));
        listed.arrange_by(|a, b| ir[a.kernel].name().cmp(ir[b.kernel].name()));
        for (number, used) in (0..).zip(&listed) {
            set_numbers(ir, used.kernel, "llvm.amdgcn.lds.kernel.id", &[number]);
            self.usage.withdraw(ir, used.kernel, "amdgpu-no-lds-kernel-id");
        }
        let mut lookups = Lookups::default();
        let columns = by_name(ir, self.variables_by(Route::Table));
        if !columns.is_empty() {
            let mut rows = Vec::new();
            for used in &listed {
                let address = |variable| Some(self.own.get(&used.kernel)?.fields.get(variable)?.address);
                let cells: Vec<ValueId> = columns.iter().map(|variable| entry(ir, address(variable))).collect();
                rows.push(array_of(ir, &cells));
            }
            let table = add_table(ir, "llvm.amdgcn.lds.offset.table", &rows, address_space::CONSTANT);
            for (column, variable) in (0..).zip(columns) {
                lookups.replace(ir, variable, table, Some(column));
            }
        }
        let dynamic = self.variables_by(Route::Dynamic);
        if !dynamic.is_empty() {
            let mut rows = Vec::new();
            for used in listed {
                if self.needs(used, Route::Dynamic) {
                    self.tails.insert(used.kernel, add_tail(ir, used)?);
                }
                rows.push(entry(ir, self.tails.get(&used.kernel).map(|&tail| ir[tail].value)));
            }
            let table = add_table(ir, "llvm.amdgcn.dynlds.offset.table", &rows, address_space::CONSTANT);
            for variable in dynamic {
                lookups.replace(ir, variable, table, None);
            }
        }
        Ok(())
    }

    fn assign_addresses(&self, ir: &mut Module) {
        for used in &self.usage.kernels {
            let shared = self.shared.as_ref().filter(|_| self.needs(used, Route::Module));
            let mut end = shared.map_or(0, |pack| size_of(ir, pack.global) as u32);
            let tail = self.tails.get(&used.kernel).copied();
            for part in self.own.get(&used.kernel).map(|pack| pack.global).into_iter().chain(tail) {
                let start = u64::from(end).next_multiple_of(ir.known_global_align(part));
                set_address(ir, part, start);
                end = start.wrapping_add(size_of(ir, part)) as u32;
            }
            if end != 0 {
                // With a second number, the size is final: nothing may be put where dynamic LDS starts.
                let size = if tail.is_some() { format!("{end},{end}") } else { end.to_string() };
                ir.func_mut(used.kernel).set_attr("amdgpu-lds-size", &size);
            }
        }
    }
}

/// A variable without size that is aligned for all the dynamic ones which a kernel may use.
fn add_tail(ir: &mut Module, used: &KernelUse) -> Result<GlobalId> {
    let dynamic = used.direct.iter().chain(&used.indirect).filter(|&&variable| is_dynamic(ir, variable));
    let align = dynamic.map(|&variable| ir.known_global_align(variable)).max();
    let (name, ty) = (format!("llvm.amdgcn.{}.dynlds", name_of(ir, used.kernel)?), ir.array_type(TypeId::I8, 0));
    let tail = ir.add_variable(&name, ty, address_space::LOCAL, None);
    ir.global_mut(tail).align = align;
    keep_allocated(ir, used.kernel, tail);
    Ok(tail)
}
