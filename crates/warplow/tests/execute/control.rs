use crate::{check_rows, integers, run_rows, signed, singles, unsigned};

/// Each case is a value and the number of its block.
fn switch(bits: u32, cases: &[(i128, usize)]) {
    let ty = &*format!("i{bits}");
    let blocks = 0..=cases.iter().map(|case| case.1).max().unwrap();
    let body = format!(
        "switch {ty} %a, label %join [\n{}]\n{}join:\n%r = phi i32 [-1, %entry]{}",
        cases.iter().map(|(value, block)| format!("{ty} {value}, label %to{block}\n")).collect::<String>(),
        blocks.clone().map(|block| format!("to{block}:\nbr label %join\n")).collect::<String>(),
        blocks.map(|block| format!(", [{block}, %to{block}]")).collect::<String>()
    );
    let near = cases.iter().flat_map(|case| [-1, 0, 1, 1 << 32, 1 << 64].map(|step| case.0.wrapping_add(step)));
    let inputs: Vec<_> = near.map(|value| unsigned(value as u128, bits)).chain(integers(bits)).collect();
    check_rows(([ty], "i32"), &body, &singles(&inputs), |[a]| {
        Some(cases.iter().find(|case| case.0 == signed(a, bits)).map_or(u128::MAX, |case| case.1 as u128))
    });
}

#[test]
fn switches() {
    for bits in [8, 16, 32, 64, 128] {
        let (least, greatest) = (i128::MIN >> (128 - bits), i128::MAX >> (128 - bits));
        let dense: Vec<_> = (-12..20).filter(|value| value % 7 != 3).zip(0..).collect();
        switch(bits, &dense);
        switch(bits, &[dense, vec![(least, 0), (greatest, 1), (90, 2)]].concat());
        switch(bits, &(0..20).map(|step| greatest - step).zip(0..).collect::<Vec<_>>());
        switch(bits, &[(1, 0), (3, 0), (9, 1), (10, 1), (11, 1), (27, 0), (32, 1), (33, 0), (64, 0), (65, 1)]);
        switch(bits, &[(least, 0), (-100, 1), (-1, 2), (0, 3), (50, 4), (greatest, 5)]);
    }
}

#[test]
fn phis_of_a_loop_change_at_once() {
    let body = "br label %loop
      loop:
        %x = phi i32 [1, %entry], [%y, %loop]
        %y = phi i32 [2, %entry], [%x, %loop]
        %n = phi i32 [%a, %entry], [%less, %loop]
        %less = sub i32 %n, 1
        %done = icmp eq i32 %n, 0
        br i1 %done, label %exit, label %loop
      exit:
        %r = add i32 %x, %n";
    check_rows((["i32"], "i32"), body, &singles(&[0, 1, 2, 5]), |[a]| Some(1 + a % 2));
}

#[test]
fn variadic_arguments() {
    let callee = "define i64 @sum(i32 %first, ...) {
        %list = alloca ptr
        %copy = alloca ptr
        call void @llvm.va_start.p0(ptr %list)
        %x = va_arg ptr %list, i32
        call void @llvm.va_copy.p0(ptr %copy, ptr %list)
        %y = va_arg ptr %list, double
        %z = va_arg ptr %list, i32
        %w = va_arg ptr %list, i64
        %again = va_arg ptr %copy, double
        call void @llvm.va_end.p0(ptr %list)
        %product = fmul double %y, %again
        %square = fptosi double %product to i32
        %s1 = add i32 %first, %x
        %s2 = add i32 %s1, %square
        %s3 = sub i32 %s2, %z
        %wide = zext i32 %s3 to i64
        %r = add i64 %wide, %w
        ret i64 %r
    }";
    let body = "%r = call i64 (i32, ...) @sum(i32 1000, i32 200, double 6.0, i32 2, i64 %a)";
    run_rows((["i64"], "i64"), callee, body, &singles(&integers(64)), |[a], got, context| {
        assert_eq!(got, unsigned(a + 1234, 64), "{context}");
    });
}
