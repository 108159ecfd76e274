//go:build gpu

package testdevice

import (
	"sync"
	"testing"

	"github.com/glcuda/glcuda/internal/cuda/driver"
	"github.com/glcuda/glcuda/internal/cuda/libcuda"
)

// GPU reports whether tests run on a GPU.
const GPU = true

// loadGPUDriver keeps the primary context open, so that each test need not initialize it.
var loadGPUDriver = sync.OnceValues(func() (driver.Driver, error) {
	d, err := libcuda.Load()
	if err == nil {
		_, err = d.OpenContext(0)
	}
	return d, err
})

// Driver is NVIDIA's driver.
func Driver(tb testing.TB) driver.Driver {
	tb.Helper()
	d, err := loadGPUDriver()
	if err != nil {
		tb.Fatalf("the build tag gpu needs an NVIDIA GPU: %v", err)
	}
	return d
}
