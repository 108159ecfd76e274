package stage_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/cudart/pixel"
	"github.com/glcuda/glcuda/internal/testutil/stagetest"
	"github.com/glcuda/glcuda/pipeline/engine"
	"github.com/glcuda/glcuda/stage"
	"github.com/glcuda/glcuda/stage/chain"
)

// The settings are mild, so that a chain does not magnify rounding errors much.
var (
	perPixelEffects = []string{
		"exposure(stops=0.5)", "exposure(stops=-1)", "tonemap", "tonemap(curve=agx)", "tonemap(curve=aces)", "tonemap(curve=reinhard)", "tonemap(curve=hable)",
		"grade(temperature=0.3, contrast=0.2, lift=0.05)", "matrix(rows=[0, 1, 0, 0.2, 0, 0.8, 0.9, 0.1, 0])", "vignette(strength=0.8)", "grain(amount=0.4)", "dither(bits=5)",
	}
	filterEffects = []string{
		"blur(sigma=0.6)", "blur", "blur(sigma=3.5)", "box", "box(radius=6)", "box(radius=10)", "sharpen(amount=0.5)", "median", "median(radius=2)",
		"bilateral(range=0.7)", "sobel", "dilate", "erode(radius=2)", "dilate(radius=5)", "lens", "bloom(strength=0.4, levels=2)", "autoexposure",
		"resize(width=20, height=6, filter=area)", "resize(width=80, filter=lanczos)", "resize(height=9)", "resize(width=29, filter=nearest)",
	}
)

// randomChain is a seeded chain, with an image of a random format, encoding and alpha mode.
func randomChain(tb testing.TB, seed int) ([]stage.Stage, stagetest.Image) {
	random := rand.New(rand.NewPCG(uint64(seed), 5))
	format := commonFormats[seed%3]
	if seed%7 == 6 {
		format = stagetest.Formats[random.IntN(len(stagetest.Formats))]
	}
	in := withAlpha(noisyWave(40, 12, format), func(v float64) float64 { return 2*v - 1 })
	in.Color = pixel.Color{Encoding: pixel.Encoding(random.IntN(3)), Alpha: pixel.Alpha(random.IntN(4))}
	filters := filterEffects
	if format == cudart.RGBA32F { // any coarser rounding would flip FXAA's decisions
		filters = append(slices.Clip(filters), "fxaa", "fxaa")
	}
	var stages []stage.Stage
	for range 2 + random.IntN(5) {
		switch kind := random.IntN(10); {
		case kind == 0:
			stages = append(stages, &stage.LUT{Table: randomTable(4*random.IntN(2), 5)})
		case kind == 1:
			stages = append(stages, userStage(tb, "tint", []float32{0.8, 1, 0.6}))
		case kind < 6:
			stages = append(stages, parseChain(tb, perPixelEffects[random.IntN(len(perPixelEffects))])...)
		default:
			stages = append(stages, parseChain(tb, filters[random.IntN(len(filters))])...)
		}
	}
	return stages, in
}

func countPasses(rig *stagetest.Rig) int { return strings.Count("\n"+rig.Explain(), "\npass ") }

func TestFusion_PreservesResultOfRandomChains(t *testing.T) {
	chains := 42
	if testing.Short() {
		chains = 4
	}
	for seed := range chains {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			stages, in := randomChain(t, seed)
			expectFusionPreservesResult(t, stages, in, seed)
		})
	}
}

func expectFusionPreservesResult(t *testing.T, stages []stage.Stage, in stagetest.Image, seed int) {
	rig := stagetest.New(t, stages...)
	frame := engine.Frame{Color: rig.Upload(in), Seed: uint32(seed)}
	fused, plan, fusedPasses := rig.Frame(frame), rig.Explain(), countPasses(rig)
	rig.Reset()
	rig.SetFusion(false)
	unfused := rig.Frame(frame)

	// Each stage may add one rounding of the images between passes, and the output a code.
	// Filters subtract neighbors, so that rounding is of the brightest value, not of the pixel's own.
	intermediate := stagetest.Rounding(cudart.RGBA16F)
	if in.Format.Element == cudart.Uint16 || in.Format.Element == cudart.Float32 {
		intermediate = stagetest.Rounding(cudart.RGBA32F)
	}
	peak := 0.0
	for _, c := range unfused.Pixels {
		peak = max(peak, c[0], c[1], c[2])
	}
	tolerance := stagetest.Rounding(in.Format)
	if in.Format.Element == cudart.Uint8 { // both results are rounded
		tolerance.Absolute = 1.0 / 255
	}
	tolerance.Absolute += float64(len(stages)) * (intermediate.Absolute + intermediate.Relative/4*peak)
	if err := stagetest.Compare(fused, unfused.Image, tolerance); err != nil || fusedPasses > countPasses(rig) {
		t.Errorf("%s on %v: %v\nfused:\n%s\nunfused:\n%s", chain.Format(stages), in.Color, err, plan, rig.Explain())
	}
}

func TestFusion_MergesPerPixelEffectsIntoOnePass(t *testing.T) {
	rig, in := stagetest.New(t), stagetest.Noise(shortSize.width, shortSize.height, cudart.RGBA16F)
	for _, text := range []string{"exposure grade tonemap(curve=agx) vignette grain dither", "exposure blur tonemap dither"} {
		if rig.Apply(in, parseChain(t, text)...); countPasses(rig) != 1 {
			t.Errorf("%s takes more than one pass:\n%s", text, rig.Explain())
		}
	}
}

func TestFusion_HandlesMaxStages(t *testing.T) {
	text := strings.Repeat("exposure(stops=1) matrix(rows=[0, 0.5, 0, 0, 0, 0.5, 0.5, 0, 0]) ", stage.MaxStages/2)
	expectReference(t, stagetest.New(t), stagetest.Noise(5, 2, cudart.RGBA32F), exact, parseChain(t, text)...)
}
