#include "sign.cuh"
using namespace glcuda;

// Three rows of red, green, blue and an offset.
static GLCUDA_INLINE float4 affine(float4 c, const float *rows) {
  const auto row = [=](const float *m) { return fmaf(m[0], c.x, fmaf(m[1], c.y, fmaf(m[2], c.z, m[3]))); };
  return {row(rows), row(rows + 4), row(rows + 8), c.w};
}

struct MatrixArgs {
  float rows[12];
};

// applies an affine map to red, green and blue.
GLCUDA_PIXEL(matrix, MatrixArgs) { return affine(color, args.rows); }

struct GradeArgs {
  float rows[12];
  float power[3];
  float log_gain[3];
};

// applies an affine map, then a power and a gain, which are mirrored for negative values.
GLCUDA_PIXEL(grade, GradeArgs) {
  const float4 c = affine(color, args.rows);
  const auto curve = [&](float v, int i) { return apply_sign(exp2f(fminf(fmaf(__log2f(get_magnitude(v)), args.power[i], args.log_gain[i]), 40)), v); };
  return {curve(c.x, 0), curve(c.y, 1), curve(c.z, 2), c.w};
}
