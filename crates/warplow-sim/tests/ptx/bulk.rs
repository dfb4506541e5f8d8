//! Bulk and tensor copies, and the mbarriers and groups that complete them.

use warplow_sim::{Arg, Element, Error, Launch, Tiling};

use crate::{buffer, check_error, launch, module, module_with, try_run};

/// Short names for the steps of a copy between `tile` and global memory.
fn steps(text: &str) -> String {
    let start = ".shared .align 1024 .b8 tile[2048]; .shared .align 8 .b64 done; mbarrier.init.shared.b64 [done], 1;";
    let names = [
        ("EXPECT", "mbarrier.arrive.expect_tx.shared.b64 _, [done],"),
        ("AWAIT", "{ again: mbarrier.try_wait.parity.shared.b64 %p0, [done], 0; @!%p0 bra again; }"),
        ("GET", "shared::cluster.global.mbarrier::complete_tx::bytes"),
        ("PUT", "global.shared::cta.bulk_group"),
        ("COMMIT", "cp.async.bulk.commit_group"),
        ("DRAIN", "cp.async.bulk.wait_group.read"),
    ];
    names.iter().fold(format!("{start} {text}"), |text, (name, instruction)| text.replace(name, instruction))
}

/// A tensor of words, each 1 more than its index.
fn tensor(shape: &[usize], tile: &[u32], swizzle: u32) -> Arg {
    let bytes = (1..=shape.iter().product::<usize>() as u32).flat_map(u32::to_le_bytes).collect();
    let Arg::Buffer(mut buffer) = buffer(Element::Unsigned(4), bytes) else { unreachable!() };
    buffer.initial.shape = shape.to_vec();
    Arg::Tensor(buffer, Tiling { tile: tile.to_vec(), swizzle })
}

/// Runs `text` with the generic address of the tensor's map in `%d0`. Gives the output's words and the tensor's.
fn with_tensor(tensor: Arg, text: &str) -> Result<[Vec<u32>; 2], Error> {
    let body = steps(&format!("mov.u64 %d0, map; cvta.param.u64 %d0, %d0; {text}"));
    let mut launch = launch(1, 1);
    launch.args.push(tensor);
    let text = module_with(", .param .align 64 .b8 map[128]", "", &body);
    let buffers = warplow_sim::run(text.as_bytes(), &launch, Default::default())?.buffers;
    Ok([0, 1].map(|index| crate::words(buffers[index].as_deref().unwrap())))
}

/// The words that a load of `bytes` from `corner` leaves at `offset` of the tile.
#[track_caller]
fn load(tensor: Arg, corner: &str, offset: usize, bytes: usize) -> Vec<u32> {
    let rank = corner.split(',').count();
    let text = format!(
        "EXPECT {bytes}; cp.async.bulk.tensor.{rank}d.tile.GET [tile+{offset}], [%d0, {{{corner}}}], [done]; AWAIT
        cp.async.bulk.PUT [%base], [tile+{offset}], {bytes}; COMMIT; cp.async.bulk.wait_group 0;"
    );
    with_tensor(tensor, &text).unwrap_or_else(|error| panic!("{error}"))[0][..bytes / 4].to_vec()
}

/// The table of "Swizzling Modes" for 128 bytes. Those for 64 and 32 are its first four and two lines.
const PATTERN: [[u32; 8]; 8] = [
    [0, 1, 2, 3, 4, 5, 6, 7],
    [1, 0, 3, 2, 5, 4, 7, 6],
    [2, 3, 0, 1, 6, 7, 4, 5],
    [3, 2, 1, 0, 7, 6, 5, 4],
    [4, 5, 6, 7, 0, 1, 2, 3],
    [5, 4, 7, 6, 1, 0, 3, 2],
    [6, 7, 4, 5, 2, 3, 0, 1],
    [7, 6, 5, 4, 3, 2, 1, 0],
];

#[test]
fn a_box_is_swizzled_as_the_tables_say() {
    for (swizzle, lines) in [(0, 1), (32, 2), (64, 4), (128, 8)] {
        let width = swizzle.max(16) / 4;
        for first_line in [0, 3] {
            let got = load(tensor(&[70, 40], &[256 / width, width], swizzle), "4, 2", 128 * first_line, 1024);
            let want = (0..256).map(|word| {
                let cell = PATTERN[(first_line + word as usize / 32) % lines][word as usize / 4 % 8];
                let index = word / 32 * 32 + cell * 4 + word % 4;
                1 + (2 + index / width) * 40 + 4 + index % width
            });
            assert_eq!(got, want.collect::<Vec<_>>(), "a swizzle of {swizzle} from line {first_line}");
        }
    }
}

#[test]
fn a_load_fills_what_is_outside_the_tensor() {
    let got = load(tensor(&[2, 3, 4], &[2, 2, 8], 0), "-4, 2, 0", 0, 128);
    assert_eq!(got, [&[0; 4][..], &[9, 10, 11, 12], &[0; 12], &[21, 22, 23, 24], &[0; 8]].concat());
    assert_eq!(load(tensor(&[6], &[4], 0), "4", 0, 16), [5, 6, 0, 0]);
    assert_eq!(
        load(tensor(&[2, 2, 2, 2, 4], &[2, 1, 1, 1, 4], 0), "0, 1, 0, 1, 1", 0, 32),
        [53, 54, 55, 56, 0, 0, 0, 0]
    );
}

#[test]
fn a_store_and_a_reduction_unswizzle_and_stay_inside_the_tensor() {
    let before = |row: u32, column: u32| 1 + row * 20 + column;
    for (copy, keeps) in [("cp.async.bulk.tensor.2d", 0), ("cp.reduce.async.bulk.tensor.2d.add", 1)] {
        let text = format!(
            "EXPECT 512; cp.async.bulk.tensor.2d.GET [tile], [%d0, {{0, 0}}], [done]; AWAIT
            {copy}.PUT [%d0, {{8, 3}}], [tile]; COMMIT; DRAIN 0;"
        );
        let want = (0..200).map(|index| match (index / 20, index % 20) {
            (row @ 3.., column @ 8..) => keeps * before(row, column) + before(row - 3, column - 8),
            (row, column) => before(row, column),
        });
        assert_eq!(with_tensor(tensor(&[10, 20], &[8, 16], 64), &text).unwrap()[1], want.collect::<Vec<_>>());
    }
}

#[test]
fn plain_bytes_are_copied_and_reduced() {
    let text = "st.v4.b32 [%base], {1, -2, 3, 4}; st.v4.b32 [%base+32], {2, 2, 2, 2};
        cp.async.bulk.GET [tile+16], [%base], 16, [done]; EXPECT 16; AWAIT
        cp.async.bulk.PUT.L2::cache_hint [%base+16], [tile+16], 16, %d1;
        cp.reduce.async.bulk.PUT.max.s32 [%base+32], [tile+16], 16; COMMIT; cp.async.bulk.wait_group 0;";
    let got = try_run(&module("", &steps(text)), &launch(1, 1)).unwrap();
    assert_eq!(got[4..13], [1, -2, 3, 4, 2, 2, 3, 4, 0].map(i32::cast_unsigned));
}

#[test]
fn a_kernel_makes_its_own_map() {
    // Every other row of 5 by 3 floats, whose rows are 16 bytes apart, filled with NaN.
    let fields = [
        "global_address.b64 %d1",
        "global_stride.b64 0, 16",
        "rank.b32 1",
        "global_dim.b32 0, 3",
        "global_dim.b32 1, 5",
        "box_dim.b32 0, 4",
        "box_dim.b32 1, 5",
        "element_stride.b32 0, 1",
        "element_stride.b32 1, 2",
        "elemtype.b32 7",
        "fill_mode.b32 1",
    ];
    let replace =
        |field: &str| format!("tensormap.replace.tile.shared::cta.b1024.{};", field.replacen(' ', " [map], ", 1));
    let text = format!(
        ".shared .align 128 .b8 map[128]; mov.u32 %r1, map; mad.lo.u32 %r1, %t, 4, %r1; st.shared.b32 [%r1], 0;
        st.b32 [%out+256], %t; add.u64 %d1, %base, 256; bar.sync 0; {}
        tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release.gpu.sync.aligned [%base+128], [map], 128;
        fence.proxy.tensormap::generic.acquire.gpu [%base+128], 128; elect.sync _|%p1, -1; @!%p1 ret;
        EXPECT 48; cp.async.bulk.tensor.2d.GET [tile], [%base+128, {{0, 1}}], [done]; AWAIT
        cp.async.bulk.PUT [%base], [tile], 48; COMMIT; DRAIN 0;",
        fields.map(replace).concat()
    );
    let got = try_run(&module("", &steps(&text)), &launch(1, 32)).unwrap();
    let got: Vec<_> = got[..12].iter().map(|&word| if f32::from_bits(word).is_nan() { 99 } else { word }).collect();
    assert_eq!(got, [4, 5, 6, 99, 12, 13, 14, 99, 99, 99, 99, 99]);
}

#[test]
fn a_copy_holds_its_memory_until_the_wait() {
    let (get, put) = ("cp.async.bulk.GET [tile], [%base], 32, [done];", "cp.async.bulk.PUT [%base], [tile], 32;");
    let (read, write) = ("ld.shared.b32 %r0, [tile+28];", "st.shared.b32 [tile+28], 0;");
    let first = "cp.async.bulk.GET [tile+32], [%base], 16, [done];";
    for (text, cause) in [
        (format!("EXPECT 32; {get} {read}"), "read of shared memory"),
        (
            format!("EXPECT 32; {get} mbarrier.try_wait.parity.shared.b64 %p0, [done], 1; {read}"),
            "read of shared memory",
        ),
        (format!("EXPECT 16; {first} {get} AWAIT {read}"), "read of shared memory"),
        (format!("EXPECT 48; {get} AWAIT"), "limit"),
        (format!("{put} COMMIT; {write}"), "write to shared memory"),
        (format!("{put} DRAIN 0; {write}"), "write to shared memory"),
        (format!("{put} COMMIT; DRAIN 1; {get}"), "write to shared memory"),
        (format!("{put} COMMIT; cp.async.wait_all; {write}"), "write to shared memory"),
        (format!("{write} {put}"), "no `fence.proxy.async`"),
        (get.replace("32", "24"), "multiple of 16"),
        (get.replace("tile", "tile+8"), "misaligned"),
        (get.replace("done", "tile+64"), "not been initialised"),
        (put.replace("tile", "tile+2032"), "out-of-bounds read"),
    ] {
        check_error("", &steps(&text), 1, cause);
    }
    let text = format!("EXPECT 48; {first} {get} AWAIT {read} {put} COMMIT; COMMIT; DRAIN 1; {write}");
    try_run(&module("", &steps(&text)), &launch(1, 1)).unwrap();
}

#[test]
fn a_map_or_a_box_that_hardware_refuses_is_a_fault() {
    let get = |corner: &str| format!("cp.async.bulk.tensor.2d.GET [tile], [%d0, {{{corner}}}], [done];");
    let good = || tensor(&[8, 8], &[2, 4], 0);
    for (tensor, text, cause) in [
        (tensor(&[8], &[4], 0), get("0, 0"), "its rank"),
        (tensor(&[8, 6], &[2, 4], 0), get("0, 0"), "a stride must be a multiple of 16"),
        (tensor(&[8, 8], &[2, 2], 0), get("0, 0"), "multiple of 16 bytes"),
        (tensor(&[8, 8], &[257, 4], 0), get("0, 0"), "1 to 256"),
        (tensor(&[8, 8], &[2, 16], 32), get("0, 0"), "longer than the swizzle"),
        (good(), get("1, 0"), "must start at a multiple"),
        (good(), get("0, 0").replace("tile", "tile+64"), "not a multiple of 128"),
        (good(), format!("cvta.shared.u64 %d0, tile; {}", get("0, 0")), "must be a kernel's parameter"),
        (good(), "cp.async.bulk.tensor.2d.PUT [%d0, {0, -1}], [tile];".into(), "must not start before"),
    ] {
        let error = with_tensor(tensor, &text).unwrap_err().to_string();
        assert!(error.contains(cause), "`{cause}` is not in: {error}");
    }
    let error = try_run(&module("", ""), &Launch { args: vec![good()], ..launch(1, 1) }).unwrap_err();
    assert!(error.to_string().contains("is a tensor map of 128 bytes"), "{error}");
}
