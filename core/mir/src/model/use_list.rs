//! Each register's list of the operands that name it.
//!
//! Defs go to the front and uses to the back. llc visits operands in this order, which decides, for example, who
//! folds first. An operand is listed only while its instruction is in a block.

use fixedbitset::FixedBitSet;

use crate::{Function, Inst, OpRef, Operand, Reg, RegFlags};

/// Node 0 stands for none.
#[derive(Clone, Copy)]
struct Node {
    inst: Inst,
    index: u32,
    /// The first node's `prev` is the last node.
    prev: u32,
    next: u32,
    is_def: bool,
    is_debug: bool,
}

#[derive(Clone)]
pub(crate) struct UseLists {
    nodes: Vec<Node>,
    free: Vec<u32>,
    virt_heads: Vec<u32>,
    phys_heads: PhysHeads,
    /// Virtual registers that are known to have no kill flag, so that clearing their flags again and again costs nothing.
    never_killed: FixedBitSet,
}

/// The first node of each physical register. A function names few of the thousands, so they are kept in pages.
#[derive(Clone, Default)]
struct PhysHeads {
    /// For each page, where it ends in `heads`, or 0 if it has not been made.
    ends: Vec<u32>,
    heads: Vec<u32>,
}

impl PhysHeads {
    const PAGE: usize = 64;

    #[inline]
    fn get(&self, index: usize) -> u32 {
        match self.ends.get(index / Self::PAGE) {
            None | Some(0) => 0,
            Some(&end) => self.heads[end as usize - Self::PAGE + index % Self::PAGE],
        }
    }

    fn set(&mut self, index: usize, node: u32) {
        let page = index / Self::PAGE;
        if self.ends.len() <= page {
            self.ends.resize(page + 1, 0);
        }
        if self.ends[page] == 0 {
            self.heads.resize(self.heads.len() + Self::PAGE, 0);
            self.ends[page] = self.heads.len() as u32;
        }
        self.heads[self.ends[page] as usize - Self::PAGE + index % Self::PAGE] = node;
    }
}

impl UseLists {
    pub(crate) fn new() -> UseLists {
        let none = Node { inst: Inst::from_u32(0), index: 0, prev: 0, next: 0, is_def: false, is_debug: false };
        let (free, virt_heads, phys_heads, never_killed) = Default::default();
        UseLists { nodes: vec![none], free, virt_heads, phys_heads, never_killed }
    }

    /// Call when an operand gets these flags.
    pub(crate) fn note_flags(&mut self, reg: Reg, flags: RegFlags) {
        if flags.contains(RegFlags::KILL) && reg.is_virt() && reg.index() < self.never_killed.len() {
            self.never_killed.remove(reg.index());
        }
    }

    /// Call before clearing the kill flags of `reg`. Returns whether it may have any.
    pub(crate) fn forget_kills(&mut self, reg: Reg) -> bool {
        !reg.is_virt() || {
            self.never_killed.grow((reg.index() + 1).next_power_of_two());
            !self.never_killed.put(reg.index())
        }
    }

    #[inline]
    fn head(&self, reg: Reg) -> u32 {
        match reg.is_virt() {
            true => self.virt_heads.get(reg.index()).copied().unwrap_or(0),
            false => self.phys_heads.get(reg.index()),
        }
    }

    fn set_head(&mut self, reg: Reg, node: u32) {
        if !reg.is_virt() {
            return self.phys_heads.set(reg.index(), node);
        }
        if self.virt_heads.len() <= reg.index() {
            self.virt_heads.resize(reg.index() + 1, 0);
        }
        self.virt_heads[reg.index()] = node;
    }

    pub(crate) fn link(&mut self, at: OpRef, operand: &mut Operand) {
        let Operand::Reg(operand) = operand else { return };
        if operand.reg.is_none() {
            return;
        }
        self.note_flags(operand.reg, operand.flags);
        let (is_def, is_debug) = (operand.flags.contains(RegFlags::DEF), operand.flags.contains(RegFlags::DEBUG));
        let mut node = Node { inst: at.inst, index: at.index as u32, prev: 0, next: 0, is_def, is_debug };
        let id = self.free.pop().unwrap_or_else(|| {
            self.nodes.push(node);
            self.nodes.len() as u32 - 1
        });
        let head = self.head(operand.reg);
        if head == 0 {
            node.prev = id;
            self.set_head(operand.reg, id);
        } else {
            node.prev = std::mem::replace(&mut self.nodes[head as usize].prev, id);
            if is_def {
                node.next = head;
                self.set_head(operand.reg, id);
            } else {
                self.nodes[node.prev as usize].next = id;
            }
        }
        self.nodes[id as usize] = node;
        operand.node = id;
    }

    pub(crate) fn unlink(&mut self, operand: &mut Operand) {
        let Operand::Reg(operand) = operand else { return };
        let id = std::mem::take(&mut operand.node);
        if id == 0 {
            return;
        }
        let (Node { prev, next, .. }, head) = (self.nodes[id as usize], self.head(operand.reg));
        if id == head {
            self.set_head(operand.reg, next);
        } else {
            self.nodes[prev as usize].next = next;
        }
        self.nodes[if next == 0 { head } else { next } as usize].prev = prev;
        self.free.push(id);
    }

    /// Records that `operand` now stands at `index` of its instruction.
    pub(crate) fn reindex(&mut self, operand: Operand, index: usize) {
        if let Operand::Reg(operand) = operand
            && operand.node != 0
        {
            self.nodes[operand.node as usize].index = index as u32;
        }
    }

    fn walk(&self, reg: Reg) -> impl Iterator<Item = &Node> + Clone {
        let node = |id: u32| (id != 0).then(|| &self.nodes[id as usize]);
        std::iter::successors(node(self.head(reg)), move |current| node(current.next))
    }
}

impl Node {
    fn at(&self) -> OpRef {
        self.inst.op(self.index as usize)
    }
}

/// The instruction of each operand, with runs of the same instruction taken as one.
fn owners(operands: impl Iterator<Item = OpRef> + Clone) -> impl Iterator<Item = Inst> + Clone {
    let mut last = None;
    operands.map(|at| at.inst).filter(move |&inst| last.replace(inst) != Some(inst))
}

fn single<T>(mut items: impl Iterator<Item = T>) -> Option<T> {
    items.next().filter(|_| items.next().is_none())
}

/// These iterators borrow the function. Collect one to change operands as you go.
impl Function {
    /// Every operand that names `reg`, those of debug instructions too.
    pub fn all_mentions(&self, reg: Reg) -> impl Iterator<Item = OpRef> + Clone {
        self.use_lists.walk(reg).map(Node::at)
    }

    /// The defs and then the uses of `reg`, without those of debug instructions.
    pub fn mentions(&self, reg: Reg) -> impl Iterator<Item = OpRef> + Clone {
        self.use_lists.walk(reg).filter(|node| !node.is_debug).map(Node::at)
    }

    pub fn defs(&self, reg: Reg) -> impl Iterator<Item = OpRef> + Clone {
        self.use_lists.walk(reg).take_while(|node| node.is_def).map(Node::at)
    }

    /// The uses of `reg`, without those of debug instructions.
    pub fn uses(&self, reg: Reg) -> impl Iterator<Item = OpRef> + Clone {
        self.use_lists.walk(reg).filter(|node| !node.is_def && !node.is_debug).map(Node::at)
    }

    /// The uses of `reg`, those of debug instructions too.
    pub fn all_uses(&self, reg: Reg) -> impl Iterator<Item = OpRef> + Clone {
        self.use_lists.walk(reg).filter(|node| !node.is_def).map(Node::at)
    }

    /// The instructions of [`uses`](Self::uses). One may come twice if its operands are not neighbours in the list.
    pub fn users(&self, reg: Reg) -> impl Iterator<Item = Inst> + Clone {
        owners(self.uses(reg))
    }

    pub fn all_users(&self, reg: Reg) -> impl Iterator<Item = Inst> + Clone {
        owners(self.all_uses(reg))
    }

    pub fn definers(&self, reg: Reg) -> impl Iterator<Item = Inst> + Clone {
        owners(self.defs(reg))
    }

    /// The instructions of [`mentions`](Self::mentions).
    pub fn mentioners(&self, reg: Reg) -> impl Iterator<Item = Inst> + Clone {
        owners(self.mentions(reg))
    }

    /// The first instruction in the list of defs: in SSA form, the only one.
    pub fn def_of(&self, reg: Reg) -> Option<Inst> {
        self.definers(reg).next()
    }

    /// The register at the start of the chain of copies that ends in `reg`.
    pub fn copied_value(&self, reg: Reg) -> Reg {
        let source = |&reg: &Reg| {
            let def = self.def_of(reg).filter(|&def| reg.is_virt() && self[def].is_copy_like())?;
            Some(self[def].op(if self[def].is_copy() { 1 } else { 2 }).reg())
        };
        std::iter::successors(Some(reg), source).take(self.num_virt_regs() + 1).last().unwrap_or(reg)
    }

    /// The instruction that defines `reg`, if there is just one.
    pub fn only_definer(&self, reg: Reg) -> Option<Inst> {
        single(self.definers(reg))
    }

    pub fn only_def(&self, reg: Reg) -> Option<OpRef> {
        single(self.defs(reg))
    }

    pub fn only_use(&self, reg: Reg) -> Option<OpRef> {
        single(self.uses(reg))
    }

    pub fn only_user(&self, reg: Reg) -> Option<Inst> {
        single(self.users(reg))
    }

    pub fn has_defs(&self, reg: Reg) -> bool {
        self.defs(reg).next().is_some()
    }

    /// Whether anything but a debug instruction uses `reg`.
    pub fn has_uses(&self, reg: Reg) -> bool {
        self.uses(reg).next().is_some()
    }

    pub fn has_one_use(&self, reg: Reg) -> bool {
        self.only_use(reg).is_some()
    }

    /// Whether anything but a debug instruction defines or uses `reg`.
    #[inline]
    pub fn is_mentioned(&self, reg: Reg) -> bool {
        self.use_lists.head(reg) != 0 && self.mentions(reg).next().is_some()
    }
}
