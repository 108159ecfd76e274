package stage

import "github.com/glcuda/glcuda/internal/compiler/builtin"

// Lens applies radial distortion and lateral chromatic aberration. It zooms so that no border is visible.
type Lens struct {
	Base
	Distortion float32 `range:"-0.3,1" default:"0.1" help:"barrel above 0, pincushion below: k in r·(1 + k·r²), with r = 1 at a corner"`
	Aberration float32 `range:"-0.1,0.1" default:"0.003" help:"red is sampled farther out by this fraction, and blue farther in"`
}

// Declare implements [Stage].
func (l *Lens) Declare(g *Graph) {
	if g.Redirect(l) {
		return
	}
	color := g.Color(Linear)
	x, y := float32(color.Width)/2, float32(color.Height)/2
	corner := x*x + y*y
	// Barrel distortion is fitted at the corners, and pincushion distortion at the middle of the nearer edges.
	zoom := 1 / (1 + max(l.Distortion, l.Distortion*min(x*x, y*y)/corner))
	g.setColor(g.filter(builtin.Lens, builtin.LensArgs{Zoom: zoom, Curvature: zoom * l.Distortion / corner, Aberration: l.Aberration, MinAlpha: g.findMinAlpha()}, color))
}
