#include "glcuda.cuh"
using namespace glcuda;

struct Affine {
  float gain, offset;
};

GLCUDA_PIXEL(affine, Affine) {
  return map_rgb(color, [&](float v) { return v * args.gain + args.offset; });
}

GLCUDA_PIXEL(masked, NoArgs) { return scale_rgb(color, load<0>(at.x, at.y).x); }

GLCUDA_KERNEL(shift, int) {
  each_pixel([&](Pixel at) { return load(at.x + args, at.y); });
}

GLCUDA_KERNEL(pattern, NoArgs) {
  each_pixel([](Pixel at) { return make_float4(at.x, at.y, frame().time, frame().seed); });
}

GLCUDA_KERNEL(sum, int) {
  each_pixel([&](Pixel at) { return args ? load<0>(at.x, at.y) + load<1>(at.x, at.y) : load<0>(at.x, at.y); });
}

GLCUDA_TILED_KERNEL(count, float, 1, 1, 1, 1) { *buffer<float>() += args; }

GLCUDA_PIXEL(counted, NoArgs) { return {*buffer<float>(), color.y, color.z, color.w}; }

GLCUDA_PIXEL(peek, unsigned long long) { return scale_rgb(color, *static_cast<float *>(__cvta_global_to_generic(args))); }

// Filters halfway to the next texel on both axes, where the weights are exact.
GLCUDA_KERNEL(interpolate, NoArgs) {
  each_pixel([](Pixel at) { return sample(at.x + 1.0f, at.y + 1.0f); });
}
