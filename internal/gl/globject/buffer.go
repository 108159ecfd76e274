package globject

import (
	"fmt"

	"github.com/go-gl/gl/v4.6-core/gl"

	"github.com/glcuda/glcuda/internal/gl/glstate"
)

// BufferSize is the size of a buffer that has storage.
func (q *Query) BufferSize(name uint32) (int, error) {
	if !gl.IsBuffer(name) {
		return 0, fmt.Errorf("buffer %d: %w: the name was deleted, was never bound, or belongs to another context", name, ErrNoObject)
	}
	if gl.GetNamedBufferParameteri64v(name, gl.BUFFER_SIZE, &q.wide); q.wide == 0 {
		return 0, fmt.Errorf("buffer %d: %w", name, ErrNoStorage)
	}
	return int(q.wide), nil
}

// BufferLocked reports whether the host has mapped a buffer in a way that keeps GL from using it.
func (q *Query) BufferLocked(name uint32) bool {
	if gl.GetNamedBufferParameteriv(name, gl.BUFFER_MAPPED, &q.value); q.value == gl.FALSE {
		return false
	}
	gl.GetNamedBufferParameteriv(name, gl.BUFFER_ACCESS_FLAGS, &q.value)
	return q.value&gl.MAP_PERSISTENT_BIT == 0
}

// CreateBuffer creates an immutable buffer with the flags of glBufferStorage.
func CreateBuffer(size int, flags uint32) (uint32, error) {
	name := glstate.Create(gl.CreateBuffers)
	gl.NamedBufferStorage(name, size, nil, flags)
	if created, _ := new(Query).BufferSize(name); created != size {
		glstate.Delete(gl.DeleteBuffers, name)
		return 0, ErrNoMemory
	}
	return name, nil
}
