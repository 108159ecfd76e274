// The sRGB transfer function. The curve is mirrored for negative values, and alpha is kept.
#pragma once
#include "glcuda.cuh"
#include "sign.cuh"

namespace glcuda {

// v <= knee ? toe : curve. For that expression nvcc emits a branch, which diverges and serializes the channels.
GLCUDA_INLINE float select_segment(float v, float knee, float toe, float curve) {
  float result;
  asm("{ .reg .pred p; setp.le.ftz.f32 p, %1, %2; selp.f32 %0, %3, %4, p; }" : "=f"(result) : "f"(v), "f"(knee), "f"(toe), "f"(curve));
  return result;
}

// The unmirrored curves extend the linear segment to negative values.
GLCUDA_INLINE float srgb_to_linear_unmirrored(float v) {
  return select_segment(v, 0.04045f, v * (1 / 12.92f), __powf(fmaf(v, 1 / 1.055f, 0.055f / 1.055f), 2.4f));
}

GLCUDA_INLINE float linear_to_srgb_unmirrored(float v) {
  return select_segment(v, 0.0031308f, v * 12.92f, fmaf(__powf(v, 1 / 2.4f), 1.055f, -0.055f));
}

GLCUDA_INLINE float srgb_to_linear(float v) { return apply_sign(srgb_to_linear_unmirrored(get_magnitude(v)), v); }
GLCUDA_INLINE float linear_to_srgb(float v) { return apply_sign(linear_to_srgb_unmirrored(get_magnitude(v)), v); }

GLCUDA_INLINE float4 srgb_to_linear(float4 c) { return map_rgb(c, [](float v) { return srgb_to_linear(v); }); }
GLCUDA_INLINE float4 linear_to_srgb(float4 c) { return map_rgb(c, [](float v) { return linear_to_srgb(v); }); }

} // namespace glcuda
