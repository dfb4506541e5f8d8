//! The counters of outstanding operations, and the instructions that wait for them.

use crate::code::instruction;
use warplow_amdgpu_isa::{Inst, Isa, Op, Operand, Waitcnt};

/// Those of RDNA4. An older processor counts some of them together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Counter {
    /// Vector memory that returns data.
    Load,
    Lds,
    Store,
    Export,
    /// Scalar memory and messages.
    Scalar,
    Sample,
    Ray,
}

/// RDNA4's wait for each counter.
const SPLIT: [Op; 7] = [
    Op::SWaitLoadcnt,
    Op::SWaitDscnt,
    Op::SWaitStorecnt,
    Op::SWaitExpcnt,
    Op::SWaitKmcnt,
    Op::SWaitSamplecnt,
    Op::SWaitBvhcnt,
];

fn are_split(isa: Isa) -> bool {
    isa.row(Op::SWaitKmcnt).is_some()
}

impl Counter {
    /// The one that does its counting on a processor.
    pub fn on(self, isa: Isa) -> Self {
        match self {
            _ if are_split(isa) => self,
            Self::Scalar => Self::Lds,
            Self::Store if isa.row(Op::SWaitcntVscnt).is_some() => self,
            Self::Store | Self::Sample | Self::Ray => Self::Load,
            _ => self,
        }
    }
}

/// For each [`Counter`], how many operations may stay outstanding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Wait(pub [u8; 8]);

impl Wait {
    pub const ANY: u8 = u8::MAX;
    pub const NONE: Self = Self([Self::ANY; 8]);

    /// Until nothing of these kinds is outstanding.
    pub fn until_done(isa: Isa, counters: &[Counter]) -> Self {
        let mut wait = Self::NONE;
        counters.iter().for_each(|counter| wait.require(counter.on(isa), 0));
        wait
    }

    /// The largest counts that wait for anything.
    pub fn largest(isa: Isa) -> Self {
        let fields = Waitcnt::none(isa);
        Self([fields.vm, fields.lgkm, 63, fields.exp, 31, 63, 7, 1].map(|most| most - 1))
    }

    /// What an instruction waits for, if that is all that it does.
    #[inline]
    pub fn of(isa: Isa, inst: &Inst) -> Option<Self> {
        use Counter::*;
        let of = |counts: &[(Counter, i32)]| {
            let (mut wait, largest) = (Self::NONE, Self::largest(isa));
            for &(counter, count) in counts {
                // Hardware reads only as many bits as the counter has.
                let count = count as u8 & (largest.0[counter as usize] + 1);
                wait.require(counter, if count <= largest.0[counter as usize] { count } else { Self::ANY });
            }
            wait
        };
        Some(match inst.op {
            // There it ignores its operand.
            Op::SWaitcnt if are_split(isa) => Self([0; 8]),
            Op::SWaitcnt => {
                let Waitcnt { vm, exp, lgkm } = Waitcnt::from_imm(isa, inst.imm);
                of(&[(Load, vm.into()), (Lds, lgkm.into()), (Export, exp.into())])
            }
            Op::SWaitcntVscnt | Op::SWaitStorecnt => of(&[(Store, inst.imm)]),
            Op::SWaitLoadcnt => of(&[(Load, inst.imm)]),
            Op::SWaitDscnt => of(&[(Lds, inst.imm)]),
            Op::SWaitExpcnt => of(&[(Export, inst.imm)]),
            Op::SWaitKmcnt => of(&[(Scalar, inst.imm)]),
            Op::SWaitSamplecnt => of(&[(Sample, inst.imm)]),
            Op::SWaitBvhcnt => of(&[(Ray, inst.imm)]),
            Op::SWaitLoadcntDscnt => of(&[(Load, inst.imm >> 8), (Lds, inst.imm)]),
            Op::SWaitStorecntDscnt => of(&[(Store, inst.imm >> 8), (Lds, inst.imm)]),
            _ => return None,
        })
    }

    /// The fewest instructions that do the waiting.
    pub fn instructions(self, isa: Isa) -> impl Iterator<Item = Inst> {
        let (mut counts, mut waits) = (self.0, [None; 8]);
        let with = |op, src: &[Operand], imm: i32| Some(Inst { imm, ..instruction(op, &[], src) });
        let [loads, lds, stores, exports, ..] = counts;
        if are_split(isa) {
            let pairs = [(Counter::Load, Op::SWaitLoadcntDscnt), (Counter::Store, Op::SWaitStorecntDscnt)];
            let pair = pairs.into_iter().find(|pair| counts[pair.0 as usize] != Self::ANY && lds != Self::ANY);
            if let Some((counter, op)) = pair {
                waits[0] = with(op, &[], i32::from(counts[counter as usize]) << 8 | i32::from(lds));
                (counts[counter as usize], counts[Counter::Lds as usize]) = (Self::ANY, Self::ANY);
            }
            for ((wait, op), count) in waits[1..].iter_mut().zip(SPLIT).zip(counts) {
                *wait = with(op, &[], count.into()).filter(|_| count != Self::ANY);
            }
        } else {
            let imm = Waitcnt { vm: loads, exp: exports, lgkm: lds }.to_imm(isa);
            waits[0] = with(Op::SWaitcnt, &[], imm).filter(|_| loads & lds & exports != Self::ANY);
            waits[1] = with(Op::SWaitcntVscnt, &[Operand::NULL], stores.into()).filter(|_| stores != Self::ANY);
        }
        waits.into_iter().flatten()
    }

    pub fn and(self, other: Self) -> Self {
        Self(std::array::from_fn(|counter| self.0[counter].min(other.0[counter])))
    }

    pub fn require(&mut self, counter: Counter, count: u8) {
        self.0[counter as usize] = self.0[counter as usize].min(count);
    }
}

/// Whether it waits for memory or for other waves, so that no access may pass it.
pub fn is_wait(op: Op) -> bool {
    use Op::*;
    SPLIT.contains(&op)
        || matches!(op, SWaitcnt | SWaitcntVscnt | SWaitLoadcntDscnt | SWaitStorecntDscnt)
        || matches!(op, SBarrier | SBarrierSignal | SBarrierWait)
}
