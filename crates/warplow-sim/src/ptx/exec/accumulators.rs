//! The registers that a warp's `wgmma` instructions are using, which nothing else may use before the wait.
//!
//! The manual forbids any access. But LLVM copies accumulators between the products of a chain, and `ptxas` sees through
//! that. So a `mov` between registers is allowed, and its result is as unfinished as its source.

use crate::ptx::code::{Accesses, Wgmma};
use crate::ptx::shared::Groups;

#[derive(Clone, Copy, Default)]
struct Register {
    /// How many groups must have completed before it may be read, and before it may be written.
    readable: u64,
    writable: u64,
    /// That of the product which writes it.
    shape: (usize, usize),
}

#[derive(Default)]
pub struct Accumulators {
    /// By slot, counted from the kernel's frame.
    registers: Vec<Register>,
    is_fenced: bool,
}

impl Accumulators {
    fn at(&mut self, slot: usize) -> &mut Register {
        self.registers.resize(self.registers.len().max(slot + 1), Register::default());
        &mut self.registers[slot]
    }

    /// Checks and notes an instruction of the frame at `base`.
    pub fn access(&mut self, accesses: &Accesses, base: usize, groups: &Groups) -> Result<(), String> {
        let slots = |slots: &'_ [u32]| slots.iter().map(|&slot| base + slot as usize).collect::<Vec<_>>();
        let (reads, writes) = (slots(&accesses.reads), slots(&accesses.writes));
        if let (Wgmma::Copy, &[from], &[to]) = (&accesses.wgmma, &reads[..], &writes[..]) {
            *self.at(to) = Register { writable: 0, ..*self.at(from) };
            return Ok(());
        }
        if reads.iter().any(|&slot| self.at(slot).readable > groups.completed) {
            return Err("read of an accumulator before the `wgmma.wait_group` for it".into());
        }
        let shape = if let Wgmma::Product { shape, .. } = accesses.wgmma { Some(shape) } else { None };
        let until = if shape.is_some() { groups.committed + 1 } else { 0 };
        for slot in writes {
            let register = self.at(slot);
            // Products of one shape take their turns at an accumulator.
            let is_busy = match register.readable > groups.completed && shape.is_some() {
                true => shape != Some(register.shape),
                false => register.writable > groups.completed,
            };
            if is_busy {
                return Err("write to a register that a `wgmma` uses, before the `wgmma.wait_group` for it".into());
            }
            *register = Register { readable: until, writable: until, shape: shape.unwrap_or_default() };
        }
        match &accesses.wgmma {
            Wgmma::Fence => self.is_fenced = true,
            Wgmma::Product { .. } if !self.is_fenced => return Err("no `wgmma.fence` comes before this product".into()),
            Wgmma::Product { fragment, .. } => {
                slots(fragment).into_iter().for_each(|slot| self.at(slot).writable = until)
            }
            Wgmma::Copy | Wgmma::None => {}
        }
        Ok(())
    }
}
