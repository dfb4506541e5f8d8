//! Chooses the calls to inline.
//!
//! A call is dear on a GPU: it passes through memory or fixed registers, and hides address spaces and uniformity. So
//! the limits are generous. What the module may grow by is bounded all the same, even for `alwaysinline`.

use super::inline::is_fixed_slot;
use cranelift_entity::SecondaryMap;
use warplow_ir::{Body, CastOp, Convention, Flags, Function, GlobalId, Intrinsic, Linkage, Module, Op, Value};

/// A function of at most this many instructions is inlined everywhere.
const SMALL: usize = 600;
/// The same for a call that is given a stack address, which inlining may turn into registers.
const SMALL_WITH_STACK_ARGUMENT: usize = 20_000;
/// A caller of this size takes in only what is `alwaysinline`, tiny, or called nowhere else.
const LARGE_CALLER: usize = 100_000;
const TINY: usize = 12;
/// A chain of functions that are each called once would be copied whole at every link. So a callee of more than this
/// size waits until the chain above it has gathered this share of its size, or has ended.
const MAY_WAIT: usize = 200;
const AWAITED_SHARE: usize = 4;
/// The instructions that inlining may copy: this many, and `GROWTH` for each that the module had. The last
/// half of this is kept for `alwaysinline`.
const ALLOWANCE: usize = 1 << 20;
const GROWTH: usize = 16;

pub(super) struct Policy<'a> {
    module: &'a Module,
    /// The size of each finished function that can be inlined.
    sizes: SecondaryMap<GlobalId, Option<usize>>,
    uses: SecondaryMap<GlobalId, u32>,
    /// Whether a function that is optimised calls it.
    is_called: SecondaryMap<GlobalId, bool>,
    allowance: usize,
}

impl<'a> Policy<'a> {
    pub fn new(module: &'a Module, bodies: &[(GlobalId, Body)]) -> Self {
        let mut uses = SecondaryMap::<GlobalId, u32>::new();
        for values in bodies.iter().map(|(_, body)| &body.values) {
            for &operand in values.insts.keys().flat_map(|value| values.operands(value)) {
                if let Op::Global(id) = values[operand].op {
                    uses[id] += 1;
                }
            }
        }
        let mut is_called = SecondaryMap::new();
        for (id, body) in bodies {
            let is_optimised = module.globals[*id].as_function().is_some_and(|caller| !caller.attrs.opt_none);
            body.code.iter().filter_map(|&call| callee(body, call)).for_each(|id| is_called[id] |= is_optimised);
        }
        let allowance = ALLOWANCE + GROWTH * bodies.iter().map(|(_, body)| body.code.len()).sum::<usize>();
        Self { module, sizes: SecondaryMap::new(), uses, is_called, allowance }
    }

    /// Notes that a function is finished, and may be inlined if nothing forbids it.
    pub fn offer(&mut self, id: GlobalId, body: &Body) {
        self.sizes[id] = self.can_inline(id, body).then_some(body.code.len());
    }

    fn can_inline(&self, id: GlobalId, body: &Body) -> bool {
        let global = &self.module.globals[id];
        let Some(function) = global.as_function() else { return false };
        let always = function.attrs.always_inline;
        let is_obstacle = |(index, &value): (usize, &Value)| match body.values[value].op {
            Op::Intrinsic(Intrinsic::VaStart) => true,
            Op::Alloca { .. } => !always && !is_fixed_slot(body, index),
            _ if body.values[value].flags.contains(Flags::NO_DUPLICATE) => true,
            Op::Call(_) => callee(body, value) == Some(id),
            _ => false,
        };
        function.convention == Convention::Device
            && !function.attrs.no_inline
            && (always || !global.is_interposable())
            && !body.code.iter().enumerate().any(is_obstacle)
    }

    fn is_used_once(&self, id: GlobalId) -> bool {
        self.uses[id] == 1 && matches!(self.module.globals[id].linkage, Linkage::Internal | Linkage::LinkOnce)
    }

    /// Whether a body, which need not be verified, names a function that can be inlined.
    pub fn may_inline_into(&self, body: &Body) -> bool {
        body.values.insts.values().any(|inst| matches!(inst.op, Op::Global(id) if self.sizes[id].is_some()))
    }

    /// The calls to inline, in the order of the code, each with its callee. The caller is named if it will be offered.
    pub fn choose_calls(
        &mut self,
        offered: Option<GlobalId>,
        caller: &Function,
        body: &Body,
    ) -> Vec<(Value, GlobalId)> {
        let will_move =
            offered.is_some_and(|id| self.is_used_once(id) && self.is_called[id] && self.can_inline(id, body));
        let most_now = if will_move { MAY_WAIT.max(AWAITED_SHARE * body.code.len()) } else { usize::MAX };
        let (mut calls, mut caller_size) = (Vec::new(), body.code.len());
        for &call in &body.code {
            if let Some(id) = callee(body, call)
                && let Some(size) = self.sizes[id].filter(|&size| size <= self.allowance)
                && (size <= most_now || !self.is_used_once(id))
                && let Some(function) = self.module.globals[id].as_function()
                && self.call_fits(body, call, function)
                && means_the_same_in(caller, function)
                && (function.attrs.always_inline
                    || !caller.attrs.opt_none
                        && size + ALLOWANCE / 2 <= self.allowance
                        && size <= self.size_limit(body, call, id, caller_size))
            {
                (caller_size, self.allowance) = (caller_size + size, self.allowance - size);
                calls.push((call, id));
            }
        }
        calls
    }

    /// Whether a call passes its arguments as the callee takes them, and the stack can hold the copies.
    fn call_fits(&self, body: &Body, call: Value, function: &Function) -> bool {
        let Op::Call(site) = body.values[call].op else { return false };
        let (site, stack) = (&body.calls[site], self.module.types.layout().alloca_space);
        let mut params = function.params.iter().zip(&site.params).zip(body.values.operands(call));
        site.signature == function.signature
            && params.all(|((taken, given), &argument)| {
                let on_stack =
                    body.values[argument].ty.address_space().is_some_and(|space| space == 0 || space == stack);
                taken.by_value() == given.by_value() && (taken.by_value().is_none() || on_stack)
            })
    }

    fn size_limit(&self, body: &Body, call: Value, id: GlobalId, caller_size: usize) -> usize {
        let is_on_stack = |&argument: &Value| {
            let base = |&value: &Value| match body.values[value].op {
                Op::PtrAdd { .. } | Op::Cast(CastOp::AddrSpaceCast) => Some(body.values.operands(value)[0]),
                _ => None,
            };
            std::iter::successors(Some(argument), base)
                .take(4)
                .any(|value| matches!(body.values[value].op, Op::Alloca { .. }))
        };
        if self.is_used_once(id) {
            usize::MAX
        } else if body.values.operands(call).iter().any(is_on_stack) {
            SMALL_WITH_STACK_ARGUMENT
        } else if caller_size > LARGE_CALLER {
            TINY
        } else {
            SMALL
        }
    }
}

pub(super) fn callee(body: &Body, call: Value) -> Option<GlobalId> {
    let Op::Call(_) = body.values[call].op else { return None };
    if let Op::Global(id) = body.values[*body.values.operands(call).last()?].op { Some(id) } else { None }
}

/// Whether the callee's floating-point operations would keep their meaning as the caller's.
fn means_the_same_in(caller: &Function, callee: &Function) -> bool {
    let (outer, inner) = (&caller.attrs, &callee.attrs);
    // Front ends rely on `alwaysinline` helpers that state no mode to take their caller's.
    let adopts_mode = inner.always_inline && !inner.denormals.is_stated;
    (adopts_mode || inner.denormals.accepts(outer.denormals)) && (outer.strict_fp || !inner.strict_fp)
}
