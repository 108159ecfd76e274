package stage_test

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/cudart/pixel"
	"github.com/glcuda/glcuda/internal/testutil/reference"
	"github.com/glcuda/glcuda/internal/testutil/stagetest"
	"github.com/glcuda/glcuda/pipeline/engine"
	"github.com/glcuda/glcuda/stage"
	"github.com/glcuda/glcuda/stage/chain"
)

// positionError allows for positions in float32, a few units of 2^-18 pixel below 64, in noise of amplitude 4.
var positionError = stagetest.Tolerance{Absolute: 1e-4}

func withAlphaMode(in stagetest.Image, mode pixel.Alpha) stagetest.Image {
	in.Color.Alpha = mode
	return in
}

func expectPassCount(t *testing.T, rig *stagetest.Rig, label string, expected int) {
	t.Helper()
	if got := countPasses(rig); got != expected {
		t.Errorf("%s takes %d passes, expected %d:\n%s", label, got, expected, rig.Explain())
	}
}

func TestGeometry_MatchesReference(t *testing.T) {
	const fill = "color=[0.2, 0.4, 0.8, 0.5]"
	rig := stagetest.New(t)
	for text, passCount := range map[string]int{
		"pad(left=3, top=70, right=9, " + fill + ")":                      1,
		"pad(left=3, bottom=2)":                                           1,
		"pad(left=1) pad(top=2) flip":                                     1,
		"pad(left=1, border=wrap) pad(left=2, border=mirror)":             2,
		"rotate(degrees=90, keep_size=true)":                              1,
		"rotate(degrees=33, " + fill + ")":                                1,
		"rotate(degrees=-200, filter=cubic, border=mirror)":               1,
		"rotate(degrees=17, filter=nearest, keep_size=true, border=wrap)": 1,
		"crop(x=3, y=2, width=20, height=9) rotate flip rotate(degrees=10, border=clamp) crop(x=1, y=4) flip(axis=vertical)": 1,
		"rotate(degrees=10) rotate(degrees=-10)":                                                           2,
		"rotate(degrees=10) pad(top=2)":                                                                    2,
		"flip warp(matrix=[0.5, 0, 0, 0, 0.5, 0], inverse=true, filter=nearest)":                           2,
		"warp(matrix=[0.9, 0.2, -3, -0.1, 1.3, 2, 0.004, 0.01, 1], inverse=true, aliased=true, height=70)": 1,
		"warp(matrix=[0.5, 0.1, 1, 0, 0.6, 2, 0.001, 0.002, 1], inverse=true, border=reflect)":             1, // it only enlarges
		"crop(x=5, y=3, width=17, height=9) resize(width=40)":                                              1,
		"crop(x=5, y=3, width=30, height=12) resize(width=11, filter=lanczos)":                             1,
		"crop(x=5, y=3, width=30, height=12) resize(width=4, filter=lanczos)":                              2,
		"crop(width=20, height=10) resize(width=10, filter=area)":                                          1,
		"resize(width=50, height=50, fit=cover)":                                                           1,
		"resize(width=30, height=5, fit=cover, filter=linear)":                                             1,
		"resize(width=50, height=51, fit=contain, " + fill + ")":                                           2,
		"resize(width=80, height=19, fit=contain)":                                                         1,
	} {
		stages := parseChain(t, text)
		expectReference(t, rig, withAlphaMode(stagetest.Noise(37, 19, cudart.RGBA32F), pixel.Premultiplied), positionError, stages...)
		expectPassCount(t, rig, text, passCount)
		if strings.HasPrefix(text, "pad(left=3") || strings.HasPrefix(text, "rotate(degrees=33") {
			expectReference(t, rig, stagetest.Noise(37, 19, cudart.RGBA8), stagetest.Tolerance{Absolute: 0.4 / 255}, stages...) // the texture unit decodes sRGB
		}
	}
}

func TestRearrangements_ComposeExactly(t *testing.T) {
	random, rig := rand.New(rand.NewPCG(1, 9)), stagetest.New(t)
	for range 60 {
		in, padCount := withAlphaMode(stagetest.Noise(1+random.IntN(12), 1+random.IntN(12), cudart.RGBA8), pixel.Straight), 0
		var stages []stage.Stage
		for range 1 + random.IntN(6) {
			switch current := in.Reference(stages...); random.IntN(4) {
			case 0:
				x, y := random.IntN(current.Width), random.IntN(current.Height)
				stages = append(stages, &stage.Crop{X: x, Y: y, Width: random.IntN(current.Width - x + 1), Height: random.IntN(current.Height - y + 1)})
			case 1:
				stages = append(stages, &stage.Flip{Axis: stage.Axis(random.IntN(2))})
			case 2:
				stages = append(stages, &stage.Rotate{Degrees: float32(90 * (random.IntN(9) - 4))})
			default:
				padCount++
				stages = append(stages, &stage.Pad{Left: random.IntN(9), Top: random.IntN(9), Right: random.IntN(9), Bottom: random.IntN(9), Border: stage.Border(random.IntN(6))})
			}
		}
		// With alpha ignored the reference only moves values, so even the color of a transparent pixel must survive.
		expected := withAlphaMode(in, pixel.Ignored).Reference(stages...)
		transparentFill := reference.Apply(reference.Flat(in.Width, in.Height, reference.Gray(1)), pixel.Color{Encoding: pixel.Linear}, pixel.Color{Encoding: pixel.Linear}, stages...)
		for i, c := range transparentFill.Pixels {
			expected.Pixels[i][3] *= math.Round(c[0])
		}
		expectImage(t, chain.Format(stages), rig.Apply(in, stages...), expected, stagetest.Tolerance{Absolute: 1e-9})
		if countPasses(rig) > max(padCount, 1) {
			t.Errorf("%s has %d pads:\n%s", chain.Format(stages), padCount, rig.Explain())
		}
	}
}

func TestGeometry_KeepsSavedIntermediateImage(t *testing.T) {
	in, rig := stagetest.Noise(9, 7, cudart.RGBA32F), stagetest.New(t)
	got := rig.Apply(in, parseChain(t, "crop(x=2) save(as=cropped) flip rotate(degrees=180) flip(axis=vertical) mosaic(inputs=[cropped])")...)
	cropped := in.Reference(&stage.Crop{X: 2})
	expectImage(t, "both halves", got, reference.Generate(14, 7, func(x, y int) reference.Pixel { return cropped.At(x%7, y) }), exact)
}

func TestWarp_ShrinksAsResizeDoes(t *testing.T) {
	in, rig := stagetest.Noise(40, 18, cudart.RGBA32F), stagetest.New(t)
	for filter, resizeFilter := range map[stage.Interpolation]stage.Filter{stage.InterpolateLinear: stage.Bilinear, stage.InterpolateCubic: stage.Cubic} {
		for _, to := range []size{{16, 4}, {5, 24}} {
			x, y := float32(to.width)/40, float32(to.height)/18
			warp := &stage.Warp{Matrix: []float32{x, 0, (x - 1) / 2, 0, y, (y - 1) / 2}, Width: to.width, Height: to.height, Filter: filter, Border: stage.BorderClamp}
			expectImage(t, chain.Format([]stage.Stage{warp}), rig.Apply(in, warp), in.Reference(&stage.Resize{Width: to.width, Height: to.height, Filter: resizeFilter}), positionError)
		}
	}
}

func TestWarp_AntialiasesOnlyAlongShrinkingDirection(t *testing.T) {
	rig := stagetest.New(t)
	// Each matrix shrinks along the diagonal x = y, by 6 or by 100, and keeps the other diagonal.
	for _, matrix := range []string{"[3.5, 2.5, 0, 2.5, 3.5, 0]", "[3.5, 2.5, 0, 2.5, 3.5, 0, 0.001, 0.001, 1]", "[50.5, 49.5, 0, 49.5, 50.5, 0]"} {
		measureContrast := func(direction int, settings string) float64 {
			in := stagetest.NewImage(reference.Generate(7, 7, func(x, y int) reference.Pixel {
				return reference.Gray(1 + math.Cos(2*math.Pi*float64(x+direction*(6-y))/7))
			}), cudart.RGBA32F)
			var values []float64
			for _, c := range rig.Apply(in, parseChain(t, "warp(inverse=true, border=wrap, width=5, height=3, matrix="+matrix+settings+")")...).Pixels {
				values = append(values, c[0])
			}
			return (slices.Max(values) - slices.Min(values)) / 2
		}
		shrunk, kept, aliased := measureContrast(1, ""), measureContrast(-1, ""), measureContrast(1, ", aliased=true")
		if shrunk > 0.05 || aliased < 0.7 || kept < 0.7 && !strings.Contains(matrix, "50.5") {
			t.Errorf("%s: stripes keep a contrast of %.2f where they shrink, %.2f where they do not, and %.2f if aliased", matrix, shrunk, kept, aliased)
		}
	}
}

func TestRemap_AntialiasesAsWarpDoesExceptAcrossSeams(t *testing.T) {
	in, rig := stagetest.Noise(40, 18, cudart.RGBA32F), stagetest.New(t)
	positions := stagetest.NewImage(reference.Generate(20, 6, func(x, y int) reference.Pixel {
		return reference.Pixel{float64(3*(x%10) + 5 - y), float64(2 * (5 - y))}
	}), cudart.RG32F)
	half := rig.Apply(in, parseChain(t, "warp(matrix=[3, 1, 0, 0, 2, 0], inverse=true, width=10, height=6)")...)
	if err := rig.SetStages(&stage.Remap{Antialias: true}, &stage.Flip{}); err != nil {
		t.Fatal(err)
	}
	got := rig.Frame(engine.Frame{Color: rig.Upload(in), Extras: map[string]cudart.Array{"map": rig.Upload(positions).Array}})
	expectImage(t, "two copies", got, reference.Generate(20, 6, func(x, y int) reference.Pixel { return half.At((19-x)%10, y) }), positionError)
	expectPassCount(t, rig, "remap flip", 1)
}

func TestRemap_FillsInvalidPositions(t *testing.T) {
	rig := stagetest.New(t)
	positions := stagetest.NewImage(reference.Generate(4, 1, func(x, _ int) reference.Pixel {
		return reference.Pixel{[]float64{math.NaN(), math.Inf(-1), 1e30, -1e6}[x], 0}
	}), cudart.RG32F)
	frame := engine.Frame{Color: rig.Upload(stagetest.NewImage(reference.Flat(3, 3, reference.Gray(1)), cudart.RGBA32F)), Extras: map[string]cudart.Array{"map": rig.Upload(positions).Array}}
	for _, antialias := range []bool{false, true} {
		if err := rig.SetStages(&stage.Remap{Border: stage.BorderWrap, Antialias: antialias}); err != nil {
			t.Fatal(err)
		}
		expectImage(t, fmt.Sprint("antialias ", antialias), rig.Frame(frame), reference.Generate(4, 1, func(x, _ int) reference.Pixel { return reference.Gray(float64(x / 3)) }), positionError)
	}
}

func TestMosaic_MatchesResizedCells(t *testing.T) {
	rig, sources := stagetest.New(t), []stagetest.Image{stagetest.Noise(20, 12, cudart.RGBA32F)}
	extras, names := map[string]cudart.Array{}, []string{}
	for i := range 9 {
		sources, names = append(sources, stagetest.Noise(4+5*i, 25-2*i, cudart.RGBA32F)), append(names, fmt.Sprint("camera", i))
		extras[names[i]] = rig.Upload(sources[i+1]).Array
	}
	background := [4]float32{0.1, 0.2, 0.3, 1}
	for _, c := range []struct {
		mosaic                       stage.Mosaic
		columnCount, passCount       int // the passes that scale, plus those that draw
		cellWidth, cellHeight, count int
	}{
		{stage.Mosaic{Inputs: names[:2], Fit: stage.Contain}, 2, 2 + 1, 20, 12, 3},
		{stage.Mosaic{Inputs: names[:7], Columns: 4, Width: 46, Gap: 2, Fit: stage.Cover}, 4, 8 + 1, 10, 6, 8},
		{stage.Mosaic{Inputs: names, Width: 31, Height: 29, Gap: 1}, 4, 11 + 4, 7, 9, 10},
	} {
		c.mosaic.Color = background
		if err := rig.SetStages(&c.mosaic); err != nil {
			t.Fatal(err)
		}
		xPitch, yPitch := c.cellWidth+c.mosaic.Gap, c.cellHeight+c.mosaic.Gap
		expected := reference.Flat(c.columnCount*xPitch-c.mosaic.Gap, (c.count+c.columnCount-1)/c.columnCount*yPitch-c.mosaic.Gap, reference.Pixel{0.1, 0.2, 0.3, 1})
		for i, source := range sources[:c.count] {
			cell := source.Reference(&stage.Resize{Width: c.cellWidth, Height: c.cellHeight, Fit: c.mosaic.Fit, Filter: stage.Bilinear, Color: background})
			for j, color := range cell.Pixels {
				expected.Set(i%c.columnCount*xPitch+j%cell.Width, expected.Height-i/c.columnCount*yPitch-cell.Height+j/cell.Width, color)
			}
		}
		label := fmt.Sprint(c.count, " images")
		expectImage(t, label, rig.Frame(engine.Frame{Color: rig.Upload(sources[0]), Extras: extras}), expected, positionError)
		expectPassCount(t, rig, label, c.passCount)
	}
}

func TestMosaic_ConvertsEachSource(t *testing.T) {
	rig := stagetest.New(t, parseChain(t, "save(as=first) load(from=opaque, kind=opaque) mosaic(inputs=[first, extra], columns=3)")...)
	upload := func(c reference.Pixel, format cudart.Format) engine.Image {
		return rig.Upload(withAlphaMode(stagetest.NewImage(reference.Flat(1, 1, c), format), pixel.Straight))
	}
	got := rig.Frame(engine.Frame{Color: upload(reference.Pixel{0.2, 0.4, 0.6, 0.8}, cudart.RGBA8), Extras: map[string]cudart.Array{
		"opaque": upload(reference.Pixel{0.214, 1, 0, 0}, cudart.RGBA32F).Array, "extra": upload(reference.Pixel{0.6, 0.4, 0.2, 0.4}, cudart.RGBA8).Array,
	}})
	expected := reference.Image{Width: 3, Height: 1, Pixels: []reference.Pixel{{0.5, 1, 0, 1}, {0.2, 0.4, 0.6, 0.8}, {0.6, 0.4, 0.2, 0.4}}}
	expectImage(t, "three cells", got, expected, stagetest.Rounding(cudart.RGBA8))
}

func TestConvolve_MatchesReference(t *testing.T) {
	random, rig := rand.New(rand.NewPCG(2, 5)), stagetest.New(t)
	for i, shape := range []size{{1, 1}, {3, 3}, {4, 5}, {7, 6}, {9, 2}, {2, 9}, {9, 9}, {12, 3}, {5, 13}, {14, 2}, {1, 9}} {
		s := &stage.Convolve{Width: shape.width, Border: stage.Border(i % 6), Color: [4]float32{0.5, 1, 2, 0.5}, Normalize: i%2 == 0, Offset: 0.25}
		s.Weights = make([]float32, shape.width*shape.height)
		for _, size := range []size{{41, 35}, {2, 1}} {
			for j := range s.Weights { // in place, which a table must notice
				s.Weights[j] = random.Float32() - 0.25
			}
			expectReference(t, rig, withAlphaMode(stagetest.Noise(size.width, size.height, cudart.RGBA32F), pixel.Premultiplied), exact, s)
		}
	}
	expectReference(t, rig, stagetest.Noise(35, 5, cudart.RGBA8), exact, parseChain(t, "convolve(weights=[0, -1, 0, -1, 5, -1, 0, -1, 0])")...)
}

func TestGeometryAndData_RejectInvalidSettings(t *testing.T) {
	rig := stagetest.New(t)
	upload := func(format cudart.Format) cudart.Array { return rig.Upload(stagetest.Noise(8, 6, format)).Array }
	frame := engine.Frame{Color: engine.Image{Array: upload(cudart.RGBA32F)}, Depth: upload(cudart.R32F), Motion: upload(cudart.RG32F)}
	for text, expected := range map[string]string{
		"crop(x=4, width=5)":              "must lie inside the image (8×6)",
		"crop(y=6)":                       "must lie inside",
		"pad(left=32767)":                 "32775×6",
		"warp(matrix=[1, 0, 0, 1])":       "Matrix has 4 numbers",
		"warp(matrix=[1, 2, 0, 2, 4, 0])": "singular",
		"remap":                           `no "map" input`,
		"remap(map=depth)":                "two or four float channels",
		"undistort(fx=1)":                 "FY (0)",
		"undistort(fx=1, fy=1, coefficients=[1, 2])":   "Coefficients has 2 numbers",
		"undistort(fx=1, fy=1, new_camera=[1])":        "NewCamera",
		"undistort(fx=1, fy=1, rotation=[1, 0, 0])":    "Rotation",
		"convolve(weights=[1, 2, 1])":                  "not a square",
		"convolve(width=2, weights=[1, 2, 1])":         "not a multiple of Width (2)",
		"convolve(weights=[0], normalize=true)":        "the sum of Weights is 0",
		"colormap(min=2, max=1)":                       "Min (2) must be less than Max (1)",
		"colormap(channel=1)":                          "luminance",
		"load(from=motion) colormap(channel=2)":        "number of channels (2)",
		"statistics(as=a) mosaic(inputs=[a])":          "apply colormap",
		"mosaic(inputs=[depth])":                       "apply colormap",
		"mosaic(inputs=[color], width=4, gap=4)":       "do not fit",
		"flip exposure ao":                             "put this stage before flip",
		"rotate(degrees=180) resize(width=8) dof":      "put this stage before rotate",
		"crop(x=4, y=3) resize(width=8, height=6) taa": "put this stage before crop",
	} {
		stages, err := chain.Parse(text)
		if err == nil {
			err = rig.SetStages(stages...)
		}
		if err == nil {
			_, err = rig.Run(rig.Stream, frame)
		}
		if !errors.Is(err, cudart.ErrInvalid) || !strings.Contains(err.Error(), expected) {
			t.Errorf("%s: got %v, expected an error with %q", text, err, expected)
		}
	}
}

func TestGeometryAndData_AllocateNothingInSteadyFrames(t *testing.T) {
	stages := parseChain(t, "crop(x=1) flip rotate(degrees=5) pad(top=1) resize(width=9, height=9, fit=contain) warp(matrix=[1, 0, 0, 0, 1, 1]) "+
		"undistort(fx=9, fy=9) convolve(width=8, weights=[1, 2, 3, 4, 5, 6, 7, 8]) threshold mosaic(inputs=[color]) statistics(as=measured) colormap")
	stages = append(stages, &stage.Statistics{OnResult: func(stage.Measurement) {}})
	recorder := newRecorder()
	if count := testing.AllocsPerRun(3, func() {
		if err := recorder.Record(stages, stage.Camera{}); err != nil {
			t.Fatal(err)
		}
	}); count != 0 {
		t.Errorf("a frame allocates %v times", count)
	}
}
