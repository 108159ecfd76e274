// Gaussian and box filters of any radius on the tensor cores. Each pass filters columns and transposes, so two filter both axes.
//
// In a block of texels a lane holds four rows of the columns `group` and `group + 8`; in a block of results, four
// neighboring outputs of the same two columns.
// kernelgen:arch compute_80
#include "banded.cuh"
using namespace glcuda;

// Output i is centered on row first + i * step. The texel at distance d, up to the radius, has a weight in proportion to 2^(falloff * d^2).
struct BandArgs {
  int first;
  int step;
  int radius;
  float falloff;
};

constexpr int warps = 4;

// One channel of a lane's texels, as a left factor.
static GLCUDA_INLINE uint4 factor(const float4 (*texels)[2], int c) {
  const auto pair = [&](int row, int column) { return saturate_pair(pack_pair(channel(texels[row][column], c), channel(texels[row + 1][column], c))); };
  return {pair(0, 0), pair(0, 1), pair(2, 0), pair(2, 1)};
}

// A warp computes Blocks blocks of outputs, and loads Batch blocks of texels at a time. Several blocks need a step of 1.
template <int Blocks, int Batch> static GLCUDA_INLINE void filter_columns(const BandArgs &args) {
  const int first_output = (blockIdx.x * warps + threadIdx.y) * 16 * Blocks, x = blockIdx.y * 16 + group();
  if (first_output >= output_size().x) return;
  const int center = args.first + first_output * args.step, end = (16 * Blocks - 1) * args.step + args.radius;
  uint2 weights[Blocks][2] = {};
  float4 sums[Blocks][2][4] = {}, total = {};
#pragma unroll 1
  for (int offset = ((center - args.radius) & ~3) - center; offset <= end; offset += 16 * Batch) {
    float4 texels[4 * Batch][2];
#pragma unroll
    for (int i = 0; i < 8 * Batch; i++) texels[i / 2][i % 2] = load(x + i % 2 * 8, center + offset + i / 2 * 4 + part());
    __syncwarp();
#pragma unroll
    for (int batch = 0; batch < Batch; batch++) {
#pragma unroll
      for (int pair = 0; pair < 2; pair++) {
#pragma unroll
        for (int block = Blocks - 1; block > 0; block--) weights[block][pair] = weights[block - 1][pair];
        weights[0][pair] = compute_weights(offset + 16 * batch - get_output_index(pair) * args.step, args.radius, args.falloff);
      }
      add_weights(total, weights[0][0]);
#pragma unroll
      for (int c = 0; c < 4; c++) {
        const uint4 left = factor(texels + 4 * batch, c);
#pragma unroll
        for (int i = 0; i < 2 * Blocks; i++) multiply_add(sums[i / 2][i % 2][c], left, weights[i / 2][i % 2]);
      }
    }
  }
#pragma unroll
  for (int i = 0; i < Blocks; i++) store_block(first_output + 16 * i, x, sums[i], 1 / total.x);
}

#define BAND_KERNEL(name, Args, blocks, batch)                                                                    \
  GLCUDA_TILED_KERNEL(name, Args, 32, warps, 16 * (blocks) * warps, 16) { filter_columns<blocks, batch>(args); }

// filters columns into rows, with a step of 1. It needs compute capability 8.0.
BAND_KERNEL(band_dense, BandArgs, 2, 1)

// filters columns into rows, with any step. It needs compute capability 8.0.
BAND_KERNEL(band_strided, BandArgs, 1, 2)
