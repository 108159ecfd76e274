package reference

import (
	"cmp"
	"math"

	"github.com/glcuda/glcuda/stage"
)

// fxaaSearch is the distance of each step of the search for the end of an edge.
var fxaaSearch = []float64{1, 2, 3, 4, 6, 8, 10, 12, 20, 28}

// fxaa follows the quality variant of Timothy Lottes's FXAA 3.11. A pixel for which
// one of its decisions is within the rounding error of a float32 is NaN.
func fxaa(p Image, s *stage.FXAA) Image {
	transposed := p.transposed()
	return p.generate(func(x, y int) Pixel {
		var d decisions
		luma := func(dx, dy int) float64 { return fxaaLuma(p.At(x+dx, y+dy)) }
		high := max(luma(0, 0), luma(1, 0), luma(-1, 0), luma(0, 1), luma(0, -1))
		contrast := high - min(luma(0, 0), luma(1, 0), luma(-1, 0), luma(0, 1), luma(0, -1))
		c := p.At(x, y)
		if !d.less(contrast, max(float64(cmp.Or(s.Floor, 0.0312)), high*float64(cmp.Or(s.Threshold, 0.125)))) {
			var curvatureX, curvatureY, around float64
			for i, weight := range [3]float64{1, 2, 1} {
				curvatureX += weight * math.Abs(luma(-1, i-1)-2*luma(0, i-1)+luma(1, i-1))
				curvatureY += weight * math.Abs(luma(i-1, -1)-2*luma(i-1, 0)+luma(i-1, 1))
				around += weight * (luma(i-1, -1) + 2*luma(i-1, 0) + luma(i-1, 1))
			}
			detail := smoothstep(math.Abs((around-4*luma(0, 0))/12-luma(0, 0)) / contrast)
			least := detail * detail * float64(s.Subpixel)
			if d.less(curvatureY, curvatureX) {
				c = d.blendHorizontalEdge(transposed, y, x, least)
			} else {
				c = d.blendHorizontalEdge(p, x, y, least)
			}
		}
		if d.ambiguous {
			return c.Times(math.NaN())
		}
		return c
	})
}

func fxaaLuma(c Pixel) float64 { return clamp01(0.299*c[0] + 0.587*c[1] + 0.114*c[2]) }

type decisions struct{ ambiguous bool }

func (d *decisions) less(a, b float64) bool {
	d.ambiguous = d.ambiguous || math.Abs(a-b) < 2e-5
	return a < b
}

func (d *decisions) blendHorizontalEdge(p Image, x, y int, least float64) Pixel {
	own, across := fxaaLuma(p.At(x, y)), y-1
	if d.less(math.Abs(fxaaLuma(p.At(x, y-1))-own), math.Abs(fxaaLuma(p.At(x, y+1))-own)) {
		across = y + 1
	}
	step := fxaaLuma(p.At(x, across)) - own
	end := func(direction float64) (distance, change float64) {
		for _, distance = range fxaaSearch {
			change = fxaaLuma(p.Sample(float64(x)+0.5+direction*distance, float64(y+across+1)/2)) - (own + step/2)
			if !d.less(math.Abs(change), math.Abs(step)/4) {
				break
			}
		}
		return distance, change
	}
	left, leftChange := end(-1)
	right, change := end(1)
	if left < right {
		change = leftChange
	}
	// Only the side of the edge that the nearer end steps toward is covered by the other.
	blend := 0.0
	if left != right && d.less(change, 0) == (step < 0) {
		blend = 0.5 - min(left, right)/(left+right)
	}
	return p.At(x, y).Mix(p.At(x, across), max(blend, least))
}
