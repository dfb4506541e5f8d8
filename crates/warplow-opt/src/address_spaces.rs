//! Gives flat pointers the address space that they are known to point into.
//!
//! Spaces flow forward from allocas, variables, casts and kernel arguments. Then demand flows backward from the
//! instructions that gain from a narrow pointer, and the arithmetic on the way is retyped in place. Its other users get
//! a cast back to flat.

use crate::editor::{Editor, reset};
use crate::pointer_flow::{Fact, PointerFlow, pointer_operands};
use cranelift_entity::EntityRef;
use warplow_ir::{CastOp, Convention, Flags, Intrinsic, MemOp, Op, Ordering, Type, Value};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Space {
    Unseen,
    /// Only global pointers mix with null, since only their casts are sure to keep it.
    Null,
    Global,
    Other(u32),
    Unknown,
}

impl Fact for Space {
    const UNSEEN: Self = Self::Unseen;
    const UNKNOWN: Self = Self::Unknown;

    fn join(self, other: Self) -> Self {
        match (self, other) {
            (Self::Unseen, only) | (only, Self::Unseen) => only,
            (Self::Null, Self::Global) | (Self::Global, Self::Null) => Self::Global,
            _ if self == other => self,
            _ => Self::Unknown,
        }
    }
}

#[derive(Clone, Copy, Default)]
struct Pointer {
    retyped: bool,
    /// The flat form of a retyped pointer, or the narrow form of any other.
    twin: Option<Value>,
}

#[derive(Default)]
pub(crate) struct AddressSpaces {
    spaces: PointerFlow<Space>,
    pointers: Vec<Pointer>,
    /// The instructions with flat operands.
    users: Vec<Value>,
    demanded: Vec<Value>,
}

impl AddressSpaces {
    /// Says whether it answered a test of a pointer's space, which leaves constants to fold.
    pub fn run(&mut self, f: &mut Editor) -> bool {
        let flat = Type::ptr(f.target.flat_space());
        if !f.body.values.insts.values().any(|inst| inst.ty == flat) {
            return false;
        }
        self.spaces.solve(f, |value| source(f, value, flat));
        reset(&mut self.pointers, f.value_count(), Pointer::default());
        self.users.clear();
        for &value in &f.body.code {
            if matches!(f[value].op, Op::Alloca { .. }) && f[value].ty == flat {
                self.demanded.push(value);
            }
            let (operands, mut any_flat) = (f.body.values.operands(value), false);
            for (position, &operand) in operands.iter().enumerate().filter(|(_, operand)| f[**operand].ty == flat) {
                any_flat = true;
                if self.wanted_space(f, value, position).is_some() {
                    self.demanded.push(operand);
                }
            }
            self.users.extend(any_flat.then_some(value));
        }
        self.retype_demanded(f);
        let mut any_answered = false;
        for index in 0..self.users.len() {
            let user = self.users[index];
            if let Some(answer) = self.answer_space_test(f, user) {
                let answer = f.bits(Type::I1, answer.into());
                f.replace(user, answer);
                any_answered = true;
            } else {
                self.fix_operands(f, user, flat);
            }
        }
        any_answered
    }

    fn answer_space_test(&self, f: &Editor, test: Value) -> Option<bool> {
        let (Op::TargetIntrinsic(id), Type::I1, &[pointer]) = (f[test].op, f[test].ty, f.body.values.operands(test))
        else {
            return None;
        };
        let tested = f.target.space_tested_by(&f.module.target_intrinsics[id].name)?;
        let actual =
            Self::number(f, self.spaces.fact(pointer)).filter(|&space| Some(space) != f.target.parameter_space())?;
        (tested == actual || !f.target.may_alias(tested, actual)).then_some(tested == actual)
    }

    fn number(f: &Editor, space: Space) -> Option<u32> {
        match space {
            Space::Global => Some(f.target.global_space()),
            Space::Other(number) => Some(number),
            _ => None,
        }
    }

    /// The space of an operand that was flat, if its user gains from knowing it.
    fn wanted_space(&self, f: &Editor, user: Value, position: usize) -> Option<u32> {
        let (inst, operands, target) = (&f[user], f.body.values.operands(user), f.target);
        let fact = |position: usize| self.spaces.fact(operands[position]);
        if let Op::ICmp(_) = inst.op {
            return Self::number(f, fact(0).join(fact(1)));
        }
        let space = Self::number(f, fact(position))?;
        let (is_address, writes, ordering) = match inst.op {
            Op::Load(access) => (true, false, access.ordering),
            Op::Store(access) | Op::AtomicRmw(_, access) | Op::CmpXchg(access) => {
                (position == 0, true, access.ordering)
            }
            Op::MemOp { op, .. } => (position == 0 || op != MemOp::Set, position == 0, Ordering::NotAtomic),
            Op::Intrinsic(Intrinsic::MaskedLoad(_)) => (position == 0, false, Ordering::NotAtomic),
            Op::Intrinsic(Intrinsic::MaskedStore(_)) => (position == 1, true, Ordering::NotAtomic),
            Op::Cast(CastOp::AddrSpaceCast) => return (inst.ty == Type::ptr(space)).then_some(space),
            Op::TargetIntrinsic(id) => {
                let name = &f.module.target_intrinsics[id].name;
                return target.accepts_narrowed_pointer(name, position, space).then_some(space);
            }
            _ => return None,
        };
        let ordered = ordering != Ordering::NotAtomic || inst.flags.contains(Flags::VOLATILE);
        (is_address && !(writes && target.is_constant_space(space)) && (!ordered || target.has_atomics(space)))
            .then_some(space)
    }

    fn retype_demanded(&mut self, f: &mut Editor) {
        while let Some(value) = self.demanded.pop() {
            let can_retype = matches!(f[value].op, Op::PtrAdd { .. } | Op::Select | Op::Phi(_) | Op::Alloca { .. });
            if can_retype
                && f.is_instruction(value)
                && let Some(space) = Self::number(f, self.spaces.fact(value))
                && !std::mem::replace(&mut self.pointers[value.index()].retyped, true)
            {
                f.body.values[value].ty = Type::ptr(space);
                self.demanded.extend_from_slice(&f.body.values.operands(value)[pointer_operands(f, value)]);
            }
        }
    }

    fn fix_operands(&mut self, f: &mut Editor, user: Value, flat: Type) {
        f.pos = f[user].pos;
        let own_space = f[user].ty.address_space().filter(|_| self.pointers[user.index()].retyped);
        // A comparison's answer depends on both operands, so it is found before either changes.
        let compared = matches!(f[user].op, Op::ICmp(_)).then(|| self.wanted_space(f, user, 0));
        for position in 0..f.operand_count(user) {
            let operand = f.body.values.operands(user)[position];
            let retyped = self.pointers[operand.index()].retyped;
            if !retyped && f[operand].ty != flat {
                continue;
            }
            let new = match own_space.or_else(|| compared.unwrap_or_else(|| self.wanted_space(f, user, position))) {
                Some(_) if retyped => operand,
                Some(space) => self.narrow(f, operand, Type::ptr(space)),
                None if retyped => self.twin(f, operand, flat),
                None => operand,
            };
            f.set_operand(user, position, new);
        }
        if f[user].op == Op::Cast(CastOp::AddrSpaceCast) && f[f.operand(user, 0)].ty == f[user].ty {
            f.replace(user, f.operand(user, 0));
        }
    }

    fn narrow(&mut self, f: &mut Editor, value: Value, ty: Type) -> Value {
        match f[value].op {
            Op::Cast(CastOp::AddrSpaceCast) => f.body.values.operands(value)[0],
            Op::Undef | Op::Bits(_) => f.constant(f[value].op, ty, &[]),
            Op::Global(_) => match self.pointers[value.index()].twin {
                Some(twin) => twin,
                None => *self.pointers[value.index()].twin.insert(f.constant(f[value].op, ty, &[])),
            },
            Op::PtrAdd { .. } if f.is_constant(value) => {
                let (base, index) = (self.narrow(f, f.operand(value, 0), ty), f.operand(value, 1));
                f.constant(f[value].op, ty, &[base, index])
            }
            _ => self.twin(f, value, ty),
        }
    }

    /// One cast serves all users, so it stands just after the definition.
    fn twin(&mut self, f: &mut Editor, value: Value, ty: Type) -> Value {
        if let Some(twin) = self.pointers[value.index()].twin.filter(|&twin| f[twin].ty == ty) {
            return twin;
        }
        let point = f.after(value);
        *self.pointers[value.index()].twin.insert(f.cast(point, CastOp::AddrSpaceCast, value, ty))
    }
}

fn source(f: &Editor, value: Value, flat: Type) -> Option<Space> {
    let named = |space: u32| if space == f.target.global_space() { Space::Global } else { Space::Other(space) };
    let operand = || f.operand(value, 0);
    let is_simple_constant = |base: Value| matches!(f[base].op, Op::Global(_) | Op::Cast(CastOp::AddrSpaceCast));
    Some(match f[value].op {
        _ if f[value].ty != flat => Space::Unknown,
        Op::Undef => Space::Unseen,
        Op::Bits(0) => Space::Null,
        Op::Alloca { .. } if f.target.stack_space() != f.target.flat_space() => named(f.target.stack_space()),
        Op::Global(id) if f.module.globals[id].as_variable().is_some() => Space::Global,
        Op::Cast(CastOp::AddrSpaceCast) => named(f[operand()].ty.address_space()?),
        // An offset from null is how some front ends turn an integer into a pointer.
        Op::PtrAdd { .. } if f[operand()].op == Op::Bits(0) => Space::Unknown,
        Op::PtrAdd { .. } if f.is_constant(value) && !is_simple_constant(operand()) => Space::Unknown,
        Op::PtrAdd { .. } | Op::Select | Op::Phi(_) => return None,
        _ if comes_from_host(f, value) => f.target.kernel_pointer_space().map_or(Space::Unknown, named),
        _ => Space::Unknown,
    })
}

/// Whether a value is a kernel's argument, or part of one.
fn comes_from_host(f: &Editor, value: Value) -> bool {
    let whole = |value: Value| match f[value].op {
        Op::Arg(index) => f.function.params[index as usize].pointee.is_none(),
        Op::Load(_) => f[f.operand(value, 0)].ty.address_space() == f.target.parameter_space(),
        _ => false,
    };
    let is_part = matches!(f[value].op, Op::ExtractValue(_) | Op::Cast(CastOp::IntToPtr));
    f.function.convention == Convention::Kernel && whole(if is_part { f.operand(value, 0) } else { value })
}
