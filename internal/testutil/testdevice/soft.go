//go:build !gpu

package testdevice

import (
	"testing"

	"github.com/glcuda/glcuda/internal/cuda/driver"
	"github.com/glcuda/glcuda/internal/cuda/softgpu"
)

// GPU reports whether tests run on a GPU.
const GPU = false

// Driver is a new software device.
func Driver(testing.TB) driver.Driver { return softgpu.New(softgpu.Options{}) }
