// glcuda_effect.cuh: glcuda.cuh, with declared parameters, vector arithmetic, the camera, UV sampling and sRGB.
// Each part can also be included alone. They are apart from glcuda.cuh so that its users keep names such as dot for themselves.
#pragma once
#include "glcuda_camera.cuh"
#include "glcuda_params.cuh"
#include "glcuda_sample.cuh"
#include "glcuda_srgb.cuh"
#include "glcuda_vector.cuh"
