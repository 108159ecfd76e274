// Tomasi and Manduchi's bilateral filter, from a tile in shared memory.
#include "variant.cuh"
using namespace glcuda;

// A neighbor at distance d, whose color differs by c, has the weight 2^(falloff * d^2 - (range_scale * c)^2).
struct BilateralArgs {
  int radius;
  float falloff;
  float range_scale;
};

// The product is never contracted into a later subtraction, so a texel's difference from itself is exactly 0.
static GLCUDA_INLINE float4 scale_exactly(float4 c, float scale) {
  return map_rgb(c, [=](float v) { return __fmul_rn(v, scale); });
}

// Loads row_count rows of the tile, whose first texel is at (left, bottom).
template <int Threads, class Tile> static GLCUDA_INLINE void load_tile(Tile &tile, int left, int bottom, unsigned column_count, unsigned row_count, float scale) {
  constexpr int batch = 3; // loads in flight
  const unsigned texel_count = column_count * row_count;
#pragma unroll 1
  for (unsigned first = threadIdx.y * blockDim.x + threadIdx.x; first < texel_count; first += batch * Threads) {
    float4 loaded[batch], *targets[batch];
#pragma unroll
    for (int i = 0; i < batch; i++) {
      const int index = first + i * Threads, y = __fdividef(index + 0.5f, column_count), x = index - y * column_count;
      loaded[i] = load(left + x, bottom + y), targets[i] = tile[y] + x;
    }
#pragma unroll
    for (int i = 0; i < batch; i++)
      if (first + i * Threads < texel_count) *targets[i] = scale_exactly(loaded[i], scale);
  }
}

// A thread filters Span pixels of a row. If the radius is known to be MaxRadius, each row of taps is unrolled. Otherwise the
// whole window would exceed 32 KiB, so the tile holds one band of rows of taps at a time.
template <int MaxRadius, bool Known, int Width, int Height, int Span = 4> static GLCUDA_INLINE void bilateral(const BilateralArgs &args) {
  constexpr int pitch = Width + 2 * MaxRadius + 1, band = Known ? 2 * MaxRadius + 1 : 32768 / sizeof(float4) / pitch - (Height - 1);
  __shared__ float4 tile[Height + band - 1][pitch];
  const int radius = Known ? MaxRadius : args.radius, left = blockIdx.x * Width, bottom = blockIdx.y * Height;
  const auto load_band = [&](int dy) {
    load_tile<Width / Span * Height>(tile, left - radius, bottom + dy, Width + 2 * radius, Height + min(band - 1, radius - dy), args.range_scale);
    __syncthreads();
  };
  load_band(-radius);

  const int x = threadIdx.y * Span, y = threadIdx.x;
  float4 centers[Span], sums[Span] = {};
  float totals[Span] = {};
#pragma unroll
  for (int i = 0; i < Span; i++) centers[i] = Known ? tile[y + radius][x + radius + i] : scale_exactly(load(left + x + i, bottom + y), args.range_scale);
  int band_start = -radius;
#pragma unroll 1
  for (int dy = -radius; dy <= radius; dy++) {
    if (!Known && dy == band_start + band) {
      __syncthreads();
      load_band(band_start = dy);
    }
    // The outputs slide along the row together, so each step reads one new texel.
    const float4 *row = &tile[y + dy - band_start][x];
    float4 window[Span];
#pragma unroll
    for (int i = 0; i < Span - 1; i++) window[i] = row[i];
    const float vertical = args.falloff * (dy * dy);
    float dx = -radius;
#pragma unroll(Known ? 2 * MaxRadius / Span + 1 : 1)
    for (int first = 0; first <= 2 * radius; first += Span) {
#pragma unroll
      for (int step = 0; step < Span; step++) {
        if (step % 2 && first + step > 2 * radius) break;
        window[(step + Span - 1) % Span] = row[first + step + Span - 1];
        const float spatial = fmaf(dx * dx, args.falloff, vertical);
        dx++;
#pragma unroll
        for (int i = 0; i < Span; i++) {
          const float4 v = window[(step + i) % Span], d = v - centers[i];
          const float weight = exp2f(fmaf(-d.x, d.x, fmaf(-d.y, d.y, fmaf(-d.z, d.z, spatial))));
          sums[i] = v * weight + sums[i];
          totals[i] += weight;
        }
      }
    }
  }
#pragma unroll
  for (int i = 0; i < Span; i++) sums[i] = scale_rgb(sums[i] * (1 / totals[i]), 1 / args.range_scale);
  store_span<Span>(left + x, bottom + y, sums);
}

#define BILATERAL_KERNEL(name, Args, radius, width, height)                                                       \
  GLCUDA_TILED_KERNEL(name, Args, height, width / 4, width, height) { bilateral<radius, radius <= 5, width, height>(args); }

// filters with the radius in its name.
BILATERAL_KERNEL(bilateral_2, BilateralArgs, 2, 32, 32)
BILATERAL_KERNEL(bilateral_3, BilateralArgs, 3, 32, 32)
BILATERAL_KERNEL(bilateral_4, BilateralArgs, 4, 32, 32)
BILATERAL_KERNEL(bilateral_5, BilateralArgs, 5, 32, 32)

// Two blocks of these fit on a multiprocessor.
GL_VARIANT(bilateral_2, BilateralArgs, 16, 16, 32, 16) { bilateral<2, true, 32, 16, 2>(args); }
GL_VARIANT(bilateral_3, BilateralArgs, 16, 16, 32, 16) { bilateral<3, true, 32, 16, 2>(args); }
GL_VARIANT(bilateral_4, BilateralArgs, 16, 16, 32, 16) { bilateral<4, true, 32, 16, 2>(args); }
GL_VARIANT(bilateral_5, BilateralArgs, 16, 8, 16, 16) { bilateral<5, true, 16, 16, 2>(args); }

// filters with a radius up to the one in its name.
BILATERAL_KERNEL(bilateral_10, BilateralArgs, 10, 32, 32)
BILATERAL_KERNEL(bilateral_16, BilateralArgs, 16, 32, 16)
