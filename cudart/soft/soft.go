// Package soft is a CUDA device in pure Go, for tests and evaluation on machines without a GPU.
//
// It interprets the same PTX that a GPU compiles, and is stricter than one: an access out of bounds,
// a misaligned access, a divergent barrier and a freed handle are errors that name the kernel, the
// line and the thread. It rejects any unknown instruction at load.
package soft

import (
	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/internal/cuda/softgpu"
)

// Device creates a software device of compute capability 9.0 with 4 GiB of memory, allocated on demand.
// Each call gives a device of its own, so a fault on one leaves the others working.
// Like every cudart.Device, it is safe on any goroutine.
func Device() cudart.Device {
	devices, _ := cudart.DevicesOf(softgpu.New(softgpu.Options{Major: 9})) // it always has one, and cannot fail
	return devices[0]
}
