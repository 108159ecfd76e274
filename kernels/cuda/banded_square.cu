// Gaussian and box filters of moderate radius on the tensor cores, in one pass.
//
// A block's warps lie side by side, 16 columns each, and move up a strip of the image in steps of 16 rows. A warp keeps its
// last Window blocks of texels in registers, and filters their columns into shared memory. It then filters the rows of its own
// result and the next warps', so the last Window - 1 warps store nothing.
// kernelgen:arch compute_80
#include "banded.cuh"
using namespace glcuda;

// The texel at distance d along an axis, up to the radius, has a weight in proportion to 2^(falloff * d^2).
struct SquareArgs {
  int radius;
  float falloff;
};

// A block of 16×16 texels as right factors, by channel and half of the columns.
struct TexelBlock {
  uint2 factors[4][2];

  // Calls visit(i, x, y) for a lane's eight texels. The columns are in the order of a lane's weights, since the second product sums over them.
  template <class Visit> static GLCUDA_INLINE void visit_texels(int left, int bottom, Visit visit) {
    const int2 s = size();
#pragma unroll
    for (int i = 0; i < 8; i++) visit(i, clamp(left + group() / 2 + group() % 2 * 4 + i / 4 * 8, 0, s.x - 1), clamp(bottom + part() + i % 4 * 4, 0, s.y - 1));
  }

  // Fetching is separate from packing, so that the next block is in flight while the current one is filtered.
  static GLCUDA_INLINE void fetch_texels(int left, int bottom, float4 *texels) {
    visit_texels(left, bottom, [&](int i, int x, int y) { texels[i] = intrinsic::fetch<0>(x, y); });
  }

  GLCUDA_INLINE void pack_texels(int left, int bottom, float4 *texels) {
    visit_texels(left, bottom, [&](int i, int x, int y) { texels[i] = intrinsic::fused<0>(texels[i], x, y); });
    // A sum of products is finite only if every value is, and takes a quarter of the instructions that saturating does.
    unsigned products = 0;
#pragma unroll
    for (int i = 0; i < 8; i++) {
      const auto pair = [&](int first) { return pack_pair(channel(texels[first], i / 2), channel(texels[first + 1], i / 2)); };
      const uint2 factor = factors[i / 2][i % 2] = {pair(i % 2 * 4), pair(i % 2 * 4 + 2)};
      asm("fma.rn.f16x2 %0, %1, %2, %0;" : "+r"(products) : "r"(factor.x), "r"(factor.y));
    }
    if (__all_sync(~0u, saturate_pair(products) == products)) return;
#pragma unroll
    for (int i = 0; i < 8; i++) factors[i / 2][i % 2] = {saturate_pair(factors[i / 2][i % 2].x), saturate_pair(factors[i / 2][i % 2].y)};
  }
};

template <int Window, int Warps> class SquareFilter {
  static constexpr int reach = 8 * (Window - 1), storing_warps = Warps - (Window - 1);
  uint4 vertical_weights[Window];
  uint2 horizontal_weights[Window][2];
  float scale;
  int buffer_index = 0;

  // Returns one channel of the window's filtered columns, as a left factor.
  GLCUDA_INLINE uint4 filter_columns(const TexelBlock *window, int c) const {
    float4 sums[2] = {};
#pragma unroll
    for (int i = 0; i < 2 * Window; i++) multiply_add(sums[i % 2], vertical_weights[i / 2], window[i / 2].factors[c][i % 2]);
    const float4 a = sums[0] * scale, b = sums[1] * scale;
    return {pack_pair(a.x, a.y), pack_pair(a.z, a.w), pack_pair(b.x, b.y), pack_pair(b.z, b.w)};
  }

  // filtered has the blocks of this warp and the next ones, and own is the first of them, in registers.
  GLCUDA_INLINE void filter_rows(const uint4 *own, const uint4 (*filtered)[4][32], int left, int bottom) const {
    float4 sums[2][4] = {};
#pragma unroll
    for (int i = 0; i < 4 * Window; i++) {
      const uint4 factor = i < 4 ? own[i] : filtered[i / 4][i % 4][threadIdx.x];
#pragma unroll
      for (int pair = 0; pair < 2; pair++) multiply_add(sums[pair][i % 4], factor, horizontal_weights[i / 4][pair]);
    }
    store_block(left, bottom + group(), sums, scale);
  }

  // texels has the first block of the first window.
  GLCUDA_INLINE void filter_strip(int left, int bottom, int step_count, float4 *texels) {
    // The steps alternate between two buffers, so each needs one barrier.
    __shared__ uint4 buffers[2][Warps][4][32];
    TexelBlock window[Window] = {};
#pragma unroll 1
    for (int step = 1 - Window; step < step_count; step++) {
      const int y = bottom + 16 * step;
#pragma unroll
      for (int i = 0; i < Window - 1; i++) window[i] = window[i + 1];
      window[Window - 1].pack_texels(left - reach, y + reach, texels);
      if (step + 1 < step_count) TexelBlock::fetch_texels(left - reach, y + reach + 16, texels);
      if (step < 0) continue;
      const auto filtered = buffers[buffer_index ^= 1] + threadIdx.y;
      uint4 own[4];
#pragma unroll
      for (int c = 0; c < 4; c++) filtered[0][c][threadIdx.x] = own[c] = filter_columns(window, c);
      __syncthreads();
      if (threadIdx.y < storing_warps) filter_rows(own, filtered, left, y);
    }
  }

  GLCUDA_INLINE explicit SquareFilter(const SquareArgs &args) {
    float4 total = {};
#pragma unroll
    for (int i = 0; i < Window; i++) {
      const auto weights_of = [&](int output) { return compute_weights(16 * i - reach - output, args.radius, args.falloff); };
      const uint2 lower = weights_of(group()), upper = weights_of(group() + 8);
      vertical_weights[i] = {lower.x, upper.x, lower.y, upper.y};
      horizontal_weights[i][0] = weights_of(get_output_index(0)), horizontal_weights[i][1] = weights_of(get_output_index(1));
      add_weights(total, horizontal_weights[i][0]);
    }
    scale = 1 / total.x;
  }

public:
  // The steps of all strips are divided evenly among the grid's blocks, whatever their number.
  static GLCUDA_INLINE void filter_image(const SquareArgs &args) {
    const unsigned strip_steps = (output_size().y + 15) / 16, total = strip_steps * ((output_size().x - 1) / (16 * storing_warps) + 1);
    const unsigned first = total * blockIdx.x / gridDim.x;
    int remaining = total * (blockIdx.x + 1) / gridDim.x - first, step = first % strip_steps, left = 16 * (first / strip_steps * storing_warps + threadIdx.y);
    float4 texels[8];
    TexelBlock::fetch_texels(left - reach, 16 * step - reach, texels);
    __syncwarp(); // keeps those fetches in flight while the weights are computed
    SquareFilter filter(args);
#pragma unroll 1
    while (remaining > 0) {
      const int step_count = min(remaining, strip_steps - step);
      filter.filter_strip(left, 16 * step, step_count, texels);
      remaining -= step_count, step = 0, left += 16 * storing_warps;
      if (remaining > 0) TexelBlock::fetch_texels(left - reach, -reach, texels);
    }
  }
};

#define SQUARE_KERNEL(name, Args, window, warps, blocks)                                                          \
  GLCUDA_TILED_KERNEL(name, Args, 32, warps, 1, 1, blocks) { SquareFilter<window, warps>::filter_image(args); }

// filters both axes, with a radius up to the one in its name. Its pixels are one row of blocks. It needs compute capability 8.0.
SQUARE_KERNEL(band_square_8, SquareArgs, 2, 8, 2)
SQUARE_KERNEL(band_square_16, SquareArgs, 3, 12, 1)
SQUARE_KERNEL(band_square_24, SquareArgs, 4, 12, 1)
