//! The kinds of instruction that a barrier's mask can name.

use crate::prelude::*;

bitflags::bitflags! {
    /// Kinds of instruction, as the barriers' masks name them.
    #[derive(Clone, Copy)]
    pub struct Kinds: u32 {
        const ALU = 1;
        const VALU = 1 << 1;
        const SALU = 1 << 2;
        const MATRIX = 1 << 3;
        const VMEM = 1 << 4;
        const VMEM_READ = 1 << 5;
        const VMEM_WRITE = 1 << 6;
        const DS = 1 << 7;
        const DS_READ = 1 << 8;
        const DS_WRITE = 1 << 9;
        const TRANS = 1 << 10;
    }
}

impl Kinds {
    pub fn named_by(barrier: &InstData) -> Kinds {
        Kinds::from_bits_truncate(barrier.op(0).imm() as u32)
    }

    /// The kinds that share no instruction with these.
    pub fn others(self) -> Kinds {
        let families = [
            (Kinds::ALU, Kinds::VALU | Kinds::SALU | Kinds::MATRIX | Kinds::TRANS),
            (Kinds::VMEM, Kinds::VMEM_READ | Kinds::VMEM_WRITE),
            (Kinds::DS, Kinds::DS_READ | Kinds::DS_WRITE),
        ];
        families.into_iter().fold(!self, |others, (family, members)| match self.contains(family) {
            true => others - members,
            false if self.intersects(members) => others - family,
            false => others,
        })
    }

    pub fn include(self, func: &Function, inst: Inst) -> bool {
        let data = &func[inst];
        if data.is_bundle() {
            return func.bundle(inst).skip(1).all(|member| self.include(func, member));
        }
        let is_matrix = is_matrix(data);
        let arithmetic = [
            (Kinds::ALU, data.is_valu() || is_matrix || data.is_salu() || data.is_trans()),
            (Kinds::VALU, data.is_valu() && !is_matrix && !data.is_trans()),
            (Kinds::SALU, data.is_salu()),
        ];
        let rest = [
            (Kinds::MATRIX, is_matrix),
            (Kinds::VMEM, data.is_vmem()),
            (Kinds::VMEM_READ, data.is_vmem() && data.may_load()),
            (Kinds::VMEM_WRITE, data.is_vmem() && data.may_store()),
            (Kinds::DS, data.is_ds()),
            (Kinds::DS_READ, data.is_ds() && data.may_load()),
            (Kinds::DS_WRITE, data.is_ds() && data.may_store()),
            (Kinds::TRANS, data.is_trans()),
        ];
        let any = |kinds: &[(Kinds, bool)]| kinds.iter().any(|&(kind, holds)| holds && self.contains(kind));
        !data.is_meta() && if any(&arithmetic) { !data.may_load_or_store() } else { any(&rest) }
    }
}

pub fn is_matrix(data: &InstData) -> bool {
    data.is_mfma() || data.is_wmma() || data.is_swmmac()
}
