// Package softgpu is a CUDA device in pure Go, which interprets PTX.
//
// All work completes before the call that enqueues it returns. Every method is safe on any goroutine.
package softgpu

import (
	"cmp"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/glcuda/glcuda/internal/cuda/driver"
)

// Options describes the device. The zero value is ready to use.
type Options struct {
	// Major and Minor are the compute capability, 6.0 by default. PTX for a newer one is rejected.
	Major, Minor int
	// Memory is the allocation limit, in bytes: 4 GiB by default.
	Memory uint64
	// WorkLimit is how many thread-steps a block may run before a loop is reported as endless: 2^32 by default.
	WorkLimit uint64
}

// cudaVersion is the driver version that the device reports.
const cudaVersion = 13000

type device struct {
	options Options

	mu             sync.Mutex
	primary        *context
	referenceCount int
}

// New returns a driver with one device, which shares nothing with any other.
func New(options Options) driver.Driver {
	options.Major = cmp.Or(options.Major, 6)
	options.Memory = cmp.Or(options.Memory, 4<<30)
	options.WorkLimit = cmp.Or(options.WorkLimit, 1<<32)
	return &device{options: options}
}

func newError(result driver.Result, format string, args ...any) error {
	return &driver.Error{Result: result, Detail: fmt.Sprintf(format, args...)}
}

// handleCounter counts all objects, so that a handle is never reused and is invalid in another context.
var handleCounter atomic.Uint64

// newHandle skips the numbers of the built-in streams.
func newHandle() uint64 { return lastBuiltInStream + handleCounter.Add(1) }

func (*device) Version() (int, error) { return cudaVersion, nil }

func (d *device) Devices() ([]driver.DeviceInfo, error) {
	return []driver.DeviceInfo{{
		Name:  "glcuda software device",
		UUID:  [16]byte([]byte("glcuda softgpu 0")),
		Major: d.options.Major, Minor: d.options.Minor,
		Multiprocessors: runtime.GOMAXPROCS(0),
		Memory:          d.options.Memory,
		Software:        true,
	}}, nil
}

func (*device) GLDevices() ([]int, error) { return nil, newNoGraphicsError() }

func (d *device) OpenContext(ordinal int) (driver.Context, error) {
	if ordinal != 0 {
		return nil, newError(driver.InvalidDevice, "device ordinal %d is out of range: the only device is 0", ordinal)
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.referenceCount++; d.primary == nil {
		d.primary = newContext(d)
	}
	return d.primary, nil
}

// AdoptContext does not distinguish threads: a context is current for all while any has it pushed.
func (d *device) AdoptContext(handle uintptr) (driver.Context, int, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if c := d.primary; c != nil && (handle == c.handle || handle == 0 && c.pushCount.Load() > 0) {
		return adopted{c}, 0, nil
	}
	return nil, 0, newError(driver.InvalidContext, "context handle %#x does not exist", handle)
}

type adopted struct{ *context }

func (adopted) Release() error { return nil }

// Release destroys the context, with its objects and any sticky error, when its reference count reaches 0.
func (c *context) Release() error {
	d := c.device
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.primary != c {
		return newReleasedError()
	}
	if d.referenceCount--; d.referenceCount == 0 {
		d.primary = nil
		c.mu.Lock()
		defer c.mu.Unlock()
		c.objects, c.machine, c.stickyError = nil, nil, newReleasedError()
	}
	return nil
}

func newReleasedError() error { return newError(driver.InvalidContext, "the context was released") }
