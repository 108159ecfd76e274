// Constructs in users' code: tables, helpers that stay calls, local and shared arrays, early returns.
#include "glcuda.cuh"

__constant__ float table[4] = {1, 2, 3, 4};
__device__ float low = 5;

__device__ __noinline__ float inner(float v) { return v + table[int(v) & 3]; }
__device__ __noinline__ float helper(float v) { return 2 * inner(v); }
__device__ float twice(float v) { return 2 * v; }
__device__ float thrice(float v) { return 3 * v; }
__device__ float (*const scalers[2])(float) = {twice, thrice};

GLCUDA_PIXEL(helped, glcuda::NoArgs) { return make_float4(helper(color.x), scalers[at.x & 1](color.y), color.z, color.w); }

struct Mixed {
  unsigned char skip;
  float weights[3];
  double offset;
};

GLCUDA_PIXEL(mixed, Mixed) {
  if (at.x == args.skip) return color;
  const float channels[3] = {color.x, color.y, color.z};
  float hidden;
  asm("{ .reg .f32 low; add.f32 low, %1, %1; mov.f32 %0, low; }" : "=f"(hidden) : "f"(color.y));
  return make_float4(channels[at.x % 3] * args.weights[at.y % 3], hidden + low, color.z + args.offset, color.w);
}

GLCUDA_PIXEL(flag, bool) { return glcuda::scale_rgb(color, args ? 2 : 1); }

// With -G, nvcc inlines only what it must.
#ifdef __CUDACC_DEBUG__
#define INLINED __attribute__((always_inline))
#else
#define INLINED
#endif

GLCUDA_KERNEL(mirror, glcuda::NoArgs) {
  glcuda::each_pixel([](glcuda::Pixel at) INLINED { return glcuda::load(at.width - 1 - at.x, at.y); });
}

GLCUDA_TILED_KERNEL(swap, glcuda::NoArgs, 2, 1, 2, 1) {
  __shared__ float4 pair[2];
  const int x = 2 * blockIdx.x + threadIdx.x;
  pair[threadIdx.x] = glcuda::load(x, blockIdx.y);
  __syncthreads();
  glcuda::store(x, blockIdx.y, pair[1 - threadIdx.x]);
}

extern "C" __global__ void ordinary(float *out, int count) { *out = count; }
