//! Splits the live ranges of a bank that does not fit, and keeps the words in *homes* meanwhile.
//!
//! A word's life is a chain of *mentions* with *gaps* between. To spill is to *cut* a gap: the word gives up its register
//! there, and is reloaded for the next mention. Gaps that an edge joins form a *web*, and are cut together, so a word is
//! either in one register or at home all along an edge. No move is ever needed on an edge, which under execution masks is
//! where allocators go wrong. Every move stands inside a block, where just that block's lanes are active.
//!
//! | Step | File |
//! | --- | --- |
//! | Where moves may stand, and the borders of loops | `sites`, `edges` |
//! | Mentions, gaps and webs | `words`, `webs` |
//! | Cuts that bring the pressure down to the limit | `spill` |
//! | What stays connected, and so needs one place | `pieces` |
//! | Registers for the pieces, with more cuts where tuples do not pack | `place` |
//! | The stores and reloads, and where they go | `moves`, `homes`, `head_start` |
//! | The new code | `rewrite` |

mod edges;
mod head_start;
mod homes;
mod moves;
mod occupants;
mod pieces;
mod place;
mod rewrite;
mod sites;
mod spill;
mod webs;
mod words;

pub use homes::Homes;
pub use occupants::Occupants;
pub use rewrite::rewrite;
pub use sites::Sites;

use super::TooFewRegisters;
use super::assign::Request;
use super::coalesce::Groups;
use crate::code::Code;
use moves::Move;
use words::Words;

/// A bank whose words have their registers, mention by mention.
pub struct Split {
    words: Words,
    moves: Vec<Move>,
    pub occupants: Occupants,
}

/// Sets `registers` for the groups that stay whole.
pub fn split(
    code: &Code,
    sites: &Sites,
    groups: &Groups,
    request: &Request,
    registers: &mut [u32],
) -> Result<Split, TooFewRegisters> {
    let mut words = Words::new(code, sites, groups, request.bank);
    spill::relieve(code, sites, groups, request, &mut words);
    let occupants = place::place(groups, request, &mut words, registers)?;
    // Most groups are still whole, and can keep their virtual registers.
    for (index, group) in groups.groups.iter().enumerate() {
        if let Some(first) = words.row_of(index, group.width()) {
            registers[index] = first;
            words.forget(index);
        }
    }
    Ok(Split { moves: moves::plan(sites, &words), words, occupants })
}
