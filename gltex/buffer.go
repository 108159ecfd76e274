package gltex

import (
	"errors"
	"fmt"

	"github.com/go-gl/gl/v4.6-core/gl"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/internal/gl/globject"
	"github.com/glcuda/glcuda/internal/gl/glstate"
)

// Buffer is a GL buffer object that CUDA can map. It belongs to its bridge's thread.
type Buffer struct {
	resourceState
	name     uint32
	size     int
	resource *cudart.BufferResource
}

// NewBuffer creates a buffer of zeros, which glBufferSubData may also update.
func (b *Bridge) NewBuffer(bytes int) (*Buffer, error) {
	buffer := &Buffer{bridge: b, owned: true, size: bytes}
	if err := buffer.create(); err != nil {
		return nil, wrapError("create", fmt.Sprintf("a buffer of %d bytes", bytes), err)
	}
	b.resources = append(b.resources, buffer)
	return buffer, nil
}

func (b *Buffer) create() (err error) {
	if err := b.bridge.check(); err != nil {
		return err
	}
	if b.size < 1 {
		return invalidf("the size must be positive, not %d", b.size)
	}
	if b.name, err = globject.CreateBuffer(b.size, gl.DYNAMIC_STORAGE_BIT); err != nil {
		return err
	}
	gl.ClearNamedBufferData(b.name, gl.R8UI, gl.RED_INTEGER, gl.UNSIGNED_BYTE, nil)
	return nil
}

// WrapBuffer makes the host's buffer available to CUDA. Closing the result does not delete the buffer.
func (b *Bridge) WrapBuffer(name uint32) (*Buffer, error) {
	return b.WrapBufferWith(name, WrapOptions{})
}

// WrapBufferWith is [Bridge.WrapBuffer] with register flags, or with the host's own registration.
func (b *Bridge) WrapBufferWith(name uint32, options WrapOptions) (*Buffer, error) {
	buffer := &Buffer{bridge: b, options: options, name: name}
	err := b.checkName(name)
	if err == nil {
		buffer.size, err = b.query.BufferSize(name)
	}
	if err == nil {
		err = registerIfConfigured(buffer)
	}
	if err != nil {
		return nil, wrapError("wrap", "a buffer", err)
	}
	b.resources = append(b.resources, buffer)
	return buffer, nil
}

func (b *Buffer) register() (err error) {
	if b.resource != nil {
		return nil
	}
	if err := b.checkRegistration(b.Route()); err != nil {
		return err
	}
	if handle := b.options.Registered; handle != 0 {
		b.resource, err = b.bridge.context.AdoptBuffer(handle)
	} else {
		b.resource, err = b.bridge.registrar.RegisterBuffer(b.name, b.options.Flags)
	}
	if err == nil {
		b.bridge.setGLCheck(b.resource)
	}
	return err
}

// String describes the buffer: "buffer 3 (4096 bytes)".
func (b *Buffer) String() string {
	return fmt.Sprintf("buffer %d (%d bytes)", orZero(b).name, b.Size())
}

// Bridge is the bridge that the buffer came from.
func (b *Buffer) Bridge() *Bridge { return orZero(b).bridge }

// Name is the GL name of the buffer, or 0 once closed.
func (b *Buffer) Name() uint32 {
	if b == nil || b.closed {
		return 0
	}
	return b.name
}

// Size is the buffer's length in bytes, as of the last map or [Buffer.Refresh].
func (b *Buffer) Size() int { return orZero(b).size }

// Route is [Direct] or [Copied], as the bridge's.
func (b *Buffer) Route() Route { return b.Bridge().Route() }

// ReadOnly reports whether the buffer was registered as read-only.
func (b *Buffer) ReadOnly() bool { return orZero(b).options.Flags&cudart.RegisterReadOnly != 0 }

// Registration is [Texture.Registration] for a buffer.
func (b *Buffer) Registration() *cudart.BufferResource {
	if orZero(b).resource == nil {
		tryRegister(b)
	}
	return orZero(b).resource
}

// Memory is the buffer's device memory, while it is mapped. [cudart.Buffer.Elements] gives a typed view of it.
func (b *Buffer) Memory() (cudart.Buffer, error) {
	if err := b.state().checkOpen(); err != nil {
		return cudart.Buffer{}, wrapError("get the memory of", b, err)
	}
	if b.resource == nil {
		return cudart.Buffer{}, wrapError("get the memory of", b, cudart.ErrNotMapped)
	}
	memory, err := b.resource.Buffer()
	return memory, wrapError("get the memory of", b, err)
}

// Process maps the buffer alone, as [Bridge.Map] does, and gives fn its [Buffer.Memory].
func (b *Buffer) Process(fn func(cudart.Buffer, cudart.Stream) error) error {
	return b.ProcessOn(b.Bridge().Stream(), fn)
}

// ProcessOn is [Buffer.Process] on another stream of the bridge's context.
func (b *Buffer) ProcessOn(stream cudart.Stream, fn func(cudart.Buffer, cudart.Stream) error) error {
	return process(b, stream, b.Memory, fn)
}

// Refresh is [Texture.Refresh] for a buffer.
func (b *Buffer) Refresh() error { return refreshResource(b) }

// Invalidate declares that the host gave a wrapped buffer new storage of the same size, as glBufferData does.
func (b *Buffer) Invalidate() error { return invalidateResource(b) }

// Close is [Texture.Close] for a buffer.
func (b *Buffer) Close() error { return closeResource(b) }

func (b *Buffer) state() *resourceState {
	if b == nil {
		return nil
	}
	return &b.resourceState
}

func (b *Buffer) identity() identity { return identity{gl.BUFFER, b.name} }

func (b *Buffer) registration() cudart.Resource { return b.resource }

func (b *Buffer) refresh() error {
	if b.lost != nil {
		return b.lost
	}
	size, err := b.bridge.query.BufferSize(b.name)
	if err == nil && b.bridge.query.BufferLocked(b.name) {
		return fmt.Errorf("%w by the host, with glMapBuffer", ErrMapped)
	}
	if size == b.size && !b.stale {
		return nil
	}
	b.stale = true
	if err := errors.Join(b.handleChange(err), b.closeCUDA()); err != nil {
		return err
	}
	b.size, b.stale = size, false
	return nil
}

func (b *Buffer) isConverted() bool { return false }

func (b *Buffer) copyIn() {}

func (b *Buffer) copyOut() error { return nil }

func (b *Buffer) closeCUDA() error {
	err := unregister(b.resource)
	b.resource, b.mapFlags = nil, cudart.MapReadWrite
	return err
}

func (b *Buffer) deleteGL() {
	if b.owned && b.lost == nil {
		glstate.Delete(gl.DeleteBuffers, b.name)
	}
}
