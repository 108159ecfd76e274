// Filtering a line is multiplying it by a banded matrix, which the tensor cores do in blocks of 16×16 half floats,
// with sums in single precision. Texels are saturated first, since an infinity would spread through the band's zeros.
#pragma once
#include "half_pair.cuh"

// A warp is eight groups of four parts.
static GLCUDA_INLINE int group() { return threadIdx.x / 4; }
static GLCUDA_INLINE int part() { return threadIdx.x % 4; }

static GLCUDA_INLINE float channel(float4 c, int i) { return i == 0 ? c.x : i == 1 ? c.y : i == 2 ? c.z : c.w; }

// Adds a product to sum, whose x and y are in the lane's first row of left, and z and w in its second.
static GLCUDA_INLINE void multiply_add(float4 &sum, uint4 left, uint2 right) {
  asm volatile("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
               : "+f"(sum.x), "+f"(sum.y), "+f"(sum.z), "+f"(sum.w)
               : "r"(left.x), "r"(left.y), "r"(left.z), "r"(left.w), "r"(right.x), "r"(right.y));
}

// The output that a group holds the weights of, in the first or second pair of each four.
static GLCUDA_INLINE int get_output_index(int pair) { return group() / 2 * 4 + group() % 2 + 2 * pair; }

// A lane's weights: those of every fourth texel from part(), in a block that starts at distance offset from the output's center.
// They are in proportion to 2^(falloff * distance^2). The peak is 2^12, so that the tails keep their precision.
static GLCUDA_INLINE uint2 compute_weights(int offset, float radius, float falloff) {
  const float first = offset + part();
  const auto weight = [&](float d) { return fabsf(d) <= radius ? exp2f(fmaf(falloff * d, d, 12)) : 0; };
  return {pack_pair(weight(first), weight(first + 4)), pack_pair(weight(first + 8), weight(first + 12))};
}

// Adds a block's weights to total.x. Dividing by the weights as they were rounded preserves a constant image.
static GLCUDA_INLINE void add_weights(float4 &total, uint2 weights) {
  constexpr unsigned ones = 0x3c003c00; // two half floats
  multiply_add(total, make_uint4(ones, ones, ones, ones), weights);
}

// Stores a lane's four outputs in each of the rows y and y + 8 of a block. sums is indexed by pair and channel.
static GLCUDA_INLINE void store_block(int left, int y, const float4 (*sums)[4], float scale) {
#pragma unroll
  for (int row = 0; row < 2; row++) {
    float4 quad[4];
#pragma unroll
    for (int i = 0; i < 4; i++) {
      const auto sum = [&](int c) { return channel(sums[i / 2][c], 2 * row + i % 2); };
      quad[i] = float4{sum(0), sum(1), sum(2), sum(3)} * scale;
    }
    glcuda::store_row<4>(left + 4 * part(), y + 8 * row, quad);
  }
}
