// Compute capability 8.0 compares two half floats at once.
// kernelgen:arch compute_80
#include <cuda_fp16.h>

#include "half_pair.cuh"
#include "median.cuh"
using namespace glcuda;

struct HalfPairs {
  using Value = unsigned;
  static constexpr int count = 2;
  static GLCUDA_INLINE __half2 halves(unsigned v) { return *reinterpret_cast<__half2 *>(&v); }
  static GLCUDA_INLINE unsigned min(unsigned a, unsigned b) {
    asm("min.f16x2 %0, %0, %1;" : "+r"(a) : "r"(b));
    return a;
  }
  static GLCUDA_INLINE unsigned max(unsigned a, unsigned b) {
    asm("max.f16x2 %0, %0, %1;" : "+r"(a) : "r"(b));
    return a;
  }
  static GLCUDA_INLINE unsigned other(unsigned a, unsigned b, unsigned low) { return other_bits(a, b, low); }
  static GLCUDA_INLINE unsigned take(float4 c, int lane) { return pack_pair(lane ? c.z : c.x, lane ? c.w : c.y); }
  static GLCUDA_INLINE float4 pixel(const unsigned (*v)[median_width], int i) {
    const float2 rg = __half22float2(halves(saturate_pair(v[0][i]))), ba = __half22float2(halves(saturate_pair(v[1][i])));
    return {rg.x, rg.y, ba.x, ba.y};
  }
};

// takes the median in half floats, on compute capability 8.0 and up.
STRIP_KERNEL(median_half_1, NoArgs, 1, median_width) { Median<HalfPairs>::run(strip); }
STRIP_KERNEL(median_half_2, NoArgs, 2, median_width) { Median<HalfPairs>::run(strip); }
