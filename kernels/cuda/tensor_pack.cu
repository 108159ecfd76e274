// Resamples regions of an image into the items of a tensor. Input 0 is the tensor, input 1 the table of regions,
// and the others are the image or its Y, U and V planes. Coordinates start at the top left.
#include "border.cuh"
#include "tensor.cuh"
#include "triangle.cuh"

// A region is a source rectangle in the image and a destination rectangle in the item, each as x, y, width and height.
// Channel c of the tensor is value * scale[c] + bias[c], or fill[c] outside the destination rectangle.
// matrix converts Y, U, V and 1 to RGB. Pixel p has its chroma at sample p * chroma_scale + chroma_offset.
// For planes in linear memory, pitch and step are the bytes between rows and between samples.
// For planes in images, step is the channel.
struct TensorPackArgs {
  float region[8]; // used without flag_region_table
  float scale[3];
  float bias[3];
  float fill[3];
  int width;
  int height;
  int element_type;
  int flags;
  int first_item;
  int item_count;
  float matrix[12];
  float chroma_scale[2];
  float chroma_offset[2];
  int chroma_size[2];
  int pitch[2];
  int step[3];
};

enum { flag_region_table = 1, flag_interleaved = 2, flag_gray = 4, flag_bgr = 8, flag_clamp = 16, flag_aligned = 32, flag_luma = 64 };

constexpr int tile_size = 32, tile_pitch = 40;

// The selections keep an axis that is not constant from copying args to local memory.
static GLCUDA_INLINE ChromaFilter make_chroma_filter(Triangle pixels, const TensorPackArgs &args, int axis) {
  const auto select = [=](const auto *pair) { return axis ? pair[1] : pair[0]; };
  return {pixels, select(args.chroma_scale), select(args.chroma_offset), select(args.chroma_size)};
}

enum Source { rgb_image, yuv_images, yuv_buffers };

template <Source From, int Plane> static GLCUDA_INLINE float read_sample(const TensorPackArgs &args, int x, int y) {
  if constexpr (From == yuv_buffers) {
    const unsigned offset = y * args.pitch[Plane > 0] + x * args.step[Plane > 0]; // the chroma planes share it
    unsigned code; // a conversion from 32 bits has several times the throughput of one from 8
    asm("ld.global.nc.u8 %0, [%1];" : "=r"(code) : "l"(__cvta_generic_to_global(buffer<char, 2 + Plane>()) + offset));
    return code;
  } else {
    const float4 texel = intrinsic::fetch<2 + Plane>(x, y);
    return Plane > 0 && args.step[Plane] ? texel.y : texel.x;
  }
}

// An image's rows are stored from the bottom, and a plane's from the top.
template <Source From> static GLCUDA_INLINE int to_stored_row(int row) {
  if constexpr (From == rgb_image) return size<2>().y - 1 - row;
  else return row;
}

// Returns the RGB of a pixel, or its Y. y is a stored row.
template <Source From> static GLCUDA_INLINE float4 read_pixel(const TensorPackArgs &args, int x, int y) {
  if constexpr (From == rgb_image) return intrinsic::fused<2>(intrinsic::fetch<2>(x, y), x, y);
  else return {read_sample<From, 0>(args, x, y)};
}

template <Source From> static GLCUDA_INLINE float4 read_chroma(const TensorPackArgs &args, int x, int y) {
  return {read_sample<From, 1>(args, x, y), read_sample<From, 2>(args, x, y)};
}

// The conversion is affine, so it commutes with the filters.
static GLCUDA_INLINE float4 convert_to_rgb(const TensorPackArgs &args, float4 luma, float4 chroma) {
  const auto convert = [&](const float *row) { return fmaf(luma.x, row[0], fmaf(chroma.x, row[1], fmaf(chroma.y, row[2], row[3]))); };
  return {convert(args.matrix), convert(args.matrix + 4), convert(args.matrix + 8)};
}

static GLCUDA_INLINE unsigned encode_byte(float v) { return __float2uint_rn(__saturatef(v) * 255); }

static GLCUDA_INLINE void store_element(int type, unsigned index, float v) {
  if (type == type_float32) buffer<float>()[index] = v;
  if (type == type_float16) buffer<unsigned short>()[index] = encode_half(v);
  if (type == type_uint8) buffer<unsigned char>()[index] = encode_byte(v);
}

// Stores the four elements from index, a multiple of 4, with one instruction.
static GLCUDA_INLINE void store_elements(int type, unsigned index, float4 v) {
  const auto join = [](float low, float high) { return encode_half(low) | unsigned(encode_half(high)) << 16; };
  if (type == type_float32) buffer<float4>()[index / 4] = v;
  else if (type == type_float16) buffer<uint2>()[index / 4] = {join(v.x, v.y), join(v.z, v.w)};
  else buffer<unsigned>()[index / 4] = encode_byte(v.x) | encode_byte(v.y) << 8 | encode_byte(v.z) << 16 | encode_byte(v.w) << 24;
}

// Stores four pixels of a row from x, a multiple of 4. r, g and b are the tensor's channels.
static GLCUDA_INLINE void store_pixels(const TensorPackArgs &args, float4 r, float4 g, float4 b, int item, int x, int y) {
  if (x >= args.width || y >= args.height) return;
  const unsigned channel_count = args.flags & flag_gray ? 1 : 3, area = args.width * args.height;
  const bool interleaved = args.flags & flag_interleaved;
  const unsigned pixel_stride = interleaved ? channel_count : 1, first = item * area * channel_count + (y * args.width + x) * pixel_stride;
  if (!(args.flags & flag_aligned)) {
#pragma unroll 1
    for (int c = 0; c < channel_count; c++, r = g, g = b) {
#pragma unroll 1
      for (int i = 0; i < min(4, args.width - x); i++, r = {r.y, r.z, r.w}) store_element(args.element_type, first + i * pixel_stride + c * (interleaved ? 1 : area), r.x);
    }
    return;
  }
  if (pixel_stride == 3) {
    store_elements(args.element_type, first, {r.x, g.x, b.x, r.y});
    store_elements(args.element_type, first + 4, {g.y, b.y, r.z, g.z});
    store_elements(args.element_type, first + 8, {b.z, r.w, g.w, b.w});
    return;
  }
  store_elements(args.element_type, first, r);
  if (channel_count == 1) return;
  store_elements(args.element_type, first + area, g);
  store_elements(args.element_type, first + 2 * area, b);
}

using Tile = float[3][tile_size * tile_pitch];

static GLCUDA_INLINE void write_color(Tile &tile, int column, int row, float4 color) {
  const int index = row * tile_pitch + column;
  tile[0][index] = color.x, tile[1][index] = color.y, tile[2][index] = color.z;
}

// The part of a region that a block computes.
struct TileRegion {
  float4 source;
  int x, y;          // of the tile in the destination rectangle
  int width, height; // of that rectangle

  GLCUDA_INLINE bool has_content() const { return (x + tile_size > 0) & (x < width) & (y + tile_size > 0) & (y < height); }
  GLCUDA_INLINE bool has_padding() const { return (x < 0) | (x + tile_size > width) | (y < 0) | (y + tile_size > height); }

  // The filter of the tile's column or row. Outside the destination rectangle it is that of the nearest edge.
  GLCUDA_INLINE Triangle make_filter(int axis, int offset, bool antialias) const {
    const float from = axis ? source.w : source.z;
    const int to = axis ? height : width;
    return Triangle(clamp((axis ? y : x) + offset, 0, to - 1), axis ? source.y : source.x, from, from / to, antialias);
  }

  // Sets the tensor's three channels for four pixels of the tile's row, from column. The options are branches, which cost less than selections.
  GLCUDA_INLINE void read_channels(float4 *channels, const Tile &tile, const TensorPackArgs &args, int column, int row) const {
    const auto map_values = [&](auto f) {
#pragma unroll
      for (int c = 0; c < 3; c++) channels[c] = {f(channels[c].x, c, 0), f(channels[c].y, c, 1), f(channels[c].z, c, 2), f(channels[c].w, c, 3)};
    };
    if (!has_content()) return map_values([&](float, int c, int) { return args.fill[c]; });
#pragma unroll
    for (int c = 0; c < 3; c++) channels[c] = *reinterpret_cast<const float4 *>(tile[args.flags & flag_bgr ? 2 - c : c] + row * tile_pitch + column);
    if (args.flags & flag_clamp) map_values([](float v, int, int) { return __saturatef(v); });
    if (args.flags & flag_luma) channels[0] = channels[0] * 0.299f + channels[1] * 0.587f + channels[2] * 0.114f;
    map_values([&](float v, int c, int) { return fmaf(v, args.scale[c], args.bias[c]); });
    if (has_padding())
      map_values([&](float v, int c, int i) { return (unsigned(x + column + i) < width) & (unsigned(y + row) < height) ? v : args.fill[c]; });
  }
};

// Each column's and each row's taps are computed once. A thread computes Batch pixels at a time, so that their loads overlap.
template <Source From, int Threads, int Batch> static GLCUDA_INLINE void resample_bilinear(Tile &tile, const TensorPackArgs &args, const TileRegion &region) {
  __shared__ Taps<2> pixel_taps[2][tile_size];
  __shared__ Taps<3> chroma_taps[2][tile_size];
  const unsigned thread = threadIdx.x;
  if (thread < 2 * tile_size) {
    const int axis = thread / tile_size, offset = thread % tile_size;
    const Triangle filter = region.make_filter(axis, offset, false);
    Taps<2> taps = list_pixel_taps(filter);
    if (axis) taps.index[0] = to_stored_row<From>(taps.index[0]), taps.index[1] = to_stored_row<From>(taps.index[1]);
    pixel_taps[axis][offset] = taps;
    if constexpr (From != rgb_image) chroma_taps[axis][offset] = list_chroma_taps(taps, make_chroma_filter(filter, args, axis));
  }
  __syncthreads();

  constexpr int row_step = Threads / tile_size;
  const int column = (From == yuv_buffers ? thread : thread / 4) % tile_size;
  const int first_row = From == yuv_buffers ? thread / tile_size : thread % 4 + thread / (4 * tile_size) * 4;
  const Taps<2> horizontal = pixel_taps[0][column];
#pragma unroll 1
  for (int first = 0; first < tile_size; first += Batch * row_step) {
    const int start = first_row + first;
    float4 colors[Batch];
#pragma unroll
    for (int i = 0; i < Batch; i++)
      colors[i] = apply_taps<0, 2, 0, 2>(horizontal, pixel_taps[1][start + i * row_step], [&](int x, int y) { return read_pixel<From>(args, x, y); });
    if constexpr (From != rgb_image) {
      float4 chroma[Batch];
      apply_chroma_taps<Batch, row_step>(chroma, chroma_taps[0][column], chroma_taps[1] + start, [&](int x, int y) { return read_chroma<From>(args, x, y); });
#pragma unroll
      for (int i = 0; i < Batch; i++) colors[i] = convert_to_rgb(args, colors[i], chroma[i]);
    }
#pragma unroll
    for (int i = 0; i < Batch; i++) write_color(tile, column, start + i * row_step, colors[i]);
  }
}

constexpr int antialiasing_threads = tile_size * tile_size / run_length;

// Adjacent lanes take adjacent columns of linear memory, but adjacent rows of an image, whose tiles are tall.
// A thread's pixels are adjacent along the other axis.
template <Source From, int GroupSize> static GLCUDA_INLINE void resample_antialiased(Tile &tile, const TensorPackArgs &args, const TileRegion &region) {
  constexpr int lane_axis = From != yuv_buffers, run_axis = 1 - lane_axis;
  const int lane = threadIdx.x % tile_size, start = threadIdx.x / tile_size * run_length;
  const Triangle common = region.make_filter(lane_axis, lane, true);
  Triangle run[run_length];
#pragma unroll
  for (int i = 0; i < run_length; i++) run[i] = region.make_filter(run_axis, start + i, true);
  const auto orient = [&](auto visit) { return [=](int i, int line) { return lane_axis ? visit(line, i) : visit(i, line); }; };
  float4 colors[run_length], chroma[run_length];
  // Chroma needs the most registers, so it goes first: beside the luma results, ptxas would serialize its loads.
  if constexpr (From != rgb_image)
    apply_filters<4>(chroma, make_chroma_filter(common, args, lane_axis), run, orient([&](int x, int y) { return read_chroma<From>(args, x, y); }),
        [&](auto sum_line) { return interpolate_lines(make_chroma_filter(run[0], args, run_axis), sum_line); });
  apply_filters<GroupSize>(colors, common, run, orient([&](int x, int y) { return read_pixel<From>(args, x, to_stored_row<From>(y)); }), [](auto sum_line) { return sum_line; });
#pragma unroll
  for (int i = 0; i < run_length; i++) {
    const float4 color = From == rgb_image ? colors[i] : convert_to_rgb(args, colors[i], chroma[i]);
    orient([&](int column, int row) { write_color(tile, column, row, color); })(lane, start + i);
  }
}

// Each block computes one tile of one item. The tile passes through shared memory, since loads and stores favor different lane orders.
template <int Threads, auto Resample> static GLCUDA_INLINE void pack(const TensorPackArgs &args) {
  __shared__ __align__(16) Tile tile;
  const unsigned tiles_per_item = (args.height + tile_size - 1) / unsigned(tile_size);
  const unsigned item = args.item_count == 1 ? blockIdx.y >= tiles_per_item : blockIdx.y / tiles_per_item;
  if (item >= args.item_count) return; // the grid covers the batch's frame with the most items
  const int left = blockIdx.x * tile_size, top = (blockIdx.y - item * tiles_per_item) * tile_size;
  float4 source = to_float4(args.region), target = to_float4(args.region + 4);
  if (args.flags & flag_region_table) source = buffer<float4, 1>()[2 * item], target = buffer<float4, 1>()[2 * item + 1];
  const TileRegion region = {source, left - int(target.x), top - int(target.y), int(target.z), int(target.w)};
  if (region.has_content()) Resample(tile, args, region);
  __syncthreads();
#pragma unroll
  for (int first_row = 0; first_row < tile_size; first_row += Threads / 8) {
    const int quad = threadIdx.x % 8 * 4, row = first_row + threadIdx.x / 8;
    float4 channels[3] = {};
    region.read_channels(channels, tile, args, quad, row);
    store_pixels(args, channels[0], channels[1], channels[2], args.first_item + item, left + quad, top + row);
  }
}

#define PACK_KERNEL(name, Args, threads, ...)                                                                     \
  GLCUDA_TILED_KERNEL(name, Args, threads, 1, tile_size, tile_size) { pack<threads, __VA_ARGS__>(args); }

// packs an RGB image.
PACK_KERNEL(tensor_pack, TensorPackArgs, 128, resample_bilinear<rgb_image, 128, 4>)
PACK_KERNEL(tensor_pack_antialiased, TensorPackArgs, antialiasing_threads, resample_antialiased<rgb_image, 3>)

// packs YUV planes that are images.
PACK_KERNEL(tensor_pack_yuv, TensorPackArgs, 128, resample_bilinear<yuv_images, 128, 1>)
PACK_KERNEL(tensor_pack_yuv_antialiased, TensorPackArgs, antialiasing_threads, resample_antialiased<yuv_images, 3>)

// packs 8-bit YUV planes in linear memory.
PACK_KERNEL(tensor_pack_yuv_linear, TensorPackArgs, 128, resample_bilinear<yuv_buffers, 128, 4>)
PACK_KERNEL(tensor_pack_yuv_linear_antialiased, TensorPackArgs, antialiasing_threads, resample_antialiased<yuv_buffers, 6>)
