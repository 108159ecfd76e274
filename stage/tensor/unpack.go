package tensor

import (
	"cmp"
	"image"
	"math"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/cudart/pixel"
	"github.com/glcuda/glcuda/internal/compiler/builtin"
	"github.com/glcuda/glcuda/stage"
)

// placement is where the frame's last Pack put the image in its item.
type placement struct {
	// For each axis, the item's length, and the image's start and length in it.
	itemLength, start, length [2]float64
}

// newFullPlacement is that of an image that fills its item.
func newFullPlacement(width, height int) placement {
	size := [2]float64{float64(width), float64(height)}
	return placement{itemLength: size, length: size}
}

type placementKey struct{}

// recordPlacement takes the zero destination for a Pack of regions.
func recordPlacement(g *stage.Graph, shape imageShape, destination image.Rectangle) {
	_, values := g.NewValues("placement", placementKey{}, 6)
	for i, v := range [...]int{shape.width, shape.height, destination.Min.X, destination.Min.Y, destination.Dx(), destination.Dy()} {
		values[i] = float32(v)
	}
}

// findPlacement returns an image that fills an item of width × height if no Pack precedes the stage.
func findPlacement(g *stage.Graph, width, height int) (p placement, err error) {
	values := g.FindValues(placementKey{})
	if values == nil {
		return newFullPlacement(width, height), nil
	}
	for axis := range 2 {
		p.itemLength[axis], p.start[axis], p.length[axis] = float64(values[axis]), float64(values[2+axis]), float64(values[4+axis])
	}
	if p.length[0] == 0 {
		err = invalidf("the last Pack has Regions, but this stage needs one item of the whole image for each frame")
	}
	return p, err
}

// declareFrameItem returns a tensor's buffer, and the first element of the frame's item.
func (t *Tensor) declareFrameItem(g *stage.Graph) (buffer stage.Resource, first int32, err error) {
	buffer, itemCount, err := t.declareRead(g)
	if err == nil && itemCount != g.BatchSize() {
		err = invalidf("the tensor has %d items, but this stage needs one for each of the %d frames", itemCount, g.BatchSize())
	}
	return buffer, int32(g.Index() * t.countElements()), err
}

// sampler reads the part of the frame's item that shows the image, without a letterbox's padding.
type sampler struct {
	buffer        stage.Resource
	args          builtin.TensorUnpackArgs
	width, height int
}

// declareSampler maps that part to an image of width × height. A side of 0 takes the part's length in the item's pixels.
func (t *Tensor) declareSampler(g *stage.Graph, shape imageShape, width, height int) (s sampler, err error) {
	p, err := findPlacement(g, shape.width, shape.height)
	if err != nil {
		return s, err
	}
	s.args = builtin.TensorUnpackArgs{ElementType: int32(t.Type), Stride: shape.stride, ChannelCount: int32(shape.channels)}
	size := [2]int{width, height}
	for axis, itemLength := range [...]int{shape.width, shape.height} {
		scale := func(v float64) float64 { return v * float64(itemLength) / p.itemLength[axis] }
		start, length := scale(p.start[axis]), scale(p.length[axis])
		size[axis] = cmp.Or(size[axis], max(int(math.Round(length)), 1))
		s.args.Scale[axis], s.args.Offset[axis] = float32(length/float64(size[axis])), float32(start)
		s.args.Bounds[axis], s.args.Bounds[2+axis] = int32(start), int32(math.Ceil(scale(p.start[axis]+p.length[axis])))-1
	}
	s.width, s.height = size[0], size[1]
	s.buffer, s.args.First, err = t.declareFrameItem(g)
	return s, err
}

// getUnit is the color of the element 1.
func (t *Tensor) getUnit() float32 {
	if t.Type == Uint8 {
		return 1.0 / 255
	}
	return 1
}

func (s *sampler) declareImage(g *stage.Graph, format cudart.Format) stage.Resource {
	result := g.NewImage(s.width, s.height, format)
	g.Launch(builtin.TensorUnpack, s.args, stage.Pass{Reads: []stage.Resource{s.buffer}, Writes: []stage.Resource{result}})
	return result
}

// Unpack replaces the current image with the frame's item of a tensor, which has 1 or 3 channels.
// It is the inverse of [Pack], and removes the padding if the frame's last Pack made a letterbox.
type Unpack struct {
	stage.Base
	Tensor *Tensor
	Normalization
	// Width and Height, if not 0, resample the item bilinearly.
	Width, Height int
	// Encoding is that of the values. The default is sRGB; use [pixel.Data] for depth or scores.
	Encoding pixel.Encoding
}

// Declare implements [stage.Stage].
func (u *Unpack) Declare(g *stage.Graph) { declareStage(g, u) }

func (u *Unpack) declare(g *stage.Graph) error {
	shape, err := u.Tensor.describeColorImage()
	if err = cmp.Or(err, u.validate()); err != nil {
		return err
	}
	s, err := u.Tensor.declareSampler(g, shape, u.Width, u.Height)
	if err != nil {
		return err
	}
	reversed, format := u.BGR && shape.channels == 3, cudart.RGBA32F
	if reversed {
		s.args.First, s.args.Stride[2] = s.args.First+2*s.args.Stride[2], -s.args.Stride[2]
	}
	for c := range 3 {
		channel := c
		if reversed {
			channel = 2 - c
		}
		s.args.Gain[c], s.args.Bias[c] = u.getStd(channel)*u.Tensor.getUnit(), u.Mean[channel]
	}
	if shape.channels == 1 {
		format = cudart.R32F
	}
	result := s.declareImage(g, format)
	g.DiscardColor()
	g.SetSource(result, pixel.Color{Encoding: cmp.Or(u.Encoding, pixel.SRGB)})
	return nil
}

// Mask names one channel of the frame's item as a data image of the current image's size, for [stage.Blend] or a kernel.
// It interpolates bilinearly, and undoes the letterbox of the frame's last [Pack]. The current image is unchanged.
type Mask struct {
	stage.Base
	Tensor *Tensor
	// As is the name of the image.
	As      string
	Channel int
	// Sigmoid turns logits into values from 0 to 1, after the interpolation.
	Sigmoid bool
}

// Declare implements [stage.Stage].
func (m *Mask) Declare(g *stage.Graph) { declareStage(g, m) }

func (m *Mask) declare(g *stage.Graph) error {
	shape, err := m.Tensor.describeImage()
	if err != nil {
		return err
	}
	if m.Channel < 0 || m.Channel >= shape.channels {
		return invalidf("Channel (%d) must be from 0 to %d", m.Channel, shape.channels-1)
	}
	width, height := g.Size()
	s, err := m.Tensor.declareSampler(g, shape, width, height)
	if err != nil {
		return err
	}
	s.args.First += int32(m.Channel) * shape.stride[2]
	if s.args.ChannelCount, s.args.Gain[0] = 1, m.Tensor.getUnit(); m.Sigmoid {
		s.args.IsSigmoid = 1
	}
	g.SaveData(m.As, s.declareImage(g, cudart.R32F))
	return nil
}
