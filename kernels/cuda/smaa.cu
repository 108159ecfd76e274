// Morphological antialiasing after Jimenez et al., "SMAA: Enhanced Subpixel Morphological Antialiasing".
//
// Edges are bit masks, so a search along one is a count of zeros, and the areas are computed rather than looked up.
// A line is a row or a column of pixels. Bit p of its mask "along" is the edge between its pixel p and the previous line's,
// and bit p of "across" is the edge between its pixels p - 1 and p. Texel (i, line) of a mask image holds bits 16i to 16i + 15 of both.
#include "glcuda.cuh"
using namespace glcuda;

constexpr int side = 32, threads = 256, levels = 4 * 255; // colors are compared as ten-bit integers

#define SMAA_KERNEL(name, Args) GLCUDA_TILED_KERNEL(name, Args, side, threads / side, side, side)

// Calls visit(index, column, row) for this thread's part of a grid. Neighboring lanes share a column.
template <int Columns, int Rows, class F> static GLCUDA_INLINE void for_each_cell(F visit) {
#pragma unroll
  for (int first = 0; first < Columns * Rows; first += threads) {
    const unsigned i = min(first + threadIdx.y * side + threadIdx.x, Columns * Rows - 1); // a branch would delay the next load
    visit(i, i / Rows, i % Rows);
  }
}

// The threshold is in levels.
struct SMAAEdgesArgs {
  int threshold;
};

// Packs the square roots of red, green and blue, which are close to perceptual.
static GLCUDA_INLINE unsigned pack_color(float4 c) {
  const auto quantize = [](float v) { return __float_as_uint(fmaf(sqrtf(__saturatef(v)), levels, 0x1p23f)) & 1023; };
  return quantize(c.x) + (quantize(c.y) << 10) + (quantize(c.z) << 20);
}

static GLCUDA_INLINE unsigned color_distance(unsigned a, unsigned b) {
  const auto channel = [=](int shift) { return abs(int(a >> shift & 1023) - int(b >> shift & 1023)); };
  return max(max(channel(0), channel(10)), channel(20));
}

// writes the mask images of the rows and of the columns.
SMAA_KERNEL(smaa_edges, SMAAEdgesArgs) {
  constexpr int color_side = side + 3, delta_side = side + 2, pitch = side + 1;
  __shared__ unsigned colors[color_side * color_side]; // from (-2, -2), and then the edges
  __shared__ unsigned deltas[delta_side * delta_side]; // from (-1, -1): to the left in the upper half, and down in the lower
  const int left = blockIdx.x * side, bottom = blockIdx.y * side;
  for_each_cell<color_side, color_side>([&](int i, int x, int y) { colors[i] = pack_color(load(left - 2 + x, bottom - 2 + y)); });
  __syncthreads();
  for_each_cell<delta_side, delta_side>([&](int i, int x, int y) {
    const unsigned *c = colors + (x + 1) * color_side + y + 1;
    deltas[i] = color_distance(c[0], c[-color_side]) << 16 | color_distance(c[0], c[-1]);
  });
  __syncthreads();

  unsigned *edges = colors;
  for_each_cell<side, side>([&](int, int x, int y) {
    const unsigned *d = deltas + (x + 1) * delta_side + y + 1;
    const auto vertical = [=](int dx, int dy) { return int(d[dx * delta_side + dy] >> 16); };
    const auto horizontal = [=](int dx, int dy) { return int(d[dx * delta_side + dy] & 0xffff); };
    // Local contrast adaptation: an edge is masked by one of twice its contrast on either of its pixels.
    const int own = max(max(vertical(0, 0), horizontal(0, 0)), max(vertical(1, 0), horizontal(0, 1)));
    const int beside = max(vertical(-1, 0), max(horizontal(-1, 0), horizontal(-1, 1))), below = max(horizontal(0, -1), max(vertical(0, -1), vertical(1, -1)));
    const int least = max(own, 2 * args.threshold);
    const bool inside = left + x < size().x && bottom + y < size().y;
    edges[x * pitch + y] = inside ? (2 * vertical(0, 0) >= max(least, beside)) << 16 | (2 * horizontal(0, 0) >= max(least, below)) : 0;
  });
  __syncthreads();

  if (threadIdx.y >= 4) return;
  const int line = threadIdx.x, half = threadIdx.y % 2, is_column = threadIdx.y / 2, stride = is_column ? 1 : pitch;
  const unsigned *first = edges + line * (is_column ? pitch : 1) + 16 * half * stride;
  unsigned bits = 0;
#pragma unroll
  for (int i = 0; i < 16; i++) bits += first[i * stride] << i;
  const float vertical = bits >> 16, horizontal = bits & 0xffff;
  if (is_column) store<1>(2 * blockIdx.y + half, left + line, {vertical, horizontal});
  else store<0>(2 * blockIdx.x + half, bottom + line, {horizontal, vertical});
}

// A diagonal is followed for this many pixels each way. It has at least min_diagonal edges.
constexpr int diagonal_reach = 8, min_diagonal = 5;

// The masks of a tile's rows or columns, for positions from -side to 2 * side - 1. To be declared __shared__.
struct Masks {
  static constexpr int halo = diagonal_reach + 2, lines = side + 2 * halo;
  unsigned words[2][3][lines]; // along, then across

  template <int Input> GLCUDA_INLINE void fill(int tile_position, int tile_line) {
    for_each_cell<3, lines>([&](int, int word, int line) {
      const int x = 2 * (tile_position - 1 + word), y = tile_line * side - halo + line;
      const float4 low = load<Input>(x, y), high = load<Input>(x + 1, y);
      const bool inside = unsigned(x) < size<Input>().x && unsigned(y) < size<Input>().y;
      words[0][word][line] = inside ? unsigned(low.x) | unsigned(high.x) << 16 : 0;
      words[1][word][line] = inside ? unsigned(low.y) | unsigned(high.y) << 16 : 0;
    });
  }

  GLCUDA_INLINE unsigned along_word(int word, int line) const { return words[0][word][line + halo]; }
  GLCUDA_INLINE unsigned across_word(int word, int line) const { return words[1][word][line + halo]; }
  GLCUDA_INLINE bool along(int p, int line) const { return along_word((p + side) >> 5, line) >> (p & 31) & 1; }
  GLCUDA_INLINE bool across(int p, int line) const { return across_word((p + side) >> 5, line) >> (p & 31) & 1; }
};

// One end of a staircase of single steps: its number of edges, and the offset there of the true line, in pixels.
struct DiagonalEnd {
  int count;
  float offset;
};

// Follows a staircase from an edge, by step positions and rise lines at a time. A doubled edge ends it, and shows which way the line drifts.
static GLCUDA_INLINE DiagonalEnd follow_diagonal(const Masks &masks, int p, int line, int step, int rise) {
#pragma unroll 1
  for (int count = 0; count < 2 * diagonal_reach; count += 2) {
    const int corner = p + (step > 0), crossed = line - (rise < 0);
    p += step;
    if (!masks.across(corner, crossed)) return {count, masks.along(p, line) ? -0.5f * rise : 0};
    line += rise;
    if (!masks.along(p, line)) return {count + 1, masks.across(corner, crossed + rise) ? 0.5f * rise : 0};
  }
  return {2 * diagonal_reach, 0};
}

// The functions below return how much of an edge's pixel the previous line covers, and how much of that line's pixel it covers.

// Returns false unless the edge is part of exactly one longest diagonal.
static GLCUDA_INLINE bool find_diagonal_coverage(const Masks &masks, int p, int line, float2 &coverage) {
  int longest = min_diagonal - 1;
  bool found = false;
#pragma unroll 1
  for (int rise = -1; rise <= 1; rise += 2) {
    const DiagonalEnd back = follow_diagonal(masks, p, line, -1, -rise), ahead = follow_diagonal(masks, p, line, 1, rise);
    const int count = back.count + 1 + ahead.count;
    if (count < longest) continue;
    const float offset = (back.offset * (ahead.count + 1) + ahead.offset * (back.count + 1)) / (count + 1);
    coverage = {0.5f * (0.5f + offset) * (0.5f + offset), 0.5f * (0.5f - offset) * (0.5f - offset)};
    found = count > longest, longest = count;
  }
  return found;
}

// The line runs from the middle of the crossing edge at each end of the run to the middle of the run.
static GLCUDA_INLINE float2 find_straight_coverage(const Masks &masks, int p, int line, float corner_rounding) {
  const auto crossings = [&](int word) { return masks.across_word(word, line) | masks.across_word(word, line - 1); };
  const unsigned own = masks.along_word(1, line), crossing = crossings(1);
  const int back = __clz(~__funnelshift_rc(masks.along_word(0, line), own, p) | __funnelshift_rc(crossings(0), crossing, p + 1));
  const int ahead = __clz(__brev(__funnelshift_rc(~own | crossing, ~masks.along_word(2, line) | crossings(2), p + 1)));
  const int first = p - back, last = min(p + ahead + 1, 2 * side - 1);
  // Bit 0 is a crossing edge in this line, and bit 1 is one in the previous line. A search that ran out has none.
  const auto shape = [&](int end, int distance) { return distance < side ? masks.across(end, line) | masks.across(end, line - 1) << 1 : 0; };
  const int back_shape = shape(first, back), ahead_shape = shape(last, ahead);

  const float length = back + ahead + 1, scale = 1 / length;
  float2 coverage = {};
  const auto add_half = [&](int end, int distance, int shape, int other) {
    if (shape == 3) shape = other % 3 ? 3 - other : 0; // at a junction, the line continues the step at the other end
    if (shape == 0) return;
    const float from = fminf(distance, 0.5f * length), to = fminf(distance + 1, 0.5f * length);
    const bool is_corner = shape == 1 ? masks.across(end, line + 1) : masks.across(end, line - 2);
    const float area = 0.5f * (to - from) * (1 - (to + from) * scale) * (is_corner ? corner_rounding : 1);
    if (shape == 1) coverage.x += area;
    else coverage.y += area;
  };
  add_half(first, back, back_shape, ahead_shape);
  add_half(last, ahead, ahead_shape, back_shape);
  return coverage;
}

struct SMAABlendArgs {
  float corner_rounding;
};

// blends each pixel with the neighbors that cover part of it. It reads the color, and the mask images of the rows and of the columns.
SMAA_KERNEL(smaa_blend, SMAABlendArgs) {
  constexpr float unit = 65534;
  __shared__ Masks masks[2];
  __shared__ unsigned coverages[2][side + 1][side + 1]; // by line and position, as two 16-bit fractions
  constexpr int word_count = 2 * (side + 1);
  __shared__ int edges_before[word_count + 1];
  const int thread = threadIdx.y * side + threadIdx.x;
  const int column = 4 * threadIdx.y, row = threadIdx.x, x = blockIdx.x * side + column, y = blockIdx.y * side + row;
  float4 colors[4];
  load_row<4>(x, y, colors);
  masks[0].fill<1>(blockIdx.x, blockIdx.y);
  masks[1].fill<2>(blockIdx.y, blockIdx.x);
  for_each_cell<word_count, side + 1>([&](int i, int, int) { (&coverages[0][0][0])[i] = 0; });
  __syncthreads();

  // Few pixels have an edge, so the tile's edges are numbered, and consecutive threads take consecutive ones.
  const auto edge_word = [&](unsigned i) { return masks[i % 2].along_word(1, i / 2); };
  if (thread <= word_count) {
    int count = 0;
#pragma unroll
    for (int i = 0; i < word_count; i++) count += i < thread ? __popc(edge_word(i)) : 0;
    edges_before[thread] = count;
  }
  __syncthreads();
#pragma unroll 1
  for (int edge = thread; edge < edges_before[word_count]; edge += threads) {
    unsigned i = 0;
    int p = 0;
#pragma unroll
    for (int step = 64; step > 0; step /= 2) i += edges_before[min(i + step, word_count)] <= edge ? step : 0;
    const unsigned word = edge_word(i);
#pragma unroll
    for (int step = 16; step > 0; step /= 2) p += __popc(word << (32 - p - step)) <= edge - edges_before[i] ? step : 0;

    const int axis = i % 2, line = i / 2;
    const Masks &m = masks[axis];
    float2 coverage;
    const bool is_step = m.across(p, line) | m.across(p + 1, line) | m.across(p, line - 1) | m.across(p + 1, line - 1);
    if (!is_step || !find_diagonal_coverage(m, p, line, coverage)) coverage = find_straight_coverage(m, p, line, args.corner_rounding);
    coverages[axis][line][p] = __float2uint_rn(coverage.x * unit) | __float2uint_rn(coverage.y * unit) << 16;
  }
  __syncthreads();

#pragma unroll
  for (int i = 0; i < 4; i++) {
    const unsigned below = coverages[0][row][column + i] & 0xffff, above = coverages[0][row + 1][column + i] >> 16;
    const unsigned left = coverages[1][column + i][row] & 0xffff, right = coverages[1][column + i + 1][row] >> 16;
    if ((below | above | left | right) == 0) continue;
    // The axis with more coverage wins. Both describe the same line where they are equal.
    const int lead = max(below, above) - max(left, right);
    const float vertical = (lead > 0 ? 1 : lead < 0 ? 0 : 0.5f) / unit, horizontal = 1 / unit - vertical;
    const float4 own = colors[i];
    const auto blend = [&](float weight, int dx, int dy) {
      if (weight > 0) colors[i] = (load(x + i + dx, y + dy) - own) * weight + colors[i];
    };
    blend(below * vertical, 0, -1), blend(above * vertical, 0, 1), blend(left * horizontal, -1, 0), blend(right * horizontal, 1, 0);
  }
  store_row<4>(x, y, colors);
}
