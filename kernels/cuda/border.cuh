// Reading a window of an image, with a rule for the texels outside it. Coordinates count from the window's top left.
#pragma once
#include "glcuda.cuh"

namespace glcuda {

// The values of stage.Border.
enum Border { border_constant = 1, border_clamp, border_reflect, border_mirror, border_wrap };

GLCUDA_INLINE float4 to_float4(const float *v) { return {v[0], v[1], v[2], v[3]}; }

// The index from 0 to count - 1 that i stands for, or -1 outside a constant border.
GLCUDA_INLINE int resolve_index(int i, int count, int border) {
  if (unsigned(i) < unsigned(count)) return i;
  if (border == border_constant) return -1;
  if (border == border_clamp || count == 1) return clamp(i, 0, count - 1);
  const unsigned repeats_edge = border == border_reflect, period = border == border_wrap ? count : 2 * (count - 1 + repeats_edge);
  const unsigned phase = i < 0 ? period - 1 - unsigned(~i) % period : unsigned(i) % period;
  return phase < count ? phase : period - repeats_edge - phase;
}

// Adds a weighted texel. A weight of 0 adds nothing, even if the texel is NaN.
GLCUDA_INLINE void add_weighted(float4 &sum, float4 texel, float weight) {
  if (weight != 0) sum = texel * weight + sum;
}

struct SourceWindow {
  int left, top_row, width, height, border;
  float4 fill;

  GLCUDA_INLINE int resolve_x(int x) const { return resolve_index(x, width, border); }
  GLCUDA_INLINE int resolve_y(int y) const { return resolve_index(y, height, border); }

  // Reads at resolved indexes. The load is unconditional, so that several can be in flight.
  template <class Load> GLCUDA_INLINE float4 read(int x, int y, Load load_texel) const {
    const float4 texel = load_texel(left + x, top_row - y);
    return (x | y) < 0 ? fill : texel;
  }
  GLCUDA_INLINE float4 read(int x, int y) const {
    return read(x, y, [](int column, int row) { return load(column, row); });
  }
};

} // namespace glcuda
