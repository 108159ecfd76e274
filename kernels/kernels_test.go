package kernels_test

import (
	_ "embed"
	"fmt"
	"strings"
	"testing"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/internal/cuda/driver"
	"github.com/glcuda/glcuda/internal/cuda/softgpu"
	"github.com/glcuda/glcuda/internal/testutil/expect"
	"github.com/glcuda/glcuda/internal/testutil/testdevice"
	"github.com/glcuda/glcuda/internal/testutil/teststage"
	"github.com/glcuda/glcuda/kernels"
	"github.com/glcuda/glcuda/pipeline/engine"
	"github.com/glcuda/glcuda/stage"
)

//go:generate go run ../internal/cmd/kernelgen testdata

var (
	//go:embed testdata/variety.ptx
	varietyPTX string
	//go:embed testdata/colliding.ptx
	collidingPTX string
	// variety.cu from nvcc 13.0, with -lineinfo and no other option.
	//
	//go:embed testdata/variety_cuda13.ptx
	variety13PTX string
)

// newDriver is NVIDIA's driver, or a software device that accepts what nvcc 13 emits.
func newDriver(t *testing.T) driver.Driver {
	if testdevice.GPU {
		return testdevice.Driver(t)
	}
	return softgpu.New(softgpu.Options{Major: 9})
}

// runChain runs a chain on an image, and returns the result and the number of passes.
func runChain(t *testing.T, ctx *cudart.Context, input teststage.Image, stages ...stage.Stage) (teststage.Image, int, error) {
	t.Helper()
	e, stream, texels := expect.Must(engine.New(ctx, stages...))(t), ctx.DefaultStream(), input.Bytes()
	defer e.Close()
	array := expect.Must(ctx.NewArray(cudart.Layout{Width: input.Width, Height: input.Height, Format: cudart.RGBA32F}))(t)
	expect.OK(t, array.Upload(stream, texels, 0))
	output, err := e.Run(stream, engine.Frame{Color: engine.Image{Array: array}})
	if err == nil {
		err = output.Array.Download(stream, texels, 0)
	}
	return teststage.Decode(input.Width, input.Height, texels), strings.Count(e.Explain(), "pass "), err
}

func newStage(t *testing.T, module *kernels.Module, name string, args any) stage.Stage {
	t.Helper()
	return &stage.Kernel{Function: expect.Must(module.Function(name))(t), Args: args}
}

type mixedArgs struct {
	Skip    uint8
	Weights [3]float32
	Offset  float64
}

// checkVariety fuses the functions of variety.cu with each other, with themselves and with colliding.cu's.
func checkVariety(t *testing.T, ctx *cudart.Context, variety *kernels.Module) {
	t.Helper()
	args := &mixedArgs{Skip: 4, Weights: [3]float32{1, 2, 3}, Offset: 7}
	mapPixels := func(p teststage.Image, f func(c [4]float32, x, y int) [4]float32) teststage.Image {
		return teststage.Generate(p.Width, p.Height, func(x, y int) [4]float32 { return f(p.At(x, y), x, y) })
	}
	helped := func(c [4]float32, x, _ int) [4]float32 {
		return [4]float32{2 * (c[0] + float32(1+int(c[0])&3)), float32(2+x&1) * c[1], c[2], c[3]}
	}
	input := teststage.Noise(9, 4, 1)
	loaded := mapPixels(mapPixels(input, helped), func(c [4]float32, x, y int) [4]float32 {
		if x == 4 {
			return c
		}
		return [4]float32{c[x%3] * args.Weights[y%3], 2*c[1] + 5, c[2] + 7, c[3]}
	})
	mirrored := mapPixels(mapPixels(loaded, func(_ [4]float32, x, y int) [4]float32 { return loaded.At(8-x, y) }), helped)
	stored := mapPixels(mirrored, func(c [4]float32, _, _ int) [4]float32 {
		return [4]float32{c[0] + float32(100+100*(int(c[0])/2&1)), c[1], c[2], c[3]}
	})
	expected := mapPixels(stored, func(_ [4]float32, x, y int) [4]float32 { return stored.At(x^1, y) }).Affine(4, 0)

	colliding := expect.Must(kernels.Load(collidingPTX))(t)
	got, passes, err := runChain(t, ctx, input,
		newStage(t, variety, "helped", nil), newStage(t, variety, "mixed", args), newStage(t, variety, "mirror", nil), newStage(t, variety, "helped", nil), newStage(t, colliding, "", nil),
		newStage(t, variety, "swap", nil), newStage(t, variety, "flag", &struct{ On bool }{true}), &stage.Exposure{Stops: 1})
	expect.OK(t, err)
	expect.Equal(t, got.Pixels, expected.Pixels)
	if passes != 2 {
		t.Errorf("two kernels took %d passes", passes)
	}
}

func TestLoad_ResultFuses(t *testing.T) {
	ctx := testdevice.Open(t, newDriver(t))
	saved := "\ufeff" + strings.ReplaceAll(varietyPTX, "\n", "\r\n") + "\x00"
	for _, ptx := range []string{varietyPTX, saved} {
		checkVariety(t, ctx, expect.Must(kernels.Load(ptx))(t))
	}
	if newer := expect.Must(kernels.Load(variety13PTX))(t); testdevice.GPU && ctx.Device().Info().Driver < 13000 {
		_, _, err := runChain(t, ctx, teststage.Noise(1, 1, 1), newStage(t, newer, "helped", nil))
		expect.Error(t, err, cudart.ErrDriverTooOld, "stage 1")
	} else {
		checkVariety(t, ctx, newer)
	}
}

func TestFunction_FindsByName(t *testing.T) {
	variety := expect.Must(kernels.Load(varietyPTX))(t)
	if name := expect.Must(variety.Function("swap"))(t).Name(); name != "swap" {
		t.Errorf("found %q", name)
	}
	expect.Error(t, expect.ErrorOf(variety.Function("ordinary")), cudart.ErrInvalid, `no function "ordinary"`, `"helped" "mixed"`)
	expect.Error(t, expect.ErrorOf(variety.Function("")), cudart.ErrInvalid, "name one", `"mirror"`)
	expect.Error(t, expect.ErrorOf((*kernels.Module)(nil).Function("")), cudart.ErrInvalid, "no module")
}

func TestBind_ChecksTheArgumentType(t *testing.T) {
	variety := expect.Must(kernels.Load(varietyPTX))(t)
	mixed := expect.Must(variety.Function("mixed"))(t)
	if expect.Must(variety.Bind[mixedArgs]("mixed"))(t).Function() != mixed {
		t.Error("the typed function is another")
	}
	expect.Must(variety.Bind[kernels.NoArgs]("mirror"))(t)
	expect.Error(t, expect.ErrorOf(variety.Bind[float32]("mixed")), cudart.ErrInvalid, "mixed takes 24 bytes of arguments, not 4")
	expect.Error(t, expect.ErrorOf(variety.Bind[[3]int]("mixed")), cudart.ErrInvalid, "[3]int", "fixed-size")
	expect.Error(t, expect.ErrorOf(variety.Bind[[]float32]("mixed")), cudart.ErrInvalid, "fixed-size")
	expect.Error(t, expect.ErrorOf(variety.Bind[*mixedArgs]("mixed")), cudart.ErrInvalid, "fixed-size")
	expect.Error(t, expect.ErrorOf(variety.Bind[any]("mixed")), cudart.ErrInvalid, "fixed-size")
	expect.Error(t, expect.ErrorOf(variety.Bind[float32]("missing")), cudart.ErrInvalid, "no function")
}

// perPixelModule is a module whose function f does something between its enter and leave intrinsics.
func perPixelModule(declarations, params, body string) string {
	return fmt.Sprintf(`.version 8.0
.target sm_60
.address_size 64
%s
.visible .entry f(%s) {
	.reg .b32 %%r<9>;
	call (%%r0,%%r1,%%r2,%%r3,%%r4,%%r5,%%r6,%%r7), glcuda_enter;
	%s
	call glcuda_leave, (%%r0,%%r1,%%r2,%%r3);
	ret;
}`, declarations, params, body)
}

func TestLoad_RejectsInvalidPTX(t *testing.T) {
	for ptx, text := range map[string]string{
		"":                            "version",
		"\x7fELF\x02\x01\x01\x00\x33": "line 1",
		`#include "glcuda.cuh"`:       "line 1",
		perPixelModule("", "", "mov.b32 %r0, [;"):                            "line 8",
		perPixelModule("", ".param .b8 a[1028]", ""):                         "limit is 1024",
		perPixelModule("", ".param .b32 a, .param .b32 b", ""):               "not one struct",
		perPixelModule("", "", "call (%r4,%r5), glcuda_size, (12);"):         "limit of 8 inputs",
		perPixelModule("", "", "call glcuda_shape, (0,1,1,1);"):              "at least 1×1",
		".version 8.0\n.target sm_60\n.address_size 64\n.entry k() { ret; }": "no GLCUDA_PIXEL",
	} {
		expect.Error(t, expect.ErrorOf(kernels.Load(ptx)), nil, text)
	}
}

func TestRun_RejectsUnlinkablePTX(t *testing.T) {
	ctx := testdevice.Context(t)
	for ptx, text := range map[string]string{
		perPixelModule("", "", "frobnicate.b32 %r0, %r1;"):                                                 "line 8 of the PTX of f",
		perPixelModule("", "", "call (%r0), glcuda_frame;"):                                                "this version's glcuda.cuh",
		perPixelModule("", "", "call glcuda_leave, (%r0);"):                                                "this version's glcuda.cuh",
		perPixelModule(".extern .shared .b32 tile[];", "", "ld.shared.b32 %r0, [tile];"):                   "dynamic shared memory",
		perPixelModule(".func g() { .reg .b32 %a<2>; call (%a0,%a1), glcuda_frame; ret; }", "", "call g;"): "GLCUDA_INLINE",
	} {
		_, _, err := runChain(t, ctx, teststage.Noise(1, 1, 1), &stage.Exposure{}, newStage(t, expect.Must(kernels.Load(ptx))(t), "f", nil))
		expect.Error(t, err, nil, "f): ", text)
	}
}

func TestRun_ReportsPTXForANewerGPU(t *testing.T) {
	ptx := strings.NewReplacer("8.0", "8.8", "sm_60", "sm_121").Replace(perPixelModule("", "", ""))
	_, _, err := runChain(t, testdevice.Context(t), teststage.Noise(1, 1, 1), newStage(t, expect.Must(kernels.Load(ptx))(t), "f", nil))
	expect.Error(t, err, cudart.ErrGPUTooOld, "stage 1 (f)", "sm_121")
}

func TestLink_ScopesShadowingToTheBlock(t *testing.T) {
	ptx := perPixelModule(".global .f32 gain = 3.0; .global .f32 gain2 = 5.0;", "",
		"{ .reg .b32 gain; ld.global.f32 gain, [gain2]; mov.b32 %r1, gain; } ld.global.f32 %r0, [gain];")
	got, _, err := runChain(t, testdevice.Context(t), teststage.Noise(1, 1, 1), newStage(t, expect.Must(kernels.Load(ptx))(t), "f", nil))
	expect.OK(t, err)
	expect.Equal(t, got.Pixels[0][:2], []float32{3, 5})
}
