package stage_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/cudart/pixel"
	"github.com/glcuda/glcuda/internal/testutil/reference"
	"github.com/glcuda/glcuda/internal/testutil/stagetest"
	"github.com/glcuda/glcuda/pipeline/engine"
	"github.com/glcuda/glcuda/stage"
	"github.com/glcuda/glcuda/stage/cube"
)

var (
	hdr10Color    = pixel.Color{Encoding: pixel.PQ, Primaries: pixel.BT2020, Peak: 1000}
	managedColors = []pixel.Color{
		{Encoding: pixel.SRGB, Primaries: pixel.P3}, {Encoding: pixel.BT1886, Primaries: pixel.BT2020}, {Encoding: pixel.Gamma, Gamma: 1.8},
		{Encoding: pixel.Linear, Primaries: pixel.AP0}, {Encoding: pixel.PQ, Primaries: pixel.BT2020},
		{Encoding: pixel.HLG, Primaries: pixel.BT2020}, {Encoding: pixel.HLG, Primaries: pixel.BT2020, Peak: 600},
	}
	// pqFitTolerance is the error of the polynomials that stand in for PQ.
	pqFitTolerance = stagetest.Tolerance{Absolute: 1e-5, Relative: 1.5e-3}
)

// newTaggedNoise returns 16-bit noise from 0 to maximum.
func newTaggedNoise(color pixel.Color, maximum float64) stagetest.Image {
	noise := stagetest.Noise(37, 11, cudart.RGBA16).Map(func(c reference.Pixel) reference.Pixel { return c.Scale(maximum) })
	image := stagetest.NewImage(noise, cudart.RGBA16)
	image.Color = color
	return image
}

func TestColor_DecodesEachTransferFunctionAndPrimaries(t *testing.T) {
	rig := stagetest.New(t)
	for _, color := range managedColors {
		in := newTaggedNoise(color, 1)
		got := rig.Frame(engine.Frame{Color: rig.Upload(in), Format: cudart.RGBA32F, OutputColor: pixel.Color{Primaries: color.Primaries}})
		expectImage(t, color.String(), got, in.Map(func(c reference.Pixel) reference.Pixel { return c.Decode(color) }), pqFitTolerance)
		if color.Encoding == pixel.PQ { // the matrix subtracts channels, so a relative tolerance does not hold
			continue
		}
		got = rig.Frame(engine.Frame{Color: rig.Upload(in), Format: cudart.RGBA32F})
		expectImage(t, color.String(), got, in.Map(func(c reference.Pixel) reference.Pixel {
			return c.Decode(color).ConvertPrimaries(color.Primaries, pixel.BT709)
		}), stagetest.Rounding(cudart.RGBA32F))
	}
}

func TestColor_EncodesEachTransferFunctionAndPrimaries(t *testing.T) {
	rig, in := stagetest.New(t), stagetest.Noise(37, 11, cudart.RGBA32F)
	for _, color := range managedColors {
		got := rig.Frame(engine.Frame{Color: rig.Upload(in), Format: cudart.RGBA16, OutputColor: color})
		expectImage(t, color.String(), got, in.Map(func(c reference.Pixel) reference.Pixel {
			return c.ConvertPrimaries(pixel.BT709, color.Primaries).Encode(color)
		}), stagetest.Rounding(cudart.RGBA16))
		if got.Color != color {
			t.Errorf("the result is tagged %v, expected %v", got.Color, color)
		}
	}
}

func TestColor_EmptyChainReturnsItsInput(t *testing.T) {
	rig := stagetest.New(t)
	for _, color := range append([]pixel.Color{hdr10Color}, managedColors...) {
		in := newTaggedNoise(color, 1)
		got := rig.Apply(in)
		if expectImage(t, color.String(), got, in.Image, stagetest.Tolerance{}); got.Color != color {
			t.Errorf("the result is tagged %v, expected %v", got.Color, color)
		}
	}
}

func TestColor_EffectsSeeTheWorkingSpace(t *testing.T) {
	rig, color := stagetest.New(t), pixel.Color{Encoding: pixel.BT1886, Primaries: pixel.BT2020, Alpha: pixel.Straight}
	in, stages := newTaggedNoise(color, 1), parseChain(t, "exposure(stops=-1) box(radius=1) grade(saturation=-0.5)")
	working := in.Map(func(c reference.Pixel) reference.Pixel {
		return c.Decode(color).ConvertPrimaries(pixel.BT2020, pixel.BT709)
	})
	linear := pixel.Color{Encoding: pixel.Linear, Alpha: pixel.Straight}
	expected := reference.Apply(working, linear, linear, stages...).Map(func(c reference.Pixel) reference.Pixel {
		return c.ConvertPrimaries(pixel.BT709, pixel.BT2020).Encode(color)
	})
	expectImage(t, "BT.2020", rig.Apply(in, stages...), expected, stagetest.Rounding(cudart.RGBA16))
}

// mapToDisplay is the reference for HDR content on a display of a resolved color and a peak.
func mapToDisplay(in stagetest.Image, contentPeak float64, display pixel.Color, displayPeak float64) reference.Image {
	return in.Map(func(c reference.Pixel) reference.Pixel {
		c = c.Decode(in.Color).ConvertPrimaries(in.Color.Primaries, display.Primaries)
		return c.CompressRange(display.Primaries, contentPeak, displayPeak).Encode(display)
	})
}

func TestHDR_IsToneMappedToALowerPeakInOnePass(t *testing.T) {
	rig, srgb := stagetest.New(t), pixel.Color{Encoding: pixel.SRGB}
	for _, test := range []struct {
		content, display         pixel.Color
		contentPeak, displayPeak float64
	}{
		{hdr10Color, srgb, 1000, 203},
		{pixel.Color{Encoding: pixel.PQ, Primaries: pixel.BT2020, Peak: 10000}, pixel.Color{Encoding: pixel.SRGB, Primaries: pixel.P3}, 10000, 203},
		{pixel.Color{Encoding: pixel.HLG, Primaries: pixel.BT2020}, srgb, 1000, 203},
		{pixel.Color{Encoding: pixel.PQ, Primaries: pixel.BT2020, Peak: 4000}, pixel.Color{Encoding: pixel.HLG, Primaries: pixel.BT2020}, 4000, 1000},
	} {
		in := newTaggedNoise(test.content, 1)
		got := rig.Frame(engine.Frame{Color: rig.Upload(in), Format: cudart.RGBA8, OutputColor: test.display})
		expectImage(t, fmt.Sprint(test), got, mapToDisplay(in, test.contentPeak, test.display, test.displayPeak), stagetest.Tolerance{Absolute: 1.0 / 255})
		if plan := rig.Explain(); strings.Contains(plan, "pass 2") {
			t.Errorf("expected one pass:\n%s", plan)
		}
	}
}

func TestLUT_ToneMapsHDRIntoItsDomain(t *testing.T) {
	rig, srgb, in := stagetest.New(t), pixel.Color{Encoding: pixel.SRGB}, newTaggedNoise(hdr10Color, 0.75)
	newRamp := func(input, output float32) *cube.Table {
		return &cube.Table{Shaper: &cube.Curve{Max: [3]float32{input, input, input}, Values: [][3]float32{{}, {output, output, output}}}}
	}
	for name, test := range map[string]struct {
		lut      *stage.LUT
		expected reference.Image
	}{
		"SDR identity": {&stage.LUT{Table: newRamp(1, 1)}, mapToDisplay(in, 1000, srgb, 203)},
		"half of a domain that ends at 406 cd/m²": {
			&stage.LUT{Table: newRamp(2, 1), Linear: true},
			mapToDisplay(in, 1000, pixel.Color{}, 406).Map(func(c reference.Pixel) reference.Pixel {
				return c.RGB(func(v float64) float64 { return v / 2 }).Encode(srgb)
			}),
		},
	} {
		rig.Apply(in, test.lut)
		got := rig.Frame(engine.Frame{Color: rig.Upload(in), Format: cudart.RGBA8})
		expectImage(t, name, got, test.expected, stagetest.Tolerance{Absolute: 1.0 / 255})
	}
}

func TestHDR_MeasuredPeakRisesAtOnceAndDecays(t *testing.T) {
	rig, color, srgb := stagetest.New(t), pixel.Color{Encoding: pixel.PQ, Primaries: pixel.BT2020}, pixel.Color{Encoding: pixel.SRGB}
	for _, frame := range []struct{ time, largest, expectedPeak float64 }{
		{0, 0.9, 0.9}, {0, 0.7, 0.7}, {0, 0.5, 0.5}, {1, 0.9, 0.9}, {2, 0.7, 0.7 + 0.2/math.E},
	} {
		in := newTaggedNoise(color, frame.largest-0.1)
		in.Set(in.Width-1, in.Height-1, reference.Pixel{0, 0, math.Round(frame.largest*65535) / 65535, 1})
		got := rig.Frame(engine.Frame{Color: rig.Upload(in), Format: cudart.RGBA8, Time: frame.time})
		expectImage(t, fmt.Sprint(frame), got, mapToDisplay(in, 203*reference.DecodePQ(frame.expectedPeak), srgb, 203), stagetest.Tolerance{Absolute: 1.0 / 255})
	}
}

func TestHDR_LinearResultKeepsItsValuesAndPeak(t *testing.T) {
	rig := stagetest.New(t)
	white := stagetest.NewImage(reference.Flat(2, 2, reference.Gray(reference.EncodePQ(4))), cudart.RGBA32F)
	white.Color = hdr10Color
	got := rig.Frame(engine.Frame{Color: rig.Upload(white), Format: cudart.RGBA32F})
	if expectImage(t, "linear", got, reference.Flat(2, 2, reference.Gray(4)), pqFitTolerance); got.Color != (pixel.Color{Encoding: pixel.Linear, Peak: 1000}) {
		t.Errorf("the result is tagged %v", got.Color)
	}
}

func TestTonemap_CompressesToItsPeakOnce(t *testing.T) {
	rig, in := stagetest.New(t), stagetest.Noise(37, 11, cudart.RGBA32F)
	in.Set(3, 3, reference.Pixel{40, -1, 2, 1})
	const peak = 600.0 / 203
	got := rig.Apply(in, &stage.Tonemap{Curve: stage.Reinhard, Peak: 600})
	expectImage(t, "reinhard", got, in.Map(func(c reference.Pixel) reference.Pixel {
		return c.RGB(func(v float64) float64 { return max(v, 0) / (1 + max(v, 0)/peak) })
	}), stagetest.Rounding(cudart.RGBA32F))
	if got.Color.Peak != 600 {
		t.Errorf("the result is tagged %v, expected a peak of 600", got.Color)
	}
	expectImage(t, "bt2390", rig.Apply(in, &stage.Tonemap{Curve: stage.BT2390, Peak: 600}), mapToDisplay(in, 40*203, pixel.Color{}, 600), pqFitTolerance)

	in = newTaggedNoise(hdr10Color, 1)
	rig.Apply(in, &stage.Tonemap{Curve: stage.BT2390})
	got = rig.Frame(engine.Frame{Color: rig.Upload(in), Format: cudart.RGBA8})
	expectImage(t, "to SDR", got, mapToDisplay(in, 1000, pixel.Color{Encoding: pixel.SRGB}, 203), stagetest.Tolerance{Absolute: 1.0 / 255})
}
