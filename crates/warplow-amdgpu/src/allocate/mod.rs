//! Register allocation, in one pass through these steps.
//!
//! The code is in conventional SSA form: phis have become copies, and those are coalesced into groups. A bank whose
//! groups all find a place for their whole life is done, and most are. One that does not fit has its live ranges split.
//! Scalar registers come first, since their spills take vector ones, and those come last, since theirs take what
//! accumulation registers are left.

mod accumulators;
mod assign;
mod budget;
mod coalesce;
mod pressure;
mod record;
mod sets;
mod split;
mod whole_wave;

pub use budget::Budget;
pub use record::describe;
pub use whole_wave::settle as settle_whole_wave;

use crate::code::ranges::Range;
use crate::code::{Bank, Code, Kind, Liveness};
use crate::frame::Frame;
use crate::program::Usage;
use assign::Request;
use coalesce::Groups;
use split::{Homes, Occupants, Sites, Split};
use warplow_amdgpu_isa::Isa;

/// The vector registers that inline assembly cannot take away by asking for accumulation ones.
const LEAST_VECTORS: u32 = 24;

/// The operands of one instruction do not fit, so no spilling would help.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TooFewRegisters;

struct Allocator<'a> {
    code: &'a Code,
    groups: Groups,
    /// The points at which calls write registers.
    calls: Vec<u32>,
    /// By group: its first register, unless it is split.
    registers: Vec<u32>,
    /// By bank and register: whether it is in use.
    used: [[bool; 256]; 3],
    sites: Option<Sites>,
    splits: [Option<Split>; 3],
    homes: Homes,
    /// The group of the register that holds a spill's offset, if one may be too large for an instruction.
    far_address: Option<usize>,
}

/// Assigns a register to every virtual one, adds the code that spills, and completes the frame.
pub fn allocate(
    isa: Isa,
    budget: Budget,
    code: &mut Code,
    liveness: Liveness,
    frame: &mut Frame,
) -> Result<Usage, TooFewRegisters> {
    if let Some(holders) = &mut code.holders {
        holders.follow_copies(&code.instrs);
    }
    let pool = whole_wave::Pool::take_from(code);
    let liveness = if pool.is_some() { Liveness::of(code) } else { liveness };
    let (liveness, groups) = choose_banks(isa, budget, code, liveness);
    let calls = (0..).zip(&code.instrs).filter(|(_, instr)| instr.kind == Kind::Call).map(|(at, _)| 2 * at + 1);
    let mut allocator = Allocator {
        code,
        groups,
        calls: calls.collect(),
        registers: Vec::new(),
        used: [[false; 256]; 3],
        sites: None,
        splits: Default::default(),
        homes: Homes::new(frame.spills_start(), isa.global_offsets().end),
        far_address: None,
    };

    let exec_keeper = pool.is_some().then(|| allocator.reserve(Bank::Scalar, (isa.wave_size() / 32) as u8));
    allocator.assign(Bank::Scalar, budget.scalars, 0)?;
    frame.choose_saved_scalars(&allocator.used[Bank::Scalar as usize], allocator.homes.lanes);
    let lane_groups: Vec<usize> =
        (0..frame.lanes().div_ceil(isa.wave_size())).map(|_| allocator.reserve(Bank::Vector, 1)).collect();
    let widths = pool.as_ref().map_or(&[][..], |pool| &pool.widths);
    let pool_groups: Vec<usize> = widths.iter().map(|&width| allocator.reserve(Bank::Vector, width)).collect();

    let budget =
        budget.with_lanes(lane_groups.len() as u32 + widths.iter().map(|&width| u32::from(width)).sum::<u32>());
    let spare = budget.total - budget.vectors;
    let most_accumulators = if spare == 0 { budget.total.saturating_sub(LEAST_VECTORS) } else { spare };
    if code.vregs.values().any(|data| data.bank == Bank::Accumulator) {
        allocator.assign(Bank::Accumulator, most_accumulators.min(256), 0)?;
    }
    // The accumulation registers start at a multiple of four.
    let left = (budget.total - allocator.count(Bank::Accumulator).min(most_accumulators)) / 4 * 4;
    allocator.assign(
        Bank::Vector,
        if left < budget.total / 4 * 4 { left.min(budget.vectors) } else { budget.vectors },
        spare,
    )?;

    let lane_registers: Vec<u32> = lane_groups.into_iter().map(|group| allocator.registers[group]).collect();
    let places: Vec<u32> = pool_groups.into_iter().map(|group| allocator.registers[group]).collect();
    let pooled = places.iter().zip(widths).flat_map(|(&first, &width)| first..first + u32::from(width));
    frame.finish(
        &allocator.used,
        &lane_registers.iter().copied().chain(pooled).collect::<Vec<_>>(),
        allocator.homes.frame_end(),
    );
    let [sgprs, vgprs, agprs] = [Bank::Scalar, Bank::Vector, Bank::Accumulator].map(|bank| allocator.count(bank));
    let Allocator { groups, registers, splits, homes, far_address, .. } = allocator;
    frame.note_registers(code);
    code.exec_keeper = exec_keeper.map(|group| Bank::Scalar.register(registers[group]));
    for (vreg, data) in code.vregs.iter_mut() {
        let (group, place) = groups.home(vreg);
        (data.assigned, data.is_unread) = (Some((registers[group] + place as u32) as u8), !liveness.is_read(vreg));
    }
    if splits.iter().any(Option::is_some) {
        split::rewrite(isa, code, &groups, &splits, &homes, far_address.map(|group| registers[group]));
    }
    if let Some(pool) = pool {
        pool.put_back(code, &places);
    }
    Ok(Usage { sgprs, vgprs, agprs, sgpr_spills: homes.lanes, vgpr_spills: homes.frame_words, ..Usage::default() })
}

/// Coalesces, and again if groups have moved to the accumulation registers, which adds copies.
fn choose_banks(isa: Isa, budget: Budget, code: &mut Code, liveness: Liveness) -> (Liveness, Groups) {
    let coalesce = |code: &Code, liveness: Liveness| {
        let groups = Groups::new(code, &liveness, isa.aligns_tuples());
        (liveness, groups)
    };
    let (liveness, groups) = coalesce(code, liveness);
    let spare = budget.total - budget.vectors;
    let may_move = (spare != 0 && code.vregs.len() > budget.vectors as usize)
        || (!code.asm.is_empty() && groups.groups.iter().any(|group| group.bank == Bank::Accumulator));
    match may_move && accumulators::choose(isa, code, &groups, budget.vectors, spare) {
        true => coalesce(code, Liveness::of(code)),
        false => (liveness, groups),
    }
}

impl Allocator<'_> {
    /// Keeps registers for the whole function, and gives their group.
    fn reserve(&mut self, bank: Bank, width: u8) -> usize {
        self.groups.reserve(bank, width, Range::new(0, 2 * self.code.instrs.len() as u32 + 2))
    }

    fn count(&self, bank: Bank) -> u32 {
        self.used[bank as usize].iter().rposition(|&used| used).map_or(0, |last| last as u32 + 1)
    }

    /// Spills may go to the first `accumulators` registers of that bank.
    fn assign(&mut self, bank: Bank, limit: u32, accumulators: u32) -> Result<(), TooFewRegisters> {
        let reserved = if bank == Bank::Scalar { self.code.reserved_sgprs() } else { 0 };
        let calls = std::mem::take(&mut self.calls);
        let request = Request { bank, limit, reserved, calls: &calls, clobbers: self.code.clobbers };
        self.registers.resize(self.groups.groups.len(), 0);
        match assign::assign(&self.groups, &request, &mut self.registers) {
            Some(used) => self.used[bank as usize].iter_mut().zip(used).for_each(|(all, used)| *all |= used),
            None => self.split(&request, accumulators)?,
        }
        self.calls = calls;
        Ok(())
    }

    #[cold]
    fn split(&mut self, request: &Request, accumulators: u32) -> Result<(), TooFewRegisters> {
        if request.bank != Bank::Scalar && self.far_address.is_none() && self.homes.may_be_far(&self.groups) {
            self.far_address = Some(self.reserve(Bank::Vector, 1));
            self.registers.push(0);
        }
        // A split group's copies keep their virtual registers, which must lie somewhere.
        for (_, first) in
            self.groups.groups.iter().zip(&mut self.registers).filter(|(group, _)| group.bank == request.bank)
        {
            *first = 0;
        }
        let sites = self.sites.take().unwrap_or_else(|| Sites::of(self.code));
        let mut split = split::split(self.code, &sites, &self.groups, request, &mut self.registers)?;
        if accumulators != 0 {
            let mut occupants = self.accumulator_occupants();
            let request = Request { bank: Bank::Accumulator, limit: accumulators, reserved: 0, ..*request };
            self.homes.offer_accumulators(&sites, &split, &request, &mut occupants);
            self.note_used(Bank::Accumulator, &occupants);
        }
        self.homes.settle(&self.groups, &split);
        split.start_reloads_early(&sites, &self.groups, request, &self.homes);
        self.note_used(request.bank, &split.occupants);
        (self.sites, self.splits[request.bank as usize]) = (Some(sites), Some(split));
        Ok(())
    }

    fn accumulator_occupants(&mut self) -> Occupants {
        if let Some(split) = &mut self.splits[Bank::Accumulator as usize] {
            return std::mem::take(&mut split.occupants);
        }
        let mut occupants = Occupants::default();
        for (index, group) in self.groups.of_bank(Bank::Accumulator) {
            for (register, slot) in (self.registers[index]..256).zip(self.groups.slots(group)) {
                slot.iter().for_each(|range| occupants.take(register, range.start..range.end, u32::MAX));
            }
        }
        occupants
    }

    fn note_used(&mut self, bank: Bank, occupants: &Occupants) {
        (0..)
            .zip(&mut self.used[bank as usize])
            .for_each(|(register, used)| *used |= occupants.is_ever_taken(register));
    }
}
