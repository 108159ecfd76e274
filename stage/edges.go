package stage

import "github.com/glcuda/glcuda/internal/compiler/builtin"

// Sharpen adds the difference between each pixel and the mean of its eight neighbors.
type Sharpen struct {
	Base
	Amount float32 `range:"0,16" default:"1" help:"how much of the difference to add"`
}

// Declare implements [Stage].
func (s *Sharpen) Declare(g *Graph) {
	if g.Redirect(s) {
		return
	}
	g.setColor(g.filter(builtin.Sharpen, builtin.SharpenArgs{Amount: s.Amount, MinAlpha: g.findMinAlpha()}, g.Color(Linear)))
	g.recordGain(float64(1 + 2*s.Amount))
}

// Sobel replaces red, green and blue with the length of their gradients. A straight step from 0 to 1 gives 1.
type Sobel struct {
	Base
	Gain float32 `range:"0.01,100" default:"1" help:"multiplies the result"`
}

// Declare implements [Stage].
func (s *Sobel) Declare(g *Graph) {
	if g.Redirect(s) {
		return
	}
	gain := WithDefaults(s).Gain
	g.setColor(g.filter(builtin.Sobel, builtin.SobelArgs{Gain: gain / 4}, g.Color(Linear)))
	g.recordGain(3 * float64(gain)) // each of the two differences is at most twice the largest magnitude
}

// FXAA is Timothy Lottes's fast approximate antialiasing. It works on encoded values up to 1, so it belongs after [Tonemap].
type FXAA struct {
	Base
	Threshold float32 `range:"0.01,1" default:"0.125" help:"the minimum contrast of an edge, as a fraction of its brighter side"`
	Floor     float32 `range:"0.001,1" default:"0.0312" help:"the minimum contrast of an edge in a dark region"`
	Subpixel  float32 `range:"0,1" default:"0.75" help:"how much to soften details smaller than a pixel"`
}

// Declare implements [Stage].
func (f *FXAA) Declare(g *Graph) {
	if g.Redirect(f) {
		return
	}
	s := WithDefaults(f)
	g.setColor(g.filter(builtin.FXAA, builtin.FXAAArgs{Threshold: s.Threshold, Floor: s.Floor, Subpixel: s.Subpixel}, g.Color(Encoded)))
}
