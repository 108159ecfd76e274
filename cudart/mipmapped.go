package cudart

import (
	"math/bits"

	"github.com/glcuda/glcuda/internal/cuda/driver"
)

// MipmappedArray is a chain of arrays, each half the size of the last. It is
// owned, or a mapped GL image. It is a small comparable value, safe for concurrent use.
type MipmappedArray struct {
	lease   lease
	handle  driver.MipmappedArray
	levels  *arraySet
	isOwner bool
}

// NewMipmappedArray allocates levels arrays, the first with the given layout.
func (c *Context) NewMipmappedArray(layout Layout, levels int) (MipmappedArray, error) {
	name := "mipmapped array " + layout.String()
	if err := c.checkLayout(name, layout); err != nil {
		return MipmappedArray{}, err
	}
	side := max(layout.Width, layout.Height)
	if !layout.Layered && !layout.Cubemap {
		side = max(side, layout.Depth)
	}
	if maxLevels := bits.Len(uint(side)); levels < 1 || levels > maxLevels {
		return MipmappedArray{}, newError(ErrInvalid, "allocate", name, "the size allows 1 to %d levels, not %d", maxLevels, levels)
	}
	handle, err := c.raw.CreateMipmappedArray(layout.raw(), levels)
	if err != nil {
		return MipmappedArray{}, c.wrap("allocate", name, err)
	}
	m := MipmappedArray{lease{owner: new(object)}, handle, new(arraySet), true}
	c.own(m.lease.owner, name, func() error {
		if err := m.levels.destroyViews(c.raw); err != nil {
			return err
		}
		return c.raw.DestroyMipmappedArray(handle)
	})
	return m, nil
}

// Handle is the CUmipmappedArray, or 0 once it is freed or unmapped.
func (m MipmappedArray) Handle() uintptr {
	if !m.lease.live() {
		return 0
	}
	return uintptr(m.handle)
}

// Level is one array of the chain, 0 being the largest. It lasts as long as m.
func (m MipmappedArray) Level(level int) (Array, error) {
	const op = "get a level of"
	if err := m.lease.check(op, "mipmapped array"); err != nil {
		return Array{}, err
	}
	owner := m.lease.owner
	if !isIndex(level) {
		return Array{}, newError(ErrInvalid, op, owner.name, "level %d is out of range", level)
	}
	handle, err := owner.ctx.raw.MipmapLevel(m.handle, level)
	if err != nil {
		return Array{}, owner.wrap(op, err)
	}
	state, err := m.levels.lookup(owner, subresource{allLayers, level}, handle)
	if err != nil {
		return Array{}, err
	}
	return Array{lease: m.lease, state: state}, nil
}

// isIndex reports whether n could be a layer or a level.
func isIndex(n int) bool { return n >= 0 && n < maxSide }

// Close waits for queued work and frees an owned chain. It does nothing to a mapped one.
func (m MipmappedArray) Close() error {
	if !m.isOwner {
		return nil
	}
	return m.lease.owner.close()
}
