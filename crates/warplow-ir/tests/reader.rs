//! The reader and the verifier. `UPDATE_EXPECT=1 cargo test` rewrites the expected text.

use expect_test::{expect, expect_file};
use warplow_ir::{Align, Convention, Effects, Global, Op, ParamFlags, Result, Unit};

const CURRENT: &str = include_str!("modules/current.ll");
const TYPED_POINTERS: &str = include_str!("modules/typed_pointers.ll");

fn load(source: &[u8]) -> Result<Unit> {
    let unit = warplow_ir::read(source, &mut |_, layout| Ok(layout.clone()))?;
    warplow_ir::verify_module(&unit.module)?;
    unit.bodies.iter().try_for_each(|(_, body)| warplow_ir::verify(&unit.module, body))?;
    Ok(unit)
}

fn print(unit: &Unit) -> String {
    unit.bodies.iter().map(|(id, body)| warplow_ir::print_function(&unit.module, *id, body)).collect()
}

fn global<'a>(unit: &'a Unit, name: &str) -> &'a Global {
    unit.module.globals.values().find(|global| global.display_name() == name).unwrap()
}

#[test]
fn current_syntax() {
    let unit = load(CURRENT.as_bytes()).unwrap();
    expect_file!["modules/current.out"].assert_eq(&print(&unit));
    assert_eq!(unit.module.types.layout().pointer(3).bits, 32, "the layout stands at the end of the file");
    assert_eq!(unit.module.flags, [("nvvm-reflect-ftz".to_owned(), 1)]);

    let image = |name| match unit.module.constants[global(&unit, name).as_variable().unwrap().initializer.unwrap()].op {
        Op::Bytes(span) => &unit.module.constants.bytes[span.range()],
        other => panic!("{other:?}"),
    };
    assert_eq!(image("table"), [1, 0, 255, 255, 3, 0]);
    assert_eq!(image("text"), b"a\n\\");

    let attrs = &global(&unit, "kernel").as_function().unwrap().attrs;
    assert_eq!(attrs.string("nvvm.maxntid"), Some("128"));
    assert_eq!(attrs.string("denormal-fp-math-f32"), Some("preserve-sign,preserve-sign"));
    let body = &unit.bodies[2].1;
    assert!(body.calls.values().map(|call| call.effects).eq([Effects::Any, Effects::None, Effects::Pinned]));
    assert!(body.asms.values().map(|asm| asm.effects).eq([Effects::None]));
}

#[test]
fn typed_pointers_and_annotations() {
    let unit = load(TYPED_POINTERS.as_bytes()).unwrap();
    expect_file!["modules/typed_pointers.out"].assert_eq(&print(&unit));
    let kernel = global(&unit, "kernel").as_function().unwrap();
    assert_eq!(kernel.convention, Convention::Kernel);
    assert_eq!(kernel.attrs.string("nvvm.maxntid"), Some("1,4"));
    assert_eq!(kernel.params[2].flags, ParamFlags::BY_VAL | ParamFlags::GRID_CONSTANT);
    assert_eq!(kernel.params[2].stack_align, Some(Align::covering(16)));
    assert_eq!(global(&unit, "texture").as_variable().unwrap().annotations, ["texture"]);
}

#[test]
fn line_ends_and_byte_order_mark_change_nothing() {
    let windows = format!("\u{feff}{}", CURRENT.replace('\n', "\r\n"));
    assert_eq!(print(&load(windows.as_bytes()).unwrap()), print(&load(CURRENT.as_bytes()).unwrap()));
}

#[test]
fn faults_have_a_place_and_a_cause() {
    let in_function = [
        "%x = ad i32 %a, 1",
        "%x = add i64 %a, 1",
        "%x = add i32 %y, 1",
        "%x = add i32 %x, 1",
        "%a = add i32 1, 1",
        "%x = fadd i32 %a, 1",
        "%x = fadd float 1, 1.0",
        "%x = zext i32 %a to i8",
        "%x = load atomic i32, ptr null release, align 4",
        "%x = load i32, ptr null, align 3",
        "%x = getelementptr { i32 }, ptr null, i32 0, i32 %a",
        "%x = call i32 @llvm.ctlz.i32(i32 %a)",
        "%x = call i32 asm \"\", \"=r,r\"()",
        "%x = call i32 (i64) @f(i32 %a)",
        "%x = store i32 1, ptr @missing",
        "store i32 1, ptr @missing",
        "store <vscale x 2 x i32> undef, ptr null",
        "store x86_fp80 undef, ptr null",
        "store [2 x i8] [i8 1], ptr null",
        "store i8 0, ptr null, !tbaa !9",
        "callbr void @f(i32 0) to label %a [label %b]",
        "ret i32 0",
        "add i32 1, 1 next:",
        "br label %nowhere",
        "br label %0",
        "br label %b b: %x = phi i32 [ 0, %0 ], [ 1, %b ]",
        "br i1 true, label %b, label %c b: %x = add i32 1, 1 br label %c c: %y = add i32 %x, 1",
        "switch i32 %a, label %b [ i32 1, label %b i32 1, label %b ] b:",
        "#dbg_value(i64 %a, !{}, !DIExpression(), !{})",
        "#dbg_value(!DIArgList(i32 %a, float %x), !{}, !DIExpression(), !{}) %x = add i32 %a, 1",
        "#dbg_declare(ptr %gone, !{}, !DIExpression(), !{})",
    ];
    let too_deep = format!("@g = external global {}i8{}", "[1 x ".repeat(10_000), "]".repeat(10_000));
    let whole = [
        "define void @f() { ret",
        "%t = type { i8, %t }",
        "@g = global %t zeroinitializer",
        "@g = global i8 0 @g = global i8 0",
        "@a = alias i8, ptr @b @b = alias i8, ptr @a",
        "@g = external global [9999999999999 x [9999999999999 x i8]]",
        "target datalayout = \"E\"",
        "define ptx_kernel i32 @k() { ret i32 0 }",
        "!0 = !{i32 1, !{null, ptr 7}}",
        "@g = global i8 0 !0 = !{i32 @g}",
        "!0 = !DITemplateValueParameter(name: \"n, value: x\", value: half 3)",
        "define void @f(ptr %p) { store i8 0, ptr %p, !tbaa !0 ret void } !0 = !{!1, !1, i64 0} !1 = !{!\"c\", !2, i8 0} !2 = !{}",
        "define void @f(ptr %p) { load i8, ptr %p, !range !{i8 0, i16 2} ret void }",
        &too_deep,
    ];
    let in_function = in_function.map(|line| format!("define void @f(i32 %a) {{ {line} ret void }}"));
    let describe = |source: &str| {
        let error = load(source.as_bytes()).err().unwrap_or_else(|| panic!("accepted: {source}"));
        format!("{:<14.12}{}\n", &source[error.pos.0 as usize..], error.message)
    };
    let report: String = in_function.iter().map(String::as_str).chain(whole).map(describe).collect();
    expect![[r#"
        ad i32 %a, 1  expected an instruction, found `ad`
        %a, 1 ret vo  `%a` has type `i32`, but `i64` is expected
        %y, 1 ret vo  the value `%y` is not defined
        add i32 %x,   an operand is not defined on every path that leads here
        %a = add i32  `%a` is defined twice
        fadd i32 %a,  `fadd` cannot take `i32`, `i32` and give `i32`
        1, 1.0 ret v  `1` is not a constant of type `float`
        zext i32 %a   `zext` cannot take `i32` and give `i8`
        load atomic   this access cannot be `release`
        3 ret void }  an alignment must be a power of two, and at most 2^32
        i32 %a ret v  this index names no field of `{ i32 }`
        call i32 @ll  `llvm.ctlz` cannot take `i32` and give `i32`
        call i32 asm  these constraints do not match the assembly's arguments and results
        call i32 (i6  a call with this signature cannot take `i32` and give `i32`
        %x = store i  this instruction has no result to name
        @missing ret  `@missing` is not defined
        <vscale x 2   scalable vectors are not supported on GPUs
        x86_fp80 und  `x86_fp80` is not supported on GPUs
        [i8 1], ptr   `[2 x i8]` has 2 members, but this constant has 1
        !9 ret void   the metadata `!9` is not defined
        callbr void   `callbr` is not supported on GPUs
        ret i32 0 re  the returned value has type `i32`, but `void` is expected
        next: ret vo  the block before this does not end in a terminator
        %nowhere ret  the block `%nowhere` is not defined
        br label %0   the entry block cannot be branched to
        phi i32 [ 0,  a phi needs one entry for each edge into its block, and no others
        add i32 %x,   an operand is not defined on every path that leads here
        switch i32 %  this switch has the same case twice
        %a, !{}, !DI  `%a` has type `i32`, but `i64` is expected
        %x), !{}, !D  `%x` has type `i32`, but `float` is expected
        %gone, !{},   the value `%gone` is not defined
                      expected a type, found the end of the file
        %t }          the type `%t` contains itself
        %t zeroiniti  the type `%t` is not defined
        @g = global   `@g` is defined twice
        @a = alias i  the alias `@a` leads nowhere
        [99999999999  this type is too large
        "E"           `E` in the data layout is malformed or not supported
        @k() { ret i  `@k` is a kernel, so it can neither return a value nor be variadic
        7}}           expected a value of type `ptr`, found `7`
        @g}           `@g` has type `ptr`, but `i32` is expected
        3)            `3` is not a constant of type `half`
        i8 0} !2 = !  this offset has type `i8`, but `i64` is expected
        i16 2} ret v  this bound has type `i16`, but `i8` is expected
        [1 x [1 x [1  nesting more than 128 deep is not supported
    "#]]
    .assert_eq(&report);
}

/// Cuts, deletes, repeats, swaps and overwrites parts of valid modules.
#[test]
fn damaged_modules_never_panic() {
    let mut random = fastrand::Rng::with_seed(1);
    let rounds = std::env::var("MUTATIONS").map_or(4000, |count| count.parse().unwrap());
    let (mut accepted, mut refused) = (0, 0);
    for round in 0..rounds {
        let original = [CURRENT, TYPED_POINTERS][round % 2].as_bytes();
        let mut tokens: Vec<&[u8]> = original.split_inclusive(|byte| b" ,()[]<>*\n".contains(byte)).collect();
        for _ in 0..random.usize(1..3) {
            let (here, there) = (random.usize(..tokens.len()), random.usize(..tokens.len()));
            match random.u8(..6) {
                0 => tokens[here] = &[],
                1 => tokens.insert(here, tokens[there]),
                2 => tokens.swap(here, there),
                3 => {
                    tokens[here] = random
                        .choice(["0", "i0 ", "-1,", "99999999999999999999 ", "void ", "{} ", "\""])
                        .unwrap()
                        .as_bytes()
                }
                _ => tokens[here] = tokens[there],
            }
        }
        let mut source = tokens.concat();
        let at = random.usize(..source.len());
        match random.u8(..8) {
            0 => source.truncate(at),
            1 => source[at] = random.u8(..),
            _ => {}
        }
        match load(&source) {
            Ok(unit) => accepted += usize::from(print(&unit).len() < 1 << 20),
            Err(error) => {
                assert!(error.pos.0 as usize <= source.len(), "{error:?} in {}", String::from_utf8_lossy(&source));
                refused += 1;
            }
        }
    }
    assert!(accepted > rounds / 100 && refused > rounds / 2, "{accepted} accepted, {refused} refused");
}

/// The reader has short cuts for text as LLVM prints it. Any other spacing takes the general way.
#[test]
fn spacing_changes_nothing() {
    let body = "  %1 = getelementptr inbounds i8, ptr addrspace(1) %0, i64 1234567
  %9999999 = load i16, ptr addrspace(1) %1, align 2, !range !1234567
  %10000000 = addrspacecast ptr addrspace(1) %1 to ptr
  %4294967294 = sitofp i16 %9999999 to half
  %a = fpext half %4294967294 to float
  %b = fmul contract float %a, 0x3FB99999A0000000
  %c = fpext float %b to double
  %d = insertelement <2 x float> poison, float %b, i1 true
  %e = extractelement <2 x float> %d, i8 -1
  call void @g(ptr noundef nonnull %10000000, ptr null, double noundef %c, float %e)
  ret void";
    let plain = format!(
        "define void @f(ptr addrspace(1) %0) {{\nentry:{:40}; a comment\n{body}\n}}
declare void @g(ptr, ptr, double, float)\n!1234567 = !{{i16 0, i16 2}}",
        ""
    );
    let printed = print(&load(plain.as_bytes()).unwrap());
    assert!(printed.contains("1234567") && printed.contains("0x3dcccccd"), "{printed}");
    for (from, to) in [(" ", "\t"), (" ", "  "), (",", " ,"), (" = ", "="), ("\n", " \n"), (", ", " /* , */ ,")] {
        assert_eq!(print(&load(plain.replace(from, to).as_bytes()).unwrap()), printed, "{from:?} as {to:?}");
    }
}
