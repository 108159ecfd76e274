// Package kernels loads kernels and per-pixel functions, for stages to run.
//
// A [Function] is written with the header glcuda.cuh, and is independent of pixel formats. A pipeline splices a kernel,
// the per-pixel functions around it, and each format's load and store into one PTX kernel, which the driver
// compiles. So a program that embeds its PTX needs no toolkit. To build the PTX:
//
//	nvcc -ptx -arch=compute_60 -std=c++17 effect.cu \
//		-I "$(go list -f '{{.Dir}}' github.com/glcuda/glcuda/kernels/cuda)"
package kernels
