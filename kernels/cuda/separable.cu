// Separable filters of small radius in one pass. Each thread filters a column in registers; the
// results are transposed through shared memory; then each thread filters eight pixels of a row.
#include "separable.cuh"
#include "variant.cuh"
using namespace glcuda;

constexpr int span = 8;
template <int Radius, int Columns> constexpr int tile_width = (Columns - 2 * Radius) / span * span;
template <int Radius> constexpr int tile_height = Radius <= 2 ? 8 : 16;

// filter.read(texel) prepares an input, filter.line<N>(in, out) filters N + 2 * Radius values into N,
// and filter.write(value) finishes an output.
template <int Radius, int Height, class Filter> static GLCUDA_INLINE void filter_column(const Filter &filter, int left, int bottom, float4 *filtered) {
  float4 column[Height + 2 * Radius];
#pragma unroll
  for (int i = 0; i < Height + 2 * Radius; i++) column[i] = filter.read(load(left + threadIdx.x - Radius, bottom + i - Radius));
  filter.template line<Height>(column, filtered);
}

template <int Radius, int columns, int height, class Filter> static GLCUDA_INLINE void separable(const Filter &filter) {
  constexpr int width = tile_width<Radius, columns>;
  // Eight consecutive rows must lie in different banks. Padding would take 16 rows past 32 KiB, so the larger radii swizzle.
  constexpr bool swizzled = Radius > 2;
  __shared__ float4 tile[height][columns + !swizzled];
  const auto swizzle = [](int x, int y) { return swizzled ? x ^ (y & 7) : x; };
  const int left = blockIdx.x * width, bottom = blockIdx.y * height;

  float4 filtered[height];
  filter_column<Radius, height>(filter, left, bottom, filtered);
#pragma unroll
  for (int i = 0; i < height; i++) tile[i][swizzle(threadIdx.x, i)] = filtered[i];
  __syncthreads();

#pragma unroll 1
  for (unsigned item = threadIdx.x; item < width / span * height; item += columns) {
    const int x = item / height * span, y = item % height;
    float4 row[span + 2 * Radius], result[span];
#pragma unroll
    for (int i = 0; i < span + 2 * Radius; i++) row[i] = (&tile[y][x] + swizzle(i % 8, y))[i / 8 * 8];
    filter.template line<span>(row, result);
#pragma unroll
    for (int i = 0; i < span; i++) result[i] = filter.write(result[i]);
    store_row<span>(left + x, bottom + y, result);
  }
}

// Transposes one channel at a time, so that a block needs 4 KiB of shared memory. Each thread filters at most one span.
template <int Radius, int Columns, class Filter> static GLCUDA_INLINE void separable_by_channel(const Filter &filter) {
  constexpr int height = 8, width = tile_width<Radius, Columns>, span_count = width / span, row_length = (span + 2 * Radius + 3) / 4 * 4;
  __shared__ __align__(16) float tile[height][Columns + 4]; // the padding puts the eight rows in different banks
  const int left = blockIdx.x * width, bottom = blockIdx.y * height;
  const int x = min(threadIdx.x / height, span_count - 1) * span, y = threadIdx.x % height;
  float4 filtered[height], result[span];
  filter_column<Radius, height>(filter, left, bottom, filtered);
#pragma unroll
  for (int channel = 0; channel < 4; channel++) {
    if (channel > 0) __syncthreads();
#pragma unroll
    for (int i = 0; i < height; i++) tile[i][threadIdx.x] = (&filtered[i].x)[channel];
    __syncthreads();
    float4 row[row_length] = {}, line[span]; // only x is used
#pragma unroll
    for (int i = 0; i < row_length; i += 4) {
      const float4 values = reinterpret_cast<const float4 &>(tile[y][x + i]);
      row[i].x = values.x, row[i + 1].x = values.y, row[i + 2].x = values.z, row[i + 3].x = values.w;
    }
    filter.template line<span>(row, line);
#pragma unroll
    for (int i = 0; i < span; i++) (&result[i].x)[channel] = filter.write(line[i]).x;
  }
  store_row_in_pairs<span, height / 2>(left + x, threadIdx.x / height < span_count ? bottom + y : -1, result);
}

// weights[i] is for the texels at distance i.
struct ConvolveArgs {
  float weights[9];
};

template <int Radius> struct Convolution {
  const ConvolveArgs &args;
  GLCUDA_INLINE float4 read(float4 c) const { return c; }
  GLCUDA_INLINE float4 write(float4 c) const { return c; }
  template <int N> GLCUDA_INLINE void line(const float4 *in, float4 *out) const {
#pragma unroll
    for (int i = 0; i < N; i++) {
      out[i] = in[i] * args.weights[Radius];
#pragma unroll
      for (int tap = 1; tap <= 2 * Radius; tap++) out[i] = in[i + tap] * args.weights[abs(tap - Radius)] + out[i];
    }
  }
};

// Each input is multiplied by scale: -1 makes a maximum a minimum, and 1 / area makes a sum a mean.
struct WindowArgs {
  float scale;
};

// Joins a window of equal weights. Neighboring outputs share its core, and add their own two ends.
template <int Radius, class Op> struct Window {
  const WindowArgs &args;
  GLCUDA_INLINE float4 read(float4 c) const { return c * args.scale; }
  GLCUDA_INLINE float4 write(float4 c) const { return Op::finish(c, args.scale); }
  template <int N> GLCUDA_INLINE void line(const float4 *in, float4 *out) const {
    constexpr int group = Radius >= 4 ? 8 : Radius >= 2 ? 4 : 2;
#pragma unroll
    for (int first = 0; first < N; first += group) {
      float4 part = in[first + 2 * Radius];
#pragma unroll
      for (int i = 2 * Radius - 1; i >= -1; i--) {
        if (i + 1 < group) out[first + i + 1] = part;
        if (i >= 0) part = Op::join(part, in[first + i]);
      }
      part = in[first + 2 * Radius + 1];
#pragma unroll
      for (int i = 1; i < group; i++) {
        if (i > 1) part = Op::join(part, in[first + 2 * Radius + i]);
        out[first + i] = Op::join(out[first + i], part);
      }
    }
  }
};

#define SEPARABLE_KERNEL(name, Args, radius, ...)                                                                 \
  GLCUDA_TILED_KERNEL(name, Args, 128, 1, (tile_width<radius, 128>), tile_height<radius>, 5) {                    \
    separable<radius, 128, tile_height<radius>>(__VA_ARGS__{args});                                               \
  }                                                                                                               \
  GL_VARIANT(name, Args, 128, 1, (tile_width<radius, 128>), 8) { separable_by_channel<radius, 128>(__VA_ARGS__{args}); }

// convolves with symmetric weights, up to the radius in its name.
SEPARABLE_KERNEL(convolve_1, ConvolveArgs, 1, Convolution<1>)
SEPARABLE_KERNEL(convolve_2, ConvolveArgs, 2, Convolution<2>)
SEPARABLE_KERNEL(convolve_3, ConvolveArgs, 3, Convolution<3>)
SEPARABLE_KERNEL(convolve_4, ConvolveArgs, 4, Convolution<4>)
SEPARABLE_KERNEL(convolve_6, ConvolveArgs, 6, Convolution<6>)
SEPARABLE_KERNEL(convolve_8, ConvolveArgs, 8, Convolution<8>)

// sums a square of the radius in its name.
SEPARABLE_KERNEL(sum_5, WindowArgs, 5, Window<5, Sum>)
SEPARABLE_KERNEL(sum_6, WindowArgs, 6, Window<6, Sum>)
SEPARABLE_KERNEL(sum_7, WindowArgs, 7, Window<7, Sum>)
SEPARABLE_KERNEL(sum_8, WindowArgs, 8, Window<8, Sum>)

// takes the maximum over a square of the radius in its name.
SEPARABLE_KERNEL(maximum_2, WindowArgs, 2, Window<2, Maximum>)
SEPARABLE_KERNEL(maximum_3, WindowArgs, 3, Window<3, Maximum>)
SEPARABLE_KERNEL(maximum_4, WindowArgs, 4, Window<4, Maximum>)
