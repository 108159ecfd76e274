// Functions as users write them.
#include "glcuda.cuh"
using namespace glcuda;

struct TintArgs {
  float red, green, blue;
};

GLCUDA_PIXEL(tint, TintArgs) { return {color.x * args.red, color.y * args.green, color.z * args.blue, color.w}; }

GLCUDA_PIXEL(invert, NoArgs) {
  return map_rgb(color, [](float v) { return 1 - v; });
}

GLCUDA_PIXEL(logarithm, NoArgs) {
  return map_rgb(color, [](float v) { return -__log2f(v); });
}

GLCUDA_PIXEL(masked, NoArgs) { return scale_rgb(color, load(at.x, at.y).x); }

struct CropArgs {
  int left, bottom;
};

GLCUDA_KERNEL(crop, CropArgs) {
  each_pixel([&](Pixel at) { return load(at.x + args.left, at.y + args.bottom); });
}

GLCUDA_KERNEL(shift_half_texel, NoArgs) {
  each_pixel([](Pixel at) { return sample(at.x + 1.0f, at.y + 1.0f); });
}

GLCUDA_KERNEL(ramp, NoArgs) {
  each_pixel([](Pixel at) { return float4{float(at.x) / at.width, float(at.y) / at.height, frame().time, 1}; });
}
