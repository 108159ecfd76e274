// Package tensor has the stages that connect a chain to a neural network: [Pack] turns images into a tensor,
// [Callback] or [HostCallback] runs the network once for the whole batch, and [Unpack], [Mask], [ClassMap] and
// [Boxes] bring its results back into the frame.
//
// Coordinates start at the top left corner of the upright image, and a tensor's top row comes first.
package tensor

import (
	"fmt"
	"math"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/stage"
)

// Type is the element type of a tensor.
type Type uint8

// The element types. Their order is that of kernels/cuda/tensor.cuh.
const (
	Float32 Type = iota
	Float16
	// Uint8 holds 255 times a color, rounded and saturated. As a class or a coordinate it holds the value itself.
	Uint8
	Int32
	// Int64 is for a network's outputs. Stages read its low 32 bits.
	Int64
)

// Bytes is the size of one element, or 0 for an invalid type.
func (t Type) Bytes() int {
	if t > Int64 {
		return 0
	}
	return [...]int{4, 2, 1, 4, 8}[t]
}

// Layout is the order of the dimensions of an image tensor.
type Layout uint8

// The layouts.
const (
	NCHW Layout = iota // one plane for each channel
	NHWC               // interleaved channels
)

// Tensor describes a dense array of items: one for each frame of a batch, or for each region.
// Stages refer to it by pointer. Its fields may change between runs.
type Tensor struct {
	Type Type
	// Shape is that of one item, without the batch dimension. An image has three dimensions in the order of Layout,
	// or only a height and a width.
	Shape  []int
	Layout Layout
	// Memory, if set, is the caller's storage for all items: device memory, which kernels access directly,
	// or a Go slice or pinned memory, which is copied after each write and before each read.
	// Otherwise the tensor lives in GPU memory for one run.
	Memory cudart.Place
}

// MaxBytes is the maximum size of a tensor with all its items.
const MaxBytes = math.MaxInt32

func invalidf(format string, args ...any) error {
	return fmt.Errorf("%w: %w", fmt.Errorf(format, args...), cudart.ErrInvalid)
}

// ItemBytes is the size of one item.
func (t *Tensor) ItemBytes() int { return t.countElements() * t.Type.Bytes() }

func (t *Tensor) countElements() int {
	count := 1
	for _, length := range t.Shape {
		count *= length
	}
	return count
}

func (t *Tensor) validate() error {
	switch {
	case t == nil:
		return invalidf("the Tensor is nil")
	case t.Type.Bytes() == 0:
		return invalidf("Tensor.Type (%d) must be Float32, Float16, Uint8, Int32 or Int64", t.Type)
	case t.Layout > NHWC:
		return invalidf("Tensor.Layout (%d) must be NCHW or NHWC", t.Layout)
	case len(t.Shape) == 0:
		return invalidf("Tensor.Shape is empty")
	}
	bytes := t.Type.Bytes()
	for _, length := range t.Shape {
		if length < 1 || length > MaxBytes/bytes {
			return invalidf("Tensor.Shape (%v) must have positive dimensions, and at most %d bytes", t.Shape, MaxBytes)
		}
		bytes *= length
	}
	return nil
}

// imageShape is an item as an image.
type imageShape struct {
	width, height, channels int
	// stride is the elements between columns, rows and channels.
	stride [3]int32
}

func (t *Tensor) describeImage() (s imageShape, err error) {
	switch err := t.validate(); {
	case err != nil:
		return s, err
	case len(t.Shape) == 2:
		s.channels, s.height, s.width = 1, t.Shape[0], t.Shape[1]
	case len(t.Shape) != 3:
		return s, invalidf("Tensor.Shape (%v) must have 2 or 3 dimensions, without the batch dimension", t.Shape)
	case t.Layout == NCHW:
		s.channels, s.height, s.width = t.Shape[0], t.Shape[1], t.Shape[2]
	default:
		s.height, s.width, s.channels = t.Shape[0], t.Shape[1], t.Shape[2]
	}
	if s.stride = [3]int32{1, int32(s.width), int32(s.width * s.height)}; t.Layout == NHWC {
		s.stride = [3]int32{int32(s.channels), int32(s.channels * s.width), 1}
	}
	return s, nil
}

// describeColorImage is describeImage for an item that must be gray or RGB.
func (t *Tensor) describeColorImage() (imageShape, error) {
	s, err := t.describeImage()
	if err == nil && (s.channels != 1 && s.channels != 3 || max(s.width, s.height) > stage.MaxSize) {
		err = invalidf("Tensor.Shape (%v) has %d channels of %d×%d in the order of Tensor.Layout; expected 1 or 3 channels, and sides of at most %d",
			t.Shape, s.channels, s.width, s.height, stage.MaxSize)
	}
	return s, err
}

func (t *Tensor) isOnHost() bool {
	_, _, _, ok := t.Memory.HostMemory()
	return ok && t.Memory.Size() > 0
}

// declare returns the frame's buffer for itemCount items of a valid tensor.
func (t *Tensor) declare(g *stage.Graph, itemCount int) (buffer stage.Resource, err error) {
	if itemCount > MaxBytes/t.ItemBytes() {
		return buffer, invalidf("%d items of Tensor.Shape (%v) exceed the limit of %d bytes", itemCount, t.Shape, MaxBytes)
	}
	bytes := itemCount * t.ItemBytes()
	if buffer, declared, ok := g.FindBuffer(t); ok {
		if declared != bytes {
			err = invalidf("the tensor has %d items, but this stage needs %d", declared/t.ItemBytes(), itemCount)
		}
		return buffer, err
	}
	memory, _, onDevice := t.Memory.DeviceMemory()
	switch {
	case t.hasMemory() && t.Memory.Size() < bytes:
		return buffer, invalidf("Tensor.Memory (%d bytes) is too small for %d items of %d bytes", t.Memory.Size(), itemCount, t.ItemBytes())
	case t.hasMemory() && !onDevice && !t.isOnHost() && bytes > 0:
		return buffer, invalidf("Tensor.Memory is closed, or is not linear memory")
	case !onDevice:
		return g.BatchBuffer("tensor", t, bytes), nil
	case memory.Pointer()%uint64(t.Type.Bytes()) != 0:
		return buffer, invalidf("the address of Tensor.Memory (%#x) must be a multiple of the element size (%d)", memory.Pointer(), t.Type.Bytes())
	}
	if memory, err = memory.Slice(0, bytes); err != nil {
		return buffer, fmt.Errorf("Tensor.Memory: %w", err)
	}
	return g.DeviceBuffer("tensor", t, memory), nil
}

func (t *Tensor) hasMemory() bool { return !t.Memory.IsZero() }

// declareRead is declare for a stage that reads the tensor. If no earlier stage declared it, it has one item for each frame.
func (t *Tensor) declareRead(g *stage.Graph) (buffer stage.Resource, itemCount int, err error) {
	itemCount = g.BatchSize()
	if _, bytes, ok := g.FindBuffer(t); ok {
		itemCount = bytes / t.ItemBytes()
	} else if !t.hasMemory() {
		return buffer, 0, invalidf("Tensor.Memory is not set, and no earlier stage writes the tensor")
	}
	if buffer, err = t.declare(g, itemCount); err == nil && t.isOnHost() {
		g.UploadBatch(buffer, t.Memory)
	}
	return buffer, itemCount, err
}

// finishWrite copies a tensor that a pass has written to its host memory.
func (t *Tensor) finishWrite(g *stage.Graph, buffer stage.Resource) {
	if t.isOnHost() {
		g.DownloadBatch(t.Memory, buffer)
	}
}

// Normalization relates a color c, from 0 to 1, to the element (c - Mean) / Std.
type Normalization struct {
	// BGR reverses the order of three channels.
	BGR bool
	// Mean and Std are in the order of the tensor's channels. A Std of 0 means 1.
	Mean, Std [3]float32
}

// ImageNet is the normalization of most networks that were trained on that data set.
var ImageNet = Normalization{Mean: [3]float32{0.485, 0.456, 0.406}, Std: [3]float32{0.229, 0.224, 0.225}}

func (n Normalization) getStd(channel int) float32 {
	if n.Std[channel] == 0 {
		return 1
	}
	return n.Std[channel]
}

func (n Normalization) validate() error {
	for c := range 3 {
		if !isFinite(n.Mean[c]) || !isFinite(n.Std[c]) || n.Std[c] < 0 || !isFinite(1/n.getStd(c)) {
			return invalidf("Mean (%v) must be finite, and Std (%v) finite and not negative", n.Mean, n.Std)
		}
	}
	return nil
}

func isFinite(v float32) bool { return math.Abs(float64(v)) <= math.MaxFloat32 }

// declareStage runs a stage's declarations, and fails the frame with their error.
func declareStage(g *stage.Graph, s interface {
	stage.Stage
	declare(g *stage.Graph) error
}) {
	if g.Redirect(s) {
		return
	}
	if err := s.declare(g); err != nil {
		g.Fail(err)
	}
}
