package stage_test

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/internal/testutil/reference"
	"github.com/glcuda/glcuda/internal/testutil/stagetest"
	"github.com/glcuda/glcuda/internal/testutil/testdevice"
	"github.com/glcuda/glcuda/stage"
	"github.com/glcuda/glcuda/stage/chain"
)

type size struct{ width, height int }

var (
	thinSizes  = []size{{1, 1}, {1, 67}, {127, 3}}
	tiledSizes = []size{{70, 67}, {269, 9}, {10, 263}} // these span several tiles, and end in a partial quad
	shortSize  = size{37, 5}
)

// effectCases is one effect's settings. Each of variants runs in the three most common formats; the
// first also runs in a 16-bit, a one-channel and a two-channel one, and on a GPU those of large run at 963×541.
type effectCases struct {
	name            string
	variants, large []string
	// generate is stagetest.Noise if nil.
	generate func(width, height int, format cudart.Format) stagetest.Image
	// extraTolerance is the error that the effect's definition allows beyond rounding.
	extraTolerance stagetest.Tolerance
}

func formatEach[T any](format string, values ...T) (texts []string) {
	for _, v := range values {
		texts = append(texts, fmt.Sprintf(format, v))
	}
	return texts
}

var radii = []int{2, 1, 3, 4, 5, 6, 7, 8, 9, 12, 13, 24, 41}

var effectsWithReferences = []effectCases{
	{name: "exposure", variants: []string{"stops=1.5", "stops=-3"}, large: []string{"stops=-1"}},
	{name: "tonemap", variants: formatEach("curve=%s", stage.Neutral.Choices()[:stage.BT2390]...), large: []string{"curve=agx"}},
	{name: "grade", variants: []string{
		"temperature=0.4, tint=-0.2, saturation=0.3, lift=[0.2, 0.25, 0.3], gain=[-0.1, 0, 0.2], contrast=0.3, gamma=[0.2, 0, -0.1]",
		"saturation=-1", "saturation=2, lift=-0.1, contrast=1", "temperature=0",
		"hue=50, saturation=-0.5, shadows=[0.5, 0, -0.4], midtones=[-0.2, 0.3, 0], highlights=[1, -0.6, 0.2]",
		"curve=[0.02, -0.06, 0, 0.07, -0.03], red_curve=[0, 0.3, -0.1, 0, 0], green_curve=[0, 0, 0.1, 0, 0], blue_curve=[0.1, 0, 0, 0, -0.1]",
	}, large: []string{"temperature=-0.5, contrast=0.2"}},
	{name: "matrix", variants: []string{"rows=[0.9, 0.2, -0.1, -0.3, 1.1, 0.4, 0.05, -0.6, 0.7], offset=[0.01, -0.02, 0.1]"}, large: []string{"offset=0.1"}},
	{name: "vignette", variants: []string{"strength=0.8", "strength=1, radius=0", "radius=0.9", "strength=0.9, color=[0.8, 0.1, 0.3]"}, large: []string{"strength=0.7"}},
	{
		name:     "blur",
		variants: slices.Concat(formatEach("sigma=2.5, radius=%d", radii[:9]...), formatEach("sigma=%g", 0, 0.05, 0.3, 2, 3.3, 4, 8, 13.5, 100), []string{"sigma=1, radius=30", "sigma=40, radius=120"}),
		large:    []string{"sigma=1, radius=2", "sigma=2", "sigma=8, radius=24", "sigma=8", "sigma=100"},
	},
	{name: "box", variants: formatEach("radius=%d", append(radii, 0, 150)...), large: formatEach("radius=%d", 1, 7, 40)},
	{name: "sharpen", variants: []string{"amount=1", "amount=0.3"}, large: []string{"amount=1"}},
	{name: "sobel", variants: []string{"gain=1", "gain=0.3"}, large: []string{"gain=1"}},
	{name: "median", variants: formatEach("radius=%d", 1, 2), large: formatEach("radius=%d", 1, 2)},
	{name: "dilate", variants: formatEach("radius=%d", append(radii, 0)...), large: formatEach("radius=%d", 1, 3, 11), generate: noisyWave},
	{name: "erode", variants: formatEach("radius=%d", 2, 1, 3, 4, 5, 9, 15, 16, 24), large: formatEach("radius=%d", 1, 6), generate: noisyWave},
	{
		name:     "bilateral",
		variants: append(formatEach("sigma=3, range=0.4, radius=%d", 3, 1, 2, 4, 5, 11), "sigma=1.5"),
		large:    []string{"range=0.3, radius=3"},
	},
	{
		name: "lens", variants: []string{"distortion=0.3, aberration=0.02", "distortion=-0.3, aberration=0", "distortion=0, aberration=-0.1"},
		large: []string{"distortion=0.1"}, generate: waves,
		extraTolerance: stagetest.Tolerance{Absolute: 2 * wavesSlope / 256}, // the hardware's filter weights have 8 bits
	},
	{
		name: "fxaa", variants: []string{"subpixel=0.75", "subpixel=0, threshold=0.3, floor=0.1"}, large: []string{"subpixel=0.75"}, generate: jaggedEdges,
	},
	{
		name: "bloom", variants: []string{"strength=0.6", "strength=1, levels=1", "strength=0.5, threshold=0.5, scatter=0.4, levels=3, firefly=0.5", "strength=0.5, levels=12, scatter=1",
			"strength=0.5, radius=0.3, levels=3, tint=[0.5, 0, -0.7]"},
		large: []string{"strength=0.5"}, generate: noisyWave,
	},
	{
		name: "autoexposure", variants: []string{"stops=0", "stops=1, low=0.5, high=0.2", "stops=8, limit=1.5"}, large: []string{"stops=0"},
		extraTolerance: stagetest.Tolerance{Relative: math.Exp2(1.0/16) - 1}, // half a bin of the histogram
	},
}

// noisyWave is noise plus a low-frequency sinusoid, so that wide filters do not make it constant.
func noisyWave(width, height int, format cudart.Format) stagetest.Image {
	noise := stagetest.Noise(width, height, format)
	return stagetest.NewImage(reference.Generate(width, height, func(x, y int) reference.Pixel {
		return reference.Gray(0.5+0.45*math.Sin(float64(x)/47+float64(y)/61)).Mix(noise.At(x, y), 0.4)
	}), format)
}

// wavesSlope bounds the change from one pixel of waves to the next.
const wavesSlope = 0.1

func waves(width, height int, format cudart.Format) stagetest.Image {
	return stagetest.NewImage(reference.Generate(width, height, func(x, y int) (c reference.Pixel) {
		for i := range c {
			c[i] = 0.55 + wavesSlope*2*(math.Sin(float64(x)/2.5+float64(i))+math.Sin(float64(y)/3-float64(2*i)))
		}
		return c
	}), format)
}

// jaggedEdges has jagged edges of every slope between flat colors, plus low-amplitude noise that breaks ties.
func jaggedEdges(width, height int, format cudart.Format) stagetest.Image {
	random := rand.New(rand.NewPCG(1, 2))
	return stagetest.NewImage(reference.Generate(width, height, func(x, y int) reference.Pixel {
		c := reference.Gray(0.15).RGB(func(v float64) float64 { return v + 0.03*random.Float64() })
		for i, slope := range [3][2]float64{{0.004, 0.047}, {0.053, -0.011}, {0.021, 0.026}} {
			c[i] += 0.7 * float64(int(slope[0]*float64(x)+slope[1]*float64(y)+1000.9)%2)
		}
		return c
	}), format)
}

func parseChain(tb testing.TB, text string) []stage.Stage {
	tb.Helper()
	stages, err := chain.Parse(text)
	if err != nil {
		tb.Fatal(err)
	}
	return stages
}

// expectReference runs a chain, and compares the result with its reference.
func expectReference(t *testing.T, rig *stagetest.Rig, in stagetest.Image, extraTolerance stagetest.Tolerance, stages ...stage.Stage) {
	t.Helper()
	if err := stagetest.Compare(rig.Apply(in, stages...), in.Reference(stages...), stagetest.RoundingOf(in.Format, stages...).Plus(extraTolerance)); err != nil {
		t.Errorf("%s on %d×%d: %v\n%s", chain.Format(stages), in.Width, in.Height, err, rig.Explain())
	}
}

// referenceCase is one run of one effect.
type referenceCase struct {
	effect *effectCases
	stage  stage.Stage
	format cudart.Format
	size   size
}

func (e *effectCases) cases(tb testing.TB, settings string, format cudart.Format, sizes ...size) (cases []referenceCase) {
	s := parseChain(tb, e.name+"("+settings+")")[0]
	for _, size := range sizes {
		cases = append(cases, referenceCase{e, s, format, size})
	}
	return cases
}

func expectCases(t *testing.T, rig *stagetest.Rig, cases []referenceCase) {
	t.Helper()
	for _, c := range cases {
		generate := c.effect.generate
		if generate == nil {
			generate = stagetest.Noise
		}
		rig.Reset()
		expectReference(t, rig, generate(c.size.width, c.size.height, c.format), c.effect.extraTolerance, c.stage)
	}
}

// commonFormats are those that kernels have fast paths for.
var commonFormats = slices.Clip(stagetest.Formats[:3])

// suite groups cases by the name of their subtest.
type suite map[string][]referenceCase

func (s suite) run(t *testing.T, newRig func(testing.TB, ...stage.Stage) *stagetest.Rig) {
	for _, name := range slices.Sorted(maps.Keys(s)) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			expectCases(t, newRig(t), s[name])
		})
	}
}

func effectSuite(tb testing.TB, short bool) suite {
	s := suite{}
	for i, e := range effectsWithReferences {
		narrow := stagetest.Formats[4+2*(i%4):]
		for f, format := range append(commonFormats, cudart.RGBA16, narrow[0], narrow[1]) {
			for v, settings := range e.variants {
				if f >= len(commonFormats) && (short || v > 0) {
					break
				}
				// The formats rotate through the expensive sizes, so that each variant runs at all of them.
				sizes := slices.Concat(thinSizes, tiledSizes[(v+f)%3:][:1])
				if testdevice.GPU {
					sizes = slices.Concat(thinSizes, tiledSizes)
				}
				if short {
					sizes = []size{shortSize}
				}
				name := e.name + "/" + format.String()
				s[name] = append(s[name], e.cases(tb, settings, format, sizes...)...)
			}
		}
	}
	return s
}

// Each change is from one size to another.
var (
	shortResizes = [][2]size{{{38, 18}, {19, 9}}, {{19, 9}, {38, 18}}, {{21, 9}, {23, 11}}, {{23, 11}, {31, 7}}, {{38, 9}, {11, 7}}, {{40, 30}, {3, 2}}}
	moreResizes  = [][2]size{
		{{142, 70}, {71, 35}}, {{61, 31}, {70, 35}}, {{37, 35}, {74, 70}}, {{45, 23}, {135, 69}}, {{40, 24}, {60, 36}}, {{99, 69}, {66, 46}},
		{{132, 36}, {33, 9}}, {{230, 19}, {133, 11}}, {{236, 9}, {101, 17}}, {{131, 17}, {67, 70}}, {{29, 101}, {133, 13}}, {{70, 33}, {70, 41}}, {{70, 33}, {69, 33}}, {{9, 9}, {9, 9}},
		{{130, 19}, {260, 38}}, {{1, 1}, {67, 35}}, {{67, 35}, {1, 1}}, {{2, 2}, {1, 1}}, {{1, 67}, {5, 3}}, {{127, 3}, {1, 9}},
		{{1500, 2}, {5, 2}}, {{2, 1100}, {3, 7}}, {{3, 2}, {700, 3}}, {{2, 3}, {2, 500}},
	}
)

func resizeSuite(short bool) suite {
	s := suite{}
	for i, filter := range stage.Cubic.Choices() {
		changes, formats := shortResizes, commonFormats
		if !short {
			changes, formats = slices.Concat(changes, moreResizes), append(formats, stagetest.Formats[3+i])
		}
		for _, format := range formats {
			name := filter + "/" + format.String()
			for _, c := range changes {
				s[name] = append(s[name], referenceCase{&effectCases{}, &stage.Resize{Width: c[1].width, Height: c[1].height, Filter: stage.Filter(i)}, format, c[0]})
			}
		}
	}
	return s
}

func TestEffects_MatchReference(t *testing.T) {
	effectSuite(t, testing.Short()).run(t, stagetest.New)
}

// The kernels skip weights that are 0 at every ratio, and their windows start up to four texels apart.
func TestResize_EnlargesByRandomRatios(t *testing.T) {
	random, rig := rand.New(rand.NewPCG(3, 4)), stagetest.New(t)
	for i := range 60 {
		width, height, scale := 1+random.IntN(40), 1+random.IntN(12), 1+float64(i%2)
		enlarge := func(length int) int {
			return int(math.Ceil(float64(length) * scale * (1 + random.Float64()*random.Float64())))
		}
		resize := &stage.Resize{Width: enlarge(width), Height: enlarge(height), Filter: stage.Filter(i % len(stage.Cubic.Choices()))}
		expectReference(t, rig, stagetest.Noise(width, height, cudart.RGBA32F), stagetest.Tolerance{}, resize)
	}
}

func TestResize_MatchesReference(t *testing.T) { resizeSuite(testing.Short()).run(t, stagetest.New) }
