//! Which object a pointer points into.

use crate::analysis::pointer_flow::{Fact, PointerFlow};
use crate::edit::editor::Editor;
use warplow_ir::{Convention, GlobalId, Op, ParamFlags, Value};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Object {
    Unseen,
    Stack(Value),
    /// `defined` is false for a declaration, and for a variable of no size. Those may share an address, as arrays of
    /// dynamic shared memory do.
    Variable {
        id: GlobalId,
        defined: bool,
        constant: bool,
    },
    Argument {
        index: u32,
        no_alias: bool,
        constant: bool,
    },
    /// One of several that are constant.
    Constants,
    Unknown,
}

impl Fact for Object {
    const UNSEEN: Self = Self::Unseen;
    const UNKNOWN: Self = Self::Unknown;

    fn join(self, other: Self) -> Self {
        match (self, other) {
            (Self::Unseen, only) | (only, Self::Unseen) => only,
            _ if self == other => self,
            _ if self.is_constant() && other.is_constant() => Self::Constants,
            _ => Self::Unknown,
        }
    }
}

impl Object {
    /// Whether nothing writes, while the kernel runs, to what is read through this pointer.
    pub fn is_constant(self) -> bool {
        matches!(self, Self::Variable { constant: true, .. } | Self::Argument { constant: true, .. } | Self::Constants)
    }

    /// Whether a write through one of the two cannot touch what is accessed through the other.
    pub fn is_apart_from(self, other: Self) -> bool {
        use Object::*;
        match (self, other) {
            (Unseen | Unknown | Constants, _) | (_, Unseen | Unknown | Constants) => false,
            _ if self == other => false,
            (Stack(_), _) | (_, Stack(_)) => true,
            (Argument { no_alias: true, .. }, _) | (_, Argument { no_alias: true, .. }) => true,
            (Variable { defined: a, .. }, Variable { defined: b, .. }) => a || b,
            _ => false,
        }
    }
}

pub(crate) type Objects = PointerFlow<Object>;

pub(crate) fn find(objects: &mut Objects, f: &Editor) {
    objects.solve(f, |value| match f[value].op {
        Op::Alloca { .. } => Some(Object::Stack(value)),
        Op::Undef => Some(Object::Unseen),
        Op::Global(id) => Some(variable(f, id)),
        Op::Arg(index) => Some(argument(f, index)),
        _ => None,
    });
}

pub(crate) fn variable(f: &Editor, id: GlobalId) -> Object {
    f.module.globals[id].as_variable().map_or(Object::Unknown, |variable| Object::Variable {
        id,
        defined: variable.initializer.is_some() && f.types.size(variable.ty) != 0,
        constant: variable.constant,
    })
}

/// A device function's `noalias readonly` holds only during the call, so it does not make the memory constant.
pub(crate) fn argument(f: &Editor, index: u32) -> Object {
    let flags = f.function.params[index as usize].flags;
    let unwritten = flags.contains(ParamFlags::NO_ALIAS | ParamFlags::READ_ONLY) && !flags.contains(ParamFlags::BY_VAL);
    let constant = unwritten && f.function.convention == Convention::Kernel;
    Object::Argument { index, no_alias: flags.contains(ParamFlags::NO_ALIAS), constant }
}
