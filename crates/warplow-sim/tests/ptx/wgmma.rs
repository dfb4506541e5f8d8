//! `wgmma`, on matrices that are laid out by the manual's tables and figures.

use warplow_sim::float::{BF16, E4M3, E5M2, F16, F32, Round};
use warplow_sim::{Element, Launch};

use crate::{buffer, check_error, launch, module_with, run, try_run};

const N: usize = 96;
/// The room of each matrix in shared memory.
const ROOM: usize = 16384;

fn bits(ty: &str) -> usize {
    match ty {
        "b1" => 1,
        "f16" | "bf16" => 16,
        "tf32" => 32,
        _ => 8,
    }
}

/// A small integer that every type holds, for a row of A or a column of B.
fn value(ty: &str, seed: usize, line: usize, k: usize) -> i32 {
    let noise = (((seed + line * 257 + k).pow(2) * 2_654_435_761) >> 13) as i32 & 15;
    match ty {
        "b1" => noise & 1,
        "u8" => noise * 17,
        _ => noise - 8,
    }
}

fn encode(ty: &str, value: i32) -> u64 {
    let format = match ty {
        "f16" => F16,
        "bf16" => BF16,
        "e4m3" => E4M3,
        "e5m2" => E5M2,
        "f32" => F32,
        // The low 13 bits must be ignored.
        "tf32" => return encode("f32", value) | 0x1fff,
        "s32" => return (value as u32).into(),
        _ => return (value as u8).into(),
    };
    format.round_f64(value.into(), Round::NearestEven)
}

fn put(image: &mut [u8], bit: usize, bits: usize, value: u64) {
    (0..bits).for_each(|at| image[(bit + at) / 8] |= ((value >> at & 1) as u8) << ((bit + at) % 8));
}

#[derive(Clone, Copy, Debug)]
struct Layout {
    /// The B of `Swizzle<B, 4, 3>`.
    swizzle: usize,
    is_k_major: bool,
    /// The line of 128 bytes at which the matrix and its pattern start.
    base_offset: usize,
}

const PLAIN: Layout = Layout { swizzle: 0, is_k_major: true, base_offset: 0 };

impl Layout {
    /// The leading and the stride dimension byte offsets, which leave room for each other.
    fn offsets(self) -> (usize, usize) {
        match (self.is_k_major, self.swizzle) {
            (_, 0) => (144, 400),
            (true, swizzle) => (16, 128 << swizzle),
            (false, swizzle) => (384 << swizzle, 128 << swizzle),
        }
    }

    fn descriptor(self) -> u64 {
        let (leading, stride) = self.offsets();
        let fields = (self.base_offset * 8) | (leading >> 4) << 16 | (stride >> 4) << 32 | self.base_offset << 49;
        (fields | [0, 3, 2, 1][self.swizzle] << 62) as u64
    }

    /// The bit at which an element lies, by the shapes and strides of "Canonical Layouts".
    fn place(self, bits: usize, line: usize, k: usize) -> usize {
        let (t, w, rest) = (128 / bits, 1 << self.swizzle, usize::MAX);
        let (lbo, sbo) = (self.offsets().0 * 8 / bits, self.offsets().1 * 8 / bits);
        let (rows, columns) = match (self.is_k_major, self.swizzle) {
            (false, 0) => (vec![(t, 1), (1, t), (rest, sbo)], [(8, t), (rest, lbo)]),
            (false, _) => (vec![(t, 1), (w, t), (rest, lbo)], [(8, w * t), (rest, sbo)]),
            (true, 0) => (vec![(8, t), (rest, sbo)], [(t, 1), (rest, lbo)]),
            (true, _) => (vec![(8, w * t), (rest, sbo)], [(t, 1), (rest, t)]),
        };
        let offset = |index: usize, modes: &[(usize, usize)]| {
            modes
                .iter()
                .fold((index, 0), |(index, sum), (shape, stride)| (index / shape, sum + index % shape * stride))
                .1
        };
        let bit = (offset(line, &rows) + offset(k, &columns)) * bits;
        self.base_offset * 1024 + (bit ^ (bit >> 10 & (w - 1)) << 7)
    }
}

/// Multiplies twice into registers that start as garbage, with A in registers if it has no layout.
///
/// `scales` are the immediate operands before the transposes, and `factor` is their product.
#[track_caller]
fn check_product([d, a, b]: [&str; 3], left: Option<Layout>, right: Layout, scales: &str, factor: i32) {
    let (bits, mut image) = (bits(a), vec![0; 2 * ROOM + 128 * 16]);
    let (depth, each) = (256 / bits, 32 / bits);
    for (line, k) in (0..N).flat_map(|line| (0..depth).map(move |k| (line, k))) {
        put(&mut image[ROOM..], right.place(bits, line, k), bits, encode(b, value(b, 77, line, k)));
        let (image, bit) = match left {
            _ if line >= 64 => continue,
            Some(layout) => (&mut image[..], layout.place(bits, line, k)),
            None => {
                let thread = line / 16 * 32 + line % 8 * 4 + k / each % 4;
                let register = line / 8 % 2 + 2 * (k / (4 * each));
                (&mut image[2 * ROOM..], thread * 128 + register * 32 + k % each * bits)
            }
        };
        put(image, bit, bits, encode(a, value(a, 0, line, k)));
    }

    let count = if d == "f16" { N / 4 } else { N / 2 };
    let sums = (0..count).map(|index| format!("s{index}")).collect::<Vec<_>>().join(", ");
    let stores: String = (0..count).map(|index| format!("st.b32 [%out+{}], s{index};", 512 * index)).collect();
    let layouts = left.iter().chain([&right]).filter(|_| bits == 16);
    let transposes: String = layouts.map(|layout| if layout.is_k_major { ", 0" } else { ", 1" }).collect();
    let product = |accumulates: &str| {
        let (count, a_operand) =
            (if a == "b1" { ".and.popc" } else { "" }, left.map_or("{%r4, %r5, %r6, %r7}", |_| "%d2"));
        format!(
            "wgmma.mma_async.sync.aligned.m64n{N}k{depth}.{d}.{a}.{b}{count}
                {{{sums}}}, {a_operand}, %d3, {accumulates}{scales}{transposes};"
        )
    };
    let body = format!(
        ".reg .b32 s<{count}>; .shared .align 8 .b8 other[40]; .shared .align 1024 .b8 tiles[{size}];
        ld.param.u64 %d0, [in]; mov.u32 %r1, tiles; shl.b32 %r2, %t, 4;
        copy: cvt.u64.u32 %d1, %r2; add.u64 %d1, %d1, %d0; add.u32 %r3, %r1, %r2;
        cp.async.cg.shared.global [%r3], [%d1], 16; add.u32 %r2, %r2, 2048; setp.lt.u32 %p0, %r2, {size}; @%p0 bra copy;
        cp.async.wait_all; bar.sync 0; ld.v4.b32 {{%r4, %r5, %r6, %r7}}, [%d1+2048];
        bfe.u32 %r1, %r1, 4, 14; cvt.u64.u32 %d1, %r1; add.u64 %d2, %d1, {}; add.u64 %d3, %d1, {};
        wgmma.fence.sync.aligned; {} {} wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0; {stores}",
        left.unwrap_or(PLAIN).descriptor(),
        right.descriptor() + ROOM as u64 / 16,
        product("0"),
        product("!%p0"),
        size = 2 * ROOM,
    );
    let args = vec![buffer(Element::Unsigned(4), vec![0; 512 * count]), buffer(Element::Unsigned(1), image)];
    let got = try_run(&module_with(", .param .u64 in", "", &body), &Launch { args, ..launch(1, 128) });
    let got = got.unwrap_or_else(|error| panic!("{error}"));

    // The figures of D: a thread has pairs of columns, in two rows that are 8 apart.
    let mut want = vec![0; 128 * count];
    for (thread, nth) in (0..128).flat_map(|thread| (0..N / 2).map(move |nth| (thread, nth))) {
        let row = thread / 32 * 16 + thread % 32 / 4 + nth % 4 / 2 * 8;
        let column = nth / 4 * 8 + thread % 4 * 2 + nth % 2;
        let sum: i32 = (0..depth).map(|k| value(a, 0, row, k) * value(b, 77, column, k)).sum();
        let (register, shift) = if d == "f16" { (nth / 2, 16 * (nth % 2)) } else { (nth, 0) };
        want[128 * register + thread] |= (encode(d, 2 * factor * sum) as u32) << shift;
    }
    assert!(got == want, "{d} = {a} * {b}, with A in {left:?} and B in {right:?}");
}

#[test]
fn halves_in_every_layout() {
    let layouts = (0..8).map(|index| Layout { swizzle: index % 4, is_k_major: index < 4, base_offset: 0 });
    for (left, right) in layouts.clone().zip(layouts.cycle().skip(3)) {
        check_product(["f32", "f16", "f16"], Some(left), right, ", 1, 1", 1);
        check_product(["f32", "bf16", "bf16"], None, right, ", 1, -1", -1);
    }
}

#[test]
fn a_pattern_may_start_off_its_boundary() {
    let [left, right] = [(3, 5), (2, 1)].map(|(swizzle, base_offset)| Layout { swizzle, base_offset, ..PLAIN });
    check_product(["f32", "f16", "f16"], Some(left), right, ", -1, -1", 1);
}

#[test]
fn every_type_from_registers_and_from_shared_memory() {
    for (types, scales, factor) in [
        (["f16", "f16", "f16"], ", -1, 1", -1),
        (["f32", "tf32", "tf32"], ", 1, 1", 1),
        (["f32", "e4m3", "e5m2"], ", 1, -1", -1),
        (["f16", "e5m2", "e4m3"], ", 1, 1", 1),
        (["s32", "s8", "u8"], "", 1),
        (["s32", "u8", "s8"], "", 1),
        (["s32", "b1", "b1"], "", 1),
    ] {
        for swizzle in 0..4 {
            check_product(types, None, Layout { swizzle, ..PLAIN }, scales, factor);
            check_product(types, Some(Layout { swizzle, ..PLAIN }), PLAIN, scales, factor);
        }
    }
}

/// Short names for the steps of a product of `tile`, whose descriptor is in `%d0`, into `%r0` to `%r3`.
fn steps(text: &str) -> String {
    let start = ".shared .align 16 .b8 tile[256]; mov.u64 %d0, tile; bfe.u64 %d0, %d0, 4, 14;";
    let sums = "{%r0, %r1, %r2, %r3}";
    let names = [
        ("FENCE", "wgmma.fence.sync.aligned".into()),
        ("COMMIT", "wgmma.commit_group.sync.aligned".into()),
        ("WAIT", "wgmma.wait_group.sync.aligned".into()),
        ("MMA", format!("wgmma.mma_async.sync.aligned.m64n8k32.s32.s8.s8 {sums}, {{%r4, %r5, %r6, %r7}}, %d0, 1")),
        ("OTHER", format!("wgmma.mma_async.sync.aligned.m64n8k8.f32.tf32.tf32 {sums}, %d0, %d0, 1, 1, 1")),
    ];
    names.iter().fold(format!("{start} {text}"), |text, (name, instruction)| text.replace(name, instruction))
}

#[test]
fn what_a_product_uses_is_held_until_the_wait() {
    for (text, cause) in [
        ("MMA;", "no `wgmma.fence`"),
        ("FENCE; MMA; COMMIT; st.b32 [%out], %r3;", "read of an accumulator"),
        ("FENCE; MMA; WAIT 0; st.b32 [%out], %r3;", "read of an accumulator"),
        ("FENCE; MMA; COMMIT; MMA; COMMIT; WAIT 1; st.b32 [%out], %r3;", "read of an accumulator"),
        ("FENCE; MMA; mov.b32 %r9, %r3; COMMIT; st.b32 [%out], %r9;", "read of an accumulator"),
        ("FENCE; MMA; COMMIT; mov.b32 %r0, 0;", "write to a register"),
        ("FENCE; MMA; COMMIT; add.u32 %r7, %t, 1;", "write to a register"),
        ("FENCE; MMA; OTHER;", "write to a register"),
        ("FENCE; MMA; COMMIT; st.shared.b32 [tile+124], 0;", "write to shared memory"),
        ("cp.async.ca.shared.global [tile], [%base], 4; FENCE; MMA;", "before the wait"),
        ("fence.proxy.async; st.shared.b32 [tile], 0; FENCE; MMA;", "no `fence.proxy.async`"),
        ("st.shared.b32 [tile], 0; fence.proxy.async.global; FENCE; MMA;", "no `fence.proxy.async`"),
        ("add.u64 %d0, %d0, 9; FENCE; MMA;", "out-of-bounds read"),
        ("add.u64 %d0, %d0, 999; FENCE; MMA;", "in no shared variable"),
        ("cvt.u64.u32 %d0, %t; FENCE; MMA;", "disagree on a matrix descriptor"),
    ] {
        check_error("", &steps(text), 128, cause);
    }
    for text in [
        "FENCE; MMA; mov.b32 %r9, %r3; COMMIT; COMMIT; WAIT 1; st.b32 [%out], %r9; add.u32 %r7, %r3, 1; OTHER;",
        "FENCE; MMA; COMMIT; WAIT 0; bar.sync 0; st.shared.b32 [tile], 0; fence.proxy.async.shared::cta; bar.sync 0; MMA;",
    ] {
        run("", &steps(text), 128);
    }
}
