#include "glcuda_effect.cuh"
using namespace glcuda;

GLCUDA_PARAMS(fog, FogArgs,
  GLCUDA_FLOAT(density, 0, 1, 0.04f, "the extinction per unit of distance")
  GLCUDA_FLOAT(start, 0, 1000, 2, "the distance from the camera at which the fog starts")
  GLCUDA_FLOAT(end, 0, 1e6f, 40, "the distance at which it ends, so that the sky shows through")
  GLCUDA_FLOAT3(tint, 0, 16, 0.2f, 0.16f, 0.26f, "the fog's color, in linear RGB")
  GLCUDA_CAMERA(camera)
  GLCUDA_INPUT(depth))
GLCUDA_PIXEL(fog, FogArgs) {
  const float distance = length(view_position(args.camera, at.x, at.y));
  const float transmittance = __expf(-args.density * fmaxf(fminf(distance, args.end) - args.start, 0));
  return rgba(mix(args.tint, rgb(color), transmittance), color.w);
}
