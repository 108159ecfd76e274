#include "glcuda.cuh"
using namespace glcuda;

// Vectors and colors are float4, whose fourth number stays 0.
GLCUDA_INLINE float dot(float4 a, float4 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
GLCUDA_INLINE float4 unit(float4 a) { return a * rsqrtf(dot(a, a)); }
GLCUDA_INLINE float4 operator*(float4 a, float4 b) { return {a.x * b.x, a.y * b.y, a.z * b.z}; }

struct Sphere {
  float4 center, albedo;
  float radius, roughness; // 1 is matte and 0 a mirror
};

__constant__ Sphere spheres[] = {
    {{0, -500, 0}, {0.5f, 0.5f, 0.5f}, 500, 1},
    {{-2.1f, 1, 0}, {0.8f, 0.1f, 0.05f}, 1, 1},
    {{0, 1, -0.5f}, {0.9f, 0.9f, 0.9f}, 1, 0},
    {{2.1f, 1, 0}, {0.9f, 0.6f, 0.2f}, 1, 0.3f},
};

struct Random {
  unsigned state;
  GLCUDA_INLINE float next() { return (hash(state += 0x9e3779b9u) >> 8) * 0x1p-24f; }
  GLCUDA_INLINE float4 direction() {
    const float z = 2 * next() - 1, angle = 6.2831853f * next(), r = sqrtf(1 - z * z);
    return {r * __cosf(angle), r * __sinf(angle), z};
  }
};

GLCUDA_INLINE float4 sky(float4 direction) {
  if (dot(direction, unit({-1, 1.2f, 0.6f})) > 0.8f) return {3.2f, 2.8f, 2.2f};
  return mix({0.6f, 0.65f, 0.7f}, {0.1f, 0.25f, 0.7f}, __saturatef(2 * direction.y));
}

GLCUDA_INLINE float4 follow(float4 origin, float4 direction, Random &random) {
  float4 carried = {1, 1, 1};
#pragma unroll 1
  for (int bounce = 0; bounce < 5; bounce++) {
    const Sphere *hit = nullptr;
    float nearest = 1e9f;
    for (const Sphere &sphere : spheres) {
      const float4 to = sphere.center - origin;
      const float along = dot(to, direction), inside = along * along - dot(to, to) + sphere.radius * sphere.radius;
      const float distance = along - sqrtf(inside); // NaN for a miss
      if (distance > 0 && distance < nearest) nearest = distance, hit = &sphere;
    }
    if (!hit) return carried * sky(direction);
    const float4 point = origin + direction * nearest, normal = unit(point - hit->center);
    const float4 mirrored = direction - normal * (2 * dot(direction, normal));
    direction = unit(mix(mirrored, normal + random.direction() * 0.999f, hit->roughness));
    origin = point + normal * 1e-3f;
    carried = carried * hit->albedo;
  }
  return {};
}

struct TraceArgs {
  int first; // the history holds nothing yet
};

// Adds one path for each pixel to the mean so far, input 0, whose alpha counts its paths.
GLCUDA_TILED_KERNEL(trace, TraceArgs, 8, 8, 8, 8) {
  const int x = blockIdx.x * 8 + threadIdx.x, y = blockIdx.y * 8 + threadIdx.y;
  const int2 size = output_size();
  const float4 before = args.first ? float4{} : load(x, y);
  const float paths = before.w + 1;
  Random random = {hash(hash(y * size.x + x) + unsigned(paths))};
  const float u = (x + random.next() - 0.5f * size.x) / size.y, v = (y + random.next() - 0.5f * size.y) / size.y;
  float4 mean = mix(before, follow({0, 1.6f, 7}, unit({u, v - 0.15f, -1.6f}), random), 1 / paths);
  mean.w = paths;
  store(x, y, mean);
}
