package stage_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/internal/testutil/reference"
	"github.com/glcuda/glcuda/internal/testutil/stagetest"
	"github.com/glcuda/glcuda/pipeline/engine"
	"github.com/glcuda/glcuda/stage"
)

// covariance is that of the red of two images, the second shifted.
func covariance(a, b reference.Image, dx, dy int) float64 {
	meanA, meanB := a.Mean()[0], b.Mean()[0]
	return reference.Generate(a.Width-dx, a.Height-dy, func(x, y int) reference.Pixel {
		return reference.Gray((a.At(x, y)[0] - meanA) * (b.At(x+dx, y+dy)[0] - meanB))
	}).Mean()[0]
}

func TestGrain_IsWhiteTriangularAndMonochrome(t *testing.T) {
	const amount, variance = 0.5, 0.5 * 0.5 / 6
	rig, color := stagetest.New(t, &stage.Grain{Amount: amount}), reference.Pixel{1, 2, 0.25, 0.5}
	in := rig.Upload(stagetest.NewImage(reference.Flat(67, 61, color), cudart.RGBA32F))
	frame := func(seed uint32) stagetest.Image { return rig.Frame(engine.Frame{Color: in, Seed: seed}) }
	first, second := frame(0), frame(1)

	within := first.Map(func(c reference.Pixel) reference.Pixel { return color.Scale(min(max(c[0], 1-amount), 1+amount)) })
	expectImage(t, "one gain for all channels, within the amount", first, within, exact)
	expectImage(t, "the same seed again", frame(0), first.Image, exact)

	errorOfMean := 4 / math.Sqrt(float64(len(first.Pixels))) // four standard errors
	if mean := first.Mean()[0]; math.Abs(mean-1) > errorOfMean*math.Sqrt(variance) {
		t.Errorf("the mean gain is %v, expected 1", mean)
	}
	for dy := range 3 {
		for dx := range 3 {
			expected := 0.0
			if dx+dy == 0 {
				expected = 1
			}
			if got := covariance(first.Image, first.Image, dx, dy) / variance; math.Abs(got-expected) > errorOfMean*(1+expected/4) {
				t.Errorf("the correlation at (%d, %d) is %.3f, expected %v", dx, dy, got, expected)
			}
			if got := covariance(second.Image, first.Image, dx, dy) / variance; math.Abs(got) > errorOfMean {
				t.Errorf("the correlation with the next seed at (%d, %d) is %.3f, expected 0", dx, dy, got)
			}
		}
	}
}

// Noise depends on a pixel's position alone, so each format and size must show a corner of the same pattern.
func TestGrain_IsIndependentOfFormatAndSize(t *testing.T) {
	rig, grain := stagetest.New(t), &stage.Grain{Amount: 0.8}
	gains := rig.Apply(stagetest.NewImage(reference.Flat(127, 67, reference.Gray(1)), cudart.RGBA32F), grain)
	for i, format := range stagetest.Formats {
		in := stagetest.Noise(thinSizes[i%3].width, thinSizes[i%3].height, format)
		expected := reference.Generate(in.Width, in.Height, func(x, y int) reference.Pixel {
			gain := gains.At(x, y)[0]
			if format.IsFloat() {
				return in.At(x, y).Scale(gain)
			}
			return in.At(x, y).RGB(reference.DecodeSRGB).Scale(gain).RGB(reference.EncodeSRGB)
		})
		expectImage(t, "grain", rig.Apply(in, grain), expected, stagetest.Rounding(format))
	}
}

func TestDither_PreservesMeanBetweenCodes(t *testing.T) {
	for _, c := range []struct {
		format     cudart.Format
		bits, last int
	}{{cudart.RGBA8, 0, 255}, {cudart.RGBA16, 0, 65535}, {cudart.R8, 0, 255}, {cudart.RGBA32F, 0, 255}, {cudart.RG16, 6, 63}, {cudart.RGBA16F, 5, 31}} {
		rig := stagetest.New(t, &stage.Dither{Bits: c.bits})
		for _, code := range []float64{0.25, 3.5, 20.9} {
			in := stagetest.NewImage(reference.Flat(33, 18, reference.Gray(reference.DecodeSRGB(code/float64(c.last)))), cudart.RGBA32F)
			displayed := rig.Frame(engine.Frame{Color: rig.Upload(in), Format: c.format, Seed: 7}).Map(func(p reference.Pixel) reference.Pixel {
				if c.format.IsFloat() {
					p = p.RGB(reference.EncodeSRGB)
				}
				return p.Scale(float64(c.last)).RGB(math.Round)
			})
			label := fmt.Sprintf("%v, bits=%d, code %v", c.format, c.bits, code)
			if slices.ContainsFunc(displayed.Pixels, func(p reference.Pixel) bool { return math.Abs(p[0]-code) >= 1 || p[3] != 1 }) {
				t.Errorf("%s: a pixel is not one of the two nearest codes, or its alpha changed", label)
			}
			// White noise would deviate by 0.06 in a block of this size.
			for left := 0; left < 32; left += 8 {
				if mean := reference.Generate(8, 8, func(x, y int) reference.Pixel { return displayed.At(left+x, y) }).Mean()[0]; math.Abs(mean-code) > 0.05 {
					t.Errorf("%s: 8×8 pixels have the mean %.3f", label, mean)
				}
			}
		}
	}
}

func TestDither_IsAppliedOnceAtOutput(t *testing.T) {
	rig, in := stagetest.New(t), stagetest.Noise(21, 9, cudart.RGBA8)
	expected := rig.Apply(in, parseChain(t, "sharpen exposure(stops=-1) dither")...)
	for _, text := range []string{"dither sharpen exposure(stops=-1)", "dither sharpen dither exposure(stops=-1) dither"} {
		expectImage(t, text, rig.Apply(in, parseChain(t, text)...), expected.Image, exact)
	}
	if plain := rig.Apply(in, parseChain(t, "sharpen exposure(stops=-1)")...); slices.Equal(plain.Pixels, expected.Pixels) {
		t.Error("dither changed nothing")
	}
}
