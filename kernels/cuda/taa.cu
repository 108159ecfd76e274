// Temporal antialiasing, after Karis, "High Quality Temporal Supersampling".
#include "bounds.cuh"
#include "depth.cuh"
#include "texel.cuh"
using namespace glcuda;

// Motion times motion_scale is in pixels. History averages at most still_frames or moving_frames frames, and is ignored unless valid is set.
// The metadata of the previous frame has history_scale texels for each rendered pixel of this one, and the output has output_scale.
struct TAAArgs {
  float depth[5];
  float jitter[2];
  float motion_scale[2];
  float history_scale[2];
  float output_scale;
  float still_frames;
  float moving_frames;
  float contrast_decay;
  float white;
  int valid;
};

enum { color_in, depth_in, motion_in, metadata_in, history_in };
enum { metadata_out, color_out, history_out };

// The per-pixel history other than color.
struct Metadata {
  float frames;   // in its history
  float contrast; // of a thin, stationary feature that it recently showed
  float nearness;
  float speed;    // in output pixels
};

static GLCUDA_INLINE float4 to_ycocg(float4 c) { return {0.25f * (c.x + c.z) + 0.5f * c.y, 0.5f * (c.x - c.z), 0.5f * c.y - 0.25f * (c.x + c.z), c.w}; }
static GLCUDA_INLINE float4 to_rgb(float4 c) { return {c.x + c.y - c.z, c.x + c.z, c.x - c.y - c.z, c.w}; }

// Whether a pixel is a one-pixel feature in front of or behind both neighbors.
static GLCUDA_INLINE bool is_thin(float before, float nearness, float after) {
  return is_in_front(nearness, fmaxf(before, after)) || is_in_front(fminf(before, after), nearness);
}

// The weights of Keys's cubic for the four texels from first, at a position in texels. A lobe of 0.5 is Catmull-Rom.
struct CubicAxis {
  float weights[4];
  int first;
  GLCUDA_INLINE CubicAxis(float position, float lobe) {
    const float f = position - floorf(position);
    weights[0] = -lobe * f * (1 - f) * (1 - f), weights[2] = f * fmaf(f, fmaf(f, lobe - 2, 3 - 2 * lobe), lobe), weights[3] = -lobe * f * f * (1 - f);
    weights[1] = 1 - weights[0] - weights[2] - weights[3], first = __float2int_rd(position) - 1;
  }
};

// Catmull-Rom without the four corners, whose weights are negligible.
// Twelve fetches cost half as much as five bilinear samples of 32-bit floats. It lowers darkest to the four nearest texels.
static GLCUDA_INLINE float4 sample_history(float x, float y, float4 &darkest) {
  const CubicAxis u(x, 0.5f), v(y, 0.5f);
  const float scale = 1 / (1 - (u.weights[0] + u.weights[3]) * (v.weights[0] + v.weights[3]));
  float4 sum = {};
#pragma unroll
  for (int n = 0; n < 16; n++) {
    const int i = n % 4, j = n / 4;
    if (i % 3 == 0 && j % 3 == 0) continue;
    const float4 c = load<history_in>(u.first + i, v.first + j);
    sum = c * (u.weights[i] * (v.weights[j] * scale)) + sum;
    if (i % 3 && j % 3) darkest = min4(darkest, c);
  }
  return sum;
}

// sample_history from five bilinear samples, which is faster for half floats. It lowers darkest to the middle sample.
template <int Input> static GLCUDA_INLINE float4 filter_history(float x, float y, float lobe, float4 &darkest) {
  const CubicAxis u(x, lobe), v(y, lobe);
  const float inner_u = u.weights[1] + u.weights[2], inner_v = v.weights[1] + v.weights[2], left = u.first + 0.5f, bottom = v.first + 0.5f;
  const float middle_x = left + 1 + u.weights[2] / inner_u, middle_y = bottom + 1 + v.weights[2] / inner_v;
  const float scale = 1 / (1 - (1 - inner_u) * (1 - inner_v)), row = inner_v * scale, column = inner_u * scale;
  const auto tap = [](float x, float y) { return intrinsic::filter<Input>(x, y); };
  const float4 middle = tap(middle_x, middle_y);
  darkest = min4(darkest, middle);
  return middle * (inner_u * row) + tap(left, middle_y) * (u.weights[0] * row) + tap(left + 3, middle_y) * (u.weights[3] * row) +
         tap(middle_x, bottom) * (v.weights[0] * column) + tap(middle_x, bottom + 3) * (v.weights[3] * column);
}

// Rounding to nearest would discard the small steps of a long average, so a history of half floats is dithered.
// Noise is relative to each value's power of two.
static GLCUDA_INLINE float4 dither_history(float4 color, float noise) {
  return map_rgb(color, [=](float c) { return fmaf(__uint_as_float(__float_as_uint(c) & 0x7f800000u), noise, c); });
}

// What a rendered pixel's 3×3 neighborhood and its previous metadata say about its history.
struct Analysis {
  float4 current, unjittered;
  float4 low, high; // the bounds of the history, in YCoCg
  float4 darkest;   // each channel's minimum over the four pixels of unjittered
  float2 motion, previous; // in pixels
  float confidence;        // from 0 to 1
  bool has_history;
};

// Every thread of a TEXEL_KERNEL must call it. It stores the pixel's metadata, and calls finish(analysis, metadata) inside the image.
// Before that it calls fetch_history(analysis) if there is a history, so that those fetches overlap the metadata's.
template <class H, class F> static GLCUDA_INLINE void analyze_pixel(const TAAArgs &args, H fetch_history, F finish) {
  const int x = texel().x, y = texel().y;
  const int2 s = size();
  // Each thread fetches two texels at once, but unlike in Neighborhood, only those that are needed are decoded.
  constexpr int rows = texel_rows + 2, count = (texel_columns + 2) * rows;
  __shared__ float4 colors[count], ycocgs[count];
  __shared__ float2 motions[count];
  __shared__ float depths[count];
  struct {
    unsigned index;
    int x, y;
    float4 color, depth, motion;
  } fetched[2];
#pragma unroll
  for (int i = 0; i < 2; i++) {
    auto &f = fetched[i];
    f.index = (i * texel_columns + threadIdx.y) * texel_rows + threadIdx.x;
    const unsigned position = min(f.index, count - 1);
    f.x = clamp(int(blockIdx.x * texel_columns + position / rows - 1), 0, s.x - 1), f.y = clamp(int(blockIdx.y * texel_rows + position % rows - 1), 0, s.y - 1);
    f.color = intrinsic::fetch<color_in>(f.x, f.y), f.depth = load<depth_in>(f.x, f.y), f.motion = load<motion_in>(f.x, f.y);
  }
#pragma unroll
  for (int i = 0; i < 2; i++) {
    const auto &f = fetched[i];
    if (i > 0 && f.index >= count) break;
    const float4 c = intrinsic::fused<color_in>(f.color, f.x, f.y);
    colors[f.index] = c, ycocgs[f.index] = to_ycocg(c), motions[f.index] = {f.motion.x, f.motion.y}, depths[f.index] = to_nearness(args.depth, f.depth.x);
  }
  __syncthreads();
  if (x >= s.x || y >= s.y) return;
  const auto index_of = [](int dx, int dy) { return (int(threadIdx.y) + 1 + dx) * rows + int(threadIdx.x) + 1 + dy; };

  // An edge's pixels take the motion of the nearest surface. The low bits of a key are the offset, and rank the center first.
  float nearness[9];
  unsigned nearest_key = 0;
#pragma unroll
  for (int i = 0; i < 9; i++) {
    nearness[i] = depths[index_of(i % 3 - 1, i / 3 - 1)];
    nearest_key = max(nearest_key, (__float_as_uint(nearness[i]) & 0x7ffffff0u) | (i % 3 + 2) % 4 | (i / 3 + 2) % 4 << 2);
  }
  const float nearest = __uint_as_float(nearest_key & ~15u);
  const float2 motion = motions[index_of(int((nearest_key ^ 2) & 3) - 1, int((nearest_key >> 2 ^ 2) & 3) - 1)];

  Analysis a = {};
  a.low = a.high = ycocgs[index_of(-1, -1)];
#pragma unroll
  for (int i = 1; i < 9; i++) {
    const float4 ycocg = ycocgs[index_of(i % 3 - 1, i / 3 - 1)];
    a.low = min4(a.low, ycocg), a.high = max4(a.high, ycocg);
  }
  const float u = fabsf(args.jitter[0]), v = fabsf(args.jitter[1]);
  a.current = a.darkest = colors[index_of(0, 0)], a.unjittered = a.current * ((1 - u) * (1 - v));
#pragma unroll
  for (int i = 1; i < 4; i++) {
    const float4 c = colors[index_of(i % 2 * (args.jitter[0] < 0 ? -1 : 1), i / 2 * (args.jitter[1] < 0 ? -1 : 1))];
    a.unjittered = c * ((i % 2 ? u : 1 - u) * (i / 2 ? v : 1 - v)) + a.unjittered, a.darkest = min4(a.darkest, c);
  }

  a.motion = {motion.x * args.motion_scale[0], motion.y * args.motion_scale[1]};
  const float previous_x = x - a.motion.x, previous_y = y - a.motion.y;
  a.previous = {fmaf(previous_x, args.history_scale[0], 0.5f * args.history_scale[0] - 0.5f), fmaf(previous_y, args.history_scale[1], 0.5f * args.history_scale[1] - 0.5f)};
  const float speed = fminf(sqrtf(a.motion.x * a.motion.x + a.motion.y * a.motion.y) * args.output_scale, 1e4f), stillness = __saturatef(1 - 4 * speed);
  const bool thin = is_thin(nearness[3], nearness[4], nearness[5]) || is_thin(nearness[1], nearness[4], nearness[7]);
  Metadata metadata = {1, thin ? fminf(a.high.x - a.low.x, 2 * args.white) * stillness : 0, nearest, speed};

  a.has_history = args.valid && previous_x >= -0.5f && previous_x <= s.x - 0.5f && previous_y >= -0.5f && previous_y <= s.y - 0.5f;
  if (a.has_history) {
    const float4 stored = load<metadata_in>(int(a.previous.x + 0.5f), int(a.previous.y + 0.5f));
    fetch_history(a);
    const Metadata previous = {stored.x, stored.y, stored.z, stored.w};
    // Disocclusion: the history is of another surface if that was nearer and moved differently.
    a.confidence = is_in_front(previous.nearness, nearest) ? __saturatef(1.5f - 2 * fabsf(previous.speed - speed)) : 1;
    // Jitter misses a thin feature in some frames, so its decaying contrast keeps widening the bounds.
    const float slack = args.contrast_decay * previous.contrast * stillness * a.confidence;
    metadata.contrast = fmaxf(metadata.contrast, slack);
    const float4 margin = {slack, slack, slack, slack};
    a.low = a.low - margin, a.high = a.high + margin;
    metadata.frames = fminf(previous.frames * a.confidence + 1, fmaf(stillness, args.still_frames - args.moving_frames, args.moving_frames));
  }
  finish(a, metadata);
  store<metadata_out>(x, y, {metadata.frames, metadata.contrast, metadata.nearness, metadata.speed});
}

// Beside a highlight the YCoCg bounds are wide, and only darkest keeps the cubic's undershoot from leaving black or saturated pixels.
static GLCUDA_INLINE float4 clamp_history(float4 history, float4 low, float4 high, float4 darkest) {
  return max4(to_rgb(min4(max4(to_ycocg(history), low), high)), darkest);
}

static GLCUDA_INLINE float luminance_weight(float4 c, float white) { return 1 / fmaxf(luminance(c), white); }

template <bool HalfHistory> static GLCUDA_INLINE void blend_history(const TAAArgs &args) {
  float4 filtered, darkest;
  const auto fetch_history = [&](const Analysis &a) {
    darkest = a.darkest;
    filtered = HalfHistory ? filter_history<history_in>(a.previous.x, a.previous.y, 0.5f, darkest) : sample_history(a.previous.x, a.previous.y, darkest);
  };
  analyze_pixel(args, fetch_history, [&](const Analysis &a, const Metadata &metadata) {
    float4 result = a.unjittered;
    if (a.has_history) {
      const float4 history = clamp_history(filtered, a.low, a.high, darkest);
      const float4 incoming = mix(a.unjittered, a.current, a.confidence);
      const float kept = (metadata.frames - 1) * luminance_weight(history, args.white), added = luminance_weight(incoming, args.white);
      result = incoming * (added / (kept + added)) + history * (kept / (kept + added));
    }
    store<color_out>(texel().x, texel().y, result);
    // The jitter is uniform between -0.5 and 0.5, so it also serves as the noise.
    store<history_out>(texel().x, texel().y, HalfHistory ? dither_history(result, 0x1p-10f * args.jitter[0]) : result);
  });
}

// blends the frame into its history, which follows the motion and is clamped to the colors around each pixel.
TEXEL_KERNEL(taa, TAAArgs, 8) { blend_history<false>(args); }

// is taa with a history of half floats.
TEXEL_KERNEL(taa_half, TAAArgs, 8) { blend_history<true>(args); }

// is the half of temporal upsampling that runs at the render size. After the metadata, it writes the two bounds of the history,
// and a guide: the motion in pixels, and the confidence in the history.
TEXEL_KERNEL(taa_analyze, TAAArgs, 8) {
  analyze_pixel(args, [](const Analysis &) {}, [&](const Analysis &a, const Metadata &) {
    const int x = texel().x, y = texel().y;
    store<1>(x, y, a.low);
    store<2>(x, y, a.high);
    store<3>(x, y, a.has_history ? float4{a.motion.x, a.motion.y, a.confidence} : float4{});
  });
}

// An output pixel spans ratio rendered pixels, which is 1 / scale, and history_scale texels of the history.
// The history's weight, in samples, is at most still_weight or moving_weight. Rounding is the relative spacing of its values.
struct TAAUpsampleArgs {
  float jitter[2];
  float ratio[2];
  float scale[2];
  float history_scale[2];
  float still_weight;
  float moving_weight;
  float white;
  float rounding;
};

// accumulates each rendered sample in the output pixel that contains it. Its outputs are the color, the history and the history's weight.
TEXEL_KERNEL(taa_upsample, TAAUpsampleArgs) {
  enum { low_in = 1, high_in, guide_in, previous_in, weight_in };
  const int x = texel().x, y = texel().y;
  if (x >= output_size().x || y >= output_size().y) return;
  const float u = fmaf(x + 0.5f, args.ratio[0], args.jitter[0] - 0.5f), v = fmaf(y + 0.5f, args.ratio[1], args.jitter[1] - 0.5f);
  const int left = __float2int_rd(u), bottom = __float2int_rd(v), render_x = (x + 0.5f) * args.ratio[0], render_y = (y + 0.5f) * args.ratio[1];
  const float4 guide = load<guide_in>(render_x, render_y), low = load<low_in>(render_x, render_y), high = load<high_in>(render_x, render_y);

  float4 interpolated = {}, samples = {}, darkest;
  float coverage = 0, added = 0;
#pragma unroll
  for (int i = 0; i < 4; i++) {
    const float4 c = load<color_in>(left + i % 2, bottom + i / 2);
    const float dx = i % 2 ? 1 - (u - floorf(u)) : u - floorf(u), dy = i / 2 ? 1 - (v - floorf(v)) : v - floorf(v);
    // The output pixel's box, with edges a third of a pixel wide.
    const float inside = __saturatef(2 - 3 * args.scale[0] * dx) * __saturatef(2 - 3 * args.scale[1] * dy);
    const float weight = inside * luminance_weight(c, args.white);
    interpolated = c * ((1 - dx) * (1 - dy)) + interpolated, samples = c * weight + samples;
    darkest = i == 0 ? c : min4(darkest, c);
    coverage += inside, added += weight;
  }

  // Interpolation stands in for missing history, with the weight of one sample.
  float4 result = interpolated;
  float total = 1;
  if (const float confidence = guide.z; confidence > 0) {
    const float dx = guide.x * args.scale[0], dy = guide.y * args.scale[1], stillness = __saturatef(1 - 4 * sqrtf(dx * dx + dy * dy));
    const float previous_x = (x + 0.5f - dx) * args.history_scale[0], previous_y = (y + 0.5f - dy) * args.history_scale[1];
    // The cubic is sharper than Catmull-Rom, since few new samples restore detail.
    const float4 filtered = filter_history<previous_in>(previous_x - 0.5f, previous_y - 0.5f, 0.65f, darkest);
    const float4 history = mix(interpolated, clamp_history(filtered, low, high, darkest), confidence);
    const float limit = fmaf(stillness, args.still_weight - args.moving_weight, args.moving_weight);
    total = fminf(fmaf(load<weight_in>(int(previous_x), int(previous_y)).x - 1, confidence, 1), limit);
    const float kept = total * luminance_weight(history, args.white), scale = 1 / (kept + added);
    result = history * (kept * scale) + samples * scale, total += coverage;
  }
  store<0>(x, y, result);
  const float noise = int(x * 0xc13fa9a9u + y * 0x91e10da5u + hash(__float_as_uint(args.jitter[0]))) * (args.rounding / 4294967296.0f);
  store<1>(x, y, dither_history(result, noise));
  store<2>(x, y, {total});
}
