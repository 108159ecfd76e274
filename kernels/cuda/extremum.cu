// The maximum over a square of a medium radius, in one pass. Each thread reduces a column in registers; the results are
// transposed through shared memory; then each thread reduces eight pixels of a row.
#include "separable.cuh"
#include "variant.cuh"
using namespace glcuda;

// Each input is multiplied by sign: -1 makes the maximum a minimum.
struct ExtremumArgs {
  int radius;
  float sign;
};

// Sets out[i] to the maximum of read(i) to read(i + 2 * radius), as van Herk does: the N windows share a core, and each adds
// a suffix of the texels before it and a prefix of those after it. N is at most 2 * radius + 2.
template <int N, class Read> static GLCUDA_INLINE void reduce_windows(float4 *out, int radius, Read read) {
#pragma unroll
  for (int i = 0; i < N - 1; i++) out[i] = read(i);
#pragma unroll
  for (int i = N - 3; i >= 0; i--) out[i] = Maximum::join(out[i], out[i + 1]);
  float4 maximum = Maximum::identity();
#pragma unroll 2
  for (int i = N - 1; i < 2 * radius; i += 2) maximum = Maximum::join(maximum, Maximum::join(read(i), read(i + 1)));
#pragma unroll
  for (int i = 0; i < N; i++) {
    if (i > 0) maximum = Maximum::join(maximum, read(2 * radius + i));
    out[i] = i < N - 1 ? Maximum::join(out[i], maximum) : maximum;
  }
}

constexpr int span = 8;

template <int MaxRadius, int Threads, int Width, int Height> static GLCUDA_INLINE void reduce_tile(const ExtremumArgs &args) {
  __shared__ float4 tile[Height][Width + 2 * MaxRadius + 1]; // the odd pitch spreads rows over the banks
  const int left = blockIdx.x * Width, bottom = blockIdx.y * Height, radius = args.radius;
  if (threadIdx.x < Width + 2 * radius) {
    float4 column[Height];
    reduce_windows<Height>(column, radius, [&](int i) { return load(left - radius + threadIdx.x, bottom - radius + i) * args.sign; });
#pragma unroll
    for (int i = 0; i < Height; i++) tile[i][threadIdx.x] = column[i];
  }
  __syncthreads();

#pragma unroll 1
  for (unsigned item = threadIdx.x; item < Width / span * Height; item += Threads) {
    const int x = item / Height * span, y = item % Height;
    float4 row[span];
    reduce_windows<span>(row, radius, [&](int i) { return tile[y][x + i]; });
#pragma unroll
    for (int i = 0; i < span; i++) row[i] = row[i] * args.sign;
    store_row<span>(left + x, bottom + y, row);
  }
}

// takes the maximum over a square with a radius from 3 to 7.
GLCUDA_TILED_KERNEL(maximum_7, ExtremumArgs, 128, 1, 112, 8) { reduce_tile<7, 128, 112, 8>(args); }

// takes the maximum over a square with a radius from 7 to 15.
GLCUDA_TILED_KERNEL(maximum_15, ExtremumArgs, 128, 1, 96, 16, 4) { reduce_tile<15, 128, 96, 16>(args); }
GL_VARIANT(maximum_15, ExtremumArgs, 128, 1, 96, 8) { reduce_tile<15, 128, 96, 8>(args); }
