//! What kernels print, through hostcalls and through the buffer.

use crate::{PROCESSORS, compile};
use warplow::{FileType, OptLevel};
use warplow_sim::{Launch, Options};

/// What `threads` threads of `body` print, or else why they stop. It is the same on each processor and at each level.
fn printed(body: &str, others: &str, threads: u32) -> Result<String, String> {
    let source = format!(
        "define amdgpu_kernel void @k() {{\n%t = call i32 @llvm.amdgcn.workitem.id.x()\n{body}\nret void }}\n{others}"
    );
    let launch = Launch { kernel: "k".into(), grid: [1; 3], block: [threads, 1, 1], shared_bytes: 0, args: Vec::new() };
    let run = |processor, level| {
        let (object, mut text) = (compile(&source, processor, level, FileType::Loadable).unwrap().bytes, String::new());
        let outcome =
            warplow_sim::run(&object, &launch, Options { print: Some(&mut |more| text += more), ..Options::default() });
        outcome.map(|_| text).map_err(|error| error.to_string().lines().next().unwrap().to_owned())
    };
    let runs =
        PROCESSORS.iter().flat_map(|&(processor, _)| [OptLevel::O0, OptLevel::O2].map(|level| run(processor, level)));
    runs.reduce(|first, other| {
        assert_eq!(first, other);
        first
    })
    .unwrap()
}

/// Sends a packet as the device library does, but without guarding against other waves, and gives the first word back.
const SEND: &str = r#"define i64 @send(i64 %first, <7 x i64> %words) noinline {
  %hidden = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %place = getelementptr i8, ptr addrspace(4) %hidden, i64 80
  %buffer = load ptr addrspace(1), ptr addrspace(4) %place
  %fields = load volatile <6 x i64>, ptr addrspace(1) %buffer, align 8
  %headers = extractelement <6 x i64> %fields, i32 0
  %payloads = extractelement <6 x i64> %fields, i32 1
  %doorbell = extractelement <6 x i64> %fields, i32 2
  %packet = extractelement <6 x i64> %fields, i32 3
  %mask = extractelement <6 x i64> %fields, i32 5
  %number = and i64 %packet, %mask
  %header0 = inttoptr i64 %headers to ptr addrspace(1)
  %header = getelementptr [3 x i64], ptr addrspace(1) %header0, i64 %number
  %lanes = call i64 @llvm.amdgcn.ballot.i64(i1 true)
  %filled = insertelement <3 x i64> <i64 0, i64 0, i64 4294967298>, i64 %lanes, i32 1
  store volatile <3 x i64> %filled, ptr addrspace(1) %header, align 8
  %t = call i32 @llvm.amdgcn.workitem.id.x()
  %payload0 = inttoptr i64 %payloads to ptr addrspace(1)
  %slots = getelementptr [64 x [8 x i64]], ptr addrspace(1) %payload0, i64 %number, i32 %t
  store volatile i64 %first, ptr addrspace(1) %slots
  %rest = getelementptr i64, ptr addrspace(1) %slots, i64 1
  store volatile <7 x i64> %words, ptr addrspace(1) %rest, align 8
  %ready = getelementptr i8, ptr addrspace(1) %buffer, i64 32
  store atomic i64 %packet, ptr addrspace(1) %ready release, align 8
  call void @llvm.amdgcn.s.sendmsg(i32 1, i32 0)
  %answer = load atomic i64, ptr addrspace(1) %slots acquire, align 8
  ret i64 %answer
}"#;

/// A message in two packets: its stream and the format, which is of at most 15 bytes; then the thread, 1.5 and a string.
fn message(stream: u32, format: &str) -> String {
    let word = |bytes: &[u8]| bytes.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte));
    let (low, high) = format.as_bytes().split_at(8);
    format!(
        "%begun = call i64 @send(i64 97, <7 x i64> <i64 {stream}, i64 {}, i64 {}, i64 0, i64 0, i64 0, i64 0>)
        %last = or i64 %begun, 2\n%wide = zext i32 %t to i64
        %values = insertelement <7 x i64> <i64 0, i64 {}, i64 {}, i64 0, i64 0, i64 0, i64 0>, i64 %wide, i32 0
        %length = call i64 @send(i64 %last, <7 x i64> %values)",
        word(low),
        word(high),
        1.5f64.to_bits(),
        word(b"ok")
    )
}

#[test]
fn hostcalls_print_each_lanes_message_and_return_its_length() {
    let checked = "%is_right = icmp eq i64 %length, 11\nbr i1 %is_right, label %done, label %wrong
        wrong:\ncall void @llvm.trap()\nunreachable\ndone:";
    let body = format!("{}\n{checked}", message(0, "%02d %.2f %s\n"));
    assert_eq!(printed(&body, SEND, 3), Ok("00 1.50 ok\n01 1.50 ok\n02 1.50 ok\n".into()));
}

#[test]
fn a_trap_is_reported_with_the_error_before_it() {
    let failure = message(1, "%d: %g is %s\n");
    assert_eq!(printed(&failure, SEND, 1), Ok("0: 1.5 is ok\n".into()));
    assert_eq!(printed(&format!("{failure}\ncall void @llvm.trap()"), SEND, 2), Err("0: 1.5 is ok".into()));
}

#[test]
fn opencls_printf_goes_through_the_buffer() {
    let others = r#"declare i32 @printf(ptr addrspace(4), ...)
        @format = addrspace(4) constant [39 x i8] c"%u%%: %5s %.1f %v2hhd %v3hlf %lx %v4d\0A\00"
        @name = addrspace(4) constant [5 x i8] c"four\00""#;
    let body = "call i32 (ptr addrspace(4), ...) @printf(ptr addrspace(4) @format, i32 %t, ptr addrspace(4) @name, double 2.5,
        <2 x i8> <i8 -1, i8 2>, <3 x float> <float 1.0, float 2.0, float 0.5>, i64 81985529216486895, <4 x i32> splat (i32 7))";
    let line = |t| format!("{t}%:  four 2.5 -1,2 1.000000,2.000000,0.500000 123456789abcdef 7,7,7,7\n");
    assert_eq!(printed(body, others, 3), Ok((0..3).map(line).collect()));
}

#[test]
fn hips_buffered_records_name_their_format_or_hold_it() {
    let formats = r#"!llvm.printf.fmts = !{!0}
        !0 = !{!"0:0:abc,%d: %s\0A"}"#;
    // Records of 28 and of 20 bytes.
    let body = r#"%hidden = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
        %place = getelementptr i8, ptr addrspace(4) %hidden, i64 72
        %buffer = load ptr addrspace(1), ptr addrspace(4) %place
        store i32 48, ptr addrspace(1) %buffer
        %records = getelementptr i8, ptr addrspace(1) %buffer, i64 8
        store <{ i32, i64, i64, [8 x i8], i32, [8 x i8], i64 }>
          <{ i32 114, i64 2748, i64 -5, [8 x i8] c"hashed\00\00", i32 80, [8 x i8] c"%x held\00", i64 255 }>, ptr addrspace(1) %records"#;
    assert_eq!(printed(body, formats, 1), Ok("-5: hashed\nff held".into()));
}
