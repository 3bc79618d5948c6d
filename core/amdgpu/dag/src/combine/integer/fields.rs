//! Extraction of a field of bits. The hardware reads five bits of its offset and of its width.

use super::*;

rewrites! { pub(super) FIELD(c, d, node, at, ty):
    empty() if five_bits(d, node, 2)? == 0 => at.zero(ty);
    at_bottom(x) if five_bits(d, node, 1)? == 0 => {
        let (width, is_signed) = (five_bits(d, node, 2)?, d.op(node) == node::BFE_I32);
        match is_signed {
            _ if d.sign_bits(x) >= 32 - width + u32::from(is_signed) => x,
            true => at.sign_extend_in_place(x, Ty::int(width)),
            false => at.zero_extend_in_place(x, Ty::int(width)),
        }
    };
    of_constant((Int k)) => {
        let (offset, width) = place(d, node)?;
        let field = k.extract(offset, width.min(32 - offset));
        at.constant(ty, &if d.op(node) == node::BFE_I32 { field.sext(32) } else { field.zext(32) })
    };
    at_top(x) => {
        let (offset, width) = place(d, node)?;
        // Any instruction can select the high half of an operand.
        need!(offset + width >= 32 && !(has(d, Feature::Sdwa) && (offset, width) == (16, 16)));
        at.shift_by(if d.op(node) == node::BFE_I32 { Op::Sra } else { Op::Srl }, x, offset)
    };
    demand_field;
}

fn five_bits(d: &Dag, node: Node, slot: usize) -> Option<u32> {
    Some(d.u64(d.arg(node, slot))? as u32 % 32)
}

/// The offset and the width.
fn place(d: &Dag, node: Node) -> Option<(u32, u32)> {
    five_bits(d, node, 1).zip(five_bits(d, node, 2))
}

/// Simplifies the source. To llc this is no change of the node itself.
fn demand_field(c: &Combiner, node: Node) -> Option<Value> {
    let (source, (offset, width)) = (c.d.arg(node, 0), place(c.d, node)?);
    need!(c.d.has_one_use(source));
    let demand = c.d.probe(source).demand(Int::low_ones(32, width).shl(offset));
    if let Some(smaller) = demand.with_smaller_constant() {
        c.substitute(source, smaller);
    } else if let Some(rewrite) = demand.rewrite_for_bits() {
        c.substitute(rewrite.old, rewrite.new);
    }
    None
}
