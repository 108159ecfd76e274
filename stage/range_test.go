package stage_test

import (
	_ "embed"
	"math"
	"slices"
	"testing"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/cudart/pixel"
	"github.com/glcuda/glcuda/internal/testutil/reference"
	"github.com/glcuda/glcuda/internal/testutil/stagetest"
	"github.com/glcuda/glcuda/kernels"
	"github.com/glcuda/glcuda/pipeline/engine"
	"github.com/glcuda/glcuda/stage"
)

// These tests cover values outside 0 to 1: negative, huge, infinite and NaN.

var floatFormats = []cudart.Format{cudart.RGBA16F, cudart.RGBA32F}

func TestEffects_ReplaceNonFiniteTexelsBeforeFiltering(t *testing.T) {
	forEachEffect(t, func(t *testing.T, rig *stagetest.Rig, s stage.Stage) {
		for _, format := range floatFormats {
			in := noisyWave(45, 11, format)
			for i, v := range []float64{math.NaN(), math.Inf(1), math.Inf(-1), 1e30, math.NaN()} {
				in.Set(11*i, 2*i, reference.Pixel{v, v, v, 1})
			}
			in = stagetest.NewImage(in.Image, format)
			if _, isSampled := s.(*stage.Lens); isSampled { // each of its two filter weights has 8 bits
				expectReference(t, rig, in, stagetest.Tolerance{Absolute: in.Loaded().At(11, 2)[0] / 128}, s)
				continue
			}
			rig.Reset()
			got := rig.Apply(in, s)
			// A half float cannot hold the limit of 2^16, so the finite input is doubled inside the chain.
			halved := stagetest.NewImage(in.Loaded().Map(func(c reference.Pixel) reference.Pixel { return c.Scale(0.5) }), format)
			rig.Reset()
			expected := rig.Apply(halved, &stage.Exposure{Stops: 1}, s)
			expectImage(t, format.String(), got, expected.Image, stagetest.Rounding(format))
		}
	})
}

func TestLens_TreatsNaNAsZero(t *testing.T) {
	rig, lens := stagetest.New(t), &stage.Lens{Distortion: 0.1, Aberration: 0.003}
	for _, format := range floatFormats {
		in := stagetest.NewImage(reference.Flat(16, 16, reference.Gray(0.5)), format)
		in.Set(8, 8, reference.Gray(math.NaN()))
		expectReference(t, rig, in, stagetest.Tolerance{Absolute: 0.5 * 2 / 256}, lens)
	}
}

//go:embed testdata/released_sample.ptx
var releasedSamplePTX string

func TestSample_ReplacesNonFiniteTexelsBeforeFiltering(t *testing.T) {
	module, err := kernels.Load(releasedSamplePTX)
	if err != nil {
		t.Fatal(err)
	}
	released, err := module.Function("shift_half_texel")
	if err != nil {
		t.Fatal(err)
	}
	rig := stagetest.New(t)
	for passCount, kernel := range map[int]*stage.Kernel{1: userStage(t, "shift_half_texel", nil), 2: {Function: released}} {
		for _, format := range floatFormats {
			in := stagetest.Noise(9, 5, format)
			in.Set(2, 2, reference.Gray(math.NaN()))
			in.Set(6, 3, reference.Gray(math.Inf(1)))
			loaded := in.Loaded()
			expected := reference.Generate(9, 5, func(x, y int) reference.Pixel { return loaded.Sample(float64(x+1), float64(y+1)) })
			expectImage(t, format.String(), rig.Apply(in, kernel), expected, stagetest.Rounding(format))
			if countPasses(rig) != passCount {
				t.Errorf("%v: expected %d passes:\n%s", format, passCount, rig.Explain())
			}
		}
	}
}

func TestTonemap_MapsInfinityToWhite(t *testing.T) {
	rig := stagetest.New(t)
	for _, format := range floatFormats {
		in := stagetest.NewImage(reference.Flat(5, 2, reference.Gray(math.Inf(1))), format)
		for _, prefix := range []string{"", "blur bloom lens", "exposure(stops=32) exposure(stops=32) exposure(stops=32) exposure(stops=32)"} {
			for _, curve := range stage.Neutral.Choices() {
				text := prefix + " tonemap(curve=" + curve + ")"
				expectImage(t, text, rig.Apply(in, parseChain(t, text)...), reference.Flat(5, 2, reference.Gray(1)), stagetest.Tolerance{Absolute: 0.004})
			}
		}
	}
}

func TestEffects_KeepHugeValuesFinite(t *testing.T) {
	forEachEffect(t, func(t *testing.T, rig *stagetest.Rig, s stage.Stage) {
		for _, format := range floatFormats {
			in := stagetest.Noise(13, 5, format)
			in.Set(6, 2, reference.Gray(math.Inf(1)))
			in.Set(7, 2, reference.Gray(math.Inf(-1)))
			// A store turns NaN into its largest value, which no stage reaches from 2^60 in a 32-bit image.
			for i, c := range rig.Apply(in, &stage.Exposure{Stops: 20}, s).Pixels {
				if !(slices.Min(c[:]) > -1e30 && slices.Max(c[:]) < 1e30) {
					t.Fatalf("%v: pixel %d is %v", format, i, c)
				}
			}
		}
	})
}

// signedNoise has negative values in about a third of its color channels.
func signedNoise(format cudart.Format) stagetest.Image {
	return stagetest.NewImage(noisyWave(37, 9, format).Map(func(c reference.Pixel) reference.Pixel {
		return c.Plus(reference.Pixel{0.8, 0.3, 0.6}, -1)
	}), format)
}

func TestEffects_MatchReferenceOnNegativeValues(t *testing.T) {
	const linear = "exposure(stops=1) vignette matrix(offset=-0.2) grade(contrast=0.3) blur blur(sigma=4) blur(sigma=16) box(radius=6) box(radius=12) " +
		"sharpen resize(width=50) resize(width=20, filter=lanczos) bloom(strength=0.5) bloom(strength=0.5, threshold=0.2) "
	const nonlinear = "median median(radius=2) dilate dilate(radius=3) erode(radius=3) erode(radius=6) dilate(radius=6) bilateral sobel " +
		"tonemap tonemap(curve=agx) tonemap(curve=aces) tonemap(curve=reinhard) tonemap(curve=hable)"
	rig := stagetest.New(t)
	for _, s := range parseChain(t, linear+nonlinear) {
		expectReference(t, rig, signedNoise(cudart.RGBA32F), exact, s)
		// Sums cancel near 0, so the rounding of half floats is relative to the terms, which are about 1.
		expectReference(t, rig, signedNoise(cudart.RGBA16F), stagetest.Tolerance{Absolute: 1.0 / 1024}, s)
	}
}

func TestConvert_MirrorsSRGBCurve(t *testing.T) {
	in := stagetest.NewImage(reference.Flat(5, 1, reference.Pixel{-0.5, -0.02, 1.5, 1}), cudart.RGBA32F)
	in.Color.Encoding = pixel.SRGB
	rig := stagetest.New(t, &stage.Exposure{})
	linear := rig.Frame(engine.Frame{Color: rig.Upload(in), Format: cudart.RGBA16F})
	expectImage(t, "decoded", linear, reference.Flat(5, 1, reference.Pixel{-0.21404, -0.02 / 12.92, 2.53716, 1}), stagetest.Rounding(cudart.RGBA16F))
	expectImage(t, "round trip", rig.Apply(in, &stage.Exposure{}), in.Image, stagetest.Rounding(in.Format))
}

func TestStore_SaturatesBothSigns(t *testing.T) {
	in := stagetest.NewImage(reference.Flat(5, 1, reference.Pixel{-40000, 40000, -1, 1}), cudart.RGBA16F)
	expectImage(t, "doubled", stagetest.New(t).Apply(in, &stage.Exposure{Stops: 1}), reference.Flat(5, 1, reference.Pixel{-65504, 65504, -2, 1}), exact)
}
