//! Phis and selects of pairs. Where every choice leads back to one resource, only the offset is chosen, which keeps the
//! resource uniform.

use super::{Splitter, builder_after, inherit_attachments, is_pair};
use crate::prelude::*;

impl Splitter {
    pub(super) fn settle_choices(&mut self, ir: &mut Module) -> Result<()> {
        let (mut settled, mut stand_ins) = (FxHashMap::default(), Vec::new());
        for choice in std::mem::take(&mut self.choices) {
            let mut resource = settled.get(&choice).copied();
            if resource.is_none()
                && let Some((root, web)) = sole_root(ir, choice)
            {
                let found = if is_pair(ir, root) { self.parts_of(ir, root)?[0] } else { root };
                settled.extend(web.into_iter().map(|member| (member, found)));
                resource = Some(found);
            }
            for (part, (old, known)) in self.parts_of(ir, choice)?.into_iter().zip([resource, None]).enumerate() {
                let new = match known {
                    Some(resource) => self.current(resource),
                    None if ir[choice].op == Op::Phi => self.phi_of_parts(ir, choice, part, old)?,
                    None => continue,
                };
                if new != old && ir.instruction(old).is_some() {
                    self.replace(ir, old, new);
                    stand_ins.push(old);
                }
            }
        }
        stand_ins.into_iter().for_each(|inst| ir.erase(inst));
        Ok(())
    }

    fn phi_of_parts(&mut self, ir: &mut Module, pairs: ValueId, part: usize, stand_in: ValueId) -> Result<ValueId> {
        let (ty, incoming): (_, Vec<_>) = (ir.value_type(stand_in), ir[pairs].incoming().collect());
        let phi = builder_after(ir, pairs).phi(ty, incoming.len());
        ir.take_name(phi, stand_in);
        for (pair, from) in incoming {
            let value = self.parts_of(ir, pair)?[part];
            ir.add_incoming(phi, value, from);
        }
        inherit_attachments(ir, phi, pairs);
        Ok(phi)
    }
}

/// The one value that a web of phis and selects starts from, if there is only one; and that web.
fn sole_root(ir: &Module, start: ValueId) -> Option<(ValueId, FxHashSet<ValueId>)> {
    let (mut root, mut web, mut pending) = (None, FxHashSet::from_iter([start]), vec![start]);
    while let Some(choice) = pending.pop() {
        for &operand in &ir[choice].operands[usize::from(ir[choice].op == Op::Select)..] {
            let source = strip(ir, strip(ir, operand, Op::GetElementPtr), Op::AddrSpaceCast);
            if matches!(ir.op(source), Some(Op::Phi | Op::Select)) {
                pending.extend(web.insert(source).then_some(source));
            } else if *root.get_or_insert(source) != source {
                return None;
            }
        }
    }
    Some((root?, web))
}

/// Code that cannot be reached may go round in a circle.
fn strip(ir: &Module, mut pointer: ValueId, op: Op) -> ValueId {
    let mut passed = FxHashSet::default();
    while ir.op(pointer) == Some(op) && passed.insert(pointer) {
        pointer = ir.operands(pointer)[0];
    }
    pointer
}
