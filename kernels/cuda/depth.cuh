// Depth buffer access. An argument "depth" is the value at the far plane, then a, b, c and d of distance_at.
#pragma once
#include "glcuda.cuh"

namespace glcuda {

// Depth from 0 at the far plane to 1 at the near one. On any flat surface it is affine across the screen. NaN is far.
GLCUDA_INLINE float to_nearness(const float *depth, float value) { return __saturatef(depth[0] == 0 ? value : 1 - value); }

template <int Input> GLCUDA_INLINE float load_nearness(const float *depth, int x, int y) { return to_nearness(depth, load<Input>(x, y).x); }

// Whether a surface is nearer than another by more than the rounding of half floats.
GLCUDA_INLINE bool is_in_front(float nearness, float other) { return nearness > 1.004f * other; }

// The distance along the view's axis: (a + b * nearness) / (c + d * nearness). It is finite.
GLCUDA_INLINE float distance_at(const float *depth, float nearness) {
  return fmaf(nearness, depth[2], depth[1]) / fmaf(nearness, depth[4], depth[3]);
}

} // namespace glcuda
