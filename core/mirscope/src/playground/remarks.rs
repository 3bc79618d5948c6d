//! Follows each remark through the later passes: to the instructions that take over from its own, and for as long as
//! it is true.

use mir::{Function, Inst, InstData, Opcode, Remark, Topic, op};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::{SmallVec, smallvec};

use super::known_bugs::{self, Bug};

type Insts = SmallVec<[Inst; 2]>;

/// Where a remark stands at some time.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Standing {
    /// Beside these. With none, its instruction is gone.
    At(Insts),
    Untrue,
}

#[derive(Clone)]
pub(crate) struct Noted {
    pub function: usize,
    pub step: usize,
    pub remark: Remark,
    pub bug: Option<&'static Bug>,
    /// At the end of its own step.
    pub at_first: Standing,
    /// At the end of the stage.
    pub at_last: Standing,
    /// What its instruction was at the end of its own step.
    opcode: Opcode,
}

impl Noted {
    /// `None` for a remark on no instruction.
    pub fn new(function: usize, step: usize, func: &Function, mut remark: Remark) -> Option<Noted> {
        let inst = *remark.insts.first()?;
        let bug = if let Topic::Bug(number) = remark.topic { known_bugs::numbered(number) } else { None };
        if let Some(bug) = bug {
            bug.text.clone_into(&mut remark.text);
        }
        let (standing, opcode) = (Standing::At(smallvec![inst]), func[inst].opcode());
        Some(Noted { function, step, remark, bug, at_first: standing.clone(), at_last: standing, opcode })
    }

    /// The same remark, where its function has another place in the module.
    pub fn for_function(&self, function: usize) -> Noted {
        Noted { function, ..self.clone() }
    }

    pub fn subject(&self) -> Inst {
        self.remark.insts[0]
    }

    /// A copy that was kept is still that copy once it is written as moves.
    fn ends_with_form(&self) -> bool {
        self.remark.topic == Topic::Form && self.opcode != op::COPY
    }

    fn follow(&mut self, func: &Function, succession: &Succession, step: usize) {
        let Standing::At(holders) = &self.at_last else { return };
        let is_erased = |&inst: &Inst| func[inst].is_erased();
        let is_reshaped = |&inst: &Inst| func[inst].is_erased() || func[inst].opcode() != self.opcode;
        // A later run of the pass has looked at the instruction again.
        let is_overruled = |&inst: &Inst| self.step < step && succession.judged.contains(&(self.remark.pass, inst));
        let is_declined = self.remark.kind == mir::RemarkKind::Declined;
        if (self.ends_with_form() && holders.iter().any(is_reshaped))
            || (is_declined && holders.iter().any(is_overruled))
        {
            self.at_last = Standing::Untrue;
        } else if holders.iter().any(is_erased) {
            let mut heirs: Insts = holders.iter().flat_map(|&inst| succession.heirs(func, inst)).collect();
            // A copy that is fused with another instruction is no longer kept.
            heirs.retain(|heir| !is_declined || func[*heir].origins.len() <= 1);
            self.at_last = if is_declined && heirs.is_empty() { Standing::Untrue } else { Standing::At(heirs) };
        }
    }
}

/// Brings the remarks on `func` up to the end of `step`, whose new instructions are numbered from `first_new` on.
pub(super) fn follow(remarks: &mut [Noted], func: &Function, step: usize, first_new: usize) {
    let own = remarks.partition_point(|noted| noted.step < step);
    let succession = Succession::new(func, &remarks[own..], first_new);
    for noted in remarks.iter_mut() {
        noted.follow(func, &succession, step);
    }
    for noted in &mut remarks[own..] {
        noted.at_first = noted.at_last.clone();
    }
}

/// What one step made of the instructions that it erased. What an earlier step made for one of them, such as its wait or
/// its reload, does not take its place.
struct Succession {
    made_from: FxHashMap<Inst, Insts>,
    removed: FxHashSet<Inst>,
    /// The instructions that the step has a remark on, with its pass.
    judged: FxHashSet<(&'static str, Inst)>,
}

impl Succession {
    fn new(func: &Function, remarks: &[Noted], first_new: usize) -> Succession {
        let mut made_from: FxHashMap<Inst, Insts> = FxHashMap::default();
        for new in (first_new..func.inst_capacity()).map(|index| Inst::from_u32(index as u32)) {
            for &origin in func[new].origins.iter().filter(|&&origin| func[origin].is_erased()) {
                made_from.entry(origin).or_default().push(new);
            }
        }
        let removed = remarks.iter().filter(|noted| noted.remark.topic == Topic::Removal).map(Noted::subject).collect();
        let judged = remarks.iter().map(|noted| (noted.remark.pass, noted.subject())).collect();
        Succession { made_from, removed, judged }
    }

    /// The instructions that now do the work of `inst`, without those that only prepare it.
    fn heirs(&self, func: &Function, inst: Inst) -> Insts {
        let old = &func[inst];
        if !old.is_erased() {
            return smallvec![inst];
        }
        let mut made = self.made(func, inst);
        let mut prefer = |test: &dyn Fn(&InstData) -> bool| {
            let is_met = made.iter().any(|&new| test(&func[new]));
            made.retain(|new| !is_met || test(&func[*new]));
            is_met
        };
        prefer(&|new| !new.is_copy() && !new.is_meta() && new.opcode() != op::REG_SEQUENCE);
        if old.may_load_or_store() {
            // Each part of an access that was split is that access, in memory or in other registers.
            if !prefer(&|new| (old.may_load() && new.may_load()) || (old.may_store() && new.may_store())) {
                let value = old.operands().first().and_then(|operand| operand.as_reg());
                prefer(&|new| value.is_some_and(|reg| new.reads_reg(reg) || new.modifies_reg(reg)));
            }
            return made;
        }
        let result = old.defs().next().map(|def| def.reg());
        let writes_result = prefer(&|new| result.is_some_and(|reg| new.modifies_reg(reg)));
        made.retain(|new| !func[*new].may_load_or_store());
        if writes_result { made.first() } else { made.last() }.into_iter().copied().collect()
    }

    /// All that the step made from `inst` and kept.
    fn made(&self, func: &Function, inst: Inst) -> Insts {
        let (mut kept, mut pending, mut seen) = (Insts::new(), vec![inst], FxHashSet::default());
        while let Some(inst) = pending.pop() {
            if !seen.insert(inst) || self.removed.contains(&inst) {
                continue;
            }
            match func[inst].is_erased() {
                true => pending.extend(self.made_from.get(&inst).into_iter().flatten().rev()),
                false => kept.push(inst),
            }
        }
        kept
    }
}
