package stage_test

import (
	"math"
	"testing"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/cudart/pixel"
	"github.com/glcuda/glcuda/internal/testutil/reference"
	"github.com/glcuda/glcuda/internal/testutil/stagetest"
	"github.com/glcuda/glcuda/pipeline/engine"
	"github.com/glcuda/glcuda/stage"
	"github.com/glcuda/glcuda/stage/chain"
)

var exact stagetest.Tolerance

func expectImage(t *testing.T, label string, got stagetest.Image, expected reference.Image, tolerance stagetest.Tolerance) {
	t.Helper()
	if err := stagetest.Compare(got, expected, tolerance); err != nil {
		t.Errorf("%s: %v", label, err)
	}
}

// listColorEffects returns every effect that reads only the color, at settings that change the image.
func listColorEffects(tb testing.TB) []stage.Stage {
	stages := parseChain(tb, "grain dither blur(sigma=4) resize(width=30, filter=lanczos)")
	for _, e := range effectsWithReferences {
		stages = append(stages, parseChain(tb, e.name+"("+e.variants[0]+")")...)
	}
	return append(stages, &stage.LUT{Table: randomTable(5, 3)})
}

// forEachEffect runs a subtest for each of listColorEffects.
func forEachEffect(t *testing.T, test func(t *testing.T, rig *stagetest.Rig, s stage.Stage)) {
	for _, s := range listColorEffects(t) {
		t.Run(stage.NameOf(s), func(t *testing.T) {
			t.Parallel()
			test(t, stagetest.New(t), s)
		})
	}
}

func withAlpha(in stagetest.Image, alpha func(float64) float64) stagetest.Image {
	return stagetest.NewImage(in.Map(func(c reference.Pixel) reference.Pixel { c[3] = alpha(c[3]); return c }), in.Format)
}

func allCodesImage() stagetest.Image {
	return stagetest.NewImage(reference.Generate(16, 16, func(x, y int) reference.Pixel {
		return reference.Pixel{float64(16*y + x), float64(16*x + y), float64(255 - 16*y - x), float64(255 - 16*x - y)}.Times(1.0 / 255)
	}), cudart.RGBA8)
}

func TestConvert_LoadsAndStoresEveryFormat(t *testing.T) {
	for i, from := range stagetest.Formats {
		to := stagetest.Formats[(i+5)%len(stagetest.Formats)]
		t.Run(from.String()+" to "+to.String(), func(t *testing.T) {
			t.Parallel()
			rig, in := stagetest.New(t), stagetest.Noise(shortSize.width, shortSize.height, from)
			expected := reference.Convert(in.Loaded(), in.Color.Resolve(from.IsFloat()), pixel.Color{}.Resolve(to.IsFloat()))
			expectImage(t, "conversion", rig.Frame(engine.Frame{Color: rig.Upload(in), Format: to}), expected, stagetest.Rounding(to))
		})
	}
}

func TestFilters_AverageInLinearRGB(t *testing.T) {
	checker := stagetest.NewImage(reference.Generate(32, 32, func(x, y int) reference.Pixel { return reference.Gray(float64((x + y) % 2)) }), cudart.RGBA8)
	rig := stagetest.New(t)
	for _, s := range parseChain(t, "blur(sigma=2) blur(sigma=4) resize(width=16, filter=area) resize(width=8, filter=lanczos)") {
		got := rig.Apply(checker, s)
		if code := math.Round(255 * got.At(got.Width/2, got.Height/2)[1]); code != 187 && code != 188 {
			t.Errorf("%s gives code %v for a checkerboard, expected 187 or 188", chain.Format([]stage.Stage{s}), code)
		}
	}
	checker.Color.Encoding = pixel.Linear
	expectReference(t, rig, checker, exact, &stage.Blur{Sigma: 2})
}

func TestIdentityChains_PreserveEveryCode(t *testing.T) {
	rig, in := stagetest.New(t), allCodesImage()
	for _, text := range []string{
		"", "blur(enabled=false)", "exposure", "grade", "matrix", "dither", "blur(sigma=0)", "sharpen(amount=0)", "bloom(strength=0)",
		"exposure(stops=-6) sharpen(amount=0) sharpen(amount=0) exposure(stops=6)", // images between passes keep the darkest codes
	} {
		expectImage(t, text, rig.Apply(in, parseChain(t, text)...), in.Image, exact)
	}
	sixteenBit := stagetest.Noise(64, 8, cudart.RGBA16)
	expectImage(t, "16 bits", rig.Apply(sixteenBit, &stage.Sharpen{}, &stage.Sharpen{}), sixteenBit.Image, exact)
}

func TestEffects_DoNotDependOnIgnoredAlpha(t *testing.T) {
	forEachEffect(t, func(t *testing.T, rig *stagetest.Rig, s stage.Stage) {
		in := noisyWave(19, 7, cudart.RGBA16F)
		opaque := func(float64) float64 { return 1 }
		expected := withAlpha(rig.Apply(withAlpha(in, opaque), s), opaque)
		for name, alpha := range map[string]func(float64) float64{
			"zero":         func(float64) float64 { return 0 },
			"out-of-range": func(v float64) float64 { return []float64{math.NaN(), -3, 900, math.Inf(1), v}[int(v*1000)%5] },
		} {
			expectImage(t, name+" alpha", withAlpha(rig.Apply(withAlpha(in, alpha), s), opaque), expected.Image, exact)
		}
	})
}

func TestEffects_MatchReferenceInEveryAlphaMode(t *testing.T) {
	chains := []string{"tonemap(curve=reinhard)", "blur(sigma=1)", "dilate", "exposure(stops=-1) box grade(contrast=0.3) vignette"}
	if testing.Short() {
		chains = chains[3:]
	}
	for _, alpha := range []pixel.Alpha{pixel.Straight, pixel.Premultiplied, pixel.PremultipliedEncoded} {
		for _, format := range []cudart.Format{cudart.RGBA8, cudart.RGBA32F} {
			t.Run(alpha.String()+"/"+format.String(), func(t *testing.T) {
				t.Parallel()
				color := pixel.Color{Alpha: alpha}.Resolve(format.IsFloat())
				straight := stagetest.Noise(shortSize.width, shortSize.height, format)
				in := stagetest.NewImage(reference.Convert(straight.Image, pixel.Color{Encoding: color.Encoding, Alpha: pixel.Straight}, color), format)
				in.Color = color
				rig := stagetest.New(t)
				for _, text := range chains {
					expectReference(t, rig, in, exact, parseChain(t, text)...)
				}
			})
		}
	}
}

func TestFilters_DoNotBleedTransparentColor(t *testing.T) {
	in := stagetest.NewImage(reference.Generate(24, 8, func(x, _ int) reference.Pixel {
		if x < 11 {
			return reference.Gray(1)
		}
		return reference.Pixel{1, 0, 0, 0}
	}), cudart.RGBA8)
	in.Color.Alpha = pixel.Straight
	rig := stagetest.New(t)
	for _, s := range parseChain(t, "blur blur(sigma=5) box(radius=3) bilateral(range=5) dilate resize(width=50, filter=lanczos) resize(width=12, filter=area) lens(aberration=0) fxaa") {
		partial := 0
		for i, c := range rig.Apply(in, s).Pixels {
			if c[3] > 0 && (c[0] != c[1] || c[0] < 254.0/255) {
				t.Fatalf("%s: pixel %d is %v, expected white", stage.NameOf(s), i, c)
			}
			if c[3] > 0 && c[3] < 1 {
				partial++
			}
		}
		if _, keepsEdges := s.(*stage.Dilate); partial == 0 && !keepsEdges {
			t.Errorf("%s did not change alpha", stage.NameOf(s))
		}
	}
}

// The two inputs are the same image as image.NRGBA and as image.RGBA.
func TestEffects_AgreeOnStraightAndPremultipliedInput(t *testing.T) {
	straight := withAlpha(stagetest.Noise(21, 9, cudart.RGBA8), func(v float64) float64 { return (1 + v) / 2 })
	straight.Color.Alpha = pixel.Straight
	multiply := func(c reference.Pixel) reference.Pixel { return c.Scale(c[3]) }
	premultiplied := stagetest.NewImage(straight.Map(multiply), cudart.RGBA8)
	premultiplied.Color.Alpha = pixel.PremultipliedEncoded
	rig, stages := stagetest.New(t), parseChain(t, "blur(sigma=1) tonemap(curve=reinhard)")
	// One input and two outputs were rounded to half a code.
	expectImage(t, "premultiplied", rig.Apply(premultiplied, stages...), rig.Apply(straight, stages...).Map(multiply), stagetest.Tolerance{Absolute: 1.5 / 255})
}

func TestEffects_PreserveAdditiveColorAtZeroAlpha(t *testing.T) {
	in := stagetest.NewImage(reference.Flat(9, 3, reference.Pixel{1, 3, 0, 0}), cudart.RGBA16F)
	in.Color.Alpha = pixel.Premultiplied
	got := stagetest.New(t).Apply(in, parseChain(t, "blur tonemap(curve=reinhard) grade")...)
	expectImage(t, "glow", got, reference.Flat(9, 3, reference.Pixel{0.5, 0.75, 0, 0}), stagetest.Rounding(in.Format))
}

func TestConvert_ExpandsOneChannelToGray(t *testing.T) {
	for _, text := range []string{"", "blur"} {
		rig := stagetest.New(t, parseChain(t, text)...)
		for _, formats := range [][2]cudart.Format{{cudart.R8, cudart.RGBA8}, {cudart.R32F, cudart.RGBA16F}} {
			in := stagetest.NewImage(reference.Flat(5, 2, reference.Pixel{0.4}), formats[0])
			got := rig.Frame(engine.Frame{Color: rig.Upload(in), Format: formats[1]})
			expectImage(t, formats[0].String()+" "+text, got, reference.Flat(5, 2, reference.Gray(0.4)), stagetest.Rounding(formats[1]))
		}
	}
}
