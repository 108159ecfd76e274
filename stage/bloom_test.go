package stage_test

import (
	"math"
	"testing"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/cudart/pixel"
	"github.com/glcuda/glcuda/internal/testutil/reference"
	"github.com/glcuda/glcuda/internal/testutil/stagetest"
	"github.com/glcuda/glcuda/internal/testutil/testdevice"
	"github.com/glcuda/glcuda/stage"
)

// brightSquare is black but for a square of the given side and value, whose bottom left pixel is at (left, bottom).
func brightSquare(s size, left, bottom, side int, value float64) stagetest.Image {
	return stagetest.NewImage(reference.Generate(s.width, s.height, func(x, y int) reference.Pixel {
		if x >= left && x < left+side && y >= bottom && y < bottom+side {
			return reference.Gray(value)
		}
		return reference.Gray(0)
	}), cudart.RGBA32F)
}

func sumRed(image stagetest.Image) float64 { return image.Mean()[0] * float64(len(image.Pixels)) }

func TestBloom_ConservesEnergyAtEverySizeAndBorder(t *testing.T) {
	sizes := []size{{65, 33}, {8, 8}, {9, 23}, {64, 64}, {120, 67}}
	if testing.Short() {
		sizes = sizes[:1]
	} else if testdevice.GPU {
		sizes = append(sizes, size{1920, 1080})
	}
	rig := stagetest.New(t)
	for _, s := range sizes {
		for corner, bloom := range []*stage.Bloom{
			{Strength: 1}, {Strength: 1, Levels: 12, Scatter: 1}, {Strength: 0.5, Threshold: 0.3, Firefly: 0.5}, {Strength: 1, Levels: 2},
		} {
			got := rig.Apply(brightSquare(s, corner%2*(s.width-8), corner/2*(s.height-8), 8, 1), bloom)
			if energy := sumRed(got); !(math.Abs(energy-64) < 64e-5) {
				t.Errorf("%v, corner %d, %+v: red sums to %v, expected 64", s, corner, *bloom, energy)
			}
		}
	}
}

func TestBloom_PreservesConstantImageAtOddSizes(t *testing.T) {
	rig := stagetest.New(t)
	for _, s := range []size{{1, 1}, {33, 17}, {67, 3}} {
		in := stagetest.NewImage(reference.Flat(s.width, s.height, reference.Pixel{100, 0.5, 3, 0.75}), cudart.RGBA32F)
		expectImage(t, "bloom", rig.Apply(in, &stage.Bloom{Strength: 1, Levels: 8}), in.Image, stagetest.Rounding(in.Format))
	}
}

// The scattered energy depends neither on the pixel's value nor on its position among the 2×2 pixels of a texel.
func TestBloom_LimitsEnergyScatteredByFireflies(t *testing.T) {
	rig, bloom := stagetest.New(t), &stage.Bloom{Strength: 1, Levels: 3, Firefly: 16}
	for i, value := range []float64{1e3, 6e4, 1e9, 6e4} {
		x, y := 22+i%2, 22+i/2
		got := rig.Apply(brightSquare(size{48, 48}, x, y, 1, value), bloom)
		got.Set(x, y, got.At(x+1, y))
		if scattered := sumRed(got); scattered < 16 || scattered > 16*1.15 {
			t.Errorf("a pixel of %v scatters %v, expected about 16", value, scattered)
		}
	}
}

// Composited over black, a sprite must have the glow that it has on an opaque black background.
func TestBloom_RaisesCoverageWithGlow(t *testing.T) {
	rig, bloom := stagetest.New(t), &stage.Bloom{Strength: 0.5}
	opaque := brightSquare(size{64, 64}, 24, 24, 16, 1)
	expected := rig.Apply(opaque, bloom)
	for _, alpha := range []pixel.Alpha{pixel.Straight, pixel.Premultiplied} {
		sprite := stagetest.NewImage(opaque.Map(func(c reference.Pixel) reference.Pixel { return c.Times(c[0]) }), cudart.RGBA8)
		sprite.Color.Alpha = alpha
		got := rig.Apply(sprite, bloom)
		if got.At(42, 32)[3] == 0 || got.At(32, 32)[3] != 1 {
			t.Errorf("%v: alpha is %v in the glow and %v in the sprite, expected above 0 and 1", alpha, got.At(42, 32)[3], got.At(32, 32)[3])
		}
		overBlack := reference.Convert(got.Image, sprite.Color.Resolve(false), pixel.Color{Encoding: pixel.Linear, Alpha: pixel.Premultiplied})
		overBlack = overBlack.Map(func(c reference.Pixel) reference.Pixel { return reference.Pixel{c[0], c[1], c[2], 1} })
		// Half a code of sRGB is at most 1.14/255 in linear RGB.
		expectImage(t, alpha.String(), stagetest.Image{Image: overBlack, Format: cudart.RGBA32F}, expected.Image, stagetest.Tolerance{Absolute: 1.2 / 255})
	}
}

func TestBloom_TakesFivePassesInFilmChain(t *testing.T) {
	rig := stagetest.New(t)
	rig.Apply(stagetest.Noise(9, 5, cudart.RGBA16F), parseChain(t, "bloom grade tonemap(curve=agx) vignette grain dither")...)
	if count := countPasses(rig); count != 5 {
		t.Errorf("the chain takes %d passes, expected 5:\n%s", count, rig.Explain())
	}
}

// A lamp glows in images of three sizes. Their means over 6×6 cells are compared.
func TestBloom_RadiusKeepsLookAcrossSizes(t *testing.T) {
	const cells = 6
	rig := stagetest.New(t)
	measure := func(side int, bloom stage.Bloom) (means [cells * cells]float64) {
		lamp := shape(func(x, y float64) reference.Pixel {
			if int(x*cells) == 2 && int(y*cells) == 2 {
				return reference.Gray(1)
			}
			return reference.Gray(0)
		})
		for i, c := range rig.Apply(lamp.scaled(float64(side)).rasterize(side, side, 1), &bloom).Pixels {
			means[i/side*cells/side*cells+i%side*cells/side] += c[0] * cells * cells / float64(side*side)
		}
		return means
	}
	// difference is the fraction of the lamp's energy that lies in other cells at another size.
	difference := func(side int, bloom stage.Bloom) (sum float64) {
		small := measure(96, bloom)
		for i, mean := range measure(side, bloom) {
			sum += math.Abs(mean-small[i]) / 2
		}
		return sum
	}
	for _, side := range []int{192, 288} {
		relative, fixed := difference(side, stage.Bloom{Strength: 1, Levels: 3, Radius: 1.0 / 6}), difference(side, stage.Bloom{Strength: 1, Levels: 3})
		if relative > 0.03 || fixed < 0.15 {
			t.Errorf("at %d pixels, %.3f of the energy moves with a radius and %.3f without; expected under 0.03 and over 0.15", side, relative, fixed)
		}
	}
}
