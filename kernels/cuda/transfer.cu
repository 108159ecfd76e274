// Transfer functions other than sRGB's, and the scaling of integer data. Linear 1 is 203 cd/m².
#include "sign.cuh"
using namespace glcuda;

struct PowerArgs {
  float exponent;
};

// raises red, green and blue to a power, up to 2^40. The curve is mirrored for negative values.
GLCUDA_PIXEL(power_curve, PowerArgs) {
  return map_rgb(color, [&](float v) { return apply_sign(exp2f(fminf(__log2f(fabsf(v)) * args.exponent, 40)), v); });
}

// converts PQ values, clamped between 0 and 1, to linear RGB.
GLCUDA_PIXEL(decode_pq, NoArgs) {
  // The EOTF takes five special-function instructions, and this minimax fit of its fourth root takes one.
  // Its error is at most 0.06 of a 10-bit code.
  return map_rgb(color, [](float v) {
    const float s = sqrtf(__saturatef(v));
    const float high = (((54.8354032f * s - 231.060254f) * s + 421.084349f) * s - 427.943116f) * s + 265.85317f;
    const float root = ((((high * s - 103.115108f) * s + 25.656421f) * s - 3.40779098f) * s + 0.746498116f) * s;
    return (root * root) * (root * root);
  });
}

// converts linear RGB, clamped between 0 and 10,000 cd/m², to PQ values.
GLCUDA_PIXEL(encode_pq, NoArgs) {
  constexpr float m1 = 2610.0f / 16384, m2 = 2523.0f / 32, c1 = 3424.0f / 4096, c2 = 2413.0f / 128, c3 = 2392.0f / 128;
  return map_rgb(color, [=](float v) {
    // The power m2 of (c1 + c2 y) / (1 + c3 y) = (1 + z) / (1 - z), by the series of atanh, with |z| below 0.09.
    const float y = __powf(__saturatef(v * (203.0f / 10000)), m1);
    const float z = __fdividef(fmaf(y, c2 - c3, c1 - 1), fmaf(y, c2 + c3, c1 + 1));
    constexpr float scale = 2 * m2 * 1.44269504f;
    return exp2f(z * fmaf(fmaf(z * z, scale / 5, scale / 3), z * z, scale));
  });
}

// The OOTF or its inverse multiplies color by gain * luminance^exponent, where weights give the luminance.
struct HLGArgs {
  float weights[3];
  float exponent;
  float gain;
};

constexpr float hlg_a = 0.17883277f, hlg_b = 0.28466892f, hlg_c = 0.55991073f;

static GLCUDA_INLINE float4 apply_ootf(float4 c, const HLGArgs &args) {
  const float y = fmaf(c.x, args.weights[0], fmaf(c.y, args.weights[1], c.z * args.weights[2]));
  return scale_rgb(c, args.gain * __powf(fmaxf(y, 1e-20f), args.exponent));
}

// converts HLG values, clamped between 0 and 2, to linear display light.
GLCUDA_PIXEL(decode_hlg, HLGArgs) {
  const auto to_scene = [](float v) {
    v = clamp(v, 0.0f, 2.0f);
    return v <= 0.5f ? v * v * (1.0f / 3) : fmaf(__expf(fmaf(v, 1 / hlg_a, -hlg_c / hlg_a)), 1.0f / 12, hlg_b / 12);
  };
  return apply_ootf(map_rgb(color, to_scene), args);
}

// converts linear display light to HLG values. Negative values count as 0.
GLCUDA_PIXEL(encode_hlg, HLGArgs) {
  const float4 scene = apply_ootf(map_rgb(color, [](float v) { return fmaxf(v, 0); }), args);
  return map_rgb(scene, [](float v) { return v <= 1.0f / 12 ? sqrtf(3 * v) : fmaf(__logf(fmaf(v, 12, -hlg_b)), hlg_a, hlg_c); });
}

struct PrimariesArgs {
  float rows[9];
};

// multiplies linear RGB by a matrix.
GLCUDA_PIXEL(convert_primaries, PrimariesArgs) {
  const auto row = [=](const float *m) { return fmaf(m[0], color.x, fmaf(m[1], color.y, m[2] * color.z)); };
  return {row(args.rows), row(args.rows + 3), row(args.rows + 6), color.w};
}

struct CodeArgs {
  float factor;
};

// converts four normalized channels to their integer codes. The factor is the largest code.
GLCUDA_PIXEL(denormalize, CodeArgs) {
  const float4 c = color * args.factor;
  return {rintf(c.x), rintf(c.y), rintf(c.z), rintf(c.w)};
}

// is the inverse of denormalize. The factor is the reciprocal of the largest code.
GLCUDA_PIXEL(normalize, CodeArgs) { return float4{rintf(color.x), rintf(color.y), rintf(color.z), rintf(color.w)} * args.factor; }
