#include "glcuda.cuh"
using namespace glcuda;

struct NoiseArgs {
  float amplitude;
  unsigned seed;
};

// multiplies linear RGB by 1 + amplitude * n, with n white noise that is triangular between -1 and 1.
GLCUDA_PIXEL(grain, NoiseArgs) {
  const unsigned bits = hash(at.x + at.y * 0x9e3779b9u + args.seed);
  const int noise = int(bits >> 16) - int(bits & 0xffff);
  return scale_rgb(color, fmaf(noise, args.amplitude * (1.0f / 65536), 1));
}

// Uniform between -1/2 and 1/2, times the amplitude: Martin Roberts's R2 sequence, which has little low-frequency energy.
static GLCUDA_INLINE float dither_offset(Pixel at, const NoiseArgs &args) {
  const int noise = at.x * 0xc13fa9a9u + at.y * 0x91e10da5u + args.seed;
  return noise * (args.amplitude * (1.0f / 4294967296.0f));
}

// adds noise of up to half the amplitude, which must be at most 1/15. A value below sRGB's linear segment then stays negative.
GLCUDA_PIXEL(dither, NoiseArgs) {
  const float offset = dither_offset(at, args);
  return map_rgb(color, [=](float v) { return v + offset; });
}

// is dither for any amplitude. The linker keeps the mirrored sRGB curve before it.
GLCUDA_PIXEL(dither_coarse, NoiseArgs) { return dither_body(color, at, args); }

// is dither for a float output, which does not clamp: it makes no value negative, and leaves negative ones unchanged.
GLCUDA_PIXEL(dither_float, NoiseArgs) {
  const float offset = dither_offset(at, args);
  return map_rgb(color, [=](float v) { return v < 0 ? v : fmaxf(v + offset, 0); });
}

// changes linear RGB as dither_float changes its sRGB values, for an amplitude up to 1/255.
GLCUDA_PIXEL(dither_linear, NoiseArgs) {
  const float offset = dither_offset(at, args);
  return map_rgb(color, [=](float v) {
    // The curve multiplies v by (1 + t)^2.4, with t below 0.02.
    const float t = offset * (1 / 1.055f) * __powf(v, -1 / 2.4f);
    const float curve = fmaf(v * t, fmaf(t, 1.68f, 2.4f), v);
    return v < 0 ? v : v <= 0.0031308f ? fma_saturate(offset, 1 / 12.92f, v) : curve;
  });
}
