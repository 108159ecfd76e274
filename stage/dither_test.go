package stage_test

import (
	"testing"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/cudart/pixel"
	"github.com/glcuda/glcuda/internal/testutil/reference"
	"github.com/glcuda/glcuda/internal/testutil/stagetest"
	"github.com/glcuda/glcuda/stage"
)

func TestDither_AgreesOnLinearAndEncodedOutput(t *testing.T) {
	rig := stagetest.New(t)
	ramp := reference.Generate(400, 8, func(x, _ int) reference.Pixel { return reference.Gray(float64(x*x) / 140000) })
	encoded := stagetest.NewImage(ramp, cudart.RGBA32F)
	encoded.Color.Encoding = pixel.SRGB
	decode := func(im stagetest.Image) reference.Image {
		return reference.Generate(im.Width, im.Height, func(x, y int) reference.Pixel {
			c := im.At(x, y)
			return reference.Pixel{reference.DecodeSRGB(c[0]), reference.DecodeSRGB(c[1]), reference.DecodeSRGB(c[2]), c[3]}
		})
	}
	got := rig.Apply(stagetest.NewImage(decode(encoded), cudart.RGBA32F), &stage.Dither{})
	if err := stagetest.Compare(got, decode(rig.Apply(encoded, &stage.Dither{})), stagetest.Rounding(cudart.RGBA32F)); err != nil {
		t.Error(err)
	}
}
