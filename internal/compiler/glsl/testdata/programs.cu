// Kernels as users write them. Each has a buffer of 4096 zero bytes as input 0, and fills output 0.
// programs.ptx is nvcc 12.0's output without fast math: nvcc -ptx -arch=compute_70 -std=c++17 -I kernels/cuda
#include "glcuda.cuh"
using namespace glcuda;

#define BLOCK_KERNEL(name) GLCUDA_TILED_KERNEL(name, NoArgs, 32, 2, 32, 2)

static GLCUDA_INLINE int thread_index() { return threadIdx.y * 32 + threadIdx.x; }

static GLCUDA_INLINE void store_result(float4 color) { store(blockIdx.x * 32 + threadIdx.x, blockIdx.y * 2 + threadIdx.y, color); }

// The last sine takes the slow path, which has a table, a local array, doubles and 64-bit integers.
BLOCK_KERNEL(trigonometry) {
  const float v = thread_index() * 0.375f - 9;
  store_result({2 + sinf(v), 2 + cosf(v), 4 + atan2f(v, 2), 2 + sinf(v * 1e9f)});
}

BLOCK_KERNEL(exponentials) {
  const float v = thread_index() * 0.25f;
  store_result({expf(v - 8), logf(v + 1), powf(v, 1.7f), roundf(v) + fmodf(v, 0.75f) + tanhf(v)});
}

BLOCK_KERNEL(doubles) {
  const double v = thread_index() * 0.25 + 1;
  store_result({float(exp(v / 8)), float(sqrt(v)), float(2 + sin(v)), float(((v + 1e10) - 1e10) / 3)});
}

// Whole quotients must not be rounded down.
BLOCK_KERNEL(quotients) {
  const float v = thread_index() + 1, cell = blockIdx.x + 7;
  store_result({floorf(v * cell / cell), floorf(v * cell / v), floorf(sqrtf(v * v)), 1});
}

__constant__ unsigned char primes[7] = {2, 3, 5, 7, 11, 13, 17};
__device__ short offsets[3] = {-300, 200, -1};

struct Range {
  int low, high;
};

__device__ __noinline__ Range find_range(const int *values, int count) {
  Range range = {values[0], values[0]};
  for (int i = 1; i < count; i++) range = {min(range.low, values[i]), max(range.high, values[i])};
  return range;
}

// find_range reads local or shared memory, by the thread.
BLOCK_KERNEL(pointers) {
  __shared__ int common[64];
  const int i = thread_index();
  int own[8];
  unsigned char bytes[9] = {};
  for (int j = 0; j < 8; j++) own[(i + j) % 8] = primes[(i + j) % 7] * j;
  for (int j = 0; j < 9; j++) bytes[(i * j) % 9] += j * 40;
  common[i] = hash(i) % 1000;
  __syncthreads();
  const Range range = find_range(i % 3 ? own : common + i / 2, 1 + i % 8);
  store_result({float(range.low), float(range.high), float(offsets[i % 3] + 300), float(bytes[i % 9])});
}

struct State {
  unsigned char bytes[64];
  short shorts[64];
  float4 vectors[64];
  unsigned long long wide[64];
  int lowest, counter;
  unsigned wrapped;
  float sum;
};

// Only one block may run this.
BLOCK_KERNEL(buffers) {
  __shared__ signed char narrow[64];
  State &state = *buffer<State>();
  const int i = thread_index(), j = 63 - i;
  narrow[i] = i - 32, state.bytes[i] = 3 * i, state.shorts[i] = -500 * i;
  state.vectors[i] = {float(i), 1, 2, 3}, state.wide[i] = 0x100000001ull * i << 7;
  atomicMin(&state.lowest, 20 - i), atomicAdd(&state.counter, 2), atomicInc(&state.wrapped, 9), atomicAdd(&state.sum, 0.5f * i);
  __syncthreads();
  store_result({float(state.bytes[j] - state.shorts[j] + narrow[j] + 32), state.vectors[j].x + (state.wide[j] >> 35),
                float(state.counter - state.lowest), state.sum + state.wrapped});
}

// Threads return before a loop with barriers, whose iteration count depends on shared memory.
BLOCK_KERNEL(early_return) {
  __shared__ int values[64];
  const int i = thread_index();
  values[i] = i;
  __syncthreads();
  if (i >= 40) return store_result({1, 2, 3, 4});
  int steps = 0;
  for (bool changed = true; __syncthreads_or(changed); steps++) {
    const int next = min(values[i], values[(i + 3) % 40]);
    __syncthreads();
    changed = next != values[i];
    values[i] = next;
  }
  store_result({float(values[i]), float(steps), float(__syncthreads_count(i % 3 == 0)), float(__syncthreads_and(i < 40))});
}

// The two warps shuffle in different branches, and for different numbers of iterations.
BLOCK_KERNEL(divergent_warps) {
  unsigned v = hash(thread_index()) % 100, total = 0;
  if (threadIdx.y == 0) v += __shfl_xor_sync(~0u, v, 5);
  else v *= __shfl_up_sync(~0u, v, 2);
#pragma unroll 1
  for (int i = 0; i < 2 + 3 * threadIdx.y; i++) {
    total += __shfl_sync(~0u, v, threadIdx.x + i, 8);
    if (__any_sync(~0u, total > 20000)) break;
  }
  store_result({float(v), float(total), float(__popc(__ballot_sync(~0u, v & 1))), float(__all_sync(~0u, v < 199))});
}
