package cudart

import (
	"fmt"
	"sync/atomic"

	"github.com/glcuda/glcuda/internal/cuda/driver"
)

// RegisterFlags declare how CUDA will use a GL object. 0 is for reading and writing, without surfaces.
type RegisterFlags uint32

// The register flags.
const (
	RegisterReadOnly     = RegisterFlags(driver.RegisterReadOnly)
	RegisterWriteDiscard = RegisterFlags(driver.RegisterWriteDiscard)
	RegisterSurface      = RegisterFlags(driver.RegisterSurface) // images only: allow Array.Surface
	RegisterGather       = RegisterFlags(driver.RegisterGather)  // images only: allow tex2Dgather
)

// MapFlags declare how CUDA will use a resource while it is mapped.
type MapFlags uint32

// The map flags, of which a resource has one.
const (
	MapReadWrite    MapFlags = 0
	MapReadOnly              = MapFlags(driver.MapReadOnly)
	MapWriteDiscard          = MapFlags(driver.MapWriteDiscard)
)

// Resource is a GL object that CUDA can map: an [*ImageResource] or a [*BufferResource].
// Map it, call its methods and close its [Context] only on the thread where its GL context is current:
// the driver may crash otherwise. Package gltex checks that for you.
type Resource interface {
	// Handle is the CUgraphicsResource, or 0 once closed.
	Handle() uintptr
	// Mapped reports whether the resource is mapped, by this package or by the host.
	Mapped() bool
	// SetMapFlags applies to later maps. The resource must not be mapped.
	SetMapFlags(MapFlags) error
	// Close unmaps the resource, waits for queued work, and unregisters it unless
	// it was adopted. The GL object is untouched.
	Close() error

	registration() *registration
}

// mapState is the last known mapping state of a resource.
type mapState = uint32

const (
	unmapped mapState = iota
	mappedHere
	mappedByHost
	unmapFailed // its scope has ended, but the driver failed to unmap it
)

// registration is what images and buffers share.
type registration struct {
	object
	graphics driver.Graphics // the driver, or the copying implementation
	handle   driver.Resource
	image    bool
	cubeMap  bool
	adopted  bool
	hasGL    func() bool // if set, whether the GL context is current
	shared   atomic.Bool // the host has the handle, and may map it
	state    atomic.Uint32
	stream   Stream // of the last map
	arrays   arraySet
	batch    []driver.Resource // reused by each map or unmap that starts with this resource
}

// graphicsRegistrar pairs a context with the implementation that maps GL objects into it.
type graphicsRegistrar struct {
	ctx      *Context
	graphics driver.Graphics
}

func (c *Context) graphicsRegistrar() graphicsRegistrar {
	if c == nil {
		return graphicsRegistrar{}
	}
	return graphicsRegistrar{c, c.raw}
}

// newRegistration registers a GL object through register, and gives the context ownership of it.
func (s graphicsRegistrar) newRegistration(name string, image bool, flags RegisterFlags, register func() (driver.Resource, error)) (*registration, error) {
	c := s.ctx
	if err := c.check("register", name); err != nil {
		return nil, err
	}
	access := RegisterReadOnly | RegisterWriteDiscard
	if flags&access == access || flags&^(access|flagIf(image, RegisterSurface|RegisterGather)) != 0 {
		return nil, newError(ErrInvalid, "register", name, "the flags %#x are unknown or mutually exclusive", uint32(flags))
	}
	handle, err := register()
	if err != nil {
		return nil, c.wrap("register", name, err)
	}
	r := &registration{graphics: s.graphics, handle: handle, image: image}
	c.own(&r.object, name, r.unregister)
	r.refresh = r.detectHostUnmap
	return r, nil
}

func (c *Context) adoptRegistration(handle uintptr, image bool) (*registration, error) {
	name := fmt.Sprintf("the host's resource %#x", handle)
	if handle == 0 {
		return nil, newError(ErrInvalid, "adopt", name, "the handle is 0")
	}
	r, err := c.graphicsRegistrar().newRegistration(name, image, 0, func() (driver.Resource, error) { return driver.Resource(handle), nil })
	if err != nil {
		return nil, err
	}
	r.adopted = true
	r.shared.Store(true)
	return r, nil
}

func (r *registration) lease() lease {
	if r == nil {
		return lease{}
	}
	return lease{owner: &r.object}
}

func (r *registration) rawHandle() uintptr {
	if !r.lease().live() {
		return 0
	}
	r.shared.Store(true)
	return uintptr(r.handle)
}

// queryMapped queries the driver, so it also detects the host's maps.
func (r *registration) queryMapped() bool {
	var err error
	if r.image {
		_, err = r.graphics.MappedArray(r.handle, 0, 0)
	} else {
		_, _, err = r.graphics.MappedPointer(r.handle)
	}
	return err == nil
}

func (r *registration) detectHostUnmap() {
	if r.state.Load() == mappedByHost && !r.queryMapped() {
		r.endMapping(unmapped)
	}
}

func (r *registration) endMapping(next mapState) {
	r.state.Store(next)
	r.endScope()
}

func (r *registration) mapped() bool {
	if !r.lease().live() {
		return false
	}
	if !r.shared.Load() {
		return r.state.Load() != unmapped
	}
	mapped := r.queryMapped()
	if mapped {
		r.state.CompareAndSwap(unmapped, mappedByHost)
	} else {
		r.endMapping(unmapped)
	}
	return mapped
}

// scope leases the resource's memory until it is unmapped.
func (r *registration) scope(op string) (lease, error) {
	if err := r.lease().check(op, "resource"); err != nil {
		return lease{}, err
	}
	if state := r.state.Load(); state == unmapFailed || (state == unmapped && !r.mapped()) {
		return lease{}, newError(ErrNotMapped, op, r.name, "")
	}
	return r.scoped(), nil
}

func (r *registration) setMapFlags(flags MapFlags) error {
	const op = "set the map flags of"
	if err := r.lease().check(op, "resource"); err != nil {
		return err
	}
	if flags > MapWriteDiscard {
		return newError(ErrInvalid, op, r.name, "%#x is not one of the MapFlags", uint32(flags))
	}
	if err := r.retryUnmap(); err != nil {
		return err
	}
	return r.wrap(op, r.graphics.SetMapFlags(r.handle, driver.MapFlags(flags)))
}

// unregister is the resource's release.
func (r *registration) unregister() error {
	hasGL, state := r.hasGL == nil || r.hasGL(), r.state.Load()
	if hasGL && (state == mappedHere || state == unmapFailed || (!r.adopted && r.shared.Load() && r.queryMapped())) {
		// The stream of the map may be closed by now, and nothing is queued any more.
		if err := r.unmapAlone(0); err != nil && !resultOf(err).Sticky() {
			return err
		}
	}
	if err := r.arrays.destroyViews(r.ctx.raw); err != nil || r.adopted {
		return err
	}
	if !hasGL && r.graphics == driver.Graphics(r.ctx.raw) {
		return nil // NVIDIA's driver would crash, so the registration is freed with the CUDA context
	}
	return r.graphics.Unregister(r.handle)
}

func (r *registration) closeIfNonNil() error {
	if r == nil {
		return nil
	}
	return r.close()
}

// ImageResource is a registered GL texture or renderbuffer. See [Resource] for its threads.
type ImageResource struct{ r *registration }

// RegisterImage registers a GL texture or renderbuffer, given its name and target
// (GL_TEXTURE_2D, GL_RENDERBUFFER and so on). New storage needs a new registration.
func (c *Context) RegisterImage(name, target uint32, flags RegisterFlags) (*ImageResource, error) {
	return c.graphicsRegistrar().RegisterImage(name, target, flags)
}

func (s graphicsRegistrar) RegisterImage(name, target uint32, flags RegisterFlags) (*ImageResource, error) {
	r, err := s.newRegistration(fmt.Sprintf("GL image %d (target %#x)", name, target), true, flags, func() (driver.Resource, error) {
		return s.graphics.RegisterImage(name, target, driver.RegisterFlags(flags))
	})
	if err != nil {
		return nil, err
	}
	const glTextureCubeMap = 0x8513
	r.cubeMap = target == glTextureCubeMap
	return &ImageResource{r}, nil
}

// AdoptImage borrows a CUgraphicsResource that the host registered for an image.
// Memory from a map that the host made is valid until the host unmaps it.
func (c *Context) AdoptImage(handle uintptr) (*ImageResource, error) {
	r, err := c.adoptRegistration(handle, true)
	if err != nil {
		return nil, err
	}
	return &ImageResource{r}, nil
}

func (i *ImageResource) registration() *registration {
	if i == nil {
		return nil
	}
	return i.r
}

// Handle implements [Resource].
func (i *ImageResource) Handle() uintptr { return i.registration().rawHandle() }

// Mapped implements [Resource].
func (i *ImageResource) Mapped() bool { return i.registration().mapped() }

// SetMapFlags implements [Resource].
func (i *ImageResource) SetMapFlags(flags MapFlags) error { return i.registration().setMapFlags(flags) }

// Close implements [Resource].
func (i *ImageResource) Close() error { return i.registration().closeIfNonNil() }

// Array is one mip level of one layer or cube face, until the resource is unmapped.
func (i *ImageResource) Array(layer, level int) (Array, error) {
	const op = "get the array of"
	r := i.registration()
	scope, err := r.scope(op)
	if err != nil {
		return Array{}, err
	}
	if !isIndex(layer) || !isIndex(level) {
		return Array{}, newError(ErrInvalid, op, r.name, "layer %d, level %d is out of range", layer, level)
	}
	handle, err := r.graphics.MappedArray(r.handle, layer, level)
	if err != nil {
		return Array{}, r.ctx.wrap(op, fmt.Sprintf("%s, layer %d, level %d", r.name, layer, level), err)
	}
	state, err := r.arrays.lookup(&r.object, subresource{layer, level}, handle)
	if err != nil {
		return Array{}, err
	}
	return Array{lease: scope, state: state}, nil
}

// MipmappedArray is the whole image, until the resource is unmapped. A cube map has none.
func (i *ImageResource) MipmappedArray() (MipmappedArray, error) {
	const op = "get the mipmapped array of"
	r := i.registration()
	scope, err := r.scope(op)
	if err != nil {
		return MipmappedArray{}, err
	}
	if r.cubeMap {
		return MipmappedArray{}, newError(ErrInvalid, op, r.name, "the driver returns only the first face of a cube map; get each face with Array")
	}
	handle, err := r.graphics.MappedMipmappedArray(r.handle)
	if err != nil {
		return MipmappedArray{}, r.wrap(op, err)
	}
	return MipmappedArray{lease: scope, handle: handle, levels: &r.arrays}, nil
}

// BufferResource is a registered GL buffer object. See [Resource] for its threads.
type BufferResource struct{ r *registration }

// RegisterBuffer registers a GL buffer object. New storage needs a new registration.
func (c *Context) RegisterBuffer(name uint32, flags RegisterFlags) (*BufferResource, error) {
	return c.graphicsRegistrar().RegisterBuffer(name, flags)
}

func (s graphicsRegistrar) RegisterBuffer(name uint32, flags RegisterFlags) (*BufferResource, error) {
	r, err := s.newRegistration(fmt.Sprintf("GL buffer %d", name), false, flags, func() (driver.Resource, error) {
		return s.graphics.RegisterBuffer(name, driver.RegisterFlags(flags))
	})
	if err != nil {
		return nil, err
	}
	return &BufferResource{r}, nil
}

// AdoptBuffer is [Context.AdoptImage] for a buffer object.
func (c *Context) AdoptBuffer(handle uintptr) (*BufferResource, error) {
	r, err := c.adoptRegistration(handle, false)
	if err != nil {
		return nil, err
	}
	return &BufferResource{r}, nil
}

func (b *BufferResource) registration() *registration {
	if b == nil {
		return nil
	}
	return b.r
}

// Handle implements [Resource].
func (b *BufferResource) Handle() uintptr { return b.registration().rawHandle() }

// Mapped implements [Resource].
func (b *BufferResource) Mapped() bool { return b.registration().mapped() }

// SetMapFlags implements [Resource].
func (b *BufferResource) SetMapFlags(flags MapFlags) error {
	return b.registration().setMapFlags(flags)
}

// Close implements [Resource].
func (b *BufferResource) Close() error { return b.registration().closeIfNonNil() }

// Buffer is the GL buffer's memory, until the resource is unmapped.
func (b *BufferResource) Buffer() (Buffer, error) {
	const op = "get the memory of"
	r := b.registration()
	scope, err := r.scope(op)
	if err != nil {
		return Buffer{}, err
	}
	pointer, size, err := r.graphics.MappedPointer(r.handle)
	if err != nil {
		return Buffer{}, r.wrap(op, err)
	}
	return Buffer{lease: scope, pointer: pointer, size: size}, nil
}
