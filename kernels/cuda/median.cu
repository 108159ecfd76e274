#include "median.cuh"
using namespace glcuda;

struct Floats {
  using Value = float;
  static constexpr int count = 4;
  static GLCUDA_INLINE float min(float a, float b) { return fminf(a, b); }
  static GLCUDA_INLINE float max(float a, float b) { return fmaxf(a, b); }
  static GLCUDA_INLINE float other(float a, float b, float low) {
    return __uint_as_float(other_bits(__float_as_uint(a), __float_as_uint(b), __float_as_uint(low)));
  }
  // other needs the minimum to have the bits of an operand, but min flushes a subnormal value to 0.
  static GLCUDA_INLINE float take(float4 c, int lane) {
    const float v = lane == 0 ? c.x : lane == 1 ? c.y : lane == 2 ? c.z : c.w;
    return fabsf(v) < 0x1p-126f ? 0 : v;
  }
  static GLCUDA_INLINE float4 pixel(const float (*v)[median_width], int i) { return {v[0][i], v[1][i], v[2][i], v[3][i]}; }
};

// takes each channel's median over a square of the radius in its name.
STRIP_KERNEL(median_1, NoArgs, 1, median_width) { Median<Floats>::run(strip); }
STRIP_KERNEL(median_2, NoArgs, 2, median_width) { Median<Floats>::run(strip); }
