// Resampling by tables of weights. Four neighboring outputs share one window of texels. For each such
// four, a table has a float4 with the window's start, as an int, then one with four weights for each texel.
#pragma once
#include "glcuda.cuh"
using namespace glcuda;

// Reads the input without args.margins: the texels at its left, bottom, right and top. Edges clamp.
template <class Args> static GLCUDA_INLINE float4 load_inside(int x, int y, const Args &args) {
  const int2 s = size();
  x = clamp(x + args.margins[0], args.margins[0], s.x - 1 - args.margins[2]);
  y = clamp(y + args.margins[1], args.margins[1], s.y - 1 - args.margins[3]);
  return intrinsic::fused<0>(intrinsic::fetch<0>(x, y), x, y);
}

struct Window {
  const float4 *weights;
  int start;
};

template <int Input> static GLCUDA_INLINE Window window_of(int output, int taps) {
  const float4 *entry = buffer<float4, Input>() + unsigned(output) / 4 * (taps + 1);
  return {entry + 1, __ldg(reinterpret_cast<const int *>(entry))};
}

template <int N> static GLCUDA_INLINE void load_weights(float4 *weights, const float4 *table) {
#pragma unroll
  for (int i = 0; i < N; i++) weights[i] = __ldg(table + i);
}

// Negative lobes can undershoot. Color keeps the negative value, but alpha must not.
static GLCUDA_INLINE void clamp_alpha(float4 *sums, float min_alpha) {
#pragma unroll
  for (int i = 0; i < 4; i++) sums[i].w = fmaxf(sums[i].w, min_alpha);
}
