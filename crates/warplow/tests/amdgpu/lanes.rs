//! Moves between lanes, buffers and inline assembly.

use crate::{Kernel, scramble};

#[test]
fn dpp_keeps_the_old_value_where_it_has_no_source() {
    // A shift right by one within rows of 16.
    let body = "%square = mul i32 %t, %t
        %moved = call i32 @llvm.amdgcn.update.dpp.i32(i32 %t, i32 %square, i32 273, i32 15, i32 15, i1 false)
        %r = add i32 %moved, %t";
    Kernel::new(body, "").check(|t, _| t + if t % 16 == 0 { t } else { (t - 1) * (t - 1) });
}

#[test]
fn dpp_moves_both_words_of_a_double() {
    // Neighbours swap.
    let body = "%real = uitofp i32 %t to double
        %negated = fneg double %real
        %moved = call double @llvm.amdgcn.update.dpp.f64(double poison, double %negated, i32 177, i32 15, i32 15, i1 true)
        %r = fptosi double %moved to i32";
    Kernel::new(body, "").check(|t, _| (t ^ 1).wrapping_neg());
}

#[test]
fn single_lanes_are_read_and_written() {
    let body = "%read = call i32 @llvm.amdgcn.readlane.i32(i32 %t, i32 %five)
        %written = call i32 @llvm.amdgcn.writelane.i32(i32 %read, i32 9, i32 %t)
        %high = shl i32 %written, 8
        %r = or i32 %high, %t";
    Kernel::new(body, "").check(|t, wave| (if t % wave == 9 { t - 4 } else { t }) << 8 | t);
}

#[test]
fn a_permute_reads_the_lane_that_mbcnt_names() {
    let body = "%low = call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 0)
        %lane = call i32 @llvm.amdgcn.mbcnt.hi(i32 -1, i32 %low)
        %other = xor i32 %lane, 21
        %address = shl i32 %other, 2
        %r = call i32 @llvm.amdgcn.ds.bpermute(i32 %address, i32 %t)";
    Kernel::new(body, "").check(|t, _| t ^ 21);
}

/// Runs `body` with `%offset`, the thread's word, and `%whole` and `%start`, buffers of 100 and 50 words at `%in`.
#[track_caller]
fn check_buffers(body: &str, want: impl Fn(u32) -> u32) {
    for (processor, flags) in [(("gfx942", 64), 0x27000), (("gfx1100", 32), 0x3102_7000)] {
        let make = "call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc.p8.p1(ptr addrspace(1) %in, i16 0";
        let body = format!(
            "%whole = {make}, i64 400, i32 {flags})
            %start = {make}, i64 200, i32 {flags})
            %offset = shl i32 %t, 2
            {body}"
        );
        Kernel { processors: &[processor], ..Kernel::new(&body, "") }.check(|t, _| want(t));
    }
}

#[test]
fn a_buffer_gives_zero_and_drops_stores_past_its_end() {
    let body =
        "call void @llvm.amdgcn.raw.ptr.buffer.store.i32(i32 %t, ptr addrspace(8) %start, i32 %offset, i32 0, i32 0)
        %r = call i32 @llvm.amdgcn.raw.ptr.buffer.load.i32(ptr addrspace(8) %whole, i32 %offset, i32 0, i32 0)";
    check_buffers(body, |t| match t {
        ..50 => t,
        50..100 => scramble(t),
        _ => 0,
    });
}

#[test]
fn buffer_atomics_return_the_old_value_from_each_lanes_buffer() {
    let place = "ptr addrspace(8) %own, i32 %offset, i32 0, i32 0";
    let body = format!(
        "%odd = trunc i32 %t to i1
        %own = select i1 %odd, ptr addrspace(8) %start, ptr addrspace(8) %whole
        %a = call i32 @llvm.amdgcn.raw.ptr.buffer.atomic.add.i32(i32 %t, {place})
        %expected = add i32 %a, %t
        %b = call i32 @llvm.amdgcn.raw.ptr.buffer.atomic.cmpswap.i32(i32 {}, i32 %expected, {place})
        call float @llvm.amdgcn.raw.ptr.buffer.atomic.fadd.f32(float 2.0, {place})
        %c = call i32 @llvm.amdgcn.raw.ptr.buffer.load.i32({place})
        %r = xor i32 %b, %c",
        1.5f32.to_bits()
    );
    check_buffers(&body, |t| match t < if t % 2 == 1 { 50 } else { 100 } {
        true => scramble(t).wrapping_add(t) ^ 3.5f32.to_bits(),
        false => 0,
    });
}

#[test]
fn inline_assembly_gets_the_registers_that_it_asks_for() {
    let body = r#"%scalar = call i32 asm "s_mul_i32 $0, $1, $2", "=s,s,n"(i32 %five, i32 1000)
        %pair = call {i32, i32} asm "v_mov_b32 $0, 3\0Av_mul_lo_u32 v7, $0, $2", "=&v,={v7},v"(i32 %t)
        %triple = extractvalue {i32, i32} %pair, 1
        %tied = call i32 asm "v_or_b32 $0, s20, $0", "=v,0,{s20}"(i32 %triple, i32 4096)
        %a = add i32 %scalar, %tied
        %r = add i32 %a, %triple"#;
    Kernel::new(body, "").check(|t, _| 5000 + 4096 + 6 * t);
}

#[test]
fn values_survive_what_inline_assembly_clobbers() {
    let body = r#"%large = icmp ugt i32 %t, 9
        %five.is = icmp eq i32 %five, 5
        call void asm sideeffect "v_mov_b32 v0, 0\0Av_mov_b32 v1, 0\0As_mov_b64 s[0:1], 0\0As_mov_b64 s[4:5], 0\0As_mov_b32 vcc_lo, 0\0As_cmp_eq_u32 0, 1",
          "~{v[0:1]},~{s0},~{s1},~{s[4:5]},~{vcc},~{scc}"()
        %a = select i1 %five.is, i32 %five, i32 1
        %r = select i1 %large, i32 %t, i32 %a"#;
    Kernel::new(body, "").check(|t, _| if t > 9 { t } else { 5 });
}
