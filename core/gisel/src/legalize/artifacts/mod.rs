//! Cancels casts, merges and unmerges against the instructions that make their inputs.
//!
//! ```text
//! %2:_(s64) = G_MERGE_VALUES %0, %1
//! %3:_(s32), %4:_(s32) = G_UNMERGE_VALUES %2     =>   the users of %3 and %4 read %0 and %1
//! ```

mod casts;
mod merges;
mod search;

use mir::Inst;

use super::prelude::*;

/// Those that only hand a value on.
const COPIES: [Opcode; 4] = [COPY, G_ASSERT_SEXT, G_ASSERT_ZEXT, G_ASSERT_ALIGN];

struct Combiner<'a, 'f> {
    m: Site<'a, 'f>,
    /// Registers that are made in a new way, so that their users may now cancel.
    updated: Vec<Reg>,
    /// The last register on the search's way that held exactly the bits sought.
    best: Option<Reg>,
}

pub(super) fn combine(m: Site) -> Option<Done> {
    let mut c = Combiner { m, updated: Vec::new(), best: None };
    let done = match m.opcode() {
        G_ANYEXT | G_ZEXT | G_SEXT => c.extension(),
        G_TRUNC => c.truncation().or_else(|| {
            c.updated.push(m.reg(0));
            None
        }),
        G_UNMERGE_VALUES => c.unmerge(),
        G_MERGE_VALUES | G_BUILD_VECTOR | G_CONCAT_VECTORS => {
            if c.users(m.reg(0)).into_iter().any(|user| matches!(m.at(user).opcode(), G_UNMERGE_VALUES | G_TRUNC)) {
                c.updated.push(m.reg(0));
            }
            c.merge()
        }
        G_EXTRACT => c.extract(),
        _ => None,
    };
    c.revisit_users();
    done
}

impl<'a, 'f> Combiner<'a, 'f> {
    fn users(&self, reg: Reg) -> Vec<Inst> {
        self.m.read(|func| func.all_users(reg).collect())
    }

    fn revisit_users(&mut self) {
        while let Some(reg) = self.updated.pop() {
            for user in self.users(reg) {
                let user = self.m.at(user);
                match user.opcode() {
                    G_ANYEXT | G_ZEXT | G_SEXT | G_TRUNC | G_UNMERGE_VALUES | G_EXTRACT | G_BUILD_VECTOR => {
                        user.edit(|b| b.changed(user.inst))
                    }
                    opcode if COPIES.contains(&opcode) && user.reg(0).is_virt() => self.updated.push(user.reg(0)),
                    _ => {}
                }
            }
        }
    }

    /// The register behind any copies, and the instruction that writes it.
    fn origin(&self, mut reg: Reg) -> Option<(Reg, Site<'a, 'f>)> {
        let source = self.m.source(reg)?;
        loop {
            let def = self.m.def(reg)?;
            if def.inst == source.inst {
                return Some((reg, source));
            }
            reg = def.reg(1);
        }
    }

    /// Has the users of `old` read `new`. A class or a bank of `old` is kept by a copy.
    fn forward(&mut self, old: Reg, new: Reg) {
        let can_rename = self.m.read(|func| {
            let home = |reg: Reg| (func[reg].class, func.own_bank(reg));
            func.type_of(old) == func.type_of(new) && (home(old) == (None, None) || home(old) == home(new))
        });
        if !can_rename {
            self.updated.push(self.m.copy(old, new));
            return;
        }
        let users = self.users(old);
        self.m.edit(|b| {
            b.replace_reg(old, new);
            users.into_iter().for_each(|user| b.changed(user));
        });
        self.updated.push(new);
    }

    /// `result` has just been written anew.
    fn rewritten(&mut self, result: Reg) -> Option<Done> {
        self.updated.push(result);
        Some(Replaced)
    }

    fn is_legal(&self, opcode: Opcode, types: &[Llt]) -> bool {
        self.m.action(opcode, types) == Action::Legal
    }

    fn is_possible(&self, opcode: Opcode, types: &[Llt]) -> bool {
        self.m.action(opcode, types) != Action::Impossible
    }
}
