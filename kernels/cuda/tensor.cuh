// The element types of tensors, numbered as tensor.Type.
#pragma once
#include "glcuda.cuh"
using namespace glcuda;

enum { type_float32, type_float16, type_uint8, type_int32, type_int64 };

static GLCUDA_INLINE unsigned short encode_half(float v) {
  unsigned short bits;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(v));
  return bits;
}

static GLCUDA_INLINE float decode_half(unsigned short bits) {
  float v;
  asm("cvt.f32.f16 %0, %1;" : "=f"(v) : "h"(bits));
  return v;
}
