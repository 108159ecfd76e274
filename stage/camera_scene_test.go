package stage_test

import (
	"cmp"
	"math"
	"testing"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/internal/testutil/reference"
	"github.com/glcuda/glcuda/internal/testutil/stagetest"
	"github.com/glcuda/glcuda/pipeline/engine"
	"github.com/glcuda/glcuda/stage"
)

// viewpoint is a camera at the origin that looks down -z.
type viewpoint struct {
	name       string
	projection mgl64.Mat4
	depth      stage.DepthRange
	far        float64 // the depth value of the background
	mirrored   bool    // it looks down +z instead
}

// viewpoints has each depth convention, for a square image. All but the first two produce the same image as the third.
func viewpoints() []viewpoint {
	toZeroOne := mgl64.Translate3D(0, 0, 0.5).Mul4(mgl64.Scale3D(1, 1, 0.5))
	reverse := toZeroOne.Mul4(mgl64.Scale3D(1, 1, -1))
	box, usual := mgl64.Ortho(-3, 3, -3, 3, -1, 60), mgl64.Perspective(1, 1, 0.5, 60)
	infinite := usual
	infinite[10], infinite[14] = -1, -1
	return []viewpoint{
		{"orthographic", box, stage.MinusOneToOne, 1, false},
		{"orthographic and reversed", reverse.Mul4(box), stage.ZeroToOne, 0, false},
		{"default", usual, stage.MinusOneToOne, 1, false},
		{"reversed and infinite", reverse.Mul4(infinite), stage.ZeroToOne, 0, false},
		{"infinite", infinite, stage.MinusOneToOne, 1, false},
		{"reversed", reverse.Mul4(usual), stage.ZeroToOne, 0, false},
		{"zero to one", toZeroOne.Mul4(usual), stage.ZeroToOne, 1, false},
		{"left-handed", usual.Mul4(mgl64.Scale3D(1, 1, -1)), stage.MinusOneToOne, 1, true},
	}
}

func defaultViewpoint() viewpoint { return viewpoints()[2] }

func forEachViewpoint(t *testing.T, test func(*testing.T, viewpoint)) {
	all := viewpoints()
	if testing.Short() {
		all = all[3:4]
	}
	for _, v := range all {
		t.Run(v.name, func(t *testing.T) { test(t, v) })
	}
}

func (v viewpoint) camera() stage.Camera {
	c := stage.Camera{Depth: v.depth}
	for i, value := range v.projection {
		c.Projection[i] = float32(value)
	}
	return c
}

// depthOf returns the depth buffer's value at a distance.
func (v viewpoint) depthOf(distance float64) float64 {
	if math.IsInf(distance, 0) {
		return v.far
	}
	if !v.mirrored {
		distance = -distance
	}
	z := mgl64.TransformCoordinate(mgl64.Vec3{0, 0, distance}, v.projection).Z()
	if v.depth == stage.MinusOneToOne {
		return (z + 1) / 2
	}
	return z
}

// point unprojects normalized image coordinates to a distance. Its z is the distance.
func (v viewpoint) point(x, y, distance float64) mgl64.Vec3 {
	z := distance
	if !v.mirrored {
		z = -z
	}
	p := v.projection
	w := p[11]*z + p[15]
	return mgl64.Vec3{((2*x-1)*w - p[8]*z - p[12]) / p[0], ((2*y-1)*w - p[9]*z - p[13]) / p[5], distance}
}

// distanceTo returns the distance at normalized image coordinates of the plane normal·p = offset, or +Inf beyond 50.
func (v viewpoint) distanceTo(x, y float64, normal mgl64.Vec3, offset float64) float64 {
	start := normal.Dot(v.point(x, y, 0))
	if distance := (offset - start) / (normal.Dot(v.point(x, y, 1)) - start); distance > 0 && distance < 50 {
		return distance
	}
	return math.Inf(1)
}

// surface is a sample of a scene at one position.
type surface struct {
	color    reference.Pixel
	distance float64
	motion   [2]float64 // in pixels
}

// sceneFrame is a scene with the parameters that render it. Pixel i has its center at i + 0.5.
type sceneFrame struct {
	viewpoint
	width, height int
	scene         func(x, y float64) surface
	jitter        [2]float32
	units         stage.MotionUnits
	format        cudart.Format
}

func (s sceneFrame) render(of func(surface) reference.Pixel) reference.Image {
	return reference.Generate(s.width, s.height, func(x, y int) reference.Pixel {
		return of(s.scene(float64(x)+0.5-float64(s.jitter[0]), float64(y)+0.5-float64(s.jitter[1])))
	})
}

func (s sceneFrame) colors() reference.Image {
	return s.render(func(at surface) reference.Pixel { return at.color })
}

func (s sceneFrame) upload(rig *stagetest.Rig) engine.Frame {
	upload := func(p reference.Image, format cudart.Format) engine.Image {
		return rig.Upload(stagetest.Image{Image: p, Format: format})
	}
	width, height := float64(s.width), float64(s.height)
	unit := [...][2]float64{stage.MotionUV: {width, height}, stage.MotionPixels: {1, 1}, stage.MotionNDC: {width / 2, height / 2}}[s.units]
	frame := engine.Frame{
		Color: upload(s.colors(), cmp.Or(s.format, cudart.RGBA32F)),
		Depth: upload(s.render(func(at surface) reference.Pixel { return reference.Pixel{s.depthOf(at.distance)} }), cudart.R32F).Array,
		Motion: upload(s.render(func(at surface) reference.Pixel {
			return reference.Pixel{at.motion[0] / unit[0], at.motion[1] / unit[1]}
		}), cudart.RG32F).Array,
		Camera: s.camera(),
	}
	frame.Camera.Jitter, frame.Camera.Motion = s.jitter, s.units
	return frame
}

func (s sceneFrame) run(rig *stagetest.Rig) stagetest.Image { return rig.Frame(s.upload(rig)) }

// expectNear compares a whole image, with an absolute tolerance.
func expectNear(t *testing.T, what string, got stagetest.Image, expected reference.Image, absolute float64) {
	t.Helper()
	if err := stagetest.Compare(got, expected, stagetest.Tolerance{Absolute: absolute}); err != nil {
		t.Errorf("%s: %v", what, err)
	}
}

// checker is 0.1 or 0.9, in squares of one pixel.
func checker(x, y float64) reference.Pixel {
	return reference.Gray(0.1 + 0.8*float64((int(math.Floor(x))+int(math.Floor(y)))&1))
}
