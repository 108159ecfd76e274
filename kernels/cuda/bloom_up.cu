// Mixing the levels of the pyramid that bloom.cuh describes.
#include "bloom.cuh"
#include "variant.cuh"
using namespace glcuda;

// The weights of the coarser texels index / 2 - 1 to index / 2 + 1, in a level with the given extent. In the interior they are
// 3, 4, 1 over 8 for an even index, and 1, 4, 3 for an odd one.
static GLCUDA_INLINE float3 upsample_weights(int index, float extent) {
  const bool odd = index & 1;
  const float before = index < 2 ? 0 : odd ? 0.125f : 0.375f;
  const float after = fmaf(coverage_at(index + 2, extent), 0.125f, odd ? 0.25f * coverage_at(index + 1, extent) : 0);
  return {before, 1 - before - after, after};
}

template <class Read> static GLCUDA_INLINE float4 sum_three_taps(float3 weights, Read read) {
  return read(0) * weights.x + read(1) * weights.y + read(2) * weights.z;
}

// Extent is that of input 0. Input i is mixed with the result for input i + 1 by scatter[i].
struct BloomUpArgs {
  float extent[2];
  float scatter[5];
};

constexpr int up_tile = 32, up_threads = up_tile * up_tile / 4, up_levels = 5;

// The square of an input of bloom_up that a block's tile depends on. Shared memory has those of inputs 1 to up_levels, in column-major order.
static constexpr GLCUDA_INLINE int get_up_halo(int input) { return input == 1 ? 1 : 2; }
static constexpr GLCUDA_INLINE int get_up_side(int input) { return (up_tile >> input) + 2 * get_up_halo(input); }
static constexpr GLCUDA_INLINE int get_up_count(int input) { return get_up_side(input) * get_up_side(input); }
template <int Input> constexpr int up_offset = up_offset<Input - 1> + get_up_count(Input - 1);
template <> constexpr int up_offset<1> = 0;

struct UpRegion {
  int input;
  float3 *texels;

  GLCUDA_INLINE int2 get_origin() const { return {int(blockIdx.x) * (up_tile >> input) - get_up_halo(input), int(blockIdx.y) * (up_tile >> input) - get_up_halo(input)}; }

  // The position in the input of texels[index].
  GLCUDA_INLINE int2 locate(int index) const {
    const int side = get_up_side(input), column = __fdividef(index + 0.5f, side);
    return {get_origin().x + column, get_origin().y + index - column * side};
  }

  // Filters vertically for row y of the next finer level, in column x of this one.
  GLCUDA_INLINE float4 upsample_column(int x, int y, float3 weights) const {
    const float3 *column = texels + (x - get_origin().x) * get_up_side(input) + (y >> 1) - 1 - get_origin().y;
    return sum_three_taps(weights, [&](int tap) { return to_rgba(column[tap]); });
  }
};

static GLCUDA_INLINE int get_up_thread() { return threadIdx.y * up_tile + threadIdx.x; }

// Copies the regions from Input up to shared memory. All loads precede the stores, so that they are in flight together.
template <int Input> static GLCUDA_INLINE void load_regions(float3 *texels) {
  constexpr int count = get_up_count(Input), turn_count = (count + up_threads - 1) / up_threads;
  const UpRegion region = {Input, texels + up_offset<Input>};
  float4 loaded[turn_count] = {};
#pragma unroll
  for (int turn = 0; turn < turn_count; turn++)
    if (const int i = turn * up_threads + get_up_thread(); i < count) loaded[turn] = load<Input>(region.locate(i).x, region.locate(i).y);
  if constexpr (Input < up_levels) load_regions<Input + 1>(texels);
#pragma unroll
  for (int turn = 0; turn < turn_count; turn++)
    if (const int i = turn * up_threads + get_up_thread(); i < count) region.texels[i] = to_rgb(loaded[turn]);
}

// Mixes each region into the next finer one, and returns that of input 1.
template <bool Unrolled> static GLCUDA_INLINE UpRegion mix_regions(float3 *texels, const BloomUpArgs &args) {
  UpRegion coarser = {up_levels, texels + up_offset<up_levels>};
  float scale = 1.0f / (1 << up_levels);
#pragma unroll(Unrolled ? up_levels : 1)
  for (int input = up_levels - 1; input > 0; input--) {
    const UpRegion region = {input, coarser.texels - get_up_count(input)};
    const float scatter = input > 2 ? (input > 3 ? args.scatter[4] : args.scatter[3]) : input > 1 ? args.scatter[2] : args.scatter[1];
    scale *= 2;
    __syncthreads();
#pragma unroll 1
    for (int i = get_up_thread(); i < get_up_count(input); i += up_threads) {
      const int2 at = region.locate(i);
      const float3 vertical = upsample_weights(at.y, args.extent[1] * scale);
      const float4 glow = sum_three_taps(upsample_weights(at.x, args.extent[0] * scale),
                                         [&](int tap) { return coarser.upsample_column((at.x >> 1) - 1 + tap, at.y, vertical); });
      region.texels[i] = to_rgb(mix(to_rgba(region.texels[i]), glow, scatter));
    }
    coarser = region;
  }
  __syncthreads();
  return {1, texels};
}

// This thread computes four texels of a row, which start at x, y and are Step apart. With a Step of 1, x is even.
template <int Step, bool Unrolled> static GLCUDA_INLINE void upsample_levels(int x, int y, const BloomUpArgs &args) {
  __shared__ float3 texels[up_offset<up_levels + 1>];
  constexpr int column_count = 3 * Step / 2 + 3;
  float4 result[4], columns[column_count];
#pragma unroll
  for (int i = 0; i < 4; i++) result[i] = load(x + i * Step, y);
  load_regions<1>(texels);
  const UpRegion region1 = mix_regions<Unrolled>(texels, args);

  const float3 vertical = upsample_weights(y, args.extent[1]);
#pragma unroll
  for (int i = 0; i < column_count; i++) columns[i] = region1.upsample_column(x / 2 - 1 + i, y, vertical);
#pragma unroll
  for (int i = 0; i < 4; i++) {
    const float4 glow = sum_three_taps(upsample_weights(x + i * Step, args.extent[0]), [&](int tap) { return columns[i * Step / 2 + tap]; });
    const float4 c = mix(result[i], glow, args.scatter[0]);
    result[i] = {c.x, c.y, c.z, result[i].w};
    if (Step > 1) store(x + i * Step, y, result[i]);
  }
  if (Step == 1) store_row<4>(x, y, result);
}

// mixes six consecutive levels into the finest, input 0, whose alpha it keeps. Each block recomputes the few coarse texels that it needs.
// Its loop over the levels stays rolled: unrolled, it is the slowest kernel of a first frame to compile.
GLCUDA_TILED_KERNEL(bloom_up, BloomUpArgs, up_tile, up_tile / 4, up_tile, up_tile) {
  upsample_levels<1, false>(blockIdx.x * up_tile + threadIdx.y * 4, blockIdx.y * up_tile + threadIdx.x, args);
}

// GL stores one texel at a time, so adjacent texels belong to adjacent lanes.
GL_VARIANT(bloom_up, BloomUpArgs, up_tile, up_tile / 4, up_tile, up_tile) {
  upsample_levels<2, true>(blockIdx.x * up_tile + threadIdx.y / 2 * 8 + threadIdx.x % 2, blockIdx.y * up_tile + threadIdx.y % 2 * 16 + threadIdx.x / 2, args);
}
