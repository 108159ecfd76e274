package stage

import (
	"math"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/internal/compiler/builtin"
)

// MotionBlur smears each surface along its motion, over the surfaces behind it. It needs the frame's depth and camera, and its
// motion or the camera's view matrices. Those inputs may be smaller than the color, so it can follow a [TAA] that upsamples.
// It belongs before [Bloom] and [Tonemap].
type MotionBlur struct {
	Base
	Shutter float32 `range:"0,16" default:"0.5" help:"the exposure time, as a fraction of the time between frames"`
	MaxBlur float32 `range:"0.001,0.2" default:"0.05" help:"the maximum length of the blur, as a fraction of the image's height"`
	Samples int     `range:"2,64" default:"12" help:"the maximum number of samples along the blur; more reduce noise"`
}

// motionTile is tile in motion.cu.
const motionTile = 16

// Declare implements [Stage].
func (m *MotionBlur) Declare(g *Graph) {
	if g.Redirect(m) {
		return
	}
	s, color := WithDefaults(m), g.Color(Linear)
	g.checkAligned("depth")
	depth, view := g.Input("depth"), g.sceneFrustum()
	motion, scale := g.sceneMotion(depth, view)
	args := builtin.MotionSweepsArgs{Depth: view.depth, Ratio: sizeRatio(depth, color), MaxRadius: s.MaxBlur * float32(color.Height) / 2}
	for axis := range scale {
		args.Scale[axis] = scale[axis] / args.Ratio[axis] * s.Shutter / 2
	}
	newTiles := func() Resource {
		return g.NewImage((color.Width+motionTile-1)/motionTile, (color.Height+motionTile-1)/motionTile, cudart.RGBA16F)
	}
	sweeps, tiles, extended := g.NewImage(color.Width, color.Height, cudart.RGBA16F), newTiles(), newTiles()
	g.Launch(builtin.MotionSweeps, args, Pass{Reads: []Resource{depth, motion}, Writes: []Resource{sweeps, tiles}})
	reach := int32(math.Ceil(float64(args.MaxRadius) / motionTile))
	g.Launch(builtin.MotionTiles, builtin.MotionTilesArgs{Reach: reach}, Pass{Reads: []Resource{tiles}, Writes: []Resource{extended}})
	out := g.NewImage(color.Width, color.Height, cudart.Format{})
	g.Launch(builtin.MotionBlur, builtin.MotionBlurArgs{Samples: float32(s.Samples)},
		Pass{Reads: []Resource{color, sweeps, extended}, Writes: []Resource{out}, averages: true})
	g.setColor(out)
}
