use super::{RDNA, assert_text, blocks, compile};

/// The blocks of a kernel with this body, without what stands in braces after each instruction.
fn lowered(body: &str) -> String {
    let text = compile(RDNA, 2, &format!("define amdgpu_kernel void @k() {{\n{body}\n}}"), "lower");
    let line = |line: &str| line.split(" {").next().filter(|_| line.starts_with(' ')).unwrap_or(line).to_owned() + "\n";
    blocks(&text).lines().map(line).collect()
}

fn branch_on(id: &str) -> String {
    lowered(&format!(
        "%id = call i32 @llvm.amdgcn.{id}.id.x()
         %zero = icmp eq i32 %id, 0
         br i1 %zero, label %then, label %join
         then:
         %loaded = load volatile i32, ptr addrspace(3) null
         br label %join
         join:
         %value = phi i32 [ 1, %0 ], [ %loaded, %then ]
         store i32 %value, ptr addrspace(3) null
         ret void"
    ))
}

#[test]
fn a_divergent_branch_becomes_masks() {
    let expected = "
        block(0)
          label(0)
          %v1 = copy %v0
          %s2 = v_cmp_eq_u32 %v1, 0
          %v3 = copy 1
          %s4 = s_and_saveexec_b32 %s2
          s_branch(2)
        block(1) {from=0}
          label(2)
          s_cbranch_execz(4)
          %v5 = copy 0
          %v6 = ds_load_b32 %v5
          %v3 = copy %v6
          s_branch(4)
        block(2) {waits=0 from=1}
          label(4)
          exec_lo = s_mov_b32 %s4
          %v7 = copy %v3
          %v8 = copy 0
          ds_store_b32 %v8, %v7
          s_endpgm";
    assert_text(&branch_on("workitem"), expected);
}

#[test]
fn a_uniform_branch_needs_none() {
    let expected = "
        block(0)
          label(0)
          %s1 = copy %s0
          s_cmp_eq_u32 %s1, 0
          %v2 = copy 1
          s_cbranch_scc0(4)
          s_branch(2)
        block(1) {from=0}
          label(2)
          %v3 = copy 0
          %v4 = ds_load_b32 %v3
          %v2 = copy %v4
          s_branch(4)
        block(2) {from=0 from=1}
          label(4)
          %v5 = copy %v2
          %v6 = copy 0
          ds_store_b32 %v6, %v5
          s_endpgm";
    assert_text(&branch_on("workgroup"), expected);
}

#[test]
fn the_end_has_a_block_of_its_own_after_a_loop_without_an_exit() {
    let text = lowered(
        "%id = call i32 @llvm.amdgcn.workitem.id.x()
         %zero = icmp eq i32 %id, 0
         br i1 %zero, label %leave, label %stay
         leave:
         ret void
         stay:
         store volatile i32 0, ptr addrspace(3) null
         br label %stay",
    );
    let expected = "
        block(2) {waits=0 from=3 depth=1}
          label(4)
          exec_lo = s_mov_b32 %s3
          s_cbranch_execz(8)
          label(5)
          %v4 = copy 0
          ds_store_b32 %v4, %v4
          s_branch(5)
        block(3) {from=2 depth=1}
        block(4) {from=2}
          label(8)
          s_endpgm";
    assert_text(&text[text.find("block(2)").unwrap()..], expected);
}

#[test]
fn assembly_is_marked_if_it_ends_before_its_load_does() {
    let is_late = |template: &str| {
        let body = format!(r#"call i32 asm sideeffect "{template}", "=v,v"(i32 0)"#);
        compile(RDNA, 2, &format!("define amdgpu_kernel void @k() {{\n{body}\nret void\n}}"), "lower").contains("late")
    };
    assert!(is_late("ds_load_b32 $0, $1"));
    assert!(is_late(r"ds_load_b32 $0, $1\0As_waitcnt vmcnt(0)"));
    assert!(!is_late(r"ds_load_b32 $0, $1\0As_waitcnt lgkmcnt(0)"));
    assert!(!is_late(r"v_mov_b32 $0, 0\0Ads_store_b32 $1, $0"));
}
