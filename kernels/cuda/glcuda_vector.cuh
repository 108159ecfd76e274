// Component-wise arithmetic on float2, float3 and float4, as in GLSL.
// The operators are templates, so a source's own overloads take precedence.
#pragma once
#include "glcuda.cuh"

namespace glcuda {
namespace vector {

// If<V, R> is R if V is a vector of floats. Otherwise the overload is discarded.
template <class V, class R> struct Enable {};
template <class R> struct Enable<float2, R> { using Type = R; };
template <class R> struct Enable<float3, R> { using Type = R; };
template <class R> struct Enable<float4, R> { using Type = R; };
template <class V, class R = V> using If = typename Enable<V, R>::Type;

template <class F> GLCUDA_INLINE float2 zip(float2 a, float2 b, F f) { return {f(a.x, b.x), f(a.y, b.y)}; }
template <class F> GLCUDA_INLINE float3 zip(float3 a, float3 b, F f) { return {f(a.x, b.x), f(a.y, b.y), f(a.z, b.z)}; }
template <class F> GLCUDA_INLINE float4 zip(float4 a, float4 b, F f) { return {f(a.x, b.x), f(a.y, b.y), f(a.z, b.z), f(a.w, b.w)}; }
template <class V, class F> GLCUDA_INLINE V map(V a, F f) { return zip(a, a, [=](float v, float) { return f(v); }); }

GLCUDA_INLINE float sum(float2 v) { return v.x + v.y; }
GLCUDA_INLINE float sum(float3 v) { return v.x + v.y + v.z; }
GLCUDA_INLINE float sum(float4 v) { return v.x + v.y + v.z + v.w; }

} // namespace vector
} // namespace glcuda

#define GLCUDA_VECTOR_OPERATOR(op)                                                                        \
  template <class V> GLCUDA_INLINE glcuda::vector::If<V> operator op(V a, V b) {                          \
    return glcuda::vector::zip(a, b, [](float p, float q) { return p op q; });                            \
  }                                                                                                       \
  template <class V> GLCUDA_INLINE glcuda::vector::If<V> operator op(V a, float s) {                      \
    return glcuda::vector::map(a, [=](float p) { return p op s; });                                       \
  }                                                                                                       \
  template <class V> GLCUDA_INLINE glcuda::vector::If<V> operator op(float s, V b) {                      \
    return glcuda::vector::map(b, [=](float q) { return s op q; });                                       \
  }                                                                                                       \
  template <class V, class B> GLCUDA_INLINE glcuda::vector::If<V, V &> operator op##=(V &a, const B &b) { \
    return a = a op b;                                                                                    \
  }
GLCUDA_VECTOR_OPERATOR(+)
GLCUDA_VECTOR_OPERATOR(-)
GLCUDA_VECTOR_OPERATOR(*)
GLCUDA_VECTOR_OPERATOR(/)
#undef GLCUDA_VECTOR_OPERATOR

template <class V> GLCUDA_INLINE glcuda::vector::If<V> operator-(V a) { return a * -1.0f; }

namespace glcuda {

template <class V> GLCUDA_INLINE vector::If<V, float> dot(V a, V b) { return vector::sum(a * b); }
template <class V> GLCUDA_INLINE vector::If<V, float> length(V v) { return sqrtf(dot(v, v)); }
template <class V> GLCUDA_INLINE vector::If<V> normalize(V v) { return v * rsqrtf(dot(v, v)); }
GLCUDA_INLINE float3 cross(float3 a, float3 b) { return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x}; }

GLCUDA_INLINE float mix(float a, float b, float t) { return a + (b - a) * t; }
template <class V> GLCUDA_INLINE vector::If<V> mix(V a, V b, float t) { return a + (b - a) * t; }

template <class V> GLCUDA_INLINE vector::If<V> clamp(V v, float low, float high) {
  return vector::map(v, [=](float p) { return clamp(p, low, high); });
}

// Rises from 0 at low to 1 at high, with zero slope at both.
GLCUDA_INLINE float smoothstep(float low, float high, float v) {
  const float t = __saturatef((v - low) / (high - low));
  return t * t * (3 - 2 * t);
}

// Splits a color into red, green and blue, and joins them with alpha.
GLCUDA_INLINE float3 rgb(float4 c) { return {c.x, c.y, c.z}; }
GLCUDA_INLINE float4 rgba(float3 c, float alpha) { return {c.x, c.y, c.z, alpha}; }

} // namespace glcuda
