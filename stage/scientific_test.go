package stage_test

import (
	_ "embed"
	"encoding/hex"
	"encoding/json"
	"math"
	"slices"
	"testing"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/cudart/pixel"
	"github.com/glcuda/glcuda/internal/testutil/reference"
	"github.com/glcuda/glcuda/internal/testutil/stagetest"
	"github.com/glcuda/glcuda/pipeline/engine"
	"github.com/glcuda/glcuda/stage"
)

//go:embed testdata/scientific.json
var scientificJSON []byte

// field is one channel, by rows from the top. nil is NaN.
type field [][]*float64

func (f field) toImage() reference.Image {
	return reference.Generate(len(f[0]), len(f), func(x, y int) reference.Pixel {
		if v := f[len(f)-1-y][x]; v != nil {
			return reference.Pixel{*v}
		}
		return reference.Pixel{math.NaN()}
	})
}

// scientificResults is what testdata/scientific.py writes.
type scientificResults struct {
	Field, Holed, MapX, MapY field
	Cases                    []struct {
		Chain    string
		HasNaN   bool
		Expected field
	}
	Colormaps []struct{ Chain, RGBA string }
}

func loadScientificResults(t *testing.T) (results scientificResults) {
	t.Helper()
	if err := json.Unmarshal(scientificJSON, &results); err != nil || len(results.Cases) == 0 || len(results.Colormaps) == 0 {
		t.Fatalf("scientific.json has no cases: %v", err)
	}
	return results
}

func setChain(t *testing.T, rig *stagetest.Rig, text string) {
	t.Helper()
	if err := rig.SetStages(parseChain(t, text)...); err != nil {
		t.Fatal(err)
	}
}

func TestData_MatchesNumPySciPyAndOpenCV(t *testing.T) {
	results, rig := loadScientificResults(t), stagetest.New(t)
	positions := results.MapX.toImage()
	for i, c := range results.MapY.toImage().Pixels {
		positions.Pixels[i][1] = c[0]
	}
	extras := map[string]cudart.Array{"map": rig.Upload(stagetest.NewImage(positions, cudart.RG32F)).Array}
	for _, c := range results.Cases {
		in := results.Field
		if c.HasNaN {
			in = results.Holed
		}
		setChain(t, rig, c.Chain)
		got, expected := rig.Frame(engine.Frame{Color: rig.Upload(makeData(in.toImage(), cudart.R32F)), Extras: extras}), c.Expected.toImage()
		if got.Width != expected.Width || got.Height != expected.Height {
			t.Errorf("%s: the size is %d×%d, expected %d×%d", c.Chain, got.Width, got.Height, expected.Width, expected.Height)
			continue
		}
		for i, e := range expected.Pixels {
			// The field spans 40, and a float32 position below 16 is exact to about 2e-6 pixel.
			if v := got.Pixels[i][0]; math.Abs(v-e[0]) > 1e-4 || math.IsNaN(v) != math.IsNaN(e[0]) {
				t.Errorf("%s: column %d of row %d is %v, expected %v", c.Chain, i%got.Width, got.Height-1-i/got.Width, v, e[0])
				break
			}
		}
	}
}

func TestColormap_MatchesMatplotlib(t *testing.T) {
	results, rig := loadScientificResults(t), stagetest.New(t)
	in := rig.Upload(makeData(results.Holed.toImage(), cudart.R32F))
	for _, c := range results.Colormaps {
		texels, err := hex.DecodeString(c.RGBA)
		if err != nil {
			t.Fatal(err)
		}
		setChain(t, rig, c.Chain+" flip(axis=vertical)")
		got := rig.Frame(engine.Frame{Color: in, Format: cudart.RGBA8})
		expectImage(t, c.Chain, got, stagetest.Unpack(texels, 10, 7, cudart.RGBA8), exact)
	}
}

func makeRow(format cudart.Format, pixels ...reference.Pixel) stagetest.Image {
	return stagetest.NewImage(reference.Image{Width: len(pixels), Height: 1, Pixels: pixels}, format)
}

func makeData(values reference.Image, format cudart.Format) stagetest.Image {
	data := stagetest.NewImage(values, format)
	data.Color = pixel.Color{Encoding: pixel.Data}
	return data
}

func makeDataRow(format cudart.Format, pixels ...reference.Pixel) stagetest.Image {
	return makeData(makeRow(format, pixels...).Image, format)
}

func TestData_KeepsNegativeFourthChannelThroughFilters(t *testing.T) {
	rig, constant := stagetest.New(t), reference.Pixel{-1, 2, -3, -4}
	for _, text := range []string{
		"sharpen", "lens(distortion=0.2)", "blur", "box", "bilateral", "median", "erode", "upscale", "upscale(width=12)",
		"resize(width=12)", "resize(width=3)", "rotate(degrees=5, border=clamp)", "convolve(weights=[1])", "deband", "fxaa", "smaa",
	} {
		got := rig.Apply(makeDataRow(cudart.RGBA32F, slices.Repeat([]reference.Pixel{constant}, 6)...), parseChain(t, text)...)
		expectImage(t, text, got, got.Map(func(reference.Pixel) reference.Pixel { return constant }), stagetest.Tolerance{Absolute: 1e-5})
	}
}

func TestColormap_HandlesExtremesAndColor(t *testing.T) {
	rig, inf := stagetest.New(t), math.Inf(1)
	gray := func(code float64) reference.Pixel { return reference.Gray(code / 255) }
	for text, c := range map[string]struct {
		in       stagetest.Image
		expected []reference.Pixel
	}{
		"colormap(map=gray, channel=1, nan_color=[1, 0.214, 0, 1])": {
			makeDataRow(cudart.RG32F, reference.Pixel{0, -inf}, reference.Pixel{0, -3e38}, reference.Pixel{}, reference.Pixel{0, 3e38}, reference.Pixel{0, inf}, reference.Pixel{0, math.NaN()}),
			[]reference.Pixel{gray(0), gray(0), gray(128), gray(255), gray(255), {1, 0.5, 0, 1}},
		},
		"colormap(map=gray)":        {makeDataRow(cudart.R32F, reference.Pixel{7}, reference.Pixel{7}), []reference.Pixel{gray(0), gray(0)}},
		"colormap(map=gray, max=1)": {makeRow(cudart.RGBA32F, reference.Pixel{0, 1, 0, 0.2}), []reference.Pixel{{183. / 255, 183. / 255, 183. / 255, 0.2}}},
	} {
		setChain(t, rig, text)
		got := rig.Frame(engine.Frame{Color: rig.Upload(c.in), Format: cudart.RGBA8})
		expectImage(t, text, got, makeRow(cudart.RGBA32F, c.expected...).Image, stagetest.Rounding(cudart.RGBA8))
	}
}

func TestThreshold_ComparesColorInChosenEncoding(t *testing.T) {
	rig, in := stagetest.New(t), makeRow(cudart.RGBA8, reference.Pixel{127. / 255, 128. / 255, 188. / 255, 0.2})
	expectImage(t, "linear", rig.Apply(in, parseChain(t, "threshold")...), reference.Flat(1, 1, reference.Pixel{0, 0, 1, 0.2}), exact)
	expectImage(t, "encoded", rig.Apply(in, parseChain(t, "threshold(encoded=true)")...), reference.Flat(1, 1, reference.Pixel{0, 1, 1, 0.2}), exact)
}

// measureChannel is np.histogram and the other statistics of a channel's finite values.
func measureChannel(in stagetest.Image, channel int, s *stage.Statistics) stage.ChannelStatistics {
	var values []float64
	sum, histogram := 0.0, make([]uint32, s.Bins)
	for _, c := range in.Pixels {
		if v := c[channel]; !math.IsNaN(v) && !math.IsInf(v, 0) {
			values, sum = append(values, v), sum+v
		}
	}
	low, high := float64(s.Min), float64(s.Max)
	if low == high {
		low, high = slices.Min(values), slices.Max(values)
	}
	if low == high {
		low, high = low-0.5, high+0.5
	}
	for _, v := range values {
		if v >= low && v <= high && s.Bins > 0 {
			histogram[min(int((v-low)*float64(s.Bins)/(high-low)), s.Bins-1)]++
		}
	}
	return stage.ChannelStatistics{Min: float32(slices.Min(values)), Max: float32(slices.Max(values)), Mean: float32(sum / float64(len(values))), Count: uint32(len(values)), Histogram: histogram}
}

func TestStatistics_ReachHostForEveryFrame(t *testing.T) {
	// Integers fall exactly on the edges of bins.
	in := makeData(reference.Generate(70, 37, func(x, y int) reference.Pixel {
		return reference.Pixel{float64((x*7+y*y)%61 - 20), 5, float64(x%3-2) * 0x1p126, float64(x*y) / 64}
	}), cudart.RGBA32F)
	in.Set(3, 4, reference.Pixel{math.NaN(), math.Inf(1), math.Inf(-1), math.NaN()})

	settings, frameIndex := []stage.Statistics{{Bins: 20}, {Bins: 1024, Min: -10, Max: 22}, {}}, 0
	s := &stage.Statistics{}
	s.OnResult = func(m stage.Measurement) {
		for channel, got := range m.Channels {
			expected := measureChannel(in, channel, &settings[frameIndex])
			if m.Seed != uint32(frameIndex) || got.Min != expected.Min || got.Max != expected.Max || got.Count != expected.Count ||
				!(math.Abs(float64(got.Mean/expected.Mean)-1) < 1e-6) || !slices.Equal(got.Histogram, expected.Histogram) {
				t.Errorf("frame %d, seed %d, channel %d: got %v, expected %v", frameIndex, m.Seed, channel, got, expected)
			}
		}
		frameIndex++
	}
	rig := stagetest.New(t, s)
	for i, next := range settings {
		s.Bins, s.Min, s.Max = next.Bins, next.Min, next.Max
		rig.Frame(engine.Frame{Color: rig.Upload(in), Seed: uint32(i)})
	}
	if err := rig.Flush(); err != nil || frameIndex != len(settings) {
		t.Errorf("got %d results and %v, expected %d", frameIndex, err, len(settings))
	}
}

func TestStatistics_NameResultAndKeepImage(t *testing.T) {
	rig, in := stagetest.New(t), makeRow(cudart.RGBA8, reference.Pixel{0, 0.2, 1, 1}, reference.Pixel{1, 0.6, 1, 1})
	expectImage(t, "the image", rig.Apply(in, &stage.Statistics{Bins: 2}), in.Image, exact)
	setChain(t, rig, "statistics(bins=2, max=1, encoded=true, as=measured) load(from=measured)")
	expected := makeRow(cudart.RGBA32F, reference.Pixel{0, 0.2, 1, 1}, reference.Pixel{1, 0.6, 1, 1}, reference.Pixel{0.5, 0.4, 1, 1},
		reference.Pixel{2, 2, 2, 2}, reference.Pixel{1, 1, 0, 0}, reference.Pixel{1, 1, 2, 2})
	expectImage(t, "the result", rig.Frame(engine.Frame{Color: rig.Upload(in), Format: cudart.RGBA32F}), expected.Image, stagetest.Rounding(cudart.RGBA32F))

	setChain(t, rig, "statistics(bins=0, as=measured) load(from=measured)")
	got := rig.Frame(engine.Frame{Color: rig.Upload(makeDataRow(cudart.R32F, reference.Pixel{math.NaN()}))})
	if !math.IsNaN(got.Pixels[0][0]) || !math.IsNaN(got.Pixels[2][0]) || got.Pixels[3][0] != 0 {
		t.Errorf("without a finite value the result is %v, expected NaN and a count of 0", got.Pixels)
	}
}

func TestStatistics_CoverMoreTilesThanBlocks(t *testing.T) {
	const width, height = 32*32 + 1, 32*31 + 1 // 33×32 tiles, for 1,024 blocks
	if testing.Short() {
		return
	}
	rig := stagetest.New(t)
	setChain(t, rig, "statistics(bins=0, as=measured) load(from=measured)")
	in := makeData(reference.Generate(width, height, func(x, y int) reference.Pixel { return reference.Pixel{float64(x + y)} }), cudart.R32F)
	expected := makeDataRow(cudart.R32F, reference.Pixel{}, reference.Pixel{width + height - 2}, reference.Pixel{(width + height - 2) / 2}, reference.Pixel{width * height})
	expectImage(t, "the result", rig.Frame(engine.Frame{Color: rig.Upload(in)}), expected.Image, stagetest.Tolerance{Relative: 1e-6})
}
