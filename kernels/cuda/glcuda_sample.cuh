// Sampling by texture coordinates, which run from (0, 0) at an image's bottom left corner to (1, 1) at its top right.
#pragma once
#include "glcuda.cuh"

namespace glcuda {

// What lies outside an image: its edge texels, its tiles, its mirrored tiles, or zero.
enum class Wrap { Clamp, Repeat, Mirror, Border };

// The texture coordinates of a pixel's center.
GLCUDA_INLINE float2 to_uv(Pixel at) { return {(at.x + 0.5f) / at.width, (at.y + 0.5f) / at.height}; }

// Filters an input of any size bilinearly.
template <int Input = 0> GLCUDA_INLINE float4 sample_uv(float2 uv, Wrap wrap = Wrap::Clamp) {
  const int2 s = size<Input>();
  if (wrap == Wrap::Mirror) uv = {fabsf(uv.x - 2 * rintf(0.5f * uv.x)), fabsf(uv.y - 2 * rintf(0.5f * uv.y))};
  if (wrap == Wrap::Clamp || wrap == Wrap::Mirror) return sample<Input>(uv.x * s.x, uv.y * s.y);

  // The input's sampler clamps, so the other modes are filtered from four loads.
  const auto to_texels = [=](float t, int side) { return (wrap == Wrap::Repeat ? t - floorf(t) : clamp(t, -1.0f, 2.0f)) * side - 0.5f; };
  const float x = to_texels(uv.x, s.x), y = to_texels(uv.y, s.y), left = floorf(x), bottom = floorf(y);
  float4 sum = {};
#pragma unroll
  for (int i = 0; i < 4; i++) {
    int column = int(left) + (i & 1), row = int(bottom) + (i >> 1);
    if (wrap == Wrap::Repeat) {
      column = column < 0 ? s.x - 1 : column < s.x ? column : 0;
      row = row < 0 ? s.y - 1 : row < s.y ? row : 0;
    }
    const float weight = (i & 1 ? x - left : 1 - (x - left)) * (i >> 1 ? y - bottom : 1 - (y - bottom));
    if (weight > 0 && unsigned(column) < unsigned(s.x) && unsigned(row) < unsigned(s.y)) sum = load<Input>(column, row) * weight + sum;
  }
  return sum;
}

} // namespace glcuda
