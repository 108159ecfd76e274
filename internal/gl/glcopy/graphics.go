// Package glcopy shares GL objects with CUDA by copying them through host memory.
//
// It implements the driver's graphics interface, so that cudart checks and scopes
// its arrays exactly as it does those that interop shares.
package glcopy

import (
	"errors"
	"sync"

	"github.com/go-gl/gl/v4.6-core/gl"

	"github.com/glcuda/glcuda/internal/cuda/driver"
	"github.com/glcuda/glcuda/internal/gl/globject"
	"github.com/glcuda/glcuda/internal/gl/glstate"
)

// Graphics is a driver.Graphics that copies in at Map and out at Unmap.
// It is safe on any goroutine, and each resource on the thread of its GL context.
type Graphics struct {
	// Reallocate gives resources new device memory at each map and frees it at each unmap.
	Reallocate bool

	device    driver.Context
	mu        sync.Mutex
	resources map[driver.Resource]*resource
	last      driver.Resource
	orphans   []*resource // unregistered while their GL context was not current
}

// New creates a Graphics whose copies are allocated in device.
func New(device driver.Context) *Graphics {
	return &Graphics{device: device, resources: map[driver.Resource]*resource{}}
}

func newDriverError(result driver.Result, detail string) error {
	return &driver.Error{Result: result, Detail: detail}
}

func isSticky(err error) bool {
	cause, ok := errors.AsType[*driver.Error](err)
	return ok && cause.Result.Sticky()
}

// convertGLError converts an error from GL to the driver's type.
func convertGLError(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, globject.ErrNoMemory):
		return newDriverError(driver.OutOfMemory, err.Error())
	}
	return newDriverError(driver.InvalidValue, err.Error())
}

// RegisterImage takes a single-sample image in a registrable format.
func (g *Graphics) RegisterImage(name, target uint32, flags driver.RegisterFlags) (driver.Resource, error) {
	im, err := globject.Describe(name, target == gl.RENDERBUFFER)
	if err != nil {
		return 0, convertGLError(err)
	}
	if im.Target != target || !im.Format.Registrable || im.Samples > 1 || target == gl.TEXTURE_1D || target == gl.TEXTURE_2D_MULTISAMPLE {
		return 0, newDriverError(driver.InvalidValue, "CUDA does not accept "+im.String())
	}
	return g.register(&image{original: im, registered: flags})
}

// RegisterBuffer takes any buffer that has storage.
func (g *Graphics) RegisterBuffer(name uint32, _ driver.RegisterFlags) (driver.Resource, error) {
	size, err := new(globject.Query).BufferSize(name)
	if err != nil {
		return 0, convertGLError(err)
	}
	return g.register(&buffer{name: name, size: size})
}

func (g *Graphics) register(object object) (driver.Resource, error) {
	r := &resource{object: object, device: g.device, marker: glstate.Mark()}
	err := r.open()
	if err == nil && !g.Reallocate {
		err = object.allocate(r)
	}
	if err != nil {
		err = errors.Join(err, r.free())
		r.deleteGL()
		return 0, err
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.last++
	g.resources[g.last] = r
	return g.last, nil
}

func (g *Graphics) find(handle driver.Resource) (*resource, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if r := g.resources[handle]; r != nil {
		return r, nil
	}
	return nil, newDriverError(driver.InvalidHandle, "no such graphics resource")
}

// Unregister frees the copies. Without its GL context current, a resource's GL objects wait for Sweep.
func (g *Graphics) Unregister(handle driver.Resource) error {
	r, err := g.find(handle)
	if err != nil {
		return err
	}
	// A lost context can free nothing, but the GL objects must still be deleted.
	if err = r.free(); err != nil && !isSticky(err) {
		return err
	}
	g.mu.Lock()
	delete(g.resources, handle)
	g.orphans = append(g.orphans, r)
	g.mu.Unlock()
	g.Sweep()
	return err
}

// Sweep deletes the GL objects that unregistered resources left in the current GL context.
func (g *Graphics) Sweep() {
	g.mu.Lock()
	defer g.mu.Unlock()
	var others []*resource
	for _, r := range g.orphans {
		if r.marker.Current() {
			r.deleteGL()
		} else {
			others = append(others, r)
		}
	}
	g.orphans = others
}

// SetMapFlags chooses which of the two copies later maps skip.
func (g *Graphics) SetMapFlags(handle driver.Resource, flags driver.MapFlags) error {
	r, err := g.find(handle)
	if err != nil {
		return err
	}
	if r.mapped {
		return newDriverError(driver.AlreadyMapped, "")
	}
	r.flags = flags
	return nil
}

// findAll returns resources of the current GL context that are all mapped, or all not.
func (g *Graphics) findAll(handles []driver.Resource, mapped bool) ([]*resource, error) {
	resources := make([]*resource, len(handles))
	for i, handle := range handles {
		r, err := g.find(handle)
		switch {
		case err != nil:
			return nil, err
		case r.mapped && !mapped:
			return nil, newDriverError(driver.AlreadyMapped, "")
		case mapped && !r.mapped:
			return nil, newDriverError(driver.NotMapped, "")
		case !r.marker.Current():
			return nil, newDriverError(driver.InvalidGraphicsContext, "")
		}
		resources[i] = r
	}
	return resources, nil
}

// Map waits for GL, and queues the copies to the device.
func (g *Graphics) Map(handles []driver.Resource, stream driver.Stream) error {
	resources, err := g.findAll(handles, false)
	if err != nil {
		return err
	}
	// The copies must come after the host's imageStore and storage buffer writes.
	gl.MemoryBarrier(globject.TextureBarriers | gl.BUFFER_UPDATE_BARRIER_BIT)
	for _, r := range resources {
		if r.flags != driver.MapWriteDiscard {
			r.object.read(r)
		}
	}
	// This also completes the last Unmap's reads from the pixel buffers.
	if err := globject.Finish(); err != nil {
		return newDriverError(driver.InvalidGraphicsContext, err.Error())
	}
	for _, r := range resources {
		if err := r.upload(stream); err != nil {
			return errors.Join(err, g.device.SynchronizeStream(stream))
		}
	}
	for _, r := range resources {
		r.mapped = true
	}
	return nil
}

// Unmap waits for the stream, and queues the copies to GL. Even if it fails, nothing stays mapped.
func (g *Graphics) Unmap(handles []driver.Resource, stream driver.Stream) error {
	resources, err := g.findAll(handles, true)
	if err != nil {
		return err
	}
	for _, r := range resources {
		r.mapped = false
		if err == nil && r.flags != driver.MapReadOnly {
			err = r.object.transfer(r, toHost, stream)
		}
	}
	if waitErr := g.device.SynchronizeStream(stream); err == nil {
		err = waitErr
	}
	for _, r := range resources {
		if err == nil && r.flags != driver.MapReadOnly {
			r.stage(toHost)
			r.object.write(r)
		}
		if g.Reallocate {
			err = errors.Join(err, r.object.free(r))
		}
	}
	return err
}

// mappedAs returns a mapped resource's object as a T.
func mappedAs[T object](g *Graphics, handle driver.Resource, otherwise driver.Result) (object T, r *resource, err error) {
	if r, err = g.find(handle); err != nil {
		return object, nil, err
	}
	if !r.mapped {
		return object, nil, newDriverError(driver.NotMapped, "")
	}
	object, ok := r.object.(T)
	if !ok {
		return object, nil, newDriverError(otherwise, "")
	}
	return object, r, nil
}

// MappedArray returns the copy of one layer and level.
func (g *Graphics) MappedArray(handle driver.Resource, layer, level int) (driver.Array, error) {
	im, r, err := mappedAs[*image](g, handle, driver.NotMappedAsArray)
	if err != nil {
		return 0, err
	}
	return im.array(r, layer, level)
}

// MappedMipmappedArray returns the copy of a whole image.
func (g *Graphics) MappedMipmappedArray(handle driver.Resource) (driver.MipmappedArray, error) {
	im, r, err := mappedAs[*image](g, handle, driver.NotMappedAsArray)
	if err != nil {
		return 0, err
	}
	return im.mipmapped(r)
}

// MappedPointer returns the copy of a buffer.
func (g *Graphics) MappedPointer(handle driver.Resource) (driver.Pointer, int, error) {
	b, _, err := mappedAs[*buffer](g, handle, driver.NotMappedAsPointer)
	if err != nil {
		return 0, 0, err
	}
	return b.pointer, b.size, nil
}
