package stage

import (
	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/cudart/pixel"
	"github.com/glcuda/glcuda/internal/colormath"
	"github.com/glcuda/glcuda/internal/compiler/builtin"
	"github.com/glcuda/glcuda/internal/framegraph"
)

// Deliver consumes the current image, for a sink stage. It is converted to color, whose ByFormat means sRGB.
// HDR content is tone mapped if the sink's peak is lower, and any dither is applied for channels of the
// given bit depth; 0 means floats. Data is not converted.
func (g *Graph) Deliver(color pixel.Color, bits int) Resource {
	if err := color.Check(); err != nil {
		g.Fail(err)
	}
	c := &g.color
	color = c.resolveTarget(color.Resolve(false), bits == 0)
	g.working = cudart.RGBA32F // should the result pass through memory, half floats would round it twice
	c.convertPrimaries(g, color.Primaries)
	c.fitPeak(g, color.Primaries, colormath.DisplayPeak(color, bits == 0))
	c.setTransfer(g, colormath.NewTransfer(color))
	g.applyDither(formOf(color), bits)
	c.convertForm(g, formOf(color))
	g.recordSpace(*c)
	image := c.image
	c.image, g.ended = Resource{}, true
	return image
}

// resolveTarget returns the color that the image has once it is written to a target whose color is resolved.
// Data stays data, and color that is written to data takes the encoding of a float or a normalized format.
func (c *colorState) resolveTarget(target pixel.Color, float bool) pixel.Color {
	switch {
	case c.isData() && target.IsData():
		return pixel.Color{Encoding: target.Encoding}
	case c.isData():
		return pixel.Color{Encoding: pixel.Data}
	case target.IsData():
		target = pixel.Color{Alpha: target.Alpha}.Resolve(float)
	}
	if target.Alpha == pixel.Ignored || c.alpha == pixel.Ignored {
		target.Alpha = c.alpha
	}
	return target
}

// chooseResult returns the shape and color of the frame's result. What the frame leaves open follows Frame.Color.
func (g *Graph) chooseResult() (framegraph.Shape, pixel.Color) {
	shape, color, input := g.rec.Output, g.rec.OutputColor, g.colorInput
	switch inputColor := g.rec.Color.ResolveFormat(input.Format); {
	case shape.IsImage():
	case !input.IsImage() && g.IsData():
		shape.Format = cudart.RGBA32F
	case !input.IsImage(), inputColor.IsData() && !g.IsData():
		shape.Format = cudart.RGBA16F
	case color == pixel.Color{}:
		shape.Format, color = input.Format, inputColor
		if color.Alpha = pixel.Ignored; color.Encoding != pixel.HLG {
			color.Peak = 0 // it describes the input, and is no limit for the result
		}
	default:
		shape.Format = input.Format
	}
	return shape, color
}

// deliverOutput is Deliver for an image of a format. It also returns the color of the values.
// If bitExact is set, an unmodified input keeps every bit, even a NaN's.
func (g *Graph) deliverOutput(format cudart.Format, color pixel.Color, bitExact bool) (Resource, pixel.Color) {
	if err := color.Check(); err != nil {
		g.Fail(err)
	}
	c, float := &g.color, format.IsFloat()
	color = c.resolveTarget(color.ResolveFormat(format), float)
	result, maxCode := c.image, getMaxCode(format, color)
	if !bitExact || !g.isUnmodifiedInput(format, color) {
		bits := 0
		if !float {
			bits = 8 * format.Element.Bytes()
		}
		if maxCode != 0 {
			g.dither = pendingDither{}
		}
		if result = g.Deliver(color, bits); maxCode != 0 {
			result = g.Map(builtin.Normalize, builtin.CodeArgs{Factor: 1 / maxCode}, result)
		}
	}
	switch {
	case color.Encoding == pixel.HLG: // its Peak is part of the encoding
	case color.Encoding == pixel.PQ && c.peak == unknownPeak:
	case color.Encoding == pixel.PQ || float:
		color.Peak = min(c.peak, pixel.MaxPeak)
	}
	return result, color
}

// isUnmodifiedInput reports whether the current image is still an input, with the format and color of the output.
func (g *Graph) isUnmodifiedInput(format cudart.Format, color pixel.Color) bool {
	c := &g.color
	r := &g.rec.Resources[c.image.id]
	return r.Role == framegraph.Input && r.Format == format && g.dither == pendingDither{} &&
		c.form == formOf(color) && c.transfer == colormath.NewTransfer(color) && c.primaries == color.Primaries &&
		c.maxCode == getMaxCode(format, color) && c.peak <= colormath.DisplayPeak(color, format.IsFloat())
}
