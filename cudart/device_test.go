package cudart_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/internal/cuda/driver"
	"github.com/glcuda/glcuda/internal/testutil/expect"
	"github.com/glcuda/glcuda/internal/testutil/testdevice"
)

func TestDevices_ReturnsDevicesOrOneLineError(t *testing.T) {
	devices, err := cudart.Devices()
	if err != nil && (testdevice.GPU || !errors.Is(err, cudart.ErrUnavailable) || strings.Contains(err.Error(), "\n")) {
		t.Errorf("got %q", err)
	}
	if (err == nil) != (len(devices) > 0) {
		t.Errorf("got %d devices and %v", len(devices), err)
	}
}

func TestDeviceInfo_DescribesTheDevice(t *testing.T) {
	ctx := testdevice.Context(t)
	info := ctx.Device().Info()
	t.Log(info)
	if info.Name == "" || info.Major < cudart.MinMajor || info.Driver < cudart.MinVersion || info.Memory == 0 ||
		info.Multiprocessors == 0 || info.Software == testdevice.GPU || (testdevice.GPU && info.UUID == [16]byte{}) {
		t.Errorf("got %#v", info)
	}
	if free, total, err := ctx.MemoryInfo(); err != nil || free == 0 || free > total {
		t.Errorf("%d bytes free of %d: %v", free, total, err)
	}
	if ctx.Device().BehindGL() {
		t.Error("the device is behind GL, with no GL context")
	}
}

// stubDriver reports a given driver version and devices.
type stubDriver struct {
	driver.Driver
	version int
	devices []driver.DeviceInfo
}

func (p *stubDriver) Version() (int, error)                 { return p.version, nil }
func (p *stubDriver) Devices() ([]driver.DeviceInfo, error) { return p.devices, nil }

func TestDeviceCheck_NamesTheUnmetRequirement(t *testing.T) {
	for _, c := range []struct {
		version, major int
		class          error
		parts          []string
	}{
		{12040, 5, cudart.ErrGPUTooOld, []string{"Old GPU", "5.2", "6.0"}},
		{11080, 8, cudart.ErrDriverTooOld, []string{"11.8", "12.0", "525"}},
	} {
		device := expect.Must(cudart.DevicesOf(&stubDriver{version: c.version, devices: []driver.DeviceInfo{{Name: "Old GPU", Major: c.major, Minor: 2}}}))(t)[0]
		expect.Error(t, device.Check(), c.class, c.parts...)
		expect.Error(t, expect.ErrorOf(device.Open()), cudart.ErrUnavailable, c.parts...)
	}
}

func TestOpen_FailuresWrapErrUnavailable(t *testing.T) {
	expect.Error(t, expect.ErrorOf(cudart.DevicesOf(&stubDriver{})), cudart.ErrUnavailable, "no GPU")
	for _, method := range []string{"Version", "Devices", "OpenContext"} {
		spy := testdevice.Watch(testdevice.Driver(t))
		spy.FailMethod(method, driver.OperatingSystem)
		devices, err := cudart.DevicesOf(spy)
		if err == nil {
			_, err = devices[0].Open()
		}
		expect.Error(t, err, cudart.ErrUnavailable, "CUDA_ERROR_OPERATING_SYSTEM (304)")
	}
}

func TestClose_PreservesAdoptedObjects(t *testing.T) {
	host := newFixture(t)
	values, array, event := uploadValues(host, []float32{1}), host.array(2, 1, cudart.R32F), expect.Must(host.NewEvent())(t)

	ctx := expect.Must(cudart.AdoptContextOf([]cudart.Device{host.Device()}, host.Handle()))(t)
	stream := expect.Must(ctx.AdoptStream(host.stream.Handle()))(t)
	buffer := expect.Must(ctx.BorrowBuffer(values.Buffer().Pointer(), 4))(t)
	borrowed := expect.Must(ctx.BorrowArray(array.Handle()))(t)
	adopted := expect.Must(ctx.AdoptEvent(event.Handle()))(t)
	if ctx.Handle() != host.Handle() || borrowed.Layout() != array.Layout() {
		t.Errorf("context %#x and array %v, expected %#x and %v", ctx.Handle(), borrowed.Layout(), host.Handle(), array.Layout())
	}
	module := expect.Must(ctx.LoadModule(kernelsPTX))(t)
	expect.OK(t, expect.Must(module.Function("add"))(t).Launch(stream, oneThread, buffer, float32(2)))
	expect.OK(t, expect.Must(module.Function("paint"))(t).Launch(stream, cudart.Grid{Threads: cudart.Dim{X: 2}}, expect.Must(borrowed.Surface())(t)))
	expect.OK(t, adopted.Record(stream))
	expect.OK(t, errors.Join(buffer.Close(), borrowed.Close(), adopted.Close(), stream.Close(), ctx.Close()))

	expect.OK(t, event.Synchronize())
	expectValues(t, downloadValues(host, values), 3)
	texels := make([]float32, 2)
	expect.OK(t, cudart.Copy(host.stream, cudart.Host(texels), array.Place(), cudart.Dim{}))
	expectValues(t, texels, 0, 1)
}
