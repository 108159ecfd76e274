// Package backend is the interface between the frame driver and a GPU API. Packages cuda and gl implement it.
package backend

import (
	"errors"
	"time"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/internal/compiler/link"
	"github.com/glcuda/glcuda/internal/framegraph"
)

// ErrNeedsCUDA is work that the GL backend cannot do.
var ErrNeedsCUDA = errors.New("this needs the CUDA backend")

// Kind identifies a backend.
type Kind uint8

// The backends.
const (
	CUDA Kind = iota
	GL
	KindCount
)

// String is the backend's name.
func (k Kind) String() string { return [...]string{"CUDA", "GL"}[k] }

// Backend compiles, allocates, dispatches and times. Its work runs in the order of the calls.
type Backend interface {
	Caps() framegraph.Caps

	// Device identifies what programs belong to. Backends with equal devices can share them.
	Device() any
	// Compile starts to link and compile a pass, and returns at once. With overlap set, the
	// pass is a whole frame of a batch, and may run concurrently with the other frames.
	Compile(pass *link.Pass, overlap bool) Program
	// CompilesInBackground is false if only [Program.Wait] finishes a compilation.
	CompilesInBackground() bool
	DeleteProgram(program Program) error
	// NewExecutable prepares to dispatch a plan. It has one program for each pass, which is nil unless the pass is a kernel.
	NewExecutable(programs []Program) Executable

	// Allocate returns memory with undefined contents.
	Allocate(shape framegraph.Shape) (Memory, error)
	Free(memory Memory) error
	// Clear fills an image or a buffer with zeros.
	Clear(memory Memory) error
	// PrepareCopy compiles what Copy needs for a format.
	PrepareCopy(format cudart.Format) error
	// Copy copies an image bit for bit.
	Copy(destination, source Memory) error
	// Upload fills an image or a buffer from linear memory, and Download is its inverse.
	Upload(destination Memory, source cudart.Place) error
	Download(destination cudart.Place, source Memory) error
	// UpdateTable is Upload for a buffer, without waiting for the GPU.
	UpdateTable(destination Memory, values []float32) error

	NewReadback(bytes int) (Readback, error)
	NewTimestamp() (Timestamp, error)
	// Synchronize waits for all queued work.
	Synchronize() error
	Close() error
}

// Program is one pass that is compiled, or is being compiled.
type Program interface {
	// IsReady reports whether Wait would return at once.
	IsReady() bool
	// Wait returns the result of the compilation.
	Wait() error
	// Source returns the linked PTX, and the GLSL if the PTX was translated. It needs a successful Wait.
	Source() (ptx, glsl string)
}

// Executable dispatches the programs of one plan.
type Executable interface {
	// Dispatch queues consecutive kernel passes, starting at the index first.
	Dispatch(first int, launches []Launch) error
	Close() error
}

// Memory is an image or a buffer on one backend. It is a comparable value.
// Its Width and Height are those of the image, which may be smaller than the storage.
type Memory struct {
	framegraph.Shape
	// On CUDA:
	Array  cudart.Array
	Buffer cudart.Buffer
	// On GL: a texture or a buffer object, and an sRGB view of an RGBA8 texture.
	Name, SRGBName uint32
}

// Readback copies a buffer to host memory without waiting for the GPU.
type Readback interface {
	Start(source Memory) error
	// Poll returns the data, which is valid until the next Start. Unless wait is set, it returns nil while the copy runs.
	Poll(wait bool) ([]byte, error)
	Close() error
}

// Timestamp is a point in the queue whose GPU time can be read without waiting.
type Timestamp interface {
	Record() error
	// Done reports whether the GPU has passed the last Record.
	Done() (bool, error)
	// Since is the time from start, which is of the same backend.
	Since(start Timestamp) (time.Duration, error)
	Close() error
}

// Grow returns the length to allocate along one axis of storage that has become too small.
// The headroom makes an image that grows in each frame reallocate only a few times.
func Grow(current, needed int) int {
	const minMaxTextureSize = 16384 // the limit of the smallest GL 4.5 implementation
	if needed <= current {
		return current
	}
	return max(needed, min(needed+needed/4, minMaxTextureSize))
}
