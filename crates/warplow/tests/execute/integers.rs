use crate::{check_rows, integers, pairs, signed, singles, unsigned};

const WIDTHS: [u32; 9] = [5, 8, 16, 24, 32, 47, 64, 96, 128];

/// `body` makes `%r` from `%a` and `%b`, with `T` for the type.
fn binary(body: &str, answer: impl Fn(u128, u128, u32) -> Option<u128>) {
    for bits in WIDTHS {
        let (ty, values) = (&*format!("i{bits}"), integers(bits));
        check_rows(([ty; 2], ty), &body.replace('T', ty), &pairs(&values, &values), |[a, b]| answer(a, b, bits));
    }
}

fn intrinsic(name: &str, answer: impl Fn(u128, u128, u32) -> u128) {
    binary(&format!("%r = call T @llvm.{name}.T(T %a, T %b)"), |a, b, bits| Some(answer(a, b, bits)));
}

fn clamp_signed(value: i128, bits: u32) -> i128 {
    value.clamp(i128::MIN >> (128 - bits), i128::MAX >> (128 - bits))
}

#[test]
fn arithmetic() {
    binary("%r = add T %a, %b", |a, b, _| Some(a.wrapping_add(b)));
    binary("%r = sub T %a, %b", |a, b, _| Some(a.wrapping_sub(b)));
    binary("%r = mul T %a, %b", |a, b, _| Some(a.wrapping_mul(b)));
    intrinsic("smin", |a, b, bits| signed(a, bits).min(signed(b, bits)) as u128);
    intrinsic("umax", |a, b, _| a.max(b));
}

#[test]
fn division() {
    let defined = |a, b, bits| signed(b, bits) != -1 || a != 1 << (bits - 1);
    binary("%r = udiv T %a, %b", |a, b, _| a.checked_div(b));
    binary("%r = urem T %a, %b", |a, b, _| a.checked_rem(b));
    binary("%r = sdiv T %a, %b", |a, b, n| {
        signed(a, n).checked_div(signed(b, n)).filter(|_| defined(a, b, n)).map(|q| q as u128)
    });
    binary("%r = srem T %a, %b", |a, b, n| {
        signed(a, n).checked_rem(signed(b, n)).filter(|_| defined(a, b, n)).map(|r| r as u128)
    });
}

#[test]
fn division_by_constants() {
    for bits in [8, 16, 32, 47, 64, 128] {
        let (ty, least) = (&*format!("i{bits}"), i128::MIN >> (128 - bits));
        for divisor in [3, 7, 14, 16, 100, -7, -8, least, least + 1, !least] {
            let wrapped = unsigned(divisor as u128, bits);
            let last = unsigned(u128::MAX, bits) / wrapped * wrapped;
            let rows = singles(&[integers(bits), vec![wrapped - 1, wrapped, last, last - 1]].concat());
            let check = |op, answer: &dyn Fn(u128) -> u128| {
                check_rows(([ty], ty), &format!("%r = {op} {ty} %a, {divisor}"), &rows, |[a]| Some(answer(a)));
            };
            check("udiv", &|a| a / wrapped);
            check("urem", &|a| a % wrapped);
            check("sdiv", &|a| (signed(a, bits) / divisor) as u128);
            check("srem", &|a| (signed(a, bits) % divisor) as u128);
        }
    }
}

#[test]
fn shifts_and_rotations() {
    for bits in WIDTHS {
        let ty = &*format!("i{bits}");
        let amounts = [0, 1, bits / 2 - 1, bits / 2, bits / 2 + 1, bits - 1].map(u128::from);
        let check = |body: &str, answer: &dyn Fn(u128, u32) -> u128| {
            let rows = pairs(&integers(bits), &amounts);
            check_rows(([ty; 2], ty), &body.replace('T', ty), &rows, |[a, b]| Some(answer(a, b as u32)));
        };
        check("%r = shl T %a, %b", &|a, by| a << by);
        check("%r = lshr T %a, %b", &|a, by| a >> by);
        check("%r = ashr T %a, %b", &|a, by| (signed(a, bits) >> by) as u128);
        check("%r = call T @llvm.fshl.T(T %a, T %a, T %b)", &|a, by| a << by | a.unbounded_shr(bits - by));
        check("%r = call T @llvm.fshr.T(T 1, T %a, T %b)", &|a, by| a >> by | 1u128.unbounded_shl(bits - by));
        check("%r = call T @llvm.ushl.sat.T(T %a, T %b)", &|a, by| {
            if unsigned(a << by, bits) >> by == a { a << by } else { u128::MAX }
        });
        check("%r = call T @llvm.sshl.sat.T(T %a, T %b)", &|a, by| {
            clamp_signed(signed(a, bits).saturating_mul(1 << (by / 2)).saturating_mul(1 << by.div_ceil(2)), bits)
                as u128
        });
    }
}

/// A signed extraction that runs past the top of its word fills with the sign, where the shift has filled with zeros.
#[test]
fn a_signed_byte_from_the_top_of_a_word() {
    for by in [23, 24, 25, 28] {
        let body = format!("%s = lshr i32 %a, {by}\n%b = trunc i32 %s to i8\n%r = sext i8 %b to i32");
        check_rows((["i32"], "i32"), &body, &singles(&integers(32)), |[a]| Some(signed(a >> by, 8) as u128));
    }
}

/// On AMD a flag is a mask of lanes, whose low bit is not the lane's own.
#[test]
fn a_flag_as_a_word() {
    let body = "%f = icmp slt i32 %a, 0\n%s = call i1 @llvm.bitreverse.i1(i1 %f)\n%g = add i1 %s, %f\n\
                %h = sub i1 %g, %f\n%r = zext i1 %h to i32";
    check_rows((["i32"], "i32"), body, &singles(&integers(32)), |[a]| Some(a >> 31));
}

#[test]
fn bit_counts() {
    binary("%r = call T @llvm.ctpop.T(T %a)", |a, _, _| Some(a.count_ones().into()));
    binary("%r = call T @llvm.ctlz.T(T %a, i1 false)", |a, _, bits| Some((a.leading_zeros() + bits - 128).into()));
    binary("%r = call T @llvm.cttz.T(T %a, i1 false)", |a, _, bits| Some(a.trailing_zeros().min(bits).into()));
    binary("%r = call T @llvm.bitreverse.T(T %a)", |a, _, bits| Some(a.reverse_bits() >> (128 - bits)));
}

#[test]
fn saturation() {
    intrinsic("uadd.sat", |a, b, bits| a.saturating_add(b).min(unsigned(u128::MAX, bits)));
    intrinsic("usub.sat", |a, b, _| a.saturating_sub(b));
    intrinsic("sadd.sat", |a, b, bits| clamp_signed(signed(a, bits).saturating_add(signed(b, bits)), bits) as u128);
    intrinsic("ssub.sat", |a, b, bits| clamp_signed(signed(a, bits).saturating_sub(signed(b, bits)), bits) as u128);
}

#[test]
fn overflow() {
    let body = |name| {
        format!(
            "%both = call {{T, i1}} @llvm.{name}.with.overflow.T(T %a, T %b)
             %flag = extractvalue {{T, i1}} %both, 1
             %r = zext i1 %flag to T"
        )
    };
    let as_unsigned = [u128::checked_add, u128::checked_sub, u128::checked_mul];
    for (name, op) in ["uadd", "usub", "umul"].into_iter().zip(as_unsigned) {
        binary(&body(name), |a, b, bits| Some(op(a, b).is_none_or(|exact| unsigned(exact, bits) != exact).into()));
    }
    let as_signed = [i128::checked_add, i128::checked_sub, i128::checked_mul];
    for (name, op) in ["sadd", "ssub", "smul"].into_iter().zip(as_signed) {
        binary(&body(name), |a, b, bits| {
            Some(op(signed(a, bits), signed(b, bits)).is_none_or(|exact| clamp_signed(exact, bits) != exact).into())
        });
    }
}

#[test]
fn wider_than_128_bits() {
    let (types, rows) = ((["i128"; 2], "i128"), pairs(&integers(128), &integers(128)));
    let product = "%x = zext i128 %a to i256\n%y = zext i128 %b to i256\n%product = mul i256 %x, %y";
    let high = format!("{product}\n%high = lshr i256 %product, 128\n%r = trunc i256 %high to i128");
    check_rows(types, &high, &rows, |[a, b]| Some(a.carrying_mul(b, 0).1));
    let quotient = format!("{product}\n%quotient = udiv i256 %product, %y\n%r = trunc i256 %quotient to i128");
    check_rows(types, &quotient, &rows, |[a, b]| (b != 0).then_some(a));
}
