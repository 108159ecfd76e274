// Darkens an RGBA8 texture in rings around its center.
extern "C" __global__ void rings(cudaSurfaceObject_t image, int width, int height) {
	int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
	if (x >= width || y >= height) return;
	float dx = x - width / 2, dy = y - height / 2;
	if (int(sqrtf(dx * dx + dy * dy) / 16) % 2 == 0) return;
	uchar4 c = surf2Dread<uchar4>(image, x * sizeof(uchar4), y); // surfaces count x in bytes
	surf2Dwrite(make_uchar4(c.x / 2, c.y / 2, c.z / 2, c.w), image, x * sizeof(uchar4), y);
}
