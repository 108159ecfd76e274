// Separable triangle filters of pixels and of subsampled chroma, with weights that are computed in the kernel.
#pragma once
#include "glcuda.cuh"
using namespace glcuda;

// The weights of a triangle filter along one axis. Only the pixels from first to last have any.
struct Triangle {
  int first, last;
  float center, slope;

  Triangle() = default;

  // The taps of destination pixel index, in a source range of length pixels from start.
  GLCUDA_INLINE Triangle(int index, float start, float length, float ratio, bool antialias) {
    const float radius = antialias ? fmaxf(ratio, 1) : 1;
    center = fmaf(index + 0.5f, ratio, -0.5f) + start, slope = __fdividef(1, radius);
    first = fmaxf(floorf(center - radius) + 1, start), last = fminf(ceilf(center + radius), start + length) - 1;
  }

  GLCUDA_INLINE float unbounded_weight(int i) const { return fma_saturate(fabsf(i - center), -slope, 1); }
  GLCUDA_INLINE float weight(int i) const { return i > last ? 0 : unbounded_weight(i); }
};

// A Triangle applied to chroma that is interpolated linearly at each pixel, as weights of the chroma samples.
struct ChromaFilter {
  Triangle pixels;
  float scale, offset, limit;
  int first, last;

  // Pixel p has its chroma at sample p * scale + offset.
  GLCUDA_INLINE ChromaFilter(Triangle pixels, float scale, float offset, int sample_count)
      : pixels(pixels), scale(scale), offset(offset), limit(sample_count - 1), first(locate(pixels.first)), last(ceilf(locate(pixels.last))) {}

  GLCUDA_INLINE float locate(int pixel) const { return clamp(fmaf(pixel, scale, offset), 0.0f, limit); }

  GLCUDA_INLINE float weight(int sample) const {
    const int start = max(pixels.first, int(floorf(__fdividef(sample - 1 - offset, scale))) + 1);
    float sum = 0;
#pragma unroll
    for (int i = 0; i < 4; i++) sum = fmaf(pixels.weight(start + i), __saturatef(1 - fabsf(locate(start + i) - sample)), sum);
    return sum;
  }
};

// Adjacent destination pixels share most of their taps, so an antialiasing thread computes a run of them.
constexpr int run_length = 4;

// Sets means[i] to the weighted mean of read(index, line), where common filters index, in groups of GroupSize, and run[i] filters line.
// adapt takes the function from a line of samples to its weighted sum, and returns that function for a line of pixels.
template <int GroupSize, class Filter, class Read, class Adapt>
static GLCUDA_INLINE void apply_filters(float4 *means, const Filter &common, const Triangle *run, Read read, Adapt adapt) {
  float common_total = 0, run_totals[run_length];
#pragma unroll
  for (int i = 0; i < run_length; i++) means[i] = {};
  int first = common.first;
#pragma unroll 1
  do {
    float weights[GroupSize];
#pragma unroll
    for (int i = 0; i < GroupSize; i++) common_total += weights[i] = common.weight(first + i);
    auto sum_line = adapt([&](int line) {
      float4 sum = read(first, line) * weights[0];
#pragma unroll
      for (int i = 1; i < GroupSize; i++) sum = read(min(first + i, common.last), line) * weights[i] + sum;
      return sum;
    });
    float4 sums[run_length] = {}; // separate sums for each group keep the rounding error of a large filter small
#pragma unroll
    for (int i = 0; i < run_length; i++) run_totals[i] = 0;
#pragma unroll 1
    for (int line = run[0].first; line <= run[run_length - 1].last; line++) {
      const float4 value = sum_line(line);
#pragma unroll
      for (int i = 0; i < run_length; i++) {
        const float weight = run[i].unbounded_weight(line);
        // A NaN in data must not reach the run's other pixels, whose weight is 0 but for rounding.
        if (weight > 1e-6f) sums[i] = value * weight + sums[i];
        run_totals[i] += weight;
      }
    }
#pragma unroll
    for (int i = 0; i < run_length; i++) means[i] = means[i] + sums[i];
  } while ((first += GroupSize) <= common.last);
#pragma unroll
  for (int i = 0; i < run_length; i++) means[i] = means[i] * __fdividef(1, common_total * run_totals[i]);
}

// Returns chroma's sums at ascending lines of pixels. It interpolates those of two lines of samples, and computes each once.
template <class SumLine> static GLCUDA_INLINE auto interpolate_lines(const ChromaFilter &filter, SumLine sum_line) {
  return [=, index = filter.first - 1, before = float4{}, after = sum_line(filter.first)](int line) mutable {
    const float position = filter.locate(line);
    if (position >= index + 1) before = after, index++, after = sum_line(min(index + 1, int(filter.limit)));
    return mix(before, after, position - index);
  };
}

// A filter of at most N taps, with weights that sum to 1.
template <int N> struct alignas(N == 2 ? 16 : 8) Taps {
  int index[N];
  float weight[N];
};

// The taps of a filter that is not antialiased.
static GLCUDA_INLINE Taps<2> list_pixel_taps(const Triangle &filter) {
  const float first = filter.weight(filter.first), second = filter.weight(filter.first + 1), scale = __fdividef(1, first + second);
  return {{min(filter.first, filter.last), min(filter.first + 1, filter.last)}, {first * scale, second * scale}};
}

// The chroma samples that the taps of pixels interpolate.
static GLCUDA_INLINE Taps<3> list_chroma_taps(const Taps<2> &pixels, const ChromaFilter &filter) {
  Taps<3> taps;
#pragma unroll
  for (int i = 0; i < 3; i++) {
    const auto weigh = [&](int j) { return pixels.weight[j] * __saturatef(1 - fabsf(filter.locate(pixels.index[j]) - (filter.first + i))); };
    taps.index[i] = min(filter.first + i, filter.last), taps.weight[i] = weigh(0) + weigh(1);
  }
  return taps;
}

// Returns the weighted sum over the horizontal taps from Left and the vertical ones from Top, up to but without Right and Bottom.
template <int Left, int Right, int Top, int Bottom, int N, class Read> static GLCUDA_INLINE float4 apply_taps(const Taps<N> horizontal, const Taps<N> vertical, Read read) {
  float4 sum;
#pragma unroll
  for (int j = Top; j < Bottom; j++) {
    float4 row = read(horizontal.index[Left], vertical.index[j]) * horizontal.weight[Left];
#pragma unroll
    for (int i = Left + 1; i < Right; i++) row = read(horizontal.index[i], vertical.index[j]) * horizontal.weight[i] + row;
    sum = j > Top ? row * vertical.weight[j] + sum : row * vertical.weight[j];
  }
  return sum;
}

// Filters Count pixels of a column, whose vertical taps are Step apart. A third tap has weight only where a pixel's two taps lie on
// either side of a sample, which co-sited chroma never does, so those loads are conditional.
template <int Count, int Step, class Read> static GLCUDA_INLINE void apply_chroma_taps(float4 *sums, const Taps<3> horizontal, const Taps<3> *vertical, Read read) {
  float third_row_weights = 0;
#pragma unroll
  for (int i = 0; i < Count; i++) sums[i] = apply_taps<0, 2, 0, 2>(horizontal, vertical[i * Step], read), third_row_weights += vertical[i * Step].weight[2];
  if (third_row_weights > 0) {
#pragma unroll
    for (int i = 0; i < Count; i++) sums[i] = sums[i] + apply_taps<0, 2, 2, 3>(horizontal, vertical[i * Step], read);
  }
  if (horizontal.weight[2] > 0) {
#pragma unroll
    for (int i = 0; i < Count; i++) sums[i] = sums[i] + apply_taps<2, 3, 0, 3>(horizontal, vertical[i * Step], read);
  }
}
