package stage_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/cudart/pixel"
	"github.com/glcuda/glcuda/internal/testutil/reference"
	"github.com/glcuda/glcuda/internal/testutil/stagetest"
	"github.com/glcuda/glcuda/stage"
)

// applyDeband rounds sRGB values to 8 bits, debands them in an encoding, and returns sRGB values.
func applyDeband(rig *stagetest.Rig, p reference.Image, encoding pixel.Encoding) stagetest.Image {
	encoded, stored := pixel.Color{Encoding: pixel.SRGB}, pixel.Color{Encoding: encoding}
	in := stagetest.NewImage(reference.Convert(stagetest.NewImage(p, cudart.RGBA8).Image, encoded, stored), cudart.RGBA32F)
	in.Color = stored
	out := rig.Apply(in, &stage.Deband{})
	out.Image = reference.Convert(out.Image, out.Color.Resolve(true), encoded)
	return out
}

func TestDeband_RestoresRamp(t *testing.T) {
	rig := stagetest.New(t)
	ramp := reference.Generate(80, 56, func(x, y int) reference.Pixel {
		codes := float64(x)/14 + float64(y)/37
		return reference.Pixel{4.3, 70.6, 230.1, 255}.RGB(func(v float64) float64 { return v + codes }).Times(1.0 / 255)
	})
	measure := func(p stagetest.Image) float64 {
		return rootMeanSquare(crop(p, 12, 12, 56, 32).Image, crop(stagetest.Image{Image: ramp}, 12, 12, 56, 32).Image)
	}
	banded := measure(stagetest.NewImage(ramp, cudart.RGBA8))
	for _, encoding := range []pixel.Encoding{pixel.SRGB, pixel.Linear} {
		got := measure(applyDeband(rig, ramp, encoding))
		t.Logf("%v: the RMS error is %.2f times the banded ramp's", encoding, got/banded)
		if !(got < 0.55*banded) {
			t.Errorf("%v: the RMS error is %.3g, expected under 0.55 times the banded ramp's %.3g", encoding, got, banded)
		}
	}
}

// The steps are 5 codes, in one channel at a time.
func TestDeband_KeepsEdges(t *testing.T) {
	rig := stagetest.New(t)
	for _, base := range []float64{2, 30, 240} {
		edges := reference.Generate(41, 22, func(x, y int) reference.Pixel {
			step := func(v int) float64 { return base + 5*math.Mod(float64(v), 2) }
			return reference.Pixel{step(x / 7), step(y / 5), step((x + y) / 9), 255}.Times(1.0 / 255)
		})
		for _, encoding := range []pixel.Encoding{pixel.SRGB, pixel.Linear} {
			expectNear(t, fmt.Sprint(encoding, " at code ", base), applyDeband(rig, edges, encoding), edges, 1e-5)
		}
	}
}
