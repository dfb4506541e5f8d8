//! Linkage, sections and alignment.

use crate::{ALL, AMD, assembly, check, compile_with, kernel, values};
use object::{Object, ObjectSection, ObjectSymbol};
use warplow::{FileType, Options};

#[test]
fn a_variable_that_states_no_alignment_has_the_preferred_one() {
    let variables = "@a = addrspace(1) global i8 1
        @pair = addrspace(1) global <{ i8, i8 }> <{ i8 1, i8 1 }>
        @b = addrspace(1) global i8 1
        @row = addrspace(1) global [17 x i8] c\"seventeen letters\"
        @c = addrspace(3) global i8 undef
        @tile = addrspace(3) global [5 x i32] undef\n";
    let body = "store volatile i8 0, ptr addrspace(3) @c
        %pair = and i32 ptrtoint (ptr addrspace(1) @pair to i32), 7
        %row = and i32 ptrtoint (ptr addrspace(1) @row to i32), 15
        store volatile <4 x i32> zeroinitializer, ptr addrspace(3) @tile, align 16
        %r = or i32 %pair, %row";
    check(&(kernel(body, "") + variables), &ALL, |_| 0);
    let text = assembly(&(kernel(body, "") + variables), "sm_80");
    assert!(
        [".align 8 .b8 pair", ".align 16 .b8 row", ".align 16 .b8 tile"].iter().all(|it| text.contains(it)),
        "{text}"
    );
}

#[test]
fn only_what_no_linker_can_change_is_folded() {
    for (linkage, is_folded) in [("linkonce", false), ("weak", false), ("linkonce_odr", true), ("weak_odr", true)] {
        let others =
            format!("@c = {linkage} addrspace(1) constant i32 1000\ndefine {linkage} i32 @f() {{ ret i32 234 }}");
        let body = "%x = load i32, ptr addrspace(1) @c\n %y = call i32 @f()\n %r = add i32 %x, %y";
        let mut options = Options::for_processor("sm_80");
        options.optimize = true;
        let text = String::from_utf8(compile_with(&(kernel(body, "") + &others), &options).unwrap().bytes).unwrap();
        assert_eq!([text.contains("1234"), !text.contains("call"), !text.contains("[c]")], [is_folded; 3], "{text}");
    }
}

#[test]
fn a_kernel_is_ready_for_whatever_replaces_its_callee() {
    for (linkage, ready) in [("weak", "1"), ("weak_odr", "0")] {
        let callee = format!("define {linkage} i32 @f() noinline {{ ret i32 1 }}");
        let text = assembly(&(kernel("%r = call i32 @f()", "") + &callee), "gfx942");
        let fields = [".amdhsa_uses_dynamic_stack", ".amdhsa_system_sgpr_workgroup_id_z"];
        assert_eq!(fields.map(|field| values(&text, field)), [[ready]; 2], "{linkage}");
    }
}

const SECTIONS: &str = r#"@first = addrspace(1) constant i32 11, section "table"
    @plain = addrspace(1) global i32 200
    @note = addrspace(1) constant i32 3000, section "notes", align 64
    @second = addrspace(1) global ptr addrspace(1) @note, section "table"
    @merged = addrspace(1) global i32 5, section ".data.merged"
    @shared = common addrspace(1) global [3 x i32] zeroinitializer, align 8"#;

#[test]
fn variables_lie_in_the_sections_that_they_name() {
    let body = "%a = load volatile i32, ptr addrspace(1) @first
        %b = load volatile i32, ptr addrspace(1) @plain
        %note = load volatile ptr addrspace(1), ptr addrspace(1) @second
        %c = load i32, ptr addrspace(1) %note
        %ab = add i32 %a, %b
        %r = add i32 %ab, %c";
    let source = kernel(body, "") + SECTIONS;
    check(&source, &AMD, |_| 3211);
    for file_type in [FileType::Object, FileType::Hsaco] {
        let mut options = Options::for_processor("gfx942");
        options.file_type = file_type;
        let bytes = compile_with(&source, &options).unwrap().bytes;
        let file = object::read::elf::ElfFile64::<object::Endianness>::parse(&*bytes).unwrap();
        let place = |name| {
            let symbol = file.symbol_by_name(name).unwrap();
            let section = file.section_by_index(symbol.section_index().unwrap()).unwrap();
            (section.name().unwrap(), symbol.address() - section.address(), section.size())
        };
        let places = ["first", "second", "note", "merged"].map(place);
        assert_eq!(places, [("table", 0, 16), ("table", 8, 16), ("notes", 0, 4), (".data", 4, 8)]);
        let is_object = file_type == FileType::Object;
        let relocated: Vec<_> = file.section_by_name("table").unwrap().relocations().map(|entry| entry.0).collect();
        assert_eq!(relocated, if is_object { vec![8] } else { vec![] });
        assert_eq!(file.symbol_by_name("shared").unwrap().is_common(), is_object);
    }
}

#[test]
fn a_call_that_may_not_be_duplicated_is_neither_unrolled_nor_inlined() {
    for (attribute, copies) in [("convergent", 6), ("noduplicate", 1)] {
        let source = format!(
            "declare void @marked() {attribute}
            define internal void @thrice() alwaysinline {{
            entry:
              br label %loop
            loop:
              %i = phi i32 [0, %entry], [%next, %loop]
              call void @marked()
              %next = add i32 %i, 1
              %more = icmp ult i32 %next, 3
              br i1 %more, label %loop, label %done
            done:
              ret void
            }}"
        );
        let mut options = Options::for_processor("sm_80");
        options.optimize = true;
        let caller = kernel("call void @thrice()\n call void @thrice()\n %r = add i32 %t, 1", "");
        let text = String::from_utf8(compile_with(&(caller + &source), &options).unwrap().bytes).unwrap();
        assert_eq!(
            text.lines().filter(|line| line.contains("call") && line.contains("marked")).count(),
            copies,
            "{text}"
        );
    }
}

fn optimized(source: &str) -> String {
    let mut options = Options::for_processor("gfx942");
    options.optimize = true;
    String::from_utf8(compile_with(source, &options).unwrap().bytes).unwrap()
}

#[test]
fn the_optimiser_drops_hidden_functions_only_from_a_program() {
    let functions = "define hidden void @concealed() { ret void }\ndefine protected void @exported() { ret void }\n";
    let program = optimized(&(kernel("%r = add i32 %t, 1", "") + functions));
    assert!(!program.contains("concealed") && program.contains("exported"), "{program}");
    let library = optimized(functions);
    assert!(library.contains("concealed"), "{library}");
}

/// HIP's `blockDim.x`, which is the remainder at 18 in a last group that is not whole.
#[test]
fn the_optimiser_declines_the_hidden_arguments_that_are_not_read() {
    let body = "%hidden = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
        %count = load i32, ptr addrspace(4) %hidden
        %group = call i32 @llvm.amdgcn.workgroup.id.x()
        %is_whole = icmp ult i32 %group, %count
        %offset = select i1 %is_whole, i64 12, i64 18
        %field = getelementptr i8, ptr addrspace(4) %hidden, i64 %offset
        %size = load i16, ptr addrspace(4) %field
        %r = zext i16 %size to i32";
    for is_uniform in [true, false] {
        let text = optimized(&kernel(body, &format!(r#""uniform-work-group-size"="{is_uniform}""#)));
        assert_eq!([text.contains("s_cselect"), text.contains("hidden_hostcall_buffer")], [!is_uniform; 2], "{text}");
    }
    let body = "%hidden = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
        %field = getelementptr i8, ptr addrspace(4) %hidden, i64 84
        %r = load i32, ptr addrspace(4) %field";
    let text = optimized(&kernel(body, ""));
    assert!(text.contains("hidden_hostcall_buffer") && !text.contains("hidden_heap_v1"), "{text}");
}
