//! Bitcode, the files that hold it, other spellings, source lines and limits.

use expect_test::expect;
use warplow_ir::{
    DataLayout, Denormal, Flags, Format, GlobalKind, Linkable, ParamFlags, Pos, Result, Unit, Value, Values,
};

const FORMS: [(&[u8], &[u8]); 2] = [
    (include_bytes!("modules/forms.ll"), include_bytes!("modules/forms.bc")),
    (include_bytes!("modules/forms_typed.ll"), include_bytes!("modules/forms_typed.bc")),
];

fn own_layout(_: &str, layout: &DataLayout) -> std::result::Result<DataLayout, String> {
    Ok(layout.clone())
}

fn load(file: &[u8]) -> Result<Unit> {
    let unit = warplow_ir::read(file, &mut own_layout)?;
    warplow_ir::verify_module(&unit.module)?;
    unit.bodies.iter().try_for_each(|(_, body)| warplow_ir::verify(&unit.module, body))?;
    Ok(unit)
}

fn code(unit: &Unit) -> String {
    unit.bodies.iter().map(|(id, body)| warplow_ir::print_function(&unit.module, *id, body)).collect()
}

fn constant(values: &Values, value: Value) -> String {
    let operands: Vec<_> = values.operands(value).iter().map(|&operand| constant(values, operand)).collect();
    match values[value].op {
        warplow_ir::Op::Bytes(span) => format!("{:?}", &values.bytes[span.range()]),
        op => format!("{op:?}{operands:?}"),
    }
}

fn lines(Unit { module, bodies, .. }: &Unit) -> String {
    let mut cursor = module.lines.cursor();
    let positions = bodies.iter().flat_map(|(_, body)| body.code.iter().map(|&value| body.values[value].pos));
    let mut text = String::new();
    for pos in positions {
        let Some(frames) = cursor.change_at(pos) else { continue };
        for it in frames.calls.iter().chain([&frames.own]) {
            let (file, function) = (module.lines.files()[it.file].escaped_path(), module.lines.name(it.function));
            text += &format!("{file}:{}:{} in {}\n", it.line, it.column, function.escape_ascii());
        }
    }
    text
}

/// All that a back end can see, without the positions.
fn describe(unit: &Unit) -> String {
    let module = &unit.module;
    let globals = module.globals.values().map(|global| {
        let own = match &global.kind {
            GlobalKind::Variable(it) => {
                format!(
                    "{} {:?}",
                    module.types.display(it.ty),
                    it.initializer.map(|it| constant(&module.constants, it))
                )
            }
            GlobalKind::Function(it) => {
                let params =
                    it.params.iter().map(|it| (it.flags, it.align, it.pointee.map(|ty| module.types.size(ty))));
                format!("{:?} {:?} {:?} {:?}", it.convention, it.result, params.collect::<Vec<_>>(), it.attrs)
            }
            GlobalKind::Alias(target) => constant(&module.constants, *target),
        };
        let place = (global.linkage, global.visibility, global.address_space, global.align, &global.section);
        format!("{} {place:?} {own}\n", global.display_name())
    });
    let effects = unit.bodies.iter().flat_map(|(_, body)| body.code.iter().map(|&it| module.effects(body, it)));
    let whole = format!("{:?}\n", (&module.triple, &module.asm, &module.flags, effects.collect::<Vec<_>>()));
    globals.chain([whole, code(unit), lines(unit)]).collect()
}

#[test]
fn bitcode_gives_the_same_module_as_text() {
    for (text, bitcode) in FORMS {
        assert_eq!((Format::of(text), Format::of(bitcode)), (Format::Text, Format::Bitcode));
        let [text, bitcode] = [text, bitcode].map(|file| describe(&load(file).unwrap()));
        text.lines().zip(bitcode.lines()).for_each(|(text, bitcode)| assert_eq!(text, bitcode));
        assert_eq!(text.len(), bitcode.len());
    }
}

#[test]
fn source_lines() {
    expect![[r#"
        /source/kernel.cu:11:3 in kernel, (first)
        /source/kernel.cu:11:3 in kernel, (first)
        /include/h\303\251.h:70:0 in kernel, (first)
        /source/kernel.cu:11:3 in kernel, (first)
        /source/kernel.cu:11:3 in kernel, (first)
        /include/h\303\251.h:70:0 in kernel, (first)
    "#]]
    .assert_eq(&lines(&load(FORMS[0].0).unwrap()));
}

fn archive(members: &[&[u8]]) -> Vec<u8> {
    let mut file = b"!<arch>\n".to_vec();
    for member in members {
        file.extend(format!("{:<48}{:<10}`\n", "member.o/", member.len()).bytes().chain(member.iter().copied()));
        file.resize(file.len().next_multiple_of(2), b'\n');
    }
    file
}

#[test]
fn wrappers_and_archives() {
    let bitcode = FORMS[0].1;
    let expected = load(bitcode).unwrap();
    let header = [0x0b17_c0de, 0, 20, bitcode.len() as u32, 0].map(u32::to_le_bytes).concat();
    let wrapped = [&header, bitcode, &[0; 12]].concat();
    for file in [archive(&[b"rust", &wrapped]), wrapped] {
        let unit = load(&file).unwrap();
        // Linking may change the order of the functions.
        let sorted = |unit| code(unit).lines().map(str::to_owned).collect::<std::collections::BTreeSet<_>>();
        assert_eq!((sorted(&unit), lines(&unit)), (sorted(&expected), lines(&expected)));
    }
    assert_eq!(load(&archive(&[b"no code"])).unwrap_err().message, "this file holds no LLVM bitcode");
}

#[test]
fn a_library_is_read_only_as_far_as_it_is_needed() {
    let whole = load(FORMS[0].1).unwrap();
    let kernel = &whole.bodies[2].1;
    let mut damaged = FORMS[0].1.to_vec();
    let start = kernel.values[kernel.code[3]].pos.0 as usize / Format::Bitcode.positions_per_byte();
    damaged[start..start + 16].fill(0xff);
    assert!(load(&damaged).unwrap_err().message.ends_with("in function `kernel`"));

    let mut unit = load(b"declare i32 @other(i32, ...)").unwrap();
    warplow_ir::link(&mut unit, Vec::new(), Linkable::open(&damaged, Pos(100), &mut own_layout).unwrap()).unwrap();
    assert!(unit.module.globals.values().map(|global| global.display_name()).eq(["other", "variadic"]));
}

#[test]
fn damaged_bitcode_is_an_error_or_a_valid_module() {
    let mut random = fastrand::Rng::with_seed(5);
    for (_, bitcode) in FORMS {
        let mut refused = 0;
        for round in 0..1500 {
            let mut damaged = bitcode.to_vec();
            damaged[random.usize(4..bitcode.len())] ^= 1 << random.u8(..8);
            damaged.truncate(if round % 10 == 0 { random.usize(4..bitcode.len()) } else { bitcode.len() });
            refused += usize::from(load(&damaged).is_err());
        }
        assert!((300..1400).contains(&refused), "{refused}");
    }
}

#[test]
fn other_spellings() {
    let source = r#"target datalayout = "A5"
        define newhint i32 @f(i64 %x, {i8, i32}* byval laterhint(3) %p, b32 %mode) #0 {
          %slot = alloca i32
          %bits = call i32 @llvm.nvvm.clz.ll(i64 %x), !laterkind !{}
          %turned = call i64 @llvm.nvvm.rotate.b64(i64 %x, i32 %bits)
          %old = call i32 @llvm.amdgcn.atomic.inc.i32.p0(i32* %slot, i32 %bits, i32 2, i32 0, i1 true)
          %down = call {i32, i1} @llvm.nvvm.shfl.sync.i32(i32 -1, i32 2, i32 %old, i32 1, i32 31)
          %any = call {i32, i1} @llvm.nvvm.vote.sync(i32 -1, i32 1, i1 true)
          %picked = call {i32, i1} @llvm.nvvm.vote.sync(i32 -1, i32 %mode, i1 false)
          %same = call {i32, i1} @llvm.nvvm.match.all.sync.i64(i32 -1, i64 %x)
          ret i32 %old
        }
        attributes #0 = { laterattribute(1, 2) }"#;
    let unit = load(source.as_bytes()).unwrap();
    let pointee = unit.module.globals[unit.bodies[0].0].as_function().unwrap().params[1].by_value();
    assert_eq!(pointee.map(|ty| unit.module.types.size(ty)), Some(8));
    expect![[r#"
        define @f(%0: i64, %1: ptr, %2: i32) {
        bb0:
          %3: ptr addrspace(5) = alloca i32 1 x 4, align 4
          %4: ptr = addrspacecast %3
          %5: i64 = ctlz %0, i1 0
          %6: i32 = trunc %5
          %7: i64 = zext %6
          %8: i64 = fshl %0, %0, %7
          %9: i32 = atomicrmw volatile not_stack any_denormals no_fine_grained_memory uinc_wrap %4, %6 monotonic device, align 4
          %10: { i32, i1 } = llvm.nvvm.shfl.sync.down.i32p i32 -1, %9, i32 1, i32 31
          %11: i1 = llvm.nvvm.vote.any.sync i32 -1, i1 1
          %12: { i32, i1 } = insertvalue { i32, i1 } zero, %11, [1]
          %13: i1 = llvm.nvvm.vote.all.sync i32 -1, i1 0
          %14: { i32, i1 } = insertvalue { i32, i1 } zero, %13, [1]
          %15: i1 = llvm.nvvm.vote.any.sync i32 -1, i1 0
          %16: { i32, i1 } = insertvalue { i32, i1 } zero, %15, [1]
          %17: i1 = icmp eq %2, i32 1
          %18: { i32, i1 } = select %17, %16, %14
          %19: i1 = llvm.nvvm.vote.uni.sync i32 -1, i1 0
          %20: { i32, i1 } = insertvalue { i32, i1 } zero, %19, [1]
          %21: i1 = icmp eq %2, i32 2
          %22: { i32, i1 } = select %21, %20, %18
          %23: i32 = llvm.nvvm.vote.ballot.sync i32 -1, i1 0
          %24: { i32, i1 } = insertvalue { i32, i1 } zero, %23, [0]
          %25: i1 = icmp eq %2, i32 3
          %26: { i32, i1 } = select %25, %24, %22
          %27: { i32, i1 } = llvm.nvvm.match.all.sync.i64p i32 -1, %0
          ret %9
        }
    "#]]
    .assert_eq(&code(&unit));
}

#[test]
fn limits_and_faults_outside_the_code() {
    let splats = "store <65535 x i8> splat (i8 1), ptr null\n".repeat(1100);
    let messages = [
        "@g = global i65537 0".to_owned(),
        "@g = global <65536 x i8> zeroinitializer".to_owned(),
        format!("@g = global {}i8{} zeroinitializer", "{".repeat(129), "}".repeat(129)),
        format!("define void @f() {{ {splats} ret void }}"),
        "!0 = !{!\"!2\", !1}".to_owned(),
        "@g = global i8 0, comdat($c)".to_owned(),
        "declare range(i8 0, 9) i32 @f()".to_owned(),
        "declare void @llvm.trap(i8) define void @f() { call void @llvm.trap() ret void }".to_owned(),
    ]
    .map(|source| load(source.as_bytes()).unwrap_err().message + "\n");
    expect![[r#"
        integers must be 1 to 65536 bits wide
        vectors must have 1 to 65535 lanes
        nesting more than 128 deep is not supported
        the constants of this module expand to too much memory
        the metadata `!1` is not defined
        the comdat `$c` is not defined
        this range has type `i8`, but `i32` is expected
        this call has type `void ()`, but `void (i8)` is expected
    "#]]
    .assert_eq(&messages.concat());
}

#[test]
fn both_forms_keep_what_attributes_and_metadata_mean() {
    let forms: [&[u8]; 2] = [include_bytes!("modules/meaning.ll"), include_bytes!("modules/meaning.bc")];
    // As a library's, the kernel's body is read only after its header has been linked.
    let mut linked = Unit::default();
    warplow_ir::link(&mut linked, Linkable::open(forms[1], Pos(0), &mut own_layout).unwrap(), Vec::new()).unwrap();
    for unit in forms.map(|file| warplow_ir::read(file, &mut own_layout).unwrap()).into_iter().chain([linked]) {
        let global = |name: &str| unit.module.globals.values().find(|it| *it.name == *name.as_bytes()).unwrap();
        let function = |name| global(name).as_function().unwrap();
        assert_eq!(["one", "each", "same", "other", "bare"].map(|it| global(it).odr), [true, false, true, false, true]);
        assert_eq!(["one", "each", "same"].map(|it| global(it).align.map(|it| it.bytes())), [Some(8), Some(16), None]);
        assert_eq!(
            (global("fixed").as_variable().unwrap().address, unit.module.opencl_version),
            (Some(8), Some([2, 5]))
        );
        let bare = &function("bare").attrs;
        assert!(bare.naked && bare.strict_fp && function("jump").attrs.returns_twice);
        assert_eq!((bare.denormals.float.output, bare.denormals.other.input), (Denormal::Keep, Denormal::Dynamic));

        let flags: Vec<_> = function("k").params.iter().map(|param| param.flags).collect();
        assert_eq!(
            flags,
            [ParamFlags::WRITE_ONLY, ParamFlags::empty(), ParamFlags::IN_REG | ParamFlags::HIDDEN_ARGUMENT]
        );
        let info = function("k").attrs.kernel.as_ref().unwrap();
        assert_eq!([info.required_size, info.size_hint], [Some([4, 2, 1]); 2]);
        assert_eq!(
            (info.vector_hint.as_deref(), info.runtime_handle.as_deref()),
            (Some("float2"), Some(&b"handle"[..]))
        );
        let names: Vec<_> = info.params.iter().map(|param| (&*param.name, &*param.type_name)).collect();
        assert_eq!(names, [("first", "first"), ("second", "second"), ("a name", "")]);

        let flags = unit.bodies.iter().flat_map(|(_, body)| body.code.iter().map(|&value| body.values[value].flags));
        let marks = Flags::NOT_STACK | Flags::NO_REMOTE_MEMORY | Flags::NO_FINE_GRAINED_MEMORY | Flags::ANY_DENORMALS;
        let want = [Flags::NO_DUPLICATE, Flags::NO_DUPLICATE, Flags::MUST_TAIL, marks];
        assert_eq!(flags.filter(|flags| !flags.is_empty()).collect::<Vec<_>>(), want);
    }
}

#[test]
fn any_line_ending_gives_the_same_module() {
    let text = "; a comment\ntarget triple = \"nvptx64\"\n@x = global %late zeroinitializer ; another\n%late = type { i8 }\n\
        define void @f() { ; a third\n  ret void\n}\n";
    let want = describe(&load(text.as_bytes()).unwrap());
    assert!(want.contains("define @f") && want.contains("nvptx64"));
    for ending in ["\r", "\r\n"] {
        assert_eq!(describe(&load(text.replace('\n', ending).as_bytes()).unwrap()), want);
    }
}
