#include "glcuda.cuh"
using namespace glcuda;

struct ExposureArgs {
  float gain;
};

// multiplies linear RGB by a gain.
GLCUDA_PIXEL(exposure, ExposureArgs) { return scale_rgb(color, args.gain); }
