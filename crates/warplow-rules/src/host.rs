//! What the rules ask of the code that they run on.

use crate::{Known, Op, Types, Vt};
use warplow_ir::Flags;

/// The IR or the DAG. The proofs of the rules take its answers as true.
pub trait Host {
    type Value: Copy;
    type Type: Copy + Eq;

    /// `Const` for a constant that has [`bits`](Self::bits). For what no rule names, any other that none names.
    fn op(&self, value: Self::Value) -> Op;
    fn operand(&self, value: Self::Value, index: usize) -> Self::Value;
    fn bits(&self, constant: Self::Value) -> u64;
    fn flags(&self, value: Self::Value) -> Flags;
    fn is_same(&self, a: Self::Value, b: Self::Value) -> bool;

    fn type_of(&self, value: Self::Value) -> Self::Type;
    fn type_for(&self, vt: Vt) -> Self::Type;
    /// The one member of [`Types`] that a type counts as.
    fn kind(&self, ty: Self::Type) -> Types;
    fn width(&self, ty: Self::Type) -> u64;
    fn keeps_subnormals(&self, ty: Self::Type) -> bool;

    fn known(&self, value: Self::Value) -> Known;
    /// The least and the greatest that an integer may be, read as signed.
    fn range(&self, _value: Self::Value) -> (i64, i64) {
        (i64::MIN, i64::MAX)
    }
    /// Whether it is sure not to be poison.
    fn is_defined(&self, value: Self::Value) -> bool;

    /// The bits are cut to the type's width.
    fn constant(&mut self, ty: Self::Type, bits: u64) -> Self::Value;
    fn undef(&mut self, ty: Self::Type) -> Self::Value;
    /// The parts of a result are made before its root.
    fn make(&mut self, op: Op, ty: Self::Type, operands: &[Self::Value], flags: Flags) -> Self::Value;
}
