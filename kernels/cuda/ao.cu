// Ambient occlusion, after Jimenez et al., "Practical Realtime Strategies for Accurate Indirect Occlusion".
// It is computed at every other pixel of every other row. Such a texel holds the visibility, the nearness, and
// its gradient per pixel in x and in y, which defines the surface's plane.
#include "depth_slope.cuh"
#include "texel.cuh"
using namespace glcuda;

// Pixel p lies at (p * pixel_size + corner) * w, where w is the distance in a perspective view and otherwise 1.
struct AOArgs {
  float depth[5];
  float pixel_size[2];
  float corner[2];
  int perspective;
  float radius;
  float intensity;
  int slices;
  int steps;
};

static GLCUDA_INLINE float dot(float4 a, float4 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
static GLCUDA_INLINE float4 normalize(float4 v) { return v * rsqrtf(dot(v, v)); }

static GLCUDA_INLINE float scale_at(const AOArgs &args, float distance) { return args.perspective ? distance : 1; }

// One over the difference in nearness at which another surface begins.
static GLCUDA_INLINE float edge_scale(const AOArgs &args, float nearness) {
  const float pixel = args.pixel_size[1] * scale_at(args, distance_at(args.depth, nearness));
  return 1 / fmaxf(nearness_rate(args.depth, nearness) * fmaxf(0.15f * args.radius, 4 * pixel), 1e-12f);
}

// How far a nearness at (dx, dy) pixels from a texel is off the texel's plane.
static GLCUDA_INLINE float off_plane(float4 texel, float dx, float dy, float nearness) {
  return fabsf(fmaf(dx, texel.z, fmaf(dy, texel.w, texel.y - nearness)));
}

// The search's directions repeat every 4×4 texels. The atlas has a layer for each position in that period, so that
// threads which search in the same direction read texels that are adjacent. This returns a coordinate in an atlas of that side.
static GLCUDA_INLINE int in_atlas(int position, int side) { return (position & 3) * (side >> 2) + (position >> 2); }

// fills the atlas with the distances of the even pixels. The background is stored as the largest float, which gets no weight.
GLCUDA_TILED_KERNEL(ao_downsample, AOArgs, 32, 4, 16, 32) {
  const int left = blockIdx.x * 16 + threadIdx.y, y = blockIdx.y * 32 + threadIdx.x % 8 * 4 + threadIdx.x / 8;
  const int2 atlas = output_size();
  if (y >= atlas.y) return;
  float4 distances[4];
#pragma unroll
  for (int i = 0; i < 4; i++) {
    const float nearness = load_nearness<0>(args.depth, 2 * (left + 4 * i), 2 * y);
    distances[i] = {nearness > 0 ? distance_at(args.depth, nearness) : 3.4e38f};
  }
  store_row<4>(in_atlas(left, atlas.x), in_atlas(y, atlas.y), distances);
}

// The cosine-weighted visible arc between the view and a horizon. The normal has the components facing and along in their plane.
static GLCUDA_INLINE float visible_arc(float cosine, float facing, float along) {
  cosine = clamp(cosine, -1.0f, 1.0f);
  const float sine_squared = 1 - cosine * cosine;
  return facing * sine_squared + along * (acosf(cosine) - sqrtf(sine_squared) * cosine);
}

// finds each texel's horizons in the atlas. Neighboring threads have texels 4 apart, which search in the same direction. Input 1 is the depth.
GLCUDA_TILED_KERNEL(ao_search, AOArgs, 8, 16, 16, 8) {
  const int cell = threadIdx.y;
  const int x = blockIdx.x * 16 + threadIdx.x / 2 * 4 + cell % 4, y = blockIdx.y * 8 + threadIdx.x % 2 * 4 + cell / 4;
  const int2 s = output_size(), atlas = size();
  if (x >= s.x || y >= s.y) return;
  const float nearness = load_nearness<1>(args.depth, 2 * x, 2 * y);
  const float slope_x = nearness_slope<1>(args.depth, 2 * x, 2 * y, 1, 0, nearness);
  const float slope_y = nearness_slope<1>(args.depth, 2 * x, 2 * y, 0, 1, nearness);
  if (nearness == 0) return store(x, y, {1});

  const float z = distance_at(args.depth, nearness), w = scale_at(args, z), rate = nearness_rate(args.depth, nearness) * w;
  const float4 position = {fmaf(2 * x, args.pixel_size[0], args.corner[0]), fmaf(2 * y, args.pixel_size[1], args.corner[1]), 1};
  const float4 ray = args.perspective ? position : float4{0, 0, 1}, view = normalize(ray) * -1;
  const float tilt_x = slope_x / (rate * args.pixel_size[0]), tilt_y = slope_y / (rate * args.pixel_size[1]);
  const float4 normal = normalize({-tilt_x, -tilt_y, tilt_x * ray.x + tilt_y * ray.y - 1});
  const float facing = dot(normal, view), ray_view = dot(ray, view), ray_normal = dot(ray, normal);

  // Close to the camera the search is limited to a quarter of the image's height.
  const float radius = fminf(args.radius, 0.5f * s.y * args.pixel_size[1] * w);
  const float texel_radius = 0.5f * radius / (w * args.pixel_size[1]), fade = 2.5f / radius;
  const float growth = fmaxf(texel_radius - 1, 0) / (args.steps * args.steps);
  // Two orders of the 16 cells, a digit each: Bayer's, and a magic square.
  const auto fraction_of = [=](unsigned long long order) { return (int(order >> 4 * cell & 15) + 0.5f) / 16; };
  const float rotation = fraction_of(0x5d7f91b36e4ca280), first_phase = fraction_of(0x0de3b658749ac12f);

  float visible = 0, unoccluded = 0;
  for (int slice = 0; slice < args.slices; slice++) {
    const float angle = (slice + rotation) * 3.14159265f / args.slices;
    const float4 direction = {__cosf(angle), __sinf(angle)}, tangent = normalize(direction - view * dot(direction, view));
    const float along = dot(normal, tangent), level = along * rsqrtf(along * along + facing * facing);
    const float step_x = direction.x * args.pixel_size[1] / args.pixel_size[0], phase = first_phase + 0.618034f * slice;
    float t = phase - floorf(phase), rises[2] = {}; // of each horizon's cosine, over the surface's own
#pragma unroll 2
    for (int step = 0; step < args.steps; step++, t++) {
      const float length = fmaf(t * t, growth, 1);
      const int dx = __float2int_rn(step_x * length), dy = __float2int_rn(direction.y * length);
      // A sample at distance d lies at ray * (d - z) ± offset * scale_at(d) from this texel.
      const float2 offset = {dx * (2 * args.pixel_size[0]), dy * (2 * args.pixel_size[1])};
      const float offset_view = offset.x * view.x + offset.y * view.y, offset_normal = offset.x * normal.x + offset.y * normal.y;
      const float across_squared = offset.x * offset.x + offset.y * offset.y - offset_view * offset_view;
#pragma unroll
      for (int side = 0; side < 2; side++) {
        const int sign = side ? -1 : 1, qx = x + sign * dx, qy = y + sign * dy;
        const float d = intrinsic::fetch<0>(in_atlas(qx, atlas.x), in_atlas(qy, atlas.y)).x, offset_scale = sign * scale_at(args, d);
        const float toward = fmaf(d - z, ray_view, offset_scale * offset_view), above = fmaf(d - z, ray_normal, offset_scale * offset_normal);
        const float squared = fmaf(offset_scale * offset_scale, across_squared, toward * toward), inverse = rsqrtf(squared);
        // A texel's center is slightly off the slice, so only what rises from the surface counts. fmaxf ignores NaN.
        const float weight = fma_saturate(squared * inverse, -fade, 2.5f) * fma_saturate(above * inverse, 10, -0.5f);
        if (unsigned(qx) < unsigned(s.x) && unsigned(qy) < unsigned(s.y)) rises[side] = fmaxf(rises[side], weight * fmaf(toward, inverse, sign * level));
      }
    }
    visible += visible_arc(rises[0] - level, facing, along) + visible_arc(rises[1] + level, facing, -along);
    unoccluded += 2 * fmaf(along, asinf(clamp(level, -1.0f, 1.0f)), facing); // the same two arcs, with no rise
  }
  store(x, y, {1 - __saturatef((unoccluded - visible) / unoccluded), nearness, slope_x, slope_y});
}

// averages the visibility over one period of the directions, on each texel's own surface.
TEXEL_KERNEL(ao_blur, AOArgs) {
  const int x = texel().x, y = texel().y;
  float4 center = load(x, y);
  __shared__ Neighborhood<float2, 2> around; // the occlusion and the nearness
  around.fill([](int x, int y) {
    const float4 other = load(x, y);
    const bool is_surface = other.y > 0 && unsigned(x) < unsigned(size().x) && unsigned(y) < unsigned(size().y);
    return float2{1 - other.x, is_surface ? other.y : NAN};
  });
  __syncthreads();
  if (center.y > 0) {
    const float scale = edge_scale(args, center.y);
    float occlusion = 0, total = 0;
#pragma unroll
    for (int i = 0; i < 25; i++) {
      const int dx = i % 5 - 2, dy = i / 5 - 2;
      const float2 other = around.at(dx, dy);
      const float box = (abs(dx) == 2 ? 0.5f : 1) * (abs(dy) == 2 ? 0.5f : 1);
      const float weight = box * __saturatef(2 - 2 * scale * off_plane(center, 2 * dx, 2 * dy, other.y)); // 0 for NaN
      occlusion = fmaf(other.x, weight, occlusion), total += weight;
    }
    center.x = __powf(1 - __saturatef(occlusion / total), args.intensity);
  }
  store(x, y, center);
}

// multiplies color by the visibility of the texels on each pixel's own surface. The inputs are color, depth and ao_blur's image.
GLCUDA_KERNEL(ao_apply, AOArgs) {
  const int2 at = quad();
  float4 c[4], texels[2][3];
  load_row<4>(at.x, at.y, c);
#pragma unroll
  for (int i = 0; i < 6; i++) texels[i / 3][i % 3] = load<2>(at.x / 2 + i % 3, at.y / 2 + i / 3);
#pragma unroll
  for (int i = 0; i < 4; i++) {
    const float nearness = load_nearness<1>(args.depth, at.x + i, at.y), scale = edge_scale(args, nearness);
    float occlusion = 0, total = 1e-6f;
#pragma unroll
    for (int j = 0; j < 4; j++) {
      const float4 texel = texels[j / 2][i / 2 + j % 2];
      const float dx = i % 2 - 2 * (j % 2), dy = at.y % 2 - 2 * (j / 2), off = scale * off_plane(texel, dx, dy, nearness);
      const float weight = (2 - fabsf(dx)) * (2 - fabsf(dy)) / fmaf(off * off, 16 * off * off, 1);
      occlusion = fmaf(1 - texel.x, weight, occlusion), total += weight;
    }
    if (nearness > 0) c[i] = scale_rgb(c[i], __saturatef(1 - occlusion / total));
  }
  store_row<4>(at.x, at.y, c);
}
