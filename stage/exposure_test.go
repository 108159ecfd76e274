package stage_test

import (
	"math"
	"testing"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/internal/testutil/reference"
	"github.com/glcuda/glcuda/internal/testutil/stagetest"
	"github.com/glcuda/glcuda/pipeline/engine"
	"github.com/glcuda/glcuda/stage"
)

// measureExposure runs a frame, and returns the gain in stops.
func measureExposure(rig *stagetest.Rig, in stagetest.Image, time float64) float64 {
	return math.Log2(rig.Frame(engine.Frame{Color: rig.Upload(in), Time: time}).Mean()[1] / in.Mean()[1])
}

func gray(width int, value float64) stagetest.Image {
	return stagetest.NewImage(reference.Flat(width, 3, reference.Gray(value)), cudart.RGBA32F)
}

// Over many pixels the bins' errors cancel, so a miscounted tile is detected.
func TestAutoExposure_CountsEachPixelOnce(t *testing.T) {
	noise := stagetest.Noise(67, 131, cudart.RGBA32F)
	in := stagetest.NewImage(reference.Generate(67, 131, func(x, y int) reference.Pixel {
		switch {
		case x >= 64 || y >= 128:
			return noise.At(x, y).Scale(1000)
		case x < 20:
			return reference.Gray(0)
		}
		return noise.At(x, y)
	}), cudart.RGBA32F)
	for _, s := range []*stage.AutoExposure{{}, {Low: 0.4, High: 0.02, Stops: -1}} {
		if got, expected := measureExposure(stagetest.New(t, s), in, 0), reference.MeteredStops(in.Image, s); !(math.Abs(got-expected) < 0.003) {
			t.Errorf("%+v gives an exposure of %v stops, expected %v", *s, got, expected)
		}
	}
}

func TestAutoExposure_IsIndependentOfFrameRate(t *testing.T) {
	for _, frames := range []int{1, 5} {
		rig := stagetest.New(t, &stage.AutoExposure{Speed: 3})
		start, got := measureExposure(rig, gray(5, 0.1), 10), 0.0
		for i := range frames {
			got = measureExposure(rig, gray(5, 1.6), 10+0.2*float64(i+1)/float64(frames))
		}
		if expected := start - 4*(1-math.Exp(-3*0.2)); !(math.Abs(got-expected) < 1e-4) {
			t.Errorf("after 0.2 s in %d frames the exposure is %v stops, expected %v", frames, got, expected)
		}
	}
}

func TestAutoExposure_RecoversFromInvalidFrames(t *testing.T) {
	rig, scene := stagetest.New(t, &stage.AutoExposure{}), gray(5, 0.7)
	expected, time := measureExposure(rig, scene, 0), 0.0
	next := func(in stagetest.Image, seconds float64) float64 {
		time += seconds
		return measureExposure(rig, in, time)
	}
	for _, invalid := range []float64{math.NaN(), math.Inf(-1), -1, 0} {
		next(gray(5, invalid), 0.1)
		if got := next(scene, 0.1); got != expected {
			t.Errorf("after a frame of %v the exposure is %v stops, expected %v", invalid, got, expected)
		}
	}
	next(gray(5, 1e9), 0.1)
	for range 20 {
		next(scene, 0.25)
	}
	if got := next(scene, 0.25); !(math.Abs(got-expected) < 1e-3) {
		t.Errorf("5 s after a flash the exposure is %v stops, expected %v", got, expected)
	}
	for _, invalidTime := range []float64{math.NaN(), math.Inf(1), -5} {
		_, _ = rig.Run(rig.Stream, engine.Frame{Color: rig.Upload(scene), Time: invalidTime}) // rejecting it is also correct
		if got := next(scene, 0.1); !(math.Abs(got-expected) < 1e-3) {
			t.Errorf("after a frame at time %v the exposure is %v stops, expected %v", invalidTime, got, expected)
		}
	}

	next(gray(5, 50), 1)
	rig.Reset()
	if got := next(scene, 0.01); got != expected {
		t.Errorf("after a reset the exposure is %v stops, expected %v", got, expected)
	}
}

func TestAutoExposure_KeepsStateAcrossResize(t *testing.T) {
	rig := stagetest.New(t, &stage.AutoExposure{Speed: 3})
	start := measureExposure(rig, gray(5, 0.1), 1)
	if got, expected := measureExposure(rig, gray(9, 1.6), 1.1), start-4*(1-math.Exp(-3*0.1)); !(math.Abs(got-expected) < 1e-4) {
		t.Errorf("0.1 s after a resize the exposure is %v stops, expected %v", got, expected)
	}
}

func TestAutoExposure_HoldsWhileTimeIsConstant(t *testing.T) {
	s := &stage.AutoExposure{}
	rig := stagetest.New(t, s)
	start := measureExposure(rig, gray(5, 0.1), 1)
	for _, s.Stops = range []float32{0, 0, 1} { // compensation still applies at once
		if got, expected := measureExposure(rig, gray(5, 1.6), 1), start+float64(s.Stops); !(math.Abs(got-expected) < 1e-4) {
			t.Errorf("with Stops=%v and a constant time the exposure is %v stops, expected %v", s.Stops, got, expected)
		}
	}
}

func TestAutoExposure_IsContinuousNearBlack(t *testing.T) {
	rig := stagetest.New(t)
	subjectCode := func(backgroundCode float64) float64 {
		in := stagetest.NewImage(reference.Generate(32, 32, func(x, y int) reference.Pixel {
			if x < 8 && y < 8 {
				return reference.Gray(128.0 / 255)
			}
			return reference.Gray(backgroundCode / 255)
		}), cudart.RGBA8)
		return 255 * rig.Apply(in, &stage.AutoExposure{}).At(0, 0)[0]
	}
	if black, nearlyBlack := subjectCode(0), subjectCode(1); math.Abs(black-nearlyBlack) > 1 {
		t.Errorf("the subject is code %v on a background of code 0, and %v on code 1", black, nearlyBlack)
	}
}

func TestAutoExposure_ExposesUniformlyDimScene(t *testing.T) {
	noise := stagetest.Noise(16, 16, cudart.RGBA32F).Map(func(c reference.Pixel) reference.Pixel { return reference.Gray(0.5 + c[3]) })
	bright := measureExposure(stagetest.New(t, &stage.AutoExposure{}), stagetest.NewImage(noise, cudart.RGBA32F), 0)
	dim := stagetest.NewImage(noise.Map(func(c reference.Pixel) reference.Pixel { return c.Scale(0x1p-12) }), cudart.RGBA32F)
	if got := measureExposure(stagetest.New(t, &stage.AutoExposure{}), dim, 0); !(math.Abs(got-bright-12) < 1e-3) {
		t.Errorf("a scene 12 stops darker gets %v stops more, expected 12", got-bright)
	}
}
