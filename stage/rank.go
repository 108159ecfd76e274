package stage

import (
	"github.com/glcuda/glcuda/internal/compiler/builtin"
	"github.com/glcuda/glcuda/kernels"
)

// Median is each channel's median over a square of side 2·Radius + 1.
type Median struct {
	Base
	Radius int `range:"1,2" default:"1" help:"in pixels"`
}

// Declare implements [Stage].
func (m *Median) Declare(g *Graph) {
	if g.Redirect(m) {
		return
	}
	variants := [...]kernels.Typed[kernels.NoArgs]{1: builtin.Median1, builtin.Median2}
	if g.hasHalfMath() {
		variants[1], variants[2] = builtin.MedianHalf1, builtin.MedianHalf2
	}
	radius, color := WithDefaults(m).Radius, g.Color(anyMonotonic)
	median := g.filter(variants[radius], noArgs, color)
	if g.mayHoldNaN() {
		median = g.Map(builtin.CopyNan, noArgs, median, filterData(g, builtin.DataExtremum, builtin.LineArgs{Radius: int32(radius), Scale: 1}, color))
	}
	g.setColor(median)
}

// Dilate is each channel's maximum over a square of side 2·Radius + 1.
type Dilate struct {
	Base
	Radius int `range:"0,1024" default:"1" help:"in pixels"`
}

// Declare implements [Stage].
func (d *Dilate) Declare(g *Graph) {
	if g.Redirect(d) {
		return
	}
	declareExtremum(g, d.Radius, builtin.Maximum1, 1)
}

// Erode is each channel's minimum over a square of side 2·Radius + 1.
type Erode struct {
	Base
	Radius int `range:"0,1024" default:"1" help:"in pixels"`
}

// Declare implements [Stage].
func (e *Erode) Declare(g *Graph) {
	if g.Redirect(e) {
		return
	}
	declareExtremum(g, e.Radius, builtin.Minimum1, -1)
}

// declareExtremum takes the maximum of the color times sign.
func declareExtremum(g *Graph, radius int, smallest kernels.Typed[kernels.NoArgs], sign float32) {
	if radius == 0 {
		return
	}
	color := g.Color(anyMonotonic)
	onePass := [...]kernels.Typed[builtin.WindowArgs]{2: builtin.Maximum2, builtin.Maximum3, builtin.Maximum4}
	switch {
	case g.mayHoldNaN():
		color = filterData(g, builtin.DataExtremum, builtin.LineArgs{Radius: int32(radius), Scale: sign}, color)
	case radius == 1:
		color = g.filter(smallest, noArgs, color)
	case radius < len(onePass):
		color = g.filter(onePass[radius], builtin.WindowArgs{Scale: sign}, color)
	case radius <= 7:
		color = g.filter(builtin.Maximum7, builtin.ExtremumArgs{Radius: int32(radius), Sign: sign}, color)
	case radius <= 15:
		color = g.filter(builtin.Maximum15, builtin.ExtremumArgs{Radius: int32(radius), Sign: sign}, color)
	default:
		args := builtin.LineArgs{Radius: int32(radius), Scale: sign}
		color = g.filter(builtin.MaximumRows, args, g.filter(builtin.MaximumColumns, args, color))
	}
	g.setColor(color)
}
