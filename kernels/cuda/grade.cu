// The parts of grading that are not affine maps or powers.
#include "glcuda.cuh"
using namespace glcuda;

static GLCUDA_INLINE float smoothstep(float t) { return t * t * fmaf(t, -2, 3); }

// Each channel's gain at middle gray, in stops, and what shadows and highlights add to it.
struct GradeRangesArgs {
  float midtones[3];
  float shadows[3];
  float highlights[3];
};

// applies a gain that changes smoothly over the three stops of luminance on each side of middle gray.
GLCUDA_PIXEL(grade_ranges, GradeRangesArgs) {
  const float position = __log2f(fmaxf(luminance(color), 1e-9f) * (1 / 0.18f)) * (1 / 3.0f), weight = smoothstep(__saturatef(fabsf(position)));
  const auto gain = [&](int i) { return exp2f(fmaf(position < 0 ? args.shadows[i] : args.highlights[i], weight, args.midtones[i])); };
  return {color.x * gain(0), color.y * gain(1), color.z * gain(2), color.w};
}

// For each channel: its offset at 0, and for each quarter of the range the coefficients of t, t² and t³ in the further offset.
struct GradeCurvesArgs {
  float offset[3];
  float cubics[36];
};

// adds a cubic spline to each channel. The spline is constant outside 0 to 1.
GLCUDA_PIXEL(grade_curves, GradeCurvesArgs) {
  const auto curve = [&](float v, int channel) {
    float result = v + args.offset[channel];
#pragma unroll
    for (int i = 0; i < 4; i++) {
      const float t = fma_saturate(v, 4, -i), *k = args.cubics + 12 * channel + 3 * i;
      result = fmaf(fmaf(fmaf(k[2], t, k[1]), t, k[0]), t, result);
    }
    return result;
  };
  return {curve(color.x, 0), curve(color.y, 1), curve(color.z, 2), color.w};
}
