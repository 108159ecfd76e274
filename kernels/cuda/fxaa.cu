// Timothy Lottes's FXAA, on encoded values.
#include "glcuda.cuh"
using namespace glcuda;

struct FXAAArgs {
  float threshold;
  float floor;
  float subpixel;
};

static GLCUDA_INLINE float luma(float4 c) { return __saturatef(0.299f * c.x + 0.587f * c.y + 0.114f * c.z); }

constexpr int side = 32, halo = 4, padded = side + 2 * halo, thread_count = side * side / 4;
constexpr int pitch = padded + 4; // an odd number of quads spreads rows over the banks

// A pixel, and the axes along its edge and toward its neighbor across that.
struct Edge {
  int2 at, along, across;
  const float *luma, *neighbor_luma; // in the tile
  float sum, limit;                  // of the two lumas; of a change in that sum
};

struct EdgeEnd {
  int distance;
  float change;
};

// Searches the tile between two rows or columns, until the sum of their lumas has changed by the limit.
static GLCUDA_INLINE EdgeEnd search_tile(const Edge &edge, int stride) {
  EdgeEnd end;
#pragma unroll
  for (int distance = halo; distance > 0; distance--) {
    const float change = edge.luma[distance * stride] + edge.neighbor_luma[distance * stride] - edge.sum;
    if (distance == halo || fabsf(change) >= edge.limit) end = {distance, change};
  }
  return end;
}

static GLCUDA_INLINE bool is_unfinished(const Edge &edge, EdgeEnd end) { return end.distance < 28 && fabsf(end.change) < edge.limit; }

// Continues both searches past the halo. One loop serves the two, so that their loads are in flight together.
static GLCUDA_INLINE void search_image(const Edge &edge, EdgeEnd &back, EdgeEnd &ahead) {
  const auto measure_change = [&](int offset) {
    const int x = edge.at.x + offset * edge.along.x, y = edge.at.y + offset * edge.along.y;
    return luma(load(x, y)) + luma(load(x + edge.across.x, y + edge.across.y)) - edge.sum;
  };
#pragma unroll 1
  for (int distance = halo; is_unfinished(edge, back) || is_unfinished(edge, ahead);) {
    distance += distance < 12 ? 2 : 8;
    const float back_change = measure_change(-distance), ahead_change = measure_change(distance);
    if (is_unfinished(edge, back)) back = {distance, back_change};
    if (is_unfinished(edge, ahead)) ahead = {distance, ahead_change};
  }
}

// The fraction of a neighbor that a pixel takes, as a float's bits. The lowest two of them give that neighbor's direction.
using Blend = unsigned;
constexpr Blend no_blend = 0, unknown_blend = ~0u, is_vertical = 1, is_negative = 2;

// Returns a pixel's blend, from its position in the tile. Unless ReadsImage, it is unknown_blend if the edge leaves the halo.
template <bool ReadsImage> static GLCUDA_INLINE Blend find_blend(const FXAAArgs &args, int2 at, const float *l) {
  const float m = l[0], n = l[pitch], s = l[-pitch], e = l[1], w = l[-1];
  const float brightest = fmaxf(fmaxf(fmaxf(n, s), fmaxf(e, w)), m);
  const float range = brightest - fminf(fminf(fminf(n, s), fminf(e, w)), m);
  if (!ReadsImage && range < fmaxf(args.floor, brightest * args.threshold)) return no_blend;

  const float ne = l[pitch + 1], nw = l[pitch - 1], se = l[1 - pitch], sw = l[-1 - pitch];
  const bool horizontal = fabsf(nw + sw - 2 * w) + 2 * fabsf(n + s - 2 * m) + fabsf(ne + se - 2 * e) >=
                          fabsf(nw + ne - 2 * n) + 2 * fabsf(w + e - 2 * m) + fabsf(sw + se - 2 * s);
  const float before = horizontal ? s : w, after = horizontal ? n : e;
  const int sign = fabsf(before - m) >= fabsf(after - m) ? -1 : 1, stride = horizontal ? 1 : pitch;
  const float other = sign < 0 ? before : after;
  const Edge edge = {at, {horizontal, !horizontal}, {horizontal ? 0 : sign, horizontal ? sign : 0}, l, l + sign * (pitch + 1 - stride), m + other, 0.5f * fabsf(other - m)};

  EdgeEnd back = search_tile(edge, -stride), ahead = search_tile(edge, stride);
  if (ReadsImage) search_image(edge, back, ahead);
  else if (is_unfinished(edge, back) || is_unfinished(edge, ahead)) return unknown_blend;
  const EdgeEnd nearer = back.distance < ahead.distance ? back : ahead;
  const bool covered = (nearer.change < 0) != (m < other);
  const float edge_blend = covered ? 0.5f - float(nearer.distance) / (back.distance + ahead.distance) : 0;

  const float t = __saturatef(fabsf((2 * (n + s + e + w) + ne + nw + se + sw) * (1.0f / 12) - m) / range);
  const float smooth = t * t * (3 - 2 * t);
  return __float_as_uint(fmaxf(edge_blend, smooth * smooth * args.subpixel)) & ~3u | (horizontal ? is_vertical : 0) | (sign < 0 ? is_negative : 0);
}

// Stores the lumas of a tile's halo: a column of quads on each side, and then the rows below and above. Each thread takes at most one quad.
static GLCUDA_INLINE void load_halo(float4 (*lumas)[pitch / 4], int left, int bottom, unsigned thread) {
  const unsigned index = thread - 2 * padded;
  if (thread >= 2 * padded + 2 * halo * side / 4) return;
  const int column = thread < 2 * padded ? thread / padded * (side + halo) : halo + index / (2 * halo) * 4;
  const int row = thread < 2 * padded ? thread % padded : index % (2 * halo) + index / halo % 2 * side;
  const auto load_luma = [&](int i) { return luma(load(left - halo + column + i, bottom - halo + row)); };
  lumas[row][column / 4] = {load_luma(0), load_luma(1), load_luma(2), load_luma(3)};
}

// blends each pixel on an edge with its neighbor across it.
GLCUDA_TILED_KERNEL(fxaa, FXAAArgs, side, side / 4, side, side) {
  __shared__ float4 lumas[padded][pitch / 4];
  __shared__ uint4 blends[side][side / 4 + 1];
  // Few pixels lie on a long edge, but most warps have one. A queue gathers them into full warps.
  __shared__ unsigned queue[side * side], queue_length;
  const int left = blockIdx.x * side, bottom = blockIdx.y * side, x = left + 4 * threadIdx.y, y = bottom + threadIdx.x;
  const unsigned thread = threadIdx.y * side + threadIdx.x;
  const auto luma_at = [&](int column, int row) { return reinterpret_cast<const float *>(lumas[row + halo]) + column + halo; };
  const auto blend_at = [&](int column, int row) { return reinterpret_cast<Blend *>(blends[row]) + column; };
  float4 colors[4];
#pragma unroll
  for (int i = 0; i < 4; i++) colors[i] = load(x + i, y); // unlike load_row, these overlap the loads of the halo
  load_halo(lumas, left, bottom, thread);
  lumas[threadIdx.x + halo][threadIdx.y + halo / 4] = {luma(colors[0]), luma(colors[1]), luma(colors[2]), luma(colors[3])};
  if (thread == 0) queue_length = 0;
  __syncthreads();

  // A warp takes 4×8 pixels at a time.
#pragma unroll 1
  for (int row = threadIdx.x / 4, column = 4 * threadIdx.y + threadIdx.x % 4; row < side; row += 8) {
    const Blend blend = find_blend<false>(args, {}, luma_at(column, row));
    *blend_at(column, row) = blend;
    if (blend == unknown_blend) queue[atomicAdd(&queue_length, 1)] = row * side + column;
  }
  __syncthreads();
#pragma unroll 1
  for (unsigned i = thread; i < queue_length; i += thread_count) {
    const int column = queue[i] % side, row = queue[i] / side;
    *blend_at(column, row) = find_blend<true>(args, {left + column, bottom + row}, luma_at(column, row));
  }
  __syncthreads();

  const uint4 quad_blends = blends[threadIdx.x][threadIdx.y];
  const auto apply_blend = [&](int i, Blend blend) {
    const int sign = blend & is_negative ? -1 : 1, dy = blend & is_vertical ? sign : 0;
    colors[i] = mix(colors[i], load(x + i + sign - dy, y + dy), __uint_as_float(blend & ~3u));
  };
  if (quad_blends.x | quad_blends.y | quad_blends.z | quad_blends.w)
    apply_blend(0, quad_blends.x), apply_blend(1, quad_blends.y), apply_blend(2, quad_blends.z), apply_blend(3, quad_blends.w);
  store_row<4>(x, y, colors);
}
