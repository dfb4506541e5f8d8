define i32 @constant_branch(i32 %a) {
entry:
  %narrow = trunc i64 4294967295 to i32
  %negative = icmp slt i32 %narrow, 0
  br i1 %negative, label %join, label %other
other:
  br label %join
join:
  %x = phi i32 [ %a, %entry ], [ 5, %other ]
  %y = add i32 0, %x
  ret i32 %y
}

define i32 @constant_switch_keeps_one_edge(i1 %c) {
entry:
  br i1 %c, label %switch, label %join
switch:
  switch i8 2, label %join [ i8 1, label %other  i8 2, label %join ]
other:
  br label %join
join:
  %x = phi i32 [ 1, %switch ], [ 2, %other ], [ 3, %entry ], [ 1, %switch ]
  ret i32 %x
}
