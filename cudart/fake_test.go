package cudart_test

import (
	"sync/atomic"
	"testing"

	"github.com/glcuda/glcuda/internal/cuda/driver"
)

// fakeDriver adds two things to the test device. It answers graphics calls with
// plain device memory and no GL, and it fails the test when something is freed
// between the queueing of work and a wait for it.
type fakeDriver struct {
	driver.Driver
	t *testing.T

	context       *fakeContext
	changeHandles bool // each map returns different arrays from the last
	holdEvents    bool // no event is done
	skipWork      bool // launches and copies do nothing
	allowBusyFree bool // freeing while work is queued does not fail the test
}

func (d *fakeDriver) OpenContext(ordinal int) (driver.Context, error) {
	inner, err := d.Driver.OpenContext(ordinal)
	if err != nil {
		return nil, err
	}
	d.context = &fakeContext{Context: inner, fakeDriver: d, resources: map[driver.Resource]*fakeResource{}}
	return d.context, nil
}

type fakeContext struct {
	driver.Context
	fakeDriver *fakeDriver
	busy       atomic.Bool
	resources  map[driver.Resource]*fakeResource
	last       driver.Resource
}

func (c *fakeContext) Launch(l driver.Launch, s driver.Stream) error {
	c.busy.Store(true)
	if c.fakeDriver.skipWork {
		return nil
	}
	return c.Context.Launch(l, s)
}

func (c *fakeContext) UpdateGraph(g driver.Graph, index int, l driver.Launch) error {
	if c.fakeDriver.skipWork {
		return nil
	}
	return c.Context.UpdateGraph(g, index, l)
}

func (c *fakeContext) LaunchGraph(g driver.Graph, s driver.Stream) error {
	if c.fakeDriver.skipWork {
		return nil
	}
	return c.Context.LaunchGraph(g, s)
}

func (c *fakeContext) Copy(job driver.Copy, s driver.Stream) error {
	if c.fakeDriver.skipWork {
		return nil
	}
	return c.Context.Copy(job, s)
}

func (c *fakeContext) Synchronize() error {
	c.busy.Store(false)
	return c.Context.Synchronize()
}

func (c *fakeContext) EventDone(e driver.Event) (bool, error) {
	if c.fakeDriver.holdEvents {
		return false, nil
	}
	return c.Context.EventDone(e)
}

func (c *fakeContext) requireIdle(object string) driver.Context {
	if c.busy.Load() && !c.fakeDriver.allowBusyFree {
		c.fakeDriver.t.Errorf("%s was freed while work was queued", object)
	}
	return c.Context
}

func (c *fakeContext) Free(p driver.Pointer) error { return c.requireIdle("memory").Free(p) }
func (c *fakeContext) FreePinned(memory []byte) error {
	return c.requireIdle("pinned memory").FreePinned(memory)
}
func (c *fakeContext) DestroyArray(a driver.Array) error {
	return c.requireIdle("an array").DestroyArray(a)
}
func (c *fakeContext) DestroyGraph(g driver.Graph) error {
	return c.requireIdle("a graph").DestroyGraph(g)
}

func (c *fakeContext) UnloadModule(m driver.Module) error {
	return c.requireIdle("a module").UnloadModule(m)
}

func (c *fakeContext) DestroyTexture(t driver.Texture) error {
	return c.requireIdle("a texture").DestroyTexture(t)
}

func (c *fakeContext) DestroySurface(s driver.Surface) error {
	return c.requireIdle("a surface").DestroySurface(s)
}

// A fake image is 8×4 R32F with two levels, and a fake buffer has 64 bytes.
type fakeResource struct {
	images  [2]driver.MipmappedArray
	pointer driver.Pointer
	mapped  bool
	flags   driver.MapFlags
}

func failure(r driver.Result) error { return &driver.Error{Result: r} }

func (c *fakeContext) add(r *fakeResource) driver.Resource {
	c.last++
	c.resources[c.last] = r
	return c.last
}

func (c *fakeContext) RegisterImage(name, _ uint32, _ driver.RegisterFlags) (_ driver.Resource, err error) {
	if name == 0 {
		return 0, failure(driver.InvalidValue)
	}
	r := new(fakeResource)
	for i := range r.images {
		desc := driver.ArrayDesc{Width: 8, Height: 4, Element: driver.Float32, Channels: 1, Flags: driver.ArraySurface}
		if r.images[i], err = c.CreateMipmappedArray(desc, 2); err != nil {
			return 0, err
		}
	}
	return c.add(r), nil
}

func (c *fakeContext) RegisterBuffer(uint32, driver.RegisterFlags) (driver.Resource, error) {
	pointer, err := c.Alloc(64)
	return c.add(&fakeResource{pointer: pointer}), err
}

func (c *fakeContext) Unregister(handle driver.Resource) error {
	r := c.resources[handle]
	if r.mapped {
		c.fakeDriver.t.Error("a mapped resource was unregistered")
	}
	delete(c.resources, handle)
	if c.requireIdle("a resource"); r.pointer != 0 {
		return c.Free(r.pointer)
	}
	if err := c.DestroyMipmappedArray(r.images[0]); err != nil {
		return err
	}
	return c.DestroyMipmappedArray(r.images[1])
}

func (c *fakeContext) SetMapFlags(handle driver.Resource, flags driver.MapFlags) error {
	c.resources[handle].flags = flags
	return nil
}

func (c *fakeContext) setMapped(handles []driver.Resource, mapped bool, otherwise driver.Result) error {
	for _, handle := range handles {
		if c.resources[handle].mapped == mapped {
			return failure(otherwise)
		}
	}
	for _, handle := range handles {
		r := c.resources[handle]
		if r.mapped = mapped; mapped && c.fakeDriver.changeHandles {
			r.images[0], r.images[1] = r.images[1], r.images[0]
		}
	}
	return nil
}

func (c *fakeContext) Map(handles []driver.Resource, _ driver.Stream) error {
	return c.setMapped(handles, true, driver.AlreadyMapped)
}

func (c *fakeContext) Unmap(handles []driver.Resource, _ driver.Stream) error {
	return c.setMapped(handles, false, driver.NotMapped)
}

func (c *fakeContext) MappedMipmappedArray(handle driver.Resource) (driver.MipmappedArray, error) {
	if !c.resources[handle].mapped {
		return 0, failure(driver.NotMapped)
	}
	return c.resources[handle].images[0], nil
}

func (c *fakeContext) MappedArray(handle driver.Resource, _, level int) (driver.Array, error) {
	image, err := c.MappedMipmappedArray(handle)
	if err != nil {
		return 0, err
	}
	return c.MipmapLevel(image, level)
}

func (c *fakeContext) MappedPointer(handle driver.Resource) (driver.Pointer, int, error) {
	if !c.resources[handle].mapped {
		return 0, 0, failure(driver.NotMapped)
	}
	return c.resources[handle].pointer, 64, nil
}
