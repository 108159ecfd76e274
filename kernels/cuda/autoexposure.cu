// Exposure from a histogram of luminance. It never leaves the GPU.
#include "glcuda.cuh"
using namespace glcuda;

constexpr int bins = 256, bins_per_stop = 8, darkest_stop = -16;

// A pixel fades out of the mean, with the cube of its luminance, below both of these: an absolute level, and a fraction of the
// luminance-weighted mean luminance. A nearly black background then counts as little as a black one, while a dim scene still counts.
constexpr float fade_level = 1.0f / 128, fade_fraction = 1.0f / 16;

// Zero-initialized. The histogram is cleared after each frame. Level is the adapted log2 luminance.
struct Meter {
  unsigned counts[bins];
  float level, gain;
  int adapted;
};

// adds input 0 to the histogram of the meter, input 1. Pixels below 2^darkest_stop are not counted.
GLCUDA_TILED_KERNEL(meter_count, NoArgs, 32, bins / 32, 64, 128) {
  __shared__ unsigned counts[bins];
  const int thread = threadIdx.y * 32 + threadIdx.x, x = blockIdx.x * 64 + threadIdx.y * 8;
  const int2 s = size();
  counts[thread] = 0;
  __syncthreads();
  const int top = min(int(blockIdx.y + 1) * 128, s.y);
#pragma unroll 1
  for (int y = blockIdx.y * 128 + threadIdx.x; y < top; y += 32) {
    float4 row[8];
    load_row<8>(x, y, row);
#pragma unroll
    for (int i = 0; i < 8; i++) {
      const float bin = (__log2f(luminance(row[i])) - darkest_stop) * bins_per_stop;
      if (x + i < s.x && bin >= 0) atomicAdd(&counts[min(int(bin), bins - 1)], 1);
    }
  }
  __syncthreads();
  if (counts[thread]) atomicAdd(&buffer<Meter, 1>()->counts[thread], counts[thread]);
}

// The pixels between the quantiles low and high have their geometric mean brought to 2^target.
// The exposure stays within its limits, and moves toward its target by the fraction rate.
struct MeterArgs {
  float low;
  float high;
  float target;
  float min_stops;
  float max_stops;
  float rate;
};

static GLCUDA_INLINE float warp_sum(float v) {
#pragma unroll
  for (int distance = 16; distance; distance /= 2) v += __shfl_xor_sync(~0u, v, distance);
  return v;
}

// moves the meter's exposure toward that of its histogram, and clears the histogram.
GLCUDA_TILED_KERNEL(meter_adapt, MeterArgs, 32, 1, 1, 1) {
  constexpr int bins_per_lane = bins / 32;
  Meter *meter = buffer<Meter>();
  const int lane = threadIdx.x;
  const auto level_of = [=](int i) { return (lane * bins_per_lane + i + 0.5f) / bins_per_stop + darkest_stop; };
  float weights[bins_per_lane], luminances[bins_per_lane], first_moment = 0, second_moment = 0;
#pragma unroll
  for (int i = 0; i < bins_per_lane; i++) weights[i] = meter->counts[lane * bins_per_lane + i];
#pragma unroll
  for (int i = 0; i < bins_per_lane; i++) {
    meter->counts[lane * bins_per_lane + i] = 0, luminances[i] = exp2f(level_of(i));
    first_moment += weights[i] * luminances[i], second_moment += weights[i] * luminances[i] * luminances[i];
  }
  const float fade_scale = fmaxf(1 / fade_level, warp_sum(first_moment) / fmaxf(fade_fraction * warp_sum(second_moment), 1e-30f));
  float lane_weight = 0;
#pragma unroll
  for (int i = 0; i < bins_per_lane; i++) {
    const float fade = fminf(luminances[i] * fade_scale, 1);
    lane_weight += weights[i] *= fade * fade * fade;
  }
  float prefix = lane_weight;
#pragma unroll
  for (int distance = 1; distance < 32; distance *= 2) {
    const float before = __shfl_up_sync(~0u, prefix, distance);
    if (lane >= distance) prefix += before;
  }
  const float total = __shfl_sync(~0u, prefix, 31);

  float below = prefix - lane_weight, weight = 0, sum = 0;
#pragma unroll
  for (int i = 0; i < bins_per_lane; i++) {
    const float included = fmaxf(fminf(below + weights[i], args.high * total) - fmaxf(below, args.low * total), 0);
    weight += included, sum += included * level_of(i), below += weights[i];
  }
  weight = warp_sum(weight), sum = warp_sum(sum);
  if (lane != 0) return;
  if (weight > 0) { // a black frame changes nothing
    const float measured = clamp(sum / weight, args.target - args.max_stops, args.target - args.min_stops);
    meter->level += (measured - meter->level) * (meter->adapted ? args.rate : 1);
    meter->adapted = 1;
  }
  meter->gain = meter->adapted ? exp2f(clamp(args.target - meter->level, args.min_stops, args.max_stops)) : 1;
}

// multiplies linear RGB by the gain of the meter, input 0.
GLCUDA_PIXEL(meter_expose, NoArgs) { return scale_rgb(color, __ldg(&buffer<Meter>()->gain)); }
