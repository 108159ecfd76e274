package headless

import (
	"errors"
	"testing"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/internal/cuda/driver"
	"github.com/glcuda/glcuda/internal/testutil/expect"
)

// multiGPUDriver has three CUDA devices, and reports the one that the current fake context runs on.
type multiGPUDriver struct {
	driver.Driver
	current *fakeContext
}

func (*multiGPUDriver) Version() (int, error) { return 12000, nil }

func (*multiGPUDriver) Devices() ([]driver.DeviceInfo, error) {
	return make([]driver.DeviceInfo, 3), nil
}

func (d *multiGPUDriver) GLDevices() ([]int, error) { return []int{d.current.ordinal}, nil }

type fakeContext struct {
	ordinal   int
	openCount *int
}

func (c *fakeContext) destroy() { *c.openCount-- }

func TestOpenPreferred_MatchesCUDADevicesInAnyOrder(t *testing.T) {
	// A handle is the CUDA ordinal of the same GPU. CUDA device 2 has no EGL device, and EGL device 7 is hidden from CUDA.
	const softwareHandle, brokenHandle = 9, 8
	devices := []device{
		{handle: softwareHandle, software: true}, {handle: brokenHandle, cuda: true},
		{handle: 7, cuda: true}, {handle: 1, cuda: true}, {handle: 0, cuda: true},
	}
	fake := new(multiGPUDriver)
	cudaDevices := expect.Must(cudart.DevicesOf(fake))(t)
	for options, expected := range map[Options]int{
		{Device: cudaDevices[0]}: 0, {Device: cudaDevices[1]}: 1, {Device: cudaDevices[2]}: 7,
		{}: 7, {Device: cudaDevices[1], Software: true}: softwareHandle,
	} {
		openCount := 0
		context := expect.Must(openPreferred(devices, options, func(d device) (*fakeContext, error) {
			if d.handle == brokenHandle {
				return nil, errors.New("the display failed to initialize")
			}
			openCount++
			fake.current = &fakeContext{int(d.handle), &openCount}
			return fake.current, nil
		}))(t)
		if context.ordinal != expected || openCount != 1 {
			t.Errorf("%+v opens device %d and leaves %d contexts open; expected device %d and 1", options, context.ordinal, openCount, expected)
		}
	}
}

func TestNew_NamesTheMissingVendorFile(t *testing.T) {
	t.Setenv("__EGL_VENDOR_LIBRARY_FILENAMES", "missing.json")
	if expect.InOwnProcess(t) { // EGL reads its vendor files once
		expect.Error(t, expect.ErrorOf(New(Options{})), ErrUnavailable, "egl_vendor.d/10_nvidia.json", "graphics", "NVIDIA_DRIVER_CAPABILITIES")
	}
}
