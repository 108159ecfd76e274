package stage

import (
	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/internal/compiler/builtin"
)

// AO is ground-truth ambient occlusion: it multiplies color by the cosine-weighted fraction of the hemisphere that is unoccluded.
// It needs the frame's depth and camera, and belongs first in a chain. Alpha is unchanged.
type AO struct {
	Base
	Radius    float32 `range:"0.0001,1e6" default:"0.5" help:"the maximum distance of an occluder, in the scene's units"`
	Intensity float32 `range:"0.01,8" default:"1" help:"the power to which visibility is raised"`
	Slices    int     `range:"1,16" default:"2" help:"the number of search directions for each point"`
	Steps     int     `range:"1,32" default:"6" help:"the number of samples on each side, in each direction"`
}

// Declare implements [Stage].
func (a *AO) Declare(g *Graph) {
	if g.Redirect(a) {
		return
	}
	s, color := WithDefaults(a), g.Color(Linear)
	depth, view := g.sceneDepth()
	args := builtin.AOArgs{Depth: view.depth, Radius: s.Radius, Intensity: s.Intensity, Slices: int32(s.Slices), Steps: int32(s.Steps)}
	for axis, pixels := range g.size {
		args.PixelSize[axis] = 2 * view.halfSize[axis] / float32(pixels)
		args.Corner[axis] = view.center[axis] - view.halfSize[axis] + args.PixelSize[axis]/2
	}
	if view.perspective {
		args.Perspective = 1
	}
	width, height := (color.Width+1)/2, (color.Height+1)/2
	atlas := g.NewImage((width+15)&^15, (height+3)&^3, cudart.R32F) // 4×4 layers, each of whole quads
	noisy, smooth := g.NewImage(width, height, cudart.RGBA32F), g.NewImage(width, height, cudart.RGBA32F)
	out := g.NewImage(color.Width, color.Height, cudart.Format{})
	g.Launch(builtin.AODownsample, args, Pass{Reads: []Resource{depth}, Writes: []Resource{atlas}})
	g.Launch(builtin.AOSearch, args, Pass{Reads: []Resource{atlas, depth}, Writes: []Resource{noisy}})
	g.Launch(builtin.AOBlur, args, Pass{Reads: []Resource{noisy}, Writes: []Resource{smooth}})
	g.Launch(builtin.AOApply, args, Pass{Reads: []Resource{color, depth, smooth}, Writes: []Resource{out}})
	g.setColor(out)
}
