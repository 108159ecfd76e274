package cudart

import (
	"errors"
	"sync"

	"github.com/glcuda/glcuda/internal/cuda/driver"
)

// arrayState is one CUarray, with the texture and surface objects created for it.
type arrayState struct {
	handle driver.Array
	layout Layout
	name   string

	mu                 sync.Mutex
	surface            driver.Surface
	surfaceUnsupported bool // the array allows no surface
	textures           []*textureState
}

// Surface is a surface object, through which kernels read and write an array's
// bytes. It lasts as long as the [Array] value that gave it.
// It is a small comparable value, safe for concurrent use.
type Surface struct {
	array  Array
	handle driver.Surface
}

// Surface gives the array's surface object. It is cached and freed with the
// array, so a call in every frame is cheap. A GL image needs [RegisterSurface].
func (a Array) Surface() (Surface, error) {
	const op = "create a surface object for"
	if err := a.lease.check(op, "array"); err != nil {
		return Surface{}, err
	}
	c, state := a.Context(), a.state
	state.mu.Lock()
	defer state.mu.Unlock()
	if state.surface == 0 {
		handle, err := c.raw.CreateSurface(state.handle)
		if err != nil {
			return Surface{}, c.wrap(op, state.name, err)
		}
		state.surface = handle
	}
	return Surface{a, state.surface}, nil
}

// HasSurface is false for an array that was created or registered without surfaces.
// It queries the driver only once.
func (a Array) HasSurface() bool {
	if !a.lease.live() {
		return false
	}
	state := a.state
	state.mu.Lock()
	defer state.mu.Unlock()
	if state.surface == 0 && !state.surfaceUnsupported {
		var err error
		state.surface, err = a.Context().raw.CreateSurface(state.handle)
		// Any other failure is left for Surface to report.
		cause, ok := errors.AsType[*driver.Error](err)
		state.surfaceUnsupported = ok && cause.Result == driver.InvalidValue
	}
	return !state.surfaceUnsupported
}

// Handle is the CUsurfObject, or 0 once the array is freed or unmapped.
func (s Surface) Handle() uint64 {
	if !s.array.lease.live() {
		return 0
	}
	return uint64(s.handle)
}

// Array is the array behind the surface.
func (s Surface) Array() Array { return s.array }

func (s Surface) reference(c *Context) (uint64, error) {
	return uint64(s.handle), s.array.lease.checkIn(c, "use", "surface")
}

// Texture gives a texture object that samples the array. It is cached for each
// descriptor and freed with the array, so a call in every frame is cheap.
func (a Array) Texture(desc TextureDesc) (Texture, error) {
	if err := a.lease.check(opCreateTexture, "array"); err != nil {
		return Texture{}, err
	}
	c, state := a.Context(), a.state
	state.mu.Lock()
	defer state.mu.Unlock()
	for _, cached := range state.textures {
		if cached.desc == desc {
			return Texture{a, cached}, nil
		}
	}
	created, err := c.createTexture(ResourceDesc{Array: a}, desc, ViewDesc{})
	if err != nil {
		return Texture{}, err
	}
	state.textures = append(state.textures, created)
	return Texture{a, created}, nil
}

// destroyViews frees the texture and surface objects. After a failure, another call frees the rest.
func (s *arrayState) destroyViews(raw driver.Views) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for len(s.textures) > 0 {
		if err := raw.DestroyTexture(s.textures[0].handle); err != nil {
			return err
		}
		s.textures = s.textures[1:]
	}
	if s.surface != 0 {
		if err := raw.DestroySurface(s.surface); err != nil {
			return err
		}
		s.surface = 0
	}
	return nil
}

// subresource names one array of a GL image or a mipmapped array.
type subresource struct{ layer, level int }

// allLayers is the layer of a mipmapped array's level.
const allLayers = -1

// arraySet keeps the arrays that the driver returns for one owner, so that
// their views survive from one map to the next for as long as the handles do.
type arraySet struct {
	mu      sync.Mutex
	current map[subresource]*arrayState
	retired []retiredArray
	// lastUse is the stream of the owner's last unmap, which follows all work on its arrays.
	lastUse Stream
}

// retiredArray has views that work before the event may still use.
type retiredArray struct {
	state *arrayState
	idle  *Event // nil if there is no such work
}

// lookup returns the state of the array that the driver now gives for key.
func (set *arraySet) lookup(owner *object, key subresource, handle driver.Array) (*arrayState, error) {
	set.mu.Lock()
	defer set.mu.Unlock()
	old := set.current[key]
	if old != nil && old.handle == handle {
		return old, nil
	}
	if old != nil {
		if err := set.retire(owner, key); err != nil {
			return nil, err
		}
	}
	state, err := owner.ctx.describeArray(handle)
	if err != nil {
		return nil, owner.wrap("describe", err)
	}
	if set.current == nil {
		set.current = map[subresource]*arrayState{}
	}
	set.current[key] = state
	return state, nil
}

// retire defers freeing an array's views until its queued work completes, and frees those whose work has.
func (set *arraySet) retire(owner *object, key subresource) error {
	c, old := owner.ctx, retiredArray{state: set.current[key]}
	var err error
	if set.lastUse.lease().live() {
		if old.idle, err = c.NewEvent(); err != nil {
			return err
		}
		if err := old.idle.Record(set.lastUse); err != nil {
			return join(err, old.idle.Close())
		}
	} else if err := c.Synchronize(); err != nil {
		return err
	}
	delete(set.current, key)
	set.retired = append(set.retired, old)

	for len(set.retired) > 0 {
		if idle := set.retired[0].idle; idle.lease().live() {
			if done, err := idle.Done(); err != nil || !done {
				return err
			}
		}
		if err := set.freeOldest(c.raw); err != nil {
			return owner.wrap("free the old views of", err)
		}
	}
	return nil
}

func (set *arraySet) freeOldest(raw driver.Views) error {
	oldest := set.retired[0]
	if err := oldest.state.destroyViews(raw); err != nil {
		return err
	}
	set.retired = set.retired[1:]
	return oldest.idle.Close()
}

// destroyViews frees the views of every array. The GPU must be idle.
func (set *arraySet) destroyViews(raw driver.Views) error {
	set.mu.Lock()
	defer set.mu.Unlock()
	for len(set.retired) > 0 {
		if err := set.freeOldest(raw); err != nil {
			return err
		}
	}
	for _, state := range set.current {
		if err := state.destroyViews(raw); err != nil {
			return err
		}
	}
	return nil
}
