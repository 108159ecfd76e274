// An ordinary kernel, for callbacks. It first wastes some steps, to be slow.
extern "C" __global__ void add(cudaSurfaceObject_t from, cudaSurfaceObject_t to, int width, int height, float amount, unsigned steps) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x >= width || y >= height) return;
  unsigned waste = 2 * x + 3;
  for (unsigned i = 0; i < steps; i++) waste = waste * waste | 1;
  float4 c = surf2Dread<float4>(from, 16 * x, y);
  if (waste != 0) c = make_float4(c.x + amount, c.y + amount, c.z + amount, c.w);
  surf2Dwrite(c, to, 16 * x, y);
}
