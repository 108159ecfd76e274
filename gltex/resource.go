package gltex

import (
	"errors"
	"fmt"
	"slices"

	"github.com/glcuda/glcuda/cudart"
)

// Resource is what a bridge can map: a [*Texture] or a [*Buffer].
type Resource interface {
	fmt.Stringer
	// Name is the GL name of the object.
	Name() uint32
	// Route is how the object's contents reach CUDA.
	Route() Route
	// ReadOnly reports whether CUDA may only read the object.
	ReadOnly() bool
	// Close frees the object, or only its registration if it is the host's.
	Close() error

	// state is nil for a nil pointer.
	state() *resourceState
	identity() identity
	// refresh reads the object's shape from GL. If that changed, it drops the registration.
	refresh() error
	// register registers the object with CUDA unless it is registered.
	register() error
	registration() cudart.Resource
	// isConverted reports whether copyIn and copyOut do anything.
	isConverted() bool
	// copyIn converts the object's contents for CUDA, and copyOut converts back what CUDA wrote.
	copyIn()
	copyOut() error
	closeCUDA() error
	deleteGL()
}

// identity distinguishes GL objects: textures, renderbuffers and buffers have separate name spaces.
type identity struct{ kind, name uint32 }

// WrapOptions configures how to wrap the host's object. It is a plain value.
type WrapOptions struct {
	// Renderbuffer declares that the name is a renderbuffer's, not a texture's.
	Renderbuffer bool
	// Flags replaces the register flags, which by default allow surfaces on an image.
	Flags cudart.RegisterFlags
	// Registered is a CUgraphicsResource that the host registered for the object, in the bridge's CUDA
	// context. It is used instead of a new registration, and the host unregisters it.
	Registered uintptr
}

// resourceState is the state that textures and buffers have in common.
type resourceState struct {
	bridge  *Bridge
	options WrapOptions
	owned   bool
	closed  bool
	stale   bool  // the host declared new storage
	lost    error // why the object can never be used again

	mapping  *Mapping
	mapFlags cudart.MapFlags
}

// check returns the reason why the calling thread cannot use the object, or nil.
func (s *resourceState) check() error {
	if err := s.checkOpen(); err != nil {
		return err
	}
	return s.bridge.check()
}

// checkOpen is the part of check that makes no GL call.
func (s *resourceState) checkOpen() error {
	switch {
	case s == nil || s.bridge == nil:
		return invalidf("the resource is nil, or did not come from a Bridge")
	case s.closed:
		return cudart.ErrClosed
	}
	return nil
}

// checkIdle is check for operations that are invalid while the object is mapped.
func (s *resourceState) checkIdle() error {
	if err := s.check(); err != nil {
		return err
	}
	if s.mapping != nil {
		return ErrMapped
	}
	return nil
}

// handleChange returns the error for an object whose storage changed, given the result of describing it again.
// It marks the object as lost if it cannot be registered again.
func (s *resourceState) handleChange(described error) error {
	switch {
	case errors.Is(described, ErrNoObject):
		s.lost = described // GL may reuse its name for another object
	case s.owned:
		s.lost = fmt.Errorf("%w: the host deleted it and reused its name", ErrNoObject)
	case s.options.Registered != 0:
		s.lost = invalidf("the object has new storage since WrapOptions.Registered was created; register and wrap it again")
	default:
		return described
	}
	return s.lost
}

// checkRegistration returns the reason why the object cannot be registered on a route, or nil.
func (s *resourceState) checkRegistration(route Route) error {
	if err := s.bridge.checkCUDA(); err != nil {
		return err
	}
	if s.options.Registered != 0 && route != Direct {
		return fmt.Errorf("WrapOptions.Registered is %w on the %v route", ErrUnsupported, route)
	}
	return nil
}

// registerIfConfigured registers a newly wrapped object whose WrapOptions configure CUDA, so that Wrap validates them.
func registerIfConfigured(r Resource) error {
	if s := r.state(); s.options.Registered != 0 || s.options.Flags != 0 && s.bridge.context != nil {
		return r.register()
	}
	return nil
}

// tryRegister registers an idle object. A failure leaves it unregistered, and the next map reports the cause.
func tryRegister(r Resource) {
	if r.state().checkIdle() == nil && r.refresh() == nil {
		_ = r.register()
	}
}

// refreshResource is Refresh.
func refreshResource(r Resource) error {
	err := r.state().check()
	if err == nil && r.state().mapping == nil {
		err = r.refresh()
	}
	return wrapError("refresh", r, err)
}

// invalidateResource is Invalidate.
func invalidateResource(r Resource) error {
	s := r.state()
	err := s.checkIdle()
	if err == nil {
		s.stale = !s.owned
		err = r.refresh()
	}
	return wrapError("register", r, err)
}

// closeResource is Close.
func closeResource(r Resource) error {
	s := r.state()
	if s == nil || s.bridge == nil || s.closed {
		return nil
	}
	err := s.check()
	if err == nil && s.mapping != nil && s.mapping.scoped {
		err = ErrMapped
	}
	if err != nil {
		return wrapError("close", r, err)
	}
	if s.mapping != nil {
		err = s.mapping.unmap()
	}
	s.closed = true
	err = errors.Join(err, r.closeCUDA())
	r.deleteGL()
	s.bridge.resources = slices.DeleteFunc(s.bridge.resources, func(other Resource) bool { return other == r })
	return wrapError("close", r, err)
}

// widestAccess is how Process maps a resource.
func widestAccess(r Resource) Access {
	if r.ReadOnly() {
		return ReadOnly
	}
	return ReadWrite
}

// process is ProcessOn, for any kind of memory.
func process[M any](r Resource, stream cudart.Stream, memory func() (M, error), fn func(M, cudart.Stream) error) error {
	s := r.state()
	if s == nil || s.bridge == nil || fn == nil {
		return wrapError("process", r, invalidf("the resource or the callback is nil"))
	}
	return s.bridge.MapOn(stream, []Use{{r, widestAccess(r)}}, func(stream cudart.Stream) error {
		m, err := memory()
		if err != nil {
			return err
		}
		return fn(m, stream)
	})
}
