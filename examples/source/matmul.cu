// C = A B for square matrices whose side is a multiple of 64. Each of 256 threads makes a 4 by 4 piece of a tile.
#include "device.h"

constexpr int TILE = 64, DEPTH = 16, PIECE = 4;

KERNEL matmul(const float *__restrict a, const float *__restrict b, float *__restrict c, int n) {
  SHARED float left[DEPTH][TILE], right[DEPTH][TILE];
  const int top = BLOCK_Y * TILE, side = BLOCK_X * TILE;
  const int row = THREAD / 16 * PIECE, column = THREAD % 16 * PIECE;
  float sum[PIECE][PIECE] = {};
  for (int start = 0; start < n; start += DEPTH) {
#pragma unroll
    for (int step = 0; step < TILE * DEPTH / 256; ++step) {
      const int i = step * 256 + THREAD;
      left[i % DEPTH][i / DEPTH] = a[(top + i / DEPTH) * n + start + i % DEPTH];
      right[i / TILE][i % TILE] = b[(start + i / TILE) * n + side + i % TILE];
    }
    __syncthreads();
#pragma unroll
    for (int k = 0; k < DEPTH; ++k)
      for (int y = 0; y < PIECE; ++y)
        for (int x = 0; x < PIECE; ++x)
          sum[y][x] += left[k][row + y] * right[k][column + x];
    __syncthreads();
  }
  for (int y = 0; y < PIECE; ++y)
    for (int x = 0; x < PIECE; ++x)
      c[(top + row + y) * n + side + column + x] = sum[y][x];
}
