// Mirroring a curve for negative values.
#pragma once
#include "glcuda.cuh"

// copysignf for a magnitude that is not negative, in one instruction instead of two.
GLCUDA_INLINE float apply_sign(float magnitude, float sign) {
  return __uint_as_float(__float_as_uint(magnitude) | (__float_as_uint(sign) & 0x80000000u));
}

// fabsf without the flush of subnormals, for which ptxas adds an instruction before a logarithm.
GLCUDA_INLINE float get_magnitude(float v) {
  asm("abs.f32 %0, %0;" : "+f"(v));
  return v;
}
