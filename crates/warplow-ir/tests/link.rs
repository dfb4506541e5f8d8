//! The linker.

use expect_test::expect;
use warplow_ir::{GlobalKind, Linkable, Op, Pos, Result, Unit};

fn read(source: &str) -> Unit {
    warplow_ir::read(source.as_bytes(), &mut |_, layout| Ok(layout.clone())).unwrap()
}

fn link(first: &str, inputs: &[&str], libraries: &[&str]) -> Result<Unit> {
    let mut unit = read(first);
    let open = |sources: &[&str]| sources.iter().map(|source| Linkable::new(read(source), Pos(1000))).collect();
    warplow_ir::link(&mut unit, open(inputs), open(libraries))?;
    warplow_ir::verify_module(&unit.module)?;
    unit.bodies.iter().try_for_each(|(_, body)| warplow_ir::verify(&unit.module, body))?;
    Ok(unit)
}

fn describe(Unit { module, bodies }: &Unit) -> String {
    let globals = module.globals.values().map(|global| {
        let declared = if global.has_definition() { "" } else { " declared" };
        format!("{} {:?}{declared}\n", global.display_name(), global.linkage)
    });
    globals.chain(bodies.iter().map(|(id, body)| warplow_ir::print_function(module, *id, body))).collect()
}

#[test]
fn a_library_gives_only_what_is_needed() {
    let main = "declare i32 @wanted({ i8, i32 })
        declare void @missing()
        define internal void @helper() { ret void }
        define weak void @own() { ret void }";
    let first = "@table = private constant { [2 x i8], ptr } { [2 x i8] c\"ab\", ptr @helper }
        define void @unwanted() { ret void }
        define void @own() { unreachable }
        declare i32 @second(ptr)
        define internal void @helper() {
          call void @own()
          ret void
        }
        define i32 @wanted({ i8, i32 } %pair) {
          %r = call i32 @second(ptr @table)
          ret i32 %r
        }";
    let second = "define i32 @wanted() { ret i32 0 }
        define linkonce_odr i32 @second(ptr %p) {
          %id = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
          ret i32 %id
        }";
    let unit = link(main, &[], &[first, second]).unwrap();
    expect![[r#"
        wanted Internal
        missing External declared
        helper Internal
        own Weak
        second Internal
        table Internal
        helper.6 Internal
        define @helper() {
        bb0:
          ret
        }
        define @own() {
        bb0:
          ret
        }
        define @wanted(%0: { i8, i32 }) {
        bb0:
          %1: i32 = call ptr @table, ptr @second
          ret %1
        }
        define @helper.6() {
        bb0:
          call ptr @own
          ret
        }
        define @second(%0: ptr) {
        bb0:
          %1: i32 = llvm.nvvm.read.ptx.sreg.tid.x
          ret %1
        }
    "#]]
    .assert_eq(&describe(&unit));

    let table = unit.module.globals.values().find_map(|global| global.as_variable()?.initializer).unwrap();
    let constants = &unit.module.constants;
    let members: Vec<_> = constants.operands(table).iter().map(|&member| constants[member].op).collect();
    let [Op::Bytes(text), Op::Global(helper)] = members[..] else { panic!("{members:?}") };
    assert_eq!(&constants.bytes[text.range()], b"ab");
    assert!(unit.module.globals[helper].name.starts_with(b"helper."));
}

#[test]
fn the_stronger_definition_is_kept() {
    let first = "define weak i32 @f() { ret i32 1 }
        define linkonce_odr i32 @g() { ret i32 1 }
        declare i32 @other_name()
        @buffer = common global [2 x i32] zeroinitializer";
    let second = "define i32 @f() { ret i32 2 }
        define weak_odr i32 @g() { ret i32 2 }
        @other_name = alias i32 (), ptr @f
        @buffer = common global [8 x i32] zeroinitializer";
    let unit = link(first, &[second], &[]).unwrap();
    expect![[r#"
        buffer Common
        f External
        g Weak
        other_name External
        define @g() {
        bb0:
          ret i32 1
        }
        define @f() {
        bb0:
          ret i32 2
        }
    "#]]
    .assert_eq(&describe(&unit));
    assert!(unit.module.globals.values().any(|global| matches!(global.kind, GlobalKind::Alias(_))));
    let buffer = unit.module.globals.values().find_map(|global| global.as_variable()).unwrap();
    assert_eq!(unit.module.types.size(buffer.ty), 32);
}

#[test]
fn conflicts_are_refused_at_their_place() {
    let error = link("@x = global i32 0", &["\n@x = global i32 1"], &[]).unwrap_err();
    assert_eq!((error.pos, error.message.as_str()), (Pos(1001), "`@x` is defined in two of the inputs"));
    let error = link("@x = external global i32", &[], &["@x = addrspace(1) global i32 1"]).unwrap_err();
    assert_eq!(error.message, "`@x` is in address space 1 here, but in 0 in another input");
}
