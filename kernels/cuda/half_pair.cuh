// Two half floats in 32 bits, the first in the low half. It needs compute capability 8.0.
#pragma once
#include "glcuda.cuh"

static GLCUDA_INLINE unsigned pack_pair(float low, float high) {
  unsigned pair;
  asm("cvt.rn.f16x2.f32 %0, %2, %1;" : "=r"(pair) : "f"(low), "f"(high));
  return pair;
}

// Clamps both to ±65504. NaN becomes +65504.
static GLCUDA_INLINE unsigned saturate_pair(unsigned pair) {
  asm("min.f16x2 %0, %0, %1; max.f16x2 %0, %0, %2;" : "+r"(pair) : "r"(0x7bff7bff), "r"(0xfbfffbff));
  return pair;
}
