// Interpolation at any position, with a filter that widens along the directions in which the image shrinks.
#pragma once
#include "border.cuh"

namespace glcuda {

// The values of stage.Interpolation.
enum Interpolation { interpolate_linear, interpolate_nearest, interpolate_cubic };

// Beyond this shrink factor the filter skips texels, which bounds a pixel's cost.
constexpr float max_dense_scale = 32;

GLCUDA_INLINE float interpolation_weight(float distance, bool cubic) {
  const float x = fabsf(distance);
  if (!cubic) return fmaxf(1 - x, 0);
  return x < 1 ? (1.5f * x - 2.5f) * x * x + 1 : -0.5f * (x - 1) * fmaxf(2 - x, 0) * fmaxf(2 - x, 0);
}

// Filters around p, where texel i has its center at i. The steps are how far p moves for one output pixel along x and y.
//
// The filter is stretched by the symmetric matrix S with S² = J·Jᵀ, J being the steps, whose eigenvalues are raised to 1.
// So it is the plain interpolation where nothing shrinks, and resize's filter where only the axes are scaled.
template <class Load>
GLCUDA_INLINE float4 filter_footprint(const SourceWindow &source, float2 p, float2 x_step, float2 y_step, int interpolation, Load load_texel) {
  if (interpolation == interpolate_nearest) p = {floorf(p.x + 0.5f), floorf(p.y + 0.5f)}, x_step = y_step = {};
  const float xx = x_step.x * x_step.x + y_step.x * y_step.x, yy = x_step.y * x_step.y + y_step.y * y_step.y;
  const float xy = x_step.x * x_step.y + y_step.x * y_step.y, half_difference = (xx - yy) / 2;
  const float spread = fmaxf(sqrtf(half_difference * half_difference + xy * xy), 1e-20f);
  const float major = clamp(sqrtf((xx + yy) / 2 + spread), 1.0f, 65536.0f), stride = ceilf(major / max_dense_scale);
  const float minor = clamp(fabsf(x_step.x * y_step.y - x_step.y * y_step.x) / major, stride, major);
  // The projection onto the major axis is [along_x, across; across, 1 - along_x].
  const float along_x = __saturatef(0.5f + 0.5f * half_difference / spread), across = clamp(0.5f * xy / spread, -0.5f, 0.5f);

  const bool cubic = interpolation == interpolate_cubic;
  const float radius = cubic ? 2 : 1;
  const float reach_x = radius * (minor + (major - minor) * (along_x + fabsf(across)));
  const float reach_y = radius * (minor + (major - minor) * (1 - along_x + fabsf(across)));
  const int left = floorf(p.x - reach_x) + 1, right = ceilf(p.x + reach_x) - 1, top = floorf(p.y - reach_y) + 1, bottom = ceilf(p.y + reach_y) - 1;
  if (source.border == border_constant && (right < 0 || bottom < 0 || left >= source.width || top >= source.height)) return source.fill;

  const float squeeze = 1 / major - 1 / minor;
  const float inverse_xx = 1 / minor + squeeze * along_x, inverse_xy = squeeze * across, inverse_yy = 1 / minor + squeeze * (1 - along_x);
  float4 sum = {};
  float total = 0;
#pragma unroll 1
  for (int y = top; y <= bottom; y += int(stride)) {
    const int row = source.resolve_y(y);
    const float dy = y - p.y;
#pragma unroll 1
    for (int x = left; x <= right; x += int(stride)) {
      const float dx = x - p.x;
      const float weight = interpolation_weight(inverse_xx * dx + inverse_xy * dy, cubic) * interpolation_weight(inverse_xy * dx + inverse_yy * dy, cubic);
      add_weighted(sum, source.read(source.resolve_x(x), row, load_texel), weight);
      total += weight;
    }
  }
  return sum * (1 / total);
}

// Negative lobes can undershoot. Unlike fmaxf, this keeps NaN.
GLCUDA_INLINE float4 raise_alpha(float4 c, float min_alpha) { return {c.x, c.y, c.z, c.w < min_alpha ? min_alpha : c.w}; }

} // namespace glcuda
