package stage_test

import (
	"errors"
	"fmt"
	"math"
	"testing"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/internal/testutil/reference"
	"github.com/glcuda/glcuda/internal/testutil/stagetest"
	"github.com/glcuda/glcuda/stage"
)

func TestUpscale_HasLowerErrorThanLanczos(t *testing.T) {
	scene, rig := overlappingShapes(48), stagetest.New(t)
	in := scene.rasterize(48, 48, 8)
	for _, side := range []int{72, 96} {
		expected := scene.scaled(float64(side)/48).rasterize(side, side, 4).Image
		got := rootMeanSquare(rig.Apply(in, &stage.Upscale{Width: side, Sharpness: 0.5}).Image, expected)
		lanczos := rootMeanSquare(in.Reference(&stage.Resize{Width: side, Filter: stage.Lanczos}), expected)
		t.Logf("RMS errors at %d pixels: upscale %.4f, Lanczos %.4f", side, got, lanczos)
		if got > 0.9*lanczos {
			t.Errorf("at %d pixels the RMS error is %.4f, expected at most 0.9 times Lanczos's %.4f", side, got, lanczos)
		}
	}
}

func TestUpscale_StaysWithinNeighbors(t *testing.T) {
	in, rig := stagetest.Noise(35, 19, cudart.RGBA32F), stagetest.New(t)
	for _, s := range []size{{35, 19}, {36, 19}, {35, 40}, {81, 37}} {
		got := rig.Apply(in, &stage.Upscale{Width: s.width, Height: s.height, Sharpness: 1})
		expectNear(t, fmt.Sprint(s), got, reference.Generate(s.width, s.height, func(x, y int) (clamped reference.Pixel) {
			left, bottom := ((2*x+1)*in.Width+s.width)/(2*s.width)-1, ((2*y+1)*in.Height+s.height)/(2*s.height)-1
			for channel := range clamped {
				low, high := math.Inf(1), math.Inf(-1)
				for i := range 9 {
					v := in.At(left+1-i%3, bottom+1-i/3)[channel]
					low, high = min(low, v), max(high, v)
				}
				clamped[channel] = min(max(got.At(x, y)[channel], low), high)
			}
			return clamped
		}), 1e-6)
	}
}

func TestUpscale_KeepsSmoothImages(t *testing.T) {
	scene := shape(func(x, y float64) reference.Pixel { return reference.Pixel{x / 40, y / 40, 0.5 + (x-y)/80, 1} })
	got := stagetest.New(t).Apply(scene.rasterize(40, 24, 1), &stage.Upscale{Width: 100, Sharpness: 0.5})
	// The tolerance is a tenth of the step between two input pixels.
	expectNear(t, "a ramp", crop(got, 5, 5, 90, 50), crop(scene.scaled(2.5).rasterize(100, 60, 1), 5, 5, 90, 50).Image, 0.1/40)
}

func TestUpscale_SharpnessSteepensEdges(t *testing.T) {
	soft := shape(func(x, _ float64) reference.Pixel { return reference.Gray(0.5 + 0.4*math.Tanh((x-6)/1.2)) }).rasterize(12, 4, 1)
	rig := stagetest.New(t)
	expectNear(t, "the same size without sharpening", rig.Apply(soft, &stage.Upscale{}), soft.Image, 0)
	for _, factor := range []int{1, 2} {
		previous := 0.0
		for _, sharpness := range []float32{0, 0.5, 1} {
			got := rig.Apply(soft, &stage.Upscale{Width: 12 * factor, Sharpness: sharpness})
			rise := got.At(7*factor-1, 2)[0] - got.At(5*factor, 2)[0]
			if rise < 1.02*previous {
				t.Errorf("at factor %d and sharpness %v the edge rises by %v, expected more than %v", factor, sharpness, rise, previous)
			}
			previous = rise
		}
	}
}

func TestUpscale_RejectsSmallerOutput(t *testing.T) {
	for _, s := range []stage.Stage{&stage.Upscale{Width: 24}, &stage.Upscale{Width: 50, Height: 20}, &stage.TAA{Height: 20}} {
		rig := stagetest.New(t, s)
		frame := staticScene().upload(rig)
		if _, err := rig.Run(rig.Stream, frame); !errors.Is(err, cudart.ErrInvalid) {
			t.Errorf("%+v: the error is %v, expected ErrInvalid", s, err)
		}
	}
}
