// Geometric transforms. Coordinates are those of the upright image: y counts down, and pixel i has its center at i.
#include "footprint.cuh"
#include "variant.cuh"
using namespace glcuda;

// The output's rectangle content (left, top, width, height) shows the input, and the rest is its border.
// The pixel (u, v) of the content is the texel origin + axes · (u, v), in the input's own columns and rows.
struct ReorientArgs {
  int content[4];
  int origin[2];
  int axes[4];
  int border;
  float fill[4];
};

// The row of the content, or a negative one in a constant border.
static GLCUDA_INLINE int find_content_row(int y, const ReorientArgs &args) {
  return resolve_index(output_size().y - 1 - y - args.content[1], args.content[3], args.border);
}

static GLCUDA_INLINE float4 read_content(int u, int v, const ReorientArgs &args) {
  return load(args.origin[0] + args.axes[0] * u + args.axes[1] * v, args.origin[1] + args.axes[2] * u + args.axes[3] * v);
}

// crops, pads, flips and transposes, with no arithmetic on the texels.
GLCUDA_KERNEL(reorient, ReorientArgs) {
  const int2 at = quad(), s = output_size();
  if (at.x >= s.x || at.y >= s.y) return;
  const int width = args.content[2], first = at.x - args.content[0], v = find_content_row(at.y, args);
  const auto read = [&](int u) { return read_content(u, v, args); };
  const float4 fill = to_float4(args.fill);
  float4 c[4] = {fill, fill, fill, fill};
  if (v >= 0 && first >= 0 && first + 4 <= width) {
#pragma unroll
    for (int i = 0; i < 4; i++) c[i] = read(first + i);
  } else if (v >= 0 && (args.border != border_constant || (first + 4 > 0 && first < width))) {
#pragma unroll 1
    for (int i = 0; i < 4; i++) {
      const int u = resolve_index(first + i, width, args.border);
      c[0] = c[1], c[1] = c[2], c[2] = c[3], c[3] = u < 0 ? fill : read(u);
    }
  }
  store_row<4>(at.x, at.y, c);
}

// Its lanes are arranged as those of copy_pixels_gl.
GL_VARIANT(reorient, ReorientArgs, 8, 16, 16, 32) {
  const int x = blockIdx.x * 16 + threadIdx.y, bottom = blockIdx.y * 32 + threadIdx.x, u = resolve_index(x - args.content[0], args.content[2], args.border);
  int v[4];
  float4 c[4];
#pragma unroll
  for (int i = 0; i < 4; i++) v[i] = find_content_row(bottom + 8 * i, args);
#pragma unroll
  for (int i = 0; i < 4; i++) c[i] = read_content(u, v[i], args);
#pragma unroll
  for (int i = 0; i < 4; i++) store(x, bottom + 8 * i, u < 0 || v[i] < 0 ? to_float4(args.fill) : c[i]);
}

// An output pixel goes through the homography outer; then through the lens model, if has_lens is set, or the map of a remap
// kernel; and after either of those through the homography inner. That gives its position in the input's window
// (left, top row, width, height). The lens coefficients are k1, k2, p1, p2, k3, k4, k5, k6 and s1 to s4.
struct WarpArgs {
  float outer[9];
  float inner[9];
  float lens[12];
  int has_lens;
  int relative;
  int antialias;
  int interpolation;
  int window[4];
  int border;
  float fill[4];
  float min_alpha;
};

static GLCUDA_INLINE float2 project(const float *m, float2 p) {
  const float w = fmaf(m[6], p.x, fmaf(m[7], p.y, m[8])), scale = w == 1 ? 1 : 1 / w;
  return {fmaf(m[0], p.x, fmaf(m[1], p.y, m[2])) * scale, fmaf(m[3], p.x, fmaf(m[4], p.y, m[5])) * scale};
}

struct Homography {
  const WarpArgs &args;

  GLCUDA_INLINE float2 locate(float2 pixel) const {
    const float2 p = project(args.outer, pixel);
    if (!args.has_lens) return p;
    const float *k = args.lens, r2 = p.x * p.x + p.y * p.y, xy2 = 2 * p.x * p.y;
    const float radial = (1 + r2 * (k[0] + r2 * (k[1] + r2 * k[4]))) / (1 + r2 * (k[5] + r2 * (k[6] + r2 * k[7])));
    return project(args.inner, {p.x * radial + k[2] * xy2 + k[3] * (r2 + 2 * p.x * p.x) + r2 * (k[8] + r2 * k[9]),
                                p.y * radial + k[3] * xy2 + k[2] * (r2 + 2 * p.y * p.y) + r2 * (k[10] + r2 * k[11])});
  }

  // The derivative of p, which is locate(pixel), along an axis. A lens is never antialiased.
  GLCUDA_INLINE float2 differentiate(float2 pixel, float2 p, int axis) const {
    const float *m = args.outer, scale = 1 / fmaf(m[6], pixel.x, fmaf(m[7], pixel.y, m[8]));
    return {(m[axis] - m[6 + axis] * p.x) * scale, (m[3 + axis] - m[6 + axis] * p.y) * scale};
  }
};

// Input 1 holds the positions.
struct PositionMap {
  const WarpArgs &args;

  GLCUDA_INLINE float2 look_up(float2 p) const {
    const int2 s = size<1>();
    const float4 entry = load<1>(p.x, s.y - 1 - int(p.y));
    return args.relative ? float2{entry.x + p.x, entry.y + p.y} : float2{entry.x, entry.y};
  }
  GLCUDA_INLINE float2 locate(float2 pixel) const { return project(args.inner, look_up(project(args.outer, pixel))); }

  // The shorter of the two one-sided differences along an axis of the map, so that a seam is not taken for shrinking.
  GLCUDA_INLINE float2 differentiate(float2 pixel, float2 p, int axis) const {
    const float2 center = project(args.outer, pixel);
    float2 shortest = {};
    float shortest_square = 1e30f;
#pragma unroll
    for (int side = -1; side <= 1; side += 2) {
      const float2 neighbor = {center.x + side * (1 - axis), center.y + side * axis}, q = project(args.inner, look_up(neighbor));
      const float square = (q.x - p.x) * (q.x - p.x) + (q.y - p.y) * (q.y - p.y);
      const bool exists = neighbor.x >= 0 && neighbor.y >= 0 && neighbor.x < size<1>().x && neighbor.y < size<1>().y;
      if (exists && square < shortest_square) shortest = {q.x - p.x, q.y - p.y}, shortest_square = square;
    }
    return shortest;
  }
};

static GLCUDA_INLINE SourceWindow window_of(const WarpArgs &args) {
  return {args.window[0], args.window[1], args.window[2], args.window[3], args.border, to_float4(args.fill)};
}

// A position that is NaN, or too large for a float to have a fraction, shows the fill color.
static GLCUDA_INLINE bool is_representable(float2 p) { return fabsf(p.x) + fabsf(p.y) < 4194304.0f; }

// The general form of one output pixel, given in the output's own column and row.
template <class Map> static GLCUDA_INLINE void warp_pixel(int x, int y, bool antialias, const WarpArgs &args) {
  const Map map{args};
  const float2 pixel = {float(x), float(output_size().y - 1 - y)}, p = map.locate(pixel);
  const SourceWindow source = window_of(args);
  float4 c = source.fill;
  if (is_representable(p)) {
    float2 x_step = {}, y_step = {};
    if (antialias) x_step = map.differentiate(pixel, p, 0), y_step = map.differentiate(pixel, p, 1);
    c = filter_footprint(source, p, x_step, y_step, args.interpolation, [](int column, int row) { return load(column, row); });
  }
  store(x, y, raise_alpha(c, args.min_alpha));
}

// Where four pixels lie inside the window, their loads need no border and are in flight together.
template <class Map> static GLCUDA_INLINE void warp_quad(const WarpArgs &args) {
  const int2 at = quad(), s = output_size();
  if (at.x >= s.x || at.y >= s.y) return;
  const SourceWindow source = window_of(args);
  float2 p[4];
  bool inside = true, outside = source.border == border_constant;
#pragma unroll
  for (int i = 0; i < 4; i++) {
    p[i] = Map{args}.locate({float(at.x + i), float(s.y - 1 - at.y)});
    if (args.interpolation == interpolate_nearest) p[i] = {floorf(p[i].x + 0.5f), floorf(p[i].y + 0.5f)};
    inside &= (p[i].x >= 0) & (p[i].y >= 0) & (p[i].x < source.width - 1) & (p[i].y < source.height - 1);
    outside &= (p[i].x <= -1) | (p[i].y <= -1) | (p[i].x >= source.width) | (p[i].y >= source.height);
  }
  if (!inside && !outside) {
#pragma unroll 1
    for (int i = 0; i < 4; i++) warp_pixel<Map>(at.x + i, at.y, false, args);
    return;
  }
  float4 c[4] = {source.fill, source.fill, source.fill, source.fill};
  if (inside) {
#pragma unroll
    for (int i = 0; i < 4; i++) {
      const float left = floorf(p[i].x), top = floorf(p[i].y), u = p[i].x - left, v = p[i].y - top;
      // A neighbor whose weight is 0 is replaced by a texel that counts, so that it cannot contribute a NaN.
      const int x0 = source.left + int(left), y0 = source.top_row - int(top), x1 = x0 + (u > 0), y1 = y0 - (v > 0);
      const auto read = [](int x, int y) { return intrinsic::fused<0>(intrinsic::fetch<0>(x, y), x, y); };
      // Its weight is then tiny and not 0, so that an infinity stays one.
      const float right = fmaxf(u, 1e-18f), below = fmaxf(v, 1e-18f);
      c[i] = read(x0, y0) * ((1 - u) * (1 - v)) + read(x1, y0) * (right * (1 - v)) + read(x0, y1) * ((1 - u) * below) + read(x1, y1) * (right * below);
    }
  }
  store_row<4>(at.x, at.y, c);
}

template <class Map> static GLCUDA_INLINE void warp_footprint(const WarpArgs &args) {
  const int x = blockIdx.x * 16 + threadIdx.y, y = blockIdx.y * 8 + threadIdx.x;
  if (x < output_size().x && y < output_size().y) warp_pixel<Map>(x, y, args.antialias, args);
}

// resamples with the linear or the nearest filter, and no antialiasing.
GLCUDA_KERNEL(warp_plain, WarpArgs) { warp_quad<Homography>(args); }
GLCUDA_KERNEL(remap_plain, WarpArgs) { warp_quad<PositionMap>(args); }

// resamples with any filter.
GLCUDA_TILED_KERNEL(warp_filtered, WarpArgs, 8, 16, 16, 8) { warp_footprint<Homography>(args); }
GLCUDA_TILED_KERNEL(remap_filtered, WarpArgs, 8, 16, 16, 8) { warp_footprint<PositionMap>(args); }
