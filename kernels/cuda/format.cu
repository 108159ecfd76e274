// Each format's wide load and its stores: the fragments that implement the intrinsics fetch4, put and put4.
#include "store.cuh"

// Adding 2^23 to a float leaves its nearest integer in the low bits, with no conversion instruction.
constexpr float integer_bias = 8388608.0f;

template <int Bits> struct Unorm {
  static constexpr int bytes = Bits / 8;
  static GLCUDA_INLINE unsigned quantize(float v) {
    return __float_as_uint(fmaf(__saturatef(v), (1 << Bits) - 1, integer_bias));
  }
  static GLCUDA_INLINE unsigned word(const float *v) {
    if (Bits == 16) return __byte_perm(quantize(v[0]), quantize(v[1]), 0x5410);
    return __byte_perm(__byte_perm(quantize(v[0]), quantize(v[1]), 0x40), __byte_perm(quantize(v[2]), quantize(v[3]), 0x40), 0x5410);
  }
};

// Float stores saturate, so that an overflow stays finite. NaN becomes +limit.
static GLCUDA_INLINE float saturate_to(float v, float limit) { return fmaxf(fminf(v, limit), -limit); }

struct Half {
  static constexpr int bytes = 2;
  static GLCUDA_INLINE unsigned word(const float *v) { return pack_halves(saturate_to(v[0], 65504.0f), saturate_to(v[1], 65504.0f)); }
};

struct Single {
  static constexpr int bytes = 4;
  static GLCUDA_INLINE unsigned word(const float *v) { return __float_as_uint(saturate_to(v[0], 3.4e38f)); }
};

ELEMENT_STORES(8, Unorm<8>)
ELEMENT_STORES(16, Unorm<16>)
ELEMENT_STORES(16F, Half)
ELEMENT_STORES(32F, Single)

template <class Read> static GLCUDA_INLINE void fetch4(Read read) {
  int x, y;
  float4 c[4];
  asm volatile("call (%0,%1), glcuda_enter;" : "=r"(x), "=r"(y));
  read(x, y, c);
  asm volatile("call glcuda_leave, (%0,%1,%2,%3,%4,%5,%6,%7,%8,%9,%10,%11,%12,%13,%14,%15);" ::GLCUDA_IN4(c[0]),
               GLCUDA_IN4(c[1]), GLCUDA_IN4(c[2]), GLCUDA_IN4(c[3]));
}

// For all but RGBA8, and where the texture unit decodes sRGB. With lanes in a column, it is faster than unpacking half floats.
extern "C" __global__ void fetch4_texture() {
  fetch4([](int x, int y, float4 *c) {
#pragma unroll
    for (int i = 0; i < 4; i++) c[i] = intrinsic::fetch<0>(x + i, y);
  });
}

static GLCUDA_INLINE float4 unpack_bytes(unsigned texel) {
  const auto channel = [=](int i) {
    const float biased = __uint_as_float(__byte_perm(texel, __float_as_uint(integer_bias), 0x7440 + i));
    return fmaf(biased, 1.0f / 255, -integer_bias * (1.0f / 255));
  };
  return {channel(0), channel(1), channel(2), channel(3)};
}

extern "C" __global__ void fetch4_RGBA8() {
  fetch4([](int x, int y, float4 *c) {
    const uint4 t = surf2Dread<uint4>(intrinsic::surface<0>(), x * 4, y);
    c[0] = unpack_bytes(t.x), c[1] = unpack_bytes(t.y), c[2] = unpack_bytes(t.z), c[3] = unpack_bytes(t.w);
  });
}
