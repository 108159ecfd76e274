// glcuda.cuh: write a per-pixel function or a kernel that reads and writes images of any format.
//
// The resulting PTX must be linked before it is loaded. Each "call glcuda_..." below is an intrinsic, which
// glcuda's linker replaces with the code for the actual formats and the fused effects.
// The header includes nothing, so NVRTC can compile it too.
#pragma once

#define GLCUDA_INLINE __device__ __forceinline__

GLCUDA_INLINE float4 operator+(float4 a, float4 b) { return {a.x + b.x, a.y + b.y, a.z + b.z, a.w + b.w}; }
GLCUDA_INLINE float4 operator-(float4 a, float4 b) { return {a.x - b.x, a.y - b.y, a.z - b.z, a.w - b.w}; }
GLCUDA_INLINE float4 operator*(float4 a, float s) { return {a.x * s, a.y * s, a.z * s, a.w * s}; }

// From compute_90 up, nvcc 13 checks its PTX and rejects calls of undefined functions. A pragma hides them.
#if __CUDA_ARCH__ >= 900
#define GLCUDA_INTRINSIC(call) ".pragma \"glcuda:" call ":glcuda\";"
#else
#define GLCUDA_INTRINSIC(call) call
#endif

#define GLCUDA_OUT4(c) "=f"((c).x), "=f"((c).y), "=f"((c).z), "=f"((c).w)
#define GLCUDA_IN4(c) "f"((c).x), "f"((c).y), "f"((c).z), "f"((c).w)

namespace glcuda {

// The arguments of a function that has none.
struct NoArgs {};

// A pixel's position in its image. Row 0 is the bottom row.
struct Pixel {
  int x, y, width, height;
};

// The frame's time in seconds, and its seed.
struct Frame {
  float time;
  unsigned seed;
};

GLCUDA_INLINE int clamp(int v, int low, int high) { return min(max(v, low), high); }
GLCUDA_INLINE float clamp(float v, float low, float high) { return fminf(fmaxf(v, low), high); }
GLCUDA_INLINE float4 mix(float4 a, float4 b, float t) { return a + (b - a) * t; }

// a * b + c, clamped between 0 and 1, in one instruction.
GLCUDA_INLINE float fma_saturate(float a, float b, float c) {
  asm("fma.rn.ftz.sat.f32 %0, %0, %1, %2;" : "+f"(a) : "f"(b), "f"(c));
  return a;
}

// Relative luminance, with the primaries of sRGB.
GLCUDA_INLINE float luminance(float4 c) { return 0.2126f * c.x + 0.7152f * c.y + 0.0722f * c.z; }

// Applies f to red, green and blue, and keeps alpha.
template <class F> GLCUDA_INLINE float4 map_rgb(float4 c, F f) { return {f(c.x), f(c.y), f(c.z), c.w}; }

// Multiplies red, green and blue, and keeps alpha.
GLCUDA_INLINE float4 scale_rgb(float4 c, float s) { return {c.x * s, c.y * s, c.z * s, c.w}; }

// Mixes the bits of v (Chris Wellons's lowbias32 constants).
GLCUDA_INLINE unsigned hash(unsigned v) {
  v = (v ^ v >> 16) * 0x7feb352du;
  v = (v ^ v >> 15) * 0x846ca68bu;
  return v ^ v >> 16;
}

namespace intrinsic {

// The slot of output 0. Inputs have the slots from 0.
constexpr int first_output = 8;

template <int Slot> GLCUDA_INLINE int2 size() {
  int2 s;
  asm(GLCUDA_INTRINSIC("call (%0,%1), glcuda_size, (%2);") : "=r"(s.x), "=r"(s.y) : "n"(Slot));
  return s;
}

// Runs the effects that are fused into a slot's loads or stores.
template <int Slot> GLCUDA_INLINE float4 fused(float4 c, int x, int y) {
  const int2 s = size<Slot>();
  float4 r;
  asm(GLCUDA_INTRINSIC("call (%0,%1,%2,%3), glcuda_fused, (%4,%5,%6,%7,%8,%9,%10,%11,%12);")
      : GLCUDA_OUT4(r)
      : "n"(Slot), GLCUDA_IN4(c), "r"(x), "r"(y), "r"(s.x), "r"(s.y));
  return r;
}

// Reads a texel inside the image, before any fused effect.
template <int Slot> GLCUDA_INLINE float4 fetch(int x, int y) {
  unsigned long long texture;
  float4 c;
  asm(GLCUDA_INTRINSIC("call (%0), glcuda_texture, (%1);") : "=l"(texture) : "n"(Slot));
  asm("tex.2d.v4.f32.s32 {%0,%1,%2,%3}, [%4,{%5,%6}];" : GLCUDA_OUT4(c) : "l"(texture), "r"(x), "r"(y));
  return c;
}

template <int Slot> GLCUDA_INLINE unsigned long long surface() {
  unsigned long long s;
  asm(GLCUDA_INTRINSIC("call (%0), glcuda_surface, (%1);") : "=l"(s) : "n"(Slot));
  return s;
}

// The number of texels in a row that fetch4 may read: 0 if the array has no surface.
template <int Slot> GLCUDA_INLINE int wide_width() {
  int width;
  asm(GLCUDA_INTRINSIC("call (%0), glcuda_wide_width, (%1);") : "=r"(width) : "n"(Slot));
  return width;
}

template <int Slot> GLCUDA_INLINE void fetch4(int x, int y, float4 *c) {
  asm(GLCUDA_INTRINSIC("call (%0,%1,%2,%3,%4,%5,%6,%7,%8,%9,%10,%11,%12,%13,%14,%15), glcuda_fetch4, (%16,%17,%18);")
      : GLCUDA_OUT4(c[0]), GLCUDA_OUT4(c[1]), GLCUDA_OUT4(c[2]), GLCUDA_OUT4(c[3])
      : "n"(Slot), "r"(x), "r"(y));
}

// The hardware's bilinear filter, with no fused effect. The second operand tells the linker that the caller handles a
// result that is not finite. The texture may be larger than size(), so the upper edges are clamped here.
template <int Slot> GLCUDA_INLINE float4 filter(float x, float y) {
  const int2 s = size<Slot>();
  x = fminf(x, s.x - 0.5f), y = fminf(y, s.y - 0.5f);
  unsigned long long sampler;
  float4 c;
  asm(GLCUDA_INTRINSIC("call (%0), glcuda_sampler, (%1,1);") : "=l"(sampler) : "n"(Slot));
  asm("tex.2d.v4.f32.f32 {%0,%1,%2,%3}, [%4,{%5,%6}];" : GLCUDA_OUT4(c) : "l"(sampler), "f"(x), "f"(y));
  return c;
}

// The largest magnitude that a color channel is loaded with: 2^40. Sums and squares of it stay finite.
constexpr float max_color = 1099511627776.0f;

// The sum of the channels' magnitudes. It is NaN or infinite if any channel is.
GLCUDA_INLINE float sum_magnitudes(float4 c) { return fabsf(c.x) + fabsf(c.y) + fabsf(c.z) + fabsf(c.w); }

} // namespace intrinsic

GLCUDA_INLINE Frame frame() {
  Frame f;
  asm(GLCUDA_INTRINSIC("call (%0,%1), glcuda_frame;") : "=f"(f.time), "=r"(f.seed));
  return f;
}

// The size of an input.
template <int Input = 0> GLCUDA_INLINE int2 size() { return intrinsic::size<Input>(); }

// The size of an output.
template <int Output = 0> GLCUDA_INLINE int2 output_size() { return intrinsic::size<intrinsic::first_output + Output>(); }

// The memory of an input that is a buffer or a table.
template <class T, int Input = 0> GLCUDA_INLINE T *buffer() {
  unsigned long long address;
  asm(GLCUDA_INTRINSIC("call (%0), glcuda_buffer, (%1);") : "=l"(address) : "n"(Input));
  return static_cast<T *>(__cvta_global_to_generic(address));
}

// Reads one texel. Edges clamp.
template <int Input = 0> GLCUDA_INLINE float4 load(int x, int y) {
  const int2 s = size<Input>();
  x = clamp(x, 0, s.x - 1);
  y = clamp(y, 0, s.y - 1);
  return intrinsic::fused<Input>(intrinsic::fetch<Input>(x, y), x, y);
}

// Reads N texels of a row, with the fastest instructions for their format. N and x are multiples of 4, and x is not negative. Edges clamp.
template <int N, int Input = 0> GLCUDA_INLINE void load_row(int x, int y, float4 *c) {
  const int2 s = size<Input>();
  y = clamp(y, 0, s.y - 1);
  if (x + N <= intrinsic::wide_width<Input>()) {
#pragma unroll
    for (int i = 0; i < N; i += 4) intrinsic::fetch4<Input>(x + i, y, c + i);
  } else {
#pragma unroll
    for (int i = 0; i < N; i++) c[i] = intrinsic::fetch<Input>(min(x + i, s.x - 1), y);
  }
#pragma unroll
  for (int i = 0; i < N; i++) c[i] = intrinsic::fused<Input>(c[i], min(x + i, s.x - 1), y);
}

// Filters bilinearly, with the hardware's 8-bit weights. Texel i has its center at i + 0.5. Edges clamp.
// In a color input, NaN and infinite texels are replaced before they are filtered.
template <int Input = 0> GLCUDA_INLINE float4 sample(float x, float y) {
  const float4 raw = intrinsic::filter<Input>(x, y), c = intrinsic::fused<Input>(raw, 0, 0);
  if (intrinsic::sum_magnitudes(raw) < intrinsic::max_color) return c;
  // The channels that are out of range are filtered again, from four loads.
  const float left = floorf(x - 0.5f), bottom = floorf(y - 0.5f);
  const float u = rintf((x - 0.5f - left) * 256) / 256, v = rintf((y - 0.5f - bottom) * 256) / 256;
  float4 sum = {};
#pragma unroll 1
  for (int i = 0; i < 4; i++) {
    const float weight = (i & 1 ? u : 1 - u) * (i >> 1 ? v : 1 - v);
    if (weight > 0) sum = load<Input>(left + (i & 1), bottom + (i >> 1)) * weight + sum;
  }
  const auto select = [](float test, float fast, float slow) { return fabsf(test) < intrinsic::max_color ? fast : slow; };
  return {select(raw.x, c.x, sum.x), select(raw.y, c.y, sum.y), select(raw.z, c.z, sum.z), select(raw.w, c.w, sum.w)};
}

// Writes one texel, unless it is outside the image.
template <int Output = 0> GLCUDA_INLINE void store(int x, int y, float4 c) {
  constexpr int slot = intrinsic::first_output + Output;
  const int2 s = intrinsic::size<slot>();
  if (unsigned(x) >= unsigned(s.x) || unsigned(y) >= unsigned(s.y)) return;
  c = intrinsic::fused<slot>(c, x, y);
  asm volatile(GLCUDA_INTRINSIC("call glcuda_put, (%0,%1,%2,%3,%4,%5,%6);") ::"n"(slot), "r"(x), "r"(y), GLCUDA_IN4(c));
}

// Writes N texels of a row, 16 bytes at a time, but none outside the image. N and x are multiples of 4.
template <int N, int Output = 0> GLCUDA_INLINE void store_row(int x, int y, const float4 *colors) {
  constexpr int slot = intrinsic::first_output + Output;
  const int2 s = intrinsic::size<slot>();
#pragma unroll
  for (int quad = 0; quad < N; quad += 4) {
    if (unsigned(x + quad) >= unsigned(s.x) || unsigned(y) >= unsigned(s.y)) return;
    float4 c[4];
#pragma unroll
    for (int i = 0; i < 4; i++) c[i] = intrinsic::fused<slot>(colors[quad + i], min(x + quad + i, s.x - 1), y);
    asm volatile(GLCUDA_INTRINSIC("call glcuda_put4, (%0,%1,%2,%3,%4,%5,%6,%7,%8,%9,%10,%11,%12,%13,%14,%15,%16,%17,%18);") ::"n"(slot),
                 "r"(x + quad), "r"(y), GLCUDA_IN4(c[0]), GLCUDA_IN4(c[1]), GLCUDA_IN4(c[2]), GLCUDA_IN4(c[3]));
  }
}

// In a GLCUDA_KERNEL, the first of this thread's four horizontally adjacent pixels.
GLCUDA_INLINE int2 quad() {
  return {int(blockIdx.x * 8 + threadIdx.y % 2 * 4), int(blockIdx.y * 64 + threadIdx.y / 2 * 16 + threadIdx.x)};
}

// In a GLCUDA_KERNEL, fills the first output with f(Pixel).
template <class F> GLCUDA_INLINE void each_pixel(F f) {
  const int2 at = quad(), s = output_size();
  if (at.x >= s.x || at.y >= s.y) return;
  float4 c[4];
#pragma unroll
  for (int i = 0; i < 4; i++) c[i] = f(Pixel{min(at.x + i, s.x - 1), at.y, s.x, s.y});
  store_row<4>(at.x, at.y, c);
}

} // namespace glcuda

// Defines a per-pixel function: float4 (float4 color, glcuda::Pixel at, const Args &args).
// It may run several times for a pixel, so it must have no side effects.
#define GLCUDA_PIXEL(name, Args)                                                                                    \
  static GLCUDA_INLINE float4 name##_body(float4 color, glcuda::Pixel at, const Args &args);                        \
  extern "C" __global__ void name(const Args args) {                                                                \
    float4 c;                                                                                                       \
    glcuda::Pixel at;                                                                                               \
    asm volatile(GLCUDA_INTRINSIC("call (%0,%1,%2,%3,%4,%5,%6,%7), glcuda_enter;")                                  \
                 : GLCUDA_OUT4(c), "=r"(at.x), "=r"(at.y), "=r"(at.width), "=r"(at.height));                        \
    c = name##_body(c, at, args);                                                                                   \
    asm volatile(GLCUDA_INTRINSIC("call glcuda_leave, (%0,%1,%2,%3);") ::GLCUDA_IN4(c));                            \
  }                                                                                                                 \
  static GLCUDA_INLINE float4 name##_body(float4 color, glcuda::Pixel at, const Args &args)

// Defines a kernel, void (const Args &args), whose blocks of threads each cover one tile of pixels.
// A last argument, if given, is how many blocks must fit on a multiprocessor, which limits their registers.
#define GLCUDA_TILED_KERNEL(name, Args, threads_x, threads_y, tile_width, tile_height, ...)                         \
  static GLCUDA_INLINE void name##_body(const Args &args);                                                          \
  extern "C" __global__ void __launch_bounds__((threads_x) * (threads_y), ##__VA_ARGS__) name(const Args args) {    \
    asm volatile(GLCUDA_INTRINSIC("call glcuda_shape, (%0,%1,%2,%3);") ::"n"(threads_x), "n"(threads_y),            \
                 "n"(tile_width), "n"(tile_height));                                                                \
    name##_body(args);                                                                                              \
  }                                                                                                                 \
  static GLCUDA_INLINE void name##_body(const Args &args)

// Defines a kernel with four pixels a thread: see quad and each_pixel.
// Arrays are tiled in columns of 16 bytes by 8 rows, so neighboring lanes are fastest in one column.
#define GLCUDA_KERNEL(name, Args) GLCUDA_TILED_KERNEL(name, Args, 16, 8, 8, 64)
