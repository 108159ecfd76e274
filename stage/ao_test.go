package stage_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/glcuda/glcuda/internal/testutil/reference"
	"github.com/glcuda/glcuda/internal/testutil/stagetest"
	"github.com/glcuda/glcuda/stage"
)

// walls is a white scene of planes that all pass through the point at distance 5.
func walls(v viewpoint, width, height int, normals ...mgl64.Vec3) sceneFrame {
	return sceneFrame{viewpoint: v, width: width, height: height, scene: func(x, y float64) surface {
		s := surface{color: reference.Gray(1), distance: math.Inf(1)}
		for _, normal := range normals {
			s.distance = min(s.distance, v.distanceTo(x/float64(width), y/float64(height), normal, 5*normal.Z()))
		}
		return s
	}}
}

func TestAO_LeavesPlaneUnoccluded(t *testing.T) {
	forEachViewpoint(t, func(t *testing.T, v viewpoint) {
		rig := stagetest.New(t, &stage.AO{Radius: 1})
		for _, normal := range []mgl64.Vec3{{0, 1, -0.2}, {0, 0, -1}, {0.7, 0.5, -1}} {
			floor := walls(v, 47, 34, normal)
			expectNear(t, "the floor", floor.run(rig), floor.colors(), 0.002)
		}
	})
}

// A point in a right-angled corner has half its hemisphere occluded. The occlusion fades as the wall leaves the radius.
func TestAO_DarkensCornerSymmetrically(t *testing.T) {
	forEachViewpoint(t, func(t *testing.T, v viewpoint) {
		rig := stagetest.New(t, &stage.AO{Radius: 1})
		for axis, normals := range [][]mgl64.Vec3{{{1, 0, -1}, {-1, 0, -1}}, {{0, 1, -1}, {0, -1, -1}}} {
			got := walls(v, 97, 97, normals...).run(rig)
			across := func(i, along int) float64 { return got.At([2]int{i, along}[axis], [2]int{along, i}[axis])[0] }
			for along := 40; along < 57; along++ {
				if v := across(48, along); v < 0.45 || v > 0.7 {
					t.Fatalf("axis %d: the corner's visibility is %.3f, expected 0.45 to 0.7", axis, v)
				}
				for i := 2; i < 48; i++ {
					left, right := across(48-i, along), across(48+i, along)
					if left < across(49-i, along)-0.005 || math.Abs(left-right) > 0.04 || math.Abs(left-across(48-i, 48)) > 0.02 || i > 24 && left < 0.998 {
						t.Fatalf("axis %d: %d pixels from the corner the visibility is %.3f and %.3f: expected both to rise monotonically to 1", axis, i, left, right)
					}
				}
			}
		}
	})
}

// The crease of two walls is vertical, so one row of the image shows the whole profile.
func TestAO_MatchesNumericalIntegration(t *testing.T) {
	const side = 97
	for _, v := range []viewpoint{defaultViewpoint(), viewpoints()[0]} {
		for _, slope := range []float64{1, 0.5} {
			normals := []mgl64.Vec3{{slope, 0, -1}, {-slope, 0, -1}}
			s := walls(v, side, side, normals...)
			pointAt := func(x, y float64) mgl64.Vec3 { return v.point(x, y, s.scene(x*side, y*side).distance) }
			surfaceAt := func(p mgl64.Vec3) mgl64.Vec3 {
				projected := mgl64.TransformCoordinate(mgl64.Vec3{p[0], p[1], -p[2]}, v.projection)
				return pointAt((projected[0]+1)/2, (projected[1]+1)/2)
			}
			got := s.run(stagetest.New(t, &stage.AO{Radius: 1, Steps: 12}))
			visibility := reference.Generate(14, 1, func(i, _ int) reference.Pixel {
				u := (50.5 + 2*float64(i)) / side
				view := v.point(u, 0.5, 1).Sub(v.point(u, 0.5, 2)).Normalize()
				return reference.Gray(reference.Visibility(pointAt(u, 0.5), normals[1].Normalize(), view, 1, surfaceAt))
			})
			// The effect searches at even pixels, and averages over four of their intervals.
			for i := 2; i < 12; i++ {
				expected := 0.0
				for tap, weight := range []float64{1, 2, 2, 2, 1} {
					expected += weight / 8 * visibility.At(i+tap-2, 0)[0]
				}
				expectNear(t, fmt.Sprint(v.name, ", slope ", slope, ", column ", 50+2*i), crop(got, 50+2*i, 48, 1, 1), reference.Flat(1, 1, reference.Gray(expected)), 0.01)
			}
			if testing.Short() {
				return
			}
		}
	}
}

func TestAO_HandlesOffCenterProjection(t *testing.T) {
	rig, corner := stagetest.New(t, &stage.AO{Radius: 0.7}), []mgl64.Vec3{{1, 0, -1}, {-1, 0, -1}}
	whole, half := defaultViewpoint(), defaultViewpoint()
	whole.projection, half.projection = mgl64.Frustum(-0.6, 0.6, -0.3, 0.3, 1, 60), mgl64.Frustum(-0.2, 0.6, -0.3, 0.3, 1, 60)
	expected := walls(whole, 96, 48, corner...).run(rig)
	if crease, distant := expected.At(48, 24)[0], expected.At(90, 24)[0]; crease > 0.8 || distant < 0.998 {
		t.Fatalf("visibility is %.3f at the crease and %.3f away from it, expected under 0.8 and 1", crease, distant)
	}
	expectNear(t, "the right two thirds", walls(half, 64, 48, corner...).run(rig),
		reference.Generate(64, 48, func(x, y int) reference.Pixel { return expected.At(x+32, y) }), 0.002)
}

func TestAO_IgnoresOccludersBeyondRadius(t *testing.T) {
	rig := stagetest.New(t, &stage.AO{Radius: 1})
	for _, behind := range []float64{9, math.Inf(1)} {
		s := sceneFrame{viewpoint: defaultViewpoint(), width: 48, height: 48, scene: func(x, y float64) surface {
			if math.Hypot(x-23, y-22) < 9 || int(x) == 41 || int(y) == 6 {
				return surface{color: reference.Pixel{1, 0.5, 0.25, 0.5}, distance: 5}
			}
			return surface{color: reference.Gray(1), distance: behind}
		}}
		expectNear(t, "a disk and wires", s.run(rig), s.colors(), 0.002)
	}
}

func TestAO_RaisesVisibilityToIntensity(t *testing.T) {
	ao := &stage.AO{Radius: 1}
	rig, corner := stagetest.New(t, ao), walls(defaultViewpoint(), 33, 33, mgl64.Vec3{1, 0, -1}, mgl64.Vec3{-1, 0, -1})
	once := corner.run(rig).At(16, 16)[0]
	ao.Intensity = 2
	if twice := corner.run(rig).At(16, 16)[0]; once < 0.5 || once > 0.9 || math.Abs(twice-once*once) > 1e-4 {
		t.Errorf("visibility went from %v to %v, expected its square", once, twice)
	}
}
