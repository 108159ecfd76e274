package stage

import (
	"fmt"
	"image"

	"github.com/glcuda/glcuda/cudart/pixel"
	"github.com/glcuda/glcuda/internal/framegraph"
)

// Output writes the current image to Frame.Outputs[Name], and the chain continues. Name is the field of its Base.
type Output struct {
	Base
}

func (o *Output) check() error {
	if o.Name == "" {
		return invalidf("Name is empty: expected a key of Frame.Outputs, as in output(name=preview)")
	}
	return nil
}

// Declare implements [Stage].
func (o *Output) Declare(g *Graph) {
	if g.Redirect(o) {
		return
	}
	g.Output(o.Name)
}

// needOutputPrecision makes the intermediate images precise enough for each Output stage of a chain.
func (g *Graph) needOutputPrecision(stages []Stage) {
	for _, s := range stages {
		if output, ok := s.(*Output); ok && !output.Disabled {
			shape, _, _ := g.rec.Outputs.DescribeOutput(output.Name) // the stage reports the error
			g.needPrecision(shape.Format)
		}
	}
}

// Output writes the current image to the frame's further output of this name, in that image's format and encoding.
// The chain continues with the current image unchanged.
func (g *Graph) Output(name string) {
	shape, color, err := g.rec.Outputs.DescribeOutput(name)
	switch {
	case err != nil:
		g.Fail(fmt.Errorf("Frame.Outputs[%q]: %w", name, err))
	case name == "" || shape.Width == 0:
		g.Fail(invalidf("Frame.Outputs has no image named %q", name))
	case g.find(framegraph.Resource{Format: shape.Format, Role: framegraph.Output, Name: name}) != 0:
		g.Fail(invalidf("Frame.Outputs[%q] is written twice", name))
	default:
		current, dither := g.cursor, g.dither
		g.declareOutput(name, shape, color, image.Rectangle{})
		g.cursor, g.dither, g.sourceStage = current, dither, -1
	}
}

// declareOutput consumes the current image, and stores it in an output. A shape with no size takes the image's.
func (g *Graph) declareOutput(name string, shape framegraph.Shape, color pixel.Color, rect image.Rectangle) (framegraph.ID, pixel.Color) {
	result, color := g.deliverOutput(shape.Format, color, rect.Empty())
	if shape.Width == 0 {
		shape.Width, shape.Height = result.Width, result.Height
	}
	expected := image.Pt(shape.Width, shape.Height)
	if !rect.Empty() {
		expected = rect.Size()
	}
	if g.err == nil && expected != image.Pt(result.Width, result.Height) {
		g.Fail(invalidf("%s is %d×%d, but the chain's result is %d×%d", describeOutput(name, rect), expected.X, expected.Y, result.Width, result.Height))
	}
	output := g.addImage(shape.Width, shape.Height, shape.Format, framegraph.Output)
	if g.rec.Resources[output.id].Name = name; rect.Empty() {
		g.addNode(framegraph.Copy, nil, nil, &Pass{Reads: []Resource{result}, Writes: []Resource{output}})
	} else {
		g.storeInRect(result, output, rect)
	}
	return output.id, color
}

func describeOutput(name string, rect image.Rectangle) string {
	switch {
	case name != "":
		return fmt.Sprintf("Frame.Outputs[%q]", name)
	case !rect.Empty():
		return "Frame.DestinationRect"
	}
	return "Frame.Output"
}
