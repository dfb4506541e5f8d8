//! Buffer fat pointers, plain and strided.

use crate::{Kernel, PROCESSORS, listing, scramble};

/// Valid on every processor: words, with offsets that are checked against the size.
const FLAGS: u32 = 0x3102_7000;

/// `P` stands for the type. `%p` leads to the first 100 words of the input, `%q` to 300 from word 512 on, and `%own` to the
/// thread's word of those.
fn expand(body: &str) -> String {
    format!(
        "%p = call P @llvm.amdgcn.make.buffer.rsrc.p7.p1(ptr addrspace(1) %in, i16 0, i64 400, i32 {FLAGS})
        %later = getelementptr i32, ptr addrspace(1) %in, i32 512
        %resource = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc.p8.p1(ptr addrspace(1) %later, i16 0, i64 1200, i32 {FLAGS})
        %q = addrspacecast ptr addrspace(8) %resource to P
        %own = getelementptr i32, P %q, i32 %t\n%odd = trunc i32 %t to i1\n{body}"
    )
    .replace('P', "ptr addrspace(7)")
}

#[track_caller]
fn check(body: &str, others: &str, want: impl Fn(u32) -> u32) {
    Kernel::new(&expand(body), &others.replace('P', "ptr addrspace(7)")).check(|t, _| want(t));
}

fn p(index: u32) -> u32 {
    if index < 100 { scramble(index) } else { 0 }
}

fn q(index: u32) -> u32 {
    scramble(512 + index)
}

#[test]
fn accesses_of_every_width_keep_to_the_buffer() {
    check("%a = getelementptr i32, P %p, i32 %t\n%r = load i32, P %a", "", p);
    // The offset is negative on the way, and nothing carries into the resource.
    check(
        "%a = getelementptr i32, P %own, i64 -200\n%b = getelementptr i8, P %a, i32 804\n%r = load i32, P %b",
        "",
        |t| q(t + 1),
    );
    check("%x = load i8, P %own\n%r = sext i8 %x to i32", "", |t| q(t) as i8 as u32);
    check("%x = load <7 x i32>, P %own, align 4\n%r = extractelement <7 x i32> %x, i32 6", "", |t| q(t + 6));
    check("store i16 7, P %own\n%r = load volatile i32, P %own", "", |t| q(t) & !0xffff | 7);
    let past_the_end = "%a = getelementptr i32, P %p, i32 %t\nstore i32 %t, P %a
        %b = getelementptr i32, ptr addrspace(1) %in, i32 %t\n%r = load i32, ptr addrspace(1) %b";
    check(past_the_end, "", |t| if t < 100 { t } else { scramble(t) });
}

#[test]
fn atomics_return_the_old_value_and_leave_the_new() {
    type Update = fn(u32, u32) -> u32;
    let updates: [(&str, Update); 6] = [
        ("add", u32::wrapping_add),
        ("xchg", |_, t| t),
        ("umin", u32::min),
        ("nand", |old, t| !(old & t)),
        ("sub", u32::wrapping_sub),
        ("xor", |old, t| old ^ t),
    ];
    for (op, update) in updates {
        for marks in ["seq_cst", "syncscope(\"agent\") monotonic, !amdgpu.no.remote.memory !{}"] {
            let body = format!(
                "%old = atomicrmw {op} P %own, i32 %t {marks}\natomicrmw {op} P %own, i32 %t {marks}
                %new = load atomic i32, P %own acquire, align 4\n%thrice = mul i32 %old, 3\n%r = xor i32 %thrice, %new"
            );
            check(&body, "", |t| q(t).wrapping_mul(3) ^ update(update(q(t), t), t));
        }
    }
    let swap = "%old = load i32, P %own\n%guess = select i1 %odd, i32 %old, i32 1
        cmpxchg P %own, i32 %guess, i32 9 acq_rel monotonic\n%r = load i32, P %own";
    check(swap, "", |t| if t % 2 == 1 { 9 } else { q(t) });
    check("atomicrmw add P %own, i8 -1 monotonic\n%r = load i32, P %own", "", |t| {
        q(t) & !0xff | q(t).wrapping_sub(1) & 0xff
    });
    let sum = "store float 1.5, P %own\natomicrmw fadd P %own, float 2.0 monotonic, !amdgpu.no.fine.grained.memory !{}
        atomicrmw fmax P %own, float 3.0 monotonic, !amdgpu.no.fine.grained.memory !{}\n%r = load i32, P %own";
    check(sum, "", |_| 3.5f32.to_bits());
}

const WALK: &str = "br label %loop
    loop:\n%at = phi P [%own, %entry], [%next, %loop]\n%sum = phi i32 [0, %entry], [%more, %loop]
      %x = load i32, P %at\n%more = add i32 %sum, %x\n%next = getelementptr i32, P %at, i32 50
      %end = getelementptr i32, P %q, i32 140\n%again = icmp ult P %next, %end\nbr i1 %again, label %loop, label %done
    done:\n%last = load i32, P %next\n%r = xor i32 %more, %last";

#[test]
fn lanes_may_differ_in_offset_or_in_resource() {
    check(WALK, "", |t| {
        let steps = (140 - t).div_ceil(50);
        (0..steps).fold(0u32, |sum, step| sum.wrapping_add(q(t + 50 * step))) ^ q(t + 50 * steps)
    });
    for (processor, _) in PROCESSORS {
        let text = listing(&Kernel::new(&expand(WALK), "").source(), processor);
        assert!(!text.contains("readfirstlane"), "one resource stays in scalar registers:\n{text}");
    }
    let either = |t| if t % 2 == 1 { p(1) } else { q(t + 1) };
    let load = "%b = getelementptr i32, P %a, i32 1\n%r = load i32, P %b";
    check(&format!("%a = select i1 %odd, P %p, P %own\n{load}"), "", either);
    let join = "br i1 %odd, label %then, label %join\nthen:\nfence acquire\nbr label %join
        join:\n%a = phi P [%p, %then], [%own, %entry]";
    check(&format!("{join}\n{load}"), "", either);
    let update = "%a = select i1 %odd, P %p, P %q\n%b = getelementptr i32, P %a, i32 %t
        %old = atomicrmw add P %b, i32 1 seq_cst\n%new = load i32, P %b\n%r = add i32 %old, %new";
    check(update, "", |t| match t % 2 {
        0 => q(t).wrapping_mul(2) + 1,
        _ => p(t).wrapping_mul(2) + u32::from(t < 100),
    });
}

#[test]
fn a_pointer_is_an_integer_of_its_resource_and_offset() {
    check("%r = ptrtoint P %own to i32", "", |t| 4 * t);
    check("%x = ptrtoint P %own to i160\n%y = lshr i160 %x, 96\n%r = trunc i160 %y to i32", "", |_| 1200);
    check(
        "%x = ptrtoint P %own to i256\n%y = add i256 %x, 8\n%a = inttoptr i256 %y to P\n%r = load i32, P %a",
        "",
        |t| q(t + 2),
    );
    check("%a = call P @llvm.ptrmask.p7.i32(P %own, i32 -16)\n%r = load i32, P %a", "", |t| q(t & !3));
    let flag = "%r = zext i1 %c to i32";
    check(&format!("%a = select i1 %odd, P %p, P %q\n%c = icmp eq P %a, %q\n{flag}"), "", |t| 1 - t % 2);
    check(&format!("%a = select i1 %odd, P null, P %q\n%c = icmp ne P %a, null\n{flag}"), "", |t| 1 - t % 2);
    // The size of `%p` is the less, which outweighs the offset.
    check(&format!("%a = getelementptr i8, P %p, i32 64\n%c = icmp ult P %a, %own\n{flag}"), "", |_| 1);
}

#[test]
fn pointers_pass_through_memory_calls_and_vectors() {
    let step = "define P @step(P %a, i32 %n) noinline { %b = getelementptr i32, P %a, i32 %n\nret P %b }";
    check("%a = call P @step(P %own, i32 %five)\n%r = load i32, P %a", step, |t| q(t + 5));
    // As with LLVM, the resource comes first.
    let fifth = "define i32 @fifth(i128 %resource, i32 %offset) { ret i32 %offset }";
    check("%r = call i32 @fifth(P %own)", fifth, |t| 4 * t);
    let through_memory = "%slot = alloca [2 x P], addrspace(5)\nstore volatile P %own, ptr addrspace(5) %slot
        %word = load volatile i32, ptr addrspace(5) %slot\n%a = load volatile P, ptr addrspace(5) %slot
        %x = load i32, P %a\n%r = add i32 %x, %word";
    check(through_memory, "", |t| q(t).wrapping_add(4 * t));
    let pair = "%one = insertelement <2 x P> poison, P %p, i32 0\n%two = insertelement <2 x P> %one, P %own, i32 1
        %both = getelementptr i32, <2 x P> %two, <2 x i32> <i32 3, i32 4>";
    let pick = "%lane = and i32 %t, 1\n%a = extractelement <2 x P> %both, i32 %lane\n%r = load i32, P %a";
    check(&format!("{pair}\n{pick}"), "", |t| if t % 2 == 1 { q(t + 4) } else { p(3) });
    let gather = "%x = call <2 x i32> @llvm.masked.gather.v2i32.v2p7(<2 x P> %both, i32 4, <2 x i1> splat (i1 true), <2 x i32> poison)
        %r = call i32 @llvm.vector.reduce.xor.v2i32(<2 x i32> %x)";
    check(&format!("{pair}\n{gather}"), "", |t| p(3) ^ q(t + 4));
}

#[test]
fn blocks_are_copied_and_filled() {
    let by_one_thread = |call: &str| {
        format!(
            "%first = icmp eq i32 %t, 0\n%bytes = mul i32 %five, 40\nbr i1 %first, label %then, label %join
            then:\n{call}\nbr label %join
            join:\nfence release\ncall void @llvm.amdgcn.s.barrier()\nfence acquire\n%r = load i32, P %own"
        )
    };
    let copy = by_one_thread("call void @llvm.memcpy.p7.p7.i32(P align 4 %q, P align 4 %p, i32 %bytes, i1 false)");
    check(&copy, "", |t| if t < 50 { p(t) } else { q(t) });
    let fill = by_one_thread("call void @llvm.memset.p7.i32(P %q, i8 3, i32 %bytes, i1 false)");
    check(&fill, "", |t| if t < 50 { 0x0303_0303 } else { q(t) });
    // Two resources overlap, and the higher address has the lower offset.
    let overlapping = by_one_thread(&format!(
        "%wide = call P @llvm.amdgcn.make.buffer.rsrc.p7.p1(ptr addrspace(1) %in, i16 0, i64 4096, i32 {FLAGS})
        %from = getelementptr i32, P %wide, i32 510
        call void @llvm.memmove.p7.p7.i32(P align 4 %q, P align 4 %from, i32 %bytes, i1 false)"
    ));
    check(&overlapping, "", |t| if t < 50 { scramble(510 + t) } else { q(t) });
}

#[test]
fn a_strided_pointer_has_an_index_above_its_offset() {
    let body = "%s = call ptr addrspace(9) @llvm.amdgcn.make.buffer.rsrc.p9.p1(ptr addrspace(1) %in, i16 12, i64 100, i32 16936960)
        %bits = ptrtoint ptr addrspace(9) %s to i192\n%wide = zext i32 %t to i192\n%index = shl i192 %wide, 32
        %both = or i192 %bits, %index\n%element = inttoptr i192 %both to ptr addrspace(9)
        %field = getelementptr i32, ptr addrspace(9) %element, i32 2
        atomicrmw add ptr addrspace(9) %field, i32 1 monotonic\n%r = load i32, ptr addrspace(9) %field";
    check(body, "", |t| if t < 100 { scramble(3 * t + 2).wrapping_add(1) } else { 0 });
}

#[test]
fn a_load_into_lds_may_come_from_one() {
    let body = "%wave = and i32 %t, 64\n%start = call i32 @llvm.amdgcn.readfirstlane.i32(i32 %wave)
        %to = getelementptr i32, ptr addrspace(3) @lds, i32 %start
        call void @llvm.amdgcn.load.to.lds.p7(P %own, ptr addrspace(3) %to, i32 4, i32 0, i32 0)
        %from = getelementptr i32, ptr addrspace(3) @lds, i32 %t\n%r = load i32, ptr addrspace(3) %from";
    let body = expand(body);
    let kernel = Kernel::new(&body, "@lds = addrspace(3) global [128 x i32] poison");
    Kernel { processors: &PROCESSORS[..1], ..kernel }.check(|t, _| q(t));
}
