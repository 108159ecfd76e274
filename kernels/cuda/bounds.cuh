// Bounds of colors, for each channel.
#pragma once
#include "glcuda.cuh"

GLCUDA_INLINE float4 min4(float4 a, float4 b) { return {fminf(a.x, b.x), fminf(a.y, b.y), fminf(a.z, b.z), fminf(a.w, b.w)}; }
GLCUDA_INLINE float4 max4(float4 a, float4 b) { return {fmaxf(a.x, b.x), fmaxf(a.y, b.y), fmaxf(a.z, b.z), fmaxf(a.w, b.w)}; }
