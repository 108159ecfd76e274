// Package framegraph holds what stages declare for one frame, and plans it into passes and memory. It needs no device.
//
// Stages declare again in every frame, into the same storage. Resources and Nodes are the frame's
// structure: they are comparable, and equal ones share a plan. Extents and Values change freely.
package framegraph

import (
	"image"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/cudart/pixel"
	"github.com/glcuda/glcuda/internal/compiler/link"
)

// ColorInput is the name of Frame.Color among the frame's inputs.
const ColorInput = "color"

// ID indexes Recording.Resources. 0 is no resource.
type ID int32

// Shape is an image's size and format. A buffer has only Bytes.
type Shape struct {
	Width, Height int
	Format        cudart.Format
	Bytes         int
}

// IsImage is false for a buffer.
func (s Shape) IsImage() bool { return s.Format != cudart.Format{} }

// Role is a resource's owner and lifetime.
type Role uint8

// The roles.
const (
	Transient    Role = iota // lives within the frame; the planner may alias its memory, or eliminate it by fusion
	Input                    // the caller's, read-only
	Output                   // the frame's result, or with a Name one of its further outputs
	Shared                   // lives within the frame, and is a GL texture in a pipeline
	BatchBuffer              // a buffer that lives within the batch
	DeviceBuffer             // the caller's CUDA memory
	GLBuffer                 // the caller's GL buffer
	Previous                 // the previous frame's Next
	Next                     // becomes the next frame's Previous
	State                    // a buffer that persists between frames, initially zero
	Table                    // a constant buffer or image that the host fills once
)

// Resource is an image or a buffer, without its size. Only Shared, State and external resources are written more than once.
type Resource struct {
	// Format is zero for a buffer.
	Format cudart.Format
	Bytes  int
	Role   Role
	Name   string
	// Unclamped is set for an image of data, whose stores keep NaN and infinities.
	Unclamped bool
	// Owner identifies a resource that outlives the frame.
	Owner Owner
}

// IsImage is false for a buffer.
func (r *Resource) IsImage() bool { return r.Format != cudart.Format{} }

// Owner is one occurrence of a stage in a chain.
type Owner struct {
	Stage      any
	Occurrence int
	// Ordinal distinguishes the stage's tables of one name.
	Ordinal int
}

// Extent is the part of a resource that may change without a new plan.
type Extent struct {
	Width, Height int
	// Key identifies a Table's contents. A history or a State whose Key changes becomes invalid.
	Key TableKey
}

// Persistent is a Previous or State resource that holds the previous frame's data.
type Persistent struct {
	Resource
	Extent
}

// TableKey is a pointer and up to four numbers, compared by value.
type TableKey struct {
	Source  any
	Numbers [4]int
}

// Kind is the operation of a node or a pass.
type Kind uint8

// The kinds.
const (
	Pixel    Kind = iota // applies a per-pixel function to Reads[0], with the other Reads as inputs; never a pass
	Kernel               // launches a kernel
	Copy                 // puts Reads[0] in separate memory; as a pass, copies it bit for bit
	Call                 // runs Go code on the CUDA stream
	GLPass               // runs Go code that draws with GL
	Upload               // fills Writes[0] from linear memory
	Download             // copies Reads[0] to linear memory
	ReadBack             // copies the buffer Reads[0] to a Receiver, without waiting
)

// MemoryKind is the location of an Upload's source or a Download's destination.
type MemoryKind uint8

// The memory kinds.
const (
	PageableMemory MemoryKind = iota
	PinnedMemory
	DeviceMemory
)

// Node is one declared operation. Reads and Writes end at the first 0.
type Node struct {
	Kind   Kind
	Memory MemoryKind
	// Averages is set if the kernel only computes positively weighted means of Reads[0].
	Averages bool
	// Converts is set if the node only converts the current image to its stage's color space.
	Converts bool
	// Batched is set if the node runs once all frames of the batch have reached it: a kernel for each of them, any
	// other kind for the first. OnHost is set for a Call that uses no GPU memory.
	Batched, OnHost bool
	Stage           int // index in the chain; -1 for the frame's output
	Function        *link.Function
	Reads           [link.MaxInputs]ID
	Writes          [link.MaxOutputs]ID
}

// ReadIDs is Reads up to its first 0.
func (n *Node) ReadIDs() []ID { return trimIDs(n.Reads[:]) }

// WriteIDs is Writes up to its first 0.
func (n *Node) WriteIDs() []ID { return trimIDs(n.Writes[:]) }

func trimIDs(ids []ID) []ID {
	for i, id := range ids {
		if id == 0 {
			return ids[:i]
		}
	}
	return ids
}

// Value is the part of a node that may change without a new plan.
type Value struct {
	ArgsStart, ArgsEnd int // in Recording.Args
	Width, Height      int // the pixels that a kernel covers
	// Operand indexes the recorder's runners for a Call, its GL stages for a GLPass, Recording.Receivers for a ReadBack, and else Recording.Transfers.
	Operand int
}

// Receiver is stage.Receiver.
type Receiver interface {
	Receive(data []byte, time float64, seed uint32, index int)
}

// Inputs describes a frame's images by name.
type Inputs interface {
	// Shape returns the zero Shape if the frame has no such input.
	Shape(name string) (Shape, error)
}

// Outputs describes a frame's further outputs by name.
type Outputs interface {
	// DescribeOutput returns the zero Shape if the frame has no such output.
	DescribeOutput(name string) (Shape, pixel.Color, error)
}

// Request describes the caller's frame.
type Request struct {
	Inputs  Inputs
	Outputs Outputs
	// HasGL allows a GLPass.
	HasGL bool
	Color pixel.Color
	// Width and Height are the size for a source stage, if there is no color input.
	Width, Height int
	// Output has a size only if the caller supplies the image. A zero format or encoding follows the input's.
	Output      Shape
	OutputColor pixel.Color
	// SourceRect and DestinationRect are zero for the whole image.
	SourceRect, DestinationRect image.Rectangle
	Time                        float64
	Seed                        uint32
	// Index is the frame's index in its batch.
	Index, BatchSize int
}

// Recording is the declarations of one frame.
type Recording struct {
	Request
	// Elapsed is the time since the previous frame, in seconds.
	Elapsed float64
	// Valid lists the Previous and State resources that hold the previous frame's data.
	Valid []Persistent
	Caps  Caps
	// Unfused stores the current image after each stage.
	Unfused bool

	Resources []Resource
	Extents   []Extent // one for each resource
	Nodes     []Node
	Values    []Value // one for each node
	Args      []byte
	Transfers []cudart.Place
	Buffers   []ExternalBuffer
	Floats    []float32
	Planes    Planes
	Origin    Origin
	Receivers []Receiver
	// Result is the Output resource, or 0 if a sink consumed the current image.
	Result      ID
	ResultColor pixel.Color
}

// Clear removes the declarations and keeps their storage.
func (r *Recording) Clear() {
	clear(r.Resources)
	clear(r.Transfers)
	clear(r.Receivers)
	r.Receivers = r.Receivers[:0]
	clear(r.Extents)
	clear(r.Buffers)
	r.Buffers, r.Floats, r.Planes, r.Origin = r.Buffers[:0], r.Floats[:0], Planes{}, Origin{}
	r.Resources, r.Extents = append(r.Resources[:0], Resource{}), append(r.Extents[:0], Extent{})
	r.Nodes, r.Values, r.Args, r.Transfers, r.Result = r.Nodes[:0], r.Values[:0], r.Args[:0], r.Transfers[:0], 0
}
