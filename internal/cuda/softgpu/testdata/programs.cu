// Ordinary CUDA C++, so that the tests see PTX as nvcc writes it. After a change:
//   nvcc -ptx -arch=compute_60 programs.cu -o programs.ptx
#include <assert.h>
#include <cuda_fp16.h>

#define KERNEL extern "C" __global__ void

static __device__ int lane() { return blockIdx.x * blockDim.x + threadIdx.x; }

KERNEL library(const float *in, float *out) {
  float x = in[lane()];
  out += 10 * lane();
  out[0] = sinf(x * 1e5f);
  out[1] = powf(x, 2.4f);
  out[2] = expf(x);
  out[3] = logf(x);
  out[4] = atan2f(x, 0.7f);
  out[5] = fmodf(x, 0.3f);
  out[6] = cbrtf(x);
  out[7] = tanhf(x);
  out[8] = erff(x);
  out[9] = roundf(x);
}

KERNEL doubles(const float *in, double *out) {
  double x = in[lane()];
  out += 4 * lane();
  out[0] = sin(x * 1e10);
  out[1] = pow(x, 2.4);
  out[2] = log(x);
  out[3] = rsqrt(x);
}

KERNEL halves(const float *in, float *out) {
  float x = in[lane()];
  __half h = __float2half(x);
  __half2 pair = __floats2half2_rn(x, -x);
  out += 6 * lane();
  out[0] = __half2float(hexp(h));
  out[1] = __half2float(__hdiv(h, __float2half(3)));
  out[2] = __low2float(__hfma2(pair, pair, __lowhigh2highlow(pair)));
  out[3] = __high2float(__habs2(pair));
  out[4] = __half2float(hsqrt(h));
  out[5] = __hgt(h, __float2half(1));
}

__constant__ int primes[5] = {2, 3, 5, 7, 11};
__device__ int squares[4] = {0, 1, 4, 9};
__device__ int *lastSquares = squares + 2;

struct Pair { int sum; short first; char second; };

__device__ __noinline__ Pair total(const int *values, int n) {
  Pair p = {0, (short)values[0], (char)values[1]};
  for (int i = 0; i < n; i++) p.sum += values[i];
  return p;
}

// One function reads local, shared, constant and global memory through generic addresses.
KERNEL spaces(int *out) {
  extern __shared__ int dynamic[];
  __shared__ int fixed[64];
  int t = threadIdx.x, own[7];
  for (int i = 0; i < 7; i++) own[(i + t) % 7] = i - t;
  fixed[t] = t;
  dynamic[t] = 100 * t;
  __syncthreads();
  out += 5 * lane();
  Pair p = total(own, 7);
  out[0] = p.sum + p.first * p.second;
  out[1] = total(t & 1 ? fixed : dynamic, t).sum;
  out[2] = total(primes, t % 6).sum;
  out[3] = total(lastSquares, 2).sum;
  out[4] = primes[t % 5];
}

struct Weights { char tag; float values[9]; };

KERNEL arguments(char pad, const Weights w, double scale, float *out) {
  out[lane()] = w.values[lane() % 9] * scale + w.tag + pad;
}

KERNEL collatz(int *out) {
  if (lane() % 5 == 0) return;
  int steps = 0;
  for (unsigned long long n = lane(); n != 1; steps++) n = n & 1 ? 3 * n + 1 : n / 2;
  switch (lane() % 7) {
    case 0: out[lane()] = steps; break;
    case 1: atomicExch(out + lane(), -steps); break;
    case 2: out[lane()] = steps / primes[1]; break;
    case 3: out[lane()] = steps * squares[3]; break;
    default: out[lane()] = __popc(steps);
  }
}

KERNEL histogram(const unsigned char *in, int n, unsigned *bins, unsigned *sum) {
  __shared__ unsigned counts[256];
  counts[threadIdx.x] = 0;
  __syncthreads();
  unsigned own = 0;
  for (int i = lane(); i < n; i += gridDim.x * blockDim.x) {
    atomicAdd(counts + in[i], 1);
    own += in[i];
  }
  for (int step = 16; step; step /= 2) own += __shfl_down_sync(~0u, own, step);
  if (threadIdx.x % 32 == 0) atomicAdd(sum, own);
  __syncthreads();
  atomicAdd(bins + threadIdx.x, counts[threadIdx.x]);
}

// A spin lock: the thread that holds it must make progress while the others spin.
KERNEL locked(int *state) {
  while (atomicCAS(state, 0, 1)) {}
  atomicExch(state + 1, atomicAdd(state + 1, 0) + 1);
  __threadfence();
  atomicExch(state, 0);
}

KERNEL asserts(int limit) { assert(lane() < limit); }
