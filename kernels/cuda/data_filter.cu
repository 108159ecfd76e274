// Filters for data that may hold NaN or infinities. A texel affects only the outputs whose window contains it.
#include "glcuda.cuh"
using namespace glcuda;

// The texel at distance d, up to the radius, has the weight scale * 2^(falloff * d^2). The axis is 0 for x and 1 for y.
// For an extremum, scale is 1 for the maximum and -1 for the minimum.
struct DataLineArgs {
  int axis;
  int radius;
  float falloff;
  float scale;
};

// Four outputs along the axis share their loads. join(result, texel, weight) adds a texel to a result.
template <class Join> static GLCUDA_INLINE void filter_line(const DataLineArgs &args, float4 initial, float final_scale, Join join) {
  const int dx = 1 - args.axis, dy = args.axis;
  const int along = threadIdx.y * 4, across = threadIdx.x;
  const int x = blockIdx.x * 16 + (dx ? along : across), y = blockIdx.y * 16 + (dx ? across : along);
  if (x >= size().x || y >= size().y) return;
  float4 results[4] = {initial, initial, initial, initial};
  float weights[4] = {};
#pragma unroll 2
  for (int d = -args.radius; d <= args.radius + 3; d++) {
    const float4 texel = load(x + d * dx, y + d * dy);
    weights[3] = weights[2], weights[2] = weights[1], weights[1] = weights[0];
    weights[0] = args.scale * fmaxf(exp2f(args.falloff * d * d), 1e-30f); // a weight of 0 would turn an infinity into NaN
#pragma unroll
    for (int i = 0; i < 4; i++)
      if (abs(d - i) <= args.radius) results[i] = join(results[i], texel, weights[i]);
  }
#pragma unroll
  for (int i = 0; i < 4; i++) store(x + i * dx, y + i * dy, results[i] * final_scale);
}

// takes weighted sums along one axis.
GLCUDA_TILED_KERNEL(data_sum, DataLineArgs, 16, 4, 16, 16) {
  filter_line(args, float4{}, 1, [](float4 sum, float4 texel, float weight) { return texel * weight + sum; });
}

static GLCUDA_INLINE bool is_nan(float v) { return __float_as_uint(v) << 1 > 0xff000000u; }

// takes the maximum or minimum along one axis, which is NaN if any value is.
GLCUDA_TILED_KERNEL(data_extremum, DataLineArgs, 16, 4, 16, 16) {
  const float lowest = __uint_as_float(0xff800000u);
  filter_line(args, float4{lowest, lowest, lowest, lowest}, args.scale, [&](float4 a, float4 texel, float) {
    const float4 b = texel * args.scale;
    const auto larger = [](float u, float v) { return is_nan(v) || (!is_nan(u) && v > u) ? v : u; };
    return float4{larger(a.x, b.x), larger(a.y, b.y), larger(a.z, b.z), larger(a.w, b.w)};
  });
}

// is NaN in each channel where input 0 is.
GLCUDA_PIXEL(copy_nan, NoArgs) {
  const float4 mask = load(at.x, at.y);
  const auto select = [](float m, float v) { return is_nan(m) ? m : v; };
  return {select(mask.x, color.x), select(mask.y, color.y), select(mask.z, color.z), select(mask.w, color.w)};
}
