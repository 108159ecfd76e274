package executor

import (
	"cmp"
	"fmt"
	"image"
	"math"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/cudart/pixel"
	"github.com/glcuda/glcuda/internal/framegraph"
	"github.com/glcuda/glcuda/pipeline/internal/backend"
	"github.com/glcuda/glcuda/stage"
)

// Frame has the fields of pipeline.Frame and engine.Frame, for images of type I.
type Frame[I comparable] struct {
	Color, Depth, Motion, Output I
	Extras, Outputs              map[string]I
	SourceRect, DestinationRect  image.Rectangle
	Width, Height                int
	Camera                       stage.Camera
	// Format, GLFormat, OutputColor and Encoding describe the driver's own output, if Output is the zero I.
	Format      cudart.Format
	GLFormat    uint32
	OutputColor pixel.Color
	Encoding    pixel.Encoding
	Time        float64
	Seed        uint32
	After, Done *cudart.Event
}

func (f *Frame[I]) getInput(name string) I {
	switch extra, ok := f.Extras[name]; {
	case name == framegraph.ColorInput:
		return f.Color
	case name == "depth" && !ok:
		return f.Depth
	case name == "motion" && !ok:
		return f.Motion
	default:
		return extra
	}
}

// boundFrame joins a view to the caller's images.
type boundFrame[I comparable] struct {
	Frame[I]
	*view
	driver     *Driver[I]
	colorDesc  backend.ImageDesc
	slotImages []I // for each slot; zero if only the backend sees it
	owned      []I // the images that the driver created
	idleRuns   int
	size       image.Point // of the previous run's images
	stagedRuns int         // how many more runs treat them as resizing
}

// describe validates the frame, and turns it into the view's request.
func (f *boundFrame[I]) describe(index, frameCount int) (err error) {
	var none I
	f.camera, f.after, f.finished, f.inBatch, f.colorDesc = f.Camera, f.After, f.Done, frameCount > 1, backend.ImageDesc{}
	if f.Color != none {
		if f.colorDesc, err = f.describeImage(f.Color, false); err != nil {
			return fmt.Errorf("Frame.Color: %w", err)
		}
		if size := cmp.Or(f.SourceRect.Size(), image.Pt(f.colorDesc.Width, f.colorDesc.Height)); f.Width != 0 && f.Width != size.X || f.Height != 0 && f.Height != size.Y {
			return fmt.Errorf("Frame.Width and Frame.Height (%d×%d) differ from the size of Frame.Color (%d×%d); they are for source stages, and stage.Resize resizes: %w",
				f.Width, f.Height, size.X, size.Y, cudart.ErrInvalid)
		}
	}
	output := backend.ImageDesc{Shape: framegraph.Shape{Format: f.Format}, Color: f.OutputColor}
	output.Color.Encoding = cmp.Or(f.Encoding, f.OutputColor.Encoding)
	if f.Output != none {
		if output, err = f.describeImage(f.Output, true); err != nil {
			return fmt.Errorf("Frame.Output: %w", err)
		}
	}
	f.recorder.Request = framegraph.Request{
		Inputs: f, Outputs: f, SourceRect: f.SourceRect, DestinationRect: f.DestinationRect,
		HasGL: f.driver.drawGL != nil, Color: f.colorDesc.Color, Width: f.Width, Height: f.Height,
		Output: output.Shape, OutputColor: output.Color, Time: f.Time, Seed: f.Seed, Index: index, BatchSize: frameCount,
	}
	f.headroom = f.chooseHeadroom(output.Shape, frameCount)
	return nil
}

// chooseHeadroom lets a rectangle grow to its whole image without an allocation. The
// reserve is bounded, so that the small tiles of an atlas do not each take the atlas's size.
func (f *boundFrame[I]) chooseHeadroom(output framegraph.Shape, frameCount int) (h headroom) {
	const maxScale, alignmentSlack = 4, 64
	rect, whole := f.SourceRect, f.colorDesc.Shape
	if rect.Empty() {
		rect, whole = f.DestinationRect, output
	}
	if !rect.Empty() {
		bound := maxScale / math.Sqrt(float64(frameCount))
		h.scale = [2]float64{min(float64(whole.Width+alignmentSlack)/float64(rect.Dx()), bound), min(float64(whole.Height+alignmentSlack)/float64(rect.Dy()), bound)}
		h.limit = [2]int{max(f.colorDesc.Width, output.Width) + alignmentSlack, max(f.colorDesc.Height, output.Height) + alignmentSlack}
	}
	return h
}

// DescribeOutput implements framegraph.Outputs.
func (f *boundFrame[I]) DescribeOutput(name string) (framegraph.Shape, pixel.Color, error) {
	var none I
	if f.Outputs[name] == none {
		return framegraph.Shape{}, pixel.Color{}, nil
	}
	desc, err := f.describeImage(f.Outputs[name], true)
	return desc.Shape, desc.Color, err
}

// Shape implements framegraph.Inputs.
func (f *boundFrame[I]) Shape(name string) (framegraph.Shape, error) {
	var none I
	switch input := f.getInput(name); input {
	case none:
		return framegraph.Shape{}, nil
	case f.Color:
		return f.colorDesc.Shape, nil
	default:
		desc, err := f.describeImage(input, false)
		return desc.Shape, err
	}
}

func (f *boundFrame[I]) describeImage(subject I, written bool) (backend.ImageDesc, error) {
	images := f.driver.images
	desc, err := images.Describe(subject, written)
	if err != nil {
		return desc, err
	}
	for _, other := range f.driver.frames {
		for _, owned := range other.owned {
			if images.Aliases(subject, owned) {
				return desc, fmt.Errorf("the image is the chain's own output, which Run overwrites: %w", cudart.ErrInvalid)
			}
		}
	}
	return desc, nil
}
