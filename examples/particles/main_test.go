package main

import (
	"image"
	"testing"

	"github.com/glcuda/glcuda/gltex"
	"github.com/glcuda/glcuda/internal/testutil/gltest"
)

// After half a second the fastest particle is at y = -0.9 + 2.6·0.5 - 0.27, and the widest at x = ±0.25.
func TestRender_ParticlesRise(t *testing.T) {
	gltest.EachRoute(t, func(t *testing.T, bridge *gltex.Bridge) {
		img, err := render(bridge, 1000, 15)
		if err != nil {
			t.Fatal(err)
		}
		var lit image.Rectangle
		for y := range 256 {
			for x := range 256 {
				if _, _, blue, _ := img.At(x, y).RGBA(); blue > 0 {
					lit = lit.Union(image.Rect(x, y, x+1, y+1))
				}
			}
		}
		inner, outer := image.Rect(98, 113, 158, 200), image.Rect(95, 110, 161, 244)
		if !inner.In(lit) || !lit.In(outer) {
			t.Errorf("the particles cover %v, expected between %v and %v", lit, inner, outer)
		}
	})
}
