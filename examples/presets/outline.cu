#include "glcuda_effect.cuh"
using namespace glcuda;

GLCUDA_PARAMS(outline, OutlineArgs,
  GLCUDA_INT(thickness, 1, 8, 1, "half the width of a line, in pixels")
  GLCUDA_FLOAT(gap, 0.001f, 1, 0.02f, "the step in depth that is an edge, as a fraction of the distance")
  GLCUDA_FLOAT(crease, 1, 180, 50, "the angle between normals that is an edge, in degrees")
  GLCUDA_FLOAT3(ink, 0, 16, 0, 0, 0, "the line's color, in linear RGB")
  GLCUDA_CAMERA(camera)
  GLCUDA_INPUT(depth)
  GLCUDA_INPUT(normal))
GLCUDA_PIXEL(outline, OutlineArgs) {
  const float3 position = view_position(args.camera, at.x, at.y), normal = rgb(load<1>(at.x, at.y));
  const bool background = is_background(args.camera, at.x, at.y);
  const float min_cosine = __cosf(args.crease * (3.14159265f / 180));
  bool is_edge = false;
  for (int i = 0; i < 4; i++) {
    const int step = i & 1 ? args.thickness : -args.thickness, x = at.x + (i < 2 ? step : 0), y = at.y + (i < 2 ? 0 : step);
    if (is_background(args.camera, x, y) != background) is_edge = true;
    if (background || x < 0 || y < 0 || x >= at.width || y >= at.height) continue;
    // The gap is measured from the surface's tangent plane, so a floor at a grazing angle has none.
    const float gap = fabsf(dot(view_position(args.camera, x, y) - position, normal));
    if (gap > args.gap * -position.z || dot(rgb(load<1>(x, y)), normal) < min_cosine) is_edge = true;
  }
  return is_edge ? rgba(args.ink, color.w) : color;
}
