package stage_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/internal/testutil/reference"
	"github.com/glcuda/glcuda/internal/testutil/stagetest"
	"github.com/glcuda/glcuda/stage"
)

// staticScene has a disk, a slanted edge and a line half a pixel thick.
func staticScene() sceneFrame {
	return sceneFrame{viewpoint: defaultViewpoint(), width: 25, height: 21, scene: func(x, y float64) surface {
		switch {
		case math.Hypot(x-8.2, y-7.1) < 4.7:
			return surface{color: reference.Pixel{1, 0.4, 0.1, 1}, distance: 3}
		case math.Abs(y-16.3-0.04*x) < 0.25:
			return surface{color: reference.Gray(1), distance: 4}
		case x-0.3*y > 15:
			return surface{color: reference.Pixel{0.2, 0.5, 0.9, 0.5}, distance: 5}
		}
		return surface{color: reference.Gray(0.05), distance: math.Inf(1)}
	}}
}

func (s sceneFrame) supersampled() reference.Image {
	const n = 16
	return reference.Generate(s.width, s.height, func(x, y int) (mean reference.Pixel) {
		for i := range n * n {
			mean = mean.Plus(s.scene(float64(x)+(float64(i%n)+0.5)/n, float64(y)+(float64(i/n)+0.5)/n).color, 1.0/(n*n))
		}
		return mean
	})
}

func (s sceneFrame) runJitteredFrames(rig *stagetest.Rig, frames int) (last stagetest.Image) {
	for frame := range frames {
		s.jitter = stage.Jitter(frame)
		last = s.run(rig)
	}
	return last
}

func rootMeanSquare(a, b reference.Image) float64 {
	var sum float64
	for i, p := range a.Pixels {
		for j, v := range p {
			sum += (v - b.Pixels[i][j]) * (v - b.Pixels[i][j])
		}
	}
	return math.Sqrt(sum / float64(4*len(a.Pixels)))
}

// forEachHistoryFormat runs test with a color format that selects each kernel.
func forEachHistoryFormat(t *testing.T, test func(*testing.T, cudart.Format)) {
	for _, format := range []cudart.Format{cudart.RGBA32F, cudart.RGBA16F} {
		t.Run(format.String(), func(t *testing.T) { test(t, format) })
	}
}

func TestTAA_ConvergesOnStaticScene(t *testing.T) {
	forEachHistoryFormat(t, func(t *testing.T, format cudart.Format) {
		s, rig := staticScene(), stagetest.New(t, &stage.TAA{})
		s.format = format
		expected := s.supersampled()
		aliased := rootMeanSquare(s.colors(), expected)
		s.runJitteredFrames(rig, 32)
		for frame := range 16 {
			s.jitter = stage.Jitter(frame)
			got := s.run(rig)
			// Sixteen samples measure a pixel's coverage to within about two.
			expectNear(t, "a converged frame", got, expected, 2.5/16)
			if rms := rootMeanSquare(got.Image, expected); rms > aliased/5 {
				t.Errorf("frame %d has an RMS error of %.4f, and an aliased one of %.4f", frame, rms, aliased)
			}
		}
	})
}

// Each step toward the new value is a twentieth of the difference, which rounding to the nearest half float would discard.
func TestTAA_ConvergesBelowHalfFloatSpacing(t *testing.T) {
	rig, s := stagetest.New(t, &stage.TAA{}), sceneFrame{viewpoint: defaultViewpoint(), width: 3, height: 1, format: cudart.RGBA16F}
	const spacing = 0x1p-11
	values := slices.Concat(slices.Repeat([]float64{0.5}, 20), slices.Repeat([]float64{0.5 + 8*spacing}, 64))
	var got stagetest.Image
	for frame, value := range values {
		s.jitter, s.scene = stage.Jitter(frame), func(x, _ float64) surface {
			return surface{color: reference.Gray([]float64{0.49, value, 0.51}[int(x)]), distance: 5}
		}
		got = s.run(rig)
	}
	expectNear(t, "the middle pixel", crop(got, 1, 0, 1, 1), reference.Flat(1, 1, reference.Gray(accumulate(values, 20, 1))), 2*spacing)
}

func TestTAA_RemovesJitterFromFirstFrame(t *testing.T) {
	s := sceneFrame{viewpoint: defaultViewpoint(), width: 9, height: 9, scene: func(x, y float64) surface {
		return surface{color: reference.Pixel{x / 10, y / 10, 0, 1}, distance: 5}
	}}
	expected := s.colors().At(4, 4)
	s.jitter = [2]float32{0.4, -0.3}
	if got := s.run(stagetest.New(t, &stage.TAA{})).At(4, 4); math.Abs(got[0]-expected[0])+math.Abs(got[1]-expected[1]) > 1e-6 {
		t.Errorf("a ramp is %v, expected %v", got, expected)
	}
}

// The square's color is within the range of the background's, so clamping alone would not remove it.
func TestTAA_RejectsDisoccludedHistory(t *testing.T) {
	forEachViewpoint(t, func(t *testing.T, v viewpoint) {
		rig, s := stagetest.New(t, &stage.TAA{}), sceneFrame{viewpoint: v, width: 40, height: 24}
		for frame := range 8 {
			left, bottom := float64(2+3*frame), float64(12-frame)
			s.scene = func(x, y float64) surface {
				if x > left && x < left+8 && y > bottom && y < bottom+8 {
					return surface{reference.Gray(0.5), 3, [2]float64{3, -1}}
				}
				return surface{color: checker(x, y), distance: 9}
			}
			got, expected := s.run(rig), s.colors()
			for i := range 10 * 10 { // the square's border is antialiased, within the scene's range
				if x, y := i%10, i/10; x%9 == 0 || y%9 == 0 {
					x, y = int(left)-1+x, int(bottom)-1+y
					expected.Set(x, y, reference.Gray(min(max(got.At(x, y)[0], 0.1), 0.9)))
				}
			}
			expectNear(t, "a frame", got, expected, 0.004)
		}
	})
}

func TestTAA_ReprojectsInEveryMotionUnit(t *testing.T) {
	for _, units := range []stage.MotionUnits{stage.MotionUV, stage.MotionPixels, stage.MotionNDC} {
		rig, still := stagetest.New(t, &stage.TAA{Moving: 0.95}), staticScene()
		moving := still
		moving.units = units
		var got stagetest.Image
		for frame := range 32 {
			// The image alternates between two offsets, and ends at offset 0.
			offset := float64(1 - frame%2)
			moving.jitter, moving.scene = stage.Jitter(frame), func(x, y float64) surface {
				s := still.scene(x-2*offset, y+offset)
				s.motion = [2]float64{4*offset - 2, 1 - 2*offset}
				return s
			}
			got = moving.run(rig)
		}
		for i, expected := range still.supersampled().Pixels {
			if x, y := i%still.width, i/still.width; x < 22 && y > 1 && y < 14 && math.Abs(got.Pixels[i][0]-expected[0]) > 2.5/16 {
				t.Fatalf("units %d: (%d, %d) is %v, expected %v", units, x, y, got.Pixels[i], expected)
			}
		}
	}
}

func TestTAA_RecoversFromNonFiniteFrame(t *testing.T) {
	valid, nan := staticScene(), math.NaN()
	for _, invalid := range []surface{
		{reference.Pixel{nan, nan, nan, nan}, nan, [2]float64{nan, nan}},
		{reference.Gray(math.Inf(1)), 4, [2]float64{math.Inf(-1), 1e30}},
		{reference.Gray(1e11), 4, [2]float64{}},
	} {
		rig, corrupted := stagetest.New(t, &stage.TAA{}), valid
		corrupted.scene = func(x, y float64) surface {
			if x < 9 || int(x) == 20 {
				return invalid
			}
			return valid.scene(x, y)
		}
		valid.runJitteredFrames(rig, 3)
		expectNear(t, "the invalid frame", corrupted.run(rig), reference.Flat(valid.width, valid.height, reference.Gray(0)), 0x1p40)
		expectNear(t, "the next frame", valid.run(rig), reference.Flat(valid.width, valid.height, reference.Gray(0.5)), 1.5)
		if !testing.Short() {
			expectNear(t, "a second later", valid.runJitteredFrames(rig, 64), valid.supersampled(), 2.5/16)
		}
	}
}

func TestTAA_DiscardsHistoryAfterReset(t *testing.T) {
	s, used := staticScene(), stagetest.New(t, &stage.TAA{})
	s.jitter = stage.Jitter(5)
	expected := s.run(stagetest.New(t, &stage.TAA{})).Image
	s.runJitteredFrames(used, 3)
	used.Reset()
	expectNear(t, "after a reset", s.run(used), expected, 0)
}

// accumulate is the documented blend: a running mean of up to frameCount frames, each weighted by 1 / max(luminance, white).
func accumulate(values []float64, frameCount, white float64) (history float64) {
	for i, v := range values {
		historyWeight, weight := (min(float64(i+1), frameCount)-1)/max(history, white), 1/max(v, white)
		history = (history*historyWeight + v*weight) / (historyWeight + weight)
	}
	return history
}

// The center pixel's neighbors are 0 and 200, so the clamp leaves its history unchanged.
func TestTAA_MatchesWeightedRunningMean(t *testing.T) {
	for _, c := range []struct {
		taa    stage.TAA
		values []float64
	}{
		{stage.TAA{Stationary: 0.9, White: 1}, []float64{0.1, 0.9, 0.3, 0.7, 0.2}},
		{stage.TAA{Stationary: 0.95, White: 1}, []float64{100, 0, 0, 0}},
		{stage.TAA{Stationary: 0.95, White: 1000}, []float64{100, 0, 0, 0}},
	} {
		rig, values := stagetest.New(t, &c.taa), slices.Repeat(c.values, 6)
		for frame, value := range values {
			s := sceneFrame{viewpoint: defaultViewpoint(), width: 3, height: 3, scene: func(x, _ float64) surface {
				return surface{color: reference.Gray([]float64{0, value, 200}[int(x)]), distance: 5}
			}}
			expected := accumulate(values[:frame+1], 1/(1-float64(c.taa.Stationary)), float64(c.taa.White))
			expectImage(t, fmt.Sprintf("%+v, frame %d", c.taa, frame), crop(s.run(rig), 1, 1, 1, 1), reference.Flat(1, 1, reference.Gray(expected)), stagetest.Rounding(cudart.RGBA32F))
		}
	}
}

// Catmull-Rom reproduces a quadratic exactly, so the history of one that moves equals the new frame. Bilinear filtering is off by 0.001 here.
func TestTAA_ReprojectsQuadraticExactly(t *testing.T) {
	rig, s := stagetest.New(t, &stage.TAA{}), sceneFrame{viewpoint: defaultViewpoint(), width: 12, height: 12}
	for frame := range 2 {
		s.scene = func(x, _ float64) surface {
			x -= 0.5 * float64(frame)
			return surface{reference.Gray(x * x / 150), 5, [2]float64{0.5, 0}}
		}
		got := s.run(rig)
		expectNear(t, "the interior", crop(got, 3, 0, 6, 12), crop(stagetest.Image{Image: s.colors()}, 3, 0, 6, 12).Image, 1e-5)
	}
}

// These are the figures of docs/scene.md.
func TestTAA_DimsThinHighlightsAsDocumented(t *testing.T) {
	for _, c := range []struct{ luminance, white, energy float64 }{{1, 1, 1}, {4, 1, 0.43}, {100, 1, 0.021}, {100, 100, 1}} {
		s := sceneFrame{viewpoint: defaultViewpoint(), width: 3, height: 7, scene: func(_, y float64) surface {
			if y > 3.25 && y <= 3.75 {
				return surface{color: reference.Gray(c.luminance), distance: 4}
			}
			return surface{color: reference.Gray(0), distance: 9}
		}}
		rig := stagetest.New(t, &stage.TAA{White: float32(c.white)})
		var input, output float64
		s.runJitteredFrames(rig, 64)
		for frame := range 16 {
			s.jitter = stage.Jitter(frame)
			input, output = input+s.colors().Mean()[0], output+s.run(rig).Mean()[0]
		}
		if energy := output / input; !(math.Abs(energy/c.energy-1) < 0.02) {
			t.Errorf("a half-pixel line of luminance %v keeps %.4f of its energy with White=%v, expected %v", c.luminance, energy, c.white, c.energy)
		}
	}
}
