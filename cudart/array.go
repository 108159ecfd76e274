package cudart

import (
	"fmt"

	"github.com/glcuda/glcuda/internal/cuda/driver"
)

// Array is a CUDA array: tiled texels that kernels access through a [Surface] or a
// [Texture]. It is owned, borrowed, or a mapped GL image. The zero Array, a freed
// one and one past its mapped scope give errors.
// It is a small comparable value, safe for concurrent use.
type Array struct {
	lease   lease
	state   *arrayState
	isOwner bool // Close frees the array
}

// NewArray allocates an array that allows surfaces. Its contents are undefined.
func (c *Context) NewArray(layout Layout) (Array, error) {
	name := "array " + layout.String()
	if err := c.checkLayout(name, layout); err != nil {
		return Array{}, err
	}
	handle, err := c.raw.CreateArray(layout.raw())
	if err != nil {
		return Array{}, c.wrap("allocate", name, err)
	}
	state, owner := &arrayState{handle: handle, layout: layout, name: name}, new(object)
	c.own(owner, name, func() error {
		if err := state.destroyViews(c.raw); err != nil {
			return err
		}
		return c.raw.DestroyArray(handle)
	})
	return Array{lease{owner: owner}, state, true}, nil
}

func (c *Context) checkLayout(name string, layout Layout) error {
	if problem := layout.validate(); problem != "" {
		return newError(ErrInvalid, "allocate", name, "%s", problem)
	}
	return c.check("allocate", name)
}

// BorrowArray wraps the host's CUarray, which must outlive it. Close frees only
// the texture and surface objects made here.
func (c *Context) BorrowArray(handle uintptr) (Array, error) {
	if err := c.check("borrow", "array"); err != nil {
		return Array{}, err
	}
	if handle == 0 {
		return Array{}, newError(ErrInvalid, "borrow", "array", "the handle is 0")
	}
	state, err := c.describeArray(driver.Array(handle))
	if err != nil {
		return Array{}, c.wrap("borrow", fmt.Sprintf("array %#x", handle), err)
	}
	owner := new(object)
	c.own(owner, state.name, func() error { return state.destroyViews(c.raw) })
	return Array{lease{owner: owner}, state, true}, nil
}

// describeArray queries the layout of an array that was created elsewhere.
func (c *Context) describeArray(handle driver.Array) (*arrayState, error) {
	desc, err := c.raw.DescribeArray(handle)
	if err != nil {
		return nil, err
	}
	layout := layoutOf(desc)
	return &arrayState{handle: handle, layout: layout, name: "array " + layout.String()}, nil
}

// Layout is the array's shape.
func (a Array) Layout() Layout {
	if a.state == nil {
		return Layout{}
	}
	return a.state.layout
}

// Width is the number of texels in a row.
func (a Array) Width() int { return a.Layout().Width }

// Height is the number of rows, which is 1 for a 1D array.
func (a Array) Height() int {
	if a.state == nil {
		return 0
	}
	return max(a.state.layout.Height, 1)
}

// Format is the type of the texels.
func (a Array) Format() Format { return a.Layout().Format }

// Context is the array's context, or nil for the zero Array.
func (a Array) Context() *Context { return a.lease.context() }

// Handle is the CUarray, or 0 once the array is freed or unmapped.
func (a Array) Handle() uintptr {
	if !a.lease.live() {
		return 0
	}
	return uintptr(a.state.handle)
}

// Check returns the reason why the array cannot be used, or nil.
func (a Array) Check() error { return a.lease.check("use", "array") }

// Reallocate replaces an owned array with one of another layout and undefined
// contents. Copies of the old value are closed. If allocation fails, a is unchanged.
func (a *Array) Reallocate(layout Layout) error {
	if a == nil || !a.isOwner {
		return newError(ErrInvalid, "reallocate", "array", "the array is not owned: only one from NewArray can be reallocated")
	}
	if err := a.lease.check("reallocate", "array"); err != nil || layout == a.state.layout {
		return err
	}
	replacement, err := a.Context().NewArray(layout)
	if err != nil {
		return err
	}
	old := *a
	*a = replacement
	return old.Close()
}

// Close waits for queued work and frees the array, with its textures and surface.
// It does nothing to a mip level, or to an array that is mapped or was given to a callback.
func (a Array) Close() error {
	if !a.isOwner {
		return nil
	}
	return a.lease.owner.close()
}

// Upload fills the array from rows that start stride bytes apart, or are packed if
// stride is 0. It waits for the copy.
func (a Array) Upload(s Stream, pixels []byte, stride int) error {
	return Copy(s, a.Place(), Host(pixels).Strided(stride, 0), a.size())
}

// Download reads the array into rows that start stride bytes apart, or are packed
// if stride is 0. It waits for the copy.
func (a Array) Download(s Stream, pixels []byte, stride int) error {
	return Copy(s, Host(pixels).Strided(stride, 0), a.Place(), a.size())
}

// CopyFrom queues a copy of a whole array of the same size and format.
func (a Array) CopyFrom(s Stream, src Array) error { return Copy(s, a.Place(), src.Place(), Dim{}) }

func (a Array) size() Dim {
	l := a.Layout()
	return Dim{l.Width, l.Height, l.Depth}
}
