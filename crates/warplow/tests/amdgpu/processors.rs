//! What sets each processor apart. The expected numbers are AMDGPUUsage's, and those of `llc` 22.

use crate::pressure::{hash, keep_alive, resources, vector};
use crate::{FAMILIES, Kernel, compile, listing, repeat, scramble};
use warplow::{FileType, Input, OptLevel, Options};
use warplow_sim::{Arg, Array, Buffer, Element, Launch};

const RDNA3: [&str; 4] = ["gfx1100", "gfx1101", "gfx1102", "gfx1103"];

#[test]
fn every_processor_runs_a_kernel_that_spills_and_calls() {
    let body = keep_alive(200, vector, "%group = call i32 @group()\nstore volatile i32 %group, ptr addrspace(3) @cell");
    let others = "@cell = internal addrspace(3) global i32 poison
        define internal i32 @group() noinline { %x = call i32 @llvm.amdgcn.workgroup.id.x()  ret i32 %x }";
    let amd = warplow::processors().into_iter().filter(|name| name.starts_with("gfx"));
    // The answer does not depend on the size of a wave.
    let processors: Vec<_> = amd.map(|name| (name, 0)).collect();
    assert!(RDNA3.iter().all(|&name| processors.contains(&(name, 0))));
    Kernel { processors: &processors, ..Kernel::new(&body, others) }.check(|t, _| hash(t, (t..t + 200).map(scramble)));
}

#[test]
fn an_object_names_its_processor() {
    let source = Kernel::new("%r = add i32 %t, 1", "").source();
    for (name, machine) in RDNA3.into_iter().zip([0x41, 0x46, 0x47, 0x44]) {
        let object = compile(&source, name, OptLevel::O2, FileType::Object).unwrap().bytes;
        assert_eq!(object[48..52], [machine, 0, 0, 0], "the ELF flags of {name}");
        let text = listing(&source, name);
        assert_eq!(text.matches(&format!("amdgcn-amd-amdhsa--{name}")).count(), 2, "{text}");
    }
}

#[test]
fn only_some_need_sixteen_initial_sgprs() {
    let source = Kernel::new("%r = call i32 @llvm.amdgcn.workgroup.id.x()", "").source();
    for (name, user_sgprs) in RDNA3.into_iter().zip([15, 2, 15, 2]) {
        let text = listing(&source, name);
        assert!(text.contains(&format!("user_sgpr_count {user_sgprs}\n")), "{text}");
        assert!(text.contains(&format!(", s{user_sgprs}")), "{text}");
    }
}

#[test]
fn the_register_file_limits_registers_and_waves() {
    // A work-group of 1,024 threads puts eight waves on each SIMD.
    let body = keep_alive(200, vector, "");
    for (name, most) in RDNA3.into_iter().zip([192, 192, 128, 128]) {
        let used = resources(&Kernel::new(&body, ""), name);
        assert!((most - 15..=most).contains(&used.vgprs.unwrap()), "{name}: {used}");
    }
    let hundred = Kernel::new(r#"call void asm sideeffect "", "~{v99}"()  %r = add i32 %t, 1"#, "");
    assert_eq!(RDNA3.map(|name| resources(&hundred, name).occupancy.unwrap()), [12, 12, 9, 9]);
}

#[test]
fn device_libraries_are_told_the_version() {
    let module = Kernel::new("%r = call i32 @version()", "declare i32 @version()").source();
    let library = b"@__oclc_ISA_version = external addrspace(4) constant i32
        define i32 @version() { %version = load i32, ptr addrspace(4) @__oclc_ISA_version  ret i32 %version }";
    let inputs = [Input::module(module.as_bytes()), Input::library(library)];
    for (name, version) in RDNA3.into_iter().zip(11000..) {
        let text = warplow::link_and_compile(&inputs, &Options::for_processor(name)).unwrap().bytes;
        assert!(String::from_utf8(text).unwrap().contains(&format!(", {version:#x}")), "{name}");
    }
}

#[test]
fn a_generic_object_has_a_version_and_needs_code_object_6() {
    let source = Kernel::new("%r = add i32 %t, 1", "").source();
    let older =
        format!("{source}\n!llvm.module.flags = !{{!0}}\n!0 = !{{i32 1, !\"amdhsa_code_object_version\", i32 500}}");
    for (name, flags) in [("gfx9-4-generic", [0x5f, 5, 0, 1]), ("gfx11-generic", [0x54, 0, 0, 1])] {
        assert_eq!(compile(&source, name, OptLevel::O2, FileType::Object).unwrap().bytes[48..52], flags);
        let error = compile(&older, name, OptLevel::O2, FileType::Object).unwrap_err();
        assert!(error.to_string().contains("needs code object version 6"), "{error}");
    }
}

#[test]
fn gfx950_has_more_lds() {
    let body = "%word = getelementptr i32, ptr addrspace(3) @tile, i32 %t\n%far = getelementptr i32, ptr addrspace(3) %word, i32 40000
        store volatile i32 %t, ptr addrspace(3) %far\n%r = load volatile i32, ptr addrspace(3) %far";
    let kernel = Kernel::new(body, "@tile = addrspace(3) global [40960 x i32] poison");
    assert!(compile(&kernel.source(), "gfx9-4-generic", OptLevel::O2, FileType::Object).is_err());
    Kernel { processors: &[("gfx950", 64)], ..kernel }.check(|t, _| t);
}

#[test]
fn a_module_chooses_its_waves_unless_the_options_do() {
    let kernel = Kernel::new("%r = call i32 @llvm.amdgcn.wavefrontsize()", "");
    kernel.check(|_, wave| wave);
    Kernel { attributes: r#""target-features"="+wavefrontsize64""#, ..kernel }.check(|_, _| 64);
}

#[test]
fn a_callee_knows_its_place_in_the_grid() {
    let ids = ["workitem.id.x", "workitem.id.y", "workitem.id.z", "workgroup.id.x", "workgroup.id.y", "workgroup.id.z"];
    let digits = repeat(6, |at| {
        let (id, next) = (ids[at as usize], at + 1);
        format!(
            "%id{at} = call i32 @llvm.amdgcn.{id}()  %up{at} = mul i32 %n{at}, 3  %n{next} = add i32 %up{at}, %id{at}"
        )
    });
    let number = format!("%n0 = add i32 0, 0\n{digits}");
    let source = format!(
        "define internal i32 @number() noinline {{ {number} ret i32 %n6 }}
        define amdgpu_kernel void @k(ptr addrspace(1) %out) {{ {number}
            %same = call i32 @number()
            %at = getelementptr i32, ptr addrspace(1) %out, i32 %n6
            store i32 %same, ptr addrspace(1) %at
            ret void
        }}"
    );
    let initial = Array::new(Element::Unsigned(4), vec![0xff; 4 * 729]);
    let args = vec![Arg::Buffer(Buffer { name: "out".into(), initial, expect: None, tolerance: None })];
    let launch = Launch { kernel: "k".into(), grid: [3; 3], block: [3; 3], shared_bytes: 0, args };
    for (processor, _) in FAMILIES {
        let object = compile(&source, processor, OptLevel::O2, FileType::Loadable).unwrap().bytes;
        let out = warplow_sim::run(&object, &launch, Default::default()).unwrap().buffers[0].take().unwrap();
        assert!(out.into_iter().eq((0..729u32).flat_map(u32::to_le_bytes)), "{processor}");
    }
}

#[test]
fn rdna4_numbers_its_waves_and_counts_cycles_in_64_bits() {
    let processors = &[("gfx1201", 32), ("gfx1201-w64", 64)];
    Kernel { processors, ..Kernel::new("%r = call i32 @llvm.amdgcn.wave.id()", "") }.check(|t, wave| t / wave);
    let body = "%first = call i64 @llvm.readcyclecounter()  %second = call i64 @llvm.readcyclecounter()
        %later = icmp ugt i64 %second, %first  %r = zext i1 %later to i32";
    Kernel { processors, ..Kernel::new(body, "") }.check(|_, _| 1);
}

#[test]
fn a_function_spills_beyond_the_reach_of_an_offset() {
    let array = "%array = alloca [2000 x i32], addrspace(5)  store volatile i32 %t, ptr addrspace(5) %array";
    let callee = format!(
        "define internal i32 @far(ptr addrspace(1) %in, i32 %t) noinline {{ {array}\n{}\nret i32 %r }}",
        keep_alive(300, vector, "")
    );
    let kernel = Kernel::new("%r = call i32 @far(ptr addrspace(1) %in, i32 %t)", &callee);
    kernel.check(|t, _| hash(t, (t..t + 300).map(scramble)));
}

#[test]
fn assembly_may_clobber_the_scratch_resource() {
    let callee = r#"define void @f() { call void asm sideeffect "s_mov_b32 s1, 0", "~{s1}"()  ret void }"#;
    let text = listing(callee, "gfx90a");
    let (before, after) = text.split_once("s_mov_b32 s1, 0").unwrap();
    assert!(before.contains(", s1\n") && after.contains("s_mov_b32 s1, s"), "{text}");
}
