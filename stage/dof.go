package stage

import (
	"math"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/internal/compiler/builtin"
)

// DOF is the depth of field of a thin lens on a sensor 24 mm high, with round bokeh in front of the focus and behind it.
// It needs the frame's depth and camera, assumes that the scene's unit is a meter, and belongs before [Bloom] and [Tonemap].
type DOF struct {
	Base
	Focus       float32 `range:"0.01,1e6" default:"10" help:"the distance of the focal plane, in meters"`
	FStop       float32 `param:"fstop" range:"0.01,64" default:"2" help:"the f-number; a lower one blurs more"`
	FocalLength float32 `range:"1,2000" default:"85" help:"in millimeters; it sets the blur, and not the field of view"`
	MaxBlur     float32 `range:"0.001,0.1" default:"0.02" help:"the maximum blur radius, as a fraction of the image's height"`
}

const (
	sensorHeight = 0.024
	// dofTile is tile in dof.cu, in cells of 2×2 texels.
	dofTile = 8
	// dofMaxRadius is the radius of the widest disk, in texels. It lies within one tile.
	dofMaxRadius = 12
)

func (d *DOF) check() error {
	if s := WithDefaults(d); s.Focus <= s.FocalLength/1000 {
		return invalidf("Focus (%v m) must be greater than FocalLength (%v mm)", s.Focus, s.FocalLength)
	}
	return nil
}

// Declare implements [Stage].
func (d *DOF) Declare(g *Graph) {
	if g.Redirect(d) {
		return
	}
	s, color := WithDefaults(d), g.Color(Linear)
	depth, view := g.sceneDepth()
	focal, pixels := s.FocalLength/1000, float32(color.Height)
	args := builtin.DOFArgs{
		Depth: view.depth, Focus: s.Focus, MaxBlur: s.MaxBlur * pixels,
		FarBlur: focal * focal / (s.FStop * (s.Focus - focal)) / sensorHeight * pixels / 2,
	}
	texelSize := max(2, int(math.Ceil(float64(args.MaxBlur)/dofMaxRadius)))
	args.TexelSize = int32(texelSize)
	newReduced := func(image Resource, factor int, format cudart.Format) Resource {
		return g.NewImage((image.Width+factor-1)/factor, (image.Height+factor-1)/factor, format)
	}
	small, disks := newReduced(color, texelSize, cudart.Format{}), newReduced(color, texelSize, cudart.RGBA16F)
	g.Launch(builtin.DOFDownsample, args, Pass{Reads: []Resource{color, depth}, Writes: []Resource{small, disks}})
	cells, cellDisks, bounds := newReduced(small, 2, cudart.Format{}), newReduced(small, 2, cudart.RGBA16F), newReduced(small, 2, cudart.RGBA16F)
	g.Launch(builtin.DOFMerge, noArgs, Pass{Reads: []Resource{small, disks}, Writes: []Resource{cells, cellDisks, bounds}})
	tiles := newReduced(bounds, dofTile, cudart.RGBA16F)
	g.Launch(builtin.DOFTiles, noArgs, Pass{Reads: []Resource{bounds}, Writes: []Resource{tiles}})
	own, front, coverage := newReduced(color, texelSize, cudart.Format{}), newReduced(color, texelSize, cudart.Format{}), newReduced(color, texelSize, cudart.Format{})
	g.Launch(builtin.DOFGather, noArgs, Pass{Reads: []Resource{small, disks, cells, cellDisks, tiles}, Writes: []Resource{own, front, coverage}})
	out := g.NewImage(color.Width, color.Height, cudart.Format{})
	g.Launch(builtin.DOFCombine, args, Pass{Reads: []Resource{color, depth, own, front, coverage}, Writes: []Resource{out}})
	g.setColor(out)
}
