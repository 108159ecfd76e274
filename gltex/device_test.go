package gltex

import (
	"testing"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/internal/cuda/driver"
	"github.com/glcuda/glcuda/internal/testutil/expect"
)

// multiGPUDriver has a device for each major compute capability, and runs GL on glOrdinals.
type multiGPUDriver struct {
	driver.Driver
	majors, glOrdinals []int
}

func (multiGPUDriver) Version() (int, error) { return 12000, nil }

func (d multiGPUDriver) GLDevices() ([]int, error) { return d.glOrdinals, nil }

func (d multiGPUDriver) Devices() (devices []driver.DeviceInfo, err error) {
	for _, major := range d.majors {
		devices = append(devices, driver.DeviceInfo{Major: major})
	}
	return devices, nil
}

func TestSelectDevice_PrefersTheGPUThatRunsGL(t *testing.T) {
	for _, c := range []struct {
		fake     multiGPUDriver
		expected int
	}{
		{multiGPUDriver{majors: []int{9, 6, 8}, glOrdinals: []int{2}}, 2},
		{multiGPUDriver{majors: []int{5, 6, 8}, glOrdinals: []int{2}}, 2},
		{multiGPUDriver{majors: []int{5, 6, 8}, glOrdinals: []int{0}}, 1},
		{multiGPUDriver{majors: []int{9, 6}}, 0},
	} {
		device := expect.Must(selectDevice(expect.Must(cudart.DevicesOf(&c.fake))(t)))(t)
		if actual := device.Info().Ordinal; actual != c.expected {
			t.Errorf("%+v: selected device %d, expected %d", c.fake, actual, c.expected)
		}
	}
	tooOld := expect.Must(cudart.DevicesOf(&multiGPUDriver{majors: []int{5}}))(t)
	expect.Error(t, expect.ErrorOf(selectDevice(tooOld)), cudart.ErrGPUTooOld)
}
