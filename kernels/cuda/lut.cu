// Lookup tables. Input 0 of each function is its table, one float4 an entry.
#include "glcuda.cuh"
using namespace glcuda;

// A value v lies at entry v * scale + offset.
struct TableArgs {
  float scale[3];
  float offset[3];
  int size;
};

struct Cell {
  int index;
  float fraction;
};

static GLCUDA_INLINE Cell locate(const TableArgs &args, int channel, float v) {
  const float position = clamp(fmaf(v, args.scale[channel], args.offset[channel]), 0.0f, args.size - 1.0f);
  const int index = min(int(position), args.size - 2);
  return {index, position - index};
}

// interpolates a table for each channel.
GLCUDA_PIXEL(lut_curve, TableArgs) {
  const auto look_up = [&](int channel, float v) {
    const Cell cell = locate(args, channel, v);
    const float *entry = buffer<float>() + 4 * cell.index + channel;
    const float low = __ldg(entry);
    return fmaf(__ldg(entry + 4) - low, cell.fraction, low);
  };
  return {look_up(0, color.x), look_up(1, color.y), look_up(2, color.z), color.w};
}

// interpolates a 3D table, red fastest, within tetrahedra.
GLCUDA_PIXEL(lut_lattice, TableArgs) {
  const Cell r = locate(args, 0, color.x), g = locate(args, 1, color.y), b = locate(args, 2, color.z);
  const int row = args.size, plane = row * row, diagonal = 1 + row + plane;
  // The path from the cell's first corner to its last takes the axes in descending order of fraction.
  const float largest = fmaxf(fmaxf(r.fraction, g.fraction), b.fraction);
  const float smallest = fminf(fminf(r.fraction, g.fraction), b.fraction);
  const float middle = r.fraction + g.fraction + b.fraction - largest - smallest;
  const int first = r.fraction == largest ? 1 : g.fraction == largest ? row : plane;
  const int last = b.fraction == smallest ? plane : g.fraction == smallest ? row : 1;
  const float4 *corner = buffer<float4>() + (r.index + g.index * row + b.index * plane);
  const float4 c = __ldg(corner) * (1 - largest) + __ldg(corner + first) * (largest - middle) +
                   __ldg(corner + diagonal - last) * (middle - smallest) + __ldg(corner + diagonal) * smallest;
  return {c.x, c.y, c.z, color.w};
}
