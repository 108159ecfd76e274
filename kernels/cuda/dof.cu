// Depth of field. In a smaller image, each texel gathers the disks of all the texels that reach it.
// Wide disks are gathered from cells of 2×2 texels instead. A blur is the signed radius of a disk, and is negative in front of the focus.
#include "bounds.cuh"
#include "depth.cuh"
#include "texel.cuh"
using namespace glcuda;

// At distance z the blur is far_blur * (1 - focus / z) pixels, within max_blur. A texel is texel_size pixels wide.
struct DOFArgs {
  float depth[5];
  float focus;
  float far_blur;
  float max_blur;
  int texel_size;
};

// The side of a tile, in cells. No disk extends farther than one tile.
constexpr int tile = 8;

// From this radius in texels to one more, a disk's weight moves from its texel to its cell.
constexpr float wide_radius = 4;
static GLCUDA_INLINE float wide_weight(float radius) { return __saturatef(radius - wide_radius); }

// A disk's weight falls from 1 to 0 over one texel, or over cell_rim texels if it is a cell's.
constexpr float cell_rim = 1.5f;
static GLCUDA_INLINE float disk_area(float radius, float rim) { return 3.14159265f * fmaf(radius, radius, rim * rim / 12); }

// It falls as nearness rises.
static GLCUDA_INLINE float blur_at(const DOFArgs &args, float nearness) {
  const float z = fmaxf(distance_at(args.depth, nearness), 1e-12f);
  return clamp(args.far_blur * (1 - args.focus / z), -args.max_blur, args.max_blur);
}

// The blur in texels that is left after downsampling and upsampling, which together blur as a radius of one texel does.
static GLCUDA_INLINE float texel_blur(const DOFArgs &args, float pixels) {
  const float texels = pixels / args.texel_size;
  return copysignf(sqrtf(fmaxf(texels * texels - 1, 0)), pixels);
}

// How far two blurs, in pixels, may be mixed: from 1 down toward 0.
static GLCUDA_INLINE float similarity(const DOFArgs &args, float a, float b) {
  const float gap = (a - b) / fmaf(0.25f, fminf(fabsf(a), fabsf(b)), 0.3f * args.texel_size), fourth = gap * gap * (gap * gap);
  return 1 / fmaf(fourth, fourth, 1);
}

// 0 for a pixel whose disk lies within itself, and which therefore contributes to no other; 1 from a blur of 3/4 pixel up.
static GLCUDA_INLINE float defocus_weight(float blur) { return __saturatef(4 * fabsf(blur) - 2); }

// Orders surfaces by depth: it is the blur in texels, moved key_gap away from 0 if the surface is defocused.
// A sharp surface is then clearly in front of any defocused background, and is never blurred into it.
constexpr float key_gap = 1.5f;
static GLCUDA_INLINE float make_key(float texels, float pixels) { return texels + copysignf(key_gap * defocus_weight(pixels), pixels); }
static GLCUDA_INLINE float radius_of_key(float key) { return fmaxf(fabsf(key) - key_gap, 0); }

// 1 for a background pixel whose nearest neighbor, with the given blur, is much sharper. Antialiasing may have
// mixed the sharp surface into its color, so that color must not be spread.
static GLCUDA_INLINE float silhouette_weight(float blur, float neighbor) { return __saturatef(8 * (blur - 2 * fmaxf(fabsf(neighbor) - 0.5f, 0)) - 3); }

// TexelSize is args.texel_size, or 0 if that is not constant. nearness_at takes an offset in pixels from the texel's first.
template <int TexelSize, class F> static GLCUDA_INLINE void downsample_texel(const DOFArgs &args, F nearness_at) {
  const int x = texel().x, y = texel().y, n = TexelSize ? TexelSize : args.texel_size;
  float inner_nearness = 0, outer_nearness = 0; // the maxima over the texel, and over a border of one pixel too
#pragma unroll(TexelSize ? TexelSize + 2 : 1)
  for (int j = -1; j <= n; j++) {
    const float sides = fmaxf(nearness_at(-1, j), nearness_at(n, j));
    float row = 0;
#pragma unroll 4
    for (int i = 0; i < n; i++) row = fmaxf(row, nearness_at(i, j));
    outer_nearness = fmaxf(outer_nearness, fmaxf(row, sides));
    if (unsigned(j) < n) inner_nearness = fmaxf(inner_nearness, row);
  }
  const float nearest = blur_at(args, inner_nearness), neighbor = blur_at(args, outer_nearness);
  float4 sum = {};
  float total = 0;
  for (int j = 0; j < n; j++)
#pragma unroll 2
    for (int i = 0; i < n; i++) {
      const float blur = blur_at(args, nearness_at(i, j));
      const float may_spread = 1 - defocus_weight(nearest) * (1 - defocus_weight(blur));
      const float weight = similarity(args, nearest, blur) * may_spread * (1 - silhouette_weight(blur, neighbor));
      sum = sum + load(n * x + i, n * y + j) * weight, total += weight;
    }
  const float blur = texel_blur(args, nearest), coverage = total / (n * n);
  store<0>(x, y, sum * (1 / fmaxf(total, 1e-20f)));
  store<1>(x, y, {make_key(blur, nearest), coverage, coverage * (1 - wide_weight(fabsf(blur))) / disk_area(blur, 1), nearest});
}

// writes the color of each texel's nearest surface. Output 1 has that surface's key,
// its coverage of the texel, that coverage per area of its disk unless the disk is wide, and its blur in pixels.
TEXEL_KERNEL(dof_downsample, DOFArgs) {
  if (const int n = args.texel_size; n != 2)
    return downsample_texel<0>(args, [&](int i, int j) { return load_nearness<1>(args.depth, n * texel().x + i, n * texel().y + j); });
  // Five of every six depth fetches would repeat another.
  constexpr int threads = texel_columns * texel_rows, columns = 2 * texel_columns + 2, rows = 2 * texel_rows + 2, iterations = (columns * rows + threads - 1) / threads;
  __shared__ float nearness[iterations * threads];
#pragma unroll
  for (int iteration = 0; iteration < iterations; iteration++) {
    const unsigned i = iteration * threads + threadIdx.y * texel_rows + threadIdx.x;
    nearness[i] = load_nearness<1>(args.depth, 2 * texel_columns * blockIdx.x + i / rows - 1, 2 * texel_rows * blockIdx.y + i % rows - 1);
  }
  __syncthreads();
  downsample_texel<2>(args, [&](int i, int j) { return nearness[(2 * int(threadIdx.y) + 1 + i) * rows + 2 * int(threadIdx.x) + 1 + j]; });
}

// A sum of weighted colors.
struct Layer {
  float4 sum;
  float total;
  __device__ void add(float4 c, float weight) { sum = c * weight + sum, total += weight; }
};

// merges each cell of dof_downsample's two images. Output 0 is the color of its wide texels, or else of its nearest surface.
// Output 1 has the key of the nearest of those, their area, and their center of luminance as an offset from the cell's first texel.
// Output 2 has the negated least key and the greatest key, and the largest radius that is gathered from the cell's texels.
TEXEL_KERNEL(dof_merge, NoArgs) {
  const int x = texel().x, y = texel().y;
  float4 disks[4];
  float nearest = INFINITY, farthest = -INFINITY, nearest_wide = INFINITY, narrow_radius = 0;
#pragma unroll
  for (int i = 0; i < 4; i++) {
    disks[i] = load<1>(2 * x + i % 2, 2 * y + i / 2);
    const float key = disks[i].x, radius = radius_of_key(key);
    nearest = fminf(nearest, key), farthest = fmaxf(farthest, key);
    if (radius > wide_radius) nearest_wide = fminf(nearest_wide, key);
    if (radius < wide_radius + 1) narrow_radius = fmaxf(narrow_radius, radius);
  }
  store<2>(x, y, {-nearest, farthest, narrow_radius});
  const bool is_wide = nearest_wide < INFINITY;
  if (is_wide) nearest = nearest_wide;
  Layer colors = {}, positions = {}, offsets = {};
  const auto brightness_of = [](float4 c) { return fabsf(luminance(c)) + 1e-9f; };
  const auto add_texel = [&](float dx, float dy, float4 c, float weight) { colors.add(c, weight), positions.add({dx, dy}, weight * brightness_of(c)); };
#pragma unroll
  for (int i = 0; i < 4; i++) {
    const float4 c = load<0>(2 * x + i % 2, 2 * y + i / 2);
    const float offset = disks[i].x - nearest, similar = disks[i].y * __saturatef(2 - fabsf(offset));
    add_texel(i % 2, i / 2, c, fmaxf(similar, disks[i].y * wide_weight(radius_of_key(disks[i].x))));
    offsets.add({offset}, similar * brightness_of(c));
  }
  // A foreground's own disk averages what is behind it too, so a narrow cell takes the adjacent texels that a wide one omits.
  if (!is_wide) {
#pragma unroll
    for (int i = 0; i < 8; i++) {
      const int along = i % 2, adjacent = i & 2 ? 2 : -1, beyond = i & 2 ? 3 : -2;
      const auto position_at = [&](int across) { return i & 4 ? int2{2 * x + along, 2 * y + across} : int2{2 * x + across, 2 * y + along}; };
      const int2 at = position_at(adjacent), partner = position_at(beyond);
      const float partner_key = load<1>(partner.x, partner.y).x;
      if (-partner_key <= key_gap + wide_radius) continue;
      const float4 c = load<0>(at.x, at.y), disk = load<1>(at.x, at.y);
      add_texel(at.x - 2 * x, at.y - 2 * y, c, disk.y * fminf(__saturatef(disk.x - partner_key - 1), 1 - wide_weight(radius_of_key(disk.x))));
    }
  }
  const float key = nearest + offsets.sum.x / fmaxf(offsets.total, 1e-30f);
  const float4 center = positions.sum * (1 / fmaxf(positions.total, 1e-30f));
  store<0>(x, y, colors.sum * (1 / fmaxf(colors.total, 1e-20f)));
  store<1>(x, y, {key, colors.total, center.x, center.y});
}

// finds each tile's maxima of dof_merge's last image.
GLCUDA_TILED_KERNEL(dof_tiles, NoArgs, 4, 8, 4, 8) {
  const int x = blockIdx.x * 4 + threadIdx.x, y = blockIdx.y * 8 + threadIdx.y;
  float4 maxima = {-INFINITY, -INFINITY};
#pragma unroll
  for (int i = 0; i < tile * tile; i++) maxima = max4(maxima, load(tile * x + i % tile, tile * y + i / tile));
  store(x, y, {maxima.x, maxima.y, maxima.z});
}

// The position that load would fetch, for several intermediate images of one size.
template <int Input> static GLCUDA_INLINE int2 clamp_position(int x, int y) { return {clamp(x, 0, size<Input>().x - 1), clamp(y, 0, size<Input>().y - 1)}; }

// The sums for the four texels of a cell.
struct Gather {
  enum { texel_colors_in, texel_disks_in, cell_colors_in, cell_disks_in, tiles_in };
  float keys[4];
  Layer own[4], front[4];

  // Adds the texels, or the cells, that are within radius texels of the cell (x, y). Texel i's own disk has own_radii[i].
  // Without HasFront, none of them may be in front of a texel.
  template <bool Cells, bool HasFront> GLCUDA_INLINE void add_disks(int x, int y, float radius, const float *own_radii) {
    constexpr int step = Cells ? 2 : 1, extra = 2 - step;
    constexpr float rim = Cells ? cell_rim : 1;
    constexpr int colors_in = Cells ? cell_colors_in : texel_colors_in;
    const float reach = radius + rim / 2;
    const int rows = int((reach + (step - 1)) / step), left = x * 2 / step, bottom = y * 2 / step;
    for (int row = -rows; row <= rows + extra; row++) {
      const float rise = max(step * max(-row, row - extra) - (step - 1), 0), dy = step * row;
      const int columns = int((sqrtf(fmaxf(reach * reach - rise * rise, 0)) + (step - 1)) / step);
      float dx = -step * columns;
#pragma unroll 2
      for (int column = -columns; column <= columns + extra; column++, dx += step) {
        const int2 at = clamp_position<colors_in>(left + column, bottom + row);
        const float4 c = intrinsic::fetch<colors_in>(at.x, at.y), disk = intrinsic::fetch<colors_in + 1>(at.x, at.y);
        const float disk_radius = fabsf(disk.x) - key_gap, outer_edge = fmaf(disk_radius, 1 / rim, 0.5f);
        const float density = Cells ? disk.y * wide_weight(disk_radius) / disk_area(disk_radius, rim) : disk.z;
        const float center_x = Cells ? dx + disk.z : dx, center_y = Cells ? dy + disk.w : dy;
#pragma unroll
        for (int i = 0; i < 4; i++) {
          const float u = center_x - i % 2, v = center_y - i / 2, length = sqrtf(u * u + v * v), nearer = __saturatef(keys[i] - 0.5f - disk.x);
          if (HasFront) front[i].add(c, nearer * density * fma_saturate(length, -1 / rim, outer_edge));
          own[i].add(c, (HasFront ? fmaf(-nearer, disk.y, disk.y) : disk.y) * fma_saturate(length, -1 / rim, fmaf(own_radii[i], 1 / rim, 0.5f)));
        }
      }
    }
  }
};

// blurs the texels of a cell, from two images of dof_downsample, two of dof_merge, and the tiles. Output 0 is each texel's own surface,
// blurred by its own disk, and output 1 the color that nearer disks spread over it. Output 2 has its blur in pixels, the coverage
// of those disks, and the confidence of output 0, which is 0 for a sharp surface or if nothing was gathered.
GLCUDA_TILED_KERNEL(dof_gather, NoArgs, tile, tile, 2 * tile, 2 * tile) {
  const int x = blockIdx.x * tile + threadIdx.y, y = blockIdx.y * tile + threadIdx.x;
  if (2 * x >= size().x || 2 * y >= size().y) return;
  Gather gather = {};
  float radii[4], cell_radius = 0, texel_radius = 0;
#pragma unroll
  for (int i = 0; i < 4; i++) {
    gather.keys[i] = load<Gather::texel_disks_in>(2 * x + i % 2, 2 * y + i / 2).x, radii[i] = radius_of_key(gather.keys[i]);
    cell_radius = fmaxf(cell_radius, radii[i]);
  }
  float4 maxima = {-INFINITY, -INFINITY};
#pragma unroll
  for (int i = 0; i < 9; i++) maxima = max4(maxima, load<Gather::tiles_in>(blockIdx.x + i % 3 - 1, blockIdx.y + i / 3 - 1));
  cell_radius = fmaxf(cell_radius, maxima.x - key_gap);
  const bool has_front = maxima.x + maxima.y > 0.5f;
  constexpr int narrow_reach = 3; // in cells
#pragma unroll
  for (int i = 0; i < 4; i++) {
    const int corner_x = i % 2 ? x + narrow_reach : x - narrow_reach, corner_y = i / 2 ? y + narrow_reach : y - narrow_reach;
    texel_radius = fmaxf(texel_radius, load<Gather::tiles_in>(corner_x / tile, corner_y / tile).z);
  }

  // A texel's own disk is gathered from either cells or texels: a radius of -1 excludes it from the other.
  float own_radii[4];
  bool has_narrow_texel = false;
  if (cell_radius > wide_radius) {
#pragma unroll
    for (int i = 0; i < 4; i++) own_radii[i] = radii[i] < wide_radius + 1 ? -1 : radii[i];
    if (has_front) gather.add_disks<true, true>(x, y, cell_radius, own_radii);
    else gather.add_disks<true, false>(x, y, cell_radius, own_radii);
  }
#pragma unroll
  for (int i = 0; i < 4; i++) own_radii[i] = radii[i] < wide_radius + 1 ? radii[i] : -1, has_narrow_texel |= own_radii[i] >= 0;
  if (has_narrow_texel || texel_radius > 0) gather.add_disks<false, true>(x, y, texel_radius, own_radii);

#pragma unroll
  for (int i = 0; i < 4; i++) {
    const int texel_x = 2 * x + i % 2, texel_y = 2 * y + i / 2;
    const float4 disk = load<Gather::texel_disks_in>(texel_x, texel_y);
    Layer &own = gather.own[i], &front = gather.front[i];
    // A surface that is visible only through gaps in nearer ones may be in no cell.
    if (own.total < disk.y / 16) own.add(load<Gather::texel_colors_in>(texel_x, texel_y), disk.y / 16 - own.total);
    store<0>(texel_x, texel_y, own.sum * (1 / fmaxf(own.total, 1e-20f)));
    store<1>(texel_x, texel_y, front.sum * (1 / fmaxf(front.total, 1)));
    store<2>(texel_x, texel_y, {disk.w, fminf(front.total, 1), fminf(16 * own.total, 1) * defocus_weight(disk.w)});
  }
}

// composites dof_gather's three images over the sharp color, from the texels whose blur is similar to each pixel's. Input 1 is the depth.
TEXEL_KERNEL(dof_combine, DOFArgs) {
  const int x = texel().x, y = texel().y;
  const float blur = blur_at(args, load_nearness<1>(args.depth, x, y));
  const float u = (x + 0.5f) / args.texel_size - 0.5f, v = (y + 0.5f) / args.texel_size - 0.5f, left = floorf(u), bottom = floorf(v);
  Layer own = {}, front = {};
  float covered = 0;
#pragma unroll
  for (int i = 0; i < 4; i++) {
    const int2 at = clamp_position<2>(int(left) + i % 2, int(bottom) + i / 2);
    const float4 disk = intrinsic::fetch<4>(at.x, at.y);
    const float bilinear = (i % 2 ? u - left : 1 - (u - left)) * (i / 2 ? v - bottom : 1 - (v - bottom));
    const float weight = fmaxf(bilinear, 0.01f) * similarity(args, blur, disk.x);
    own.add(intrinsic::fetch<2>(at.x, at.y), weight * disk.z), front.add(intrinsic::fetch<3>(at.x, at.y), weight), covered = fmaf(disk.y, weight, covered);
  }
  const float scale = 1 / front.total;
  const float4 sharp = load(x, y), blurred = own.sum * (1 / fmaxf(own.total, 1e-30f));
  // Between half a pixel and one texel, fading gives the variance of the disk. A pixel that is similar to none of
  // its texels is surrounded by nearer surfaces, and takes their blur. Where nothing defocused was gathered, it stays sharp.
  float fade = __saturatef(fmaxf((blur * blur - 0.25f) / (args.texel_size * args.texel_size - 0.25f), 1 - 200 * front.total));
  fade *= __saturatef(4 * own.total * scale);
  // A silhouette pixel that is much brighter than the background is the antialiased edge of the sharp surface.
  const float excess = __saturatef(luminance(sharp) / fmaxf(luminance(blurred), 1e-12f) - 2);
  if (excess * fade > 0) {
    float nearness = 0;
#pragma unroll
    for (int i = 0; i < 9; i++) nearness = fmaxf(nearness, load_nearness<1>(args.depth, x + i % 3 - 1, y + i / 3 - 1));
    fade *= 1 - excess * silhouette_weight(blur, blur_at(args, nearness));
  }
  store(x, y, (sharp * (1 - fade) + blurred * fade) * __saturatef(1 - covered * scale) + front.sum * scale);
}
