declare void @use(i32, i32) memory(none)

define void @loads_and_flags(ptr %p, ptr %q, i32 %a, i1 %c) {
entry:
  %x = load i32, ptr %p
  %sum = add nsw i32 %a, 1
  br i1 %c, label %then, label %join
then:
  %same = load i32, ptr %p
  %same_sum = add i32 %a, 1
  call void @use(i32 %same, i32 %same_sum)
  store i32 0, ptr %q
  %after_store = load i32, ptr %p
  %product = mul i32 %a, %a
  call void @use(i32 %after_store, i32 %product)
  br label %join
join:
  %after_join = load i32, ptr %p
  %not_dominated = mul i32 %a, %a
  call void @use(i32 %after_join, i32 %not_dominated)
  ret void
}
