// The GL backend runs a built-in kernel's variant NAME_gl if its file has one. A variant has the same arguments, slots and
// results, but its own threads and tile.
//
// In GL, NVIDIA's driver gives a multiprocessor only about 32 KiB of shared memory. A kernel with a large tile then runs
// one block at a time, so its variant has a smaller tile, or spreads the tile over more threads.
#pragma once
#include "glcuda.cuh"

#define GL_VARIANT(name, ...) GLCUDA_TILED_KERNEL(name##_gl, __VA_ARGS__)

// store_row for any N.
template <int N> GLCUDA_INLINE void store_span(int x, int y, const float4 *colors) {
  if constexpr (N % 4 == 0) {
    glcuda::store_row<N>(x, y, colors);
  } else {
#pragma unroll
    for (int i = 0; i < N; i++) glcuda::store(x + i, y, colors[i]);
  }
}

// store_row for a variant. GL stores one texel at a time, and a store is fastest when it fills memory sectors, which are
// 16 bytes by 2 rows. So lanes Distance apart exchange every other texel, and each store covers two adjacent columns.
// All lanes must call it, and those two with the same x. A lane with nothing to store passes a negative y.
template <int N, int Distance> GLCUDA_INLINE void store_row_in_pairs(int x, int y, const float4 *colors) {
  const bool is_upper = threadIdx.x & Distance;
  const auto exchange = [](auto v) { return __shfl_xor_sync(~0u, v, Distance); };
  const int other_y = exchange(y);
#pragma unroll
  for (int i = 0; i < N; i += 2) {
    const float4 sent = is_upper ? colors[i] : colors[i + 1], received = {exchange(sent.x), exchange(sent.y), exchange(sent.z), exchange(sent.w)};
    glcuda::store(x + i + is_upper, is_upper ? other_y : y, is_upper ? received : colors[i]);
    glcuda::store(x + i + is_upper, is_upper ? y : other_y, is_upper ? colors[i + 1] : received);
  }
}
