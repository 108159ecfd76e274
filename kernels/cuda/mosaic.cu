// Several images side by side, each copied into its own rectangle. Coordinates are those of the upright image.
#include "border.cuh"
using namespace glcuda;

// Input i is drawn in the output's rectangle targets[4i] (left, top, width, height), from its texel origins[2i] (left, top row).
struct MosaicArgs {
  int targets[32];
  int origins[16];
  int count;
  float fill[4];
};

// Replaces those of a quad's colors that Input or a later input covers. (x, y) is its first pixel.
template <int Input = 0> static GLCUDA_INLINE void draw_inputs(float4 *colors, int x, int y, const MosaicArgs &args) {
  const int *target = args.targets + 4 * Input, *origin = args.origins + 2 * Input;
  const int column = x - target[0], row = y - target[1];
  if (unsigned(row) < unsigned(target[3]) && unsigned(column + 3) < unsigned(target[2] + 3)) {
#pragma unroll 1
    for (int i = 0; i < 4; i++) {
      const float4 texel = load<Input>(origin[0] + column + i, origin[1] - row), previous = colors[0];
      colors[0] = colors[1], colors[1] = colors[2], colors[2] = colors[3], colors[3] = unsigned(column + i) < unsigned(target[2]) ? texel : previous;
    }
  }
  if constexpr (Input < 7) {
    if (Input + 1 < args.count) draw_inputs<Input + 1>(colors, x, y, args);
  }
}

// fills its output from up to eight inputs. Every slot must be bound.
GLCUDA_KERNEL(mosaic, MosaicArgs) {
  const int2 at = quad();
  const float4 fill = to_float4(args.fill);
  float4 colors[4] = {fill, fill, fill, fill};
  draw_inputs(colors, at.x, output_size().y - 1 - at.y, args);
  store_row<4>(at.x, at.y, colors);
}
