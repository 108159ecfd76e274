// Level 1 of the pyramid that bloom.cuh describes, and mixing the glow into the image.
#include "strip.cuh"
using namespace glcuda;

static GLCUDA_INLINE float peak_of(float4 c) { return fmaxf(fmaxf(c.x, c.y), c.z); }

// The fraction of a color that is above the threshold. The reciprocal stays finite, so a threshold of 0 gives 1.
static GLCUDA_INLINE float fraction_above(float4 c, float threshold) {
  return fma_saturate(-threshold, 1 / fmaxf(peak_of(c), 1e-37f), 1);
}

// A texel of luminance l has the weight 1 / (1 + damping * l) in Karis's average, which suppresses fireflies.
struct BloomPrefilterArgs {
  float threshold;
  float damping;
};

constexpr int strip_width = 8;

// The lanes of rows 2y and 2y + 1 each hold a part of two adjacent outputs. This returns the whole of the left one in the even
// row's lane, and of the right one in the odd row's, so that both lanes store, and adjacent texels are stored together.
static GLCUDA_INLINE float sum_row_pair(int y, float left, float right) {
  return (y & 1 ? right : left) + __shfl_sync(~0u, y & 1 ? left : right, threadIdx.x + (y & 1 ? -1 : 1));
}

// The same for red, green and blue. Alpha is 0.
static GLCUDA_INLINE float4 sum_row_pair(int y, float4 left, float4 right) {
  return {sum_row_pair(y, left.x, right.x), sum_row_pair(y, left.y, right.y), sum_row_pair(y, left.z, right.z), 0};
}

// The sums over one output's 4×4 texels: the thresholded color, with the Karis weights in w, and the Karis-weighted luminance.
struct PrefilterSum {
  float4 color;
  float luminance;
  GLCUDA_INLINE PrefilterSum operator*(float s) const { return {color * s, luminance * s}; }
  GLCUDA_INLINE PrefilterSum operator+(PrefilterSum b) const { return {color + b.color, luminance + b.luminance}; }
  template <class F> GLCUDA_INLINE PrefilterSum map(F f) const { return {{f(color.x), f(color.y), f(color.z), f(color.w)}, f(luminance)}; }
};

// computes level 1: it halves the thresholded image with the weights 1, 3, 3, 1 along each axis, and scales each texel
// down to the luminance of Karis's average. Alpha is that scale: the fraction of the texel's energy that is scattered.
GLCUDA_TILED_KERNEL(bloom_prefilter, BloomPrefilterArgs, 32, strip_warps, strip_warps * strip_width / 2, 15) {
  const Strip<1, strip_width> strip;
  PrefilterSum t[strip_width + 2], parts[strip_width / 2];
#pragma unroll
  for (int i = 0; i < strip_width + 2; i++) {
    const float4 c = strip.texels[i];
    const float l = fmaxf(luminance(c), 0), weight = 1 / fmaf(l, args.damping, 1);
    t[i] = {{c.x, c.y, c.z, weight}, l * weight};
  }
  if (args.threshold > 0) {
#pragma unroll
    for (int i = 0; i < strip_width + 2; i++) {
      const float fraction = fraction_above(t[i].color, args.threshold);
      t[i] = {scale_rgb(t[i].color, fraction), t[i].luminance * fraction};
    }
  }
  // At an odd size the last output covers one texel, so it takes its first two taps twice.
  const float row_weight = (strip.y | 1) != size().y ? 1.0f / 64 : strip.y & 1 ? 0 : 2.0f / 64;
#pragma unroll
  for (int i = 0; i < strip_width / 2; i++) {
    const float last_column = strip.x + 2 * i + 1 == size().x;
    const PrefilterSum row = (t[2 * i + 1] + t[2 * i + 2]) * 3 + t[2 * i] * (1 + last_column) + t[2 * i + 3] * (1 - last_column);
    // The lanes of rows 2y and 2y + 1 each add their outer neighbor.
    parts[i] = row * (3 * row_weight) + row.map([](float v) { return __shfl_xor_sync(~0u, v, 1); }) * row_weight;
  }
#pragma unroll
  for (int i = 0; i < strip_width / 2; i += 2) {
    const PrefilterSum left = parts[i], right = parts[i + 1];
    const float4 color = sum_row_pair(strip.y, left.color, right.color);
    const float limit = luminance(color) * sum_row_pair(strip.y, left.color.w, right.color.w);
    const float average = sum_row_pair(strip.y, left.luminance, right.luminance), scale = average < limit ? average / limit : 1;
    if (strip.is_inner()) store(strip.x / 2 + i + (strip.y & 1), strip.y >> 1, {color.x * scale, color.y * scale, color.z * scale, scale});
  }
}

struct BloomMixArgs {
  float threshold;
  float strength;
};

// What a pixel gains from the glow, less what it contributed. Bilinear upsampling is the transpose of bloom_prefilter's
// filter, so the sampled alpha is exactly the fraction of this pixel that went into level 1.
static GLCUDA_INLINE float4 net_gain(float4 color, Pixel at, float fraction) {
  const float4 glow = intrinsic::filter<0>(fmaf(at.x, 0.5f, 0.25f), fmaf(at.y, 0.5f, 0.25f));
  return glow - color * (glow.w * fraction);
}

// replaces part of the color above the threshold with the glow, which is input 0 at half the size.
GLCUDA_PIXEL(bloom_mix, BloomMixArgs) {
  const float4 c = net_gain(color, at, fraction_above(color, args.threshold)) * args.strength + color;
  return {c.x, c.y, c.z, color.w};
}

// is bloom_mix for a threshold of 0.
GLCUDA_PIXEL(bloom_mix_all, BloomMixArgs) {
  const float4 c = net_gain(color, at, 1) * args.strength + color;
  return {c.x, c.y, c.z, color.w};
}

// is bloom_mix where alpha is coverage. Alpha rises by the largest gain of any channel, up to 1.
GLCUDA_PIXEL(bloom_mix_coverage, BloomMixArgs) {
  const float4 gain = net_gain(color, at, fraction_above(color, args.threshold)) * args.strength, c = gain + color;
  return {c.x, c.y, c.z, fmaxf(color.w, __saturatef(color.w + peak_of(gain)))};
}
