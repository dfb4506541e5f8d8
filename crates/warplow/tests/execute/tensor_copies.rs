//! The intrinsics of bulk and tensor copies, whose operands come in another order than the instructions'.

use warplow::OptLevel;
use warplow_sim::{Arg, Array, Buffer, Element, Launch, Tiling};

use crate::compile;

/// Loads a box and some plain bytes. Stores the bytes over another box, adds the first box to a third, and copies it out.
const SOURCE: &str = r#"
@tile = internal addrspace(3) global [256 x i8] undef, align 128
@done = internal addrspace(3) global i64 undef, align 8
define KERNEL void @k(ptr byval([128 x i8]) align 64 "nvvm.grid_constant" %map, ptr addrspace(1) %plain) {
entry:
    %second = getelementptr i8, ptr addrspace(3) @tile, i32 128
    %remote = addrspacecast ptr addrspace(3) @tile to ptr addrspace(7)
    call void @llvm.nvvm.mbarrier.init.shared(ptr addrspace(3) @done, i32 1)
    %state = call i64 @llvm.nvvm.mbarrier.arrive.expect.tx.scope.cta.space.cta(ptr addrspace(3) @done, i32 64)
    call void @llvm.nvvm.cp.async.bulk.tensor.g2s.tile.2d(ptr addrspace(7) %remote, ptr addrspace(3) @done, ptr %map,
        i32 4, i32 1, i16 0, i64 0, i1 false, i1 false, i32 0)
    call void @llvm.nvvm.cp.async.bulk.global.to.shared.cta(ptr addrspace(3) %second, ptr addrspace(3) @done,
        ptr addrspace(1) %plain, i32 32, i64 0, i1 true)
    br label %wait
wait:
    %complete = call i1 @llvm.nvvm.mbarrier.try.wait.parity.scope.cta.space.cta(ptr addrspace(3) @done, i32 0)
    br i1 %complete, label %store, label %wait
store:
    call void @llvm.nvvm.cp.async.bulk.tensor.s2g.tile.2d(ptr addrspace(3) %second, ptr %map, i32 0, i32 2, i64 0, i1 false)
    call void @llvm.nvvm.cp.async.bulk.tensor.reduce.add.tile.2d(ptr addrspace(3) @tile, ptr %map, i32 4, i32 3, i64 0, i1 true)
    call void @llvm.nvvm.cp.async.bulk.shared.cta.to.global(ptr addrspace(1) %plain, ptr addrspace(3) @tile, i32 32, i64 0, i1 false)
    call void @llvm.nvvm.cp.async.bulk.commit.group()
    call void @llvm.nvvm.cp.async.bulk.wait.group(i32 0)
    store volatile i8 0, ptr addrspace(3) @tile
    ret void
}"#;

#[test]
fn boxes_and_bytes_are_loaded_stored_and_reduced() {
    let buffer = |shape: &[usize], initial: Vec<u8>, expect: &[u8]| {
        let array = |words: &[u8]| {
            let bytes = words.iter().flat_map(|&word| [word, 0, 0, 0]).collect();
            Array { element: Element::Unsigned(4), shape: shape.into(), bytes }
        };
        Buffer { name: "words".into(), initial: array(&initial), expect: Some(array(expect)), tolerance: None }
    };
    let rows = [[100, 101, 102, 103, 20, 21, 22, 23], [104, 105, 106, 107, 28 + 12, 29 + 13, 30 + 14, 31 + 15]];
    let tensor = buffer(&[4, 8], (0..32).collect(), &(0..16).chain(rows.concat()).collect::<Vec<_>>());
    let plain = buffer(&[8], (100..108).collect(), &[12, 13, 14, 15, 20, 21, 22, 23]);
    let args = vec![Arg::Tensor(tensor, Tiling { tile: vec![2, 4], swizzle: 0 }), Arg::Buffer(plain)];
    let launch = Launch { kernel: "k".into(), grid: [1; 3], block: [1; 3], shared_bytes: 0, args };
    for level in [OptLevel::O0, OptLevel::O2] {
        let code = compile(SOURCE, ("sm_90", level)).unwrap_or_else(|error| panic!("{error}"));
        let outcome = warplow_sim::run(&code, &launch, Default::default()).unwrap_or_else(|error| panic!("{error}"));
        assert_eq!(launch.check(&outcome.buffers).iter().map(ToString::to_string).collect::<String>(), "");
    }
}
