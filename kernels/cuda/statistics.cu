// Each channel's minimum, maximum, mean and histogram over its finite values, and the functions that display data.
#include "border.cuh"
#include "glcuda_srgb.cuh"
using namespace glcuda;

constexpr int thread_count = 128, tile_side = 32, max_bin_count = 1024;
constexpr float max_float = 3.4028234663852886e38f;
// Sums are scaled by this power of two, so that those of the largest floats do not overflow.
constexpr float sum_scale = 1.0f / (1u << 31);

// One channel's part of the pixels.
struct Partial {
  float min, max, sum;
  unsigned count;
};

// The layout of the result. Without a finite value, min, max and mean are NaN. Channel c has its bins from histogram[c * max_bin_count].
struct Statistics {
  struct {
    float min, max, mean;
    unsigned count;
  } channels[4];
  int bin_count, channel_count, padding[2];
  unsigned histogram[4 * max_bin_count];
};

constexpr int histogram_word = sizeof(Statistics) / 4 - 4 * max_bin_count;

static GLCUDA_INLINE bool is_finite(float v) { return (__float_as_uint(v) & 0x7f800000) != 0x7f800000; }

static GLCUDA_INLINE Partial combine(Partial a, Partial b) { return {fminf(a.min, b.min), fmaxf(a.max, b.max), a.sum + b.sum, a.count + b.count}; }

static GLCUDA_INLINE Partial empty_partial() { return {max_float, -max_float, 0, 0}; }

// Calls visit(channel, value, is_counted) for this thread's share of input 0, with Batch loads in flight.
// The groups, of thread_count threads each, take its tiles in turn.
template <int Batch, class Visit> static GLCUDA_INLINE void visit_values(unsigned group, int group_count, Visit visit) {
  const int2 s = size();
  const unsigned column_count = (s.x + tile_side - 1) / tile_side, tile_count = column_count * ((s.y + tile_side - 1) / tile_side);
#pragma unroll 1
  for (unsigned tile = group; tile < tile_count; tile += group_count) {
    const int x = tile % column_count * tile_side + threadIdx.x / tile_side * 8, y = tile / column_count * tile_side + threadIdx.x % tile_side;
#pragma unroll Batch
    for (int i = 0; i < 8; i++) {
      const float4 c = load(x + i, y);
      const float values[4] = {c.x, c.y, c.z, c.w};
#pragma unroll
      for (int channel = 0; channel < 4; channel++) visit(channel, values[channel], (x + i < s.x) & (y < s.y) & is_finite(values[channel]));
    }
  }
}

// Combines partials[4 * i + c] over i into partials[c], in a fixed order, so that the mean is reproducible.
template <int Count> static GLCUDA_INLINE void reduce(Partial (&partials)[Count]) {
#pragma unroll 1
  for (int half = Count / 2; half >= 4; half /= 2) {
    __syncthreads();
#pragma unroll 1
    for (int i = threadIdx.x; i < half; i += thread_count) partials[i] = combine(partials[i], partials[i + half]);
  }
}

// The number of blocks that measure the image, and the histogram's shape. The bins of the first channel_count
// channels span low to high, or if those are equal, each channel's own range.
struct MeasureArgs {
  int block_count;
  int bin_count;
  int channel_count;
  float low;
  float high;
};

// measures input 0 into input 1: four Partials for each block. Each pixel that it covers is a block.
GLCUDA_TILED_KERNEL(measure_tiles, MeasureArgs, thread_count, 1, 1, 1) {
  __shared__ Partial partials[4 * thread_count];
  Partial own[4] = {empty_partial(), empty_partial(), empty_partial(), empty_partial()};
  visit_values<4>(blockIdx.x, args.block_count, [&](int channel, float v, bool is_counted) {
    own[channel] = combine(own[channel], {is_counted ? v : max_float, is_counted ? v : -max_float, is_counted ? v * sum_scale : 0, is_counted});
  });
#pragma unroll
  for (int channel = 0; channel < 4; channel++) partials[4 * threadIdx.x + channel] = own[channel];
  reduce(partials);
  if (threadIdx.x < 4) buffer<Partial, 1>()[4 * blockIdx.x + threadIdx.x] = partials[threadIdx.x];
}

// combines the Partials of input 0 into the Statistics of input 1, and clears its histogram.
GLCUDA_TILED_KERNEL(measure_total, MeasureArgs, thread_count, 1, 1, 1) {
  __shared__ Partial partials[thread_count];
  Statistics *result = buffer<Statistics, 1>();
  Partial own = empty_partial();
#pragma unroll 1
  for (int i = threadIdx.x; i < 4 * args.block_count; i += thread_count) own = combine(own, buffer<Partial>()[i]);
#pragma unroll 1
  for (int i = threadIdx.x; i < 4 * max_bin_count; i += thread_count) result->histogram[i] = 0;
  partials[threadIdx.x] = own;
  reduce(partials);
  if (threadIdx.x >= 4) return;
  if (threadIdx.x == 0) result->bin_count = args.bin_count, result->channel_count = args.channel_count;
  const Partial total = partials[threadIdx.x];
  const float nan = __uint_as_float(0x7fc00000), mean = clamp(total.sum / total.count * (1 / sum_scale), total.min, total.max);
  result->channels[threadIdx.x] = {total.count ? total.min : nan, total.count ? total.max : nan, total.count ? mean : nan, total.count};
}

// The bin that holds v, where bin i starts at low + i * (high - low) / bin_count. It is not clamped to the bins.
// The estimate is corrected by comparing with the edges, since the division is approximate. Halving prevents overflow.
static GLCUDA_INLINE int find_bin(float v, float low, float high, int bin_count) {
  const float span = high / 2 - low / 2, offset = v / 2 - low / 2, scale = span > 1e30f ? 1.0f / 4096 : 1;
  const float bin = floorf(clamp(offset * scale / (span * scale) * bin_count, 0.0f, float(bin_count)));
  const float position = offset * scale * bin_count;
  return int(bin) - (position < bin * (span * scale)) + (position >= (bin + 1) * (span * scale));
}

constexpr int groups_per_block = 4, counting_threads = groups_per_block * thread_count;

// adds input 0 to the histogram in the Statistics of input 1. Each pixel that it covers is a group of threads.
GLCUDA_TILED_KERNEL(count_bins, MeasureArgs, thread_count, groups_per_block, groups_per_block, 1) {
  const int thread = threadIdx.y * thread_count + threadIdx.x;
  __shared__ unsigned counts[4 * max_bin_count];
  Statistics *result = buffer<Statistics, 1>();
  float low[4], high[4];
#pragma unroll
  for (int channel = 0; channel < 4; channel++) {
    low[channel] = args.low == args.high ? result->channels[channel].min : args.low;
    high[channel] = args.low == args.high ? result->channels[channel].max : args.high;
#pragma unroll 1
    for (int i = thread; i < args.bin_count; i += counting_threads) counts[channel * max_bin_count + i] = 0;
  }
  __syncthreads();
  visit_values<1>(blockIdx.x * groups_per_block + threadIdx.y, gridDim.x * groups_per_block, [&](int channel, float v, bool is_counted) {
    if (!is_counted || channel >= args.channel_count || v < low[channel] || v > high[channel]) return;
    const int bin = low[channel] == high[channel] ? args.bin_count / 2 : find_bin(v, low[channel], high[channel], args.bin_count);
    atomicAdd(&counts[channel * max_bin_count + clamp(bin, 0, args.bin_count - 1)], 1);
  });
  __syncthreads();
#pragma unroll 1
  for (int channel = 0; channel < args.channel_count; channel++)
#pragma unroll 1
    for (int i = channel * max_bin_count + thread; i < channel * max_bin_count + args.bin_count; i += counting_threads)
      if (counts[i]) atomicAdd(&result->histogram[i], counts[i]);
}

// writes the Statistics of input 0 as an image: the minimum, the maximum, the mean, the count, and then each bin.
GLCUDA_TILED_KERNEL(draw_statistics, NoArgs, thread_count, 1, thread_count, 1) {
  const int x = blockIdx.x * thread_count + threadIdx.x;
  if (x >= output_size().x) return;
  const auto read = [=](int channel) {
    const unsigned word = buffer<unsigned>()[x < 4 ? 4 * channel + x : histogram_word + channel * max_bin_count + x - 4];
    return x < 3 ? __uint_as_float(word) : float(word);
  };
  store(x, 0, {read(0), read(1), read(2), read(3)});
}

// replaces red with luminance.
GLCUDA_PIXEL(take_luminance, NoArgs) { return {luminance(color), color.y, color.z, color.w}; }

// The map shows a channel from low to high. Alpha is the input's if keeps_alpha is set, and otherwise 1.
struct ColormapArgs {
  float low;
  float high;
  int channel;
  int reversed;
  int keeps_alpha;
  float nan_color[4];
};

// Input 0 is a table of 256 sRGB colors. The result is sRGB, while nan_color is linear.
static GLCUDA_INLINE float4 look_up_color(float4 color, float low, float high, const ColormapArgs &args) {
  const float v = args.channel == 0 ? color.x : args.channel == 1 ? color.y : args.channel == 2 ? color.z : color.w;
  if ((__float_as_uint(v) & 0x7fffffff) > 0x7f800000) return linear_to_srgb(to_float4(args.nan_color));
  const int index = !(v > low) ? 0 : v >= high ? 255 : clamp(find_bin(v, low, high, 256), 0, 255);
  const float4 entry = __ldg(buffer<float4>() + (args.reversed ? 255 - index : index));
  return {entry.x, entry.y, entry.z, args.keeps_alpha ? color.w : 1};
}

// colors a channel through the table in input 0.
GLCUDA_PIXEL(colormap_fixed, ColormapArgs) { return look_up_color(color, args.low, args.high, args); }

// is colormap_fixed over the channel's range in the Statistics of input 1.
GLCUDA_PIXEL(colormap_measured, ColormapArgs) {
  const auto &range = buffer<Statistics, 1>()->channels[args.channel];
  return look_up_color(color, __ldg(&range.min), __ldg(&range.max), args);
}

// A value above level becomes above, and any other becomes below, unless that side is kept. So does alpha, if includes_alpha is set.
struct ThresholdArgs {
  float level;
  float above;
  float below;
  int keeps_above;
  int keeps_below;
  int includes_alpha;
};

// compares each channel with a level.
GLCUDA_PIXEL(threshold, ThresholdArgs) {
  const auto apply = [&](float v) { return v > args.level ? (args.keeps_above ? v : args.above) : (args.keeps_below ? v : args.below); };
  return {apply(color.x), apply(color.y), apply(color.z), args.includes_alpha ? apply(color.w) : color.w};
}
