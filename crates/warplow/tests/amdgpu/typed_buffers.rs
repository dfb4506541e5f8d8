//! Buffer accesses that convert, from the resource's format or from their own.

use crate::{Kernel, listing, scramble};

/// Each processor, and its numbers for `8_8_8_8_UNORM`, `16_16_SINT` and `32_32_FLOAT`.
const FORMATS: [((&str, u32), [u32; 3]); 5] = [
    (("gfx942", 64), [10, 5 | 5 << 4, 11 | 7 << 4]),
    (("gfx90a", 64), [10, 5 | 5 << 4, 11 | 7 << 4]),
    (("gfx1030", 32), [56, 28, 64]),
    (("gfx1100", 32), [42, 28, 50]),
    (("gfx1200", 32), [42, 28, 50]),
];
const PLACE: &str = "ptr addrspace(8) %buffer, i32 %at, i32 0";

/// `%buffer` has the first 100 words of the input in one of the formats, which `FORMAT` stands for. `%own` is the thread's
/// word, at the offset `%at`. Its selects give the second component, the first, zero and one.
#[track_caller]
fn check(format: usize, body: &str, want: impl Fn(u32) -> u32) {
    for (processor, formats) in FORMATS {
        let format = formats[format];
        let field = if processor.1 == 64 { (format & 15) << 3 | format >> 4 } else { format | 3 << 16 };
        let body = format!(
            "%buffer = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc(ptr addrspace(1) %in, i16 0, i64 400, i32 {})
            %at = shl i32 %t, 2\n%own = getelementptr i32, ptr addrspace(1) %in, i32 %t\n{}",
            field << 12 | 0o1045,
            body.replace("FORMAT", &format.to_string())
        );
        Kernel { processors: &[processor], ..Kernel::new(&body, "") }.check(|t, _| want(t));
    }
}

fn word(t: u32) -> u32 {
    if t < 100 { scramble(t) } else { 0 }
}

#[test]
fn loads_convert_each_component() {
    let third = format!(
        "%x = call <3 x float> @llvm.amdgcn.raw.ptr.tbuffer.load.v3f32({PLACE}, i32 FORMAT, i32 0)
        %z = extractelement <3 x float> %x, i32 2\n%r = bitcast float %z to i32"
    );
    check(0, &third, |t| (f32::from(word(t).to_le_bytes()[2]) / 255.0).to_bits());
    let halves = format!(
        "%x = call <2 x half> @llvm.amdgcn.raw.ptr.tbuffer.load.v2f16({PLACE}, i32 FORMAT, i32 0)\n%r = bitcast <2 x half> %x to i32"
    );
    check(1, &halves, word);
    let selected = format!(
        "%four = call <4 x float> @llvm.amdgcn.raw.ptr.buffer.load.format.v4f32({PLACE}, i32 0)
        %x = bitcast <4 x float> %four to <4 x i32>
        %weighed = mul <4 x i32> %x, <i32 1, i32 3, i32 5, i32 7>\n%r = call i32 @llvm.vector.reduce.add.v4i32(<4 x i32> %weighed)"
    );
    check(1, &selected, |t| ((word(t) as i32 >> 16) + 3 * i32::from(word(t) as i16) + 7) as u32);
}

#[test]
fn stores_round_and_clamp() {
    let store = |value: &str, ty: &str| {
        format!(
            "call void @llvm.amdgcn.raw.ptr.tbuffer.store.{ty}({value}, {PLACE}, i32 FORMAT, i32 0)\n%r = load volatile i32, ptr addrspace(1) %own"
        )
    };
    let stored = |bits: u32| move |t| if t < 100 { bits } else { scramble(t) };
    check(0, &store("<4 x float> <float 2.0, float 0.25, float -1.0, float 1.0>", "v4f32"), stored(0xff00_40ff));
    check(0, &store("<4 x half> <half 2.0, half 0.25, half -1.0, half 1.0>", "v4f16"), stored(0xff00_40ff));
    check(1, &store("<2 x i32> <i32 -70000, i32 5>", "v2i32"), stored(0x0005_8000));
}

#[test]
fn the_intrinsics_of_older_llvms_mean_the_same() {
    let words = "%bits = ptrtoint ptr addrspace(8) %buffer to i128\n%words = bitcast i128 %bits to <4 x i32>";
    let typed = "%r = call i32 @llvm.amdgcn.tbuffer.load.i32(<4 x i32> %words, i32 0, i32 %at, i32 0, i32 2, i32 2, i32 4, i1 true, i1 false)";
    check(2, &format!("{words}\n{typed}"), |t| word(t) >> 16);
    let plain = "%old = call i32 @llvm.amdgcn.buffer.atomic.add.i32(i32 5, <4 x i32> %words, i32 0, i32 %at, i1 false)
        %new = call i32 @llvm.amdgcn.buffer.load.i32(<4 x i32> %words, i32 0, i32 %at, i1 true, i1 false)\n%r = sub i32 %new, %old";
    check(2, &format!("{words}\n{plain}"), |t| if t < 100 { 5 } else { 0 });
}

/// The simulator runs one work-group at a time, so it cannot run this.
#[test]
fn a_grids_barrier_names_its_number_in_m0_and_is_waited_for() {
    let source = "define amdgpu_kernel void @k(i32 %waves) { call void @llvm.amdgcn.ds.gws.barrier(i32 %waves, i32 3)\nret void }";
    for processor in ["gfx942", "gfx1100"] {
        let text = listing(source, processor);
        let wanted = "s_nop 0\n\tds_gws_barrier v0 gds\n\ts_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)";
        assert!(text.contains("0x30000") && text.contains("s_mov_b32 m0") && text.contains(wanted), "{text}");
    }
}
