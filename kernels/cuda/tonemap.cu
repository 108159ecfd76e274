// Tone curves. Each takes and returns linear RGB, with the primaries of sRGB. None is defined below 0, so each clamps there.
#include "glcuda.cuh"
using namespace glcuda;

static GLCUDA_INLINE float4 transform(float4 c, float3 r, float3 g, float3 b) {
  const auto dot = [=](float3 row) { return row.x * c.x + row.y * c.y + row.z * c.z; };
  return {dot(r), dot(g), dot(b), c.w};
}

// The same, clamped between 0 and 1.
static GLCUDA_INLINE float4 transform_saturate(float4 c, float3 r, float3 g, float3 b) {
  const auto dot = [=](float3 row) { return fma_saturate(row.z, c.z, row.x * c.x + row.y * c.y); };
  return {dot(r), dot(g), dot(b), c.w};
}

// is Khronos PBR Neutral.
GLCUDA_PIXEL(tonemap_neutral, NoArgs) {
  constexpr float fresnel = 0.04f, knee = 0.8f - fresnel, desaturation = 0.15f;
  color = map_rgb(color, [](float v) { return fmaxf(v, 0); });
  const float darkest = fminf(fminf(color.x, color.y), color.z);
  const float offset = darkest < 2 * fresnel ? darkest - darkest * darkest * (1 / (4 * fresnel)) : fresnel;
  color = map_rgb(color, [=](float v) { return v - offset; });
  const float peak = fmaxf(fmaxf(color.x, color.y), color.z);
  const float compressed = 1 - (1 - knee) * (1 - knee) / (peak + 1 - 2 * knee);
  const float kept = 1 / (desaturation * (peak - compressed) + 1);
  const float gain = peak < knee ? 1 : kept * compressed / peak, white = peak < knee ? 0 : compressed * (1 - kept);
  return map_rgb(color, [=](float v) { return fmaf(v, gain, white); });
}

// is Troy Sobotka's AgX, with Benjamin Wrensch's polynomial for its sigmoid.
GLCUDA_PIXEL(tonemap_agx, NoArgs) {
  constexpr float low = -12.47393f, high = 4.026069f;
  color = transform(color, {0.842479062f, 0.078433600f, 0.079223745f}, {0.042328242f, 0.878468636f, 0.079166127f},
                    {0.042375655f, 0.078433600f, 0.879142974f});
  color = map_rgb(color, [](float v) {
    const float x = fma_saturate(__log2f(v), 1 / (high - low), -low / (high - low)); // 0 for the NaN of a negative v
    return (((((15.5f * x - 40.14f) * x + 31.96f) * x - 6.868f) * x + 0.4298f) * x + 0.1191f) * x - 0.00232f;
  });
  color = transform_saturate(color, {1.196879005f, -0.098020881f, -0.099029744f},
                             {-0.052896852f, 1.151903130f, -0.098961177f}, {-0.052971636f, -0.098043450f, 1.151073673f});
  return map_rgb(color, [](float v) { return __powf(v, 2.2f); });
}

// is Stephen Hill's fit of the ACES reference and sRGB output transforms.
GLCUDA_PIXEL(tonemap_aces, NoArgs) {
  color = transform(color, {0.59719f, 0.35458f, 0.04823f}, {0.07600f, 0.90834f, 0.01566f},
                    {0.02840f, 0.13383f, 0.83777f});
  color = map_rgb(color, [](float v) {
    v = clamp(v, 0.0f, 1e9f); // its square must stay finite
    return (v * (v + 0.0245786f) - 0.000090537f) / (v * (0.983729f * v + 0.4329510f) + 0.238081f);
  });
  return transform_saturate(color, {1.60475f, -0.53108f, -0.07367f}, {-0.10208f, 1.10813f, -0.00605f},
                            {-0.00327f, -0.07276f, 1.07602f});
}

// is Reinhard's v / (1 + v), on each channel.
GLCUDA_PIXEL(tonemap_reinhard, NoArgs) {
  return map_rgb(color, [](float v) { return fmaxf(v, 0) / (1 + fmaxf(v, 0)); });
}

// Hable's rational curve, with its constant term canceled so that it is exact near black.
static GLCUDA_INLINE constexpr float hable(float v) {
  constexpr float a = 0.15f, b = 0.5f, c = 0.1f, d = 0.2f, e = 0.02f, f = 0.3f;
  return v * (a * (1 - e / f) * v + b * (c - e / f)) / (v * (a * v + b) + d * f);
}

// is John Hable's filmic curve, with an exposure bias of 2 and white at 11.2.
GLCUDA_PIXEL(tonemap_hable, NoArgs) {
  constexpr float white = 11.2f, gain = 1 / hable(white);
  return map_rgb(color, [=](float v) { return hable(clamp(2 * v, 0.0f, white)) * gain; });
}
