// Resampling by any ratio, by the tables that resize.cuh describes.
#include "border.cuh"
#include "resize.cuh"
#include "variant.cuh"
using namespace glcuda;

// The length of a window, which is even; the lower bound of alpha; and how many texels of the input are
// left out at its left, bottom, right and top.
struct ResampleArgs {
  int taps;
  float min_alpha;
  int margins[4];
};

// Adds N texels to four outputs. In data, a texel that is NaN must not reach an output in which its weight is 0.
template <int N, bool IsData = false> static GLCUDA_INLINE void accumulate(float4 *sums, const float4 *texels, const float4 *weights) {
#pragma unroll
  for (int i = 0; i < N; i++) {
    const float4 v = texels[i], w = weights[i];
    if (IsData) add_weighted(sums[0], v, w.x), add_weighted(sums[1], v, w.y), add_weighted(sums[2], v, w.z), add_weighted(sums[3], v, w.w);
    else sums[0] = v * w.x + sums[0], sums[1] = v * w.y + sums[1], sums[2] = v * w.z + sums[2], sums[3] = v * w.w + sums[3];
  }
}

// Resamples four outputs on each of Lines parallel lines, which share their weights. read(line, i) is texel i of a line.
template <bool IsData, int Lines = 1, class Read> static GLCUDA_INLINE void resample(float4 *sums, Window window, const ResampleArgs &args, Read read) {
  int tap = 0;
  const auto accumulate_batches = [&](auto &texels) {
    constexpr int n = sizeof(texels) / sizeof(float4) / Lines;
#pragma unroll 1
    for (; tap + n <= args.taps; tap += n) {
      float4 weights[n];
#pragma unroll
      for (int i = 0; i < Lines * n; i++) texels[i] = read(i / n, window.start + tap + i % n);
      load_weights<n>(weights, window.weights + tap);
#pragma unroll
      for (int line = 0; line < Lines; line++) accumulate<n, IsData>(sums + 4 * line, texels + n * line, weights);
    }
  };
  float4 large_batch[Lines == 1 ? 6 : 4 * Lines], small_batch[2 * Lines];
  accumulate_batches(large_batch);
  accumulate_batches(small_batch);
}

// The texels of a row that a block of the shrink kernels can hold. The odd number spreads rows over the banks.
constexpr int shrink_columns = 127, shrink_height = 8;

// Each group of Lanes threads resamples four rows of the tile's columns into shared memory. Then each thread resamples four pixels of a row.
template <int Width, int Lanes> static GLCUDA_INLINE void shrink(const ResampleArgs &args) {
  __shared__ float4 tile[shrink_height][shrink_columns];
  const int2 out = output_size();
  const int left = blockIdx.x * Width, bottom = blockIdx.y * shrink_height, right = min(left + Width, out.x);
  const int first = window_of<1>(left, args.taps).start, column_count = window_of<1>(right - 1, args.taps).start + args.taps - first;
  const Window vertical = window_of<2>(min(bottom + 4 * int(threadIdx.y), out.y - 1), args.taps);
  constexpr int lines = (shrink_columns + 1) / Lanes;
  const int lane_count = (column_count + lines - 1) / lines;
  if (threadIdx.x < lane_count) {
    float4 sums[4 * lines] = {};
    const auto find_column = [&](int line) { return min(int(threadIdx.x) + line * lane_count, column_count - 1); };
    resample<false, lines>(sums, vertical, args, [&](int line, int i) { return load_inside(first + find_column(line), i, args); });
#pragma unroll
    for (int i = 0; i < 4 * lines; i++)
      if (threadIdx.x + i / 4 * lane_count < column_count) tile[4 * threadIdx.y + i % 4][find_column(i / 4)] = sums[i];
  }
  __syncthreads();

  const unsigned item = threadIdx.y * Lanes + threadIdx.x;
  const int x = left + item / shrink_height * 4, y = item % shrink_height;
  if (x >= right) return;
  float4 sums[4] = {};
  resample<false>(sums, window_of<1>(x, args.taps), args, [&](int, int i) { return tile[y][i - first]; });
  clamp_alpha(sums, 0);
  store_row<4>(x, bottom + y, sums);
}

#define SHRINK_KERNEL(name, Args, width)                                                                          \
  GLCUDA_TILED_KERNEL(name, Args, 64, shrink_height / 4, width, shrink_height, 6) { shrink<width, 64>(args); }     \
  GL_VARIANT(name, Args, 128, shrink_height / 4, width, shrink_height) { shrink<width, 128>(args); }

// resamples both axes, if the windows of as many outputs as its name says lie within 127 columns. Inputs 1 and 2 are the tables for x and y.
SHRINK_KERNEL(shrink_64, ResampleArgs, 64)
SHRINK_KERNEL(shrink_48, ResampleArgs, 48)
SHRINK_KERNEL(shrink_24, ResampleArgs, 24)

template <bool IsData> static GLCUDA_INLINE void change_width(const ResampleArgs &args) {
  const int x = blockIdx.x * 32 + threadIdx.y * 4, y = blockIdx.y * 16 + threadIdx.x;
  if (x >= output_size().x) return;
  float4 sums[4] = {};
  resample<IsData>(sums, window_of<1>(x, args.taps), args, [&](int, int i) { return load_inside(i, y, args); });
  if (!IsData) clamp_alpha(sums, args.min_alpha);
  store_row<4>(x, y, sums);
}

template <bool IsData> static GLCUDA_INLINE void change_height(const ResampleArgs &args) {
  const int x = blockIdx.x * 16 + threadIdx.x, y = blockIdx.y * 32 + threadIdx.y * 4;
  if (y >= output_size().y) return;
  float4 sums[4] = {};
  resample<IsData>(sums, window_of<1>(y, args.taps), args, [&](int, int i) { return load_inside(x, i, args); });
  if (!IsData) clamp_alpha(sums, args.min_alpha);
#pragma unroll
  for (int i = 0; i < 4; i++) store(x, y + i, sums[i]);
}

// changes the width by any ratio. Input 1 is the table.
GLCUDA_TILED_KERNEL(resample_rows, ResampleArgs, 16, 8, 32, 16) { change_width<false>(args); }
GLCUDA_TILED_KERNEL(resample_data_rows, ResampleArgs, 16, 8, 32, 16) { change_width<true>(args); }

// changes the height by any ratio. Input 1 is the table.
GLCUDA_TILED_KERNEL(resample_columns, ResampleArgs, 16, 8, 16, 32) { change_height<false>(args); }
GLCUDA_TILED_KERNEL(resample_data_columns, ResampleArgs, 16, 8, 16, 32) { change_height<true>(args); }

// Output i is centered on texel first + i * step. The texel at distance d, up to the radius, has the weight scale * 2^(falloff * d^2).
struct GaussianTableArgs {
  int first;
  int step;
  int taps;
  int radius;
  float falloff;
  float scale;
};

// fills a table, input 0. Its pixels are the table's float4s, a row for each window.
GLCUDA_TILED_KERNEL(gaussian_table, GaussianTableArgs, 128, 1, 128, 1) {
  const int entry = blockIdx.x * 128 + threadIdx.x, window = blockIdx.y;
  if (entry > args.taps) return;
  const auto weight = [&](int output) {
    const int d = entry - 1 - args.radius - output * args.step;
    return abs(d) <= args.radius ? args.scale * exp2f(args.falloff * d * d) : 0;
  };
  const float start = __int_as_float(args.first + 4 * window * args.step - args.radius);
  buffer<float4>()[window * (args.taps + 1) + entry] = {entry ? weight(0) : start, weight(1), weight(2), weight(3)};
}

// averages each 2×2 pixels into one.
GLCUDA_KERNEL(halve, NoArgs) {
  const int2 at = quad();
  float4 low[8], high[8], result[4];
  load_row<8>(2 * at.x, 2 * at.y, low);
  load_row<8>(2 * at.x, 2 * at.y + 1, high);
#pragma unroll
  for (int i = 0; i < 4; i++) result[i] = (low[2 * i] + low[2 * i + 1] + high[2 * i] + high[2 * i + 1]) * 0.25f;
  store_row<4>(at.x, at.y, result);
}
