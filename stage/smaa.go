package stage

import (
	"math"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/internal/compiler/builtin"
)

// SMAA is subpixel morphological antialiasing: it reconstructs the line behind each jagged edge, and blends by the area that the line covers.
// It finds edges among values up to 1, so it belongs after [Tonemap].
type SMAA struct {
	Base
	Threshold      float32 `range:"0.01,0.5" default:"0.08" help:"the minimum contrast of an edge, in the square root of any channel"`
	CornerRounding float32 `range:"0,1" default:"0.25" help:"how much corners are blended; 0 keeps them sharp"`
}

// smaaLevels and smaaSide are levels and side in smaa.cu.
const smaaLevels, smaaSide = 4 * 255, 32

// Declare implements [Stage].
func (a *SMAA) Declare(g *Graph) {
	if g.Redirect(a) {
		return
	}
	s, color := WithDefaults(a), g.Color(Linear)
	newMasks := func(length, lineCount int) Resource {
		return g.NewImage((length+smaaSide-1)/smaaSide*2, lineCount, cudart.RG32F)
	}
	rows, columns := newMasks(color.Width, color.Height), newMasks(color.Height, color.Width)
	g.Launch(builtin.SMAAEdges, builtin.SMAAEdgesArgs{Threshold: int32(math.Round(float64(s.Threshold) * smaaLevels))},
		Pass{Reads: []Resource{color}, Writes: []Resource{rows, columns}, Width: color.Width, Height: color.Height, averages: true})
	out := g.NewImage(color.Width, color.Height, cudart.Format{})
	g.Launch(builtin.SMAABlend, builtin.SMAABlendArgs{CornerRounding: s.CornerRounding}, Pass{Reads: []Resource{color, rows, columns}, Writes: []Resource{out}})
	g.setColor(out)
}
