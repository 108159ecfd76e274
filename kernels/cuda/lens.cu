#include "glcuda.cuh"
using namespace glcuda;

// A pixel at offset d from the center shows the input at d * (zoom + curvature * |d|^2).
// Red lies farther out by the fraction aberration, and blue farther in.
struct LensArgs {
  float zoom;
  float curvature;
  float aberration;
  float min_alpha;
};

// applies radial distortion and lateral chromatic aberration.
GLCUDA_KERNEL(lens, LensArgs) {
  const int2 first = quad(), s = output_size();
  if (first.x >= s.x || first.y >= s.y) return;
  const auto distort = [&](int i, auto filter) {
    const float cx = 0.5f * s.x, cy = 0.5f * s.y, dx = first.x + i + 0.5f - cx, dy = first.y + 0.5f - cy;
    const float scale = fmaf(dx * dx + dy * dy, args.curvature, args.zoom);
    const auto sample_at = [&](float factor) { return filter(fmaf(dx, factor, cx), fmaf(dy, factor, cy)); };
    float4 c = sample_at(scale);
    if (args.aberration != 0) c.x = sample_at(scale * (1 + args.aberration)).x, c.z = sample_at(scale * (1 - args.aberration)).z;
    return c;
  };
  // This is sample() with one test for all four pixels, which keeps their fetches in flight together.
  float4 c[4];
  float magnitude = 0;
#pragma unroll
  for (int i = 0; i < 4; i++) c[i] = distort(i, [](float x, float y) { return intrinsic::filter<0>(x, y); });
#pragma unroll
  for (int i = 0; i < 4; i++) magnitude += intrinsic::sum_magnitudes(c[i]), c[i].w = fmaxf(c[i].w, args.min_alpha);
  if (magnitude < intrinsic::max_color) return store_row<4>(first.x, first.y, c);
#pragma unroll 1
  for (int i = 0; i < 4; i++) store(first.x + i, first.y, distort(i, [](float x, float y) { return sample<0>(x, y); }));
}
