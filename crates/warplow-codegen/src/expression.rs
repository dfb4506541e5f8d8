//! A notation for nested nodes.

use crate::{Builder, Node, Op, Vt};

use warplow_ir::Flags;

/// Builds nested nodes, written as an S-expression: `build!(b, Add (Mul x y) 1)`.
///
/// An operand is a node, a number, `{an expression}` or `(a nested operation)`. A number takes the type of the other
/// operands. Where the operands do not give the result's type, it follows a colon: `(ZExt: {Vt::I64} x)`.
#[macro_export]
macro_rules! build {
    (@operand $b:ident ($($inner:tt)+)) => { $crate::Arg::from($crate::build!($b, $($inner)+)) };
    (@operand $b:ident {$leaf:expr}) => { $crate::Arg::from($leaf) };
    (@operand $b:ident $leaf:expr) => { $crate::Arg::from($leaf) };
    (@type {$vt:expr}) => { $vt };
    (@type $vt:ident) => { $vt };
    ($b:ident, $op:ident : $vt:tt $($operand:tt)+) => {{
        let operands = [$($crate::build!(@operand $b $operand)),+];
        let vt = $crate::build!(@type $vt);
        $b.apply($crate::Op::$op, Some(vt), &operands)
    }};
    ($b:ident, {$op:expr} $($operand:tt)+) => {{
        let operands = [$($crate::build!(@operand $b $operand)),+];
        $b.apply($op, None, &operands)
    }};
    ($b:ident, $op:ident $($operand:tt)+) => { $crate::build!($b, {$crate::Op::$op} $($operand)+) };
}

/// An operand in [`build!`].
#[derive(Clone, Copy, Debug)]
pub enum Arg {
    Node(Node),
    Bits(u64),
    /// It must be exact, and normal or zero, in the type that it takes.
    Float(f64),
}

macro_rules! arg_from {
    ($($ty:ty => $variant:ident $(as $cast:ty)?),*) => {$(
        impl From<$ty> for Arg {
            fn from(value: $ty) -> Self {
                Self::$variant(value $(as $cast)?)
            }
        }
    )*};
}
arg_from!(Node => Node, u64 => Bits, i64 => Bits as u64, u32 => Bits as u64, i32 => Bits as u64, f64 => Float);

impl Builder<'_> {
    #[doc(hidden)]
    #[inline(always)]
    pub fn apply(&mut self, op: Op, result: Option<Vt>, operands: &[Arg]) -> Node {
        match (result, operands) {
            (Some(vt), &[Arg::Node(node)]) => self.make(op, vt, &[node], Flags::empty()),
            _ => self.infer_and_apply(op, result, operands),
        }
    }

    fn infer_and_apply(&mut self, op: Op, result: Option<Vt>, operands: &[Arg]) -> Node {
        let values = &operands[usize::from(op == Op::Select)..];
        let typed = match op {
            Op::Shl | Op::LShr | Op::AShr | Op::SExtInReg | Op::Ldexp | Op::FpClass => &values[..1],
            Op::FShl | Op::FShr => &values[..2],
            _ => values,
        };
        let of_nodes = typed.iter().find_map(|arg| if let &Arg::Node(node) = arg { Some(self.vt(node)) } else { None });
        let vt = of_nodes.or(result).unwrap_or(Vt::I32);
        let typed_end = operands.len() - values.len() + typed.len();
        let mut nodes = [Node::from_u32(0); 4];
        let nodes = &mut nodes[..operands.len()];
        for (index, (node, &arg)) in nodes.iter_mut().zip(operands).enumerate() {
            *node = match arg {
                Arg::Node(node) => node,
                Arg::Bits(bits) => self.constant(if index < typed_end { vt } else { Vt::I32 }, bits),
                Arg::Float(value) => self.float_constant(vt, value),
            };
        }
        let result = result.unwrap_or(match op {
            _ if op.is_comparison() => Vt::I1,
            Op::FpClass => Vt::I1,
            Op::CtPop | Op::Ctlz | Op::Cttz | Op::FrexpExponent => Vt::I32,
            Op::Pack => Vt::int(vt.bits() * 2),
            Op::High => Vt::int(vt.bits() / 2),
            _ => vt,
        });
        self.make(op, result, nodes, Flags::empty())
    }
}
