//! The stretches of code that belong to each lexical scope of the source.

use indexmap::IndexMap;
use mir::ir::{self, DiKind, MdId};
use mir::{Function, Inst};
use rustc_hash::FxBuildHasher;

/// A scope or variable, and the call that it was inlined at.
pub type Instance = (MdId, Option<MdId>);

/// The first and last instruction of each stretch. A scope's stretches take in those of the scopes within it.
pub struct Scopes(IndexMap<Instance, Vec<(Inst, Inst)>, FxBuildHasher>);

impl Scopes {
    pub fn new(func: &Function) -> Scopes {
        let mut scopes: IndexMap<Instance, Vec<(Inst, Inst)>, _> = IndexMap::default();
        let mut open: Vec<Instance> = Vec::new();
        for block in func.blocks() {
            let mut current = None;
            for inst in func.insts(block).filter(|&inst| !func[inst].is_meta()) {
                if let Some(loc) = func[inst].loc.filter(|&loc| current.replace(loc) != Some(loc)) {
                    let entered = scopes_of(&func.ir, loc);
                    for &scope in entered.iter().filter(|scope| !open.contains(scope)) {
                        scopes.entry(scope).or_default().push((inst, inst));
                    }
                    open = entered;
                }
                for scope in open.iter().filter(|_| current.is_some()) {
                    scopes[scope].last_mut().into_iter().for_each(|stretch| stretch.1 = inst);
                }
            }
        }
        Scopes(scopes)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn all_stretches(&self) -> impl Iterator<Item = (Inst, Inst)> {
        self.0.values().flatten().copied()
    }

    /// Those of the scope that a location or variable is in. `None` for the function's own scope, which takes in all.
    pub fn stretches_around(&self, func: &Function, (node, inlined_at): Instance) -> Option<&[(Inst, Inst)]> {
        // A change of file makes no new scope.
        let is_scope = |&scope: &MdId| func.ir.di_kind(scope) != Some(DiKind::LexicalBlockFile);
        let scope = func.ir.di_scopes(node).skip(1).find(is_scope)?;
        let is_whole = inlined_at.is_none() && func.ir.subprogram_of(func.id) == Some(scope);
        (!is_whole).then(|| self.0.get(&(scope, inlined_at)).map_or(&[][..], Vec::as_slice))
    }
}

/// The unit of a subprogram, unless that asks for no debug information.
pub fn emitting_unit(module: &ir::Module, subprogram: MdId) -> Option<MdId> {
    let unit = module.di(subprogram)?.node("unit")?;
    module.compile_units().find(|&other| other == unit)
}

/// Every scope that a location is in.
fn scopes_of(module: &ir::Module, location: MdId) -> Vec<Instance> {
    let mut found = Vec::new();
    for place in module.inlining_chain(location).filter_map(|place| module.location(place)) {
        let Some(subprogram) = module.di_subprogram(place.scope).filter(|&it| emitting_unit(module, it).is_some())
        else {
            continue;
        };
        let blocks = module.di_scopes(place.scope).take_while(|&scope| scope != subprogram);
        let blocks = blocks.filter(|&scope| module.di_kind(scope) == Some(DiKind::LexicalBlock));
        found.extend(blocks.chain([subprogram]).map(|scope| (scope, place.inlined_at)));
    }
    found
}
