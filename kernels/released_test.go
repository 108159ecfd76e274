package kernels_test

import (
	"embed"
	"io/fs"
	"testing"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/internal/compiler/ptx"
	"github.com/glcuda/glcuda/internal/testutil/expect"
	"github.com/glcuda/glcuda/internal/testutil/testdevice"
	"github.com/glcuda/glcuda/internal/testutil/teststage"
	"github.com/glcuda/glcuda/kernels"
	"github.com/glcuda/glcuda/kernels/cuda"
	"github.com/glcuda/glcuda/stage"
)

//go:embed testdata/released/*.ptx
var releasedPTX embed.FS

func TestLoad_RunsPTXOfTheReleasedHeader(t *testing.T) {
	ctx, input := testdevice.Open(t, newDriver(t)), teststage.Noise(9, 3, 1)
	doubled := teststage.Generate(9, 3, func(x, y int) [4]float32 {
		c := input.At(x, y)
		return [4]float32{2 * (c[0] + float32(x+9)), 2 * (c[1] + float32(y+3)), 2 * c[2], c[3]}
	})
	expected := teststage.Generate(9, 3, func(x, y int) (c [4]float32) {
		for i := range c {
			c[i] = (doubled.At(x, y)[i] + doubled.At(x+1, y)[i]) / 2
		}
		c[0] += doubled.At(8-x, y)[0] + 100
		return c
	})
	for name, major := range map[string]int{"intrinsics_sm60.ptx": 6, "intrinsics_sm90.ptx": 9} {
		if ctx.Device().Info().Major < major {
			continue
		}
		module := expect.Must(kernels.Load(string(expect.Must(releasedPTX.ReadFile("testdata/released/" + name))(t))))(t)
		setValue, gather := expect.Must(module.Bind[float32]("set_value"))(t), expect.Must(module.Bind[kernels.NoArgs]("gather"))(t)
		copySurface := expect.Must(module.Bind[kernels.NoArgs]("copy_surface"))(t)
		withBuffer := &teststage.Custom{Work: func(g *stage.Graph) {
			color, value := g.Color(stage.Linear), g.State("value", 4)
			output := g.NewImage(color.Width, color.Height, cudart.RGBA32F)
			g.Launch(setValue, 100, stage.Pass{Reads: []stage.Resource{value}, Width: 1, Height: 1})
			g.Launch(gather, kernels.NoArgs{}, stage.Pass{Reads: []stage.Resource{color, value}, Writes: []stage.Resource{output}})
			copied := g.NewImage(color.Width, color.Height, cudart.RGBA32F)
			g.Launch(copySurface, kernels.NoArgs{}, stage.Pass{Reads: []stage.Resource{output}, Writes: []stage.Resource{copied}})
			g.SetColor(copied)
		}}
		actual, _, err := runChain(t, ctx, input, newStage(t, module, "offset", []float32{1}), newStage(t, module, "double_rows", nil), withBuffer)
		expect.OK(t, err)
		expect.Equal(t, actual.Pixels, expected.Pixels)
	}
}

// Driver 525 loads PTX up to version 8.0. Only the variants that the planner selects by device may exclude Pascal.
func TestBuiltinPTX_LoadsOnTheOldestDriverAndGPU(t *testing.T) {
	variantTargets := map[string]int{"banded.ptx": 80, "banded_square.ptx": 80, "median_half.ptx": 80, "format_packed.ptx": 86}
	names := expect.Must(fs.Glob(cuda.PTX, "*.ptx"))(t)
	if len(names) == 0 {
		t.Fatal("no PTX is embedded")
	}
	for _, name := range names {
		module := expect.Must(ptx.Parse(string(expect.Must(fs.ReadFile(cuda.PTX, name))(t))))(t)
		if expected := max(variantTargets[name], 10*cudart.MinMajor); module.Version != 80 || module.Target != expected {
			t.Errorf("%s has version %d and target sm_%d, expected 80 and sm_%d", name, module.Version, module.Target, expected)
		}
	}
}
