// The stores of data, which implement put and put4 as those of format.cu do.
#include "store.cuh"

// NaN and infinities are stored as they are, and an overflow gives an infinity.
struct UnclampedHalf {
  static constexpr int bytes = 2;
  static GLCUDA_INLINE unsigned word(const float *v) { return pack_halves(v[0], v[1]); }
};

struct UnclampedSingle {
  static constexpr int bytes = 4;
  static GLCUDA_INLINE unsigned word(const float *v) { return __float_as_uint(v[0]); }
};

// Integers round to the nearest and saturate. NaN becomes 0.
template <int Bits> struct Signed {
  static constexpr int bytes = Bits / 8;
  static GLCUDA_INLINE unsigned word(const float *v) {
    constexpr int highest = ~0u >> (33 - Bits);
    unsigned w = 0;
#pragma unroll
    for (int i = 0; i < 32 / Bits; i++) w |= (clamp(__float2int_rn(v[i]), -highest - 1, highest) & ~0u >> (32 - Bits)) << i * Bits;
    return w;
  }
};

struct Unsigned {
  static constexpr int bytes = 4;
  static GLCUDA_INLINE unsigned word(const float *v) { return __float2uint_rn(v[0]); }
};

ELEMENT_STORES(16F, UnclampedHalf)
ELEMENT_STORES(32F, UnclampedSingle)
ELEMENT_STORES(8I, Signed<8>)
ELEMENT_STORES(16I, Signed<16>)
ELEMENT_STORES(32I, Signed<32>)
ELEMENT_STORES(32UI, Unsigned)
