// Variants of the most common stores for compute capability 8.6 and up, which converts and packs two values at once.
// kernelgen:arch compute_86
#include "half_pair.cuh"
#include "store.cuh"

struct PackedBytes {
  static constexpr int bytes = 1;
  static GLCUDA_INLINE unsigned push_pair(unsigned word, float low, float high) {
    asm("{ .reg .s32 low, high; cvt.rni.s32.f32 low, %1; cvt.rni.s32.f32 high, %2;"
        " cvt.pack.sat.u8.s32.b32 %0, high, low, %0; }"
        : "+r"(word)
        : "f"(low * 255), "f"(high * 255));
    return word;
  }
  static GLCUDA_INLINE unsigned word(const float *v) { return push_pair(push_pair(0, v[2], v[3]), v[0], v[1]); }
};

struct PackedHalves {
  static constexpr int bytes = 2;
  static GLCUDA_INLINE unsigned word(const float *v) { return saturate_pair(pack_pair(v[0], v[1])); }
};

extern "C" __global__ void put4_RGBA8() { put4<PackedBytes, 4>(); }
extern "C" __global__ void put4_RGBA16F() { put4<PackedHalves, 4>(); }
