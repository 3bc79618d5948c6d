//! Intrinsics that act on the state of the machine, and markers.

use ir::ValueId;
use ir::intrinsic::*;

use super::Builder;
use crate::prelude::*;

/// Those that are one node with a chain before the same operands and after the same results.
#[rustfmt::skip]
fn chained_op(intrinsic: Intrinsic) -> Option<Op> {
    Some(match intrinsic {
        READ_REGISTER | READ_VOLATILE_REGISTER => Op::ReadRegister, WRITE_REGISTER => Op::WriteRegister,
        GET_ROUNDING => Op::GetRounding, SET_ROUNDING => Op::SetRounding, GET_FPENV => Op::GetFpenv,
        SET_FPENV => Op::SetFpenv, RESET_FPENV => Op::ResetFpenv, GET_FPMODE => Op::GetFpmode,
        SET_FPMODE => Op::SetFpmode, RESET_FPMODE => Op::ResetFpmode, READCYCLECOUNTER => Op::ReadCycleCounter,
        READSTEADYCOUNTER => Op::ReadSteadyCounter, STACKSAVE => Op::Stacksave, STACKRESTORE => Op::Stackrestore,
        STACKADDRESS => Op::Stackaddress, TRAP => Op::Trap, DEBUGTRAP => Op::Debugtrap, UBSANTRAP => Op::Ubsantrap,
        PCMARKER => Op::PCMarker, CLEAR_CACHE => Op::ClearCache,
        _ => return None,
    })
}

impl Builder<'_> {
    pub(super) fn effect(&self, call: ValueId, intrinsic: Intrinsic) -> Result<Option<Value>> {
        let (d, ir, at, args) = (self.d, self.ir, self.at(), self.ir[call].args());
        if let Some(op) = chained_op(intrinsic) {
            return self.chained(call, op).map(Some);
        }
        match intrinsic {
            ASSUME
            | EXPERIMENTAL_NOALIAS_SCOPE_DECL
            | VAR_ANNOTATION
            | SIDEEFFECT
            | INVARIANT_END
            | DONOTHING
            | XRAY_CUSTOMEVENT
            | XRAY_TYPEDEVENT => {}
            MEMCPY | MEMCPY_INLINE | MEMMOVE | MEMSET | MEMSET_INLINE => self.bulk_operation(call, intrinsic)?,
            LIFETIME_START | LIFETIME_END => {
                if let Some(&slot) = self.slots.borrow().get(&args[0]).filter(|_| d.optimises) {
                    let op = if intrinsic == LIFETIME_START { Op::LifetimeStart } else { Op::LifetimeEnd };
                    let args =
                        [self.chain(), at.leaf(Op::TargetFrameIndex, self.stack_pointer_type(), Data::Frame(slot))];
                    self.rooted(at.node(op, Ty::OTHER, args));
                }
            }
            FAKE_USE => {
                let has_node =
                    self.values.borrow().contains_key(&args[0]) || self.registers.borrow().contains_key(&args[0]);
                if (has_node || ir.is_constant(args[0])) && !self.is_empty(args[0]) {
                    let value = self.value(args[0]);
                    if !d.is_undef(value) {
                        self.rooted(at.node(Op::FakeUse, Ty::OTHER, [self.chain(), value]));
                    }
                }
            }
            PREFETCH => {
                let mut operands = vec![d.root(), self.value(args[0])];
                operands.extend(args[1..].iter().map(|&it| at.target_int(Ty::I32, ir.as_uint(it).unwrap_or(0))));
                let flags = if ir.is_zero(args[1]) { MemFlags::LOAD } else { MemFlags::STORE };
                let mem = d.describe(operands[1], Pointee::of_value(ir, args[0]), Ty::I8, 1, flags);
                let node =
                    at.accessing(Op::Prefetch, [Ty::OTHER], operands, Access { mem, ty: Ty::I8, extension: None });
                self.pending.loads.borrow_mut().push(node);
                self.chain();
            }
            GET_DYNAMIC_AREA_OFFSET => {
                return Ok(Some(at.node(Op::GetDynamicAreaOffset, self.type_of(call), [self.chain()])));
            }
            _ => {
                return Err(Error::unsupported(format_args!(
                    "`{}` in instruction selection",
                    ir.intrinsic_name(intrinsic)
                )));
            }
        }
        Ok(None)
    }

    fn chained(&self, call: ValueId, op: Op) -> Result<Value> {
        let (d, ir, at, args) = (self.d, self.ir, self.at(), self.ir[call].args());
        if ir[call].as_call().and_then(|it| it.attrs.string("trap-func-name")).is_some_and(|name| !name.is_empty()) {
            return Err(Error::input("unsupported libcall legalization"));
        }
        if matches!(op, Op::GetFpenv | Op::SetFpenv)
            && !d.legal.is_native_or_custom(op, self.type_of(args.first().copied().unwrap_or(call)))
        {
            return Err(Error::unsupported("a floating-point environment that is not an `i64`"));
        }
        let operand = |&arg: &ValueId| match ir.as_uint(arg) {
            Some(kind) if op == Op::Ubsantrap => at.target_int(Ty::I32, kind),
            _ => self.value(arg),
        };
        // llc makes the operands of these before the chain.
        if matches!(op, Op::SetFpenv | Op::Stackrestore | Op::PCMarker) {
            operand(&args[0]);
        }
        let chain = if matches!(op, Op::GetFpmode | Op::SetFpmode | Op::ClearCache) { d.root() } else { self.chain() };
        let operands: Values = [chain].into_iter().chain(args.iter().map(operand)).collect();
        Ok(self.rooted(at.multi(op, [self.member_types(ir[call].ty), vec![Ty::OTHER]].concat(), operands)))
    }
}
