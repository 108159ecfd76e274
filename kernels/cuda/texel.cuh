// Kernels with one texel a thread. The texture unit serves four lanes at once if they share a column.
#pragma once
#include "glcuda.cuh"

constexpr int texel_rows = 8, texel_columns = 16;

#define TEXEL_KERNEL(name, Args, ...) GLCUDA_TILED_KERNEL(name, Args, texel_rows, texel_columns, texel_columns, texel_rows, ##__VA_ARGS__)

GLCUDA_INLINE int2 texel() { return {int(blockIdx.x * texel_columns + threadIdx.y), int(blockIdx.y * texel_rows + threadIdx.x)}; }

// A value for each of a block's texels and those up to Halo around them, to be declared __shared__.
// Every thread must call fill, and pass a barrier before it calls at.
template <class T, int Halo> class Neighborhood {
  static constexpr int threads = texel_columns * texel_rows, columns = texel_columns + 2 * Halo, rows = texel_rows + 2 * Halo;
  static constexpr int iterations = (columns * rows + threads - 1) / threads;
  T tile[iterations * threads]; // with room for the last iteration's idle threads, since a branch would delay the next read

public:
  template <class F> GLCUDA_INLINE void fill(F read) {
#pragma unroll
    for (int iteration = 0; iteration < iterations; iteration++) {
      const unsigned i = iteration * threads + threadIdx.y * texel_rows + threadIdx.x, position = min(i, columns * rows - 1);
      tile[i] = read(blockIdx.x * texel_columns + position / rows - Halo, blockIdx.y * texel_rows + position % rows - Halo);
    }
  }

  GLCUDA_INLINE T at(int dx, int dy) const { return tile[(int(threadIdx.y) + Halo + dx) * rows + int(threadIdx.x) + Halo + dy]; }
};
