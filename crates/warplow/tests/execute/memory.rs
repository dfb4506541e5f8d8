use crate::{check_rows, run, singles};

fn counting(length: usize) -> Vec<u8> {
    (0..length).map(|index| (index % 251) as u8).collect()
}

#[test]
fn overlapping_moves() {
    for align in [1, 4, 16] {
        for (to, from) in [(0, align), (3 * align, align), (align, align)] {
            for (length, is_known) in [(0, false), (37, true), (37, false), (128, true), (203, true), (208, false)] {
                let body = format!(
                    "%to = getelementptr i8, ptr %p, i32 {to}
                     %from = getelementptr i8, ptr %p, i32 {from}
                     %length = add i32 {length}, {}
                     call void @llvm.memmove.p0.p0.i32(ptr align {align} %to, ptr align {align} %from, i32 %length, i1 false)",
                    if is_known { "0" } else { "%t" }
                );
                let mut want = counting(300);
                want.copy_within(from..from + length, to);
                run("", &body, 1, &counting(300), |got, context| assert_eq!(got, want, "{context}"));
            }
        }
    }
}

#[test]
fn fills() {
    for (align, length) in [(1, 7), (2, 130), (16, 31), (16, 203)] {
        let body = format!(
            "%at = getelementptr i8, ptr %p, i32 240
             %byte = load i8, ptr %at
             %to = getelementptr i8, ptr %p, i32 {align}
             call void @llvm.memset.p0.i64(ptr align {align} %to, i8 %byte, i64 {length}, i1 false)"
        );
        let mut want = counting(256);
        want[align..align + length].fill(240);
        run("", &body, 1, &counting(256), |got, context| assert_eq!(got, want, "{context}"));
    }
}

/// The buffer ends after the last lane that is on, so an access to a lane that is off would fault.
#[test]
fn masked_accesses_touch_only_their_lanes() {
    let prologue = "%bits = load i8, ptr %p
        %low = trunc i8 %bits to i4
        %mask = bitcast i4 %low to <4 x i1>
        %data = getelementptr i8, ptr %p, i32 5
        %out = getelementptr i8, ptr %p, i32 1
        %each = getelementptr i8, ptr %data, <4 x i32> <i32 2, i32 900, i32 0, i32 -900>";
    let load = |call| {
        format!(
            "%v = call <4 x i8> @llvm.masked.{call}, <4 x i1> %mask, <4 x i8> splat (i8 9))\nstore <4 x i8> %v, ptr %out, align 1"
        )
    };
    let store =
        |name, to| format!("call void @llvm.masked.{name}(<4 x i8> <i8 1, i8 2, i8 3, i8 4>, {to}, <4 x i1> %mask)");
    for (body, want) in [
        (load("load.v4i8.p0(ptr align 1 %data"), [5, 50, 9, 70, 9, 50, 60, 70]),
        (load("expandload.v4i8(ptr %data"), [5, 50, 9, 60, 9, 50, 60, 70]),
        (load("gather.v4i8.v4p0(<4 x ptr> align 1 %each"), [5, 70, 9, 50, 9, 50, 60, 70]),
        (store("store.v4i8.p0", "ptr align 1 %data"), [5, 0, 0, 0, 0, 1, 60, 3]),
        (store("compressstore.v4i8", "ptr %data"), [5, 0, 0, 0, 0, 1, 3, 70]),
        (store("scatter.v4i8.v4p0", "<4 x ptr> align 1 %each"), [5, 0, 0, 0, 0, 3, 60, 1]),
    ] {
        let before = [0b0101, 0, 0, 0, 0, 50, 60, 70];
        run("", &format!("{prologue}\n{body}"), 1, &before, |got, context| assert_eq!(got, want, "{context}"));
    }
}

#[test]
fn dynamic_allocas_are_aligned_and_apart() {
    let body = "%saved = call ptr @llvm.stacksave.p0()
        %first = alloca i8, i32 %a
        %second = alloca i32, i32 %a, align 64
        %bytes = mul i32 %a, 4
        call void @llvm.memset.p0.i32(ptr %first, i8 7, i32 %a, i1 false)
        call void @llvm.memset.p0.i32(ptr %second, i8 1, i32 %bytes, i1 false)
        %last = sub i32 %a, 1
        %at = getelementptr i8, ptr %first, i32 %last
        %x = load volatile i8, ptr %at
        %y = load volatile i32, ptr %second
        %address = ptrtoint ptr %second to i32
        call void @llvm.stackrestore.p0(ptr %saved)
        %misaligned = urem i32 %address, 64
        %wide = zext i8 %x to i32
        %sum = add i32 %y, %wide
        %r = add i32 %sum, %misaligned";
    check_rows((["i32"], "i32"), body, &singles(&[1, 3, 17, 64]), |_| Some(0x0101_0108));
}

/// The selector folds a load into the instruction that extends it, which must not carry it past a store.
#[test]
fn a_load_stays_before_a_store() {
    let body = "%byte = load i8, ptr %p
        %at = getelementptr i8, ptr %p, i32 %t
        store i8 1, ptr %at
        %wide = sext i8 %byte to i32
        %out = getelementptr i32, ptr %p, i32 1
        store i32 %wide, ptr %out";
    run("", body, 1, &[0xf0; 8], |got, context| {
        assert_eq!(got, [1, 0xf0, 0xf0, 0xf0, 0xf0, 0xff, 0xff, 0xff], "{context}")
    });
}

#[test]
fn long_vectors_are_read_before_they_are_overwritten() {
    let body = "%q = getelementptr i8, ptr %p, i32 800
        %a = load <200 x i32>, ptr %p, align 16
        %b = load <200 x i32>, ptr %q, align 16
        %products = mul <200 x i32> %a, %b
        store <200 x i32> %b, ptr %p, align 16
        %wide = zext <200 x i32> %products to <200 x i128>
        %sum = call i128 @llvm.vector.reduce.add.v200i128(<200 x i128> %wide)
        store i128 %sum, ptr %q, align 16";
    let words: Vec<u32> = (1..=400u32).map(|index| index.wrapping_mul(0x9e37_79b9)).collect();
    let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
    let sum: u128 = words.iter().zip(&words[200..]).map(|(a, b)| u128::from(a.wrapping_mul(*b))).sum();
    crate::run("", body, 1, &bytes, |after, context| {
        assert_eq!((&after[..800], &after[800..816]), (&bytes[800..], &sum.to_le_bytes()[..]), "{context}");
    });
}

#[test]
fn rows_at_a_variable_stride() {
    let row = |c: i32| {
        let name = c + 3;
        format!(
            "%x{name} = add nsw i32 %t, {c}
            %row{name} = mul nsw i32 %x{name}, %stride
            %at{name} = add nsw i32 %row{name}, %column
            %p{name} = getelementptr inbounds i16, ptr %p, i32 %at{name}
            %q{name} = getelementptr inbounds i8, ptr %p{name}, i32 1
            store i8 {name}, ptr %q{name}\n"
        )
    };
    let head = "%byte = load i8, ptr %p  %stride = sext i8 %byte to i32  %column = mul i32 %stride, -4\n";
    let (mut initial, rows) = ([0xff; 64], [1, 2, -3, 0]);
    initial[0] = -3i8 as u8;
    let mut expected = initial;
    rows.iter().for_each(|c| expected[(2 * (12 - 3 * c) + 1) as usize] = (c + 3) as u8);
    let body = head.to_owned() + &rows.map(row).concat();
    crate::run("", &body, 1, &initial, |after, context| assert_eq!(after, expected, "{context}"));
}
