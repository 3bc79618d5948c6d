//! Counts the 32-bit registers that are live at each instruction, at any stage of compilation.

use std::cell::RefCell;

use amdgpu::prelude::{ClassKind, Function, GcnFunction, Inst, Operand, Reg, op};
use amdgpu_facts::bank;
use api::{Pressure, make};
use fixedbitset::FixedBitSet;
use mir::{Arrange, Block};
use rustc_hash::FxHashMap;

/// Physical registers take the first places: VGPRs, AGPRs, then SGPRs, each bank this many.
const BANK: usize = 256;
const MAX_REGISTER_BITS: u64 = 1024;
/// Past this many bits of live sets, a function is not measured.
const MAX_BITS: usize = 1 << 28;

/// The pressure along a function.
#[derive(Clone, Default)]
pub(crate) struct Measured {
    /// For each instruction in layout order. A function that is too large, or still without banks, has none.
    pub figures: Vec<Pressure>,
    /// For vector registers, then for scalar ones.
    pub peaks: [Peak; 2],
}

#[derive(Clone, Default)]
pub(crate) struct Peak {
    /// The first place in `figures` with the highest one.
    pub position: usize,
    pub live: Vec<Value>,
    /// How many registers of this kind the allocator may use.
    pub budget: u32,
}

/// A register, or as much of it as is live.
#[derive(Clone)]
pub(crate) struct Value {
    pub name: String,
    pub size: u32,
    /// The place and the opcode of the instruction that writes it.
    pub definition: Option<(usize, &'static str)>,
}

/// Gives each 32-bit piece of each register a place in a bit set.
struct Pieces<'f> {
    func: &'f Function,
    /// For each virtual register, its first place. One more ends the last.
    starts: Vec<usize>,
    is_scalar: FixedBitSet,
    /// The places of the physical registers met so far.
    physical: RefCell<FxHashMap<Reg, std::ops::Range<usize>>>,
}

impl<'f> Pieces<'f> {
    fn new(func: &'f Function) -> Pieces<'f> {
        let mut starts = vec![3 * BANK];
        let mut is_scalar = FixedBitSet::with_capacity(3 * BANK);
        is_scalar.insert_range(2 * BANK..);
        for reg in func.virt_regs() {
            let ((bits, is_sgpr), start) = (needs(func, reg).unwrap_or_default(), is_scalar.len());
            is_scalar.grow(start + bits.div_ceil(32) as usize);
            is_scalar.set_range(start.., is_sgpr);
            starts.push(is_scalar.len());
        }
        Pieces { func, starts, is_scalar, physical: RefCell::default() }
    }

    fn whole(&self, reg: Reg) -> std::ops::Range<usize> {
        if !reg.is_virt() {
            return self
                .physical
                .borrow_mut()
                .entry(reg)
                .or_insert_with(|| physical(self.func.facts.reg_name(reg)))
                .clone();
        }
        self.starts[reg.index()]..self.starts[reg.index() + 1]
    }

    fn of(&self, operand: Operand) -> std::ops::Range<usize> {
        let (facts, whole) = (self.func.facts, self.whole(operand.reg()));
        if !operand.reg().is_virt() || operand.sub().is_none() {
            return whole;
        }
        let first = whole.start + facts.sub_reg_offset(operand.sub()) as usize / 32;
        first.min(whole.end)..whole.end.min(first + facts.sub_reg_bits(operand.sub()).div_ceil(32) as usize)
    }

    /// A tuple of physical registers is named by its ends.
    fn name(&self, reg: Reg) -> String {
        let name = self.func.show_reg(reg).to_string();
        match name.split('_').collect::<Vec<_>>()[..] {
            [first, _, .., last] if !reg.is_virt() => format!("{first}…{last}"),
            _ => name,
        }
    }
}

/// The bits that a virtual register takes, and whether they are scalar. `None` for a generic one that has no bank yet.
fn needs(func: &Function, reg: Reg) -> Option<(u32, bool)> {
    match (func.class_of(reg), func[reg].bank, func[reg].ty) {
        _ if !func.is_mentioned(reg) => Some((0, false)),
        (Some(class), ..) => Some((class.bits(), class.is_sgpr())),
        (None, Some(bank::VCC), _) => Some((func.wave().mask_class.bits(), true)),
        (None, Some(own), Some(ty)) => Some((ty.size_in_bits().min(MAX_REGISTER_BITS) as u32, own == bank::SGPR)),
        _ => None,
    }
}

/// The places of a register named as `vgpr4_vgpr5` is. Special registers have none.
fn physical(name: &str) -> std::ops::Range<usize> {
    let place = |part: &str| {
        let bank = ["vgpr", "agpr", "sgpr"].iter().position(|bank| part.starts_with(bank))?;
        part[4..].parse::<usize>().ok().filter(|&number| number < BANK).map(|number| bank * BANK + number)
    };
    let mut places = name.split('_').filter_map(place);
    places.next().map_or(0..0, |first| first..places.next_back().unwrap_or(first) + 1)
}

struct Live<'p> {
    pieces: &'p Pieces<'p>,
    set: FixedBitSet,
    /// Vector, then scalar.
    counts: [u32; 2],
}

impl<'p> Live<'p> {
    /// What is live at the end of `block`.
    fn leaving(pieces: &'p Pieces<'p>, block: Block, live_in: &[FixedBitSet]) -> Live<'p> {
        let func = pieces.func;
        let mut set = FixedBitSet::with_capacity(pieces.is_scalar.len());
        func[block].succs().iter().for_each(|next| set.union_with(&live_in[next.as_u32() as usize]));
        let scalar = set.intersection_count(&pieces.is_scalar);
        let mut live = Live { pieces, counts: [(set.count_ones(..) - scalar) as u32, scalar as u32], set };
        let phis = func[block].succs().iter().flat_map(|&next| func.phis(next));
        for (_, value, _) in phis.flat_map(|phi| func[phi].phi_inputs()).filter(|input| input.2 == block) {
            live.put(value, true);
        }
        live
    }

    fn put(&mut self, operand: Operand, is_live: bool) {
        for place in self.pieces.of(operand).filter(|_| operand.reg() != Reg::NONE) {
            if self.set[place] != is_live {
                self.set.set(place, is_live);
                let count = &mut self.counts[usize::from(self.pieces.is_scalar[place])];
                *count = if is_live { *count + 1 } else { *count - 1 };
            }
        }
    }

    /// Steps from after `inst` to before it, and gives the most that is live on the way.
    fn step_back(&mut self, inst: Inst) -> Pressure {
        let data = &self.pieces.func[inst];
        if data.opcode() == op::BUNDLE || data.name().starts_with("DBG_") {
            return make!(Pressure { vgprs: self.counts[0], sgprs: self.counts[1] });
        }
        data.defs().for_each(|def| self.put(def, true));
        let after = self.counts;
        data.defs().for_each(|def| self.put(def, false));
        if data.opcode() != op::PHI {
            data.uses().filter(|used| !used.is_undef()).for_each(|used| self.put(used, true));
        }
        make!(Pressure { vgprs: after[0].max(self.counts[0]), sgprs: after[1].max(self.counts[1]) })
    }
}

pub(super) fn measure(func: &Function) -> Measured {
    let pieces = Pieces::new(func);
    let size = pieces.is_scalar.len();
    let lacks_banks = func.virt_regs().any(|reg| needs(func, reg).is_none());
    if func.num_blocks() == 0 || lacks_banks || (size as u64) * (func.block_capacity() as u64) > MAX_BITS as u64 {
        return Measured::default();
    }
    let blocks = func.block_list();
    let mut live_in = vec![FixedBitSet::with_capacity(size); func.block_capacity()];
    loop {
        let (mut figures, mut changed) = (Vec::new(), false);
        for &block in blocks.iter().rev() {
            let mut live = Live::leaving(&pieces, block, &live_in);
            figures.extend(func.all_insts(block).rev().map(|inst| live.step_back(inst)));
            let known = &mut live_in[block.as_u32() as usize];
            changed |= live.set != *known && !func[block].preds().is_empty();
            *known = live.set;
        }
        if !changed {
            figures.reverse();
            let peaks = [false, true].map(|is_scalar| peak(&pieces, &live_in, &figures, is_scalar).unwrap_or_default());
            return Measured { figures, peaks };
        }
    }
}

fn peak(pieces: &Pieces, live_in: &[FixedBitSet], figures: &[Pressure], is_scalar: bool) -> Option<Peak> {
    let func = pieces.func;
    let of_kind = |pressure: &Pressure| if is_scalar { pressure.sgprs } else { pressure.vgprs };
    let insts: Vec<(Block, Inst)> =
        func.blocks().flat_map(|block| func.all_insts(block).map(move |inst| (block, inst))).collect();
    let highest = figures.iter().map(of_kind).max()?;
    let position = figures.iter().position(|pressure| of_kind(pressure) == highest)?;
    let (block, inst) = insts[position];

    let mut live = Live::leaving(pieces, block, live_in);
    for later in func.all_insts(block).rev().take_while(|&later| later != inst) {
        live.step_back(later);
    }
    // The figure is that of the moment after the instruction, or of the one before it.
    let mut before = Live { pieces, set: live.set.clone(), counts: live.counts };
    before.step_back(inst);
    let mut written = position;
    if before.counts[usize::from(is_scalar)] == highest {
        live = before;
    } else {
        func[inst].defs().for_each(|def| live.put(def, true));
        written += 1;
    }
    let mut places = live.set;
    if is_scalar {
        places.intersect_with(&pieces.is_scalar);
    } else {
        places.difference_with(&pieces.is_scalar);
    }

    let (vgprs, agprs) = func.info().max_vgprs_and_agprs();
    let budget = if is_scalar { func.info().max_sgprs() } else { vgprs + agprs };
    Some(Peak { position, live: values(pieces, places, &insts, written), budget })
}

/// Gathers `places` into registers, as the instructions from `insts[next]` on read them.
fn values(pieces: &Pieces, mut places: FixedBitSet, insts: &[(Block, Inst)], next: usize) -> Vec<Value> {
    let func = pieces.func;
    let plain = insts.iter().map(|&(_, inst)| &func[inst]).enumerate().filter(|(_, data)| data.opcode() != op::BUNDLE);
    let mut writers = vec![None; places.len()];
    for (position, data) in plain.clone().take_while(|&(position, _)| position < next) {
        for def in data.defs().filter(|def| def.reg() != Reg::NONE) {
            writers[pieces.of(def)].fill(Some((position, data.name())));
        }
    }
    // A loop leads back to the readers above. What nothing reads has just been written.
    let readers =
        plain.clone().skip_while(|&(position, _)| position < next).chain(plain).flat_map(|(_, data)| data.uses());
    let last_defs = insts[..next].last().into_iter().flat_map(|&(_, inst)| func[inst].defs());
    let mut values = Vec::new();
    for reg in readers.chain(last_defs).map(|operand| operand.reg()).filter(|&reg| reg != Reg::NONE) {
        let whole = pieces.whole(reg);
        let size = places.count_ones(whole.clone()) as u32;
        if size > 0 {
            let definition = whole.clone().filter(|&place| places[place]).filter_map(|place| writers[place]).max();
            values.push(Value { name: pieces.name(reg), size, definition });
            places.remove_range(whole);
            if places.is_clear() {
                break;
            }
        }
    }
    values.arrange_by_key(|value| (std::cmp::Reverse(value.size), value.definition));
    values
}
