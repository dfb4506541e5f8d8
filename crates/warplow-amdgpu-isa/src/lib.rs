//! The AMDGPU instruction set: the opcode tables, and the four things that they drive.
//!
//! ```text
//!  text --parse--> Bundle --encode--> words
//!       <-print--         <-decode--
//! ```
//!
//! An [`Op`] names an operation on every processor. Its [`Row`] says how one [`Isa`] spells and encodes it, and
//! which operands and modifiers it takes. An [`Inst`] is a small `Copy` value. Both directions of the binary form come
//! from one description of each layout, and both check the instruction, so what encodes is legal and nothing is
//! dropped silently. The text is `llvm-mc`'s.
//!
//! ```
//! use warplow_amdgpu_isa::{Op, Operand, Isa};
//!
//! let isa = Isa::GFX942;
//! let add = isa.row(Op::VAddNcU32).unwrap().inst(&[Operand::vgpr(0)], &[Operand::sgpr(4), Operand::vgpr(1)]);
//! assert_eq!(isa.encode(&add)?.words(), [0x6800_0204]);
//! assert_eq!(isa.print(&add.into()).to_string(), "v_add_u32_e32 v0, s4, v1");
//! # Ok::<(), warplow_amdgpu_isa::Error>(())
//! ```

mod codec;
mod image;
mod inst;
mod isa;
mod layout;
mod operand;
mod syntax;
mod table;
mod typed;
mod validate;

pub use codec::Encoded;
pub use image::{Dimension, Image, ImageModes};
pub use inst::{Bundle, Extension, Flags, Inst, Select, Unused, Waitcnt};
use isa::Encoding;
pub use isa::Isa;
pub use operand::Operand;
pub use syntax::Numbers;
pub use table::{Class, Format, Immediate, Implicit, MatrixUnit, Op, Pipeline, Row, Slot, Traits, Type};

/// Why an instruction could not be encoded, decoded or parsed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("the processor has no instruction `{}`", .0.name())]
    NotOnProcessor(Op),
    #[error("{mnemonic}: {reason}")]
    Illegal { mnemonic: &'static str, reason: &'static str },
    #[error("{0:#010x} starts no known instruction")]
    UnknownOpcode(u32),
    /// A graphics encoding, which the tables leave out.
    #[error("{0} instructions are not supported")]
    UnsupportedFormat(&'static str),
    #[error("the code ends inside an instruction")]
    Truncated,
    #[error("{0}")]
    Syntax(String),
    #[error("line {0}: {1}")]
    AtLine(usize, Box<Error>),
}
