// Bloom over a pyramid of half-size levels, after Jimenez, "Next Generation Post Processing in Call of Duty".
//
// Every step conserves energy and preserves a constant image, at any size. A level's extent is the image's size in that
// level's texels, and may be fractional. A texel's coverage is the part of it inside the extent. Adjacent texels exchange
// color in proportion to the product of their coverages, so what one loses the other gains, and nothing crosses the border.
#pragma once
#include "glcuda.cuh"

// Shared memory holds three floats a texel: an odd stride has no bank conflicts.
static GLCUDA_INLINE float3 to_rgb(float4 c) { return {c.x, c.y, c.z}; }
static GLCUDA_INLINE float4 to_rgba(float3 c) { return {c.x, c.y, c.z, 0}; }

static GLCUDA_INLINE float coverage_at(int index, float extent) { return __saturatef(extent - index); }
