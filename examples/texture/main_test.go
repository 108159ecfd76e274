package main

import (
	"image/color"
	"testing"

	"github.com/glcuda/glcuda/gltex"
	"github.com/glcuda/glcuda/internal/testutil/gltest"
)

func TestRender_DrawsRings(t *testing.T) {
	gltest.EachRoute(t, func(t *testing.T, bridge *gltex.Bridge) {
		img, err := render(bridge)
		if err != nil {
			t.Fatal(err)
		}
		light, dark := color.RGBA{250, 160, 40, 255}, color.RGBA{125, 80, 20, 255}
		for radius, expected := range map[int]color.RGBA{0: light, 24: dark, 40: light, 120: dark} {
			if got := img.At(128+radius, 64); got != expected {
				t.Errorf("%d pixels from the center the color is %v, expected %v", radius, got, expected)
			}
		}
	})
}
