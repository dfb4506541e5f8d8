declare void @use(i32, i32, i32)

define void @rows(i32 %i, i32 %stride, i32 %column) {
  %x = shl i32 %i, 2
  %row0 = mul nsw i32 %x, %stride
  %at0 = add nsw i32 %row0, %column
  %x1 = or disjoint i32 %x, 1
  %row1 = mul nsw i32 %x1, %stride
  %at1 = add nsw i32 %column, %row1
  %x2 = add i32 %x, -2
  %row2 = mul i32 %stride, %x2
  %at2 = add i32 %row2, %column
  call void @use(i32 %at0, i32 %at1, i32 %at2)
  ret void
}

; The third index may wrap, so its address is computed in full.
define void @addresses(ptr addrspace(1) %p, i32 %x, i32 %stride, i32 %column) {
  %row0 = mul nsw i32 %x, %stride
  %at0 = add nsw i32 %row0, %column
  %p0 = getelementptr i32, ptr addrspace(1) %p, i32 %at0
  store i32 0, ptr addrspace(1) %p0
  %x1 = add nsw i32 %x, -2
  %row1 = mul nsw i32 %x1, %stride
  %at1 = add nsw i32 %column, %row1
  %wide1 = sext i32 %at1 to i64
  %p1 = getelementptr i32, ptr addrspace(1) %p, i64 %wide1
  store i32 1, ptr addrspace(1) %p1
  %x2 = add i32 %x, 1
  %row2 = mul nsw i32 %x2, %stride
  %at2 = add nsw i32 %column, %row2
  %p2 = getelementptr i32, ptr addrspace(1) %p, i32 %at2
  store i32 2, ptr addrspace(1) %p2
  ret void
}
