//! Gives flat pointers the address space that they are known to point into.
//!
//! Spaces flow forward from allocas, variables, casts and kernel arguments. Then demand flows backward from the
//! instructions that gain from a narrow pointer, and the arithmetic on the way is retyped in place. Its other users get
//! a cast back to flat.
//!
//! An access stays in the object that its address is based on, so it can always use the narrow pointer. But on the way
//! there, a step without `inbounds` may leave the space, where narrow arithmetic wraps and flat arithmetic does not.
//! Such a pointer is never cast back, nor compared in its narrow form. If both forms are wanted, both are computed.

use crate::analysis::evaluate::is_signed;
use crate::analysis::pointer_flow::{Fact, PointerFlow, may_take_pointers, pointer_operands};
use crate::edit::editor::{Editor, reset};
use cranelift_entity::EntityRef;
use warplow_ir::{CastOp, Convention, Flags, IntCondition, Intrinsic, Linkage, MemOp, Op, Ordering, Type, Value};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Space {
    Unseen,
    /// Only global pointers mix with null, since only their casts are sure to keep it.
    Null,
    Global,
    Other(u32),
    Unknown,
}

/// Where a pointer may be, from least to most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Reach {
    /// In an object or at its end.
    Object,
    /// At most a little past an object of a small space, where nothing wraps yet.
    Near,
    /// At any address of its space. That may be the space's null, whose flat form need not lie among the others.
    Space,
    Anywhere,
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct Origin {
    space: Space,
    reach: Reach,
}

impl Fact for Origin {
    const UNSEEN: Self = Self { space: Space::Unseen, reach: Reach::Object };
    const UNKNOWN: Self = Self { space: Space::Unknown, reach: Reach::Anywhere };

    fn join(self, other: Self) -> Self {
        let space = match (self.space, other.space) {
            (Space::Unseen, only) | (only, Space::Unseen) => only,
            (Space::Null, Space::Global) | (Space::Global, Space::Null) => Space::Global,
            (own, other) if own == other => own,
            _ => return Self::UNKNOWN,
        };
        Self { space, reach: self.reach.max(other.reach) }
    }

    fn after_step(self, f: &Editor, step: Value) -> Self {
        let is_small = || self.number(f).is_none_or(|space| f.target.is_small_space(space));
        let reach = match (f[step].flags.contains(Flags::INBOUNDS), f.without_offset(step).1) {
            // The offset is unknown, and with one of zero the flag says nothing.
            (true, 0) => self.reach,
            (true, _) => Reach::Object,
            (false, 1..0x1_0000) if self.reach == Reach::Object && is_small() => Reach::Near,
            (false, _) => Reach::Anywhere,
        };
        Self { reach, ..self }
    }
}

impl Origin {
    fn number(self, f: &Editor) -> Option<u32> {
        match self.space {
            Space::Global => Some(f.target.global_space()),
            Space::Other(number) => Some(number),
            _ => None,
        }
    }

    /// Whether the flat form lies among its space's addresses. The flat null is a global address.
    fn is_inside(self) -> bool {
        self.reach == Reach::Object || self.space == Space::Global && self.reach != Reach::Anywhere
    }

    /// Whether the narrow form, cast back, is the flat one. A global address is its own flat address.
    fn casts_back(self) -> bool {
        self.space == Space::Global || self.reach != Reach::Anywhere
    }

    /// Whether the narrow forms of two such pointers compare as the flat ones do.
    fn keeps(self, condition: IntCondition) -> bool {
        match condition {
            IntCondition::Eq | IntCondition::Ne => self.casts_back(),
            _ => self.space == Space::Global || self.reach <= Reach::Near && !is_signed(condition),
        }
    }
}

#[derive(Clone, Copy, Default)]
struct Pointer {
    retyped: bool,
    /// Its flat form is wanted, and cannot be had from the narrow one.
    stays_flat: bool,
    /// The flat form of a retyped pointer, or the narrow form of any other.
    twin: Option<Value>,
}

#[derive(Default)]
pub(crate) struct AddressSpaces {
    origins: PointerFlow<Origin>,
    pointers: Vec<Pointer>,
    /// The instructions with flat operands.
    users: Vec<Value>,
    demanded: Vec<Value>,
    wanted_flat: Vec<Value>,
}

impl AddressSpaces {
    /// Says whether it answered a test of a pointer's space, which leaves constants to fold.
    pub fn run(&mut self, f: &mut Editor) -> bool {
        let flat = Type::ptr(f.target.flat_space());
        if !f.body.values.insts.values().any(|inst| inst.ty == flat) {
            return false;
        }
        self.origins.solve(f, |value| source(f, value, flat));
        reset(&mut self.pointers, f.value_count(), Pointer::default());
        self.users.clear();
        let mut rest = f.all_code();
        while let Some(value) = f.next_where(&mut rest, may_take_pointers) {
            if matches!(f[value].op, Op::Alloca { .. }) && f[value].ty == flat {
                self.demanded.push(value);
            }
            let (operands, mut any_flat) = (f.body.values.operands(value), false);
            for (position, &operand) in operands.iter().enumerate().filter(|(_, operand)| f[**operand].ty == flat) {
                any_flat = true;
                if self.wanted_space(f, value, position).is_some() {
                    self.demanded.push(operand);
                } else if !self.origins.fact(operand).casts_back() && self.own_space(f, value).is_none() {
                    self.wanted_flat.push(operand);
                }
            }
            self.users.extend(any_flat.then_some(value));
        }
        self.keep_wanted_flat(f);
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
        let origin = Some(self.origins.fact(pointer)).filter(|origin| origin.is_inside())?;
        let actual = origin.number(f).filter(|&space| Some(space) != f.target.parameter_space())?;
        (tested == actual || !f.target.may_alias(tested, actual)).then_some(tested == actual)
    }

    /// The space of an instruction that could compute a narrow pointer instead of a flat one.
    fn own_space(&self, f: &Editor, value: Value) -> Option<u32> {
        let can_retype = matches!(f[value].op, Op::PtrAdd { .. } | Op::Select | Op::Phi(_) | Op::Alloca { .. });
        (can_retype && f.is_instruction(value)).then(|| self.origins.fact(value).number(f))?
    }

    /// The space of an operand that was flat, if its user gains from knowing it.
    fn wanted_space(&self, f: &Editor, user: Value, position: usize) -> Option<u32> {
        let (inst, operands, target) = (&f[user], f.body.values.operands(user), f.target);
        let fact = |position: usize| self.origins.fact(operands[position]);
        if let Op::ICmp(condition) = inst.op {
            return Some(fact(0).join(fact(1))).filter(|both| both.keeps(condition))?.number(f);
        }
        let space = fact(position).number(f)?;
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

    fn keep_wanted_flat(&mut self, f: &Editor) {
        while let Some(value) = self.wanted_flat.pop() {
            if self.own_space(f, value).is_some()
                && !self.origins.fact(value).casts_back()
                && !std::mem::replace(&mut self.pointers[value.index()].stays_flat, true)
            {
                self.wanted_flat.extend_from_slice(&f.body.values.operands(value)[pointer_operands(f, value)]);
            }
        }
    }

    fn retype_demanded(&mut self, f: &mut Editor) {
        while let Some(mut value) = self.demanded.pop() {
            let Pointer { retyped, stays_flat, twin } = self.pointers[value.index()];
            let Some(space) = self.own_space(f, value).filter(|_| !retyped && twin.is_none()) else { continue };
            if stays_flat {
                value = *self.pointers[value.index()].twin.insert(f.copy_as(value, Type::ptr(space)));
                self.pointers.resize(f.value_count(), Pointer::default());
                self.users.push(value);
            }
            self.pointers[value.index()].retyped = true;
            let inst = &mut f.body.values[value];
            inst.ty = Type::ptr(space);
            // A step that does not wrap a flat address may still wrap a narrow one.
            if !inst.flags.contains(Flags::INBOUNDS) {
                inst.flags -= Flags::NSW | Flags::NUW;
            }
            self.demanded.extend_from_slice(&f.body.values.operands(value)[pointer_operands(f, value)]);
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
        if matches!(f[user].op, Op::Cast(CastOp::AddrSpaceCast)) && f[f.operand(user, 0)].ty == f[user].ty {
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

fn source(f: &Editor, value: Value, flat: Type) -> Option<Origin> {
    let named = |space: u32| if space == f.target.global_space() { Space::Global } else { Space::Other(space) };
    let operand = || f.operand(value, 0);
    let is_simple_constant = |base: Value| matches!(f[base].op, Op::Global(_) | Op::Cast(CastOp::AddrSpaceCast));
    let space = match f[value].op {
        _ if f[value].ty != flat => return Some(Origin::UNKNOWN),
        Op::Undef => Space::Unseen,
        Op::Bits(0) => Space::Null,
        Op::Alloca { .. } if f.target.stack_space() != f.target.flat_space() => named(f.target.stack_space()),
        Op::Global(id) if f.module.globals[id].as_variable().is_some() => Space::Global,
        Op::Cast(CastOp::AddrSpaceCast) => named(f[operand()].ty.address_space()?),
        // An offset from null is how some front ends turn an integer into a pointer.
        Op::PtrAdd { .. } if matches!(f[operand()].op, Op::Bits(0)) => Space::Unknown,
        Op::PtrAdd { .. } if f.is_constant(value) && !is_simple_constant(operand()) => Space::Unknown,
        Op::PtrAdd { .. } | Op::Select | Op::Phi(_) => return None,
        _ if comes_from_host(f, value) => f.target.kernel_pointer_space().map_or(Space::Unknown, named),
        _ => Space::Unknown,
    };
    Some(Origin { space, reach: if is_in_object(f, value) { Reach::Object } else { Reach::Space } })
}

fn is_in_object(f: &Editor, pointer: Value) -> bool {
    let base = |&value: &Value| {
        let stays_inside = matches!(f[value].op, Op::PtrAdd { .. }) && f[value].flags.contains(Flags::INBOUNDS);
        (stays_inside || matches!(f[value].op, Op::Cast(CastOp::AddrSpaceCast))).then(|| f.operand(value, 0))
    };
    std::iter::successors(Some(pointer), base).take(8).any(|value| match f[value].op {
        Op::Global(id) => f.module.globals[id].linkage != Linkage::ExternWeak,
        op => matches!(op, Op::Alloca { .. } | Op::Undef),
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
