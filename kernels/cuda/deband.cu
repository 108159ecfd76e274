// Debanding: a mean with two pairs of opposite taps at a random offset. A pair moves a linear ramp by at most half a pixel.
#include "glcuda.cuh"
using namespace glcuda;

// A tap is similar to a pixel of value v if no channel differs by more than max(floor, slope * sqrt(v)).
struct DebandArgs {
  unsigned radius;
  float floor;
  float slope;
};

constexpr int tile_width = 64, tile_height = 16; // a narrow tile would fetch many times its own area

template <bool HasSlope> static GLCUDA_INLINE void deband_quad(const DebandArgs &args) {
  const int2 at = {int(blockIdx.x * tile_width + 4 * threadIdx.y), int(blockIdx.y * tile_height + threadIdx.x)};
  float4 colors[4];
  load_row<4>(at.x, at.y, colors);
  unsigned bits = hash(at.x + (at.y >> 2) * 0x9e3779b9u); // four lanes that share their offsets share their fetches
  // Two adjacent pixels share their taps, since fetches limit the speed.
#pragma unroll
  for (int first = 0; first < 4; first += 2, bits *= 0x9e3779b9u) {
    const int dx = __umulhi(bits, args.radius + 1), dy = __umulhi(bits << 16, args.radius + 1);
    const int x = at.x + first;
    const float4 taps[4] = {load(x + 1 + dx, at.y + dy), load(x - dx, at.y - dy), load(x - dy, at.y + dx), load(x + 1 + dy, at.y - dx)};
#pragma unroll
    for (int i = first; i < first + 2; i++) {
      const float4 c = colors[i], limit = map_rgb(c, [&](float v) { return HasSlope ? fmaxf(args.floor, args.slope * sqrtf(fabsf(v))) : args.floor; });
      const auto is_similar = [&](float4 d) { return (fabsf(d.x) <= limit.x) & (fabsf(d.y) <= limit.y) & (fabsf(d.z) <= limit.z) & (fabsf(d.w) <= 1 / 64.0f); };
#pragma unroll
      for (int pair = 0; pair < 4; pair += 2) {
        const float4 a = taps[pair] - c, b = taps[pair + 1] - c;
        if (is_similar(a) & is_similar(b)) colors[i] = (a + b) * 0.2f + colors[i];
      }
    }
  }
  store_row<4>(at.x, at.y, colors);
}

// averages each pixel with the pairs of taps that are similar to it.
GLCUDA_TILED_KERNEL(deband, DebandArgs, tile_height, tile_width / 4, tile_width, tile_height) {
  if (args.slope > 0) deband_quad<true>(args);
  else deband_quad<false>(args);
}
