//! Module-level assembly: data, functions and numbers that the IR uses.

use crate::{Kernel, compile};
use warplow::{FileType, OptLevel};

fn module_asm(text: &str) -> String {
    text.lines().map(|line| format!("module asm \"{}\"\n", line.replace('\\', "\\5C").replace('"', "\\22"))).collect()
}

#[test]
fn data_lies_as_its_directives_say() {
    let text = r#".set COUNT, 3 ; words
        .section .rodata, "a", @progbits
        .byte 9
        .p2align 2
        .globl table
        .type table, @object
        table: .long COUNT * 7, -1
        .pushsection .data
        counter: .long 40
        .popsection
        .short 1, 0x200
        .asciz "a;\n" /* a word */
        .fill COUNT, 4, 5
        .float 1.5
        .zero 2, 0xaa
        .balign 4, 0xbb
        .quad 1 << 33
        .size table, . - table"#;
    let words = [21, u32::MAX, 0x0200_0001, 0x000a_3b61, 5, 5, 5, 1.5f32.to_bits(), 0xbbbb_aaaa, 0, 2];
    let others = module_asm(text)
        + "@table = external addrspace(4) constant [11 x i32]\n@counter = external addrspace(1) global i32";
    let body = "%index = urem i32 %t, 11\n%at = getelementptr i32, ptr addrspace(4) @table, i32 %index
        %word = load i32, ptr addrspace(4) %at\n%old = atomicrmw or ptr addrspace(1) @counter, i32 8 monotonic\n%r = xor i32 %word, %old";
    Kernel::new(body, &others).check(|t, _| words[t as usize % 11] ^ 40);
}

#[test]
fn functions_and_numbers_serve_calls_and_inline_assembly() {
    let text = "STEP = 3
        .text
        .globl add_ten
        .p2align 8
        .type add_ten, @function
        add_ten:
          s_waitcnt 0
          v_mov_b32 v100, v0
          s_branch .Lsum
          v_mov_b32 v100, 0
        .Lsum:
          v_lshl_add_u32 v0, v100, 0, 3 * STEP + 1
          s_setpc_b64 s[30:31]
        .Lend:
        .size add_ten, .Lend - add_ten
        .set twin, add_ten";
    let others = module_asm(text) + "declare i32 @add_ten(i32)\ndeclare i32 @twin(i32)";
    let body = r#"%once = call i32 @add_ten(i32 %t)
        %twice = call i32 @twin(i32 %once)
        %r = call i32 asm "v_lshlrev_b32 $0, STEP, $1", "=v,v"(i32 %twice)"#;
    Kernel::new(body, &others).check(|t, _| (t + 20) << 3);
    Kernel::new("%r = call i32 @add_ten(i32 %t)", &others).check(|t, _| t + 10);
}

#[test]
fn the_rest_is_refused_by_name() {
    for (text, cause) in [
        (".macro twice", "the directive `.macro` is not supported"),
        (".amdhsa_kernel k", "the directive `.amdhsa_kernel` is not supported"),
        (".data\n.quad f", "operand 1 is not a constant integer"),
        (".data\n.byte 256", "`256` does not fit"),
        (".data\n.zero 1 << 40", "only 64 MiB"),
        (".long 1", "data in a section of code"),
        ("s_nop 0", "code must follow the label of a function"),
        (".globl g\ng: s_nop 0", "in `g`, the code runs on past the function's end"),
        (".globl g\ng: s_nop 0\n.p2align 6\ns_endpgm", "alignment inside a function"),
        ("f: s_endpgm", "`f` is defined twice"),
        (".globl n\n.set n, 1", "a number cannot be a symbol"),
        (".set a, missing", "neither a number nor a known symbol"),
    ] {
        let source = module_asm(text) + "define void @f() { ret void }";
        let error = compile(&source, "gfx942", OptLevel::O2, FileType::Object).unwrap_err().to_string();
        assert!(error.contains(cause), "{text}: {error}");
    }
}
