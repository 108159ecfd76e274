package cudart

import (
	"errors"
	"fmt"
	"slices"

	"github.com/glcuda/glcuda/internal/cuda/driver"
	"github.com/glcuda/glcuda/internal/cuda/libcuda"
)

// Version is a CUDA version, as 1000·major + 10·minor.
type Version int

// String gives the version as "12.0".
func (v Version) String() string { return fmt.Sprintf("%d.%d", v/1000, v%1000/10) }

// Minimum requirements of glcuda's kernels.
const (
	// MinVersion is the oldest CUDA that the driver may support: that of driver 525.
	MinVersion Version = 12000
	// MinMajor is the lowest major compute capability: that of Pascal.
	MinMajor = 6
)

// DeviceInfo describes a device. It is a plain value.
type DeviceInfo struct {
	Ordinal         int
	Name            string
	UUID            [16]byte // the same in CUDA, GL and EGL, whose ordinals differ
	Major, Minor    int      // compute capability
	Multiprocessors int
	Memory          uint64  // bytes
	Driver          Version // the newest CUDA that the driver supports
	Software        bool    // kernels run on the CPU
}

// String describes the device in one line.
func (i DeviceInfo) String() string {
	return fmt.Sprintf("%s (compute capability %d.%d, %d MiB, CUDA %v)", i.Name, i.Major, i.Minor, i.Memory>>20, i.Driver)
}

// Device is a GPU, or the software device. The zero Device is invalid.
// It is a comparable value, safe for concurrent use.
type Device struct {
	driver driver.Driver
	info   DeviceInfo
}

// Devices loads NVIDIA's driver and lists its GPUs. It returns at least one, or
// a one-line error that wraps [ErrUnavailable].
func Devices() ([]Device, error) {
	d, err := libcuda.Load()
	if err != nil {
		return nil, wrapUnavailable(err)
	}
	return DevicesOf(d)
}

// DevicesOf is [Devices] for any implementation of the driver interface, such as that of package soft.
func DevicesOf(d driver.Driver) ([]Device, error) {
	version, err := d.Version()
	if err != nil {
		return nil, wrapUnavailable(newDriverError("read", "the driver's version", err))
	}
	infos, err := d.Devices()
	if err != nil {
		return nil, wrapUnavailable(newDriverError("list", "devices", err))
	}
	if len(infos) == 0 {
		return nil, wrapUnavailable(errors.New("the driver reports no GPU"))
	}
	devices := make([]Device, len(infos))
	for ordinal, i := range infos {
		devices[ordinal] = Device{d, DeviceInfo{
			Ordinal: ordinal, Name: i.Name, UUID: i.UUID, Major: i.Major, Minor: i.Minor,
			Multiprocessors: i.Multiprocessors, Memory: i.Memory, Driver: Version(version), Software: i.Software,
		}}
	}
	return devices, nil
}

// Info describes the device.
func (d Device) Info() DeviceInfo { return d.info }

// Check returns the reason why the device cannot run glcuda's kernels, or nil. The error
// of an unsupported device wraps [ErrUnavailable], and [ErrGPUTooOld] or [ErrDriverTooOld].
func (d Device) Check() error {
	switch i := d.info; {
	case d.driver == nil:
		return newError(ErrInvalid, "check", "device", "the Device is the zero value; get one from Devices")
	case i.Major < MinMajor:
		return wrapUnavailable(fmt.Errorf("%w: %s has compute capability %d.%d, and the kernels need %d.0",
			ErrGPUTooOld, i.Name, i.Major, i.Minor, MinMajor))
	case i.Driver < MinVersion:
		return wrapUnavailable(fmt.Errorf("%w: the driver supports CUDA %v, and the kernels need %v (driver 525 or newer)",
			ErrDriverTooOld, i.Driver, MinVersion))
	}
	return nil
}

// BehindGL reports whether the device drives the calling thread's current GL context.
func (d Device) BehindGL() bool {
	if d.driver == nil {
		return false
	}
	ordinals, err := d.driver.GLDevices()
	return err == nil && slices.Contains(ordinals, d.info.Ordinal)
}

// Open checks the device and opens its primary context, the one that the CUDA
// runtime and libraries such as NPP use.
func (d Device) Open() (*Context, error) {
	if err := d.Check(); err != nil {
		return nil, err
	}
	raw, err := d.driver.OpenContext(d.info.Ordinal)
	if err != nil {
		return nil, wrapUnavailable(newDriverError("open", d.info.Name, err))
	}
	return newContext(d, raw), nil
}

// AdoptContext borrows the host's CUcontext, or the calling thread's current one
// if handle is 0. The host keeps it alive until after [Context.Close].
func AdoptContext(handle uintptr) (*Context, error) {
	devices, err := Devices()
	if err != nil {
		return nil, err
	}
	return adoptContext(devices, handle)
}

func adoptContext(devices []Device, handle uintptr) (*Context, error) {
	raw, ordinal, err := devices[0].driver.AdoptContext(handle)
	if err != nil {
		return nil, newDriverError("adopt", fmt.Sprintf("context %#x", handle), err)
	}
	if err := devices[ordinal].Check(); err != nil {
		return nil, err
	}
	return newContext(devices[ordinal], raw), nil
}
