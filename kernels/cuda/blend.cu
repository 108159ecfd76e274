// Source-over compositing with the blend modes of W3C Compositing and Blending Level 1.
// The current image is the backdrop, input 0 is the layer, and input 1 is the mask. Colors are premultiplied.
#include "glcuda_srgb.cuh"
#include "sanitize.cuh"
using namespace glcuda;

// The conversions are those that the layer still needs. They run here, because no function fuses into these inputs.
struct BlendArgs {
  int mode;
  float opacity;
  float limit; // of the layer's magnitude
  int decodes;
  int premultiplies;
  int layer_is_opaque;
  int backdrop_is_opaque;
  int stretches_layer;
  int has_mask;
  int stretches_mask;
  float mask_weights[3];
};

// The order of stage.BlendMode.
enum Mode {
  normal, replace, add, multiply, darken, lighten, difference,
  screen, overlay, hard_light, soft_light, color_dodge, color_burn, exclusion,
  hue, saturation, hue_and_saturation, luminosity,
};

template <int Input> static GLCUDA_INLINE float4 read(Pixel at, bool stretches) {
  if (!stretches) return load<Input>(at.x, at.y);
  const int2 s = size<Input>();
  return intrinsic::filter<Input>((at.x + 0.5f) * __fdividef(s.x, at.width), (at.y + 0.5f) * __fdividef(s.y, at.height));
}

// The layer's color and alpha, and the product of the opacity and the mask.
struct Layer {
  float4 color;
  float weight;
};

static GLCUDA_INLINE Layer read_layer(Pixel at, const BlendArgs &args) {
  float4 c = read<0>(at, args.stretches_layer);
  if (args.limit > 0) c = clamp_to_finite(c, args.limit);
  if (args.decodes) c = srgb_to_linear(c);
  if (args.premultiplies) c = scale_rgb(c, c.w);
  if (args.layer_is_opaque) c.w = 1;
  if (!args.has_mask) return {c, args.opacity};
  const float4 m = read<1>(at, args.stretches_mask);
  // A mask with one weight may have anything in its other channels.
  const float value = args.mask_weights[1] == 0 ? m.x : m.x * args.mask_weights[0] + m.y * args.mask_weights[1] + m.z * args.mask_weights[2];
  return {c, args.opacity * __saturatef(value)};
}

static GLCUDA_INLINE float get_backdrop_alpha(float4 backdrop, const BlendArgs &args) { return args.backdrop_is_opaque ? 1 : backdrop.w; }

// Adds the regions that only one of the two covers to overlap, the blend function times both alphas.
static GLCUDA_INLINE float4 composite(float4 backdrop, Layer layer, float4 overlap, const BlendArgs &args) {
  const float alpha = layer.color.w * layer.weight;
  float4 c = backdrop * (1 - alpha) + (layer.color * (1 - get_backdrop_alpha(backdrop, args)) + overlap) * layer.weight;
  c.w = args.backdrop_is_opaque ? backdrop.w : backdrop.w + alpha * (1 - backdrop.w);
  return c;
}

template <class F> static GLCUDA_INLINE float4 zip_rgb(float4 a, float4 b, F f) { return {f(a.x, b.x), f(a.y, b.y), f(a.z, b.z), 0}; }

// has the modes from normal to difference, which are defined for any value.
GLCUDA_PIXEL(blend_unbounded, BlendArgs) {
  const Layer layer = read_layer(at, args);
  if (args.mode == replace) {
    const float4 c = color * (1 - layer.weight) + layer.color * layer.weight;
    return {c.x, c.y, c.z, args.backdrop_is_opaque ? color.w : c.w};
  }
  const float4 b = color * layer.color.w, s = layer.color * get_backdrop_alpha(color, args);
  float4 overlap = s;
  if (args.mode == add) overlap = b + s;
  if (args.mode == multiply) overlap = zip_rgb(color, layer.color, [](float b, float s) { return b * s; });
  if (args.mode >= darken)
    overlap = zip_rgb(b, s, [&](float b, float s) { return args.mode == darken ? fminf(b, s) : args.mode == lighten ? fmaxf(b, s) : fabsf(b - s); });
  return composite(color, layer, overlap, args);
}

// Applies a blend function that is defined from 0 to 1. The backdrop's part outside that range is
// added unchanged, as is the layer's for screen, so that highlights and wide-gamut colors survive.
template <class F> static GLCUDA_INLINE float4 blend_in_range(float4 backdrop, Pixel at, const BlendArgs &args, F blend) {
  const Layer layer = read_layer(at, args);
  const float backdrop_alpha = get_backdrop_alpha(backdrop, args), layer_alpha = layer.color.w;
  const auto to_unit = [](float4 c, float alpha) {
    const float scale = alpha > 1 / intrinsic::max_color ? __fdividef(1, alpha) : 0;
    return map_rgb(c, [=](float v) { return __saturatef(v * scale); });
  };
  const float4 b = to_unit(backdrop, backdrop_alpha), s = to_unit(layer.color, layer_alpha);
  float4 overlap = (blend(b, s) - b) * (backdrop_alpha * layer_alpha) + backdrop * layer_alpha;
  if (args.mode == screen) overlap = overlap + (layer.color - s * layer_alpha) * backdrop_alpha;
  return composite(backdrop, layer, overlap, args);
}

static GLCUDA_INLINE float blend_channel(int mode, float b, float s) {
  if (mode == screen || mode == exclusion) return b + s - (mode == screen ? 1 : 2) * b * s;
  if (mode == overlay || mode == hard_light) return (mode == overlay ? b : s) <= 0.5f ? 2 * b * s : 1 - 2 * (1 - b) * (1 - s);
  if (mode == soft_light) {
    const float d = b <= 0.25f ? ((16 * b - 12) * b + 4) * b : b * rsqrtf(b);
    return b + (2 * s - 1) * (s <= 0.5f ? b * (1 - b) : d - b);
  }
  // Burning is dodging of the complements.
  const float numerator = mode == color_dodge ? b : 1 - b, denominator = mode == color_dodge ? 1 - s : s;
  const float ratio = numerator == 0 ? 0 : numerator >= denominator ? 1 : __fdividef(numerator, denominator);
  return mode == color_dodge ? ratio : 1 - ratio;
}

// has the modes from screen to exclusion.
GLCUDA_PIXEL(blend_separable, BlendArgs) {
  return blend_in_range(color, at, args, [&](float4 b, float4 s) { return zip_rgb(b, s, [&](float b, float s) { return blend_channel(args.mode, b, s); }); });
}

static GLCUDA_INLINE float min_rgb(float4 c) { return fminf(fminf(c.x, c.y), c.z); }
static GLCUDA_INLINE float max_rgb(float4 c) { return fmaxf(fmaxf(c.x, c.y), c.z); }
static GLCUDA_INLINE float get_luminosity(float4 c) { return 0.3f * c.x + 0.59f * c.y + 0.11f * c.z; }

// has the modes from hue to luminosity. Each takes the hue, the saturation and the luminosity from one of the two colors.
GLCUDA_PIXEL(blend_nonseparable, BlendArgs) {
  return blend_in_range(color, at, args, [&](float4 b, float4 s) {
    const float4 tone = args.mode == hue || args.mode == hue_and_saturation ? s : b;
    const float4 saturated = args.mode == saturation || args.mode == hue_and_saturation ? s : b;
    const float level = get_luminosity(args.mode == luminosity ? s : b), low = min_rgb(tone), range = max_rgb(tone) - low;
    // Below this range, the hue of a gray would be that of its rounding errors.
    const float gain = range > 1e-6f ? __fdividef(max_rgb(saturated) - min_rgb(saturated), range) : 0;
    const float4 scaled = map_rgb(tone, [=](float v) { return (v - low) * gain; });
    const float mean = get_luminosity(scaled), peak = range * gain - mean;
    // The color moves toward gray until it fits from 0 to 1.
    const float fit = mean > level ? __fdividef(level, mean) : peak > 1 - level ? __fdividef(1 - level, peak) : 1;
    return map_rgb(scaled, [=](float v) { return level + (v - mean) * fit; });
  });
}
