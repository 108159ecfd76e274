// Stores of one texel or four. An Element has its size in bytes, and word, which packs floats into 32 bits.
#pragma once
#include "glcuda.cuh"
using namespace glcuda;

// Writes N texels with as few accesses as their size allows.
template <class Element, int Channels, int N> static GLCUDA_INLINE void write(int x, int y, const float4 *c) {
  constexpr int bytes = Element::bytes * Channels * N;
  float values[16] = {};
#pragma unroll
  for (int i = 0; i < N * Channels; i++) {
    const float4 t = c[i / Channels];
    const float channels[4] = {t.x, t.y, t.z, t.w};
    values[i] = channels[i % Channels];
  }
  const auto word = [&](int i) { return Element::word(values + i * 4 / Element::bytes); };
  const int offset = x * Element::bytes * Channels;
  if (bytes == 1) surf2Dwrite((unsigned char)word(0), intrinsic::surface<0>(), offset, y);
  if (bytes == 2) surf2Dwrite((unsigned short)word(0), intrinsic::surface<0>(), offset, y);
  if (bytes == 4) surf2Dwrite(word(0), intrinsic::surface<0>(), offset, y);
  if (bytes == 8) surf2Dwrite(uint2{word(0), word(1)}, intrinsic::surface<0>(), offset, y);
#pragma unroll
  for (int i = 0; i < bytes / 16 * 4; i += 4)
    surf2Dwrite(uint4{word(i), word(i + 1), word(i + 2), word(i + 3)}, intrinsic::surface<0>(), offset + 4 * i, y);
}

template <class Element, int Channels> static GLCUDA_INLINE void put() {
  int x, y;
  float4 c;
  asm volatile("call (%0,%1,%2,%3,%4,%5), glcuda_enter;" : "=r"(x), "=r"(y), GLCUDA_OUT4(c));
  write<Element, Channels, 1>(x, y, &c);
}

template <class Element, int Channels> static GLCUDA_INLINE void put4() {
  int x, y;
  float4 c[4];
  asm volatile("call (%0,%1,%2,%3,%4,%5,%6,%7,%8,%9,%10,%11,%12,%13,%14,%15,%16,%17), glcuda_enter;"
               : "=r"(x), "=r"(y), GLCUDA_OUT4(c[0]), GLCUDA_OUT4(c[1]), GLCUDA_OUT4(c[2]), GLCUDA_OUT4(c[3]));
  const int remaining = size().x - x;
  if (remaining >= 4) return write<Element, Channels, 4>(x, y, c);
#pragma unroll
  for (int i = 0; i < 3; i++)
    if (i < remaining) write<Element, Channels, 1>(x + i, y, c + i);
}

static GLCUDA_INLINE unsigned pack_halves(float low, float high) {
  unsigned w;
  asm("{ .reg .f16 low, high; cvt.rn.f16.f32 low, %1; cvt.rn.f16.f32 high, %2; mov.b32 %0, {low, high}; }" : "=r"(w) : "f"(low), "f"(high));
  return w;
}

#define STORES(format, Element, channels)                                                                         \
  extern "C" __global__ void put_##format() { put<Element, channels>(); }                                         \
  extern "C" __global__ void put4_##format() { put4<Element, channels>(); }
#define ELEMENT_STORES(suffix, Element)                                                                           \
  STORES(R##suffix, Element, 1) STORES(RG##suffix, Element, 2) STORES(RGBA##suffix, Element, 4)
