package cuda

import (
	"errors"
	"fmt"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/cudart/pixel"
	"github.com/glcuda/glcuda/internal/framegraph"
	"github.com/glcuda/glcuda/pipeline/internal/backend"
)

// Image is a 2D array and the meaning of its channels.
type Image struct {
	Array cudart.Array
	Color pixel.Color
}

// Arrays implements backend.Images for callers whose images are CUDA arrays, which need no map.
type Arrays struct{ Backend *Backend }

// Check implements backend.Images. Any thread can use arrays.
func (Arrays) Check() error { return nil }

// Describe implements backend.Images.
func (a Arrays) Describe(image Image, _ bool) (backend.ImageDesc, error) {
	layout, err := image.Array.Layout(), image.Array.Check()
	switch {
	case err != nil:
	case image.Array.Context() != a.Backend.context:
		err = fmt.Errorf("the array belongs to another context: %w", cudart.ErrInvalid)
	case layout.Height == 0 || layout.Depth != 0:
		err = fmt.Errorf("the array is %v, not a 2D array: %w", layout, cudart.ErrInvalid)
	}
	return backend.ImageDesc{Shape: MemoryOf(image.Array).Shape, Color: image.Color}, err
}

// MemoryOf describes a 2D array as backend memory.
func MemoryOf(array cudart.Array) backend.Memory {
	layout := array.Layout()
	return backend.Memory{Shape: framegraph.Shape{Width: layout.Width, Height: layout.Height, Format: layout.Format}, Array: array}
}

// Aliases implements backend.Images.
func (Arrays) Aliases(a, b Image) bool { return a.Array.Handle() == b.Array.Handle() }

// Create implements backend.Images.
func (a Arrays) Create(desc backend.ImageDesc) (Image, error) {
	memory, err := a.Backend.Allocate(desc.Shape)
	return Image{Array: memory.Array}, err
}

// Matches implements backend.Images.
func (Arrays) Matches(image Image, desc backend.ImageDesc) bool {
	return MemoryOf(image.Array).Shape == desc.Shape
}

// SetColor implements backend.Images.
func (Arrays) SetColor(image Image, color pixel.Color) Image { return Image{image.Array, color} }

// Close implements backend.Images.
func (Arrays) Close(image Image) error { return image.Array.Close() }

// Access implements backend.Images.
func (Arrays) Access(_ backend.Kind, _ []backend.Use[Image], work func() error) error { return work() }

// Reserve implements backend.Images.
func (Arrays) Reserve(backend.Kind, []backend.ImageDesc) error { return nil }

// Release implements backend.Images.
func (Arrays) Release() error { return nil }

// Resolve implements backend.Images.
func (Arrays) Resolve(_ backend.Kind, image Image, _ bool) (backend.Memory, error) {
	return MemoryOf(image.Array), nil
}

// AddBuffer implements backend.Images. Without GL, no stage can declare a GL buffer.
func (Arrays) AddBuffer(any, int) error { return errors.ErrUnsupported }

// ClearBuffers implements backend.Images.
func (Arrays) ClearBuffers() {}

// ResolveBuffer implements backend.Images.
func (Arrays) ResolveBuffer(backend.Kind, any) (backend.Memory, error) {
	return backend.Memory{}, errors.ErrUnsupported
}
