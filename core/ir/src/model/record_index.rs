//! Finds the debug records that name a value, without reading the whole function.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;
use support::Gather;

use crate::{MdId, Metadata, Module, ValueId};

/// It is built when it is first asked.
#[derive(Clone, Debug, Default)]
pub(crate) struct RecordIndex {
    /// The instructions before which a record has named each node, at some time.
    holders: FxHashMap<MdId, BTreeSet<ValueId>>,
    /// Those whose records may have changed since.
    pub(crate) touched: Vec<ValueId>,
}

impl Module {
    /// The instructions before which a debug record names `value`.
    pub fn record_holders(&mut self, value: ValueId) -> Vec<ValueId> {
        if self.metadata_users(value).is_empty() {
            return Vec::new();
        }
        let mut index = self.record_index.take().unwrap_or_else(|| {
            let touched = self.values.keys().filter(|&it| self.block_of(it).is_some()).collect();
            RecordIndex { touched, ..RecordIndex::default() }
        });
        let nodes_of = |inst: ValueId| self[inst].records.iter().flat_map(|record| record.operands.iter().copied());
        for inst in index.touched.drain(..).gather::<BTreeSet<_>>() {
            for node in nodes_of(inst).filter(|&it| matches!(self.md(it), Metadata::Value(_) | Metadata::ArgList(_))) {
                index.holders.entry(node).or_default().insert(inst);
            }
        }
        let mut found = BTreeSet::new();
        for node in self.metadata_users(value) {
            if let Some(holders) = index.holders.get_mut(node) {
                holders.retain(|&inst| nodes_of(inst).any(|other| other == *node));
                found.extend(holders.iter().copied());
            }
        }
        self.record_index = Some(index);
        found.into_iter().collect()
    }
}
