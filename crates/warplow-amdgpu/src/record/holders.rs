//! Which nodes each unit holds.

use crate::code::{Kind, Step, Temp, Unit};
use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;
use warplow_codegen::Node;

#[derive(Clone, Debug, Default)]
pub struct Held {
    /// The nodes that writing it defines. There are several where a node has no code, as the half of a pair has not.
    pub defined: SmallVec<[Node; 2]>,
    /// Those, and the ones that it is a copy of.
    pub all: SmallVec<[Node; 2]>,
    /// An instruction writes it. A copy to it only gives that instruction its tied operand.
    pub is_computed: bool,
    /// It holds a block's parameter, whichever value an edge copies to it.
    is_parameter: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Holders(SecondaryMap<Unit, Held>);

impl std::ops::Index<Unit> for Holders {
    type Output = Held;

    fn index(&self, unit: Unit) -> &Held {
        &self.0[unit]
    }
}

impl Holders {
    pub fn define(&mut self, unit: Unit, node: Node, is_parameter: bool) {
        let held = &mut self.0[unit];
        held.defined.push(node);
        held.all.push(node);
        held.is_parameter |= is_parameter;
    }

    /// Must come before spilling, which replaces some copies.
    #[cold]
    pub fn follow_copies(&mut self, steps: &[Step]) {
        for step in steps {
            if step.kind == Kind::Machine {
                step.dst.iter().flat_map(|temp| temp.units()).for_each(|unit| self.0[unit].is_computed = true);
            }
        }
        for (to, from) in steps.iter().filter_map(Step::as_copy) {
            if self.0[to].is_parameter || self.0[to].is_computed {
                continue;
            }
            if self.0[from].all.is_empty() {
                // The value was made in a temporary, as those of two LDS loads that were joined are.
                (self.0[from].defined, self.0[from].all) = (self.0[to].defined.clone(), self.0[to].all.clone());
            } else {
                let copied = self.0[from].all.clone();
                self.0[to].all.extend(copied);
            }
        }
    }

    /// Notes that `temp` takes the place of `spilled` in one step.
    #[cold]
    pub fn stand_in(&mut self, temp: Temp, spilled: Temp) {
        temp.units().zip(spilled.units()).for_each(|(new, old)| self.0[new] = self.0[old].clone());
    }
}
