//! The target-independent code generator.
//!
//! [`Translator`] walks a function once and asks the [`Builder`] for nodes. The builder folds each node, numbers it,
//! and expands it if the target has no pattern for it, so the [`Dag`] is legal and combined the moment it is complete.
//! [`select`] then covers it with instructions, from the last node to the first.
//!
//! A target supplies a pattern table, a [`Target`] for its addresses and special cases, and an [`Abi`] for its calls.

#[macro_use]
mod expression;

mod alias_targets;
mod arguments;
mod asm_template;
mod budget;
mod builder;
mod contraction;
mod dag;
mod entry_points;
mod initializer;
mod interface;
mod legalize;
mod machine;
mod parts;
mod pipeline;
pub mod record;
mod select;
mod stack_escape;
mod target;
mod trace;
mod translate;

pub use alias_targets::AliasTargets;
pub use asm_template::{AsmChange, AsmPiece, AsmTemplateError, asm_pieces};
pub use builder::{Builder, Nodes, Successor, effects_of};
pub use contraction::Contraction;
pub use dag::{Alias, Dag, DagBlock, Edge, Label, Mem, Node, NodeData};
pub use entry_points::{copy_aliased_kernels, run_list_in_kernel};
pub use expression::Arg;
pub use initializer::{Initializer, Relocation};
pub use interface::{KernelInterface, KernelParameter};
pub use legalize::{Address, Extension, Scalar};
pub use machine::{MachineFunction, MachineInst, Operand, Reg};
pub use parts::{Part, Parts};
pub use pipeline::{Backend, Buffers, Selected, Settings, compile};
pub use select::{Hooks, select};
pub use target::{Abi, Argument, AsmInput, AsmStatement, Call, DeclaredIntrinsic, Target};
pub use trace::Trace;
pub use translate::{Translator, is_pure_intrinsic};
pub use warplow_opt::{PASS_NAMES, TargetInfo};
pub use warplow_patterns as patterns;
pub use warplow_patterns::{Op, Vt};
