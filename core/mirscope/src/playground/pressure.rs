//! Counts the 32-bit registers that are live at each instruction, at any stage of compilation.

use amdgpu::prelude::{ClassKind, Function, Inst, Operand, Reg, op};
use api::{Pressure, make};
use fixedbitset::FixedBitSet;

/// Physical registers take the first places: VGPRs, AGPRs, then SGPRs, each bank this many.
const BANK: usize = 256;
/// Past this many bits of live sets, a function is not measured.
const MAX_BITS: usize = 1 << 28;

/// Gives each 32-bit piece of each register a place in a bit set.
struct Pieces<'f> {
    func: &'f Function,
    /// For each virtual register, its first place. One more ends the last.
    starts: Vec<usize>,
    is_scalar: FixedBitSet,
}

impl<'f> Pieces<'f> {
    fn new(func: &'f Function) -> Pieces<'f> {
        let mut starts = vec![3 * BANK];
        let mut is_scalar = FixedBitSet::with_capacity(3 * BANK);
        is_scalar.insert_range(2 * BANK..);
        for reg in func.virt_regs() {
            let (class, start) = (func.class_of(reg).filter(|_| func.is_mentioned(reg)), is_scalar.len());
            is_scalar.grow(start + class.map_or(0, |class| class.bits().div_ceil(32) as usize));
            is_scalar.set_range(start.., class.is_some_and(|class| class.is_sgpr()));
            starts.push(is_scalar.len());
        }
        Pieces { func, starts, is_scalar }
    }

    fn of(&self, operand: Operand) -> std::ops::Range<usize> {
        let (facts, reg) = (self.func.facts, operand.reg());
        if !reg.is_virt() {
            return physical(facts.reg_name(reg));
        }
        let whole = self.starts[reg.index()]..self.starts[reg.index() + 1];
        if operand.sub().is_none() {
            return whole;
        }
        let first = whole.start + facts.sub_reg_offset(operand.sub()) as usize / 32;
        first.min(whole.end)..whole.end.min(first + facts.sub_reg_bits(operand.sub()).div_ceil(32) as usize)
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

impl Live<'_> {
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

/// One figure for each instruction in layout order, or none for a function that is too large.
pub(super) fn measure(func: &Function) -> Vec<Pressure> {
    let pieces = Pieces::new(func);
    let size = pieces.is_scalar.len();
    if func.num_blocks() == 0 || (size as u64) * (func.block_capacity() as u64) > MAX_BITS as u64 {
        return Vec::new();
    }
    let blocks = func.block_list();
    let mut live_in = vec![FixedBitSet::with_capacity(size); func.block_capacity()];
    loop {
        let (mut figures, mut changed) = (Vec::new(), false);
        for &block in blocks.iter().rev() {
            let mut set = FixedBitSet::with_capacity(size);
            func[block].succs().iter().for_each(|next| set.union_with(&live_in[next.as_u32() as usize]));
            let scalar = set.intersection_count(&pieces.is_scalar);
            let mut live = Live { pieces: &pieces, counts: [(set.count_ones(..) - scalar) as u32, scalar as u32], set };
            let phis = func[block].succs().iter().flat_map(|&next| func.phis(next));
            for (_, value, _) in phis.flat_map(|phi| func[phi].phi_inputs()).filter(|input| input.2 == block) {
                live.put(value, true);
            }
            figures.extend(func.all_insts(block).rev().map(|inst| live.step_back(inst)));
            let known = &mut live_in[block.as_u32() as usize];
            changed |= live.set != *known && !func[block].preds().is_empty();
            *known = live.set;
        }
        if !changed {
            figures.reverse();
            return figures;
        }
    }
}
