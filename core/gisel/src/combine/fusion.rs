//! Products that fuse with the sum or difference that takes them, whatever else uses them.

use super::Stage;
use super::prelude::*;

/// A root that may be fused, and the operation that it would become.
#[derive(Clone, Copy)]
struct Fusion<'a, 'f> {
    c: Root<'a, 'f>,
    opcode: Opcode,
    /// A product need not allow it.
    is_free: bool,
}

impl<'a, 'f> Fusion<'a, 'f> {
    fn of(c: Root<'a, 'f>) -> Option<Self> {
        let ty = c.own_type();
        let has_mad = c.stage != Stage::BeforeLegalizer && c.read(|func| c.hooks.has_mad(func, ty));
        let is_free = has_mad || c.read(|func| c.hooks.fuses_freely(func));
        need!(is_free || c.has(InstFlags::CONTRACT));
        need!(has_mad || c.read(|func| c.hooks.is_fma_faster(func, ty)) && c.allows(G_FMA, &[ty]));
        Some(Fusion { c, opcode: if has_mad { G_FMAD } else { G_FMA }, is_free })
    }

    /// The factors of a product that is reached through these operations, the outermost first.
    fn factors(self, reg: Reg, through: &[Opcode]) -> Option<[Reg; 2]> {
        let reg = through.iter().try_fold(reg, |reg, &opcode| self.c.arg_of(reg, opcode))?;
        self.c.op_of(reg, G_FMUL).filter(|product| self.is_free || product.has(InstFlags::CONTRACT)).map(Root::args)
    }

    /// The same, if the fused operation can extend them by itself.
    fn narrow_factors(self, reg: Reg, through: &[Opcode]) -> Option<[Reg; 2]> {
        let c = self.c;
        let is_extended = |from: Llt| c.read(|func| c.hooks.extends_factors(func, self.opcode, from, c.own_type()));
        self.factors(reg, through).filter(|&[x, _]| is_extended(c.ty(x)))
    }

    /// Of two products, the one with fewer users is fused.
    fn prefers_right(self) -> bool {
        let [left, right] = self.c.args();
        let users = |reg: Reg| self.c.read(|func| func.users(reg).count());
        self.factors(left, &[]).is_some() && self.factors(right, &[]).is_some() && users(left) > users(right)
    }

    fn extended(self, factors: [Reg; 2]) -> [Reg; 2] {
        factors.map(|factor| self.c.fpext(self.c.own_type(), factor))
    }

    fn step(self, [x, y]: [Reg; 2], term: Reg) -> Reg {
        self.c.op(self.opcode, &[x, y, term])
    }

    fn finish(self, [x, y]: [Reg; 2], term: Reg) -> Option<Done> {
        self.c.becomes(self.opcode, &[x, y, term])
    }

    /// The first term of a sum for which `rule` acts. It gets the other term too.
    fn on_either_term(self, rule: impl Fn(Reg, Reg) -> Option<Done>) -> Option<Done> {
        both_ways(self.c.args()).into_iter().find_map(|[term, other]| rule(term, other))
    }
}

/// x * y + z, also where the product is extended
pub fn product_in_sum(c: Root) -> Option<Done> {
    let (f, [left, right]) = (Fusion::of(c)?, c.args());
    if f.prefers_right() {
        return f.finish(f.factors(right, &[])?, left);
    }
    f.on_either_term(|term, z| f.finish(f.factors(term, &[])?, z))
        .or_else(|| f.on_either_term(|term, z| f.finish(f.extended(f.narrow_factors(term, &[G_FPEXT])?), z)))
}

/// fma(x, y, u * v) + z => fma(x, y, fma(u, v, z))
pub fn product_under_fused(c: Root) -> Option<Done> {
    let f = Fusion::of(c).filter(|_| c.has(InstFlags::REASSOCIATE))?;
    f.on_either_term(|term, z| {
        let [x, y, product] = c.args_of(term, f.opcode)?;
        need!(c.is_used_once(term) && c.is_used_once(product));
        f.finish([x, y], f.step(c.args_of(product, G_FMUL)?, z))
    })
}

/// The same where the product, or all of the fused operation, is extended.
pub fn extended_product_under_fused(c: Root) -> Option<Done> {
    let f = Fusion::of(c)?;
    f.on_either_term(|term, z| {
        let (outer, inner) = match c.args_of(term, f.opcode) {
            Some([x, y, product]) => ([x, y], f.narrow_factors(product, &[G_FPEXT])?),
            None => {
                let [x, y, product] = c.args_of(c.arg_of(term, G_FPEXT)?, f.opcode)?;
                let inner = f.narrow_factors(product, &[])?;
                (f.extended([x, y]), inner)
            }
        };
        f.finish(outer, f.step(f.extended(inner), z))
    })
}

/// x * y - z and z - x * y, also where the product is negated, extended or both
pub fn product_in_difference(c: Root) -> Option<Done> {
    let (f, [left, right]) = (Fusion::of(c)?, c.args());
    let opposite = |reg: Reg| f.narrow_factors(reg, &[G_FPEXT, G_FNEG]).or(f.narrow_factors(reg, &[G_FNEG, G_FPEXT]));
    if let Some(factors) = f.factors(left, &[]).filter(|_| !f.prefers_right()) {
        f.finish(factors, c.fneg(right))
    } else if let Some([x, y]) = f.factors(right, &[]) {
        f.finish([c.fneg(x), y], left)
    } else if let Some([x, y]) = f.factors(left, &[G_FNEG]) {
        f.finish([c.fneg(x), y], c.fneg(right))
    } else if let Some(factors) = f.factors(right, &[G_FNEG]) {
        f.finish(factors, left)
    } else if let Some(factors) = f.factors(left, &[G_FPEXT]) {
        f.finish(f.extended(factors), c.fneg(right))
    } else if let Some([x, y]) = f.factors(right, &[G_FPEXT]) {
        f.finish([c.fneg(c.fpext(c.own_type(), x)), c.fpext(c.own_type(), y)], left)
    } else if let Some(factors) = opposite(left) {
        let sum = c.fresh(c.own_type());
        let [x, y] = f.extended(factors);
        c.becomes(G_FNEG, &[c.to(sum).op(f.opcode, &[x, y, right])])
    } else {
        f.finish(f.extended(opposite(right)?), left)
    }
}
