; flags: -mcpu=sm_80
; Fast-math flags, denormal modes, and the 16-bit types.

define float @exact(float %a, float %b) {
  %product = fmul float %a, %b
  %sum = fadd float %product, %a
  %r = fdiv float %sum, %b
  ret float %r
}

define float @fast(float %a, float %b) {
  %product = fmul contract float %a, %b
  %sum = fadd contract float %product, %a
  %r = fdiv afn float %sum, %b
  ret float %r
}

define double @only_float_flushes(float %a, double %b) "denormal-fp-math-f32"="preserve-sign,preserve-sign" {
  %root = call float @llvm.sqrt.f32(float %a)
  %wide = fpext float %root to double
  %r = fadd double %wide, %b
  ret double %r
}

define <2 x half> @packed_halves(<2 x half> %a, <2 x half> %b) {
  %sum = fadd <2 x half> %a, %b
  %r = call <2 x half> @llvm.maxnum.v2f16(<2 x half> %sum, <2 x half> splat (half 1.0))
  ret <2 x half> %r
}

define bfloat @bfloat_adds_by_fma(bfloat %a, bfloat %b) {
  %r = fadd bfloat %a, %b
  ret bfloat %r
}

define <2 x bfloat> @packed_conversion(<2 x float> %a) {
  %r = fptrunc <2 x float> %a to <2 x bfloat>
  ret <2 x bfloat> %r
}
