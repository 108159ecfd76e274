// Small neighborhoods without shared memory. Each lane of a warp holds a strip of one row, and
// gets the rows above and below from its neighbors. The outer lanes only supply their rows, and store nothing.
#pragma once
#include "variant.cuh"

constexpr int strip_warps = 4;

// Defines a kernel and its GL variant from one body, void (const Args &args, const Strip &strip).
#define STRIP_KERNEL(name, Args, radius, width)                                                                   \
  template <class Strip> static GLCUDA_INLINE void name##_strip(const Args &args, const Strip &strip);            \
  GLCUDA_TILED_KERNEL(name, Args, 32, strip_warps, strip_warps * (width), 32 - 2 * (radius)) {                    \
    name##_strip(args, Strip<radius, width>());                                                                   \
  }                                                                                                               \
  GL_VARIANT(name, Args, 32, strip_warps, strip_warps * (width), 32 - 2 * (radius)) {                             \
    name##_strip(args, Strip<radius, width, true>());                                                             \
  }                                                                                                               \
  template <class Strip> static GLCUDA_INLINE void name##_strip(const Args &args, const Strip &strip)

// The value that the lane Rows rows up holds; down if Rows is negative.
template <int Rows, class T> GLCUDA_INLINE T from_row(T v) {
  return Rows > 0 ? __shfl_down_sync(~0u, v, Rows) : __shfl_up_sync(~0u, v, -Rows);
}

template <int Rows> GLCUDA_INLINE float4 from_row(float4 c) {
  return {from_row<Rows>(c.x), from_row<Rows>(c.y), from_row<Rows>(c.z), from_row<Rows>(c.w)};
}

template <int Radius, int Width, bool InPairs = false> struct Strip {
  static constexpr int radius = Radius, width = Width;
  const int x = (blockIdx.x * strip_warps + threadIdx.y) * Width;
  const int y = blockIdx.y * (32 - 2 * Radius) + threadIdx.x - Radius;
  float4 texels[Width + 2 * Radius]; // from x - Radius

  GLCUDA_INLINE Strip() {
#pragma unroll
    for (int i = 0; i < Radius; i++) {
      texels[i] = glcuda::load(x - Radius + i, y);
      texels[Radius + Width + i] = glcuda::load(x + Width + i, y);
    }
    glcuda::load_row<Width>(x, y, texels + Radius);
  }

  GLCUDA_INLINE bool is_inner() const { return threadIdx.x - Radius < 32 - 2 * Radius; }

  GLCUDA_INLINE void store(const float4 *result) const {
    if constexpr (InPairs) store_row_in_pairs<Width, 16>(x, is_inner() ? y : -1, result);
    else if (is_inner()) glcuda::store_row<Width>(x, y, result);
  }
};
