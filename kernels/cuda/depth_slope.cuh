// Derivatives of the nearness of depth.cuh.
#pragma once
#include "depth.cuh"

namespace glcuda {

// How fast nearness falls with distance.
GLCUDA_INLINE float nearness_rate(const float *depth, float nearness) {
  const float divisor = fmaf(nearness, depth[4], depth[3]);
  return divisor * divisor / (depth[1] * depth[4] - depth[2] * depth[3]);
}

// The derivative of nearness along the axis (dx, dy), from the side with the smaller second derivative. center is the nearness at (x, y).
template <int Input> GLCUDA_INLINE float nearness_slope(const float *depth, int x, int y, int dx, int dy, float center) {
  const auto at = [&](int i) { return load_nearness<Input>(depth, x + i * dx, y + i * dy); };
  const int position = dx ? x : y, side = dx ? size<Input>().x : size<Input>().y;
  const float before = center - at(-1), after = at(1) - center;
  const float curvature_before = fabsf(center - 2 * before - at(-2)), curvature_after = fabsf(center + 2 * after - at(2));
  return position == 0 || (position + 1 < side && curvature_after < curvature_before) ? after : before;
}

} // namespace glcuda
