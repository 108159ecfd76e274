// Replacing values that are not finite.
#pragma once
#include "sign.cuh"

// Limit is a power of two, so the scaling is exact. Saturation turns NaN into 0 and runs on the multiplier, with no branch.
GLCUDA_INLINE float4 clamp_to_finite(float4 c, float limit) {
  const auto clamp_unsigned = [=](float v) { return __saturatef(v * (1 / limit)) * limit; };
  const auto clamp_signed = [=](float v) { return apply_sign(clamp_unsigned(fabsf(v)), v); };
  return {clamp_signed(c.x), clamp_signed(c.y), clamp_signed(c.z), clamp_unsigned(c.w)};
}
