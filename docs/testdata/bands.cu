#include "glcuda.cuh"
using namespace glcuda;

GLCUDA_PIXEL(bands, NoArgs) { return scale_rgb(color, buffer<float>()[at.y]); }
