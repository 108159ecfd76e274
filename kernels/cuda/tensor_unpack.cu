// Turns one item of a tensor into an image, or draws it over one. Input 0 is the tensor, whose top row is first.
#include "tensor.cuh"

// The item starts at element first. stride is the elements between columns, rows and channels.
// Position p of the image, from its top left corner, is position p * scale + offset of the item.
// bounds has the first column and row that show the image, then the last ones.
struct TensorUnpackArgs {
  int element_type;
  int first;
  int stride[3];
  int channel_count;
  int bounds[4];
  float scale[2];
  float offset[2];
  float gain[3];
  float bias[3];
  int is_sigmoid;
  int palette_size;
};

static GLCUDA_INLINE float read_element(int type, unsigned index) {
  if (type == type_float32) return buffer<float>()[index];
  if (type == type_float16) return decode_half(buffer<unsigned short>()[index]);
  if (type == type_uint8) return buffer<unsigned char>()[index];
  return buffer<int>()[type == type_int64 ? 2 * index : index];
}

// The four elements around a pixel's center, and their bilinear weights.
struct Footprint {
  int index[2][2]; // for each axis
  float fraction[2];

  GLCUDA_INLINE Footprint(const TensorUnpackArgs &args, Pixel at) {
    const float center[2] = {at.x + 0.5f, at.height - at.y - 0.5f};
#pragma unroll
    for (int axis = 0; axis < 2; axis++) {
      const float position = clamp(fmaf(center[axis], args.scale[axis], args.offset[axis]) - 0.5f, float(args.bounds[axis]), float(args.bounds[2 + axis]));
      fraction[axis] = position - floorf(position);
      index[axis][0] = int(position) * args.stride[axis], index[axis][1] = int(ceilf(position)) * args.stride[axis];
    }
  }

  GLCUDA_INLINE float interpolate(const TensorUnpackArgs &args, int channel) const {
    const auto read = [&](int x, int y) { return read_element(args.element_type, args.first + channel * args.stride[2] + index[0][x] + index[1][y]); };
    const auto blend = [](float a, float b, float t) { return t == 0 ? a : a * (1 - t) + b * t; };
    return blend(blend(read(0, 0), read(1, 0), fraction[0]), blend(read(0, 1), read(1, 1), fraction[0]), fraction[1]);
  }

  GLCUDA_INLINE float read_nearest(const TensorUnpackArgs &args) const {
    return read_element(args.element_type, args.first + (fraction[0] < 0.5f ? index[0][0] : index[0][1]) + (fraction[1] < 0.5f ? index[1][0] : index[1][1]));
  }
};

// writes an opaque image whose channel c is the item's, times gain[c], plus bias[c]. One channel is gray.
GLCUDA_TILED_KERNEL(tensor_unpack, TensorUnpackArgs, 32, 8, 32, 8) {
  const Pixel at = {int(blockIdx.x * 32 + threadIdx.x), int(blockIdx.y * 8 + threadIdx.y), output_size().x, output_size().y};
  const Footprint footprint(args, at);
  const auto read = [&](int channel) { return fmaf(footprint.interpolate(args, channel), args.gain[channel], args.bias[channel]); };
  float first = read(0);
  if (args.is_sigmoid) first = 1 / (1 + __expf(-first));
  store(at.x, at.y, args.channel_count == 1 ? float4{first, first, first, 1} : float4{first, read(1), read(2), 1});
}

// Composites entry index, modulo size, of the premultiplied palette in input 1 over color.
static GLCUDA_INLINE float4 apply_palette(float4 color, unsigned index, unsigned size) {
  const float4 entry = buffer<float4, 1>()[index % size];
  return color * (1 - entry.w) + entry;
}

// colors a pixel by its class: the channel with the highest score, or the value of a single channel.
GLCUDA_PIXEL(tensor_class_map, TensorUnpackArgs) {
  const Footprint footprint(args, at);
  float best_class = -1, best_score = -INFINITY;
  if (args.channel_count == 1) best_class = footprint.read_nearest(args);
#pragma unroll 1
  for (int channel = 0; args.channel_count > 1 && channel < args.channel_count; channel++) {
    const float score = footprint.interpolate(args, channel);
    if (score > best_score) best_score = score, best_class = channel;
  }
  return best_class >= 0 ? apply_palette(color, best_class, args.palette_size) : color;
}

// Box i is the column_count elements from first + i * column_count: left, top, right, bottom, then perhaps a score and a class.
// Coordinate p of a box is p * scale + offset in the image, from its top left corner.
struct TensorBoxesArgs {
  int element_type;
  int first;
  int box_count;
  int column_count;
  float scale[2];
  float offset[2];
  float min_score;
  float line_width;
  int palette_size;
};

constexpr int max_box_count = 2048, box_tile = 32, box_threads = 256;

struct Box {
  float left, top, right, bottom;

  GLCUDA_INLINE Box(const TensorBoxesArgs &args, int index) {
    const auto read = [&](int i) { return fmaf(read_element(args.element_type, args.first + index * args.column_count + i), args.scale[i % 2], args.offset[i % 2]); };
    left = read(0), top = read(1), right = read(2), bottom = read(3);
  }

  // Reports whether the outline, which lies inside the box, may contain a point from (x0, y0) to (x1, y1). It is exact for one point.
  GLCUDA_INLINE bool intersects(float width, float x0, float y0, float x1, float y1) const {
    return x1 >= left && x0 < right && y1 >= top && y0 < bottom && (x0 < left + width || x1 >= right - width || y0 < top + width || y1 >= bottom - width);
  }
};

// draws outlines over input 2. Each block first lists the boxes that cross its tile. Where several overlap, the first is drawn.
GLCUDA_TILED_KERNEL(tensor_boxes, TensorBoxesArgs, box_threads, 1, box_tile, box_tile) {
  __shared__ int listed[max_box_count], listed_count;
  const int left = blockIdx.x * box_tile, bottom = blockIdx.y * box_tile, height = output_size().y;
  const auto read_column = [&](int index, int column, float fallback) {
    return column < args.column_count ? read_element(args.element_type, args.first + index * args.column_count + column) : fallback;
  };
  if (threadIdx.x == 0) listed_count = 0;
  __syncthreads();
#pragma unroll 1
  for (int i = threadIdx.x; i < args.box_count; i += box_threads)
    if (read_column(i, 4, INFINITY) > args.min_score && read_column(i, 5, 0) >= 0 &&
        Box(args, i).intersects(args.line_width, left, height - bottom - box_tile, left + box_tile, height - bottom))
      listed[atomicAdd(&listed_count, 1)] = i;
  __syncthreads();

  const int x = left + threadIdx.x / box_tile * 4, y = bottom + threadIdx.x % box_tile;
  int first_box[4] = {max_box_count, max_box_count, max_box_count, max_box_count};
#pragma unroll 1
  for (int i = 0; i < listed_count; i++) {
    const Box box(args, listed[i]);
#pragma unroll
    for (int j = 0; j < 4; j++)
      if (box.intersects(args.line_width, x + j + 0.5f, height - y - 0.5f, x + j + 0.5f, height - y - 0.5f)) first_box[j] = min(first_box[j], listed[i]);
  }
  float4 c[4];
  load_row<4, 2>(x, y, c);
#pragma unroll
  for (int j = 0; j < 4; j++)
    if (first_box[j] < max_box_count) c[j] = apply_palette(c[j], read_column(first_box[j], 5, 0), args.palette_size);
  store_row<4>(x, y, c);
}
