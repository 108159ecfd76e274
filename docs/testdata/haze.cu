#include "glcuda_effect.cuh"
using namespace glcuda;

GLCUDA_PARAMS(haze, HazeArgs,
  GLCUDA_FLOAT(density, 0, 1, 0.05f, "the extinction per unit of distance")
  GLCUDA_FLOAT3(tint, 0, 4, 0.5f, 0.6f, 0.7f, "the color at infinity")
  GLCUDA_CAMERA(camera)
  GLCUDA_INPUT(depth))

GLCUDA_PIXEL(haze, HazeArgs) {
  const float distance = length(view_position(args.camera, at.x, at.y));
  return rgba(mix(args.tint * color.w, rgb(color), expf(-args.density * distance)), color.w);
}
