//go:build cgo

package libcuda

import (
	"math"
	"sync"

	"github.com/glcuda/glcuda/internal/cuda/driver"
)

// context is one CUcontext. Its caller makes it current around each call.
type context struct {
	caller
	library  *library
	handle   uintptr
	device   int
	retained bool

	mu        sync.Mutex
	graphs    map[driver.Graph]graph
	libraries map[driver.Module]uintptr // the CUlibrary that owns each module
}

func (c *context) Handle() uintptr    { return c.handle }
func (c *context) Push() error        { return c.library.call(cuCtxPushCurrent, word(c.handle)).err() }
func (c *context) Pop() error         { return c.library.call(cuCtxPopCurrent, out).err() }
func (c *context) Synchronize() error { return c.call(cuCtxSynchronize).err() }

func (c *context) Release() error {
	if !c.retained {
		return nil
	}
	c.retained = false
	return c.library.callGL(cuDevicePrimaryCtxRelease, word(c.device)).err()
}

func (c *context) CreateStream() (driver.Stream, error) {
	return value[driver.Stream](c.call(cuStreamCreate, out, word(streamNonBlocking)))
}

func (c *context) DestroyStream(s driver.Stream) error { return c.call(cuStreamDestroy, word(s)).err() }

func (c *context) SynchronizeStream(s driver.Stream) error {
	return c.call(cuStreamSynchronize, word(s)).err()
}

func (c *context) StreamDone(s driver.Stream) (bool, error) {
	return c.call(cuStreamQuery, word(s)).done()
}

func (c *context) WaitEvent(s driver.Stream, e driver.Event) error {
	return c.call(cuStreamWaitEvent, word(s), word(e), word(0)).err()
}

func (c *context) CreateEvent(timed bool) (driver.Event, error) {
	flags := eventDisableTiming
	if timed {
		flags = 0
	}
	return value[driver.Event](c.call(cuEventCreate, out, word(flags)))
}

func (c *context) DestroyEvent(e driver.Event) error { return c.call(cuEventDestroy, word(e)).err() }

func (c *context) RecordEvent(e driver.Event, s driver.Stream) error {
	return c.call(cuEventRecord, word(e), word(s)).err()
}

func (c *context) SynchronizeEvent(e driver.Event) error {
	return c.call(cuEventSynchronize, word(e)).err()
}

func (c *context) EventDone(e driver.Event) (bool, error) {
	return c.call(cuEventQuery, word(e)).done()
}

func (c *context) ElapsedMilliseconds(start, end driver.Event) (float32, error) {
	r := c.call(cuEventElapsedTime, out, word(start), word(end))
	return math.Float32frombits(uint32(r.out[0])), r.err()
}
