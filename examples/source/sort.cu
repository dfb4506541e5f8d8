// A bitonic sort of each run of 1,024 keys, by 512 threads.
#include "device.h"

KERNEL sort(unsigned *keys) {
  SHARED unsigned run[1024];
  const unsigned thread = THREAD;
  keys += BLOCK_X * 1024;
  run[thread] = keys[thread];
  run[thread + 512] = keys[thread + 512];
#pragma unroll
  for (int level = 1; level <= 10; ++level) {
#pragma unroll
    for (int shift = 9; shift >= 0; --shift) {
      if (shift >= level)
        continue;
      __syncthreads();
      const unsigned distance = 1u << shift, low = 2 * thread - thread % distance;
      const unsigned a = run[low], b = run[low + distance];
      if ((a > b) != (low >> level & 1)) {
        run[low] = b;
        run[low + distance] = a;
      }
    }
  }
  __syncthreads();
  keys[thread] = run[thread];
  keys[thread + 512] = run[thread + 512];
}
