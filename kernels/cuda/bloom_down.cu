// The coarser levels of the pyramid that bloom.cuh describes.
#include "bloom.cuh"
#include "variant.cuh"
using namespace glcuda;

// The weights of texels 2 * index - 1 to 2 * index + 2 of a level with the given extent. In the interior they are 1, 3, 3, 1 over 8.
static GLCUDA_INLINE float4 downsample_weights(int index, float extent) {
  const float first = coverage_at(2 * index, extent), second = coverage_at(2 * index + 1, extent);
  const float before = index > 0 ? 0.25f * first : 0, after = 0.25f * second * coverage_at(2 * index + 2, extent);
  return float4{before, first - before, second - after, after} * (1 / fmaxf(first + second, 1e-9f));
}

template <class Read> static GLCUDA_INLINE float4 sum_four_taps(float4 weights, Read read) {
  return read(0) * weights.x + read(1) * weights.y + read(2) * weights.z + read(3) * weights.w;
}

// The extent of the input level.
struct BloomDownArgs {
  float extent[2];
};

// A block of bloom_down_N produces down_tile² texels of its first output. With the halo that the later outputs need, it computes
// down_side² texels of an output, starting down_halo texels before its own.
constexpr int down_tile = 16;
template <int Levels, int Output> constexpr int down_halo = ((1 << (Levels - 1)) - 1) >> Output;
template <int Levels, int Output> constexpr int down_side = (down_tile >> Output) + 2 * down_halo<Levels, Output>;

// Calls filter(column, row, x, y) for each texel of the block's region of an output, and stores those of its own tile.
template <int Levels, int Output, int Rows, int Strips, class Filter> static GLCUDA_INLINE void downsample_region(Filter filter) {
  constexpr int side = down_side<Levels, Output>, halo = down_halo<Levels, Output>, tile = down_tile >> Output;
#pragma unroll 1
  for (unsigned i = threadIdx.y * Rows + threadIdx.x; i < side * side; i += Rows * Strips) {
    const int column = i / side, row = i % side, x = blockIdx.x * tile + column - halo, y = blockIdx.y * tile + row - halo;
    const float4 c = filter(column, row, x, y);
    if (unsigned(column - halo) < tile && unsigned(row - halo) < tile) store<Output>(x, y, c);
  }
}

// The block reads Rows rows of the input, and Strips threads share each.
template <int Levels, int Rows, int Strips> static GLCUDA_INLINE void downsample_levels(const BloomDownArgs &args) {
  constexpr int side = down_side<Levels, 0>, halo = down_halo<Levels, 0>, column_count = (side + Strips - 1) / Strips;
  static_assert(Rows >= 2 * side + 2);
  __shared__ float3 filtered_rows[Strips * column_count][Rows];
  __shared__ float3 second[down_side<Levels, 1>][down_side<Levels, 1>];
  // With a thread for each of its texels, the first output replaces filtered_rows, and the block needs under 16 KiB.
  constexpr bool in_place = Strips * Rows >= side * side;
  __shared__ float3 separate[in_place ? 1 : side][side];
  const auto first = in_place ? reinterpret_cast<float3(*)[side]>(filtered_rows) : separate;
  const int left = blockIdx.x * down_tile - halo + threadIdx.y * column_count;
  const int input_y = 2 * (blockIdx.y * down_tile - halo) - 1 + threadIdx.x;
  float4 texels[2 * column_count + 2];
#pragma unroll
  for (int i = 0; i < 2 * column_count + 2; i++) texels[i] = load(2 * left - 1 + i, input_y);
#pragma unroll
  for (int i = 0; i < column_count; i++)
    filtered_rows[threadIdx.y * column_count + i][threadIdx.x] =
        to_rgb(sum_four_taps(downsample_weights(left + i, args.extent[0]), [&](int tap) { return texels[2 * i + tap]; }));
  __syncthreads();

  float3 own = {};
  downsample_region<Levels, 0, Rows, Strips>([&](int column, int row, int, int y) {
    const float4 c = sum_four_taps(downsample_weights(y, args.extent[1]), [&](int tap) { return to_rgba(filtered_rows[column][2 * row + tap]); });
    (in_place ? own : first[column][row]) = to_rgb(c);
    return c;
  });
  if (in_place) {
    __syncthreads();
    const unsigned i = threadIdx.y * Rows + threadIdx.x;
    if (i < side * side) first[i / side][i % side] = own;
  }
  __syncthreads();

  const auto downsample = [&](auto &finer, float scale, int column, int row, int x, int y) {
    const float4 vertical = downsample_weights(y, args.extent[1] * scale);
    return sum_four_taps(downsample_weights(x, args.extent[0] * scale), [&](int i) {
      return sum_four_taps(vertical, [&](int j) { return to_rgba(finer[2 * column + i][2 * row + j]); });
    });
  };
  downsample_region<Levels, 1, Rows, Strips>([&](int column, int row, int x, int y) {
    const float4 c = downsample(first, 0.5f, column, row, x, y);
    if (Levels > 2) second[column][row] = to_rgb(c);
    return c;
  });
  if constexpr (Levels > 2) {
    __syncthreads();
    downsample_region<Levels, 2, Rows, Strips>([&](int column, int row, int x, int y) { return downsample(second, 0.25f, column, row, x, y); });
  }
}

// computes as many next levels from one as its name says. Fewer levels need less overlap, so they serve the large ones.
GLCUDA_TILED_KERNEL(bloom_down_2, BloomDownArgs, 40, 3, down_tile, down_tile) { downsample_levels<2, 40, 3>(args); }
GL_VARIANT(bloom_down_2, BloomDownArgs, 38, 9, down_tile, down_tile) { downsample_levels<2, 38, 9>(args); }
GLCUDA_TILED_KERNEL(bloom_down_3, BloomDownArgs, 48, 4, down_tile, down_tile) { downsample_levels<3, 48, 4>(args); }
GL_VARIANT(bloom_down_3, BloomDownArgs, 48, 12, down_tile, down_tile) { downsample_levels<3, 48, 12>(args); }
