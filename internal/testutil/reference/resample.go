package reference

import (
	"cmp"
	"math"

	"github.com/glcuda/glcuda/stage"
)

func resize(p Image, s *stage.Resize) Image {
	aspect := float64(p.Width) / float64(p.Height)
	width := cmp.Or(s.Width, max(int(math.Round(float64(s.Height)*aspect)), 1))
	height := cmp.Or(s.Height, max(int(math.Round(float64(s.Width)/aspect)), 1))
	// Rows are counted from the top, as in image tools, which decides the ties of Nearest.
	return resizeRows(resizeRows(p, width, s.Filter).flipped().transposed(), height, s.Filter).transposed().flipped().Map(Pixel.clampAlpha)
}

func resizeRows(p Image, width int, filter stage.Filter) Image {
	if filter == stage.Nearest {
		return Generate(width, p.Height, func(x, y int) Pixel { return p.At((2*x+1)*p.Width/(2*width), y) })
	}
	type tap struct {
		source int
		weight float64
	}
	step := float64(p.Width) / float64(width)
	stretch, taps := max(step, 1), make([][]tap, width)
	for x := range taps {
		left, right := float64(x)*step, float64(x+1)*step
		for i := math.Floor(left - 3*stretch); i < right+3*stretch; i++ {
			weight := max(min(right, i+1)-max(left, i), 0)
			if filter != stage.Area {
				weight = interpolant(filter, math.Abs(i+0.5-(left+right)/2)/stretch)
			}
			if weight != 0 {
				taps[x] = append(taps[x], tap{int(i), weight})
			}
		}
	}
	return Generate(width, p.Height, func(x, y int) Pixel {
		sum, total := Pixel{}, 0.0
		for _, t := range taps[x] {
			sum, total = sum.Plus(p.At(t.source, y), t.weight), total+t.weight
		}
		return sum.Times(1 / total)
	})
}

func interpolant(filter stage.Filter, x float64) float64 {
	const b, c = 0, 0.5 // Catmull-Rom, among Mitchell and Netravali's cubics
	switch {
	case filter == stage.Bilinear:
		return max(1-x, 0)
	case filter == stage.Lanczos && x < 3:
		return sinc(x) * sinc(x/3)
	case filter == stage.Cubic && x < 1:
		return ((12-9*b-6*c)*x*x*x + (-18+12*b+6*c)*x*x + (6 - 2*b)) / 6
	case filter == stage.Cubic && x < 2:
		return ((-b-6*c)*x*x*x + (6*b+30*c)*x*x + (-12*b-48*c)*x + (8*b + 24*c)) / 6
	}
	return 0
}

func sinc(x float64) float64 {
	if x == 0 {
		return 1
	}
	return math.Sin(math.Pi*x) / (math.Pi * x)
}

// lens is Brown's radial model, zoomed until the outermost point of the border just fits.
func lens(p Image, s *stage.Lens) Image {
	halfWidth, halfHeight := float64(p.Width)/2, float64(p.Height)/2
	distortion := func(dx, dy float64) float64 {
		r := math.Hypot(dx, dy) / math.Hypot(halfWidth, halfHeight)
		return 1 + float64(s.Distortion)*r*r
	}
	outermost := max(distortion(halfWidth, halfHeight), distortion(halfWidth, 0), distortion(0, halfHeight))
	return p.generate(func(x, y int) (c Pixel) {
		dx, dy := float64(x)+0.5-halfWidth, float64(y)+0.5-halfHeight
		for i, direction := range [4]float64{1, 0, -1, 0} {
			scale := distortion(dx, dy) / outermost * (1 + direction*float64(s.Aberration))
			c[i] = p.Sample(halfWidth+dx*scale, halfHeight+dy*scale)[i]
		}
		return c
	})
}
