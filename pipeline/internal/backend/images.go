package backend

import (
	"github.com/glcuda/glcuda/cudart/pixel"
	"github.com/glcuda/glcuda/internal/framegraph"
)

// Images manages the images that the caller can see, of type I: CUDA arrays or GL textures. The zero I is no image.
type Images[I comparable] interface {
	// Check returns an error if the images cannot be used from the calling thread.
	Check() error
	// Describe returns an image's current description, or why stages cannot read it or, if written is set, write it.
	Describe(image I, written bool) (ImageDesc, error)
	// Aliases reports whether two images have the same storage.
	Aliases(a, b I) bool

	Create(desc ImageDesc) (I, error)
	// Matches reports whether an image from Create is still open and has this shape and format.
	Matches(image I, desc ImageDesc) bool
	// SetColor records what the channels of an image from Create mean.
	SetColor(image I, color pixel.Color) I
	Close(image I) error

	// Access makes images available to a backend for the duration of work. For textures on CUDA, that is one map.
	Access(kind Kind, uses []Use[I], work func() error) error
	// Reserve creates what Access needs for such uses while they are Resizing, and keeps it until Release.
	Reserve(kind Kind, descs []ImageDesc) error
	// Release frees what Access and Reserve created.
	Release() error
	// Resolve returns an image's memory, during Access. Its SRGBName is set only if srgb is.
	Resolve(kind Kind, image I, srgb bool) (Memory, error)

	// AddBuffer makes Access include a GL buffer, of which kernels write the first bytes, until ClearBuffers.
	AddBuffer(buffer any, bytes int) error
	ClearBuffers()
	// ResolveBuffer is Resolve for a buffer.
	ResolveBuffer(kind Kind, buffer any) (Memory, error)
}

// ImageDesc describes an image.
type ImageDesc struct {
	framegraph.Shape
	Color pixel.Color
	// GLFormat is the internal format of a texture to create, or of the default output for an input.
	// 0 is the format that equals Shape.Format.
	GLFormat uint32
}

// Use is one image of [Images.Access].
type Use[I any] struct {
	Image         I
	Reads, Writes bool
	// IsColor is set for the frame's color input, whose samples may be resolved with luminance weights.
	IsColor bool
	// Resizing is set while the image changes size in each frame, and no pass needs storage of exactly its size.
	// Access may then substitute storage that it keeps, which saves registering each new image.
	Resizing bool
}
