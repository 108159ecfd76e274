// Functions that use glcuda_effect.cuh, for the tests of stage.Kernel.
#include "glcuda_effect.cuh"
using namespace glcuda;

constexpr float half = 0.5f;

// A source's own operator takes precedence over the header's.
GLCUDA_INLINE float2 operator/(float2 a, float2) { return a; }

GLCUDA_PARAMS(affine, AffineArgs,
  GLCUDA_FLOAT(gain, 0, 4, half * 4, "multiplies 100% of \"color\", ×")
  GLCUDA_FLOAT4(bias, -1, 1, 0.25f, 0, 0, 0, "is added")
  GLCUDA_INT(width, -3, 9, 1, "is added to blue")
  GLCUDA_FLOAT2(pairScale, 0, 2, 1, 1, "multiplies red and green")
  GLCUDA_BOOL(negate, false, "negates the result")
  GLCUDA_CHOICE(curve, "none decode encode", 0, "an sRGB conversion")
  GLCUDA_FLOAT3(tint, 0, 1, 1, 1, 1, "multiplies the result"))
GLCUDA_PIXEL(affine, AffineArgs) {
  if (args.curve) color = args.curve == 1 ? srgb_to_linear(color) : linear_to_srgb(color);
  float3 c = args.gain * rgb(color) + rgb(args.bias);
  const float2 scale = args.pairScale / float2{9, 9};
  c *= float3{scale.x, scale.y, 1};
  c += cross({1, 0, 0}, {0, float(args.width), 0});
  return rgba((args.negate ? -c : c) * args.tint, color.w);
}

GLCUDA_PARAMS(geometry, GeometryArgs,
  GLCUDA_BOOL(normal, false, "gives the normal, not the position")
  GLCUDA_CAMERA(camera)
  GLCUDA_INPUT(depth))
GLCUDA_PIXEL(geometry, GeometryArgs) {
  return rgba(args.normal ? normal_from_depth(args.camera, at.x, at.y) : view_position(args.camera, at.x, at.y), 1);
}

GLCUDA_PARAMS(shift, ShiftArgs,
  GLCUDA_FLOAT2(offset, -9, 9, 0, 0, "in texture coordinates")
  GLCUDA_CHOICE(wrap, "clamp repeat mirror border", 0, "what lies outside"))
GLCUDA_KERNEL(shift, ShiftArgs) {
  each_pixel([&](Pixel at) { return sample_uv(to_uv(at) + args.offset, Wrap(args.wrap)); });
}
