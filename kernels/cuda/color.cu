// The conversions between color spaces, and the kernel for a pass that has only per-pixel functions.
#include "glcuda_srgb.cuh"
#include "sanitize.cuh"
#include "variant.cuh"
using namespace glcuda;

// copies its input to its output, applying the functions that are fused into them.
GLCUDA_KERNEL(copy_pixels, NoArgs) {
  const int2 at = quad();
  float4 c[4];
  load_row<4>(at.x, at.y, c);
  store_row<4>(at.x, at.y, c);
}

// GL stores one texel at a time, so adjacent texels belong to adjacent lanes, and each store fills whole memory sectors.
GL_VARIANT(copy_pixels, NoArgs, 8, 16, 16, 24) {
  constexpr int count = 3;
  const int2 s = output_size();
  const int x = blockIdx.x * 16 + threadIdx.y, bottom = blockIdx.y * 8 * count + threadIdx.x;
  if (x >= s.x) return;
  const auto get_row = [&](int i) { return min(bottom + 8 * i, s.y - 1); };
  float4 c[count];
#pragma unroll
  for (int i = 0; i < count; i++) c[i] = intrinsic::fused<0>(intrinsic::fetch<0>(x, get_row(i)), x, get_row(i));
  // Unlike store, this runs the fused functions unconditionally, so that the pixels share their common terms.
#pragma unroll
  for (int i = 0; i < count; i++) c[i] = intrinsic::fused<intrinsic::first_output>(c[i], x, get_row(i));
#pragma unroll
  for (int i = 0; i < count; i++)
    if (bottom + 8 * i < s.y)
      asm volatile("call glcuda_put, (%0,%1,%2,%3,%4,%5,%6);" ::"n"(intrinsic::first_output), "r"(x), "r"(get_row(i)), GLCUDA_IN4(c[i]));
}

struct CopyArgs {
  int row_bytes;
};

// copies its input to its output bit for bit. Its tiles are measured in bytes.
GLCUDA_TILED_KERNEL(copy_bits, CopyArgs, 4, 64, 64, 64) {
  const int first = blockIdx.x * 64 + threadIdx.x * 16, y = blockIdx.y * 64 + threadIdx.y;
  const cudaSurfaceObject_t from = intrinsic::surface<0>(), to = intrinsic::surface<intrinsic::first_output>();
  if (y >= size().y) return;
  if (first + 16 <= args.row_bytes) return surf2Dwrite(surf2Dread<uint4>(from, first, y), to, first, y);
#pragma unroll 1
  for (int x = first; x < args.row_bytes; x++) surf2Dwrite(surf2Dread<unsigned char>(from, x, y), to, x, y);
}

// replaces NaN and negative alpha with 0, and saturates infinities at ±2^16, the limit of half floats.
GLCUDA_PIXEL(sanitize, NoArgs) { return clamp_to_finite(color, 65536); }

// is sanitize for 32-bit floats: it saturates at ±2^40.
GLCUDA_PIXEL(sanitize_float, NoArgs) { return clamp_to_finite(color, intrinsic::max_color); }

// expands a one-channel image to opaque gray.
GLCUDA_PIXEL(gray, NoArgs) { return {color.x, color.x, color.x, 1}; }

// sets alpha to 1.
GLCUDA_PIXEL(opaque, NoArgs) { return {color.x, color.y, color.z, 1}; }

// converts sRGB values to linear RGB. The curve is mirrored for negative values.
GLCUDA_PIXEL(decode_srgb, NoArgs) { return srgb_to_linear(color); }

// converts linear RGB to sRGB values. The curve is mirrored for negative values.
GLCUDA_PIXEL(encode_srgb, NoArgs) { return linear_to_srgb(color); }

// is decode_srgb for values that are not negative.
GLCUDA_PIXEL(decode_srgb_unsigned, NoArgs) { return map_rgb(color, srgb_to_linear_unmirrored); }

// is decode_srgb for 8-bit codes, without the special-function unit. Its minimax polynomial is within 7.5e-6 of the curve,
// and within 1.4e-4 of its value: a quarter of the rounding of half floats.
GLCUDA_PIXEL(decode_srgb_polynomial, NoArgs) {
  return map_rgb(color, [](float v) {
    const float upper = ((0.0893622383f * v - 0.373249706f) * v + 0.676966142f) * v - 0.755304836f;
    const float curve = (((upper * v + 0.838101483f) * v + 0.488106465f) * v + 0.0351610315f) * v + 0.000857182446f;
    return select_segment(v, 0.04045f, v * (1 / 12.92f), curve);
  });
}

// is encode_srgb for a store that clamps negative values to 0.
GLCUDA_PIXEL(encode_srgb_unsigned, NoArgs) { return map_rgb(color, linear_to_srgb_unmirrored); }

// A smaller alpha counts as 0: dividing by it could overflow.
constexpr float min_alpha = 1 / intrinsic::max_color;

// multiplies color by alpha.
GLCUDA_PIXEL(premultiply, NoArgs) { return scale_rgb(color, color.w); }

// multiplies color by alpha, but keeps additive color at zero alpha.
GLCUDA_PIXEL(premultiply_glow, NoArgs) { return scale_rgb(color, color.w > min_alpha ? color.w : 1); }

// divides color by alpha, but keeps additive color at zero alpha.
GLCUDA_PIXEL(unpremultiply, NoArgs) { return scale_rgb(color, color.w > min_alpha ? 1 / color.w : 1); }
