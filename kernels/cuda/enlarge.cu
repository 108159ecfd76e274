// Resampling where neither axis shrinks, by the tables that resize.cuh describes.
#include "resize.cuh"
#include "variant.cuh"

// How many texels of the input are left out at its left, bottom, right and top.
struct EnlargeArgs {
  int margins[4];
};

// Computes the four outputs of a window. The first has no weight for its last two texels, nor the second for its last one.
template <int Taps> static GLCUDA_INLINE void enlarge_window(float4 *sums, const float4 *texels, const float4 *weights) {
#pragma unroll
  for (int i = 0; i < Taps; i++) {
    const float4 v = texels[i], w = weights[i];
#pragma unroll
    for (int output = max(i + 3 - Taps, 0); output < 4; output++) sums[output] = i ? v * (&w.x)[output] + sums[output] : v * (&w.x)[output];
  }
}

// Resamples four pixels from column x in Count rows of a tile, which start at y and are Step apart. The tile starts at texel first.
template <int Taps, int Count, int Step, class Tile> static GLCUDA_INLINE void enlarge_rows(const Tile &tile, int first, int x, int y, int bottom) {
  const Window across = window_of<1>(x, Taps);
  float4 weights[Taps];
  load_weights<Taps>(weights, across.weights);
#pragma unroll 2
  for (int i = 0; i < Count; i++) {
    float4 sums[4];
    enlarge_window<Taps>(sums, &tile[y + Step * i][across.start - first], weights);
    clamp_alpha(sums, 0);
    store_row<4>(x, bottom + y + Step * i, sums);
  }
}

constexpr int max_taps = 10;

// Each group of Lanes threads resamples four rows of the tile's columns into shared memory.
// Then each thread resamples four pixels of two rows or, if there are enough threads, of one.
template <int Taps, int Lanes, int Width, int Height, int Columns = Width + max_taps> static GLCUDA_INLINE void enlarge(const EnlargeArgs &args) {
  __shared__ float4 tile[Height][Columns | 1]; // the odd pitch spreads rows over the banks
  const int2 out = output_size();
  const int left = blockIdx.x * Width, bottom = blockIdx.y * Height, right = min(left + Width, out.x);
  const int first = window_of<1>(left, Taps).start, columns = window_of<1>(right - 1, Taps).start + Taps - first;
  const Window up = window_of<2>(min(bottom + 4 * int(threadIdx.y), out.y - 1), Taps);
  float4 weights[Taps], texels[Taps];
  load_weights<Taps>(weights, up.weights);
#pragma unroll 1
  for (int column = threadIdx.x; column < columns; column += Lanes) {
#pragma unroll
    for (int i = 0; i < Taps; i++) texels[i] = load_inside(first + column, up.start + i, args);
    float4 sums[4];
    enlarge_window<Taps>(sums, texels, weights);
#pragma unroll
    for (int i = 0; i < 4; i++) tile[4 * threadIdx.y + i][column] = sums[i];
  }
  __syncthreads();

  constexpr int rows = Lanes > 32 ? Height : 8, pixels_per_group = Lanes / rows * 4;
#pragma unroll 1
  for (int x = left + threadIdx.y * pixels_per_group + threadIdx.x / rows * 4; x < right; x += Height / 4 * pixels_per_group)
    enlarge_rows<Taps, Height / rows, rows>(tile, first, x, threadIdx.x % rows, bottom);
}

#define ENLARGE_KERNEL(name, Args, taps)                                                                          \
  GLCUDA_TILED_KERNEL(name, Args, 32, 4, 112, 16, 5) { enlarge<taps, 32, 112, 16>(args); }                        \
  GL_VARIANT(name, Args, 64, 2, 48, 8) { enlarge<taps, 64, 48, 8>(args); }

// resamples where neither axis shrinks, with the window length in its name. Inputs 1 and 2 are the tables for x and y.
ENLARGE_KERNEL(enlarge_4, EnlargeArgs, 4)
ENLARGE_KERNEL(enlarge_6, EnlargeArgs, 6)
ENLARGE_KERNEL(enlarge_8, EnlargeArgs, 8)
ENLARGE_KERNEL(enlarge_10, EnlargeArgs, max_taps)

// Resamples this thread's column in four rows of a tile, from the window that starts at texels[Shift].
template <int Taps, int Shift, class Row> static GLCUDA_INLINE void enlarge_column(Row *rows, const float4 *texels, const Window &window) {
  float4 weights[Taps], sums[4];
  load_weights<Taps>(weights, window.weights);
  enlarge_window<Taps>(sums, texels + Shift, weights);
#pragma unroll
  for (int i = 0; i < 4; i++) rows[i][threadIdx.x] = sums[i];
  asm volatile("" ::"n"(Shift)); // keeps nvcc from merging the calls into one that indexes texels in local memory
}

// The tile of the magnify kernels, and the texels that one of its rows needs.
constexpr int magnify_width = 112, magnify_columns = 63;

// enlarge for at least twice the size on both axes. Consecutive windows then start at most two texels apart, so a thread
// resamples eight rows from one set of texels, and the tile is twice as tall. That takes a third fewer fetches.
template <int Taps> static GLCUDA_INLINE void magnify(const EnlargeArgs &args) {
  constexpr int width = magnify_width, height = 32, max_shift = 2;
  static_assert((width / 4 - 1) * max_shift + Taps <= magnify_columns);
  __shared__ float4 tile[height][magnify_columns]; // the odd pitch spreads rows over the banks
  const int2 out = output_size();
  const int left = blockIdx.x * width, bottom = blockIdx.y * height, row = 8 * threadIdx.y, first = window_of<1>(left, Taps).start;
  const Window lower = window_of<2>(min(bottom + row, out.y - 1), Taps), upper = window_of<2>(min(bottom + row + 4, out.y - 1), Taps);
  if (threadIdx.x < magnify_columns) {
    float4 texels[Taps + max_shift];
#pragma unroll
    for (int i = 0; i < Taps + max_shift; i++) texels[i] = load_inside(first + threadIdx.x, lower.start + i, args);
    const int shift = upper.start - lower.start;
    enlarge_column<Taps, 0>(tile + row, texels, lower);
    if (shift == 0) enlarge_column<Taps, 0>(tile + row + 4, texels, upper);
    else if (shift == 1) enlarge_column<Taps, 1>(tile + row + 4, texels, upper);
    else enlarge_column<Taps, max_shift>(tile + row + 4, texels, upper);
  }
  __syncthreads();

  const unsigned item = threadIdx.y * 64 + threadIdx.x;
  const int x = left + item / 8 * 4;
  if (x < min(left + width, out.x)) enlarge_rows<Taps, height / 8, 8>(tile, first, x, item % 8, bottom);
}

#define MAGNIFY_KERNEL(name, Args, taps)                                                                          \
  GLCUDA_TILED_KERNEL(name, Args, 64, 4, magnify_width, 32, taps < 8 ? 4 : 3) { magnify<taps>(args); }            \
  GL_VARIANT(name, Args, 64, 2, magnify_width, 8) { enlarge<taps, 64, magnify_width, 8, magnify_columns>(args); }

// resamples where both axes at least double, with the window length in its name. Inputs 1 and 2 are the tables for x and y.
MAGNIFY_KERNEL(magnify_4, EnlargeArgs, 4)
MAGNIFY_KERNEL(magnify_6, EnlargeArgs, 6)
MAGNIFY_KERNEL(magnify_8, EnlargeArgs, 8)
