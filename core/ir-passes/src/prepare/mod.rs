//! Reshapes a function for an instruction selector that sees one block at a time. Work that costs nothing where it is
//! used, such as an offset or a negation, is repeated in the blocks that use it, and needless blocks go.
//!
//! ```text
//! entry: %q = getelementptr i32, ptr addrspace(3) %p, i32 4        entry:
//! then:  %v = load i32, ptr addrspace(3) %q                   =>   then:  %sunkaddr = getelementptr i8, ptr addrspace(3) %p, i32 16
//!                                                                         %v = load i32, ptr addrspace(3) %sunkaddr
//! ```
//!
//! llc has more rules, for targets on which a branch is cheap or a comparison has one flags register. AMDGPU reaches none
//! of them: it never turns a select into a branch, splits a condition, sinks a comparison or a mask, guards a count of
//! zeros, splits a large offset, or promotes an extension towards a load.

mod address;
mod bit_reverse;
mod blocks;
mod calls;
mod comparisons;
mod counters;
mod division;
mod loads;
mod phi_types;
mod records;
mod returns;
mod sinking;
mod switches;

use std::cell::OnceCell;
use std::rc::Rc;

use ir::Metadata;
use ir_analysis::costs;
use ir_analysis::legality::{Legality, ValueType};
use ir_analysis::values::Scope;

use crate::edit::split::Shape;
use crate::prelude::*;
use crate::simplify::simplify;

const NO_BRANCH_FOLDING: Flag<bool> =
    Flag::switch("disable-cgp-branch-opts", false, "codegenprepare leaves branches on constants.");
const NO_SELECT_RUNS: Flag<bool> =
    Flag::switch("disable-cgp-select2branch", false, "codegenprepare looks at each select alone, never as a branch.");
const SECTION_PREFIXES: Flag<bool> =
    Flag::switch("profile-guided-section-prefix", true, "Gives hot and cold functions sections of their own.");

/// Past this many blocks llc visits them in another order.
const MAX_BLOCKS: usize = 10_000;
const MAX_LOOP_DEPTH: usize = 128;
/// How many instructions all sweeps together may visit. Each carry starts a new sweep.
const MAX_VISITS: usize = 50_000_000;

pub static PASS: Pass = Pass {
    name: "codegenprepare",
    title: "CodeGen Prepare",
    sentence: "Moves addresses, casts and modifiers next to their users, and merges needless blocks.",
    optional: true,
    flags: &[
        NO_BRANCH_FOLDING.spec,
        NO_SELECT_RUNS.spec,
        SECTION_PREFIXES.spec,
        address::NO_MERGING.spec,
        address::MERGES_BASES.spec,
        address::MERGES_INDICES.spec,
        address::MERGES_OFFSETS.spec,
        address::NEW_PHIS.spec,
        address::NEW_SELECTS.spec,
        address::MAX_USERS.spec,
        blocks::NO_DEAD_PHIS.spec,
        blocks::NO_PREHEADERS.spec,
        blocks::RARITY.spec,
        phi_types::ENABLED.spec,
    ],
    run: Run::Function(run),
    ..Pass::BASE
};

/// The target's answers, besides its [costs](costs::Hooks).
pub trait Hooks {
    /// A width at which division is slow, and a narrower one that is worth a test at run time.
    fn division_shortcut(&self) -> Option<(u32, u32)>;
    /// Whether `value` costs nothing as an operand, once it is in its user's block.
    fn is_modifier(&self, ir: &Module, value: ValueId) -> bool;
    fn has_free_abs(&self, ty: ValueType) -> bool;
    /// Whether this function may end in a tail call.
    fn allows_tail_calls(&self) -> bool;
}

/// The function that is being prepared. Its rules say whether they have changed it.
struct Site<'a> {
    ir: &'a mut Module,
    function: GlobalId,
    cx: &'a Context,
    hooks: Rc<dyn Hooks>,
    target: Rc<dyn costs::Hooks>,
    legality: &'static Legality,
    is_optimised_for_size: bool,
    /// Dropped when the blocks change.
    shape: OnceCell<Shape>,
    /// The instruction to visit next.
    next: Option<ValueId>,
    /// The sweep must start again from the entry.
    restarts: bool,
    /// Instructions that a rule made, and another would undo.
    settled: FxHashSet<ValueId>,
    /// The copy of each address in this block.
    local_addresses: FxHashMap<ValueId, ValueId>,
    widened: address::Widened,
}

fn run(ir: &mut Module, function: GlobalId, cx: &mut Context) -> Result<()> {
    refuse_unsupported(ir, function)?;
    if cx.get(SECTION_PREFIXES) {
        choose_section(ir, function);
    }
    let target = cx.hooks::<dyn costs::Hooks>();
    let mut site = Site {
        is_optimised_for_size: ["optsize", "minsize"].iter().any(|attr| ir.func(function).has_attr(attr)),
        ir,
        function,
        cx,
        hooks: cx.hooks(),
        legality: target.legality(),
        target,
        shape: OnceCell::new(),
        next: None,
        restarts: false,
        settled: FxHashSet::default(),
        local_addresses: FxHashMap::default(),
        widened: address::Widened::default(),
    };

    // llc does not tell its loops and frequencies of the blocks that division adds, and that shows.
    let survey = blocks::Survey::new(site.ir, function);
    let mut has_changed = site.shorten_divisions();
    has_changed |= site.erase_assumptions();
    has_changed |= site.bypass_empty_blocks(&survey);
    let (max_sweeps, mut sweeps) = ((MAX_VISITS / site.ir.body(function).count().max(1)).max(10), 0);
    while site.sweep()? | site.retype_phis() {
        sweeps += 1;
        if sweeps > max_sweeps {
            let error = Error::unsupported(format_args!("more than {max_sweeps} sweeps of codegenprepare"));
            return Err(error.at(site.ir[function].span));
        }
        site.join_straight_runs(true);
        has_changed = true;
    }
    if !cx.get(NO_BRANCH_FOLDING) && (site.fold_branches() || has_changed) {
        site.join_straight_runs(false);
    }
    site.place_records();
    site.place_probes();
    Ok(())
}

/// The manager asks this before any pass too, since those on loops would spend minutes on such a function first.
pub(crate) fn check_size(ir: &Module, function: GlobalId) -> Result<()> {
    let blocks = ir.blocks(function);
    let refuse = |what: &str, block: BlockId| Err(Error::unsupported(what).at(ir[ir.end(block)].span));
    if blocks.len() > MAX_BLOCKS {
        return refuse("codegenprepare on more than 10,000 blocks", blocks[0]);
    }
    if blocks.len() > MAX_LOOP_DEPTH {
        let loops = Shape::new(ir, function).loops;
        if let Some(&block) = blocks.iter().find(|&&block| loops.enclosing(block).nth(MAX_LOOP_DEPTH).is_some()) {
            return refuse("loops that nest more than 128 deep", block);
        }
    }
    Ok(())
}

fn refuse_unsupported(ir: &Module, function: GlobalId) -> Result<()> {
    check_size(ir, function)?;
    let blocks = ir.blocks(function);
    let refuse = |what: &str, block: BlockId| Err(Error::unsupported(what).at(ir[ir.end(block)].span));
    if ir.module_flag("ProfileSummary").is_some() {
        return refuse("profile data", blocks[0]);
    }
    match blocks.iter().find(|&&block| ir[ir.end(block)].op == Op::IndirectBr) {
        Some(&block) => refuse("indirectbr in codegenprepare", block),
        None => Ok(()),
    }
}

fn choose_section(ir: &mut Module, function: GlobalId) {
    let choices = [("hot", "hot"), ("cold", "unlikely")];
    let Some((_, prefix)) = choices.into_iter().find(|(attr, _)| ir.func(function).has_attr(attr)) else { return };
    let words = ["section_prefix", prefix].map(|word| ir.intern_md(Metadata::String(word.into())));
    let (kind, node) = (ir.intern_kind("section_prefix"), ir.tuple_of(&words));
    ir.global_mut(function).attachments.set(kind, Some(node));
}

impl Site<'_> {
    fn shape(&self) -> &Shape {
        self.shape.get_or_init(|| Shape::new(self.ir, self.function))
    }

    fn value_type(&self, value: ValueId) -> ValueType {
        ValueType::of(self.ir, self.ir.value_type(value))
    }

    /// Puts an instruction at `pos` for the sake of `origin`, without a debug location.
    fn insert(&mut self, pos: Pos, draft: Draft, name: &str, origin: ValueId) -> ValueId {
        let inst = self.ir.insert(pos, draft, name);
        self.ir.set_origin(inst, origin);
        inst
    }

    fn sweep(&mut self) -> Result<bool> {
        let mut has_changed = false;
        for block in self.ir.blocks(self.function).to_vec() {
            has_changed |= self.visit_block(block)?;
            if std::mem::take(&mut self.restarts) {
                break;
            }
        }
        Ok(has_changed)
    }

    fn visit_block(&mut self, block: BlockId) -> Result<bool> {
        let mut has_changed = false;
        self.local_addresses.clear();
        self.next = self.ir[block].first;
        while let Some(inst) = self.next {
            self.next = self.ir.next(inst);
            has_changed |= self.visit(inst)?;
            if self.restarts {
                return Ok(true);
            }
            if self.next.is_some_and(|next| !self.ir[next].is_placed()) {
                self.local_addresses.clear();
                self.next = self.ir[block].first;
            }
        }
        has_changed |= self.form_bit_reversals(block);
        Ok(has_changed | self.copy_return_to_tail_calls(block))
    }

    fn visit(&mut self, inst: ValueId) -> Result<bool> {
        self.point_records_at_local_addresses(inst);
        if self.settled.contains(&inst) {
            return Ok(false);
        }
        let op = self.ir[inst].op;
        let has_changed = match op {
            Op::Phi => return Ok(self.simplify_phi(inst)),
            Op::Load | Op::Store | Op::AtomicRmw | Op::CmpXchg => return Ok(self.visit_access(inst)),
            Op::Freeze => return Ok(self.freeze_before_comparing(inst)),
            _ if op.is_cast() => return Ok(self.visit_cast(inst)),
            Op::ICmp | Op::FCmp => self.visit_comparison(inst),
            Op::URem => self.count_remainder(inst),
            Op::LShr | Op::AShr => self.sink_shift(inst),
            Op::GetElementPtr => self.drop_zero_offset(inst),
            _ => false,
        };
        if has_changed || self.sink_modifiers(inst) {
            return Ok(true);
        }
        match op {
            Op::Call => return self.visit_call(inst),
            Op::Switch => return Ok(self.widen_switch(inst) | self.reuse_switch_condition(inst)),
            Op::Select if !self.cx.get(NO_SELECT_RUNS) => self.skip_selects_like(inst),
            _ => {}
        }
        Ok(false)
    }

    fn simplify_phi(&mut self, phi: ValueId) -> bool {
        let Some(value) = simplify(self.ir, Scope::new(self.cx), phi) else { return false };
        self.cx.did(phi, || "erased: it always has one value");
        self.ir.replace(phi, value);
        true
    }

    fn visit_access(&mut self, inst: ValueId) -> bool {
        let op = self.ir[inst].op;
        if matches!(op, Op::Load | Op::Store) {
            self.ir.set_attachment(inst, "invariant.group", None);
        }
        let is_masked = op == Op::Load && self.mask_load(inst);
        let (Some(address), Some(ty)) = (self.ir[inst].address(), self.ir.accessed_type(inst)) else { return false };
        is_masked | self.sink_address(inst, address, ty)
    }

    /// llc takes a run of selects on one condition as one candidate for a branch, and so tries nothing on the later ones.
    fn skip_selects_like(&mut self, first: ValueId) {
        let condition = self.ir[first].operands[0];
        while let Some(next) = self.next
            && matches!(self.ir.as_op(next, Op::Select), Some([same, _, _]) if same == condition)
        {
            self.point_records_at_local_addresses(next);
            self.next = self.ir.next(next);
        }
    }
}
