package stage

import (
	"cmp"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/internal/compiler/builtin"
)

// Upscale enlarges an antialiased image, smoothing along edges and sharpening across them, without ringing.
// Where the size does not change, it only sharpens. It belongs after [Tonemap] and [SMAA], and before [Grain].
type Upscale struct {
	Base
	Width     int     `range:"0,32768" help:"of the output, at least the input's; 0 keeps the aspect ratio, or with height 0 the size"`
	Height    int     `range:"0,32768" help:"of the output, as width"`
	Sharpness float32 `range:"0,1" default:"0.5" help:"how much edges are steepened"`
}

// Declare implements [Stage].
func (u *Upscale) Declare(g *Graph) {
	if g.Redirect(u) {
		return
	}
	color := g.Color(Linear)
	out := g.newEnlargedImage(color, u.Width, u.Height)
	pass := Pass{Reads: []Resource{color}, Writes: []Resource{out}}
	if out.Width == color.Width && out.Height == color.Height {
		g.Launch(builtin.SharpenAdaptive, builtin.SharpenAdaptiveArgs{Amount: 4 * u.Sharpness}, pass)
	} else {
		// The kernel's shape is fitted to antialiased edges and smooth waves. A higher root deepens its negative lobe.
		g.Launch(builtin.Upscale, builtin.UpscaleArgs{Ratio: sizeRatio(color, out), Scale: 0.22, Shrink: 0.035, Stretch: 0.05, Root: 0.742 + 0.05*u.Sharpness}, pass)
	}
	g.setColor(out)
}

// newEnlargedImage returns an image of a stage's Width and Height. If one is 0 it keeps the aspect ratio, and if both are, the size.
func (g *Graph) newEnlargedImage(input Resource, width, height int) Resource {
	scale := func(length, to, from int) int { return (2*length*to + from) / max(2*from, 1) }
	width = cmp.Or(width, scale(input.Width, height, input.Height), input.Width)
	height = cmp.Or(height, scale(input.Height, width, input.Width))
	if width < input.Width || height < input.Height {
		g.Fail(invalidf("the output size (%d×%d) must be at least the input size (%d×%d)", width, height, input.Width, input.Height))
	}
	return g.NewImage(width, height, cudart.Format{})
}

// sizeRatio is the number of texels of a for each texel of b, along x and y.
func sizeRatio(a, b Resource) [2]float32 {
	return [2]float32{float32(a.Width) / float32(b.Width), float32(a.Height) / float32(b.Height)}
}
