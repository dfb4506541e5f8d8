// The softmax of rows of 512 floats, one warp to a row.
#include "device.h"

constexpr int EACH = 16;

template <class Combine> DEVICE float across_warp(float value, Combine combine) {
  for (int distance = 16; distance != 0; distance /= 2)
    value = combine(value, __nvvm_shfl_sync_bfly_f32(~0u, value, distance, 31));
  return value;
}

KERNEL softmax(const float *__restrict in, float *__restrict out) {
  const int first = BLOCK_X * 32 * EACH + THREAD;
  float values[EACH], greatest = -__builtin_inff(), sum = 0;
  for (int i = 0; i < EACH; ++i)
    greatest = __builtin_fmaxf(greatest, values[i] = in[first + 32 * i]);
  greatest = across_warp(greatest, [](float a, float b) { return __builtin_fmaxf(a, b); });
  for (float &value : values)
    sum += value = __nvvm_ex2_approx_f((value - greatest) * 1.44269504f);
  sum = across_warp(sum, [](float a, float b) { return a + b; });
  for (int i = 0; i < EACH; ++i)
    out[first + 32 * i] = values[i] / sum;
}
