package reference

import (
	"cmp"
	"math"

	"github.com/glcuda/glcuda/stage"
)

// canvas is an upright image that extends without end: y counts down, and pixel i has its center at i.
type canvas struct {
	image  Image
	border stage.Border
	fill   Pixel // premultiplied
}

func newCanvas(p Image, border stage.Border, color [4]float32, hasCoverage bool) canvas {
	fill := Pixel{float64(color[0]), float64(color[1]), float64(color[2]), 1}
	if hasCoverage {
		fill = fill.Times(float64(color[3]))
	}
	return canvas{p.flipped(), border, fill}
}

// foldIndex steps an index back into the image, one reflection or period at a time.
func (c canvas) foldIndex(i, count int) int {
	for i < 0 || i >= count {
		switch {
		case c.border == stage.BorderClamp || count == 1:
			i = min(max(i, 0), count-1)
		case c.border == stage.BorderWrap:
			i -= count * cmp.Compare(i, 0)
		case c.border == stage.BorderReflect:
			i = min(max(-1-i, i), 2*count-1-i)
		default:
			i = min(max(-i, i), 2*count-2-i)
		}
	}
	return i
}

func (c canvas) at(x, y int) Pixel {
	if c.border <= stage.BorderConstant && (x < 0 || y < 0 || x >= c.image.Width || y >= c.image.Height) {
		return c.fill
	}
	return c.image.At(c.foldIndex(x, c.image.Width), c.foldIndex(y, c.image.Height))
}

func (c canvas) interpolate(x, y float64, filter stage.Interpolation) (sum Pixel) {
	if filter == stage.InterpolateNearest {
		return c.at(int(math.Floor(x+0.5)), int(math.Floor(y+0.5)))
	}
	kernel := map[stage.Interpolation]stage.Filter{stage.InterpolateLinear: stage.Bilinear, stage.InterpolateCubic: stage.Cubic}[filter]
	for j := math.Floor(y) - 1; j <= y+2; j++ {
		for i := math.Floor(x) - 1; i <= x+2; i++ {
			sum = sum.Plus(c.at(int(i), int(j)), interpolant(kernel, math.Abs(i-x))*interpolant(kernel, math.Abs(j-y)))
		}
	}
	return sum.clampAlpha()
}

// generateUpright is Generate with y counting down.
func generateUpright(width, height int, f func(x, y int) Pixel) Image {
	return Generate(width, height, f).flipped()
}

// describeGeometry returns the effect of a stage that reads a canvas, or nil. Each works on premultiplied linear color.
func describeGeometry(s stage.Stage, hasCoverage bool) func(Image) Image {
	switch s := s.(type) {
	case *stage.Crop:
		return func(p Image) Image {
			return crop(p, s.X, s.Y, cmp.Or(s.Width, p.Width-s.X), cmp.Or(s.Height, p.Height-s.Y))
		}
	case *stage.Pad:
		return func(p Image) Image { return pad(p, s, hasCoverage) }
	case *stage.Flip:
		if s.Axis == stage.Vertical {
			return Image.flipped
		}
		return func(p Image) Image { return p.transposed().flipped().transposed() }
	case *stage.Rotate:
		return func(p Image) Image { return rotate(newCanvas(p, s.Border, s.Color, hasCoverage), s) }
	case *stage.Warp:
		return func(p Image) Image { return warp(newCanvas(p, s.Border, s.Color, hasCoverage), s) }
	case *stage.Convolve:
		return func(p Image) Image {
			return correlate(newCanvas(p, cmp.Or(s.Border, stage.BorderClamp), s.Color, hasCoverage), s)
		}
	}
	return nil
}

func crop(p Image, left, top, width, height int) Image {
	return generateUpright(width, height, func(x, y int) Pixel { return p.At(left+x, p.Height-1-top-y) })
}

func pad(p Image, s *stage.Pad, hasCoverage bool) Image {
	c := newCanvas(p, s.Border, s.Color, hasCoverage)
	return generateUpright(s.Left+p.Width+s.Right, s.Top+p.Height+s.Bottom, func(x, y int) Pixel { return c.at(x-s.Left, y-s.Top) })
}

// resizeToFit is resize with the stage's Fit.
func resizeToFit(p Image, s *stage.Resize, hasCoverage bool) Image {
	if s.Fit == stage.Stretch || s.Width == 0 || s.Height == 0 {
		return resize(p, s)
	}
	round := func(side int, scale float64) int { return max(int(math.Round(float64(side)*scale)), 1) }
	xScale, yScale := float64(s.Width)/float64(p.Width), float64(s.Height)/float64(p.Height)
	if s.Fit == stage.Cover {
		width, height := round(s.Width, 1/max(xScale, yScale)), round(s.Height, 1/max(xScale, yScale))
		return resize(crop(p, (p.Width-width)/2, (p.Height-height)/2, width, height), s)
	}
	p = resize(p, &stage.Resize{Width: round(p.Width, min(xScale, yScale)), Height: round(p.Height, min(xScale, yScale)), Filter: s.Filter})
	x, y := s.Width-p.Width, s.Height-p.Height
	return pad(p, &stage.Pad{Left: x / 2, Right: x - x/2, Top: y / 2, Bottom: y - y/2, Color: s.Color}, hasCoverage)
}

func rotate(c canvas, s *stage.Rotate) Image {
	sin, cos := math.Sincos(float64(s.Degrees) * math.Pi / 180)
	turn, size := complex(cos, sin), complex(float64(c.image.Width), float64(c.image.Height))
	width, height := real(size), imag(size)
	if !s.KeepSize {
		width, height = math.Round(math.Abs(cos*width)+math.Abs(sin*height)), math.Round(math.Abs(sin*width)+math.Abs(cos*height))
	}
	// With y counting down, multiplying by turn goes clockwise, and so from the output back to the input.
	return generateUpright(int(width), int(height), func(x, y int) Pixel {
		source := complex(float64(x)-(width-1)/2, float64(y)-(height-1)/2)*turn + (size-(1+1i))/2
		return c.interpolate(real(source), imag(source), s.Filter)
	})
}

// warp is for an Inverse matrix, and does not antialias.
func warp(c canvas, s *stage.Warp) Image {
	if !s.Inverse {
		panic("Warp has a reference only if Inverse is set")
	}
	m := [9]float32{8: 1}
	copy(m[:], s.Matrix)
	return generateUpright(cmp.Or(s.Width, c.image.Width), cmp.Or(s.Height, c.image.Height), func(x, y int) Pixel {
		row := func(i int) float64 {
			return float64(m[3*i])*float64(x) + float64(m[3*i+1])*float64(y) + float64(m[3*i+2])
		}
		return c.interpolate(row(0)/row(2), row(1)/row(2), s.Filter)
	})
}

func correlate(c canvas, s *stage.Convolve) Image {
	width, total := cmp.Or(s.Width, int(math.Sqrt(float64(len(s.Weights))))), 0.0
	for _, w := range s.Weights {
		total += float64(w)
	}
	return generateUpright(c.image.Width, c.image.Height, func(x, y int) (sum Pixel) {
		for i, w := range s.Weights {
			sum = sum.Plus(c.at(x+i%width-width/2, y+i/width-len(s.Weights)/width/2), float64(w))
		}
		if s.Normalize {
			sum = sum.Times(1 / total)
		} else if math.Abs(total-1) > 1e-3 {
			sum[3] = c.at(x, y)[3]
		}
		return sum.RGB(func(v float64) float64 { return v + float64(s.Offset) }).clampAlpha()
	})
}
