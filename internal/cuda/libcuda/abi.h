// The parts of CUDA's driver ABI that glcuda uses, so that no toolkit is needed to build.
// TestToolkitABI_MatchesCUDAHeader checks each struct and field against cuda.h. Handles and pointers are
// integers here, so that Go's collector ignores them.
#ifndef GLCUDA_ABI_H
#define GLCUDA_ABI_H

#include <stddef.h>
#include <stdint.h>

typedef struct {
	size_t Width, Height, Depth;
	uint32_t Format, NumChannels, Flags;
} glcuda_array_desc;

// One end of a CUDA_MEMCPY3D.
typedef struct {
	size_t XInBytes, Y, Z, LOD;
	uint32_t MemoryType;
	uintptr_t Host;
	uint64_t Device;
	uintptr_t Array, reserved;
	size_t Pitch, Height;
} glcuda_copy_end;

typedef struct {
	glcuda_copy_end src, dst;
	size_t WidthInBytes, Height, Depth;
} glcuda_copy_desc;

// CUDA_RESOURCE_DESC with its union flattened: memory is an array's handle or a
// device pointer, and width is also a linear resource's size in bytes.
typedef struct {
	uint32_t resType;
	uint64_t memory;
	uint32_t format, numChannels;
	size_t width, height, pitchInBytes;
	uint32_t reserved[22], flags;
} glcuda_resource_desc;

typedef struct {
	uint32_t addressMode[3], filterMode, flags, maxAnisotropy, mipmapFilterMode;
	float mipmapLevelBias, minMipmapLevelClamp, maxMipmapLevelClamp, borderColor[4];
	uint32_t reserved[12];
} glcuda_texture_desc;

typedef struct {
	uint32_t format;
	size_t width, height, depth;
	uint32_t firstMipmapLevel, lastMipmapLevel, firstLayer, lastLayer, reserved[16];
} glcuda_view_desc;

typedef struct {
	uintptr_t function;
	uint32_t grid[3], block[3], sharedMemBytes;
	uintptr_t kernelParams, extra, kern, ctx;
} glcuda_kernel_params;

typedef struct {
	uint32_t id, pad, value, reserved[15];
} glcuda_launch_attribute;

typedef struct {
	uint32_t grid[3], block[3], sharedMemBytes;
	uintptr_t hStream, attrs;
	uint32_t numAttrs;
} glcuda_launch_config;

enum { GLCUDA_PROGRAMMATIC_SERIALIZATION = 6 };
enum { GLCUDA_PARAM_END, GLCUDA_PARAM_BUFFER_POINTER, GLCUDA_PARAM_BUFFER_SIZE };

#endif
