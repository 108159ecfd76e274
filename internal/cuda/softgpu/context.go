package softgpu

import (
	"sync"
	"sync/atomic"

	"github.com/glcuda/glcuda/internal/cuda/driver"
	"github.com/glcuda/glcuda/internal/cuda/softgpu/machine"
)

type context struct {
	withoutGraphics
	device    *device
	handle    uintptr
	pushCount atomic.Int64

	mu          sync.Mutex
	stickyError error
	objects     map[uint64]any
	pinned      map[*byte]bool
	usedBytes   uint64 // bytes
	machine     *machine.Machine
}

func newContext(d *device) *context {
	c := &context{device: d, handle: uintptr(newHandle()), objects: map[uint64]any{}, pinned: map[*byte]bool{}}
	c.machine = machine.New(kernelView{c}, d.options.WorkLimit)
	return c
}

// withLock runs one call under the lock. After a kernel's fault every call fails with it, as on a GPU.
func (c *context) withLock(f func() error) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.stickyError != nil {
		return c.stickyError
	}
	return f()
}

// getWithLock is withLock for a call with a result.
func getWithLock[T any](c *context, f func() (T, error)) (result T, err error) {
	err = c.withLock(func() (err error) {
		result, err = f()
		return err
	})
	return result, err
}

type handle interface{ ~uintptr | ~uint64 }

func addObject[H handle](c *context, object any) H {
	id := newHandle()
	c.objects[id] = object
	return H(id)
}

func findObject[T any, H handle](c *context, h H) (T, error) {
	object, found := c.objects[uint64(h)].(T)
	if !found {
		return object, newError(driver.InvalidHandle, "%T %#x was freed, or never existed in this context", h, uint64(h))
	}
	return object, nil
}

// withObject is withLock for a call on one object.
func withObject[T any, H handle](c *context, h H, f func(T) error) error {
	return c.withLock(func() error {
		object, err := findObject[T](c, h)
		if err != nil {
			return err
		}
		return f(object)
	})
}

// destroyObject removes an object, and calls release to free its resources.
func destroyObject[T any, H handle](c *context, h H, release ...func(T)) error {
	return withObject(c, h, func(object T) error {
		delete(c.objects, uint64(h))
		for _, f := range release {
			f(object)
		}
		return nil
	})
}

func (c *context) Handle() uintptr { return c.handle }

func (c *context) Push() error {
	c.pushCount.Add(1)
	return nil
}

func (c *context) Pop() error {
	if c.pushCount.Add(-1) < 0 {
		c.pushCount.Add(1)
		return newError(driver.InvalidContext, "the context is not current")
	}
	return nil
}

func (c *context) Synchronize() error { return c.SynchronizeStream(0) }

type withoutGraphics struct{}

func newNoGraphicsError() error {
	return newError(driver.NotSupported, "the software device shares no memory with GL")
}

func (withoutGraphics) RegisterImage(_, _ uint32, _ driver.RegisterFlags) (driver.Resource, error) {
	return 0, newNoGraphicsError()
}

func (withoutGraphics) RegisterBuffer(uint32, driver.RegisterFlags) (driver.Resource, error) {
	return 0, newNoGraphicsError()
}

func (withoutGraphics) Unregister(driver.Resource) error { return newNoGraphicsError() }

func (withoutGraphics) SetMapFlags(driver.Resource, driver.MapFlags) error {
	return newNoGraphicsError()
}

func (withoutGraphics) Map([]driver.Resource, driver.Stream) error { return newNoGraphicsError() }

func (withoutGraphics) Unmap([]driver.Resource, driver.Stream) error { return newNoGraphicsError() }

func (withoutGraphics) MappedArray(driver.Resource, int, int) (driver.Array, error) {
	return 0, newNoGraphicsError()
}

func (withoutGraphics) MappedMipmappedArray(driver.Resource) (driver.MipmappedArray, error) {
	return 0, newNoGraphicsError()
}

func (withoutGraphics) MappedPointer(driver.Resource) (driver.Pointer, int, error) {
	return 0, 0, newNoGraphicsError()
}
