package main

import (
	"image"

	"github.com/glcuda/glcuda/stage"
)

// blend screens the input with itself, through a stretched static mask.
type blend struct {
	stage.Base
	children []stage.Stage
}

func newBlend() *blend {
	mask := image.NewGray(image.Rect(0, 0, 512, 512))
	for i := range mask.Pix {
		mask.Pix[i] = uint8(i)
	}
	return &blend{children: []stage.Stage{
		&stage.Image{Image: mask, As: "mask"}, &stage.Save{As: "input"},
		&stage.Blend{With: "input", Mode: stage.BlendScreen, Opacity: 0.8, Mask: "mask"},
	}}
}

func (b *blend) Declare(g *stage.Graph) { g.Run(b.children...) }
