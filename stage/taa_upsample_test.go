package stage_test

import (
	"errors"
	"math"
	"testing"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/internal/testutil/reference"
	"github.com/glcuda/glcuda/internal/testutil/stagetest"
	"github.com/glcuda/glcuda/stage"
)

// resized is the same view of the scene, rendered at another size.
func (s sceneFrame) resized(width, height int) sceneFrame {
	scene, scaleX, scaleY := s.scene, float64(width)/float64(s.width), float64(height)/float64(s.height)
	s.width, s.height, s.scene = width, height, func(x, y float64) surface {
		at := scene(x/scaleX, y/scaleY)
		at.motion = [2]float64{at.motion[0] * scaleX, at.motion[1] * scaleY}
		return at
	}
	return s
}

func TestTAA_UpsamplingConvergesOnNativeImage(t *testing.T) {
	native := staticScene().resized(32, 28)
	expected := native.supersampled()
	aliased := rootMeanSquare(native.colors(), expected)
	for name, c := range map[string]struct {
		sizes  []size
		format cudart.Format
	}{
		"half size":      {[]size{{16, 14}}, cudart.RGBA16F},
		"changing sizes": {[]size{{16, 14}, {19, 15}, {17, 17}, {23, 20}, {18, 16}}, cudart.RGBA32F},
	} {
		rig := stagetest.New(t, &stage.TAA{Width: native.width, Height: native.height})
		var worst float64
		for frame := range 96 {
			renderSize := c.sizes[frame%len(c.sizes)]
			s := native.resized(renderSize.width, renderSize.height)
			s.jitter, s.format = stage.UpsamplingJitter(frame, 2), c.format
			if got := s.run(rig); frame >= 80 {
				worst = max(worst, rootMeanSquare(got.Image, expected))
			}
		}
		t.Logf("%s: the RMS error is %.2f times an aliased native frame's", name, worst/aliased)
		if worst > aliased/3 {
			t.Errorf("%s: the RMS error is %.4f, expected under a third of an aliased native frame's %.4f", name, worst, aliased)
		}
	}
}

// An antialiased disk moves over a gradient. Its trail, if any, would lie more than three pixels from its edge.
func TestTAA_UpsamplingFollowsMotion(t *testing.T) {
	rig, native := stagetest.New(t, &stage.TAA{Width: 48}), sceneFrame{viewpoint: defaultViewpoint(), width: 48, height: 24}
	var got stagetest.Image
	var s sceneFrame
	for frame := range 24 {
		native.scene = func(x, y float64) surface {
			if x -= 9 + 1.3*float64(frame); math.Hypot(x, y-12) < 8 {
				return surface{reference.Gray(0.6 + 0.3*math.Sin(1.2*x)), 3, [2]float64{1.3, 0}}
			}
			return surface{color: reference.Gray(y / 100), distance: 9}
		}
		s = native.resized(24, 12)
		s.jitter = stage.UpsamplingJitter(frame, 2)
		got = s.run(rig)
	}
	expected := stagetest.Image{Image: native.supersampled()}
	expectNear(t, "the background", crop(got, 0, 2, 28, 20), crop(expected, 0, 2, 28, 20).Image, 0.003)
	measure := func(p stagetest.Image) float64 {
		return rootMeanSquare(crop(p, 35, 8, 8, 8).Image, crop(expected, 35, 8, 8, 8).Image)
	}
	rig.Reset()
	accumulated, interpolated := measure(got), measure(s.run(rig))
	if accumulated > 0.9*interpolated {
		t.Errorf("the pattern's RMS error is %.4f, expected under 0.9 times a single frame's %.4f", accumulated, interpolated)
	}
}

func TestTAA_KeepsEdgeSteadyWhileSizeChanges(t *testing.T) {
	native := sceneFrame{viewpoint: defaultViewpoint(), width: 20, height: 8, scene: func(x, _ float64) surface {
		return surface{color: reference.Gray(min(math.Floor(x/10), 1)), distance: 5}
	}}
	rig := stagetest.New(t, &stage.TAA{})
	for frame := range 64 {
		// At an odd width, the edge halves the middle pixel.
		s := native.resized(19+2*(frame%3), 8+frame%2)
		s.jitter = stage.Jitter(frame)
		if got := s.run(rig).At(s.width/2, 4)[0]; frame >= 32 && math.Abs(got-0.5) > 2.0/16 {
			t.Fatalf("frame %d: the edge's pixel is %v, expected 0.5", frame, got)
		}
	}
}

func toFloat32Matrix(m mgl64.Mat4) [16]float32 { return viewpoint{projection: m}.camera().Projection }

// A camera moves, turns and zooms over a slanted plane. The motion buffer is projected from the plane's points.
func TestSceneMotion_DerivesFromCamera(t *testing.T) {
	forEachViewpoint(t, func(t *testing.T, v viewpoint) {
		const width, height = 18, 14
		view := mgl64.Translate3D(5, 1, -2).Mul4(mgl64.HomogRotate3DY(0.7))
		toPrevious := mgl64.Translate3D(0.3, -0.2, 0.1).Mul4(mgl64.HomogRotate3DZ(0.05))
		previousProjection := mgl64.Scale3D(1.02, 1.02, 1).Mul4(v.projection)
		s := sceneFrame{viewpoint: v, width: width, height: height, scene: func(x, y float64) surface {
			point := v.point(x/width, y/height, v.distanceTo(x/width, y/height, mgl64.Vec3{0.3, 0.2, 1}, 4))
			distance := point[2]
			if !v.mirrored {
				point[2] = -distance
			}
			previous := mgl64.TransformCoordinate(point, previousProjection.Mul4(toPrevious))
			return surface{reference.Gray(1 + math.Sin(2*x)*math.Sin(1.7*y)), distance, [2]float64{x - (previous[0]+1)/2*width, y - (previous[1]+1)/2*height}}
		}}
		buffered, derived := stagetest.New(t, &stage.TAA{White: 2}), stagetest.New(t, &stage.TAA{White: 2})
		for frame := range 2 {
			s.jitter = stage.Jitter(frame + 2)
			input := s.upload(derived)
			input.Motion = cudart.Array{}
			input.Camera.View, input.Camera.PreviousView = toFloat32Matrix(view), toFloat32Matrix(toPrevious.Mul4(view))
			input.Camera.PreviousProjection = toFloat32Matrix(previousProjection)
			expectNear(t, "the image", derived.Frame(input), s.run(buffered).Image, 1e-3)
		}
	})
}

func TestSceneMotion_RejectsInvalidViews(t *testing.T) {
	rig, identity := stagetest.New(t, &stage.MotionBlur{}), toFloat32Matrix(mgl64.Ident4())
	for _, views := range [][2][16]float32{{}, {identity, {}}, {{1}, identity}, {identity, {float32(math.NaN())}}} {
		frame := staticScene().upload(rig)
		frame.Motion, frame.Camera.View, frame.Camera.PreviousView = cudart.Array{}, views[0], views[1]
		if _, err := rig.Run(rig.Stream, frame); !errors.Is(err, cudart.ErrInvalid) {
			t.Errorf("views %v: the error is %v, expected ErrInvalid", views, err)
		}
	}
}

// The cubic that resamples the history undershoots beside a highlight.
func TestTAA_LeavesNoDarkFringeAroundMovingHighlight(t *testing.T) {
	background := reference.Pixel{0.3125, 0.1875, 0.21875, 1} // exact in half floats
	for _, c := range []struct {
		taa    stage.TAA
		format cudart.Format
	}{{stage.TAA{}, cudart.RGBA32F}, {stage.TAA{}, cudart.RGBA16F}, {stage.TAA{Width: 40}, cudart.RGBA32F}} {
		rig, s := stagetest.New(t, &c.taa), sceneFrame{viewpoint: defaultViewpoint(), width: 20, height: 10, format: c.format}
		for frame := range 12 {
			s.jitter, s.scene = stage.Jitter(frame), func(x, y float64) surface {
				if math.Hypot(x-6-0.4*float64(frame), y-5) < 3 {
					return surface{reference.Pixel{90, 50, 10, 1}, 3, [2]float64{0.4, 0}}
				}
				return surface{color: background, distance: 9}
			}
			for i, pixel := range s.run(rig).Pixels {
				if d := pixel.Plus(background, -1); min(d[0], d[1], d[2]) < -1e-4 {
					t.Fatalf("%+v, frame %d: pixel %d is %v, expected at least the background's %v", c, frame, i, pixel, background)
				}
			}
		}
	}
}
