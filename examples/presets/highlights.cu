#include "glcuda_effect.cuh"
using namespace glcuda;

GLCUDA_PARAMS(highlights, HighlightsArgs,
  GLCUDA_FLOAT(threshold, 0, 100, 1, "the luminance that is subtracted")
  GLCUDA_FLOAT(gain, 0, 100, 1, "multiplies the rest"))
GLCUDA_PIXEL(highlights, HighlightsArgs) {
  const float level = luminance(color);
  return scale_rgb(color, level > args.threshold ? args.gain * (1 - args.threshold / level) : 0);
}
