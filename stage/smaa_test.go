package stage_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/cudart/pixel"
	"github.com/glcuda/glcuda/internal/testutil/reference"
	"github.com/glcuda/glcuda/internal/testutil/stagetest"
	"github.com/glcuda/glcuda/stage"
)

// shape is a scene of colors, in pixels.
type shape func(x, y float64) reference.Pixel

// rasterize takes the mean of samples² points in each pixel.
func (s shape) rasterize(width, height, samples int) stagetest.Image {
	return stagetest.NewImage(reference.Generate(width, height, func(x, y int) (mean reference.Pixel) {
		n := float64(samples)
		for i := range samples * samples {
			mean = mean.Plus(s(float64(x)+(float64(i%samples)+0.5)/n, float64(y)+(float64(i/samples)+0.5)/n), 1/(n*n))
		}
		return mean
	}), cudart.RGBA32F)
}

// scaled is the scene enlarged by a factor.
func (s shape) scaled(factor float64) shape {
	return func(x, y float64) reference.Pixel { return s(x/factor, y/factor) }
}

// halfPlane is white above the line y = slope·x + offset, and black below it.
func halfPlane(slope, offset float64) shape {
	return func(x, y float64) reference.Pixel {
		if y > slope*x+offset {
			return reference.Gray(1)
		}
		return reference.Gray(0)
	}
}

// overlappingShapes has disks and rotated squares of random colors, within side² pixels.
func overlappingShapes(side float64) shape {
	random := rand.New(rand.NewPCG(3, 4))
	var values [14][8]float64
	for i := range len(values) * 8 {
		values[i/8][i%8] = random.Float64()
	}
	return func(x, y float64) reference.Pixel {
		for i, v := range values {
			dx, dy, radius := x/side-v[0], y/side-v[1], 0.08+0.12*v[2]
			if i%3 == 0 && dx*dx+dy*dy < radius*radius || i%3 != 0 && max(math.Abs(dx+v[3]*dy), math.Abs(dy-v[3]*dx)) < radius {
				return reference.Pixel{v[4] * v[4], v[5] * v[5], v[6] * v[6], 1}
			}
		}
		return reference.Gray(0.03)
	}
}

func encodeSRGB(p reference.Image) reference.Image {
	return reference.Convert(p, pixel.Color{Encoding: pixel.Linear}, pixel.Color{Encoding: pixel.SRGB})
}

func TestSMAA_HasLowerErrorThanFXAA(t *testing.T) {
	scene, rig := overlappingShapes(96), stagetest.New(t)
	aliased, expected := scene.rasterize(96, 96, 1), encodeSRGB(scene.rasterize(96, 96, 8).Image)
	measure := func(s stage.Stage) float64 { return rootMeanSquare(encodeSRGB(rig.Apply(aliased, s).Image), expected) }
	smaa, fxaa := measure(&stage.SMAA{CornerRounding: 0.25}), min(measure(&stage.FXAA{}), measure(&stage.FXAA{Subpixel: 0.75}))
	t.Logf("RMS errors: smaa %.4f, fxaa %.4f, none %.4f", smaa, fxaa, rootMeanSquare(encodeSRGB(aliased.Image), expected))
	if smaa > 0.8*fxaa {
		t.Errorf("the RMS error is %.4f, expected at most 0.8 times FXAA's %.4f", smaa, fxaa)
	}
}

// Each line passes through the middle of its steps, so that its staircase determines it.
func TestSMAA_RecoversCoverageOfLines(t *testing.T) {
	rig := stagetest.New(t)
	for _, c := range []struct{ slope, offset, tolerance float64 }{
		{1.0 / 2, 0.5, 0.002}, {1.0 / 7, 20.5, 0.002}, {-1.0 / 30, 33.5, 0.002}, {5, -130 - 2.5, 0.002}, // straight runs
		{1, 0.5, 0.002}, {-1, 70.5, 0.002}, {5.0 / 6, 0.5, 0.03}, {-6.0 / 7, 60.5 + 1.0/14, 0.03}, {7.0 / 6, 0.5, 0.03}, // diagonals
	} {
		line := halfPlane(c.slope, c.offset)
		got := rig.Apply(line.rasterize(92, 72, 1), &stage.SMAA{CornerRounding: 0.25})
		coverage := reference.Generate(30, 40, func(x, y int) reference.Pixel {
			var sum float64
			for i := range 256 {
				sum += min(max(float64(y+17)-c.slope*(float64(x+30)+(float64(i)+0.5)/256)-c.offset, 0), 1) / 256
			}
			return reference.Gray(sum)
		})
		expectNear(t, fmt.Sprint("slope ", c.slope), crop(got, 30, 16, 30, 40), coverage, c.tolerance)
	}
}

func TestSMAA_RoundsCornersAsRequested(t *testing.T) {
	square := shape(func(x, y float64) reference.Pixel {
		if x > 4 && x < 14 && y > 4 && y < 14 {
			return reference.Gray(1)
		}
		return reference.Gray(0)
	}).rasterize(18, 18, 1)
	rig := stagetest.New(t)
	expectNear(t, "without rounding", rig.Apply(square, &stage.SMAA{}), square.Image, 0)
	// The line falls from 0.5 to 0 over five pixels, so it covers 0.45 of the first.
	if got, expected := rig.Apply(square, &stage.SMAA{CornerRounding: 0.25}).At(4, 4)[0], 1-0.25*0.45; math.Abs(got-expected) > 1e-4 {
		t.Errorf("the corner is %v, expected %v", got, expected)
	}
}

// The image spans several tiles, whose borders then cross other pixels.
func TestSMAA_CommutesWithReflections(t *testing.T) {
	const width, height = 75, 41
	in, rig, smaa := overlappingShapes(50).rasterize(width, height, 1), stagetest.New(t), &stage.SMAA{CornerRounding: 0.25}
	random := rand.New(rand.NewPCG(1, 2))
	for range 600 {
		in.Set(45+random.IntN(30), random.IntN(height), reference.Gray(float64(random.IntN(2))))
	}
	out := rig.Apply(in, smaa)
	for name, reflect := range map[string]func(reference.Image) reference.Image{
		"mirrored": func(p reference.Image) reference.Image {
			return reference.Generate(width, height, func(x, y int) reference.Pixel { return p.At(width-1-x, y) })
		},
		"transposed": func(p reference.Image) reference.Image {
			return reference.Generate(height, width, func(x, y int) reference.Pixel { return p.At(y, x) })
		},
	} {
		expectNear(t, name, rig.Apply(stagetest.NewImage(reflect(in.Image), in.Format), smaa), reflect(out.Image), 1e-4)
	}
}
