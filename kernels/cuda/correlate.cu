// Correlation with any matrix of weights, whose top row is first.
#include "footprint.cuh"
#include "variant.cuh"
using namespace glcuda;

// The matrix is width by height, with its anchor at (width / 2, height / 2). Up to a side of 7, it is in weights.
// If keeps_alpha is set, alpha is the center texel's.
struct CorrelateArgs {
  float weights[49];
  int width;
  int height;
  int border;
  float fill[4];
  float offset;
  int keeps_alpha;
  float min_alpha;
  float alpha_offset;
};

static GLCUDA_INLINE SourceWindow whole_input(const CorrelateArgs &args) {
  const int2 s = size();
  return {0, s.y - 1, s.x, s.y, args.border, to_float4(args.fill)};
}

static GLCUDA_INLINE float4 finish(float4 sum, float center_alpha, const CorrelateArgs &args) {
  sum = sum + float4{args.offset, args.offset, args.offset, args.alpha_offset};
  return raise_alpha({sum.x, sum.y, sum.z, args.keeps_alpha ? center_alpha : sum.w}, args.min_alpha);
}

// A thread computes Span pixels of a row.
template <int Side, int Width, int Height, int Span> static GLCUDA_INLINE void correlate_tile(const CorrelateArgs &args) {
  constexpr int radius = Side / 2, column_count = Width + Side - 1, row_count = Height + Side - 1, thread_count = Width / Span * Height;
  __shared__ float4 tile[row_count][column_count | 1]; // from the bottom up; the odd pitch spreads rows over the banks
  const SourceWindow source = whole_input(args);
  const int left = blockIdx.x * Width, bottom = blockIdx.y * Height;
#pragma unroll 2
  for (unsigned i = threadIdx.y * Height + threadIdx.x; i < row_count * column_count; i += thread_count) {
    const int row = i % row_count, column = i / row_count;
    tile[row][column] = source.read(source.resolve_x(left + column - radius), source.resolve_y(source.top_row - (bottom + row - radius)));
  }
  __syncthreads();

  const int x = threadIdx.y * Span, y = threadIdx.x;
  float4 sums[Span] = {};
#pragma unroll 1
  for (int row = 0; row < Side; row++) {
    float4 texels[Side + Span - 1];
#pragma unroll
    for (int i = 0; i < Side + Span - 1; i++) texels[i] = tile[y + Side - 1 - row][x + i];
#pragma unroll
    for (int column = 0; column < Side; column++) {
      float weight;
      if constexpr (Side <= 7) weight = args.weights[row * Side + column];
      else weight = __ldg(buffer<float, 1>() + row * Side + column);
#pragma unroll
      for (int i = 0; i < Span; i++) add_weighted(sums[i], texels[column + i], weight);
    }
  }
#pragma unroll
  for (int i = 0; i < Span; i++) sums[i] = finish(sums[i], tile[y + radius][x + radius + i].w, args);
  store_span<Span>(left + x, bottom + y, sums);
}

#define CORRELATE_KERNEL(name, Args, side)                                                                        \
  GLCUDA_TILED_KERNEL(name, Args, 32, 8, 32, 32) { correlate_tile<side, 32, 32, 4>(args); }                       \
  GL_VARIANT(name, Args, 16, 16, 32, 16) { correlate_tile<side, 32, 16, 2>(args); }

// correlates with a square matrix of the side in its name.
CORRELATE_KERNEL(correlate_3, CorrelateArgs, 3)
CORRELATE_KERNEL(correlate_5, CorrelateArgs, 5)
CORRELATE_KERNEL(correlate_7, CorrelateArgs, 7)

// correlates with a square matrix of the side in its name, which is in input 1, a table.
CORRELATE_KERNEL(correlate_9, CorrelateArgs, 9)
CORRELATE_KERNEL(correlate_13, CorrelateArgs, 13)

// correlates with the matrix in input 1, a table.
GLCUDA_KERNEL(correlate_table, CorrelateArgs) {
  const int2 at = quad(), s = output_size();
  if (at.x >= s.x || at.y >= s.y) return;
  const SourceWindow source = whole_input(args);
  float4 sums[4] = {};
#pragma unroll 1
  for (int row = 0; row < args.height; row++) {
    const int y = source.resolve_y(source.top_row - at.y + row - args.height / 2);
    float weights[4] = {}; // of this texel, for each of the four pixels
#pragma unroll 1
    for (int column = 0; column < args.width + 3; column++) {
      weights[3] = weights[2], weights[2] = weights[1], weights[1] = weights[0];
      weights[0] = column < args.width ? __ldg(buffer<float, 1>() + row * args.width + column) : 0;
      const float4 texel = source.read(source.resolve_x(at.x + column - args.width / 2), y);
#pragma unroll
      for (int i = 0; i < 4; i++) add_weighted(sums[i], texel, weights[i]);
    }
  }
#pragma unroll
  for (int i = 0; i < 4; i++) sums[i] = finish(sums[i], load(at.x + i, at.y).w, args);
  store_row<4>(at.x, at.y, sums);
}
