// Uses every intrinsic of glcuda.cuh. The PTX files beside it were compiled by nvcc 12.0 with the header of the
// first release, for compute_60 and compute_90. They stand for users' PTX: never regenerate them.
#include "glcuda.cuh"

// Adds the pixel's position, the time and the seed.
GLCUDA_PIXEL(offset, float) {
  const glcuda::Frame frame = glcuda::frame();
  return color + make_float4(at.x + at.width, at.y + at.height, frame.time + frame.seed, 0) * args;
}

// Doubles each row of four pixels.
GLCUDA_KERNEL(double_rows, glcuda::NoArgs) {
  const int2 at = glcuda::quad();
  float4 colors[4];
  glcuda::load_row<4>(at.x, at.y, colors);
  for (float4 &color : colors) color = glcuda::scale_rgb(color, 2);
  glcuda::store_row<4>(at.x, at.y, colors);
}

// Stores a value in a buffer.
GLCUDA_TILED_KERNEL(set_value, float, 1, 1, 1, 1) { *glcuda::buffer<float>() = args; }

// Averages a pixel with its right neighbor, and adds the mirrored pixel and a buffer's value to red.
GLCUDA_TILED_KERNEL(gather, glcuda::NoArgs, 1, 1, 1, 1) {
  const int x = blockIdx.x, y = blockIdx.y;
  float4 color = glcuda::sample(x + 1.0f, y + 0.5f);
  color.x += glcuda::load(glcuda::size().x - 1 - x, y).x + *glcuda::buffer<float, 1>();
  glcuda::store(x, y, color);
}

// Copies an RGBA32F image, reading it through its surface object.
GLCUDA_TILED_KERNEL(copy_surface, glcuda::NoArgs, 1, 1, 1, 1) {
  glcuda::store(blockIdx.x, blockIdx.y, surf2Dread<float4>(glcuda::hook::surface<0>(), blockIdx.x * sizeof(float4), blockIdx.y));
}
