// Geometry from a depth buffer, for any projection and depth convention that stage.Camera describes.
// Input is the depth's slot, and (x, y) one of its texels. Edges clamp.
// View space is GL's: x is right, y is up, and the camera looks along -z.
#pragma once
#include "depth_slope.cuh"
#include "glcuda_vector.cuh"

namespace glcuda {

// The frame's camera, as a member of an argument struct: see GLCUDA_CAMERA, or stage.CameraArgs in Go.
struct Camera {
  float depth[5]; // as depth.cuh describes
  int perspective;
  float center[2], half_size[2]; // the image's extent in view space: at a distance of 1, if it is a perspective
};

// Whether a texel is at the far plane, where nothing was drawn.
template <int Input = 0> GLCUDA_INLINE bool is_background(const Camera &camera, int x, int y) {
  return load_nearness<Input>(camera.depth, x, y) == 0;
}

// The distance along the view's axis. It is finite, even with an infinite far plane.
template <int Input = 0> GLCUDA_INLINE float linear_depth(const Camera &camera, int x, int y) {
  return distance_at(camera.depth, load_nearness<Input>(camera.depth, x, y));
}

// The view-space x and y of a texel's center: at a distance of 1, if it is a perspective.
template <int Input = 0> GLCUDA_INLINE float2 image_plane_position(const Camera &camera, int x, int y) {
  const int2 s = size<Input>();
  return {camera.center[0] + camera.half_size[0] * (2 * x + 1 - s.x) / s.x, camera.center[1] + camera.half_size[1] * (2 * y + 1 - s.y) / s.y};
}

template <int Input = 0> GLCUDA_INLINE float3 view_position(const Camera &camera, int x, int y) {
  const float distance = linear_depth<Input>(camera, x, y);
  const float2 p = image_plane_position<Input>(camera, x, y) * (camera.perspective ? distance : 1);
  return {p.x, p.y, -distance};
}

// The surface's unit normal in view space. It is exact on a plane, up to its silhouette. The background's is (0, 0, 1).
template <int Input = 0> GLCUDA_INLINE float3 normal_from_depth(const Camera &camera, int x, int y) {
  const int2 s = size<Input>();
  x = clamp(x, 0, s.x - 1), y = clamp(y, 0, s.y - 1);
  const float nearness = load_nearness<Input>(camera.depth, x, y);
  if (nearness == 0) return {0, 0, 1};
  const float rate = 2 * nearness_rate(camera.depth, nearness) * (camera.perspective ? distance_at(camera.depth, nearness) : 1);
  const float2 tilt = {nearness_slope<Input>(camera.depth, x, y, 1, 0, nearness) * s.x / (rate * camera.half_size[0]),
                       nearness_slope<Input>(camera.depth, x, y, 0, 1, nearness) * s.y / (rate * camera.half_size[1])};
  return normalize(float3{-tilt.x, -tilt.y, camera.perspective ? 1 - dot(tilt, image_plane_position<Input>(camera, x, y)) : 1});
}

} // namespace glcuda
