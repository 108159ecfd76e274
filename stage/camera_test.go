package stage_test

import (
	"errors"
	"math"
	"strings"
	"testing"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/internal/testutil/reference"
	"github.com/glcuda/glcuda/internal/testutil/stagetest"
	"github.com/glcuda/glcuda/pipeline/engine"
	"github.com/glcuda/glcuda/stage"
)

func sceneEffects() []stage.Stage {
	return []stage.Stage{&stage.AO{Radius: 1}, &stage.TAA{}, wideApertureDOF()}
}

func TestJittered_TranslatesImageByJitter(t *testing.T) {
	seen := map[[2]float32]bool{}
	for frame := -3; frame < 40; frame++ {
		jitter := stage.Jitter(frame)
		seen[jitter] = true
		for _, v := range viewpoints() {
			point, projection := mgl32.Vec3{0.3, -0.2, -2}, v.camera().Projection
			moved := mgl32.TransformCoordinate(point, stage.Jittered(projection, jitter, 200, 100)).Sub(mgl32.TransformCoordinate(point, projection))
			if off := (mgl32.Vec3{100*moved[0] - jitter[0], 50*moved[1] - jitter[1], moved[2]}).Len(); off > 1e-4 || max(jitter[0], -jitter[0], jitter[1], -jitter[1]) >= 0.5 {
				t.Fatalf("%s: the jitter %v moves a point by %v of half the image", v.name, jitter, moved)
			}
		}
	}
	if len(seen) != 16 {
		t.Errorf("there are %d offsets, expected 16", len(seen))
	}
}

func TestSceneEffects_RejectInvalidInputsByName(t *testing.T) {
	for _, effect := range sceneEffects() {
		rig := stagetest.New(t, effect)
		valid := staticScene().upload(rig)
		blank := func(width int, format cudart.Format) cudart.Array {
			return rig.Upload(stagetest.Noise(width, 21, format)).Array
		}
		const notProjection = "not a perspective or orthographic projection"
		type invalidCase struct {
			expected string
			corrupt  func(*engine.Frame)
		}
		invalidCases := []invalidCase{
			{`no "depth" input`, func(f *engine.Frame) { f.Depth = cudart.Array{} }},
			{`"depth" is 24×21, but the current image is 25×21`, func(f *engine.Frame) { f.Depth = blank(24, cudart.R32F) }},
			{"Camera.Projection is the zero matrix", func(f *engine.Frame) { f.Camera = stage.Camera{} }},
			{"Camera.Depth (7)", func(f *engine.Frame) { f.Camera.Depth = 7 }},
			{notProjection, func(f *engine.Frame) { f.Camera.Projection[10] = float32(math.NaN()) }},
			{notProjection, func(f *engine.Frame) { f.Camera.Projection[0] = 0 }},
			{notProjection, func(f *engine.Frame) {
				f.Camera.Projection = mgl32.Mat4(f.Camera.Projection).Mul4(mgl32.HomogRotate3DY(0.3))
			}},
			{notProjection, func(f *engine.Frame) {
				f.Camera.Projection = mgl32.Mat4(f.Camera.Projection).Mul4(mgl32.Translate3D(0, 0, -5))
			}},
			{"near plane behind the camera", func(f *engine.Frame) { f.Camera.Projection = mgl32.Perspective(1, 1, -1, -50) }},
		}
		if stage.NameOf(effect) == "taa" {
			invalidCases = append(invalidCases,
				invalidCase{`no "motion" input`, func(f *engine.Frame) { f.Motion = cudart.Array{} }},
				invalidCase{`"motion" is 3×21`, func(f *engine.Frame) { f.Motion = blank(3, cudart.RG16F) }},
				invalidCase{"Frame.Motion (RG8)", func(f *engine.Frame) { f.Motion = blank(25, cudart.RG8) }},
				invalidCase{"Camera.Motion (7)", func(f *engine.Frame) { f.Camera.Motion = 7 }},
				invalidCase{"Camera.Jitter (NaN, 0)", func(f *engine.Frame) { f.Camera.Jitter[0] = float32(math.NaN()) }})
		}
		for _, c := range invalidCases {
			frame := valid
			c.corrupt(&frame)
			_, err := rig.Run(rig.Stream, frame)
			if stageError, ok := errors.AsType[*stage.Error](err); !ok || !errors.Is(err, cudart.ErrInvalid) || stageError.Name != stage.NameOf(effect) || !strings.Contains(err.Error(), c.expected) {
				t.Errorf("%s: got %v, expected %q", stage.NameOf(effect), err, c.expected)
			}
		}
	}
	if err := stage.Check(&stage.DOF{Focus: 0.05}); err == nil || !strings.Contains(err.Error(), "Focus (0.05 m)") {
		t.Errorf("a focus within the focal length gives %v", err)
	}
}

// At any depth, TAA and DOF preserve a constant color, and AO only darkens it, and never the background.
func TestSceneEffects_PreserveConstantColorAtOddSizes(t *testing.T) {
	sizes, formats := [][2]int{{1, 1}, {1, 70}, {127, 3}, {2, 2}, {33, 67}}, stagetest.Formats[:3]
	if testing.Short() {
		sizes, formats = sizes[:3], formats[1:2]
	}
	for _, effect := range sceneEffects() {
		rig := stagetest.New(t, effect)
		for _, format := range formats {
			for i, size := range sizes {
				s := sceneFrame{viewpoint: viewpoints()[i], width: size[0], height: size[1], format: format, scene: func(x, y float64) surface {
					distance := [...]float64{0.5, 2, 2.3, 4, 9, math.Inf(1), math.NaN()}[int(x*x*0.37+y*y*0.11)%7]
					return surface{reference.Pixel{0.8, 0.4, 0.2, 0.6}, distance, [2]float64{0.3, -0.2}}
				}}
				got, expected, tolerance := s.runJitteredFrames(rig, 2), s.colors(), stagetest.Rounding(format)
				if stage.NameOf(effect) == "ao" {
					for j, p := range got.Pixels {
						if !math.IsInf(s.scene(float64(j%s.width)+0.5-float64(stage.Jitter(1)[0]), float64(j/s.width)+0.5-float64(stage.Jitter(1)[1])).distance, 1) {
							for c := range 3 {
								expected.Pixels[j][c] = min(max(p[c], 0), expected.Pixels[j][c])
							}
						}
					}
				}
				if err := stagetest.Compare(got, expected, tolerance); err != nil {
					t.Errorf("%s: %v", stage.NameOf(effect), err)
				}
			}
		}
	}
}

func TestSceneEffects_TreatNaNAsBlackBackground(t *testing.T) {
	nan := math.NaN()
	for _, effect := range sceneEffects() {
		runWith := func(texel surface) stagetest.Image {
			s := staticScene()
			s.scene = func(x, y float64) surface {
				if int(x) == 8 && int(y) == 8 {
					return texel
				}
				return staticScene().scene(x, y)
			}
			return s.runJitteredFrames(stagetest.New(t, effect), 2)
		}
		got := runWith(surface{reference.Pixel{nan, nan, nan, nan}, nan, [2]float64{nan, nan}})
		expectNear(t, stage.NameOf(effect), got, runWith(surface{distance: math.Inf(1)}).Image, 0)
	}
}

// BenchmarkSceneEffects reports the kernels' time at 1080p: for a room with spheres, and with every pixel at the widest blur.
func BenchmarkSceneEffects(b *testing.B) {
	s := sceneFrame{viewpoint: defaultViewpoint(), width: 1920, height: 1080, format: cudart.RGBA16F, jitter: stage.Jitter(1)}
	s.projection[0] *= 9.0 / 16
	s.scene = func(x, y float64) surface {
		distance := min(14, s.distanceTo(x/1920, y/1080, [3]float64{0, 1, 0}, -1.5))
		if sphere := math.Hypot(math.Mod(x, 320)-160, math.Mod(y, 360)-180) / 110; sphere < 1 {
			distance = min(distance, 3+math.Floor(x/320)*1.5-0.4*math.Sqrt(1-sphere*sphere))
		}
		return surface{checker(x, y), distance, [2]float64{1.3, 0.4}}
	}
	for name, dof := range map[string]*stage.DOF{"room": {Focus: 6}, "widest": {Focus: 0.5}} {
		b.Run(name, func(b *testing.B) {
			rig := stagetest.New(b, &stage.AO{}, &stage.TAA{}, dof)
			frame, microseconds := s.upload(rig), map[string]float64{}
			rig.SetTiming(true)
			rig.Frame(frame)
			for b.Loop() {
				_, err := rig.Run(rig.Stream, frame)
				if err = errors.Join(err, rig.Stream.Synchronize()); err != nil {
					b.Fatal(err)
				}
				for _, pass := range rig.Timings() {
					microseconds[pass.Name] += pass.Duration.Seconds() * 1e6
					microseconds["all"] += pass.Duration.Seconds() * 1e6
				}
			}
			for name, sum := range microseconds {
				b.ReportMetric(sum/float64(b.N), strings.ReplaceAll(name, " ", "")+"-µs")
			}
			b.Log(rig.Timings())
		})
	}
}
