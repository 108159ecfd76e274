package main

import (
	"image"
	"math"
	"testing"

	"github.com/glcuda/glcuda/internal/testutil/expect"
	"github.com/glcuda/glcuda/internal/testutil/gltest"
)

func TestRender_Converges(t *testing.T) {
	bridge := gltest.Bridge(t)
	trace := func(paths uint) *image.RGBA { return expect.Must(render(bridge, 32, 18, paths))(t).(*image.RGBA) }
	best := trace(128)
	noise := func(img *image.RGBA) (sum float64) {
		for i, code := range img.Pix {
			sum += math.Abs(float64(code) - float64(best.Pix[i]))
		}
		return sum
	}
	if few, many := noise(trace(2)), noise(trace(32)); many > few/2 || many == 0 {
		t.Errorf("the noise is %v after 2 paths and %v after 32", few, many)
	}
	if sky, ball := best.RGBAAt(16, 0), best.RGBAAt(7, 8); sky.B <= sky.R || ball.R/2 < ball.B {
		t.Errorf("the sky is %v and the red ball %v", sky, ball)
	}
}
