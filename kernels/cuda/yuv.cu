// Conversion between YUV planes (top row first) and encoded RGB (bottom row first).
#include "glcuda.cuh"
using namespace glcuda;
using intrinsic::filter; // every sampled image is normalized, so finite

static GLCUDA_INLINE float affine(const float *row, float a, float b, float c) {
  return fmaf(a, row[0], fmaf(b, row[1], fmaf(c, row[2], row[3])));
}

// Each matrix row computes R, G or B from the Y, U and V texels and 1.
// Pixel p has its chroma at texture coordinate p * scale + offset.
// If is_field is set, the planes hold one field, and row y is at luma coordinate y / 2 + field_offset.
// alpha_scale normalizes an alpha texel; it is 0 without an alpha plane.
struct YUVDecodeArgs {
  float matrix[12];
  float scale[2];
  float offset[2];
  float field_offset;
  float alpha_scale;
  int interleaved;
  int is_field;
};

// Decodes four pixels of a row. Biplanar promises a progressive frame with interleaved chroma and no alpha.
template <bool Biplanar> static GLCUDA_INLINE void decode_quad(const YUVDecodeArgs &args) {
  const int2 at = quad(), s = output_size();
  if (at.x >= s.x || at.y >= s.y) return;
  // Each optional plane has one branch for all four pixels.
  const int row = s.y - 1 - at.y;
  const float left = at.x, x = fmaf(left, args.scale[0], args.offset[0]), y = fmaf(row, args.scale[1], args.offset[1]);
  const auto luma_y = [&] { return args.is_field ? fmaf(row, 0.5f, args.field_offset) : row + 0.5f; };
  float4 luma[4], chroma[4], c[4];
#pragma unroll
  for (int i = 0; i < 4; i++) chroma[i] = filter<1>(fmaf(i, args.scale[0], x), y), c[i].w = 1;
  if (!Biplanar && args.is_field) {
#pragma unroll
    for (int i = 0; i < 4; i++) luma[i] = filter<0>(left + (i + 0.5f), luma_y());
  } else {
#pragma unroll
    for (int i = 0; i < 4; i++) luma[i] = intrinsic::fetch<0>(min(at.x + i, s.x - 1), row);
  }
  if (!Biplanar && !args.interleaved) {
#pragma unroll
    for (int i = 0; i < 4; i++) chroma[i].y = filter<2>(fmaf(i, args.scale[0], x), y).x;
  }
  if (!Biplanar && args.alpha_scale != 0) {
#pragma unroll
    for (int i = 0; i < 4; i++) c[i].w = __saturatef(filter<3>(left + (i + 0.5f), luma_y()).x * args.alpha_scale);
  }
#pragma unroll
  for (int i = 0; i < 4; i++) {
    const auto channel = [&](int index) { return affine(args.matrix + 4 * index, luma[i].x, chroma[i].x, chroma[i].y); };
    c[i] = {channel(0), channel(1), channel(2), c[i].w};
  }
  store_row<4>(at.x, at.y, c);
}

// converts the Y, U, V and alpha planes to unclamped RGBA. Interleaved chroma is bound as both U and V.
GLCUDA_KERNEL(yuv_decode, YUVDecodeArgs) { decode_quad<false>(args); }

// is yuv_decode for the frames of hardware decoders, such as NV12 and P010.
GLCUDA_KERNEL(yuv_decode_biplanar, YUVDecodeArgs) { decode_quad<true>(args); }

// Rounds value, a code divided by max_code, to the texel of the nearest code. unit is the texel of code 1.
static GLCUDA_INLINE float quantize(float value, float max_code, float unit) { return rintf(__saturatef(value) * max_code) * unit; }

// Each matrix row computes Y, U or V, divided by max_code, from R, G, B and 1. unit is the texel of code 1.
// Output row y is image row y * row_step + first_row. margin is half a code, divided by max_code.
struct YUVEncodeArgs {
  float matrix[12];
  float max_code;
  float unit;
  float margin;
  int first_row;
  int row_step;
};

// Returns Y, U, V and alpha. A color outside the RGB cube is kept if codes can represent it. Otherwise it moves toward
// its clamped value until they can, so a display that clamps RGB shows the same color either way.
static GLCUDA_INLINE float4 encode_color(float4 color, const YUVEncodeArgs &args) {
  const float4 clamped = map_rgb(color, [](float v) { return __saturatef(v); }), excess = color - clamped;
  float base[3], delta[3], fraction = 1;
#pragma unroll
  for (int i = 0; i < 3; i++) {
    const float *row = args.matrix + 4 * i;
    base[i] = affine(row, clamped.x, clamped.y, clamped.z);
    delta[i] = fmaf(excess.x, row[0], fmaf(excess.y, row[1], excess.z * row[2]));
    const float headroom = args.margin + (delta[i] > 0 ? 1 - base[i] : base[i]);
    if (fabsf(delta[i]) > headroom) fraction = fminf(fraction, __saturatef(__fdividef(headroom, fabsf(delta[i]))));
  }
  return {fmaf(fraction, delta[0], base[0]), fmaf(fraction, delta[1], base[1]), fmaf(fraction, delta[2], base[2]), color.w};
}

// converts RGBA to the Y plane and an image of U, V and alpha at the same size.
GLCUDA_KERNEL(yuv_encode, YUVEncodeArgs) {
  const int2 at = quad(), s = output_size();
  if (at.x >= s.x || at.y >= s.y) return;
  float4 c[4], luma[4], chroma[4];
  load_row<4>(at.x, size().y - 1 - (at.y * args.row_step + args.first_row), c);
#pragma unroll
  for (int i = 0; i < 4; i++) {
    const float4 yuva = encode_color(c[i], args);
    luma[i] = {quantize(yuva.x, args.max_code, args.unit)};
    chroma[i] = {yuva.y, yuva.z, yuva.w};
  }
  store_row<4, 0>(at.x, at.y, luma);
  store_row<4, 1>(at.x, at.y, chroma);
}

// Output sample p is the mean of the four bilinear samples at p * step + origin ± spread.
// channel selects the output's first channel: 0 for U, 1 for V, 2 for alpha. Its second channel is V.
struct YUVSubsampleArgs {
  float step[2];
  float origin[2];
  float spread[2];
  float max_code;
  float unit;
  int channel;
};

// fills a U, V, interleaved UV or alpha plane from yuv_encode's image.
GLCUDA_KERNEL(yuv_subsample, YUVSubsampleArgs) {
  each_pixel([&](Pixel at) {
    const float x = fmaf(at.x, args.step[0], args.origin[0]), y = fmaf(at.y, args.step[1], args.origin[1]);
    const auto pair = [&](float row) { return filter<0>(x - args.spread[0], row) + filter<0>(x + args.spread[0], row); };
    const float4 mean = args.spread[1] == 0 ? pair(y) * 0.5f : (pair(y - args.spread[1]) + pair(y + args.spread[1])) * 0.25f;
    const float first = args.channel == 0 ? mean.x : args.channel == 1 ? mean.y : mean.z;
    return float4{quantize(first, args.max_code, args.unit), quantize(mean.y, args.max_code, args.unit)};
  });
}

// An RGBA8 texel holds two pixels of a packed 4:2:2 format: Y, chroma, Y, chroma, or with chroma_first the chroma before each Y.
struct YUVPackingArgs {
  int chroma_first;
};

// splits packed pixels into a Y plane and a plane of interleaved chroma.
GLCUDA_KERNEL(yuv_split, YUVPackingArgs) {
  const int2 at = quad();
  float4 luma[4];
#pragma unroll
  for (int i = 0; i < 2; i++) {
    float4 c = load(at.x / 2 + i, at.y);
    if (args.chroma_first) c = {c.y, c.x, c.w, c.z};
    luma[2 * i] = {c.x}, luma[2 * i + 1] = {c.z};
    store<1>(at.x / 2 + i, at.y, {c.y, c.w});
  }
  store_row<4>(at.x, at.y, luma);
}

// is the inverse of yuv_split. In a row of odd width, the last Y is repeated.
GLCUDA_KERNEL(yuv_merge, YUVPackingArgs) {
  each_pixel([&](Pixel at) {
    const float first = load(2 * at.x, at.y).x, second = load(2 * at.x + 1, at.y).x;
    const float4 chroma = load<1>(at.x, at.y);
    return args.chroma_first ? float4{chroma.x, first, chroma.y, second} : float4{first, chroma.x, second, chroma.y};
  });
}
