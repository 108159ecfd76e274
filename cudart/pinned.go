package cudart

import (
	"fmt"
	"reflect"
	"unsafe"
)

// Pinned is page-locked host memory, which the device copies at full speed and
// asynchronously. It is safe for concurrent use; the caller synchronizes access to its bytes.
type Pinned struct {
	object
	bytes []byte
}

// AllocPinned allocates page-locked host memory. Its contents are undefined.
func (c *Context) AllocPinned(bytes int) (*Pinned, error) {
	name := fmt.Sprintf("pinned memory of %d bytes", bytes)
	if err := c.checkAlloc(name, bytes); err != nil {
		return nil, err
	}
	memory, err := c.raw.AllocPinned(bytes)
	if err != nil {
		return nil, c.wrap("allocate", name, err)
	}
	p := &Pinned{bytes: memory}
	c.own(&p.object, name, func() error { return c.raw.FreePinned(memory) })
	return p, nil
}

func (p *Pinned) lease() lease {
	if p == nil || p.ctx == nil {
		return lease{}
	}
	return lease{owner: &p.object}
}

// Bytes is the memory, or nil once closed. Go does not manage it: the slice must not be
// accessed after Close, nor while a queued copy uses it.
func (p *Pinned) Bytes() []byte {
	if !p.lease().live() {
		return nil
	}
	return p.bytes
}

// Slice is [Pinned.Bytes] as values of T, which is made of numbers of fixed size.
func (p *Pinned) Slice[T any]() ([]T, error) {
	if err := p.lease().check("use", "pinned memory"); err != nil {
		return nil, err
	}
	t, start := reflect.TypeFor[T](), unsafe.Pointer(unsafe.SliceData(p.bytes))
	if err := checkElements(t, p.name, uint64(uintptr(start)), len(p.bytes)); err != nil {
		return nil, err
	}
	return unsafe.Slice((*T)(start), len(p.bytes)/int(t.Size())), nil
}

// Close waits for queued copies and frees the memory.
func (p *Pinned) Close() error {
	if p == nil {
		return nil
	}
	return p.close()
}
