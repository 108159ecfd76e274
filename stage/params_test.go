package stage_test

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/internal/testutil/reference"
	"github.com/glcuda/glcuda/internal/testutil/stagetest"
	"github.com/glcuda/glcuda/pipeline/engine"
	"github.com/glcuda/glcuda/stage"
	"github.com/glcuda/glcuda/stage/cube"
)

func expectRejection(t *testing.T, expected string, s stage.Stage) {
	t.Helper()
	err := stage.Check(&stage.Exposure{}, s)
	if stageError, ok := errors.AsType[*stage.Error](err); !ok || stageError.Index != 1 || !errors.Is(err, cudart.ErrInvalid) || !strings.Contains(err.Error(), expected) {
		t.Errorf("%T: got %v, expected an error of stage 2 with %q", s, err, expected)
	}
}

func TestParams_HaveValidDefaults(t *testing.T) {
	haveRequiredParameters := []string{"save", "load", "image", "blend", "output", "lut", "resize", "warp", "undistort", "mosaic", "convolve", "kernel"}
	for _, effect := range stage.Effects() {
		s := effect.New()
		if err := stage.Check(s); (err != nil) != slices.Contains(haveRequiredParameters, effect.Name) {
			t.Errorf("%s with its defaults: got %v", effect.Name, err)
		}
		for _, p := range stage.Params(s) {
			before := p.Get()
			if err := p.Set(p.Default); err != nil || p.Get() != before || p.Name == "name" || p.Name == "enabled" {
				t.Errorf("%s: %s is %s, but its default %s gives %s, %v", effect.Name, p.Name, before, p.Default, p.Get(), err)
			}
		}
	}
}

// forEachNumericField pairs each numeric parameter with its field, or the last element of that.
func forEachNumericField(s stage.Stage, visit func(stage.Param, reflect.Value)) {
	params := stage.Params(s)
	for declared, field := range reflect.ValueOf(s).Elem().Fields() {
		if declared.Tag.Get("help") == "" {
			continue
		}
		if field.Kind() == reflect.Array {
			field = field.Index(field.Len() - 1)
		}
		if field.CanFloat() || field.CanInt() || field.CanUint() {
			visit(params[0], field)
		}
		params = params[1:]
	}
}

func TestParams_RejectOutOfRangeValuesByName(t *testing.T) {
	for _, effect := range stage.Effects() {
		s := effect.New()
		forEachNumericField(s, func(p stage.Param, field reflect.Value) {
			invalid := []float64{math.NaN(), math.Inf(1), math.Inf(-1), p.Max*1.01 + 1, min(p.Min, 0)*1.01 - 1}
			switch p.Kind {
			case stage.Choice:
				invalid = []float64{float64(len(p.Choices)), 255}
			case stage.Integer:
				invalid = []float64{p.Max + 1, min(p.Min, 0) - 1, 1 << 40}
			}
			original, text := reflect.ValueOf(field.Interface()), p.Get()
			for _, v := range invalid {
				if err := p.Set(fmt.Sprint(v)); err == nil || !strings.HasPrefix(err.Error(), p.Name+"=") || p.Get() != text {
					t.Errorf("%s: setting %s to %v gives %v, and leaves %s", effect.Name, p.Name, v, err, p.Get())
				}
				field.Set(reflect.ValueOf(v).Convert(field.Type()))
				expectRejection(t, fmt.Sprintf("stage 2 (%s): %s=", effect.Name, p.Name), s)
				field.Set(original)
			}
		})
	}
}

func TestEffects_StayFiniteAtRangeLimits(t *testing.T) {
	if testing.Short() {
		return // the variants with references launch the same kernels
	}
	forEachEffect(t, func(t *testing.T, rig *stagetest.Rig, s stage.Stage) {
		in := stagetest.Noise(3, 2, cudart.RGBA32F)
		in.Set(0, 0, reference.Pixel{})
		in.Set(2, 1, reference.Gray(1e12))
		forEachNumericField(s, func(p stage.Param, field reflect.Value) {
			original := reflect.ValueOf(field.Interface())
			for _, v := range []float64{p.Min, p.Max} {
				if p.Kind == stage.Choice || v == stage.MaxSize {
					continue
				}
				if field.Set(reflect.ValueOf(v).Convert(field.Type())); stage.Check(s) != nil {
					continue // it needs another parameter to change with it
				}
				for _, c := range rig.Apply(in, s).Pixels {
					if !(slices.Min(c[:]) > -1e30 && c[3] >= 0 && slices.Max(c[:]) < 1e30) {
						t.Fatalf("%s=%v gives %v", p.Name, v, c)
					}
				}
			}
			field.Set(original)
		})
	})
}

func TestParams_ZeroMeansIdentityOrDefault(t *testing.T) {
	rig, in := stagetest.New(t), stagetest.Noise(9, 4, cudart.RGBA32F)
	// Where 0 is in range, it means no effect.
	for _, s := range []stage.Stage{
		&stage.Exposure{}, &stage.Grade{}, &stage.Vignette{}, &stage.Grain{}, &stage.Blur{}, &stage.Box{},
		&stage.Sharpen{}, &stage.Dilate{}, &stage.Erode{}, &stage.Lens{}, &stage.Bloom{},
	} {
		expectImage(t, stage.NameOf(s), rig.Apply(in, s), in.Image, stagetest.Rounding(in.Format))
	}
	// Where it is not, it means the default.
	for text, s := range map[string]stage.Stage{
		"tonemap": &stage.Tonemap{}, "dither": &stage.Dither{}, "median": &stage.Median{}, "bilateral": &stage.Bilateral{}, "sobel": &stage.Sobel{},
		"fxaa(subpixel=0)": &stage.FXAA{}, "autoexposure(low=0, high=0)": &stage.AutoExposure{}, "bloom": &stage.Bloom{Strength: 0.05},
	} {
		expectImage(t, text, rig.Apply(in, s), rig.Apply(in, parseChain(t, text)...).Image, exact)
	}
}

func TestCheck_RejectsIncompleteStages(t *testing.T) {
	unit, values := [3]float32{1, 1, 1}, make([][3]float32, 8)
	lut := func(curve *cube.Curve, lattice *cube.Lattice) stage.Stage {
		return &stage.LUT{Table: &cube.Table{Shaper: curve, Cube: lattice}}
	}
	for s, expected := range map[stage.Stage]string{
		nil:                                      "non-nil pointer",
		(*stage.Blur)(nil):                       "non-nil pointer",
		&stage.Resize{}:                          "Width and Height are both 0",
		&stage.AutoExposure{Low: 0.6, High: 0.4}: "Low (0.6) + High (0.4)",
		&stage.Kernel{}:                          "Function is nil",
		&stage.Callback{}:                        "Callback.Process is nil",
		stage.Func(nil):                          "given to Func is nil",
		&stage.Blur{Name: "haze", Sigma: -1}:     "stage 2 (haze): sigma=-1",

		&stage.LUT{File: "a.cube"}: "Table is nil",
		lut(nil, nil):              "Table is nil",
		lut(&cube.Curve{Max: unit, Values: values[:1]}, nil):                              "from 2 to 65536",
		lut(&cube.Curve{Max: unit, Values: make([][3]float32, cube.MaxCurveSize+1)}, nil): "from 2 to 65536",
		lut(&cube.Curve{Values: values}, nil):                                             "Min",
		lut(nil, &cube.Lattice{Size: 2, Values: values}):                                  "Min",
		lut(nil, &cube.Lattice{Max: unit, Size: 3, Values: values}):                       "has 8 values, expected 27",
		lut(nil, &cube.Lattice{Max: unit, Size: 1 << 22}):                                 "from 2 to 256", // its cube overflows to 0
	} {
		expectRejection(t, expected, s)
	}
	if err := stage.Check(&stage.Resize{Disabled: true}); err != nil {
		t.Errorf("a disabled stage is rejected: %v", err)
	}
}

func TestNameOf_AcceptsNilStages(t *testing.T) {
	for _, s := range []stage.Stage{nil, (*stage.Blur)(nil)} {
		if stage.NameOf(s) == "" || stage.EffectName(s) == "" || stage.Params(s) != nil {
			t.Errorf("%#v: got %q with %v", s, stage.NameOf(s), stage.Params(s))
		}
	}
}

func TestCheck_RejectsChainAndSizeOverLimit(t *testing.T) {
	if err := stage.Check(slices.Repeat([]stage.Stage{&stage.Exposure{}}, stage.MaxStages+1)...); err == nil || !strings.Contains(err.Error(), "limit of 256") {
		t.Errorf("too many stages: got %v", err)
	}
	rig := stagetest.New(t, &stage.Resize{Height: stage.MaxSize})
	_, err := rig.Run(rig.Stream, engine.Frame{Color: rig.Upload(stagetest.Noise(9, 1, cudart.RGBA8))})
	if err == nil || !strings.Contains(err.Error(), "stage 1 (resize): an image's width and height (294912×32768)") {
		t.Errorf("too wide: got %v", err)
	}
}

func TestResize_HandlesMaxSize(t *testing.T) {
	side := stagetest.MaxSide()
	if testing.Short() {
		side = 300
	}
	rig := stagetest.New(t)
	expectReference(t, rig, stagetest.Noise(5, 1, cudart.RGBA8), exact, &stage.Resize{Width: side, Height: 1})
	expectReference(t, rig, noisyWave(1, side, cudart.RGBA32F), exact, &stage.Resize{Width: 1, Height: 3, Filter: stage.Lanczos})
}

func TestParamStep_ReachesRangeLimits(t *testing.T) {
	for _, effect := range stage.Effects() {
		for _, p := range stage.Params(effect.New()) {
			if p.Kind != stage.Number && p.Kind != stage.Integer {
				continue
			}
			for step, end := range map[int]float64{1: p.Max, -1: p.Min} {
				for range 4000 { // about 40 for each power of ten
					p.Step(step)
				}
				if got := p.Get(); got != fmt.Sprint(float32(end)) && got != fmt.Sprint(int(end)) {
					t.Errorf("%s: steps of %d take %s to %s, expected %v", effect.Name, step, p.Name, got, end)
				}
			}
		}
	}
}

// custom has a parameter of each kind.
type custom struct {
	stage.Base
	GlowSize float32      `range:"0.5,8" default:"2" help:"-"`
	Count    int          `range:"0,9" param:"n" help:"-"`
	Invert   bool         `help:"-"`
	Filter   stage.Filter `help:"-"`
	Tint     [3]float32   `range:"0,1" help:"-"`
	Inputs   []string     `help:"-"`
	Hidden   float32
}

func (*custom) Declare(*stage.Graph) {}

func TestParams_DescribeUserStage(t *testing.T) {
	s := &custom{}
	texts := func() (all []string) {
		for _, p := range stage.Params(s) {
			all = append(all, p.Name+"="+p.Get())
		}
		return all
	}
	expectTexts := func(expected string) {
		t.Helper()
		if got := strings.Join(texts(), " "); got != expected {
			t.Errorf("got  %s\nwant %s", got, expected)
		}
	}
	expectTexts("glow_size=2 n=0 invert=false filter=cubic tint=[0, 0, 0] inputs=[]")
	for i, text := range []string{"0.7", "3", "true", "AREA", "0.5", `[depth, "mask"]`} {
		if err := stage.Params(s)[i].Set(text); err != nil {
			t.Error(err)
		}
	}
	expectTexts("glow_size=0.7 n=3 invert=true filter=area tint=[0.5, 0.5, 0.5] inputs=[depth, mask]")
	for _, p := range stage.Params(s) {
		p.Step(1)
	}
	expectTexts("glow_size=0.8 n=4 invert=false filter=cubic tint=[0.6, 0.6, 0.6] inputs=[depth, mask]")
}
