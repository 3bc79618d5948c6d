//! Lets flat and global accesses whose addresses are one base plus different constants share one sum, with the rest
//! in their offset fields.
//!
//! ```text
//! load (%p + 4096), 0          %q = %p + 6144
//! load (%p + 6144), 0     =>   load %q, -2048;  load %q, 0
//! ```

use amdgpu_facts::op::*;
use rustc_hash::FxHashMap;

use crate::prelude::*;

/// The accesses of one opcode and base.
struct Relatives {
    base: [RegPart; 2],
    /// In their order, with their constants.
    members: Vec<(Inst, i64)>,
}

#[derive(Default)]
pub struct SharedBases {
    groups: Vec<Relatives>,
    /// For each access, its group and its place in it. One whose address the others have taken is dropped.
    places: FxHashMap<Inst, (usize, usize)>,
}

/// The halves of the base and the constant, if `address` is the 64-bit sum of the two.
fn split_sum(func: &Function, address: Operand) -> Option<([RegPart; 2], i64)> {
    let def = |operand: Operand, opcode: Opcode| {
        func.only_definer(operand.as_reg()?).map(|def| &func[def]).filter(|def| def.opcode() == opcode)
    };
    let pair = def(address, REG_SEQUENCE).filter(|pair| pair.num_operands() == 5)?;
    let (low, high) = (def(pair.op(1), V_ADD_CO_U32_e64)?, def(pair.op(3), V_ADDC_U32_e64)?);
    let moved = |operand: Operand| operand.as_imm().or_else(|| def(operand, S_MOV_B32)?.op(1).as_imm());
    let split = |add: &InstData, constant: &dyn Fn(Operand) -> Option<i64>| {
        let (value, base) =
            [(2, 3), (3, 2)].into_iter().find_map(|(one, other)| Some((constant(add.op(one))?, add.op(other))))?;
        base.is_reg().then(|| (base.part(), value))
    };
    let (low, high) = (split(low, &moved)?, split(high, &Operand::as_imm)?);
    Some(([low.0, high.0], i64::from(low.1 as u32) | high.1 << 32))
}

impl SharedBases {
    pub fn new(func: &Function, block: Block) -> SharedBases {
        let (mut found, mut by_base) = (SharedBases::default(), FxHashMap::default());
        for inst in func.insts(block).filter(|&inst| func[inst].is_flat() && !func[inst].is_flat_scratch()) {
            let Some((base, constant)) = func[inst].named(Name::Vaddr).and_then(|address| split_sum(func, address))
            else {
                continue;
            };
            let group = *by_base.entry((func[inst].opcode(), base)).or_insert_with(|| {
                found.groups.push(Relatives { base, members: Vec::new() });
                found.groups.len() - 1
            });
            found.places.insert(inst, (group, found.groups[group].members.len()));
            found.groups[group].members.push((inst, constant));
        }
        found
    }

    /// Gives `inst`, and the later accesses in reach, the address of the farthest of them.
    pub fn share(&mut self, func: &mut Function, inst: Inst) -> Option<()> {
        let &(group, place) = self.places.get(&inst)?;
        let (Relatives { base, members }, st) = (&self.groups[group], func.st());
        let own = Some(members[place].1).filter(|&own| own != 0 && func[inst].named_imm(Name::Offset) == 0)?;
        let is_global = func[inst].is_flat_global();
        let fits = |offset: i64| offset == 0 || st.fits_flat_offset(offset, is_global);
        let open: Vec<(Inst, i64)> =
            members[place..].iter().copied().filter(|member| func[member.0].named_imm(Name::Offset) == 0).collect();
        let in_reach = open.iter().filter(|member| member.1 != own && fits(own.wrapping_sub(member.1)));
        let &(anchor, anchored) = in_reach.rev().max_by_key(|member| own.abs_diff(member.1))?;

        let out = &mut func.emitter(inst);
        let [low, high] = [anchored as i32, (anchored >> 32) as i32].map(|half| match st.is_inline_32(half.into()) {
            true => Operand::from(half),
            false => out.value(class::SReg_32, S_MOV_B32, ops![half]).into(),
        });
        let ([carry, unused], sums) = (out.new_regs(out.wave().mask_class), out.new_regs::<2>(class::VGPR_32));
        out.add(build(V_ADD_CO_U32_e64).def(sums[0]).def(carry).ops(ops![base[0], low, 0]));
        out.add(build(V_ADDC_U32_e64).def(sums[1]).dead_def(unused).ops(ops![base[1], high, carry.killed(), 0]));
        let class = out.vgpr_pair_class();
        let address = out.new_reg(class);
        out.join(address, sums[0], sums[1]);
        for (member, offset) in
            open.into_iter().map(|member| (member.0, member.1.wrapping_sub(anchored))).filter(|member| fits(member.1))
        {
            let (address_at, offset_at) = (func.named(member, Name::Vaddr)?, func.named(member, Name::Offset)?);
            func.set_reg(address_at, address);
            func.set_kill(address_at, false);
            func.set_imm(offset_at, offset);
            func.did(&[member], || {
                "shares its address with its neighbours, and has the difference in its offset".into()
            });
        }
        self.places.remove(&anchor).map(drop)
    }
}
