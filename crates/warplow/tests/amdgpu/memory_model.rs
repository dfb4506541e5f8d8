//! The cache policies and cache instructions of each family, against the tables of AMDGPUUsage. The simulator has no
//! caches, so only the text shows them.

use crate::listing;

/// What a kernel with one access does to memory, without operands and waits.
fn sequence(access: &str, processor: &str) -> String {
    let access = access.replace("%p", "ptr addrspace(1) %p");
    let source = format!(
        "define amdgpu_kernel void @k(ptr addrspace(1) %all) {{
            %t = call i32 @llvm.amdgcn.workitem.id.x()
            %p = getelementptr i32, ptr addrspace(1) %all, i32 %t
            {access}
            call void asm sideeffect \"\", \"v\"(i32 {})
            ret void
        }}
        !0 = !{{i32 1}}",
        if access.starts_with("%v") { "%v" } else { "%t" }
    );
    let text = listing(&source, processor);
    let step = |line: &str| {
        let mut words = line.split_whitespace();
        let name = words.next()?.strip_prefix("global_").or(line.trim().strip_prefix("buffer_"))?;
        let name = name.split(' ').next()?.trim_end_matches("_dword").trim_end_matches("_b32").trim_end_matches("_u32");
        let is_policy = |word: &&str| word.ends_with("lc") || word.starts_with("th:") || word.starts_with("scope:");
        Some([name].into_iter().chain(words.filter(is_policy)).collect::<Vec<_>>().join(" "))
    };
    text.lines().filter_map(step).collect::<Vec<_>>().join("; ")
}

#[test]
fn each_family_follows_its_table() {
    #[rustfmt::skip]
    let rows = [
        (r#"%v = load atomic i32, %p syncscope("workgroup") acquire, align 4"#,
            ["load", "load glc; gl0_inv", "load scope:SCOPE_SE; inv scope:SCOPE_SE"]),
        (r#"%v = load atomic i32, %p syncscope("agent") acquire, align 4"#,
            ["load glc; wbinvl1_vol", "load glc dlc; gl1_inv; gl0_inv", "load scope:SCOPE_DEV; inv scope:SCOPE_DEV"]),
        (r#"store atomic i32 1, %p syncscope("agent") release, align 4"#, ["store", "store", "store scope:SCOPE_DEV"]),
        ("store atomic i32 1, %p release, align 4", ["wbl2; store", "store", "wb scope:SCOPE_SYS; store scope:SCOPE_SYS"]),
        ("%v = atomicrmw add %p, i32 %t acquire", [
            "atomic_add glc; invl2; wbinvl1_vol",
            "atomic_add glc; gl1_inv; gl0_inv",
            "atomic_add th:TH_ATOMIC_RETURN scope:SCOPE_SYS; inv scope:SCOPE_SYS",
        ]),
        ("%v = load volatile i32, %p", ["load glc", "load glc dlc", "load scope:SCOPE_SYS"]),
        ("store volatile i32 1, %p", ["store", "store", "store scope:SCOPE_SYS"]),
        ("%v = load i32, %p, !nontemporal !0", ["load glc slc", "load slc", "load th:TH_LOAD_NT"]),
        ("store i32 1, %p, !nontemporal !0", ["store glc slc", "store glc slc", "store th:TH_STORE_NT"]),
    ];
    for (access, expected) in rows {
        assert_eq!(["gfx90a", "gfx1030", "gfx1201"].map(|name| sequence(access, name)), expected, "{access}");
    }
}

#[test]
fn on_rdna4_a_plain_store_for_the_system_waits_for_those_before_it() {
    let source = "define amdgpu_kernel void @k(ptr addrspace(1) %p, ptr addrspace(1) %q) {
        store i32 1, ptr addrspace(1) %p  store volatile i32 2, ptr addrspace(1) %q  ret void }";
    let text = listing(source, "gfx1201");
    assert!(text.split("global_store").nth(1).unwrap().contains("s_wait_storecnt 0x0"), "{text}");
}
