//! Inline assembly: labels, branches and expressions, and the forms that matrix libraries write.

use crate::{Kernel, PROCESSORS, listing, scramble};

/// Lines end at `;`.
fn statement(text: &str, rest: &str) -> String {
    format!(r#"call i32 asm sideeffect "{}", {rest}"#, text.replace(';', "\\0A"))
}

#[test]
fn each_statement_has_its_own_labels() {
    for (top, back, out, forward) in [
        ("1", "1b", "1", "1f"),
        ("top", "top", ".Lout", ".Lout"),
        ("${:private}a${:uid}", ".La${:uid}", "b${:uid}", "b${:uid}"),
    ] {
        let text = format!(
            "s_mov_b32 $0, 0;{top}: s_add_u32 $0, $0, 1 + 2;s_cmp_lt_u32 $0, $1;s_cbranch_scc1 {back}
            s_branch {forward} ${{:comment}} past the next;s_mov_b32 $0, 0;{out}:"
        );
        let count = |limit| statement(&text, &format!(r#""=&s,s,~{{scc}}"(i32 {limit})"#));
        let body = format!("%six = {}\n%more = add i32 %six, 4\n%r = {}", count("%five"), count("%more"));
        Kernel::new(&body, "").check(|_, _| 12);
    }
}

#[test]
fn waits_and_hazards_follow_its_branches() {
    // Each round uses the load and the reciprocal of the round before. The last load is used after the statement.
    let text = "v_mov_b32 $0, 0;v_mov_b32 v20, 0;v_mov_b32 v21, 1.0;s_mov_b32 s20, 0
        1: v_mul_f32 v22, v21, v21;v_add_nc_u32 v20, v20, $0;global_load_b32 $0, $1, $2 offset:${3:n} + 4 * 5
        s_add_u32 s20, s20, 1;s_cmp_lt_u32 s20, 3;v_rcp_f32 v21, v21;s_cbranch_scc1 1b
        s_cbranch_scc0 2f;s_waitcnt 0;2:";
    let rest = r#""=&v,v,s,i,~{v20},~{v21},~{v22},~{s20},~{scc}"(i32 %at, ptr addrspace(1) %in, i32 8)"#;
    let body = format!("%at = shl i32 %t, 2\n%x = {}\n%r = add i32 %x, 1", statement(text, rest));
    Kernel::new(&body, "").check(|t, _| scramble(t + 3).wrapping_add(1));
}

#[test]
fn the_program_may_wait_for_its_own_loads() {
    let load = |name: &str, offset: u32| {
        format!(
            r#"%{name} = call <4 x i32> asm sideeffect "s_nop 4\0Av_cmpx_le_u32 exec, 1, $4
                buffer_load_dwordx4 $0, $1, $2, 0 offen offset:$3\0As_mov_b64 exec $5", "=v,v,s,n,v,s,0,~{{memory}}"
                (i32 %at, ptr addrspace(8) %words, i32 {offset}, i32 %odd, i64 %lanes, <4 x i32> splat (i32 7))"#
        )
    };
    let body = format!(
        r#"%words = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc(ptr addrspace(1) %in, i16 0, i64 4096, i32 159744)
        %at = shl i32 %t, 4\n%odd = and i32 %t, 1\n%lanes = call i64 @llvm.amdgcn.ballot.i64(i1 true)\n{}\n{}
        call void asm sideeffect "s_waitcnt vmcnt($0)", "n,~{{memory}}"(i32 1)
        %first = call <4 x i32> asm sideeffect "", "=v,0"(<4 x i32> %a)
        call void asm sideeffect "s_waitcnt vmcnt($0)", "n,~{{memory}}"(i32 0)
        %second = call <4 x i32> asm sideeffect "", "=v,0"(<4 x i32> %b)
        %x = extractelement <4 x i32> %first, i32 3\n%y = extractelement <4 x i32> %second, i32 1\n%r = add i32 %x, %y"#,
        load("a", 0),
        load("b", 16)
    )
    .replace(r"\n", "\n");
    let want = |t| if t % 2 == 1 { scramble(4 * t + 3).wrapping_add(scramble(4 * t + 5)) } else { 14 };
    Kernel { processors: &PROCESSORS[..1], ..Kernel::new(&body, "") }.check(|t, _| want(t));
}

#[test]
fn a_product_accumulates_in_a_tied_tuple_of_either_bank() {
    for bank in ["a", "v"] {
        let product = |accumulator| {
            format!(
                r#"call <4 x float> asm sideeffect "v_mfma_f32_16x16x16f16 $0, $1, $2, $3 ; yyy", "={bank},v,{bank},0"
                (<4 x half> splat (half 2.0), <4 x half> splat (half 3.0), <4 x float> {accumulator})"#
            )
        };
        let body = format!(
            "%own = uitofp i32 %t to float\n%c = insertelement <4 x float> zeroinitializer, float %own, i32 2
            %once = {}\n%twice = {}\n%sum = extractelement <4 x float> %twice, i32 2\n%r = fptoui float %sum to i32",
            product("%c"),
            product("%once")
        );
        Kernel { processors: &PROCESSORS[..1], ..Kernel::new(&body, "") }.check(|t, _| t + 2 * 16 * 6);
    }
}

#[test]
fn loads_pass_only_a_statement_without_effects() {
    let load_comes_first = |text: &str, keyword: &str, attributes: &str| {
        let source = format!(
            r#"define i32 @f(i32 %x, ptr addrspace(1) %p) {{
              %y = call i32 asm {keyword} "{text}", "=v,v"(i32 %x) {attributes}
              %loaded = load i32, ptr addrspace(1) %p
              %r = add i32 %loaded, %y
              ret i32 %r
            }}"#
        );
        let text = listing(&source, "gfx942");
        text.find("global_load").unwrap() < text.find("v_not_b32").unwrap()
    };
    assert!(load_comes_first("v_not_b32 $0, $1", "", "memory(none)"));
    assert!(!load_comes_first("v_not_b32 $0, $1", "sideeffect", ""));
    assert!(!load_comes_first(r"v_not_b32 $0, $1\0As_mov_b64 exec, -1", "", "memory(none)"));
}

#[test]
fn modifiers_change_constants() {
    let body = r#"%r = call i32 asm "v_mov_b32 ${0:r}, ${1:s} * 256 + ${1:a} * 16 - ${1:n}", "=v,i"(i32 3)"#;
    Kernel::new(body, "").check(|_, _| 29 * 256 + 3 * 16 + 3);
}

#[test]
fn a_clobbered_pointer_into_the_stack_is_put_back() {
    let others = r#"define i32 @inner(i32 %x) noinline {
          %slot = alloca i32, addrspace(5)
store volatile i32 %x, ptr addrspace(5) %slot
          %r = load volatile i32, ptr addrspace(5) %slot
ret i32 %r }
        define i32 @outer(i32 %x) noinline {
          %slot = alloca i32, addrspace(5)
store volatile i32 %x, ptr addrspace(5) %slot
          call void asm sideeffect "s_mov_b64 s[32:33], -1", "~{s32},~{s33}"()
          %one = call i32 @inner(i32 1)
%kept = load volatile i32, ptr addrspace(5) %slot
          %r = add i32 %kept, %one
ret i32 %r }"#;
    Kernel::new("%r = call i32 @outer(i32 %t)", others).check(|t, _| t + 1);
}
