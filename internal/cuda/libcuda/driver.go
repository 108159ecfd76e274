//go:build cgo

// Package libcuda implements the driver interface with NVIDIA's driver, loaded at run time.
package libcuda

import (
	"errors"
	"fmt"
	"runtime"
	"strings"
	"sync"

	"github.com/glcuda/glcuda/internal/cuda/driver"
	"github.com/glcuda/glcuda/internal/dynlib"
)

// Load loads and initializes NVIDIA's driver. Its error is one line.
func Load() (driver.Driver, error) { return loadOnce() }

var loadOnce = sync.OnceValues(func() (driver.Driver, error) {
	if runtime.GOOS == "windows" {
		return load("nvcuda.dll")
	}
	return load("libcuda.so.1") // without the number it may be the toolkit's stub
})

// library is the loaded driver.
type library struct{ caller }

func load(name string) (driver.Driver, error) {
	shared, err := dynlib.Open(name)
	if err != nil {
		return nil, fmt.Errorf("no NVIDIA driver: %w", err)
	}
	l := &library{caller{functions: make([]uintptr, len(symbolNames))}}
	for s, symbolName := range symbolNames {
		if l.functions[s] = shared.Symbol(symbolName); l.functions[s] == 0 {
			return nil, fmt.Errorf("the NVIDIA driver is too old: %s lacks %s; install driver 525 or newer", name, symbolName)
		}
	}
	if result := l.call(cuInit, word(0)).result; result != 0 {
		return nil, fmt.Errorf("the NVIDIA driver failed to initialize: %s (%d)%s", result.Name(), result, startAdvice[result])
	}
	return l, nil
}

var startAdvice = map[driver.Result]string{
	34:              "; the library found is the toolkit's stub, so remove its stubs directory from the search path",
	driver.NoDevice: "; no GPU is visible, so check CUDA_VISIBLE_DEVICES and a container's access to the GPU",
	803:             "; its library and kernel module differ in version, so restart after a driver update",
}

func (l *library) Version() (int, error) { return value[int](l.call(cuDriverGetVersion, out)) }

// handles lists the CUdevice of each ordinal.
func (l *library) handles() ([]int, error) {
	count, err := value[int](l.call(cuDeviceGetCount, out))
	if err != nil {
		return nil, err
	}
	handles := make([]int, count)
	for ordinal := range handles {
		if handles[ordinal], err = value[int](l.call(cuDeviceGet, out, word(ordinal))); err != nil {
			return nil, err
		}
	}
	return handles, nil
}

func (l *library) ordinalOf(device int) (int, error) {
	handles, err := l.handles()
	if err != nil {
		return 0, err
	}
	for ordinal, handle := range handles {
		if handle == device {
			return ordinal, nil
		}
	}
	return 0, &driver.Error{Result: driver.InvalidDevice}
}

func (c *caller) attribute(device, which int) (int, error) {
	return value[int](c.call(cuDeviceGetAttribute, out, word(which), word(device)))
}

func (l *library) Devices() ([]driver.DeviceInfo, error) {
	handles, err := l.handles()
	if err != nil {
		return nil, err
	}
	infos := make([]driver.DeviceInfo, len(handles))
	for ordinal, device := range handles {
		info := &infos[ordinal]
		var name [256]byte
		var errs [6]error
		errs[0] = l.call(cuDeviceGetName, ref(&name), word(len(name)), word(device)).err()
		errs[1] = l.call(cuDeviceGetUUID, ref(&info.UUID), word(device)).err()
		info.Memory, errs[2] = value[uint64](l.call(cuDeviceTotalMem, out, word(device)))
		info.Major, errs[3] = l.attribute(device, attributeMajor)
		info.Minor, errs[4] = l.attribute(device, attributeMinor)
		info.Multiprocessors, errs[5] = l.attribute(device, attributeMultiprocessors)
		if err := errors.Join(errs[:]...); err != nil {
			return nil, err
		}
		info.Name = untilNUL(name[:])
	}
	return infos, nil
}

func untilNUL(buffer []byte) string {
	s, _, _ := strings.Cut(string(buffer), "\x00")
	return s
}

func (l *library) GLDevices() ([]int, error) {
	var devices [64]int32
	count, err := value[int](l.callGL(cuGLGetDevices, out, ref(&devices), word(len(devices)), word(glDeviceListAll)))
	if err != nil {
		return nil, err
	}
	ordinals := make([]int, min(count, len(devices)))
	for i := range ordinals {
		if ordinals[i], err = l.ordinalOf(int(devices[i])); err != nil {
			return nil, err
		}
	}
	return ordinals, nil
}

func (l *library) OpenContext(ordinal int) (driver.Context, error) {
	device, err := value[int](l.call(cuDeviceGet, out, word(ordinal)))
	if err != nil {
		return nil, err
	}
	handle, err := value[uintptr](l.call(cuDevicePrimaryCtxRetain, out, word(device)))
	if err != nil {
		return nil, err
	}
	c := &context{caller: l.withContext(handle), library: l, handle: handle, device: device, retained: true}
	compilerStart.Do(c.startCompiler)
	return c, nil
}

func (l *library) AdoptContext(handle uintptr) (ctx driver.Context, ordinal int, err error) {
	if handle == 0 {
		if handle, err = value[uintptr](l.call(cuCtxGetCurrent, out)); err != nil {
			return nil, 0, err
		}
	}
	if handle == 0 {
		return nil, 0, &driver.Error{Result: driver.InvalidContext, Detail: "no context is current on this thread"}
	}
	c := &context{caller: l.withContext(handle), library: l, handle: handle}
	if c.device, err = value[int](c.call(cuCtxGetDevice, out)); err != nil {
		return nil, 0, err
	}
	if ordinal, err = l.ordinalOf(c.device); err != nil {
		return nil, 0, err
	}
	return c, ordinal, nil
}
