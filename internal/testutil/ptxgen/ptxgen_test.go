package ptxgen_test

import (
	"math"
	"strings"
	"testing"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/cudart/soft"
	"github.com/glcuda/glcuda/internal/testutil/expect"
	"github.com/glcuda/glcuda/internal/testutil/ptxgen"
	"github.com/glcuda/glcuda/internal/testutil/testdevice"
	"github.com/glcuda/glcuda/kernels"
	"github.com/glcuda/glcuda/pipeline/engine"
	"github.com/glcuda/glcuda/stage"
)

const (
	seedCount     = 40
	width, height = 37, 6 // several blocks, some of them partial
)

func renderKernel(t *testing.T, ctx *cudart.Context, source string) []float32 {
	t.Helper()
	function := expect.Must(expect.Must(kernels.Load(source))(t).Function(ptxgen.Name))(t)
	args := &ptxgen.Args{Words: [4]uint32{1, 0x80000000, 0xdeadbeef, 77}}
	e := expect.Must(engine.New(ctx, &stage.Kernel{Function: function, Args: args}))(t)
	defer func() { expect.OK(t, e.Close()) }()
	input := expect.Must(ctx.NewArray(cudart.Layout{Width: width, Height: height, Format: cudart.RGBA32F}))(t)
	output := expect.Must(e.Run(ctx.DefaultStream(), engine.Frame{Color: engine.Image{Array: input}}))(t)
	pixels := make([]float32, 4*width*height)
	expect.OK(t, cudart.Copy(ctx.DefaultStream(), cudart.Host(pixels), output.Array.Place(), cudart.Dim{}))
	return pixels
}

// The software device faults on a divergent barrier, an access out of bounds and an endless loop.
// With the build tag gpu, this also compares it with the GPU.
func TestGenerate_KernelsRunAndHashTheirResults(t *testing.T) {
	ctx := expect.Must(soft.Device().Open())(t)
	defer func() { expect.OK(t, ctx.Close()) }()
	distinctPixels := map[[4]float32]bool{}
	for seed := range uint64(seedCount) {
		source := ptxgen.Generate(seed, ptxgen.Options{})
		pixels := renderKernel(t, ctx, source)
		for i, value := range pixels {
			if value < 0 || value > math.MaxUint16 || value != float32(int(value)) {
				t.Fatalf("seed %d: value %d is %v, expected an integer below 2^16", seed, i, value)
			}
			distinctPixels[[4]float32(pixels[i&^3:])] = true
		}
		if testdevice.GPU {
			expect.Equal(t, renderKernel(t, testdevice.Context(t), source), pixels)
		}
	}
	if minimum := seedCount * width * height * 9 / 10; len(distinctPixels) < minimum {
		t.Errorf("got %d distinct pixels, expected at least %d", len(distinctPixels), minimum)
	}
}

func TestGenerate_DependsOnlyOnSeedAndOptions(t *testing.T) {
	options := ptxgen.Options{StatementCount: 1000}
	source := ptxgen.Generate(1, options)
	if source != ptxgen.Generate(1, options) || source == ptxgen.Generate(2, options) {
		t.Error("expected equal kernels for equal seeds, and different kernels for different seeds")
	}
	expect.Text(t, source, "shfl", "lop3", "bar.sync")
	options.Exclude = []string{"shfl", "lop3"}
	for _, text := range options.Exclude {
		if strings.Contains(ptxgen.Generate(1, options), text) {
			t.Errorf("the kernel contains %q, which Exclude lists", text)
		}
	}
}
