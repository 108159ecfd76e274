package stage_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/glcuda/glcuda/internal/testutil/reference"
	"github.com/glcuda/glcuda/internal/testutil/stagetest"
	"github.com/glcuda/glcuda/stage"
)

// wideApertureDOF focuses at distance 4. In an image 48 pixels high, it blurs the distances 2 and infinity by 4 pixels, with a limit of 4.8.
func wideApertureDOF() *stage.DOF {
	const focal = 0.1
	return &stage.DOF{Focus: 4, FocalLength: 1000 * focal, FStop: focal * focal / (4 - focal) / (8 * 0.024 / 48), MaxBlur: 0.1}
}

func TestDOF_KeepsFocalPlaneSharp(t *testing.T) {
	forEachViewpoint(t, func(t *testing.T, v viewpoint) {
		inFocus := func(x, y float64) bool { return math.Hypot(x-23, y-22) < 11 || int(x) == 41 }
		s := sceneFrame{viewpoint: v, width: 49, height: 48, scene: func(x, y float64) surface {
			if inFocus(x, y) {
				return surface{color: checker(x, y).Scale(2), distance: 4}
			}
			return surface{color: checker(x, y).Plus(reference.Pixel{0, 0, 3}, 1), distance: math.Inf(1)}
		}}
		got, sharp := s.run(stagetest.New(t, wideApertureDOF())), s.colors()
		for i, c := range got.Pixels {
			x, y := i%s.width, i/s.width
			expected, tolerance := reference.Pixel{0.5, 0.5, 3.5, 1}, 0.06 // the background, with no halo
			if inFocus(float64(x)+0.5, float64(y)+0.5) {
				expected, tolerance = sharp.Pixels[i], 1e-5
			} else if min(x, y, s.width-1-x, s.height-1-y) < 6 {
				continue // a clamped checker is not gray
			}
			for j := range c {
				if !(math.Abs(c[j]-expected[j]) <= tolerance) {
					t.Fatalf("(%d, %d) is %v, expected %v", x, y, c, expected)
				}
			}
		}
	})
}

// A point light keeps its energy, and spreads uniformly over its circle of confusion.
func TestDOF_SpreadsPointOverUniformDisk(t *testing.T) {
	type pointLight struct {
		height                                    int
		lightDistance, backgroundDistance, radius float64
	}
	cases := []pointLight{{96, 2, 4, 8}, {96, 2, 2, 8}, {96, 16, 16, 6}, {96, math.Inf(1), math.Inf(1), 8}, {96, 0.8, 4, 9.6}, {300, 2, 4, 25},
		{240, 2.75, 4, 9.09}, {240, 2, 4, 20}, {240, 16, math.Inf(1), 15}, {240, math.Inf(1), math.Inf(1), 20}}
	if testing.Short() {
		cases = cases[:1]
	}
	rig := stagetest.New(t, wideApertureDOF())
	for _, c := range cases {
		s := sceneFrame{viewpoint: defaultViewpoint(), width: 4 * int(c.radius), height: c.height}
		centerX, centerY := float64(s.width/2)+0.5, float64(s.height/2)+0.5
		s.scene = func(x, y float64) surface {
			if x == centerX && y == centerY {
				return surface{color: reference.Gray(1000), distance: c.lightDistance}
			}
			return surface{color: reference.Gray(0), distance: c.backgroundDistance}
		}
		var energy float64
		level, rim := 1000/(math.Pi*c.radius*c.radius), 2+c.radius/5
		for i, p := range s.run(rig).Pixels {
			energy += p[0]
			from := math.Hypot(float64(i%s.width)+0.5-centerX, float64(i/s.width)+0.5-centerY)
			if from < c.radius-rim && math.Abs(p[0]-level) > 0.3*level || from > c.radius+rim && p[0] > 0.02*level {
				t.Fatalf("%+v: %.1f pixels from the light the value is %.3g, expected a disk of %.3g", c, from, p[0], level)
			}
		}
		if math.Abs(energy-1000) > 30 {
			t.Errorf("%+v: a light of 1000 became %.0f", c, energy)
		}
	}
}

// A straight edge covers a disk as a circular segment does.
func TestDOF_BlursForegroundEdgeOverFocalPlane(t *testing.T) {
	rig := stagetest.New(t, wideApertureDOF())
	for _, c := range []struct{ edge, radius float64 }{{20, 8}, {20, 9}, {22, 11}, {24, 20}, {26, 20}} {
		s := sceneFrame{viewpoint: defaultViewpoint(), width: 2 * int(c.edge), height: 12 * int(c.radius), scene: func(x, _ float64) surface {
			if x < c.edge {
				return surface{color: reference.Gray(1), distance: 2}
			}
			return surface{color: reference.Gray(0), distance: 4}
		}}
		expectNear(t, fmt.Sprintf("%+v", c), s.run(rig), reference.Generate(s.width, s.height, func(x, _ int) reference.Pixel {
			d := min(max((float64(x)+0.5-c.edge)/c.radius, -1), 1)
			return reference.Gray((math.Acos(d) - d*math.Sqrt(1-d*d)) / math.Pi)
		}), 0.05)
		if testing.Short() {
			break
		}
	}
}

// A disk of radius r multiplies the amplitude of a wave of angular frequency k by 2·J1(kr) / kr.
func TestDOF_AttenuatesWavesAsDiskDoes(t *testing.T) {
	const frequency = 0.25
	blurs := []float64{-8, -5, -3, -1.5, 0.4, 1, 2, 3, 5, 7}
	if testing.Short() {
		blurs = blurs[:1]
	}
	rig := stagetest.New(t, wideApertureDOF())
	for _, blur := range blurs {
		wave := func(x, y float64) float64 { return math.Sin(frequency * (0.6*x + 0.8*y)) }
		s := sceneFrame{viewpoint: defaultViewpoint(), width: 32, height: 96, scene: func(x, y float64) surface {
			return surface{color: reference.Gray(0.5 + 0.5*wave(x, y)), distance: 4 / (1 - blur/8)}
		}}
		got, amplitude := s.run(rig), math.J1(frequency*blur)/(frequency*blur)
		expectNear(t, fmt.Sprint("blur ", blur), crop(got, 12, 12, 8, 72), reference.Generate(8, 72, func(x, y int) reference.Pixel {
			return reference.Gray(0.5 + amplitude*wave(float64(x)+12.5, float64(y)+12.5))
		}), 0.01)
	}
}

// An emissive box in focus stands before a floor whose blur grows from 0 to 8 pixels. With multisampling, a pixel has the mean color
// of four samples and the depth of the first, so a pixel at the floor's depth can hold the box's color.
func TestDOF_KeepsEmissiveEdgeInFocusSharp(t *testing.T) {
	const emission, floor = 50, 0.4
	scene := func(x, y float64) surface {
		if u, v := x-24+0.13*(y-48), y-48-0.11*(x-24); math.Abs(u) < 10 && math.Abs(v) < 38 {
			return surface{color: reference.Gray(emission), distance: 4 / (1 - u/200)} // a blur of up to 0.4 pixel
		}
		return surface{color: reference.Gray(floor), distance: 4 / (1 - y/110)}
	}
	rig := stagetest.New(t, wideApertureDOF())
	for _, offsets := range [][][2]float64{{{0, 0}}, {{-0.125, -0.375}, {0.375, -0.125}, {-0.375, 0.125}, {0.125, 0.375}}} {
		s := sceneFrame{viewpoint: defaultViewpoint(), width: 48, height: 96, scene: func(x, y float64) surface {
			resolved := surface{distance: scene(x+offsets[0][0], y+offsets[0][1]).distance}
			for _, offset := range offsets {
				resolved.color = resolved.color.Plus(scene(x+offset[0], y+offset[1]).color, 1/float64(len(offsets)))
			}
			return resolved
		}}
		got := s.run(rig)
		expectImage(t, fmt.Sprint(len(offsets), " samples"), got, s.colors(), stagetest.Tolerance{Relative: 0.02})
	}
}

func crop(image stagetest.Image, left, bottom, width, height int) stagetest.Image {
	return stagetest.Image{Format: image.Format, Image: reference.Generate(width, height, func(x, y int) reference.Pixel { return image.At(left+x, bottom+y) })}
}
