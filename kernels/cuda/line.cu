// Filters of any radius along one axis. A block takes 16 lines, and a thread one segment of eight outputs on its line.
// The inputs stream through a ring buffer in shared memory, in groups of eight; at each step every segment
// advances by one group, so the block loads one new group. In the GL variants each thread loads its own inputs,
// since a ring would leave room for only one block on a multiprocessor.
#include "separable.cuh"
#include "variant.cuh"
using namespace glcuda;

constexpr int lines = 16, group = 8, max_radius = 1024;
template <bool use_ring> constexpr int segment_count = use_ring ? 8 : 16;

// The texel at distance d, up to the radius, has the weight scale * 2^(falloff * d^2).
// For a maximum, scale is 1, or -1 to make it a minimum.
struct LineArgs {
  int radius;
  float falloff;
  float scale;
};

struct Gaussian : Sum {
  static constexpr bool flat = false;
  static GLCUDA_INLINE float weight(const LineArgs &args, int d) {
    return abs(d) <= args.radius ? args.scale * exp2f(args.falloff * d * d) : 0;
  }
  static GLCUDA_INLINE float4 read(const LineArgs &, float4 c) { return c; }
  static GLCUDA_INLINE float4 write(const LineArgs &, float4 c) { return c; }
};

struct Box : Gaussian {
  static constexpr bool flat = true;
};

struct Extreme : Maximum {
  static constexpr bool flat = true;
  static GLCUDA_INLINE float weight(const LineArgs &args, int d) { return abs(d) <= args.radius ? 0 : excluded(); }
  static GLCUDA_INLINE float4 read(const LineArgs &args, float4 c) { return c * args.scale; }
  static GLCUDA_INLINE float4 write(const LineArgs &args, float4 c) { return finish(c, args.scale); }
};

// The first and last groups of a thread's window overlap only some of its outputs.
enum Overlap { first_group, whole_group, last_group };

// input(i) is texel i of the group.
template <class Filter, Overlap overlap, class Input>
static GLCUDA_INLINE void accumulate(float4 *sums, Input input, const float4 *weights) {
  float w[2 * group];
#pragma unroll
  for (int i = 0; i < 4; i++) {
    const float4 four = weights[i];
    w[4 * i] = four.x, w[4 * i + 1] = four.y, w[4 * i + 2] = four.z, w[4 * i + 3] = four.w;
  }
#pragma unroll
  for (int in = 0; in < group; in++) {
    const float4 v = input(in);
#pragma unroll
    for (int out = overlap == last_group ? in : 0; out <= (overlap == first_group ? in : group - 1); out++)
      sums[out] = Filter::join(Filter::weigh(v, w[in - out + group - 1]), sums[out]);
  }
}

// A group whose weights are all the same is joined once for all outputs.
template <class Filter, class Input> static GLCUDA_INLINE void accumulate_flat(float4 *sums, Input input, float weight) {
  float4 all = input(0);
#pragma unroll
  for (int in = 1; in < group; in++) all = Filter::join(all, input(in));
#pragma unroll
  for (int out = 0; out < group; out++) sums[out] = Filter::join(Filter::weigh(all, weight), sums[out]);
}

template <class Filter, bool along_rows, bool use_ring> static GLCUDA_INLINE void filter_lines(const LineArgs &args) {
  constexpr int segments = segment_count<use_ring>, slots = segments + 1;
  __shared__ float4 ring[use_ring ? slots : 1][group][lines];
  __shared__ float4 weights[(2 * max_radius + 2 * group) / 4];
  const int lane = threadIdx.x, segment = threadIdx.y;
  const int reach = (args.radius + 3) & ~3, last_step = reach / 4;
  const int line = (along_rows ? blockIdx.y : blockIdx.x) * lines + lane;
  const int start = (along_rows ? blockIdx.x : blockIdx.y) * segments * group;
  const auto read = [&](int group_index, int index) {
    const int position = start - reach + group_index * group + index;
    return Filter::read(args, along_rows ? load(position, line) : load(line, position));
  };

#pragma unroll
  for (int i = 0; use_ring && i < segments; i++) ring[i][segment][lane] = read(i, segment);
#pragma unroll 1
  for (int i = segment * lines + lane; i < 2 * reach + 2 * group; i += segments * lines)
    reinterpret_cast<float *>(weights)[i] = Filter::weight(args, i - reach - (group - 1));

  float4 sums[group];
#pragma unroll
  for (int i = 0; i < group; i++) sums[i] = Filter::identity();
  int read_slot = segment, write_slot = segments;
  const auto inputs_at = [&](int step) {
    return [&, step](int i) { return use_ring ? ring[read_slot][i][lane] : read(step + segment, i); };
  };
  if (!use_ring) __syncthreads();
#pragma unroll 1
  for (int step = 0; step < last_step; step++) {
    const float4 next = use_ring ? read(step + segments, segment) : float4{};
    if (use_ring) __syncthreads();
    const auto inputs = inputs_at(step);
    if (step == 0)
      accumulate<Filter, first_group>(sums, inputs, weights);
    else if (Filter::flat && abs(step * group - reach) + group - 1 <= args.radius)
      accumulate_flat<Filter>(sums, inputs, weights[2 * step].x);
    else
      accumulate<Filter, whole_group>(sums, inputs, weights + 2 * step);
    if (use_ring) ring[write_slot][segment][lane] = next;
    read_slot = read_slot == slots - 1 ? 0 : read_slot + 1;
    write_slot = write_slot == slots - 1 ? 0 : write_slot + 1;
  }
  if (use_ring) __syncthreads();
  accumulate<Filter, last_group>(sums, inputs_at(last_step), weights + 2 * last_step);

#pragma unroll
  for (int i = 0; i < group; i++) sums[i] = Filter::write(args, sums[i]);
  if constexpr (along_rows) {
    store_row<group>(start + segment * group, line, sums);
  } else {
#pragma unroll
    for (int i = 0; i < group; i++) store(line, start + segment * group + i, sums[i]);
  }
}

#define DEFINE_LINE_KERNEL(KERNEL, name, Args, Filter, along_rows, use_ring)                                      \
  KERNEL(name, Args, lines, segment_count<use_ring>, along_rows ? segment_count<use_ring> * group : lines,        \
         along_rows ? lines : segment_count<use_ring> * group) {                                                  \
    filter_lines<Filter, along_rows, use_ring>(args);                                                             \
  }
#define LINE_KERNEL(name, Args, Filter, along_rows)                                                               \
  DEFINE_LINE_KERNEL(GLCUDA_TILED_KERNEL, name, Args, Filter, along_rows, true)                                   \
  DEFINE_LINE_KERNEL(GL_VARIANT, name, Args, Filter, along_rows, false)

// filters along one axis, with a radius from 1 to 1024.
LINE_KERNEL(gaussian_rows, LineArgs, Gaussian, true)
LINE_KERNEL(gaussian_columns, LineArgs, Gaussian, false)
LINE_KERNEL(box_rows, LineArgs, Box, true)
LINE_KERNEL(box_columns, LineArgs, Box, false)
LINE_KERNEL(maximum_rows, LineArgs, Extreme, true)
LINE_KERNEL(maximum_columns, LineArgs, Extreme, false)
