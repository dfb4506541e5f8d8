//! Images: loads, stores, atomics, samples and gathers.

use crate::{Kernel, compile, listing, repeat, scramble};
use warplow::{FileType, OptLevel};

const ALL: [(&str, u32); 4] = [("gfx90a", 64), ("gfx1030", 32), ("gfx1100", 32), ("gfx1200", 32)];
const RDNA: &[(&str, u32)] = ALL.split_at(1).1;
/// The image is so wide and high, and its rows are 64 words apart.
const SIZE: [u32; 2] = [12, 6];

#[derive(Clone, Copy)]
enum Format {
    /// `32_UINT`
    Word,
    /// `8_8_8_8_UINT`
    Bytes,
}

/// `%image` starts at the input, and `%other` 512 words on. The threads cover 16 by 8 texels with `%x` and `%y`.
fn prelude(processor: &str, format: Format, is_line: bool) -> String {
    let ([width, height], index) = (SIZE.map(|size| u128::from(size - 1)), format as usize);
    let (fields, pitch) = match processor {
        "gfx90a" => ([4, 10][index] << 52 | 4 << 58 | width << 64, 63 << 13),
        "gfx1030" => ([20, 60][index] << 52 | width << 62 | 1 << 95, 63),
        "gfx1100" => ([20, 46][index] << 52 | width << 62, 63),
        _ => ([20, 46][index] << 49 | width << 62, 63),
    };
    let low: u128 = fields | height << 78 | 0o7654 << 96 | (9 - u128::from(is_line)) << 124;
    format!(
        "%x = and i32 %t, 15\n%y = lshr i32 %t, 4\n%address = ptrtoint ptr addrspace(1) %in to i256\n%base = lshr i256 %address, 8
        %sized = or i256 %base, {low}\n%pitch = shl i256 {pitch}, 128\n%bits = or i256 %sized, %pitch
        %image = bitcast i256 %bits to <8 x i32>\n%later = add i256 %bits, 8\n%other = bitcast i256 %later to <8 x i32>
        %row = shl i32 %y, 6\n%index = add i32 %row, %x\n%own = getelementptr i32, ptr addrspace(1) %in, i32 %index"
    )
}

/// `want` is given a thread's coordinates.
#[track_caller]
fn check(processors: &[(&str, u32)], format: Format, body: &str, want: impl Fn(u32, u32) -> u32) {
    for processor in processors {
        let body = format!("{}\n{body}", prelude(processor.0, format, body.contains(".1d.")));
        Kernel { processors: &[*processor], ..Kernel::new(&body, "") }.check(|t, _| want(t & 15, t >> 4));
    }
}

fn is_inside(x: u32, y: u32) -> bool {
    x < SIZE[0] && y < SIZE[1]
}

fn texel(x: u32, y: u32) -> u32 {
    if is_inside(x, y) { scramble(64 * y + x) } else { 0 }
}

#[test]
fn loads_give_the_chosen_components_or_zero() {
    let load =
        "%r = call i32 @llvm.amdgcn.image.load.2d.i32.i32(i32 1, i32 %x, i32 %y, <8 x i32> %image, i32 0, i32 0)";
    check(&ALL, Format::Word, load, texel);
    let line =
        "%r = call i32 @llvm.amdgcn.image.load.mip.1d.i32.i32(i32 1, i32 %x, i32 0, <8 x i32> %image, i32 0, i32 0)";
    check(&ALL, Format::Word, line, |x, _| texel(x, 0));
    let short = "%s = trunc i32 %x to i16\n%u = trunc i32 %y to i16
        %two = call <2 x half> @llvm.amdgcn.image.load.2d.v2f16.i16(i32 10, i16 %s, i16 %u, <8 x i32> %image, i32 0, i32 0)
        %r = bitcast <2 x half> %two to i32";
    check(&ALL, Format::Bytes, short, |x, y| texel(x, y) >> 8 & 0x00ff_00ff);
    let with_status = "%both = call {<2 x i32>, i32} @llvm.amdgcn.image.load.2d.sl_v2i32i32s.i32(i32 5, i32 %x, i32 %y, <8 x i32> %image, i32 1, i32 0)
        %two = extractvalue {<2 x i32>, i32} %both, 0\n%blue = extractelement <2 x i32> %two, i32 1
        %status = extractvalue {<2 x i32>, i32} %both, 1\n%r = add i32 %blue, %status";
    check(RDNA, Format::Bytes, with_status, |x, y| texel(x, y) >> 16 & 0xff);
    let size = "%both = call <2 x float> @llvm.amdgcn.image.getresinfo.2d.v2f32.i32(i32 3, i32 0, <8 x i32> %image, i32 0, i32 0)
        %size = bitcast <2 x float> %both to <2 x i32>
        %r = call i32 @llvm.vector.reduce.mul.v2i32(<2 x i32> %size)";
    check(&ALL, Format::Word, size, |_, _| SIZE[0] * SIZE[1]);
}

#[test]
fn lanes_may_have_different_images() {
    let body = "%odd = trunc i32 %t to i1\n%either = select i1 %odd, <8 x i32> %other, <8 x i32> %image
        %r = call i32 @llvm.amdgcn.image.load.2d.i32.i32(i32 1, i32 %x, i32 %y, <8 x i32> %either, i32 0, i32 0)";
    check(&ALL, Format::Word, body, |x, y| if is_inside(x, y) { scramble(x % 2 * 512 + 64 * y + x) } else { 0 });
}

#[test]
fn stores_and_atomics_stay_inside() {
    let after = |new: fn(u32) -> u32| move |x, y| if is_inside(x, y) { new(texel(x, y)) } else { scramble(64 * y + x) };
    let (place, read) =
        ("i32 %x, i32 %y, <8 x i32> %image, i32 0, i32 0", "%r = load volatile i32, ptr addrspace(1) %own");
    let store = format!(
        "call void @llvm.amdgcn.image.store.2d.v2f32.i32(<2 x float> bitcast (<2 x i32> <i32 7, i32 300> to <2 x float>), i32 9, {place})\n{read}"
    );
    check(&ALL, Format::Bytes, &store, after(|_| 0xff00_0007));
    let atomics = format!(
        "%old = call i32 @llvm.amdgcn.image.atomic.add.2d.i32.i32(i32 %five, {place})\n%sum = add i32 %old, 5\n%new = xor i32 %old, -1
        call i32 @llvm.amdgcn.image.atomic.cmpswap.2d.i32.i32(i32 %new, i32 %sum, {place})
        call i32 @llvm.amdgcn.image.atomic.smax.2d.i32.i32(i32 9, {place})\n{read}"
    );
    check(&ALL, Format::Word, &atomics, after(|old| (!old as i32).max(9) as u32));
}

#[test]
fn a_uniform_load_sees_an_earlier_store_to_an_image() {
    let body =
        "call void @llvm.amdgcn.image.store.2d.f32.i32(float 1.0, i32 1, i32 0, i32 0, <8 x i32> %image, i32 0, i32 0)
        %r = load i32, ptr addrspace(1) %in";
    check(&ALL, Format::Word, body, |_, _| 1f32.to_bits());
    // The simulator has no scalar cache that could be stale.
    let body = format!("{}\n{body}", prelude("gfx1100", Format::Word, false));
    assert!(listing(&Kernel::new(&body, "").source(), "gfx1100").contains("global_load_b32"));
}

/// Each load has a status, which ties it to its zeros, and each lane has one of two images.
#[test]
fn loads_and_samples_outlast_spills_in_some_lanes() {
    const COUNT: u32 = 40;
    let loads = repeat(COUNT, |n| {
        let call = match n % 2 {
            0 => format!("load.2d(i32 1, i32 {}, i32 %y, <8 x i32> %either", n % 12),
            _ => format!(
                "sample.lz.2d(i32 1, float {}.5, float %v, <8 x i32> %image, <4 x i32> <i32 54, i32 0, i32 0, i32 0>, i1 true",
                n % 12
            ),
        };
        format!("%both{n} = call {{float, i32}} @llvm.amdgcn.image.{call}, i32 1, i32 -2147483648)")
    });
    let sums = repeat(COUNT, |n| {
        format!(
            "%texel{n} = extractvalue {{float, i32}} %both{n}, 0\n%status{n} = extractvalue {{float, i32}} %both{n}, 1
            %word{n} = bitcast float %texel{n} to i32\n%mixed{n} = xor i32 %word{n}, %status{n}
            %scaled{n} = mul i32 %sum{n}, %mixed{n}\n%sum{} = add i32 %scaled{n}, %last",
            n + 1
        )
    });
    let body = format!(
        "%odd = trunc i32 %t to i1\n%either = select i1 %odd, <8 x i32> %other, <8 x i32> %image\n%v = uitofp i32 %y to float
        %takes = icmp ugt i32 %x, 2\nbr i1 %takes, label %then, label %join
        then:\n{loads}%last = load volatile i32, ptr addrspace(1) %own\n%sum0 = add i32 %last, 1\n{sums}br label %join
        join:\n%r = phi i32 [%sum{COUNT}, %then], [7, %entry]"
    );
    let want = |x: u32, y: u32| {
        let last = scramble(64 * y + x);
        let word = |n: u32| if y < SIZE[1] { scramble(x % 2 * (1 - n % 2) * 512 + 64 * y + n % 12) } else { 0 };
        (0..COUNT).fold(last.wrapping_add(1), |sum, n| sum.wrapping_mul(word(n)).wrapping_add(last))
    };
    for processor in RDNA.iter().chain(&[("gfx1100-w64", 64)]) {
        let body = format!("{}\n{body}", prelude(processor.0.trim_end_matches("-w64"), Format::Word, false));
        let kernel =
            Kernel { processors: &[*processor], attributes: r#""amdgpu-num-vgpr"="32""#, ..Kernel::new(&body, "") };
        assert!(!listing(&kernel.source(), processor.0).contains(".vgpr_spill_count: 0"));
        kernel.check(|t, _| if t & 15 > 2 { want(t & 15, t >> 4) } else { 7 });
    }
}

#[test]
fn a_sample_takes_the_nearest_texel_by_the_samplers_rules() {
    // From two texels before the image, a quarter of the way into each.
    let position = "%fx = uitofp i32 %x to float\n%fy = uitofp i32 %y to float\n%u = fadd float %fx, -1.75\n%v = fadd float %fy, -1.75";
    type Rule = fn(i32, i32) -> i32;
    let rules: [(u32, Rule); 4] = [
        (0, i32::rem_euclid),
        (1, |at, size| if at < 0 { -1 - at } else { at.min(2 * size - 1 - at) }),
        (2, |at, size| at.clamp(0, size - 1)),
        (6, |at, _| at),
    ];
    for (mode, rule) in rules {
        let sampler = format!("<8 x i32> %image, <4 x i32> <i32 {}, i32 0, i32 0, i32 0>", mode * 9);
        let at = |x: u32, y: u32, back: [i32; 2]| {
            texel(rule(x as i32 - back[0], 12) as u32, rule(y as i32 - back[1], 6) as u32)
        };
        let sample = format!(
            "{position}\n%r = call i32 @llvm.amdgcn.image.sample.2d.i32.f32(i32 1, float %u, float %v, {sampler}, i1 true, i32 0, i32 0)"
        );
        check(&ALL, Format::Word, &sample, |x, y| at(x, y, [2, 2]));
        let normalised = format!(
            "{position}\n%nu = fdiv float %u, 12.0\n%nv = fdiv float %v, 6.0
            %got = call i32 @llvm.amdgcn.image.sample.l.2d.i32.f32(i32 1, float %nu, float %nv, float 0.0, {sampler}, i1 false, i32 0, i32 0)
            %plain = load volatile i32, ptr addrspace(1) %own\n%r = xor i32 %got, %plain"
        );
        check(RDNA, Format::Word, &normalised, |x, y| at(x, y, [2, 2]) ^ scramble(64 * y + x));
        let gather = format!(
            "{position}\n%four = call <4 x i32> @llvm.amdgcn.image.gather4.lz.2d.v4i32.f32(i32 1, float %u, float %v, {sampler}, i1 true, i32 0, i32 0)
            %first = extractelement <4 x i32> %four, i32 0\n%third = extractelement <4 x i32> %four, i32 2\n%r = sub i32 %first, %third"
        );
        check(RDNA, Format::Word, &gather, |x, y| at(x, y, [3, 2]).wrapping_sub(at(x, y, [2, 3])));
    }
}

/// The simulator runs none of these.
#[test]
fn addresses_are_as_wide_as_their_parts() {
    for (call, wanted) in [
        (
            "sample.c.d.cl.o.3d.f32.f32.f32(i32 1, i32 1, F, F, F, F, F, F, F, F, F, F, F",
            ("image_sample_c_d_cl_o ", 12, "3D"),
        ),
        ("sample.d.3d.f32.f16.f32(i32 1, H, H, H, H, H, H, F, F, F", ("image_sample_d_g16 ", 7, "3D")),
        ("sample.b.cl.cube.f32.f16.f16(i32 1, H, H, H, H, H", ("image_sample_b_cl ", 3, "CUBE a16")),
        ("getlod.2darray.f32.f32(i32 1, F, F, F", ("image_get_lod ", 3, "2D_ARRAY")),
    ] {
        let call = call.replace('F', "float %f").replace('H', "half %h");
        let source = format!(
            "define float @f(<8 x i32> inreg %image, <4 x i32> inreg %sampler, float %f, half %h) {{
              %r = call float @llvm.amdgcn.image.{call}, <8 x i32> %image, <4 x i32> %sampler, i1 false, i32 0, i32 0)\nret float %r }}"
        );
        let text = listing(&source, "gfx1100");
        let line = text.lines().find(|line| line.contains(wanted.0)).expect(&text);
        let (first, last) = line.split_once("v[").unwrap().1.split_once(']').unwrap().0.split_once(':').unwrap();
        let width = last.parse::<u32>().unwrap() + 1 - first.parse::<u32>().unwrap();
        assert!(width == wanted.1 && line.ends_with(wanted.2), "{line}");
    }
}

#[test]
fn an_address_may_be_scattered_in_a_function_of_assembly_but_not_in_a_statement() {
    let load = "image_load v0, [v3, v1], s[4:11] dmask:1 dim:2D";
    let moves: String = (0..8).map(|index| format!("v_readfirstlane_b32 s{}, v{}\\0A", 4 + index, 4 + index)).collect();
    let function = format!(
        r#"module asm "fetch: s_waitcnt 0\0A{moves}s_waitcnt_depctr 0\0A{load}\0As_waitcnt 0\0As_setpc_b64 s[30:31]"
        declare i32 @fetch(i32, i32, i32, i32, <8 x i32>)"#
    );
    for processor in RDNA {
        let call = "%r = call i32 @fetch(i32 0, i32 %y, i32 0, i32 %x, <8 x i32> %image)";
        let body = format!("{}\n{call}", prelude(processor.0, Format::Word, false));
        Kernel { processors: &[*processor], ..Kernel::new(&body, &function) }.check(|t, _| texel(t & 15, t >> 4));

        let statement = format!(r#"define void @f() {{ call void asm sideeffect "{load}", ""() ret void }}"#);
        let error = compile(&statement, processor.0, OptLevel::O2, FileType::Object).unwrap_err().to_string();
        assert!(error.contains("must lie in a row"), "{error}");
    }
}

#[test]
fn inline_assembly_waits_for_all_of_an_address_whose_width_is_not_encoded() {
    let body = r#"%r = call i32 asm sideeffect "v_mov_b32 v10, $1
          global_load_ubyte v11, $2, off
          image_load $0, v[10:11], $3 dmask:1 unorm", "=v,v,v,s,~{v10},~{v11}"(i32 %x, ptr addrspace(1) %small, <8 x i32> %image)"#;
    let body = format!("%small = getelementptr i8, ptr addrspace(1) @rows, i32 %y\n{body}");
    let body = format!("{}\n{body}", prelude("gfx90a", Format::Word, false));
    let rows = r#"@rows = addrspace(1) global [8 x i8] c"\05\04\03\02\01\00\00\00""#;
    Kernel { processors: &ALL[..1], ..Kernel::new(&body, rows) }
        .check(|t, _| texel(t & 15, 5u32.saturating_sub(t >> 4)));
}
