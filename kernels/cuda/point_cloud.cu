// Deprojects a depth image into vertices. Pixel coordinates are OpenCV's: (0, 0) is the center of the top left pixel.
#include "glcuda.cuh"
using namespace glcuda;

// depth_camera and color_camera are fx, fy, cx and cy. transform is the 3×4 matrix from the depth camera's space to the color camera's.
// A texel times depth_scale is a depth, which is valid from min_depth to max_depth.
struct PointCloudArgs {
  float depth_camera[4];
  float color_camera[4];
  float transform[12];
  float depth_scale;
  float min_depth;
  float max_depth;
};

// writes a vertex to input 0 for each pixel of input 1, the depth, with the nearest color of input 2.
// A vertex is x, y and z as floats, then RGBA as bytes. Alpha is 0 if the color camera does not see it. An invalid one is all zeros.
GLCUDA_TILED_KERNEL(point_cloud, PointCloudArgs, 16, 8, 16, 8) {
  const int2 depth_size = size<1>(), color_size = size<2>();
  const int column = blockIdx.x * 16 + threadIdx.x, row = blockIdx.y * 8 + threadIdx.y;
  if (column >= depth_size.x || row >= depth_size.y) return;
  const float z = load<1>(column, depth_size.y - 1 - row).x * args.depth_scale;
  uint4 vertex = {};
  if (z > 0 && z >= args.min_depth && z <= args.max_depth) {
    const float x = (column - args.depth_camera[2]) / args.depth_camera[0] * z, y = (row - args.depth_camera[3]) / args.depth_camera[1] * z;
    const auto transform = [&](int i) { return fmaf(x, args.transform[4 * i], fmaf(y, args.transform[4 * i + 1], fmaf(z, args.transform[4 * i + 2], args.transform[4 * i + 3]))); };
    const float distance = transform(2);
    const auto project = [&](int axis) { return floorf(fmaf(transform(axis) / distance, args.color_camera[axis], args.color_camera[2 + axis]) + 0.5f); };
    const float u = project(0), v = project(1);
    vertex = {__float_as_uint(x), __float_as_uint(y), __float_as_uint(z), 0};
    if (distance > 0 && u >= 0 && u < color_size.x && v >= 0 && v < color_size.y) {
      const float4 c = load<2>(u, color_size.y - 1 - int(v));
      const auto encode = [](float value) { return __float2uint_rn(__saturatef(value) * 255); };
      vertex.w = encode(c.x) | encode(c.y) << 8 | encode(c.z) << 16 | 255u << 24;
    }
  }
  buffer<uint4>()[row * depth_size.x + column] = vertex;
}
