#include "glcuda.cuh"
using namespace glcuda;

// With d the squared distance from the center in pixels, darkening goes from 0 to 1 as d * slope + offset does.
struct VignetteArgs {
  float center[2];
  float slope;
  float offset;
  float strength;
};

// The part of a pixel's color that remains.
static GLCUDA_INLINE float transmittance(Pixel at, const VignetteArgs &args) {
  const float dx = at.x - args.center[0], dy = at.y - args.center[1];
  const float t = fma_saturate(dx * dx, args.slope, fmaf(dy * dy, args.slope, args.offset));
  return fmaf(t * t, fmaf(t, 2 * args.strength, -3 * args.strength), 1);
}

// darkens the image toward the corners.
GLCUDA_PIXEL(vignette, VignetteArgs) { return scale_rgb(color, transmittance(at, args)); }

// The fields of VignetteArgs, and a color.
struct VignetteColorArgs {
  float center[2];
  float slope;
  float offset;
  float strength;
  float color[3];
};

// fades the image to a color toward the corners.
GLCUDA_PIXEL(vignette_color, VignetteColorArgs) {
  const float kept = transmittance(at, {{args.center[0], args.center[1]}, args.slope, args.offset, args.strength});
  return scale_rgb(color, kept) + float4{args.color[0], args.color[1], args.color[2], 0} * (1 - kept);
}
