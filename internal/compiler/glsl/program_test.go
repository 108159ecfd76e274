package glsl_test

import (
	_ "embed"
	"math"
	"slices"
	"testing"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/internal/testutil/expect"
	"github.com/glcuda/glcuda/kernels"
	"github.com/glcuda/glcuda/stage"
)

//go:embed testdata/programs.ptx
var programsPTX string

// programStage runs a kernel of programs.cu.
type programStage struct {
	stage.Base
	kernel kernels.Typed[kernels.NoArgs]
}

func (s *programStage) Declare(g *stage.Graph) {
	width, height := g.Size()
	output := g.NewImage(width, height, cudart.RGBA32F)
	g.Launch(s.kernel, kernels.NoArgs{}, stage.Pass{Reads: []stage.Resource{g.State("buffer", 4096)}, Writes: []stage.Resource{output}})
	g.Color(stage.Linear) // the color space of the result
	g.SetColor(output)
}

func TestTranslate_UserProgramsMatchSoftwareDevice(t *testing.T) {
	module := expect.Must(kernels.Load(programsPTX))(t)
	// The relative tolerance allows for a driver whose fma rounds twice.
	for name, tolerance := range map[string]float64{
		"trigonometry": 1e-6, "exponentials": 2e-6, "doubles": 1e-6,
		"quotients": 0, "pointers": 0, "buffers": 0, "divergent_warps": 0,
	} {
		t.Run(name, func(t *testing.T) {
			actual, expected := newRenderer(t).render(&programStage{kernel: expect.Must(module.Bind[kernels.NoArgs](name))(t)}, 32, 2)
			for i := range expected {
				if !(math.Abs(float64(actual[i]-expected[i])) <= tolerance*float64(expected[i])) {
					t.Fatalf("thread %d, channel %d: got %v, expected %v", i/4, i%4, actual[i], expected[i])
				}
			}
		})
	}
}

// The software device rejects this kernel, but GPUs count a thread that has returned as having arrived at every barrier.
func TestTranslate_BarriersIgnoreReturnedThreads(t *testing.T) {
	kernel := expect.Must(expect.Must(kernels.Load(programsPTX))(t).Bind[kernels.NoArgs]("early_return"))(t)
	// The minimum goes around the cycle of 40 threads in 39 steps, and one more finds no change. 14 indices are multiples of 3.
	expected := slices.Concat(slices.Repeat([]float32{0, 40, 14, 1}, 40), slices.Repeat([]float32{1, 2, 3, 4}, 24))
	expect.Equal(t, newRenderer(t).renderOnGL(&programStage{kernel: kernel}, 32, 2), expected)
}
