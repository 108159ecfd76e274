//go:build gpu || nvrtc

package kernels_test

import (
	_ "embed"
	"testing"

	"github.com/glcuda/glcuda/internal/testutil/expect"
	"github.com/glcuda/glcuda/internal/testutil/testdevice"
	"github.com/glcuda/glcuda/internal/testutil/teststage"
	"github.com/glcuda/glcuda/kernels"
)

//go:embed testdata/variety.cu
var varietySource string

func TestCompile_ResultFuses(t *testing.T) {
	ctx := testdevice.Open(t, newDriver(t))
	checkVariety(t, ctx, expect.Must(kernels.Compile("variety.cu", "\uFEFF"+varietySource))(t))
	checkVariety(t, ctx, expect.Must(kernels.CompileFor(ctx.Device(), "variety.cu", varietySource))(t))
}

func TestCompileFor_TargetsTheDevice(t *testing.T) {
	ctx := testdevice.Context(t)
	const source = "#include \"glcuda.cuh\"\nGLCUDA_PIXEL(f, glcuda::NoArgs) { return {__CUDA_ARCH__, 0, 0, 1}; }"
	module := expect.Must(kernels.CompileFor(ctx.Device(), "arch.cu", source))(t)
	result, _, err := runChain(t, ctx, teststage.Noise(1, 1, 1), newStage(t, module, "f", nil))
	expect.OK(t, err)
	if actual, info := int(result.Pixels[0][0]), ctx.Device().Info(); actual != 100*info.Major+10*info.Minor {
		t.Errorf("__CUDA_ARCH__ is %d on %v", actual, info)
	}
}

func TestCompile_ErrorsCiteTheLine(t *testing.T) {
	const source = "#include \"glcuda.cuh\"\n\nGLCUDA_PIXEL(f, glcuda::NoArgs) {\n  return undefined;\n}\n"
	expect.Error(t, expect.ErrorOf(kernels.Compile("effect.cu", source)), nil, "effect.cu(4)", "undefined")
}

func TestCompile_KeepsDeclaredParams(t *testing.T) {
	const source = `#include "glcuda_effect.cuh"
GLCUDA_PARAMS(f, Args, GLCUDA_CAMERA(camera) GLCUDA_FLOAT2(offset, -1, 1, 0.5f, 0, "in UV") GLCUDA_INPUT(depth))
GLCUDA_PIXEL(f, Args) {
  using namespace glcuda;
  return srgb_to_linear(sample_uv(to_uv(at) + args.offset, Wrap::Repeat)) * normal_from_depth(args.camera, at.x, at.y).z;
}`
	function := expect.Must(expect.Must(kernels.Compile("declared.cu", source))(t).Function(""))(t)
	expect.Equal(t, function.Inputs(), []string{"depth"})
	if params := function.Params(); len(params) != 2 || params[1].Help != "in UV" || params[1].Offset != 10 || params[1].Default[0] != 0.5 {
		t.Errorf("got %+v", params)
	}
}
