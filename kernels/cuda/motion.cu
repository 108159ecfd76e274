// Motion from the camera, and motion blur after McGuire et al., "A Reconstruction Filter for Plausible Motion Blur".
#include "depth.cuh"
#include "texel.cuh"
using namespace glcuda;

// Three rows map (x, y, nearness, 1) to the homogeneous x, y and w of the same point in the previous frame.
struct CameraMotionArgs {
  float depth[5];
  float rows[12];
};

// replaces a depth value with the motion of a static point, in pixels.
GLCUDA_PIXEL(camera_motion, CameraMotionArgs) {
  const float nearness = to_nearness(args.depth, color.x);
  const auto row = [&](const float *m) { return fmaf(m[0], at.x, fmaf(m[1], at.y, fmaf(m[2], nearness, m[3]))); };
  // A point that was behind the camera comes from far outside the image.
  const float scale = 1 / fmaxf(row(args.rows + 8), 1e-9f);
  return {clamp(at.x - row(args.rows) * scale, -6e4f, 6e4f), clamp(at.y - row(args.rows + 4) * scale, -6e4f, 6e4f), 0, 0};
}

// A pixel's sweep is the vector from its center to one end of its blur, in pixels. A tile holds the longest sweep
// of its pixels, and in z the largest distance of another from that.
constexpr int tile = 16;

static GLCUDA_INLINE float length_squared(float x, float y) { return x * x + y * y; }

// Motion times scale is a sweep, of at most max_radius. A pixel spans ratio texels of depth and motion.
struct MotionSweepsArgs {
  float depth[5];
  float scale[2];
  float ratio[2];
  float max_radius;
};

// writes each pixel's sweep, nearness and sweep length, and then the tiles, from depth and motion. A warp covers a tile.
GLCUDA_TILED_KERNEL(motion_sweeps, MotionSweepsArgs, 32, 4, 4 * tile, tile) {
  constexpr int width = tile / 2;
  const int tile_x = blockIdx.x * 4 + threadIdx.y, x = tile_x * tile + threadIdx.x / tile * width, y = blockIdx.y * tile + threadIdx.x % tile;
  float4 sweeps[width];
  float3 longest = {};
#pragma unroll
  for (int i = 0; i < width; i++) {
    const int u = (x + i + 0.5f) * args.ratio[0], v = (y + 0.5f) * args.ratio[1];
    const float4 motion = load<1>(u, v);
    float dx = motion.x * args.scale[0], dy = motion.y * args.scale[1];
    if (!(fabsf(dx) + fabsf(dy) < 1e18f)) dx = dy = 0;
    const float length = sqrtf(length_squared(dx, dy)), scale = length > args.max_radius ? args.max_radius / length : 1;
    sweeps[i] = {dx * scale, dy * scale, load_nearness<0>(args.depth, u, v), length * scale};
    if (sweeps[i].w > longest.z) longest = {sweeps[i].x, sweeps[i].y, sweeps[i].w};
  }
  store_row<width>(x, y, sweeps);
#pragma unroll
  for (int lanes = 16; lanes > 0; lanes /= 2) {
    const float3 other = {__shfl_xor_sync(~0u, longest.x, lanes), __shfl_xor_sync(~0u, longest.y, lanes), __shfl_xor_sync(~0u, longest.z, lanes)};
    if (threadIdx.x & lanes ? other.z >= longest.z : other.z > longest.z) longest = other; // both lanes break a tie alike
  }
  float deviation = 0;
#pragma unroll
  for (int i = 0; i < width; i++) deviation = fmaxf(deviation, length_squared(sweeps[i].x - longest.x, sweeps[i].y - longest.y));
#pragma unroll
  for (int lanes = 16; lanes > 0; lanes /= 2) deviation = fmaxf(deviation, __shfl_xor_sync(~0u, deviation, lanes));
  if (threadIdx.x == 0) store<1>(tile_x, blockIdx.y, {longest.x, longest.y, sqrtf(deviation), longest.z});
}

// No sweep crosses more than reach tiles.
struct MotionTilesArgs {
  int reach;
};

// extends each tile to the sweeps that can enter it. The deviation covers all tiles that its own sweeps can enter.
TEXEL_KERNEL(motion_tiles, MotionTilesArgs) {
  const int2 at = texel();
  const float4 own = load(at.x, at.y);
  float4 longest = own;
  float deviation = 0;
#pragma unroll 1
  for (int dy = -args.reach; dy <= args.reach; dy++) {
#pragma unroll 5
    for (int dx = -args.reach; dx <= args.reach; dx++) {
      const float4 other = load(at.x + dx, at.y + dy);
      const float gap_x = (abs(dx) - 1) * tile, gap_y = (abs(dy) - 1) * tile;
      // The separating axes of a segment and a square: x, y, and the segment's normal.
      const bool enters = fabsf(other.x) >= gap_x && fabsf(other.y) >= gap_y && fabsf(dx * other.y - dy * other.x) <= 1.01f * (fabsf(other.x) + fabsf(other.y));
      if (enters && other.w > longest.w) longest = other;
      if (fmaxf(gap_x, gap_y) < fmaxf(own.w, other.w)) deviation = fmaxf(deviation, other.z + sqrtf(length_squared(other.x - own.x, other.y - own.y)));
    }
  }
  store(at.x, at.y, {longest.x, longest.y, deviation, longest.w});
}

struct MotionBlurArgs {
  float samples;
};

// Calls visit(x, y, distance) for evenly spaced pixels from -sweep to sweep around the thread's, and returns their number.
template <class F> static GLCUDA_INLINE float sample_sweep(float4 sweep, float max_count, F visit) {
  const int2 at = texel();
  const float count = fminf(2 * ceilf(2 * sweep.w), max_count), step = 2 / count;
  // Where samples are more than a pixel apart, noise replaces the steps between them. Pairs of rows share it, which keeps fetches coherent.
  const float noise = int(at.x * 0x9e3779b9u + (at.y >> 1) * 0x6a09e668u) * (1 / 4294967296.0f);
  float t = fmaf(fmaf(noise, __saturatef(sweep.w * step - 1), 0.5f), step, -1);
#pragma unroll 4
  for (int i = 0; i < int(count); i++, t += step) visit(at.x + __float2int_rn(t * sweep.x), at.y + __float2int_rn(t * sweep.y), fabsf(t) * sweep.w);
  return count;
}

// blurs each pixel along its own sweep, and covers it with the nearer surfaces that pass over it. It reads the color, sweeps and tiles.
TEXEL_KERNEL(motion_blur, MotionBlurArgs) {
  constexpr float min_radius = 0.5f; // a shorter sweep stays inside its pixel
  const int x = texel().x, y = texel().y;
  const float4 longest = load<2>(x / tile, y / tile), own = load<1>(x, y);
  float4 result = load(x, y), sum = {};
  if (longest.w <= min_radius) return store(x, y, result);
  if (longest.z < fmaxf(min_radius, 0.125f * longest.w)) { // everything nearby moves alike, so depth does not matter
    if (own.w > min_radius) {
      const float count = sample_sweep(own, args.samples, [&](int x, int y, float) { sum = sum + load(x, y); });
      result = sum * (1 / count);
    }
    return store(x, y, result);
  }

  // At equal depth, the faster surface is in front.
  const auto occludes = [&](float4 other) { return is_in_front(other.z, own.z) || !is_in_front(own.z, other.z) && other.w > own.w + 1; };
  if (own.w > min_radius) {
    float total = 0;
    sample_sweep(own, args.samples, [&](int x, int y, float) {
      const float weight = !occludes(load<1>(x, y));
      sum = load(x, y) * weight + sum, total += weight;
    });
    if (total > 0) result = sum * (1 / total);
  }
  float4 front = {};
  float coverage = 0;
  const float2 direction = {longest.x / longest.w, longest.y / longest.w};
  const float count = sample_sweep(longest, args.samples, [&](int x, int y, float distance) {
    const float4 other = load<1>(x, y);
    const float radius = fabsf(other.x * direction.x + other.y * direction.y);
    if (!occludes(other) || radius <= min_radius || distance > 1.002f * radius) return;
    const float weight = longest.w / radius; // a slower surface spends more of the exposure on each pixel
    front = load(x, y) * weight + front, coverage += weight;
  });
  store(x, y, result * __saturatef(1 - coverage / count) + front * (1 / fmaxf(coverage, count)));
}
