// The names of variety.cu, with different definitions.
#include "glcuda.cuh"

__constant__ float table[2] = {100, 200};

__device__ __noinline__ float helper(float v) { return v + table[int(v) / 2 & 1]; }

GLCUDA_PIXEL(helped, glcuda::NoArgs) { return make_float4(helper(color.x), color.y, color.z, color.w); }
