package stage_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/glcuda/glcuda/internal/testutil/reference"
	"github.com/glcuda/glcuda/internal/testutil/stagetest"
	"github.com/glcuda/glcuda/stage"
)

// stripe is a surface between two values of a coordinate.
type stripe struct {
	surface
	start, end float64
}

// coverage is the fraction of the exposure in which the stripe covers a position, if it moves by length.
func (s stripe) coverage(position, length float64) float64 {
	return max(min(position+length/2, s.end)-max(position-length/2, s.start), 0) / length
}

func TestMotionBlur_SmearsEdgeByShutterLength(t *testing.T) {
	for _, c := range []struct {
		blur          stage.MotionBlur
		axis          int
		speed, length float64
	}{
		{stage.MotionBlur{Shutter: 0.5, MaxBlur: 0.2, Samples: 64}, 1, 24, 12},
		{stage.MotionBlur{Shutter: 1, MaxBlur: 0.2, Samples: 64}, 1, -16, 16},
		{stage.MotionBlur{Shutter: 1, MaxBlur: 0.1, Samples: 64}, 1, 500, 8},
		{stage.MotionBlur{Shutter: 0.25, MaxBlur: 0.2, Samples: 64}, 0, 32, 8},
	} {
		moving := stripe{surface{color: reference.Pixel{1, 0.5, 0, 1}, distance: 3}, 18, 45}
		moving.motion[c.axis] = c.speed
		s := sceneFrame{viewpoint: defaultViewpoint(), width: 6 + 50*(1-c.axis), height: 40 + 40*c.axis}
		s.scene = func(x, y float64) surface {
			if position := [2]float64{x, y}[c.axis]; position > moving.start && position < moving.end {
				return moving.surface
			}
			return surface{color: checker(x, y), distance: 9}
		}
		got := s.run(stagetest.New(t, &c.blur))
		expected := reference.Generate(s.width, s.height, func(x, y int) reference.Pixel {
			position := float64([2]int{x, y}[c.axis]) + 0.5
			coverage := moving.coverage(position, c.length)
			if position < moving.start || position > moving.end {
				return checker(float64(x), float64(y)).Mix(moving.color, coverage) // the background stays sharp
			}
			// The background behind the stripe is unknown, so blue, which the stripe lacks, only has bounds.
			behind := min(max(got.At(x, y)[2]/max(1-coverage, 1e-9), 0.1), 0.9)
			return reference.Gray(behind).Mix(moving.color, coverage)
		})
		expectNear(t, fmt.Sprintf("%+v", c), got, expected, 1e-4)
	}
}

func TestMotionBlur_KeepsStaticForegroundSharp(t *testing.T) {
	forEachViewpoint(t, func(t *testing.T, v viewpoint) {
		s := sceneFrame{viewpoint: v, width: 20, height: 40, scene: func(x, y float64) surface {
			if math.Hypot(x-10, y-20) < 7 {
				return surface{color: checker(x, y), distance: 3}
			}
			return surface{reference.Pixel{0, 0, 5, 1}, 9, [2]float64{6, 8}}
		}}
		expectNear(t, "the image", s.run(stagetest.New(t, &stage.MotionBlur{Shutter: 0.7, MaxBlur: 0.2})), s.colors(), 1e-5)
	})
}

// A wave's mean over a length is the wave times a sinc. The depth and the motion may have half the color's size.
func TestMotionBlur_AveragesUniformMotion(t *testing.T) {
	const length, frequency = 10.0, 0.3
	for _, factor := range []int{1, 2} {
		wave := func(x, y, amplitude float64) reference.Pixel {
			return reference.Gray(0.5 + amplitude*math.Sin(frequency*(0.6*x+0.8*y)))
		}
		s := sceneFrame{viewpoint: defaultViewpoint(), width: 24, height: 60, scene: func(x, y float64) surface {
			return surface{wave(x, y, 0.4), 5, [2]float64{0.6 * length, 0.8 * length}}
		}}
		rig, small := stagetest.New(t, &stage.MotionBlur{Shutter: 1, MaxBlur: 0.2, Samples: 32}), s
		small.width, small.height, small.units = s.width/factor, s.height/factor, stage.MotionPixels
		small.scene = func(_, _ float64) surface {
			return surface{distance: 5, motion: [2]float64{0.6 * length / float64(factor), 0.8 * length / float64(factor)}}
		}
		frame := small.upload(rig)
		frame.Color = s.upload(rig).Color
		expected := reference.Generate(14, 50, func(x, y int) reference.Pixel {
			return wave(float64(x)+5.5, float64(y)+5.5, 0.4*math.Sin(frequency*length/2)/(frequency*length/2))
		})
		expectNear(t, fmt.Sprint("factor ", factor), crop(rig.Frame(frame), 5, 5, 14, 50), expected, 0.01)
	}
}

func TestMotionBlur_IgnoresNonFiniteMotion(t *testing.T) {
	s := sceneFrame{viewpoint: defaultViewpoint(), width: 9, height: 20, scene: func(x, y float64) surface {
		return surface{checker(x, y), math.NaN(), [2]float64{[]float64{math.NaN(), math.Inf(1), 1e30}[int(x)%3], 0}}
	}}
	expectNear(t, "the image", s.run(stagetest.New(t, &stage.MotionBlur{Shutter: 1, MaxBlur: 0.2})), s.colors(), 1e-7)
}
