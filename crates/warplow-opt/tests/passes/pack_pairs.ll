; Halves that are computed one by one.

define void @side_by_side(ptr noalias %out, ptr %in, half %factor) {
  %in1 = getelementptr half, ptr %in, i32 1
  %out1 = getelementptr half, ptr %out, i32 1
  %x0 = load half, ptr %in, align 4
  %y0 = fmul half %x0, %factor
  %z0 = fadd half %y0, %x0
  store half %z0, ptr %out, align 4
  %x1 = load half, ptr %in1, align 2
  %y1 = fmul half %factor, %x1
  %z1 = fadd half %x1, %y1
  store half %z1, ptr %out1, align 2
  ret void
}

; The second sum needs the first.
define <2 x half> @in_a_row(<2 x half> %a, <2 x half> %b) {
  %a0 = extractelement <2 x half> %a, i32 0
  %a1 = extractelement <2 x half> %a, i32 1
  %b0 = extractelement <2 x half> %b, i32 0
  %x0 = fadd half %a0, %b0
  %y0 = fmul half %x0, %a0
  %z0 = fsub half %y0, %a0
  %x1 = fadd half %a1, %z0
  %y1 = fmul half %x1, %a1
  %z1 = fsub half %y1, %a1
  %low = insertelement <2 x half> poison, half %z0, i32 0
  %both = insertelement <2 x half> %low, half %z1, i32 1
  ret <2 x half> %both
}

define <2 x half> @dear_to_gather(half %a, half %b, half %c, half %d) {
  %x = fadd half %a, %b
  %y = fadd half %c, %d
  %low = insertelement <2 x half> poison, half %x, i32 0
  %both = insertelement <2 x half> %low, half %y, i32 1
  ret <2 x half> %both
}
