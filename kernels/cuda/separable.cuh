// The reductions of the filters that work along rows and columns.
#pragma once
#include "glcuda.cuh"

// A weighted sum.
struct Sum {
  static GLCUDA_INLINE float4 identity() { return {0, 0, 0, 0}; }
  static GLCUDA_INLINE float4 join(float4 a, float4 b) { return a + b; }
  static GLCUDA_INLINE float4 weigh(float4 v, float weight) { return v * weight; }
  static GLCUDA_INLINE float4 finish(float4 v, float) { return v; }
};

// A maximum. Its weights are 0 for a texel inside the window and -infinity for one outside it.
// A minimum is the maximum of the negated values, negated.
struct Maximum {
  static GLCUDA_INLINE float excluded() { return __int_as_float(0xff800000); }
  static GLCUDA_INLINE float4 identity() { return {excluded(), excluded(), excluded(), excluded()}; }
  static GLCUDA_INLINE float4 join(float4 a, float4 b) {
    return {fmaxf(a.x, b.x), fmaxf(a.y, b.y), fmaxf(a.z, b.z), fmaxf(a.w, b.w)};
  }
  static GLCUDA_INLINE float4 weigh(float4 v, float weight) { return v + float4{weight, weight, weight, weight}; }
  static GLCUDA_INLINE float4 finish(float4 v, float sign) { return v * sign; }
};
