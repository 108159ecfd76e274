package stage

import (
	"cmp"

	"github.com/glcuda/glcuda/internal/compiler/builtin"
)

// noiseSeed scrambles the frame's seed, so that neighboring seeds do not give shifted copies of one pattern.
func noiseSeed(g *Graph) uint32 { return g.Seed() * 0x85ebca6b }

// Grain multiplies each pixel by monochrome noise with a mean of 1. Change the frame's seed to animate it.
type Grain struct {
	Base
	Amount float32 `range:"0,1" default:"0.1" help:"the greatest change, as a fraction of the value"`
}

// Declare implements [Stage].
func (n *Grain) Declare(g *Graph) {
	if g.Redirect(n) {
		return
	}
	g.recolor(anyLinear, builtin.Grain, builtin.NoiseArgs{Amplitude: n.Amount, Seed: noiseSeed(g)})
}

// Dither hides banding with noise of half a code value, which leaves exact codes as they are.
// Whatever its position in the chain, it is applied once, as the output is written.
type Dither struct {
	Base
	Bits int `range:"0,16" help:"the depth at which the image is displayed; 0 is the output's, or 8 for a float output"`
}

type pendingDither struct {
	set         bool
	stage, bits int
}

// Declare implements [Stage].
func (d *Dither) Declare(g *Graph) {
	if g.Redirect(d) {
		return
	}
	g.dither = pendingDither{true, g.stage, d.Bits}
}

// applyDither dithers the values as they will be quantized: in the output's form, or encoded if it holds floats.
func (g *Graph) applyDither(output form, bits int) {
	if !g.dither.set {
		return
	}
	currentStage := g.stage
	g.stage = g.dither.stage
	kernel, displayBits := builtin.Dither, cmp.Or(g.dither.bits, bits, 8)
	if bits == 0 {
		kernel = builtin.DitherFloat
	} else if displayBits < 4 {
		kernel = builtin.DitherCoarse
	}
	if bits == 0 && !g.IsData() && (output == linearWithAlpha || output == linearStraight) {
		if output = encodedStraight; displayBits >= 8 {
			kernel, output = builtin.DitherLinear, linearStraight
		}
	}
	g.color.convertForm(g, output)
	// Slightly under one code, so that rounding errors cannot move an exact one.
	amplitude := 0.998 / float32(int(1)<<displayBits-1)
	g.setColor(g.Map(kernel, builtin.NoiseArgs{Amplitude: amplitude, Seed: noiseSeed(g)}, g.color.image))
	g.stage, g.dither = currentStage, pendingDither{}
}
