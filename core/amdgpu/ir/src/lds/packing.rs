//! Packs LDS variables into one struct, and points their users at its fields.

use std::cmp::Reverse;

use ir::Linkage;
use ir_analysis::alias::tags::domain_of;
use ir_passes::edit::combine::{common_node, extend_list};
use ir_passes::edit::globals::remove_from_lists;
use ir_passes::edit::memory_loops::align_at;

use super::usage::{Variables, by_name, size_of};
use crate::prelude::*;

/// How many casts and offsets are followed from a field to its accesses.
const MAX_DEPTH: u32 = 5;

pub struct Pack {
    pub global: GlobalId,
    /// For each variable, in the order of their names.
    pub fields: OrderedMap<GlobalId, Field>,
}

#[derive(Clone, Copy)]
pub struct Field {
    pub address: ValueId,
    pub offset: u64,
}

/// The `!alias.scope` and `!noalias` that tell one field from the others.
#[derive(Clone, Copy)]
struct Scopes {
    own: MdId,
    others: MdId,
}

impl Pack {
    pub fn new(ir: &mut Module, name: &str, variables: &Variables) -> Pack {
        let sorted = by_name(ir, variables.iter().copied());
        let order = tightest_order(ir, &sorted);
        let (mut types, mut places) = (Vec::new(), FxHashMap::default());
        for &(gap, variable) in &order {
            if gap != 0 {
                types.push(ir.array_type(TypeId::I8, gap));
            }
            places.insert(variable, types.len());
            types.push(ir[variable].value_type);
        }
        let ty = ir.add_named_struct(&format!("{name}.t"), &types, false);
        let blank = ir.poison(ty);
        let global = ir.add_variable(name, ty, address_space::LOCAL, Some(blank));
        ir.set_linkage(global, Linkage::Internal);
        ir.global_mut(global).align = Some(ir.known_global_align(order[0].1));
        let field = |variable| {
            let path = [ir.i32(0), ir.i32(places[&variable] as u64)];
            let address = ir.constant_gep(ty, ir[global].value, &path, Flags::IN_BOUNDS);
            (variable, Field { address, offset: ir.field_offsets(ty)[places[&variable]] })
        };
        Pack { global, fields: sorted.into_iter().map(field).collect() }
    }

    /// `llvm.used` would keep the variables alive.
    pub fn unlist_variables(&self, ir: &mut Module) {
        remove_from_lists(ir, |global| self.fields.contains_key(&global));
        for &variable in self.fields.keys() {
            ir.remove_dead_constant_users(ir[variable].value);
        }
    }

    /// Makes the `chosen` functions use the fields, and says of their accesses that no two fields overlap.
    pub fn redirect_all(&self, ir: &mut Module, chosen: impl Fn(&Module, GlobalId) -> bool) {
        let mut all = Vec::new();
        if self.fields.len() > 1 {
            let domain = ir.self_naming_tuple(&[]);
            all.extend(self.fields.iter().map(|_| ir.self_naming_tuple(&[domain])));
        }
        for (index, &variable) in self.fields.keys().enumerate() {
            let scopes = all.get(index).map(|&own| Scopes {
                own: ir.tuple_of(&[own]),
                others: ir.tuple_of(&[&all[..index], &all[index + 1..]].concat()),
            });
            self.redirect_with(ir, variable, scopes, &chosen);
        }
    }

    /// Makes all functions use the field of one variable.
    pub fn redirect(&self, ir: &mut Module, variable: GlobalId) {
        self.redirect_with(ir, variable, None, &|_, _| true);
    }

    fn redirect_with(
        &self,
        ir: &mut Module,
        variable: GlobalId,
        scopes: Option<Scopes>,
        chosen: &dyn Fn(&Module, GlobalId) -> bool,
    ) {
        let Field { address, offset } = self.fields[&variable];
        ir.replace_uses_if(ir[variable].value, address, |ir, at| ir.owner(at.user).is_some_and(|it| chosen(ir, it)));
        inform_users(ir, address, align_at(ir.known_global_align(self.global), offset), scopes, MAX_DEPTH);
    }
}

/// Each variable after the gap before it. The next is always one that needs the least gap: of those the most aligned, and
/// of those the largest.
fn tightest_order(ir: &Module, variables: &[GlobalId]) -> Vec<(u64, GlobalId)> {
    let mut sorted = variables.to_vec();
    sorted.arrange_by_key(|&it| Reverse((ir.known_global_align(it), size_of(ir, it))));
    let mut classes: Vec<&[GlobalId]> =
        sorted.chunk_by(|&a, &b| ir.known_global_align(a) == ir.known_global_align(b)).collect();
    let (mut order, mut end) = (Vec::new(), 0u64);
    loop {
        let gap_before = |variable| end.wrapping_neg() % ir.known_global_align(variable);
        let left = classes.iter_mut().filter(|class| !class.is_empty());
        let Some(&next) = left.min_by_key(|class| gap_before(class[0])).and_then(|class| class.split_off_first())
        else {
            return order;
        };
        let gap = gap_before(next);
        order.push((gap, next));
        end = end.wrapping_add(gap).wrapping_add(size_of(ir, next));
    }
}

fn inform_users(ir: &mut Module, pointer: ValueId, align: u64, scopes: Option<Scopes>, depth: u32) {
    if depth == 0 || (align == 1 && scopes.is_none()) {
        return;
    }
    for user in ir.users(pointer).filter(|&user| ir.instruction(user).is_some()).collect::<Vec<_>>() {
        if let Some(scopes) = scopes.filter(|_| ir.touches_memory(user)) {
            add_scopes(ir, user, scopes);
        }
        match ir[user].op {
            Op::GetElementPtr if ir[user].operands[0] == pointer => {
                let offset = ir.operation(user).and_then(|gep| ir.constant_gep_offset(gep));
                inform_users(ir, user, offset.map_or(1, |it| align_at(align, it as u64)), scopes, depth - 1);
            }
            Op::BitCast | Op::AddrSpaceCast => inform_users(ir, user, align, scopes, depth - 1),
            _ if ir[user].address() == Some(pointer) => ir.set_align(user, align.max(ir[user].align().unwrap_or(1))),
            _ => {}
        }
    }
}

fn add_scopes(ir: &mut Module, inst: ValueId, scopes: Scopes) {
    let own = match ir.value_attachment(inst, "alias.scope") {
        Some(old) => common_node(ir, "alias.scope", old, scopes.own),
        None => Some(scopes.own),
    };
    ir.set_attachment(inst, "alias.scope", own);
    let domain = ir.md_operand(scopes.own, 0).and_then(|scope| domain_of(ir, scope));
    let is_sibling = |&scope: &MdId| domain_of(ir, scope) == domain;
    match ir.value_attachment(inst, "noalias") {
        // It touches another field too.
        Some(old) if ir.md_operands(old).iter().flatten().any(is_sibling) => {
            let shared = common_node(ir, "noalias", old, scopes.others);
            ir.set_attachment(inst, "noalias", shared);
        }
        _ => extend_list(ir, inst, "noalias", scopes.others),
    }
}
