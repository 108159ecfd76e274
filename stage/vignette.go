package stage

import "github.com/glcuda/glcuda/internal/compiler/builtin"

// Vignette fades the image radially to black or to a color, along a smoothstep of the squared distance.
type Vignette struct {
	Base
	Strength float32    `range:"0,1" default:"0.4" help:"the attenuation at the corners"`
	Radius   float32    `range:"0,0.99" default:"0.2" help:"where darkening starts: 0 is the center, and 1 a corner"`
	Color    [3]float32 `range:"0,1" help:"what the image fades to, in linear RGB"`
}

// Declare implements [Stage].
func (v *Vignette) Declare(g *Graph) {
	if g.Redirect(v) {
		return
	}
	width, height := g.Size()
	x, y, inner := float32(width)/2, float32(height)/2, v.Radius*v.Radius
	args := builtin.VignetteArgs{
		Center: [2]float32{x - 0.5, y - 0.5}, Slope: 1 / ((x*x + y*y) * (1 - inner)), Offset: -inner / (1 - inner), Strength: v.Strength,
	}
	if v.Color == [3]float32{} {
		g.recolor(anyLinear, builtin.Vignette, args)
		return
	}
	g.recolor(LinearStraight, builtin.VignetteColor, builtin.VignetteColorArgs{Center: args.Center, Slope: args.Slope, Offset: args.Offset, Strength: args.Strength, Color: v.Color})
}
