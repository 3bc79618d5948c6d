//! Tells calls which registers their callees really change, for callees that were compiled earlier in the module.
//!
//! ```text
//! SI_CALL $sgpr4_sgpr5, @leaf, csr_amdgpu
//!   =>
//! SI_CALL $sgpr4_sgpr5, @leaf, CustomRegMask(...)
//! ```

use fixedbitset::FixedBitSet;
use mir::ir::{CallingConv, GlobalId, Linkage};
use mir::{RegMask, Symbol};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::prelude::*;

pub const ENABLED: Flag<bool> =
    Flag::switch("enable-ipra", true, "Lets a call keep the registers that its callee spares.");

pub static COLLECT: Pass = Pass {
    name: "RegUsageInfoCollector",
    new_name: "reg-usage-collector",
    title: "Register Usage Information Collector Pass",
    sentence: "Records which registers a function changes, for the calls to it in later functions.",
    group: Group::Late,
    keeps: Keeps::All,
    run: |func, cx| {
        note_clobbers(func, cx);
        Ok(())
    },
    ..Pass::BASE
};

pub static PROPAGATE: Pass = Pass {
    name: "reg-usage-propagation",
    title: "Register Usage Information Propagation",
    sentence: "Narrows a call's register mask to what the callee, compiled earlier, really changes.",
    group: Group::RegAlloc,
    keeps: Keeps::All,
    run: propagate,
    ..Pass::BASE
};

#[derive(Default)]
struct Callees {
    /// The globals that the IR names. llc takes any other function to have no caller.
    referenced: Option<FxHashSet<GlobalId>>,
    clobbers: FxHashMap<GlobalId, FixedBitSet>,
}

pub fn note_clobbers(func: &Function, cx: &mut Context) {
    let convention = func.info().convention;
    if convention.is_entry() && convention != CallingConv::SPIR_KERNEL {
        return;
    }
    let callees = cx.get_or_default::<Callees>();
    if callees.referenced.get_or_insert_with(|| func.ir.referenced_globals().collect()).contains(&func.id) {
        callees.clobbers.insert(func.id, clobbers(func));
    }
}

fn clobbers(func: &Function) -> FixedBitSet {
    let facts = func.facts;
    let mut saved = FixedBitSet::with_capacity(facts.num_regs());
    let saves = func.frame.callee_saves.iter().filter(|_| func.frame.callee_saves_valid);
    saved.extend(saves.flat_map(|save| facts.sub_regs_and_self(save.reg)).map(Reg::index));
    let mut units = FixedBitSet::with_capacity(facts.num_units());
    let defs = func.whole_body().flat_map(|inst| func[inst].defs()).map(Operand::reg);
    units.extend(
        defs.filter(|reg| reg.is_phys() && !saved.contains(reg.index()))
            .flat_map(|reg| facts.units(reg))
            .map(|unit| unit.index()),
    );
    let mut changed = FixedBitSet::with_capacity(facts.num_regs());
    let roots = units.ones().flat_map(|unit| facts.unit_roots(mir::RegUnit(unit as u16)));
    changed.extend(roots.flat_map(|root| facts.super_regs_and_self(root)).map(Reg::index));
    if !func.call_masks.is_empty() {
        changed.extend((1..facts.num_regs()).filter(|&reg| func.is_clobbered_by_calls(Reg::phys(reg as u16))));
    }
    changed.difference_with(&saved);
    changed.insert(Reg::NONE.index());
    changed
}

fn propagate(func: &mut Function, cx: &mut Context) -> Result<()> {
    let Some(callees) = cx.get::<Callees>().filter(|_| func.frame.has_calls || func.frame.has_tail_call) else {
        return Ok(());
    };
    let mut masks = FxHashMap::default();
    for call in func.body().filter(|&inst| func[inst].is_call()).collect::<Vec<_>>() {
        let Some((&callee, changed)) =
            exact_callee(func, call).and_then(|callee| callees.clobbers.get_key_value(&callee))
        else {
            continue;
        };
        let mask = *masks
            .entry(callee)
            .or_insert_with(|| RegMask::custom(func.facts, changed.zeroes().map(|reg| Reg::phys(reg as u16))));
        for index in 0..func[call].num_operands() {
            if func[call].op(index).as_reg_mask().is_some() {
                func.set_operand(call.op(index), Operand::RegMask(mask));
            }
        }
    }
    Ok(())
}

/// The function that a call names, unless the linker may pick another definition of it.
fn exact_callee(func: &Function, call: Inst) -> Option<GlobalId> {
    let named = func[call].operands().iter().find_map(|operand| match operand.as_symbol()?.symbol {
        Symbol::Global(global) => Some(Some(global)),
        Symbol::External(name) => Some(func.ir.global_named(&func.text(name))),
        _ => None,
    });
    let callee = named.flatten()?;
    let is_exact = matches!(func.ir.global(callee).linkage, Linkage::External | Linkage::Internal | Linkage::Private);
    (is_exact && !func.ir.function(callee)?.has_attr("nobuiltin")).then_some(callee)
}
