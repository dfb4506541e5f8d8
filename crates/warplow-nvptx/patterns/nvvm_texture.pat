// NVVM intrinsics for textures and surfaces. The first operand is the handle.
//
// Each geometry has its name in LLVM and in PTX, whether it has a layer, how many coordinates follow,
// and their vector in the instruction, which has one, two or four entries.

for (t s) in (f32 f32) (i32 s32) (i32 u32) {
    for (name geometry layers n place next slopes) in
        (1d 1d 0 1 "$1..2" 2 "{$2..3}, {$3..4}") (1d.array a1d 1 1 "$1..3" 3 "{$3..4}, {$4..5}")
        (2d 2d 0 2 "$1..3" 3 "{$3..5}, {$5..7}") (2d.array a2d 1 2 "$1..4, $3..4" 4 "{$4..6}, {$6..8}")
        (3d 3d 0 3 "$1..4, $3..4" 4 "{$4..7, $6..7}, {$7..10, $9..10}")
        (cube cube 0 3 "$1..4, $3..4" 4 "{$4..7, $6..7}, {$7..10, $9..10}")
        (cube.array acube 1 3 "$1..5" 5 "{$5..8, $7..8}, {$8..11, $10..11}")
    {
        intrinsic reads nvvm.tex.unified.<name>.v4<s>.f32(i64, i32*<layers>, f32*<n>) -> <t>*4 if unified_textures
            => "tex.<geometry>.v4.<s>.f32 $d, [$0..1, {<place>}]";
        intrinsic reads nvvm.tex.unified.<name>.level.v4<s>.f32(i64, i32*<layers>, f32*<n>, f32) -> <t>*4 if unified_textures
            => "tex.level.<geometry>.v4.<s>.f32 $d, [$0..1, {<place>}], $<next>..";
        intrinsic reads nvvm.tex.unified.<name>.grad.v4<s>.f32(i64, i32*<layers>, f32*<n>, f32*<n>, f32*<n>) -> <t>*4 if unified_textures
            => "tex.grad.<geometry>.v4.<s>.f32 $d, [$0..1, {<place>}], <slopes>";
    }
    for channel in r g b a {
        intrinsic reads nvvm.tld4.unified.<channel>.2d.v4<s>.f32(i64, f32*2) -> <t>*4 if unified_textures
            => "tld4.<channel>.2d.v4.<s>.f32 $d, [$0..1, {$1..3}]";
    }
}

for (name geometry n place next) in (1d 1d 1 "$1..2" 2) (1d.array a1d 2 "$1..3" 3) (2d 2d 2 "$1..3" 3)
    (2d.array a2d 3 "$1..4, $3..4" 4) (3d 3d 3 "$1..4, $3..4" 4)
{
    for (t s) in (f32 f32) (i32 s32) (i32 u32) {
        intrinsic reads nvvm.tex.unified.<name>.v4<s>.s32(i64, i32*<n>) -> <t>*4 if unified_textures
            => "tex.<geometry>.v4.<s>.s32 $d, [$0..1, {<place>}]";
    }
    // A byte travels in 16 bits.
    for (data s t count) in (i8 b8 i16 1) (i16 b16 i16 1) (i32 b32 i32 1) (i64 b64 i64 1)
        (v2i8 v2.b8 i16 2) (v2i16 v2.b16 i16 2) (v2i32 v2.b32 i32 2) (v2i64 v2.b64 i64 2)
        (v4i8 v4.b8 i16 4) (v4i16 v4.b16 i16 4) (v4i32 v4.b32 i32 4), outside in clamp trap zero
    {
        intrinsic reads nvvm.suld.<name>.<data>.<outside>(i64, i32*<n>) -> <t>*<count>
            => "suld.b.<geometry>.<s>.<outside> {$results}, [$0..1, {<place>}]";
        intrinsic writes nvvm.sust.b.<name>.<data>.<outside>(i64, i32*<n>, <t>*<count>)
            => "sust.b.<geometry>.<s>.<outside> [$0..1, {<place>}], {$<next>..}";
    }
}
for (name n place next) in (1d 1 "$1..2" 2) (2d 2 "$1..3" 3) (3d 3 "$1..4, $3..4" 4),
    (data s count) in (i32 b32 1) (v2i32 v2.b32 2) (v4i32 v4.b32 4)
{
    intrinsic writes nvvm.sust.p.<name>.<data>.trap(i64, i32*<n>, i32*<count>)
        => "sust.p.<name>.<s>.trap [$0..1, {<place>}], {$<next>..}";
}

for (name query) in (width width) (height height) (depth depth) (channel.order channel_order)
    (channel.data.type channel_data_type) (array.size array_size), kind in txq suq
{
    intrinsic pure nvvm.<kind>.<name>(i64) -> i32 => "<kind>.<query>.b32 $d, [$0..1]";
}
for (name query) in (num.samples num_samples) (num.mipmap.levels num_mipmap_levels) {
    intrinsic pure nvvm.txq.<name>(i64) -> i32 => "txq.<query>.b32 $d, [$0..1]";
}
for (name kind) in (texture texref) (surface surfref) (sampler samplerref) {
    intrinsic pure nvvm.istypep.<name>(i64) -> i1 => "istypep.<kind> $d, $0..1";
}
