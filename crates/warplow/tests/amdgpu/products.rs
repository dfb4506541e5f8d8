//! WMMA in each layout, and the products that only gfx90a has.
//!
//! In every layout, the lanes whose number is the same modulo the side of the result hold one column of both the second
//! factor and the result. So the first factor is constant, and each element of the second is a digit of its column.

use crate::Kernel;

/// A factor: its type in IR, and how an element with a given small value is made from the `i32` `%x`.
#[derive(Clone, Copy)]
struct Element(&'static str, &'static str);

const HALF: Element = Element("half", "%y = sitofp i32 %x to half");
const BFLOAT: Element = Element("i16", "%z = sitofp i32 %x to bfloat  %y = bitcast bfloat %z to i16");
const BYTES: Element = Element("i32", "%z = and i32 %x, 255  %y = mul i32 %z, 16843009");
const NIBBLES: Element = Element("i32", "%z = and i32 %x, 15  %y = mul i32 %z, 286331153");
/// The values from 1 to 4 are exact in the upper byte of a half.
const BF8: Element = Element(
    "i32",
    "%z = sitofp i32 %x to half  %w = bitcast half %z to i16  %v = lshr i16 %w, 8  %u = zext i16 %v to i32
    %y = mul i32 %u, 16843009",
);

/// A vector of `count` elements of the value, or one alone, as `%name`. Gives its definition, and it as an argument.
fn splat(name: &str, Element(ty, make): Element, count: u32, value: &str) -> (String, String) {
    let make = make.replace("%x", value).replace("%y", "%element").replace('%', &format!("%{name}."));
    let make = make.replace(&format!("%{name}.digit"), "%digit");
    if count == 1 {
        return (make, format!("{ty} %{name}.element"));
    }
    let vector = format!("<{count} x {ty}>");
    let text = format!(
        "{make}\n%{name}.first = insertelement {vector} poison, {ty} %{name}.element, i32 0
        %{name} = shufflevector {vector} %{name}.first, {vector} poison, <{count} x i32> zeroinitializer"
    );
    (text, format!("{vector} %{name}"))
}

/// `call` has `A`, `B` and `C` for the operands. The first factor is `first`, and the result has `depth` terms.
fn check(processor: &str, call: &str, factors: (Element, u32, u32), sum: (Element, u32), first: i32, depth: i32) {
    let (element, first_count, second_count) = factors;
    let (a, b) = (splat("a", element, first_count, &first.to_string()), splat("b", element, second_count, "%digit"));
    let (c, Element(ty, _)) = (splat("c", sum.0, sum.1, "7"), sum.0);
    let call = call.replace('A', &a.1).replace('B', &b.1).replace('C', &c.1);
    let result = if ty == "i32" { "add i32 %d0, 0".into() } else { format!("fptosi {ty} %d0 to i32") };
    let body = format!(
        "%low = and i32 %t, 3  %digit = add i32 %low, 1\n{}\n{}\n{}
        %d = call <{count} x {ty}> @llvm.amdgcn.{call}
        %d0 = extractelement <{count} x {ty}> %d, i32 0  %r = {result}",
        a.0,
        b.0,
        c.0,
        count = sum.1
    );
    let kernel = Kernel { processors: &[(processor, 0)], ..Kernel::new(&body, "") };
    kernel.check(|t, _| (7 + depth * first * (t as i32 % 4 + 1)) as u32);
}

const FLOAT: Element = Element("float", "%y = sitofp i32 %x to float");
const INT: Element = Element("i32", "%y = add i32 %x, 0");

#[test]
fn rdna3_repeats_its_factors() {
    for (processor, words) in [("gfx1100", 8), ("gfx1100-w64", 4)] {
        let check =
            |call, (element, count), sum, first| check(processor, call, (element, count, count), sum, first, 16);
        check("wmma.f32.16x16x16.f16(A, B, C)", (HALF, 16), (FLOAT, words), 2);
        check("wmma.f32.16x16x16.bf16(A, B, C)", (BFLOAT, 16), (FLOAT, words), 2);
        check("wmma.f16.16x16x16.f16(A, B, C, i1 false)", (HALF, 16), (HALF, 2 * words), 2);
        check("wmma.f16.16x16x16.f16.tied(A, B, C, i1 false)", (HALF, 16), (HALF, 2 * words), 2);
        check("wmma.i32.16x16x16.iu8(i1 true, A, i1 false, B, C, i1 false)", (BYTES, 4), (INT, words), -2);
        check("wmma.i32.16x16x16.iu4(i1 true, A, i1 false, B, C, i1 false)", (NIBBLES, 2), (INT, words), -2);
    }
}

#[test]
fn rdna4_shares_out_its_factors() {
    for (processor, n) in [("gfx1201", 2), ("gfx1201-w64", 1)] {
        let check = |call, (element, count), sum, first, depth| {
            check(processor, call, (element, count, count), (sum, 4 * n), first, depth)
        };
        check("wmma.f32.16x16x16.f16(A, B, C)", (HALF, 4 * n), FLOAT, 2, 16);
        check("wmma.f32.16x16x16.bf16(A, B, C)", (BFLOAT, 4 * n), FLOAT, 2, 16);
        check("wmma.f16.16x16x16.f16(A, B, C, i1 false)", (HALF, 4 * n), HALF, 2, 16);
        check("wmma.f32.16x16x16.bf8.bf8(A, B, C)", (BF8, n), FLOAT, 2, 16);
        check("wmma.i32.16x16x16.iu8(i1 true, A, i1 false, B, C, i1 false)", (BYTES, n), INT, -2, 16);
        check("wmma.i32.16x16x16.iu4(i1 true, A, i1 false, B, C, i1 false)", (NIBBLES, 1), INT, -2, 16);
        check("wmma.i32.16x16x32.iu4(i1 true, A, i1 false, B, C, i1 false)", (NIBBLES, n), INT, -2, 32);
    }
}

#[test]
fn a_sparse_product_has_half_the_terms() {
    // The indices name the first two of each four elements.
    for (processor, n, indices) in [("gfx1201", 2, "i16 17476"), ("gfx1201-w64", 1, "i8 68")] {
        let check = |call: String, (element, count), sum, first| {
            check(processor, &call, (element, count, 2 * count), (sum, 4 * n), first, 16)
        };
        check(format!("swmmac.f32.16x16x32.f16(A, B, C, {indices})"), (HALF, 4 * n), FLOAT, 2);
        check(format!("swmmac.f16.16x16x32.f16(A, B, C, {indices})"), (HALF, 4 * n), HALF, 2);
        check(format!("swmmac.f32.16x16x32.bf8.bf8(A, B, C, {indices})"), (BF8, n), FLOAT, 2);
        check(format!("swmmac.i32.16x16x32.iu8(i1 true, A, i1 false, B, C, {indices}, i1 false)"), (BYTES, n), INT, -2);
    }
}

#[test]
fn gfx90a_has_shallower_products() {
    let call = |name| format!("mfma.{name}(A, B, C, i32 0, i32 0, i32 0)");
    check("gfx90a", &call("i32.16x16x16i8"), (BYTES, 1, 1), (INT, 4), -2, 16);
    check("gfx90a", &call("i32.32x32x8i8"), (BYTES, 1, 1), (INT, 16), -2, 8);
    check("gfx90a", &call("f32.16x16x8bf16"), (BFLOAT, 2, 2), (FLOAT, 4), 2, 8);
    check("gfx90a", &call("f32.32x32x8bf16.1k"), (BFLOAT, 4, 4), (FLOAT, 16), 2, 8);
}
