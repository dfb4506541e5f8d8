//! Intrinsics that are lowered by hand, and what the runtime is told of a module.

use crate::{Kernel, listing, scramble};

#[track_caller]
fn assert_in_order(text: &str, pieces: &[&str]) {
    pieces
        .iter()
        .fold(text, |rest, piece| rest.split_once(piece).unwrap_or_else(|| panic!("no `{piece}` in {text}")).1);
}

#[test]
fn older_spellings_of_atomics() {
    let body = "%own = getelementptr i32, ptr addrspace(1) %in, i32 %t
        store i32 9, ptr addrspace(1) %own
        call i32 @llvm.amdgcn.atomic.dec.i32.p1(ptr addrspace(1) %own, i32 100, i32 0, i32 0, i1 false)
        call i32 @llvm.amdgcn.global.atomic.csub.i32.p1(ptr addrspace(1) %own, i32 %t)
        %whole = load i32, ptr addrspace(1) %own
        %real = uitofp i32 %whole to float
        store float %real, ptr addrspace(1) %own
        call float @llvm.amdgcn.global.atomic.fadd.f32.p1.f32(ptr addrspace(1) %own, float 0.5)
        call float @llvm.amdgcn.global.atomic.fmin.f32.p1.f32(ptr addrspace(1) %own, float 7.0)
        %r = load i32, ptr addrspace(1) %own";
    Kernel::new(body, "").check(|t, _| (8u32.saturating_sub(t) as f32 + 0.5).min(7.0).to_bits());
}

#[test]
fn a_wave_counts_its_active_lanes_in_lds() {
    let body = "%wave = call i32 @llvm.amdgcn.wavefrontsize()
        %number = udiv i32 %t, %wave
        %counter = getelementptr i32, ptr addrspace(3) @counters, i32 %number
        %size = call i32 @llvm.amdgcn.groupstaticsize()
        store i32 %size, ptr addrspace(3) %counter
        %odd = trunc i32 %t to i1
        br i1 %odd, label %some, label %all
      some:
        call i32 @llvm.amdgcn.ds.append.p3(ptr addrspace(3) %counter, i1 false)
        br label %all
      all:
        %r = call i32 @llvm.amdgcn.ds.consume.p3(ptr addrspace(3) %counter, i1 false)";
    Kernel::new(body, "@counters = addrspace(3) global [4 x i32] poison").check(|_, wave| 16 + wave / 2);
}

#[test]
fn comparisons_masks_and_short_products() {
    let body = "%lane = and i32 %t, 31
        %real = uitofp i32 %lane to float
        %below = call i32 @llvm.amdgcn.fcmp.i32.f32(float %real, float 5.0, i32 4)
        %r = call i32 @llvm.amdgcn.s.wqm.i32(i32 %below)";
    Kernel::new(body, "").check(|_, _| 0xff);
    let body = "%x = sub i32 %t, 8000000
        %product = call i64 @llvm.amdgcn.mul.i24.i64(i32 %x, i32 2130706432)
        %square = call i64 @llvm.amdgcn.mul.i24.i64(i32 %x, i32 7000000)
        %sum = add i64 %product, %square
        %high = lshr i64 %sum, 20
        %r = trunc i64 %high to i32";
    Kernel::new(body, "").check(|t, _| (((i64::from(t) - 8_000_000) * 7_000_000) >> 20) as u32);
}

#[test]
fn a_mask_becomes_a_flag_for_each_lane() {
    for (mask, bits) in
        [("i32 6", 6), ("i32 %five", 5), ("i64 -4294967294", 0xffff_ffff_0000_0002u64), ("i64 %wide", 5 << 31)]
    {
        // It is used as a number, and to branch.
        let body = format!(
            "%long = zext i32 %five to i64\n%wide = shl i64 %long, 31
            %flag = call i1 @llvm.amdgcn.inverse.ballot.{}({mask})
            %one = zext i1 %flag to i32
            br i1 %flag, label %some, label %all
          some:
            %more = call i32 asm sideeffect \"v_add_nc_u32 $0, 2, $1\", \"=v,v\"(i32 %one)
            br label %all
          all:
            %r = phi i32 [%one, %entry], [%more, %some]",
            &mask[..3]
        );
        Kernel::new(&body, "").check(|t, wave| 3 * (bits >> (t % wave) & 1) as u32);
    }
}

#[test]
fn a_wave_reduces_its_active_lanes() {
    type Fold = fn(i64, i64) -> i64;
    let operations: [(&str, i64, Fold); 13] = [
        ("add", 0, |x, y| x + y),
        ("sub", 0, |x, y| x - y),
        ("and", -1, |x, y| x & y),
        ("or", 0, |x, y| x | y),
        ("xor", 0, |x, y| x ^ y),
        ("min", i64::MAX, i64::min),
        ("max", i64::MIN, i64::max),
        ("umin", -1, |x, y| (x as u64).min(y as u64) as i64),
        ("umax", 0, |x, y| (x as u64).max(y as u64) as i64),
        ("fadd", 0, |x, y| x + y),
        ("fsub", 0, |x, y| x - y),
        ("fmin", i64::MAX, i64::min),
        ("fmax", i64::MIN, i64::max),
    ];
    for (name, start, fold) in operations {
        let types = match name.starts_with('f') {
            true => [("half", "sitofp", "fptosi"), ("float", "sitofp", "fptosi"), ("double", "sitofp", "fptosi")],
            false => [("i16", "trunc", "sext"), ("i32", "bitcast", "bitcast"), ("i64", "sext", "trunc")],
        };
        for (ty, to, from) in types {
            let body = format!(
                "%small = urem i32 %t, 37\n%x = sub i32 %small, 20\n%third = urem i32 %t, 3\n%idle = icmp eq i32 %third, 0
                br i1 %idle, label %all, label %some
              some:
                %value = {to} i32 %x to {ty}
                %reduced = call {ty} @llvm.amdgcn.wave.reduce.{name}({ty} %value, i32 0)
                %word = {from} {ty} %reduced to i32
                br label %all
              all:
                %r = phi i32 [7, %entry], [%word, %some]"
            );
            Kernel::new(&body, "").check(|t, wave| {
                let lanes = (t / wave * wave..).take(wave as usize).filter(|lane| lane % 3 != 0);
                if t % 3 == 0 { 7 } else { lanes.map(|lane| i64::from(lane % 37) - 20).fold(start, fold) as u32 }
            });
        }
    }
}

#[test]
fn an_overloaded_intrinsic_needs_no_suffix() {
    for (suffixed, call) in [
        ("ballot.i32", "i32 @(i1 %flag)"),
        ("ballot.i64", "i64 @(i1 %flag)"),
        ("inverse.ballot.i32", "i1 @(i32 6)"),
        ("rcp.f16", "half @(half %half)"),
        ("sqrt.f64", "double @(double %double)"),
        ("class.f64", "i1 @(double %double, i32 3)"),
        ("frexp.exp.i32.f64", "i32 @(double %double)"),
        ("div.scale.f64", "{double, i1} @(double %double, double 2.0, i1 true)"),
        ("s.quadmask.i64", "i64 @(i64 77)"),
        ("ubfe.i32", "i32 @(i32 %word, i32 1, i32 2)"),
        ("mul.u24.i32", "i32 @(i32 %word, i32 %word)"),
        ("mov.dpp.i32", "i32 @(i32 %word, i32 1, i32 15, i32 15, i1 true)"),
        ("readfirstlane.f64", "double @(double %double)"),
    ] {
        let (ty, _) = call.split_once(" @").unwrap();
        let stem = suffixed
            .trim_end_matches(".f64")
            .trim_end_matches(".i32")
            .trim_end_matches(".i64")
            .trim_end_matches(".f16");
        let [with, without] = [suffixed, stem].map(|name| {
            let call = call.replace('@', &format!("@llvm.amdgcn.{name}"));
            let source = format!(
                "define {ty} @f(i1 %flag, i32 %word, half %half, double %double) {{ %r = call {call}\nret {ty} %r }}"
            );
            listing(&source, "gfx1100")
        });
        assert_eq!(with, without, "{stem}");
    }
}

#[test]
fn the_rounding_mode_is_read() {
    let body = "%before = call i32 @llvm.get.rounding()
        call void @llvm.amdgcn.s.setreg(i32 6145, i32 6)
        %after = call i32 @llvm.get.rounding()
        %high = shl i32 %before, 8
        %r = or i32 %high, %after";
    Kernel::new(body, "").check(|_, _| 0x100 + 15);
}

#[test]
fn a_structured_buffer_takes_an_index() {
    for (processor, flags) in [(("gfx942", 64), 0x27000), (("gfx1100", 32), 0x1102_7000)] {
        let body = format!(
            "%records = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc.p8.p1(ptr addrspace(1) %in, i16 12, i64 100, i32 {flags})
            call i32 @llvm.amdgcn.struct.ptr.buffer.atomic.add.i32(i32 %t, ptr addrspace(8) %records, i32 %t, i32 8, i32 0, i32 0)
            %r = call i32 @llvm.amdgcn.struct.ptr.buffer.load.i32(ptr addrspace(8) %records, i32 %t, i32 8, i32 0, i32 0)"
        );
        let want = |t, _| if t < 100 { scramble(3 * t + 2).wrapping_add(t) } else { 0 };
        Kernel { processors: &[processor], ..Kernel::new(&body, "") }.check(want);
    }
}

#[test]
fn inline_assembly_has_operands_in_special_registers() {
    let body = r#"%twice = call i32 asm "s_add_u32 $0, $1, m0", "={vcc_lo},{m0}"(i32 %five)
        %r = call i32 asm "v_mul_lo_u32 $0, ${1}, $2", "=v,{m0},v"(i32 %twice, i32 %t)"#;
    Kernel::new(body, "").check(|t, _| 10 * t);
}

#[test]
fn a_short_constant_address_gets_its_high_bits() {
    let source = r#"define i32 @f(ptr addrspace(6) %p) "amdgpu-32bit-address-high-bits"="0x12345" {
        %r = load i32, ptr addrspace(6) %p
        ret i32 %r
    }"#;
    assert_in_order(&listing(source, "gfx942"), &["0x12345", "global_load_dword"]);
}

#[test]
fn a_trap_on_gfx11_aborts_the_queue_itself() {
    let source = "define amdgpu_kernel void @k() { call void @llvm.trap()  unreachable }";
    assert_in_order(&listing(source, "gfx1100"), &["s_trap 2", "s_sendmsg_rtn_b32", "m0", "s_sendmsg ", "s_sethalt 5"]);
    assert!(!listing(source, "gfx942").contains("s_sethalt"));
}

#[test]
fn constructors_run_by_priority_and_destructors_against_it() {
    let list = "appending addrspace(1) global [2 x {i32, ptr, ptr}]
        [{i32, ptr, ptr} {i32 300, ptr @late, ptr null}, {i32, ptr, ptr} {i32 0, ptr @early, ptr null}]";
    let source = format!(
        "@llvm.global_ctors = {list}\n@llvm.global_dtors = {list}\ndeclare void @late()\ndeclare void @early()"
    );
    let text = listing(&source, "gfx942");
    assert_in_order(
        &text,
        &["device.init", r#"early"@"#, r#"late"@"#, "device.fini", r#"late"@"#, r#"early"@"#, " init\n", " fini\n"],
    );
}

#[test]
fn version_4_has_its_own_hidden_arguments() {
    let source = r#"define amdgpu_kernel void @k(i32 %x) "amdgpu-no-hostcall-ptr" { ret void }
        !llvm.module.flags = !{!0}
        !0 = !{i32 1, !"amdgpu_code_object_version", i32 400}"#;
    let pieces = ["version 4", "kernarg_size 64", "hidden_global_offset_z", "hidden_none", "hidden_default_queue"];
    assert_in_order(&listing(source, "gfx942"), &pieces);
}

#[test]
fn buffered_printf_gets_its_formats_and_its_buffer() {
    let source =
        "define amdgpu_kernel void @k() {\n  ret void\n}\n!llvm.printf.fmts = !{!0}\n!0 = !{!\"1:1:4:%d apples\"}";
    let output = crate::compile(source, "gfx942", warplow::OptLevel::O2, warplow::FileType::Object).unwrap();
    let text = String::from_utf8_lossy(&output.bytes);
    assert!(["amdhsa.printf", "1:1:4:%d apples", "hidden_printf_buffer"].iter().all(|wanted| text.contains(wanted)));
}

#[test]
fn named_registers_are_read_and_written() {
    let names = "!0 = !{!\"m0\"}\n!1 = !{!\"exec_lo\"}";
    let body = "call void @llvm.write_register.i32(metadata !0, i32 %five)\n%m0 = call i32 @llvm.read_register.i32(metadata !0)
        %odd = trunc i32 %t to i1\nbr i1 %odd, label %then, label %join
        then:\n%lanes = call i32 @llvm.read_register.i32(metadata !1)\nbr label %join
        join:\n%r = phi i32 [%lanes, %then], [%m0, %entry]";
    Kernel::new(body, names).check(|t, _| if t % 2 == 1 { 0xaaaa_aaaa } else { 5 });
}

#[test]
fn a_kernels_lds_number_reaches_its_callees() {
    let others =
        "define i32 @number() noinline { %id = call i32 @llvm.amdgcn.lds.kernel.id()\nret i32 %id }\n!0 = !{i32 42}";
    let body = "%own = call i32 @llvm.amdgcn.lds.kernel.id()\n%passed = call i32 @number()\n%r = add i32 %own, %passed";
    Kernel { attributes: "!llvm.amdgcn.lds.kernel.id !0", ..Kernel::new(body, others) }.check(|_, _| 84);
}

#[test]
fn dpp8_permutes_each_eight_lanes() {
    let reversed: u32 = (0..8).map(|lane| (7 - lane) << (3 * lane)).sum();
    let body = format!("%r = call i32 @llvm.amdgcn.mov.dpp8.i32(i32 %t, i32 {reversed})");
    Kernel { processors: &[("gfx1100", 32)], ..Kernel::new(&body, "") }.check(|t, _| t ^ 7);
}

#[test]
fn lanes_that_break_join_those_that_have() {
    let body = "%odd = trunc i32 %t to i1\n%r = call i32 @llvm.amdgcn.if.break.i32(i1 %odd, i32 %five)";
    Kernel::new(body, "").check(|_, _| 0xaaaa_aaaf);
}
