// Filters over 3×3 pixels.
#include "footprint.cuh"
#include "strip.cuh"
using namespace glcuda;

constexpr int width = 8;

struct SharpenArgs {
  float amount;
  float min_alpha;
};

// adds amount times the difference between a pixel and the mean of its eight neighbors.
STRIP_KERNEL(sharpen, SharpenArgs, 1, width) {
  const float4 *t = strip.texels;
  float4 result[width];
#pragma unroll
  for (int i = 0; i < width; i++) {
    const float4 row = t[i | 1] + t[(i | 1) + 1] + t[i % 2 ? i + 2 : i];
    const float4 all = from_row<-1>(row) + row + from_row<1>(row);
    result[i] = raise_alpha(t[i + 1] * (1 + args.amount * 1.125f) + all * (args.amount * -0.125f), args.min_alpha);
  }
  strip.store(result);
}

struct SobelArgs {
  float gain;
};

// computes the length of each color channel's Sobel gradient, times a gain. Sobel's two masks are the sum and
// the difference of the diagonal differences between sums of 2×2 pixels, so their length is sqrt(2) times that of those.
STRIP_KERNEL(sobel, SobelArgs, 1, 12) {
  constexpr int width = Strip::width;
  float4 below[width + 1], above[width + 1], result[width];
#pragma unroll
  for (int i = 0; i < width + 1; i++) {
    const float4 pair = strip.texels[i] + strip.texels[i + 1];
    below[i] = pair + map_rgb(pair, from_row<-1, float>);
    above[i] = map_rgb(below[i], from_row<1, float>);
  }
#pragma unroll
  for (int i = 0; i < width; i++) {
    const float4 rising = above[i + 1] - below[i], falling = above[i] - below[i + 1];
    const auto length = [&](float a, float b) { return sqrtf(a * a + b * b) * (args.gain * 1.41421356f); };
    result[i] = {length(rising.x, falling.x), length(rising.y, falling.y), length(rising.z, falling.z), strip.texels[i + 1].w};
  }
  strip.store(result);
}

template <class Strip, class Pick> static GLCUDA_INLINE void extreme(const Strip &strip, Pick pick) {
  const auto join = [=](float4 a, float4 b) {
    return float4{pick(a.x, b.x), pick(a.y, b.y), pick(a.z, b.z), pick(a.w, b.w)};
  };
  const float4 *t = strip.texels;
  float4 result[width];
#pragma unroll
  for (int i = 0; i < width; i++) {
    const float4 row = join(join(t[i | 1], t[(i | 1) + 1]), t[i % 2 ? i + 2 : i]);
    result[i] = join(join(from_row<-1>(row), row), from_row<1>(row));
  }
  strip.store(result);
}

// takes each channel's maximum over 3×3 pixels.
STRIP_KERNEL(maximum_1, NoArgs, 1, width) {
  extreme(strip, [](float a, float b) { return fmaxf(a, b); });
}

// takes each channel's minimum over 3×3 pixels.
STRIP_KERNEL(minimum_1, NoArgs, 1, width) {
  extreme(strip, [](float a, float b) { return fminf(a, b); });
}
