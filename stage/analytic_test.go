package stage_test

import (
	"math"
	"testing"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/internal/testutil/reference"
	"github.com/glcuda/glcuda/internal/testutil/stagetest"
	"github.com/glcuda/glcuda/stage"
)

// These tests check documented values directly, without package reference's effects.

func TestTonemap_MatchesKnownPoints(t *testing.T) {
	rig := stagetest.New(t)
	for curve, points := range map[stage.Curve][][2]float64{
		stage.Neutral:  {{0, 0}, {0.08, 0.04}, {0.8, 0.76}, {1.04, 0.88}, {1e5, 1}},
		stage.AgX:      {{0, 0}, {0.18, 0.2145}, {1e5, 0.997}},
		stage.ACES:     {{0, 0}, {0.18, 0.1056}, {1e5, 1}},
		stage.Reinhard: {{0, 0}, {1, 0.5}, {3, 0.75}, {1e5, 1}},
		stage.Hable:    {{0, 0}, {0.5, 0.3043}, {5.6, 1}, {1e5, 1}},
	} {
		column := func(i int) reference.Image {
			return reference.Generate(len(points), 1, func(x, _ int) reference.Pixel { return reference.Gray(points[x][i]) })
		}
		got := rig.Apply(stagetest.NewImage(column(0), cudart.RGBA32F), &stage.Tonemap{Curve: curve})
		expectImage(t, curve.Choices()[curve], got, column(1), stagetest.Tolerance{Absolute: 5e-4})
	}
}

func TestFilters_PreserveConstantImage(t *testing.T) {
	rig, color := stagetest.New(t), reference.Pixel{0.25, 0.5, 3, 0.75}
	in := stagetest.NewImage(reference.Flat(9, 5, color), cudart.RGBA32F)
	for _, s := range parseChain(t, "blur(sigma=340) box(radius=1024) erode(radius=1024) bilateral(sigma=100, range=0.001) sharpen(amount=16) bloom(strength=1) lens fxaa resize(height=17)") {
		if testing.Short() && stage.NameOf(s) != "blur" {
			continue
		}
		got := rig.Apply(in, s)
		expectImage(t, stage.NameOf(s), got, reference.Flat(got.Width, got.Height, color), stagetest.Rounding(in.Format))
	}
}

func TestEffects_PreserveOrientation(t *testing.T) {
	corners := func(width, height int) reference.Image {
		return reference.Generate(width, height, func(x, y int) reference.Pixel {
			return [2][2]reference.Pixel{{{1, 0, 0, 1}, {0, 1, 0, 1}}, {{0, 0, 1, 1}, {1, 1, 0, 1}}}[2*y/height][2*x/width]
		})
	}
	got := stagetest.New(t).Apply(stagetest.NewImage(corners(40, 24), cudart.RGBA8), parseChain(t, "blur(sigma=1) median lens fxaa resize(width=61) sharpen resize(width=20, filter=area)")...)
	outermost := reference.Generate(2, 2, func(x, y int) reference.Pixel { return got.At(x*got.Width, y*got.Height) })
	expectImage(t, "corners", stagetest.Image{Image: outermost, Format: got.Format}, corners(2, 2), exact)
}

func TestResize_PreservesAspectRatio(t *testing.T) {
	rig, in := stagetest.New(t), stagetest.Noise(16, 9, cudart.RGBA8)
	for text, expected := range map[string]size{"resize(width=32)": {32, 18}, "resize(height=4)": {7, 4}, "resize(height=6)": {11, 6}, "resize(width=1, height=1) resize(width=9, height=1) resize(width=2)": {2, 1}} {
		if got := rig.Apply(in, parseChain(t, text)...); (size{got.Width, got.Height}) != expected {
			t.Errorf("%s gives %d×%d, expected %v", text, got.Width, got.Height, expected)
		}
	}
}

func TestSobel_MapsUnitStepToOne(t *testing.T) {
	step := reference.Generate(6, 3, func(x, _ int) reference.Pixel { return reference.Gray(float64(x / 3)) })
	expected := reference.Generate(6, 3, func(x, _ int) reference.Pixel { return reference.Gray([]float64{0, 0, 1, 1, 0, 0}[x]) })
	expectImage(t, "sobel", stagetest.New(t).Apply(stagetest.NewImage(step, cudart.RGBA8), &stage.Sobel{}), expected, exact)
}

func TestFXAA_ApproximatesExactCoverage(t *testing.T) {
	coverage := reference.Generate(64, 16, func(x, y int) reference.Pixel {
		return reference.Gray(min(max(4+(float64(x)+0.5)/8-float64(y), 0), 1))
	})
	jagged := stagetest.NewImage(coverage.Map(func(c reference.Pixel) reference.Pixel { return c.RGB(math.Round) }), cudart.RGBA8)
	squaredError := func(p reference.Image) (sum float64) {
		for i, c := range p.Pixels {
			difference := c[0] - coverage.Pixels[i][0]
			sum += difference * difference
		}
		return sum
	}
	before, after := squaredError(jagged.Image), squaredError(stagetest.New(t).Apply(jagged, &stage.FXAA{}).Image)
	if after > before/4 {
		t.Errorf("the squared error goes from %.3g to %.3g, expected a quarter or less", before, after)
	}
}

func TestResize_NearestBreaksTiesLikeImageTools(t *testing.T) {
	// Red is the column and green the row, counted from the top.
	indexes := func(side int, index func(int) int) reference.Image {
		return reference.Generate(side, side, func(x, y int) reference.Pixel {
			return reference.Pixel{float64(index(x)), float64(index(side - 1 - y)), 0, 1}
		})
	}
	in := stagetest.NewImage(indexes(4, func(i int) int { return i }), cudart.RGBA16F)
	got := stagetest.New(t).Apply(in, &stage.Resize{Width: 2, Height: 2, Filter: stage.Nearest})
	expectImage(t, "4×4 to 2×2", got, indexes(2, func(i int) int { return 2*i + 1 }), exact)
}

// analyticChains launch each kernel of the effects that have analytic tests instead of a reference.
var analyticChains = []string{"smaa", "upscale", "upscale(width=130, height=70)", "deband", "taa(width=130, height=70)", "motionblur(max_blur=0.2)"}

func TestAnalyticEffects_KeepFlatImages(t *testing.T) {
	for i, text := range analyticChains {
		rig := stagetest.New(t, parseChain(t, text)...)
		for j, size := range thinSizes {
			s := sceneFrame{viewpoint: defaultViewpoint(), width: size.width, height: size.height, format: commonFormats[(i+j)%3], scene: func(x, _ float64) surface {
				return surface{reference.Pixel{-0.25, 0.5, 3, 0.75}, 3 + math.Mod(x, 2), [2]float64{0.3, math.Mod(x, 5)}}
			}}
			rig.Reset()
			got := s.runJitteredFrames(rig, 2)
			flat := reference.Flat(got.Width, got.Height, stagetest.NewImage(s.colors(), s.format).At(0, 0))
			expectImage(t, text, got, flat, stagetest.Rounding(s.format))
		}
	}
}
