package main

import (
	"image"
	"image/color"
	"image/draw"
	"strings"
	"testing"

	"github.com/glcuda/glcuda/internal/testutil/expect"
	"github.com/glcuda/glcuda/internal/testutil/gltest"
)

func TestHalftone_FusesIntoOnePass(t *testing.T) {
	gray := image.NewRGBA(image.Rect(0, 0, 96, 96))
	draw.Draw(gray, gray.Rect, image.NewUniform(color.Gray{188}), image.Point{}, draw.Src)
	img, plan, err := render(gltest.Bridge(t), gray)
	expect.OK(t, err)
	if expect.Text(t, plan, "vignette + halftone + dither"); strings.Contains(plan, "pass 2") {
		t.Errorf("the stages did not fuse:\n%s", plan)
	}
	counts := map[uint8]int{}
	for i := range 24 * 24 {
		counts[color.GrayModel.Convert(img.At(36+i%24, 36+i/24)).(color.Gray).Y]++
	}
	if counts[0] < 24*24/3 || counts[255] < 24*24/3 {
		t.Errorf("half the luminance gives %d black and %d white pixels of %d", counts[0], counts[255], 24*24)
	}
}
