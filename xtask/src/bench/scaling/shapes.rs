//! Modules of any size, in the shapes that make compilers slow.

/// The text has `KERNEL`, `THREAD`, `STACK` and `SHARED` for what the vendors spell differently.
pub enum Shape {
    /// Step `i` of a kernel, which makes `%v{i + 1}` from `%v{i}` and ends in the block `b{i + 1}` if it branches.
    Steps(fn(usize, usize) -> String),
    /// Code of so many steps, from `%v0` in the block `b0` to `%result`.
    Body(fn(usize) -> String),
    Module(fn(usize) -> String),
}

use Shape::{Body, Module, Steps};

pub const SHAPES: &[(&str, Shape)] = &[
    (
        "loads in one block",
        Steps(|i, next| {
            format!(
                "%p{i} = getelementptr inbounds i32, ptr %in, i64 {i}\n%x{i} = load i32, ptr %p{i}, align 4\n\
             %v{next} = xor i32 %v{i}, %x{i}\n"
            )
        }),
    ),
    (
        "loads and stores in one block",
        Steps(|i, next| {
            format!(
                "%i{i} = add nsw i32 %v0, {i}\n%p{i} = getelementptr inbounds i32, ptr %in, i32 %i{i}\n\
             %x{i} = load i32, ptr %p{i}, align 4\n%v{next} = add i32 %v{i}, %x{i}\n\
             %q{i} = getelementptr inbounds i32, ptr %out, i32 %i{i}\nstore i32 %v{next}, ptr %q{i}, align 4\n"
            )
        }),
    ),
    (
        "divergent branches in a row",
        Steps(|i, next| {
            format!(
                "%c{i} = icmp ult i32 %v{i}, {i}\nbr i1 %c{i}, label %t{i}, label %b{next}\n\
             t{i}:\n%p{i} = getelementptr inbounds i32, ptr %in, i32 %v{i}\n%x{i} = load i32, ptr %p{i}, align 4\n\
             br label %b{next}\nb{next}:\n%v{next} = phi i32 [ %v{i}, %b{i} ], [ %x{i}, %t{i} ]\n"
            )
        }),
    ),
    (
        "branches around a variable",
        Steps(|i, next| {
            format!(
                "%c{i} = icmp ult i32 %v{i}, {i}\nbr i1 %c{i}, label %t{i}, label %b{next}\n\
             t{i}:\n%x{i} = mul i32 %v{i}, %v0\nstore i32 %x{i}, ptr STACK %variable\nbr label %b{next}\n\
             b{next}:\n%v{next} = load i32, ptr STACK %variable\n"
            )
        }),
    ),
    (
        "early exits to one block",
        Steps(|i, next| {
            format!(
                "%v{next} = mul i32 %v{i}, %v0\n%c{i} = icmp eq i32 %v{next}, {i}\n\
             br i1 %c{i}, label %exit, label %b{next}\nb{next}:\n"
            )
        }),
    ),
    (
        "irreducible loops in a row",
        Steps(|i, next| {
            format!(
                "%c{i} = icmp ult i32 %v{i}, {i}\nbr i1 %c{i}, label %l{i}, label %r{i}\n\
             l{i}:\n%x{i} = phi i32 [ %v{i}, %b{i} ], [ %v{next}, %r{i} ]\n%y{i} = mul i32 %x{i}, %v0\nbr label %r{i}\n\
             r{i}:\n%z{i} = phi i32 [ %v{i}, %b{i} ], [ %y{i}, %l{i} ]\n%v{next} = add i32 %z{i}, 1\n\
             %d{i} = icmp ult i32 %v{next}, 99\nbr i1 %d{i}, label %l{i}, label %b{next}\nb{next}:\n"
            )
        }),
    ),
    // A wave keeps a mask for each level of these, and has room for a few thousand.
    ("one irreducible loop", Body(|count| one_irreducible_loop(count / 16))),
    ("a deep nest of loops", Body(|count| deep_nest(count / 16))),
    ("values live across branches", Body(values_across_branches)),
    ("allocas that become values", Body(|count| allocas(count, "0"))),
    ("allocas that stay in memory", Body(|count| allocas(count / 8, "%v0"))),
    ("a chain of aliases", Module(alias_chain)),
    ("kernels over one call chain", Module(call_chain)),
    // Four times as deep a chain of calls would need more scratch than gfx942 has.
    ("a chain of wrappers", Module(|count| wrappers(count / 16, ""))),
    ("a chain of calls that each work", Module(|count| wrappers(count / 16, "store volatile i32 %x, ptr %p\n"))),
    (
        "small loops in a row",
        Steps(|i, next| {
            format!(
                "br label %l{i}\nl{i}:\n%i{i} = phi i32 [ 0, %b{i} ], [ %n{i}, %l{i} ]\n%x{i} = load i32, ptr %in\n\
             %v{next} = add i32 %x{i}, %v{i}\nstore i32 %v{next}, ptr %in\n%n{i} = add i32 %i{i}, 1\n\
             %c{i} = icmp ult i32 %n{i}, %v{i}\nbr i1 %c{i}, label %l{i}, label %b{next}\nb{next}:\n"
            )
        }),
    ),
];

impl Shape {
    pub fn text(&self, cpu: &str, size: usize) -> String {
        let text = match self {
            Steps(step) => {
                kernel("k", &(repeat(size, |i| step(i, i + 1)) + &format!("%result = add i32 %v{size}, 1\n")))
            }
            Body(body) => kernel("k", &body(size)),
            Module(module) => module(size),
        };
        let spellings = match cpu.starts_with("gfx") {
            true => ["amdgpu_kernel", "@llvm.amdgcn.workitem.id.x", "addrspace(5)", "addrspace(3)"],
            false => ["ptx_kernel", "@llvm.nvvm.read.ptx.sreg.tid.x", "addrspace(0)", "addrspace(3)"],
        };
        let names = ["KERNEL", "THREAD", "STACK", "SHARED"].into_iter().zip(spellings);
        names.fold(format!("declare i32 THREAD()\n{text}"), |text, (name, spelling)| text.replace(name, spelling))
    }
}

fn repeat(count: usize, piece: impl Fn(usize) -> String) -> String {
    (0..count).map(piece).collect()
}

fn kernel(name: &str, body: &str) -> String {
    format!(
        "define KERNEL void @{name}(ptr align 16 %in, ptr align 16 %out) {{\nb0:\n%variable = alloca i32, STACK\n\
         %v0 = call i32 THREAD()\nstore i32 %v0, ptr STACK %variable\n\
         {body}store i32 %result, ptr %out\nbr label %exit\nexit:\nret void\n}}\n"
    )
}

/// A row of blocks that is entered at both ends, in which each block goes to either neighbour.
fn one_irreducible_loop(count: usize) -> String {
    let block = |i: usize| {
        let (before, after) = (i.saturating_sub(1), i + 1);
        format!(
            "s{i}:\n%x{i} = load volatile i32, ptr %in\n%c{i} = icmp eq i32 %x{i}, {i}\n\
             br i1 %c{i}, label %s{before}, label %s{after}\n"
        )
    };
    let last = count - 1;
    format!("%first = icmp eq i32 %v0, 0\nbr i1 %first, label %s0, label %s{last}\n")
        + &repeat(count, block)
        + &format!("s{count}:\n%result = add i32 %x{last}, 1\n")
}

fn deep_nest(depth: usize) -> String {
    let header = |i: usize| format!("br label %h{i}\nh{i}:\nstore volatile i32 {i}, ptr %out\n");
    let latch = |i: usize| {
        let level = depth - 1 - i;
        format!(
            "%x{i} = load volatile i32, ptr %in\n%c{i} = icmp eq i32 %x{i}, %v0\n\
             br i1 %c{i}, label %h{level}, label %e{i}\ne{i}:\n"
        )
    };
    repeat(depth, header) + &repeat(depth, latch) + "%result = add i32 %x0, 1\n"
}

/// An eighth as many values as branches, so that their spills fit a stack.
fn values_across_branches(count: usize) -> String {
    let values = count / 8;
    let branch = |i: usize| {
        format!(
            "%c{i} = icmp ult i32 %v0, {i}\nbr i1 %c{i}, label %t{i}, label %j{i}\n\
             t{i}:\nstore volatile i32 {i}, ptr %out\nbr label %j{i}\nj{i}:\n"
        )
    };
    repeat(values, |i| format!("%x{i} = load volatile i32, ptr %in\n"))
        + &repeat(count, branch)
        + &repeat(values, |i| format!("%v{} = xor i32 %v{i}, %x{i}\n", i + 1))
        + &format!("%result = add i32 %v{values}, 1\n")
}

/// Each is written behind a branch, at `index`, and read after it.
fn allocas(count: usize, index: &str) -> String {
    let step = |i: usize| {
        format!(
            "store i32 %v0, ptr STACK %a{i}\n%c{i} = icmp ult i32 %v{i}, {i}\nbr i1 %c{i}, label %t{i}, label %j{i}\n\
             t{i}:\n%p{i} = getelementptr inbounds i32, ptr STACK %a{i}, i32 {index}\nstore i32 %v{i}, ptr STACK %p{i}\n\
             store volatile i32 {i}, ptr %out\nbr label %j{i}\nj{i}:\n%v{} = load i32, ptr STACK %a{i}\n",
            i + 1
        )
    };
    repeat(count, |i| format!("%a{i} = alloca [4 x i32], STACK\n"))
        + &repeat(count, step)
        + &format!("%result = add i32 %v{count}, 1\n")
}

fn alias_chain(count: usize) -> String {
    let calls = repeat(count, |i| format!("%v{} = call i32 @a{i}(i32 %v{i})\n", i + 1));
    "define i32 @a0(i32 %x) {\nret i32 %x\n}\n".to_owned()
        + &repeat(count, |i| format!("@a{} = alias i32 (i32), ptr @a{i}\n", i + 1))
        + &kernel("k", &format!("{calls}%result = add i32 %v{count}, 1\n"))
}

/// The last function uses shared memory, for which every kernel must make room.
fn call_chain(size: usize) -> String {
    // A longer chain would need more stack than a lane has.
    let count = size / 8;
    let link = |i: usize| {
        format!(
            "define internal i32 @f{}(i32 %x) {{\n%y = call i32 @f{i}(i32 %x)\n%z = add i32 %y, 1\nret i32 %z\n}}\n",
            i + 1
        )
    };
    "@shared = internal SHARED global i32 undef\n\
     define internal i32 @f0(i32 %x) {\n%y = atomicrmw add ptr SHARED @shared, i32 %x monotonic\nret i32 %y\n}\n"
        .to_owned()
        + &repeat(count, link)
        + &repeat(count, |i| kernel(&format!("k{i}"), &format!("%result = call i32 @f{count}(i32 %v0)\n")))
}

/// Each function passes its argument on through an object on the stack, as C++ templates do, after some `work`.
fn wrappers(depth: usize, work: &str) -> String {
    let link = |i: usize| {
        format!(
            "define internal i32 @f{}(i32 %x, ptr %p) {{\n%object = alloca {{ i32, i32 }}, STACK\n\
             store i32 %x, ptr STACK %object\n{work}%y = load i32, ptr STACK %object\n\
             %z = call i32 @f{i}(i32 %y, ptr %p)\nret i32 %z\n}}\n",
            i + 1
        )
    };
    "define internal i32 @f0(i32 %x, ptr %p) {\nret i32 %x\n}\n".to_owned()
        + &repeat(depth, link)
        + &kernel("k", &format!("%result = call i32 @f{depth}(i32 %v0, ptr %in)\n"))
}
