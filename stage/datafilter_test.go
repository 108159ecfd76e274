package stage_test

import (
	"image"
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

// newDataField returns values from -20 to 20 with the default color, among them NaN and both infinities.
func newDataField(format cudart.Format) stagetest.Image {
	field := reference.Generate(70, 23, func(x, y int) reference.Pixel { return reference.Gray(20 * math.Sin(float64(x*x+7*y))) })
	field.Set(3, 4, reference.Gray(math.NaN()))
	field.Set(40, 2, reference.Gray(math.Inf(1)))
	field.Set(45, 6, reference.Gray(math.Inf(-1)))
	data := stagetest.NewImage(field, format)
	data.Color = pixel.Color{}
	return data
}

// expectField compares the first channel with a function of each pixel's square window. NaN and infinities must match.
func expectField(t *testing.T, label string, got, in stagetest.Image, radius int, reduce func(window []float64) float64) {
	t.Helper()
	tolerance := stagetest.Rounding(got.Format)
	for i, c := range got.Pixels {
		var window []float64
		for j := range (2*radius + 1) * (2*radius + 1) {
			window = append(window, in.At(i%in.Width+j%(2*radius+1)-radius, i/in.Width+j/(2*radius+1)-radius)[0])
		}
		expected := reduce(window)
		matches := c[0] == expected || math.IsNaN(c[0]) && math.IsNaN(expected) ||
			!math.IsInf(expected, 0) && math.Abs(c[0]-expected) <= tolerance.Absolute+tolerance.Relative*math.Abs(expected)
		if !matches {
			t.Errorf("%s on %v: (%d, %d) is %v, expected %v", label, in.Format, i%in.Width, i/in.Width, c[0], expected)
			return
		}
	}
}

// makeGaussianMean returns the mean of a square window. An infinite sigma gives equal weights.
func makeGaussianMean(sigma float64) func([]float64) float64 {
	return func(window []float64) float64 {
		var sum, total float64
		side := int(math.Sqrt(float64(len(window))))
		for i, v := range window {
			weight := math.Exp(-math.Pow(math.Hypot(float64(i%side-side/2), float64(i/side-side/2))/sigma, 2) / 2)
			sum, total = sum+weight*v, total+weight
		}
		return sum / total
	}
}

// findMedian is NaN if any value is.
func findMedian(window []float64) float64 {
	if slices.Sort(window); math.IsNaN(window[0]) {
		return window[0]
	}
	return window[len(window)/2]
}

// The median's sorting network derives each maximum from the bits of the minimum, which a GPU may have flushed to 0.
func TestMedian_IsExactBesideSubnormalValues(t *testing.T) {
	in := stagetest.NewImage(reference.Generate(21, 9, func(x, y int) reference.Pixel {
		if (x+2*y)%3 == 0 {
			return reference.Gray(float64(x-10) * 1e-39)
		}
		return reference.Gray(20 * math.Sin(float64(x*x+7*y)))
	}), cudart.R32F)
	in.Color = pixel.Color{Encoding: pixel.Data}
	rig := stagetest.New(t)
	for radius := 1; radius <= 2; radius++ {
		expectField(t, "median", rig.Apply(in, &stage.Median{Radius: radius}), in, radius, findMedian)
	}
}

func TestData_PropagatesNaNAndInfinitiesOverExactlyTheWindow(t *testing.T) {
	rig := stagetest.New(t)
	for _, test := range []struct {
		chain  string
		radius int
		reduce func([]float64) float64
	}{
		{"exposure(stops=1)", 0, func(window []float64) float64 { return 2 * window[0] }},
		{"blur(sigma=0.6)", 2, makeGaussianMean(0.6)},
		{"blur(sigma=1.5)", 5, makeGaussianMean(1.5)},
		{"blur(sigma=4)", 12, makeGaussianMean(4)},
		{"box(radius=9)", 9, makeGaussianMean(math.Inf(1))},
		{"dilate(radius=2)", 2, slices.Max[[]float64]},
		{"erode", 1, slices.Min[[]float64]},
		{"median", 1, findMedian},
	} {
		in := newDataField(cudart.R32F)
		got := rig.Apply(in, parseChain(t, test.chain)...)
		if expectField(t, test.chain, got, in, test.radius, test.reduce); got.Color.Encoding != pixel.Data {
			t.Errorf("%s: the result is tagged %v", test.chain, got.Color)
		}
	}
}

func TestData_KeepsNaNInAnyFloatFormatAndWithoutFusion(t *testing.T) {
	rig := stagetest.New(t)
	rig.SetFusion(false)
	for _, format := range []cudart.Format{cudart.RG16F, cudart.RGBA16F} {
		in := newDataField(format)
		in.Color.Encoding = pixel.Data
		got := rig.Apply(in, &stage.Exposure{Stops: 2}, &stage.Exposure{Stops: -1})
		expectField(t, "exposure", got, in, 0, func(window []float64) float64 { return 2 * window[0] })
	}
}

func TestData_KeepsNaNInRectangles(t *testing.T) {
	rig, in := stagetest.New(t), newDataField(cudart.R32F)
	rig.SetFusion(false)
	whole := image.Rect(0, 0, in.Width, in.Height)
	got := rig.Frame(engine.Frame{
		Color: rig.Upload(in), SourceRect: whole, Output: rig.Upload(stagetest.Noise(in.Width, in.Height, cudart.R32F)), DestinationRect: whole,
	})
	expectField(t, "copy", got, in, 0, slices.Max[[]float64])
}

func TestData_R16IsAveragedWithoutACurve(t *testing.T) {
	rig := stagetest.New(t)
	in := stagetest.NewImage(reference.Generate(2, 2, func(x, _ int) reference.Pixel { return reference.Gray(float64(1000+8000*x) / 65535) }), cudart.R16)
	in.Color = pixel.Color{}
	got := rig.Apply(in, &stage.Resize{Width: 1, Filter: stage.Area})
	expectImage(t, "R16", got, reference.Flat(1, 1, reference.Gray(5000.0/65535)), stagetest.Tolerance{})

	in.Color.Encoding = pixel.Integer
	got = rig.Frame(engine.Frame{Color: rig.Upload(in), Format: cudart.R32F})
	expectImage(t, "as integers", got, reference.Flat(1, 1, reference.Gray(5000)), stagetest.Tolerance{})
}
