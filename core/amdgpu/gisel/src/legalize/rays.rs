//! Tests of a ray against the nodes of a bounding volume hierarchy. The opcode that selection will give is chosen here, with
//! the layout of the ray in registers.

use amdgpu_dag::shared::NOT_ON_THIS_CPU;
use amdgpu_dag::shared::images::{RayForm, wide_ray_opcode};
use mir::NewInst;

use super::Cpu;
use super::prelude::*;

const V3S32: Llt = Llt::vector(3, S32);

/// `kind` follows `llvm.amdgcn.image.bvh`.
pub(super) fn lower(cpu: &Cpu, m: Site, kind: &str) -> Option<Done> {
    let test = match kind {
        ".intersect.ray" if m.has_shape(1, 6) && has_three_dimensions(m) => one_node(m),
        ".intersect.ray" => return Some(Malformed),
        _ if m.has_shape(3, 7) => several_nodes(m, kind),
        _ => return Some(Malformed),
    };
    let test = cpu.check(m, test.ok_or_else(|| Error::input(NOT_ON_THIS_CPU)))?;
    m.emit(m.read(|func| test.mems(&func[m.inst].mems)));
    Some(Replaced)
}

fn has_three_dimensions(m: Site) -> bool {
    let [origin, direction, inverse] = [4, 5, 6].map(|index| m.ty(m.reg(index)));
    origin == V3S32 && direction == inverse && [V3S32, V3S32.with_bits(16)].contains(&direction)
}

fn one_node(m: Site) -> Option<NewInst> {
    let [result, _, node, extent, origin, direction, inverse, descriptor] = m.regs();
    let (is_far, is_short) = (m.bits(node) == 64, m.ty(direction).element_bits == 16);
    let RayForm { opcode, takes_vectors, is_scattered } = RayForm::of(&st(m), is_far, is_short)?;
    let whole = |vector: Reg| {
        let dwords = m.split(S32, vector);
        if takes_vectors { vec![m.join(V3S32, &dwords)] } else { dwords }
    };
    let mut ray = if is_far && !takes_vectors { m.split(S32, node) } else { vec![node] };
    ray.push(extent);
    ray.extend(whole(origin));
    if is_short {
        let [forth, back] = [direction, inverse].map(|vector| m.split(S16, vector));
        if takes_vectors {
            ray.push(m.join(V3S32, &[0, 1, 2].map(|lane| m.bitcast(S32, m.join(V2S16, &[back[lane], forth[lane]])))));
        } else {
            ray.extend([forth, back].concat().chunks(2).map(|pair| m.join(S32, pair)));
        }
    } else {
        ray.extend([direction, inverse].into_iter().flat_map(whole));
    }
    if !is_scattered {
        ray = vec![m.join(S32.with_lanes(ray.len() as u32), &ray)];
    }
    let test = build(G_AMDGPU_BVH_INTERSECT_RAY).def(result).imm(opcode.0.into());
    Some(test.ops(ray.into_iter().map(Operand::from)).reg(descriptor).imm(is_short.into()))
}

fn several_nodes(m: Site, kind: &str) -> Option<NewInst> {
    let opcode = wide_ray_opcode(&st(m), kind)?;
    let [hits, new_origin, new_direction, _, node, extent, instances] = m.regs();
    let limits = m.join(V2S32, &[extent, m.anyext(S32, instances)]);
    let generic = if kind.starts_with('8') { G_AMDGPU_BVH8_INTERSECT_RAY } else { G_AMDGPU_BVH_DUAL_INTERSECT_RAY };
    let test = build(generic).def(hits).def(new_origin).def(new_direction).imm(opcode.0.into()).reg(node).reg(limits);
    Some(test.ops((7..11).map(|index| m.reg(index).into())))
}
