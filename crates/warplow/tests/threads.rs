//! A module that is large enough to be read in shares gives what one thread gives.

use warplow::Options;

/// Each function has types, an intrinsic and a source file that those before it lack. Comments make up the size.
fn module(last_body: &str) -> String {
    let mut text = String::new();
    for (n, register) in ["tid.x", "tid.y", "tid.z", "ntid.x", "ctaid.x", "laneid"].iter().enumerate() {
        let (ty, node) = (format!("{{ [{} x i16], i64 }}", 7 - n), 10 + 3 * n);
        text += &format!(
            "define i64 @f{n}(ptr %p, ptr %callee) !dbg !{node} {{
              %a = load {ty}, ptr %p, !dbg !{}
              %b = call {ty} %callee({ty} %a, ptr byval([{} x i32]) @later)
              %id = call i32 @llvm.nvvm.read.ptx.sreg.{register}()
              store i32 %id, ptr %p
              %c = extractvalue {ty} %b, 1
              ; {}
              {}
              ret i64 %c\n}}
            !{node} = distinct !DISubprogram(name: \"f{n}\", file: !{}, unit: !0)
            !{} = !DILocation(line: {node}, column: 1, scope: !{node})
            !{} = !DIFile(filename: \"{register}.cu\", directory: \"\")\n",
            node + 1,
            n + 1,
            "padding ".repeat(140_000),
            if n == 5 { last_body } else { "" },
            node + 2,
            node + 1,
            node + 2,
        );
    }
    text + "@later = global [8 x i32] zeroinitializer\n!0 = distinct !DICompileUnit(language: DW_LANG_C, file: !12)\n"
}

fn compile(source: &str, threads: usize) -> Result<String, String> {
    let mut options = Options::for_processor("sm_80");
    options.threads = threads;
    let output = warplow::compile(source.as_bytes(), &options).map_err(|error| error.report("large.ll"))?;
    Ok(String::from_utf8(output.bytes).unwrap())
}

#[test]
fn types_intrinsics_and_lines_are_renumbered() {
    let source = module("");
    let alone = compile(&source, 1).unwrap();
    assert!(alone.contains("%laneid") && alone.contains("laneid.cu"));
    assert_eq!(compile(&source, 3).unwrap(), alone);
}

#[test]
fn a_brace_at_the_start_of_a_line_need_not_end_a_body() {
    let source = module("store { i32 } { i32 7\n}, ptr %p");
    assert_eq!(compile(&source, 3).unwrap(), compile(&source, 1).unwrap());
}

#[test]
fn an_error_in_any_share_is_reported() {
    let source = module("%bad = add i32 %c, 1");
    assert_eq!(compile(&source, 3).unwrap_err(), compile(&source, 1).unwrap_err());
}
