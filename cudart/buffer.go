package cudart

import (
	"fmt"
	"reflect"

	"github.com/glcuda/glcuda/internal/cuda/driver"
)

// Buffer is linear device memory: owned, borrowed, or a mapped GL buffer. The zero
// Buffer, a freed one and one past its mapped scope give errors.
// It is a small comparable value, safe for concurrent use.
type Buffer struct {
	lease   lease
	pointer driver.Pointer
	size    int
	isOwner bool
}

// Alloc allocates device memory. Its contents are undefined.
func (c *Context) Alloc(bytes int) (Buffer, error) {
	name := fmt.Sprintf("buffer of %d bytes", bytes)
	if err := c.checkAlloc(name, bytes); err != nil {
		return Buffer{}, err
	}
	pointer, err := c.raw.Alloc(bytes)
	if err != nil {
		return Buffer{}, c.wrap("allocate", name, err)
	}
	owner := new(object)
	c.own(owner, name, func() error { return c.raw.Free(pointer) })
	return Buffer{lease{owner: owner}, pointer, bytes, true}, nil
}

func (c *Context) checkAlloc(name string, bytes int) error {
	if bytes < 1 {
		return newError(ErrInvalid, "allocate", name, "the size must be positive, not %d", bytes)
	}
	return c.check("allocate", name)
}

// BorrowBuffer wraps the host's device pointer, which must stay valid while work
// uses it. It needs no Close, and does not allocate.
func (c *Context) BorrowBuffer(pointer uint64, bytes int) (Buffer, error) {
	if err := c.check("borrow", "buffer"); err != nil {
		return Buffer{}, err
	}
	if pointer == 0 || bytes < 1 || pointer+uint64(bytes) < pointer {
		return Buffer{}, newError(ErrInvalid, "borrow", "buffer", "%d bytes at pointer %#x are not a valid range", bytes, pointer)
	}
	return Buffer{lease: lease{owner: &c.root}, pointer: driver.Pointer(pointer), size: bytes}, nil
}

// Pointer is the CUdeviceptr, or 0 once the buffer is freed or unmapped.
func (b Buffer) Pointer() uint64 {
	if !b.lease.live() {
		return 0
	}
	return uint64(b.pointer)
}

// Size is the buffer's length in bytes.
func (b Buffer) Size() int { return b.size }

// Context is the buffer's context, or nil for the zero Buffer.
func (b Buffer) Context() *Context { return b.lease.context() }

// Check returns the reason why the buffer cannot be used, or nil.
func (b Buffer) Check() error { return b.lease.check("use", "buffer") }

// Slice is size bytes of the buffer, from offset. It lasts as long as b, and needs no Close.
func (b Buffer) Slice(offset, size int) (Buffer, error) {
	if err := b.lease.check("slice", "buffer"); err != nil {
		return Buffer{}, err
	}
	if offset < 0 || size < 0 || size > b.size-offset {
		return Buffer{}, newError(ErrInvalid, "slice", "buffer", "%d bytes at offset %d do not fit in %d", size, offset, b.size)
	}
	return Buffer{lease: b.lease, pointer: b.pointer + driver.Pointer(offset), size: size}, nil
}

// Fill queues setting every byte to value.
func (b Buffer) Fill(s Stream, value byte) error {
	if err := s.checkOperand("fill", b.lease, "buffer"); err != nil || b.size == 0 {
		return err
	}
	return b.lease.owner.wrap("fill", b.Context().raw.Fill(b.pointer, value, b.size, s.state.handle))
}

// Upload copies data to the start of the buffer, and waits for the copy.
func (b Buffer) Upload(s Stream, data []byte) error { return Elements[byte]{b}.Upload(s, data) }

// Download fills data from the start of the buffer, and waits for the copy.
func (b Buffer) Download(s Stream, data []byte) error { return Elements[byte]{b}.Download(s, data) }

// Close waits for queued work and frees an owned buffer. It does nothing to a
// slice, or to a buffer that is borrowed, mapped or was given to a callback.
func (b Buffer) Close() error {
	if !b.isOwner {
		return nil
	}
	return b.lease.owner.close()
}

func (b Buffer) reference(c *Context) (uint64, error) {
	return uint64(b.pointer), b.lease.checkIn(c, "use", "buffer")
}

// Elements is a [Buffer] viewed as values of type T, with the same lifetime and thread safety.
type Elements[T any] struct{ buffer Buffer }

// Elements views the buffer as values of T, which is made of numbers of fixed size.
// The buffer must hold a whole number of them, aligned.
func (b Buffer) Elements[T any]() (Elements[T], error) {
	if err := b.Check(); err != nil {
		return Elements[T]{}, err
	}
	if err := checkElements(reflect.TypeFor[T](), "buffer", uint64(b.pointer), b.size); err != nil {
		return Elements[T]{}, err
	}
	return Elements[T]{b}, nil
}

func checkElements(t reflect.Type, name string, address uint64, bytes int) error {
	switch {
	case t.Size() == 0 || !isPlain(t):
		return newError(ErrInvalid, "use", name, "%v is not made of numbers of fixed size", t)
	case bytes%int(t.Size()) != 0 || address%uint64(t.Align()) != 0:
		return newError(ErrInvalid, "use", name, "%d bytes at %#x are not a whole, aligned number of %v", bytes, address, t)
	}
	return nil
}

// Buffer is the memory as bytes.
func (e Elements[T]) Buffer() Buffer { return e.buffer }

// Len is the number of values.
func (e Elements[T]) Len() int { return e.buffer.size / max(int(reflect.TypeFor[T]().Size()), 1) }

// Upload copies values to the start of the buffer, and waits for the copy.
func (e Elements[T]) Upload(s Stream, values []T) error {
	if len(values) == 0 {
		return s.checkOperand("copy", e.buffer.lease, "buffer")
	}
	return Copy(s, e.Place(), Host(values), Dim{X: len(values)})
}

// Download fills values from the start of the buffer, and waits for the copy.
func (e Elements[T]) Download(s Stream, values []T) error {
	if len(values) == 0 {
		return s.checkOperand("copy", e.buffer.lease, "buffer")
	}
	return Copy(s, Host(values), e.Place(), Dim{X: len(values)})
}

func (e Elements[T]) reference(c *Context) (uint64, error) { return e.buffer.reference(c) }
