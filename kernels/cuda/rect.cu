// Copies between an image and a rectangle of a larger one.
#include "glcuda.cuh"
using namespace glcuda;

// The rectangle's bottom left pixel.
struct RectArgs {
  int x;
  int y;
};

// fills its output from a rectangle of its input.
GLCUDA_KERNEL(copy_from_rect, RectArgs) {
  const int2 at = quad(), s = output_size();
  if (at.x >= s.x || at.y >= s.y) return;
  float4 c[4];
  if (args.x % 4 == 0) {
    load_row<4>(args.x + at.x, args.y + at.y, c);
  } else {
#pragma unroll
    for (int i = 0; i < 4; i++) c[i] = load(args.x + at.x + i, args.y + at.y);
  }
  store_row<4>(at.x, at.y, c);
}

// copies its input to a rectangle of its output, and writes no other pixel.
GLCUDA_KERNEL(copy_to_rect, RectArgs) {
  const int2 at = quad(), s = size();
  if (at.x >= s.x || at.y >= s.y) return;
  float4 c[4];
  load_row<4>(at.x, at.y, c);
  if (args.x % 4 == 0 && at.x + 4 <= s.x) return store_row<4>(args.x + at.x, args.y + at.y, c);
#pragma unroll
  for (int i = 0; i < 4; i++)
    if (at.x + i < s.x) store(args.x + at.x + i, args.y + at.y, c[i]);
}
