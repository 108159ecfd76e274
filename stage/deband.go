package stage

import "github.com/glcuda/glcuda/internal/compiler/builtin"

// Deband smooths the steps that quantization left in gradients, and keeps edges.
// It belongs first in a chain, and an 8-bit output needs [Dither] to keep its result.
type Deband struct {
	Base
	Threshold float32 `range:"0.1,32" default:"2.5" help:"about the largest step that is smoothed, in 8-bit sRGB codes"`
	Radius    int     `range:"1,128" default:"16" help:"how far to look along each axis, in pixels; about the width of a band"`
}

// Declare implements [Stage].
func (d *Deband) Declare(g *Graph) {
	if g.Redirect(d) {
		return
	}
	// Over such small steps the sRGB curve is linear, so the image stays in its encoding and only the threshold is converted.
	s := WithDefaults(d)
	space, args := Encoded, builtin.DebandArgs{Radius: uint32(s.Radius), Floor: s.Threshold / 255}
	if form := g.color.form; form == linearWithAlpha || form == linearStraight {
		space, args.Floor, args.Slope = Linear, args.Floor/12.92, 2*args.Floor
	}
	g.setColor(g.filter(builtin.Deband, args, g.Color(space)))
}
