package gl

import (
	"fmt"
	"slices"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/gltex"
	"github.com/glcuda/glcuda/pipeline/internal/backend"
)

// ClearBuffers implements backend.Images.
func (t *Textures) ClearBuffers() { t.buffers = slices.Delete(t.buffers, 0, len(t.buffers)) }

// AddBuffer implements backend.Images.
func (t *Textures) AddBuffer(object any, bytes int) error {
	buffer, _ := object.(*gltex.Buffer)
	if buffer.Bridge() != t.bridge {
		return fmt.Errorf("the GL buffer (%v) is not a *gltex.Buffer of the pipeline's bridge: %w", object, cudart.ErrInvalid)
	}
	switch err := buffer.Refresh(); {
	case err != nil:
		return err
	case buffer.ReadOnly():
		return fmt.Errorf("%v: %w", buffer, gltex.ErrReadOnly)
	case buffer.Size() < bytes:
		return fmt.Errorf("%v is smaller than the %d bytes to write: %w", buffer, bytes, cudart.ErrInvalid)
	}
	if use := (gltex.Use{Resource: buffer, Access: gltex.ReadWrite}); !slices.Contains(t.buffers, use) {
		t.buffers = append(t.buffers, use)
	}
	return nil
}

// ResolveBuffer implements backend.Images.
func (*Textures) ResolveBuffer(kind backend.Kind, object any) (memory backend.Memory, err error) {
	buffer := object.(*gltex.Buffer)
	if memory.Bytes, memory.Name = buffer.Size(), buffer.Name(); kind == backend.CUDA {
		memory.Buffer, err = buffer.Memory()
	}
	return memory, err
}
