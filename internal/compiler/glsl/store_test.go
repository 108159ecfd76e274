package glsl_test

import (
	"math"
	"slices"
	"testing"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/internal/testutil/expect"
	"github.com/glcuda/glcuda/internal/testutil/stagetest"
	"github.com/glcuda/glcuda/kernels"
	"github.com/glcuda/glcuda/stage"
)

// storePTX has a kernel that stores color ctaid.x of its argument, and one that copies texels.
const storePTX = `.version 8.0
.target sm_60
.address_size 64
.visible .entry store(.param .align 16 .b8 colors[256]) {
.reg .b32 %x; .reg .b64 %a; .reg .f32 %f<4>;
call glcuda_shape, (1, 1, 1, 1); mov.u32 %x, %ctaid.x; mov.u64 %a, colors; mad.wide.u32 %a, %x, 16, %a;
ld.param.v4.f32 {%f0, %f1, %f2, %f3}, [%a]; call glcuda_put, (8, %x, 0, %f0, %f1, %f2, %f3); ret;
}
.visible .entry load() {
.reg .b32 %x; .reg .b64 %a; .reg .f32 %f<4>;
call glcuda_shape, (1, 1, 1, 1); mov.u32 %x, %ctaid.x; call (%a), glcuda_texture, (0);
tex.2d.v4.f32.s32 {%f0, %f1, %f2, %f3}, [%a, {%x, 0}]; call glcuda_put, (8, %x, 0, %f0, %f1, %f2, %f3); ret;
}`

// roundTripStage stores colors in an image of a format, and loads them again.
type roundTripStage struct {
	stage.Base
	store  kernels.Typed[[16][4]float32]
	load   kernels.Typed[kernels.NoArgs]
	format cudart.Format
	colors [16][4]float32
}

func (s *roundTripStage) Declare(g *stage.Graph) {
	stored, loaded := g.NewImage(len(s.colors), 1, s.format), g.NewImage(len(s.colors), 1, cudart.RGBA32F)
	g.Launch(s.store, s.colors, stage.Pass{Writes: []stage.Resource{stored}})
	g.Launch(s.load, kernels.NoArgs{}, stage.Pass{Reads: []stage.Resource{stored}, Writes: []stage.Resource{loaded}})
	g.Color(stage.Linear) // the color space of the result
	g.SetColor(loaded)
}

func TestTranslate_StoresRoundAndSaturateAsInCUDA(t *testing.T) {
	values := [16]float32{
		float32(math.NaN()), float32(math.Inf(1)), float32(math.Inf(-1)), 70000, -65520, -0.3, 1, 1.5,
		100.49 / 255, 100.51 / 255, 1000.49 / 65535, 1000.51 / 65535, // beside the midpoint of two codes
		1 + 0x1p-11, 1 + 0x3p-11, 1 + 0x1.1p-11, 0x1.cp-23, // ties and a subnormal of half floats
	}
	module, r := expect.Must(kernels.Load(storePTX))(t), newRenderer(t)
	s := &roundTripStage{store: expect.Must(module.Bind[[16][4]float32]("store"))(t), load: expect.Must(module.Bind[kernels.NoArgs]("load"))(t)}
	for i, v := range values {
		s.colors[i] = [4]float32(slices.Repeat([]float32{v}, 4))
	}
	// Seven digits tell codes and half floats apart, and allow for the last bit of a normalized load.
	isClose := func(a, b float32) bool { return math.Abs(float64(a-b)) <= 2e-7*math.Abs(float64(b)) }
	for _, s.format = range stagetest.Formats {
		if actual, expected := r.render(s, len(values), 1); !slices.EqualFunc(actual, expected, isClose) {
			t.Errorf("%v: got %v, expected %v", s.format, actual, expected)
		}
	}
}
