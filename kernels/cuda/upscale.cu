// Edge-adaptive upscaling: a radial kernel with one negative lobe, which the structure tensor stretches along edges.
// No result leaves the range of the texels around it, so nothing rings.
#include "bounds.cuh"
#include "strip.cuh"
using namespace glcuda;

// An output pixel spans ratio texels, at most 1. A tap at the offset d has the weight v⁴·(v - root), with v = max(1 - dᵀMd, 0).
// M is scale·I where the image has no direction. On a straight edge its eigenvalues are scale - shrink ± stretch.
struct UpscaleArgs {
  float ratio[2];
  float scale;
  float shrink;
  float stretch;
  float root;
};

// A thread computes Span pixels of a row.
template <int Width, int Height, int Span> static GLCUDA_INLINE void upscale_tile(const UpscaleArgs &args) {
  constexpr int pitch = Height + 5, capacity = (Width + 4) * pitch, threads = Width / Span * Height;
  __shared__ float4 colors[capacity]; // column-major
  __shared__ float lumas[capacity];
  __shared__ float2 directions[capacity];
  // The position of an output's center, with texel centers at integers.
  const auto locate = [&](int output, int axis) { return fmaf(output + 0.5f, args.ratio[axis], -0.5f); };
  const int left = __float2int_rd(locate(blockIdx.x * Width, 0)) - 1, bottom = __float2int_rd(locate(blockIdx.y * Height, 1)) - 1;
  const int columns = __float2int_rd(locate(blockIdx.x * Width + Width - 1, 0)) + 3 - left;
  const int rows = __float2int_rd(locate(blockIdx.y * Height + Height - 1, 1)) + 3 - bottom;
  const auto for_each_texel = [&](int before, int after, auto visit) {
    const int height = rows - before - after;
    const float scale = 1.0f / height;
#pragma unroll 1
    for (int i = threadIdx.y * Height + threadIdx.x; i < (columns - before - after) * height; i += threads) {
      const int column = (i + 0.5f) * scale;
      visit(column + before, i - column * height + before);
    }
  };
  for_each_texel(0, 0, [&](int column, int row) {
    const float4 c = load(left + column, bottom + row);
    colors[column * pitch + row] = c, lumas[column * pitch + row] = sqrtf(fabsf(0.25f * (c.x + c.z) + 0.5f * c.y));
  });
  __syncthreads();
  // A cell's direction is the mean of its corners' gradients with their angles doubled, so that opposite ones add up.
  // That is the traceless part of the structure tensor. Its length is 1 on a straight edge.
  for_each_texel(1, 2, [&](int column, int row) {
    float cosine = 0, sine = 0, energy = 2.5e-4f; // weak gradients are noise
#pragma unroll
    for (int i = 0; i < 4; i++) {
      const float *l = lumas + (column + i / 2) * pitch + row + i % 2;
      const float dx = l[pitch] - l[-pitch], dy = l[1] - l[-1];
      cosine += dx * dx - dy * dy, sine += 2 * dx * dy, energy += dx * dx + dy * dy;
    }
    directions[column * pitch + row] = {cosine / energy, sine / energy};
  });
  __syncthreads();

  const int x = blockIdx.x * Width + Span * threadIdx.y, y = blockIdx.y * Height + threadIdx.x;
  const float v = locate(y, 1), fy = v - floorf(v);
  float4 result[Span];
#pragma unroll
  for (int n = 0; n < Span; n++) {
    const float u = locate(x + n, 0), fx = u - floorf(u);
    const int cell = (__float2int_rd(u) - left) * pitch + __float2int_rd(v) - bottom;
    const float cosine = directions[cell].x, sine = directions[cell].y;
    const float mean = fmaf(cosine * cosine + sine * sine, -args.shrink, args.scale);
    const float xx = fmaf(cosine, args.stretch, mean), yy = fmaf(cosine, -args.stretch, mean), xy = 2 * args.stretch * sine;

    float4 sum = {}, low, high;
    float total = 0;
#pragma unroll
    for (int tap = 0; tap < 16; tap++) {
      const int i = (tap + 5) % 16 / 4 - 1, j = (tap + 5) % 4 - 1;
      const bool inner_x = i == 0 || i == 1, inner_y = j == 0 || j == 1;
      if (!inner_x && !inner_y) continue; // the corners would add a quarter to the cost, and nothing to the accuracy
      const float4 c = colors[cell + i * pitch + j];
      const float dx = i - fx, dy = j - fy, window = fma_saturate(fmaf(-yy, dy, -xy * dx), dy, fmaf(-xx * dx, dx, 1));
      const float squared = window * window, weight = squared * squared * (window - args.root);
      sum = c * weight + sum, total += weight;
      if (tap == 0) low = high = c;
      else if (inner_x && inner_y) low = min4(low, c), high = max4(high, c);
    }
    result[n] = min4(max4(sum * (1 / total), low), high);
  }
  store_span<Span>(x, y, result);
}

// enlarges the image.
GLCUDA_TILED_KERNEL(upscale, UpscaleArgs, 16, 8, 32, 16) { upscale_tile<32, 16, 4>(args); }
GL_VARIANT(upscale, UpscaleArgs, 16, 16, 16, 16) { upscale_tile<16, 16, 1>(args); }

struct SharpenAdaptiveArgs {
  float amount;
};

constexpr int strip_width = 4;

// moves each pixel away from the mean of its four neighbors by amount times the difference. The step shrinks smoothly
// as it nears the range of those five pixels, which it never leaves.
STRIP_KERNEL(sharpen_adaptive, SharpenAdaptiveArgs, 1, strip_width) {
  float4 result[strip_width];
#pragma unroll
  for (int i = 0; i < strip_width; i++) {
    const auto sharpen = [&](float left, float c, float right) {
      const float below = from_row<-1>(c), above = from_row<1>(c), step = fmaf(left + right + below + above, -0.25f, c) * args.amount;
      const float room = fmaxf(step > 0 ? fmaxf(fmaxf(left, right), fmaxf(below, above)) - c : c - fminf(fminf(left, right), fminf(below, above)), 0);
      return fmaf(step, room / (room + fabsf(step) + 1e-20f), c);
    };
    const float4 *t = strip.texels + i;
    result[i] = {sharpen(t[0].x, t[1].x, t[2].x), sharpen(t[0].y, t[1].y, t[2].y), sharpen(t[0].z, t[1].z, t[2].z), sharpen(t[0].w, t[1].w, t[2].w)};
  }
  strip.store(result);
}
