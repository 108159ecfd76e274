package input

import (
	"cmp"
	"image"
	"math"

	"github.com/glcuda/glcuda/stage"
)

// ResultPixelAspect returns the pixel aspect ratio of the chain's result. Stretching non-square pixels keeps the
// display aspect ratio, and a quarter turn inverts it. Square pixels stay square.
func (c *Chain) ResultPixelAspect(inputAspect float64, inputSize, resultSize image.Point) float64 {
	aspect, width, height, isStretched := inputAspect, float64(inputSize.X), float64(inputSize.Y), false
	setSize := func(newWidth, newHeight int) {
		width, height = cmp.Or(float64(newWidth), width), cmp.Or(float64(newHeight), height)
	}
	for _, s := range c.Stages {
		if s.Common().Disabled || inputAspect == 1 {
			continue
		}
		switch s := s.(type) {
		case *stage.Crop:
			width, height = width-float64(s.X), height-float64(s.Y)
			setSize(s.Width, s.Height)
		case *stage.Pad:
			width, height = width+float64(s.Left+s.Right), height+float64(s.Top+s.Bottom)
		case *stage.Warp:
			setSize(s.Width, s.Height)
		case *stage.Undistort:
			setSize(s.Width, s.Height)
		case *stage.Rotate:
			sin, cos := math.Sincos(float64(s.Degrees) * math.Pi / 180)
			if sin, cos = math.Abs(sin), math.Abs(cos); sin > cos {
				aspect = 1 / aspect
			}
			if !s.KeepSize {
				width, height = math.Round(cos*width+sin*height), math.Round(sin*width+cos*height)
			}
		case *stage.Resize:
			if s.Width > 0 && s.Height > 0 && s.Fit == stage.Stretch {
				aspect, isStretched = aspect*width*float64(s.Height)/(height*float64(s.Width)), true
			}
			scale := max(float64(s.Width)/width, float64(s.Height)/height)
			width, height = width*scale, height*scale
			setSize(s.Width, s.Height)
		}
	}
	if isStretched { // any other change of size counts as part of the stretch
		aspect *= width * float64(resultSize.Y) / (height * float64(resultSize.X))
	}
	return aspect
}
