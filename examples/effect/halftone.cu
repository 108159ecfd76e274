#include "glcuda.cuh"

struct HalftoneArgs {
  float pitch, sine, cosine;
};

// Prints each channel as a screen of dots, whose area follows its linear value.
GLCUDA_PIXEL(halftone, HalftoneArgs) {
  const float x = at.x + 0.5f, y = at.y + 0.5f;
  const float u = (x * args.cosine + y * args.sine) / args.pitch, v = (y * args.cosine - x * args.sine) / args.pitch;
  const float threshold = 0.5f - 0.25f * (cospif(2 * u) + cospif(2 * v));
  return glcuda::map_rgb(color, [&](float value) { return __saturatef((value - threshold) * args.pitch + value); });
}
