//! Malformed modules, and launches that do not fit.

use warplow_sim::{Arg, Launch};

use crate::{check_error, launch, module, try_run};

#[test]
fn malformed_text_is_an_error_with_its_line() {
    check_error("", "\nfrobnicate.b32 %r0;", 1, "line 9: `frobnicate.b32` is not an instruction");
    check_error("", "add.u32 %r0, %r24, 1;", 1, "`%r24`, which is not declared");
    check_error("", "add.u32 %r0, %d0, 1;", 1, "needs a register of 32 bits, but `%d0` has 64");
    check_error("", "add.u32 %r0, 1;", 1, "too few operands");
    check_error("", "bra nowhere;", 1, "unknown label `nowhere`");
    check_error("", "ld.param.b64 %d0, [out+8];", 1, "out of bounds of `out`");
    check_error(".global .b8 a[1] = {1, 2};", "", 1, "line 4: `a` has too many initial values");
    check_error(".global .b8 a[0x7fffffffffffffff];", "", 1, "larger than 4 GiB");
    check_error("", &"{".repeat(10_000), 1, "the text ends");
    check_error("", &format!("mov.b32 %r0, {}1;", "(".repeat(10_000)), 1, "nested too deeply");
}

#[test]
fn a_launch_must_fit_its_kernel() {
    let (text, good) = (module("", ""), launch(1, 64));
    let error = |text: &str, launch| try_run(text, &launch).unwrap_err().to_string();
    assert_eq!(error(&text, Launch { kernel: "j".into(), ..good.clone() }), "the module has no kernel `j`; it has: k");
    assert!(error(&text, Launch { args: vec![], ..good.clone() }).contains("takes 1 arguments, but the launch has 0"));
    assert!(error(&text, Launch { args: vec![Arg::Value(vec![0; 4])], ..good.clone() }).contains("a value of 4 bytes"));
    assert!(error(&text, Launch { shared_bytes: u32::MAX, ..good.clone() }).contains("does not fit shared memory"));
    assert!(error(&text.replace("out) {", "out) .reqntid 32 {"), good.clone()).contains("`.reqntid` [32]"));
    assert!(error(&text, Launch { grid: [1, 65536, 1], ..good.clone() }).contains("allow at most"));
    assert!(error("define void @k()", good).contains("neither PTX"));
}

/// Swaps, drops and repeats words of a module that uses every part of the simulator.
#[test]
fn no_damage_to_a_module_causes_a_panic() {
    let text = module(
        ".global .u64 g[2] = { generic ( g ) + 8 , 0xFF ( f ) } ; .shared .align 16 .b8 s [ 256 ] ;
        .func ( .param .b32 y ) f ( .param .align 4 .b8 x [ 4 ] ) { .reg .b32 a ; ld .param .b32 a , [ x ] ;
        st .param .b32 [ y ] , a ; ret ; }",
        ".reg .b128 q ; .reg .v2 .b32 v ; .local .b64 l ; mov .b128 q , { %base , 1 } ; st .v2 .b32 [ %base ] , v ;
        { .param .b32 p ; st .param .b32 [ p ] , %t ; call ( %r0 ) , f , ( p ) ; }
        setp .lt .and .s32 %p0 | %p1 , %t , 3 , ! %p2 ; @ %p0 bra end ; bfe .s32 %r1 , %t , 1 , 255 ;
        cvt .rzi .s8 .f16 %h0 , %h1 ; cvt .rn .satfinite .e4m3x2 .f32 %h0 , %r1 , 1.5 ; fma .rn .bf16x2 %r0 , %r1 , %r2 , 0 ;
        mul .wide .u16 %r0 , %h0 , 2 ; clz .b64 %r0 , %d0 ; dp2a .lo .s32 .u32 %r0 , %t , %t , %t ; brev .b32 %r0 , %t ;
        end : shfl .sync .up .b32 %r0 , %t , 1 , 0 , -1 ; atom .shared .cas .b32 %r0 , [ s + 4 ] , 0 , 1 ;
        ldmatrix .sync .aligned .m8n8 .x2 .shared .b16 { %r0 , %r1 } , [ s ] ; alloca .u64 %d1 , 8 , 16 ;
        mma .sync .aligned .m16n8k8 .row .col .f16 .f16 .f16 .f16 { %r0 , %r1 } , { %r0 , %r1 } , { %r2 } , { 0 , 0 } ;
        cp .async .ca .shared .global [ s ] , [ %base ] , 4 ; cp .async .wait_all ; bar .red .popc .u32 %r0 , 0 , %p0 ;",
    );
    try_run(&text, &launch(1, 32)).unwrap();
    let words: Vec<_> = text.split_whitespace().collect();
    let mut state = 1u64;
    let mut below = |bound: usize| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (state >> 33) as usize % bound
    };
    let rounds = std::env::var("WARPLOW_DAMAGE_ROUNDS").map_or(1500, |rounds| rounds.parse().unwrap());
    let mut refused = 0;
    for _ in 0..rounds {
        let mut damaged = words.clone();
        for _ in 0..=below(2) {
            let (to, kind) = (below(words.len()), below(8));
            let alike: Vec<_> = words.iter().filter(|word| word.as_bytes()[0] == words[to].as_bytes()[0]).collect();
            damaged[to] = match kind {
                0 => "",
                1 => words[below(words.len())],
                2 => ["0", "-1", "0x8000000000000000", "64", ".pred", ".tf32", ".b1", ".f64", ".v8", "é"][below(10)],
                _ => alike[below(alike.len())],
            };
        }
        refused += usize::from(try_run(&damaged.join(" "), &launch(1, 32)).is_err());
    }
    assert!(refused > rounds / 2 && refused < rounds, "{refused} of {rounds} were refused");
}
