//! Calls, the stack and LDS.

use crate::{Kernel, THREADS, repeat};

#[test]
fn static_and_dynamic_lds_is_shared_with_callees_across_a_barrier() {
    let body = "%mine = getelementptr i32, ptr addrspace(3) @own, i32 %t
        store i32 %t, ptr addrspace(3) %mine
        %late = getelementptr i32, ptr addrspace(3) @dynamic, i32 %t
        %triple = mul i32 %t, 3
        store i32 %triple, ptr addrspace(3) %late
        %sum = call i32 @exchange(ptr addrspacecast (ptr addrspace(3) @own to ptr))
        %r = add i32 %sum, %t";
    let others = r#"@own = addrspace(3) global [129 x i32] poison
        @common = addrspace(3) global [131 x i8] poison
        @dynamic = external addrspace(3) global [0 x i32], align 16
        define i32 @exchange(ptr %own) noinline convergent {
          %t = call i32 @llvm.amdgcn.workitem.id.x()
          %mine = getelementptr i8, ptr addrspace(3) @common, i32 %t
          %byte = trunc i32 %t to i8
          store i8 %byte, ptr addrspace(3) %mine
          fence syncscope("workgroup") release
          call void @llvm.amdgcn.s.barrier()
          fence syncscope("workgroup") acquire
          %other = sub i32 127, %t
          %pa = getelementptr i8, ptr addrspace(3) @common, i32 %other
          %pb = getelementptr i32, ptr addrspace(3) @dynamic, i32 %other
          %pc = getelementptr i32, ptr %own, i32 %other
          %narrow = load i8, ptr addrspace(3) %pa
          %a = zext i8 %narrow to i32
          %b = load i32, ptr addrspace(3) %pb
          %c = load i32, ptr %pc
          %ab = add i32 %a, %b
          %sum = add i32 %ab, %c
          ret i32 %sum
        }"#;
    Kernel { dynamic_lds: 4 * THREADS, ..Kernel::new(body, others) }.check(|t, _| 5 * (127 - t) + t);
}

#[test]
fn recursion_goes_as_deep_as_each_lane_needs() {
    let others = "define i32 @fibonacci(i32 %n) {
          %small = icmp ult i32 %n, 2
          br i1 %small, label %base, label %step
        base:
          ret i32 %n
        step:
          %n1 = sub i32 %n, 1
          %n2 = sub i32 %n, 2
          %a = call i32 @fibonacci(i32 %n1)
          %b = call i32 @fibonacci(i32 %n2)
          %sum = add i32 %a, %b
          ret i32 %sum
        }";
    Kernel::new("%n = urem i32 %t, 9\n%r = call i32 @fibonacci(i32 %n)", others)
        .check(|t, _| [0, 1, 1, 2, 3, 5, 8, 13, 21][t as usize % 9]);
}

#[test]
fn variadic_arguments_are_read_in_order() {
    let body = "%real = uitofp i32 %t to double
        %r = call i32 (i32, ...) @sum(i32 %five, i32 %t, double %real, i64 30064771072)";
    let others = "define i32 @sum(i32 %first, ...) noinline {
          %slot = alloca ptr, addrspace(5)
          %list = addrspacecast ptr addrspace(5) %slot to ptr
          call void @llvm.va_start.p0(ptr %list)
          %a = va_arg ptr %list, i32
          %real = va_arg ptr %list, double
          %long = va_arg ptr %list, i64
          call void @llvm.va_end.p0(ptr %list)
          %b = fptoui double %real to i32
          %high = lshr i64 %long, 32
          %c = trunc i64 %high to i32
          %ab = mul i32 %a, %b
          %abc = add i32 %ab, %c
          %r = mul i32 %abc, %first
          ret i32 %r
        }";
    Kernel::new(body, others).check(|t, _| (t * t + 7) * 5);
}

/// `@fill` sets `words[i]` to `seed + i`, and has a frame of its own with which to spoil a caller's.
const FILL: &str = "define void @fill(ptr addrspace(5) %words, i32 %count, i32 %seed) noinline {
    entry:
      %junk = alloca <8 x i32>, align 4, addrspace(5)
      br label %loop
    loop:
      %i = phi i32 [0, %entry], [%next, %loop]
      %at = getelementptr i32, ptr addrspace(5) %words, i32 %i
      %value = add i32 %seed, %i
      store i32 %value, ptr addrspace(5) %at
      %next = add i32 %i, 1
      %more = icmp ult i32 %next, %count
      br i1 %more, label %loop, label %done
    done:
      store volatile <8 x i32> splat (i32 -1), ptr addrspace(5) %junk, align 4
      ret void
    }";

/// Runs `body` in the kernel, and then in a function that it calls.
#[track_caller]
fn check_in_both(body: &str, want: impl Fn(u32) -> u32) {
    Kernel::new(body, FILL).check(|t, _| want(t));
    let others = format!("{FILL}\ndefine i32 @f(i32 %t) noinline {{\nentry:\n{body}\nret i32 %r\n}}");
    Kernel::new("%a = call i32 @f(i32 %t)\n%b = call i32 @f(i32 %t)\n%r = add i32 %a, %b", &others)
        .check(|t, _| 2 * want(t));
}

#[test]
fn allocas_differ_in_size_by_lane_and_keep_their_alignment() {
    let body = "%fixed = alloca [3 x i32], align 128, addrspace(5)
        %last = urem i32 %t, 11
        %count = add i32 %last, 1
        %first = alloca i32, i32 %count, addrspace(5)
        %second = alloca i32, i32 %count, align 64, addrspace(5)
        call void @fill(ptr addrspace(5) %fixed, i32 3, i32 10000)
        call void @fill(ptr addrspace(5) %first, i32 %count, i32 %t)
        call void @fill(ptr addrspace(5) %second, i32 %count, i32 1000)
        %pa = getelementptr i32, ptr addrspace(5) %first, i32 %last
        %pb = getelementptr i32, ptr addrspace(5) %second, i32 %last
        %a = load i32, ptr addrspace(5) %pa
        %b = load i32, ptr addrspace(5) %pb
        %c = load i32, ptr addrspace(5) %fixed
        %x = call i32 asm \"\", \"=v,0\"(ptr addrspace(5) %fixed)
        %y = call i32 asm \"\", \"=v,0\"(ptr addrspace(5) %second)
        %xlow = and i32 %x, 127
        %ylow = and i32 %y, 63
        %astray = or i32 %xlow, %ylow
        %ab = add i32 %a, %b
        %abc = add i32 %ab, %c
        %r = add i32 %abc, %astray";
    check_in_both(body, |t| 11000 + t + 2 * (t % 11));
}

#[test]
fn a_loop_gives_its_allocas_back() {
    let body = "%last = urem i32 %t, 40
        br label %loop
      loop:
        %i = phi i32 [0, %entry], [%count, %loop]
        %sum = phi i32 [0, %entry], [%r, %loop]
        %count = add i32 %i, 1
        %saved = call ptr addrspace(5) @llvm.stacksave.p5()
        %words = alloca [64 x i32], i32 %count, addrspace(5)
        call void @fill(ptr addrspace(5) %words, i32 2, i32 %i)
        %value = load i32, ptr addrspace(5) %words
        call void @llvm.stackrestore.p5(ptr addrspace(5) %saved)
        %r = add i32 %sum, %value
        %more = icmp ult i32 %i, %last
        br i1 %more, label %loop, label %done
      done:";
    check_in_both(body, |t| (0..=t % 40).sum());
}

#[test]
fn a_frame_may_be_larger_than_an_offset_reaches() {
    let body = "%large = alloca [1300 x i32], addrspace(5)
        %small = alloca [2 x i32], addrspace(5)
        %tail = getelementptr i32, ptr addrspace(5) %large, i32 1290
        call void @fill(ptr addrspace(5) %tail, i32 10, i32 %t)
        call void @fill(ptr addrspace(5) %small, i32 2, i32 7)
        %end = getelementptr i32, ptr addrspace(5) %large, i32 1299
        %a = load i32, ptr addrspace(5) %end
        %b = load i32, ptr addrspace(5) %small
        %ab = mul i32 %a, %b
        %r = add i32 %ab, %t";
    check_in_both(body, |t| (t + 9) * 7 + t);
}

#[test]
fn each_lane_calls_its_own_target() {
    let body = "%which = urem i32 %t, 3
        %entry.of = getelementptr ptr, ptr addrspace(4) @table, i32 %which
        %callee = load ptr, ptr addrspace(4) %entry.of
        %a = call i32 %callee(i32 %t, i32 inreg %five)
        %r = add i32 %a, %which";
    let others = "@table = addrspace(4) constant [3 x ptr] [ptr @add, ptr @multiply, ptr @by_id]
        define i32 @add(i32 %x, i32 inreg %y) { %r = add i32 %x, %y  ret i32 %r }
        define i32 @multiply(i32 %x, i32 inreg %y) { %r = mul i32 %x, %y  ret i32 %r }
        define i32 @by_id(i32 %x, i32 inreg %y) {
          %t = call i32 @llvm.amdgcn.workitem.id.x()
          %r = mul i32 %x, %t
          ret i32 %r
        }";
    Kernel::new(body, others).check(|t, _| [t + 5, t * 5, t * t][t as usize % 3] + t % 3);
}

#[test]
fn arguments_overflow_both_banks_of_registers() {
    for (attribute, base) in [("", "%t"), ("inreg", "%five")] {
        let list = (0..70).map(|i| format!("i32 {attribute} %a{i}")).collect::<Vec<_>>().join(", ");
        let body = repeat(70, |i| format!("%a{i} = add i32 {base}, {i}")) + &format!("%r = call i32 @f({list})");
        let steps = repeat(70, |i| format!("%m{i} = mul i32 %h{i}, 3\n%h{} = add i32 %m{i}, %a{i}", i + 1));
        let others = format!(
            "define i32 @f({list}) noinline {{\n%h0 = call i32 @llvm.amdgcn.workitem.id.x()\n{steps}ret i32 %h70\n}}"
        );
        let first = |t| if attribute.is_empty() { t } else { 5 };
        Kernel::new(&body, &others).check(|t, _| (0..70).fold(t, |h, i| h.wrapping_mul(3).wrapping_add(first(t) + i)));
    }
}

#[test]
fn a_kernel_indexes_an_argument_by_reference() {
    let body = "%i = and i32 %t, 7
        %at = getelementptr i8, ptr addrspace(4) %bytes, i32 %i
        %byte = load i8, ptr addrspace(4) %at
        %r = zext i8 %byte to i32";
    let parameter = ("ptr addrspace(4) byref([8 x i8]) align 32 %bytes", (10..18).collect());
    Kernel { parameter, ..Kernel::new(body, "") }.check(|t, _| 10 + t % 8);
}

#[test]
fn a_callee_changes_only_its_copy_of_an_argument_by_value() {
    let body = "%words = alloca [5 x i32], addrspace(5)
        call void @fill(ptr addrspace(5) %words, i32 5, i32 %t)
        %a = call i32 @spoil(ptr addrspace(5) byval([5 x i32]) %words)
        %b = load i32, ptr addrspace(5) %words
        %r = add i32 %a, %b";
    let spoil = "define i32 @spoil(ptr addrspace(5) byval([5 x i32]) %words) noinline {
          call void @fill(ptr addrspace(5) %words, i32 4, i32 0)
          %end = getelementptr i32, ptr addrspace(5) %words, i32 4
          %r = load i32, ptr addrspace(5) %end
          ret i32 %r
        }";
    Kernel::new(body, &[FILL, spoil].join("\n")).check(|t, _| 2 * t + 4);
}

#[test]
fn wide_flat_atomics_reach_the_stack_and_global_memory() {
    let body = "%slot = alloca i64, addrspace(5)
        %private = addrspacecast ptr addrspace(5) %slot to ptr
        %cell = getelementptr i64, ptr addrspace(1) %in, i32 %t
        %global = addrspacecast ptr addrspace(1) %cell to ptr
        %odd = trunc i32 %t to i1
        %p = select i1 %odd, ptr %private, ptr %global
        %wide = zext i32 %t to i64
        store i64 %wide, ptr %p
        %a = atomicrmw add ptr %p, i64 100 monotonic
        %expected = add i64 %a, 100
        %doubled = shl i64 %expected, 1
        %pair = cmpxchg ptr %p, i64 %expected, i64 %doubled monotonic monotonic
        %swapped = extractvalue {i64, i1} %pair, 1
        %b = load i64, ptr %p
        %c = select i1 %swapped, i64 %b, i64 0
        %r = trunc i64 %c to i32";
    Kernel::new(body, "").check(|t, _| 2 * (t + 100));
}

#[test]
fn an_invoke_always_returns() {
    let body = "%got = invoke i32 @twice(i32 %t) to label %done unwind label %caught
        caught:\n%thrown = landingpad { ptr, i32 } cleanup catch ptr null\nresume { ptr, i32 } %thrown
        done:\n%r = add i32 %got, 1";
    let others = "declare i32 @personality(...)\ndefine i32 @twice(i32 %x) { %r = add i32 %x, %x\nret i32 %r }";
    Kernel { attributes: "personality ptr @personality", ..Kernel::new(body, others) }.check(|t, _| 2 * t + 1);
}

#[test]
fn the_address_of_an_enqueued_block_is_its_handle() {
    let others = r#"define internal amdgpu_kernel void @block() "enqueued-block" { ret void }"#;
    let kernel = Kernel::new("%r = load volatile i32, ptr @block", others);
    kernel.check(|_, _| 0);
    let text = crate::listing(&kernel.source(), "gfx942");
    assert!(
        text.lines().any(|line| line.contains(".device_enqueue_symbol") && line.contains("block.runtime_handle")),
        "{text}"
    );
}

#[test]
fn an_initialiser_may_hold_an_address_in_lds() {
    let others =
        "@own = addrspace(3) global [128 x i32] poison, align 16\n@held = addrspace(3) global [129 x i32] poison
        @pointer = addrspace(1) global ptr addrspace(3) getelementptr (i32, ptr addrspace(3) @held, i32 1)";
    let body = "%start = load volatile ptr addrspace(3), ptr addrspace(1) @pointer
        %there = getelementptr i32, ptr addrspace(3) %start, i32 %t\nstore volatile i32 %t, ptr addrspace(3) %there
        %mine = getelementptr i32, ptr addrspace(3) @own, i32 %t\nstore volatile i32 -1, ptr addrspace(3) %mine
        %named = getelementptr [1 x i32], ptr addrspace(3) @held, i32 1, i32 %t\n%r = load volatile i32, ptr addrspace(3) %named";
    Kernel::new(body, others).check(|t, _| t);
}
