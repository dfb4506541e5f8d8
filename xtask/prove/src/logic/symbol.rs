//! Runs the compiler's generic code on terms. A comparison in that code forks the run, and [`explore`] takes each way.

use super::term::{Term, all, number, word};
use std::cell::RefCell;
use std::cmp::Ordering;
use std::ops;
use warplow_rules::{Number, Word};

#[derive(Default)]
struct Run {
    /// At each fork, the way to take and how many there are.
    forks: Vec<(usize, usize)>,
    passed: usize,
    assumed: Vec<Term>,
}

thread_local! {
    static RUN: RefCell<Run> = RefCell::default();
}

/// What `body` gives on each way through it, and under what condition it goes that way.
pub fn explore<T>(mut body: impl FnMut() -> T) -> Vec<(Term, T)> {
    let (outer, mut forks, mut outcomes) = (RUN.take(), Vec::new(), Vec::new());
    loop {
        RUN.set(Run { forks, ..Run::default() });
        let (outcome, run) = (body(), RUN.take());
        outcomes.push((all(run.assumed), outcome));
        forks = run.forks;
        while forks.pop_if(|fork| fork.0 + 1 == fork.1).is_some() {}
        let Some(last) = forks.last_mut() else { break };
        last.0 += 1;
    }
    RUN.set(outer);
    outcomes
}

/// Each of them, in one run or another.
pub fn each<T: Clone>(ways: &[T]) -> T {
    RUN.with_borrow_mut(|run| {
        if run.passed == run.forks.len() {
            run.forks.push((0, ways.len()));
        }
        run.passed += 1;
        ways[run.forks[run.passed - 1].0].clone()
    })
}

/// Adds to the condition of this run.
pub fn assume(fact: Term) {
    RUN.with_borrow_mut(|run| run.assumed.push(fact));
}

fn fork(condition: Term) -> bool {
    let is_assumed = |fact: Term| RUN.with_borrow(|run| run.assumed.contains(&fact));
    match condition.constant() {
        Some(value) => value == 1,
        None if is_assumed(condition) || is_assumed(!condition) => is_assumed(condition),
        None => {
            let holds = each(&[true, false]);
            assume(if holds { condition } else { !condition });
            holds
        }
    }
}

/// A [`Word`].
#[derive(Clone, Copy)]
pub struct Unsigned(pub Term);

/// A [`Number`] of so many bits.
#[derive(Clone, Copy)]
pub struct Signed<const BITS: u32>(pub Term);

macro_rules! forward {
    ([$($generics:tt)*] $ty:ty, $less:ident) => {
        impl<$($generics)*> PartialEq for $ty {
            fn eq(&self, other: &Self) -> bool {
                fork(self.0.equals(other.0))
            }
        }

        impl<$($generics)*> PartialOrd for $ty {
            fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
                Some(if self < other { Ordering::Less } else { (other < self).cmp(&false) })
            }

            fn lt(&self, other: &Self) -> bool {
                fork(self.0.$less(other.0))
            }

            fn ge(&self, other: &Self) -> bool {
                !self.lt(other)
            }

            fn le(&self, other: &Self) -> bool {
                !other.lt(self)
            }
        }
    };
    ([$($generics:tt)*] $ty:ty, $name:ident $method:ident $compute:expr) => {
        impl<$($generics)*> ops::$name for $ty {
            type Output = Self;

            fn $method(self, other: Self) -> Self {
                Self($compute(self.0, other.0))
            }
        }
    };
}

forward!([] Unsigned, ult);
forward!([] Unsigned, BitAnd bitand Term::bitand);
forward!([] Unsigned, BitOr bitor Term::bitor);
forward!([] Unsigned, BitXor bitxor Term::bitxor);
forward!([const BITS: u32] Signed<BITS>, slt);
forward!([const BITS: u32] Signed<BITS>, Add add Term::add);
forward!([const BITS: u32] Signed<BITS>, Sub sub Term::sub);
forward!([const BITS: u32] Signed<BITS>, Mul mul Term::mul);
forward!([const BITS: u32] Signed<BITS>, Div div crate::semantics::signed_quotient);
forward!([const BITS: u32] Signed<BITS>, Shl shl Term::shl);
forward!([const BITS: u32] Signed<BITS>, Shr shr Term::ashr);

impl ops::Not for Unsigned {
    type Output = Self;

    fn not(self) -> Self {
        Self(!self.0)
    }
}

macro_rules! methods {
    ($($name:ident($this:ident $(, $other:ident)*) $body:expr;)*) => {$(
        fn $name(self $(, Self($other): Self)*) -> Self {
            let $this = self.0;
            Self($body)
        }
    )*};
}

impl Word for Unsigned {
    methods! {
        plus(a, b) a + b;
        minus(a, b) a - b;
        times(a, b) a * b;
        left(a, by) a << by;
        right(a, by) a >> by;
        extended(a, bits) a.signed_from((bits.resize(6) - number(6, 1u8)).resize(64) + word(1));
        population(a) a.population();
        length(a) a.length();
        trailing(a) a.trailing_zeros();
        below(a, b) a.ult(b).resize(64);
        least(a, b) a.extreme(b, false, false);
        greatest(a, b) a.extreme(b, false, true);
    }

    fn of(bits: u64) -> Self {
        Self(word(bits))
    }

    fn high_product(self, other: Self, shift: Self, signed: bool) -> Self {
        Self(((self.0.extend(128, signed) * other.0.extend(128, signed)) >> shift.0.resize(128)).resize(64))
    }

    fn divided(self, divisor: Self) -> (Self, Self) {
        (Self(self.0 / divisor.0), Self(self.0 % divisor.0))
    }

    fn reversed(self, group: u32) -> Self {
        Self(self.0.reversed(group))
    }
}

impl<const BITS: u32> From<i8> for Signed<BITS> {
    fn from(value: i8) -> Self {
        Self(number(BITS, 0u8).like(value.into()))
    }
}

impl<const BITS: u32> Number for Signed<BITS> {
    methods! {
        least(a, b) a.extreme(b, true, false);
        greatest(a, b) a.extreme(b, true, true);
        filled(a) (0..=BITS.ilog2()).fold(a, |bits, step| bits | bits >> a.like(1 << step));
    }
}

#[cfg(test)]
mod tests {
    use super::{Signed, Unsigned};
    use crate::logic::sample::edge_value;
    use crate::logic::term::number;
    use warplow_rules::{Number, Word};

    fn of_words<W: Word>(a: W, b: W) -> Vec<W> {
        let (short, (quotient, remainder)) = (b & W::of(63), a.divided(b | W::of(1)));
        let arithmetic =
            [a.plus(b), a.minus(b), a.times(b), quotient, remainder, a.below(b), a.least(b), a.greatest(b)];
        let bits = [a.left(b), a.right(b), a.extended(b), a.population(), a.length(), a.trailing(), a.reversed(1)];
        let others =
            [a.reversed(8), a.high_product(b, short, false), a.high_product(b, short, true), W::of((a < b).into())];
        [&arithmetic[..], &bits, &others].concat()
    }

    fn of_numbers<N: Number>(a: N, b: N, shift: N) -> Vec<N> {
        let (zero, one) = (N::from(0), N::from(1));
        let arithmetic = [a + b, a - b, a * b, a / b.greatest(one), a << shift, a >> shift];
        [&arithmetic[..], &[a.least(b), a.greatest(zero).filled(), N::from(-i8::from(a < b))]].concat()
    }

    /// What is proved of code on symbols holds for the compiler only if they behave as its numbers do.
    #[test]
    fn symbols_compute_as_the_compiler_does() {
        let mut random = fastrand::Rng::with_seed(0);
        for _ in 0..2000 {
            let [a, b] = [(); 2].map(|()| edge_value(&mut random, 64).as_u64());
            let symbols = of_words(Unsigned(number(64, a)), Unsigned(number(64, b)));
            assert_eq!(Vec::from_iter(symbols.iter().map(|it| it.0.constant().unwrap().as_u64())), of_words(a, b));

            let [a, b, shift] = [a as i64, b as i64, random.i64(0..64)].map(i128::from);
            let [x, y, z] = [a, b, shift].map(|it| Signed::<128>(number(128, it as u128)));
            let symbols = of_numbers(x, y, z).into_iter().map(|it| it.0.constant().unwrap().as_i128());
            assert_eq!(Vec::from_iter(symbols), of_numbers(a, b, shift));
        }
    }
}
